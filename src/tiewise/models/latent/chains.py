"""Start, tune and run the chains of a latent model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.deferred import Deferred
from tiewise.engine.dispatch import address
from tiewise.engine.random import generator, stream
from tiewise.engine.work import Runner
from tiewise.models.latent.align import members_of
from tiewise.models.latent.density import LatentPairs, predict
from tiewise.models.latent.hamiltonian import FIGURES, Walker, advance
from tiewise.models.latent.posterior import LatentPosterior
from tiewise.models.latent.priors import Hierarchy, draw_clusters, draw_effect_variances, draw_noise
from tiewise.models.latent.terms import VariancePrior
from tiewise.network.pairs import as_matrix

CHAINS, KEPT = 4, 100
"""Each chain keeps this many whole states, and the coefficients and variances of every draw."""
_WARM_UP = ((20, 0.5), (30, 0.3), (50, 0.2), (50, 0.1), (50, 0.1))
"""The turns of each stage, and how quickly it tunes the step size. The masses are set anew before each."""
_SETTLING = (50, 0.04)
"""The same for a last stage, which keeps the masses, and in which chains from one place drift apart."""
_FAR_BEHIND = 1.5
"""In standard deviations of the log-likelihood: a chain this far below the best has caught on a poor arrangement."""
_DURATION = 8.0
"""Of a trajectory, in conditional standard deviations: joint ones are several times as wide."""
_LIGHTEST = 0.5
"""Of the mean mass. A node that is far from all others would be so light that it crashed into the next that it met."""
_NOISE = VariancePrior(0.1, 1.0)
_ABSENT = VariancePrior(1.0, 0.0)
_SLICE_CELLS = 500_000
_JITTER = 0.3
_RANDOM_WALK = 2.4
"""The best size of a Metropolis step in one dimension, in standard deviations."""
_hierarchy: Any = Deferred("scipy.cluster.hierarchy")
"""It is slow to import, and only clusters need it."""
_OF_WALKER = ("state", "information", "usual_spreads", "tuning", "regression")
_OF_PRIOR = ("effects", "spreads", "labels")


@dataclass(frozen=True)
class ChainRun:
    """Where a chain stands, as plain data, and what it has drawn."""

    place: dict[str, Any]
    figures: Vector
    states: Vector
    noises: Vector
    labels: Any

    def followed_by(self, later: "ChainRun") -> "ChainRun":
        """Join a run of equal length, and keep every second whole state."""
        kept = (np.vstack([getattr(x, name) for x in (self, later)])[1::2] for name in ("states", "noises", "labels"))
        return ChainRun(later.place, np.vstack([self.figures, later.figures]), *kept)


def run_chains(
    posterior: LatentPosterior, draws: int, seed: int, runner: Runner, earlier: list[ChainRun] | None = None
) -> list[ChainRun]:
    """Run every chain for ``draws`` turns after its warm-up, or for as many again as it has ``earlier``."""
    if earlier is None:
        sketch = _sketch(posterior)
        warm = runner.map(_warm_up, [(posterior, sketch, (seed, k)) for k in range(CHAINS)])
        return runner.map(_settle_and_draw, [(posterior, place, draws) for place in _starts(warm)])
    later = runner.map(_continue, [(posterior, run.place, len(run.figures)) for run in earlier])
    return [old.followed_by(new) for old, new in zip(earlier, later, strict=True)]


def _sketch(posterior: LatentPosterior) -> Vector:
    """Return rough positions, of unit spread in each separate group."""
    table, space = posterior.table, posterior.table.terms.space
    net, ordered = table.terms.design.net, table.ordered
    y, seen = table.y[: len(ordered)], table.weight[: len(ordered)] > 0
    ties = as_matrix(ordered[seen & (y > y[seen].mean())], net.n_nodes)
    positions = np.zeros((net.n_nodes, space.dimensions))
    for nodes in members_of(net.group_codes) if space.dimensions else ():
        found = _scaled(ties[nodes][:, nodes], space.dimensions, space.geometry)
        positions[nodes, : found.shape[1]] = found / (found.std() or 1)
    return positions


def _scaled(ties: Any, d: int, geometry: str) -> Vector:
    """Return positions by classical scaling of path lengths, or for inner products from the ties' eigenvectors."""
    if geometry == "bilinear":
        likeness = (ties + ties.T).toarray()
    else:
        paths = shortest_path(ties, directed=False, unweighted=True)
        likeness = -(np.minimum(paths, 1 + paths[np.isfinite(paths)].max()) ** 2)
    likeness = likeness - likeness.mean(axis=0)
    values, vectors = np.linalg.eigh(likeness - likeness.mean(axis=1, keepdims=True))
    return vectors[:, -d:] * np.sqrt(values[-d:].clip(0))


