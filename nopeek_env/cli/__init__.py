"""The `nopeek` command. Each module imports its heavy parts on use, so that --help is quick."""

from nopeek_env.cli import bots, compiling, contests, learning, playing, solving
from nopeek_env.cli.options import with_groups
from nopeek_env.cli.running import new_app, run

app = new_app("Seven Card No Peek and Six-Card Golf: compare, solve and play bots.")
for _command in (
    *(contests.match, contests.tournament, contests.ladder, contests.freezeout, contests.check),
    *(solving.solve, solving.exploit, solving.odds, solving.review),
    *(learning.runs, learning.dataset),
    *(bots.bots, bots.convert, bots.pipe, compiling.compile),
    *(playing.play, playing.replay, playing.serve),
):
    app.command()(with_groups(_command))


def main() -> None:
    run(app)
