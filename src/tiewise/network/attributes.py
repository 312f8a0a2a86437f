"""Node attributes and dyadic covariates: adding them, and policies for missing values."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, counted, some, suggest
from tiewise.network import pairs as sets
from tiewise.network.base import NetworkBase, NetworkT
from tiewise.network.collation import level_order
from tiewise.network.frames import as_pandas
from tiewise.network.labels import as_labels, locate
from tiewise.network.listing import cells_of, column, from_tie_frame
from tiewise.network.meaning import Meaning
from tiewise.network.prepare import drop
from tiewise.network.settle import settle

if TYPE_CHECKING:
    from scipy.sparse import csr_array

POLICIES = ("drop", "distinct", "mean", "mode")
DENSE_UP_TO = 2_000
"""Covariates given as lists of pairs are held densely up to this many nodes."""


def with_attributes(net: NetworkT, **attributes: Any) -> NetworkT:
    """Add, replace or remove node attributes.

    Args:
        attributes: Each is a Series or dict by label, a sequence in node order, or one value for all. None removes one.

    Returns:
        The network with the new node table.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> int(net.with_attributes(rich=net.nodes["wealth"] > 40).nodes["rich"].sum())
        8
    """
    table = net.nodes
    for name, values in attributes.items():
        if name == net.group:
            raise InputError(f"{name!r} holds the groups. Add another attribute, and give it to net.with_groups(...).")
        if values is None:
            del table[column(table, name)]
        elif isinstance(values, Mapping | pd.Series):
            series = pd.Series(values)
            if not series.index.is_unique:
                raise InputError(f"The attribute {name!r} gives some labels twice. Give each node one value.")
            table[name] = series.set_axis(net.labels[net.positions(series.index)])
        elif np.ndim(values) == 0 or np.shape(values) == (net.n_nodes,):
            table[name] = as_pandas(values)
        else:
            raise InputError(f"The attribute {name!r} needs one value for each of the {net.n_nodes:,} nodes.")
    return replace(net, node_table=table)


def with_covariates(net: NetworkT, **covariates: Any) -> NetworkT:
    """Add or replace dyadic covariates.

    Args:
        covariates: Each is a matrix in node order (dense or sparse; for two modes, first mode by second), a DataFrame
            with labels on both axes, a DataFrame of two labels and a value to a row, or another network.

    Returns:
        The network with them. Pairs that are not listed get 0. A network with numeric tie attributes beside its values
        also gives the covariate ``name$attribute`` for each, which ``edgecov(name, attrname=...)`` finds.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> list(net.with_covariates(marriage=tw.datasets.load("florentine_marriage")).covariates)
        ['marriage']
    """
    added = {}
    for name, given in covariates.items():
        try:
            added[name] = _covariate(net, as_pandas(given))
            numeric = list(given.tie_attributes.select_dtypes("number")) if isinstance(given, NetworkBase) else []
            if numeric and numeric != [given.valued]:
                added |= {f"{name}${key}": _covariate(net, replace(given, valued=key)) for key in numeric}
        except InputError as error:
            raise InputError(f"The covariate {name!r}: {error}") from error
    kept = {key: x for key, x in net.covariates.items() if key.rpartition("$")[0] not in covariates}
    return replace(net, covariates=kept | added)


def given_covariates(net: NetworkBase) -> list[str]:
    """Return the covariates' names, without those that are tie attributes of another."""
    return [name for name in net.covariates if name.rpartition("$")[0] not in net.covariates]


def _covariate(net: NetworkBase, given: Any) -> Any:
    n, sparse = net.n_nodes, net.n_nodes > DENSE_UP_TO
    listed = isinstance(given, pd.DataFrame) and given.shape[1] in (2, 3) and pd.api.types.is_integer_dtype(given.index)
    rectangle = listed and net.two_mode and given.shape == (net.first_mode, n - net.first_mode)
    if rectangle and not isinstance(given.columns, pd.RangeIndex):
        rectangle = (locate(net.labels, as_labels(given.columns)) >= 0).all()
    if listed and not rectangle and given.shape != (n, n):
        meaning = Meaning(net.directed, values=given.shape[1] == 3 and str(given.columns[2]))
        given = type(net)(**settle(from_tie_frame(given), meaning))
    if isinstance(given, NetworkBase):
        known = given.tie_values
        ends = net.positions(given.labels)[np.concatenate([given.pairs, given.missing])]
        values = np.concatenate([known, np.full(len(given.missing), np.nan)])
        mirror = not given.directed or net.two_mode
    else:
        ends, values, shape = cells_of(given)
        mirror = net.two_mode and shape == (net.first_mode, n - net.first_mode)
        if shape != (n, n) and not mirror:
            raise InputError(f"It is {shape[0]:,} by {shape[1]:,}, but the network has {n:,} nodes.")
        if isinstance(given, pd.DataFrame) and not given.columns.equals(pd.RangeIndex(shape[1])):
            ends = np.column_stack([net.positions(axis)[ends[:, k]] for k, axis in enumerate(given.axes)])
        elif mirror:
            ends[:, 1] += net.first_mode
        sparse = sparse and hasattr(given, "tocoo")
    if np.isinf(values).any():
        raise InputError("It has infinite values. Recode them, or mark those pairs as impossible or forced.")
    if mirror:
        ends, values = np.concatenate([ends, ends[:, ::-1]]), np.tile(values, 2)
    rows = np.unique(sets.keys(ends), return_index=True)[1]
    rows = rows[ends[rows, 0] != ends[rows, 1]]
    if sparse:
        import scipy.sparse

        return scipy.sparse.csr_array((values[rows], tuple(ends[rows].T)), shape=(n, n))
    matrix = np.zeros((n, n))
    matrix[tuple(ends[rows].T)] = values[rows]
    matrix.flags.writeable = False
    return matrix


