"""What the values of a listing's rows mean: ties, strengths, or codes for missing, impossible and forced pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, choice, counted, some
from tiewise.network.listing import Listing, column

VALUE_COLUMNS = ("weight", "weights", "value", "values", "strength", "tie", "count", "frequency", "freq", "rating")
_TIMES = ("t", "time", "timestamp", "onset", "terminus", "start", "end")
SIENA_CODES = (9, 10, 11)
USUAL_CODES = (*SIENA_CODES, 99, 999, -9, -99, -999)
_OTHER_CODES = (-1, -8, 6, 7, 8, 77, 88, 97, 98)
"""These are as often real values, so they are doubted only where they fill an actor's row and stand apart."""


@dataclass(frozen=True)
class Meaning:
    """What the user says of a source. ``missing``, ``absent`` and ``forced`` are codes among the tie values."""

    directed: bool | None = None
    values: str | bool | None = None
    missing: Any = None
    absent: Any = None
    forced: Any = None
    repeats: str = "sum"

    def __post_init__(self) -> None:
        if self.directed is not None and not isinstance(self.directed, bool | np.bool_):
            raise InputError(f"directed must be True or False, not {self.directed!r}.")
        choice(self.repeats, "repeats", ["sum", "mean", "max", "min"])
        given = [code for name in ("missing", "absent", "forced") for code in set(self.codes(name))]
        if 0 in given or len(set(given)) < len(given):
            raise InputError("The codes for missing, absent and forced must differ from each other and from 0.")

    def codes(self, name: str) -> list[float]:
        given = getattr(self, name)
        try:
            listed = [] if given is None else np.ravel(given).tolist()
            return [np.nan if code in ("", "NA") else float(code) for code in listed]
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a numeric code, such as 9, or a list of them, not {given!r}.") from None


def tie_values(listing: Listing, meaning: Meaning) -> tuple[str | None, NDArray[np.float64] | None]:
    """Find the column that says whether, and how strongly, each row is a tie."""
    if listing.ties is None and not meaning.values:
        return None, None
    table = pd.DataFrame() if listing.ties is None else listing.ties
    numeric = list(table.select_dtypes(["number", "bool", "boolean"]).columns)
    name = None
    if isinstance(meaning.values, str):
        name = column(table, meaning.values, "tie attribute")
    elif meaning.values is not False or listing.matrix:
        known = {label.casefold(): label for label in table.columns}
        name = next((known[usual] for usual in VALUE_COLUMNS if usual in known), None)
        if name is not None and pd.to_numeric(table[name], errors="coerce").isna().all() and not listing.matrix:
            name = None
    coded = any(meaning.codes(state) for state in ("missing", "absent", "forced"))
    if name is None and len(numeric) == 1 and (meaning.values or (coded and meaning.values is None)):
        name = numeric[0]
    if name is None:
        # A column with zeros may say which rows are ties, above all in a list of every pair.
        doubtful, n = [label for label in numeric if (table[label] <= 0).any()], len(listing.nodes)
        doubtful = [label for label in doubtful if label.casefold() not in _TIMES]
        unclear = doubtful and (len(doubtful) == table.shape[1] or (n > 3 and len(table) >= n * (n - 1) / 2))
        if meaning.values or (meaning.values is None and listing.directed is None and unclear):
            raise InputError(
                f"It is not clear which rows are ties, or which column holds their values ({some(doubtful or numeric)}"
                "). Name it with values= (--values NAME), or say values=False (--no-values) if every row is a tie."
            )
        return None, None
    values = pd.to_numeric(table[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (bad := ~np.isfinite(values) & table[name].notna().to_numpy()).any():
        raise InputError(
            f"The tie value {str(table[name].iloc[bad.argmax()])!r} in {listing.where(bad.argmax())} is not a finite "
            "number. Correct it, or say values=False (--no-values) if the column is only an attribute."
        )
    return name, values


def decode(
    listing: Listing, meaning: Meaning, values: NDArray[np.float64] | None
) -> tuple[NDArray[np.bool_], dict[str, NDArray[np.bool_]]]:
    """Say which rows are ordinary ties, and which are in each masked state."""
    nothing = np.zeros(len(listing.ends), bool)
    if values is None:
        return ~nothing, dict.fromkeys(("missing", "impossible", "forced"), nothing)
    masks = {
        "missing": np.isin(values, meaning.codes("missing")) | np.isnan(values),
        "impossible": np.isin(values, meaning.codes("absent")),
        "forced": np.isin(values, meaning.codes("forced")),
    }
    return (values != 0) & ~(masks["missing"] | masks["impossible"] | masks["forced"]), masks


def refuse_stray_codes(listing: Listing, meaning: Meaning, values: NDArray[Any], real: NDArray[np.bool_]) -> None:
    """Refuse the usual codes for non-answers and structural pairs, where they stand apart from the tie values."""
    if meaning.values or not (real & np.isin(values, (*USUAL_CODES, *_OTHER_CODES))).any():
        return
    coded = real & np.isin(values, USUAL_CODES)
    others, n = values[real & ~coded], len(listing.nodes)
    low, high, whole = others.min(initial=0), others.max(initial=1), not (others % 1).any()

    def stands_apart(code: float) -> bool:
        if code < 0 or code > SIENA_CODES[-1]:
            return bool(code / 2 < low if code < 0 else high < code / 2)
        return whole and high < SIENA_CODES[0] - 1

    def fills_a_row(code: float) -> bool:
        """A non-respondent or an absent actor has the code for every other, where most pairs have no tie."""
        senders = np.bincount(listing.ends[real & (values == code), 0], minlength=1)
        return n > 4 and senders.max() >= n - 1 - listing.first_mode and (others != code).sum() < n * (n - 1) / 2

    # A short list of counts may well have a gap below 9.
    complete = listing.matrix or (values == 0).any() or (len(others) >= 10 and high <= 5 and coded.sum() > 2)
    codes = [code for code in np.unique(values[coded]) if (complete and stands_apart(code)) or fills_a_row(code)]
    rest = others[~np.isin(others, _OTHER_CODES)]
    if len(rest) < len(others) and not (rest % 1).any():
        low, high = rest.min(initial=0), rest.max(initial=1)
        codes += [code for code in _OTHER_CODES if not low <= code <= high + 1 and fills_a_row(code)]
    if codes:
        odd = real & np.isin(values, codes)
        raise InputError(
            f"The ties are {'0 or 1' if high == 1 else f'from {low:g} to {high:g}'} but for "
            f"{counted(int(odd.sum()), 'cell')} with {' and '.join(f'{code:g}' for code in codes)}, the first in "
            f"{listing.where(int(odd.argmax()))}. Say what each code means: missing= (--missing) for pairs that were "
            "not observed, absent= (--absent) for impossible pairs, forced= (--forced) for ties that had to exist, or "
            "values=True (--valued) if these are real tie values."
        )
