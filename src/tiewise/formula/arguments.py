"""Check the arguments of terms, and read attributes and levels as statnet does."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError, some
from tiewise.formula.attributes import Mask as Mask
from tiewise.formula.attributes import node_categories
from tiewise.formula.attributes import number_columns as number_columns
from tiewise.formula.attributes import numbers as numbers
from tiewise.formula.levels import select as select
from tiewise.formula.levels import shown as shown
from tiewise.limits import MAX_COEFFICIENTS, MAX_NODES
from tiewise.network import Network
from tiewise.network.collation import collation_key, level_order


class Matches(NamedTuple):
    """The statistics of a term that counts among like nodes."""

    labels: list[str]
    words: list[str]
    codes: NDArray[np.int64]
    """Each node's value."""
    columns: NDArray[np.int64]
    """The statistic that each node counts towards, or -1."""

    @property
    def table(self) -> NDArray[np.float64]:
        return np.column_stack([self.codes, self.columns]).astype(float)


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a name in quotes, such as 'gender'.")
    return value


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be TRUE or FALSE.")
    return value


def number(value: Any, name: str, least: float = 0, most: float = 100) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise InputError(f"{name} must be one number from {least:g} to {most:g}.")
    return float(value)


def counts(value: Any, name: str, least: int = 0) -> tuple[int, ...]:
    values = value if isinstance(value, tuple) else (value,)
    if not values or not all(type(x) is int and least <= x <= MAX_NODES for x in values):
        raise InputError(f"{name} must be whole numbers from {least} up, such as 2, 2:4 or c(2, 4).")
    return values


def choice(value: Any, name: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"{name} must be one of {some(choices, 12)}.")
    return str(value)


def abbreviated(value: Any, name: str, choices: Sequence[str]) -> str:
    """Return a choice, of which the start is enough, as in R's ``match.arg``."""
    near = [each for each in choices if isinstance(value, str) and each.startswith(value)]
    return choice(near[0] if len(near) == 1 else value, name, choices)


def mode_mask(net: Network, mode: int) -> NDArray[np.bool_]:
    """Say which nodes belong to mode 1 or 2. Mode 0 is every node."""
    first = np.arange(net.n_nodes) < net.first_mode
    return first if mode == 1 else ~first if mode == 2 else np.ones(net.n_nodes, bool)


def categories(net: Network, attr: Any, needed: Mask = None) -> tuple[str, NDArray[np.int64], list[Any]]:
    """Return the name, the codes and the levels of one attribute, or of the combinations of several, in R's order."""
    names = list(attr) if isinstance(attr, tuple) and attr else [attr]
    if not all(isinstance(name, str) for name in names) or attr == "vertex.names":
        return node_categories(net, attr, needed)
    if len(names) == 1:
        codes, levels = net.categories(names[0], needed)
        order = level_order(net.attribute(names[0], needed), levels)
    else:
        codes, levels, order = _combined(net, names, needed)
    return ".".join(names), np.append(np.argsort(order), -1)[codes].astype(np.int64), [levels[k] for k in order]


def _combined(net: Network, names: list[str], needed: Mask) -> tuple[Any, list[str], list[int]]:
    """Paste attributes together. statnet sorts the result as text, in which a factor stands as its level's number."""
    read = [net.categories(name, needed) for name in names]
    found, nodes, codes = np.unique(np.column_stack([c for c, _ in read]), True, True, axis=0)
    unneeded = int(found[0, 0] < 0)
    labels = [[shown(levels[code]) for code in found[unneeded:, k]] for k, (_, levels) in enumerate(read)]
    keys = [
        (values.cat.codes.to_numpy(int)[nodes[unneeded:]] + 1).astype(str) if hasattr(values, "cat") else label
        for values, label in zip((net.attribute(name, needed) for name in names), labels, strict=True)
    ]
    pasted, texts = ([".".join(row) for row in zip(*columns, strict=True)] for columns in (labels, keys))
    return codes - unneeded, pasted, sorted(range(len(texts)), key=lambda k: collation_key(texts[k]))


def older(levels: Any, default: Any, *, keep: Any = None, base: Any = None) -> Any:
    """Return the levels to select, where statnet's older ``keep=`` or ``base=`` may have chosen them instead."""
    if keep is None and base is None:
        return levels
    if levels != default:
        raise InputError("The levels are chosen twice. Remove keep= or base=.")
    if keep is not None:
        return counts(keep, "keep", least=1)
    given = base if isinstance(base, tuple) else (base,)
    if not all(type(place) is int for place in given):
        raise InputError("base must be the positions of the levels to leave out, or negative ones of those to keep.")
    return tuple(-place for place in given if place) or None


def chosen(net: Network, attr: Any, levels: Any, needed: Mask = None) -> tuple[str, NDArray[np.int64], list[Any]]:
    """Return an attribute's name, each node's place among the chosen levels or -1, and those levels."""
    name, codes, found = categories(net, attr, needed)
    kept = select(found, levels, codes=codes)
    return name, places(kept, len(found))[codes], [found[k] for k in kept]


def by_level(net: Network, attr: Any, levels: Any, needed: Mask = None) -> tuple[str, NDArray[np.int64], list[str]]:
    """Like :func:`chosen`, with the levels as labels."""
    name, codes, kept = chosen(net, attr, levels, needed)
    return name, codes, [shown(level) for level in kept]


def pooled(net: Network, attr: Any, levels: Any) -> tuple[str, NDArray[np.int64]]:
    """Return an attribute's name and codes. As in statnet's terms among like nodes, levels not chosen become one."""
    name, codes, found = categories(net, attr)
    return name, np.where(np.isin(codes, select(found, levels, codes=codes)), codes, len(found))


def matches(net: Network, attr: Any, diff: Any, levels: Any, needed: Mask = None) -> "Matches":
    """Read the arguments of a term that counts only among nodes with the same value."""
    name, codes, found = categories(net, attr, needed)
    kept = select(found, levels, codes=codes)
    if not flag(diff, "diff"):
        return Matches([name], [f"same {name}"], codes, np.isin(codes, kept) - 1)
    values, columns = [shown(found[k]) for k in kept], places(kept, len(found))[codes]
    return Matches([f"{name}.{x}" for x in values], [f"both {name} {x}" for x in values], codes, columns)


def needs_attribute(**given: Any) -> None:
    """Refuse options that mean nothing without an attribute."""
    if stray := [name for name, value in given.items() if value is not None and value is not False]:
        raise InputError(f"{stray[0]}= needs an attribute. Name one, or remove it.")


def width(count: int) -> int:
    """Return a term's number of coefficients, unless they are none or too many."""
    if not 0 < count <= MAX_COEFFICIENTS:
        raise InputError(
            f"This term would have {count:,} coefficients, and needs from 1 to {MAX_COEFFICIENTS:,}. "
            "Check how many values the attribute takes; by default, most terms leave out the first."
        )
    return count


def places(chosen: Sequence[int], count: int) -> NDArray[np.int64]:
    """Return each level's place among the chosen ones, or -1. One more -1 at the end serves the code -1."""
    table = np.full(count + 1, -1)
    table[list(chosen)] = np.arange(width(len(chosen)))
    return table
