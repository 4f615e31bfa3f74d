"""Record what a release promises: its names, flags and JSON keys, and how seeded play goes.

    python tests/package/release_record.py OUT.json [SECTION...]

It uses public names only. In tests/samples, release_0_1.json is its output under 0.1.0, and
release_0_2.json that of the sections names, flags, json and exact under 0.2.0. Dictionaries in a
record may gain keys later; nothing else may change.
"""

import json
import re
import sys
from pathlib import Path

import pytest
import release_exact
import release_interface
import release_play

CASES = release_interface.CASES | release_play.CASES | release_exact.CASES
# The share of a network's decisions that another processor's rounding may tip.
NEAR_TIES = 0.01
# Student's t is exact only to a library's precision, and a sum to its order of adding.
INTERVAL_TOLERANCE, TOLERANCE = 1e-4, 1e-9
# The manual shows these words for some classes, or in another sense, so they count only in full.
NAMESAKES = ("of", "load", "save", "start", "league", "weights")


def record(case):
    return json.loads(json.dumps(CASES[case]()))


def differences(old, new, path):
    """Say where `new` breaks with `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from differences(old[key], new[key], f"{path} > {key}")
            else:
                yield f"{path} > {key} is gone"
    elif not _agree(old, new, path):
        yield f"{path} was {old!r}, and is {new!r}"


def _agree(old, new, path):
    if path.endswith("> call"):
        return release_interface.takes_the_same_calls(old, new)
    if path.endswith("> network's actions"):
        return sum(a != b for a, b in zip(old, new, strict=True)) <= NEAR_TIES * len(old)
    return new == pytest.approx(old, abs=INTERVAL_TOLERANCE if "ci95" in path else TOLERANCE)


def promised(case, found):
    """Of a class's members, only those that the manual shows as code are promised."""
    if not case.startswith("names/") or case in ("names/registered", "names/keywords"):
        return found
    root = release_interface.ROOT
    pages = [root / "README.md", *root.glob("docs/**/*.md")]
    manual = "".join(page.read_text("utf-8") for page in pages if page.stem != "architecture")
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", manual, re.DOTALL))))
    return {
        owner: {
            name: member
            for name, member in members.items()
            if name in shown and (name not in NAMESAKES or f"{owner}.{name}" in manual)
        }
        for owner, members in found.items()
    }


if __name__ == "__main__":
    out, *sections = sys.argv[1:]
    chosen = [case for case in CASES if case.startswith(tuple(sections) or "")]
    lines = (f"{json.dumps(case)}: {json.dumps(promised(case, record(case)))}" for case in chosen)
    Path(out).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
