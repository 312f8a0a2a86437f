"""Several fitted models side by side."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.display.cells import Cell, number_text, p_text
from tiewise.display.columns import FitColumns, short_label
from tiewise.display.journal import TableFormats, TableStyle
from tiewise.display.table_rows import TableEntry, arranged, cell_of, own_rows, renamed, set_out
from tiewise.errors import InputError, some, suggest
from tiewise.models.fit import Fit
from tiewise.models.likelihood import LikelihoodFit
from tiewise.models.wald import LEVEL
from tiewise.results import Result, Summary
from tiewise.results.recipe import data_of

LIKELIHOOD = {"loglik": "log-likelihood", "loglik_mc_error": "its MC error", "aic": "AIC", "bic": "BIC"}
_LABELS = {"mc_error": "largest MC error / SE", **LIKELIHOOD, **{x: x for x in ("pairs", "actors", "nodes", "ties")}}
_ON_REQUEST = ("nodes", "ties")


@dataclass(frozen=True, eq=False, repr=False)
class ModelTable(FitColumns, TableFormats, Result):
    """Coefficients with their errors, and a column for each model."""

    likelihoods: dict[str, dict[str, float]]
    """For each model that has a likelihood: ``loglik``, ``loglik_mc_error``, ``aic`` and ``bic``."""
    title: str = ""
    style: TableStyle = field(default_factory=TableStyle)

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({name: fit.to_frame() for name, fit in self.fits.items()}, names=["model"])

    def to_dict(self) -> dict[str, Any]:
        return {name: Fit.to_dict(fit) | self.likelihoods.get(name, {}) for name, fit in self.fits.items()}

    def _entries(self) -> tuple[list[TableEntry], list[TableEntry], list[TableEntry]]:
        """Return the terms that are shown, those that are omitted, and the foot."""
        columns = [_cells(fit, self.style) for fit in self.fits.values()]
        headings = {term: heading for fit in self.fits.values() for term, heading in fit.layout.headings.items()}
        terms = [
            TableEntry(
                word,
                (term, short_label(term)),
                {k: column[term] for k, column in enumerate(columns) if term in column},
                headings.get(term, ""),
                f"[{short_label(term)}]" * (self.style.terms and word != term),
            )
            for term, word in self.words.items()
        ]
        named = renamed([*terms, *self._foot()], self.style)
        return *arranged(named[: len(terms)], self.style), named[len(terms) :]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        """Rows of one name, as the variables of an actor-oriented model have, are told apart by their headings."""
        known, shown = self.words, self._entries()[0]
        counts = Counter((entry.name, k) for entry in shown for k in entry.cells)
        return [
            (
                x.name + f" ({x.heading})" * (bool(x.heading) and any(counts[x.name, k] > 1 for k in x.cells)),
                [key for key in dict.fromkeys(x.keys) if key in known],
            )
            for x in shown
        ]

    def summary(self) -> Summary:
        (shown, omitted, foot), style = self._entries(), self.style
        names = {"se": "SE", "ci": f"{style.level:.4%}".rstrip("0%").rstrip(".") + "% CI", "p": "p"}
        rates = style.odds_ratios and any(_link(x, term) == "log" for x in self.fits.values() for term in x.coef.index)
        parts = [
            "ratio" if rates else "OR" if style.odds_ratios else "estimate",
            *(names[kind] for kind in style.errors),
        ]
        notes = [self._key(), *self._notes({key: entry.name for entry in shown for key in entry.keys})]
        notes += [f"Also estimated, but not shown: {_listed([x.name for x in omitted])}."] * bool(omitted)
        foot = [*own_rows(style, len(self.fits)), *(x for x in foot if any(own[0].value for own in x.cells.values()))]
        return Summary(self.title, [set_out(shown, foot, self.headers, parts, style, filter(None, notes))])

    def _foot(self) -> list[TableEntry]:
        columns = [self._figures(name, fit) for name, fit in self.fits.items()]
        labels = _LABELS | {_key_of(x): x for fit in self.fits.values() for x in fit.layout.figures}
        wanted = [key for key in labels if key not in _ON_REQUEST]
        if self.style.statistics is not None:
            keys = {_key_of(name): key for key, label in labels.items() for name in (key, label)}
            for name in self.style.statistics:
                if _key_of(name) not in keys:
                    raise InputError(f"These models have no statistic {name!r}. {suggest(name, labels)}")
            wanted = [keys[_key_of(name)] for name in self.style.statistics]
        rows = {key: {k: [own[key]] for k, own in enumerate(columns) if key in own} for key in wanted}
        return [TableEntry(labels[key], (key,), cells) for key, cells in rows.items()]

    def _figures(self, name: str, fit: Fit) -> dict[str, Cell]:
        found = {key: Cell(f"{x:,.2f}", x) for key, x in self.likelihoods.get(name, {}).items()}
        if math.isfinite(share := (fit.mc_error / fit.se).max()):
            found["mc_error"] = Cell(f"{share:.3f}", share)
        counts = {fit.likelihood.units if isinstance(fit, LikelihoodFit) else "pairs": getattr(fit, "n_pairs", None)}
        for data in (inputs := data_of(fit))[: len(inputs) == 1]:
            net = getattr(fit, "network", data) if hasattr(data, "n_ties") else data
            counts |= {"nodes": len(net.labels), "ties": getattr(net, "n_ties", None)}
        found |= {key: cell_of(int(count), self.style) for key, count in counts.items() if count}
        for label, x in fit.layout.figures.items():
            found[_key_of(label)] = cell_of(x, self.style) if isinstance(x, int) else Cell(number_text(x, 2), x)
        return found

    def _key(self) -> str:
        """Say what the cells hold."""
        style, kinds = self.style, dict[str, list[str]]()
        for name, fit in self.fits.items():
            kinds.setdefault(fit.se_kind.rstrip("."), []).append(name)
        named = "; ".join(kind if len(kinds) == 1 else f"{kind} ({', '.join(x)})" for kind, x in kinds.items())
        said = [self._on_ratios()] if style.odds_ratios else []
        said += [f"{100 * style.level:g}% intervals are in square brackets."] * ("ci" in style.errors)
        place = ", in brackets" + " and by the delta method" * style.odds_ratios
        said.append(f"Standard errors{place * ('se' in style.errors)}: {named}.")
        levels = ", ".join(f"{mark} < {level:g}" for mark, level in style.stars.items())
        return " ".join(said + [f"Two-sided p: {levels}."] * bool(levels))

    def _on_ratios(self) -> str:
        links = [(word, _link(fit, term)) for fit in self.fits.values() for term, word in fit.words.items()]
        kinds = {"logit": "odds ratios", "log": "rate ratios"}
        said = f"Estimates are {' or '.join(kinds[x] for x in kinds if x in (link for _, link in links))}"
        plain = dict.fromkeys(word for word, link in links if link not in kinds)
        return said + f", but for these, which stand as estimated: {_listed(list(plain))}" * bool(plain) + "."

    def _notes(self, shown: dict[str, str]) -> Iterator[str]:
        owners: dict[str, list[str]] = {}
        levels = {LEVEL, *list(self.style.stars.values())[:1]}
        for name, fit in self.fits.items():
            for note in [*fit.layout.notes, *fit.discrepancies(levels, shown)]:
                owners.setdefault(note, []).append(name)
        yield from (x if len(names) == len(self.fits) else f"{', '.join(names)}: {x}" for x, names in owners.items())
        for name, fit in self.fits.items():
            if not isinstance(fit, LikelihoodFit):
                continue
            if (taper := fit.taper) is not None:
                strengths = ", ".join(f"{short_label(term)} {x:.2g}" for term, x in taper.items() if x)
                yield f"{name} is tapered, so it has no AIC or BIC to rank. Strengths of the taper: {strengths}."
            if name in self.likelihoods and fit.loglik_relative:
                yield f"The likelihood of {name} is relative to the uniform model under its constraints."
        if any(np.isinf(fit.coef[fit.coef.index.isin(shown)]).any() for fit in self.fits.values()):
            yield f"{'0 or ' * self.style.odds_ratios}inf marks a term without a finite estimate."


def likelihood_of(fit: Fit) -> dict[str, float]:
    """Return the figures of a fit's likelihood, simulating it if need be."""
    return {key: float(value) for key in LIKELIHOOD if (value := getattr(fit, key, None)) is not None}


