"""How the values of nodes and ties become colours, shapes, sizes and labels. One choice serves several networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.ticker import MaxNLocator

from tiewise.display.plots.charts import COLOURS, GREY, INK, MARKERS, KeySection, look
from tiewise.display.plots.layout import node_values
from tiewise.errors import InputError, suggest
from tiewise.measures.blocks import is_number
from tiewise.measures.positions import CENTRALITIES
from tiewise.network import Network
from tiewise.network.listing import find_column

_MOST_CATEGORIES, _MOST_LABELS, MOST_CENTRAL, _MOST_STEPS = 12, 30, 10, 7
_SCALE, _TIE_SCALE = colormaps["viridis"], colormaps["viridis_r"]
_UNKNOWN = {"color": "#c8c8c8", "marker": "X"}
_DASHES = ("-", "--", ":", "-.")
_TIE_COLOURS = (COLOURS[0], COLOURS[5], COLOURS[2], COLOURS[3], COLOURS[1], COLOURS[4], COLOURS[7], COLOURS[6])
_LEAST_SHARE = 0.07
"""The area of the least node, or the width of the thinnest tie, as a share of the greatest."""


def _steps(values: pd.Series, most: int) -> list[float]:
    """Return the few values that a key shows: all, or round ones."""
    if len(distinct := np.unique(values.to_numpy(float))) <= most:
        return distinct.tolist()
    rounded = MaxNLocator(most, integer=bool((distinct % 1 == 0).all())).tick_values(distinct[0], distinct[-1])
    return [float(x) + 0.0 for x in rounded if distinct[0] <= x <= distinct[-1]]


@dataclass(frozen=True)
class Colouring:
    """The look of each value. Numbers run along one scale, and categories differ in shape or in dashes too."""

    name: str
    looks: dict[Any, dict[str, Any]]
    other: str
    """What the key calls the values without a look, if there are any."""
    scale: Normalize | None = None
    of_ties: bool = False

    @classmethod
    def of(cls, every: pd.Series, numeric: bool | None = None, of_ties: bool = False) -> "Colouring":
        name, values = str(every.name), every.dropna()
        counts, other = values.value_counts().loc[lambda x: x > 0], "unknown" * every.hasnans
        if is_number(values) and len(counts) > 1 and (len(counts) > _MOST_CATEGORIES if numeric is None else numeric):
            values = values[np.isfinite(values.astype(float))]
            scale = Normalize(values.min(), values.max())
            shades = cls(name, {}, other, scale, of_ties).shades
            return cls(name, {x: {"color": shades(x)[0]} for x in _steps(values, _MOST_STEPS)}, other, scale, of_ties)
        if len(counts) > _MOST_CATEGORIES:
            counts, other = counts[counts > 1], "other"
        levels = pd.factorize(counts.index[:_MOST_CATEGORIES], sort=True)[1]
        dashed = [{"color": _TIE_COLOURS[k % 8], "linestyle": _DASHES[(k + k // 8) % 4]} for k in range(len(levels))]
        return cls(name, {x: dashed[k] if of_ties else look(k) for k, x in enumerate(levels)}, other, None, of_ties)

    def shades(self, numbers: Any) -> np.ndarray:
        """Return the colours of numbers. A line in the scale's pale end would not show."""
        assert self.scale is not None
        shares = np.atleast_1d(self.scale(numbers))
        return np.asarray(_TIE_SCALE(0.2 + 0.8 * shares) if self.of_ties else _SCALE(shares))

    def codes(self, values: pd.Series) -> np.ndarray:
        """Return the number of each value's look, which on a scale is 0, or -1 if it has none."""
        if self.scale:
            return np.where(np.isfinite(values.to_numpy(float, na_value=np.nan)), 0, -1)
        return pd.Index(list(self.looks), dtype=object).get_indexer(values.astype(object))

    def colours(self, values: pd.Series) -> np.ndarray:
        codes = self.codes(values)
        found = to_rgba_array([*(each["color"] for each in self.looks.values()), _UNKNOWN["color"]])[codes]
        if self.scale:
            found[codes == 0] = self.shades(values[codes == 0].to_numpy(float))
        return np.asarray(found)

    def traits(self, trait: str, usual: str) -> list[str]:
        """Return the marker or the dashes of each code, with those of -1 last."""
        return [*(each.get(trait, usual) for each in self.looks.values()), _UNKNOWN.get(trait, usual)]

    def key(self, **overriding: Any) -> KeySection:
        entries = [*self.looks.items(), *[(self.other, _UNKNOWN)] * bool(self.other)]
        shared = {"linestyle": "-"} if self.of_ties else {"marker": "o", "markeredgecolor": INK, "markeredgewidth": 0.4}
        overriding |= {"marker": "", "linewidth": 1.6} if self.of_ties else {}
        return self.name, [(label, shared | each | overriding) for label, each in entries]


