"""From a listing to the fields of a network: values, codes, loops, repeats and direction."""

from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, counted, some
from tiewise.network import pairs as sets
from tiewise.network.labels import MOST_COMPARED, look_alikes
from tiewise.network.listing import Listing
from tiewise.network.meaning import Meaning, decode, refuse_stray_codes, tie_values
from tiewise.network.pairs import Pairs

_LIKE_GAPS = frozenset({"NA", "NaN", "N/A", "-"})
SYMMETRISING = (
    "Read it as directed, then choose a rule with net.symmetrise(...) (--symmetrise): 'either' keeps a tie that "
    "either side reports, 'both' one that both report."
)


def settle(listing: Listing, meaning: Meaning) -> dict[str, Any]:
    """Return the fields of the network that the listing describes."""
    notes = list(listing.notes)
    if listing.inferred:
        notes += _on_inferred_nodes(listing)
    name, values = tie_values(listing, meaning)
    real, masks = decode(listing, meaning, values)
    loops = listing.ends[:, 0] == listing.ends[:, 1]
    if dropped := int((real & loops).sum()):
        notes.append(f"Dropped {counted(dropped, 'loop')}.")
    if values is not None and (zeros := int((values == 0).sum())):
        notes.append(f"Read {counted(zeros, 'row')} with the value 0 as no tie.")
    masked = {state: sets.canonical(listing.ends[rows & ~loops], True) for state, rows in masks.items()}
    if values is not None:
        refuse_stray_codes(listing, meaning, values, real & ~loops)
        values = np.where(masks["forced"], 1.0, values)
    rows = np.flatnonzero((real | masks["forced"]) & ~loops)
    ties = listing if len(rows) == len(loops) else listing.rows(rows)
    values = None if values is None or (values[rows] == 1).all() else values[rows]

    directed = _direction(ties, values, masked, meaning, notes)
    _check_modes(ties)
    if directed and listing.directed is False:
        if not _mirrored(ties.ends, values):
            ties, values = ties.with_reverses(np.arange(len(rows))), None if values is None else np.tile(values, 2)
        masked = {state: sets.both_ways(pairs) for state, pairs in masked.items()}
    pairs, table = _merge(ties, name, values, directed, meaning.repeats, notes)
    masked = _exclusive(listing, pairs, masked, directed)
    if listing.matrix and values is None:
        table = None
    return {
        "node_table": listing.nodes,
        "pairs": pairs,
        "directed": directed,
        "first_mode": listing.first_mode,
        "tie_table": table,
        "valued": None if values is None else name,
        "notes": tuple(notes),
        **masked,
    }


def _on_inferred_nodes(listing: Listing) -> list[str]:
    labels = listing.nodes.index
    notes = ["Nodes were inferred from the ties, so any without ties are left out. A node table keeps them."]
    if listing.respondents is not None:
        notes = ["Nodes were inferred from the respondents and their nominations."]
    if labels.dtype != np.int64 and len(labels) <= MOST_COMPARED:
        notes += look_alikes(listed := labels.tolist(), "labels")
        words = list(filterfalse(str.isdecimal, listed))
        if odd := words if 2 * len(words) < len(labels) else list(filter(_LIKE_GAPS.__contains__, words)):
            notes.append(f"These were read as the labels of nodes, like any other: {some(odd)}.")
    return notes


def _mirrored(ends: NDArray[Any], values: NDArray[np.float64] | None = None) -> bool:
    """Say whether the rows are the same with every one reversed."""
    there, back = sets.keys(ends), sets.keys(ends[:, ::-1])
    if not np.array_equal(np.sort(there), np.sort(back)):
        return False
    return values is None or np.array_equal(values[np.lexsort((values, there))], values[np.lexsort((values, back))])


def _one_sided(ends: NDArray[Any], values: NDArray[np.float64] | None, unknown: Pairs) -> NDArray[np.bool_]:
    """Say for each row whether its reverse is known to be no tie, or to have another value."""
    keys = sets.keys(ends)
    order = np.argsort(keys, kind="stable")
    at = sets.find(ends[order], ends[:, ::-1])
    differs = (
        at < 0
        if values is None
        else (at < 0) | (values[order][at] != values[order][np.searchsorted(keys[order], keys)])
    )
    return differs & ~sets.contains(unknown, ends[:, ::-1])


