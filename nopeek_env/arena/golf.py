"""TEMPORARY."""

from typing import Any

from nopeek_env.games.golf.match_tables import GolfMatchTables


class Golf:
    def __init__(self, rules: Any) -> None:
        self.rules, self.block_size = rules, GolfMatchTables.scoring(rules).block_size

    def deal(self, deals: Any, luck: Any) -> Any:
        tables: Any = GolfMatchTables(self.rules, deals, luck)
        tables.view, tables.to_act = tables.dealer.tables, tables.dealer.positions["to_act"]
        return tables