@dataclass(frozen=True)
class Sizing:
    """Areas or widths that grow in step with numbers: from 0, or from the least number if that is negative."""

    name: str
    span: tuple[float, float]
    shown: list[float]

    @classmethod
    def of(cls, every: pd.Series, option: str) -> "Sizing":
        values = every.dropna()
        if not len(values) or not pd.api.types.is_numeric_dtype(values) or not np.isfinite(values.astype(float)).all():
            raise InputError(
                f"{option} takes finite numbers, which {every.name!r} does not hold. Colour by it instead."
            )
        return cls(str(every.name), (min(float(values.min()), 0), float(values.max())), _steps(values, 4))

    def shares(self, values: Any) -> np.ndarray:
        """Return each size as a share of the greatest. An unknown one is half the least."""
        low, high = self.span
        numbers = pd.Series(values).to_numpy(float, na_value=np.nan)
        found = _LEAST_SHARE + (1 - _LEAST_SHARE) * (numbers - low) / (high - low or 1)
        return np.nan_to_num(found, nan=_LEAST_SHARE / 2)


@dataclass(frozen=True)
class Scene:
    """What one chart draws: nodes with the values that style them, and ties of any relations with theirs."""

    net: Network
    nodes: dict[str, pd.Series]
    """By option."""
    ends: np.ndarray
    arrows: np.ndarray
    ties: dict[str, pd.Series]
    labels: dict[int, str]
    """The text beside each position that has one, the most important first."""


@dataclass(frozen=True)
class Looks:
    """The scales that the scenes of one figure share."""

    color: Colouring | None = None
    shape: Colouring | None = None
    size: Sizing | None = None
    tie_color: Colouring | None = None
    tie_width: Sizing | None = None

    @classmethod
    def of(cls, scenes: Sequence[Scene], numeric: bool | None = None) -> "Looks":
        found: dict[str, Any] = {}
        for option in [*scenes[0].nodes, *scenes[0].ties]:
            parts = [x.ties[option] if option in x.ties else x.nodes[option][x.net.present] for x in scenes]
            values = pd.concat(parts, ignore_index=True)
            if option == "shape" and values.nunique() > len(MARKERS):
                raise InputError(
                    f"Only {len(MARKERS)} shapes can be told apart, and {values.name!r} has more. Use color."
                )
            if option in ("size", "tie_width"):
                found[option] = Sizing.of(values, option)
            else:
                as_numbers = {"color": numeric, "shape": False}.get(option, True)
                found[option] = Colouring.of(values, as_numbers, of_ties=option == "tie_color")
        return cls(**found)

    def key(self, area: float, width: float) -> list[KeySection]:
        """Return the legend, for a largest node of this ``area`` and a widest tie of this ``width``."""
        sections = [self.color.key(**{"marker": "o"} if self.shape else {})] if self.color else []
        sections += [self.shape.key(color="white")] if self.shape else []
        if self.size:
            dot = {"marker": "o", "color": "white", "markeredgecolor": INK, "markeredgewidth": 0.5}
            sizes = zip(self.size.shown, area * self.size.shares(self.size.shown), strict=True)
            sections.append((self.size.name, [(x, dot | {"markersize": size**0.5}) for x, size in sizes]))
        sections += [self.tie_color.key()] if self.tie_color else []
        if self.tie_width:
            widths = zip(self.tie_width.shown, width * self.tie_width.shares(self.tie_width.shown), strict=True)
            lines = [(x, {"linestyle": "-", "color": GREY, "linewidth": size}) for x, size in widths]
            sections.append((self.tie_width.name, lines))
        return sections


