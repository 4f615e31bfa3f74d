"""The game in English: hands, moves, rules, chips and names."""

from nopeek_env.core.cards import ALL_RANKS, NUM_RANKS, RANKS
from nopeek_env.games.no_peek.engine import kernel, ranking, table_stakes
from nopeek_env.games.no_peek.rules import PRESETS, Action, Rules
from nopeek_env.games.no_peek.table import Table

_RANK_NAMES = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)
_SUIT_NAMES = {"c": "clubs", "d": "diamonds", "h": "hearts", "s": "spades"}
# Each takes the ranks that make the hand, highest first, and then its kickers.
_HANDS = {
    ranking.HIGH_CARD: "{one[0]} high",
    ranking.PAIR: "pair of {many[0]}",
    ranking.TWO_PAIR: "two pair, {many[0]} and {many[1]}",
    ranking.THREE_OF_A_KIND: "three {many[0]}",
    ranking.STRAIGHT: "{one[0]}-high straight",
    ranking.FLUSH: "{one[0]}-high flush",
    ranking.FULL_HOUSE: "{many[0]} full of {many[1]}",
    ranking.FOUR_OF_A_KIND: "four {many[0]}",
    ranking.STRAIGHT_FLUSH: "{one[0]}-high straight flush",
    ranking.FIVE_OF_A_KIND: "five {many[0]}",
}


def hand_words(strength: int) -> str:
    """Such as "pair of nines"; empty for no cards."""
    if strength == 0:
        return ""
    one = [
        _RANK_NAMES[rank]
        for ranks in (strength >> NUM_RANKS & ALL_RANKS, strength & ALL_RANKS)
        for rank in reversed(range(NUM_RANKS))
        if ranks >> rank & 1
    ]
    many = ["sixes" if name == "six" else f"{name}s" for name in one]
    return _HANDS[strength >> ranking.CATEGORY_SHIFT].format(one=one, many=many)


def hand_phrase(strength: int) -> str:
    """`hand_words` as it reads inside a sentence: "a pair of nines", but "king high"."""
    words = hand_words(strength)
    if words.startswith("pair") or "-high" in words:
        return f"{'an' if words[0] in 'ae' else 'a'} {words}"
    return words


def card_words(card: str) -> str:
    return f"the {_RANK_NAMES[RANKS.index(card[0])]} of {_SUIT_NAMES[card[1]]}"


def wild_words(ranks: str) -> str:
    return f"Wild: {', '.join(ranks).replace('T', '10')}"


def move_words(action: int, rules: Rules, price: int | None = None) -> tuple[str, str]:
    """The verb, and what follows it: ("raise", " by 2"). `price` is that of a call.

    A size that depends on the table keeps its name, as in ("bet", " 1/2 pot"): see `move_at`.
    """
    verb, _, size = rules.action_names[action].partition(" ")
    if size and not size.isdigit():
        return verb, f" {size}"
    chips = f"{int(size or rules.bet_sizes[0]):,}"
    endings = {"bet": f" {chips}", "raise": f" by {chips}", "call": f" {price:,}" if price else ""}
    return verb, endings.get(verb, "")


def move_at(table: Table, action: int) -> tuple[str, str]:
    """Like `move_words`, with the chips that a legal action comes to at this table."""
    verb, _ = move_words(action, table.rules)
    cost, call = table.costs[action], table.to_call
    chips = {"call": f" {cost:,}", "bet": f" {cost:,}", "raise": f" by {cost - call:,}"}
    return verb, chips.get(verb, "") + (" (all-in)" if is_all_in(table, action) else "")


def true_names(table: Table) -> dict[str, int]:
    """The legal actions, by all that they can truly be called, such as "raise all-in".

    A wager goes by the chips that it adds to a call, and by each size that comes to as many.
    """
    rules, position, names = table.rules, table.records()[0], {}
    for action, cost in table.costs.items():
        verb = rules.action_names[action].partition(" ")[0]
        sizes = ["all-in"] if is_all_in(table, action) else []
        if kernel.is_wager(action):
            chips = cost - table.to_call
            sizes += [str(chips), f"by {chips}"]
            sizes += [
                name
                for size, name in enumerate(rules.size_names)
                if table_stakes.wager_amount(position, size) == chips
            ]
        elif cost:
            sizes.append(str(cost))
        names[rules.action_names[action]] = int(action)
        names |= {f"{verb} {size}": int(action) for size in sizes}
    return names


def is_all_in(table: Table, action: int) -> bool:
    return table.to_act is not None and table.costs[action] == table.behind[table.to_act]


def chips_words(chips: float, signed: bool = False) -> str:
    """Whole chips, or up to two decimals."""
    digits = f"{abs(chips):,.2f}".rstrip("0").rstrip(".")
    sign = "-" if chips < 0 else "+" if signed else ""
    return digits if digits == "0" else sign + digits


def rules_words(rules: Rules) -> str:
    """The nearest preset, and whatever differs from it apart from the number of seats."""
    fields = rules.as_dict()
    fields.pop("in_session", None)

    def differences(preset: str) -> list[str]:
        usual = Rules.from_preset(preset).as_dict()
        return [field for field in fields if fields[field] != usual[field]]

    def distance(preset: str) -> tuple[int, int]:
        return len({*differences(preset)} - {"num_players"}), len(differences(preset))

    preset = min(PRESETS, key=distance)
    changed = [
        f"{field}={str(fields[field]).lower() if type(fields[field]) is bool else fields[field]}"
        for field in differences(preset)
        if field != "num_players"
    ]
    return ", ".join([preset, f"{rules.num_players} players", *changed])


def action_menu(rules: Rules) -> list[tuple[int, ...]]:
    """The actions as people list them. Those of one entry are never legal together."""
    names = rules.action_names
    bets, raises = (
        [action for action, name in enumerate(names) if name.startswith(verb)]
        for verb in ("bet", "raise")
    )
    return [(Action.CHECK, Action.CALL), *zip(bets, raises, strict=True), (Action.FOLD,)]


def offered_actions(table: Table) -> list[int]:
    legal = table.legal_actions
    return [
        int(action) for entry in action_menu(table.rules) for action in entry if action in legal
    ]
