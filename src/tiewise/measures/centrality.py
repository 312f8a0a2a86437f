"""How central each node is, and how far a network centres on one."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.blas import serial_blas
from tiewise.engine.work import Runner
from tiewise.errors import InputError, as_list, suggest
from tiewise.measures.catalogue import MEASURES, Gauge, observed_degrees
from tiewise.measures.graph import EdgeList
from tiewise.measures.paths import ONCE
from tiewise.measures.positions import CENTRALITIES, Positions, score
from tiewise.network import Network, Panel, analysable

_MEANINGS = {False: None, None: None, True: "strength", "strength": "strength", "length": "length"}
_TURNED = ("closeness", "harmonic", "eigenvector", "bonacich", "coreness")
"""The measures that ``direction`` turns round."""


def centrality(
    net: Network | Panel,
    measures: str | Sequence[str] | None = None,
    *,
    values: bool | str = False,
    direction: str | None = None,
    normalized: bool = False,
    exponent: float | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Measure how central each node is, with igraph's conventions.

    Each group is a network of its own. Betweenness and closeness take time in proportion to nodes times ties.

    Args:
        net: A Network, or a Panel for a row for each wave and node.
        measures: Any of ``degree``, ``indegree``, ``outdegree``, ``strength``, ``instrength``, ``outstrength``,
            ``betweenness``, ``closeness``, ``harmonic``, ``eigenvector``, ``pagerank``, ``bonacich``, ``coreness``,
            ``clustering`` and ``constraint``. By default, all that suit the network.
        values: What tie values mean. With ``"strength"`` or True they weigh ties, and a tie's length is 1 over its
            value. With ``"length"`` they are lengths of paths only. By default each tie counts once, but in strengths.
        direction: ``"in"`` or ``"out"``: the ties that count for closeness, harmonic and bonacich (by default
            outgoing), eigenvector (incoming) and coreness (both).
        normalized: Whether degrees and betweenness are shares of the most that they could be.
        exponent: Bonacich's beta; negative if powerful partners weaken. By default 0.5 over the largest eigenvalue.
        threads: By default one for each core.
        executor: Runs the searches for paths elsewhere.

    Returns:
        A column for each measure, by label, with NaN where a node has none. ``net.with_attributes(**table)`` makes
        them node attributes.

    Example:
        >>> import tiewise as tw
        >>> table = tw.centrality(tw.datasets.load("florentine_marriage"))
        >>> table.loc["Medici", ["degree", "betweenness", "closeness"]].round(2).tolist()
        [6.0, 47.5, 0.56]

    References:
        Freeman (1978), Centrality in social networks: conceptual clarification, Social Networks 1.
        Bonacich (1987), Power and centrality: a family of measures, American Journal of Sociology 92.
        Burt (1992), Structural Holes.
        Brandes (2001), A faster algorithm for betweenness centrality, Journal of Mathematical Sociology 25.
    """
    if isinstance(net, Panel):
        options: dict[str, Any] = {"values": values, "direction": direction, "normalized": normalized}
        options |= {"exponent": exponent, "threads": threads, "executor": executor}
        waves = {k: centrality(wave, measures, **options) for k, wave in enumerate(net, 1)}
        return pd.concat(waves, names=["wave"])
    kept = _unvalued(net)
    names = _chosen(measures, _suitable(net), net)
    if measures is None and net.directed:
        names = [name for name in names if name not in ("degree", "strength")]
    if direction not in (None, "in", "out"):
        raise InputError(f"direction must be 'in' or 'out', not {direction!r}. To ignore it, symmetrise the network.")
    if exponent is not None and not (isinstance(exponent, Real) and np.isfinite(exponent)):
        raise InputError(f"exponent must be a number, not {exponent!r}.")
    graph = EdgeList.of(kept)
    whole = Positions(graph, *_tie_values(kept, net.valued, values), direction, exponent, Runner(threads, executor))
    with progress.task("Measuring centrality"), serial_blas():
        nodes, found = zip(
            *((nodes, [score(part, name, normalized) for name in names]) for nodes, part in whole.by_group()),
            strict=True,
        )
    back = slice(None) if graph.groups is None else np.argsort(np.concatenate(nodes))
    columns = {name: np.concatenate([part[k] for part in found])[back] for k, name in enumerate(names)}
    if kept.n_missing:
        seen = observed_degrees(kept)
        for name in names:
            kind = f"{direction}degree" if direction and name in _TURNED else CENTRALITIES[name].rests_on
            columns[name] = np.where(seen[kind if net.directed else "degree"], columns[name], np.nan)
    frame = pd.DataFrame(columns, kept.labels, copy=False)
    return frame.reindex(net.labels) if len(net.absent) else frame


