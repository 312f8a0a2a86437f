"""Read and check what a model takes beside its formulas: behaviours, model types and caps."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tiewise.engine.work import whole
from tiewise.errors import InputError, some, suggest
from tiewise.models.saom.data.relations import Relations, called
from tiewise.models.saom.objective.dependent import FORCE, MEET_JOINT, TIE_TURN
from tiewise.network.listing import column

T = TypeVar("T")
ByNetwork: TypeAlias = T | Mapping[str, T]
"""One value, or one for each network by name."""


def read_behaviors(data: Relations, behavior: Mapping[str, str] | None) -> dict[str, str]:
    if behavior is not None and not (isinstance(behavior, Mapping) and all(isinstance(key, str) for key in behavior)):
        raise InputError("behavior must map each attribute to its formula, such as {'smoking': 'linear + avAlt'}.")
    formulas = {column(data.actors.waves[0].node_table, name): formula for name, formula in (behavior or {}).items()}
    if constant := [name for name in formulas if name not in data.actors.varying]:
        raise InputError(
            f"A behaviour needs a value in each wave, but {some(constant)} is constant. Name its columns when reading "
            "the panel, as in varying={'smoking': ['smoking1', 'smoking2']}."
        )
    if len(formulas) < len(behavior or {}):
        raise InputError("behavior names one attribute twice. Remove one.")
    if clash := [name for name in formulas if name in data.panels]:
        raise InputError(f"{some(clash)} is the name of both a network and a behaviour. Rename the network.")
    return formulas


def by_network(given: Any, option: str, data: Relations) -> dict[Any, Any]:
    """Read an option that is one value for all networks, or has a value for some by name."""
    if not isinstance(given, Mapping):
        return {} if given is None and option != "network" else dict.fromkeys(data.modelled, given)
    if unknown := [name for name in given if name not in data.modelled]:
        advice = "Give one number." if None in data.modelled else suggest(unknown[0], data.modelled)
        raise InputError(f"{option} names {some(unknown)}, and the model has no such network. {advice}")
    return dict(given)


def read_model_types(given: Any, data: Relations) -> dict[Any, int]:
    """One number is for the undirected networks, if there are any. Their default is 2, as in RSiena."""
    undirected = [name for name in data.modelled if data.kind(name) == "undirected"]
    types = by_network(given, "model_type", data)
    types = {name: types[name] for name in types if name in undirected or isinstance(given, Mapping) or not undirected}
    for name, value in types.items():
        if isinstance(value, bool) or value not in (range(FORCE, MEET_JOINT + 1) if name in undirected else [TIE_TURN]):
            raise InputError(
                f"model_type cannot be {value!r}, as {called(name)} is {data.kind(name)}. "
                + ("Choose from 2 to 6." if name in undirected else "Leave it out: it is for undirected networks.")
            )
    return {name: int(types.get(name, FORCE if name in undirected else TIE_TURN)) for name in data.modelled}


def read_cap(data: Relations, name: str | None, cap: int | None) -> int | None:
    if cap is None:
        return None
    cap = whole(cap, "max_outdegree")
    for number, wave in enumerate(data.panels[name], 1):
        senders = wave.pairs.ravel() if wave.kind == "undirected" else wave.pairs[:, 0]
        if (over := np.bincount(senders, minlength=wave.n_nodes) > cap).any():
            raise InputError(
                f"In wave {number} of {called(name)}, {some(wave.labels[over])} send more than max_outdegree={cap} "
                "ties. Raise the cap."
            )
    return cap
