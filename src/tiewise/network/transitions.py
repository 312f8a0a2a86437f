"""Waves as the one network that a model of them is a distribution over: each modelled wave is a group."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiewise.errors import InputError
from tiewise.network import groups
from tiewise.network import pairs as sets
from tiewise.network.base import between, with_missing
from tiewise.network.masks import missing_among, pruned
from tiewise.network.network import Network, analysable
from tiewise.network.pairs import Pairs
from tiewise.network.panel import Panel

STEP = ".TimeID"
"""The node attribute that numbers the modelled waves from 1, as tergm calls it."""
HELD = ".held"
"""The node attribute of those whose observed pairs all stay as they are, since they did not answer the wave before."""
OWN_ATTRIBUTES = STEP, HELD


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Transitions(Network):
    """The waves after the first ``lag``, each among the actors who were present in it and in so many before it.

    The earlier waves are dyadic covariates, which ``earlier`` reads. Two nodes of whom one's earlier tie to the other
    is missing stay as observed: as forced or impossible pairs, or as the pairs of a ``HELD`` node. The likelihood of
    the others is conditional on those.
    """

    panel: Panel
    n_held: int = 0
    """The observed pairs that stay for that reason."""

    model_kind = "temporal", "Hanneke et al., 2010"

    @classmethod
    def of(cls, panel: Panel, lag: int) -> "Transitions":
        """Return a panel's waves for a model that looks ``lag`` waves back."""
        if len(panel) <= max(lag, 1):
            raise InputError(f"This model of change needs at least {max(lag, 1) + 1} waves, not {len(panel)}.")
        known, later, held = filled_waves(panel), {}, 0
        for k in range(lag, len(panel)):
            wave, step = panel.waves[k], k - lag + 1
            later[step] = after(_holding(wave, panel.waves[k - lag : k]), known[k - lag : k], step)
            among = wave.mark(absent=~among_all(panel.waves[k - lag : k + 1]))
            held += among.n_pairs - without_held(later[step]).n_pairs
        whole = later[1] if len(later) == 1 else by_transition(later)
        if not held_nodes(whole).any():
            whole = replace(whole, node_table=whole.node_table.drop(columns=HELD))
        return cls(**_fields(whole), panel=panel, n_held=held)

    @classmethod
    def following(cls, panel: Panel, lag: int) -> "Transitions":
        """Return the wave after a complete panel's last, which it starts as a copy of."""
        step = len(panel) - lag + 1
        wave = after(panel.waves[-1], list(panel.waves[len(panel) - lag :]), step)
        return cls(**_fields(by_transition({step: wave})), panel=panel)

    @property
    def plain(self) -> Network:
        """The same network, apart from its panel."""
        return Network(**_fields(self))

    def as_data(self, pairs: ArrayLike) -> Any:
        own = {name: x for name, x in self.covariates.items() if name not in map(_name, range(lags(self) + 1))}
        table = self.node_table.drop(columns=list(OWN_ATTRIBUTES), errors="ignore")
        return replace(self.plain, covariates=own, node_table=table).with_pairs(pairs)

    @property
    def model_notes(self) -> list[str]:
        lag, last = lags(self), len(self.panel)
        which = f"Wave {last} is" if last == lag + 1 else f"Waves {lag + 1} to {last} are each"
        given = f"given the {'wave' if lag == 1 else f'{lag} waves'} before" if lag else "as independent of the others"
        held = (
            f"{self.n_held:,} pairs stay as observed, since an earlier tie between their nodes is missing. Where terms "
            "of other pairs need such a tie, it has its nearest observed value."
        )
        return [f"{which} modelled {given}.", *[held] * bool(self.n_held)]


def _fields(net: Network) -> dict[str, Any]:
    return {field.name: getattr(net, field.name) for field in fields(Network)}


def _holding(wave: Network, before: Sequence[Network]) -> Network:
    """Let the observed pairs stay as they are between any two nodes with a missing tie in an earlier wave."""
    there, silent = among_all([*before, wave]), np.zeros(wave.n_nodes, bool)
    for each in before:
        silent[each.nonrespondents] = True
    # A model leaves a missing pair free, so the other pairs of its nodes are held one by one.
    partly = silent & np.isin(np.arange(wave.n_nodes), wave.listed_missing)
    gaps = sets.union(between(wave, partly & there, there), *(each.listed_missing for each in before))
    gaps = sets.both_ways(gaps) if wave.directed else gaps
    wave = staying(wave, gaps[there[gaps].all(axis=1)])
    return replace(wave, node_table=wave.node_table.assign(**{HELD: silent & ~partly}))


