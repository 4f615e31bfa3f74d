class Caller:
    def act(self, table):
        return table.legal_actions[0]
