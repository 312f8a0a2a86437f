"""Set up the records that compiled code works on, with just the parts that a plan needs."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.engine.dispatch import address
from tiewise.engine.graph import empty_graph
from tiewise.engine.lanes import WIDTH, aligned_zeros, padded
from tiewise.models.saom.objective.dependent import CONFIRM
from tiewise.models.saom.simulation import classes, clocks, lists, meetings, ministeps, options, turns
from tiewise.models.saom.simulation.plan import Plan
from tiewise.models.saom.simulation.state import (
    CLASSES,
    FIRST_NEAR,
    PARTS,
    SIZE,
    STRETCH,
    WORD,
    Ending,
    Lists,
    Process,
    TurnOptions,
)
from tiewise.network.pairs import Pairs

_NO_LISTS: Any = SimpleNamespace(address=0)
_EDGES = [(k + 1) / PARTS for k in range(PARTS)]


def make_process(plan: Plan, ties: Sequence[Pairs], values: Sequence[Vector], room: Sequence[Pairs]) -> Process:
    """The process starts from the networks' ``ties`` and the variables' ``values``. Lists get ``room`` for more."""
    (height, width), n, table = plan.shape, plan.n_nodes, np.asarray(plan.dependents)
    frame = aligned_zeros((height + 4) * width).reshape(-1, width)
    for row, own in zip(frame, values, strict=False):
        row[: len(own)] = own
    for first, cells in plan.tables.items():
        frame[first // width :][: len(cells), :n] = cells
    for row, pairs in zip(table, ties if plan.everyone else [], strict=False):
        for first, (i, j) in [(row["sent"] // width, pairs.T), (row["received"] // width, pairs.T[::-1])]:
            frame[first + i, j] = 1
            np.add.at(frame.view(np.int64), (first + n + i // WORD, j), np.int64(1) << i % WORD)
    n_scores = len(table) + plan.n_parameters
    answers = np.zeros(FIRST_NEAR + 1, np.int64)
    answers[SIZE], answers[CLASSES] = n * plan.everyone, 1
    return Process(
        options=TurnOptions(
            n=n,
            frame=frame.ravel(),
            bits=frame.ravel().view(np.int64),
            width=width,
            code=plan.code,
            answers=answers,
            members=np.empty(width, np.int64),
            everyone=plan.everyone,
            lists=_NO_LISTS if plan.everyone else _lists(plan, ties, room),
            follow=0 if plan.everyone else address(lists.follow, TurnOptions, int, int, int),
        ),
        ending=Ending(
            **plan.masks._asdict(),
            losses=plan.losses,
            first_op=plan.ending[0],
            end_op=plan.ending[1],
            summed=np.reshape(plan.summed, (-1, 4)),
            sums=np.zeros(plan.n_statistics),
        ),
        n_actors=plan.n_actors,
        n_networks=len(ties),
        spare_meetings=plan.spare_meetings,
        start=frame[: plan.n_changing, : padded(n)].copy(),
        **_timetable(plan, ties),
        variables=table,
        columns=plan.columns,
        theta=np.zeros(plan.n_parameters),
        rng=np.zeros(4, np.uint64),
        score=np.zeros(n_scores),
        tallies=aligned_zeros(max(n_scores, plan.n_statistics) * WIDTH),
        scratch=height * width,
        weighed=np.zeros((2, plan.n_parameters + 1)),
        found=np.empty(n, np.int64),
        paces=np.zeros((plan.n_parameters, plan.n_actors)),
        rates=np.zeros((len(table), plan.n_actors)),
        totals=np.zeros(len(table)),
        bounds=np.zeros(len(table)),
        loads=np.zeros(plan.n_parameters),
        **_parts(plan),
    )


def _parts(plan: Plan) -> dict[str, int]:
    """Return the addresses of the functions that a plan needs, which compiles them."""
    table, listed, layout = np.asarray(plan.dependents), not plan.everyone, turns if plan.everyone else lists
    parts = {
        "run": (True, options.run, TurnOptions, int, int, int, int, int),
        "choose": (True, turns.choose, Process, int, int),
        "choose_step": (len(table) > len(plan.start), turns.choose_step, Process, int, int),
        "change": (True, layout.change, Process, int, int, int, int),
        "neighbours": (True, layout.neighbours, Process, int, int),
        "set_rate": (True, clocks.set_rate, Process, int, int),
        "adjust_clocks": (table["reach"].any(), clocks.adjust_clocks, Process, int, int),
        "negotiate": (table["turn"].max() >= CONFIRM, meetings.negotiate, Process, int, int),
        "join_and_leave": (len(plan.events), ministeps.join_and_leave, Process, int, int),
        "mask": (any(map(len, plan.masks)), ministeps.mask, Process),
        "choose_by_class": (listed, classes.choose_by_class, Process, int, int),
        "reclassify": (listed, classes.reclassify, TurnOptions, int),
        "restart_lists": (listed, lists.restart, Process),
    }
    return {name: address(*function) if needed else 0 for name, (needed, *function) in parts.items()}  # type: ignore[arg-type]


def _timetable(plan: Plan, ties: Sequence[Pairs]) -> dict[str, Any]:
    """Cut the period at the end of each part, and wherever actors join or leave."""
    own: dict[int, list[tuple[int, ...]]] = {int(node): [] for _, joins, node in plan.events if joins}
    for network, pairs in enumerate(ties if own else []):
        for side in (0, 1):
            for pair in pairs[np.isin(pairs[:, side], list(own))].tolist():
                own[pair[side]].append((network, *pair))
    moments: dict[float, list[tuple[int, ...]]] = {edge: [] for edge in _EDGES}
    for time, joins, node in plan.events.tolist():
        moments.setdefault(time, []).extend([(-1, int(node), int(joins)), *(own[int(node)] if joins else [])])
    stretches, events, last = [], list[tuple[int, ...]](), 0.0
    for time in sorted(moments):
        stretches.append(
            (sum(edge < time for edge in _EDGES), len(events), len(events) + len(moments[time]), time - last)
        )
        events += moments[time]
        last = time
    return {"stretches": np.array(stretches, STRETCH), "events": np.reshape(events, (-1, 3))}


def _lists(plan: Plan, ties: Sequence[Pairs], room: Sequence[Pairs]) -> Lists:
    n = plan.n_nodes
    start_ties, expected = (np.concatenate([pairs + k * n for k, pairs in enumerate(each)]) for each in (ties, room))
    networks = np.arange(len(ties)).repeat(n)
    graph, start = (empty_graph(len(networks), True, expected, networks) for _ in range(2))
    lists.add_ties(start, start_ties)
    # All nodes begin in one class, whose key is none of theirs.
    sizes, members = np.zeros(padded(n) + 2 * WIDTH), np.zeros(n + 1, np.int64)
    sizes[0], members[0] = n, np.bitwise_xor.reduce(np.arange(n))
    return Lists(
        graph=graph,
        start=start,
        **plan.lists,
        first_stand_in=padded(n),
        actor_at=np.arange(plan.shape[1]),
        place_of=np.full(n, -1),
        class_of=np.zeros(n),
        class_keys=np.full(n + 1, np.iinfo(np.int64).min),
        class_sizes=sizes,
        class_members=members,
    )
