"""What a plain fit would take from SciPy, whose import lasts longer than many a fit. The rest loads when it is called.

Modules that only some analyses import take what they need from SciPy itself.
"""

import sys
from math import erfc, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

from tiewise.engine.deferred import Deferred

sparse: Any = Deferred("scipy.sparse")
Sparse = Any
"""A compressed sparse array, in annotations."""
_special: Any = Deferred("scipy.special")
betaln, chdtrc, fdtrc, gammaln, logsumexp, softmax, xlog1py, xlogy = (
    Deferred("scipy.special", name)
    for name in ("betaln", "chdtrc", "fdtrc", "gammaln", "logsumexp", "softmax", "xlog1py", "xlogy")
)
connected_components = Deferred("scipy.sparse.csgraph", "connected_components")
reverse_cuthill_mckee = Deferred("scipy.sparse.csgraph", "reverse_cuthill_mckee")
block_diag = Deferred("scipy.linalg", "block_diag")
normal_quantile = NormalDist().inv_cdf


def is_sparse(matrix: Any) -> bool:
    return "scipy.sparse" in sys.modules and sparse.issparse(matrix)


def comb(counts: Any, sizes: Any) -> Any:
    """Return the ways to choose each of some small ``sizes`` from each of the whole ``counts``."""
    ways = np.ones(np.broadcast(counts, sizes).shape)
    for k in range(np.max(sizes)):
        ways = np.where(np.greater(sizes, k), ways * np.maximum(counts - k, 0) / (k + 1), ways)
    return ways


def expit(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(log_odds)))


def t_quantile(df: Any, chance: float) -> Any:
    """Return a quantile of Student's t, which is the normal's where ``df`` is infinite."""
    return normal_quantile(chance) if np.isposinf(df).all() else _special.stdtrit(df, chance)


def t_tails(df: Any, t: Any) -> Any:
    """Return the chance of a t that is at least as far from 0."""
    if np.isposinf(df).all():
        return np.array([erfc(abs(each) / sqrt(2)) for each in t])
    return 2 * _special.stdtr(df, -np.abs(t))
