"""A model applied to a panel: its terms, its periods, and where each period's parameters stand among all."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.effects.algebra import Expr
from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.errors import InputError, some, suggest
from tiewise.estimation.moments.covariances import add_up
from tiewise.limits import MAX_RATE
from tiewise.models.saom.data.constraints import constraints_of
from tiewise.models.saom.data.covariates import Covariates
from tiewise.models.saom.data.periods import Period, periods_of
from tiewise.models.saom.data.relations import PanelData, Relations
from tiewise.models.saom.objective.behaviors import BehaviorVariable
from tiewise.models.saom.objective.dependent import STEP_TURN, DependentVariable
from tiewise.models.saom.objective.networks import NetworkVariable
from tiewise.models.saom.objective.scope import Scope
from tiewise.models.saom.objective.terms import EffectTerm, read_terms
from tiewise.models.saom.settings import ByNetwork, by_network, read_behaviors, read_cap, read_model_types
from tiewise.models.saom.simulation.plan import Plan, make_plan
from tiewise.models.saom.simulation.simulator import PeriodDraws, Simulator, State, with_losses

_SCALED = [["avSim"], ["totSim"], ["avAttHigher"], ["avAttLower"]]


class Specification:
    """Inside, ``theta`` holds the parameters with each basic rate on the log scale."""

    def __init__(
        self,
        panel: PanelData,
        network: ByNetwork[str],
        behavior: Mapping[str, str] | None = None,
        max_outdegree: ByNetwork[int] | None = None,
        model_type: ByNetwork[int] | None = None,
    ) -> None:
        self.data = data = Relations.of(panel, network)
        self.behavior, self.periods = read_behaviors(data, behavior), periods_of(data)
        self.network, self.max_outdegree, self.model_type = copy(network), copy(max_outdegree), copy(model_type)
        self.formulas: dict[Any, str] = {**by_network(network, "network", data), **self.behavior}
        self.terms = [term for name, formula in self.formulas.items() for term in read_terms(formula, name, data)]
        self.covariates, self.constraints = (
            Covariates(data, self.periods, list(self.behavior)),
            constraints_of(data, self.periods),
        )
        caps, types = by_network(max_outdegree, "max_outdegree", data), read_model_types(model_type, data)
        self.networks = {
            name: NetworkVariable(
                name, types[name], read_cap(data, name, caps.get(name)), [c for c in self.constraints if name in c[1:]]
            )
            for name in data.modelled
        }
        self.behaviors = {name: BehaviorVariable(name, STEP_TURN, self.covariates) for name in self.behavior}
        self.dependents: dict[Any, DependentVariable] = {**self.networks, **self.behaviors}
        self.parameters: list[tuple[EffectTerm, Period | None]] = [
            (term, period) for term in self.terms for period in ([None] if term.factors else self.periods)
        ]
        places = {parameter: k for k, parameter in enumerate(self.parameters)}
        self.index = np.array([[places[t, None if t.factors else p] for t in self.terms] for p in self.periods])
        """For each period, the position of each term's parameter."""
        self.labels = pd.Index([t.label if p is None else f"{t.label} {p.name}" for t, p in self.parameters])
        self.is_rate = np.array([period is not None for _, period in self.parameters])
        self.plans = [self.plan(period) for period in self.periods]

    @property
    def words(self) -> pd.Series:
        words = [
            t.words if p is None else f"{self.dependents[t.variable].rate_words} in period {p.name}"
            for t, p in self.parameters
        ]
        return pd.Series(words, self.labels, name="meaning")

    @property
    def roles(self) -> pd.Series:
        roles = pd.Series(np.where(self.is_rate, "rate", ""), self.labels, name="role")
        for role, name in product(("selection", "influence"), self.behavior):
            roles[self.playing(role, name)] = role
        return roles

    def plan(
        self,
        period: Period,
        sums: Callable[[Scope], Sequence[Expr]] | None = None,
        tried: Sequence[EffectTerm] = (),
        exact: bool = False,
    ) -> Plan:
        """Compile a period. Given ``sums``, the plan takes those over all pairs in place of its statistics."""
        progress.check()
        scope = Scope(period, self.covariates)
        plan = make_plan(scope, list(self.dependents.values()), self.terms, sums(scope) if sums else None, tried, exact)
        return with_losses(plan, self.observed(period, "observed_start")) if plan.lost else plan

    def with_formulas(self, formulas: Mapping[Any, str]) -> "Specification":
        """Return the specification with other formulas for its dependent variables."""
        network = formulas[None] if None in formulas else {str(name): formulas[name] for name in self.networks}
        behavior = {name: formulas[name] for name in self.behavior}
        return Specification(self.data.source, network, behavior, self.max_outdegree, self.model_type)

    def addressed(self, effect: str) -> tuple[str | None, str]:
        """Split an effect such as ``"alcohol: indeg"`` into its dependent variable and its formula."""
        name = next((name for name in self.formulas if name and effect.startswith(f"{name}:")), None)
        if name is None and len(self.networks) > 1:
            raise InputError(f"Say which variable {effect!r} is for, as in '{self.data.modelled[0]}: {effect}'.")
        return (self.data.modelled[0], effect) if name is None else (name, effect.removeprefix(f"{name}:"))

    def observed(self, period: Period, when: str) -> State:
        """Return the networks' ties that ``when`` names, with the behaviours at that wave and their gaps filled."""
        wave = period.number - when.endswith("start")
        values = [self.covariates.column(name, period.group).values[wave, : period.n_actors] for name in self.behavior]
        ties = [getattr(period.networks[name], when) for name in self.networks]
        return State(ties, np.reshape(values, (len(values), period.n_actors)))

    @cached_property
    def period_targets(self) -> Vector:
        return np.vstack([end.statistics for end in self.observed_ends(self.plans)])

    def observed_ends(self, plans: Sequence[Plan]) -> list[PeriodDraws]:
        """Return the periods' observed ends as if their plans had simulated them."""
        ends = zip(self.periods, plans, strict=True)
        return [Simulator(plan, self.observed(period, "end")).unchanged() for period, plan in ends]

    @property
    def targets(self) -> Vector:
        """The observed statistics as RSiena reports them. It scales a few by minus the range, to no consequence."""
        scaled = [t.use in ("creation", "endow") and [x.name for x in t.factors] in _SCALED for t in self.terms]
        scales = [
            [
                -self.covariates.column(str(t.variable), p.group).range if own else 1
                for t, own in zip(self.terms, scaled, strict=True)
            ]
            for p in self.periods
        ]
        return add_up(self.index, self.period_targets * scales)

    def to_theta(self, coef: Vector) -> Vector:
        with np.errstate(divide="ignore"):
            return np.log(coef, out=np.array(coef, float), where=self.is_rate)

    def to_coef(self, theta: Vector) -> Vector:
        return np.exp(theta, out=theta.copy(), where=self.is_rate)

    def behavior_named(self, name: Any) -> str:
        """Return a behaviour of the model. It need not be named where there is only one."""
        if not self.behavior:
            raise InputError("The model has no behaviour. Fit one, as in behavior={'smoking': 'linear + avAlt'}.")
        if name is None and len(self.behavior) == 1:
            return next(iter(self.behavior))
        if not isinstance(name, str) or name not in self.behavior:
            raise InputError(f"Name one of the model's behaviours, not {name!r}. {suggest(name, self.behavior)}")
        return name

    def network_for(self, attribute: str, network: str | None) -> str | None:
        """Return a network of the model: the one named, or else the only one that has to do with an attribute."""
        if network is not None and network not in self.data.panels:
            raise InputError(
                f"The model has no network {network!r}. {suggest(network, filter(None, self.data.panels))}"
            )
        factors = [(term, factor) for term in self.terms for factor in term.factors if factor.effect.on]
        about = [(t, f) for t, f in factors if attribute in (f.arguments if t.of_network else [t.variable])]
        found = {f.network for t, f in about if f.effect.role} or {f.network for _, f in about} or set(self.networks)
        if network is None and len(found) > 1:
            raise InputError(f"{attribute!r} has to do with {some(sorted(map(str, found)))}. Choose one with network=.")
        return network or found.pop()

    def playing(self, role: str, behavior: str) -> NDArray[np.bool_]:
        """Say which parameters are those of selection on, or influence on, a behaviour."""
        return np.array([term.plays(role, behavior) for term, _ in self.parameters])

    def position(self, label: Any) -> int:
        """Return where a parameter stands. Quotes and spaces in its label do not matter."""
        plain = {_plain(known): k for k, known in enumerate(self.labels)}
        if label in self.labels:
            return int(self.labels.get_loc(label))
        if _plain(label) not in plain:
            raise InputError(f"The model has no parameter {label!r}. {suggest(label, self.labels)}")
        return plain[_plain(label)]

    def given(self, values: Any, option: str) -> Vector:
        """Return the coefficients that a user gives by label, and NaN for the others."""
        if not hasattr(values, "items"):
            raise InputError(f"{option} must map labels to numbers, such as {{'rate 1': 5, 'recip': 2}}.")
        coef = np.full(len(self.labels), np.nan)
        for label, value in values.items():
            k = self.position(label)
            low, high = (0, MAX_RATE) if self.is_rate[k] else (-1e15, 1e15)
            if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not low <= value <= high:
                raise InputError(f"In {option}, {label!r} must be a number from {low:g} to {high:g}, not {value!r}.")
            coef[k] = value
        return coef


def _plain(label: Any) -> str:
    return "".join(c for c in str(label) if c not in "'\" ")
