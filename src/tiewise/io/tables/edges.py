"""Tables with a row for each tie."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError, some
from tiewise.io.tables import exports, layout, lists
from tiewise.io.tables.columns import TieColumns, position
from tiewise.io.tables.grid import Grid
from tiewise.io.tables.nominations import NOBODY
from tiewise.io.tables.relations import one_relation
from tiewise.io.tables.words import as_number, is_cell
from tiewise.network.listing import Listing, from_ends

DIRECTION_COLUMNS = ("type", "direction")
UNANSWERED = "\0unanswered"
"""A node attribute by which a tie list tells who gave the code for no answer."""
_RESPONDENTS = ("ego", "respondent", "nominator")
_HEAD = 5_000


def ends_of(body: Grid, columns: TieColumns, header: bool) -> tuple[list[int], bool]:
    """Return the columns of the sender and the receiver, and whether the user or the header named them."""
    names, options = columns.names, columns.options
    if options.columns is not None and len(options.columns) != 2:
        raise InputError("An edge list has two columns of labels. Name the sender's and the receiver's.")
    if known := [position(names, name) for name in options.columns or ()] or (header and layout.named_ends(names)):
        return known, True
    free = columns.free()
    free = free[1:] if not names[free[0]] and len(free) > 2 else free
    if len(free) == 2 or not body.height:
        return free[:2], False
    times = exports.time_columns(body[np.r_[0, : min(body.height, 20)], :], names)
    timeless = [
        k for k in free if k not in (times[:1] if options.two_mode else times) or (options.two_mode and k > free[0])
    ]
    free = timeless if len(timeless) > 1 else free
    if options.two_mode or len(free) == 2:
        return free[:2], False
    head = body[:_HEAD, :]
    choices = [k for k in free if layout.names_choice(names[k])]
    askers = [k for k in free if k not in choices and layout.names_node(names[k])]
    if len(choices) == 1 and len(askers) == 1 and _share_nodes(head, askers[0], choices[0]):
        rivals = [_overlap(head, askers[0], k) for k in free if askers[0] < k < choices[0]]
        if _overlap(head, askers[0], choices[0]) > max(rivals, default=0):
            return [askers[0], choices[0]], False
    return (free[1:3] if starts_with_times(head, free) else free[:2]), False


def _overlap(body: Grid, a: int, b: int) -> float:
    """The share of the labels in either column that are in both."""
    first, second = (set(body.codes[:, k].tolist()) - {0} for k in (a, b))
    return len(first & second) / max(len(first | second), 1)


def _share_nodes(body: Grid, a: int, b: int) -> bool:
    return _overlap(body, a, b) > 0.3 and len(np.unique(body.codes[:, b])) > 2


def starts_with_times(body: Grid, free: list[int]) -> bool:
    """Say whether the first column times or numbers the ties in the next two, as in the files of contact sensors."""
    first, a, b = free[:3]
    loops = (body.codes[:, a] == body.codes[:, b]).mean()
    shared, ours = _overlap(body, a, b), max(_overlap(body, first, a), _overlap(body, first, b))
    times = np.array([as_number(word.replace(":", ".")) for word in body.column(first)])
    if loops > 0.01 or not body.codes[:, free[:3]].all() or np.isnan(times).any():
        return False
    senders, receivers = (np.array([as_number(word) for word in body.column(k)]) for k in (a, b))
    highest = [np.nanmax([*ends, 0]) for ends in (senders, receivers)]
    ordered = (np.diff(times) >= 0).all()
    if shared > 2 * ours and (times.max() > 2 * max(highest) or (ordered and not ours and body.height > 3)):
        return True
    # Tie values seldom range as widely as the nodes' numbers do.
    alike = 10 < max(highest) < 2 * min(highest) and not (receivers % 1).any()
    likelier = shared > _overlap(body, first, a) or (senders < receivers).all() or (times == senders).sum() > 1
    if ordered and alike and (likelier and body.height > 10 if ours else body.height > 3):
        raise InputError(
            "The first column seems to hold times or row numbers, and the next two the ends of ties. Name the ends by "
            "their numbers, as in columns=[2, 3] (--columns 2,3)."
        )
    return False


def asks_respondents(names: list[str], ends: list[int]) -> bool:
    """Say whether the header is that of a survey's nominations."""
    return layout.role(names[ends[0]]) in _RESPONDENTS or bool(layout.names_choice(names[ends[1]]))


