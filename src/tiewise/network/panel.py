"""The same actors observed at several times."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError, some
from tiewise.network import attributes, groups, masks, prepare
from tiewise.network import pairs as sets
from tiewise.network.labels import locate
from tiewise.network.listing import column
from tiewise.network.network import Network
from tiewise.network.settle import counted
from tiewise.results import Result, Summary, Table


@dataclass(frozen=True, eq=False, repr=False)
class Panel(Result):
    """Waves of a network, all with the same nodes in the same order.

    Each wave's node table holds the constant attributes and, under its plain name, that wave's values of each
    attribute in ``varying``. Dyadic covariates, masks and absent actors also belong to the waves.
    """

    waves: tuple[Network, ...]
    varying: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_waves(cls, waves: Iterable[Network], varying: Mapping[str, Sequence[str | None]] | None = None) -> "Panel":
        """Make a panel of networks on the same labels, which are put in the first one's order.

        ``varying`` maps a new attribute to the columns that hold it, one for each wave, with None for a wave that
        did not measure it. An attribute that differs between the networks varies too.
        """
        nets = groups.alike(list(groups.named(waves, Network).values()), "waves")
        nets = [_aligned(net, nets[0], number) for number, net in enumerate(nets, 1)]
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

    @classmethod
    def stack(cls, panels: Iterable["Panel"] | Mapping[Any, "Panel"], group: str = "group") -> "Panel":
        """Hold several panels with equally many waves as the groups of one, as :meth:`Network.stack` does."""
        parts = groups.named(panels, Panel)
        if len(lengths := {len(panel) for panel in parts.values()}) > 1:
            raise InputError(f"The panels must have equally many waves, not {sorted(lengths)}. Use panel.pick(...).")
        waves = [groups.stack({key: part.waves[k] for key, part in parts.items()}, group) for k in range(max(lengths))]
        varying = dict.fromkeys(name for panel in parts.values() for name in panel.varying)
        return cls(tuple(waves), tuple(varying), groups.gathered({f"{group} {k}": p.notes for k, p in parts.items()}))

    def split(self, attribute: str | None = None) -> dict[Any, "Panel"]:
        """Return a panel for each group, by the group's name."""
        grouped = self if attribute is None else self.with_groups(attribute, drop_between=True)
        parts = [wave.split() for wave in grouped]
        return {name: Panel(tuple(part[name] for part in parts), self.varying) for name in parts[0]}

    def wave(self, number: int) -> Network:
        """Return one wave. The first is number 1."""
        if not isinstance(number, int | np.integer) or not 1 <= number <= len(self.waves):
            raise InputError(f"There is no wave {number!r}. Choose from 1 to {len(self.waves)}.")
        return self.waves[number - 1]

    def pick(self, numbers: Iterable[int]) -> "Panel":
        """Return the panel of some waves, numbered from 1."""
        return replace(self, waves=tuple(groups.named(map(self.wave, numbers), Network).values()))

    def _each(self, change: Callable[[Network], Network]) -> "Panel":
        return replace(self, waves=tuple(map(change, self.waves)))

    def subset(self, nodes: Any) -> "Panel":
        """Return the panel among some nodes, as :meth:`Network.subset` does."""
        kept = masks.chosen(self.waves[0], nodes)
        return self._each(lambda wave: wave.subset(kept))

    def drop(self, nodes: Any) -> "Panel":
        """Return the panel without some nodes."""
        return self.subset(~masks.chosen(self.waves[0], nodes))

    def threshold(self, at_least: float | None = None, **options: Any) -> "Panel":
        """Apply :meth:`Network.threshold` to every wave."""
        return self._each(lambda wave: wave.threshold(at_least, **options))

    def symmetrise(self, rule: str) -> "Panel":
        """Apply :meth:`Network.symmetrise` to every wave."""
        return self._each(lambda wave: wave.symmetrise(rule))

    symmetrize = symmetrise

    def with_attributes(self, **constant: Any) -> "Panel":
        """Add, replace or remove constant attributes, as :meth:`Network.with_attributes` does."""
        varying = tuple(name for name in self.varying if name not in constant)
        return replace(self._each(lambda wave: wave.with_attributes(**constant)), varying=varying)

    def with_covariates(self, **covariates: Any) -> "Panel":
        """Add dyadic covariates, as :meth:`Network.with_covariates` does. A list gives one for each wave."""
        waves = self.waves
        for name, given in covariates.items():
            changing = isinstance(given, list | tuple) and not any(isinstance(item, list | tuple) for item in given)
            if changing and len(given) != len(self):
                raise InputError(f"The changing covariate {name!r} needs {len(self)} matrices, one for each wave.")
            each = given if changing else [given] * len(self)
            waves = tuple(wave.with_covariates(**{name: one}) for wave, one in zip(waves, each, strict=True))
        return replace(self, waves=waves)

    def with_groups(self, attribute: str | None, *, drop_between: bool = False) -> "Panel":
        """Apply :meth:`Network.with_groups` to every wave."""
        if attribute is not None and column(self.waves[0].node_table, attribute) in self.varying:
            raise InputError(f"Groups must be constant, but {attribute!r} changes between waves.")
        return self._each(lambda wave: wave.with_groups(attribute, drop_between=drop_between))

    def mark(self, wave: int | None = None, **marks: Any) -> "Panel":
        """Apply :meth:`Network.mark` to one wave, or to all."""
        if wave is None:
            return self._each(lambda net: net.mark(**marks))
        marked = self.wave(wave).mark(**marks)
        return replace(self, waves=(*self.waves[: wave - 1], marked, *self.waves[wave:]))

    def handle_missing(self, policy: str | Mapping[str, str], attributes: str | Iterable[str] | None = None) -> "Panel":
        """Apply :meth:`Network.handle_missing`. A node dropped from one wave is dropped from all."""
        return _handle_missing(self, policy, attributes)

    def carry_forward(self, attributes: str | Iterable[str] | None = None, *, ties: bool = True) -> "Panel":
        """Fill each missing pair and varying attribute value from the last earlier wave that has it.

        What no earlier wave has stays missing. ``attributes`` limits which are filled, and ``ties=False`` leaves pairs.
        """
        names = self.varying if attributes is None else [attributes] if isinstance(attributes, str) else attributes
        names = [column(self.waves[0].node_table, name) for name in names]
        waves = [self.waves[0]]
        for wave in self.waves[1:]:
            wave = _carried_values(wave, waves[-1], names)
            waves.append(_carried_ties(wave, waves) if ties else wave)
        return replace(self, waves=tuple(waves))

    @property
    def labels(self) -> pd.Index:
        return self.waves[0].labels

    @property
    def nodes(self) -> pd.DataFrame:
        """The constant attributes, and each varying one with its wave's number after its name."""
        columns = {f"{name}{k}": wave.node_table[name] for name in self.varying for k, wave in enumerate(self, 1)}
        return self.waves[0].node_table.drop(columns=list(self.varying)).assign(**columns)

    @property
    def ties(self) -> pd.DataFrame:
        """The ties of all waves by label, with a column ``wave``."""
        return pd.concat([wave.ties.assign(wave=k) for k, wave in enumerate(self.waves, 1)], ignore_index=True)

    @property
    def n_waves(self) -> int:
        return len(self.waves)

    @property
    def n_nodes(self) -> int:
        return self.waves[0].n_nodes

    @property
    def directed(self) -> bool:
        return self.waves[0].directed

    def __len__(self) -> int:
        return len(self.waves)

    def __iter__(self) -> Iterator[Network]:
        return iter(self.waves)

    def counts(self) -> pd.DataFrame:
        """Return each wave's numbers of ties, masked pairs, absent actors and missing values."""
        rows = [
            wave.counts() | {f"missing {name}": int(wave.node_table[name].isna().sum()) for name in self.varying}
            for wave in self.waves
        ]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="wave"))

    def all_notes(self) -> tuple[str, ...]:
        """Return what reading and preparation did to the panel and to its waves."""
        return (*self.notes, *groups.gathered({f"wave {k}": wave.notes for k, wave in enumerate(self.waves, 1)}))

    def summary(self) -> Summary:
        first, counts = self.waves[0], self.counts().rename(columns={"n_ties": "ties"})
        counts = counts.loc[:, counts.any() | (counts.columns == "ties")].rename(columns=lambda x: x.replace("_", " "))
        constant = replace(first, node_table=first.node_table.drop(columns=list(self.varying)))
        varying = [f"Attributes that change: {', '.join(self.varying)}."] if self.varying else []
        title = f"{first.kind.capitalize()} panel: {counted(self.n_nodes, 'node')}, {counted(self.n_waves, 'wave')}"
        return Summary(title, [Table(counts), *constant.contents(), *varying, *self.all_notes()])

    def to_frame(self) -> pd.DataFrame:
        return self.ties

    def to_dict(self) -> dict[str, Any]:
        shape = {"n_nodes": self.n_nodes, "n_waves": self.n_waves, "directed": self.directed}
        return {**shape, "waves": self.counts(), "varying": list(self.varying), "notes": list(self.all_notes())}