def covariate(net: NetworkBase, name: str) -> "NDArray[np.float64] | csr_array":
    """Return a dyadic covariate, which must be known for every pair, and symmetric if the network is undirected.

    Args:
        name: The covariate's name.

    Returns:
        An n by n array in node order, which is sparse for a large network.

    Example:
        >>> import tiewise as tw
        >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
        >>> net.with_covariates(earlier=net).covariate("earlier")[1].tolist()
        [1.0, 0.0, 1.0]
    """
    if name not in net.covariates:
        raise InputError(f"There is no dyadic covariate {name!r}. {suggest(name, net.covariates)}")
    matrix = net.covariates[name]
    if unknown := int(np.isnan(matrix if isinstance(matrix, np.ndarray) else matrix.data).sum()):
        raise InputError(f"The covariate {name!r} is missing in {counted(unknown, 'cell')}. Fill them in.")
    if not net.directed and abs(matrix - matrix.T).max() > 1e-9 * abs(matrix).max():
        raise InputError(f"The network is undirected but the covariate {name!r} is not symmetric. Make it symmetric.")
    return matrix


def policies_for(
    table: pd.DataFrame, policy: str | Mapping[str, str], attributes: str | Iterable[str] | None
) -> dict[str, str]:
    """Return the policy for each attribute."""
    if isinstance(policy, Mapping):
        if attributes is not None:
            raise InputError("Give either one policy and its attributes, or a dict from attribute to policy.")
        wanted = dict(policy)
    elif attributes is None:
        wanted = dict.fromkeys(table.select_dtypes("number") if policy == "mean" else table, policy)
    else:
        wanted = dict.fromkeys([attributes] if isinstance(attributes, str) else attributes, policy)
    for given in policy.values() if isinstance(policy, Mapping) else [policy]:
        if given not in POLICIES:
            raise InputError(f"There is no policy {given!r} for missing attributes. Choose from {some(POLICIES)}.")
    return {column(table, name): given for name, given in wanted.items()}


def handle_missing(
    net: NetworkT, policy: str | Mapping[str, str], attributes: str | Iterable[str] | None = None
) -> NetworkT:
    """Return the network with its missing attribute values handled, and a note of how.

    Args:
        policy: ``"drop"`` the nodes, make each value a ``"distinct"`` category that matches no other, or fill in the
            ``"mean"`` or the ``"mode"``. A dict gives each attribute its own.
        attributes: Which attributes; by default all, or for the mean all numeric ones.

    Returns:
        The network without those gaps.

    Example:
        >>> import tiewise as tw
        >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
        >>> net.with_attributes(age=[10, None, 12]).handle_missing("mean").nodes["age"].tolist()
        [10.0, 11.0, 12.0]
    """
    policies = policies_for(net.node_table, policy, attributes)
    if (lost := incomplete(net, policies)).any():
        names = some(name for name, given in policies.items() if given == "drop" and net.node_table[name].hasnans)
        net = drop(net.noting(f"Dropped the nodes with no value for {names}: {some(net.labels[lost])}."), lost)
    return filled(net, policies)


def incomplete(net: NetworkBase, policies: Mapping[str, str]) -> np.ndarray:
    """Say which of the actors present lack an attribute whose policy is to drop them."""
    lost = net.node_table[[name for name, given in policies.items() if given == "drop"]].isna().any(axis=1)
    return lost.to_numpy() & net.present


def filled(net: NetworkT, policies: Mapping[str, str]) -> NetworkT:
    """Apply the policies that give a value to each gap."""
    table = net.nodes
    for name, policy in policies.items():
        values = table[name]
        gaps, known = values.isna().to_numpy(), values[net.present].dropna()
        if policy == "drop" or not gaps.any():
            continue
        if policy == "distinct":
            own = [f"missing ({label})" for label in net.labels[gaps]]
            codes, levels = net.categories(name, ~gaps)
            order = level_order(values, levels)
            codes = np.where(gaps, len(levels) + np.cumsum(gaps) - 1, np.append(np.argsort(order), -1)[codes])
            table[name] = pd.Categorical.from_codes(codes, pd.Index([*(levels[k] for k in order), *own], dtype=object))
            how = "a category of its own"
        elif known.empty:
            raise InputError(f"The attribute {name!r} is missing for every node, so it has no {policy}. Leave it out.")
        elif policy == "mean":
            needed = ~gaps & net.present
            mean = float(net.numbers(name, needed)[needed].mean())
            table[name], how = np.where(gaps, mean, net.numbers(name, ~gaps)), f"the mean, {mean:.4g}"
        else:
            modes = known.mode()
            table[name] = values.fillna(modes.iloc[0])
            how = f"the mode, {modes.iloc[0]}" + " (the first of several)" * (len(modes) > 1)
        net = net.noting(f"Gave each of {counted(int(gaps.sum()), 'missing value')} of {name!r} {how}.")
    return replace(net, node_table=table)
