"""Whether one model is a special case of another, judged by their change statistics and not by their labels."""

import re
from typing import Any

import numpy as np

from tiewise.models.discrete import Mask, Vector, null_space
from tiewise.models.logit.rows import regression_rows
from tiewise.terms.design import Design

_PAIRS = 100_000


def is_nested(small: Any, large: Any) -> bool:
    """Say whether some coefficients of ``large`` give each law of ``small``. Both are fits with a ``design``."""
    if _barred(small) != _barred(large):
        return False
    pairs = np.concatenate([regression_rows(fit.design, 0, _PAIRS, _PAIRS).pairs for fit in (small, large)])
    curved = {_family(large.design.names[column]) for column in large.design.decays}
    if not {_family(small.design.names[column]) for column in small.design.decays} <= curved:
        return False
    (inner, inner_offset), (outer, outer_offset) = (_columns(fit, pairs, curved) for fit in (small, large))
    covered = [_family(name) for name in small.design.names if ".fixed." in name and _family(name) in curved]
    return len(set(covered)) == len(covered) and _rank(outer, inner, inner_offset - outer_offset) == _rank(outer)


def _barred(fit: Any) -> dict[str, float]:
    return fit.coef[fit.design.offsets & np.isinf(fit.coef)].to_dict()


def _family(name: str) -> str:
    """Return what a geometrically weighted term's labels share, whether its decay is fixed or estimated."""
    return re.sub(r"^N\(1\)~|\.fixed\.[\d.]+$|\.decay$", "", name).replace("degree", "deg")


def _columns(fit: Any, pairs: Any, curved: set[str]) -> tuple[Vector, Vector]:
    """Return the changes of the estimated statistics, but for the ``curved`` families, and the offsets' log-odds."""
    design: Design = fit.design
    rows, finite = design.rows(pairs), design.offsets & np.isfinite(fit.coef.to_numpy())
    kept: Mask = ~design.offsets & [_family(name) not in curved for name in design.names]
    return rows[:, kept], rows[:, finite] @ fit.coef.to_numpy()[finite]


def _rank(*blocks: Vector) -> int:
    columns = np.column_stack(blocks)
    return columns.shape[1] - null_space(columns.T @ columns).shape[1]
