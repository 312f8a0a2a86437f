"""What every test against chance shares: how a p-value is counted."""

import numpy as np
from numpy.typing import NDArray

_TOLERANCE = 1e-9


def tail_share(observed: float, draws: NDArray[np.float64], complete: bool = False) -> float:
    """Return the p-value of the upper tail, in which values that differ only by rounding count as ties.

    The observed value counts as one more draw, so the share is never 0. ``complete`` draws list every arrangement,
    and hold the observed one already.
    """
    finite = draws[np.isfinite(draws)]
    slack = _TOLERANCE * np.ptp(finite) + 1e-14 * np.abs(finite).max() if len(finite) else 0.0
    return float((np.count_nonzero(draws >= observed - slack) + (not complete)) / (len(draws) + (not complete)))
