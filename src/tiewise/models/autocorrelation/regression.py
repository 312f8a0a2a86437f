"""Read a regression's formula, such as ``score ~ age + sex``, into its outcome and its columns."""

import re
from functools import reduce

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.errors import FormulaError
from tiewise.formula.calls import parse
from tiewise.network import Network
from tiewise.network.listing import column
from tiewise.terms.operators import predictor_columns


def variables(formula: str) -> list[str]:
    """Return the attributes that a regression's formula names."""
    outcome, right = _sides(formula)
    factors = [factor for call in parse(right) for term in call.distributed() for factor in term.factors]
    return [outcome, *(str(each.args[0]) if each.args else each.name for each in factors if each.name != "1")]


def _sides(formula: str) -> tuple[str, str]:
    """Split a regression's formula into the name of its outcome and its predictors."""
    left, tilde, right = formula.partition("~") if isinstance(formula, str) else ("", "", "")
    if not tilde or not left.strip():
        raise FormulaError(f"Write the outcome and its predictors, as in 'score ~ age + sex', not {formula!r}.")
    if re.search(r"-\s*1\s*$|^\s*(-\s*1|0)\b|\+\s*0\s*$", right):
        raise FormulaError("The model always has an intercept. Leave out the - 1 or the 0.")
    return left.strip().strip("'\"`"), right


def regression(net: Network, formula: str) -> tuple[str, Vector, pd.DataFrame]:
    """Return the outcome's name, its values, and the predictors by label."""
    name, right = _sides(formula)
    outcome, columns = column(net.node_table, name), {"(Intercept)": np.ones(net.n_nodes)}

    def values_of(name: str) -> pd.Series:
        values = net.attribute(name)
        return pd.Series(net.numbers(name)) if pd.api.types.is_numeric_dtype(values) else values

    for term in (term for call in parse(right) if call.name != "1" for term in call.distributed()):
        columns |= reduce(_crossed, (predictor_columns(factor, values_of) for factor in term.factors))
    return outcome, net.numbers(outcome), pd.DataFrame(columns)


def _crossed(first: dict[str, Vector], second: dict[str, Vector]) -> dict[str, Vector]:
    return {f"{a}:{b}": x * y for b, y in second.items() for a, x in first.items()}