def _warm_up(posterior: LatentPosterior, sketch: Vector, path: tuple[int, int]) -> tuple[dict[str, Any], Vector]:
    """Return where a chain has got to from the sketch, and its last log-likelihoods."""
    table, rng, (n, d) = posterior.table, generator(*path, 0), sketch.shape
    p, clusters = len(table.x), max(table.terms.space.clusters, 1)
    state, positions = np.zeros(len(posterior.free)), sketch + _JITTER * rng.standard_normal((n, d))
    positions *= 2.0 if table.terms.space.geometry == "euclidean" and table.terms.family != "gaussian" else 0.5
    labels = _hierarchy.cut_tree(_hierarchy.ward(positions), clusters)[:, 0] if clusters > 1 else np.zeros(n, int)
    centres = [positions[labels == g].mean(axis=0) for g in range(clusters)]
    state[p:] = np.concatenate([_JITTER * rng.standard_normal(2 * n), positions.ravel(), *centres]) * posterior.free[p:]
    place = {
        "state": state,
        "labels": labels,
        "rng": stream(*path, 1),
        "information": np.zeros(len(state)),
        "effects": [1.0, 1.0, 0.0],
        "spreads": np.ones(clusters),
        "usual_spreads": np.ones(clusters),
        "noise": [1.0, 0.0],
        "tuning": [0.1, _DURATION, 0.0, 0.0],
        "regression": np.zeros((p, len(table.dyads))),
    }
    chain = _LatentChain(posterior, place)
    chain.centre()
    for turns, gain in _WARM_UP:
        chain.weigh()
        figures = chain.run(turns, gain)
    return chain.place(), figures[:, -1]


def _starts(warm: list[tuple[dict[str, Any], Vector]]) -> list[dict[str, Any]]:
    """Return the chains' places, with those that are far behind moved to the best. Each keeps its random stream."""
    leader, best = max(warm, key=lambda each: each[1].mean())
    least = best.mean() - _FAR_BEHIND * np.mean([logliks.std() for _, logliks in warm])
    return [place if logliks.mean() >= least else leader | {"rng": place["rng"]} for place, logliks in warm]


def _settle_and_draw(posterior: LatentPosterior, place: dict[str, Any], draws: int) -> ChainRun:
    chain = _LatentChain(posterior, place)
    chain.run(*_SETTLING)
    return chain.draw(draws)


def _continue(posterior: LatentPosterior, place: dict[str, Any], draws: int) -> ChainRun:
    return _LatentChain(posterior, place).draw(draws)


