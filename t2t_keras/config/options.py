"""The base of every config: fields that describe themselves and check their own values."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Self

from t2t_keras.base.errors import UserError
from t2t_keras.base.plugins import BUILT_IN


def option(
    default: Any,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    least: float | None = None,
    below: float | None = None,
) -> Any:
    """A field that is also the flag of the same name."""
    rules = {"help": help, "choices": choices, "least": least, "below": below}
    return dataclasses.field(default=default, metadata=rules)


def one_input(default: str, help: str) -> Any:
    """An option that names something to read. A second one is refused, and never replaces it."""
    return dataclasses.field(default=default, metadata=option("", help).metadata | {"once": True})


def part_option(kind: str, help: str) -> str:
    """Any name is taken here, so that a folder opens without the plug-in that it names."""
    names = BUILT_IN[kind]
    return option(names[0], f"{help} One of {', '.join(names)}, or a --plugin's.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type == tuple[str, ...]:
                values = [value] if isinstance(value, str) else value
                object.__setattr__(self, field.name, tuple(map(str, values)))
                for each in values if field.metadata else ():
                    _check(field.name, each, field.metadata)
            elif field.metadata and value is not None:
                _check(field.name, value, field.metadata)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def to_flags(self) -> list[str]:
        """The flags that give this config, without those that are unset or off by default."""
        flags = []
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, bool):
                flags += [f"--{'' if value else 'no'}{field.name}"] * (value != field.default)
            elif value not in (None, ""):
                values = value if isinstance(value, tuple) else [value]
                flags += [f"--{field.name}={each}" for each in values]
        return flags

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. A field that `values` lacks takes its default."""
        kinds = {field.name: field.type for field in dataclasses.fields(cls)}
        arguments = dict(values)
        for name, value in values.items():
            kind = kinds.get(name)
            if isinstance(kind, type) and issubclass(kind, Options):
                arguments[name] = kind.from_dict(value)
        return cls(**arguments)


def _check(name: str, value: Any, rules: Mapping[str, Any]) -> None:
    mend = None
    if rules["choices"] and value not in rules["choices"]:
        mend = "one of " + ", ".join(rules["choices"])
    elif isinstance(value, float) and not math.isfinite(value):
        mend = "a finite number"
    elif rules["least"] is not None and value < rules["least"]:
        mend = f"{rules['least']} or more"
    elif rules["below"] is not None and value >= rules["below"]:
        mend = f"less than {rules['below']}"
    if mend:
        raise UserError(f"--{name}={value} is not allowed: give {mend}.")
