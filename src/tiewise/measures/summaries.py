"""Describe a network: its size and shape, and how its ties follow its attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.errors import InputError, as_list
from tiewise.measures import blocks
from tiewise.measures.catalogue import DEGREES, MEASURES, Gauge, Measurements, known_numbers, skewness
from tiewise.measures.graph import EdgeList
from tiewise.measures.paths import ONCE
from tiewise.measures.triads import Closure, closure, triad_labels
from tiewise.measures.waves import PanelDescription, tie_changes
from tiewise.network import Network, Panel, analysable
from tiewise.results import Result, Summary, Table

_MOST_ROWS = 20
_IN_DEGREE_TABLE = ("degree_sd", "degree_skewness", "_degree", "max_indegree", "max_outdegree")


@dataclass(frozen=True, eq=False, repr=False)
class Description(Result):
    """A network's measures. Each is also an attribute and an item: ``d.density`` or ``d["density"]``."""

    network: Network
    values: dict[str, float | None]
    """The single numbers, by their names in ``cug_test``. One that the network does not have is None."""
    degrees: pd.DataFrame
    """A row for each node, with its local clustering too. A degree is NaN if none of its pairs was observed."""
    dyad_census: pd.Series | None
    triad_census: pd.Series | None
    distances: pd.Series
    """The number of pairs at each distance, and last of those with no path."""
    component_sizes: np.ndarray
    attributes: pd.DataFrame
    within: dict[str, pd.DataFrame]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("values", ()):
            raise AttributeError(f"This description has no {name!r}")
        return self.values[name]

    def degree_table(self) -> pd.DataFrame:
        """Return the mean, spread, skewness and range of each kind of degree."""
        net = self.network
        kinds = {name: self.degrees[name] for name in DEGREES if name in self.degrees}
        if net.two_mode:
            kinds = {
                "first mode": kinds["degree"].iloc[: net.first_mode],
                "second mode": kinds["degree"].iloc[net.first_mode :],
            }
        known = {name: values.dropna() for name, values in kinds.items()}
        rows = [[x.mean(), x.std(ddof=0), skewness(x.to_numpy()), x.min(), x.median(), x.max()] for x in known.values()]
        return pd.DataFrame(rows, list(known), ["mean", "sd", "skewness", "least", "median", "most"])

    def to_frame(self) -> pd.DataFrame:
        meanings = [MEASURES[name].meaning if name in MEASURES else "number of nodes" for name in self.values]
        frame = pd.DataFrame({"value": pd.Series(self.values, dtype=object), "meaning": meanings})
        return frame.rename_axis("measure")

    def to_dict(self) -> dict[str, Any]:
        names = ["dyad_census", "triad_census", "distances", "attributes", "within", "notes"]
        return {**self.values, "degrees": self.degree_table(), **{name: getattr(self, name) for name in names}}

    @property
    def methods(self) -> str:
        return (
            "The measures are the usual ones (Wasserman and Faust, 1994), with the triad census (Holland and "
            "Leinhardt, 1970) and assortativity (Newman, 2003)."
        )

    def summary(self) -> Summary:
        frame = self.to_frame().dropna()
        frame = frame[~frame.index.str.endswith(_IN_DEGREE_TABLE)].iloc[2:]
        whole = {"least": ",.0f", "most": ",.0f", "median": "g"}
        tables = [Table(frame), Table(self.degree_table(), "Degrees", whole)]
        counted = {"Dyad census": self.dyad_census, "Triad census": self.triad_census, "Distances": self.distances}
        tables += [_shortened(counts.to_frame(), title) for title, counts in counted.items() if counts is not None]
        tables += [Table(self.attributes, "How alike tied nodes are")] * bool(len(self.attributes))
        tables += [_shortened(table, f"Density within {name}") for name, table in self.within.items()]
        head = self.network.summary()
        return Summary(head.title, [*head.blocks, *tables, *self.notes])


def describe(net: Network | Panel, attributes: str | Sequence[str] | None = None) -> Description | PanelDescription:
    """Describe a network, or each wave of a panel and the changes between them.

    Args:
        net: A Network or a Panel.
        attributes: Those whose mixing is measured: by default, all that are numeric or have a few categories.

    Returns:
        The measures by name in ``values``, with tables of degrees and attributes; for a panel, a row for each wave.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> tw.describe(net).values["density"]
        0.125
    """
    if isinstance(net, Panel):
        waves = pd.DataFrame([_describe(wave, ()).values for wave in net], pd.RangeIndex(1, len(net) + 1, name="wave"))
        alike = {number: _alikeness_of(wave, attributes) for number, wave in enumerate(net, 1)}
        return PanelDescription(net, waves, tie_changes(net), pd.concat(alike, names=["wave"]))
    with progress.task("Describing the network"):
        return _describe(net, attributes)


