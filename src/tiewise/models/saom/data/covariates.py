"""Attributes, behaviours and dyadic covariates as RSiena centres them and fills their gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.scientific import sparse
from tiewise.errors import InputError, counted, some
from tiewise.limits import MAX_BEHAVIOR_RANGE
from tiewise.models.saom.data.means import NetworkMeans
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.relations import Relations
from tiewise.models.saom.data.transitions import Transition
from tiewise.network.collation import level_order
from tiewise.network.pairs import Pairs

Source = str | tuple[str, str | None]
"""An attribute of the actors, or one of the second mode of a network."""


class Column(NamedTuple):
    """An attribute of one group's actors, with a row for each wave."""

    values: Vector
    """With the gaps filled."""
    known: NDArray[np.bool_]
    mean: float
    low: float
    high: float
    mean_similarity: float

    @property
    def range(self) -> float:
        return self.high - self.low or 1.0


class Layer(NamedTuple):
    """A sparse matrix, with its pairs in the order of their senders."""

    pairs: Pairs
    values: Vector | float = 1.0

    def turned(self, backward: bool) -> "Layer":
        """Return the transpose if ``backward``."""
        order = np.argsort(self.pairs[:, int(backward)], kind="stable")
        return Layer(self.pairs[order, :: 1 - 2 * backward], np.broadcast_to(self.values, len(order))[order])


@dataclass(eq=False)
class Covariates:
    """Prepares each variable once, when an effect first asks for it."""

    data: Relations
    periods: Sequence[Period]
    behaviors: Sequence[str]
    notes: list[str] = field(default_factory=list)
    _levels: dict[Source, list[Any] | None] = field(default_factory=dict)
    _columns: dict[Source, dict[Any, Column]] = field(default_factory=dict)
    _layers: dict[tuple[str, Any], dict[Period, tuple[Layer, Pairs, float]]] = field(default_factory=dict)
    _means: dict[tuple[Any, Any], NetworkMeans] = field(default_factory=dict)

    def _cells(self, source: Source) -> pd.Series:
        """Return an attribute as it was given, wave after wave."""
        panel, name = (
            (self.data.actors, source) if isinstance(source, str) else (self.data.panels[source[1]], source[0])
        )
        return pd.concat([wave.node_table[name].iloc[wave.first_mode :] for wave in panel])

    def levels(self, source: Source) -> list[Any] | None:
        """Return the categories of an attribute in the order of their codes, or None if it holds numbers."""
        if source not in self._levels:
            cells = self._cells(source).dropna()
            found = list(pd.factorize(cells, sort=True)[1])
            numeric = pd.to_numeric(cells.astype(object), errors="coerce").notna().all()
            self._levels[source] = None if numeric else [found[k] for k in level_order(cells, found)]
        return self._levels[source]

    def observed(self, source: Source) -> Vector:
        """Return an attribute's numbers or codes, with a row for each wave and NaN where it is missing."""
        cells, levels = self._cells(source).astype(object), self.levels(source)
        numbers = pd.to_numeric(cells) if levels is None else cells.map({level: k for k, level in enumerate(levels)})
        values = numbers.to_numpy(np.float64, na_value=np.nan).reshape(self.data.actors.n_waves, -1)
        if np.isinf(values).any():
            raise InputError(f"The attribute {_name(source)!r} must hold finite numbers. Recode the infinite ones.")
        return values

    def column(self, source: Source, group: Any, numeric: bool = False) -> Column:
        """Return an attribute by the period's nodes. One that must be ``numeric`` may have two categories."""
        name, levels = _name(source), self.levels(source)
        if levels is not None and (source in self.behaviors or (numeric and len(levels) > 2)):
            raise InputError(
                f"The attribute {name!r} must hold finite numbers here, but has {some(levels)}. Recode it"
                + ("." if source in self.behaviors else " to numbers or to two values, or compare them with sameX.")
            )
        if numeric and levels is not None and len(levels) == 2:
            coding = f"{name} counts as 0 for {levels[0]!r} and as 1 for {levels[1]!r}."
            self.notes += [coding] * (coding not in self.notes)
        if source not in self._columns:
            firsts = [period for period in self.periods if period.number == 1]
            places = {period.group: self._places(source, period) for period in firsts}
            prepare = self._behavior if source in self.behaviors else self._covariate
            own = prepare(name, self.observed(source), {group: at for group, (at, _) in places.items()})
            self._columns[source] = {p.group: _widened(own[p.group], places[p.group][1], p.n_nodes) for p in firsts}
        return self._columns[source][group]

    def _places(self, source: Source, period: Period) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return where a group's nodes stand in an attribute's mode, and their numbers in the period."""
        if isinstance(source, str):
            return period.actors, np.arange(period.n_actors)
        data, first_mode = period.networks[source[1]], self.data.panels[source[1]].waves[0].first_mode
        return data.positions[data.receivers] - first_mode, np.flatnonzero(data.receivers)

    def means(self, network: str | None, period: Period) -> NetworkMeans:
        if (network, period.group) not in self._means:
            own = [each.networks[network] for each in self.periods if each.group == period.group]
            self._means[network, period.group] = NetworkMeans(own, period.n_actors)
        return self._means[network, period.group]

    def _covariate(self, name: str, values: Vector, groups: dict[Any, Any]) -> dict[Any, Column]:
        """Only waves that start a period count. Groups share the mean and the range, but not the mean similarity."""
        values = values[:-1]
        known = ~np.isnan(values)
        if not known.any():
            raise InputError(f"The attribute {name!r} has no values before the last wave. Leave it out of the model.")
        mean, low, high = values[known].mean(), values[known].min(), values[known].max()
        if gaps := int((~known).sum() if name in self.data.actors.varying else (~known[0]).sum()):
            self.notes.append(
                f"{name} has {counted(gaps, 'missing value')}. Each stands at the mean in the simulations, matches "
                "no other value, and is left out of the statistics, as in RSiena. Many such gaps weaken sameX, unless "
                "the model has egoPlusAltX of a 0/1 attribute that marks them."
            )
        filled = np.where(known, values, mean)
        return {
            key: Column(filled[:, at], known[:, at], mean, low, high, _mean_similarity(values[:, at], values[:, at]))
            for key, at in groups.items()
        }

    def _behavior(self, name: str, values: Vector, groups: dict[Any, Any]) -> dict[Any, Column]:
        """Each group has its own scale, and the mean is that of the waves' means."""
        _check_behavior(name, values)
        if gaps := int(np.isnan(values).sum()):
            self.notes.append(
                f"{name} has {counted(gaps, 'missing value')}. Each starts from the actor's previous value, or else "
                "the next or the most common one, and is left out of the statistics."
            )
        return {key: _behavior_column(values[:, actors], values) for key, actors in groups.items()}

    def dyadic(self, name: str, network: str | None, period: Period) -> tuple[Layer, Pairs, float]:
        """Return a covariate of a network's pairs with 0 in its gaps, those gaps, and its group's mean."""
        if (name, network) not in self._layers:
            cells = {each: _pair_values(each.networks[network], name) for each in self.periods}
            sums: dict[Any, Any] = {}
            for each, (pairs, values) in cells.items():
                data = each.networks[network]
                own = values[(pairs[:, 0] < each.n_actors) & data.receivers[pairs[:, 1]]]
                sums[each.group] = sums.get(each.group, 0) + np.array(
                    [np.nansum(own), data.n_pairs - np.isnan(own).sum()]
                )
            means = {group: total / max(count, 1) for group, (total, count) in sums.items()}
            self._layers[name, network] = {
                each: (
                    Layer(pairs, np.nan_to_num(values, nan=0.0)),
                    pairs[np.isnan(values)],
                    means[each.group],
                )
                for each, (pairs, values) in cells.items()
            }
        return self._layers[name, network][period]


