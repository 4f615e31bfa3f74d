"""Everything that decides a PPO run. A run's folder keeps it as settings.json."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

from nopeek_env.core.errors import InputError, quoted, whole_number
from nopeek_env.core.files import replacing

FORMAT_VERSION = 1

_COUNTS = {
    "steps": (1, 10**12),
    "seed": (0, 2**63 - 1),
    "tables": (1, 65_536),
    "rollout_steps": (2, 1024),
    "minibatches": (1, 1024),
    "epochs": (1, 100),
    "checkpoint_steps": (1, 10**12),
    "eval_hands": (2, 10**9),
    "final_hands": (0, 10**9),
    "threads": (1, 256),
}
_FRACTIONS = ("learning_rate", "gae_lambda", "entropy")


@dataclasses.dataclass(frozen=True)
class Settings:
    game: str
    rules: list[dict[str, Any]]  # One for each table size that is trained on.
    opponents: dict[str, float]  # Each with its share of the seats.
    steps: int  # The learner's decisions, in all.
    seed: int
    observation: str
    reward: str
    hidden: list[int]  # Layer widths, for the policy and the value network alike.
    tables: int
    rollout_steps: int  # Decisions at each table between updates.
    minibatches: int
    epochs: int
    learning_rate: float  # At the start: it falls to zero.
    gae_lambda: float
    entropy: float  # The bonus at the start: it falls to zero too.
    checkpoint_steps: int
    eval_hands: int  # At each checkpoint, for each table size.
    final_hands: int  # In the closing report, against each baseline.
    exploitability: bool  # Judge checkpoints by exact exploitability, not by a match.
    device: str
    threads: int
    command: str

    def __post_init__(self) -> None:
        for name, (low, high) in _COUNTS.items():
            whole_number(name, getattr(self, name), low, high)
        for name in _FRACTIONS:
            if not (_is_number(getattr(self, name)) and 0 <= getattr(self, name) <= 1):
                raise InputError(f"{name} must be from 0 to 1, not {quoted(getattr(self, name))}")
        whole_number("the number of hidden layers", len(self.hidden), 1, 8)
        for width in self.hidden:
            whole_number("a hidden layer's width", width, 1, 1024)
        if not all(_is_number(share) and 0 < share < math.inf for share in self.opponents.values()):
            raise InputError("each opponent's share must be a number above 0")

    @property
    def update_steps(self) -> int:
        return self.tables * self.rollout_steps

    def save(self, path: Path) -> None:
        document = {"format_version": FORMAT_VERSION} | dataclasses.asdict(self)
        with replacing(path) as file:
            file.write(json.dumps(document, indent=2).encode() + b"\n")

    @classmethod
    def load(cls, path: Path) -> "Settings":
        if not path.is_file():
            raise InputError(f"there is no run to resume in {path.parent}: it has no {path.name}")
        try:
            document = json.loads(path.read_bytes())
            version = document.pop("format_version")
            if version != FORMAT_VERSION:
                raise InputError(
                    f"its format_version is {quoted(version)}, and this release reads "
                    f"{FORMAT_VERSION}"
                )
            return cls(**document)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"cannot read {path}: {error}") from None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def sized_for(steps: int) -> dict[str, int]:
    """Defaults that give a short run as fair a number of updates and checkpoints as a long one."""
    whole_number("steps", steps, *_COUNTS["steps"])
    checkpoint_steps = min(max(steps // 10, 4096), 1_000_000)
    return {
        "tables": min(max(8, 1 << (steps // 4096).bit_length()), 1024),
        "checkpoint_steps": checkpoint_steps,
        "eval_hands": max(checkpoint_steps // 50, 200),
        "final_hands": min(max(steps // 50, 1000), 12_000),
    }
