"""The errors that tiewise raises. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any


class TiewiseError(Exception):
    """The base of every error that tiewise raises on purpose."""


class InputError(TiewiseError):
    """A file, a network or an option cannot be used as given."""


class MissingValueError(InputError):
    """An attribute that an analysis needs is missing for some nodes."""


class FormulaError(TiewiseError):
    """A formula cannot be parsed, or does not suit the network."""


class EstimationError(TiewiseError):
    """A model has no trustworthy estimate.

    If a simulated fit got under way, ``fit`` has the last coefficients that it tried, marked as not converged.
    """

    fit: Any = None
    terms: tuple[str, ...] = ()
    """The labels of the coefficients at fault, where they are known."""


class DegenerateModelError(EstimationError):
    """The model's networks run away from the observed one."""


class SlowMixingError(EstimationError):
    """The model's chains need more steps than they were allowed. More ``effort`` may find an estimate."""


class CollinearityError(EstimationError):
    """The statistics named in ``terms`` are constant, or sums of each other."""


class BudgetError(TiewiseError):
    """Work was stopped because its time budget ran out."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message: ``'a', 'b', 'c', ...``."""
    shown = [repr(str(item)) for item in islice(items, limit + 1)]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")


def counted(count: int, noun: str) -> str:
    """Return ``1 tie`` or ``2 ties``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest(word: object, choices: Iterable[object]) -> str:
    """Return a sentence that offers the nearest choice, or else some of the choices."""
    by_lower = {str(choice).lower(): str(choice) for choice in choices}
    if near := get_close_matches(str(word).lower(), by_lower, n=1):
        return f"Did you mean {by_lower[near[0]]!r}?"
    return f"Choose from {some(by_lower.values(), 12)}." if by_lower else "There are none to choose from."


def choice(value: Any, name: str, options: Any) -> str:
    """Return an option that must be one of some words."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} cannot be {value!r}. {suggest(value, options)}")
    return value


def as_list(given: Any) -> list[Any]:
    """Return the items of an option that takes one or several. Text is one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
