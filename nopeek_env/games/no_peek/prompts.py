"""No Peek as a person plays it: the questions, the advice and the score."""

from collections.abc import Iterable, Mapping, Sequence

from rich.text import Text

from nopeek_env.core.prompts import Happening, Prompts
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.render import words
from nopeek_env.games.no_peek.render.narration import paragraphs
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.rules import Action, Rules
from nopeek_env.games.no_peek.steps import steps_in
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables


class NoPeekPrompts(Prompts[Rules, Table, Dealer]):
    run_outs = 4096  # And behind each equity that is shown.
    has_history = True

    def introduction(self, rules: Rules) -> str:
        return f"No Peek: {words.rules_words(rules)}. Nobody sees a face-down card."

    def narration(self, moves: Sequence[Happening], names: Sequence[str]) -> Iterable[str]:
        return paragraphs(steps_in(moves), names)

    def frame(self, table: Table, names: Sequence[str]) -> Text:
        return scene_text(scene_of(table, names))

    def question(self, table: Table) -> tuple[str, dict[str, int]]:
        """A wager is typed by any true name. With no size, it is the first."""
        offers, answers, names = [], dict[str, int](), words.true_names(table)
        for action in words.offered_actions(table):
            verb, ending = words.move_at(table, action)
            chips = "".join(filter(str.isdigit, ending))
            size = table.rules.action_names[action].partition(" ")[2]
            offer = (f"[{verb[0]}{chips}] {verb}" if size else f"[{verb[0]}]{verb[1:]}") + ending
            name = "" if size.isdigit() else size
            all_in = words.is_all_in(table, action)
            offers.append(f"{offer} ({name})" if name and not all_in else offer)
            amounts = [each.removeprefix(verb) for each in names if names[each] == action]
            amounts += [each.replace("-", " ") for each in amounts]
            for word in (verb, verb[0], "k") if action == Action.CHECK else (verb, verb[0]):
                for amount in ("", ending, *amounts):
                    answers.setdefault(word + amount, action)
            if all_in:
                answers |= dict.fromkeys(("a", "all-in", "all in"), action)
        return ", ".join(offers), answers

    def advice(self, table: Table, action: int) -> str:
        assert table.to_act is not None
        move = "".join(words.move_at(table, action))
        equity = table.equity(self.run_outs)[table.to_act]
        if table.to_call:
            odds = table.to_call / (Tables.of([table]).winnable[0] + table.to_call)
            yardstick = f"the pot odds are {odds:.0%}"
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
