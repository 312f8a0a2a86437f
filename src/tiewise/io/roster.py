"""A node table with a row for each actor and wave, from which follows who joined, left or did not answer.

An actor belongs to the network from the first wave with a row, a tie or a nomination to the last such wave. Outside
that time the actor is absent and has no pairs. Within it, an actor who did not answer can still be named, and only the
outgoing pairs are missing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, counted, some
from tiewise.io.options import ReadOptions
from tiewise.io.tables import layout
from tiewise.io.tables.grid import cell_text
from tiewise.io.tables.words import MISSING, is_numeric, plain_name
from tiewise.network import Network, Panel
from tiewise.network.join import has_own_index
from tiewise.network.labels import as_labels, qualified
from tiewise.network.listing import Listing, find_column

_GROUP_NAME = re.compile(r"(?:school)?class(?:room)?(?:id)?|school(?:id)?|group(?:id)?")
_WAVE_NAME = re.compile(r"wave(?:id|no|nr|number)|time(?:point)?|[tw]|year|period|occasion|round|redcapeventname")
_THERE = {"present": True, "enrolled": True, "inclass": True, "inschool": True, "absent": False}
_ANSWERED = dict.fromkeys(["responded", "participated", "answered", "respondent", "tookpart", "completed"], True) | {
    "nonrespondent": False,
    "nonresponse": False,
}
_TRUTH = {"1": True, "true": True, "yes": True, "y": True, "0": False, "false": False, "no": False, "n": False}
_LISTED, _DOUBTED, _AWAY, _IN_SOURCE = "\0listed", "\0doubted", "\0away", "\0in source"


def wave_column(table: pd.DataFrame, options: ReadOptions) -> str | None:
    """Return the column of waves, if the table has a row for each actor and wave."""
    name = find_column(table, options.wave or "wave")
    return name if name is not None and table[name].nunique() > 1 else None


def likely_wave(tables: Sequence[pd.DataFrame], options: ReadOptions) -> str | None:
    """Return a column that may number the waves under another name, where a table has none called so."""
    names = [name for table in tables if not wave_column(table, options) for name in table if table[name].nunique() > 1]
    return next((name for name in names if _WAVE_NAME.fullmatch(plain_name(name))), None)


def likely_group(tables: Sequence[pd.DataFrame], options: ReadOptions) -> str | None:
    """Return the column of classes, or else of schools, in a table with a row for each actor and wave."""
    columns = [table[name] for table in tables if wave_column(table, options) for name in table]
    sizes = {
        str(values.name): values.nunique() for values in columns if _GROUP_NAME.fullmatch(plain_name(str(values.name)))
    }
    return max(sizes, key=sizes.__getitem__) if max(sizes.values(), default=0) > 1 else None


def label_column(table: pd.DataFrame, listings: Sequence[Listing], *taken: str | None) -> str | None:
    """Return the column that holds most of the ties' labels, or None for the table's index."""
    others = [name for name in table.columns if name not in taken]
    if has_own_index(table) or not others:
        return None
    wanted = {str(x).rpartition(":")[2] if own.by_group else str(x) for own in listings for x in own.nodes.index}
    strata = [name for name in taken if name is not None]

    def fitness(name: str) -> tuple[bool, ...]:
        values = table[name].dropna().unique()
        covered = len(wanted.intersection(map(cell_text, values))) / max(len(wanted), 1)
        return covered > 0.5, layout.names_node(name), not table.duplicated([name, *strata]).any()

    return max(others, key=fitness)


def by_wave(
    table: pd.DataFrame, waves: Sequence[Any], listings: Sequence[Listing], options: ReadOptions
) -> tuple[list[pd.DataFrame], list[Listing]]:
    """Return for each wave a table of everyone who ever has a row, and the listings with that table's labels."""
    wave, group = str(wave_column(table, options)), options.group and find_column(table, options.group)
    times = table[wave].map(cell_text)
    odd = table[wave].isna() | times.isin(MISSING)
    if (
        odd := odd | (~times.map(is_numeric) & all(is_numeric(cell_text(name)) for name in waves))
    ).any() and not odd.all():
        raise InputError(f"Row {odd.argmax() + 1} of the node table has no proper wave. Give it one, or drop it.")
    if lacking := [name for name in map(cell_text, waves) if not (times == name).any()]:
        raise InputError(f"The node table has no rows for wave {lacking[0]}, only for {some(table[wave].unique())}.")
    if not all(listing.labelled for listing in listings):
        return [table[times == cell_text(name)].drop(columns=wave) for name in waves], list(listings)
    key = label_column(table, listings, wave, group)
    used = times.isin(list(map(cell_text, waves))) & (table[group].notna() if group else True)
    table, times = table[used].drop(columns=wave), times[used].to_numpy()
    own = as_labels(table.index if key is None else table.pop(key))
    labels = own
    if group:
        table = table.rename(columns={group: options.group}).assign(**{str(options.group): as_labels(table[group])})
        apart = qualified(table[options.group], own)
        labels = apart if listings[0].by_group or apart.nunique() > own.nunique() else own
    if (twice := pd.MultiIndex.from_arrays([times, labels]).duplicated()).any():
        raise InputError(
            f"The node table has duplicate labels in wave {times[twice][0]}: {some(labels[twice])}. Give each actor "
            "one row in a wave; if classes number their pupils alike, name their column with group= (--group)."
        )
    for before, after in pairwise(map(cell_text, waves)):
        if not labels[times == before].isin(labels[times == after]).any():
            raise InputError(
                f"No actor is in both wave {before} and wave {after}. Each needs the same label, and the same name of "
                "its group, in every wave."
            )
    table, everyone = table.set_axis(labels), labels.unique().rename("id")
    changing = table.groupby(level=0, sort=False).nunique().max() > 1
    constant = table.groupby(level=0, sort=False).first().reindex(everyone)
    tables, moved = [], []
    for name, listing in zip(map(cell_text, waves), listings, strict=True):
        rows = table[times == name]
        measured = [column for column in table.columns[changing] if rows[column].count()]
        away, silent = _flagged(rows, _THERE), _flagged(rows, _ANSWERED)
        doubted = silent | (rows[measured].isna().any(axis=1) & ~_flagged(rows, _ANSWERED, True))
        marks = pd.DataFrame({_LISTED: ~away, _AWAY: away, _DOUBTED: doubted}).reindex(everyone, fill_value=False)
        tables.append(constant.assign(**dict(rows.loc[:, changing].reindex(everyone).items()), **dict(marks.items())))
        if labels is not own and not (twice := pd.MultiIndex.from_arrays([times, own]).duplicated()).any():
            homes = pd.Series(labels, own.astype(str)).iloc[np.argsort(times != name, kind="stable")]
            listing = _rehomed(listing, homes[~homes.index.duplicated()], everyone)
        elif labels is not own and not listing.by_group:
            raise InputError(
                f"The labels {some(own[twice])} occur in several groups. Give the ties a column {group!r} too."
            )
        moved.append(_with_answers(listing))
    return tables, moved


