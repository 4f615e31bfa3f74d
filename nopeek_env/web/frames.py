"""A hand as the browser gets it: a frame for each step, made from public tables alone."""

from collections.abc import Sequence

from nopeek_env.games.no_peek.prompts import NoPeekPrompts
from nopeek_env.games.no_peek.render.house_rules import hand_order, house_rules
from nopeek_env.games.no_peek.render.narration import Remark, caption, ending, remarks
from nopeek_env.games.no_peek.render.scene import Scene, scene_of
from nopeek_env.games.no_peek.render.words import move_at, rules_words
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.steps import HandStep
from nopeek_env.games.no_peek.table import Table

Json = dict[str, object]


def rules_of(rules: Rules) -> Json:
    """For the page's title and its help."""
    return {
        "title": rules_words(rules),
        "rules": house_rules(rules),
        "hand_order": hand_order(rules),
    }


def scene_json(scene: Scene) -> Json:
    return vars(scene) | {"seats": [*map(vars, scene.seats)], "pots": [*map(vars, scene.pots)]}


def frames_of(steps: Sequence[HandStep], names: Sequence[str], first: int = 0) -> list[Json]:
    """Frames from number `first` on. Frame 0 is the deal, and frame n follows step n."""
    equities: dict[object, list[float] | None] = {}

    def frame(table: Table, said: str, **event: object) -> Json:
        cards = (table.unseen, table.live)  # Bets do not move equity.
        if cards not in equities:
            awaits_up_card = table.is_chance and table.challenger is None
            shares = None if awaits_up_card else table.equity(NoPeekPrompts.run_outs)
            equities[cards] = None if shares is None else [round(share, 4) for share in shares]
        return scene_json(scene_of(table, names, said)) | {"equity": equities[cards]} | event

    frames = []
    if first == 0:
        frames.append(frame(steps[0].before, "", kind="deal", seat=None, move="", told=[]))
    skipped = max(first - 1, 0)
    for step, remark in list(zip(steps, remarks(steps, names), strict=True))[skipped:]:
        told = [remark._asdict()] if remark.text else []
        if step.after.is_over:
            told.append(Remark("ending", ending(step.after, names))._asdict())
        kind, move = "card", ""
        if step.action is not None:
            kind, move = move_at(step.before, step.action)
            move = kind + move
        said = caption(step, names)
        frames.append(frame(step.after, said, kind=kind, seat=step.seat, move=move, told=told))
    return frames
