"""Find an expression's value by walking its tree. It can reach the given data and our own functions, and no more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from inspect import Parameter, Signature, signature
from keyword import iskeyword
from typing import Any

import numpy as np

from tiewise.errors import InputError, some, suggest
from tiewise.formula.functions import FUNCTIONS, side_by_side
from tiewise.formula.syntax import Expression, call_of
from tiewise.formula.values import LIST, LOGICAL, TEXT, Value, value_of
from tiewise.limits import MAX_EXPRESSION_WORK

CONSTANTS = {"T": True, "True": True, "F": False, "False": False, "None": None, "inf": np.inf, "pi": np.pi}
_NA = Value(np.array([np.nan]), LOGICAL)
_STEP = 50
"""The work that a step counts as, beside the values that it makes."""
_WORK_FOR_EACH_VALUE = 500
"""What the limit grows by for each node, so that a long expression works on a network of any size."""


@dataclass(frozen=True)
class Environment:
    """What an expression can see."""

    lookup: Callable[[str], Any] = lambda name: None
    """Returns the values of a name, or None."""
    known: Sequence[str] = ()
    """The names to suggest for one that is not found."""
    forms: Mapping[str, Callable[["Environment", Expression], Value]] = field(default_factory=dict)
    """Further functions, which take their call as a tree."""
    size: int = 0
    """The length of the data."""
    variables: Mapping[str, Value] = field(default_factory=dict)
    spent: list[float] = field(default_factory=lambda: [0.0])

    def spend(self, work: float) -> None:
        """Count values that are about to be made."""
        self.spent[0] += work
        if not self.spent[0] <= (limit := MAX_EXPRESSION_WORK + _WORK_FOR_EACH_VALUE * self.size):
            raise InputError(f"This expression makes values past the limit of {limit:,}. Shorten it.")

    def value(self, node: Expression) -> Value:
        with np.errstate(all="ignore"):
            found = self._call(node) if node.kind == "call" else self._leaf(node)
        self.spend(_STEP + found.data.size)
        return found

    def applied(self, function: Expression, *arguments: Value) -> Value:
        """Return the value of ``function(x) ...``, or of a function given by its name."""
        if function.calls("function"):
            given = {name.name: value for name, value in zip(function.args[:-1], arguments, strict=False)}
            return replace(self, variables={**self.variables, **given}).value(function.args[-1])
        name = function.name if function.kind == "name" else str(function.value)
        given = {f" {k}": value for k, value in enumerate(arguments)}
        return replace(self, variables=given).value(call_of(name, [Expression("name", key) for key in given]))

    def _leaf(self, node: Expression) -> Value:
        if node.kind == "value":
            return value_of(node.value)
        if (found := self.variables.get(node.name)) is not None or (found := self.lookup(node.name)) is not None:
            return value_of(found)
        if node.name in CONSTANTS or node.name == "NA":
            return _NA if node.name == "NA" else value_of(CONSTANTS[node.name])
        raise InputError(f"There is no {node.name!r} here. {suggest(node.name, self.known)}")

    def _call(self, node: Expression) -> Value:
        if form := self.forms.get(node.name) or FORMS.get(node.name):
            return form(self, node)
        if node.name not in FUNCTIONS:
            names = [name for name in (*FUNCTIONS, *FORMS, *self.forms) if name[0].isalpha()]
            raise InputError(
                f"There is no function {node.name!r} for formulas. {suggest(node.name, names)} "
                "Any other values can be added with net.with_attributes(...)."
            )
        spends, takes = _parameters(FUNCTIONS[node.name])
        given = [(key, self.value(x)) for key, x in zip(node.keys, node.args, strict=True)]
        bound = matched(node.name, takes, [x for key, x in given if not key], {key: x for key, x in given if key})
        try:
            return FUNCTIONS[node.name](*[self.spend] * spends, *bound.args, **bound.kwargs)
        except (TypeError, ValueError, IndexError, OverflowError):
            raise InputError(f"{node.name} cannot take these values, in {node.text}.") from None


def matched(name: str, takes: Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Bind arguments as R does: by whole names, then by the starts of names, and the rest by position."""
    every = takes.parameters.values()
    spelled = {x.name.rstrip("_"): x.name for x in every if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)}
    said = f"{name} takes {some([key.replace('_', '.') for key in spelled], 9) if spelled else 'no arguments'}."
    keys, named = {key: key.replace(".", "_") for key in kwargs}, {}
    for key, plain in keys.items():
        near = [plain] if plain in spelled else [x for x in spelled if x.startswith(plain) and x not in keys.values()]
        if not near and any(x.kind is x.VAR_KEYWORD for x in every):
            named[key + "_" * iskeyword(key)] = kwargs[key]
        elif len(near) != 1 or spelled[near[0]] in named:
            problem = f"{key!r} could be several arguments" if near else f"There is no argument {key!r}"
            raise InputError(f"{problem}: {said}")
        else:
            named[spelled[near[0]]] = kwargs[key]
    if not any(x.kind in (x.VAR_POSITIONAL, x.POSITIONAL_ONLY) for x in every):
        free = [x.name for x in every if x.kind is x.POSITIONAL_OR_KEYWORD and x.name not in named]
        if len(args) <= len(free):
            args, named = (), dict(zip(free, args, strict=False)) | named
    try:
        return takes.bind(*args, **named)
    except TypeError as problem:
        raise InputError(f"The arguments do not fit ({problem}): {said}") from None


