"""Several networks or waves side by side: a paper's first table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tiewise.display.journal import TableFormats, TableStyle
from tiewise.display.table_rows import TableEntry, arranged, cell_of, own_rows, renamed, set_out
from tiewise.errors import InputError, suggest
from tiewise.measures.blocks import is_number
from tiewise.measures.summaries import Description, describe
from tiewise.measures.waves import tie_changes
from tiewise.network import Network, Panel
from tiewise.network.listing import find_column
from tiewise.results import Result, Summary

_USUAL = {
    "nodes": "nodes",
    "ties": "ties",
    "missing_pairs": "missing pairs",
    "density": "density",
    "mean_degree": "mean degree",
    "degree_sd": "SD of degrees",
    "indegree_sd": "SD of in-degrees",
    "outdegree_sd": "SD of out-degrees",
    "mean_value": "mean value of a tie",
    "isolates": "isolates",
    "reciprocity": "reciprocity",
    "transitivity": "transitivity",
    "two_mode_clustering": "two-mode clustering",
    "components": "components",
    "mean_distance": "mean distance",
    "formed": "ties formed",
    "dissolved": "ties dissolved",
    "kept": "ties kept",
    "jaccard": "Jaccard index",
}
_MEANINGS = {
    "reciprocity": "Reciprocity is the share of ties that are returned.",
    "transitivity": "Transitivity is the share of two-paths that are closed.",
    "two_mode_clustering": "Two-mode clustering is the share of three-paths that are closed.",
    "mean_distance": "Distances are among the pairs that have a path.",
    "missing_pairs": "Shares leave out missing pairs.",
    "mean_value": "In the other measures a tie counts once, whatever its value.",
    "jaccard": "Changes are since the wave before, and Jaccard's index is the share kept of the ties in either wave.",
}
_MOST_CATEGORIES = 30


@dataclass(frozen=True, eq=False, repr=False)
class NetworkTable(TableFormats, Result):
    """A row for each measure, and a column for each network or wave."""

    values: pd.DataFrame
    names: dict[str, str]
    """Each row's name in words."""
    notes: tuple[str, ...] = ()
    title: str = ""
    style: TableStyle = field(default_factory=TableStyle)

    def to_frame(self) -> pd.DataFrame:
        return self.values.astype(float)

    def summary(self) -> Summary:
        entries = [
            TableEntry(self.names[key], (key,), {k: [cell_of(x, self.style)] for k, x in enumerate(row)})
            for key, row in zip(self.values.index, self.values.to_numpy(object), strict=True)
        ]
        shown, headers = arranged(renamed(entries, self.style), self.style)[0], list(self.values.columns)
        meanings = " ".join(_MEANINGS[entry.keys[0]] for entry in shown if entry.keys[0] in _MEANINGS)
        foot, notes = own_rows(self.style, len(headers)), filter(None, [meanings, *self.notes])
        return Summary(self.title, [set_out(shown, foot, headers, ["value"], self.style, notes)])


def network_table(named: Mapping[str, Any], title: str = "", style: TableStyle | None = None) -> NetworkTable:
    """Measure networks, each wave of panels, and each of several relations."""
    style, notes, names = style or TableStyle(), list[str](), dict[str, str]()
    nets, columns = [], dict[str, dict[str, Any]]()
    for header, net, changes in (each for name, data in named.items() for each in _columns(name, data)):
        found = describe(net, ())
        assert isinstance(found, Description)
        names |= found.to_frame()["meaning"].to_dict()
        notes += [f"{header}: {note}" for note in found.notes if "sampled nodes" in note]
        extra = {"missing_pairs": net.n_missing, **changes}
        extra |= {"mean_value": float(net.tie_attributes[net.valued].mean())} if net.valued else {}
        columns[header] = {**found.values, **extra}
        nets.append(net)
    names |= _USUAL
    usual = [key for key in _USUAL if any(own.get(key) is not None for own in columns.values())]
    unneeded = {"missing_pairs": not any(x.n_missing for x in nets), "degree_sd": all(x.directed for x in nets)}
    keys = []
    for key in [x for x in usual if not unneeded.get(x)] if style.statistics is None else style.statistics:
        if key in names:
            keys.append(key)
            continue
        rows = [_of_attribute(net, key) for net in nets]
        if not any(rows):
            known = [*names, *(name for net in nets for name in net.node_table)]
            raise InputError(f"There is no measure or attribute {key!r}. {suggest(key, known)}")
        for own, row in zip(columns.values(), rows, strict=True):
            own |= row
        keys += (found_keys := list(dict.fromkeys(name for row in rows for name in row)))
        names |= {name: name for name in found_keys}
    keys = list(dict.fromkeys(keys))
    values = pd.DataFrame([[own.get(key) for own in columns.values()] for key in keys], keys, [*columns], dtype=object)
    return NetworkTable(values.rename_axis("measure"), {key: names[key] for key in keys}, tuple(notes), title, style)


def _columns(name: str, data: Any) -> Iterator[tuple[str, Network, dict[str, Any]]]:
    """Yield each network under its header, with the changes since the wave before."""
    if relations := getattr(data, "relations", None):
        for relation, own in relations.items():
            yield from _columns(f"{name}, {relation}" if name else relation, own)
    elif isinstance(data, Panel):
        changes: list[dict[str, Any]] = [{}, *tie_changes(data).to_dict("records")]
        for number, wave in enumerate(data, 1):
            yield f"{name}, wave {number}" if name else f"Wave {number}", wave, changes[number - 1]
    else:
        yield name or "Network", data, {}


def _of_attribute(net: Network, wanted: str) -> dict[str, Any]:
    """Return a number's mean and spread, or the share of each category, among the actors who were there."""
    if (name := find_column(net.node_table, wanted)) is None:
        return {}
    values = net.node_table[name][net.present]
    if is_number(values):
        known = values.dropna().astype(float)
        with np.errstate(invalid="ignore"):
            rows = {f"{name} (mean)": float(known.mean()), f"{name} (SD)": float(known.std())}
    elif values.nunique() > _MOST_CATEGORIES:
        raise InputError(f"{name!r} has {values.nunique():,} categories, too many for a row each. Merge some.")
    else:
        shares = values.value_counts(normalize=True, sort=False).sort_index(key=lambda x: x.astype(str))
        rows = {f"{name} (share {level})": float(share) for level, share in shares.items()}
    return rows | ({f"{name} (missing)": int(values.isna().sum())} if values.hasnans else {})
