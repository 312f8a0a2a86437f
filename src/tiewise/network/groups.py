"""Several separate networks, such as classrooms, held as one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tiewise.errors import InputError, counted, some
from tiewise.network.base import NetworkT
from tiewise.network.labels import Label, as_labels, distinct, qualified
from tiewise.network.listing import column
from tiewise.network.masks import ACTORS, MASKS, compact, pruned, spelled_out
from tiewise.network.prepare import take

T = TypeVar("T")


def with_groups(net: NetworkT, attribute: str | None, *, drop_between: bool = False) -> NetworkT:
    """Make separate networks of the groups that a node attribute gives.

    Args:
        attribute: The node attribute; None removes the grouping.
        drop_between: Drop the ties across groups, which are otherwise an error.

    Returns:
        The network, in which pairs across groups no longer exist.

    Example:
        >>> import tiewise as tw
        >>> panel = tw.datasets.load("sampson")
        >>> panel.wave(1).with_groups("group", drop_between=True).n_pairs
        74
    """
    net = net if net.group in (None, attribute) else spelled_out(net)  # pairs across the old groups are not missing
    if attribute is None:
        return compact(replace(net, group=None))
    name = column(net.node_table, attribute)
    if net.two_mode and net.node_table[name].iloc[net.first_mode :].isna().all():
        return _with_own_second_modes(replace(net, group=None), name)
    grouped = replace(net, group=name)
    across = np.flatnonzero(np.diff(grouped.group_codes[net.pairs]).ravel())
    if len(across) and not drop_between:
        raise InputError(
            f"Groups are separate networks, but {attribute!r} has {counted(len(across), 'tie')} across them, such as "
            f"{some(net.labels[net.pairs[across[0]]])}. Say drop_between=True (--drop-between) to drop these, or use "
            "it as an ordinary attribute."
        )
    return pruned(grouped, "across groups")


def _with_own_second_modes(net: NetworkT, group: str) -> NetworkT:
    """Give each group a copy of a second mode that belongs to none, as all classes choose among the same hobbies."""
    first = np.arange(net.n_nodes) < net.first_mode
    codes, names = net.categories(group, first)
    whole = stack({name: take(net, np.flatnonzero((codes == k) | ~first)) for k, name in enumerate(names)}, group)
    actors = np.argsort(np.argsort(codes[first], kind="stable"))
    whole = take(whole, np.concatenate([actors, np.arange(net.first_mode, whole.n_nodes)]))
    labels = as_labels(net.labels[first].append(whole.labels[net.first_mode :]))
    whole = replace(whole, node_table=whole.node_table.set_axis(labels), notes=net.notes)
    return whole.noting("Each group has its own copy of the second mode.")


def numbered_parts(parts: Any) -> dict[Any, Any]:
    """Return the items of a dict by name, and those of a list by their numbers from 1. Anything else has none."""
    return dict(parts) if isinstance(parts, Mapping) else dict(enumerate(parts, 1)) if np.iterable(parts) else {}


def named(parts: Iterable[T] | Mapping[Any, T], kind: type[T]) -> dict[Any, T]:
    """Return one or more parts of a kind by name."""
    found = numbered_parts(parts)
    if not found or not all(isinstance(part, kind) for part in found.values()):
        raise InputError(f"Give a list or a dict of one or more {kind.__name__}s.")
    return found


def alike(nets: list[NetworkT], what: str) -> list[NetworkT]:
    """Return networks of one kind with their values under one name. A binary one among valued ones has values of 1."""
    if len({net.kind for net in nets}) > 1:
        raise InputError(f"The {what} must all be directed, all undirected or all two-mode. Say directed= for each.")
    name = next((net.valued for net in nets if net.valued), None)

    def valued(net: NetworkT) -> NetworkT:
        table = net.tie_attributes
        values = table.pop(net.valued) if net.valued else 1.0
        return replace(net, tie_table=table.assign(**{str(name): values}), valued=name)

    return [net if net.valued == name else valued(net) for net in nets]


def stack(parts: Mapping[Any, NetworkT], group: str) -> NetworkT:
    """Return one grouped network."""
    nets = alike(list(parts.values()), "groups")
    for key, net in parts.items():
        if net.group not in (None, group) or (group in net.node_table and net.node_table[group].nunique() > 1):
            raise InputError(f"Network {key} already has groups or an attribute {group!r}. Choose another with group=.")
        if set(net.covariates) != set(nets[0].covariates):
            raise InputError(f"Network {key} differs from the first in its covariates. Make them agree.")
    sizes = [net.n_nodes for net in nets]
    starts = (np.cumsum(sizes) - sizes).astype(np.int32)
    keys = distinct(as_labels(parts), "The list of groups").repeat(sizes)
    table = pd.concat([net.node_table for net in nets])
    labels = as_labels(table.index)
    table = table.set_axis(labels if labels.is_unique else qualified(keys, labels)).assign(**{group: keys})
    shifted: dict[str, Any] = {
        name: np.concatenate([getattr(net, name) + start for net, start in zip(nets, starts, strict=True)])
        for name in ("pairs", *ACTORS, *MASKS)
    }
    ties = None
    if any(net.tie_table is not None for net in nets):
        ties = pd.concat([net.tie_attributes for net in nets], ignore_index=True)
    covariates = {name: _blocks([net.covariates[name] for net in nets]) for name in nets[0].covariates}
    notes = gathered({f"{group} {key}": net.notes for key, net in parts.items()})
    whole = replace(
        nets[0],
        node_table=table,
        tie_table=ties,
        covariates=covariates,
        group=group,
        first_mode=0,
        notes=notes,
        **shifted,
    )
    if not nets[0].two_mode:
        return whole
    second = np.concatenate([np.arange(net.n_nodes) >= net.first_mode for net in nets])
    return replace(take(whole, np.argsort(second, kind="stable")), first_mode=int((~second).sum()))


def gathered(notes: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Return each note once, with the parts that it concerns unless it concerns all."""
    parts: dict[str, list[str]] = {}
    for part, said in notes.items():
        for note in dict.fromkeys(said):
            parts.setdefault(note, []).append(part)
    return tuple(note if len(who) == len(notes) else f"In {', '.join(who)}: {note}" for note, who in parts.items())


