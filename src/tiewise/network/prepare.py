"""Preparing a network: choosing nodes, and making ties binary or undirected."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError, counted, some
from tiewise.network import pairs as sets
from tiewise.network.base import NetworkT, between, with_missing
from tiewise.network.labels import locate
from tiewise.network.listing import column
from tiewise.network.masks import ACTORS, MASKS, chosen, compact, with_ties
from tiewise.network.pairs import Pairs

_RULES = {"either": "either", "weak": "either", "both": "both", "strong": "both"}


def take(net: NetworkT, positions: NDArray[np.integer]) -> NetworkT:
    """Return the network on the nodes at distinct ``positions``, in that order, with masks and covariates.

    In a two-mode network, the first mode must still lead.
    """
    positions = np.asarray(positions, np.intp)
    moved = np.full(net.n_nodes, -1, np.int32)
    moved[positions] = np.arange(len(positions))
    first_mode = int((positions < net.first_mode).sum())
    if net.two_mode and first_mode in (0, len(positions)):
        raise InputError("A two-mode network needs nodes of both modes. Keep at least one of each.")

    def follow(pairs: Pairs) -> tuple[Pairs, NDArray[np.intp]]:
        ends = sets.orient(moved[pairs], net.directed)
        rows = np.flatnonzero((ends >= 0).all(axis=1))
        rows = rows[np.argsort(sets.keys(ends[rows]), kind="stable")]
        return ends[rows], rows

    pairs, rows = follow(net.pairs)
    masks: dict[str, Any] = {name: follow(getattr(net, name))[0] for name in MASKS}
    masks |= {name: np.setdiff1d(moved[getattr(net, name)], -1) for name in ACTORS}
    return replace(
        net,
        node_table=net.node_table.iloc[positions],
        pairs=pairs,
        tie_table=None if net.tie_table is None else net.tie_table.iloc[rows].reset_index(drop=True),
        first_mode=first_mode,
        covariates={name: matrix[positions][:, positions] for name, matrix in net.covariates.items()},
        **masks,
    )


def aligned(net: NetworkT, first: NetworkT, both: str, remedy: str) -> NetworkT:
    """Return a network in the order of another's nodes. A message calls them ``both``, and ends with the ``remedy``."""
    order = locate(net.labels, first.labels)
    if net.n_nodes != first.n_nodes or (order < 0).any():
        unmatched = [*first.labels[order < 0], *net.labels[locate(first.labels, net.labels) < 0]]
        raise InputError(f"{both} have different nodes: {some(unmatched)}. {remedy}")
    if net.first_mode != first.first_mode or (order[: first.first_mode] >= first.first_mode).any():
        raise InputError(f"{both} put some nodes in different modes. Make them agree.")
    moved = take(net, order)
    return replace(moved, node_table=moved.node_table.set_axis(first.labels))


def subset(net: NetworkT, nodes: Any) -> NetworkT:
    """Return the network among some nodes, in their present order.

    Args:
        nodes: Labels, a truth value for each node, or the name of a 0/1 attribute.

    Returns:
        The smaller network. Masks, covariates and tie attributes follow their nodes.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> net.subset(net.nodes["wealth"] > 40).n_nodes
        8
    """
    kept = chosen(net, nodes)
    if not kept.any():
        raise InputError("That would leave no nodes. Check the labels or the condition.")
    if kept.all():
        return net
    part = take(net, np.flatnonzero(kept))
    ties = f" and {counted(net.n_ties - part.n_ties, 'tie')}" if net.n_ties else ""
    return part.noting(f"Left out {counted(net.n_nodes - part.n_nodes, 'node')}{ties}.")


def drop(net: NetworkT, nodes: Any) -> NetworkT:
    """Return the network without some nodes.

    Args:
        nodes: Labels, a truth value for each node, or the name of a 0/1 attribute.

    Returns:
        The smaller network.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> net.drop(["Medici"]).n_ties
        10
    """
    return subset(net, ~chosen(net, nodes))


