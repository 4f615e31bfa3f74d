"""The `nopeek` command. Each module imports its heavy parts on use, so that --help is quick."""

from nopeek_env.cli import (
    bots,
    compare,
    convert,
    freezeout,
    ladder,
    odds,
    play,
    replay,
    review,
    serve,
    solving,
)
from nopeek_env.cli.running import new_app, run

app = new_app("Seven Card No Peek and Six-Card Golf: compare, solve and play bots.")
app.command()(compare.match)
app.command()(compare.tournament)
app.command()(ladder.ladder)
app.command()(freezeout.freezeout)
app.command()(solving.solve)
app.command()(solving.exploit)
app.command()(odds.odds)
app.command()(review.review)
app.command()(bots.bots)
app.command()(convert.convert)
app.command()(play.play)
app.command()(replay.replay)
app.command()(serve.serve)


def main() -> None:
    run(app)
