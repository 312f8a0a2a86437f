"""Estimated decays.

Near a decay a, a curved term is linear in two statistics: its own and the derivative in a. The coefficient of the
derivative, over the term's weight, is the change of decay. So the estimator fits linear models, and moves the decay
between them. Its Newton steps also need the second derivative, which *probes* supply: unweighted copies of the term
at a slightly larger decay.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.models.discrete import Vector
from tiewise.models.ergm import failures
from tiewise.models.ergm.problem import Problem
from tiewise.terms.design import Design
from tiewise.terms.weights import MAX_DECAY

_PROBE = 0.02
_LONGEST_MOVE = 0.4


def with_probes(problem: Problem) -> Problem:
    """Return the problem with two further statistics for each estimated decay, whose coefficients stay 0."""
    design, width = problem.design, len(problem.free)
    if not design.decays:
        return problem
    shifted = design.with_decays({column: decay + _PROBE for column, decay in design.decays.items()})
    probes = [
        replace(term, statistics=replace(term.statistics, decay=None), offset=True, start=width + 2 * k)
        for k, term in enumerate(term for term in shifted.terms if term.statistics.decay is not None)
    ]
    names = "start", "escape", "free", "infinite"
    padded: dict[str, Any] = {name: np.pad(getattr(problem, name), (0, 2 * len(probes))) for name in names}
    return replace(problem, space=replace(problem.space, design=Design(design.net, (*design.terms, *probes))), **padded)


def curvature(decays: dict[int, float], theta: Vector, gap: Vector) -> Vector:
    """Return what each derivative's score gains for each unit of its coefficient, beyond the linear model.

    ``gap`` is the data's statistics less the model's, probes included.
    """
    bends = np.zeros(len(theta))
    for column, probe in zip(decays, range(len(theta) - 2 * len(decays) + 1, len(theta), 2), strict=True):
        bends[column] = (gap[probe] - gap[column]) / _PROBE / theta[column - 1]
    return bends


def decay_changes(problem: Problem, theta: Vector) -> dict[int, float]:
    return {column: theta[column] / theta[column - 1] for column in problem.design.decays if theta[column]}


def move_decays(problem: Problem, theta: Vector, target: Vector) -> tuple[Vector, dict[int, float]]:
    """Go towards a target as far as the decays may move. Return coefficients with none on a derivative, and decays."""
    decays, changes = problem.design.decays, decay_changes(problem, target)
    share = min(1.0, _LONGEST_MOVE / max(map(abs, changes.values())))
    for column, change in changes.items():
        moved = decays[column] + share * change
        if moved > MAX_DECAY / 2 or (moved < 0 and decays[column] < 0.002):
            raise failures.decay_at_limit(problem, column, high=moved > 0)
        if moved < 0:
            share = -0.8 * decays[column] / change
    reached = theta + share * (target - theta)
    reached[list(decays)] = 0
    return reached, {column: decay + share * changes.get(column, 0) for column, decay in decays.items()}
