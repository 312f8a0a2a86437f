"""The time from one wave to the next in one group.

A period numbers its nodes by itself: the group's actors, then every second mode. Two networks whose second modes
have a label in common share that node.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.models.saom.data.observations import Observation
from tiewise.models.saom.data.relations import Relations
from tiewise.models.saom.data.transitions import Transition
from tiewise.network import Panel
from tiewise.network.pairs import no_pairs, union
from tiewise.network.stays import Stays, joined

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Period:
    group: Any
    """The group's name, or None in a panel without groups."""
    number: int
    """Counted from 1, as is the wave that it starts from."""
    actors: Positions
    """The group's positions among all actors."""
    n_nodes: int
    networks: dict[Any, Transition]
    timed: NDArray[np.bool_]
    """The nodes whose times of joining and leaving are known."""
    stays: Stays
    """Those nodes' stays, in the period's time from 0 to 1."""

    @property
    def n_actors(self) -> int:
        return len(self.actors)

    @property
    def name(self) -> str:
        return f"{self.number}" if self.group is None else f"{self.number} (group {self.group})"

    def there(self, present: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Say who takes part as the period begins, given who of those without times does."""
        early = np.isin(np.arange(self.n_nodes), self.stays[self.stays[:, 1] == 0, 0])
        return np.where(self.timed, early, present).astype(float)

    @property
    def events(self) -> NDArray[np.float64]:
        """Rows of a time, 1 for joining or 0 for leaving, and a node. Whoever is not there at first leaves at 0."""
        away = np.flatnonzero(self.there(np.ones(self.n_nodes, bool)) == 0)
        joins, leaves = self.stays[self.stays[:, 1] > 0], self.stays[self.stays[:, 2] < 1]
        parts = [(0.0 * away, 0, away), (leaves[:, 2], 0, leaves[:, 0]), (joins[:, 1], 1, joins[:, 0])]
        return joined([np.column_stack(np.broadcast_arrays(*part)) for part in parts])


def periods_of(data: Relations) -> list[Period]:
    """Return the periods of each group in turn."""
    groups = {name: _groups(panel) for name, panel in data.panels.items()}
    return [
        period
        for group in next(iter(groups.values()))
        for period in _periods(group, {name: parts[group] for name, parts in groups.items()})
    ]


def _groups(panel: Panel) -> dict[Any, tuple[Panel, Positions]]:
    first = panel.waves[0]
    parts = {None: panel} if first.group is None else panel.split()
    members = np.split(np.argsort(first.group_codes, kind="stable"), np.cumsum(np.bincount(first.group_codes)))
    return {group: (part, positions) for (group, part), positions in zip(parts.items(), members, strict=False)}


def _periods(group: Any, parts: dict[Any, tuple[Panel, Positions]]) -> Iterator[Period]:
    first, members = next(iter(parts.values()))
    n_actors, second, numbers = first.waves[0].first_mode or first.n_nodes, dict[Any, int](), {}
    for name, (panel, _) in parts.items():
        own = [second.setdefault(label, n_actors + len(second)) for label in panel.labels[n_actors:]]
        numbers[name] = np.array([*range(n_actors), *own])
    n = n_actors + len(second)

    def renumbered(stays: dict[Any, Stays]) -> Stays:
        rows = [np.column_stack([numbers[name][own[:, 0].astype(int)], own[:, 1:]]) for name, own in stays.items()]
        return np.unique(joined(rows), axis=0)

    timed = np.isin(np.arange(n), renumbered({name: panel.stays for name, (panel, _) in parts.items()})[:, 0])
    waves = {name: [Observation(wave, numbers[name], n) for wave in panel] for name, (panel, _) in parts.items()}
    filled = {name: _filled(observed, timed) for name, observed in waves.items()}
    for k in range(1, len(first)):
        stays = renumbered(
            {name: panel.stays_in(k) for name, (panel, _) in parts.items() if timed.any()} or {name: first.stays}
        )
        stays, networks = stays[timed[stays[:, 0].astype(int)]], {}
        ended = np.isin(np.arange(n), stays[stays[:, 2] == 1, 0])
        for name, (_, members_of_relation) in parts.items():
            (before, after), positions = waves[name][k - 1 : k + 1], np.zeros(n, np.intp)
            positions[numbers[name]] = members_of_relation
            # Whoever joins at the very moment of a wave has had no time to make the ties that it shows.
            left_out = np.where(timed, after.present & ~ended, ~(before.present & after.present))
            ends = before, after, filled[name][k], filled[name][k + 1], left_out, timed & ~after.present
            networks[name] = Transition(positions, *ends)
        yield Period(group, k, members[:n_actors], n, networks, timed, stays)


def _filled(waves: list[Observation], timed: NDArray[np.bool_]) -> list[NDArray[np.int32]]:
    """Return each wave's ties, from position 1, with the last known state of missing pairs and of leavers' pairs."""
    filled = [no_pairs()]
    for wave in waves:
        last = filled[-1]
        filled.append(union(wave.pairs, last[wave.misses(last) | (timed & ~wave.present)[last].any(axis=1)]))
    return filled
