"""``tiewise.report`` and its result."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

import tiewise
from tiewise.display.files import Document
from tiewise.display.journal import TableStyle
from tiewise.display.model_table import wants_likelihood
from tiewise.display.network_table import network_table
from tiewise.display.paths import DOCUMENTS, require_suffix, require_writable
from tiewise.display.sections import versions
from tiewise.display.tables import by_name, is_collection, model_table
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, TiewiseError
from tiewise.inference.compare import Comparison
from tiewise.inference.envelope import GoodnessOfFit
from tiewise.inference.gof import LEAST_DRAWS
from tiewise.models.base import Model
from tiewise.models.fit import Fit
from tiewise.results import Result, Summary
from tiewise.workflow.report import document
from tiewise.workflow.report.findings import ReportContents
from tiewise.workflow.report.script import Sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE, _MOST_DESCRIBED = "Network models", 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report(ReportContents, Document, Result):
    """What ``tiewise.report`` returns. It prints in short, and ``write(path)`` makes a file of it all."""

    @property
    def methods(self) -> str:
        return document.methods(self)

    def to_frame(self) -> pd.DataFrame:
        return document.overview(self)

    def to_dict(self) -> dict[str, Any]:
        names = [
            "models",
            "description",
            "comparisons",
            "marginal_effects",
            "gof",
            "unchecked",
            "methods",
            "references",
        ]
        return {name: getattr(self, name) for name in [*names, "seed", "versions", "script"]}

    def summary(self) -> Summary:
        return document.brief(self)

    def document(self) -> Summary:
        """Return the whole report, with its figures, methods and script."""
        return document.full(self)

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """Draw the coefficients."""
        return tiewise.plot(self.table or next(iter(self.models.values())), kind, **options)


def report(
    fits: Fit | Model | Sequence[Fit | Model] | Mapping[str, Fit | Model],
    path: str | PathLike[str] | None = None,
    *,
    title: str = _TITLE,
    gof: bool | Mapping[str, GoodnessOfFit] = True,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Report:
    """Report on your own models: the data, the table, the effects in words, convergence, fit, methods and code.

    Args:
        fits: A fit of any kind, a list of them, or a dict by name. They need not share their data.
        path: A file to write: .html for one self-contained page, .docx, or without figures .md, .tex, .txt, .xlsx or
            .json.
        title: The heading.
        gof: Whether to check each model's fit; or checks that you have made, by the model's name, besides which the
            others are made.
        draws: The simulations of each check, as in ``tiewise.gof``.
        seed: Fixes the checks, on any number of threads. Without one, one is drawn and recorded.
        threads, executor: Where the simulations run.
        **options: Those of ``tiewise.table``, such as ``rename`` and ``digits``. Names and order hold throughout.

    Returns:
        The report, with its ``table``, ``gof``, ``methods``, ``references`` and ``script``.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson").wave(3)
        >>> made = tw.report([tw.ergm(monks, "edges"), tw.ergm(monks, "edges + mutual")], draws=50, seed=1)
        >>> made.script.splitlines()[2], made.comparisons[0].best
        ("data = tw.datasets.load('sampson').wave(3)", 'Model 2')
    """
    models, style, seed = _models(fits), TableStyle.of(**options), fix_seed(seed)
    runner = Runner(threads, executor)
    where: dict[str, Any] = {"threads": runner.threads, "executor": runner.executor}
    draws, given = draws if draws is None else whole(draws, "draws", LEAST_DRAWS), _given_checks(gof, models)
    if path is not None:
        require_suffix(path, DOCUMENTS)
        require_writable(path)
    tabled = {name: model for name, model in models.items() if isinstance(model, Fit)}
    if options and not tabled:
        raise InputError(f"These models have no table of coefficients, so leave out {next(iter(options))}.")
    table = model_table(tabled, "", style, **where) if tabled else None
    sources, marginal = Sources(models), {}
    for name, model in models.items():
        with suppress(TiewiseError):
            if hasattr(model, "marginal_effects") and "not converged" not in model.flags:
                marginal[name] = model.marginal_effects()
    found = {
        name: given.get(name) or _checked(model, gof is not False, draws=draws, seed=seed, **where)
        for name, model in models.items()
    }
    described = dict(list(sources.data.items())[:_MOST_DESCRIBED])
    described = {"" if len(described) == 1 else name: data for name, data in described.items()}
    caption = f"The first {_MOST_DESCRIBED} of {len(sources.data):,}" * (len(sources.data) > _MOST_DESCRIBED)
    asked: dict[str, Any] = {"title": title} if title != _TITLE else {}
    asked |= ({"gof": False} if gof is False else {}) | ({"draws": draws} if draws else {}) | {"seed": seed}
    made = Report(
        title=str(title),
        models=models,
        data=sources.data,
        uses=sources.uses,
        description=network_table(described, "", TableStyle(caption=caption)) if described else None,
        table=table,
        comparisons=list(_comparisons(models, sources, where)) if wants_likelihood(style) else [],
        marginal_effects=marginal,
        gof={name: each for name, each in found.items() if isinstance(each, GoodnessOfFit)},
        unchecked={name: each for name, each in found.items() if isinstance(each, str)},
        seed=seed,
        versions=versions(),
        script=sources.script(asked | options, given),
    )
    if path is not None:
        made.write(path)
    return made


def _models(fits: Any) -> dict[str, Any]:
    models = by_name(fits if is_collection(fits) else [fits])
    for model in models.values() or [None]:
        if not isinstance(model, Fit | Model):
            raise InputError(
                f"report takes a fit, a list of fits or a dict of them, and then the path, but got a "
                f"{type(model).__name__}. To write any other result to a file, use tiewise.render_to."
            )
    return models


def _given_checks(gof: Any, models: dict[str, Any]) -> dict[str, GoodnessOfFit]:
    given = {} if isinstance(gof, bool) else by_name(gof) if isinstance(gof, Mapping) else {"": gof}
    if not all(name in models and isinstance(each, GoodnessOfFit) for name, each in given.items()):
        example = f"{{{next(iter(models))!r}: tiewise.gof(fit)}}"
        raise InputError(f"gof takes True, False, or checks by the name of their model, as in {example}.")
    return given


def _comparisons(models: dict[str, Any], sources: Sources, where: dict[str, Any]) -> Iterator[Comparison]:
    """Rank the models of each kind and data, where ``tiewise.compare`` finds that they can be."""
    alike: dict[Any, dict[str, Any]] = {}
    for name, model in models.items():
        key = type(model), model.flags, getattr(model, "constraints", None), *sources.uses[name]
        alike.setdefault(key, {})[name] = model
    for some in alike.values():
        with suppress(TiewiseError):
            yield tiewise.compare(some, **where)


def _checked(model: Any, wanted: bool, **options: Any) -> GoodnessOfFit | str:
    """Return a model's goodness of fit, or why it has none."""
    if not wanted:
        return "No check was asked for."
    if "not converged" in model.flags:
        return "The model did not converge."
    if not hasattr(model, "sample"):
        return "A fit of this kind draws no networks to compare with the data."
    try:
        return tiewise.gof(model, **options)
    except TiewiseError as error:
        return str(error)