def wants_likelihood(style: TableStyle) -> bool:
    """Say whether a table shows anything for which a likelihood must be simulated."""
    names = {_key_of(name) for both in LIKELIHOOD.items() for name in both}
    return style.statistics is None or not names.isdisjoint(map(_key_of, style.statistics))


def _key_of(label: str) -> str:
    return label.lower().replace(" ", "_").replace("-", "_")


def _listed(names: list[str]) -> str:
    return some(names, 12) if len(names) > 12 else "; ".join(names)


def _link(fit: Fit, term: str) -> str:
    return scale.link if (scale := fit.scale_of(term)) else ""


def _cells(fit: Fit, style: TableStyle) -> dict[str, list[Cell]]:
    """Return each term's estimate and the errors that go with it."""
    ratios = [style.odds_ratios and _link(fit, term) in ("logit", "log") for term in fit.coef.index]
    if style.odds_ratios and not any(ratios):
        raise InputError(
            f"The coefficients of a {type(fit).__name__} like this are no log-odds. Leave out odds_ratios."
        )
    ends = fit.conf_int(style.level)
    values = np.column_stack([fit.coef, ends["low"], ends["high"], fit.se])
    with np.errstate(over="ignore", invalid="ignore"):
        values[ratios, :3] = np.exp(values[ratios, :3])
        values[ratios, 3] *= values[ratios, 0]
    cells = {}
    for term, coef, p, ratio, row in zip(fit.coef.index, fit.coef, fit.p_values, ratios, values, strict=True):
        estimate, low, high, se = map(float, row)
        fine = not se >= 0.5 * 10 ** -(3 if style.digits is None else style.digits)
        texts = [style.number(x, fine=fine, origin=ratio) for x in (estimate, low, high)]
        marks = [mark for mark, level in style.stars.items() if p < level]
        errors = {"p": Cell(p_text(p), p, "" if style.beside else "p " + "= " * (p >= 0.001))} if p >= 0 else {}
        if math.isfinite(fit.se[term]):
            errors |= {"se": Cell(style.number(se), se, "(", ")"), "ci": Cell(", ".join(texts[1:]), math.nan, "[", "]")}
        elif math.isfinite(coef) and style.errors:
            errors[style.errors[0]] = Cell("(fixed)")
        first = Cell("") if math.isnan(coef) else replace(Cell(texts[0], estimate), mark="".join(marks[-1:]))
        cells[term] = [first, *(errors.get(kind, Cell("")) for kind in style.errors)]
    return cells
