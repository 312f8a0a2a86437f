"""``tiewise.blockmodel`` and its result."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, triu

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator, stream
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import counted
from tiewise.measures.blocks import block_tables, free_ties, within_pairs
from tiewise.measures.similarity import within_counts
from tiewise.models.base import Model
from tiewise.models.blockmodel.groups import by_group, search_group
from tiewise.models.blockmodel.rewire import Rewirer
from tiewise.models.blockmodel.search import MOST_BLOCKS, POSTERIOR_DRAWS, votes
from tiewise.models.likelihood import Criterion, graph_space
from tiewise.models.prediction import predictions, probability
from tiewise.network import Network, analysable
from tiewise.network.masks import exists
from tiewise.network.pairs import Pairs, canonical, no_pairs
from tiewise.results import Summary, Table
from tiewise.results.recipe import Recipe, recorded

_SURE, _MOST_ROWS = 0.9, 30
"""In a summary: the certainty below which a node counts as unsure, and the blocks that are listed."""
_THINNING = 4
"""Predictions average over one in so many of the posterior's partitions, which follow each other closely."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlockModel(Model):
    """A fitted degree-corrected stochastic block model, from :func:`blockmodel`.

    Blocks are numbered from 1, the largest first. Each separate group of a network has blocks of its own.
    A draw takes one of the posterior's partitions, and keeps each node's degrees and the ties between each two blocks.

    >>> import tiewise as tw
    >>> tw.blockmodel(tw.datasets.load("florentine"), blocks=2, seed=1).probabilities.shape
    (16, 2)
    """

    network: Network
    membership: pd.Series
    """Each node's likeliest block, by label."""
    partitions: NDArray[np.integer]
    """Draws from the posterior, given the number of blocks: a row for each, with the blocks counted from 0."""
    propensity: Vector
    """Each node's factor in the rate of the ties that it sends, and if directed or two-mode, receives."""
    rates: Any
    """A sparse matrix with the factor of each two blocks."""
    description_length: float
    """Minus the log of the joint probability of the ties and the best partition, given the propensities, in nats."""
    lengths: pd.DataFrame
    """The shortest description that the search met for each group and number of blocks."""
    chosen: bool
    """Whether the data chose the number of blocks."""
    seed: int
    recipe: Recipe | None = None

    @property
    def n_blocks(self) -> int:
        return int(self.rates.shape[0])

    @property
    def has_blocks(self) -> bool:
        """Whether there are more blocks than the network has separate groups."""
        return self.n_blocks > int(self.network.group_codes.max()) + 1

    @property
    def evidence(self) -> float:
        """The nats that the blocks save on one block: a cautious log Bayes factor."""
        return float(self.lengths.loc[self.lengths["blocks"] == 1, "length"].sum() - self.description_length)

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """The membership by position, counted from 0."""
        return self.membership.to_numpy(np.int32) - 1

    @property
    def probabilities(self) -> pd.DataFrame:
        """The posterior probability of each node's being in each block."""
        shares = votes(self.partitions, self.n_blocks) / len(self.partitions)
        return pd.DataFrame(shares, self.network.labels, pd.RangeIndex(1, self.n_blocks + 1, name="block"))

    @property
    def certainty(self) -> pd.Series:
        """The posterior probability of each node's likeliest block."""
        return pd.Series((self.partitions == self.codes).mean(axis=0), self.network.labels, name="certainty")

    @property
    def densities(self) -> pd.DataFrame:
        """The share of the observed pairs that are tied, from each block to each."""
        ties, pairs = block_tables(self.network, self.codes, self.n_blocks)
        names = pd.RangeIndex(1, self.n_blocks + 1, name="block")
        return pd.DataFrame(ties, names, names) / np.where(pairs > 0, pairs, np.nan)

    @property
    def template(self) -> Network:
        return self.network

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        rewirer, rng = Rewirer(self.network, stream(seed, unit, 0)), generator(seed, unit, 1)
        missing = self.network.listed_missing
        for row in rng.integers(len(self.partitions), size=count):
            blocks = self.partitions[row]
            ties = rewirer.draw(blocks)
            if self.network.n_missing:
                guessed = missing[rng.random(len(missing)) < self._chances(missing, blocks)]
                ties = np.concatenate([ties, guessed, self._unanswered(blocks, rng)])
            yield ties

    def _unanswered(self, blocks: NDArray[np.integer], rng: np.random.Generator) -> Pairs:
        """Draw the ties of non-respondents: a Poisson number of contacts with each block, and who is met there."""
        net, found = self.network, [no_pairs()]
        for side in range(1 + net.two_mode):
            own, others, rates = self.propensity[side], self.propensity[-1 - side], self.rates.T if side else self.rates
            facing = np.flatnonzero((net.cells & 1) != side) if net.two_mode else np.arange(net.n_nodes)
            facing, senders = (
                facing[np.argsort(blocks[facing])],
                net.nonrespondents[net.cells[net.nonrespondents] & 1 == side],
            )
            totals = np.bincount(blocks[facing], others[facing], self.n_blocks)
            cells = csr_array(rates)[blocks[senders]].tocoo()
            counts = rng.poisson(own[senders[cells.row]] * cells.data * totals[cells.col])
            tails, met = np.repeat(senders[cells.row], counts), np.repeat(cells.col, counts)
            places = np.cumsum(totals)[met] - rng.random(len(met)) * totals[met]
            heads = facing[np.searchsorted(np.cumsum(others[facing])[:-1], places)]
            twice = net.unseen.silent[heads] & (heads < tails) & (not net.directed)  # the other end draws that pair
            found.append(np.column_stack([tails, heads])[~twice])
        pairs = canonical(np.concatenate(found), net.directed)
        return pairs[exists(net, pairs)]

    def predict(self, pairs: Any = None) -> pd.DataFrame:
        """Return the probability of a tie for some pairs of labels, or for all pairs, missing ones included."""
        some = self.partitions[::_THINNING]
        return predictions(
            self.network, pairs, lambda ends: np.mean([self._chances(ends, x) for x in some], 0), len(some)
        )

    def _chances(self, pairs: Pairs, blocks: NDArray[np.integer]) -> Vector:
        i, j = pairs.T
        return -np.expm1(-self.propensity[0, i] * self.propensity[-1, j] * self.rates[blocks[i], blocks[j]])

    def to_frame(self) -> pd.DataFrame:
        return pd.concat([self.membership, self.certainty], axis=1)

    by_node, probability = to_frame, probability

    def criterion(self) -> Criterion:
        rates = triu(self.rates) if self.network.kind == "undirected" else self.rates
        return Criterion("description_length", self.description_length, counted(self.n_blocks, "block"), rates.nnz)

    def sample_space(self) -> dict[str, Any]:
        return graph_space(self.network)

    def to_dict(self) -> dict[str, Any]:
        names = ["n_blocks", "description_length", "evidence", "membership", "certainty", "seed"]
        return {name: getattr(self, name) for name in names}

    def block_table(self) -> pd.DataFrame:
        """Return each block's size, the density and share of its ties that are inside it, and its mean certainty."""
        net, count, ties = self.network, self.n_blocks, free_ties(self.network)
        sizes, inside = np.bincount(self.codes), within_counts(ties, self.codes, count)
        with np.errstate(invalid="ignore"):
            columns = {
                "nodes": sizes,
                "density inside": inside / within_pairs(net, self.codes, count),
                "share of ties inside": 2 * inside / np.bincount(self.codes[ties].ravel(), minlength=count),
                "certainty": np.bincount(self.codes, self.certainty) / sizes,
            }
        return pd.DataFrame(columns, pd.RangeIndex(1, count + 1, name="block"))

    @property
    def methods(self) -> str:
        chosen = " The number of blocks is that with the shortest description (Peixoto, 2017)." * self.chosen
        return f"A degree-corrected stochastic block model (Karrer and Newman, 2011) was fitted.{chosen}"

    def summary(self) -> Summary:
        net, saved = self.network, self.evidence
        against = "one block" if net.group is None else f"one block for each {net.group}"
        if not self.has_blocks:
            said = ["No partition describes the ties more briefly than the degrees alone."] * self.chosen
        else:
            unsure = int((self.certainty < _SURE).sum())
            said = [
                f"The blocks describe the ties in {abs(saved):,.1f} nats {'less' if saved > 0 else 'more'} than "
                f"{against} does{'' if saved > 0 else ', so the data do not support them'}.",
                f"For {counted(unsure, 'node')}, no block has a probability of {_SURE}." if unsure else "",
                "Blocks describe who is tied to whom, and not why: ties that close triangles can produce them too.",
            ]
        shown = Table(self.block_table()[:_MOST_ROWS], f"The first {_MOST_ROWS} blocks" * (self.n_blocks > _MOST_ROWS))
        how = "chosen by description length" if self.chosen else "as asked"
        title = f"Degree-corrected block model: {counted(self.n_blocks, 'block')}, {how}"
        return Summary(title, [shown, *filter(None, said), f"Seed {self.seed}."])


