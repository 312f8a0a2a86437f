"""A network as its adjacency matrix."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tiewise.display.plots.charts import COLOURS, Chart, literal, plots
from tiewise.measures.blocks import block_counts, missing_table
from tiewise.network import Network
from tiewise.network.listing import column

_MOST_CELLS = 400
"""Along a side. With more nodes, a cell shows the ties of several."""
_MOST_NAMED = 40
"""A block gets its name and lines if so many of its size would fill a side."""


@plots("matrix", Network)
def matrix(net: Network, by: str | None = None) -> list[Chart]:
    """The adjacency matrix, sorted by an attribute and then by degree."""
    name = by or net.group
    values = pd.Series(0, net.labels) if name is None else net.node_table[column(net.node_table, name)]
    codes, levels = pd.factorize(values, sort=True)
    sizes = np.bincount(codes + 1)
    named = sizes[codes + 1] >= net.n_nodes / _MOST_NAMED
    blocks = np.where((codes >= 0) & (named | pd.api.types.is_numeric_dtype(values)), codes, len(levels))
    order = np.lexsort((-np.bincount(net.pairs.ravel(), minlength=net.n_nodes), blocks))
    names = [*levels, "unknown" if (codes[blocks == len(levels)] < 0).all() else "other"]
    sides = [order[order < net.first_mode], order[order >= net.first_mode]] if net.two_mode else [order, order]

    def draw(axes: Axes) -> None:
        _draw_cells(axes, net, sides)
        for side, axis, line in zip(sides, (axes.yaxis, axes.xaxis), (axes.axhline, axes.axvline), strict=True):
            found, starts, counts = np.unique(blocks[side], return_index=True, return_counts=True)
            wide = (counts >= len(side) / _MOST_NAMED) & (name is not None)
            for edge in {*starts[wide], *(starts + counts)[wide]} - {0, len(side)}:
                line(edge, color=COLOURS[5], linewidth=0.5)
            axis.set_ticks((starts + counts / 2)[wide], [literal(names[k], 12) for k in found[wide]])
        axes.tick_params(length=0)
        axes.tick_params(
            "x", labelrotation=90 * (sum(len(text.get_text()) + 1 for text in axes.get_xticklabels()) > 40)
        )
        axes.set(ylabel="sender" * net.directed, xlabel="receiver" * net.directed)

    return [
        Chart("Ties, sorted by " + ("degree" if name is None else str(values.name)), draw, (4.4, 4.4), shrinks=True)
    ]


def _draw_cells(axes: Axes, net: Network, sides: list[np.ndarray]) -> None:
    bins, codes = [min(len(side), _MOST_CELLS) for side in sides], np.empty(net.n_nodes, np.int32)
    for side, count in zip(sides, bins, strict=True):
        codes[side] = (np.arange(len(side)) + 0.5) * count // len(side)
    tables = missing_table(net, codes, max(bins)), block_counts(net, net.pairs, codes, max(bins))
    for table, shades, paler in zip(tables, ("Oranges", "Greys"), (3, 1), strict=True):
        counts = (table + np.diag(np.diag(table)) * (net.kind == "undirected"))[: bins[0], : bins[1]]
        darkest = np.quantile(counts[counts > 0], 0.9) * paler if counts.any() else 1
        extent = (0, len(sides[1]), len(sides[0]), 0)
        shown = np.ma.masked_equal(counts, 0)
        axes.imshow(shown, cmap=shades, vmin=0, vmax=darkest, extent=extent, aspect="auto", interpolation="nearest")
    axes.spines[:].set_visible(True)
    axes.set_box_aspect(1)