def _direction(
    ties: Listing, values: NDArray[np.float64] | None, masked: dict[str, Pairs], meaning: Meaning, notes: list[str]
) -> bool:
    if ties.first_mode:
        if meaning.directed or ties.directed:
            if len(np.unique(ties.ends[:, 0] < ties.first_mode)) > 1 and meaning.directed is not False:
                raise InputError(
                    "Ties run both ways between the modes, but a two-mode network has no direction. Say "
                    "directed=False (--undirected) to pool them, or two_mode=False (--one-mode) to keep direction."
                )
            notes.append("Ties between two modes are held without direction.")
        return False
    if meaning.directed is None and ties.directed is None:
        if ties.nominated:
            notes.append("Some nominations are returned and some are not, so they were read as directed.")
            return True
        if not ties.matrix:
            raise InputError(
                "An edge list does not say whether its ties have a direction. Say directed=True (--directed) or "
                "directed=False (--undirected)."
            )
        directed = not (_mirrored(ties.ends, values) and all(map(_mirrored, masked.values())))
        notes.append(
            f"The matrix is {'not symmetric' if directed else 'symmetric'}, so it was read as "
            f"{'directed' if directed else 'undirected'}."
        )
        return directed
    directed = bool(ties.directed if meaning.directed is None else meaning.directed)
    if directed and ties.directed is False:
        notes.append("Each undirected tie was read as two directed ones.")
    if not directed and (ties.directed or (ties.matrix and ties.directed is None)):
        differs = _one_sided(ties.ends, values, masked["missing"])
        if differs.any():
            count = len(sets.canonical(ties.ends[differs], False))
            raise InputError(
                f"The network is declared undirected but is not symmetric: the two directions disagree for "
                f"{counted(count, 'pair')}, the first in {ties.where(int(differs.argmax()))}. {SYMMETRISING}"
            )
        missing = masked["missing"]
        masked["missing"] = missing[sets.contains(missing, missing[:, ::-1])]
    return directed


def _check_modes(ties: Listing) -> None:
    if ties.first_mode:
        first = ties.ends < ties.first_mode
        if (within := first[:, 0] == first[:, 1]).any():
            raise InputError(
                f"A two-mode network has no ties within a mode, but there is one in {ties.where(int(within.argmax()))}."
                " Remove it, or say two_mode=False (--one-mode)."
            )


def _merge(
    ties: Listing, name: str | None, values: NDArray[np.float64] | None, directed: bool, rule: str, notes: list[str]
) -> tuple[Pairs, pd.DataFrame | None]:
    """Return the distinct pairs and their attributes."""
    table, listed = ties.ties, len(ties.ends)
    # A list that gives every undirected tie from both sides says each thing twice; its values must not double.
    mirrored = not directed and (ties.matrix or ties.directed is True)
    if values is not None and not directed and not mirrored:
        mirrored = _mirrored(ties.ends, values)
    if table is None:
        pairs = sets.canonical(ties.ends, directed)
    else:
        keys = sets.keys(sets.orient(ties.ends, directed))
        packed, first, which = np.unique(keys, return_index=True, return_inverse=True)
        pairs, table = sets.from_keys(packed), table.iloc[first].reset_index(drop=True)
        if name is not None and (values is None or len(pairs) < listed):
            table[name] = 1 if values is None else _pooled(ties, values, which, rule, mirrored)
        elif values is not None:
            table[name] = values[first]
    merged = len(ties.ends) - len(pairs)
    if merged and not (ties.matrix and mirrored):
        how = "" if values is None else f", taking the {rule} of their values"
        how += " (a tie listed from both sides counts once)" if values is not None and mirrored else ""
        others = table is not None and table.shape[1] > (name is not None)
        notes.append(
            f"Merged {counted(merged, 'repeated tie')}{how}." + " Each keeps its first row's attributes." * others
        )
    return pairs, table


def _pooled(ties: Listing, values: NDArray[np.float64], which: NDArray[Any], rule: str, mirrored: bool) -> NDArray[Any]:
    if not mirrored:
        return pd.Series(values).groupby(which).agg(rule).to_numpy()
    sides = pd.Series(values).groupby([which, ties.ends[:, 0] < ties.ends[:, 1]]).agg(rule)
    return sides.groupby(level=0).max().to_numpy()


def _exclusive(listing: Listing, pairs: Pairs, masked: dict[str, Pairs], directed: bool) -> dict[str, Pairs]:
    """Give each pair one state. What was observed outranks a gap."""
    missing, impossible, forced = (sets.canonical(masked[state], directed) for state in masked)
    if (clash := sets.contains(pairs, impossible)).any():
        ends = listing.nodes.index[impossible[clash.argmax()]]
        raise InputError(f"The pair {some(ends)} is both a tie and impossible. Correct one of the two entries.")
    return {
        "listed_missing": sets.without(sets.without(missing, pairs), impossible),
        "impossible": impossible,
        "forced": forced,
    }
