"""What the house rules cost the classic game.

The comparison is a copy of the package whose compiled code reads each option as a constant,
so that the compiler drops the code behind it.
"""

import ast
import importlib
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

import numpy as np

import nopeek_env
import random_play
from measuring import compare, one_core, rates

COPY = "classic_only"
CLASSIC = {
    "wild_cards": 0,
    "bonus_cards": 0,
    "num_bet_sizes": 1,
    "min_size": 0,
    "up_strength": 0,
    "bet_after_bust": True,
    "open_fold": True,
    "split_ties": False,
    "stack": 0,
}


class Classic(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._constant(node, node.attr) or self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._constant(node, node.id) or node

    def _constant(self, node: ast.Attribute | ast.Name, name: str) -> ast.AST | None:
        if not isinstance(node.ctx, ast.Load):
            return None
        if ast.unparse(node) in ("rules.up_card", "position.rules.up_card"):
            return ast.Constant(False)
        return ast.Constant(CLASSIC[name]) if name in CLASSIC else None


def classic_only(folder: Path) -> ModuleType:
    package = Path(nopeek_env.__file__).parent
    for source in package.rglob("*.py"):
        text = source.read_text(encoding="utf-8").replace("nopeek_env", COPY)
        if source.parent == package / "games/no_peek/engine":
            text = ast.unparse(Classic().visit(ast.parse(text)))
        copy = folder / COPY / source.relative_to(package)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, encoding="utf-8")
    sys.path.append(str(folder))
    with warnings.catch_warnings(action="ignore"):  # It registers the same ids again.
        return importlib.import_module(COPY)


def measure(copy: ModuleType, observation: str) -> None:
    ours, theirs = (each.BatchEnv(1024, observation=observation) for each in (nopeek_env, copy))
    work = {"with the options": random_play.batch(ours), "without": random_play.batch(theirs)}
    for _ in range(100):
        for each in work.values():
            each()
        np.testing.assert_equal(tuple(ours.latest), tuple(theirs.latest))
    print(f"Decisions in the classic game, observation={observation!r}, the same from either")
    compare(rates(work, turns=31, seconds=0.1), "with the options", "without", 0.9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, one_core():
        package_copy = classic_only(Path(temporary))
        measure(package_copy, "cards")
        measure(package_copy, "features")
