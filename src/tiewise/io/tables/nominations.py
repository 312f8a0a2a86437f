"""Tables with a row for each respondent, who names others in one column or in several."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tiewise.errors import InputError, counted, some
from tiewise.io.options import AS_LAYERS, ChoiceError, choose
from tiewise.io.tables import exports, layout, lists
from tiewise.io.tables.columns import TieColumns, position
from tiewise.io.tables.grid import Grid
from tiewise.io.tables.words import MISSING, as_number, is_cell
from tiewise.network.labels import distinct
from tiewise.network.listing import Listing, from_ends
from tiewise.network.meaning import USUAL_CODES

NOBODY = frozenset(word.casefold() for word in (*MISSING, "-", "0", "none", "nobody", "no one", "no-one"))
_HEAD = 200
_LEADING = 60
"""The respondent is looked for in this many columns."""


@dataclass(frozen=True)
class Questionnaire:
    """The column of respondents, and the columns of nominees by relation."""

    respondent: int
    relations: dict[str, list[int]]
    known: int = 0
    """How many of the first rows' nominees are respondents."""


def questionnaire(grid: Grid, strata: Collection[int]) -> Questionnaire:
    """Find the respondents as the column whose people the other columns name. Without nominees, it is the likeliest."""
    names, body = grid.row(0), grid[1:, :]
    times, theirs = exports.time_columns(grid, names), exports.platform_columns(names)
    free = [k for k in range(grid.width) if k not in strata and k not in times] or [0]
    runs = {stem: run for stem, run in layout.numbered_columns(names).items() if len(run) < grid.width or theirs}
    head = body[:_HEAD, :]
    in_run = {k for stem, run in runs.items() if layout.names_choice(stem) for k in run}
    if not theirs:  # Outside a platform's export, numbered columns of numbers are answers.
        in_run |= {
            k for run in runs.values() for k in run if free[0] < k < _LEADING and all(map(is_cell, head.column(k)))
        }
    order = sorted(
        (k for k in free[:_LEADING] if k not in in_run and head.codes[:, k].any()),
        key=lambda k: (
            k in theirs or not names[k],
            bool(layout.names_choice(names[k])) and names[k].casefold() != "nom",
            not layout.names_node(names[k]),
        ),
    )

    def once_each(k: int) -> bool:
        filled = head.codes[head.codes[:, k] > 0][:, [k, *strata]]
        return len(set(map(tuple, filled.tolist()))) >= 0.8 * head.height

    order = [k for k in order if once_each(k)] or order[:1] or free[:1]
    is_form = bool(theirs) or bool(times and times[0] < order[0])
    found = [_answers(grid, k, [c for c in free if c != k], runs, is_form, once_each(k)) for k in order[:10]]
    best = max(own.known for own in found)
    return next((own for own in found if own.relations and 2 * own.known >= best), found[0])


def _answers(
    grid: Grid, respondent: int, free: list[int], runs: dict[str, list[int]], is_form: bool, once: bool
) -> Questionnaire:
    names, head, relations = grid.row(0), grid[1:_HEAD, :], dict[str, list[int]]()
    lone = len(free) == 1 and not is_form and not lists.may_hold_lists(head.column(free[0]))
    if not runs and (lone or not once):  # One column of single names is an edge list.
        return Questionnaire(respondent, {})
    people = set(grid[1:, :].distinct(respondent)[1]) - {""}
    own = head.column(respondent)
    named = {
        k: [
            [x.removesuffix(".0") for x in lists.nominees(word, people) if x.casefold() not in NOBODY]
            for word in head.column(k)
        ]
        for k in free[: 5 * _HEAD]
    }
    count = {k: sum(map(len, rows)) for k, rows in named.items()}
    known = {
        k: sum(x in people and x != ego for ego, row in zip(own, rows, strict=True) for x in row)
        for k, rows in named.items()
    }
    listing = {k for k, rows in named.items() if any(len(row) > 1 and people.intersection(row) for row in rows)}

    words = {k: set(chain(*rows)) for k, rows in named.items()}
    text = {k for k, found in words.items() if not all(map(is_cell, found))}

    def enough_known(run: list[int]) -> bool:
        """Numbers match respondents by chance, so most must. Names do not, and many who are named may not answer."""
        return sum(known[k] for k in run) > sum(count[k] for k in run) * (0.1 if text.intersection(run) else 0.5)

    nodes = people.union(*(words[k] for k in text if enough_known([k])))

    def names_people(stem: str, run: list[int]) -> bool:
        rows = [list(chain(*cells)) for cells in zip(*(named[k] for k in run), strict=True)]
        differ, everyone = sum(map(layout.all_differ, rows)) / max(len(rows), 1), set(chain(*rows))
        if layout.names_choice(stem):
            return differ > 0.5 and everyone != {"1"}
        # Q2, Q3 and Q4 are numbered alike, whatever they ask.
        mixed = len(stem) == 1 and any(count[k] > 1 and words[k].isdisjoint(nodes) for k in run)
        return enough_known(run) and len(everyone) > 1 and differ > 0.9 and not mixed

    for stem, whole in runs.items():
        run = [k for k in whole if k in named]
        if len(run) > 1 and len(listing.intersection(run)) < 2 and names_people(stem, run):
            relations[stem] = run
    single: dict[str, list[int]] = {}
    for k in (k for k in named if once and not any(k in run for run in relations.values())):
        word = layout.names_choice(names[k])
        echoes = k in text and not words[k].isdisjoint(nodes - people)
        if (enough_known([k]) and (word or k in text or k in listing)) or echoes:
            single.setdefault(word if word and k not in listing else names[k], []).append(k)
    for k in text.difference(*single.values(), *relations.values()):  # A last choice may name only those who skipped.
        if len(words[k]) > count[k] / 2:
            single.get(layout.names_choice(names[k]), []).append(k)
    # Single names in one column are nominations only where a form or a longer question gave them.
    asked = is_form and any(layout.names_choice(stem) or "?" in stem or stem[:1] == "Q" for stem in single)
    if asked or any(len(run) > 1 or run[0] in listing for run in single.values()):
        for stem, run in single.items():
            alike = [other for other in relations if layout.names_choice(other) == stem]
            relations.setdefault(alike[0] if len(alike) == 1 else stem, []).extend(run)
    return Questionnaire(respondent, relations, sum(known[k] for run in relations.values() for k in run))


