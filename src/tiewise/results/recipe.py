"""The call that made a result, kept as Python for a reader. It is only ever shown, and never run."""

import inspect
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)
_NO_BEARING = ("threads", "executor", "checkpoint")
_MOST_ITEMS, _LONGEST_ORIGIN, _SERIES = 200, 4000, "pd.Series("
"""A longer argument is data, which do not belong in a script. So is a Series that prepares a network."""


class GivenData(NamedTuple):
    """A network or a panel among a call's arguments, with the Python that made it if that is known."""

    data: Any
    origin: str


Piece = str | GivenData | None


@dataclass(frozen=True, eq=False)
class Recipe:
    """A call as pieces of code, with the data in their places, and None for an argument that has no spelling."""

    parts: tuple[Piece, ...]

    @property
    def inputs(self) -> list[GivenData]:
        return [part for part in self.parts if isinstance(part, GivenData)]

    def code(self, name_of: Callable[[GivenData], str] = lambda given: given.origin) -> str:
        """Return the call, with ``...`` for what is unknown."""
        return "".join((name_of(part) if isinstance(part, GivenData) else part) or "..." for part in self.parts)


def data_of(result: Any) -> list[Any]:
    """Return the networks or panels that a result was made from."""
    if result.recipe and result.recipe.inputs:
        return list({id(given.data): given.data for given in result.recipe.inputs}.values())
    held = (getattr(result, name, None) for name in ("panel", "network"))
    return [data for data in held if data is not None][:1]


def record(result: Any, *parts: Piece) -> None:
    """Note the code that makes a result. Data keep it only if it is complete, and only as text."""
    recipe = Recipe(parts)
    if result.is_data:
        known = None not in parts and _SERIES not in parts and all(given.origin for given in recipe.inputs)
        if not known or len(recipe.code()) > _LONGEST_ORIGIN:
            return
        recipe = Recipe((recipe.code(),))
    vars(result)["recipe"] = recipe


def recorded(function: F, method: str = "") -> F:
    """Have a public function or method leave its call in the ``recipe`` of what it returns, with any seed it drew.

    A plain function that a class takes as a ``method`` gives that method's name.
    """
    known, name = inspect.signature(function).parameters, method or function.__name__

    @wraps(function)
    def recording(*args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        if any(result is each for each in args):
            return result
        named = {key: value for key, value in options.items() if key not in _NO_BEARING}
        named = {key: value for key, value in named.items() if key not in known or value is not known[key].default}
        if "seed" in known and "seed" not in named and (seed := getattr(result, "seed", None)) is not None:
            named["seed"] = seed
        owner: list[Piece] = ["tw"]
        if (first := next(iter(known))) == "cls":
            owner, args = [f"tw.{args[0].__name__}"], args[1:]
        elif first == "self" or method:
            owner, args = _spelled(args[0]), args[1:]
        listed = [*map(_spelled, args), *([f"{key}=", *_spelled(value)] for key, value in named.items())]
        if all(map(str.isidentifier, named)):
            record(result, *owner, *_joined(f".{name}(", listed, ")"))
        return result

    return cast(F, recording)


def recorded_steps(*names: str) -> Callable[[C], C]:
    """Apply :func:`recorded` to some methods of a class of data."""

    def apply(cls: C) -> C:
        for name in names:
            setattr(cls, name, recorded(getattr(cls, name), name))
        return cls

    return apply


def spelled(value: Any) -> str:
    """Return an argument as Python."""
    return Recipe(tuple(_spelled(value))).code()


def _joined(opening: str, items: list[list[Piece]], closing: str) -> Iterator[Piece]:
    yield opening
    for k, item in enumerate(items):
        yield from [", "] * bool(k) + item
    yield closing


def _spelled(value: Any) -> list[Piece]:
    if getattr(value, "is_data", False) is True:
        return [GivenData(value, value.recipe.code() if value.recipe else "")]
    if isinstance(recipe := getattr(value, "recipe", None), Recipe):
        return list(recipe.parts)
    if inspect.isfunction(value) and value.__module__.startswith("tiewise."):
        return [f"tw.{value.__name__}"]
    if isinstance(value, os.PathLike | np.generic):
        return _spelled(value.item() if isinstance(value, np.generic) else os.fspath(value))
    if isinstance(value, pd.Series) and len(value) <= _MOST_ITEMS:
        return [_SERIES, *_spelled(value.to_dict()), ")"]
    if isinstance(value, float) and not math.isfinite(value):
        return [f"float('{value}')"]
    if value is None or type(value) in (str, bool, int, float, range):
        return [repr(value)]
    if not isinstance(value, Mapping | list | tuple | np.ndarray | pd.Index) or getattr(value, "ndim", 1) != 1:
        return [None]
    if len(value) > _MOST_ITEMS:
        return [None]
    if isinstance(value, Mapping):
        return list(_joined("{", [[*_spelled(key), ": ", *_spelled(item)] for key, item in value.items()], "}"))
    opening, closing = ("(", ",)" if len(value) == 1 else ")") if isinstance(value, tuple) else "[]"
    return list(_joined(opening, list(map(_spelled, value)), closing))