def one_tie_to_a_row(body: Grid, columns: TieColumns, ends: list[int]) -> Grid:
    """Repeat a row for each of the nominees in its cell."""
    if not lists.may_hold_lists(body.words.tolist()):
        return body
    known = set(body.distinct(ends[0])[1]) | columns.listed()
    if (found := lists.one_to_a_cell(body, ends[1:], known, asks_respondents(columns.names, ends))) is None:
        return body
    rows, _, names = found
    body = replace(body[rows, :], words=names.words)
    body.codes[:, ends[1]] = names.codes[:, 0]
    return body.noting("Cells that name several nodes were split.")


def edges(ends: list[int], named: bool, body: Grid, columns: TieColumns) -> Listing:
    """List the rows of an edge list."""
    names, options, free = columns.names, columns.options, columns.free()
    nobody, refused = _without_nominee(body, columns, ends)
    if nobody.any():
        body = replace(body, codes=body.codes.copy())
        body.codes[nobody, ends[1]] = body.codes[nobody, ends[0]]
    codes, nodes = columns.nodes(body, *body.labels(ends), (slice(None), None))
    if refused.any():
        nodes[UNANSWERED] = np.isin(np.arange(len(nodes)), np.setdiff1d(codes[refused, 0], codes[~nobody, 0]))
    if nobody.any():
        codes, body = codes[~nobody], body[~nobody, :]
    sends = np.zeros(len(nodes), bool)
    sends[codes[:, 0]] = True
    apart = options.two_mode is None and body.height >= 8 and not sends[codes[:, 1]].any()
    if not named and len(free) > 2:
        _check_guess(body, names, [*ends, *columns.free(*ends)], apart)
    stated = next((k for k in free if names[k].casefold() in DIRECTION_COLUMNS and _states_direction(body, k)), None)
    others = columns.free(*ends, stated)
    listing = from_ends(nodes, codes, columns.attributes(body, others) if others else None, body.place)
    if not named:
        listing = listing.noting(f"Read as an edge list, from column {names[ends[0]]!r} to column {names[ends[1]]!r}.")
    if apart:
        listing = listing.noting("No node is at both ends of ties. For two kinds of node, say two_mode=True.")
    listing, rows = one_relation(listing, options.relation, options.values, of_table=options.pooling)
    if stated is None:
        return listing
    kinds, words = body.distinct(stated)
    return listing.directed_except(np.array([word.casefold() == "undirected" for word in words])[kinds[rows]])


def _without_nominee(body: Grid, columns: TieColumns, ends: list[int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Say which rows of a survey name nobody, and which of those have the code for no answer."""
    if not asks_respondents(columns.names, ends):
        return np.zeros(body.height, bool), np.zeros(body.height, bool)
    known, (cells, words) = set(body.distinct(ends[0])[1]) | columns.listed(), body.distinct(ends[1])
    codes = columns.options.codes("missing")
    refused = np.array([word not in known and as_number(word) in codes for word in words], bool)
    # Without a node table, 0 may be the first of the nodes.
    empty = [
        word not in known and word.casefold() in NOBODY and (word != "0" or bool(columns.listed())) for word in words
    ]
    return (refused | np.array(empty, bool))[cells], refused[cells]


def _check_guess(body: Grid, names: list[str], free: list[int], apart: bool) -> None:
    """Refuse to take the first two columns for the ends of ties where the data speak against it."""
    if apart:
        raise InputError(
            f"The first two columns, {some(names[k] for k in free[:2])}, share no label. Name the two ends of a tie "
            "with columns= (--columns), or say two_mode=True (--two-mode) if these are two kinds of node."
        )
    senders = np.zeros(len(body.words), bool)
    senders[body.codes[:, free[0]]] = True
    for k in filter(lambda k: names[k], free[2:]):
        cells = body.codes[:, k][body.codes[:, k] > 0]
        if (
            len(cells)
            and senders[cells].mean() > 0.5
            and (layout.names_choice(names[k]) or not is_cell(body.words[cells[0]]))
        ):
            raise InputError(
                f"The column {names[k]!r} seems to hold nodes too. With columns= (--columns), name the sender's column "
                "and then the receiver's, or each column of nominees."
            )


def _states_direction(body: Grid, column: int) -> bool:
    """Gephi's edge tables say "Directed" or "Undirected" in each row."""
    return body.height > 0 and {word.casefold() for word in body.distinct(column)[1]} <= {"directed", "undirected"}
