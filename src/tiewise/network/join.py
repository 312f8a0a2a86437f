"""Joining a node table to the nodes of a source, and telling two modes apart."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from tiewise.errors import InputError, choice, counted, some
from tiewise.network.frames import as_pandas
from tiewise.network.labels import (
    MOST_COMPARED,
    as_labels,
    distinct,
    is_text,
    locate,
    look_alikes,
    numbered,
    of_rows,
    qualified,
)
from tiewise.network.listing import Listing, blocks, column, named_columns

LABEL_COLUMNS = frozenset(
    {"", "id", "ids", "name", "names", "label", "node", "nodes", "node_id", "vertex", "vertex.names", "actor"}
)


def join_nodes(listing: Listing, table: pd.DataFrame | None, join: str | None = None) -> Listing:
    """Give the listing the nodes of ``table``, in the table's order and with its attributes."""
    choice("label" if join is None else join, "join", ["label", "position"])
    if table is None:
        return listing
    if not isinstance(table := as_pandas(table), pd.DataFrame):
        raise InputError(f"The node table must be a DataFrame, not a {type(table).__name__}.")
    table = named_columns(table, "The node table")
    try:
        return _joined(listing, table, join)
    except InputError:
        if listing.first_mode:
            with suppress(InputError):
                return _joined_to_first_mode(listing, table, join)
        raise


def _joined_to_first_mode(listing: Listing, table: pd.DataFrame, join: str | None) -> Listing:
    """A table of pupils says nothing of their hobbies."""
    size, ends = listing.first_mode, np.sort(listing.ends, axis=1)
    first, second = listing.nodes.iloc[:size], listing.nodes.iloc[size:]
    if (ends[:, 0] >= size).any() or (ends[:, 1] < size).any():
        raise InputError("There are ties within a mode.")
    alone = replace(listing, nodes=first.set_axis(of_rows(first.index)), ends=ends[:, [0, 0]], first_mode=0)
    joined = _joined(alone, table, join)
    nodes, added = pd.concat([joined.nodes, second]), len(joined.nodes) - size
    if not listing.labelled and (locate(joined.nodes.index, second.index) >= 0).any():
        nodes = nodes.set_axis(joined.nodes.index.append(qualified("column", numbered(len(second)))))
    nodes = nodes.set_axis(distinct(as_labels(nodes.index), "The node table"))
    ends = np.column_stack([joined.ends[:, 0], ends[:, 1] + added])
    return replace(joined, nodes=nodes, ends=ends, first_mode=size + added)


def _joined(listing: Listing, table: pd.DataFrame, join: str | None) -> Listing:
    by_position = join == "position" if join else not (listing.labelled or _numbers_nodes(table, listing))
    table, found = _by_position(listing, table) if by_position else _by_label(listing, table)
    own = listing.nodes.drop(columns=table.columns, errors="ignore").set_axis(table.index[found])
    nodes = pd.concat([table, own.reindex(table.index)], axis=1) if own.shape[1] else table
    answered = listing.respondents
    joined = replace(
        listing,
        nodes=nodes,
        ends=found.astype(np.int32)[listing.ends],
        inferred=False,
        labelled=listing.labelled or not table.index.equals(listing.nodes.index),
        respondents=None if answered is None else table.index[found[locate(listing.nodes.index, answered)]],
    )
    if by_position:
        joined = joined.noting("The node table was joined by position: its first row is node 1.")
    for name, values in table.items():
        if is_text(values) and len(words := values.dropna().unique()) <= MOST_COMPARED:
            joined = joined.noting(*look_alikes(words.tolist(), f"values of {name!r}"))
    if listing.first_mode:
        _refuse_unknown_modes(table.index.delete(found))
        joined = joined.in_modes(~np.isin(np.arange(len(table)), found[: listing.first_mode]))
    return joined


def _numbers_nodes(table: pd.DataFrame, listing: Listing) -> bool:
    """Pajek and DL lists refer to unlabelled nodes by number, and a table may list those numbers in any order."""
    first = table.iloc[:, :1].squeeze(axis=1)
    return not listing.matrix and table.shape[1] > 0 and set(first.astype(str)) == set(listing.nodes.index.astype(str))


