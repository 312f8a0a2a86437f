"""Where the search for the estimates starts, and the scale on which it moves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.errors import EstimationError
from tiewise.estimation.moments.search import ParameterSpace
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.relations import called
from tiewise.models.saom.objective.dependent import STEP_TURN, DependentVariable
from tiewise.models.saom.simulation.simulator import Simulator
from tiewise.models.saom.specification import Specification

_SURVEYED = 40


class Held(NamedTuple):
    """Coefficients that are not estimated, with NaN for those that are, and the reasons."""

    coef: Vector
    notes: list[str]


def held_by_data(spec: Specification, given: Vector) -> Held:
    """Hold at 0 the rate of a period without change, and the intercept of what only ever rose or only fell."""
    coef, notes = given.copy(), []
    for name, variable in spec.dependents.items():
        changes = {period: variable.changes(period) for period in spec.periods}
        if not any(map(any, changes.values())):
            raise EstimationError(
                f"There is no observed change in {called(name)} in any period, so its dynamics cannot be estimated. "
                + (
                    "Check that the waves differ."
                    if name in spec.networks
                    else "Use it as a covariate, not as a behaviour."
                )
            )
        notes += _on_periods(variable, changes)
        one_way = not any(map(all, changes.values()))
        for k, (term, period) in enumerate(spec.parameters):
            if term.variable != name or not np.isnan(coef[k]):
                continue
            if period is not None and not any(changes[period]):
                coef[k] = 0.0
            elif (
                one_way
                and period is None
                and term.factors[0].name == variable.intercept
                and len(term.factors) == 1
                and term.use == "eval"
            ):
                coef[k] = 0.0
                notes.append(f"{term.label} cannot be told from the rates when change goes one way, and is held at 0.")
    return Held(coef, notes)


def _on_periods(variable: DependentVariable, changes: Mapping[Period, tuple[int, int]]) -> list[str]:
    """Say in which periods a variable did not go both ways, and what follows."""
    fell, rose = map(any, zip(*changes.values(), strict=True))
    found: dict[str, list[str]] = {}
    for period, (falls, rises) in changes.items():
        if falls and rises:
            continue
        if falls or rises:
            said = f"only {'rose' if rises else 'fell'}, so the simulations keep to that"
        elif fell != rose and variable.at_limit(period, rose):
            said = f"could {'rise' if rose else 'fall'} no further, so its rate there has no estimate, and is held at 0"
        else:
            said = "did not change, so its rate there is 0"
        found.setdefault(said, []).append(period.name)
    return [f"In period {', '.join(names)}, {called(variable.name)} {said}." for said, names in found.items()]


def first_guess(spec: Specification) -> Vector:
    """Guess the rates from the amount of change, and the density from the shares of ties made and lost."""
    theta = np.zeros(len(spec.labels))
    for k, (term, period) in enumerate(spec.parameters):
        variable = spec.dependents[term.variable]
        if period is not None:
            theta[k] = np.log(variable.rate_guess(period))
        elif term.label == term.prefix + variable.intercept:
            theta[k] = variable.intercept_guess(spec.periods)
    return theta


def parameter_space(spec: Specification) -> ParameterSpace:
    ceiling = np.log([np.inf if p is None else spec.dependents[t.variable].rate_ceiling(p) for t, p in spec.parameters])
    return ParameterSpace(
        spec.labels, spec.index, spec.is_rate, units(spec), ceiling, spec.periods[0].group is not None
    )


def units(spec: Specification) -> Vector:
    """Return the typical size of each parameter's contributions at the start."""
    squares, counts = np.zeros((2, len(spec.terms)))
    plans = spec.plans[:: 1 + len(spec.plans) // 8]
    for plan in plans:
        simulator, egos = (
            Simulator(plan),
            np.unique(np.linspace(0, plan.n_actors - 1, _SURVEYED // len(plans)).astype(int)),
        )
        for row in plan.dependents:
            rates, effects = range(row.first_rate + 1, row.first_effect), range(row.first_effect, row.end)
            surveyed = simulator.survey((row.first_op, row.end_op), [row.permitted, *effects], egos)
            if row.turn == STEP_TURN:
                surveyed = (np.vstack([each[0, :3], each[1:, :3] - each[1:, 1:2]]) for each in surveyed)
            values = np.hstack(list(surveyed))
            options, everyone = values[1:, values[0] > 0], range(plan.n_actors if rates else 0)
            paces = np.transpose([x[:, 0] for x in simulator.survey((row.first_pace, row.first_op), rates, everyone)])
            for k, values in zip([*rates, *effects], [*paces, *options], strict=True):
                squares[k] += values @ values
                counts[k] += (np.abs(values) > 1e-9 * np.abs(values).max(initial=0)).sum()
    typical = np.empty(len(spec.labels))
    typical[spec.index] = np.sqrt(np.where(counts > 0, squares, 1) / np.maximum(counts, 1))
    return typical