@recorded
def blockmodel(
    net: Network,
    blocks: int | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> BlockModel:
    """Find blocks of nodes that have like ties, allowing for each node's degrees (Karrer and Newman 2011).

    Args:
        net: A directed, undirected or two-mode network. Missing, impossible and forced pairs are no evidence.
        blocks: The number of blocks, in each group if the network has several. By default the number with the
            shortest description (Peixoto 2017), which is 1 where the ties show no blocks.
        seed: Makes the search repeatable.
        threads: For a network of several groups, which are searched apart.
        executor: Runs the groups elsewhere.

    Returns:
        The fit, with ``membership``, ``certainty``, ``probabilities``, ``densities`` and ``predict``.

    >>> import tiewise as tw
    >>> cliques = [(i, j) for i in range(20) for j in range(i) if i // 10 == j // 10]
    >>> fit = tw.blockmodel(tw.Network.from_ties(cliques, directed=False), seed=1)
    >>> fit.n_blocks, bool(fit.membership[0] == fit.membership[9] != fit.membership[10])
    (2, True)
    """
    net, seed = analysable(net), fix_seed(seed)
    wanted = None if blocks is None else whole(blocks, "blocks", most=MOST_BLOCKS)
    members, units = by_group(net, wanted, seed)
    with progress.task("Searching for blocks"):
        found = Runner(threads, executor).map(search_group, units)
    codes, partitions = np.empty(net.n_nodes, np.int32), np.empty((POSTERIOR_DRAWS, net.n_nodes), np.int16)
    propensity, first = np.empty((len(found[0].propensity), net.n_nodes)), 0
    if sum(len(each.rates) for each in found) > np.iinfo(np.int16).max:
        partitions = partitions.astype(np.int32)
    for nodes, each in zip(members, found, strict=True):
        codes[nodes], propensity[:, nodes] = each.blocks + first, each.propensity
        partitions[:, nodes] = each.partitions.astype(partitions.dtype) + first
        first += len(each.rates)
    lengths = [(group, *item) for group, each in enumerate(found, 1) for item in each.lengths.items()]
    return BlockModel(
        network=net,
        membership=pd.Series(codes.astype(np.int64) + 1, net.labels, name="block"),
        partitions=partitions,
        propensity=propensity,
        rates=csr_array(block_diag([each.rates for each in found])),
        description_length=sum(each.lengths[len(each.rates)] for each in found),
        lengths=pd.DataFrame(lengths, columns=["group", "blocks", "length"]),
        chosen=wanted is None,
        seed=seed,
    )
