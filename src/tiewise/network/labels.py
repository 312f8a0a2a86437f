"""Node labels: whole numbers or text. The labels ``7``, ``7.0`` and ``"7"`` are the same; ``"007"`` is another."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, some
from tiewise.limits import MAX_NODES

Label = str | int | float
"""What names a node, a group or a category."""

MOST_COMPARED = 100_000
"""The most labels that are searched for slips of typing. Longer lists were not typed."""
_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17}+)\n)++")


def is_text(values: pd.Index | pd.Series) -> bool:
    """Say whether all known values are text, which pandas 2 holds as objects and pandas 3 in a type of its own."""
    return pd.api.types.infer_dtype(values, skipna=True) == "string"


def as_labels(values: Iterable[Any]) -> pd.Index:
    """Return the values as an index of integers if all are integers, and of text otherwise."""
    listed = values if isinstance(values, pd.Index | pd.Series | np.ndarray) else list(values)
    index = pd.Index(listed, tupleize_cols=False).to_flat_index().rename(None)
    if index.hasnans:
        raise InputError(f"Label number {np.argmax(index.isna()) + 1} is empty. Give every node a label.")
    if pd.api.types.is_signed_integer_dtype(index.dtype) or index.empty:
        return index.astype(np.int64)
    if is_text(index):
        return index.astype(str)
    plain = [int(x) if isinstance(x, float | np.floating) and float(x).is_integer() else x for x in index]
    if all(isinstance(x, int | np.integer) and not isinstance(x, bool) and abs(int(x)) < 2**63 for x in plain):
        return pd.Index(plain, dtype=np.int64)
    return pd.Index([str(x) for x in plain], dtype=str)


def from_text(words: Iterable[str]) -> pd.Index:
    """Return labels read from a file: integers if that loses no character of any, and text otherwise."""
    labels = as_labels(words)
    return from_words(labels.tolist()) if is_text(labels) and _PLAIN_INTEGERS.match(labels[0] + "\n") else labels


def from_words(words: Sequence[str]) -> pd.Index:
    """Like :func:`from_text`, for a list that is known to hold only text."""
    text = "\n".join([*words, ""])
    if _PLAIN_INTEGERS.fullmatch(text) and text.count("\n") == len(words):
        return pd.Index(np.fromstring(text, np.int64, sep="\n"))
    return pd.Index(words, dtype=str if words else np.int64)


def numbered(count: int) -> pd.Index:
    """Return the labels 1 to ``count``."""
    if not isinstance(count, int | np.integer) or not 0 <= count <= MAX_NODES:
        raise InputError(f"A network can have from 0 to {MAX_NODES:,} nodes, not {count!r}. Check the node count.")
    return pd.RangeIndex(1, count + 1)


def distinct(labels: pd.Index, what: str, hint: str = "") -> pd.Index:
    """Return the labels, none of which may stand twice."""
    if not labels.is_unique:
        repeated = some(labels[labels.duplicated()].unique())
        raise InputError(f"{what} has duplicate labels: {repeated}. Give each node one label of its own.{hint}")
    return labels


def locate(labels: pd.Index, wanted: pd.Index) -> NDArray[np.intp]:
    """Return the position among distinct ``labels`` of each wanted one, or -1."""
    if labels.dtype == wanted.dtype:
        return labels.get_indexer(wanted)
    return labels.astype(str).get_indexer(wanted.astype(str))


def look_alikes(words: Sequence[str], what: str) -> list[str]:
    """Return any note on distinct texts that differ only in case, spacing or a final point."""
    plain = [unicodedata.normalize("NFKC", word).casefold().replace(" ", "").rstrip(".") for word in words]
    if len(set(plain)) == len(plain):
        return []
    alike = pd.Index(words)[pd.Index(plain).duplicated(keep=False)]
    return [f"These {what} look alike but were kept apart: {some(alike, 6)}."]


def qualified(prefix: Any, labels: pd.Index) -> pd.Index:
    """Return ``prefix:label`` for labels that would otherwise clash between groups or modes."""
    return (str(prefix) if np.ndim(prefix) == 0 else as_labels(prefix).astype(str)) + ":" + labels.astype(str)


def of_rows(labels: pd.Index) -> pd.Index:
    """Return a first mode's labels as they are on their own, without what kept them apart from the second's."""
    return labels if labels.dtype == np.int64 else from_text(labels.str.replace(r"(^|(?<=:))row:", "", regex=True))