def scene_of(net: Network, relations: Mapping[str, Network], labels: Any = False, **options: Any) -> Scene:
    """Return the scene of a network, whose ties are those of the named ``relations`` if there are any."""
    nodes = {x: node_values(net, options[x], x) for x in ("color", "shape", "size") if options.get(x) is not None}
    if "color" in nodes and "shape" in nodes and nodes["color"].equals(nodes["shape"]):
        del nodes["shape"]  # categories differ in shape anyway
    if net.two_mode and "shape" not in nodes:
        modes = np.where(np.arange(net.n_nodes) < net.first_mode, "first", "second")
        nodes["shape" if "color" in nodes else "color"] = pd.Series(modes, net.labels, name="mode")
    parts = dict(relations) or {"": net}
    table = pd.concat([each.tie_attributes for each in parts.values()], ignore_index=True)
    if relations:
        codes = np.repeat(np.arange(len(parts)), [each.n_ties for each in parts.values()])
        table["relation"] = pd.Categorical.from_codes(codes, list(parts))
    valued = {each.valued for each in parts.values()}
    usual = {"tie_color": "relation" if relations else None, "tie_width": valued.pop() if len(valued) == 1 else None}
    chosen = {option: name if options.get(option) is None else options[option] for option, name in usual.items()}
    ties = {x: _tie_values(table, name, x, usual[x] or net.valued) for x, name in chosen.items() if name is not None}
    return Scene(
        net,
        nodes,
        np.concatenate([each.pairs for each in parts.values()]),
        np.concatenate([np.full(each.n_ties, each.directed) for each in parts.values()]),
        {option: values for option, values in ties.items() if values is not None},
        _labels(net, labels, nodes.get("size")),
    )


def _tie_values(table: pd.DataFrame, name: Any, option: str, usual: str | None) -> pd.Series | None:
    if name is False:
        return None
    if (found := find_column(table, usual if usual and name in (True, "value") else str(name))) is None:
        raise InputError(f"{option} takes an attribute of the ties, and they have no {name!r}. {suggest(name, table)}")
    return table[found]


def _labels(net: Network, wanted: Any, sizes: pd.Series | None) -> dict[int, str]:
    if wanted is None or isinstance(wanted, bool | np.bool_):
        wanted = net.n_nodes * bool(net.n_nodes <= _MOST_LABELS if wanted is None else wanted)
    texts = net.labels.to_series()
    if isinstance(wanted, str) and wanted in CENTRALITIES and find_column(net.node_table, wanted) is None:
        wanted, sizes = MOST_CENTRAL, node_values(net, wanted, "labels")
    if isinstance(wanted, str | Mapping | pd.Series):
        texts, wanted = node_values(net, wanted, "labels"), net.n_nodes
    elif not isinstance(wanted, Integral):
        if not np.iterable(wanted):
            raise InputError(
                f"labels takes True, a number of nodes, a name, a list of nodes or a dict, not {wanted!r}."
            )
        return {int(k): texts.iloc[k] for k in net.positions(wanted) if net.present[k]}
    ranks = np.bincount(net.pairs.ravel(), minlength=net.n_nodes) if sizes is None else pd.to_numeric(sizes, "coerce")
    order = np.argsort(-np.asarray(ranks, float), kind="stable")
    return {
        int(k): texts.iloc[k] for k in order[(net.present & texts.notna().to_numpy())[order]][: max(int(wanted), 0)]
    }
