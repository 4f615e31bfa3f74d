"""One table's rules, for someone who is about to play at it."""

from nopeek_env.core.display.words import counted, listed
from nopeek_env.games.no_peek.evaluation import hand_strength
from nopeek_env.games.no_peek.render.words import action_menu, move_words
from nopeek_env.games.no_peek.rules import Rules

# The engine puts these in order. Its deuces are wild here, so as to make five of a kind.
_EXAMPLES = {
    "High card": "Ah Jd 8c 6s 3h",
    "Pair": "9h 9d",
    "Two pair": "Jh Jd 4c 4s",
    "Three of a kind": "7h 7d 7c",
    "Straight": "5h 6d 7c 8s 9h",
    "Flush": "Kh Jh 8h 6h 3h",
    "Full house": "Qh Qd Qc 5s 5h",
    "Four of a kind": "8h 8d 8c 8s",
    "Straight flush": "5h 6h 7h 8h 9h",
    "Five of a kind": "Kh Kd Kc Ks 2h",
}
_UP_CARD = "One card starts face up. Nobody bets until it is beaten."
_STACKS = (
    "You can lose only the chips in front of you. A player who is all-in still turns cards, and "
    "can win as much from each other player. Further bets make a side pot."
)


def hand_order(rules: Rules) -> list[str]:
    """Best first."""
    order = sorted(_EXAMPLES, key=lambda name: -hand_strength(_EXAMPLES[name], "2"))
    return [name for name in order if rules.wild_ranks or name != "Five of a kind"]


def house_rules(rules: Rules) -> dict[str, str]:
    """A sentence or two under each heading."""
    deck = f"a deck of {len(rules.deck)}"
    if rules.deck != Rules().deck:
        deck += f" ({_ranks(rules.deck[0][0])} to ace, in {counted(rules.num_suits, 'suit')})"
    sizes = [move_words(bet, rules)[1].strip() for bet, _ in action_menu(rules)[1:-1]]
    bets = f"Bet or raise by {listed(sizes, 'or')}."
    if len(sizes) > 1:
        bets += " A raise is at least the size of the last."
    if rules.pot_bets:
        bets += " A fraction is of the pot after your call."
    if not rules.open_fold:
        bets += " You may fold only when facing a bet."
    cap = f"One bet and {counted(rules.max_raises, 'raise')} in each round."
    if not rules.bet_after_bust:
        cap += " There is no round after a player runs out of cards."
    tie = "ranks below it, for every pot" if rules.stack else "is out"
    if rules.split_ties:
        tie = "stays in, and may split the pot"
    wild, bonus = rules.wild_ranks, rules.bonus_ranks
    told = {
        "Cards": f"{rules.cards_per_player} each, from {deck}.",
        "Stacks": _STACKS if rules.stack else "",
        "Ante": f"{counted(rules.ante, 'chip')} from each player.",
        "Bets": bets,
        "Cap": cap,
        "Ties": f"Suits never break a tie. A player whose last card only ties the lead {tie}.",
        "Up-card": _UP_CARD if rules.up_card else "",
        "Wild": wild and f"Any {_ranks(wild)} stands for any card.",
        "Extra cards": bonus and f"Turning any {_ranks(bonus)} earns one, while the deck lasts.",
    }
    return {heading: sentence for heading, sentence in told.items() if sentence}


def _ranks(ranks: str) -> str:
    return listed([rank.replace("T", "10") for rank in ranks], "or")