def threshold(
    net: NetworkT, at_least: float | None = None, *, at_most: float | None = None, values: str | None = None
) -> NetworkT:
    """Keep the ties whose value lies within bounds.

    Args:
        at_least: The least value that counts as a tie.
        at_most: The greatest, as for ranks.
        values: Another tie attribute than the network's own values.

    Returns:
        The binary network. A value of 0 is never a tie, and a tie without a value becomes a missing pair.

    Example:
        >>> import tiewise as tw
        >>> tw.Network.from_ties([("a", "b", 1), ("b", "c", 3)], directed=True).threshold(2).n_ties
        1
    """
    bounds = {word: bound for word, bound in (("at least", at_least), ("at most", at_most)) if bound is not None}
    if not bounds or not all(isinstance(x, int | float | np.number) and not np.isnan(x) for x in bounds.values()):
        raise InputError("Give the threshold as a number: net.threshold(2) keeps the ties with a value of at least 2.")
    name = net.valued if values is None else column(net.tie_attributes, values, "tie attribute")
    try:
        ones = name is None or net.tie_table is None
        numbers = np.ones(net.n_ties) if ones else net.tie_attributes[name].to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"The tie attribute {name!r} does not hold numbers, so it has no threshold.") from None
    passes = (numbers >= bounds.get("at least", -np.inf)) & (numbers <= bounds.get("at most", np.inf))
    rule = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items())
    if name is None and not passes.all():
        raise InputError(f"The ties are binary, so none is {rule}. To use a tie attribute, name it with values=.")
    forced = sets.contains(net.forced, net.pairs)
    missing = sets.union(net.listed_missing, net.pairs[np.isnan(numbers) & ~forced])
    binary = with_ties(net, net.pairs[passes | forced], listed_missing=missing, valued=None)
    return binary.noting(f"Kept the {binary.n_ties:,} of {counted(net.n_ties, 'tie')} with a value of {rule}.")


def symmetrise(net: NetworkT, rule: str) -> NetworkT:
    """Make a tie wherever either side reports one, or wherever both do.

    A pair stays missing where the unobserved side could decide it. A tie takes the attributes of its side with the
    larger value for "either", and the smaller for "both".

    Args:
        rule: ``"either"`` or ``"both"``; or statnet's names for them, ``"weak"`` and ``"strong"``.

    Returns:
        The undirected network.

    Example:
        >>> import tiewise as tw
        >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
        >>> net.symmetrise("either").n_ties, net.symmetrise("both").n_ties
        (2, 1)
    """
    if not isinstance(rule, str) or rule not in _RULES:
        raise InputError(f"The symmetrising rule must be 'either' or 'both', not {rule!r}.")
    if not net.directed:
        return net
    either = _RULES[rule] == "either"

    def one_side(pairs: Pairs) -> Pairs:
        return sets.canonical(pairs, False)

    def two_sides(pairs: Pairs) -> Pairs:
        return one_side(pairs[sets.contains(pairs, pairs[:, ::-1])])

    present, barred = (one_side, two_sides) if either else (two_sides, one_side)
    pairs = present(net.pairs)
    table = net.tie_table
    if table is not None:
        rows = sets.find(net.pairs, pairs), sets.find(net.pairs, pairs[:, ::-1])
        values = table[net.valued].to_numpy(float) * (1 if either else -1) if net.valued else np.zeros(net.n_ties)
        back = (rows[0] < 0) | ((rows[1] >= 0) & (values[rows[1]] > values[rows[0]]))
        table = table.iloc[np.where(back, rows[1], rows[0])].reset_index(drop=True)
    if either:
        open_pairs = one_side(net.missing)
    else:
        said, silent = sets.union(net.pairs, net.listed_missing), net.unseen.silent
        unanswered = said[net.unseen.holds(said[:, ::-1])]
        open_pairs = one_side(np.concatenate([unanswered, between(net, silent, silent)]))
    undirected = with_missing(
        net,
        sets.without(open_pairs, pairs),
        directed=False,
        pairs=pairs,
        tie_table=table,
        impossible=barred(net.impossible),
        forced=present(net.forced),
    )
    return compact(undirected).noting(
        f"Symmetrised: a tie where {'either side reports' if either else 'both sides report'} one."
    )
