"""Say why a model has no estimate, and what to do next."""

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Mask, Vector
from tiewise.errors import CollinearityError, EstimationError, some
from tiewise.estimation.moments.covariances import Moments, spread
from tiewise.estimation.moments.equations import Equations, correlation

_NO_VARIANCE, _NO_WEIGHT = 1e-9, 1e-3
"""Of a combination of standardised statistics, and of a statistic in it. Less is rounding."""


class RunawayError(EstimationError):
    """A simulation did not reach the end of its period."""


class UnboundedRatesError(EstimationError):
    """Some periods hold more change than any rate explains."""

    rates: Mask
    theta: Vector
    """Where the search stood."""


def _blaming(labels: pd.Index, message: str, kind: type[EstimationError] = EstimationError) -> EstimationError:
    error = kind(message)
    error.terms = tuple(labels)
    return error


def unidentified(names: pd.Index, equations: Equations) -> EstimationError | None:
    """Return an error if some statistics or contributions are constant, or are combinations of others."""
    labels, moments = names[equations.free], equations.moments
    information = equations.part(moments.information)
    still = np.diag(equations.cov) <= 0
    if (idle := (still & (equations.deviation == 0)) | (np.diag(information) <= 0)).any():
        return _blaming(
            labels[idle],
            f"The model is not identified: {some(labels[idle])} makes no difference in these data, as happens when a "
            "covariate is constant or a configuration cannot occur. Remove it.",
            CollinearityError,
        )
    for cov in (equations.cov[np.ix_(~still, ~still)], information[np.ix_(~still, ~still)]):
        values, vectors = np.linalg.eigh(correlation(cov))
        if (involved := np.abs(vectors[:, values < _NO_VARIANCE]).max(axis=1, initial=0) > _NO_WEIGHT).any():
            return _blaming(
                labels[~still][involved],
                f"The model is not identified: {some(labels[~still][involved], 8)} are collinear in these data, so "
                "they cannot be told apart. Remove one of them.",
                CollinearityError,
            )
    return None


def pinned(moments: Moments, among: Mask) -> Mask:
    """Say which statistics varied, but are in combinations that never did, if all of those met their targets."""
    among, scale = among & (np.diag(moments.cov) > 0), spread(moments.cov)
    cov, involved = correlation(moments.cov)[np.ix_(among, among)], np.zeros_like(among)
    values, vectors = np.linalg.eigh(cov)
    constant = vectors[:, np.abs(values) < _NO_VARIANCE]
    if np.sum(((moments.plain_deviation / scale)[among] @ constant) ** 2) < _NO_VARIANCE:
        involved[among] = np.abs(constant).max(axis=1, initial=0) > _NO_WEIGHT
    return involved


def unbounded_rates(names: pd.Index, rates: Mask, theta: Vector) -> UnboundedRatesError:
    fixed = {label: round(rate) for label, rate in zip(names[rates], np.exp(theta[rates]), strict=True)}
    error = UnboundedRatesError(
        f"The estimate of {some(fixed)} diverges: the waves of that period differ more than the model can make them "
        "at any rate, or as much as they possibly can. Check that the waves belong together, add effects that explain "
        f"the change, or hold the rate at a high value with fixed={fixed}."
    )
    error.rates, error.theta, error.terms = rates, theta, tuple(fixed)
    return error


def diverging(names: pd.Index, effects: Mask) -> EstimationError:
    labels = names[effects]
    return _blaming(
        labels,
        f"The estimate of {some(labels)} diverges: no finite value gives what was observed. That happens when there "
        "is too little change to estimate it, or its statistic is as high or as low as it can be. Remove it, or hold "
        f"it at 0 with fixed={{{labels[-1]!r}: 0}} and judge it with fit.score_test({labels[-1]!r}).",
    )


def unconverged(names: pd.Index, equations: Equations, units: Vector, total: int) -> EstimationError:
    """Name the parameters that are least well determined."""
    looseness = equations.se * units[equations.free]
    labels = names[equations.free][np.argsort(-looseness)][: max(1, np.sum(looseness > looseness.max() / 2))]
    return _blaming(
        labels,
        f"The estimates did not converge in {total:,} simulations (overall ratio {equations.ratio:.2f}). The data say "
        f"least about {some(labels)}: there is too little change to estimate it beside the other effects. Remove it, "
        f"hold it with fixed={{{labels[0]!r}: ...}}, or add waves or groups.",
    )
