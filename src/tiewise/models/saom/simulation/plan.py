"""Everything that the simulator needs for one period, as plain data that can travel to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.effects.algebra import COUNT, ZERO, DataKey, Expr, Node, Op, alter, nodes, option
from tiewise.engine.arrays import Vector
from tiewise.models.saom.data.covariates import Layer
from tiewise.models.saom.data.transitions import Transition
from tiewise.models.saom.objective.dependent import STEP_TURN, DependentVariable
from tiewise.models.saom.objective.scope import EVERYONE, ONES, ZEROS, Scope
from tiewise.models.saom.objective.terms import EffectTerm
from tiewise.models.saom.simulation.partition import CLASS, MARGIN, AlterClasses, partition
from tiewise.models.saom.simulation.program import Assembler, Place, counts_in
from tiewise.models.saom.simulation.state import BOTH_ENDS, COLUMN, INSTRUCTION, NEIGHBOURS, NOBODY, VARIABLE
from tiewise.network.pairs import Pairs, contains, without

_FIRST_LANE = DataKey("first lane")
_ALWAYS_EVERYONE, _NEVER_EVERYONE = 128, 1024
"""Numbers of nodes. Up to the first, a turn is quickest over all of them; past the second, matrices are too large."""
_COST_OF_LISTING = 2
"""An option that must be found and listed costs as much as so many in a row of all nodes."""
_SPARE_MEETINGS = 1.25
"""More would cost as much in turns as it saves in simulations. In a small or dense network, so does any."""


class EndMasks(NamedTuple):
    """The tables of :class:`~tiewise.models.saom.simulation.state.Ending` that leave pairs out."""

    gone: NDArray[np.int32]
    structural: NDArray[np.int32]
    unobserved: NDArray[np.int32]
    at_risk: NDArray[np.int32]
    unanswered: NDArray[np.int32]
    present: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Plan:
    """Parameters and statistics are in the order of the terms. Rows are those of the frame, by where they begin."""

    n_actors: int
    n_nodes: int
    n_parameters: int
    n_statistics: int
    start: list[Pairs]
    variables: dict[DataKey, Vector]
    """In the order of their rows: the networks' degrees, the behaviours, who takes part, then constants."""
    n_changing: int
    """So many of the frame's first rows hold all that changes."""
    events: NDArray[np.float64]
    everyone: bool
    """Whether every node is an option, in order."""
    shape: tuple[int, int]
    """That of the frame."""
    code: NDArray[np.void]
    tables: dict[int, Vector]
    lists: dict[str, Any]
    """Where not everyone is an option, the fields of ``Lists`` that do not change."""
    dependents: Any
    """The table ``Process.variables``, as a record array."""
    columns: NDArray[np.void]
    masks: EndMasks
    ending: tuple[int, int]
    summed: list[tuple[int, int, int, bool]]
    losing: tuple[int, int]
    lost: list[tuple[int, int, int]]
    """The position, column and network of each endowment effect, whose program weighs the ties at risk."""
    losses: Vector

    @property
    def spare_meetings(self) -> float:
        return 1.0 if self.everyone else _SPARE_MEETINGS

    def unmeasured(self) -> "Plan":
        """Return a plan that takes no statistics."""
        return replace(self, summed=[], losses=self.losses[:, :0])

    def unmasked(self) -> "Plan":
        """Return a plan that takes no statistics, and leaves each simulated network as it is."""
        return replace(self.unmeasured(), masks=EndMasks(*(table[:0] for table in self.masks)))


