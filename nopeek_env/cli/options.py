"""Options that several commands share. `rules_file.rules_from_options` combines the first four."""

from pathlib import Path
from typing import Annotated

from typer import Option

BOT_HELP = (
    "A name from `nopeek bots`, a run's folder, policy.npz, file.py:Class or module:Class(x=1). "
    "NAME=BOT names it."
)

Preset = Annotated[
    str | None,
    Option(
        "--preset",
        metavar="NAME",
        help="classic (the default), heads_up, five_card, baseball, mini or table_stakes.",
    ),
]
RulesFile = Annotated[
    Path | None, Option("--rules", metavar="FILE", help="A TOML file of rules, over the preset.")
]
Players = Annotated[int | None, Option("--players", metavar="N", help="Seats at the table.")]
RuleAssignments = Annotated[
    list[str] | None,
    Option("--rule", metavar="FIELD=VALUE", help="Set one rule, over the rest. Repeatable."),
]
Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same numbers.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