def _flagged(rows: pd.DataFrame, names: dict[str, bool], being: bool = False) -> pd.Series:
    """Say of whom a yes-or-no column with one of these names denies, or affirms, what they stand for."""
    found = pd.Series(False, rows.index)
    for name, values in rows.items():
        if (
            plain_name(str(name)) in names
            and (truth := values.map(cell_text).str.casefold().map(_TRUTH)).count() == values.count()
        ):
            found |= truth == (names[plain_name(str(name))] == being)
    return found


def _rehomed(listing: Listing, homes: pd.Series, everyone: pd.Index) -> Listing:
    """Put each node in the group that the node table gives it, where labels are unique across the groups."""

    def home(labels: pd.Index) -> pd.Index:
        texts = labels.astype(str)
        own = texts.str.rpartition(":").get_level_values(2) if listing.by_group and len(texts) else texts
        return pd.Index(np.where(texts.isin(everyone) | ~own.isin(homes.index), texts, homes.reindex(own)), dtype=str)

    codes, labels = pd.factorize(home(listing.nodes.index))
    nodes = listing.nodes.groupby(codes).first().reindex(range(len(labels))).set_axis(labels)
    answered = None if listing.respondents is None else home(listing.respondents)
    return replace(listing, nodes=nodes, ends=codes[listing.ends], respondents=answered, by_group=True)


def _with_answers(listing: Listing) -> Listing:
    """Keep on the nodes what the source says of them: 0 for a nominee, 1 for a respondent, 2 for a row of a matrix."""
    if not listing.inferred:
        return replace(listing, nodes=listing.nodes.assign(**{_IN_SOURCE: 2}))
    answered = np.nan if listing.respondents is None else listing.nodes.index.isin(listing.respondents) * 1
    return replace(listing, nodes=listing.nodes.assign(**{_IN_SOURCE: answered}), respondents=None)


@dataclass(frozen=True)
class Attendance:
    """For each wave, the labels of those who were not there, and of those who did not answer if they were."""

    absent: list[pd.Index]
    silent: list[pd.Index]

    def marked(self, panel: Panel, stated: pd.Index) -> Panel:
        """Mark them. The user has said when the ``stated`` actors were there, which holds."""
        waves = []
        for wave, absent, silent in zip(panel, self.absent, self.silent, strict=True):
            wave = wave.mark(absent=absent.difference(stated, sort=False))
            waves.append(wave.mark(nonrespondents=silent.difference(wave.labels[wave.absent], sort=False)))
        moving = len(set().union(*self.absent).difference(stated))
        note = f"By the node table, {counted(moving, 'actor')} joined or left, and had no pairs before or after."
        return replace(panel, waves=tuple(waves), notes=(*panel.notes, *[note] * bool(moving)))


def attendance(nets: Sequence[Network]) -> tuple[list[Network], Attendance | None]:
    """Take from the waves what :func:`by_wave` left on their nodes, and say what follows from it."""
    if _LISTED not in nets[0].node_table:
        return list(nets), None
    labels = nets[0].labels

    def each(name: str) -> NDArray[np.float64]:
        return np.array([net.node_table[name].reindex(labels).to_numpy(float, na_value=np.nan) for net in nets])

    def at_end(side: int) -> NDArray[np.bool_]:
        return np.array(
            [labels.isin(net.labels[net.pairs[:, side if net.directed else slice(None)].ravel()]) for net in nets]
        )

    listed, source, sends = each(_LISTED), each(_IN_SOURCE), at_end(0)
    complete, surveyed = (source == 2).any(axis=1, keepdims=True), (source == 1).any(axis=1, keepdims=True)
    here = np.where(complete, source == 2, (listed != 0) | (source == 1) | sends | at_end(1))
    between = np.maximum.accumulate(here) & np.maximum.accumulate(here[::-1])[::-1]
    member = here | (between & ~complete & (each(_AWAY) != 1))
    silent = ~complete & ~sends & np.where(surveyed, source != 1, (listed == 0) | (each(_DOUBTED) == 1))
    plain = [
        replace(net, node_table=net.node_table.drop(columns=[_LISTED, _DOUBTED, _AWAY, _IN_SOURCE])) for net in nets
    ]
    return plain, Attendance([labels[~row] for row in member], [labels[row] for row in silent])
