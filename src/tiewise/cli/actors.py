"""Read the options of actor-oriented models, which ``fit``, ``simulate`` and ``power`` share."""

from collections.abc import Mapping
from typing import Any

from tiewise.cli.options import assigned, by_label, flag, named_in
from tiewise.errors import InputError

NETWORK_HELP = "saom: one of several networks' effects, in place of --formula."
CAP_HELP = "saom: the most ties that an actor could name."
TYPE_HELP = "saom: how undirected ties are decided, 2 (the default) to 6."
_USUAL = "linear + quad + avSim"


def actor_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the given options that are for actor-oriented models, as the library takes them."""
    options: dict[str, Any] = {}
    if "network" in given:
        options["network"] = assigned(given["network"], "network", "'NAME: TERMS'", ":")
    if "behavior" in given:
        spelled = [item if ":" in item else f"{item}: {_USUAL}" for item in given["behavior"]]
        options["behavior"] = assigned(spelled, "behavior", "'NAME: TERMS'", ":")
    if "fixed" in given:
        options["fixed"] = by_label(given["fixed"], "fixed")
    return options | {name: _by_network(given[name], name) for name in ("max_outdegree", "model_type") if name in given}


def used_by_actors(options: Mapping[str, Any]) -> list[str]:
    """Return the behaviours among those options, and the attributes in their formulas."""
    behaviors = options.get("behavior", {})
    return [*named_in(*options.get("network", {}).values(), *behaviors.values()), *behaviors]


def _by_network(items: list[str], name: str) -> int | dict[str, int]:
    named = {"": items[0]} if len(items) == 1 and "=" not in items[0] else assigned(items, name, "NAME=N")
    if not all(text.isdecimal() for text in named.values()):
        raise InputError(f"{flag(name)} takes a whole number, or NAME=N for each network, not {' '.join(items)!r}.")
    return int(items[0]) if "" in named else {network: int(text) for network, text in named.items()}