def make_plan(
    scope: Scope,
    dependents: Sequence[DependentVariable],
    terms: Sequence[EffectTerm],
    sums: Sequence[Expr] | None,
    tried: Sequence[EffectTerm] = (),
    exact: bool = False,
) -> Plan:
    """Compile the terms for a period, with their statistics or else with the given ``sums`` over all pairs.

    The ``tried`` terms have statistics, after the others', and no part in any choice. In an ``exact`` plan, an option
    stands only for alters whom no effect tells apart.
    """
    networks = [each.name for each in dependents if each.turn != STEP_TURN]
    paces, choices = ([outputs(scope, each, terms) for each in dependents] for outputs in (_paces, _choice))
    owner, measured = {each.name: each for each in dependents}, [*terms, *tried] if sums is None else []
    summed = dict(enumerate([owner[t.variable].statistic(scope, t) for t in measured] if sums is None else sums))
    endowed = [k for k, term in enumerate(measured) if term.use == "endow" and term.variable in networks]
    lost, losers = [summed.pop(k) for k in endowed], [networks.index(measured[k].variable) for k in endowed]

    changing = [*(key for each in dependents for key in each.state), *(each.active(scope) for each in dependents)]
    changing, classes = list(dict.fromkeys(changing)), _classes(scope, choices[: len(networks)], changing, exact)
    if classes:
        # A tried statistic may count pairs without a tie by their degrees, which then must tell alters apart.
        counted = nodes([expr for k, expr in summed.items() if tried and k >= len(terms)])
        classes.keyed += [x.key for x in counted if x.op == Op.ALTER and x.key in changing]
    radii = [
        _radii(classes if each.turn != STEP_TURN else None, own) for each, own in zip(dependents, choices, strict=True)
    ]
    scope.variables[_FIRST_LANE] = np.ones(1)
    ending = [COUNT, option(_FIRST_LANE), *summed.values()]
    outputs = [*paces, *([*own, *more.values()] for own, more in zip(choices, radii, strict=True)), ending, lost]
    read = [node.key for node in nodes(x for each in outputs for x in each) if node.op >= Op.EGO and node.key]
    keys = list(dict.fromkeys([*changing, ZEROS, ONES, *read, *(classes.variables if classes else [])]))
    counts = max(len(counts_in(each)) for each in outputs) if classes else None
    assembler = Assembler(scope, keys, changing, networks, counts)
    table, columns = _add_turns(assembler, dependents, paces, choices, radii, len(terms))

    def added(places: Sequence[Place]) -> range:
        columns.extend((*place, -1) for place in places)
        return range(len(columns) - len(places), len(columns))

    ends, losing = assembler.add(ending), assembler.add(lost)
    by_alter, by_ego, *statistics = added(ends.outputs)
    data = [scope.period.networks[name] for name in networks]
    return Plan(
        n_actors=scope.period.n_actors,
        n_nodes=scope.period.n_nodes,
        n_parameters=len(terms),
        n_statistics=len(summed) + len(lost),
        start=[each.start for each in data],
        variables={key: scope.variable(key) for key in keys},
        n_changing=assembler.changing_height,
        events=scope.period.events,
        everyone=classes is None,
        shape=(assembler.height, assembler.width),
        code=np.array(assembler.code, INSTRUCTION),
        tables=assembler.tables,
        lists=_lists(assembler, classes, counts) if classes else {},
        dependents=np.array(table, VARIABLE).view(np.recarray),
        masks=(masks := _masks(data, losers)),
        ending=(ends.first, ends.end),
        summed=[
            (k, column, by_alter if expr.by_alter else by_ego, expr.by_alter)
            for (k, expr), column in zip(summed.items(), statistics, strict=True)
        ],
        losing=(losing.first, losing.end),
        lost=list(zip(endowed, added(losing.outputs), losers, strict=True)),
        losses=np.zeros((len(masks.at_risk), max(endowed, default=-1) + 1)),
        columns=np.array(columns, COLUMN),
    )


def _add_turns(
    assembler: Assembler,
    dependents: Sequence[DependentVariable],
    paces: Sequence[Sequence[Expr]],
    choices: Sequence[Sequence[Expr]],
    radii: Sequence[dict[int, Expr]],
    n_terms: int,
) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """Add each variable's programs, and return the rows of ``Process.variables`` and of ``Process.columns``."""
    scope, table, end = assembler.scope, [], 0
    columns: list[tuple[int, ...]] = [()] * (n_terms + len(dependents))
    for k, each in enumerate(dependents):
        pace, choice = assembler.add(paces[k]), assembler.add([*choices[k], *radii[k].values()])
        radius = dict(zip(radii[k], (place.row for place in choice.outputs[len(choices[k]) :]), strict=True))
        sign, permitted, distance, *effects = [(*choice.outputs[j], radius.get(j, -1)) for j in range(len(choices[k]))]
        *rates, movable = [(*place, -1) for place in pace.outputs]
        first, end = end, end + len(rates) + len(effects)
        columns[first:end], columns[n_terms + k] = [*rates, *effects], distance
        columns += [sign, permitted, movable]
        by_class = each.turn != STEP_TURN and not assembler.everyone
        table.append(
            (
                *(each.turn, first, first + len(rates), end),
                *(pace.first, choice.first, choice.after_counts, choice.end),
                *range(len(columns) - 3, len(columns)),
                *(assembler.rows[key] for key in (each.state[0], each.active(scope))),
                *(assembler.matrices.get((DataKey("ties", each.name), backward), 0) for backward in (False, True)),
                *((0, assembler.width) if by_class else each.alters(scope)),
                _reach(each, paces),
                getattr(each, "max_outdegree", None) or scope.period.n_nodes,
            )
        )
    return table, columns


def _paces(scope: Scope, variable: DependentVariable, terms: Sequence[EffectTerm]) -> list[Expr]:
    """Return each rate term's contribution, and then whether ego can move at all.

    Without rate effects no program runs for the rates, and idle turns cost little.
    """
    own = [variable.pace(scope, term) for term in terms if term.variable == variable.name and term.use == "rate"]
    return [*own, variable.movable(scope) if own[1:] else option(ONES)]


