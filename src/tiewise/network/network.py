"""One network at one time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tiewise.errors import InputError, MissingValueError, some
from tiewise.network import attributes, groups, masks, prepare
from tiewise.network import pairs as sets
from tiewise.network.join import join_nodes, set_modes
from tiewise.network.labels import as_labels, locate, numbered
from tiewise.network.listing import VALUE, Listing, column, from_matrix, from_tie_frame
from tiewise.network.pairs import Pairs
from tiewise.network.settle import Meaning, counted, settle
from tiewise.results import Result, Summary


@dataclass(frozen=True, eq=False, repr=False)
class Network(Result):
    """An immutable network with labelled nodes. Make one with ``tiewise.read`` or ``Network.from_ties``.

    The fields hold node positions, in the canonical form of :mod:`tiewise.network.pairs`. Every pair is in exactly
    one state: a tie, no tie, ``missing`` (not observed) or ``impossible``. ``forced`` pairs are ties that could not
    be otherwise, and are among ``pairs`` too. Loops, pairs within a mode and pairs across groups do not exist, and
    are not listed as impossible.
    """

    node_table: pd.DataFrame
    """Attributes, indexed by label. Users get a copy from ``nodes``."""
    pairs: Pairs
    directed: bool
    missing: Pairs = field(default_factory=sets.no_pairs)
    impossible: Pairs = field(default_factory=sets.no_pairs)
    forced: Pairs = field(default_factory=sets.no_pairs)
    absent: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    """Positions of actors who were not there. No pair set holds them, and analyses leave them out."""
    first_mode: int = 0
    """In a two-mode network, which is undirected, the number of leading nodes that form the first mode."""
    group: str | None = None
    """The attribute that splits the nodes into separate networks, such as classrooms."""
    covariates: Mapping[str, Any] = field(default_factory=dict)
    """Dyadic covariates by name: n by n NumPy arrays or SciPy CSR arrays, in node order."""
    tie_table: pd.DataFrame | None = None
    """Tie attributes, a row for each of ``pairs``."""
    valued: str | None = None
    """The column of ``tie_table`` whose values need a threshold before a binary model takes the network."""
    notes: tuple[str, ...] = ()
    """What reading and preparation inferred, dropped or merged."""

    def __post_init__(self) -> None:
        for array in (self.pairs, self.missing, self.impossible, self.forced, self.absent):
            array.flags.writeable = False

    @classmethod
    def from_ties(
        cls,
        ties: pd.DataFrame | Iterable[tuple[Any, ...]],
        nodes: pd.DataFrame | None = None,
        *,
        directed: bool | None = None,
        two_mode: bool | str | None = None,
        values: str | bool | None = None,
        group: str | None = None,
        covariates: Mapping[str, Any] | None = None,
        **marks: Any,
    ) -> "Network":
        """Make a network from a tie list and a node table. The first columns hold the labels.

        Args:
            directed: Needed unless the network has two modes.
            two_mode: True if the two columns hold different kinds of node, or the node attribute that tells them apart.
            values: The column of tie values, if it is not called ``weight``, ``value`` or the like; False for none.
            group: The node attribute that splits the nodes into separate networks.
            covariates: Dyadic covariates by name, as for :meth:`with_covariates`.
            marks: ``missing``, ``impossible``, ``forced``, ``nonrespondents`` and ``absent``, as for :meth:`mark`.
        """
        if not isinstance(ties, pd.DataFrame):
            if isinstance(ties, str) or not np.iterable(ties):
                raise InputError("Give the ties as a DataFrame or a list of pairs. To read a file, use tiewise.read.")
            ties = pd.DataFrame(list(ties) or {0: [], 1: []}).rename(columns={2: VALUE})
        listing = set_modes(join_nodes(from_tie_frame(ties), nodes), two_mode)
        return cls.from_listing(listing, Meaning(directed, values), group=group, covariates=covariates).mark(**marks)

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        nodes: pd.DataFrame | None = None,
        *,
        directed: bool | None = None,
        two_mode: bool | None = None,
        values: bool | None = None,
        group: str | None = None,
        covariates: Mapping[str, Any] | None = None,
        **marks: Any,
    ) -> "Network":
        """Make a network from an array, a sparse matrix or a DataFrame with labels on both axes.

        NaN is a missing pair. Unless ``directed`` is given, symmetry decides. The rest is as for :meth:`from_ties`;
        ``tiewise.read`` takes the same objects and also decodes cells such as Siena's 9 and 10.
        """
        listing = join_nodes(from_matrix(matrix, two_mode=two_mode), nodes)
        return cls.from_listing(listing, Meaning(directed, values), group=group, covariates=covariates).mark(**marks)

    @classmethod
    def from_listing(
        cls,
        listing: Listing,
        meaning: Meaning,
        *,
        group: str | None = None,
        drop_between: bool = False,
        covariates: Mapping[str, Any] | None = None,
    ) -> "Network":
        """Make a network from what a reader found."""
        if listing.nodes.index.empty:
            raise InputError("There are no nodes. Give some ties, or a node table.")
        net = cls(**settle(listing, meaning)).with_groups(group, drop_between=drop_between)
        if listing.respondents is not None:
            asked = np.arange(net.n_nodes) < (net.first_mode or net.n_nodes)
            net = net.mark(nonrespondents=asked & ~net.labels.isin(listing.respondents))
        return net.with_covariates(**covariates or {})

    @classmethod
    def empty(cls, n_nodes: int, *, directed: bool) -> "Network":
        """Make a network without ties, of nodes labelled from 1."""
        return cls(pd.DataFrame(index=numbered(n_nodes)), sets.no_pairs(), directed)

    @classmethod
    def stack(cls, networks: Iterable["Network"] | Mapping[Any, "Network"], group: str = "group") -> "Network":
        """Hold several networks as the groups of one, named in the attribute ``group`` by their keys or from 1.

        Labels that clash between the networks become ``group:label``.
        """
        return groups.stack(groups.named(networks, Network), group)

    subset = prepare.subset
    drop = prepare.drop
    threshold = prepare.threshold
    symmetrise = symmetrize = prepare.symmetrise
    mark = masks.mark
    handle_missing = attributes.handle_missing
    with_attributes = attributes.with_attributes
    with_covariates = attributes.with_covariates
    covariate = attributes.covariate
    with_groups = groups.with_groups
    split = groups.split

    def noting(self, *notes: str) -> "Network":
        """Return the network with more sentences in its summary."""
        return replace(self, notes=(*self.notes, *notes))

    def with_pairs(self, pairs: ArrayLike) -> "Network":
        """Return a fully observed network on the same nodes with other ties, given by position."""
        ties = sets.canonical(pairs, self.directed)
        return replace(self, pairs=ties, missing=sets.no_pairs(), tie_table=None, valued=None, notes=())

    @property
    def n_nodes(self) -> int:
        return len(self.node_table)

    @property
    def n_ties(self) -> int:
        return len(self.pairs)

    @property
    def two_mode(self) -> bool:
        return self.first_mode > 0

    @property
    def labels(self) -> pd.Index:
        return self.node_table.index

    @property
    def nodes(self) -> pd.DataFrame:
        """The node attributes, indexed by label."""
        return self.node_table.copy(deep=False)

    @property
    def ties(self) -> pd.DataFrame:
        """The ties by label, in columns ``from`` and ``to``, with any tie attributes."""
        ends = pd.DataFrame({"from": self.labels[self.pairs[:, 0]], "to": self.labels[self.pairs[:, 1]]})
        return pd.concat([ends, self.tie_attributes], axis=1)

    @property
    def tie_attributes(self) -> pd.DataFrame:
        """The attributes of the ties, with a row for each of ``pairs``."""
        table = self.tie_table
        return pd.DataFrame(index=pd.RangeIndex(self.n_ties)) if table is None else table.reset_index(drop=True)

    @property
    def present(self) -> NDArray[np.bool_]:
        """Whether each actor was there."""
        here = np.ones(self.n_nodes, bool)
        here[self.absent] = False
        return here

    @cached_property
    def group_codes(self) -> NDArray[np.int32]:
        """Each node's group, numbered from 0; all 0 without groups."""
        if self.group is None:
            return np.zeros(self.n_nodes, np.int32)
        return self.categories(self.group)[0]

    @cached_property
    def n_pairs(self) -> int:
        """The number of pairs that were observed and free to vary: the sample size of a model of ties."""
        here = self.present
        sizes = np.bincount(self.group_codes, here).astype(np.int64)
        if self.two_mode:
            first = np.bincount(self.group_codes, here & (np.arange(self.n_nodes) < self.first_mode)).astype(np.int64)
            total = first @ (sizes - first)
        else:
            total = sizes @ (sizes - 1) // (1 if self.directed else 2)
        return int(total) - len(self.missing) - len(self.impossible) - len(self.forced)

    def positions(self, labels: Iterable[Any]) -> NDArray[np.int32]:
        """Return the positions of nodes given by label. The labels ``7`` and ``"7"`` are the same."""
        wanted = as_labels(labels)
        found = locate(self.labels, wanted)
        if (found < 0).any():
            raise InputError(f"The network has no nodes labelled {some(wanted[found < 0].unique())}. Check the labels.")
        return found.astype(np.int32)

    def attribute(self, name: str, needed: NDArray[np.bool_] | None = None) -> pd.Series:
        """Return a node attribute, which must be known for every node, or for the ``needed`` ones."""
        values = self.node_table[column(self.node_table, name)]
        unknown = values.isna().to_numpy() & (True if needed is None else needed)
        if unknown.any():
            raise MissingValueError(
                f"The attribute {name!r} is missing for {unknown.sum()} nodes: {some(self.labels[unknown])}. "
                "Choose a policy with net.handle_missing(...) or --missing-attributes: 'drop' those nodes, make each "
                "value a 'distinct' category that matches no other, or fill in the 'mean' or the 'mode'."
            )
        return values

    def categories(self, name: str, needed: NDArray[np.bool_] | None = None) -> tuple[NDArray[np.int32], list[Any]]:
        """Return an attribute as codes into its sorted levels, and the levels. Nodes not needed get -1."""
        values = self.attribute(name, needed)
        codes, levels = pd.factorize(values if needed is None else values.where(needed), sort=True)
        return codes.astype(np.int32), [int(x) if isinstance(x, float) and x.is_integer() else x for x in levels]

    def numbers(self, name: str, needed: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
        """Return a numeric attribute. Nodes not needed get 0."""
        values = self.attribute(name, needed)
        numeric = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)
        numeric = numeric if needed is None else np.where(needed, numeric, 0.0)
        if not np.isfinite(numeric).all():
            raise InputError(
                f"The attribute {name!r} must hold finite numbers here, but has "
                f"{some(values[~np.isfinite(numeric)].unique())}. Recode it, or treat it as categories."
            )
        return numeric

    @property
    def kind(self) -> str:
        """``"directed"``, ``"undirected"`` or ``"two-mode"``."""
        return "two-mode" if self.two_mode else "directed" if self.directed else "undirected"

    def contents(self) -> list[str]:
        """Return sentences on the modes, groups, attributes and covariates."""
        gaps = self.node_table.isna().sum()
        listed = {
            "Node attributes": [f"{name} ({count:,} missing)" if count else name for name, count in gaps.items()],
            "Tie attributes": [] if self.tie_table is None else list(self.tie_table.columns),
            "Dyadic covariates": list(self.covariates),
        }
        said = [f"{what}: {', '.join(map(str, names))}." for what, names in listed.items() if names]
        if self.two_mode:
            said.insert(0, f"The modes have {self.first_mode:,} and {self.n_nodes - self.first_mode:,} nodes.")
        if self.group is not None:
            said.insert(0, f"{counted(int(self.group_codes.max()) + 1, 'separate group')}, by {self.group}.")
        if self.valued:
            said.append(f"The ties have values ({self.valued}), so a binary model needs a threshold first.")
        return said

    def counts(self) -> dict[str, int]:
        """Return the numbers of ties, masked pairs and absent actors."""
        masked = {f"{name}_pairs": len(getattr(self, name)) for name in masks.MASKS}
        return {"n_ties": self.n_ties, **masked, "absent_actors": len(self.absent)}

    def summary(self) -> Summary:
        marked = [counted(n, name[:-1].replace("_", " ")) for name, n in list(self.counts().items())[1:] if n]
        title = f"{self.kind.capitalize()} network: {counted(self.n_nodes, 'node')}, {counted(self.n_ties, 'tie')}"
        return Summary(title, [*([", ".join(marked) + "."] if marked else []), *self.contents(), *self.notes])

    def to_frame(self) -> pd.DataFrame:
        return self.ties

    def to_dict(self) -> dict[str, Any]:
        shape = {"n_nodes": self.n_nodes, "directed": self.directed, "two_mode": self.two_mode, "group": self.group}
        return {**shape, **self.counts(), "attributes": list(self.node_table.columns), "notes": list(self.notes)}


def analysable(net: object) -> Network:
    """Return the network as every analysis takes it: one wave, binary, and without its absent actors."""
    if not isinstance(net, Network):
        raise InputError(
            f"Expected one Network but got a {type(net).__name__}. From a Panel, pick a wave with panel.wave(1) "
            "(--wave 1); make anything else into a Network with tiewise.read."
        )
    if net.valued:
        raise InputError(
            f"The ties have values ({net.valued!r}), and this analysis takes binary ties. Choose the least value that "
            "counts as a tie, as in net.threshold(1) (--threshold 1)."
        )
    if not len(net.absent):
        return net
    if len(net.absent) == net.n_nodes:
        raise InputError("Every actor is absent, so there is nothing to analyse. Check present=.")
    kept = prepare.take(net, np.flatnonzero(net.present))
    return kept.noting(f"Left out {counted(len(net.absent), 'absent actor')}: {some(net.labels[net.absent])}.")
