"""Calls that read and prepare data, which can be made or shown as Python."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import tiewise


@dataclass(frozen=True)
class Step:
    """A call of a function of the package or a method of the data."""

    name: str
    args: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def on(self, owner: Any) -> Any:
        return attrgetter(self.name)(owner)(*map(made, self.args), **self.options)

    def __repr__(self) -> str:
        return f"tw.{self.call()}"

    def call(self) -> str:
        return f"{self.name}({', '.join([*map(repr, self.args), *(f'{k}={v!r}' for k, v in self.options.items())])})"


class AddCentrality(Step):
    """The step that makes some centralities into node attributes."""

    def on(self, owner: Any) -> Any:
        return owner.with_attributes(**tiewise.centrality(owner, *self.args))

    def call(self) -> str:
        return f"with_attributes(**tw.centrality(data, {self.args[0]!r}))"


@dataclass(frozen=True)
class Chained:
    """A call of a function of the package, and then of methods of what it gives."""

    steps: tuple[Step, ...]

    def on(self, owner: Any) -> Any:
        for step in self.steps:
            owner = step.on(owner)
        return owner

    def __repr__(self) -> str:
        return ".".join(["tw", *(step.call() for step in self.steps)])


def made(value: Any) -> Any:
    """Return a value with the calls in it made."""
    if isinstance(value, dict):
        return {key: made(item) for key, item in value.items()}
    return value.on(tiewise) if isinstance(value, Step | Chained) else value
