"""Fits that have a likelihood, and the records that they hold. A family adds its data, a title and its notes."""

from abc import abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.work import Runner
from tiewise.errors import EstimationError, InputError
from tiewise.estimation.bridge import TOLERANCE, log_likelihood
from tiewise.estimation.mcmle import Estimate
from tiewise.estimation.problem import Problem
from tiewise.models.fit import Fit
from tiewise.network import Network
from tiewise.network.masks import missing_key
from tiewise.network.transitions import held_nodes
from tiewise.results import Summary
from tiewise.sampling.series import MAX_R_HAT
from tiewise.sampling.target import Target

F = TypeVar("F", bound="LikelihoodFit")
FINEST_ERROR = 0.01
"""A smaller error in a log-likelihood changes no conclusion, and its cost grows as the inverse square."""
_PLAIN_T_RATIO, _PLAIN_T_ERRORS = 0.25, 6
"""A t-ratio past both this size and so many Monte Carlo errors is plainly not 0."""


@dataclass(eq=False)
class Likelihood:
    """A maximised log-likelihood. A simulated one is filled in on request: the one thing that a fit gains later."""

    n_units: int
    """The pairs or actors that were observed and free to vary, and that no infinite coefficient has decided."""
    n_parameters: int
    value: float | None = None
    mc_error: float = 0.0
    relative: bool = False
    """Whether it is measured from the uniform model, as constraints on degrees or ties require."""
    units: str = "pairs"
    failure: str = ""
    """Why the last attempt found no value."""

    @property
    def figures(self) -> dict[str, Any]:
        """The log-likelihood, its error, AIC and BIC: all None until the value is known."""
        names = "loglik", "loglik_mc_error", "aic", "bic"
        if self.value is None:
            return dict.fromkeys(names)
        criteria = (price * self.n_parameters - 2 * self.value for price in (2, float(np.log(max(self.n_units, 1)))))
        return dict(zip(names, (self.value, self.mc_error, *criteria), strict=True))

    @property
    def sentence(self) -> str:
        if self.value is None:
            return self.failure or "The log-likelihood, AIC and BIC take a further simulation. Ask with fit.loglik."
        line = f"Log-likelihood {self.value:.2f}" + f" (Monte Carlo error {self.mc_error:.2f})" * (self.mc_error > 0)
        line += ", AIC {aic:.1f}, BIC {bic:.1f}".format(**self.figures) + f", on {self.n_units:,} {self.units}."
        line += " These are relative to the uniform model under the same constraints." * self.relative
        return line + " For a smaller error, call fit.compute_loglik(mc_error=0.25)." * (self.mc_error > TOLERANCE)


class Criterion(NamedTuple):
    """What a fit without a maximised likelihood returns from ``criterion()``, for ``tiewise.compare`` to rank it by."""

    name: str
    value: float
    """Lower is better."""
    formula: str
    parameters: float
    mc_error: float = 0.0


