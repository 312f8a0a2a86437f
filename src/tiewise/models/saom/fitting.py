"""Fit an actor-oriented model to a panel, or to each of its groups."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.work import Runner
from tiewise.errors import InputError, some
from tiewise.estimation.moments.search import estimate
from tiewise.models.checkpoint import CheckpointFile, open_journal
from tiewise.models.meta import MetaAnalysis, pool_groups
from tiewise.models.saom.data.relations import PanelData, checked
from tiewise.models.saom.fit import FEW_ACTORS, SAOMFit
from tiewise.models.saom.questions.score import single_p_values
from tiewise.models.saom.sampler import PeriodSampler
from tiewise.models.saom.settings import ByNetwork
from tiewise.models.saom.specification import Specification
from tiewise.models.saom.start import first_guess, held_by_data, parameter_space
from tiewise.network import Panel
from tiewise.results.recipe import recorded


@recorded
def saom(
    panel: PanelData,
    network: ByNetwork[str] | None = None,
    behavior: Mapping[str, str] | None = None,
    *,
    max_outdegree: ByNetwork[int] | None = None,
    model_type: ByNetwork[int] | None = None,
    fixed: Mapping[str, float] | None = None,
    score_tests: bool = True,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> SAOMFit:
    """Fit a stochastic actor-oriented model (Snijders, 2001; Snijders, Steglich and Schweinberger, 2007).

    Estimation is by the unconditional method of moments, and goes on until fresh simulations confirm convergence.
    The groups of a panel share all parameters but their rates.

    Args:
        panel: Two or more waves of a directed, undirected or two-mode network, or several from ``Panel.combine``.
        network: The network's effects by RSiena's short names, such as ``"density + recip + simX('alcohol')"``, or a
            dict of each network's. By default, ``density``, with ``recip`` where ties are directed.
        behavior: The effects on each behaviour, such as ``{"alcohol": "linear + quad + avAlt"}``.
        max_outdegree: The most ties that an actor could name, or a dict of that by network.
        model_type: How an undirected tie is decided: RSiena's types 2 (the default) to 6, or a dict by network.
        fixed: Coefficients to hold at given values, by label.
        score_tests: Whether influence among fewer than 200 actors gets the p-value of a score test.
        seed: The same seed gives the same fit on any threads or workers.
        threads: How many to use. By default, one for each core.
        executor: Where to simulate instead, such as on a Dask cluster.
        checkpoint: A file in which progress is kept. The same call resumes from it.

    Returns:
        The fit, which can also simulate, and test further effects.

    Example:
        >>> import tiewise as tw
        >>> fit = tw.saom(tw.datasets.load("sampson"), "density + recip", seed=1)
        >>> bool(fit.coef["recip"] > 1)
        True

    Raises:
        EstimationError: If the model is not identified, diverges, or has too little change to go on.
    """
    file = CheckpointFile.of(locals())
    runner = Runner(threads, executor)
    with progress.task("Fitting the actor-oriented model"):
        spec = Specification(
            panel, _usual(checked(panel)) if network is None else network, behavior, max_outdegree, model_type
        )
        held = held_by_data(spec, spec.given({} if fixed is None else fixed, "fixed"))
        if not (wanted := np.isnan(held.coef)).any():
            raise InputError(
                "Every parameter is fixed, so there is nothing to estimate. To simulate, use SAOM.of(...)."
            )
        start = np.where(wanted, first_guess(spec), spec.to_theta(held.coef))
        with open_journal(file, seed) as journal:
            solution = estimate(parameter_space(spec), sampler := PeriodSampler(spec, journal, runner), start, wanted)
        tested = solution.pooled.free & (spec.roles == "influence").to_numpy()
        wanted_tests = score_tests and tested.any() and spec.data.actors.n_nodes < FEW_ACTORS
        p_values = single_p_values(spec, solution, tested, journal.seed, runner) if wanted_tests else None
    free, notes = solution.pooled.free, [*spec.covariates.notes, *(each.note for each in spec.constraints), *held.notes]
    if (wanted & ~free).any():
        notes.append(f"No finite rate explains the change for {some(spec.labels[wanted & ~free], 20)}: held high.")
    coef = np.where(wanted, spec.to_coef(solution.theta), held.coef)
    slope, estimated = np.where(spec.is_rate, coef, 1.0)[free], spec.labels[free]
    cov = pd.DataFrame(solution.pooled.parameter_cov * np.outer(slope, slope), estimated, estimated)
    return SAOMFit.from_spec(
        spec,
        coef=pd.Series(coef, spec.labels, name="coef"),
        cov=cov.reindex(index=spec.labels, columns=spec.labels),
        mc_error=pd.Series(solution.mc_error * slope, estimated, name="mc_error").reindex(spec.labels, fill_value=0.0),
        words=spec.words,
        se_kind="method of moments",
        seed=journal.seed,
        targets=pd.Series(spec.targets, spec.labels, name="target"),
        t_ratios=pd.Series(solution.confirmed.t_ratios, estimated, name="t_ratio").reindex(spec.labels),
        convergence=solution.confirmed.ratio,
        roles=spec.roles,
        n_simulations=sampler.total,
        n_confirming=solution.confirmed.moments.size,
        notes=tuple(notes),
        score_p_values=p_values,
    )


@recorded
def saom_by_group(
    panel: PanelData | Mapping[Any, PanelData],
    network: ByNetwork[str] | None = None,
    behavior: Mapping[str, str] | None = None,
    *,
    max_outdegree: ByNetwork[int] | None = None,
    model_type: ByNetwork[int] | None = None,
    fixed: Mapping[str, float] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> MetaAnalysis:
    """Fit :func:`saom` to each group of a panel, or of a dict of panels, and pool them (Snijders and Baerveldt, 2003).

    Args:
        panel: A panel with groups, or a dict of panels by name.
        network: As for :func:`saom`.
        behavior: As for :func:`saom`.
        max_outdegree: As for :func:`saom`.
        model_type: As for :func:`saom`.
        fixed: As for :func:`saom`.
        seed: The same seed gives the same fits on any threads or workers.
        threads: How many to use. By default, one for each core.
        executor: Where to fit the groups instead.

    Returns:
        The meta-analysis, which names each group that could not be fitted, with the reason, and keeps the ``fits``.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson")
        >>> list(tw.saom_by_group({"early": monks.pick([1, 2]), "late": monks.pick([2, 3])}, seed=1).fits)
        ['early', 'late']
    """
    groups = panel if isinstance(panel, Mapping) else checked(panel).split()
    fit = partial(
        saom,
        network=network,
        behavior=behavior,
        max_outdegree=max_outdegree,
        model_type=model_type,
        fixed=fixed,
        score_tests=False,
    )
    return pool_groups(fit, groups, seed, Runner(threads, executor))


def _usual(data: PanelData) -> ByNetwork[str]:
    def formula(panel: Panel) -> str:
        return "density + recip" if panel.directed else "density"

    return formula(data) if isinstance(data, Panel) else {name: formula(own) for name, own in data.relations.items()}
