"""One ERGM for each group, pooled by meta-analysis."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

from tiewise.engine.random import generator
from tiewise.engine.work import Runner, fix_seed
from tiewise.errors import InputError
from tiewise.models.ergm.api import ergm
from tiewise.models.estimates import Estimates
from tiewise.models.meta import MetaAnalysis, fit_each, meta_analysis
from tiewise.network import Network, Panel
from tiewise.terms.custom import with_own_terms


def ergm_by_group(
    net: Network | Panel | Sequence[Network | Panel] | Mapping[Any, Network | Panel],
    formula: str,
    *,
    constraints: str | None = None,
    offset_coef: Any = None,
    taper: bool = False,
    method: str = "mle",
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> MetaAnalysis:
    """Fit :func:`ergm` to each group of a network or a panel, or to each of a list or a dict, and pool the fits.

    The result names each group that could not be fitted, with the reason, and keeps the others' ``fits``.
    """
    seed, runner = fix_seed(seed), Runner(threads, executor)
    groups: Any = net.split() if isinstance(net, Network | Panel) else net
    groups = dict(enumerate(groups, 1)) if isinstance(groups, list | tuple) else groups
    if not isinstance(groups, Mapping) or len(groups) < 2:
        raise InputError("Pooling needs two or more groups: a network with groups, or a list or a dict of networks.")
    model = {"constraints": constraints, "offset_coef": offset_coef, "taper": taper, "method": method}
    seeds = generator(seed).integers(2**31, size=len(groups)).tolist()
    units = {name: (part, formula, own) for (name, part), own in zip(groups.items(), seeds, strict=True)}
    fits = fit_each(with_own_terms(partial(_fit_group, **model)), units, runner)
    return meta_analysis(fits, seed=seed)


def _fit_group(net: Network | Panel, formula: str, seed: int, **model: Any) -> Estimates:
    return ergm(net, formula, seed=seed, threads=1, **model)
