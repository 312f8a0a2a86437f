"""What the researcher asks, checked against the data before any work starts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tiewise.errors import InputError, some
from tiewise.network import Network, Panel, analysable
from tiewise.network.listing import column
from tiewise.workflow.lab import Lab

Names = str | Iterable[str] | None
DEFAULT_DECAY = math.log(2)


@dataclass(frozen=True)
class Question:
    """The attributes that the hypotheses are about, and the choices that shape the models."""

    same: tuple[str, ...]
    similar: tuple[str, ...]
    behavior: tuple[str, ...]
    decay: float
    wave: int | None
    """Of a panel, the wave that the tests against chance and the ladder look at."""

    @property
    def numeric(self) -> tuple[str, ...]:
        """The attributes on which tied actors may be alike by degree. In one wave a behaviour is one of them."""
        return (*self.similar, *self.behavior)

    @property
    def attributes(self) -> tuple[str, ...]:
        return (*self.same, *self.numeric)


def gather(data: Any) -> Network | Panel:
    """Return the data as one object: several networks or panels become its groups."""
    if isinstance(data, Mapping | list | tuple) and len(data):
        first = next(iter(data.values() if isinstance(data, Mapping) else data))
        return Panel.stack(data) if isinstance(first, Panel) else Network.stack(data)
    if not isinstance(data, Network | Panel):
        raise InputError(
            f"A study takes a Network, a Panel or a list of them, not a {type(data).__name__}. Use tw.read."
        )
    return data


def ask(
    data: Network | Panel, same: Names, similar: Names, behavior: Names, decay: float, wave: int | None
) -> Question:
    """Return the question, with each attribute under its own spelling."""
    first = data.waves[0] if isinstance(data, Panel) else data
    listed = [[names] if isinstance(names, str) else list(names or ()) for names in (same, similar, behavior)]
    if isinstance(decay, bool) or not isinstance(decay, int | float) or not 0 <= decay <= 10:
        raise InputError(f"decay must be a number from 0 to 10, not {decay!r}. The default is log 2.")
    if isinstance(data, Panel):
        data.wave(wave := data.n_waves if wave is None else wave)
    elif wave is not None:
        raise InputError("There is one network, so there is no wave to choose. Leave out wave= (--ladder-wave).")
    same, similar, behavior = (tuple(column(first.node_table, name) for name in names) for names in listed)
    question = Question(same, similar, behavior, float(decay), wave)
    if twice := {name for name in question.attributes if question.attributes.count(name) > 1}:
        raise InputError(
            f"{some(sorted(twice))} is named twice. Give each attribute as one of same, similar or behavior."
        )
    if first.group in question.attributes:
        raise InputError(f"Ties exist only within each {first.group!r}, so homophily on it cannot be tested. Omit it.")
    if question.behavior:
        _check_behavior(data, question.behavior)
    return question


def follows_change(data: Network | Panel) -> bool:
    """Say whether an actor-oriented model suits the data."""
    return isinstance(data, Panel) and data.directed and data.n_waves > 1


def _check_behavior(data: Network | Panel, names: tuple[str, ...]) -> None:
    if not (isinstance(data, Panel) and follows_change(data)):
        raise InputError(
            "Selection and influence can only be told apart with two or more waves of a directed network. "
            f"Give the waves, or test the association alone with similar= (--similar {names[0]})."
        )
    if constant := [name for name in names if name not in data.varying]:
        raise InputError(
            f"A behaviour needs a value for each wave, but {some(constant)} has one only. Name its columns with "
            "varying= (--varying), or give it as similar= (--similar)."
        )


def cross_section(lab: Lab, data: Network | Panel, question: Question) -> Network:
    """Return the one network that the tests against chance and the ladder look at.

    The actor-oriented model takes a panel's missing values as they are. For its one wave, they are carried forward,
    and actors who still lack one are left out.
    """
    lab.keep("data", data)
    if isinstance(data, Panel):
        panel, gone = data, _excluded(data.wave(question.wave or 1))
        panel = lab.do("panel", panel, "drop", gone) if gone else panel
        if changing := [name for name in question.attributes if name in data.varying]:
            panel = lab.do("panel", panel, "carry_forward", changing, ties=False)
        net = lab.do("net", panel, "wave", question.wave)
        net = lab.keep("net", net.noting(f"Those left out could have no tie in it: {some(gone)}.")) if gone else net
        if follows_change(data) and net.node_table[list(question.attributes)].isna().any(axis=None):
            net = lab.do("net", net, "handle_missing", "drop", list(question.attributes))
    else:
        net = lab.keep("net", data)
        lab.script.append("net = data")
    _check_network(analysable(net), question)
    return net


def holders(net: Network, name: str) -> int:
    """Return the mode, 1 or 2, that alone has an attribute in a two-mode network, and otherwise 0."""
    known = net.node_table[name].notna().to_numpy()
    has = known[: net.first_mode].any(), known[net.first_mode :].any()
    return has.index(True) + 1 if net.two_mode and has[0] != has[1] else 0


def _excluded(net: Network) -> list[Any]:
    barred = np.bincount(net.impossible.ravel(), minlength=net.n_nodes)
    others = (np.bincount(net.group_codes, net.present)[net.group_codes] - 1) * (2 if net.directed else 1)
    return net.labels[(barred > 0) & (barred >= others)].tolist()


def _check_network(net: Network, question: Question) -> None:
    free = net.n_ties - len(net.forced)
    if not 0 < free < net.n_pairs:
        state = "no pair that is observed and free to vary" if not net.n_pairs else "every tie" if free else "no ties"
        raise InputError(f"The network has {state}, so there is nothing to explain. Check the file and the options.")
    for name in question.attributes:
        mode = holders(net, name) if name in question.same else 0
        needed = (np.arange(net.n_nodes) < net.first_mode) == (mode == 1) if mode else None
        values = net.categories(name, needed)[1] if name in question.same else np.unique(net.numbers(name))
        if len(values) < 2:
            raise InputError(f"Every node has the same {name!r}, so it cannot explain any tie. Leave it out.")
        if name in question.same and len(values) == net.n_nodes:
            raise InputError(
                f"No two nodes have the same {name!r}. If it is a number, give it as similar= (--similar)."
            )
