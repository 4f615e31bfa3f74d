"""The other end of `exec:`: answer its lines of JSON with any bot."""

import json
import random
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.processes import VERSION
from nopeek_env.bots.referee import BotError, Referee
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.documents import version_of
from nopeek_env.core.rules import resolve_rules
from nopeek_env.core.seeding import check_seed
from nopeek_env.games import find_game


class _Setting(msgspec.Struct):
    game: str
    rules: dict[str, object]
    seed: int | None = None


def answers(bot: Entrant, lines: Iterable[bytes]) -> Iterator[list[int]]:
    """The actions for each line of tables."""
    setting: _Setting | None = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            message = json.loads(line)
            if "tables" not in message:
                version_of(message, VERSION, "version")
                before, setting = setting, msgspec.convert(message, _Setting)
                game, seed = find_game(setting.game), check_seed(setting.seed)
                rules = resolve_rules(game.rules, None, setting.rules)
                # When a session's ante rises only the rules change, and the same bot plays on.
                if before in (None, setting) or (before.game, before.seed) != (game.name, seed):
                    random.seed(seed)
                    np.random.seed(None if seed is None else divmod(seed, 2**32))
                    referee = Referee(bot, game.name, seed)
                continue
            if setting is None:
                raise InputError("the game and its rules must come before any tables")
            tables = [game.table.of_dict(rules, each) for each in message["tables"]]
        except BotError:
            raise
        except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
            raise InputError(f"line {number}: {error}") from None
        yield referee.actions(game.tables.of(tables)).tolist() if tables else []
