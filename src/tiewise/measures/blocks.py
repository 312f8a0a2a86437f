"""Ties and pairs counted by the categories of their ends. Only pairs that were observed and free to vary count."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.engine.arrays import Mask
from tiewise.errors import InputError
from tiewise.limits import MAX_CATEGORIES
from tiewise.measures.graph import Counts
from tiewise.measures.similarity import within_counts
from tiewise.network import Network
from tiewise.network.pairs import Pairs, canonical, without
from tiewise.network.transitions import OWN_ATTRIBUTES
from tiewise.network.unseen import Unseen

Codes = NDArray[np.int32]
_FEW_LEVELS, _LEAST_MEAN_SIZE = 12, 4


def free_ties(net: Network) -> Pairs:
    """Return the ties that were not forced."""
    return without(net.pairs, net.forced)


def listed_fixed(net: Network) -> Pairs:
    """Return the pairs that tell nothing about a model, but for those of non-respondents, which are not listed."""
    return np.concatenate([net.listed_missing, net.impossible, net.forced])


def is_masked(net: Network) -> bool:
    """Say whether any pair is missing, impossible or forced."""
    return bool(net.n_missing or len(net.impossible) or len(net.forced))


def held_dyads(net: Network) -> Unseen:
    """Return the dyads that hold a missing, impossible or forced pair."""
    return Unseen(canonical(listed_fixed(net), directed=False), net.unseen.silent, directed=False)


def known_values(net: Network, name: str) -> pd.Series:
    """Return an attribute, which may have missing values."""
    return net.attribute(name, np.zeros(net.n_nodes, bool))


def is_number(values: pd.Series) -> bool:
    """Say whether values are numbers, and not truth values."""
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def looks_categorical(values: pd.Series) -> bool:
    """Say whether values are anything but numbers, or are a few distinct whole numbers."""
    if not pd.api.types.is_numeric_dtype(values):
        return True
    distinct = values.dropna().unique().astype(float)
    return len(distinct) <= _FEW_LEVELS and bool((distinct == np.rint(distinct)).all())


def known_categories(net: Network, name: str) -> tuple[Codes, list[object]]:
    """Return an attribute's codes and levels, with -1 for the nodes whose value is missing."""
    return net.categories(name, known_values(net, name).notna().to_numpy())


def grouping_attributes(net: Network) -> list[str]:
    """Return the attributes that split the nodes into a few sizeable categories."""
    most = min(_FEW_LEVELS, net.n_nodes // _LEAST_MEAN_SIZE)
    few = [
        name for name, values in net.node_table.items() if 2 <= values.nunique() <= most and name not in OWN_ATTRIBUTES
    ]
    return [
        name
        for name, values in net.node_table.items()
        if name == net.group or (name in few and looks_categorical(values))
    ]


def within_pairs(net: Network, codes: Codes, n_levels: int) -> Counts:
    """Count the pairs inside each category. Code -1 belongs to none."""
    cells, cell = np.unique((codes.astype(np.int64) + 1) * net.n_nodes + net.group_codes, return_inverse=True)
    senders, receivers = (np.bincount(cell[side], minlength=len(cells)) for side in _answering(net, net.unseen.silent))
    pairs = senders * (receivers - (not net.two_mode)) // (1 + (net.kind == "undirected"))
    total = np.bincount(cells // max(net.n_nodes, 1), pairs, n_levels + 1)[1:].astype(np.int64)
    return total - within_counts(listed_fixed(net), codes, n_levels)


def within_table(net: Network, name: str) -> pd.DataFrame:
    """Return the nodes, ties, pairs and density inside each category of an attribute."""
    codes, levels = known_categories(net, name)
    columns = {
        "nodes": np.bincount(codes + 1, minlength=len(levels) + 1)[1:],
        "ties": within_counts(free_ties(net), codes, len(levels)),
        "pairs": within_pairs(net, codes, len(levels)),
    }
    frame = pd.DataFrame(columns, pd.Index(levels, name=name))
    return frame.assign(density=frame["ties"] / frame["pairs"])


def block_counts(net: Network, pairs: Pairs, codes: Codes, n_levels: int) -> Counts:
    """Count pairs by the categories of their first and second ends; symmetrically, where ends have no order."""
    cells = codes[pairs[:, 0]].astype(np.int64) * n_levels + codes[pairs[:, 1]]
    table = np.bincount(cells, minlength=n_levels**2).reshape(n_levels, n_levels)
    return table if net.directed or net.two_mode else table + table.T - np.diag(np.diag(table))


def block_tables(net: Network, codes: Codes, n_levels: int) -> tuple[Counts, Counts]:
    """Return the ties and the pairs between each two categories, laid out as :func:`block_counts` does."""
    pairs = _block_pairs(net, codes, n_levels, net.unseen.silent)
    ties, fixed = (block_counts(net, part, codes, n_levels) for part in (free_ties(net), listed_fixed(net)))
    return ties, pairs - fixed


def missing_table(net: Network, codes: Codes, n_levels: int) -> Counts:
    """Count the missing pairs between each two categories, in that layout too."""
    everyone, heard = (_block_pairs(net, codes, n_levels, net.unseen.silent & out) for out in (False, True))
    return everyone - heard + block_counts(net, net.listed_missing, codes, n_levels)


def _answering(net: Network, silent: Mask) -> tuple[Mask, Mask]:
    """Return the first ends and the second ends of the pairs that no silent node sends."""
    heard, second = net.present & ~silent, np.arange(net.n_nodes) >= net.first_mode
    return (heard & ~second, heard & second) if net.two_mode else (heard, net.present if net.directed else heard)


def _block_pairs(net: Network, codes: Codes, n_levels: int, silent: Mask) -> Counts:
    from scipy.sparse import csr_array

    if n_levels > MAX_CATEGORIES:
        raise InputError(
            f"The attribute has {n_levels:,} categories, past the limit of {MAX_CATEGORIES:,} for a table of each "
            "against each. Merge some, or treat it as a number."
        )

    def members(nodes: Mask) -> csr_array:
        cells = (net.group_codes[nodes], codes[nodes])
        return csr_array((np.ones(len(cells[0]), np.int64), cells), shape=(net.group_codes.max() + 1, n_levels))

    senders, receivers = _answering(net, silent)
    pairs = (members(senders).T @ members(receivers)).toarray()
    if not net.two_mode:
        inside = np.diag(pairs) - np.bincount(codes[senders], minlength=n_levels)
        np.fill_diagonal(pairs, inside // (1 if net.directed else 2))
    return pairs
