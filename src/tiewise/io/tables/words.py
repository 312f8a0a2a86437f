"""What the text of a cell stands for: a label, a number or a missing value."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.network.labels import from_words

MISSING = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "<NA>", "#N/A", "NULL", "#NULL!", "."})
ERRORS = frozenset({"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#N/A", "#NULL!"})
TRUTH = {"true": True, "false": False}
FORMULA = re.compile(r"'*[=+\-@]")
"""Text that a spreadsheet would evaluate. It is written after an apostrophe, which reading removes."""

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_NUMERIC = re.compile(r"[+−-]?(?:[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?|\d{1,3}(?:\s\d{3})+(?:[.,]\d+)?)")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_ALL_PLAIN = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14}+)(?:\.[0-9]++)?+(?:e-[0-9]++)?+\0)++")
_TIME = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|[A-Za-z]{3} \d\d?, \d{4})"
    r"(?:[ T,].{0,30})?|\d\d?:\d\d:\d\d.{0,10}"
)
_SPACED = re.compile(r"[+−-]?\d{1,3}(?:\s\d{3})+(?:[.,]\d+)?")
_WHOLE = re.compile(r"(?:0|-?[1-9][0-9]*)(?:[.,]0+)?|[0-9](?:\.[0-9]{1,18})?[eE]\+(?:0?[0-9]|1[0-4])")


def tidied(words: Iterable[str]) -> list[str]:
    """Remove stray spaces and the apostrophe before a formula, and give accents one spelling."""
    found = list(map(str.strip, words))
    together = "".join(found)
    if not together.isascii():
        found = [unicodedata.normalize("NFC", word.strip("\ufeff\u200b")) for word in found]
    return (
        [word[1:] if word[:1] == "'" and FORMULA.match(word) else word for word in found] if "'" in together else found
    )


def plain_name(name: str) -> str:
    """Return a column's name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_numeric(word: str) -> bool:
    """Say whether the word is a number under either decimal mark."""
    return _NUMERIC.fullmatch(word) is not None


def is_time(word: str) -> bool:
    """Say whether the word is a date or a time of day, as forms and sensors write them."""
    return _TIME.fullmatch(word) is not None


def is_cell(word: str) -> bool:
    """Say whether the word could be a cell of a matrix."""
    return word in MISSING or _NUMERIC.fullmatch(word) is not None or word.lower() in TRUTH


def as_number(word: str, mark: str = ".") -> float:
    """Return the number under a decimal mark, or NaN."""
    if _SPACED.fullmatch(word):
        word = "".join(word.split())
    word = word.replace("−", "-")
    if mark == "," or "," in word:
        other = "." if mark == "," else ","
        word = word.replace(other, "" if _GROUPED[mark].fullmatch(word) else "?").replace(",", ".")
    return float(word) if _NUMBER.fullmatch(word) else np.nan


def numbers(words: Sequence[str], decimal: str | None, usual: str | None) -> NDArray[np.float64]:
    """Return the words of one column as numbers, with NaN for any that are not.

    The decimal mark is the one given, or else the one under which more of the words are numbers. Where both suit
    (``1,234``), it is the file's ``usual`` one, if it has one.
    """
    if decimal or (usual != "," and not any("," in word for word in words)):
        return np.array([as_number(word, decimal or ".") for word in words], float)
    point, comma = (np.array([as_number(word, mark) for word in words], float) for mark in ".,")
    surplus = np.isnan(comma).sum() - np.isnan(point).sum()
    differ = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if surplus or not differ.any():
        return point if surplus > 0 else comma
    if usual is None or usual not in words[int(differ.argmax())]:
        raise InputError(
            f"The number {words[int(differ.argmax())]!r} may have a decimal mark or a thousands separator. Give the "
            "decimal mark with decimal='.' or decimal=',' (--decimal)."
        )
    return comma if usual == "," else point


def labels(words: Sequence[str]) -> pd.Index:
    """Return the words as labels. If all are whole numbers, ``3.0`` and R's ``1e+05`` get their plain form."""
    found = from_words(words)
    if found.dtype == np.int64 or not all(map(_WHOLE.fullmatch, words)):
        return found
    words = [f"{float(word):.15g}" if "+" in word else word.partition(".")[0].partition(",")[0] for word in words]
    return from_words(words)


def typed(words: Sequence[str], decimal: str | None, usual: str | None) -> pd.Series:
    """Return the distinct words of a column as numbers, truth values or text, whichever holds them all."""
    if usual != "," != decimal and _ALL_PLAIN.fullmatch("\0".join([*words, ""])):  # Measurements, all distinct.
        return whole_if_possible(pd.Series(np.array(words, object).astype(float)))
    text = pd.Series([None if word in MISSING else word for word in words], dtype=str)
    known = [word for word in words if word not in MISSING]
    if known and all(word.lower() in TRUTH for word in known):
        return text.str.lower().map(TRUTH).astype("boolean" if text.hasnans else bool)
    coded = (word.isdecimal() and (len(word) > 15 or (len(word) > 1 and word[0] == "0")) for word in known)
    if not all(map(is_numeric, known)) or any(coded):
        return text
    values = numbers(words, decimal, usual)
    if (~np.isfinite(values)).sum() > len(words) - len(known):
        return text
    return whole_if_possible(pd.Series(values))


def whole_if_possible(values: pd.Series) -> pd.Series:
    """Return floats as integers if all are."""
    whole = values.dtype == float and ((values.abs() < 2**53) & (values == values.round())).all()
    return values.astype(np.int64) if whole else values
