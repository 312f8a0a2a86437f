"""A Markov chain that is uniform over the simple graphs with given degrees.

Each tie in turn trades ends with a random tie of its group. Trades alone cannot reverse a directed 3-cycle (Rao, Jana
and Bandyopadhyay, 1996), nor always get round pairs that are closed to ties, so two more moves do that. Every move is
as likely as its undoing, and a refused one counts as a step; so the uniform distribution is the stationary one.
"""

from math import sqrt
from typing import Any

import numpy as np

from tiewise.engine import progress
from tiewise.engine.bits import high_product
from tiewise.engine.compile import inline, inner, kernel
from tiewise.engine.random import Stream, below, bits, stream
from tiewise.engine.record import IntTable, Longs, Record, Words
from tiewise.errors import EstimationError
from tiewise.measures.blocks import fixed_pairs, free_ties
from tiewise.measures.graph import frozen
from tiewise.network import Network
from tiewise.network.pairs import Pairs

_BITSET_NODES = 4096
_LEAST_STEPS = 100
_ROUNDS, _MORE_ROUNDS, _MOST_STEPS = 512, 4096, 200_000_000
_LONGEST_CYCLE = 32
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class _State(Record):
    n: int
    unordered: int
    ties: IntTable
    """The ties that may move, group by group. Where ends have an order, the first ends never move."""
    bounds: Longs
    """Where each group's ties begin."""
    hashed: int
    taken: Words
    """The pairs that cannot get a tie: as a bitset, or if ``hashed`` as a table with linear probing."""


class Chain:
    """The chain, started at a network's ties."""

    def __init__(self, net: Network, rng: Stream) -> None:
        ties, closed, n = free_ties(net), fixed_pairs(net), net.n_nodes
        groups = net.group_codes[ties[:, 0]]
        ties, hashed = ties[np.argsort(groups, kind="stable")], n > _BITSET_NODES
        words = 4 << (len(ties) + len(closed)).bit_length() if hashed else n * n // 64 + 1
        self.state = _State(
            n=n,
            unordered=net.kind == "undirected",
            ties=ties,
            bounds=np.concatenate([[0], np.cumsum(np.bincount(groups))]),
            hashed=hashed,
            taken=np.zeros(words, np.uint64),
        )
        _take(self.state, frozen(np.concatenate([ties, closed])))
        self.rng, self.sweeps = rng, 1 + _LEAST_STEPS // (len(ties) + 1)
        self.cycle = np.empty((_LONGEST_CYCLE + 1, 3), np.int64) if len(closed) else None
        self.rows = _rows(ties, n) if net.directed else None

    @property
    def ties(self) -> Pairs:
        return self.state.ties

    def run(self, rounds: int) -> int:
        """Run some rounds, each of a step for every tie and about 100 at least. Return the number of moves made."""
        moves = 0
        for _ in range(rounds if len(self.ties) else 0):
            progress.check()
            moves += _trade(self.state, self.sweeps, self.rng)
            attempts = self.sweeps * len(self.ties) // 4
            if self.rows is not None:
                moves += _reverse(self.state, self.rows, attempts, self.rng)
            if self.cycle is not None:
                moves += _rotate(self.state, self.cycle, attempts, self.rng)
        return moves