def _choice(scope: Scope, variable: DependentVariable, terms: Sequence[EffectTerm]) -> list[Expr]:
    """Return each option's sign, its number of permitted moves, and what it adds to the distance and each effect."""
    effects = [term for term in terms if term.variable == variable.name and term.use != "rate"]
    outputs = [*variable.options(scope), variable.departure(scope), *(variable.contribution(scope, t) for t in effects)]
    return [expr if expr.by_alter or variable.turn == STEP_TURN else expr.apply(Op.EACH) for expr in outputs]


def _radii(classes: AlterClasses | None, choice: Sequence[Expr]) -> dict[int, Expr]:
    """Return, by position, how far a choice's outputs may stray within a class. The second carries the margin."""
    found = {k: classes.radius(expr) for k, expr in enumerate(choice)} if classes and classes.typical else {}
    found = {k: radius for k, radius in found.items() if radius != ZERO}
    return found and {1: alter(MARGIN)} | found


def _classes(
    scope: Scope, choices: Sequence[Sequence[Expr]], changing: Sequence[DataKey], exact: bool
) -> AlterClasses | None:
    """Return the classes of alters, or None where every node is to be an option."""
    outputs = [expr for choice in choices for expr in choice]
    return None if lists_everyone(scope, outputs, changing) else partition(scope, outputs, changing, exact)


def lists_everyone(scope: Scope, choices: Sequence[Expr], changing: Sequence[DataKey]) -> bool:
    """Say whether to weigh every node on a turn, which is quicker than to list many near ones or many classes."""
    n, reached = scope.period.n_nodes, dict[Node, float]()
    if not _ALWAYS_EVERYONE < n <= _NEVER_EVERYONE:
        return n <= _ALWAYS_EVERYONE
    for node in counts_in(choices):
        ends = np.zeros(1) if node.op == Op.SELF else scope.layer(node.key).pairs[:, int(node.op in (Op.NAMING, Op.TO))]
        inputs = nodes(node.operands, outermost=True)
        members = max((n if x.key == EVERYONE else reached.get(x, 1.0) for x in inputs), default=1.0)
        reached[node] = min(members, n) * len(ends) / max(len(np.unique(ends)), 1)
    partition(scope, choices, changing, exact=False)
    return bool(n <= _ALWAYS_EVERYONE + _COST_OF_LISTING * (sum(reached.values()) + scope.variables[CLASS].max()))


def _lists(assembler: Assembler, classes: AlterClasses, n_counted: int | None) -> dict[str, Any]:
    scope, rows = assembler.scope, assembler.rows
    layers = [scope.layer(key).turned(backward) for key, backward in assembler.layers]
    return _layers(layers, scope.period.n_nodes) | {
        "n_counted": n_counted,
        "keyed": [rows[key] for key in classes.keyed],
        "typical": [rows[({EVERYONE: ZEROS} | classes.typical).get(key, key)] for key in rows],
    }


def _reach(variable: DependentVariable, paces: Sequence[Sequence[Expr]]) -> int:
    """Say whose rates can move when a variable changes."""
    reads = {
        node.op
        for each in paces
        for node in nodes(each)
        if node.key in [*variable.state, DataKey("ties", variable.name)]
    }
    return NEIGHBOURS if Op.ALTER in reads else BOTH_ENDS if reads else NOBODY


def _layers(layers: Sequence[Layer], n: int) -> dict[str, NDArray[Any]]:
    offsets = np.cumsum([0, *(len(layer.pairs) for layer in layers)])
    starts = [np.searchsorted(layer.pairs[:, 0], np.arange(n + 1)) for layer in layers]
    return {
        "layer_starts": np.reshape(starts, (-1, n + 1)) + offsets[:-1, None],
        "layer_alters": np.concatenate([np.empty(0, np.int32), *(layer.pairs[:, 1] for layer in layers)]),
        "layer_values": np.concatenate([[], *(np.broadcast_to(layer.values, len(layer.pairs)) for layer in layers)]),
    }


def _masks(networks: Sequence[Transition], endowed: Sequence[int]) -> EndMasks:
    tables = []
    present: list[NDArray[np.bool_]] = []
    for k, data in enumerate(networks):
        at_risk = data.start[~data.after.misses(data.start)][: None if k in endowed else 0]
        held = [
            np.column_stack([pairs, contains(data.forced, pairs)])
            for pairs in (data.structural, without(data.listed_missing, data.structural))
        ]
        unanswered = []
        for seen in (each for each in data.gaps if each.silent.any()):
            sides = range(1 if data.wave.directed else 2)
            unanswered += [(node, side, len(present)) for node in np.flatnonzero(seen.silent) for side in sides]
            present.append(seen.present)
        own = data.gone, *held, at_risk, np.array(unanswered).reshape(-1, 3)
        tables.append([np.column_stack([np.full(len(table), k), table]) for table in own])
    joined = [*map(np.concatenate, zip(*tables, strict=True)), np.reshape(present, (-1, len(data.left_out)))]
    return EndMasks(*(table.astype(np.int32) for table in joined))
