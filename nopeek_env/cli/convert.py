"""`nopeek convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nopeek_env.cli import games, options
from nopeek_env.cli.running import print_json
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import check_output
from nopeek_env.games import DEFAULT_GAME, find_game


def convert(
    archive: Annotated[Path, Argument(metavar="MODEL.zip", help="What `model.save` wrote.")],
    policy: Annotated[Path, Argument(metavar="POLICY.npz", help="The new file to write.")],
    game: games.Game = DEFAULT_GAME,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    json: options.Json = False,
) -> None:
    """Make a bot of a Stable-Baselines3 model. Give its rules, unless train/ppo.py made it."""
    from nopeek_env.bots.converting import weights_of
    from nopeek_env.bots.sb3_archive import read_network

    if policy.suffix.lower() != ".npz":
        raise InputError(f"a policy's file has to end in .npz, and {policy} does not")
    check_output(policy)
    rules = [games.contest_rules(game, preset, rules_file, players, rule)]
    try:
        network = read_network(archive)
        if network.notes and not (preset or rules_file or players or rule):
            kind = find_game(network.notes["game"]).rules
            rules = [kind(**each) for each in network.notes["rules"]] or rules
        weights = weights_of(network, rules, archive.name)
    except InputError as error:
        raise InputError(f"{archive}: {error}") from None
    weights.save(policy)
    sizes = [weights.num_inputs, *(len(bias) for _, bias in weights.layers)]
    if json:
        facts = ("game", "observation", "activation", "masked")
        found = {fact: getattr(weights, fact) for fact in facts}
        print_json({"policy": str(policy), **found, "sizes": sizes, "rules": weights.rules[0]})
    else:
        shape = f"{'-'.join(map(str, sizes))} {weights.activation} network"
        print(f"Wrote {policy}: a {shape} on the {weights.observation!r} observation.")
