"""Layers as the one network that a model of them is a distribution over."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tiewise.errors import InputError, suggest
from tiewise.limits import MAX_MASKED_PAIRS
from tiewise.network import pairs as sets
from tiewise.network.base import HeldRelation
from tiewise.network.labels import qualified
from tiewise.network.layers import Layers
from tiewise.network.masks import MASKS, spelled_out
from tiewise.network.network import Network, analysable
from tiewise.network.pairs import Pairs
from tiewise.network.unseen import pairs_between


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Interleaved(Network):
    """A copy of the nodes for each layer. Node ``actor * n_layers + layer`` is an actor in a layer.

    Each layer of each group is a group of its own, so samplers, masks and constraints need not know of layers. Beside
    a directed layer, an undirected one has each tie once, from the earlier node, and the pairs back are impossible.
    """

    layers: Layers[Network]

    model_kind = "multilayer", "Krivitsky et al., 2020"

    @classmethod
    def of(cls, layers: Layers[Network]) -> "Interleaved":
        """Return the layers as one network, without their absent actors."""
        from scipy.sparse import csr_array, eye_array, kron

        layers = Layers({name: analysable(net) for name, net in layers.relations.items()})
        actors, names, count = layers.actors, list(layers.relations), len(layers.relations)
        actor, layer = np.divmod(np.arange(actors.n_nodes * count), count)
        own = {".LayerID": layer + 1, ".LayerName": np.array(names)[layer]}
        table = actors.node_table.iloc[actor].set_axis(qualified(own[".LayerName"], actors.labels[actor]))
        nets = [net if net.directed == actors.directed else _one_way(net) for net in layers.relations.values()]
        spread: dict[str, Any] = {
            name: sets.union(*(getattr(net, name) * count + k for k, net in enumerate(nets)))
            for name in ("pairs", *MASKS)
        }
        spread["nonrespondents"] = np.sort(np.concatenate([x.nonrespondents * count + k for k, x in enumerate(nets)]))
        return cls(
            table.assign(**own, **{".block": actors.group_codes[actor] * count + layer}),
            directed=actors.directed,
            first_mode=actors.first_mode * count,
            group=".block",
            covariates={name: csr_array(kron(csr_array(x), eye_array(count))) for name, x in actors.covariates.items()},
            layers=layers,
            **spread,
        )

    @property
    def names(self) -> list[str]:
        return list(self.layers.relations)

    @property
    def n_layers(self) -> int:
        return len(self.layers.relations)

    @cached_property
    def one_way(self) -> NDArray[np.bool_]:
        """Which layers are undirected in a directed network."""
        return np.array([net.directed < self.directed for net in self.layers.relations.values()])

    def relations_held(self) -> dict[str, HeldRelation]:
        each = enumerate(self.layers.relations.items())
        return {name: HeldRelation(net, layer, self.n_layers) for layer, (name, net) in each}

    def as_data(self, pairs: ArrayLike) -> Any:
        ties = np.asarray(pairs, np.int32).reshape(-1, 2)
        return Layers({name: held.net.with_pairs(held.own(ties)) for name, held in self.relations_held().items()})

    def pair_table(self, pairs: Pairs) -> pd.DataFrame:
        ends = self.layers.actors.pair_table(pairs // np.int32(self.n_layers))
        return ends.assign(layer=np.array(self.names)[pairs[:, 0] % self.n_layers])

    def pair_positions(self, given: Any) -> Pairs:
        """Return the positions of rows of two labels and a layer. A row without a layer stands for one in each."""
        rows = given.iloc[:, :3].to_numpy(object) if isinstance(given, pd.DataFrame) else np.asarray(given, object)
        rows = np.atleast_2d(rows)
        named = rows.shape[-1] == 3 and (
            not isinstance(given, pd.DataFrame) or given.columns[2] in ("layer", "relation")
        )
        ends = self.layers.actors.pair_positions(rows[:, :2] if named else given)
        if not named:
            ends, layer = np.repeat(ends, self.n_layers, axis=0), np.tile(np.arange(self.n_layers), len(ends))
        elif ((layer := pd.Index(self.names).get_indexer(rows[:, 2])) < 0).any():
            raise InputError(f"There is no layer {(name := rows[layer.argmin(), 2])!r}. {suggest(name, self.names)}")
        ends = np.where(self.one_way[layer, None], np.sort(ends), ends)
        return (ends * self.n_layers + layer[:, None]).astype(np.int32)

    @property
    def model_notes(self) -> list[str]:
        return [
            f"The layer {name} is undirected and another is not, so L() sees each of its ties in both directions."
            for name in np.array(self.names)[self.one_way]
        ]


def _one_way(net: Network) -> Network:
    if 2 * net.n_pairs > MAX_MASKED_PAIRS:
        raise InputError(
            f"Beside a directed layer, an undirected one may have {MAX_MASKED_PAIRS // 2:,} pairs. Give the groups "
            "within which ties can form, or symmetrise the layers."
        )
    back = pairs_between(net.present, net.present, net.cells, False, False)[:, ::-1]
    return replace(spelled_out(net), directed=True, impossible=sets.union(net.impossible, back))
