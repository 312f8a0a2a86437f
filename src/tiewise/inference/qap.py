"""QAP regression: linear, logistic or Poisson regression on pairs, tested by permuting nodes."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import EstimationError, InputError, choice
from tiewise.estimation.conditioning import Basis
from tiewise.estimation.exact import Solution
from tiewise.estimation.linalg import null_space, refuse_collinear, spread
from tiewise.inference.chance import ChanceTest, share_error
from tiewise.inference.correlation import with_values
from tiewise.inference.partialling import Scores, least_squares, quasi_poisson
from tiewise.inference.shuffle import Shuffler
from tiewise.models.fit import Fit, TableLayout
from tiewise.models.logit import notes
from tiewise.models.logit.covariance import KINDS, Influence, errors_sentence
from tiewise.models.logit.fit import labelled, solve
from tiewise.models.rows import Rows, known_rows
from tiewise.models.scale import Scale
from tiewise.network import Network, analysable
from tiewise.network.pairs import find, keys, orient
from tiewise.results import Summary, Table
from tiewise.results.recipe import data_of, recorded
from tiewise.terms.design import Design, build

_FAMILIES = {
    "binomial": "binomial",
    "logistic": "binomial",
    "gaussian": "gaussian",
    "linear": "gaussian",
    "poisson": "poisson",
}
_KINDS = {"binomial": "logistic", "gaussian": "linear", "poisson": "Poisson"}
_PERMUTED_PAIRS, _PERMUTED_SAMPLE = 1_000_000, 200_000
"""Each permutation visits every row, so past so many pairs the tests take a sample of about this size."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QAPFit(Fit):
    """Coefficients with permutation p-values. ``tests`` holds each tested predictor's null distribution."""

    formula: str
    family: str
    n_pairs: int
    tests: dict[str, ChanceTest]
    r_squared: float | None
    """Of a linear fit."""
    loglik: float | None
    """Of a logistic fit, or a Poisson fit to whole counts, as if pairs were independent."""
    notes: tuple[str, ...] = ()

    @property
    def p_values(self) -> pd.Series:
        """Two-sided permutation tests. The few terms that permutation cannot test have Wald tests."""
        found = super().p_values
        found[list(self.tests)] = [test.p_value for test in self.tests.values()]
        return found

    @property
    def draws(self) -> pd.DataFrame:
        """The permuted statistics."""
        return pd.DataFrame({name: test.draws for name, test in self.tests.items()})

    @property
    def flags(self) -> tuple[str, ...]:
        return ("permutation p-values",)

    @property
    def layout(self) -> TableLayout:
        others = self.words[~self.coef.index.isin(self.tests)]
        plain = "; ".join(others) if len(others) > 1 else "here, the intercept"
        why = (
            f"p-values come from {len(self.draws):,} permutations of the nodes, and not from the estimate over its "
            "standard error, which is a large-sample approximation. So the two can disagree, and then the permutations "
            f"are the test. What cannot be permuted is tested by its standard error: {plain}."
        )
        return TableLayout(figures={} if self.r_squared is None else {"R squared": self.r_squared}, notes=[why])

    def to_frame(self) -> pd.DataFrame:
        permuted = self.coef.index.isin(self.tests)
        errors = share_error(self.p_values, len(self.draws)).where(permuted, 0)
        return super().to_frame().assign(p_mc_error=errors, test=np.where(permuted, "QAP", "Wald"))

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ["formula", "family", "n_pairs", "r_squared", "loglik", "notes"]}
        frame = self.to_frame()
        return (
            super().to_dict()
            | found
            | {"n_draws": len(self.draws), "test": frame["test"], "p_mc_error": frame["p_mc_error"]}
        )

    @property
    def methods(self) -> str:
        kind = _KINDS[self.family]
        return (
            f"A {kind} regression on the pairs was tested by the quadratic assignment procedure with double semi-"
            f"partialling (Dekker et al., 2007), on {len(self.draws):,} permutations. {errors_sentence(self.se_kind)}"
        )

    def scale_of(self, term: str) -> Scale:
        return Scale.of_family(self.family, next(iter(data_of(self)), None))

    def summary(self) -> Summary:
        frame = self.coefficient_table().frame.rename(columns={"p_mc_error": "MC error of p"})
        null, fit = next(iter(self.tests.values())).null, ""
        fit += "" if self.r_squared is None else f"R squared {self.r_squared:.3f}. "
        fit += "" if self.loglik is None else f"Log-likelihood {self.loglik:,.2f}. "
        method = f"Tests are two-sided. Null: {null}"
        blocks: list[Any] = [
            Table(frame, formats={"p": "p", "MC error of p": ".2g"}),
            f"{fit}Standard errors: {self.se_kind}.",
        ]
        title = f"{_KINDS[self.family].capitalize()} QAP regression on {self.n_pairs:,} pairs"
        return Summary(title, [*blocks, method, *self.layout.notes, *self.discrepancies(), *self.notes])