def rounds_to_mix(net: Network) -> int:
    """Measure how many rounds make the chain forget where it began, and return twice that.

    A pilot chain has forgotten by round t if it has made clearly more moves than it has ties out of place, and running
    as long again displaces no more of them than noise would. Twice the rounds leave about the square of that trace.
    """
    chain, start = Chain(net, stream(0)), frozen(free_ties(net))
    moves, moved, t = [0], [0], 1
    while t <= _ROUNDS or (moves[-1] and t <= min(_MORE_ROUNDS, _MOST_STEPS // len(start))):
        while len(moved) <= 2 * t:
            moves.append(moves[-1] + chain.run(1))
            moved.append(_count_gone(chain.state, start))
        noise = sqrt(1 + min(moved[2 * t], len(start) - moved[2 * t]))
        if moves[t] >= 1.5 * max(moved) + 10 and moved[2 * t] - moved[t] <= noise:
            return 2 * t
        t += 1 + t // 4
    if moved[-1] > 10 and moves[-1] < 2 * moved[-1]:
        raise EstimationError(
            "So few trades of ties are possible here, as when nearly all pairs are impossible, that draws with the "
            "same degrees would still resemble the data. Describe the design by groups, or hold only the ties fixed."
        )
    return len(moves) - 1 if moves[-1] else 1


def _rows(ties: Pairs, n: int) -> Any:
    """Return where each node's outgoing ties begin, and how many they are."""
    rows = np.zeros((n, 2), np.int64)
    senders, begins, counts = np.unique(ties[:, 0], return_index=True, return_counts=True)
    rows[senders, 0], rows[senders, 1] = begins, counts
    return rows


@inline
def _ends(s: _State, i: int, j: int) -> Any:
    swapped = s.unordered & (j < i)
    return np.int64(j if swapped else i), np.int64(i if swapped else j)


@inline
def _key(s: _State, i: int, j: int) -> Any:
    i, j = _ends(s, i, j)
    return np.uint64(i * s.n + j)


@inline
def _home(s: _State, key: Any) -> Any:
    return high_product(key * _GOLDEN, len(s.taken))


@inline
def _slot(s: _State, key: Any) -> Any:
    slot = _home(s, key)
    while s.taken[slot] and s.taken[slot] != key:
        slot = (slot + 1) & (len(s.taken) - 1)
    return slot


@inline
def _closed(s: _State, i: int, j: int) -> Any:
    """Say whether a pair is a loop, a tie already, or not free."""
    key = _key(s, i, j)
    if s.hashed:
        return (i == j) | (s.taken[_slot(s, key)] != 0)
    return (i == j) | ((s.taken[key >> np.uint64(6)] >> (key & np.uint64(63))) & np.uint64(1) != 0)


@inline
def _toggle(s: _State, i: int, j: int) -> None:
    key = _key(s, i, j)
    if s.hashed:
        _toggle_hashed(s, key)
    else:
        s.taken[key >> np.uint64(6)] ^= np.uint64(1) << (key & np.uint64(63))


@inner
def _toggle_hashed(s: _State, key: Any) -> None:
    hole, mask = _slot(s, key), len(s.taken) - 1
    if not s.taken[hole]:
        s.taken[hole] = key
        return
    slot = (hole + 1) & mask
    while s.taken[slot]:
        if (slot - _home(s, s.taken[slot])) & mask >= (slot - hole) & mask:
            s.taken[hole], hole = s.taken[slot], slot
        slot = (slot + 1) & mask
    s.taken[hole] = 0


@inline
def _move(s: _State, tie: int, i: int, j: int) -> None:
    _toggle(s, np.int64(s.ties[tie, 0]), np.int64(s.ties[tie, 1]))
    _toggle(s, i, j)
    s.ties[tie, 0], s.ties[tie, 1] = _ends(s, i, j)


@inline
def _pick(s: _State, low: int, count: int, rng: Any) -> Any:
    """Return a random one of some ties, and its ends: in a random order if they have none."""
    word = bits(rng)
    tie, side = low + high_product(word, count), np.int64(word) & s.unordered
    return tie, np.int64(s.ties[tie, side]), np.int64(s.ties[tie, 1 - side])


@kernel
def _take(s: _State, pairs: Any) -> None:
    for pair in range(len(pairs)):
        _toggle(s, np.int64(pairs[pair, 0]), np.int64(pairs[pair, 1]))


@kernel
def _count_gone(s: _State, ties: Any) -> int:
    gone = 0
    for tie in range(len(ties)):
        gone += not _closed(s, np.int64(ties[tie, 0]), np.int64(ties[tie, 1]))
    return gone


@kernel
def _trade(s: _State, sweeps: int, rng: Any) -> int:
    """Turn the ties a-b and c-d into a-d and c-b."""
    moves = 0
    for _ in range(sweeps):
        for group in range(len(s.bounds) - 1):
            low, high = s.bounds[group], s.bounds[group + 1]
            for first in range(low, high):
                a, b = np.int64(s.ties[first, 0]), np.int64(s.ties[first, 1])
                second, c, d = _pick(s, low, high - low, rng)
                if not _closed(s, a, d) | _closed(s, c, b):
                    _move(s, first, a, d)
                    _move(s, second, c, b)
                    moves += 1
    return moves


@kernel
def _reverse(s: _State, rows: Any, attempts: int, rng: Any) -> int:
    """Turn the cycle a-b-c-a into a-c-b-a. Half the attempts are skipped, so that a lone cycle has no period."""
    moves = 0
    for _ in range(attempts):
        first, a, b = _pick(s, np.int64(0), len(s.ties), rng)
        if below(rng, np.int64(2)) or not rows[b, 1]:
            continue
        second, _, c = _pick(s, rows[b, 0], rows[b, 1], rng)
        if not _closed(s, c, a) or _closed(s, a, c) or _closed(s, b, a) or _closed(s, c, b):
            continue
        for third in range(rows[c, 0], rows[c, 0] + rows[c, 1]):
            if s.ties[third, 1] == a:
                _move(s, first, a, c)
                _move(s, second, b, a)
                _move(s, third, c, b)
                moves += 1
    return moves


@kernel
def _rotate(s: _State, cycle: Any, attempts: int, rng: Any) -> int:
    """Hand the second ends of three or more random ties of one group each to the tie before it."""
    moves = 0
    for _ in range(attempts):
        anchor, group, above = below(rng, len(s.ties)), 0, len(s.bounds) - 1
        while above - group > 1:
            middle = (group + above) // 2
            group, above = (middle, above) if s.bounds[middle] <= anchor else (group, middle)
        length, valid = 0, True
        while length < 3 or (length < _LONGEST_CYCLE and below(rng, np.int64(2))):
            tie, i, j = _pick(s, s.bounds[group], s.bounds[above] - s.bounds[group], rng)
            cycle[length, 0], cycle[length, 1], cycle[length, 2] = tie, i, j
            for earlier in range(length):
                valid &= cycle[earlier, 0] != tie
            length += 1
        cycle[length, 2] = cycle[0, 2]
        added = 0
        while valid and added < length and not _closed(s, cycle[added, 1], cycle[added + 1, 2]):
            _toggle(s, cycle[added, 1], cycle[added + 1, 2])
            added += 1
        for k in range(added):
            _toggle(s, cycle[k, 1], cycle[k + 1, 2])
            if added == length:
                _move(s, cycle[k, 0], cycle[k, 1], cycle[k + 1, 2])
        moves += added == length
    return moves