class _LatentChain:
    def __init__(self, posterior: LatentPosterior, place: dict[str, Any]) -> None:
        self.table, terms = posterior.table, posterior.table.terms
        place = {name: np.array(x) for name, x in place.items()}
        space, effects, self.rng = terms.space, terms.effects, place["rng"]
        priors = [effects.get("sender", effects.get("sociality", _ABSENT)), effects.get("receiver", _ABSENT)]
        priors += [space.spread, _NOISE]
        self.pairs: LatentPairs = self.table.record()
        self.pairs.noise[:] = place["noise"]
        self.prior = Hierarchy(
            p=len(self.table.x),
            n=self.pairs.n,
            d=space.dimensions,
            correlated=terms.correlated,
            mutual_noise=terms.mutual_noise,
            scales=[prior.scale for prior in priors],
            dfs=[prior.df for prior in priors],
            centre_variance=space.centre_variance,
            concentration=space.concentration,
            work=np.zeros((2, len(place["spreads"]))),
            state=place["state"],
            rng=self.rng,
            **{name: place[name] for name in _OF_PRIOR},
        )
        self.walker = Walker(
            draw_effects=address(draw_effect_variances, Hierarchy) if effects else 0,
            draw_clusters=address(draw_clusters, Hierarchy) if space.clusters > 1 else 0,
            draw_noise=address(draw_noise, Hierarchy, LatentPairs) if terms.family == "gaussian" else 0,
            free=posterior.free,
            ridges=posterior.ridges,
            work=np.zeros((4, len(posterior.free))),
            each=np.zeros(len(self.table.dyads)),
            **{name: place[name] for name in _OF_WALKER},
        )

    def run(self, turns: int, gain: float = 0.0) -> Vector:
        figures, step = np.empty((turns, self.prior.p + FIGURES)), 1 + _SLICE_CELLS // len(self.table.y)
        for start in range(0, turns, step):
            progress.check()
            advance(self.pairs, self.prior, self.walker, gain, figures[start : start + step])
        return figures

    def draw(self, draws: int) -> ChainRun:
        figures, states, noises, labels = [], [], [], []
        for turns in np.diff(np.arange(KEPT + 1) * draws // KEPT):
            figures.append(self.run(turns))
            states.append(self.walker.state.copy())
            noises.append(self.pairs.noise.copy())
            labels.append(self.prior.labels.astype(np.int16))
            progress.report(f"{len(states) / KEPT:.0%} of a chain")
        return ChainRun(self.place(), np.vstack(figures), np.array(states), np.array(noises), np.array(labels))

    def place(self) -> dict[str, Any]:
        place = {name: getattr(self.walker, name) for name in _OF_WALKER}
        place |= {name: getattr(self.prior, name) for name in _OF_PRIOR}
        return place | {"noise": self.pairs.noise, "rng": self.rng}

    def _moments(self) -> tuple[Vector, Vector]:
        """Return each pair's residual and its weight in a least squares step, with the mutual side as if alone."""
        table, eta, count = self.table, self.pairs.eta, len(self.table.dyads)
        predict(self.pairs, self.walker.state)
        if table.terms.family == "gaussian":
            variance, rho = self.pairs.noise
            return table.weight * (table.y - eta) / variance, table.weight / (variance * (1 - rho**2))
        if table.sides == 3:
            back = np.roll(table.y[: 2 * count], count)
            alone = expit(eta[: 2 * count] + back * np.tile(eta[2 * count :], 2))
            mean = np.append(alone, (alone * back).reshape(2, -1).mean(axis=0))
        else:
            mean = np.exp(eta) if table.terms.family == "poisson" else expit(eta)
        variance = mean if table.terms.family == "poisson" else mean * (1 - mean)
        return table.weight * (table.y - mean), table.weight * variance

    def centre(self) -> None:
        """Bring the coefficients near their mode by damped Newton steps, so that the first masses are of use."""
        x, beta = self.table.x, self.walker.state[: self.prior.p]
        for _ in range(30):
            residual, weight = self._moments()
            step = np.linalg.solve(x * weight @ x.T + np.eye(len(x)), x @ residual - beta)
            beta += step / max(reach := np.abs(step @ x).max(), 1)
            if reach < 0.1:
                break

    def weigh(self) -> None:
        """Set the masses to the Fisher information at the present state."""
        table, n, d, weight = self.table, self.prior.n, self.prior.d, self._moments()[1]
        (tails, heads), p, geometry = table.ordered.T, self.prior.p, table.terms.space.geometry
        own, z = weight[: len(tails)], self.walker.state[p + 2 * n :][: n * d].reshape(n, d)
        sent, received, moved = np.bincount(tails, own, n), np.bincount(heads, own, n), np.zeros(n)
        for near, far in [(tails, heads), (heads, tails)] if d else ():
            lever = z[far] if geometry == "bilinear" else 2 * (z[near] - z[far])
            moved += np.bincount(near, own * (1 if geometry == "euclidean" else (lever**2).sum(axis=1)), n) / d
        moved = np.maximum(moved, _LIGHTEST * moved.mean())
        sent = sent + received * ("sociality" in table.terms.effects)
        found = np.concatenate([table.x**2 @ weight, sent, received, np.repeat(moved, d)])
        self.walker.information[: len(found)] = found
        self.walker.usual_spreads[:] = self.prior.spreads
        if d:
            self._aim_stretch(weight)

    def _aim_stretch(self, weight: Vector) -> None:
        x, gap, sides = self.table.x, self.pairs.gap, min(self.table.sides, 2)
        own, space = sides * len(gap), self.table.terms.space
        folded = (x * weight)[:, :own].reshape(len(x), sides, -1).sum(axis=1)
        self.walker.regression[:] = np.linalg.solve(x * weight @ x.T + np.eye(len(x)), folded)
        left = np.tile(gap, sides) - (self.walker.regression @ gap) @ x[:, :own]
        information = weight[:own] @ left**2 * (1 if space.geometry == "euclidean" else 4)
        self.walker.tuning[3] = _RANDOM_WALK / np.sqrt(information + 2 * space.spread.df * len(self.prior.spreads))
