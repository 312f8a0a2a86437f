"""An actor-oriented model with given coefficients, which can simulate."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, some
from tiewise.measures.profile import Profile
from tiewise.models.advice import Suggestion
from tiewise.models.base import Model
from tiewise.models.saom import advice, waves
from tiewise.models.saom.data.relations import PanelData
from tiewise.models.saom.profiles import profiles
from tiewise.models.saom.settings import ByNetwork
from tiewise.models.saom.specification import Specification
from tiewise.network import Network
from tiewise.network.pairs import Pairs, no_pairs
from tiewise.results import Summary, Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SAOM(Model):
    """A stochastic actor-oriented model on a panel (Snijders, 2001).

    Fit one with ``tiewise.saom``, or make one with :meth:`of`.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson")
        >>> model = tw.SAOM.of(monks, "density", coef={"rate 1": 3, "rate 2": 3, "density": -1})
        >>> model.sample(seed=1)[0].n_nodes
        18
    """

    panel: PanelData
    formula: ByNetwork[str]
    """The network's effects, or those of each network by name."""
    behavior: dict[str, str]
    """Each behaviour's effects."""
    max_outdegree: ByNetwork[int] | None
    model_type: ByNetwork[int] | None = None
    coef: pd.Series

    @staticmethod
    def of(
        panel: PanelData,
        network: ByNetwork[str],
        behavior: Mapping[str, str] | None = None,
        *,
        coef: Mapping[str, float],
        max_outdegree: ByNetwork[int] | None = None,
        model_type: ByNetwork[int] | None = None,
    ) -> "SAOM":
        """Make a model from coefficients of your own.

        Args:
            panel: It gives the first wave, the covariates and the centring. Its later waves may repeat the first.
            network: As for ``tiewise.saom``, like ``behavior``, ``max_outdegree`` and ``model_type``.
            coef: A value for every parameter, by label.

        Returns:
            A model that can ``sample`` last waves and ``simulate`` whole panels.

        Example:
            >>> import tiewise as tw
            >>> start = tw.Panel.from_waves([tw.Network.empty(20, directed=True)] * 2)
            >>> model = tw.SAOM.of(start, "density + recip", coef={"rate 1": 5, "density": -2, "recip": 2})
            >>> model.simulate(seed=1)[0].n_waves
            2
        """
        spec = Specification(panel, network, behavior, max_outdegree, model_type)
        given = pd.Series(spec.given(coef, "coef"), spec.labels)
        if given.isna().any():
            raise InputError(f"coef lacks {some(given.index[given.isna()], 12)}. Give every parameter a value.")
        return SAOM.from_spec(spec, coef=given)

    @classmethod
    def from_spec(cls, spec: Specification, **fields: Any) -> Self:
        """Make a model that keeps a specification, which a loaded one works out again."""
        given: dict[str, Any] = {"panel": spec.data.source, "formula": spec.network, "behavior": spec.behavior}
        model = cls(**given, max_outdegree=spec.max_outdegree, model_type=spec.model_type, **fields)
        vars(model)["spec"] = spec
        return model

    @cached_property
    def spec(self) -> Specification:
        return Specification(self.panel, self.formula, self.behavior, self.max_outdegree, self.model_type)

    @property
    def theta(self) -> Vector:
        """The coefficients, with the basic rates on the log scale."""
        return self.spec.to_theta(self.coef.to_numpy(np.float64))

    @property
    def template(self) -> Network:
        """The last wave of the first network, without its ties."""
        return self.spec.data.panels[self.spec.data.modelled[0]].waves[-1].with_pairs(no_pairs())

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        first = self.spec.data.modelled[0]
        return (wave[first].pairs for wave in waves.last_waves(self.spec, self.theta, count, seed, unit))

    def sample(
        self, count: int = 1, *, seed: int | None = None, threads: int | None = None, executor: Executor | None = None
    ) -> list[Network]:
        """Simulate the last wave from the observed one before it. Each network holds its simulated behaviours.

        With several networks, each draw is a dict of them by name.
        """
        return self._draw(waves.sampled_waves, count, fix_seed(seed), Runner(threads, executor))

    def simulate(
        self, count: int = 1, *, seed: int | None = None, threads: int | None = None, executor: Executor | None = None
    ) -> list[PanelData]:
        """Simulate whole panels, which share the observed first wave."""
        return self._draw(waves.sampled_panels, count, fix_seed(seed), Runner(threads, executor))

    def _draw(self, function: Callable[..., list[Any]], count: int, seed: int, runner: Runner) -> list[Any]:
        sizes = self.units(whole(count, "count"))
        with progress.task("Simulating waves"):
            parts = runner.map(function, [(self.spec, self.theta, size, seed, k) for k, size in enumerate(sizes)])
        return [each for part in parts for each in part]

    def trial_profiles(
        self, terms: Sequence[str] | None, draws: int, seed: int, runner: Runner
    ) -> tuple[Profile, list[Profile], tuple[Suggestion, ...]]:
        """What ``tiewise.gof`` compares: the ends of all periods, observed and simulated, and tests of more effects."""
        spec, tried = self.spec, advice.tried_effects(self.spec, terms)
        with progress.task("Simulating waves"):
            observed, drawn, *moments = profiles(spec, self.theta, [x.term for x in tried], draws, seed, runner)
        return observed, drawn, advice.score_tests(spec, self.free, tried, *moments)

    @property
    def free(self) -> Mask:
        """Which coefficients a fit would estimate: all but the rates of 0."""
        return np.isfinite(self.theta)

    @property
    def n_actors(self) -> int:
        return self.spec.data.actors.n_nodes

    @property
    def n_groups(self) -> int:
        return len(self.spec.periods) // (self.panel.n_waves - 1)

    @property
    def title(self) -> str:
        within = f" in {self.n_groups:,} groups" if self.n_groups > 1 else ""
        return f"Actor-oriented model: {self.n_actors:,} actors{within}, {self.panel.n_waves} waves"

    def summary(self) -> Summary:
        return Summary(self.title, [Table(self.to_frame())])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"meaning": self.spec.words, "coefficient": self.coef}).rename_axis("term")
