"""Would hidden groups explain a network's clustering, or its reciprocity, as well as the mechanism itself?"""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import stream
from tiewise.engine.work import Runner, fix_seed, split
from tiewise.errors import InputError, choice
from tiewise.inference.chance import p_value
from tiewise.measures.graph import EdgeList
from tiewise.measures.triads import closure
from tiewise.models.blockmodel.fit import BlockModel, blockmodel
from tiewise.models.blockmodel.rewire import Rewirer
from tiewise.network import Network
from tiewise.network.pairs import Pairs
from tiewise.results import Result, Summary, Table

_STATISTICS = {"transitivity": ["weighted shared partners", "shared partners"], "reciprocity": ["mutual pairs"]}
_PATTERNS = {"transitivity": "clustering", "reciprocity": "reciprocity"}
_DRAWS, _TIES_PER_UNIT = 199, 200_000
_MANY_TIES = 100_000
"""From here on there are half the draws, which still tell the outer 2%."""
_LEVEL, _FAINT_LEVEL = 0.02, 0.05
"""The p-values below which blocks fall short: those that the data chose, and those that they only allow."""
_FAINT = 6.0
"""Blocks are allowed if they lengthen the description by fewer nats: it counts one partition of the many that fit."""
_NEARLY_ALL = 0.85
"""In a large network any model is rejected, so blocks that give this share of the excess are enough."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HiddenGroups(Result):
    """Whether hidden groups are a rival explanation, with the figures behind the answer. See :func:`hidden_groups`.

    >>> import tiewise as tw
    >>> list(tw.hidden_groups(tw.datasets.load("florentine"), seed=1).to_frame())
    ['observed', 'expected', 'low', 'high', 'p']
    """

    mechanism: str
    explains: bool
    """Whether blocks without the mechanism reproduce the pattern."""
    observed: Vector
    by_degrees: Vector
    """The statistics, as columns, in draws that keep the degrees."""
    by_blocks: Vector
    """The statistics in draws that also keep the ties between blocks: none if the data allow no blocks."""
    n_blocks: int
    evidence: float
    """The nats that these blocks save on one block. Below 0, the data allow them but do not call for them."""
    seed: int

    @property
    def p_value(self) -> float:
        """The least share of the block model's draws that are as far as the data from what the degrees give."""
        return min(_tails(self.observed, self.by_blocks if len(self.by_blocks) else self.by_degrees, self.by_degrees))

    @property
    def share(self) -> float:
        """The share that the blocks give of the observed departure from what the degrees give."""
        return _share(self.observed, self.by_blocks, self.by_degrees)

    @property
    def finding(self) -> str:
        """The answer, in a sentence or two."""
        pattern = _PATTERNS[self.mechanism]
        if not len(self.by_blocks):
            if self.p_value > _FAINT_LEVEL:
                return f"The degrees alone give this much {pattern}, and the ties show no hidden groups."
            return f"The ties show no hidden groups, so such groups do not explain the {pattern}."
        blocks = f"{self.n_blocks} {'faint ' * (self.evidence <= 0)}blocks"
        if self.explains:
            return (
                f"Hidden groups would explain the {pattern} as well: {blocks} with independent ties reproduce it. "
                f"These data alone do not show that {self.mechanism} is at work."
            )
        return f"Hidden groups do not explain the {pattern}: {blocks} give only {max(self.share, 0):.0%} of its excess."

    def to_frame(self) -> pd.DataFrame:
        rows = {}
        for k, name in enumerate(_STATISTICS[self.mechanism]):
            for model, x in [("degrees alone", self.by_degrees), ("degrees and blocks", self.by_blocks)]:
                if len(x):
                    p = _tails(self.observed, x, self.by_degrees)[k]
                    rows[f"{name}, {model}"] = [
                        self.observed[k],
                        x[:, k].mean(),
                        *np.quantile(x[:, k], [0.025, 0.975]),
                        p,
                    ]
        return pd.DataFrame(rows, ["observed", "expected", "low", "high", "p"]).T.rename_axis("statistic, model")

    def to_dict(self) -> dict[str, Any]:
        names = ["mechanism", "explains", "finding", "n_blocks", "evidence", "share", "p_value", "seed"]
        return {name: getattr(self, name) for name in names} | {"table": self.to_frame()}

    @property
    def methods(self) -> str:
        return (
            "Hidden groups were tested as a rival explanation, with draws from a degree-corrected stochastic block "
            "model (Karrer and Newman, 2011; Peixoto, 2022)."
        )

    def summary(self) -> Summary:
        table = Table(self.to_frame(), formats={"p": "p"})
        return Summary(f"Hidden groups as a rival of {self.mechanism}", [self.finding, table, f"Seed {self.seed}."])


