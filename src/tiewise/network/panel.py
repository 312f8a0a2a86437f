"""The same actors observed at several times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import pandas as pd

from tiewise.errors import InputError, counted
from tiewise.network import groups, masks, prepare
from tiewise.network import pairs as sets
from tiewise.network.base import between
from tiewise.network.labels import as_labels
from tiewise.network.listing import column
from tiewise.network.multiplex import Multiplex, combined
from tiewise.network.network import Network
from tiewise.network.relations import by_relation
from tiewise.network.stays import joined, no_stays
from tiewise.network.waves import PanelBase
from tiewise.results import Summary, Table
from tiewise.results.recipe import recorded, recorded_steps

_ONE_ROSTER = (
    "List every actor in every wave, and say who had not joined or had left with present= (--present). If they are not "
    "waves, read them one by one."
)


@recorded_steps("subset", "drop", "threshold", "symmetrise", "symmetrize", "mark", "handle_missing", "with_groups")
@recorded_steps("wave", "pick", "carry_forward")
@dataclass(frozen=True, eq=False, repr=False)
class Panel(PanelBase):
    """Waves of a network, all with the same nodes in the same order.

    Each wave's node table holds the constant attributes and, under its plain name, that wave's values of each
    attribute in ``varying``. Dyadic covariates, masks and absent actors also belong to the waves.

    Example:
        >>> import tiewise as tw
        >>> panel = tw.datasets.load("sampson")
        >>> [wave.n_ties for wave in panel]
        [55, 57, 56]
    """

    @classmethod
    def from_waves(cls, waves: Iterable[Network], varying: Mapping[str, Sequence[str | None]] | None = None) -> "Panel":
        """Make a panel of networks on the same labels, which are put in the first one's order.

        Args:
            waves: The networks, in order of time.
            varying: For a new attribute, its column in each wave, or None where it was not measured.

        Returns:
            The panel. An attribute that differs between the networks varies too.

        Example:
            >>> import tiewise as tw
            >>> net = tw.Network.from_ties([("a", "b"), ("b", "a"), ("b", "c")], directed=True)
            >>> tw.Panel.from_waves([net.with_attributes(z=1), net.with_attributes(z=2)]).varying
            ('z',)
        """
        nets = groups.alike(list(groups.named(waves, Network).values()), "waves")
        nets = [prepare.aligned(net, nets[0], f"Waves 1 and {k}", _ONE_ROSTER) for k, net in enumerate(nets, 1)]
        for name, columns in (varying or {}).items():
            if isinstance(columns, str) or len(columns) != len(nets):
                raise InputError(f"The varying attribute {name!r} needs a list of {len(nets)} columns, one per wave.")
        nets = [_with_varying(net, varying or {}, k) for k, net in enumerate(nets)]
        names = list(dict.fromkeys(name for net in nets for name in net.node_table.columns))
        tables = [net.node_table.reindex(columns=names) for net in nets]
        changing = [name for name in names if not all(_same(table[name], tables[0][name]) for table in tables)]
        if len({net.group for net in nets}) > 1 or nets[0].group in changing:
            raise InputError("Every actor must stay in one group through all the waves. Check the group attribute.")
        nets = [replace(net, node_table=table) for net, table in zip(nets, tables, strict=True)]
        return cls(tuple(nets), tuple(dict.fromkeys([*(varying or {}), *changing])))

    @overload
    @classmethod
    def stack(cls, panels: "Iterable[Panel] | Mapping[Any, Panel]", group: str = "group") -> "Panel": ...

    @overload
    @classmethod
    def stack(cls, panels: "Iterable[Relations] | Mapping[Any, Relations]", group: str = "group") -> "Relations": ...

    @classmethod
    def stack(cls, panels: Iterable[Any] | Mapping[Any, Any], group: str = "group") -> "Panel | Multiplex[Panel]":
        """Hold several panels with equally many waves as the groups of one.

        Args:
            panels: A dict by the groups' names, or a list. They may be combined relations.
            group: The name of the new attribute.

        Returns:
            One panel without pairs across its groups. Labels that clash become ``group:label``.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> tw.Panel.stack([panel, panel], group="abbey").n_nodes
            36
        """
        parts = groups.numbered_parts(panels)
        if any(isinstance(part, Multiplex) for part in parts.values()):
            each = by_relation(groups.named(parts, Multiplex))
            return combined({name: cls.stack(own, group) for name, own in each.items()})
        parts = groups.named(parts, Panel)
        if len(lengths := {len(panel) for panel in parts.values()}) > 1:
            raise InputError(f"The panels must have equally many waves, not {sorted(lengths)}. Use panel.pick(...).")
        waves = [groups.stack({key: part.waves[k] for key, part in parts.items()}, group) for k in range(max(lengths))]
        varying = dict.fromkeys(name for panel in parts.values() for name in panel.varying)
        owner, stays = waves[0].node_table[group].to_numpy(), []
        for key, part in zip(as_labels(parts), parts.values(), strict=True):
            if len(part.stays):
                moved = np.flatnonzero(owner == key)[part.stays[:, 0].astype(int)]
                stays.append(np.column_stack([moved, part.stays[:, 1:]]))
        notes = groups.gathered({f"{group} {key}": part.notes for key, part in parts.items()})
        return cls(tuple(waves), tuple(varying), notes, joined([no_stays(), *stays]))

    @classmethod
    @recorded
    def combine(cls, **relations: "Panel") -> "Multiplex[Panel]":
        """Hold several named relations on the same actors, who are joined by label and put in the first one's order.

        Each may be directed, undirected, or two-mode with the actors as its first mode. They share their attributes,
        groups and covariates, and an actor who is absent from one is absent from all.

        Args:
            relations: The panels by name.

        Returns:
            The relations together. Indexing by a name gives one of them.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> both = tw.Panel.combine(liking=panel, mutual=panel.symmetrise("both"))
            >>> both.n_actors, both["mutual"].directed
            (18, False)
        """
        if len(relations) < 2 or not all(isinstance(panel, Panel) for panel in relations.values()):
            raise InputError("Give two or more Panels by name, as in Panel.combine(friendship=friends, advice=advice).")
        return combined(relations)

    def carry_forward(self, attributes: str | Iterable[str] | None = None, *, ties: bool = True) -> "Panel":
        """Fill each missing pair and varying attribute value from the last earlier wave that has it.

        Args:
            attributes: Which varying attributes to fill; by default all.
            ties: Whether to fill pairs too.

        Returns:
            The panel. What no earlier wave has stays missing.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> len(panel.mark(2, nonrespondents=panel.labels[:1]).carry_forward().wave(2).missing)
            0
        """
        names = self.varying if attributes is None else [attributes] if isinstance(attributes, str) else attributes
        names = [column(self.waves[0].node_table, name) for name in names]
        waves = [self.waves[0]]
        for wave in self.waves[1:]:
            wave = _carried_values(wave, waves[-1], names)
            waves.append(_carried_ties(wave, waves) if ties else wave)
        return replace(self, waves=tuple(waves))

    def counts(self) -> pd.DataFrame:
        """Return each wave's numbers of ties, masked pairs, absent actors and missing values.

        Returns:
            A table by wave.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> panel.counts()["n_ties"].tolist()
            [55, 57, 56]
        """
        rows = [
            wave.counts() | {f"missing {name}": int(wave.node_table[name].isna().sum()) for name in self.varying}
            for wave in self.waves
        ]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="wave"))

    def all_notes(self) -> tuple[str, ...]:
        """Return what reading and preparation did to the panel and to its waves.

        Returns:
            The sentences, each once.

        Example:
            >>> import tiewise as tw
            >>> panel = tw.datasets.load("sampson")
            >>> len(panel.all_notes())
            1
        """
        return (*self.notes, *groups.gathered({f"wave {k}": wave.notes for k, wave in enumerate(self.waves, 1)}))

    def summary(self) -> Summary:
        first, counts = self.waves[0], self.counts().rename(columns={"n_ties": "ties"})
        counts = counts.loc[:, counts.any() | (counts.columns == "ties")].rename(columns=lambda x: x.replace("_", " "))
        constant = replace(first, node_table=first.node_table.drop(columns=list(self.varying)))
        varying = [f"Attributes that change: {', '.join(self.varying)}."] if self.varying else []
        if between := len(np.unique(self.stays[(self.stays[:, 1:] % 1).any(axis=1), 0])):
            varying.append(f"Joining or leaving at a known time between waves: {counted(between, 'actor')}.")
        title = f"{first.kind.capitalize()} panel: {counted(self.n_nodes, 'node')}, {counted(self.n_waves, 'wave')}"
        return Summary(title, [Table(counts), *constant.contents(), *varying, *self.all_notes()])

    def to_frame(self) -> pd.DataFrame:
        return self.ties

    def to_dict(self) -> dict[str, object]:
        shape = {"n_nodes": self.n_nodes, "n_waves": self.n_waves, "directed": self.directed}
        return {**shape, "waves": self.counts(), "varying": list(self.varying), "notes": list(self.all_notes())}


Relations = Multiplex[Panel]


def _with_varying(net: Network, varying: Mapping[str, Sequence[str | None]], k: int) -> Network:
    table = net.node_table
    found = {name: [given and column(table, given) for given in columns] for name, columns in varying.items()}
    values = {name: table[columns[k]] if columns[k] else np.nan for name, columns in found.items()}
    used = [name for columns in found.values() for name in columns if name]
    return replace(net, node_table=table.drop(columns=used).assign(**values))


def _same(a: pd.Series, b: pd.Series) -> bool:
    return (
        a.equals(b)
        or a.astype(object).where(a.notna(), None).tolist() == b.astype(object).where(b.notna(), None).tolist()
    )


def _carried_values(wave: Network, before: Network, names: list[str]) -> Network:
    table = wave.nodes
    for name in names:
        gaps = table[name].isna() & before.node_table[name].notna()
        if gaps.any():
            table[name] = table[name].astype(object).mask(gaps, before.node_table[name]).infer_objects()
            wave = wave.noting(f"Carried forward {counted(int(gaps.sum()), 'value')} of {name!r}.")
    return replace(wave, node_table=table)


def _less_known(wave: Network, other: Network) -> Network:
    """Keep as missing only the pairs of which another wave says nothing either."""
    silent, mute, listed = wave.unseen.silent, other.unseen.silent | ~other.present, wave.listed_missing
    parts = [
        listed[other.unseen.holds(listed) | ~masks.exists(other, listed)],
        masks.missing_among(wave, sets.union(other.listed_missing, other.impossible)),
        between(wave, silent & ~mute, ~other.present if wave.directed else mute),
    ]
    left, still = sets.union(*parts), wave.unseen._replace(silent=silent & mute)
    actors = np.flatnonzero(still.silent).astype(np.int32)
    return replace(wave, listed_missing=left[~still.unanswered(left)], nonrespondents=actors)


def _carried_ties(wave: Network, earlier: list[Network]) -> Network:
    gaps = wave.n_missing
    for before in reversed(earlier):
        gained = masks.missing_among(wave, before.pairs)
        pairs, table = np.concatenate([wave.pairs, gained]), None
        order = np.argsort(sets.keys(pairs))
        if wave.tie_table is not None or before.valued:
            parts = [wave.tie_attributes, before.tie_attributes.iloc[sets.find(before.pairs, gained)]]
            table = pd.concat(parts, ignore_index=True).iloc[order].reset_index(drop=True)
        valued = wave.valued or (before.valued if len(gained) else None)
        table = table.fillna({valued: 1}) if valued and table is not None else table
        wave = masks.compact(replace(_less_known(wave, before), pairs=pairs[order], tie_table=table, valued=valued))
    carried = gaps - wave.n_missing
    return wave.noting(f"Carried forward {counted(carried, 'missing pair')}.") if carried else wave
