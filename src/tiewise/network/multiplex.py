"""Several named relations on the same actors, observed at the same times."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Concatenate, NoReturn, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd

from tiewise.errors import InputError, counted
from tiewise.network import stays as times
from tiewise.network.labels import as_labels, locate, of_rows
from tiewise.network.layers import ONE_TABLE, merged
from tiewise.network.network import Network, several_relations
from tiewise.network.pairs import no_pairs
from tiewise.network.prepare import aligned, take
from tiewise.network.relations import NamedRelations
from tiewise.network.waves import PanelBase
from tiewise.results import Summary

PanelT = TypeVar("PanelT", bound=PanelBase)
P = ParamSpec("P")


def _of_actors(
    method: Callable[Concatenate[Any, P], Any],
) -> "Callable[Concatenate[Multiplex[Any], P], Multiplex[Any]]":
    def shared(data: "Multiplex[Any]", /, *args: P.args, **kwargs: P.kwargs) -> "Multiplex[Any]":
        return data._each(partial(_on_actors, actors=getattr(data.actors, method.__name__)(*args, **kwargs)))

    shared.__doc__ = f"Return the relations with ``Panel.{method.__name__}`` applied to their actors."
    return shared


@dataclass(frozen=True, eq=False, repr=False)
class Multiplex(NamedRelations[PanelT]):
    """Panels of several relations, made by ``Panel.combine``. ``data["advice"]`` is one of them.

    In every relation the actors are the first nodes, in the same order and with the same attributes, groups and
    presence. A two-mode relation has its second mode after them.

    Example:
        >>> import tiewise as tw
        >>> panel = tw.datasets.load("sampson")
        >>> both = tw.Panel.combine(liking=panel, mutual=panel.symmetrise("both"))
        >>> list(both.relations), both.drop(both.labels[:2]).n_actors, both.pick([1, 3]).n_waves
        (['liking', 'mutual'], 16, 2)
    """

    word = "relation"

    @property
    def actors(self) -> PanelT:
        """What the relations share, as a panel without ties."""
        each = [_actors_of(panel) for panel in self.relations.values() if not panel.waves[0].two_mode]
        return each[0] if each else _actors_of(next(iter(self.relations.values())))

    @property
    def varying(self) -> tuple[str, ...]:
        """The actors' attributes that change between waves."""
        return self.actors.varying

    @property
    def n_actors(self) -> int:
        return len(self.labels)

    @property
    def n_waves(self) -> int:
        return self.actors.n_waves

    subset = _of_actors(PanelBase.subset)
    drop = _of_actors(PanelBase.drop)
    with_attributes = _of_actors(PanelBase.with_attributes)
    handle_missing = _of_actors(PanelBase.handle_missing)

    def pick(self, numbers: Iterable[int]) -> Self:
        """Return the relations in some waves, which are counted from 1."""
        numbers = list(numbers)
        return self._each(lambda panel: panel.pick(numbers))

    def _of_one_relation(self, *_: object, **__: object) -> NoReturn:
        """Refuse, since this is a method of one relation: use ``data["advice"]``."""
        raise several_relations(self.relations)

    wave = threshold = symmetrise = symmetrize = mark = carry_forward = _of_one_relation

    def summary(self) -> Summary:
        sizes = counted(len(self.relations), "relation"), counted(self.n_actors, "actor"), counted(self.n_waves, "wave")
        shared, blocks = self._summaries()
        return Summary(f"Panel of {', '.join(sizes)}", [*shared, *blocks])

    def to_dict(self) -> dict[str, object]:
        return {"n_actors": self.n_actors, "n_waves": self.n_waves, "relations": dict(self.relations)}


