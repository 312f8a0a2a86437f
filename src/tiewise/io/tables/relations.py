"""Ties of several relations in one list, told apart by an attribute."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from tiewise.errors import InputError, some
from tiewise.io.options import AS_LAYERS, ChoiceError, choose
from tiewise.io.tables.grid import cell_text
from tiewise.io.tables.words import is_time, plain_name
from tiewise.network.listing import Listing
from tiewise.network.pairs import keys

POOLED = "all"
_TYPES = ("type", "kind", "sign", "question")
_SEPARATE = ("layer", "network")
RELATION_COLUMNS = (
    "relation",
    "relationship",
    "relation_type",
    "rel",
    "tie_type",
    "edge_type",
    "interaction",
    *_SEPARATE,
    *_TYPES,
)
_MOST_RELATIONS = 12
"""Edge labels that recur and are no more than this name relations. Others are free text."""
_DIRECTIONS = {"directed", "undirected"}
_NEGATIVE = re.compile(
    r"^-|\b(?:neg|dis(?:lik|trust|est|agr)|enem|foe|hate|hostil|conflict|rival|avoid|bull[iy])", re.I
)
_HEAD = 5_000
_SELDOM = 0.1
"""Kinds that share more than this part of the tied pairs are relations that were each asked of every pair."""


def one_relation(listing: Listing, wanted: Any, values: Any, of_table: bool = False) -> tuple[Listing, Any]:
    """Keep the rows of one relation, and say which. A column that the user named as ``values`` holds none."""
    ties = pd.DataFrame() if listing.ties is None else listing.ties
    known = {plain_name(name): name for name in reversed(ties.columns)}
    columns = [known[plain] for name in RELATION_COLUMNS if (plain := plain_name(name)) in known]
    if not of_table and "label" in ties and 1 < ties["label"].nunique() <= min(len(ties) - 1, _MOST_RELATIONS):
        columns += [] if pd.to_numeric(ties["label"], errors="coerce").count() else ["label"]
    kinds = {name: pd.factorize(ties[name]) for name in columns if name.casefold() != str(values).casefold()}
    kinds = {name: own for name, own in kinds.items() if not {str(x).casefold() for x in own[1][:3]} <= _DIRECTIONS}
    kinds = kinds or dict(_unnamed_relations(listing, ties, of_table))
    if not kinds:
        if wanted not in (None, POOLED):
            raise InputError(
                f"There is only one network here, with no relation {wanted!r}. Leave relation= out, or give the ties "
                f"a column called one of {some(RELATION_COLUMNS[:2])}."
            )
        return listing, slice(None)
    name = next((name for name, own in kinds.items() if len(own[1]) > 1), next(iter(kinds)))
    codes, names = kinds[name][0], list(map(cell_text, kinds[name][1]))
    if wanted is not None and (wanted != POOLED or POOLED in names):
        rows = np.flatnonzero(codes == names.index(choose(names, wanted, "relation")))
        return listing.rows(rows), rows
    # What tiewise wrote was one network, whatever its ties' attributes.
    if len(names) < 2 or "values" in listing.extras:
        return listing, slice(None)
    vague = (
        of_table and (name.casefold() in _TYPES or is_numeric_dtype(ties[name])) and name.casefold() not in _SEPARATE
    )
    if wanted is None and (not vague or any(map(_NEGATIVE.search, names)) or _overlap(listing.ends, codes)):
        strengths = f" If these are strengths, say values={name!r} (--values)." * is_numeric_dtype(ties[name])
        raise ChoiceError(
            f"There are several relations in {name!r}: {some(names, 12)}. Pick one with relation= (--relation), or "
            f"pool them with relation={POOLED!r}.{strengths}{AS_LAYERS}",
            names,
        )
    return listing.noting(f"Ties of every {name} ({some(names)}) were pooled. relation= picks one."), slice(None)


def _unnamed_relations(listing: Listing, ties: pd.DataFrame, of_table: bool) -> Iterator[tuple[str, Any]]:
    """Yield attributes of any name whose few words include a negative tie, or tell a graph's parallel edges apart."""
    for name, column in ties.items():
        if not is_numeric_dtype(column) and 1 < column[:_HEAD].astype(str).nunique() <= _MOST_RELATIONS:
            codes, words = pd.factorize(column.astype(str).where(column.notna()))
            negative = any(word[:1].isalpha() and _NEGATIVE.match(word) for word in words)
            parallel = not (of_table or is_time(words[0])) and _overlap(listing.ends, codes)
            if 1 < len(words) <= _MOST_RELATIONS and (negative or parallel):
                yield name, (codes, words)


def _overlap(ends: np.ndarray, codes: np.ndarray) -> bool:
    rows = pd.DataFrame({"pair": keys(ends), "code": codes}).drop_duplicates()
    return len(rows) > (1 + _SELDOM) * rows["pair"].nunique()
