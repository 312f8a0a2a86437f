"""Draw a pair to tie: by its stratum's odds, or one that closes a two-path, or one that returns a tie."""

from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import common, degree, has, member
from tiewise.engine.prefetch import prefetch
from tiewise.engine.random import below, uniform
from tiewise.engine.record import Floats, Ints, IntTable, Longs, Record
from tiewise.engine.scientific import expit
from tiewise.network.pairs import Pairs
from tiewise.sampling.proposals.base import Proposal
from tiewise.sampling.space import Space
from tiewise.sampling.state import AHEAD, DRAWN, TIES, ChainState, expect, random_member
from tiewise.sampling.target import is_finite
from tiewise.terms.products import search

_LEAST_CHANCE = 1e-3
"""As a share of the density. No stratum is proposed more rarely, since dependent terms may favour its pairs."""
_LAYOUTS = WeakKeyDictionary[Space, tuple[Any, ...]]()
"""What the candidates of all targets in a space have in common."""


class CandidatePairs(Record):
    closing: float
    returning: float
    """The shares of pairs that close a two-path and that return a tie. The rest are drawn by their odds."""
    by_degree: Floats
    """The share that closes, over the ways on from a middle node of each degree."""
    lagging: int
    """Whether the chain's list of ties lags behind its graph, and is right only in how often each node sends."""
    chances: Floats
    """For each stratum, the chance of drawing a given pair of it."""
    members: Ints
    spans: IntTable
    """Sets of pairs to draw from, as in Strata."""
    totals: Floats
    guide: Ints
    """The cumulative chances of the spans, and where to start looking in them."""
    mark_starts: Longs
    mark_heads: Ints
    mark_chances: Floats
    """The space's free marked pairs by tail. Each is also a span by itself, with this chance."""


class CandidateProposal(Proposal):
    """A proposal that starts from a candidate pair."""

    lagging: ClassVar[bool] = False

    @cached_property
    def candidates(self) -> CandidatePairs:
        """No chain writes to them, so all share them."""
        space, theta = self.space, self.target.theta
        return candidate_pairs(space, space.strata.log_odds(theta, False), theta, space.structure, self.lagging)


def candidate_pairs(
    space: Space, lone: Vector, theta: Vector, structure: tuple[float, float], lagging: bool = False
) -> CandidatePairs:
    """Lay out candidates by the strata's log-odds of a ``lone`` tie, and by what ``theta`` adds for marked pairs."""
    strata = space.strata
    if space not in _LAYOUTS:
        marked = space.marked[space.is_free(space.marked)]
        _LAYOUTS[space] = marked, *space.sparse_entries(marked), *_spans(space, marked)
    marked, places, values, spans, span_strata, sizes = _LAYOUTS[space]
    own = lone[strata.of(marked)] + (theta[places] * values).sum(axis=1)
    chances = _tie_chances(np.append(lone, own), np.append(space.sizes, np.ones(len(own))), len(space.free_ties) + 1)
    totals = np.cumsum(chances[span_strata] * sizes)
    total, marks = totals[-1], 4 * len(totals) + 256
    totals = totals / total
    closed, returned = structure
    # The shares follow the data, by curves that mixed fastest on real networks.
    closing = min(0.7 * closed**0.5, 1.2 * closed) * (1 - 0.4 * returned)
    return CandidatePairs(
        closing=closing,
        by_degree=closing / (np.arange(space.net.n_nodes) - (not space.net.directed)).clip(1),
        returning=0.4 * returned,
        chances=chances[: len(lone)] / total,
        members=strata.members,
        spans=spans,
        totals=totals,
        guide=np.searchsorted(totals, np.arange(marks) / marks * (1 - 1e-12)),
        mark_starts=np.searchsorted(marked[:, 0], np.arange(space.net.n_nodes + 1 if len(marked) else 0)),
        mark_heads=marked[:, 1],
        mark_chances=chances[len(lone) :] / total,
        lagging=lagging,
    )


def _spans(space: Space, marked: Pairs) -> tuple[NDArray[Any], ...]:
    """Return the sets of pairs that candidates are drawn from, as in Strata, with their strata and sizes.

    Each marked pair is a further set, of a further stratum.
    """
    strata, listed = space.strata, space.listed_free
    used, lone = np.flatnonzero(space.sizes * space.whole), np.concatenate([listed, marked])
    places = np.argsort(strata.members)[lone] if len(lone) else lone
    return (
        np.concatenate([strata.spans[used], np.insert(places, [1, 2], 1, axis=1)]),
        np.concatenate([used, strata.of(listed), len(strata.sizes) + np.arange(len(marked))]),
        np.append(strata.sizes[used], np.ones(len(lone))),
    )


