class Bold:
    def act(self, table):
        return table.legal_actions[1]
