"""One network at one time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np
import pandas as pd

from tiewise.errors import InputError, counted, some
from tiewise.network import attributes, groups, layers, masks, prepare
from tiewise.network import pairs as sets
from tiewise.network.base import NetworkBase
from tiewise.network.frames import as_pandas
from tiewise.network.join import join_nodes, set_modes
from tiewise.network.labels import numbered
from tiewise.network.layers import Layers
from tiewise.network.listing import VALUE, Listing, from_matrix, from_tie_frame
from tiewise.network.meaning import Meaning
from tiewise.network.settle import settle
from tiewise.results import Summary
from tiewise.results.recipe import recorded, recorded_steps

T = TypeVar("T")


@recorded_steps("subset", "drop", "threshold", "symmetrise", "symmetrize", "mark", "handle_missing", "with_groups")
@dataclass(frozen=True, eq=False, repr=False)
class Network(NetworkBase):
    """An immutable network with labelled nodes. Make one with ``tiewise.read`` or ``Network.from_ties``.

    ``nodes`` and ``ties`` are its tables by label; the other fields hold node positions. Every pair is in exactly
    one state: a tie, no tie, ``missing`` (not observed) or ``impossible``. ``forced`` pairs are ties that could not
    be otherwise, and are among ``pairs`` too. Loops, pairs within a mode and pairs across groups do not exist, and
    are not listed as impossible.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> net.kind, net.n_nodes, net.n_ties
        ('undirected', 16, 15)
    """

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
        """Make a network from a tie list and a node table.

        Args:
            ties: Pairs, or a DataFrame whose first two columns hold labels and whose others are tie attributes.
            nodes: A table with the labels in its first column or its index. It keeps the nodes without ties.
            directed: Needed unless the network has two modes.
            two_mode: True if the two columns hold different kinds of node, or the node attribute that tells them apart.
            values: The column of tie values, if it is not called ``weight``, ``value`` or the like; False for none.
            group: The node attribute that splits the nodes into separate networks.
            covariates: Dyadic covariates by name, as for :meth:`with_covariates`.
            marks: ``missing``, ``impossible``, ``forced``, ``nonrespondents`` and ``absent``, as for :meth:`mark`.

        Returns:
            The network, without loops and with repeated ties merged.

        Example:
            >>> import tiewise as tw
            >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
            >>> net.n_nodes, net.n_ties
            (3, 3)
        """
        if not isinstance(ties := as_pandas(ties), pd.DataFrame):
            if isinstance(ties, str) or not np.iterable(ties):
                raise InputError("Give the ties as a DataFrame or a list of pairs. To read a file, use tiewise.read.")
            ties = pd.DataFrame(list(ties) or {0: [], 1: []}).rename(columns={2: VALUE})
        listing = set_modes(join_nodes(from_tie_frame(ties), nodes), two_mode)
        return from_listing(listing, Meaning(directed, values), group=group, covariates=covariates).mark(**marks)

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

        ``tiewise.read`` takes the same objects, and also decodes cells such as Siena's 9 and 10.

        Args:
            matrix: Rows send and columns receive. NaN is a missing pair.
            nodes: A node table, joined by label, or by position if the matrix has no labels.
            directed: By default, symmetry decides.
            two_mode: Whether rows and columns are different kinds of node.
            values: True if values such as 9 and 10 are real, and not codes.
            group: The node attribute that splits the nodes into separate networks.
            covariates: Dyadic covariates by name, as for :meth:`with_covariates`.
            marks: ``missing``, ``impossible``, ``forced``, ``nonrespondents`` and ``absent``, as for :meth:`mark`.

        Returns:
            The network.

        Example:
            >>> import tiewise as tw
            >>> tw.Network.from_matrix([[0, 1], [1, 0]]).kind
            'undirected'
        """
        listing = join_nodes(from_matrix(matrix, two_mode=two_mode), nodes)
        return from_listing(listing, Meaning(directed, values), group=group, covariates=covariates).mark(**marks)

    @classmethod
    def empty(cls, n_nodes: int, *, directed: bool) -> "Network":
        """Make a network without ties, of nodes labelled from 1.

        Args:
            n_nodes: The number of nodes.
            directed: Whether ties would have a direction.

        Returns:
            The network.

        Example:
            >>> import tiewise as tw
            >>> tw.Network.empty(4, directed=False).n_pairs
            6
        """
        return cls(pd.DataFrame(index=numbered(n_nodes)), sets.no_pairs(), directed)

    @overload
    @classmethod
    def stack(cls, networks: "Iterable[Network] | Mapping[Any, Network]", group: str = "group") -> "Network": ...

    @overload
    @classmethod
    def stack(cls, networks: "Iterable[Layered] | Mapping[Any, Layered]", group: str = "group") -> "Layered": ...

    @classmethod
    def stack(cls, networks: Iterable[Any] | Mapping[Any, Any], group: str = "group") -> "Network | Layered":
        """Hold several networks as the groups of one.

        Args:
            networks: A dict by the groups' names, or a list, whose groups are numbered from 1. They may be layers.
            group: The name of the new attribute.

        Returns:
            One network without pairs across its groups. Labels that clash become ``group:label``.

        Example:
            >>> import tiewise as tw
            >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
            >>> list(tw.Network.stack({"X": net, "Y": net}).labels[2:4])
            ['X:c', 'Y:a']
        """
        parts = groups.numbered_parts(networks)
        if any(isinstance(part, Layers) for part in parts.values()):
            return layers.stack(groups.named(parts, Layers), group)
        return groups.stack(groups.named(parts, Network), group)

    @classmethod
    @recorded
    def combine(cls, /, **relations: "Network") -> "Layered":
        """Hold several relations among the same nodes as layers, which ``tiewise.ergm`` models together.

        The nodes are joined by label and put in the first layer's order. The layers share their attributes, covariates
        and groups, and an actor who is absent from one is absent from all. Each may be directed or undirected; or all
        have two modes.

        Args:
            relations: The networks by name.

        Returns:
            The layers. Indexing by a name gives one of them.

        Example:
            >>> import tiewise as tw
            >>> marriage, business = (tw.datasets.load(name) for name in ("florentine_marriage", "florentine"))
            >>> layers = tw.Network.combine(marriage=marriage, business=business)
            >>> tw.statistics(layers, "L(~edges, ~marriage & business)").to_dict()
            {'L(marriage&business)~edges': 8.0}

        References:
            Krivitsky, Koehly and Marcum (2020), Exponential-family random graph models for multi-layer networks.
        """
        if len(relations) < 2 or not all(isinstance(net, Network) for net in relations.values()):
            raise InputError(
                "Give two or more Networks by name, as in Network.combine(friendship=friends, advice=advice). For "
                "panels, use Panel.combine."
            )
        return layers.combine(relations)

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

    def contents(self) -> list[str]:
        """Return sentences on the modes, groups, attributes and covariates.

        Returns:
            The sentences of the summary.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> net.contents()
            ['Node attributes: wealth, priorates, totalties.']
        """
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
            said.append(f"The ties have values ({self.valued}). A binary model needs a threshold first.")
        return said

    def counts(self) -> dict[str, int]:
        """Return the numbers of ties, masked pairs and absent actors.

        Returns:
            The numbers by name.

        Example:
            >>> import tiewise as tw
            >>> net = tw.datasets.load("florentine")
            >>> net.counts()["n_ties"]
            15
        """
        masked = {
            "missing_pairs": self.n_missing,
            "impossible_pairs": len(self.impossible),
            "forced_pairs": len(self.forced),
        }
        return {"n_ties": self.n_ties, **masked, "absent_actors": len(self.absent)}

    def summary(self) -> Summary:
        marked = [counted(n, name[:-1].replace("_", " ")) for name, n in list(self.counts().items())[1:] if n]
        title = f"{self.kind.capitalize()} network: {counted(self.n_nodes, 'node')}, {counted(self.n_ties, 'tie')}"
        return Summary(title, [*([", ".join(marked) + "."] if marked else []), *self.contents(), *self.notes])

    def to_frame(self) -> pd.DataFrame:
        return self.ties

    def to_dict(self) -> dict[str, object]:
        shape = {"n_nodes": self.n_nodes, "directed": self.directed, "two_mode": self.two_mode, "group": self.group}
        return {**shape, **self.counts(), "attributes": list(self.node_table.columns), "notes": list(self.notes)}


