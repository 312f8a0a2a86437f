"""Pictures of nodes and ties: one network, several relations, waves, and the observed among simulated ones."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.display.plots.charts import ALERT, BLUE, Chart, plots
from tiewise.display.plots.drawing import draw_scene, largest
from tiewise.display.plots.layout import Points, node_values, places_of
from tiewise.display.plots.looks import MOST_CENTRAL, Looks, Scene, scene_of
from tiewise.errors import counted
from tiewise.measures.positions import CENTRALITIES
from tiewise.models.base import Model
from tiewise.network import Layers, Multiplex, Network, Panel, analysable
from tiewise.network.prepare import take

_OF_NODES = ("color", "shape", "size")
OPTIONS = (*_OF_NODES, "numeric", "labels", "tie_color", "tie_width", "layout")
"""What every picture of nodes and ties takes. The manual's page on figures explains each."""
_SIZE = (4.6, 4.4)
Relations = Mapping[str, Network]


def pictures(nets: Mapping[str, Relations], size: tuple[float, float], /, **options: Any) -> list[Chart]:
    """Return a chart for each title and its relations, all on one layout and with one set of scales.

    A lone relation has the name "". Centralities are those of the whole network, even where only a part is drawn.
    """
    layout, numeric, every = options.pop("layout", None), options.pop("numeric", None), list(nets.values())
    first = next(iter(every[0].values()))
    options["color"] = first.group if options.get("color") is None else options["color"]
    numeric = True if numeric is None and _is_centrality(first, options["color"]) else numeric
    by = options["color"] if isinstance(options["color"], str) else None
    kept, points = places_of([net for relations in every for net in relations.values()], layout, by)
    scenes = [_scene(relations, kept, options) for relations in every]
    part = f"The {len(kept):,} nodes " + ("nearest hubs" if layout is None or isinstance(layout, str) else "placed")
    titles = [title if len(kept) == first.n_nodes else f"{title}. {part}" if len(nets) > 1 else part for title in nets]
    looks = Looks.of(scenes, numeric)
    return [scene_chart(title, scene, points, looks, size, scenes) for title, scene in zip(titles, scenes, strict=True)]


def scene_chart(
    title: str, scene: Scene, points: Points, looks: Looks, size: tuple[float, float], among: list[Scene], **more: Any
) -> Chart:
    """Return the chart of a scene, with nodes and ties of the same sizes as in the others ``among`` which it stands."""
    counts = scene.net.n_nodes, max(len(each.ends) for each in among)

    def at(size: tuple[float, float]) -> Chart:
        sizes = largest(*counts, looks, min(size))
        draw = partial(draw_scene, scene=scene, points=points, looks=looks, side=min(size), sizes=sizes, **more)
        return Chart(title, draw, size, key=looks.key(*sizes), shrinks=True, at=at)

    return at(size)


def _is_centrality(net: Network, name: Any) -> bool:
    return isinstance(name, str) and name in CENTRALITIES and name not in net.node_table


def _scene(relations: Relations, kept: np.ndarray, options: dict[str, Any]) -> Scene:
    whole = relations[""] if "" in relations else _union(relations)
    if len(kept) < whole.n_nodes:
        given = {x: node_values(whole, options[x], x).iloc[kept] for x in _OF_NODES if options.get(x) is not None}
        if _is_centrality(whole, labels := options.get("labels")):
            given["labels"] = node_values(whole, labels, "labels").iloc[kept].nlargest(MOST_CENTRAL).index
        elif isinstance(labels, list | tuple | pd.Index):
            given["labels"] = whole.labels[np.intersect1d(whole.positions(labels), kept)]
        options, whole = options | given, take(whole, kept)
        relations = {name: take(net, kept) for name, net in relations.items()}
    return scene_of(whole, {} if "" in relations else relations, **options)


def _union(relations: Relations) -> Network:
    nets = list(relations.values())
    directed = all(net.directed for net in nets)
    return replace(nets[0], directed=directed).with_pairs(np.concatenate([net.pairs for net in nets]))


@plots("network", Network, default=True, options=OPTIONS)
def network(net: Network, **options: Any) -> list[Chart]:
    """Nodes and ties."""
    title = f"{counted(net.n_nodes, 'node')}, {counted(net.n_ties, 'tie')}"
    return pictures({title: {"": net}}, _SIZE, **{"labels": None} | options)


@plots("network", Layers, options=OPTIONS)
def layers(data: Layers[Network], **options: Any) -> list[Chart]:
    """The ties of all layers, which differ in colour and in dashes."""
    title = f"{counted(data.n_nodes, 'node')}, {counted(len(data.relations), 'relation')}"
    return pictures({title: data.relations}, _SIZE, **{"labels": None} | options)


@plots("waves", Panel, options=OPTIONS)
def waves(panel: Panel, **options: Any) -> list[Chart]:
    """Each wave on one layout."""
    if options.get("numeric") is None and isinstance(name := options.get("color"), str) and name in panel.varying:
        options["numeric"] = True
    return pictures({f"Wave {k}": {"": net} for k, net in enumerate(panel, 1)}, (3.1, 3.1), **options)


@plots("waves", Multiplex, options=OPTIONS)
def waves_of_relations(data: Multiplex[Panel], **options: Any) -> list[Chart]:
    """The waves of each relation."""
    return [
        replace(chart, title=f"{name}. {chart.title}")
        for name, panel in data.relations.items()
        for chart in waves(panel, **options)
    ]


@plots("simulated", Model, default=True)
def simulated(
    model: Model, net: Network | None = None, color: str | None = None, seed: int | None = None
) -> list[Chart]:
    """The observed network, then nine of the model's, each on its own layout."""
    observed = getattr(model, "network", None) if net is None else net
    drawn: dict[str, Any] = {f"Simulated {k}": draw for k, draw in enumerate(model.sample(9, seed=seed), 1)}
    if observed is not None:
        layered = observed if isinstance(observed, Layers) else getattr(observed, "layers", None)
        drawn = {"Observed": layered or analysable(observed, valued=True), **drawn}
    every = {name: getattr(each, "relations", {"": each}) for name, each in drawn.items()}
    places = [places_of(list(relations.values()), None) for relations in every.values()]
    scenes = [_scene(each, kept, {"color": color}) for each, (kept, _) in zip(every.values(), places, strict=True)]
    looks, charts = Looks.of(scenes), []
    for (name, each), scene, (kept, points) in zip(every.items(), scenes, places, strict=True):
        title = name + ", in part" * (len(kept) < next(iter(each.values())).n_nodes)
        fill = ALERT if name == "Observed" else BLUE
        charts.append(scene_chart(title, scene, points, looks, (1.85, 1.95), scenes, fill=fill))
    return charts