def _tie_chances(log_odds: Vector, sizes: Vector, ties: int) -> Vector:
    """Return each stratum's chance of a tie by its own odds, shifted so as to give about the observed ties."""
    usual = is_finite(log_odds) & (sizes > 0)
    if not usual.any():
        return np.ones(len(sizes))
    shifted, pairs = log_odds - log_odds[usual].max(), sizes * usual
    for _ in range(4):
        shifted += np.log(min(ties, pairs.sum() / 2) / (expit(shifted) @ pairs))
    return np.maximum(expit(shifted), _LEAST_CHANCE * ties / pairs.sum() * usual)


@inline
def _draw_places(c: ChainState, p: CandidatePairs) -> tuple[Any, Any]:
    """Draw a pair by its odds, and return the places of its ends among the members."""
    u = uniform(c.rng)
    span = np.uint64(p.guide[np.uint64(u * len(p.guide))])
    while p.totals[span] <= u:
        span += np.uint64(1)
    same = np.int64(p.spans[span, 0] == p.spans[span, 2])
    a = p.spans[span, 0] + below(c.rng, np.int64(p.spans[span, 1]))
    b = p.spans[span, 2] + below(c.rng, p.spans[span, 3] - same)
    return a, b + (same & np.int64(b >= a))


@inline
def _members_at(p: CandidatePairs, places: tuple[Any, Any]) -> tuple[Any, Any]:
    return np.int64(p.members[np.uint64(places[0])]), np.int64(p.members[np.uint64(places[1])])


@inner
def _draw_ahead(c: ChainState, p: CandidatePairs) -> tuple[Any, Any]:
    """Pairs that are drawn by their odds owe nothing to the graph, so they can queue while their memory comes."""
    while True:
        c.counters[DRAWN] += 1
        a, b = _draw_places(c, p)
        prefetch(p.members, a)
        prefetch(p.members, b)
        last = np.uint64(c.counters[DRAWN] & (len(c.queue) - 1))
        c.queue[last, 0], c.queue[last, 1] = a, b
        expect(c, _queued(c, p, AHEAD), _queued(c, p, 2 * AHEAD))
        if c.counters[DRAWN] > 3 * AHEAD:
            return _queued(c, p, 3 * AHEAD)


@inline
def _queued(c: ChainState, p: CandidatePairs, age: int) -> tuple[Any, Any]:
    row = np.uint64((c.counters[DRAWN] - age) & (len(c.queue) - 1))
    i, j = _members_at(p, (c.queue[row, 0], c.queue[row, 1]))
    return (i, j) if c.graph.back else (min(i, j), max(i, j))


@inline
def draw_candidate(c: ChainState, p: CandidatePairs, u: float) -> tuple[Any, Any]:
    """Draw a pair within a group, by the way that a uniform ``u`` selects. A failed draw has equal ends."""
    g, count = c.graph, c.counters[TIES]
    i = j = np.int64(0)
    if u >= p.closing + p.returning:
        i, j = _draw_ahead(c, p) if len(c.queue) else _members_at(p, _draw_places(c, p))
    elif count:
        end = below(c.rng, 2 * count)
        side = np.uint64(0 if g.back else end & 1)
        i = np.int64(c.ties[np.uint64(end >> 1), side])
        k = random_member(c, i) if p.lagging else np.int64(c.ties[np.uint64(end >> 1), np.uint64(1) - side])
        others = degree(g, k) - (g.back == 0)
        if u >= p.closing:
            i, j = k, i
        elif others:
            j = member(g, k, below(c.rng, others))
            j = member(g, k, others) if j == i and g.back == 0 else j
        else:
            j = i
    return (i, j) if g.back else (min(i, j), max(i, j))


@inline
def candidate_chance(c: ChainState, p: CandidatePairs, i: int, j: int, stratum: int, present: int) -> float:
    """Return the chance that ``draw_candidate`` draws a pair, in the graph without that pair's tie."""
    g, through_ties = c.graph, 0.0
    if p.closing:
        for place in range(common(g, i, j + g.back)):
            through_ties += p.by_degree[np.uint64(degree(g, np.int64(g.found[place])))]
    if p.returning:
        through_ties += p.returning * has(g, j, i)
    by_odds = p.chances[np.uint64(stratum)]
    if len(p.mark_heads):
        mark = search(p.mark_heads, p.mark_starts[i], p.mark_starts[i + 1], j)
        by_odds += p.mark_chances[mark] if mark >= 0 else 0.0
    return (1 - p.closing - p.returning) * by_odds + through_ties * (1 / max(c.counters[TIES] - present, 1))
