"""A distribution over graphs, and the tables from which a chain draws its proposals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tiewise.models.discrete import HUGE, Vector
from tiewise.models.ergm import fringe
from tiewise.models.ergm.constraints import KEPT_DEGREES
from tiewise.models.ergm.moves import exchange_ties, move_ties, toggle_ties
from tiewise.models.ergm.space import Space
from tiewise.models.ergm.state import Chain
from tiewise.network.pairs import Pairs

_MOVES = {"": toggle_ties, "edges": move_ties, **dict.fromkeys(KEPT_DEGREES, exchange_ties)}


@dataclass(frozen=True, eq=False)
class Law:
    """A distribution over a space: log P = theta . g - taper . (g - centre)**2, up to a constant."""

    space: Space
    theta: Vector
    taper: Vector = field(default_factory=lambda: np.zeros(0))
    centre: Vector = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def move(self) -> Callable[[Chain, int], None]:
        """The move for the space. Nodes get their own too if the dyadic terms alone would give next to no ties."""
        space = self.space
        if space.structure[0] and not (space.net.directed or space.constraints.fixed):
            unaided = expit(space.kinds.log_odds(self.theta, False)) @ space.sizes
            if unaided < 0.01 * len(space.free_ties):
                return fringe.toggle_ties_and_fringe
        return _MOVES[space.constraints.fixed]

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The fields of a Chain that its run does not change."""
        space, kinds, n = self.space, self.space.kinds, self.space.net.n_nodes
        lone, back = (kinds.log_odds(self.theta, reciprocal) for reciprocal in (False, True))
        marked = space.marked[space.is_free(space.marked)]
        places, values = space.sparse_entries(marked)
        own = lone[kinds.of(marked)] + (self.theta[places] * values).sum(axis=1)
        members, spans, span_kinds, sizes = _spans(space, marked)
        chances = _tie_chances(
            np.append(lone, own), np.append(space.sizes, np.ones(len(own))), len(space.free_ties) + 1
        )
        totals = np.cumsum(chances[span_kinds] * sizes)
        total, marks = totals[-1], 4 * len(totals) + 256
        totals = totals / total
        closed, returned = space.structure
        return {
            "fixed": len(space.fixed_ties),
            "kept": KEPT_DEGREES.get(space.constraints.fixed, 0),
            "caps": space.constraints.caps,
            "theta": self.theta,
            "taper": self.taper,
            "centre": self.centre,
            "grid": np.where(kinds.open[kinds.grid], kinds.grid, -1),
            "rows": kinds.rows,
            "columns": kinds.columns,
            "kinds": np.column_stack([lone, back, chances[: len(lone)] / total]),
            "places": kinds.places,
            "values": kinds.values,
            "reciprocal": kinds.reciprocal,
            "returns": kinds.reciprocal.any(),
            "only": space.only,
            "list_starts": np.searchsorted(space.listed[:, 0], np.arange(n + 1 if len(space.listed) else 0)),
            "list_heads": space.listed[:, 1],
            "members": members,
            "spans": spans,
            "totals": totals,
            "guide": np.searchsorted(totals, np.arange(marks) / marks * (1 - 1e-12)),
            "mark_starts": np.searchsorted(marked[:, 0], np.arange(n + 1 if len(marked) else 0)),
            "mark_heads": marked[:, 1],
            "mark_chances": chances[len(lone) :] / total,
            "closing": min(0.7 * closed**0.5, 1.2 * closed) * (1 - 0.4 * returned),
            "returning": 0.4 * returned,
            "paces": fringe.paces(2 * len(space.free_ties) / n),
            "sweep": space.sweep,
        }


def _spans(space: Space, marked: Pairs) -> tuple[NDArray[Any], ...]:
    """Return the sets of pairs that proposals are drawn from, as in Kinds: members, spans, kinds and sizes.

    Each marked pair is a further set, of a further kind.
    """
    kinds, listed = space.kinds, space.listed if space.only else marked[:0]
    used, lone = np.flatnonzero(space.sizes * (not space.only)), np.concatenate([listed, marked])
    places = np.argsort(kinds.members)[lone] if len(lone) else lone
    return (
        kinds.members,
        np.concatenate([kinds.spans[used], np.insert(places, [1, 2], 1, axis=1)]),
        np.concatenate([used, kinds.of(listed), len(kinds.sizes) + np.arange(len(marked))]),
        np.append(kinds.sizes[used], np.ones(len(lone))),
    )


def _tie_chances(log_odds: Vector, sizes: Vector, ties: int) -> Vector:
    """Return each kind's chance of a tie by its own odds, shifted so as to give about the observed number of ties."""
    usual = (np.abs(log_odds) < HUGE / 1e3) & (sizes > 0)
    if not usual.any():
        return np.ones(len(sizes))
    shifted, pairs = log_odds - log_odds[usual].max(), sizes * usual
    for _ in range(4):
        shifted += np.log(min(ties, pairs.sum() / 2) / (expit(shifted) @ pairs))
    return np.maximum(expit(shifted), 1e-3 * ties / pairs.sum() * usual)
