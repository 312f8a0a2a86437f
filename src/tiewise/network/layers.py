"""Several named relations among the same nodes, at one time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec, Self

import numpy as np
import pandas as pd

from tiewise.errors import InputError, counted, some
from tiewise.network import attributes, groups, masks, prepare
from tiewise.network import pairs as sets
from tiewise.network.base import NetworkT
from tiewise.network.relations import NamedRelations, by_relation
from tiewise.results import Summary, Table
from tiewise.results.recipe import recorded_steps

P = ParamSpec("P")
ONE_TABLE = "Read both with the same node table, which keeps those without ties."


def _in_each(method: Callable[Concatenate[Any, P], Any]) -> "Callable[Concatenate[Layers[Any], P], Layers[Any]]":
    def each(layers: "Layers[Any]", /, *args: P.args, **kwargs: P.kwargs) -> "Layers[Any]":
        return layers._each(lambda net: method(net, *args, **kwargs))

    each.__doc__ = f"Return the layers with ``Network.{method.__name__}`` applied to each. It takes the same arguments."
    return each


@recorded_steps("subset", "drop", "threshold", "symmetrise", "symmetrize", "mark", "handle_missing", "with_groups")
@dataclass(frozen=True, eq=False, repr=False)
class Layers(NamedRelations[NetworkT]):
    """Networks of several relations, made by ``Network.combine`` or ``tiewise.read_layers``.

    ``layers["advice"]`` is one of them. All have the same nodes in the same order, with the same attributes,
    covariates, groups and absent actors.

    Example:
        >>> import tiewise as tw
        >>> marriage, business = (tw.datasets.load(name) for name in ("florentine_marriage", "florentine"))
        >>> layers = tw.Network.combine(marriage=marriage, business=business)
        >>> layers["business"].n_ties, int(layers.overlap().loc["marriage", "business"])
        (15, 8)
    """

    word = "layer"

    @property
    def actors(self) -> NetworkT:
        """What the layers share, as a network without ties. It is directed if any layer is."""
        first, none = next(iter(self.relations.values())), sets.no_pairs()
        directed = any(net.directed for net in self.relations.values())
        return replace(first.with_pairs(none), directed=directed, impossible=none, forced=none)

    @property
    def n_nodes(self) -> int:
        return self.actors.n_nodes

    subset = _in_each(prepare.subset)
    drop = _in_each(prepare.drop)
    threshold = _in_each(prepare.threshold)
    symmetrise = symmetrize = _in_each(prepare.symmetrise)
    mark = _in_each(masks.mark)
    handle_missing = _in_each(attributes.handle_missing)
    with_attributes = _in_each(attributes.with_attributes)
    with_groups = _in_each(groups.with_groups)

    def with_covariates(self, **covariates: Any) -> Self:
        """Add or replace dyadic covariates, as ``Network.with_covariates`` does. All layers share them."""
        shared = attributes.with_covariates(self.actors, **covariates).covariates
        return self._each(lambda net: replace(net, covariates=shared))

    def overlap(self) -> pd.DataFrame:
        """Return how many of each row's ties the column's layer has too. The diagonal has each layer's number."""
        held = {name: net.pairs if net.directed else sets.both_ways(net.pairs) for name, net in self.relations.items()}
        counts = {
            name: [
                (sets.contains(ties, net.pairs) | (sets.contains(ties, net.pairs[:, ::-1]) > net.directed)).sum()
                for net in self.relations.values()
            ]
            for name, ties in held.items()
        }
        return pd.DataFrame(counts, pd.Index(list(counts), name="layer"))

    def summary(self) -> Summary:
        shared, each = self._summaries()
        blocks = [" ".join([f"{own.title}.", *map(str, own.blocks)]) for own in each]
        overlap = Table(self.overlap(), "Ties that two layers share")
        return Summary(f"{len(each)} layers on {counted(self.n_nodes, 'node')}", [*blocks, overlap, *shared])

    def to_dict(self) -> dict[str, object]:
        return {"n_nodes": self.n_nodes, "relations": dict(self.relations), "overlap": self.overlap()}


def combine(relations: Mapping[str, NetworkT]) -> Layers[NetworkT]:
    """Put the relations on the same nodes, with all that any of them says of those."""
    (first, actors), *others = relations.items()
    aligned = {first: actors}
    for name, net in others:
        try:
            if net.two_mode != actors.two_mode:
                raise InputError("Only one has two modes. Read it as one mode, and mark impossible pairs.")
            aligned[name] = prepare.aligned(net, actors, "They", ONE_TABLE)
            actors = merged(actors, aligned[name])
            actors = replace(actors, covariates=_covariates(actors.covariates, aligned[name].covariates))
        except InputError as error:
            raise InputError(f"The layers {first!r} and {name!r} do not match. {error}") from error
    for name, net in aligned.items():
        net = replace(net, node_table=actors.node_table, covariates=actors.covariates)
        net = masks.mark(net, absent=net.labels[actors.absent]) if len(actors.absent) > len(net.absent) else net
        aligned[name] = net if net.group == actors.group else groups.with_groups(net, actors.group)
    return Layers(aligned)


def merged(ours: NetworkT, theirs: NetworkT) -> NetworkT:
    """Return a network with the attributes, groups and absent actors of another on the same nodes too."""
    if len(named := {ours.group, theirs.group} - {None}) > 1:
        raise InputError(f"Their groups are {some(named)}. Give both the same, or only one any.")
    table = ours.nodes
    for name, values in theirs.node_table.set_axis(table.index).items():
        known = table.get(name, values)
        both = known.notna() & values.notna()
        if (differ := known[both].astype(object) != values[both].astype(object)).any():
            raise InputError(f"Their attribute {name!r} differs for {some(differ.index[differ])}. Rename one.")
        table[name] = known if both.sum() == values.count() else known.astype(object).fillna(values).infer_objects()
    return replace(
        ours, node_table=table, absent=np.union1d(ours.absent, theirs.absent), group=ours.group or theirs.group
    )


def _covariates(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    from scipy.sparse import csr_array

    for name in ours.keys() & theirs.keys():
        a, b = (csr_array(known[name], dtype=float, copy=True) for known in (ours, theirs))
        a.data[np.isnan(a.data)], b.data[np.isnan(b.data)] = np.inf, np.inf
        if (a != b).nnz:
            raise InputError(f"Their covariate {name!r} differs. Rename one.")
    return {**ours, **theirs}


def stack(parts: Mapping[Any, Layers[NetworkT]], group: str) -> Layers[NetworkT]:
    """Return the layers of several groups as grouped layers."""
    return Layers({name: groups.stack(own, group) for name, own in by_relation(parts).items()})
