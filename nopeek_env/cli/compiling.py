"""`nopeek compile`."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli.options import Json
from nopeek_env.cli.running import show
from nopeek_env.core.errors import InputError, one_of, whole_number


def compile(
    parts: Annotated[
        list[str] | None,
        Argument(metavar="[PART]...", help="no_peek, golf or solver; by default all of them."),
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", help="Processes that take a part each; 0 for none.")
    ] = 2,
    json: Json = False,
) -> None:
    """Compile the engine now, so that no later run waits for it."""
    from nopeek_env.cli.rehearsal import PARTS, rehearse
    from nopeek_env.core.engine.cache import has_room

    chosen = list(dict.fromkeys(one_of("part", each, PARTS) for each in parts or PARTS))
    workers, started = min(whole_number("--workers", workers, 0, 256), len(chosen)), time.time()
    if not has_room():
        raise InputError(
            "compiled code has nowhere to go: set NUMBA_CACHE_DIR to a writable folder"
        )
    if workers > 1:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(rehearse, chosen))
    else:
        list(map(rehearse, chosen))
    seconds = time.time() - started
    facts = {"parts": chosen, "seconds": seconds}
    show(json, facts, f"Compiled code is ready for {', '.join(chosen)}, after {seconds:.0f} s.")
