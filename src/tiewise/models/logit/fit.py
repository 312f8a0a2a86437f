"""Fit a logistic regression to the pairs, and use the fit."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.random import generator
from tiewise.engine.scientific import expit
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import EstimationError, InputError, choice
from tiewise.estimation.exact import Solution
from tiewise.estimation.linalg import spread
from tiewise.models import prediction
from tiewise.models.base import Model
from tiewise.models.fit import Fit, require_same_statistics
from tiewise.models.logit import bootstrap, notes
from tiewise.models.logit.covariance import KINDS, Influence, errors_sentence
from tiewise.models.prediction import every_pair
from tiewise.models.random.ergm import ERGM, forecast
from tiewise.models.rows import ALL_PAIRS, Rows, known_rows, read_offsets
from tiewise.network import Layers, Network, Panel
from tiewise.network.pairs import Pairs, union
from tiewise.network.transitions import is_held
from tiewise.results import Summary, Table
from tiewise.results.recipe import recorded
from tiewise.sampling.target import HUGE
from tiewise.terms.data import modelled
from tiewise.terms.definition import TERMS
from tiewise.terms.design import Design, build


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogitFit(Fit, Model):
    """A fitted regression. As a model, it ties each pair independently with its fitted probability.

    >>> import tiewise as tw
    >>> fit = tw.logit(tw.datasets.load("florentine"), "edges")
    >>> fit.odds_ratios()["odds_ratio"].round(3).tolist()
    [0.143]
    """

    network: Network
    formula: str
    theta: Vector
    """The coefficients, with huge ones where ``coef`` is infinite."""
    loglik: float
    """The log-likelihood of independent pairs: a pseudo-likelihood if a predictor comes from the network."""
    n_pairs: int
    """The free pairs whose predictors are known."""
    sampled: bool
    """Whether a sample stood in for the untied pairs."""
    notes: tuple[str, ...] = ()
    replicates: pd.DataFrame | None = None
    """The refits of a bootstrap over waves. Their quantiles are btergm's intervals."""

    odds_ratios = prediction.odds_ratios
    predict = prediction.predict
    probability = prediction.probability
    marginal_effects = prediction.marginal_effects
    forecast = forecast

    @property
    def df(self) -> pd.Series:
        return (
            super().df if self.replicates is None else pd.Series(bootstrap.n_waves(self.network) - 1.0, self.coef.index)
        )

    def can_vary(self, pairs: Pairs) -> Mask:
        return ~is_held(self.network, pairs)

    def log_odds(self, pairs: Pairs, rows: Vector) -> Vector:
        return rows @ self.theta

    def listed_pairs(self) -> None:
        return None

    @cached_property
    def design(self) -> Design:
        design = build(self.network, self.formula, predictors=True)
        require_same_statistics(self.coef, design.names)
        return design

    @property
    def template(self) -> Network:
        return self.network

    @property
    def pseudo(self) -> bool:
        """Whether a predictor comes from the network itself."""
        return not self.design.independent.all()

    @property
    def flags(self) -> tuple[str, ...]:
        return ("pseudo-likelihood",) * self.pseudo + ("sampled pairs",) * self.sampled

    @property
    def description(self) -> str:
        return "Each pair is tied independently, with its probability in the fitted logistic regression."

    def _as_ergm(self) -> Model | None:
        """Return the same distribution as an ERGM, whose sampler needs no list of all pairs, if that is better."""
        usable = self.sampled and not self.pseudo
        return ERGM(self.network, self.formula, self.theta) if usable else None

    def units(self, count: int) -> list[int]:
        return model.units(count) if (model := self._as_ergm()) else super().units(count)

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        if model := self._as_ergm():
            yield from model.draws(count, seed, unit)
            return
        net, rng = self.network, generator(seed, unit)
        pairs = every_pair(net, net.impossible, net.forced)
        pairs, kept = pairs[self.can_vary(pairs)], union(net.forced, net.pairs[~self.can_vary(net.pairs)])
        parts = np.array_split(pairs, 1 + pairs.size * len(self.theta) // ALL_PAIRS)
        chances = expit(np.concatenate([self.design.rows(part) @ self.theta for part in parts]))
        for _ in range(count):
            yield np.concatenate([pairs[rng.random(len(pairs)) < chances], kept])

    def statistics_of(self, ties: Pairs) -> pd.Series:
        """Return a graph's statistics. A predictor that is the change of none is summed over the ties."""
        design = self.design
        values = design.statistics(ties)
        if summed := [
            k
            for k, term in enumerate(design.owners)
            if getattr(TERMS.get((term.inside or term.call).name), "predictor", 0)
        ]:
            values[summed] = design.rows(ties, ties)[:, summed].sum(axis=0)
        return pd.Series(values, design.names)

    def to_frame(self) -> pd.DataFrame:
        return super().to_frame().assign(odds_ratio=self.odds_ratios()["odds_ratio"])

    def to_dict(self) -> dict[str, Any]:
        names = ["formula", "loglik", "pseudo", "n_pairs", "sampled", "notes"]
        return super().to_dict() | {"odds_ratios": self.odds_ratios()} | {name: getattr(self, name) for name in names}

    @property
    def methods(self) -> str:
        said = "A logistic regression on the pairs was fitted by maximum "
        said += "pseudo-likelihood (Wasserman and Pattison, 1996)." if self.pseudo else "likelihood."
        said += " A weighted sample stood in for the untied pairs." * self.sampled
        return f"{said} {errors_sentence(self.se_kind)}"

    def summary(self) -> Summary:
        table = self.coefficient_table()
        table = Table(table.frame.rename(columns={"odds_ratio": "odds ratio"}), formats=table.formats)
        fit = f"Log-{'pseudo-' * self.pseudo}likelihood {self.loglik:,.2f}. Standard errors: {self.se_kind}."
        return Summary(f"Logistic regression on {self.n_pairs:,} pairs", [table, fit, *self.notes])


@recorded
def logit(
    net: Network | Layers[Network] | Panel,
    formula: str,
    *,
    se: str = "robust",
    offset_coef: Any = None,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> LogitFit:
    """Regress ties on the change statistics of a formula's terms, and on predictors such as ``shared_partners``.

    Args:
        net: A network, layers or a Panel. Missing pairs are left out.
        formula: The terms and predictors, such as ``"edges + nodematch('sex')"``.
        se: ``"robust"`` allows for dependence between pairs that share a node. The others are ``"classical"``,
            ``"dyadic"`` (the plain sandwich), ``"jackknife"`` (over nodes) and ``"bootstrap"`` (refits to ``draws``
            networks from the matching ERGM, by default 200; for a Panel, to 500 resamples of its waves).
        draws: The size of a bootstrap.
        offset_coef: The fixed coefficient of each ``offset(...)`` statistic.
        seed: Matters only for the bootstrap, and where the network is so large that untied pairs are sampled.
        threads, executor: Where a bootstrap runs.

    Returns:
        The fit, with ``odds_ratios``, ``predict``, ``marginal_effects`` and ``sample``.

    >>> import tiewise as tw
    >>> tw.logit(tw.datasets.load("sampson").wave(3), "edges + nodematch('group')").coef.round(2).tolist()
    [-2.48, 2.53]

    The dyadic errors follow Aronow, Samii and Assenova (2015), Cluster-robust variance estimation for dyadic data.
    """
    net, seed, runner = modelled(net, formula, pooled=True), fix_seed(seed), Runner(threads, executor)
    se, draws = choice(se, "se", [*KINDS, "bootstrap"]), None if draws is None else whole(draws, "draws", 20)
    if draws is not None and se != "bootstrap":
        raise InputError("draws is the size of a bootstrap. Leave it out, or give se='bootstrap'.")
    design = build(net, formula, predictors=True)
    design.require_fixed_decays("a regression")
    with progress.task("Fitting the regression"):
        rows, start = (
            known_rows(design, seed),
            np.nan_to_num(read_offsets(design, offset_coef), posinf=HUGE, neginf=-HUGE),
        )
        solution, influence = solve(design, rows, start)
        refits = None
        if se == "bootstrap" and bootstrap.n_waves(net):
            refits, cov, kind = bootstrap.over_waves(design, rows, solution, draws or bootstrap.RESAMPLES, seed, runner)
        elif se == "bootstrap":
            cov, kind = bootstrap.covariance(design, formula, solution, draws or bootstrap.DRAWS, seed, runner)
        else:
            cov, kind = influence.covariance(se), KINDS[se]
    coef = np.where(design.offsets & (np.abs(start) == HUGE), np.copysign(np.inf, start), solution.coef)
    errors = np.zeros(len(coef))
    errors[solution.free] = influence.sampling_errors()
    return LogitFit(
        **labelled(design, coef, spread(cov, solution.free, solution.infinite), errors),
        se_kind=kind,
        seed=seed if rows.sampled or se == "bootstrap" else None,
        network=net,
        formula=formula,
        theta=solution.theta,
        loglik=solution.loglik,
        n_pairs=rows.n_pairs,
        sampled=rows.sampled,
        notes=(*net.model_notes, *notes.on_rows(design, rows, solution.infinite), *notes.on_dependence(design)),
        replicates=None if refits is None else pd.DataFrame(refits, columns=np.array(design.names)[solution.free]),
    )


def pseudo_likelihood(data: Any, formula: str, **options: Any) -> LogitFit:
    """Return an ERGM's maximum pseudo-likelihood estimate: the regression on its change statistics alone."""
    build(net := modelled(data, formula, pooled=True), formula)
    if (waves := bootstrap.n_waves(net)) >= bootstrap.ENOUGH_WAVES:
        return logit(net, formula, se="bootstrap", **options)
    fit, said = logit(net, formula, **options), f"A bootstrap over waves needs {bootstrap.ENOUGH_WAVES} modelled waves"
    return replace(fit, notes=(*fit.notes, f"{said}, so it was not used.")) if waves else fit


def solve(design: Design, rows: Rows, start: Vector | None = None) -> tuple[Solution, Influence]:
    """Maximise the likelihood of the rows, and find each one's influence."""
    solution = rows.fit(design.names, start, ~design.offsets)
    odds = rows.x @ solution.theta
    if rows.sampled and solution.infinite.any() and (expit(-odds) == 0).any():
        raise EstimationError(
            "Some predictor picks out so few untied pairs that the sample of them holds none, and its coefficient "
            "cannot be estimated. Remove terms for very small categories, or use tiewise.ergm."
        )
    chances = expit(odds)
    return solution, Influence.of(design, rows, solution.free, rows.tied - chances, chances * expit(-odds))


def labelled(design: Design, coef: Vector, cov: Vector, mc_error: Vector) -> dict[str, Any]:
    """Return the labelled fields of a Fit."""
    names = design.names
    series = {"coef": coef, "mc_error": mc_error, "words": design.words}
    return {"cov": pd.DataFrame(cov, names, names)} | {key: pd.Series(x, names, name=key) for key, x in series.items()}
