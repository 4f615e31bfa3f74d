from typer.testing import CliRunner

from nopeek_env.cli import app


def nopeek(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