def combined(relations: Mapping[str, PanelT]) -> Multiplex[PanelT]:
    """Put the relations on the same actors, with all that any of them says of those."""
    each = {name: _actors_of(panel) for name, panel in relations.items()}
    (first, actors), *others = each.items()
    for name, own in others:
        try:
            actors = _merged(actors, own)
        except InputError as error:
            raise InputError(f"The relations {first!r} and {name!r} do not match. {error}") from error
    found = {name: _on_actors(panel, actors) for name, panel in relations.items()}
    one_mode = {name: panel for name, panel in found.items() if not panel.waves[0].two_mode}
    for name, panel in one_mode.items():
        known = [
            {key: matrix for other in (*one_mode.values(), panel) for key, matrix in other.waves[k].covariates.items()}
            for k in range(len(panel))
        ]
        waves = (replace(wave, covariates=own) for wave, own in zip(panel, known, strict=True))
        found[name] = replace(panel, waves=tuple(waves))
    return Multiplex(found)


def _actor_labels(wave: Network) -> pd.Index:
    return of_rows(wave.labels[: wave.first_mode]) if wave.two_mode else wave.labels


def _actors_of(panel: PanelT) -> PanelT:
    labels = _actor_labels(panel.waves[0])
    tables = [wave.node_table.iloc[: len(labels)].set_axis(labels) for wave in panel]
    unused = [name for name in tables[0] if panel.waves[0].two_mode and all(t[name].isna().all() for t in tables)]
    waves = [
        Network(table.drop(columns=unused), no_pairs(), True, absent=w.absent[w.absent < len(labels)], group=w.group)
        for table, w in zip(tables, panel, strict=True)
    ]
    varying = tuple(name for name in panel.varying if name not in unused)
    return replace(
        panel, waves=tuple(waves), varying=varying, notes=(), stays=panel.stays[panel.stays[:, 0] < len(labels)]
    )


def _merged(actors: PanelT, more: PanelT) -> PanelT:
    if len(actors) != len(more):
        raise InputError(f"They have {len(actors)} and {len(more)} waves. Choose the same ones with panel.pick(...).")
    remedy = f"{ONE_TABLE} In a two-mode relation, put the actors first."
    waves = [merged(ours, aligned(theirs, ours, "They", remedy)) for ours, theirs in zip(actors, more, strict=True)]
    order = locate(more.labels, actors.labels)
    stays = times.joined([actors.stays, times.among(more.stays, order)])
    given = {actors.labels[int(k)]: np.unique(stays[stays[:, 0] == k, 1:], axis=0).ravel() for k in set(stays[:, 0])}
    varying = tuple(dict.fromkeys([*actors.varying, *more.varying]))
    return replace(actors, waves=tuple(waves), varying=varying).with_stays(given)


def _on_actors(panel: PanelT, actors: PanelT) -> PanelT:
    """Return the relation among these actors, with their attributes, groups and presence."""
    first, shared = panel.waves[0], actors.waves[0]
    second = np.arange(first.first_mode or first.n_nodes, first.n_nodes)
    if first.group is not None:
        remaining = first.group_codes[locate(_actor_labels(first), actors.labels)]
        second = second[np.isin(first.group_codes[second], remaining)]
    kept = np.concatenate([locate(_actor_labels(first), actors.labels), second])
    own = [name for name in first.node_table if any(wave.node_table[name].iloc[second].count() for wave in panel)]
    waves = []
    for wave, known in zip(panel, actors, strict=True):
        table = known.node_table
        if wave.two_mode:
            table = pd.concat([table, wave.node_table[own].iloc[second]])
            table = table.set_axis(as_labels(table.index))
        wave = replace(take(wave, kept), node_table=table)
        wave = wave.noting(*known.notes)
        wave = wave.mark(absent=wave.labels[known.absent])
        waves.append(wave if wave.group == shared.group else wave.with_groups(shared.group))
    varying = dict.fromkeys([*actors.varying, *(name for name in panel.varying if name in own)])
    later = times.among(panel.stays, kept)
    stays = times.joined([actors.stays, later[later[:, 0] >= actors.n_nodes]])
    return replace(panel, waves=tuple(waves), varying=tuple(varying), notes=(*panel.notes, *actors.notes), stays=stays)
