"""Random streams for compiled code: xoshiro256++ (Blackman and Vigna), seeded by NumPy's SeedSequence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.bits import high_product, rotate
from tiewise.engine.compile import inline

Stream = NDArray[np.uint64]


def stream(seed: int, *path: int) -> Stream:
    """Return the stream of one unit of work. Each ``path`` under a seed gives an independent one."""
    return np.random.SeedSequence(seed, spawn_key=path).generate_state(4, np.uint64).astype(np.uint64)


def generator(seed: int, *path: int) -> np.random.Generator:
    """Like :func:`stream`, for code that is not compiled."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


@inline
def bits(rng: Stream) -> Any:
    """Return 64 random bits, and advance the stream in place."""
    a, b, c, d = rng[0], rng[1], rng[2] ^ rng[0], rng[3] ^ rng[1]
    result = rotate(a + rng[3], 23) + a
    rng[0], rng[1], rng[2], rng[3] = a ^ d, b ^ c, c ^ (b << np.uint64(17)), rotate(d, 45)
    return result


@inline
def uniform(rng: Stream) -> float:
    """Return a number in [0, 1)."""
    return np.int64(bits(rng) >> np.uint64(11)) * 2.0**-53


@inline
def below(rng: Stream, bound: int) -> int:
    """Return a whole number in [0, bound), uniform to within bound / 2**64."""
    return high_product(bits(rng), bound)
