"""Run a command in this process, which spares a test the start-up."""

from typer.testing import CliRunner

from nopeek_env import cli


def nopeek(*words, typed=None, app=cli.app):
    """What `main` would print as an error is raised."""
    return CliRunner().invoke(app, list(map(str, words)), typed, catch_exceptions=False)