@dataclass(frozen=True, eq=False)
class Confirmation:
    """Fresh draws at an estimate."""

    diagnostics: pd.DataFrame
    """For each estimated statistic: ``t_ratio`` with its Monte Carlo ``t_error``, ``effective_size`` and ``r_hat``."""
    trace: Vector
    """The draws' statistics less the data's, by chain, draw and statistic."""
    correlation_steps: float
    """The chains' longest correlation time."""

    @property
    def holds(self) -> bool:
        """Whether the figures bear convergence out. In a fit of an earlier release they may not."""
        table = self.diagnostics
        off = table["t_ratio"].abs() > np.maximum(_PLAIN_T_RATIO, _PLAIN_T_ERRORS * table["t_error"])
        return not (off | (table["r_hat"] > MAX_R_HAT)).any()

    @property
    def sentence(self) -> str:
        worst, draws = self.diagnostics.abs().max(), f"fresh draws from {len(self.trace)} chains"
        figures = (
            f"t-ratios up to {worst['t_ratio']:.2f} (Monte Carlo error {worst['t_error']:.2f}), effective size "
            f"{self.diagnostics['effective_size'].min():.0f} or more, R-hat up to {worst['r_hat']:.2f}"
        )
        if self.holds:
            return f"Converged, as {draws} confirm: {figures}."
        return (
            f"Convergence is in doubt, as {draws} show: {figures}. The t-ratios should be near 0, and R-hat at most "
            f"{MAX_R_HAT}. Fit the model again."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LikelihoodFit(Fit):
    """A maximum likelihood fit. Printing, ``to_dict`` and saving show its log-likelihood only once that is known.

    An exact fit knows it at once. In a simulated one, ``loglik``, ``aic``, ``bic`` or ``compute_loglik`` find it.

    >>> import tiewise as tw
    >>> fit = tw.ergm(tw.datasets.load("florentine"), "edges")
    >>> fit.loglik_known, round(fit.aic, 1)
    (True, 92.4)
    """

    formula: str
    likelihood: Likelihood
    target: Target | None = None
    """Of an exponential family: the coefficients and the taper at which its chains aim."""
    confirmation: Confirmation | None = None
    converged: bool = True
    """False for the partial fit that an EstimationError carries: the last coefficients tried, without errors."""
    steps: int = 0
    """The steps that its chains took."""

    @property
    @abstractmethod
    def title(self) -> str:
        """The model's name, which heads the printout."""

    @property
    def notes(self) -> list[str]:
        """What a reader must know to interpret the coefficients."""
        if self.taper is None:
            return []
        strengths = ", ".join(f"{name} {strength:.3g}" for name, strength in self.taper.items() if strength)
        return [
            f"The model is tapered: each statistic's squared distance from the data is penalised ({strengths}). "
            "The standard errors allow for that. That its draws match these statistics is no evidence of fit, and "
            "its likelihood cannot be compared with another model's."
        ]

    @abstractmethod
    def sample_space(self) -> dict[str, Any]:
        """Return what the likelihood is of, by the names that a message gives. Comparable fits agree in all of it."""

    def contains(self, other: Any) -> bool:
        """Say whether a smaller fit of the same class and sample space is a special case of this one."""
        return False

    @property
    def problem(self) -> Problem[Any]:
        """What the estimator solved. A family needs it only if its log-likelihood is simulated."""
        raise NotImplementedError

    @property
    def diagnostics(self) -> pd.DataFrame | None:
        """From fresh draws at the estimate: t-ratios with their Monte Carlo errors, effective sizes and R-hat."""
        return self.confirmation.diagnostics if self.confirmation else None

    @property
    def trace(self) -> Vector | None:
        """Those draws' statistics less the data's, by chain, draw and statistic."""
        return self.confirmation.trace if self.confirmation else None

    @property
    def correlation_steps(self) -> float:
        return self.confirmation.correlation_steps if self.confirmation else 0.0

    @property
    def exact(self) -> bool:
        """Whether the estimate needed no simulation."""
        return self.diagnostics is None and self.converged

    @property
    def taper(self) -> pd.Series | None:
        """The weight of each statistic's squared distance from the data, if the model is tapered."""
        return pd.Series(self.target.taper, self.coef.index) if self.target and self.target.tapered else None

    @property
    def tapered(self) -> bool:
        return self.taper is not None

    @property
    def flags(self) -> tuple[str, ...]:
        doubted = self.confirmation is not None and not self.confirmation.holds
        return ("tapered",) * self.tapered + ("not converged",) * (doubted or not self.converged)

    def compute_loglik(
        self, mc_error: float | None = None, *, threads: int | None = None, executor: Executor | None = None
    ) -> tuple[float, float]:
        """Return the log-likelihood and its Monte Carlo error, simulating if it is not yet known that closely.

        Args:
            mc_error: The error to reach, however long that takes. By default it is at most 0.25, or on a large network
                what a fixed effort gives.
            threads, executor: Where the simulation runs.
        """
        if mc_error is not None and not (isinstance(mc_error, int | float) and mc_error >= FINEST_ERROR):
            raise InputError(f"mc_error must be at least {FINEST_ERROR}, not {mc_error!r}.")
        if not self.converged:
            raise EstimationError(self.likelihood.failure)
        known = self.likelihood
        if known.value is None or known.mc_error > (mc_error or np.inf):
            try:
                with progress.task("Finding the log-likelihood"):
                    known.value, known.mc_error = self._simulate_loglik(mc_error, Runner(threads, executor))
            except EstimationError as error:
                known.failure = str(error)
                raise
        return known.value, known.mc_error

    def _simulate_loglik(self, mc_error: float | None, runner: Runner) -> tuple[float, float]:
        assert self.target is not None
        trace = np.reshape([] if self.trace is None else self.trace, (-1, len(self.coef)))
        steps, seed = self.correlation_steps, self.seed or 0
        return log_likelihood(self.problem, self.target, trace, steps, seed, runner, mc_error)

    def _figure(self, name: str) -> float:
        self.compute_loglik()
        return float(self.likelihood.figures[name])

    loglik = property(lambda self: self._figure("loglik"), doc="The log-likelihood, which is simulated if need be.")
    loglik_mc_error = property(lambda self: self._figure("loglik_mc_error"), doc="Its Monte Carlo error.")
    aic = property(lambda self: self._figure("aic"), doc="Akaike's information criterion.")
    bic = property(lambda self: self._figure("bic"), doc="The Bayesian information criterion, on ``n_pairs``.")
    loglik_known = property(lambda self: self.likelihood.value is not None, doc="Whether those need no simulation.")
    loglik_relative = property(lambda self: self.likelihood.relative, doc="Whether they start at the uniform model.")
    n_pairs = property(lambda self: self.likelihood.n_units, doc="The pairs, or actors, that inform the fit.")
    n_parameters = property(lambda self: self.likelihood.n_parameters, doc="The coefficients that are no offsets.")

    @property
    def method(self) -> str:
        if not self.converged:
            return f"NOT CONVERGED, seed {self.seed}"
        return "exact maximum likelihood" if self.exact else f"Monte Carlo maximum likelihood, seed {self.seed}"

    @property
    def estimation_methods(self) -> str:
        """How the likelihood was maximised, to follow "A model was" in ``methods``."""
        if self.exact:
            return "fitted by exact maximum likelihood."
        said = "fitted by Monte Carlo maximum likelihood (Geyer and Thompson, 1992; Hunter and Handcock, 2006)"
        said += (
            ", and did not converge."
            if "not converged" in self.flags
            else ", with convergence confirmed on fresh draws."
        )
        said += " It was tapered to keep it from degeneracy (Fellows and Handcock, 2017)." * self.tapered
        return said + " Its log-likelihood comes from path sampling (Gelman and Meng, 1998)." * self.loglik_known

    def summary(self) -> Summary:
        likelihood = [self.likelihood.sentence] * (self.loglik_known or not self.tapered or not self.converged)
        confirmed = [self.confirmation.sentence] if self.confirmation else []
        title = f"{'Tapered ' * self.tapered}{self.title} ({self.method})"
        return Summary(title, [self.coefficient_table(), *likelihood, *self.notes, *confirmed])

    def to_dict(self) -> dict[str, Any]:
        names = ["loglik_relative", "n_pairs", "formula", "exact", "converged", "taper", "diagnostics", "notes"]
        return super().to_dict() | self.likelihood.figures | {name: getattr(self, name) for name in names}


def graph_space(net: Network) -> dict[str, Any]:
    """Return the sample space of a model of a network's ties."""
    shape = {"nodes": net.labels.astype(str).to_numpy(), "kind of network": (net.directed, net.first_mode)}
    masks = {"missing pairs": missing_key(net), "impossible pairs": net.impossible, "forced pairs": net.forced}
    return shape | {"groups": net.group_codes, "ties": net.pairs, "earlier non-respondents": held_nodes(net)} | masks


def labelled_fit(
    kind: type[F], found: Estimate, words: list[str], seed: int, n_parameters: int, units: str = "pairs", **fields: Any
) -> F:
    """Return an Estimate as a fit of some kind with these further fields, or raise its failure, which carries that."""
    problem, target, names = found.problem, found.target, found.problem.sampler.names
    simulated = found.diagnostics is not None or found.failure is not None
    likelihood = Likelihood(problem.n_observed - problem.n_decided, n_parameters, units=units)
    likelihood.relative = problem.reference is None
    se_kind = (
        "Fisher information" + ", allowing for the taper" * target.tapered + ", with Monte Carlo error" * simulated
    )
    if found.failure:
        se_kind = "none, as the fit did not converge"
        likelihood.failure = (
            "These are not estimates, but the last coefficients that were tried. So they have no standard errors and "
            "no maximised likelihood."
        )
    elif found.diagnostics is not None and found.trace is not None:
        fields["confirmation"] = Confirmation(found.diagnostics, found.trace, found.correlation_steps)
    elif problem.exact and problem.reference is not None:
        likelihood.value = problem.reference.loglik
    fit = kind(
        coef=pd.Series(found.coef, names, name="estimate"),
        cov=pd.DataFrame(found.cov, names, names),
        mc_error=pd.Series(found.mc_error, names, name="mc_error"),
        words=pd.Series(words, names, name="meaning"),
        se_kind=se_kind,
        seed=seed if likelihood.value is None else None,
        likelihood=likelihood,
        target=target,
        converged=found.failure is None,
        steps=found.steps,
        **fields | {"observed": pd.Series(problem.observed, names, name="observed")},
    )
    vars(fit)["problem"] = problem  # a loaded fit poses it again
    if found.failure:
        found.failure.fit = fit
        raise found.failure
    return fit