def _aligned(net: Network, first: Network, number: int) -> Network:
    order = locate(net.labels, first.labels)
    if net.n_nodes != first.n_nodes or (order < 0).any():
        unmatched = [*first.labels[order < 0], *net.labels[locate(first.labels, net.labels) < 0]]
        raise InputError(
            f"Waves 1 and {number} have different nodes: {some(unmatched)}. List every actor in every wave, and say "
            "who had not joined or had left with present= (--present)."
        )
    if net.first_mode != first.first_mode or (order[: first.first_mode] >= first.first_mode).any():
        raise InputError(f"Waves 1 and {number} put some nodes in different modes. Make them agree.")
    aligned = prepare.take(net, order)
    return replace(aligned, node_table=aligned.node_table.set_axis(first.labels))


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


def _handle_missing(panel: Panel, policy: str | Mapping[str, str], names: str | Iterable[str] | None) -> Panel:
    policies = attributes.policies_for(panel.waves[0].node_table, policy, names)
    if (lost := np.any([attributes.incomplete(wave, policies) for wave in panel], axis=0)).any():
        note = f"Dropped the nodes with missing attributes: {some(panel.labels[lost])}."
        panel = replace(panel.drop(lost), notes=(*panel.notes, note))
    constant = {name: given for name, given in policies.items() if name not in panel.varying}
    varying = {name: given for name, given in policies.items() if name in panel.varying}

    def fill(wave: Network) -> Network:
        everyone = attributes.filled(replace(wave, absent=wave.absent[:0]), constant)
        return attributes.filled(replace(everyone, absent=wave.absent), varying)

    return replace(panel, waves=tuple(map(fill, panel)))


