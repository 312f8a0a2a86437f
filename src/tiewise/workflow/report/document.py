"""What a report on one's own models says, and in which order."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from tiewise.display.blocks import Aside, Figure, Plot
from tiewise.display.sections import Blocks, asides, bands_of, methods_section
from tiewise.models.fit import Fit
from tiewise.results import Summary, Table
from tiewise.workflow.report.effects import in_words
from tiewise.workflow.report.findings import ReportContents
from tiewise.workflow.wording import listing

_MOST_SHOWN = 4
"""Of data that are told of and drawn one by one, as the groups of a meta-analysis are not."""
_SHOWN_ELSEWHERE = ("coefficients", "simulated")


def brief(report: ReportContents) -> Summary:
    """Return the overview and the table."""
    table = report.table.summary().blocks if report.table else []
    return Summary(report.title, [Table(overview(report)), *_alarms(report), *table])


def full(report: ReportContents) -> Summary:
    """Return the report."""
    sections = {
        "The data": _data(report),
        "Estimates": chain(_estimates(report), _rankings(report)),
        "What the effects mean": _effects(report),
        "Estimation and convergence": _estimation(report),
        "Goodness of fit": _fit(report),
        "Methods": methods_section(methods(report), report.seed, report.versions, report.script),
    }
    parts = [Summary(title, blocks) for title, each in sections.items() if (blocks := list(each))]
    return Summary(report.title, [Table(overview(report)), *_alarms(report), *parts])


def overview(report: ReportContents) -> pd.DataFrame:
    """Return each model's kind, convergence and fit in a few words."""
    rows = {
        name: {
            "is": model.summary().title,
            **({"data": _few(report.uses[name])} if len(report.data) > 1 else {}),
            "convergence": _convergence(model),
            "fit": _verdict(report, name),
        }
        for name, model in report.models.items()
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("model")


def _few(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_SHOWN else f"{len(names):,} networks"


def _convergence(model: Any) -> str:
    if not isinstance(model, Fit):
        return ""
    return "NOT CONVERGED" if "not converged" in model.flags else "exact" if _is_exact(model) else "converged"


def _is_exact(fit: Fit) -> bool:
    return not (fit.mc_error > 0).any() and getattr(fit, "diagnostics", None) is None


def _verdict(report: ReportContents, name: str) -> str:
    if (gof := report.gof.get(name)) is None or len(gof.untested) == len(gof.families):
        return "not checked"
    if gof.misfits:
        return "poor: " + "; ".join(gof[key].title for key in gof.misfits)
    return "no misfit found" + ", but tapered" * ("tapered" in report.models[name].flags)


def _alarms(report: ReportContents) -> Iterator[str]:
    if doubted := [name for name, model in report.models.items() if "not converged" in model.flags]:
        yield f"{listing(doubted)} did not converge. Its numbers are no estimates, and must not be reported as such."
    if any(gof.misfits for gof in report.gof.values()):
        yield Aside(
            "A model that fits poorly leaves out something that shapes the data, and its coefficients may stand in for "
            "that. Its goodness of fit says what to try."
        )


def _data(report: ReportContents) -> Blocks:
    few = list(report.data.items())[: _MOST_SHOWN * (len(report.data) <= _MOST_SHOWN)]
    for name, data in few:
        said = data.summary()
        yield f"{name}. " * (len(few) > 1) + " ".join(
            [f"{said.title}.", *(x for x in said.blocks if isinstance(x, str))]
        )
    if report.description is not None:
        yield from report.description.summary().blocks
    for name, data in few:
        colour = _colour(data, [report.models[model] for model, names in report.uses.items() if name in names])
        caption = "The data" + f": {name}" * (len(few) > 1) + "."
        yield Figure(plots=[Plot(data, None, colour)], caption=caption)


def _colour(data: Any, models: list[Any]) -> dict[str, Any]:
    """Return the options that colour by the first attribute that a coefficient's words name."""
    words = [f" {word} " for model in models for word in getattr(model, "words", ())]
    named = ((name, word) for word in words for name in data.nodes if f" {name} " in word)
    return next(({"color": name, "numeric": None if " same " in word else True} for name, word in named), {})


def _estimates(report: ReportContents) -> Blocks:
    if (table := report.table) is None:
        return
    yield from table.summary().blocks
    if any(fit.se.notna().any() for fit in table.fits.values()):
        yield Figure(plots=[Plot(table)], caption="The coefficients as estimated, with 95% intervals.")
    ranked = [set(each.table.index) for each in report.comparisons]
    if len(table.likelihoods) > 1 and not any(names.issuperset(table.likelihoods) for names in ranked):
        yield Aside("Not all these likelihoods can be compared: they differ in kind, in data or in constraints.")


def _rankings(report: ReportContents) -> Blocks:
    for said in (each.summary() for each in report.comparisons):
        yield Summary(said.title, list(asides(said.blocks)))


def _effects(report: ReportContents) -> Blocks:
    if (table := report.table) is None:
        return
    yield (
        "A unit is one more of what a term counts. For a yes-or-no term, such as being in the same group, it is the "
        "step from no to yes. Each effect holds all else equal. It is an association, and no proof of a cause."
    )
    if report.marginal_effects:
        yield (
            "An average marginal effect is a slope, averaged over all pairs or actors as they are. So it differs from "
            "the change in a sentence, which is one whole step from a usual probability."
        )
    names = {term: name for name, terms in table.rows for term in terms}
    for name, fit in table.fits.items():
        if "not converged" in fit.flags:
            yield Summary(name, ["It did not converge, so it has no effects to read."])
        else:
            said = [*in_words(fit, names, report.marginal_effects.get(name)), *asides(fit.discrepancies(names=names))]
            yield Summary(name, said)


def _estimation(report: ReportContents) -> Blocks:
    from tiewise.display.plots.charts import kinds_of

    for name, model in report.models.items():
        said, kinds = model.summary(), list(kinds_of(model))
        blocks: list[Any] = [f"{said.title}.", *said.blocks]
        if isinstance(model, Fit):
            del blocks[1 : 1 + isinstance(blocks[1], Table)]  # the coefficients, which the main table has
            blocks += ["The estimates were computed exactly, so there are no chains to check."] * _is_exact(model)
        if (diagnostics := getattr(model, "diagnostics", None)) is not None:
            headed = diagnostics.rename(
                columns=lambda x: x.replace("t_r", "t-r").replace("r_h", "R-h").replace("_", " ")
            )
            blocks.append(Table(headed, "Diagnostics", {"effective size": ",.0f"}))
        if "trace" in kinds and getattr(model, "trace", None) is not None:
            caption = f"The chains of {name}. They should overlap, and not drift."
            blocks.append(Figure(plots=[Plot(model, "trace")], caption=caption))
        if kinds and kinds[0] not in _SHOWN_ELSEWHERE:
            blocks.append(Figure(plots=[Plot(model)], caption=f"What {name} finds."))
        yield Summary(name, blocks)


def _fit(report: ReportContents) -> Blocks:
    for name in report.models:
        if (gof := report.gof.get(name)) is None:
            yield Summary(name, [f"Not checked. {report.unchecked[name]}"])
        else:
            said = gof.summary()
            yield Summary(name, [f"{said.title}.", *said.blocks, bands_of(gof, f"Goodness of fit of {name}")])


def methods(report: ReportContents) -> str:
    """Return the methods paragraph. Models that were fitted alike share their sentences."""
    alike: dict[str, list[str]] = {}
    for name, model in report.models.items():
        alike.setdefault(model.methods, []).append(name)
    said = []
    for text, names in alike.items():
        if text:
            said.append(text if len(alike) == 1 else f"For {listing(names)}, {text[0].lower()}{text[1:]}")
        said += [f"The terms of {name} were {terms}." for name in names if (terms := _terms(report.models[name]))]
    said += dict.fromkeys(each.methods for each in (*report.comparisons, *report.gof.values()))
    return " ".join([*said, f"All analyses used tiewise {report.versions['tiewise']}."])


def _terms(model: Any) -> str:
    if parts := getattr(model, "fits", None):  # a pooled fit has the terms of its parts
        return _terms(next(iter(parts.values() if isinstance(parts, dict) else parts)))
    formula = getattr(model, "formula", "")
    named = formula if isinstance(formula, dict) else {"": formula} if formula else {}
    return "; ".join(
        text + f" for {name}" * bool(name) for name, text in (named | getattr(model, "behavior", {})).items()
    )
