"""Compare fits by their likelihoods, where those are comparable."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.estimation.bridge import TOLERANCE
from tiewise.models.ergm.api import ergm
from tiewise.models.likelihood import LikelihoodFit
from tiewise.models.logit import LogitFit
from tiewise.models.random.bernoulli import Bernoulli
from tiewise.models.wald import CoefficientTest
from tiewise.results import Result, Summary, Table

_FINE_ERROR = 0.07
"""In each log-likelihood of a borderline test. The statistic's is then 0.2, which moves a p of 0.05 by 0.006."""
_CRITERIA = {
    "aic": "information criteria (Akaike, 1974; Schwarz, 1978)",
    "waic": "WAIC (Watanabe, 2010)",
    "description_length": "description length (Peixoto, 2017)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Fits side by side, in the order given. A lower AIC or BIC is better."""

    table: pd.DataFrame
    """For each fit: its formula, parameters, loglik, mc_error, aic, bic, and delta_aic from the best."""
    tests: dict[str, CoefficientTest]
    """A likelihood-ratio test for each two neighbours of which one is a special case of the other."""
    notes: tuple[str, ...] = ()
    criterion: str = "aic"
    """What ranks the fits. Latent models have a ``waic`` and block models a ``description_length``, with its error."""

    @property
    def best(self) -> str:
        """The fit with the lowest AIC, or other criterion."""
        return str(self.table[self.criterion].idxmin())

    @property
    def level_with_best(self) -> list[str]:
        """The other fits that Monte Carlo error alone could put first."""
        errors = np.hypot(self.table["mc_error"], self.table.loc[self.best, "mc_error"])
        errors *= 2 if "loglik" in self.table else 1
        return list(self.table.index[self.table[f"delta_{self.criterion}"] <= 2 * errors + 1e-6].drop(self.best))

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def to_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ["table", "criterion", "best", "level_with_best", "tests", "notes"]
        }

    @property
    def methods(self) -> str:
        return f"Models were ranked by {_CRITERIA[self.criterion]}."

    def summary(self) -> Summary:
        titles = {"loglik": "log-likelihood", "mc_error": "MC error", "aic": "AIC", "bic": "BIC", "delta_aic": "ΔAIC"}
        titles |= {"waic": "WAIC", "delta_waic": "ΔWAIC", "description_length": "description length"}
        titles |= {"delta_description_length": "Δ length"}
        frame = self.table.drop(columns="formula").rename(columns=titles)
        formulas = [f"{name}: {formula}" for name, formula in self.table["formula"].items()]
        blocks: list[Any] = [*formulas, Table(frame, formats=dict.fromkeys(titles.values(), ".2f"))]
        verdict = f"The lowest {titles[self.criterion]} is that of {self.best}"
        if self.level_with_best:
            verdict += f", but within Monte Carlo error it is level with {' and '.join(self.level_with_best)}"
        blocks.append(f"{verdict}. That ranks these models only, and does not show that any of them fits.")
        if self.tests:
            tests = pd.concat([test.to_frame() for test in self.tests.values()]).set_axis(list(self.tests))
            blocks.append(Table(tests.rename(columns=titles), "Likelihood-ratio tests", {"p": "p"}))
        unsure = [f"{name} is borderline within Monte Carlo error." for name, x in self.tests.items() if x.borderline]
        cautions = dict.fromkeys(note for test in self.tests.values() for note in test.notes)
        return Summary("Comparison of models", [*blocks, *unsure, *cautions, *self.notes])


def compare(
    *fits: Any, mc_error: float | None = None, threads: int | None = None, executor: Executor | None = None
) -> Comparison:
    """Rank fits of the same data by AIC and BIC, and test neighbours that are nested.

    Likelihoods that are not comparable are refused: those of different data or constraints, of tapered fits, and
    pseudo-likelihoods. Any that are not yet known are simulated. Latent models are ranked among themselves by WAIC,
    and block models by description length.

    Args:
        fits: Two or more: one by one, as a list, or as a dict by name.
        mc_error: The Monte Carlo error to reach in each log-likelihood.
        threads, executor: Where the simulations run.

    Returns:
        The ``table`` of criteria, the ``best`` fit's name, and the likelihood-ratio ``tests``.

    >>> import tiewise as tw
    >>> monks = tw.datasets.load("sampson").wave(3)
    >>> tw.compare({formula: tw.ergm(monks, formula) for formula in ("edges", "edges + mutual")}).best
    'edges + mutual'

    Akaike (1974), A new look at the statistical model identification; Schwarz (1978), Estimating the dimension of a
    model.
    """
    given = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple) else fits
    names = list(map(str, given)) if isinstance(given, Mapping) else [f"model {k + 1}" for k in range(len(given))]
    if len(set(names)) < max(len(names), 2):
        raise InputError("Give two or more fits to compare, and no name twice.")
    models = dict(zip(names, given.values() if isinstance(given, Mapping) else given, strict=True))
    if any(hasattr(fit, "criterion") for fit in models.values()):
        return _by_own_criterion(models)
    models = _comparable(models)
    for fit in models.values():
        fit.compute_loglik(mc_error, threads=threads, executor=executor)
    tests = {}
    for neighbours in pairwise(names):
        small, large = sorted(neighbours, key=lambda name: models[name].n_parameters)
        if _nested(models[small], models[large]):
            tests[f"{small} against {large}"] = _ratio_test(models[small], models[large], threads, executor)
    columns = {"parameters": "n_parameters", "mc_error": "loglik_mc_error"}
    table = pd.DataFrame(
        {
            column: [getattr(fit, columns.get(column, column)) for fit in models.values()]
            for column in ["formula", "parameters", "loglik", "mc_error", "aic", "bic"]
        },
        pd.Index(names, name="model"),
    )
    relative = "The log-likelihoods are relative to the uniform model under the same constraints."
    notes = (relative,) * models[names[0]].loglik_relative
    return Comparison(table.assign(delta_aic=table["aic"] - table["aic"].min()), tests, notes)


