"""A search bot to copy. Try it: nopeek match agents/examples/search_bot.py:SearchBot caller"""

from nopeek_env import Table


class SearchBot:
    """Expectimax over about `budget` positions. A large enough budget plays perfectly."""

    def __init__(self, budget: float = 300) -> None:
        self.budget = budget

    def act(self, table: Table) -> int:
        return best_line(table, self.budget)[0]


def best_line(table: Table, budget: float) -> tuple[int, list[float]]:
    """The action that is best for the seat to act, and what every seat then expects."""
    me, actions = table.to_act, table.legal_actions
    assert me is not None
    values = {action: search(table.after(action), budget / len(actions)) for action in actions}
    return max(values.items(), key=lambda line: line[1][me])


def search(table: Table, budget: float) -> list[float]:
    """The chips that each seat expects. A position shares its budget among those that follow."""
    if table.is_over:
        return list(table.results)
    if budget < (len(table.unseen) if table.is_chance else len(table.legal_actions)):
        return guess(table)
    if not table.is_chance:
        return best_line(table, budget)[1]
    weighted = [  # Any unseen card may come: the table does not know the real one.
        [chance * chips for chips in search(table.after_card(card), budget * chance)]
        for card, chance in table.outcomes()
    ]
    return [sum(by_card) for by_card in zip(*weighted, strict=True)]


def guess(table: Table) -> list[float]:
    """What each seat expects if all who are in call, and nobody bets again."""
    stake = max(table.committed)
    paid = [stake if live else put for live, put in zip(table.live, table.committed, strict=True)]
    return [share * sum(paid) - put for share, put in zip(table.equity(), paid, strict=True)]
