"""The classes that a saved file may name. A kind is a class's own name, so modules can move without breaking files."""

import dataclasses
import pkgutil
import re
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

import tiewise
from tiewise.errors import InputError

_HOME = re.compile(r"tiewise(\.[a-z]\w*)+")


def field_names(kind: Any) -> list[str] | None:
    """Return the stored fields of one of our frozen dataclasses, named tuples or enumerations, and None otherwise."""
    if not isinstance(kind, type) or not _HOME.fullmatch(kind.__module__) or kind.__qualname__ != kind.__name__:
        return None
    if dataclasses.is_dataclass(kind):
        frozen = kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
        return [field.name for field in dataclasses.fields(kind) if field.init] if frozen else None
    if issubclass(kind, Enum):
        return ["value"]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


@cache
def modules() -> list[str]:
    """Return the names of the modules that may define kinds."""
    found = pkgutil.walk_packages(tiewise.__path__, "tiewise.")
    return [module.name for module in found if _HOME.fullmatch(module.name) and ".cli" not in module.name]


def _defined_in(home: str, name: str, fields: set[str]) -> Any:
    try:
        kind = vars(import_module(home)).get(name)
    except ImportError:
        return None
    known = field_names(kind)
    return kind if known is not None and getattr(kind, "__name__", None) == name and fields <= set(known) else None


def resolve(name: str, home: str, fields: set[str]) -> Any:
    """Return the class of that name with those fields. ``home`` is only the first module to look in."""
    if _HOME.fullmatch(home) and ".cli" not in home and (kind := _defined_in(home, name, fields)):
        return kind
    found = {kind for module in modules() if (kind := _defined_in(module, name, fields))}
    if len(found) != 1:
        raise InputError(
            f"It holds a {name!r:.60} of a kind that tiewise {tiewise.__version__} does not know. Upgrade tiewise, or "
            "open the file with the version that wrote it."
        )
    return found.pop()
