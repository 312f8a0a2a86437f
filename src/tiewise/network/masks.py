"""Marking pairs as missing, impossible or forced, and actors as absent or silent."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, counted, some
from tiewise.network import pairs as sets
from tiewise.network.base import NetworkBase, NetworkT, between, with_missing
from tiewise.network.frames import as_pandas
from tiewise.network.labels import as_labels, locate
from tiewise.network.listing import cells_of, column
from tiewise.network.pairs import Pairs
from tiewise.network.unseen import Unseen

MASKS = ("listed_missing", "impossible", "forced")
ACTORS = ("absent", "nonrespondents")
"""The fields of a network that mark pairs, and those that mark actors."""


def chosen(net: NetworkBase, nodes: Any, needed: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """Return a truth value for each node, from labels, from truth values, or from the name of a 0/1 attribute."""
    if isinstance(nodes, str) and locate(net.labels, as_labels([nodes]))[0] < 0:
        name = column(net.node_table, nodes, "node or node attribute")
        if not (values := net.attribute(name, needed)).dropna().isin([0, 1]).all():
            raise InputError(f"To choose nodes, the attribute {name!r} must be 1 or 0 (true or false) for each.")
        return values.isin([1]).to_numpy(bool, copy=True)
    nodes = as_pandas(nodes)
    given = nodes if isinstance(nodes, pd.Series) else pd.Series(list(nodes) if _is_many(nodes) else [nodes])
    picked = np.zeros(net.n_nodes, bool)
    if not pd.api.types.is_bool_dtype(given.dtype):
        picked[net.positions(given)] = True
    elif len(given) != net.n_nodes or given.hasnans:
        raise InputError(f"Give one truth value for each of the {net.n_nodes:,} nodes, or give their labels.")
    elif given.index.equals(pd.RangeIndex(net.n_nodes)) and set(given.index) != set(net.labels):
        picked[:] = given
    else:
        picked[net.positions(given.index) if given is nodes else slice(None)] = given
    return picked


def _is_many(value: Any) -> bool:
    return not isinstance(value, str) and np.iterable(value)


def _pairs_of(net: NetworkBase, given: Any) -> Pairs:
    """Return positions from pairs of labels, from an n by n matrix, or from another network's ties."""
    if (given := as_pandas(given)) is None:
        return sets.no_pairs()
    ends: NDArray[np.integer]
    if isinstance(given, NetworkBase):
        ends = net.positions(given.labels)[given.pairs if given.directed else sets.both_ways(given.pairs)]
    elif getattr(given, "shape", None) == (net.n_nodes,) * 2 and (net.n_nodes > 2 or np.asarray(given).dtype == bool):
        ends = cells_of(given)[0]
        if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
            ends = np.column_stack([net.positions(axis)[ends[:, k]] for k, axis in enumerate(given.axes)])
    else:
        frame = given if isinstance(given, pd.DataFrame) else pd.DataFrame(list(given) if _is_many(given) else [given])
        if len(frame) and frame.shape[1] < 2:
            raise InputError("Give pairs as rows of two labels, such as [('Ann', 'Bo')], or as an n by n matrix.")
        ends = np.column_stack([net.positions(frame.iloc[:, k]) if len(frame) else [] for k in range(2)])
    return sets.canonical(ends, net.directed)


def exists(net: NetworkBase, pairs: Pairs) -> NDArray[np.bool_]:
    """Say for each pair whether the network has it: no loop, absent actor, pair across groups or within a mode."""
    here, (i, j) = net.present, pairs.T
    real = (i != j) & here[i] & here[j] & (net.group_codes[i] == net.group_codes[j])
    return real & ((i < net.first_mode) != (j < net.first_mode)) if net.two_mode else real


def missing_among(net: NetworkBase, pairs: Pairs) -> Pairs:
    """Return those of any pairs of a network's nodes that are missing in it."""
    return pairs[exists(net, pairs) & net.unseen.holds(pairs)]


def with_ties(net: NetworkT, pairs: Pairs, **fields: Any) -> NetworkT:
    """Replace the ties by a canonical set. Those that stay keep their attributes."""
    table = net.tie_table
    if table is not None:
        table = table.reset_index(drop=True).reindex(sets.find(net.pairs, pairs)).reset_index(drop=True)
    return replace(net, pairs=pairs, tie_table=table, **fields)


def pruned(net: NetworkT, why: str) -> NetworkT:
    """Drop whatever is said of pairs that no longer exist."""
    kept = {name: getattr(net, name)[exists(net, getattr(net, name))] for name in ("pairs", *MASKS)}
    dropped = net.n_ties - len(kept["pairs"])
    notes = (*net.notes, f"Dropped {counted(dropped, 'tie')} {why}.") if dropped else net.notes
    silent = np.setdiff1d(net.nonrespondents, net.absent)
    return compact(with_ties(net, **kept, nonrespondents=silent, notes=notes))


