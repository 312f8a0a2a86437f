"""Terms made of other terms: interactions, and coefficients that vary with a group's attributes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.formula.calls import Call
from tiewise.limits import MAX_COEFFICIENTS
from tiewise.network import Network
from tiewise.network.collation import level_order
from tiewise.terms.definition import Statistics


def concatenation(terms: Sequence[Statistics]) -> Statistics:
    """Return the statistics of several terms side by side, as one side of an interaction."""
    starts = np.cumsum([0, *(len(term.names) for term in terms)]).tolist()
    return Statistics(
        [name for term in terms for name in term.names],
        [word for term in terms for word in term.words],
        [replace(p, first=p.first + start) for term, start in zip(terms, starts, strict=False) for p in term.products],
        [part for term in terms for part in term.parts],
        counts=all(term.counts for term in terms),
    )


def interaction(a: Statistics, b: Statistics) -> Statistics:
    """Return the products of two dyad-independent terms' statistics, the first changing fastest."""
    if any(term.parts or any(product.reciprocal for product in term.products) for term in (a, b)):
        raise InputError("Only terms that depend on no other tie can interact, such as nodematch and nodefactor.")
    if max(len(a.names) * len(b.names), len(a.products) * len(b.products)) > MAX_COEFFICIENTS:
        raise InputError(f"This interaction is past the limit of {MAX_COEFFICIENTS:,} coefficients. Use fewer levels.")
    return Statistics(
        [f"{x}:{y}" for y in b.names for x in a.names],
        [f"{x} × {y}" for y in b.words for x in a.words],
        [x.times(y, len(a.names)) for y in b.products for x in a.products],
        counts=a.counts and b.counts,
    )


def group_predictors(net: Network, calls: tuple[Call, ...]) -> dict[str, Vector]:
    """Return a value for each group of the intercept and of each predictor, by label.

    A predictor is ``n``, the group's size, or an attribute that is constant within groups, or the log of either.
    Text attributes, and those inside ``factor()``, give an indicator for every level but the first.
    """
    found = {"1": np.ones(net.group_codes.max() + 1)}
    for call in calls:
        if call.name != "1":
            found |= predictor_columns(call, partial(_by_group, net), "A group predictor is n,")
    return found


def predictor_columns(
    call: Call, values_of: Callable[[str], pd.Series], rule: str = "A predictor is"
) -> dict[str, Vector]:
    """Return the columns of one predictor of a regression, by R's labels."""
    plain = not call.args and not call.kwargs
    if not (plain or (call.name in ("log", "factor") and len(call.args) == 1 and not call.kwargs)):
        raise call.error(f"{rule} an attribute, or log() or factor() of one.")
    name = call.name if plain else check.text(call.args[0], "The predictor")
    values = values_of(name)
    if call.name == "factor" or (plain and not pd.api.types.is_numeric_dtype(values)):
        codes, levels = pd.factorize(values, sort=True)
        others = level_order(values, list(levels))[1:]
        return {f"{call.text}{check.shown(levels[k])}": 1.0 * (codes == k) for k in others}
    if plain:
        return {name: values.to_numpy(float)}
    if pd.api.types.is_numeric_dtype(values) and (values > 0).all():
        return {f"log({name})": np.log(values.to_numpy(float))}
    raise call.error(f"The log of {name!r} needs positive numbers. Recode it.")


def _by_group(net: Network, name: str) -> pd.Series:
    if name == "n" and name not in net.node_table:
        return pd.Series(np.bincount(net.group_codes))
    values = net.attribute(name).groupby(net.group_codes)
    if (values.nunique() > 1).any():
        raise InputError(f"{name!r} varies within groups, so it is no attribute of a group. Use a node term for it.")
    return values.first()