def _carried_values(wave: Network, before: Network, names: list[str]) -> Network:
    table = wave.nodes
    for name in names:
        gaps = table[name].isna() & before.node_table[name].notna()
        if gaps.any():
            table[name] = table[name].astype(object).mask(gaps, before.node_table[name]).infer_objects()
            wave = wave.noting(f"Carried forward {counted(int(gaps.sum()), 'value')} of {name!r}.")
    return replace(wave, node_table=table)


def _carried_ties(wave: Network, earlier: list[Network]) -> Network:
    gaps = len(wave.missing)
    for before in reversed(earlier):
        unknown = sets.union(before.missing, before.impossible)
        known = sets.without(wave.missing[masks.exists(before, wave.missing)], unknown)
        gained = known[sets.contains(before.pairs, known)]
        pairs, table = np.concatenate([wave.pairs, gained]), None
        order = np.argsort(sets.keys(pairs))
        if wave.tie_table is not None or before.valued:
            parts = [wave.tie_attributes, before.tie_attributes.iloc[sets.find(before.pairs, gained)]]
            table = pd.concat(parts, ignore_index=True).iloc[order].reset_index(drop=True)
        valued = wave.valued or (before.valued if len(gained) else None)
        table = table.fillna({valued: 1}) if valued and table is not None else table
        wave = replace(
            wave, pairs=pairs[order], tie_table=table, valued=valued, missing=sets.without(wave.missing, known)
        )
    carried = gaps - len(wave.missing)
    return wave.noting(f"Carried forward {counted(carried, 'missing pair')}.") if carried else wave