def lr_test(
    first: Any,
    second: Any,
    *,
    mc_error: float | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> CoefficientTest:
    """Test a fit against a larger one of which it is a special case, by their likelihood ratio.

    Where Monte Carlo error could change the verdict at the 5% level, the log-likelihoods are found more closely.

    Args:
        first, second: Fits of the same data, in either order.
        mc_error: The Monte Carlo error to reach in each log-likelihood.
        threads, executor: Where the simulations run.

    Returns:
        The ``statistic`` with its ``df``, ``p_value`` and ``mc_error``.

    >>> import tiewise as tw
    >>> monks = tw.datasets.load("sampson").wave(3)
    >>> test = tw.lr_test(tw.ergm(monks, "edges"), tw.ergm(monks, "edges + mutual"))
    >>> test.df, test.p_value < 0.001
    (1, True)

    Wilks (1938), The large-sample distribution of the likelihood ratio for testing composite hypotheses.
    """
    models = _comparable({"the first fit": first, "the second fit": second})
    small, large = sorted(models.values(), key=lambda fit: fit.n_parameters)
    if not _nested(small, large):
        raise InputError("Neither model is a special case of the other. Rank them by AIC with tiewise.compare.")
    for fit in (small, large):
        fit.compute_loglik(mc_error, threads=threads, executor=executor)
    return _ratio_test(small, large, threads, executor)


def _by_own_criterion(models: dict[str, Any]) -> Comparison:
    if len({type(fit) for fit in models.values()}) > 1:
        raise InputError("These fits are of different kinds, and share no criterion. Check each with tiewise.gof.")
    table = pd.DataFrame([fit.criterion() for fit in models.values()], pd.Index(list(models), name="model"))
    _require_same_data(models)
    name, values = table["name"].iloc[0], table["value"]
    ranked = table.drop(columns=["name", "value"]).assign(**{name: values, f"delta_{name}": values - values.min()})
    return Comparison(ranked, {}, criterion=name)


def _ratio_test(small: Any, large: Any, threads: int | None, executor: Executor | None) -> CoefficientTest:
    def test() -> CoefficientTest:
        extreme = np.isinf(large.coef).sum() > np.isinf(small.coef).sum()
        return CoefficientTest(
            "Likelihood-ratio",
            f"the smaller model, {small.formula}, holds",
            max(2 * (large.loglik - small.loglik), 0.0),
            large.n_parameters - small.n_parameters,
            2 * float(np.hypot(small.loglik_mc_error, large.loglik_mc_error)),
            notes=("With an infinite coefficient, the chi-squared p-value is only a rough guide.",) * int(extreme),
        )

    if test().borderline and max(small.loglik_mc_error, large.loglik_mc_error) <= TOLERANCE:
        for fit in (small, large):
            fit.compute_loglik(_FINE_ERROR, threads=threads, executor=executor)
    return test()


def _nested(small: LikelihoodFit, large: LikelihoodFit) -> bool:
    return type(small) is type(large) and small.n_parameters < large.n_parameters and large.contains(small)


def _comparable(fits: dict[str, Any]) -> dict[str, Any]:
    """Return the fits as ones with a true likelihood, all of the same data over the same sample space."""
    models = {name: _with_likelihood(name, fit) for name, fit in fits.items()}
    _require_same_data(models)
    return models


def _require_same_data(models: dict[str, Any]) -> None:
    (first, model), *others = models.items()
    for name, other in others:
        if what := _difference(model, other):
            raise InputError(
                f"The likelihoods of {first} and {name} are not comparable, because they differ in their {what}. "
                "Fit both to the same data under the same constraints."
            )


def _with_likelihood(name: str, fit: Any) -> LikelihoodFit:
    if isinstance(fit, Bernoulli) and fit.network is not None:
        twin = ergm(fit.network, "edges" if fit.groups is None else f"nodemix({fit.groups!r}, levels2=TRUE)")
        if np.isclose(twin.loglik, fit.loglik, rtol=1e-9, atol=1e-4):  # or else p was given, and not estimated
            return cast(LikelihoodFit, twin)
    if isinstance(fit, LogitFit) and not fit.pseudo:
        return cast(
            LikelihoodFit, ergm(fit.network, fit.formula, offset_coef=fit.coef[fit.design.offsets], seed=fit.seed or 0)
        )
    if isinstance(fit, LikelihoodFit) and not fit.tapered:
        return fit
    if isinstance(fit, LogitFit):
        why = "is a pseudo-likelihood fit, which has no true likelihood. Fit it with tiewise.ergm, or use"
    elif isinstance(fit, LikelihoodFit):
        why = "is tapered, and a taper centred on the data inflates its likelihood. Use"
    else:
        why = f"is a {type(fit).__name__}, which has no maximised likelihood to rank. Give ERGM or ALAAM fits, or use"
    raise InputError(f"The likelihoods are not comparable: {name} {why} wald_test() and tiewise.gof.")


def _difference(a: LikelihoodFit, b: LikelihoodFit) -> str:
    first, second = a.sample_space(), b.sample_space()
    if first.keys().isdisjoint(second):
        return "kind of model"
    return next((name for name in first | second if not _equal(first.get(name), second.get(name))), "")


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_equal, a, b))
    return np.array_equal(a, b)
