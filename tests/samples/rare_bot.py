class Rare:
    def act(self, table):
        if table.showing[0] == ("Ad",) and table.showing[1][:1] == ("Jc",):
            raise KeyError("a rare hand")
        return table.legal_actions[0]