def _keyed(table: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """Index the table by a column, or by its own index."""
    values = table.index if name is None else table[name]
    if values.isna().any():
        raise InputError(f"Row {np.argmax(values.isna()) + 1} of the node table has no label. Give it one, or drop it.")
    keyed = table if name is None else table.drop(columns=name)
    rows = " If it has a row for each wave or group, name that column with wave= (--wave-column) or group= (--group)."
    return keyed.set_axis(distinct(as_labels(values), "The node table", rows))


def has_own_index(table: pd.DataFrame) -> bool:
    """Numbers left over from sorting or filtering a frame are not labels, unless the index has a name."""
    return table.index.name is not None or not table.shape[1] or not pd.api.types.is_integer_dtype(table.index.dtype)


def _by_label(listing: Listing, table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    labels, columns = listing.nodes.index, list(table.columns)
    named = [name for name in columns[1:] if name.casefold() in LABEL_COLUMNS]
    keys: list[str | None] = [None, *columns[:1], *named] if has_own_index(table) else [*columns[:1], *named, None]

    def covers(key: str | None) -> bool:
        if key is None and not has_own_index(table) and table.index.equals(pd.RangeIndex(len(table))):
            return False
        values = table.index if key is None else table[key]
        return values.is_unique and not values.hasnans and bool((locate(as_labels(values).unique(), labels) >= 0).all())

    # A form's export has its labels after its times and codes.
    later = (name for name in columns[1:] if name.casefold().endswith("id") or is_text(table[name]))
    sound = not columns or table.iloc[:, 0].is_unique or has_own_index(table) or named
    key = next(filter(covers, chain(keys if sound else (), later)), keys[0])
    table = _keyed(table, key)
    found = locate(table.index, labels)
    by_position = "If the rows are in the order of the nodes, say join='position' (--join position)."
    if (found < 0).any():
        row = np.flatnonzero((found[listing.ends] < 0).any(axis=1))[:1]
        first_use = f" (first in {listing.where(row[0])})" if listing.place and len(row) else ""
        raise InputError(
            f"The node table lacks {counted(int((found < 0).sum()), 'label')}: {some(labels[found < 0])}"
            f"{first_use}. It has {some(table.index, 3)}. Correct the labels or add these nodes. {by_position}"
        )
    if len(table) > len(labels) and not listing.inferred:
        raise InputError(
            f"The node table has {counted(len(table) - len(labels), 'label')} that the network lacks: "
            f"{some(table.index.delete(found))}. Correct the labels or remove these rows."
        )
    return table, found


def _by_position(listing: Listing, table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    labels = listing.nodes.index
    if listing.inferred:
        found = locate(numbered(len(table)), labels)
        if (found < 0).any():
            raise InputError(
                f"To join by position, the ends of ties must be row numbers of the node table, from 1 to "
                f"{len(table):,}, but there are {some(labels[found < 0])}."
            )
        labels = numbered(len(table))
    elif len(table) != len(labels):
        raise InputError(
            f"The network has {len(labels):,} nodes but the node table has {len(table):,} rows, so they cannot be "
            "joined by position. Give the table one row for each node."
        )
    else:
        found = np.arange(len(labels))
    keeps_labels = listing.labelled and not listing.inferred
    if table.shape[1] and _holds_labels(table.iloc[:, 0]):
        table = _keyed(table, table.columns[0])
    elif has_own_index(table):
        table = _keyed(table, None)
    else:
        keeps_labels = True
    return table.set_axis(labels) if keeps_labels else table, found


def _holds_labels(values: pd.Series) -> bool:
    """Say whether the first column of a table that is joined by position holds labels, and not an attribute."""
    if str(values.name).casefold() in LABEL_COLUMNS:
        return True
    return values.is_unique and not values.hasnans and is_text(values) and len(values) > 2


def separate_ends(listing: Listing, prefixed: bool = False) -> Listing:
    """Make two modes of a tie list's two columns, which may number their nodes alike."""
    used = [np.unique(listing.ends[:, k], return_inverse=True) for k in range(2)]
    first, second = (listing.nodes.index[positions] for positions, _ in used)
    if prefixed:
        first, second = qualified("row", first), qualified("column", second)
    apart = blocks(np.column_stack([codes for _, codes in used]), None, (len(first), len(second)), first, second)
    nodes = listing.nodes.iloc[np.concatenate([positions for positions, _ in used])].set_axis(apart.nodes.index)
    return replace(listing, nodes=nodes, ends=apart.ends, first_mode=len(first))


def set_modes(listing: Listing, two_mode: bool | str | None) -> Listing:
    """Tell the modes apart by a node attribute, or by the end of a tie at which each node stands."""
    if isinstance(two_mode, str):
        codes, levels = pd.factorize(listing.nodes[column(listing.nodes, two_mode)])
        if len(levels) != 2 or (codes < 0).any():
            raise InputError(f"To tell two modes apart, {two_mode!r} needs one of two values for every node.")
        return listing.in_modes(codes != codes[listing.ends[0, 0] if len(listing.ends) else 0])
    if two_mode is False:
        return replace(listing, first_mode=0)
    if not two_mode or listing.first_mode:
        return listing
    if listing.inferred:
        return separate_ends(listing)
    first, second = (np.isin(np.arange(len(listing.nodes)), listing.ends[:, k]) for k in range(2))
    _refuse_unknown_modes(listing.nodes.index[first == second])
    return listing.in_modes(second)


def _refuse_unknown_modes(labels: pd.Index) -> None:
    if len(labels):
        raise InputError(
            f"The ties do not tell the mode of {some(labels)}, which stand at both ends or at neither. Name the node "
            "attribute that does, as in two_mode='kind' (--mode-attribute kind)."
        )
