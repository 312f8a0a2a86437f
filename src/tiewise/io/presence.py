"""Who was there in which wave."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.io import files
from tiewise.io.tables.words import as_number
from tiewise.network import Network
from tiewise.network.masks import chosen

_FORMS = (
    "present must be a dict from label to (first wave, last wave), a list of 0/1 node attributes with one for each "
    "wave, a table of nodes by waves, or the path of a Siena composition change file."
)


def presence(waves: Sequence[Network], given: Any, encoding: str | None) -> NDArray[np.bool_]:
    """Return a truth value for each node and wave."""
    first, count = waves[0], len(waves)
    if isinstance(given, str) and given.casefold() in first.node_table.columns.str.casefold():
        given = [given] * count
    if files.is_path(given):
        with files.naming(given):
            return _composition(files.decode(files.contents(given), encoding)[0], first.n_nodes, count)
    if isinstance(given, Mapping):
        there = np.ones((first.n_nodes, count), bool)
        for position, times in zip(first.positions(given), given.values(), strict=True):
            there[position] = _within(times, count, f"present[{first.labels[position]!r}]")
        return there
    if isinstance(given, list | tuple) and len(given) == count and all(isinstance(name, str) for name in given):
        return np.column_stack([chosen(wave, name) for wave, name in zip(waves, given, strict=True)])
    table = np.asarray(given, object)
    if table.shape != (first.n_nodes, count) or not pd.DataFrame(table).isin([0, 1]).all(axis=None):
        raise InputError(_FORMS)
    labelled = isinstance(given, pd.DataFrame) and not given.index.equals(pd.RangeIndex(len(given)))
    return table[np.argsort(first.positions(given.index)) if labelled else slice(None)].astype(bool)


def _within(times: Any, count: int, where: str) -> NDArray[np.bool_]:
    """Say which waves lie in the intervals ``first, last, first, last...``."""
    try:
        spans = np.asarray(times, float).reshape(-1, 2)
    except (TypeError, ValueError):
        spans = np.full((1, 2), np.nan)
    if not ((spans[:, 0] >= 1) & (spans[:, 0] <= spans[:, 1]) & (spans[:, 1] <= count)).all():
        raise InputError(
            f"{where} must give the first and the last wave of each stay, from 1 to {count}, as in 1 {count}."
        )
    waves = np.arange(1, count + 1)[:, None]
    return np.asarray(((waves >= spans[:, 0]) & (waves <= spans[:, 1])).any(axis=1))


def _composition(text: str, n_nodes: int, count: int) -> NDArray[np.bool_]:
    lines = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) != n_nodes:
        raise InputError(f"There are {len(lines):,} lines for {n_nodes:,} actors. Give each actor a line, in order.")
    return np.array(
        [_within([as_number(w) for w in re.findall(r"[^\s,;]+", line)], count, f"Line {at}") for at, line in lines]
    )
