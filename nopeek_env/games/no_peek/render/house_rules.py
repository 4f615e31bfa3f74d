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


_STACKS = (
    "You can lose only the chips in front of you. A player who is all-in still turns cards, and "
    "can win as much from each other player. Further bets make a side pot."
)


def hand_order(rules: Rules) -> list[str]:
    """Best first."""
    order = sorted(_EXAMPLES, key=lambda name: -hand_strength(_EXAMPLES[name].split(), "2"))
    return [name for name in order if rules.wild_ranks or name != "Five of a kind"]


def house_rules(rules: Rules) -> dict[str, str]:
    """A sentence or two under each heading."""
    deck = f"a deck of {len(rules.deck)}"
    if rules.deck != Rules().deck:
        deck += f" ({_ranks(rules.deck[0][0])} to ace, in {counted(rules.num_suits, 'suit')})"
    sizes = [move_words(bet, rules)[1].strip() for bet, _ in action_menu(rules)[1:-1]]
    bets = f"Bet or raise by {listed(sizes, 'or')}."
    bets += " A raise is at least the size of the last." * (len(sizes) > 1)
    bets += " A fraction is of the pot after your call." * bool(rules.pot_bets)
    tie = "stays in, and may split the pot" if rules.split_ties else "is out"
    if rules.stack and not rules.split_ties:
        tie = "ranks below it, for every pot"
    told = {
        "Cards": f"{rules.cards_per_player} each, from {deck}.",
        "Stacks": bool(rules.stack) * _STACKS,
        "Ante": f"{counted(rules.ante, 'chip')} from each player.",
        "Bets": bets + " You may fold only when facing a bet." * (not rules.open_fold),
        "Cap": f"One bet and {counted(rules.max_raises, 'raise')} in each round."
        + " There is no round after a player runs out of cards." * (not rules.bet_after_bust),
        "Ties": f"Suits never break a tie. A player whose last card only ties the lead {tie}.",
        "Up-card": rules.up_card * "One card starts face up. Nobody bets until it is beaten.",
        "Wild": rules.wild_ranks and f"Any {_ranks(rules.wild_ranks)} stands for any card.",
        "Extra cards": rules.bonus_ranks
        and f"Turning any {_ranks(rules.bonus_ranks)} earns one, while the deck lasts.",
    }
    return {heading: sentence for heading, sentence in told.items() if sentence}


def _ranks(ranks: str) -> str:
    return listed([rank.replace("T", "10") for rank in ranks], "or")
