"""Where the search for the estimates starts, and the scale on which it moves."""

from typing import NamedTuple

import numpy as np

from tiewise.errors import EstimationError
from tiewise.models.saom.covariates import Values
from tiewise.models.saom.periods import Period
from tiewise.models.saom.simulator import Simulator
from tiewise.models.saom.specification import Specification
from tiewise.models.saom.state import END, END_OP, FIRST_EFFECT, FIRST_OP, FIRST_RATE, PERMITTED

_SURVEYED = 40


class Held(NamedTuple):
    """Coefficients that are not estimated, with NaN for those that are, and the reasons."""

    coef: Values
    notes: list[str]


def held_by_data(spec: Specification, given: Values) -> Held:
    """Hold at 0 the rate of a period without change, and the intercept of what only ever rose or only fell."""
    coef, notes = given.copy(), []
    for name in spec.formulas:
        what = "the network" if name is None else name
        changes = {period: spec.changes(name, period) for period in spec.periods}
        if not any(map(any, changes.values())):
            raise EstimationError(
                f"There is no observed change in {what} in any period, so its dynamics cannot be estimated. "
                + ("Check that the waves differ." if name is None else "Use it as a covariate, not as a behaviour.")
            )
        for counts, said in [((0, 0), "did not change"), ((0, 1), "only rose"), ((1, 0), "only fell")]:
            if names := [period.name for period, found in changes.items() if tuple(np.sign(found)) == counts]:
                outcome = "the simulations keep to that" if any(counts) else "its rate there is 0"
                notes.append(f"In period {', '.join(names)}, {what} {said}, so {outcome}.")
        one_way = not any(map(all, changes.values()))
        for k, (term, period) in enumerate(spec.parameters):
            if term.behavior != name or not np.isnan(coef[k]):
                continue
            if period is not None and not any(changes[period]):
                coef[k] = 0.0
            elif one_way and term.label.removeprefix(term.prefix) in ("density", "linear"):
                coef[k] = 0.0
                notes.append(f"{term.label} cannot be told from the rates when change goes one way, and is held at 0.")
    return Held(coef, notes)


def first_guess(spec: Specification) -> Values:
    """Guess the rates from the amount of change, and the density from the shares of ties made and lost."""
    theta = np.zeros(len(spec.labels))
    made, lost, kept = np.sum([period.turnover for period in spec.periods], axis=0)
    open_pairs = sum(period.n * (period.n - 1) - len(period.missing) - len(period.blocked) for period in spec.periods)
    for k, (term, period) in enumerate(spec.parameters):
        if period is not None:
            theta[k] = np.log(_rate_guess(spec, term.behavior, period))
        elif term.label == "density":
            making, losing = (made + 0.5) / max(open_pairs - lost - kept, made + 1), (lost + 0.5) / (lost + kept + 1)
            theta[k] = np.log(making / losing) / 2
    return theta


def _rate_guess(spec: Specification, name: str | None, period: Period) -> float:
    if name is None:
        return (0.2 + 2 * sum(spec.changes(None, period))) / period.n
    steps = spec.steps(name, period)
    return 0.1 + 1.5 * float(steps @ steps) / max(len(steps), 1)


def units(spec: Specification) -> Values:
    """Return the typical size of each parameter's contributions, by which steps and divergence are judged."""
    squares, counts = np.zeros((2, len(spec.terms)))
    plans = spec.plans[:: 1 + len(spec.plans) // 8]
    for plan in plans:
        simulator, variables = Simulator(plan), list(plan.variables.values())
        egos = np.unique(np.linspace(0, plan.n - 1, _SURVEYED // len(plans)).astype(int))
        for variable, row in enumerate(plan.dependents):
            rates, effects = range(row[FIRST_RATE], row[FIRST_EFFECT]), range(row[FIRST_EFFECT], row[END])
            rows = [row[PERMITTED], *(plan.columns[k] for k in effects)]
            surveyed = simulator.survey((row[FIRST_OP], row[END_OP]), rows, egos, 3 * bool(variable))
            options = np.hstack([values[1:, values[0] > 0] for _, values in surveyed])
            paces = [variables[plan.columns[k]] + plan.shifts[k] for k in rates]
            for k, values in zip([*rates, *effects], [*paces, *options], strict=True):
                squares[k] += values @ values
                counts[k] += (np.abs(values) > 1e-9 * np.abs(values).max(initial=0)).sum()
    typical = np.empty(len(spec.labels))
    typical[spec.index] = np.sqrt(np.where(counts > 0, squares, 1) / np.maximum(counts, 1))
    return typical
