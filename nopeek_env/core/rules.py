"""What every game's options have in common."""

import abc
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

from nopeek_env.core.errors import InputError, one_of, quoted


@dataclasses.dataclass(frozen=True)
class BaseRules(abc.ABC):
    """A frozen dataclass of options, which checks them when it is made."""

    game: ClassVar[str]  # Its name in `nopeek_env.games`.
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    strategy_ignores: ClassVar[tuple[str, ...]] = ()  # Fields that do not change good play.

    num_players: int = 2

    def __new__(cls, /, *values: object, **options: object) -> Self:
        for name in options:
            one_of("option", name, cls.__match_args__)
        return super().__new__(cls)

    @classmethod
    def from_preset(cls, /, preset: str | None = None, **options: Any) -> Self:
        """A preset, with any field overridden. With no preset, the defaults."""
        if preset is None:
            return cls(**options)
        if not cls.presets:
            raise InputError(
                f"{cls.game.title()} has no presets, such as {quoted(preset)}: "
                f"set any of {', '.join(cls.__match_args__)}"
            )
        name = preset.strip().lower().replace("-", "_") if isinstance(preset, str) else preset
        return cls(**{**cls.presets[one_of("preset", name, cls.presets)], **options})

    @property
    @abc.abstractmethod
    def action_names(self) -> tuple[str, ...]:
        """By action number."""

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    def as_dict(self) -> dict[str, Any]:
        """The fields as JSON values, which the class takes back as keywords."""
        fields = ((name, getattr(self, name)) for name in self.__match_args__)
        return {name: list(value) if type(value) is tuple else value for name, value in fields}


RulesT = TypeVar("RulesT", bound=BaseRules)


def resolve_rules(
    kind: type[RulesT], preset: Any, options: Mapping[str, object], others: Iterable[str] = ()
) -> RulesT:
    """What a preset's name, some rules or a dict of their fields come to, with `options` on top.

    `others` are the caller's own options, to suggest for a mistyped one.
    """
    for name in options.keys() - kind.__match_args__:
        one_of("option", name, (*kind.__match_args__, *others))
    if isinstance(preset, kind):
        preset = preset.as_dict()
    if isinstance(preset, Mapping):  # As an environment's spec has it, after a trip through JSON.
        return kind(**{**preset, **options})
    return kind.from_preset(preset, **options)