def compact(net: NetworkT) -> NetworkT:
    """Return the one form of a network's missing pairs, in which all who have none observed are non-respondents."""
    if not len(net.listed_missing) + len(net.nonrespondents):
        return net
    unseen = net.missing_degrees[0]
    silent = (unseen > 0) & (net.unseen.silent | (unseen == net.partner_counts))
    listed = net.listed_missing[~net.unseen._replace(silent=silent).unanswered(net.listed_missing)]
    return replace(net, listed_missing=listed, nonrespondents=np.flatnonzero(silent).astype(np.int32))


def spelled_out(net: NetworkT) -> NetworkT:
    """Return the same network with every missing pair listed, for work that treats them one by one."""
    return with_missing(net, net.missing) if len(net.nonrespondents) else net


def missing_as_in(source: NetworkBase, net: NetworkT) -> NetworkT:
    """Give a network the missing pairs of another on the same nodes, on which it has no tie."""
    return replace(net, listed_missing=source.listed_missing, nonrespondents=source.nonrespondents)


def missing_key(net: NetworkBase) -> Pairs:
    """Return what is equal in networks with the same missing pairs. A non-respondent stands as a loop."""
    net = compact(net)
    return np.concatenate([np.repeat(net.nonrespondents, 2).reshape(-1, 2), net.listed_missing])


def same_missing(a: NetworkBase, b: NetworkBase) -> bool:
    return np.array_equal(missing_key(a), missing_key(b))


def mark(
    net: NetworkT,
    *,
    missing: Any = None,
    impossible: Any = None,
    forced: Any = None,
    nonrespondents: Any = None,
    absent: Any = None,
) -> NetworkT:
    """Return the network with pairs or actors marked.

    Pairs are rows of two labels, an n by n matrix or another network's ties. Actors are labels, a truth value for
    each node, or the name of a 0/1 attribute.

    Args:
        missing: Pairs that were not observed. A tie on one is forgotten.
        impossible: Pairs that could not be ties.
        forced: Pairs that had to be ties.
        nonrespondents: Actors whose outgoing pairs are missing; without direction, all their pairs.
        absent: Actors who were not there. Their ties are dropped, and analyses leave them out.

    Returns:
        The marked network.

    Example:
        >>> import tiewise as tw
        >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
        >>> len(net.mark(nonrespondents=["c"]).missing)
        2
    """
    if absent is not None:
        gone = np.union1d(net.absent, np.flatnonzero(chosen(net, absent))).astype(np.int32)
        net = pruned(replace(net, absent=gone), "of absent actors")
    if all(given is None for given in (missing, impossible, forced, nonrespondents)):
        return net
    gaps, barred, fixed = (_pairs_of(net, given) for given in (missing, impossible, forced))
    notes = list(net.notes)
    silent = net.unseen.silent
    heard = net.present & (net.missing_degrees[0] == 0)
    if nonrespondents is not None and (named := chosen(net, nonrespondents, heard)).any():
        silent = silent | (named & net.present)
        notes.append(
            f"Marked the ties of {counted(int(named.sum()), 'non-respondent')} as missing: {some(net.labels[named])}."
        )
    _refuse(net, fixed[~exists(net, fixed)], "cannot be a tie in this network, so it cannot be forced")
    barred, fixed = sets.union(net.impossible, barred[exists(net, barred)]), sets.union(net.forced, fixed)
    known = sets.union(barred, fixed)
    partly = silent & np.isin(np.arange(net.n_nodes), known[:, 0] if net.directed else known)
    rows = sets.union(net.listed_missing, between(net, partly, net.present))
    unseen = Unseen(sets.without(sets.union(rows, gaps[exists(net, gaps)]), known), silent & ~partly, net.directed)
    ties = sets.union(unseen.removed_from(net.pairs), fixed)
    _refuse(net, barred[sets.contains(ties, barred)], "is a tie, so it cannot be impossible")
    if forgotten := int(unseen.holds(net.pairs).sum()):
        notes.append(f"Dropped {counted(forgotten, 'tie')} on pairs marked as missing.")
    marks = {"listed_missing": unseen.listed[~unseen.unanswered(unseen.listed)], "impossible": barred, "forced": fixed}
    actors = np.flatnonzero(unseen.silent).astype(np.int32)
    return compact(with_ties(net, ties, **marks, nonrespondents=actors, notes=tuple(notes)))


def _refuse(net: NetworkBase, pairs: Pairs, why: str) -> None:
    if len(pairs):
        raise InputError(f"The pair {some(net.labels[pairs[0]])} {why} ({len(pairs):,} in all). Correct the pairs.")