def hidden_groups(
    data: Network | BlockModel,
    mechanism: str = "transitivity",
    *,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> HiddenGroups:
    """Ask whether groups that nobody recorded would explain a network's clustering, or its reciprocity.

    Closing triangles leaves more ties with shared partners than the blocks that it mimics do (Peixoto 2022). So the
    network is compared with draws that keep its degrees and the ties between its inferred blocks, and are otherwise
    random. Groups explain the pattern if it is not in the outer 2% of those draws, or if they give 85% of its excess.
    Where one block is best, the runner-up is tried if it is close and there is a pattern to explain, at 5%.

    Args:
        data: A one-mode network, or its fit from :func:`tiewise.blockmodel`.
        mechanism: ``"transitivity"``, measured by the ties' shared partners, both plain and weighted as by
            ``gwesp(log(2))``, with mutual pairs held; or ``"reciprocity"``.
        seed: Makes the answer repeatable.
        threads: By default one for each core.
        executor: Runs the draws elsewhere.

    Returns:
        The answer as ``explains`` and ``finding``, with the draws behind it.

    >>> import tiewise as tw
    >>> cliques = [(i, j) for i in range(20) for j in range(i) if i // 5 == j // 5]
    >>> tw.hidden_groups(tw.Network.from_ties(cliques, directed=False), seed=1).explains
    True
    """
    seed, runner, mechanism = fix_seed(seed), Runner(threads, executor), choice(mechanism, "mechanism", _STATISTICS)
    fit = data if isinstance(data, BlockModel) else blockmodel(data, seed=seed, threads=threads, executor=executor)
    net = fit.network
    if net.two_mode or (mechanism == "reciprocity" and not net.directed):
        raise InputError(
            f"The network is {net.kind}, so it has no {mechanism}. Check its block model with tiewise.gof."
        )

    def drawn(partitions: Any, path: int) -> Vector:
        count = _DRAWS if net.n_ties < _MANY_TIES else _DRAWS // 2
        sizes = split(count, least_each=1 + _TIES_PER_UNIT // (1 + net.n_ties))
        rows = np.array_split(np.arange(count) % len(partitions), len(sizes))
        units = [(net, mechanism, partitions[each], (seed, path, k)) for k, each in enumerate(rows)]
        with progress.task("Drawing networks"):
            return np.concatenate(runner.map(_draws, units))

    observed, by_degrees = _statistics(net, net.pairs, mechanism), drawn(net.group_codes[None], 0)
    if not fit.has_blocks and min(_tails(observed, by_degrees, by_degrees)) <= _FAINT_LEVEL:
        fit = _runner_up(fit, seed) or fit
    by_blocks = drawn(fit.partitions, 1) if fit.has_blocks else by_degrees[:0]
    level = _LEVEL if fit.evidence > 0 else _FAINT_LEVEL
    explains = fit.has_blocks and (
        min(_tails(observed, by_blocks, by_degrees)) >= level or _share(observed, by_blocks, by_degrees) >= _NEARLY_ALL
    )
    return HiddenGroups(
        mechanism=mechanism,
        explains=explains,
        observed=observed,
        by_degrees=by_degrees,
        by_blocks=by_blocks,
        n_blocks=fit.n_blocks,
        evidence=fit.evidence,
        seed=seed,
    )


def _runner_up(fit: BlockModel, seed: int) -> BlockModel | None:
    """Return the fit with the most blocks that describes every group nearly as briefly as one block does."""
    lengths = fit.lengths.pivot(index="blocks", columns="group", values="length")
    close = (lengths - lengths.loc[1] < _FAINT).all(axis=1)
    most = int(close[close].index.max())
    return blockmodel(fit.network, most, seed=seed, threads=1) if most > 1 else None


def _draws(net: Network, mechanism: str, partitions: Any, path: tuple[int, ...]) -> Vector:
    rewirer = Rewirer(net, stream(*path), by_dyad=mechanism == "transitivity")
    return np.array([_statistics(net, rewirer.draw(blocks), mechanism) for blocks in partitions])


def _statistics(net: Network, ties: Pairs, mechanism: str) -> Vector:
    """Weighted partners show closure best in a sparse network, and their plain sum in a dense one."""
    triangles = closure(EdgeList(net.n_nodes, ties, net.directed))
    if mechanism == "reciprocity":
        return np.array(triangles.dyad_census()[:1], float)
    counts = np.bincount(triangles.partners)
    partners = np.arange(len(counts))
    return np.array([counts @ (2 - 2 * 0.5**partners), counts @ partners])


def _tails(observed: Vector, draws: Vector, by_degrees: Vector) -> list[float]:
    sides = np.where(observed >= by_degrees.mean(axis=0), "greater", "less")
    return [p_value(*each) for each in zip(observed, draws.T, sides, strict=True)]


def _share(observed: Vector, draws: Vector, by_degrees: Vector) -> float:
    excess = observed - (expected := by_degrees.mean(axis=0))
    return float(((draws.mean(axis=0) - expected) / excess).min()) if len(draws) and excess.all() else 0.0