def centralisation(net: Network, measures: str | Sequence[str] | None = None) -> pd.Series:
    """Measure how far a one-mode network centres on one node: 0 if all are equally central, 1 at the most.

    Each tie counts once. To test one, give ``cug_test`` a name such as ``"betweenness_centralisation"``.

    Args:
        net: A one-mode network.
        measures: Any of ``degree``, ``indegree``, ``outdegree``, ``betweenness``, ``closeness``, ``harmonic`` and
            ``eigenvector``. By default, all that suit the network.

    Returns:
        Freeman's index for each, or NaN if some node lacks that centrality.

    Example:
        >>> import tiewise as tw
        >>> tw.centralisation(tw.datasets.load("florentine_marriage"), ["degree", "betweenness"]).round(2).tolist()
        [0.27, 0.38]

    References:
        Freeman (1978), Centrality in social networks: conceptual clarification, Social Networks 1.
    """
    if (net := _unvalued(net)).two_mode:
        raise InputError("Centralisation is for one-mode networks. Use centrality for each node's scores.")
    known = {name: each for name in CENTRALITIES if (each := MEASURES.get(f"{name}_centralisation"))}
    names = _chosen(measures, [name for name, each in known.items() if net.kind in each.graphs], net)
    reading = Gauge.of(net, ONCE).read(net.pairs)
    with progress.task("Measuring centralisation"), serial_blas():
        return pd.Series({name: known[name].find(reading) for name in names}, name="centralisation", dtype=float)


centralization = centralisation


def _unvalued(net: Network) -> Network:
    return analysable(replace(net, valued=None) if isinstance(net, Network) and net.valued else net)


def _suitable(net: Network) -> list[str]:
    return [
        name
        for name in CENTRALITIES
        if (net.directed or not name.startswith(("in", "out")))
        and (net.valued or not name.endswith("strength"))
        and not (net.two_mode and name == "clustering")
    ]


def _chosen(measures: str | Iterable[str] | None, suitable: list[str], net: Network) -> list[str]:
    if measures is None:
        return suitable
    names = as_list(measures)
    for name in names or [""]:
        if name not in suitable:
            kind = f"{'valued' if net.valued else 'binary'} {net.kind}"
            raise InputError(f"There is no measure {name!r} here, for a {kind} network. {suggest(name, suitable)}")
    return list(dict.fromkeys(map(str, names)))


def _tie_values(net: Network, column: str | None, meaning: bool | str) -> tuple[np.ndarray | None, str | None]:
    if not isinstance(meaning, bool | str | None) or meaning not in _MEANINGS:
        raise InputError(f"values says what the tie values mean: 'strength' or 'length', not {meaning!r}.")
    if column is None:
        if meaning:
            raise InputError("The ties have no values. Name their column when you read them, with values= (--values).")
        return None, None
    numbers = net.tie_attributes[column].to_numpy(np.float64, na_value=np.nan)
    if meaning and (bad := np.count_nonzero(~(np.isfinite(numbers) & (numbers > 0)))):
        raise InputError(
            f"Centrality weighs ties by positive values, and {column!r} is negative or unknown for {bad:,} of them. "
            "Recode those, or choose a threshold."
        )
    return numbers, _MEANINGS[meaning]
