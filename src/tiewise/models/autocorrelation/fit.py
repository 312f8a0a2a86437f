"""``tiewise.autocorrelation`` and its result."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import eye_array
from scipy.sparse.linalg import lgmres

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.blas import serial_blas
from tiewise.engine.random import generator
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import EstimationError, FormulaError, InputError, choice, counted
from tiewise.estimation.conditioning import Basis
from tiewise.estimation.linalg import refuse_collinear
from tiewise.measures.profile import Profile, Tally
from tiewise.models.autocorrelation.estimate import maximise
from tiewise.models.autocorrelation.regression import regression
from tiewise.models.autocorrelation.weights import LogDeterminant, weight_matrix
from tiewise.models.likelihood import Likelihood, LikelihoodFit
from tiewise.models.scale import Scale
from tiewise.network import Network, analysable
from tiewise.results.recipe import recorded

_KINDS = {"lag": [True, False], "error": [False, True], "both": [True, True]}
_WEIGHTS = ("mean", "sum")
_ONE_WAVE = (
    "One wave cannot separate influence from selection: a positive rho means that tied actors are alike, whether they "
    "sway each other, choose others like themselves, or share a cause. With two or more waves, tiewise.saom tells "
    "these apart."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AutocorrelationFit(LikelihoodFit):
    """A regression whose outcome, or whose error, depends on the partners'. See :func:`autocorrelation`.

    >>> import tiewise as tw
    >>> fit = tw.autocorrelation(tw.datasets.load("florentine"), "wealth ~ priorates", kind="error")
    >>> list(fit.predict()), fit.simulate(3, seed=1).shape
    (['wealth', 'expected', 'noise'], (16, 3))
    """

    network: Network
    kind: str
    weights: str
    sigma: float
    """The standard deviation of the independent noise."""
    sigma_se: float

    @property
    def title(self) -> str:
        return f"Network {'lag and error' if self.kind == 'both' else self.kind} model of {self.outcome}"

    @property
    def method(self) -> str:
        return "maximum likelihood"

    @property
    def outcome(self) -> str:
        return self._data[0]

    @cached_property
    def _data(self) -> tuple[str, Vector, pd.DataFrame]:
        return regression(self.network, self.formula)

    @cached_property
    def _matrix(self) -> Any:
        return weight_matrix(self.network, self.weights)

    @property
    def _rhos(self) -> Vector:
        rhos = np.zeros(2)
        rhos[_KINDS[self.kind]] = self.coef.to_numpy()[self._data[2].shape[1] :]
        return rhos

    @property
    def _direct(self) -> Vector:
        return (x := self._data[2].to_numpy()) @ self.coef.to_numpy()[: x.shape[1]]

    @property
    def notes(self) -> list[str]:
        notes = [
            f"The noise has a standard deviation of {self.sigma:.4g} (standard error {self.sigma_se:.3g}).",
            _ONE_WAVE,
        ]
        if self.kind != "error" and np.ptp(sums := self._matrix.sum(axis=1)) > 1e-9:
            cause = f"The partners' mean counts as 0 for {counted(int((sums == 0).sum()), 'actor')} without any"
            cause = cause if self.weights == "mean" else "The partners' sum grows with their number"
            control = "marks them" if self.weights == "mean" else "counts the ties sent"
            notes.append(f"{cause}, so rho depends on where the outcome has its 0, unless a predictor {control}.")
        if missing := self.network.n_missing:
            notes.append(f"Partners are those observed: the {missing:,} missing pairs count as no tie.")
        return notes

    @property
    def methods(self) -> str:
        kind = "lag and error" if self.kind == "both" else self.kind
        return f"A network autocorrelation model ({kind}; Ord, 1975; Leenders, 2002) was fitted by maximum likelihood."

    def scale_of(self, term: str) -> Scale | None:
        held = ", before any feedback through partners" * (self.kind != "error")
        return Scale("identity", f"an actor's {self.outcome}{held}") if term in self._data[2] else None

    def sample_space(self) -> dict[str, Any]:
        return {"numeric outcomes": self._data[1]}

    def contains(self, other: "AutocorrelationFit") -> bool:
        ours, theirs = self._data[2], other._data[2]
        same = set(theirs) <= set(ours) and ours[theirs.columns].equals(theirs)
        return same and self.kind in (other.kind, "both") and not (self._matrix != other._matrix).nnz

    def predict(self) -> pd.DataFrame:
        """Return each actor's outcome, its expected value given everyone's predictors, and its independent noise."""
        y = self._data[1]
        columns = {self.outcome: y, "expected": self._spread(self._direct, self._rhos[0]), "noise": self._noise(y)}
        return pd.DataFrame(columns, self.network.labels)

    def simulate(self, count: int = 1, *, seed: int | None = None) -> pd.DataFrame:
        """Draw everyone's outcome ``count`` times: a row for each actor, and a column for each draw."""
        draws = list(self._draws(whole(count, "count"), fix_seed(seed)))
        return pd.DataFrame(np.column_stack(draws), self.network.labels, pd.RangeIndex(1, count + 1, name="draw"))

    def sample(
        self, count: int = 1, *, seed: int | None = None, threads: int | None = None, executor: Executor | None = None
    ) -> list[Network]:
        """Return ``count`` copies of the network, each with a drawn outcome. One thread draws them all."""
        draws = self.simulate(count, seed=seed).to_numpy().T
        return [self.network.with_attributes(**{self.outcome: drawn}) for drawn in draws]

    def profiles(self, draws: int, seed: int, runner: Runner) -> tuple[Profile, list[Profile]]:
        """Return what ``tiewise.gof`` compares: the observed outcomes' profile, and those of the draws."""
        return self._profile(self._data[1]), [self._profile(y) for y in self._draws(draws, seed)]

    def _profile(self, y: Vector) -> Profile:
        noise, sent = self._noise(y), np.diff(self._matrix.indptr)
        y, noise, sent = ((x - x.mean()) / (x.std() or 1) for x in (y, noise, sent))
        first, second = (self._matrix @ noise, self._matrix @ (self._matrix @ noise))
        likeness = {"outcome": y @ (self._matrix @ y), "noise": noise @ first, "noise, 2 steps": noise @ second}
        shape = {"skewness": noise**3, "kurtosis": noise**4, "mean by degree": noise * sent}
        shape["sd by degree"] = noise**2 * sent
        return {
            "likeness": Tally(
                np.array([*likeness.values()]) / len(y), "Likeness to partners", "statistics", [*likeness]
            ),
            "noise": Tally(np.mean([*shape.values()], axis=1), "The noise's shape", "statistics", list(shape)),
        }

    def _noise(self, y: Vector) -> Vector:
        errors = y - self._rhos[0] * (self._matrix @ y) - self._direct
        return errors - self._rhos[1] * (self._matrix @ errors)

    def _draws(self, count: int, seed: int) -> Iterator[Vector]:
        rng, (lag, error) = generator(seed), self._rhos
        expected = self._spread(self._direct, lag)
        for _ in range(count):
            progress.check()
            yield expected + self._spread(self._spread(rng.normal(0, self.sigma, len(expected)), error), lag)

    @serial_blas()
    def _spread(self, shocks: Vector, rho: float) -> Vector:
        if not rho:
            return shocks
        found, failed = lgmres(eye_array(len(shocks)) - rho * self._matrix, shocks, rtol=1e-11)
        if failed:
            raise EstimationError(f"At rho = {rho:.4g} the model is too nearly unstable to draw from.")
        return np.asarray(found)


