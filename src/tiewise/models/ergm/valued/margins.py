"""The part of a valued model in which pairs are independent: its exact likelihood, and draws from it.

All pairs of a stratum have one distribution of values, so the cost follows the strata and the ties, not the pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from typing import Any

import numpy as np

from tiewise.engine import progress
from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.compile import inline, kernel
from tiewise.engine.record import Floats, FloatTable, Record
from tiewise.engine.scientific import sparse
from tiewise.errors import InputError
from tiewise.estimation.counts import Counts, FormMoments, poisson
from tiewise.models.ergm.valued.design import ValuedDesign
from tiewise.models.ergm.valued.graph import Ties
from tiewise.models.ergm.valued.reference import Reference
from tiewise.models.ergm.valued.terms import SUM
from tiewise.network import pairs as sets
from tiewise.sampling.drawing import MAX_TIES, TOO_DENSE
from tiewise.sampling.space import Space

NEGLIGIBLE = 40.0
"""A falling tail ends where its values are this much less likely than the likeliest, in logs."""
_SLICE = 20_000


class _Values(Record):
    forms: FloatTable
    log_weights: Floats
    settled: int
    """The level from which a distribution that falls cannot rise again."""
    scores: Floats


@dataclass(frozen=True, eq=False)
class Margins:
    design: ValuedDesign
    reference: Reference
    space: Space

    @cached_property
    def log_weights(self) -> Vector:
        return self.reference.log_weights(self.design.levels)

    @cached_property
    def exact(self) -> Mask:
        """The statistics that the strata tell."""
        left_out = [column for term in self.space.strata.left_out for column in term.columns]
        return self.design.independent & ~np.isin(np.arange(len(self.design.names)), left_out)

    @cached_property
    def designs(self) -> list[Any]:
        """For each form, what its statistics gain in each stratum for one unit of the form."""
        strata, form_of = self.space.strata, self.design.form_of
        shape, found = (len(strata.sizes), len(form_of)), []
        for form in range(max(len(self.design.forms), 1)):
            own = form_of[strata.places[0]] == form
            cells = strata.values[:, own].ravel(), strata.places[:, own].ravel(), np.arange(shape[0] + 1) * own.sum()
            rows = sparse.csr_array(cells, shape)
            found.append(rows.toarray() if shape[1] <= 3 * strata.places.shape[1] + 8 else rows)
        return found

    @cached_property
    def _forms(self) -> Vector:
        return self.design.tables.forms if self.design.forms else np.zeros((len(self.design.levels), 1))

    @cached_property
    def settled(self) -> int:
        forms, levels = self.design.forms, self.design.levels
        bends = any(form.growth and form != SUM for form in forms)
        last = max([self.design.net.tie_values.max(initial=0) * bends, *(form.last_jump for form in forms)])
        return len(levels) if self.reference.high is not None else int(min(last + 3, len(levels)))

    def _compiled(self) -> _Values:
        scores = np.empty(len(self.log_weights))
        return _Values(forms=self._forms, log_weights=self.log_weights, settled=self.settled, scores=scores)

    def slopes(self, theta: Vector) -> Vector:
        return np.column_stack([design @ theta for design in self.designs])

    def moments(self, slopes: Vector, floors: Vector | None = None) -> FormMoments:
        if self.reference.name == "Poisson" and self.design.forms == [SUM]:
            return poisson(slopes, floors)
        rows, width = slopes.shape
        found, values = (
            FormMoments(np.empty(rows), np.zeros((rows, width)), np.zeros((rows, width, width))),
            self._compiled(),
        )
        arrays = np.ascontiguousarray(slopes), np.zeros(rows) if floors is None else floors, *found
        for start in range(0, rows, _SLICE):
            progress.check()
            _moments(values, *(array[start : start + _SLICE] for array in arrays))
        return found

    def _log_chances(self, theta: Vector, level: int) -> Vector:
        slopes = self.slopes(theta)
        return self.log_weights[level] + slopes @ self._forms[level] - self.moments(slopes).log_totals

    def tied(self, theta: Vector) -> Vector:
        """Return each stratum's chance of a value other than 0."""
        return -np.expm1(np.minimum(self._log_chances(theta, self.design.zero), 0))

    def overflows(self, theta: Vector) -> bool:
        """Say whether counts reach the last level, which stands for no end."""
        if self.reference.high is not None:
            return False
        used, slopes = self.space.sizes > 0, self.slopes(theta)
        rises = self.log_weights[-1] - self.log_weights[-2] + slopes @ (self._forms[-1] - self._forms[-2]) >= 0
        return bool((rises | (self._log_chances(theta, -1) > -NEGLIGIBLE / 2))[used].any())

    @cached_property
    def observed(self) -> tuple[Mask, Counts]:
        """The strata that have observed free pairs, and those pairs."""
        space, design, strata = self.space, self.design, self.space.strata
        ties = design.ties_of(space.net)[space.is_free(space.net.pairs)]
        missing, levels = space.given_observed(), ties[:, 2] + design.zero
        weights = space.sizes - (missing.sizes if missing else 0)
        totals = np.column_stack([np.bincount(strata.of(ties), x[levels], len(weights)) for x in self._forms.T])
        used, near = weights > 0, np.flatnonzero(np.isfinite(self.log_weights))
        near = near[: max(self.settled, levels.max(initial=0)) + 10]
        related = np.atleast_2d(np.cov((self._forms[near] - self._forms[near[0]]).T))
        steep = np.array([form.growth >= 1 for form in design.forms] or [False])
        constant = float(self.log_weights[levels].sum())
        designs = [rows[np.flatnonzero(used)] for rows in self.designs]
        return used, Counts(
            designs, weights[used].astype(float), totals[used].astype(float), self.moments, related, steep, constant
        )

    def draws(self, theta: Vector, count: int, rng: np.random.Generator) -> Iterator[Ties]:
        """Yield free ties. In a sparse stratum, the distinct pairs of a Poisson sample are a Bernoulli sample."""
        space, strata = self.space, self.space.strata
        slopes, tied = self.slopes(theta), self.tied(theta) * (space.sizes > 0)
        if tied @ strata.sizes > MAX_TIES:
            raise InputError(TOO_DENSE)
        log_totals, dense = self.moments(slopes).log_totals, tied > 0.5
        listed, rates = strata.pairs(dense, space.net.directed), -np.log1p(-tied * ~dense) * strata.sizes
        for _ in range(count):
            scattered = strata.random_pairs(rng.poisson(rates), rng)
            pairs = np.concatenate([scattered, listed[rng.random(len(listed)) < tied[strata.of(listed)]]])
            pairs = sets.without(sets.canonical(pairs, space.net.directed), space.listed)
            rows, levels = strata.of(pairs), np.empty(len(pairs), np.int64)
            shares = rng.random(len(pairs)) * tied[rows]
            _invert(self._compiled(), slopes[rows], log_totals[rows], shares, self.design.zero, levels)
            yield np.column_stack([pairs, levels - self.design.zero]).astype(np.int32)


