"""The invariants of a network's fields. Compiled code relies on them, so what comes from a file is checked."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.limits import MAX_NODES
from tiewise.network import pairs as sets
from tiewise.network.interleaved import Interleaved
from tiewise.network.layers import Layers
from tiewise.network.masks import ACTORS, MASKS, exists
from tiewise.network.multiplex import Multiplex
from tiewise.network.network import Network
from tiewise.network.panel import Panel


def _invariants(net: Network) -> Iterator[tuple[str, bool]]:
    """Yield each invariant in an order in which the earlier ones make it safe to test the later."""
    yield "node table", isinstance(net.node_table, pd.DataFrame) and net.n_nodes <= MAX_NODES and net.labels.is_unique
    n = net.n_nodes
    yield "direction", isinstance(net.directed, bool | np.bool_)
    yield "modes", isinstance(net.first_mode, int) and 0 <= net.first_mode < max(n, 1)
    yield "modes", not (net.two_mode and net.directed)
    yield "groups", net.group is None or net.group in net.node_table
    for name in (*ACTORS, "pairs", *MASKS):
        array = getattr(net, name)
        yield name, array.dtype == np.int32 and array.ndim > 0 and array.shape[1:] == (() if name in ACTORS else (2,))
        yield name, bool(((array >= 0) & (array < n)).all())
        if name in ACTORS:
            yield name, bool((np.diff(array) > 0).all())
        else:
            yield name, np.array_equal(array, sets.canonical(array, net.directed)) and bool(exists(net, array).all())
    yield "forced pairs", bool(sets.contains(net.pairs, net.forced).all())
    states = net.pairs, net.listed_missing, net.impossible
    yield "masks", len(sets.union(*states)) == sum(map(len, states))
    yield "non-respondents", bool(net.present[net.nonrespondents].all())
    said = sets.without(net.pairs, net.forced), *states[1:]
    yield "non-respondents", not any(net.unseen.unanswered(pairs).any() for pairs in said)
    yield (
        "tie attributes",
        net.tie_table is None or (isinstance(net.tie_table, pd.DataFrame) and len(net.tie_table) == net.n_ties),
    )
    yield "tie values", net.valued is None or (net.tie_table is not None and net.valued in net.tie_table)
    yield (
        "covariates",
        all(matrix.shape == (n, n) and matrix.dtype.kind in "biuf" for matrix in net.covariates.values()),
    )
    yield "layers", not isinstance(net, Interleaved) or net.n_layers * net.layers.n_nodes == n
    yield "notes", isinstance(net.notes, tuple) and all(isinstance(note, str) for note in net.notes)


def check_network(net: Network) -> None:
    """Refuse a network whose fields contradict each other."""
    for name, holds in _invariants(net):
        if not holds:
            raise InputError(f"A network is damaged in its {name}. Make it again from its data.")


def check_panel(panel: Panel) -> None:
    """Refuse a panel whose waves do not match."""
    first = panel.waves[0]
    for wave in panel.waves:
        alike = isinstance(wave, Network) and wave.labels.equals(first.labels) and wave.group == first.group
        if (
            not alike
            or (wave.directed, wave.first_mode) != (first.directed, first.first_mode)
            or set(panel.varying) - set(wave.node_table)
        ):
            raise InputError("A panel's waves do not match. Make it again from its data.")
    stays = panel.stays
    sound = stays.dtype == float and stays.shape[1:] == (3,) and np.isin(stays[:, 0], np.arange(first.n_nodes)).all()
    if not (sound and ((stays[:, 1] >= 1) & (stays[:, 1] <= stays[:, 2]) & (stays[:, 2] <= len(panel))).all()):
        raise InputError("A panel's times of joining and leaving are damaged. Make it again from its data.")


def check_multiplex(data: Multiplex[Panel]) -> None:
    """Refuse relations that do not have the same actors, groups and waves."""
    shapes = set()
    for panel in data.relations.values():
        first = panel.waves[0]
        shapes.add((len(panel), first.group_codes[: first.first_mode or None].tobytes()))
    if len(shapes) != 1:
        raise InputError("The relations of a panel do not match. Make it again from its data.")


def check_layers(data: Layers[Network]) -> None:
    """Refuse layers that do not have the same nodes, modes and groups."""
    nets = list(data.relations.values())
    if len(nets) < 2 or len({(net.first_mode, net.group_codes.tobytes(), net.absent.tobytes()) for net in nets}) > 1:
        raise InputError("The layers of a network do not match. Make it again from its data.")
