"""Small pieces of the study's sentences, formulas and tables."""

from collections.abc import Iterable, Mapping

import pandas as pd

from tiewise.errors import InputError
from tiewise.inference.envelope import GoodnessOfFit
from tiewise.report.cells import p_text
from tiewise.results import Table

_OWN_STATISTICS = "model"


def listing(items: Iterable[str], joint: str = "and") -> str:
    """Join words as a sentence does: ``a, b and c``."""
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {joint} {last}" if most else last


def quoted(name: str) -> str:
    """Write an attribute's name for a formula."""
    for opening, closing in ["''", '""', "``", "‘’", "“”"]:
        if closing not in name:
            return f"{opening}{name}{closing}"
    raise InputError(f"The attribute {name!r} has every kind of quotation mark, so no formula can name it. Rename it.")


def p_equals(p: float) -> str:
    """Write ``p = 0.012`` or ``p < 0.001``."""
    return f"p {text[0]} {text[1:]}" if (text := p_text(p)).startswith("<") else f"p = {text}"


def ratio_text(ratio: float) -> str:
    """Write an odds ratio to about two digits, and to more where it is near 1."""
    if not 1e-3 <= ratio < 1e5:
        return "under 0.001" if ratio < 1 else "over 100,000"
    decimals = 0 if ratio >= 20 else 1 if ratio >= 2 else 3 if ratio < 0.1 or abs(ratio - 1) < 0.02 else 2
    return f"{ratio:,.{decimals}f}"


def failures(gof: GoodnessOfFit) -> str:
    """List the features that a model does not reproduce. Its own statistics match by construction, and do not count."""
    titles = [gof[name].title for name in gof.misfits if name != _OWN_STATISTICS]
    return listing((f"the {title[0].lower()}{title[1:]}" for title in titles), "or")


def p_value_table(checks: Mapping[str, GoodnessOfFit], title: str) -> Table:
    """Set the goodness of fit of several models side by side."""
    columns = {name: {family.title: family.p_value for family in gof.families.values()} for name, gof in checks.items()}
    return Table(pd.DataFrame(columns), title, dict.fromkeys(checks, "p"))
