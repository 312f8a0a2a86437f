"""Everything that the simulator needs for one period, as plain data that can travel to a worker."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.models.saom.covariates import Layer, Values
from tiewise.models.saom.expression import (
    COUNT,
    EGO,
    ONE,
    OUTDEGREE,
    STEP,
    TIE,
    Expr,
    alter,
    ego,
    layer,
    option,
    positive,
)
from tiewise.models.saom.program import Assembler, Program, counts_in
from tiewise.models.saom.scope import Scope
from tiewise.models.saom.state import Op
from tiewise.models.saom.statistics import BehaviorStatistics
from tiewise.models.saom.terms import Term
from tiewise.network.pairs import Pairs, contains, no_pairs, without

EVERYONE_UP_TO = 64
"""Up to this many actors, a row of the network fits one machine word, and listing every alter is quickest."""


class Rules(NamedTuple):
    """What actors may do in a period."""

    max_outdegree: int | None
    directions: dict[str | None, tuple[bool, bool]]
    """Whether each dependent variable may fall, and whether it may rise."""


class Masks(NamedTuple):
    """The arrays of :class:`~tiewise.models.saom.state.Ending` that leave pairs out."""

    gone: NDArray[np.int32]
    structural: NDArray[np.int32]
    unobserved: NDArray[np.int32]
    at_risk: Pairs


@dataclass(frozen=True, eq=False)
class Plan:
    """Parameters and statistics are in the order of the terms. Rows are those of the frame."""

    n: int
    start: Pairs
    variables: dict[Hashable, Values]
    """In the order of their rows: the two degrees, the behaviours, then what does not change."""
    layers: list[Layer]
    programs: Assembler
    keyed: list[int]
    dependents: NDArray[np.int64]
    """The table ``Process.variables``."""
    columns: list[int]
    shifts: list[float]
    masks: Masks
    ending: Program
    summed: list[tuple[int, int]]
    """The position and the row of each statistic that is summed over pairs."""
    count_row: int
    losing: Program
    lost: list[tuple[int, int]]
    """The same for each endowment effect, whose program gives the weights of the ties at risk."""
    losses: Values
    behaviors: list[BehaviorStatistics]
    n_statistics: int

    def unmeasured(self) -> "Plan":
        """Return a plan that takes no statistics."""
        return replace(self, summed=[], behaviors=[])

    def unmasked(self) -> "Plan":
        """Return a plan that takes no statistics, and leaves each simulated network as it is."""
        none = np.empty((0, 3), np.int32)
        return replace(self.unmeasured(), masks=Masks(none[:, 0], none, none, no_pairs()))


def make_plan(scope: Scope, terms: Sequence[Term], rules: Rules, sums: Sequence[Expr] | None = None) -> Plan:
    """Compile the terms for a period, with their statistics or else with the given ``sums`` over all pairs."""
    names = list(rules.directions)
    contributions = [scope.contribution(term) for term in terms]
    own = {name: [k for k, term in enumerate(terms) if term.behavior == name] for name in names}
    effects = {name: [k for k in own[name] if terms[k].use != "rate"] for name in names}
    steps = [[*_moves(scope, name, rules), *(contributions[k] for k in effects[name])] for name in names]
    summed, lost, behaviors = _statistics(scope, terms) if sums is None else (dict(enumerate(sums)), {}, [])
    keyed = _classify(scope, steps[0], 1 + len(names))

    outputs = [*steps, [COUNT, *summed.values()], list(lost.values())]
    rows = {key: row for row, key in enumerate(scope.variables)}
    programs = Assembler(rows, max(len(counts_in(each)) for each in outputs), scope.period.n <= EVERYONE_UP_TO)
    *turns, (ending, (count_row, *summed_rows)), (losing, lost_rows) = map(programs.add, outputs)
    columns, dependents = [], []
    for name, (program, (sign, permitted, *effect_rows)) in zip(names, turns, strict=True):
        columns += [rows[contributions[k].terms[0][0].key] for k in own[name] if k not in effects[name]] + effect_rows
        bounds = own[name][0], len(columns) - len(effect_rows), len(columns)
        dependents.append([*bounds, *program, sign, permitted, rows.get(("now", name), 0)])
    masks = _masks(scope, bool(lost))
    return Plan(
        n=scope.period.n,
        start=scope.period.start,
        variables=scope.variables,
        layers=[scope.layers[key] for key in programs.layers],
        programs=programs,
        keyed=[rows[key] for key in keyed],
        dependents=np.array(dependents),
        columns=columns,
        shifts=[contribution.shift for contribution in contributions],
        masks=masks,
        ending=ending,
        summed=list(zip(summed, summed_rows, strict=True)),
        count_row=count_row,
        losing=losing,
        lost=list(zip(lost, lost_rows, strict=True)),
        losses=np.zeros((len(masks.at_risk), len(own[None]))),
        behaviors=behaviors,
        n_statistics=len(terms if sums is None else sums),
    )


def _statistics(
    scope: Scope, terms: Sequence[Term]
) -> tuple[dict[int, Expr], dict[int, Expr], list[BehaviorStatistics]]:
    """Return the statistics that are summed over pairs, those of lost ties, and those of the behaviours."""
    network = {k: scope.network_statistic(term) for k, term in enumerate(terms) if term.behavior is None}
    lost = {k: network.pop(k) for k in list(network) if terms[k].use == "endow"}
    return network, lost, [BehaviorStatistics.of(scope, name, terms) for name in scope.covariates.behaviors]


def _moves(scope: Scope, name: str | None, rules: Rules) -> tuple[Expr, Expr]:
    """Return the sign that each option gives to the contributions, and how many permitted moves it stands for."""
    fall, rise = rules.directions[name]
    if name is not None:
        column = scope.column(name)
        scope.variables["allowed", name] = np.array([fall, 1, rise], float)
        allowed, reached = option(("allowed", name)), ego(("now", name)) + STEP
        inside = positive((column.high - column.low + 1) / 2 - abs(reached - (column.high + column.low) / 2))
        return allowed, allowed * inside
    room = ONE if rules.max_outdegree is None else positive(rules.max_outdegree - OUTDEGREE)
    permitted = COUNT * (1 - TIE * float(not fall) - (1 - TIE - EGO) * (1 - room * float(rise)))
    if len(scope.period.before.absent):
        permitted *= alter("present")
    if len(scope.period.blocked):
        permitted *= 1 - layer("blocked")
    return 1 - 2 * TIE - EGO, permitted


def _classify(scope: Scope, step: Sequence[Expr], n_changing: int) -> list[Hashable]:
    """Return the variables that tell alters apart, with those that never change folded into one."""
    read = dict.fromkeys(node.key for expr in step for node in expr.nodes() if node.op == Op.ALTER)
    changing = list(scope.variables)[:n_changing]
    constant = np.column_stack([scope.variables[key] for key in ["zero", *read] if key not in changing])
    scope.variables["class"] = np.unique(constant, axis=0, return_inverse=True)[1].astype(float)
    return ["class", *(key for key in read if key in changing)]


def _masks(scope: Scope, endowed: bool) -> Masks:
    period = scope.period

    def valued(pairs: Pairs) -> Any:
        return np.column_stack([pairs, contains(period.forced, pairs)]).astype(np.int32)

    at_risk = without(period.start, period.after.missing) if endowed else no_pairs()
    return Masks(period.gone, valued(period.structural), valued(without(period.missing, period.structural)), at_risk)