def _name(source: Source) -> str:
    return source if isinstance(source, str) else source[0]


def _widened(column: Column, numbers: NDArray[np.intp], n: int) -> Column:
    """Give the nodes of other modes the mean."""
    values, known = np.full((len(column.values), n), column.mean), np.ones((len(column.known), n), bool)
    values[:, numbers], known[:, numbers] = column.values, column.known
    return column._replace(values=values, known=known)


def _check_behavior(name: str, values: Vector) -> None:
    seen = np.unique(values[~np.isnan(values)])
    if len(seen) < 2:
        raise InputError(f"The behaviour {name!r} takes fewer than two values, so it cannot change. Leave it out.")
    if (seen % 1).any() or np.abs(seen).max() > 2**31:
        raise InputError(
            f"The behaviour {name!r} changes in steps of 1, so it must hold whole numbers, but has "
            f"{some(seen[seen % 1 != 0] if (seen % 1).any() else seen)}. Recode it to a few ordered values from 0 or 1."
        )
    if np.ptp(seen) > MAX_BEHAVIOR_RANGE:
        raise InputError(
            f"The behaviour {name!r} runs from {seen[0]:g} to {seen[-1]:g}, past the limit of {MAX_BEHAVIOR_RANGE} "
            "steps. Recode it to a few ordered values, and mark any code for a missing value as missing."
        )


def _behavior_column(own: Vector, everyone: Vector) -> Column:
    """A group without any value borrows the scale of the whole panel."""
    known = ~np.isnan(own)
    seen = [row[~np.isnan(row)] for row in (own if known.any() else everyone)]
    pooled, filled = np.concatenate(seen), own.copy()
    for order in (filled, filled[::-1]):
        for earlier, later in pairwise(order):
            np.copyto(later, earlier, where=np.isnan(later))
    for row, values in zip(filled, seen, strict=True):
        levels, counts = np.unique(values if len(values) else pooled, return_counts=True)
        row[np.isnan(row)] = levels[counts.argmax()]
    mean = float(np.mean([values.mean() for values in seen if len(values)]))
    return Column(filled, known, mean, pooled.min(), pooled.max(), _mean_similarity(own[:-1], pooled))


def _mean_similarity(rows: Vector, spanned: Vector) -> float:
    """Return the mean similarity of all pairs within a row, from the sorted values, or 0 if they never differ."""
    distance = pairs = 0.0
    for row in rows:
        ordered = np.sort(row[~np.isnan(row)])
        below = np.arange(1.0, len(ordered))
        distance += np.diff(ordered) @ (below * (len(ordered) - below))
        pairs += below.sum()
    if not pairs or np.nanmin(rows) == np.nanmax(rows):
        return 0.0
    return 1 - distance / pairs / (np.nanmax(spanned) - np.nanmin(spanned))


def _pair_values(data: Transition, name: str) -> tuple[Pairs, Vector]:
    cells = sparse.coo_array(data.wave.covariates[name])
    if np.isinf(cells.data).any():
        raise InputError(f"The covariate {name!r} has infinite values. Recode them.")
    cells = (
        sparse.coo_array((cells.data, tuple(data.before.numbers[np.array(cells.coords)])), (len(data.positions),) * 2)
        .tocsr()
        .tocoo()
    )
    off_diagonal = cells.row != cells.col
    return np.column_stack(cells.coords).astype(np.int32)[off_diagonal], cells.data[off_diagonal].astype(float)