Layered = Layers[Network]


def from_listing(
    listing: Listing,
    meaning: Meaning,
    *,
    group: str | None = None,
    drop_between: bool = False,
    covariates: Mapping[str, Any] | None = None,
) -> Network:
    """Make a network from what a reader found."""
    if listing.nodes.index.empty:
        raise InputError("There are no nodes. Give some ties, or a node table.")
    net = Network(**settle(listing, meaning)).with_groups(group, drop_between=drop_between)
    if listing.respondents is not None:
        asked = np.arange(net.n_nodes) < (net.first_mode or net.n_nodes)
        net = net.mark(nonrespondents=asked & ~net.labels.isin(listing.respondents))
    return net.with_covariates(**covariates or {})


def several_relations(names: Iterable[str]) -> InputError:
    return InputError(
        f"These data hold several relations, {some(names)}, and this takes one. Pick it by its name, as in "
        f"data[{next(iter(names))!r}]; on the command line, leave out --with-relation and --layers."
    )


def one_relation(data: T) -> T:
    """Return the data, unless they hold several named relations."""
    if isinstance(relations := getattr(data, "relations", None), Mapping):
        raise several_relations(relations)
    return data


def analysable(net: object, *, valued: bool = False) -> Network:
    """Return the network as analyses take it: one wave, binary unless ``valued``, and without its absent actors."""
    one_relation(net)
    if not isinstance(net, Network):
        raise InputError(
            f"Expected one Network but got a {type(net).__name__}. From a Panel, pick a wave with panel.wave(1) "
            "(--wave 1); make anything else into a Network with tiewise.read."
        )
    if net.valued and not valued:
        raise InputError(
            f"The ties have values ({net.valued!r}), and this analysis takes binary ties. Choose the least value that "
            "counts as a tie, as in net.threshold(1) (--threshold 1). To keep the values, give an ERGM a reference= "
            "(--reference Poisson), or QAP a family= (--family poisson)."
        )
    net = masks.spelled_out(net) if len(net.unseen.known) else net  # Only an ERGM's sample space allows for those.
    if not len(net.absent):
        return net
    if len(net.absent) == net.n_nodes:
        raise InputError("Every actor is absent, so there is nothing to analyse. Check present=.")
    kept = prepare.take(net, np.flatnonzero(net.present))
    return kept.noting(f"Left out {counted(len(net.absent), 'absent actor')}: {some(net.labels[net.absent])}.")
