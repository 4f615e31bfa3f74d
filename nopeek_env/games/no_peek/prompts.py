"""No Peek as a person plays it: the questions, the advice and the score."""

from collections.abc import Iterable, Mapping, Sequence

from rich.text import Text

from nopeek_env.core.prompts import Move, Prompts
from nopeek_env.games.no_peek.actions import Action
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.render import words
from nopeek_env.games.no_peek.render.narration import paragraphs
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.steps import steps_in
from nopeek_env.games.no_peek.table import Table


class NoPeekPrompts(Prompts):
    run_outs = 4096  # And behind each equity that is shown.
    has_history = True

    def introduction(self, rules: Rules) -> str:
        return f"No Peek: {words.rules_words(rules)}. Nobody sees a face-down card."

    def narration(self, moves: Sequence[Move], names: Sequence[str]) -> Iterable[str]:
        return paragraphs(steps_in(moves), names)

    def frame(self, table: Table, names: Sequence[str]) -> Text:
        return scene_text(scene_of(table, names))

    def question(self, table: Table) -> tuple[str, dict[str, int]]:
        """A bet or raise that is typed with no size is the smallest."""
        offers, answers = [], dict[str, int]()
        for action in words.offered_actions(table):
            verb, ending = words.move_words(action, table.rules, table.to_call)
            size = ending.removeprefix(" by").replace(",", "")
            sized = " " in table.rules.action_names[action]
            key = f"[{verb[0]}{size.strip()}] {verb}" if sized else f"[{verb[0]}]{verb[1:]}"
            offers.append(key + ending)
            for word in (verb, verb[0], *["k"] * (action == Action.CHECK)):
                for typed in (word, word + ending, word + size):
                    answers.setdefault(typed, action)
        return ", ".join(offers), answers

    def advice(self, table: Table, action: int) -> str:
        assert table.to_act is not None
        move = "".join(words.move_words(action, table.rules, table.to_call))
        equity = table.equity(self.run_outs)[table.to_act]
        if table.to_call:
            yardstick = f"the pot odds are {table.to_call / (table.pot + table.to_call):.0%}"
        else:
            yardstick = f"an even share is {1 / sum(table.live):.0%}"
        return f"{move}. Your equity is {equity:.0%}, and {yardstick}"

    def winnings(self, dealer: Dealer, seat: int) -> dict[str, float]:
        chips, skill = dealer.results(dealer.every_table), dealer.standings(dealer.every_table)
        return {"chips": float(chips[0, seat]), "skill": float(skill[0, seat])}

    def score(self, totals: Mapping[str, float]) -> dict[str, float]:
        """Skill is what is left of the chips once luck is taken out."""
        chips, skill = totals.get("chips", 0.0), totals.get("skill", 0.0)
        return {"chips": chips, "skill": skill, "luck": chips - skill}

    def score_words(self, score: Mapping[str, float]) -> dict[str, str]:
        """Rounded so that skill and luck, as shown, still add up to the chips."""
        decimals = 1 if max(abs(score["skill"]), abs(score["luck"])) < 1000 else 0
        shown = self.score({"chips": score["chips"], "skill": round(score["skill"], decimals)})
        return {figure: words.chips_words(chips, signed=True) for figure, chips in shown.items()}