def has_header(grid: Grid) -> bool:
    """Say whether the first row names the columns, and no people."""
    top, people = grid.row(0), set(grid[1:, :].distinct(0)[1]) - {""}
    return not all(map(is_cell, top)) and people.isdisjoint(
        x for word in top[1:] if not is_cell(word) for x in lists.nominees(word, people)
    )


def roles(grid: Grid, columns: TieColumns, found: Questionnaire | None) -> tuple[int, list[int], list[int]]:
    """Return the columns of the respondent, of the nominees, and of the respondent's attributes."""
    names, options = columns.names, columns.options
    runs = found.relations if found else {}
    if options.columns is not None:
        respondent, *chosen = (position(names, name) for name in options.columns)
    else:
        respondent = found.respondent if found else columns.free()[0]
        runs = runs or (layout.numbered_columns(names) if found else {})
        if len(runs) > 1 and options.relation is None:
            raise ChoiceError(
                f"There are several questions to choose from: {some(runs, 12)}. Pick one with relation= (--relation), "
                "or list the respondents' column and then all those of nominees with columns= (--columns)." + AS_LAYERS,
                runs,
            )
        chosen = runs[choose(list(runs), options.relation, "relation")] if runs else columns.free(respondent)
    theirs = exports.platform_columns(names) if found else []
    unused = [*exports.time_columns(grid, names), *theirs] if len(theirs) > 2 else []
    chosen = [k for k in chosen if k != respondent]
    return respondent, chosen, columns.free(respondent, *chosen, *chain(*runs.values()), *unused)


def nominations(
    respondent: int, chosen: Sequence[int], others: Sequence[int], body: Grid, columns: TieColumns
) -> Listing:
    """List the nominations. Those who are named but have no row did not answer."""
    if (blank := ~body.codes[:, [respondent, *chosen]].any(axis=1)).any():
        body = body[~blank, :]
    own = set(body.label_column(respondent).astype(str))
    if (found := lists.one_to_a_cell(body, chosen, own | columns.listed(), asked=True)) is None:
        rows, slots = np.nonzero(body.codes[:, chosen])
        found = rows, slots, replace(body, codes=body.codes[:, chosen][rows, slots, None], rows=body.rows[rows])
    rows, slots, listed = found
    cells, words = listed.distinct(0)
    number = np.array([np.nan if word in own else as_number(word) for word in words])
    unanswered = np.isin(number, columns.options.codes("missing"))[cells]
    nobody = (number == 0) | np.array([word not in own and word.casefold() in NOBODY for word in words], bool)
    refused, real = rows[unanswered], ~nobody[cells] & ~unanswered
    rows, slots, cells = rows[real], slots[real], cells[real]
    if (stray := np.isin(number, (-1, *USUAL_CODES[3:]))[cells]).any():
        row, slot = rows[stray][0], slots[stray][0]
        raise InputError(
            f"{words[cells[stray][0]]} in {body.place(row, chosen[slot])} is no respondent. If it is a code for no "
            "answer, say so with missing= (--missing); otherwise give that node a row."
        )
    guessed = columns.options.columns is None and not columns.options.two_mode
    if guessed and len(cells) and all(map(is_cell, own)) and not any(is_cell(words[k]) for k in set(cells.tolist())):
        raise InputError(
            f"The respondents in {columns.names[respondent]!r} are numbers, but the nominees are names. Name the "
            "respondents' column and then the nominees' with columns= (--columns), or say two_mode=True (--two-mode)."
        )
    everyone = np.concatenate([np.arange(body.height), rows])
    both = np.concatenate([body.codes[:, respondent], listed.codes[real, 0]])
    flat = replace(listed, codes=both[:, None], rows=body.rows[everyone])
    codes, nodes = columns.nodes(body, *flat.labels(0), everyone)
    senders = codes[: body.height]
    distinct(nodes.index[senders], "The column of respondents")
    nodes = nodes.join(columns.attributes(body, others).set_axis(nodes.index[senders]))
    named = np.bincount(rows, minlength=body.height) > 0
    answered = named | (np.bincount(refused, minlength=body.height) == 0)
    ends = np.column_stack([senders[rows], codes[body.height :]])
    listing = from_ends(nodes, ends, None, lambda k: body.place(rows[k], chosen[slots[k]]))
    listing = replace(listing, directed=True, respondents=nodes.index[senders[answered]])
    if columns.options.columns is None:
        names = columns.names
        listing = listing.noting(f"Read {names[respondent]!r} as naming those in {some(names[k] for k in chosen)}.")
    if not (silent := answered & ~named).any():
        return listing
    return listing.noting(
        f"{counted(int(silent.sum()), 'respondent')} named nobody: {some(nodes.index[senders[silent]])}. If they did "
        "not answer, mark them as non-respondents."
    )
