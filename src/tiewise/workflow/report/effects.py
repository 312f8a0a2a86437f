"""Coefficients in words."""

import math
import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tiewise.display.blocks import Aside
from tiewise.display.cells import Cell, number_text
from tiewise.display.sections import Blocks
from tiewise.models.fit import Fit
from tiewise.models.scale import Scale
from tiewise.models.wald import LEVEL
from tiewise.results import Table
from tiewise.workflow.wording import p_equals

_INTERCEPT = re.compile(r"^((\w+\(1\)|L\(\w+\))~|[^~]*: )?(edges|density|sum|\(Intercept\))$")
"""Also that of one layer, part or variable. The ties of ``L(a&b)~edges`` or of a filter are an effect."""
_MOST_EFFECTS = 60
_LEGIBLE = 0.02
"""A smaller effect of one unit is given for ten, a hundred or more, as a covariate in raw units needs."""


def in_words(fit: Fit, names: Mapping[str, str], marginal: pd.DataFrame | None) -> Blocks:
    """Yield a sentence on each of the terms in ``names``, after one on the scale that it shares with others."""
    terms, scales = [term for term in names if term in fit.coef.index], dict[str, list[str]]()
    frame = pd.DataFrame({"coef": fit.coef, "se": fit.se, "p": fit.p_values}).join(fit.conf_int())
    for term in terms[:_MOST_EFFECTS]:
        scale, name = fit.scale_of(term), names[term][:1].upper() + names[term][1:]
        scales.setdefault(_opening(scale), []).append(f"{name}: {_reading(term, frame.loc[term], scale)}.")
    for opening, sentences in sorted(scales.items(), key=lambda item: not item[0]):
        yield Aside(opening or "These are read as they stand." * (len(scales) > 1))
        yield from sentences
    if len(terms) > _MOST_EFFECTS:
        yield Aside(f"The other {len(terms) - _MOST_EFFECTS:,} coefficients are in the table only.")
    if marginal is not None and (kept := [x for x in terms if x in marginal.index and not _INTERCEPT.search(x)]):
        of_odds = all(getattr(fit.scale_of(term), "link", "") == "logit" for term in kept)
        unit = "percentage points" if of_odds else "change in the expected value"
        points = marginal.loc[kept, ["effect", "low", "high"]] * (100 if of_odds else 1)
        points = points.set_axis([names[x] for x in kept]).rename(columns={"effect": unit})
        cells = points.map(lambda x: Cell(number_text(x, 1 if of_odds else 2), x))
        yield Table(cells, "Average marginal effects, with 95% intervals")


def _opening(scale: Scale | None) -> str:
    if scale is None:
        return ""
    if scale.link != "logit":
        return f"These bear on {scale.outcome}."
    start = f" Changes of probability start from {_percent(scale.typical)}." * (0 < scale.typical < 1)
    return f"These bear on the odds of {scale.outcome}.{start}"


def _reading(term: str, row: pd.Series, scale: Scale | None) -> str:
    coef, p = float(row["coef"]), float(row["p"])
    if math.isnan(coef):
        return "no estimate"
    if math.isinf(coef):
        return f"no finite value. The model has as {'much' if coef > 0 else 'little'} of it as there can be"
    if math.isnan(row["se"]):
        return f"held at {number_text(coef, 2)}, and not estimated"
    values, test = row[["coef", "low", "high"]].to_numpy(float), "" if math.isnan(p) else f"; {p_equals(p)}"
    if scale is None or _INTERCEPT.search(term):
        side = "not clearly different from 0" if p >= LEVEL else "clearly above 0" if coef > 0 else "clearly below 0"
        said = "the intercept, " if _INTERCEPT.search(term) else f"{side}, at " * (not math.isnan(p))
        return f"{said}{_with_interval([number_text(x, 2) for x in values], test)}"
    size = max(abs(coef), row["se"])
    step = 10 ** -math.floor(math.log10(size) + 1) if 0 < size < _LEGIBLE else 1
    unit, values = "Each unit" if step == 1 else f"Each step of {step:,}", values * step
    lead = ("higher" if coef > 0 else "lower") + " odds" * (scale.link == "logit") if p < LEVEL else "no clear effect"
    if scale.link == "identity":
        return f"{lead}. {unit} adds {_with_interval([number_text(x, 2) for x in values], test)}"
    with np.errstate(over="ignore"):
        factors = _with_interval([_factor(x) for x in np.exp(values)], test)
    said = f"{lead}. {unit} multiplies {'the odds' if scale.link == 'logit' else 'it'} by {factors}"
    return said + "".join(_change(scale.typical, values[0]))


def _change(start: float, shift: float) -> Iterator[str]:
    if 0 < start < 1:
        end = float(expit(logit(start) + shift))
        more = int(_percent(start) == _percent(end))
        yield f", which takes the probability from {_percent(start, more)} to {_percent(end, more)}"


def _percent(share: float, more: int = 0) -> str:
    """Write a share with two significant digits of its distance from 0 or 1, and one decimal at least."""
    room = max(100 * min(share, 1 - share), 1e-7)
    return f"{100 * share:.{max(1, 1 - math.floor(math.log10(room))) + more}f}%"


def _factor(value: float) -> str:
    return number_text(value, 3 if abs(value - 1) < 0.05 else 2 if value < 10 else 1)


def _with_interval(texts: list[str], test: str) -> str:
    return "{} (95% interval {} to {}{})".format(*texts, test)
