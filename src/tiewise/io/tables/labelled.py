"""Tables of Stata, SPSS and SAS, whose numbers may carry labels."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from tiewise.io.files import parsing
from tiewise.io.tables.words import whole_if_possible
from tiewise.network.listing import check_cells
from tiewise.network.meaning import VALUE_COLUMNS

_SAS = bytes(12) + b"\xc2\xea\x81\x60"
_UNANSWERED = re.compile(
    r"refus|missing|do ?n.?t know|unknown|no (answer|response)|not (answered|applicable|asked)|skipped|^(n/?a|dk)$",
    re.IGNORECASE,
)
_NO_TIE = re.compile(r"(no|not|none|never)\b", re.IGNORECASE)
_LEAST_CODE = 7
"""Surveys code non-answers below zero or from 7 up. A lower code is a category, whatever its label."""


def kind_of(data: bytes, suffix: str) -> str | None:
    """Return the extension of the program that wrote the table, if it is one of these."""
    if data.startswith(b"<stata_dta>") or (suffix == ".dta" and b"\0" in data[:10]):
        return "dta"
    return "sav" if data.startswith((b"$FL2", b"$FL3")) else "sas7bdat" if data.startswith(_SAS) else None


def read(data: bytes, kind: str, encoding: str | None, of_nodes: bool) -> pd.DataFrame:
    """Return the table. Codes that the file declares as missing are missing."""
    import pyreadstat

    reader = getattr(pyreadstat, f"read_{kind}")
    with parsing({"dta": "a Stata table", "sav": "an SPSS table"}.get(kind, "a SAS table")):
        about = reader(io.BytesIO(data), metadataonly=True, encoding=encoding)[1]
        check_cells(about.number_rows or 0, about.number_columns)
        if (about.number_rows or 0) > len(data):
            raise ValueError("it declares more rows than it holds")
        table, about = reader(io.BytesIO(data), encoding=encoding)
    for name, values in table.items():
        text = not pd.api.types.is_numeric_dtype(values.dtype)
        table[name] = (
            values.map(lambda x: str(x).strip() or None, na_action="ignore") if text else whole_if_possible(values)
        )
    return with_labels(table, about.variable_value_labels, of_nodes)


def with_labels(table: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], of_nodes: bool) -> pd.DataFrame:
    """Put words in place of numbers where every one has a label. In a table of nodes, the numbers stay beside them."""
    notes = []
    for name, words in labels.items():
        values = table[name]
        if not pd.api.types.is_numeric_dtype(values.dtype):
            continue
        used = values.dropna().unique()
        if gaps := [x for x in used if not 0 <= x < _LEAST_CODE and _UNANSWERED.search(words.get(x, ""))]:
            table[name] = values = values.mask(values.isin(gaps))
            notes.append(f"In {name!r}, {', '.join(f'{x:g} ({words[x]})' for x in gaps)} was read as missing.")
        counts = not of_nodes and (name.casefold() in VALUE_COLUMNS or _NO_TIE.match(words.get(0, "")))
        if len(used) > len(gaps) and set(used) <= words.keys() and not counts and name.casefold() != "wave":
            table[name] = values.map(words)
            if of_nodes and f"{name}_code" not in table:
                table[f"{name}_code"] = values
    if coded := [name for name in labels if f"{name}_code" in table and of_nodes]:
        notes.append(f"Labelled numbers were read as their labels. The numbers are kept too, as in '{coded[0]}_code'.")
    table.attrs["notes"] = tuple(notes)
    return table