def taken(node: Expression, names: str) -> dict[str, Expression]:
    """Return the arguments of a call as trees, by name. In ``names``, those that end in ? may be left out."""
    takes = [
        Parameter(x.rstrip("?"), Parameter.POSITIONAL_OR_KEYWORD, default=None if "?" in x else Parameter.empty)
        for x in names.split()
    ]
    given = list(zip(node.keys, node.args, strict=True))
    return matched(node.name, Signature(takes), [x for k, x in given if not k], {k: x for k, x in given if k}).arguments


@cache
def _parameters(function: Callable[..., Any]) -> tuple[bool, Signature]:
    every = signature(function).parameters
    return "spend" in every, Signature([x for x in every.values() if x.name != "spend"])


def _inside(scope: Environment, node: Expression) -> Value:
    """Brackets, and a formula, whose left side is a label."""
    found = scope.value(node.args[-1])
    return replace(found, label=str(scope.value(node.args[0]).one("A label"))) if len(node.args) > 1 else found


def _cbind(scope: Environment, node: Expression) -> Value:
    given = [(key, x) for key, x in zip(node.keys, node.args, strict=True) if key != "deparse.level"]
    level = (
        scope.value(node.args[node.keys.index("deparse.level")]).one("The level") if len(given) < len(node.args) else 1
    )
    names = [key or x.label * (level == 2 or (level == 1 and x.kind == "name")) for key, x in given]
    return side_by_side(scope.spend, [scope.value(x) for _, x in given], names)


def _sapply(scope: Environment, node: Expression) -> Value:
    given = taken(node, "X FUN")
    items = scope.value(given["X"])
    found = [scope.applied(given["FUN"], x if items.kind == LIST else value_of(x)) for x in items.items]
    return FUNCTIONS["c"](*found)


def _outer(scope: Environment, node: Expression) -> Value:
    given = taken(node, "X Y FUN?")
    x, y = scope.value(given["X"]), scope.value(given["Y"])
    scope.spend(2 * x.data.size * y.data.size)
    rows, columns = np.indices((x.data.size, y.data.size)).reshape(2, -1)
    found = scope.applied(given.get("FUN", Expression("name", "*")), x.take(rows), y.take(columns))
    if found.data.size != len(rows):
        raise InputError("The function in outer must give one value for each pair.")
    return found.holding(found.data.reshape(x.data.size, y.data.size))


def _named_item(scope: Environment, node: Expression) -> Value:
    return FUNCTIONS["[["](scope.value(node.args[0]), Value(np.array([node.args[-1].name], object), TEXT))


FORMS: dict[str, Callable[[Environment, Expression], Value]] = {
    "(": _inside,
    "~": _inside,
    "$": _named_item,
    "cbind": _cbind,
    "sapply": _sapply,
    "outer": _outer,
}
