"""Several completions of a network's attributes, and one model fitted to them all."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.random import generator
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import EstimationError, InputError, as_list, some
from tiewise.limits import MAX_IMPUTATIONS, MAX_IMPUTED_CATEGORIES
from tiewise.models.fit import Fit
from tiewise.models.imputation.chained import Imputer
from tiewise.models.imputation.pooling import PooledFit, pool
from tiewise.network import Network, analysable
from tiewise.network.listing import column
from tiewise.results import Result, Summary, Table
from tiewise.results.recipe import recorded
from tiewise.terms.custom import with_own_terms

_WORTH_THREADS = 500
"""In nodes."""


@dataclass(frozen=True, eq=False, repr=False)
class Imputations(Result):
    """A sequence of completed networks."""

    network: Network
    gaps: dict[str, NDArray[np.int64]]
    """For each imputed attribute, the positions of the nodes that lack it."""
    donors: dict[str, NDArray[np.int64]]
    """For each attribute, imputation and gap, the node whose known value fills it."""
    seed: int

    def __len__(self) -> int:
        return len(next(iter(self.donors.values())))

    @overload
    def __getitem__(self, number: int) -> Network: ...
    @overload
    def __getitem__(self, number: slice) -> list[Network]: ...
    def __getitem__(self, number: int | slice) -> Network | list[Network]:
        if isinstance(number, slice):
            return [self[k] for k in range(len(self))[number]]
        table = self.network.nodes
        for name, gaps in self.gaps.items():
            sources = np.arange(len(table))
            sources[gaps] = self.donors[name][number]
            table[name] = table[name].iloc[sources].set_axis(table.index)
        return replace(self.network, node_table=table)

    @property
    def notes(self) -> tuple[str, ...]:
        counts = ", ".join(f"{len(gaps):,} of {name}" for name, gaps in self.gaps.items())
        return (
            f"Missing values ({counts}) were drawn {len(self):,} times, from each node's other attributes, its degrees "
            "and its neighbours' values. That assumes that, given those, a value has no bearing on its being missing.",
        )

    @recorded
    def fit(
        self,
        method: Callable[..., Any],
        *arguments: Any,
        seed: int | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> PooledFit:
        """Fit a model to each completed network, and pool by Rubin's rules.

        Args:
            method: ``tiewise.ergm``, ``logit`` or ``alaam``.
            *arguments: The method's arguments after the network.
            seed: By default, that of the imputations.
            threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.
            **options: The method's options.

        Returns:
            The pooled fit, with each coefficient's ``missing_information``.
        """
        if not callable(method):
            raise InputError("First give the method, as in imputations.fit(tiewise.ergm, formula).")
        if options.get("checkpoint") is not None:
            raise InputError("The fits to several imputations cannot share a checkpoint. Leave it out.")
        seed, runner = fix_seed(self.seed if seed is None else seed), Runner(threads, executor)
        seeds = generator(seed, len(self)).integers(2**31, size=len(self)).tolist()
        ranged = [name for name in self.gaps if self.network.node_table[name].nunique() > MAX_IMPUTED_CATEGORIES]
        unit = with_own_terms(partial(_fit_one, partial(method, **options), arguments, ranged))
        with progress.task("Fitting each imputation"):
            return pool(runner.map(unit, [(self[k], k, own) for k, own in enumerate(seeds)]), seed, self.notes)

    def to_frame(self) -> pd.DataFrame:
        """Return the imputed values: a row for each attribute and node, and a column for each imputation."""
        table, numbers = self.network.node_table, pd.RangeIndex(1, len(self) + 1, name="imputation")
        drawn = {
            name: pd.DataFrame(table[name].to_numpy()[self.donors[name].T], table.index[gaps], numbers)
            for name, gaps in self.gaps.items()
        }
        return pd.concat(drawn, names=["attribute", "node"])

    @property
    def methods(self) -> str:
        return f"Missing attributes were imputed {len(self):,} times (Rubin, 1987)."

    def summary(self) -> Summary:
        gaps = pd.Series({name: len(gaps) for name, gaps in self.gaps.items()}, name="imputed")
        table = Table(gaps.to_frame().assign(known=self.network.node_table.count()).rename_axis("attribute"))
        return Summary(f"{len(self):,} imputations, seed {self.seed}", [table, *self.notes])


@recorded
def impute(
    net: Network,
    attributes: str | Sequence[str] | None = None,
    *,
    count: int = 20,
    predictors: Sequence[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Imputations:
    """Fill in missing attribute values ``count`` times over, so that a pooled fit can allow for not knowing them.

    Each value is drawn from the known ones, given the node's other attributes and the ties that it sends and receives.

    Args:
        net: The network.
        attributes: The attributes to complete: by default, all that have missing values.
        count: The number of completed networks.
        predictors: The complete attributes to draw on: by default, all that are numbers or have few categories.
        seed: The same seed gives the same result, on any number of threads.
        threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.

    Returns:
        The completed networks, as a sequence whose ``fit`` pools a model over them.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson").wave(3)
        >>> gappy = monks.with_attributes(group=monks.nodes["group"].drop(["Basil", "Peter"]))
        >>> pooled = tw.impute(gappy, "group", count=5, seed=1).fit(tw.ergm, "edges + nodematch('group')")
        >>> bool(pooled.coef["nodematch.group"] > 2)
        True

    References:
        Rubin (1987), Multiple Imputation for Nonresponse in Surveys. Van Buuren (2018), Flexible Imputation of Missing
        Data.
    """
    net, seed, runner = analysable(net), fix_seed(seed), Runner(threads, executor)
    count, table = whole(count, "count", 2, MAX_IMPUTATIONS), net.node_table
    names = [name for name in _columns(table, attributes) if table[name].hasnans]
    imputer = Imputer.of(net, names, _columns(table, predictors))
    if not imputer.variables:
        raise InputError(
            f"No value of {some(_columns(table, attributes)) or 'any attribute'} is missing. Fit directly."
        )
    with progress.task("Imputing"):
        drawn = runner.map(
            imputer.donors, [(seed, unit) for unit in range(count)], small=net.n_nodes < _WORTH_THREADS and not executor
        )
    gaps = {variable.name: np.flatnonzero(variable.gaps) for variable in imputer.variables}
    return Imputations(net, gaps, {name: np.array([each[k] for each in drawn]) for k, name in enumerate(gaps)}, seed)


def _columns(table: pd.DataFrame, given: str | Sequence[str] | None) -> list[str]:
    names = table.columns if given is None else as_list(given)
    return list(dict.fromkeys(column(table, str(name)) for name in names))


def _fit_one(
    method: Callable[..., Any], arguments: tuple[Any, ...], ranged: list[str], net: Network, k: int, seed: int
) -> Fit:
    try:
        fit = method(net, *arguments, seed=seed, threads=1)
    except EstimationError as problem:
        raise type(problem)(
            f"Imputation {k + 1} has no fit, and pooling only the others would mislead. {problem}"
        ) from None
    if not (isinstance(fit, Fit) and hasattr(fit, "odds_ratios")):
        raise InputError(f"A {type(fit).__name__} cannot be pooled. Use tiewise.ergm, logit or alaam as the method.")
    for name in ranged:
        if fit.coef.index.str.contains(rf"(?:match|factor|mix)\.{re.escape(name)}(?:$|[.:)])", case=False).any():
            raise InputError(
                f"{name!r} has more than {MAX_IMPUTED_CATEGORIES} values, so it was imputed as a number, but the model "
                "uses it as categories. Merge some of them, or use net.handle_missing('distinct', ...) for it."
            )
    return fit