@recorded
def autocorrelation(net: Network, formula: str, *, kind: str = "lag", weights: str = "mean") -> AutocorrelationFit:
    """Regress a numeric attribute on others, and on its value among each actor's partners, as sna's ``lnam`` does.

    One wave cannot separate influence from selection: rho measures how alike tied actors are, and not why.

    Args:
        net: The network. An actor's partners are those that it sends ties to, weighted by any tie values.
        formula: Such as ``"score ~ age + sex"``, with ``log()``, ``factor()``, ``a:b`` and ``a*b``. It has an
            intercept, and text attributes leave out their first level.
        kind: ``"lag"`` if the outcome depends on the partners' outcomes, ``"error"`` if its unexplained part depends
            on theirs, or ``"both"``.
        weights: ``"mean"`` averages over the partners. ``"sum"`` adds them up, as ``lnam`` does with a raw matrix.

    Returns:
        The maximum likelihood fit, whose last coefficient is ``rho`` (for both: ``rho.lag`` and ``rho.error``).

    Example:
        >>> import tiewise as tw
        >>> fit = tw.autocorrelation(tw.datasets.load("florentine"), "wealth ~ priorates")
        >>> list(fit.coef.index)
        ['(Intercept)', 'priorates', 'rho']

    References:
        Ord (1975), Estimation methods for models of spatial interaction, JASA 70. Leenders (2002), Modeling social
        influence through network autocorrelation, Social Networks 24.
    """
    kind, weights = choice(kind, "kind", _KINDS), choice(weights, "weights", _WEIGHTS)
    net, free = analysable(net, valued=True), np.array(_KINDS[kind])
    outcome, y, table = regression(net, formula)
    rhos = {"rho.lag": f"partners' {weights} {outcome}", "rho.error": f"partners' {weights} error"}
    names = [*table, *(rhos if free.all() else ["rho"])]
    if len(y) <= len(names) + 1 or not np.ptp(y):
        raise InputError(f"{outcome!r} must vary, among more actors than the {len(names) + 1} parameters. Check it.")
    if len(set(names)) < len(names):
        raise FormulaError("A predictor has the name of the autocorrelation, rho. Rename the attribute.")
    basis, matrix, p = Basis.of_rows(table.to_numpy()), weight_matrix(net, weights), table.shape[1]
    x = basis.statistics(table.to_numpy())
    refuse_collinear(x.T @ x, list(table))
    with serial_blas():
        determinant = LogDeterminant(matrix, symmetric=not net.directed)
        found = maximise(y, x / (units := np.linalg.norm(x, axis=0)), matrix, determinant, free)
    back = np.eye(p + 3)[np.array([*[True] * p, *free, False])]
    back[:p, :p] = basis.matrix.T / units
    return AutocorrelationFit(
        coef=pd.Series(back @ found.values, names, name="estimate"),
        cov=pd.DataFrame(back @ (found.cov + found.mc_cov) @ back.T, names, names),
        mc_error=pd.Series(np.sqrt(np.diag(back @ found.mc_cov @ back.T).clip(0)), names, name="mc_error"),
        words=pd.Series(["intercept", *table.columns[1:], *np.array([*rhos.values()])[free]], names, name="meaning"),
        se_kind="observed information",
        formula=formula,
        likelihood=Likelihood(len(y), len(names) + 1, found.loglik, units="actors"),
        network=net,
        kind=kind,
        weights=weights,
        sigma=float(found.values[-1]),
        sigma_se=float(np.sqrt(found.cov[-1, -1])),
    )