def _blocks(matrices: list[Any]) -> Any:
    from scipy.sparse import block_diag, csr_array

    return csr_array(block_diag([csr_array(matrix) for matrix in matrices]))


def split(net: NetworkT, attribute: str | None = None) -> dict[Label, NetworkT]:
    """Return a network for each group.

    Args:
        attribute: Split by this attribute, and drop the ties across it. By default, by the groups.

    Returns:
        The networks by the groups' names.

    Example:
        >>> import tiewise as tw
        >>> panel = tw.datasets.load("sampson")
        >>> panel.wave(1).split("group")["Outcasts"].n_nodes
        3
    """
    if attribute is None and net.group is None:
        raise InputError("The network has no groups. Name the attribute to split it by, as in net.split('class').")
    net = net if attribute is None else with_groups(net, attribute, drop_between=True)
    codes, names = net.categories(str(net.group))
    order = np.argsort(codes, kind="stable")
    flat = take(replace(net, first_mode=0, group=None), order)
    bounds = np.searchsorted(codes[order], np.arange(len(names) + 1)).astype(np.int32)
    arrays = {name: getattr(flat, name) for name in ("pairs", *ACTORS, *MASKS)}
    cuts = {name: np.searchsorted(array if array.ndim == 1 else array[:, 0], bounds) for name, array in arrays.items()}
    parts = {}
    for k, name in enumerate(names):
        nodes, ties = slice(*bounds[k : k + 2]), slice(*cuts["pairs"][k : k + 2])
        first_mode = int((order[nodes] < net.first_mode).sum())
        if net.two_mode and first_mode in (0, nodes.stop - nodes.start):
            raise InputError(f"Group {name!r} has nodes of only one mode. Drop it with net.drop(...).")
        parts[name] = replace(
            flat,
            node_table=flat.node_table.iloc[nodes],
            tie_table=None if flat.tie_table is None else flat.tie_table.iloc[ties].reset_index(drop=True),
            covariates={key: matrix[nodes, nodes] for key, matrix in flat.covariates.items()},
            first_mode=first_mode,
            notes=(),
            **{key: array[slice(*cuts[key][k : k + 2])] - bounds[k] for key, array in arrays.items()},
        )
    return parts
