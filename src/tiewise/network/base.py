"""The fields of a network, and what can be looked up in them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tiewise.errors import InputError, MissingValueError, some
from tiewise.network import pairs as sets
from tiewise.network.frames import as_pandas
from tiewise.network.labels import Label, as_labels, locate
from tiewise.network.listing import VALUE, column
from tiewise.network.pairs import Pairs
from tiewise.network.unseen import Unseen, pairs_between
from tiewise.results import Result


class HeldRelation(NamedTuple):
    """A relation ``among`` several, whose nodes take turns in one network."""

    net: Any
    number: int = 0
    among: int = 1

    def holds(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Say which of some pairs of the whole network are this relation's."""
        return pairs[:, 0] % self.among == self.number

    def own(self, pairs: Pairs) -> Pairs:
        """Return those pairs, by the positions in ``net``."""
        return pairs if self.among == 1 else pairs[self.holds(pairs)] // np.int32(self.among)


@dataclass(frozen=True, eq=False, repr=False)
class NetworkBase(Result):
    """What the modules that mark, prepare and group a network work on. ``Network`` takes their functions as methods.

    The fields hold node positions, in the canonical form of :mod:`tiewise.network.pairs`.
    """

    is_data = True

    node_table: pd.DataFrame
    """Attributes, indexed by label. Users get a copy from ``nodes``."""
    pairs: Pairs
    directed: bool
    listed_missing: Pairs = field(default_factory=sets.no_pairs)
    """The missing pairs that none of the ``nonrespondents`` sends."""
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
    nonrespondents: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    """Positions of actors all of whose outgoing pairs are missing, or without direction all their pairs.

    Only in the network of a model of formation may they have forced ties, which are those of the wave before.
    """

    def __post_init__(self) -> None:
        for array in (self.pairs, self.listed_missing, self.impossible, self.forced, self.absent, self.nonrespondents):
            array.flags.writeable = False

    def noting(self, *notes: str) -> Self:
        """Return the network with more sentences in its summary.

        Args:
            notes: The sentences.

        Returns:
            The network, with them after its own.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> net.noting("Checked.").notes[-1]
            'Checked.'
        """
        return replace(self, notes=(*self.notes, *notes))

    def with_pairs(self, pairs: ArrayLike) -> Self:
        """Return a fully observed network on the same nodes with other ties, given by position.

        Args:
            pairs: Rows of two positions, counted from 0.

        Returns:
            A network with the same nodes, attributes and structural masks.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> net.with_pairs([[0, 1]]).n_ties
            1
        """
        ties = sets.canonical(pairs, self.directed)
        return with_missing(self, sets.no_pairs(), pairs=ties, tie_table=None, valued=None, notes=())

    def with_values(self, pairs: ArrayLike, values: ArrayLike) -> Self:
        """Like :meth:`with_pairs`, for ties that have values.

        Args:
            pairs: Distinct rows of two positions, counted from 0.
            values: A number for each. A pair with 0 is no tie.

        Returns:
            A valued network with the same nodes, attributes and structural masks.

        Example:
            >>> import tiewise as tw
            >>> tw.Network.empty(3, directed=True).with_values([[2, 0], [0, 1]], [5, 3]).tie_values.tolist()
            [3.0, 5.0]
        """
        ends, numbers, name = sets.orient(pairs, self.directed), np.asarray(values, float), self.valued or VALUE
        if (
            numbers.shape != (len(ends),)
            or not np.isfinite(numbers).all()
            or len(np.unique(sets.keys(ends))) < len(ends)
        ):
            raise InputError("Give each pair once, with one finite number for each.")
        ends, numbers = ends[numbers != 0], numbers[numbers != 0]
        table = pd.DataFrame({name: numbers[np.argsort(sets.keys(ends))]})
        return replace(self.with_pairs(ends), tie_table=table, valued=name)

    @property
    def tie_values(self) -> NDArray[np.float64]:
        """The value of each of ``pairs``: 1 in a network without values."""
        return (
            self.tie_attributes[self.valued].to_numpy(float, na_value=np.nan) if self.valued else np.ones(self.n_ties)
        )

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
        return self.node_table.copy()

    @property
    def ties(self) -> pd.DataFrame:
        """The ties by label, in columns ``from`` and ``to``, with any tie attributes."""
        return pd.concat([self.pair_table(self.pairs), self.tie_attributes], axis=1)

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
    def cells(self) -> NDArray[np.int64]:
        """The sets of nodes that share a group and a mode, numbered by twice the group, plus 1 in a second mode."""
        return np.int64(2) * self.group_codes + (np.arange(self.n_nodes) >= (self.first_mode or self.n_nodes))

    def _partners(self, among: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Count the nodes of a set with which each node forms a pair."""
        sizes = np.bincount(self.cells[among], minlength=self.cells.max(initial=0) + 2)
        return (sizes[self.cells ^ 1] if self.two_mode else sizes[self.cells] - among) * self.present

    @property
    def partner_counts(self) -> NDArray[np.int64]:
        """The number of others with which each node forms a pair."""
        return self._partners(self.present)

    @cached_property
    def unseen(self) -> Unseen:
        """The missing pairs, as a test that takes no more memory than the network."""
        silent = np.zeros(self.n_nodes, bool)
        silent[self.nonrespondents] = True
        gaps = Unseen(self.listed_missing, silent, self.directed)
        return gaps._replace(known=self.forced[gaps.unanswered(self.forced)])

    @cached_property
    def missing(self) -> Pairs:
        """Every missing pair. To test or count them, ``unseen`` and ``n_missing`` need no such list."""
        if not len(self.nonrespondents):
            return self.listed_missing
        rows = sets.without(between(self, self.unseen.silent, self.present), self.unseen.known)
        (pairs := sets.union(self.listed_missing, rows)).flags.writeable = False
        return pairs

    @property
    def missing_degrees(self) -> NDArray[np.int64]:
        """Each node's number of missing pairs: a row for those sent and one for those received, or one row for all."""
        listed, silent, _, known = self.unseen
        sent, received = (
            np.bincount(listed[:, end], minlength=self.n_nodes) - np.bincount(known[:, end], minlength=self.n_nodes)
            for end in range(2)
        )
        if self.directed:
            return np.array([sent + silent * self.partner_counts, received + self._partners(silent)])
        return (sent + received + np.where(silent, self.partner_counts, self._partners(silent)))[None]

    @cached_property
    def n_missing(self) -> int:
        return int(self.missing_degrees.sum()) // 2 if len(self.nonrespondents) else len(self.listed_missing)

    @cached_property
    def n_pairs(self) -> int:
        """The number of pairs that were observed and free to vary: the sample size of a model of ties."""
        total = int(self.partner_counts.sum()) // (1 if self.directed else 2)
        return total - self.n_missing - len(self.impossible) - len(self.forced)

    def positions(self, labels: Iterable[Label]) -> NDArray[np.int32]:
        """Return the positions of nodes given by label. The labels ``7`` and ``"7"`` are the same.

        Args:
            labels: The nodes' labels.

        Returns:
            Their positions, counted from 0.

        Example:
            >>> import tiewise as tw
            >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
            >>> net.positions(["c", "a"]).tolist()
            [2, 0]
        """
        wanted = as_labels(labels)
        found = locate(self.labels, wanted)
        if (found < 0).any():
            raise InputError(f"The network has no nodes labelled {some(wanted[found < 0].unique())}. Check the labels.")
        return found.astype(np.int32)

    def attribute(self, name: str, needed: NDArray[np.bool_] | None = None) -> pd.Series:
        """Return a node attribute, which must be known for every node, or for the ``needed`` ones.

        Args:
            name: The attribute, in any letter case.
            needed: A truth value for each node; by default all are needed.

        Returns:
            The values by label.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> int(net.attribute("wealth")["Medici"])
            103
        """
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
        """Return an attribute as codes into its sorted levels, and the levels. Nodes not needed get -1.

        Args:
            name: The attribute, in any letter case.
            needed: A truth value for each node; by default all are needed.

        Returns:
            A code for each node, and the levels.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> panel.wave(1).categories("group")[1]
            ['Loyal', 'Outcasts', 'Turks', 'Waverers']
        """
        values = self.attribute(name, needed)
        codes, levels = pd.factorize(values if needed is None else values.where(needed), sort=True)
        return codes.astype(np.int32), [int(x) if isinstance(x, float) and x.is_integer() else x for x in levels]

    def numbers(self, name: str, needed: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
        """Return a numeric attribute. Nodes not needed get 0.

        Args:
            name: The attribute, in any letter case.
            needed: A truth value for each node; by default all are needed.

        Returns:
            A finite number for each node.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> float(net.numbers("wealth").max())
            146.0
        """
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

    # What models ask of their data. A network that stands for several layers or waves has its own answers.

    model_kind: ClassVar[tuple[str, str]] = "", ""
    """The word for a model of such data, such as "multilayer", and the paper that it is due to."""

    def as_data(self, pairs: ArrayLike) -> Self:
        """Return a model's draw, whose ties are given by position, in the form of the user's data."""
        return self.with_pairs(pairs)

    def relations_held(self) -> dict[str, "HeldRelation"]:
        """Return each relation by name. A lone one has no name."""
        return {"": HeldRelation(self)}

    def pair_table(self, pairs: Pairs) -> pd.DataFrame:
        """Return pairs of positions by label, in columns ``from`` and ``to``."""
        return pd.DataFrame({"from": self.labels[pairs[:, 0]], "to": self.labels[pairs[:, 1]]})

    def pair_positions(self, given: Any) -> Pairs:
        """Return the positions of rows of two labels."""
        given = as_pandas(given)
        ends = given.iloc[:, :2].to_numpy(object) if isinstance(given, pd.DataFrame) else np.asarray(given, object)
        if ends.ndim not in (1, 2) or ends.shape[-1] != 2:
            raise InputError("Give the pairs as rows of two labels, such as [('Ann', 'Ben')].")
        return self.positions(ends.ravel()).reshape(-1, 2)

    @property
    def model_notes(self) -> list[str]:
        """What the printout of any model of this network must say."""
        return []


NetworkT = TypeVar("NetworkT", bound=NetworkBase)


def between(net: NetworkBase, senders: NDArray[np.bool_], receivers: NDArray[np.bool_]) -> Pairs:
    """List a network's pairs from some actors to some others."""
    return pairs_between(senders & net.present, receivers & net.present, net.cells, net.two_mode, net.directed)


def with_missing(net: NetworkT, missing: Pairs, /, **fields: Any) -> NetworkT:
    """Return the network with these missing pairs and no others, and with any other fields replaced."""
    return replace(net, listed_missing=missing, nonrespondents=net.nonrespondents[:0], **fields)