def staying(net: Network, pairs: Pairs) -> Network:
    """Mark some pairs, unless they are missing, as forced or impossible: as they were observed."""
    tied = sets.contains(net.pairs, pairs := net.unseen.removed_from(pairs))
    return replace(net, forced=sets.union(net.forced, pairs[tied]), impossible=sets.union(net.impossible, pairs[~tied]))


def held_nodes(net: Network) -> NDArray[np.bool_]:
    """Say which nodes are ``HELD``."""
    return net.node_table[HELD].to_numpy(bool) if HELD in net.node_table else np.zeros(net.n_nodes, bool)


def is_held(net: Network, pairs: Pairs) -> NDArray[np.bool_]:
    """Say which pairs stay as observed because one of their nodes is ``HELD``."""
    held = held_nodes(net)
    return (held[pairs[:, 0]] | held[pairs[:, 1]]) & ~net.unseen.unanswered(pairs)


def without_held(net: Network) -> Network:
    """Return the network whose observed, free pairs are those that a model learns from: a held node has none."""
    if not (held := held_nodes(net)).any():
        return net
    cells = np.where(held, -1 - np.arange(net.n_nodes), net.group_codes)
    return pruned(replace(net, node_table=net.node_table[[]].assign(cell=cells), group="cell"), "of held nodes")


def _name(lag: int) -> str:
    return f".lag{lag}"


def lags(net: Network) -> int:
    """Return how many earlier waves a network holds."""
    return len(list(takewhile(lambda lag: _name(lag) in net.covariates, count(1))))


def earlier(net: Network, lag: int = 1) -> Any:
    """Return the sparse matrix of the ties so many waves before."""
    from scipy.sparse import csr_array

    return csr_array(net.covariate(_name(lag)))


def earlier_ties(net: Network) -> Pairs:
    """Return the ties of the wave before."""
    return sets.canonical(np.column_stack(earlier(net).nonzero()), net.directed)


def with_earlier(net: Network, ties: list[Pairs]) -> Network:
    """Return the network with the ties of the waves before it, the latest last."""
    each = (pairs if net.directed else sets.both_ways(pairs) for pairs in reversed(ties))
    matrices = {_name(lag): sets.as_matrix(pairs, net.n_nodes) for lag, pairs in enumerate(each, 1)}
    return replace(net, covariates={**net.covariates, **matrices})


def among_all(waves: Sequence[Network]) -> NDArray[np.bool_]:
    """Say which actors are present in all of some waves."""
    return np.all([wave.present for wave in waves], axis=0)


def after(wave: Network, before: list[Network], step: int) -> Network:
    """Return a wave with those before it, among the actors present in all."""
    wave = with_earlier(replace(wave, node_table=wave.node_table.assign(**{STEP: step})), [x.pairs for x in before])
    if not (there := among_all([*before, wave])).any():
        raise InputError(f"No actor is present in all the waves of transition {step}. Choose waves with panel.pick().")
    return replace(analysable(wave if there.all() else wave.subset(there)), tie_table=None)


def by_transition(waves: dict[int, Network]) -> Network:
    """Return waves as the groups of one network. Each group of theirs stays one."""
    group = next(iter(waves.values())).group
    parts = {number: replace(wave, group=None) for number, wave in waves.items()}
    if any("transition" in wave.node_table for wave in parts.values()):
        raise InputError("A model of waves numbers them in an attribute 'transition'. Rename yours.")
    whole = groups.stack(parts, "transition")
    if group is None:
        return whole
    table = whole.node_table
    return replace(whole, node_table=table.assign(cell=table.groupby(["transition", group]).ngroup()), group="cell")


def filled_waves(panel: Panel) -> list[Network]:
    """Return the waves with each missing pair as last observed, or else as next observed, or else as no tie."""
    analysable(panel.waves[0])
    if not any(wave.n_missing for wave in panel):
        return list(panel)
    ever = sets.union(*(wave.pairs for wave in panel))  # no other pair can be filled with a tie
    waves = tuple(with_missing(wave, missing_among(wave, ever)) for wave in panel)
    waves = replace(panel, waves=waves).carry_forward([]).waves
    waves = replace(panel, waves=waves[::-1]).carry_forward([]).waves[::-1]
    return [with_missing(wave, sets.no_pairs(), notes=()) for wave in waves]
