"""``tiewise.table``."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

from tiewise.display.journal import Names, TableStyle
from tiewise.display.model_table import ModelTable, likelihood_of, wants_likelihood
from tiewise.display.network_table import NetworkTable, network_table
from tiewise.errors import InputError, TiewiseError
from tiewise.models.fit import Fit
from tiewise.models.likelihood import LikelihoodFit
from tiewise.network import Layers, Multiplex, Network, Panel

Data = Network | Panel | Layers[Any] | Multiplex[Any]
_OF_FITS = ("terms", "odds_ratios", "errors", "beside", "level", "stars")


@overload
def table(*fits: Fit | Iterable[Fit] | Mapping[str, Fit], **options: Any) -> ModelTable: ...


@overload
def table(*fits: Data | Iterable[Data] | Mapping[Any, Data], **options: Any) -> NetworkTable: ...


def table(  # type: ignore[misc]
    *fits: Any,
    title: str = "",
    rename: Mapping[str, str] | None = None,
    order: Names | None = None,
    groups: Mapping[str, Names] | None = None,
    omit: Names | None = None,
    terms: bool | None = None,
    digits: int | None = None,
    odds_ratios: bool | None = None,
    errors: Names | None = None,
    beside: bool | None = None,
    level: float | None = None,
    stars: Sequence[float] | Mapping[str, float] | bool | None = None,
    statistics: Names | None = None,
    rows: Mapping[str, Sequence[Any]] | None = None,
    caption: str | None = None,
    notes: Names | None = None,
    label: str | None = None,
) -> ModelTable | NetworkTable:
    """Set models side by side, or describe networks or waves side by side, as a journal asks.

    A row is named by its label, its words or its new name; by the start of its label, as ``"nodefactor.sex"`` names
    every level; or by a pattern with ``*``.

    Args:
        *fits: Fits, a list of them, or a dict from column name to fit. Or networks and panels, likewise.
        title: A heading.
        rename: New names for rows. Terms of different models that get one name share a row.
        order: The rows that come first.
        groups: Headings, each with its rows. They follow the rows that have none.
        omit: Rows to leave out. A note names omitted terms.
        terms: Whether each term's label stands under its name: by default, unless rows are renamed.
        digits: The decimals. A number gets more where it would otherwise be shown as 0.
        odds_ratios: Whether to exponentiate the log-odds.
        errors: ``"se"``, ``"ci"``, ``"p"``, a list of them, or ``"none"``. Odds ratios have intervals by default.
        beside: Whether the errors get columns of their own, or stand below the estimates.
        level: Of the intervals: by default 0.95.
        stars: The levels of one star, two and so on; a dict from mark to level; or False.
        statistics: The rows at the foot, from ``loglik``, ``aic``, ``bic``, ``pairs``, ``nodes``, ``ties``,
            ``mc_error`` and a family's own. For networks, the measures of ``describe`` and attributes.
        rows: Further rows, each with a value for each column.
        caption: A caption, which in LaTeX makes the table a float.
        notes: Notes of your own, which come first.
        label: For ``\\\\ref`` in LaTeX.

    Returns:
        A table that prints as text and in notebooks, and has ``to_markdown()``, ``to_html()``, ``to_latex()`` and
        ``write(path)``, which also makes Word and Excel files.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson")
        >>> fits = [tw.ergm(monks.wave(3), formula) for formula in ("edges", "edges + mutual")]
        >>> tw.table(fits, rename={"mutual": "Reciprocity"}, order="mutual", digits=2).to_markdown().splitlines()[2]
        '| Reciprocity |  | 2.30\\\\*\\\\*\\\\* |'
        >>> tw.table(monks).to_frame().loc["ties"].tolist()
        [55.0, 57.0, 56.0]
    """
    options = {name: value for name, value in locals().items() if name not in ("fits", "title")}
    style, given = TableStyle.of(**options), fits[0] if len(fits) == 1 and is_collection(fits[0]) else fits
    named = by_name(given)
    if named and all(getattr(each, "is_data", False) for each in named.values()):
        for name in _OF_FITS:
            if options[name] is not None:
                raise InputError(f"{name} applies to a table of models, and these are networks. Leave it out.")
        named = by_name(given, "Network") if len(named) > 1 or isinstance(given, Mapping) else {"": given[0]}
        (made := network_table(named, str(title), style)).summary()  # a wrong name is refused here
        return made
    if not named or not all(isinstance(fit, Fit) for fit in named.values()):
        raise InputError(
            "table takes one or more fits with coefficients, such as those of ergm, logit, qap or saom; or else "
            "networks and panels."
        )
    return model_table(named, str(title), style)


def is_collection(given: object) -> bool:
    return isinstance(given, Mapping | list | tuple)


def by_name(given: Any, word: str = "Model") -> dict[str, Any]:
    """Return the items of a dict by their names as text, or those of a list by number."""
    if not isinstance(given, Mapping):
        return {f"{word} {k}": each for k, each in enumerate(given, 1)}
    if len(named := {str(name): each for name, each in given.items()}) < len(given):
        raise InputError("Two columns have names that read the same. Give each its own.")
    return named


def model_table(fits: dict[str, Fit], title: str, style: TableStyle, **where: Any) -> ModelTable:
    """Return the table of some fits. A likelihood that it shows is simulated if need be, ``where`` that says."""
    ModelTable(fits, {}, title, style).summary()  # a wrong name is refused before any wait
    found = {name: _likelihood(fit, where) for name, fit in fits.items() if wants_likelihood(style)}
    return ModelTable(fits, {name: figures for name, figures in found.items() if figures}, title, style)


def _likelihood(fit: Fit, where: dict[str, Any]) -> dict[str, float]:
    if isinstance(fit, LikelihoodFit):
        if fit.tapered:
            return {}
        try:
            fit.compute_loglik(**where)
        except TiewiseError:
            return {}
    return likelihood_of(fit)