def triad_census(net: Network) -> pd.Series:
    """Count the triads of each of the 16 directed types, or those with 0, 1, 2 and 3 undirected ties.

    Triads across groups, and those with a missing or impossible pair, are left out.

    Args:
        net: A one-mode network.

    Returns:
        The counts, by the MAN label of each type or by the number of ties.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> tw.triad_census(net).tolist()
        [381, 153, 21, 5]

    References:
        Holland and Leinhardt (1970), A method for detecting structure in sociometric data, American Journal of
        Sociology 76.
    """
    if (net := analysable(net)).two_mode:
        raise InputError("A two-mode network has no triad census. Use describe, which counts its four-cycles.")
    return _census(closure(EdgeList.of(net)))


def _binary(net: Network) -> Network:
    if not getattr(net, "valued", None):
        return analysable(net)
    return analysable(replace(net, valued=None)).noting(f"Every tie counts once here, whatever its {net.valued}.")


def _describe(net: Network, attributes: str | Sequence[str] | None) -> Description:
    net = _binary(net)
    reading = Gauge.of(net, ONCE).read(net.pairs)
    usual = {name: each for name, each in MEASURES.items() if each.described and not each.takes}
    found = {name: each.find(reading) for name, each in usual.items() if net.kind in each.graphs}
    values = {
        name: None if np.isnan(x) else np.asarray(x).item() for name, x in {"nodes": net.n_nodes, **found}.items()
    }
    dyads = reading.closure().dyad_census() if net.directed else None
    distances, (categorical, numeric) = reading.distances(), _chosen(net, attributes)
    return Description(
        network=net,
        values=values,
        degrees=_by_node(net, reading),
        dyad_census=dyads and pd.Series(dyads, ["mutual", "asymmetric", "null"], name="dyads"),
        triad_census=None if net.two_mode else _census(reading.closure()),
        distances=pd.Series(np.roll(distances, -1), [*range(1, len(distances)), "no path"], name="pairs"),
        component_sizes=reading.components(),
        attributes=_alikeness(net, reading, categorical, numeric),
        within={name: table for name in categorical if (table := blocks.within_table(net, name))["pairs"].any()},
        notes=tuple(_notes(net, reading.gauge, values)),
    )


def _census(found: Closure) -> pd.Series:
    return pd.Series(found.triad_census(), triad_labels(found.graph.directed), name="triads")


def _by_node(net: Network, reading: Measurements) -> pd.DataFrame:
    columns = {
        name: pd.Series(DEGREES[name](reading.graph)).where(reading.gauge.seen[name])
        for name in (DEGREES if net.directed else ["degree"])
    }
    frame = pd.DataFrame(columns if net.two_mode else {**columns, "clustering": reading.local_clustering()})
    return frame.set_axis(net.labels)


def _chosen(net: Network, attributes: str | Sequence[str] | None) -> tuple[list[str], list[str]]:
    """Return the attributes to treat as categories, and those to treat as numbers. One may be both."""
    given = None if attributes is None else as_list(attributes)
    columns = net.node_table if given is None else {name: blocks.known_values(net, name) for name in given}
    numeric = [name for name, x in columns.items() if blocks.is_number(x) and np.isfinite(x.dropna()).all()]
    if given is None:
        return blocks.grouping_attributes(net), numeric
    return [name for name in given if name not in numeric or blocks.looks_categorical(columns[name])], numeric


def _alikeness_of(wave: Network, attributes: str | Sequence[str] | None) -> pd.DataFrame:
    net = _binary(wave)
    return _alikeness(net, Gauge.of(net, ONCE).read(net.pairs), *_chosen(net, attributes))


def _alikeness(net: Network, reading: Measurements, categorical: list[str], numeric: list[str]) -> pd.DataFrame:
    rows: dict[str, dict[str, float]] = {name: {} for name in [*categorical, *numeric] if name != net.group}
    for name, row in rows.items():
        if name in categorical:
            row["assortativity"] = MEASURES["assortativity"].find(reading, blocks.known_categories(net, name)[0])
        if name in numeric:
            values = known_numbers(net, name)
            row |= {
                key: MEASURES[key].find(reading, values) for key in ("numeric_assortativity", "morans_i", "gearys_c")
            }
    frame = pd.DataFrame(rows.values(), pd.Index(rows, name="attribute")).dropna(how="all")
    return frame.assign(nodes_missing=[int(blocks.known_values(net, name).isna().sum()) for name in frame.index])


def _notes(net: Network, gauge: Gauge, values: dict[str, Any]) -> list[str]:
    notes = []
    if not gauge.graph.is_whole:
        notes.append(
            "Densities, censuses, reciprocity, triangles and local clustering leave out every pair, dyad and triad "
            "that holds a missing or impossible pair. Degrees, paths and cycles count the observed ties."
        )
    if len(net.forced):
        notes.append("Forced pairs count as ties, except in densities, which leave them out.")
    if len(gauge.sources) < net.n_nodes:
        notes.append(
            f"Distances{' and cycles' * net.two_mode} are measured from {len(gauge.sources):,} sampled nodes, so the "
            "diameter is a lower bound."
        )
    if undefined := [name for name, value in values.items() if value is None]:
        notes.append(f"Not defined for this network: {', '.join(undefined)}.")
    return notes


def _shortened(frame: pd.DataFrame, title: str) -> Table:
    return Table(frame.head(_MOST_ROWS), title + f" (the first {_MOST_ROWS} rows)" * (len(frame) > _MOST_ROWS))
