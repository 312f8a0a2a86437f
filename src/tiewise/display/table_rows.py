"""The rows of a table for a paper: their names, order and headings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import pandas as pd

from tiewise.display.cells import Cell, JournalTable
from tiewise.display.journal import TableStyle
from tiewise.errors import InputError, some, suggest


@dataclass(frozen=True)
class TableEntry:
    """A term or a measure, with its cells in each column that has it: the first, and any that go with that."""

    name: str
    keys: tuple[str, ...]
    """What the user may call it, besides its name."""
    cells: Mapping[int, Sequence[Cell]]
    heading: str = ""
    aside: str = ""
    """What stands under the name, if there is a row for it."""


def matching(entries: Sequence[TableEntry], wanted: str, option: str) -> list[int]:
    """Find entries by a name, else by the start of their labels, as in ``nodefactor.sex``, else by a pattern with *."""
    pieces = wanted.lower().split("*")
    tests = [
        lambda key: key == wanted,
        lambda key: key.lower() == wanted.lower(),
        lambda key: key.startswith(wanted) and key[len(wanted)] in ". (",
        lambda key: len(pieces) > 1 and _fits(key.lower(), pieces),
    ]
    for test in tests:
        if found := [k for k, entry in enumerate(entries) if any(map(test, (*entry.keys, entry.name)))]:
            return found
    known = [key for entry in entries for key in entry.keys[:1]]
    raise InputError(f"{option} names {wanted!r}, but the table has no such row. {suggest(wanted, known)}")


def _fits(text: str, pieces: list[str]) -> bool:
    place = len(pieces[0])
    for piece in pieces[1:-1]:
        if (place := text.find(piece, place)) < 0:
            return False
        place += len(piece)
    return text.startswith(pieces[0]) and text.endswith(pieces[-1]) and place + len(pieces[-1]) <= len(text)


def renamed(entries: Sequence[TableEntry], style: TableStyle) -> list[TableEntry]:
    """Give entries their new names. Their old ones still find them."""
    names = {k: name for key, name in style.rename.items() for k in matching(entries, key, "rename")}
    return [replace(x, name=names[k], keys=(*x.keys, x.name)) if k in names else x for k, x in enumerate(entries)]


def arranged(entries: Sequence[TableEntry], style: TableStyle) -> tuple[list[TableEntry], list[TableEntry]]:
    """Return the entries to show, in their order and under their headings, and those that are omitted."""
    omitted = {k for key in style.omit for k in matching(entries, key, "omit")}
    grouped: dict[int, str] = {}
    for heading, keys in style.groups.items():
        for k in (k for key in keys for k in matching(entries, key, "groups")):
            if grouped.setdefault(k, heading) != heading:
                raise InputError(f"{entries[k].name!r} is in the groups {grouped[k]!r} and {heading!r}. Choose one.")
    first = [k for key in style.order for k in matching(entries, key, "order")]
    places = [k for k in dict.fromkeys([*first, *grouped, *range(len(entries))]) if k not in omitted]
    sections: dict[str, list[TableEntry]] = {heading: [] for heading in ["", *style.groups]}
    for entry in _merged([replace(entries[k], heading=grouped.get(k, entries[k].heading)) for k in places], style):
        sections.setdefault(entry.heading, []).append(entry)
    alone = sum(map(bool, sections.values())) == 1 and not style.groups
    shown = [replace(entry, heading="") if alone else entry for section in sections.values() for entry in section]
    return shown, [entries[k] for k in sorted(omitted)]


def _merged(entries: list[TableEntry], style: TableStyle) -> list[TableEntry]:
    """Terms that the user gave one name share a row, as an ERGM's ``mutual`` may with a SAOM's ``recip``."""
    rows: dict[Any, TableEntry] = {}
    chosen = set(style.rename.values())
    for k, entry in enumerate(entries):
        key: Any = entry.name if entry.name in chosen else k
        if (other := rows.get(key)) is None:
            rows[key] = entry
        elif not other.cells.keys() & entry.cells.keys():
            rows[key] = replace(other, cells={**other.cells, **entry.cells}, aside="", keys=other.keys + entry.keys)
        elif other.heading != entry.heading:
            rows[k] = entry
        else:
            both = some([other.keys[0], entry.keys[0]])
            raise InputError(
                f"{both} are in one column, so they cannot both be {entry.name!r}. Rename each by its label."
            )
    return list(rows.values())


def own_rows(style: TableStyle, count: int) -> list[TableEntry]:
    """Return the rows that the user adds to the foot."""
    for name, values in style.rows.items():
        if len(values) != count:
            raise InputError(f"The row {name!r} needs a value for each of the {count} columns, but has {len(values)}.")
    return [
        TableEntry(name, (name,), {k: [cell_of(x, style)] for k, x in enumerate(values)})
        for name, values in style.rows.items()
    ]


def cell_of(value: Any, style: TableStyle) -> Cell:
    """Return a count, another number or text as a cell."""
    if pd.isna(value) or isinstance(value, str | bool):
        return Cell(value if isinstance(value, str) else "" if pd.isna(value) else "yes" if value else "no")
    return Cell(f"{value:,d}" if isinstance(value, Integral) else style.number(value), float(value))


def set_out(
    body: Sequence[TableEntry],
    foot: Sequence[TableEntry],
    headers: Sequence[str],
    parts: Sequence[str],
    style: TableStyle,
    notes: Iterable[str],
) -> JournalTable:
    """Return the table. Each entry of the body has a cell for each of the ``parts``, beside or below one another."""
    beside, blank, rows, roles = style.beside and len(parts) > 1, [Cell("")] * len(parts), [], []

    def add(name: str, cells: Mapping[int, Sequence[Cell]], part: int = 0) -> None:
        filled = [[*cells.get(k, ()), *blank][: len(parts)] for k in range(len(headers))]
        rows.append((name, [x for own in filled for x in own] if beside else [own[part] for own in filled]))

    for entry, before in zip(body, [None, *body], strict=False):
        if entry.heading and (before is None or before.heading != entry.heading):
            add(entry.heading, {})
            roles.append("heading")
        for part in range(1 if beside else len(parts)):
            add([entry.name, entry.aside, ""][min(part, 2)], entry.cells, part)
            roles.append("minor" if part else "")
    for entry in foot:
        add(entry.name, entry.cells)
    columns = pd.MultiIndex.from_product([headers, parts]) if beside else headers
    frame = pd.DataFrame([cells for _, cells in rows], [name for name, _ in rows], columns, dtype=object)
    return JournalTable(frame, style.caption, roles=roles, notes=[*style.notes, *notes], label=style.label)