@inline
def _score(v: _Values, slopes: Vector, row: int, level: int) -> float:
    total = v.log_weights[level]
    for f in range(slopes.shape[1]):
        total += slopes[row, f] * v.forms[level, f]
    return total


@kernel
def _moments(v: _Values, slopes: Vector, floors: Vector, log_totals: Vector, means: Vector, squares: Vector) -> None:
    """Forms are measured from the likeliest value, so that one which cannot vary has a variance of just 0."""
    width = slopes.shape[1]
    for row in range(len(slopes)):
        best, end, total = 0, len(v.scores), 0.0
        for level in range(len(v.scores)):
            v.scores[level] = score = _score(v, slopes, row, level)
            if score > v.scores[best]:
                best = level
            elif level >= v.settled and score < min(v.scores[level - 1], v.scores[best] - NEGLIGIBLE):
                end = level
                break
        for level in range(end):
            weight = exp(v.scores[level] - v.scores[best])
            weight = 1.0 * (weight > floors[row]) if floors[row] else weight
            total += weight
            for f in range(width):
                gap = weight * (v.forms[level, f] - v.forms[best, f])
                means[row, f] += gap
                for g in range(f + 1):
                    squares[row, f, g] += gap * (v.forms[level, g] - v.forms[best, g])
        log_totals[row] = v.scores[best] + log(total)
        for f in range(width):
            for g in range(f + 1):
                squares[row, f, g] = squares[row, g, f] = (
                    squares[row, f, g] - means[row, f] * means[row, g] / total
                ) / total
        for f in range(width):
            means[row, f] = means[row, f] / total + v.forms[best, f]


@kernel
def _invert(v: _Values, slopes: Vector, log_totals: Vector, shares: Vector, zero: int, levels: Any) -> None:
    """Find for each row the level, other than ``zero``, at which the chances add up to its share."""
    for row in range(len(slopes)):
        left, likeliest = shares[row], -1.0
        for level in range(len(v.log_weights)):
            if level != zero:
                chance = exp(_score(v, slopes, row, level) - log_totals[row])
                left -= chance
                if chance > likeliest or left < 0:  # rounding may leave a share that no level takes
                    levels[row], likeliest = level, chance
                if left < 0:
                    break