@recorded
def qap(
    net: Network,
    formula: str,
    *,
    family: str = "binomial",
    strata: str | Sequence[str] | None = None,
    draws: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> QAPFit:
    """Regress ties on a formula's predictors, and test each by double semi-partialling.

    Args:
        net: The network. Missing pairs are left out.
        formula: ``edges`` and the predictors, such as ``"edges + nodematch('sex') + absdiff('age')"``.
        family: ``"binomial"`` for logistic regression. Valued ties take ``"gaussian"`` for linear, or ``"poisson"``
            for the log of the mean of counts or amounts, however much they vary.
        strata: Attributes to hold fixed: nodes are permuted only among those that agree on them.
        draws: The number of permutations.
        seed: Fixes the result, on any number of threads. Without one, one is drawn and recorded.
        threads, executor: Where the work runs: on so many threads, by default one for each core, or on any
            ``concurrent.futures.Executor``.

    Returns:
        The fit, whose ``p_values`` come from the permutations. ``tests`` has each predictor's null distribution.

    >>> import tiewise as tw
    >>> fit = tw.qap(tw.datasets.load("sampson").wave(3), "edges + nodematch('group')", seed=1)
    >>> fit.coef.round(2).tolist(), bool(fit.p_values["nodematch.group"] < 0.01)
    ([-2.48, 2.53], True)

    Dekker, Krackhardt and Snijders (2007), Sensitivity of MRQAP tests to collinearity and autocorrelation conditions.
    """
    seed, runner, draws = fix_seed(seed), Runner(threads, executor), whole(draws, "draws")
    family = _FAMILIES[choice(family, "family", _FAMILIES)]
    net, values = (analysable(net), None) if family == "binomial" else with_values(net)
    design, shuffler = build(net, formula, predictors=True), Shuffler.of(net, strata)
    design.require_fixed_decays("a regression")
    if design.offsets.any():
        raise InputError("QAP takes no offsets. Remove them, or use logit.")
    with progress.task("QAP regression"):
        rows = known_rows(design, seed)
        of_values = _poisson if family == "poisson" else _linear
        fields = _logistic(design, rows) if values is None else of_values(design, rows, _response(net, rows, values))
        said = list(notes.on_rows(design, rows, np.isinf(fields["coef"].to_numpy())))
        tested, n_pairs = _testable(design, rows, shuffler), rows.n_pairs
        if (
            net.n_pairs > _PERMUTED_PAIRS
            and (rows := known_rows(design, seed, _PERMUTED_PAIRS, _PERMUTED_SAMPLE)).sampled
        ):
            said.append(
                f"The permutation tests use all ties and {np.count_nonzero(~rows.tied):,} sampled untied pairs."
            )
        response = None if values is None else _response(net, rows, values)
        scores = Scores.of(design, rows, response, tested, counts=family == "poisson")
        drawn = shuffler.apply(scores, len(rows.x) * (1 + len(scores.nulls)), draws, seed, runner)
    null = f"The part of a predictor that the others do not explain is shuffled over the nodes{shuffler.within}."
    names = np.array(design.names, object)
    shared: dict[str, Any] = {"statistic": "studentised score", "null": null, "alternative": "two-sided", "seed": seed}
    shared["methods"] = "The predictor was tested by double semi-partialling (Dekker et al., 2007)."
    tests = {
        name: ChanceTest.of(observed, column, title=f"QAP test of {name}", **shared)
        for name, observed, column in zip(names[tested], scores(shuffler.identity)[0], drawn.T, strict=True)
    }
    return QAPFit(
        **fields,
        se_kind=KINDS["robust"],
        seed=seed,
        formula=formula,
        family=family,
        n_pairs=n_pairs,
        tests=tests,
        notes=tuple(said),
    )


def _response(net: Network, rows: Rows, values: Vector) -> Vector:
    response = np.zeros(len(rows.tied))
    response[rows.tied] = values[find(net.pairs, rows.pairs[rows.tied])]
    return response


def _logistic(design: Design, rows: Rows) -> dict[str, Any]:
    solution, influence = solve(design, rows)
    return _fields(design, solution, influence, solution.loglik)


def _poisson(design: Design, rows: Rows, response: Vector) -> dict[str, Any]:
    if response.min() < 0:
        raise InputError("Poisson regression takes no negative values. Use family='gaussian'.")
    _require_variation(response)
    solution, residuals, variances = quasi_poisson(design, rows, response, np.ones(len(design.names), bool))
    slopes = rows.x @ solution.theta
    loglik = float(rows.weights @ (response * slopes - np.exp(slopes) - gammaln(response + 1)))
    influence = Influence.of(design, rows, solution.free, residuals, variances)
    return _fields(design, solution, influence, None if (response % 1).any() else loglik)


def _require_variation(response: Vector) -> None:
    if not np.ptp(response):
        raise EstimationError("Every pair has the same value, so there is nothing to explain. Check the ties.")


def _fields(design: Design, solution: Solution, influence: Influence, loglik: float | None) -> dict[str, Any]:
    cov, errors = spread(influence.covariance("robust"), solution.free, solution.infinite), np.zeros(len(design.names))
    errors[solution.free] = influence.sampling_errors()
    return labelled(design, solution.coef, cov, errors) | {"loglik": loglik, "r_squared": None}


def _linear(design: Design, rows: Rows, response: Vector) -> dict[str, Any]:
    basis = Basis.of_rows(rows.x)
    x = basis.statistics(rows.x)
    if null_space(x.T @ x).size:
        refuse_collinear(rows.x.T @ rows.x, design.names)
    coef, residuals, variance = least_squares(x, response, rows.weights)
    _require_variation(response)
    free = np.ones(len(coef), bool)
    influence = Influence.of(design, rows, free, residuals / variance, np.full(len(response), 1 / variance))
    total = rows.weights @ (response - np.average(response, weights=rows.weights)) ** 2
    fit = {"r_squared": float(1 - rows.weights @ residuals**2 / total), "loglik": None}
    return labelled(design, basis.coefficients(coef), influence.covariance("robust"), influence.sampling_errors()) | fit


def _testable(design: Design, rows: Rows, shuffler: Shuffler) -> NDArray[np.bool_]:
    """Say which predictors come from outside the network, and differ between pairs that a permutation can exchange."""
    if np.ptp(rows.x, axis=0).all():
        raise InputError("QAP regression needs an intercept. Add edges to the formula.")
    strata = np.repeat(np.arange(len(shuffler.bounds) - 1), np.diff(shuffler.bounds))[np.argsort(shuffler.nodes)]
    block, distinct = pd.factorize(keys(orient(strata[rows.pairs], design.net.directed)))
    example = np.empty(len(distinct), np.int64)
    example[block] = np.arange(len(block))
    tested = design.independent & [(column != column[example][block]).any() for column in rows.x.T]
    if not tested.any():
        raise InputError(
            "Permuting nodes can test none of these terms. Add a predictor, such as nodematch, that varies within "
            "groups and strata; or test dependence between ties with logit or cug_test."
        )
    return tested
