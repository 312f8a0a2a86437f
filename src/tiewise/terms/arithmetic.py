"""Operators that add, multiply, transform, repeat or rename the statistics of other terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import exp, log, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.formula.attributes import node_scope
from tiewise.formula.calls import Call, calls_in, plain
from tiewise.formula.evaluation import Environment
from tiewise.formula.syntax import Expression
from tiewise.formula.values import TEXT, Value, listed, recycled, value_of
from tiewise.limits import MAX_COEFFICIENTS
from tiewise.network import Network
from tiewise.terms.changes import Link
from tiewise.terms.definition import Expand, Term, Workspace, operator
from tiewise.terms.derived import bare_label, by_column, combined, of_totals, placed, relabelled, term_of
from tiewise.terms.subgraphs import arguments

_LOG_OF_ZERO = -(2.0**26)
"""What statnet takes for it: minus one over the root of a float's precision."""
_ROUNDING = 1e-9
"""A total that is kept up tie by tie is 0 if it is this near."""
_LARGEST_EXPONENT = 700.0
"""A float overflows a little above it."""


def _logarithm(link: Link, t: Workspace, sign: float) -> None:
    for k in range(len(t.out)):
        if link.trial[k] < -_ROUNDING:
            raise InputError("A statistic inside Log or Prod is negative in some network. Use one that counts.")
        t.out[k] += sign * (log(link.trial[k]) if link.trial[k] > _ROUNDING else link.table[0, k])


def _exponential(link: Link, t: Workspace, sign: float) -> None:
    for k in range(len(t.out)):
        if link.trial[k] > _LARGEST_EXPONENT:
            raise InputError("A statistic inside Exp is too large in some network. Scale it down with Sum.")
        t.out[k] += sign * exp(link.trial[k])


def _powers(link: Link, t: Workspace, sign: float) -> None:
    """The table has a row of powers for each product, end to end."""
    for row in range(len(t.out)):
        value = sign
        for k in range(len(link.trial)):
            power = link.table[0, row * len(link.trial) + k]
            if power and (link.trial[k] < -_ROUNDING or (power < 0 and link.trial[k] <= _ROUNDING)):
                raise InputError("A statistic inside Prod is negative in some network, or is 0 and divides another.")
            value *= (link.trial[k] if link.trial[k] > _ROUNDING else 0.0) ** power
        t.out[row] += value


def _names(terms: Sequence[Term]) -> list[str]:
    return by_column(terms, lambda term: term.names)


def _weighted(
    net: Network, expand: Expand, call: Call, totals: tuple[str, str]
) -> tuple[list[Term], NDArray[np.float64], list[str]]:
    """Read formulas with weights on their left. ``totals`` are the words for a weight of 1 on all, and for a mean."""
    given, terms, blocks = arguments(call, "formulas label"), list[Term](), []
    inner = list[Value]()
    formulas = given["formulas"].args if given["formulas"].calls("list", "c") else (given["formulas"],)
    for formula in formulas:
        two_sided = formula.calls("~") and len(formula.args) == 2
        terms += (own := expand(net, call.terms(formula.args[1] if two_sided else formula)))
        inner.append(value_of(_names(own)))
        width, weights = len(_names(own)), node_scope(net).value(formula.args[0]) if two_sided else value_of(1)
        if weights.kind == TEXT:
            blocks.append(
                np.ones((1, width)) / width ** totals.index(check.abbreviated(weights.one("A weight"), "It", totals))
            )
        elif weights.data.ndim == 1 and len(weights) in (1, width):
            blocks.append(np.diag(recycled(weights.numbers, np.zeros(width))[0]))
        elif weights.data.shape[1:] == (width,):
            blocks.append(weights.numbers)
        else:
            raise InputError(f"{formula.text} needs one weight, {width} of them, or a matrix with {width} columns.")
    if len({len(block) for block in blocks}) != 1 or not np.isfinite(np.hstack(blocks)).all():
        raise InputError(
            f"The formulas must give equally many statistics, with finite weights. {totals[0]!r} ~ gives one."
        )
    terms, rows = placed(terms), len(blocks[0])
    label = _labels(given["label"], inner[0] if len(inner) == 1 else listed(inner))
    names = [f"{label.one('label')}{k + 1}" for k in range(rows)] if len(label) == 1 < rows else label.texts.tolist()
    if len(names) != rows:
        raise InputError(f"label must be one name, or {rows}.")
    return terms, np.hstack(blocks), [name if label.literal else f"{call.name}~{name}" for name in names]


def _labels(label: Expression, names: Value) -> Value:
    """Return labels that are written out, or made by a function or a formula of the inner ones."""
    if label.calls("~"):
        return Environment(variables=dict.fromkeys((".", ".x"), names)).value(label)
    return (
        Environment().applied(label, names)
        if label.calls("function") or label.kind == "name"
        else Environment().value(label)
    )


@operator("Sum")
def weighted_sum(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Sum(formulas, label)`: the sum of a list of formulas' statistics. The left side of each may have weights, a
    matrix of them, `'sum'` or `'mean'`."""
    terms, weights, names = _weighted(net, expand, call, ("sum", "mean"))
    yield term_of(call, combined(net, terms, weights, names), terms)


@operator("Prod")
def weighted_product(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Prod(formulas, label)`: like `Sum`, for a product. Weights are powers, `'prod'` or `'geomean'`."""
    terms, powers, names = _weighted(net, expand, call, ("prod", "geomean"))
    yield term_of(call, of_totals(net, terms, _powers, names, powers.ravel()), terms)


@operator("Log")
def logarithm(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Log(formula, log0)`: the logarithm of each statistic, or `log0` where that is 0."""
    given = arguments(call, "formula log0?")
    names = _names(terms := expand(net, call.terms(given["formula"])))
    at_zero = Environment().value(given["log0"]).numbers if "log0" in given else np.array([_LOG_OF_ZERO])
    if not (len(at_zero) and np.isfinite(at_zero).all()):
        raise InputError("log0 must be finite numbers.")
    statistics = of_totals(net, terms, _logarithm, [f"Log~{name}" for name in names], np.resize(at_zero, len(names)))
    yield term_of(call, statistics, terms)


@operator("Exp")
def exponential(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Exp(formula)`: the exponential of each statistic."""
    terms = expand(net, call.terms(arguments(call, "formula")["formula"]))
    yield term_of(call, of_totals(net, terms, _exponential, [f"Exp~{name}" for name in _names(terms)]), terms)


@operator("Label")
def labelled(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Label(formula, label, pos='(')`: the same terms under other names. `pos` is also `'prepend'`, `'append'` or
    `'replace'`."""
    given = arguments(call, "formula label pos?")
    terms = expand(net, call.terms(given["formula"]))
    old = _names([replace(term, label=bare_label(term)) for term in terms])
    forms = {"(": "{0}({1})", "prepend": "{0}{1}", "append": "{1}{0}", "replace": "{0}"}
    form = forms[check.abbreviated(plain(given["pos"]) if "pos" in given else "(", "pos", list(forms))]
    if given["label"].kind == "name" or given["label"].calls("~", "function"):
        form = forms["replace"]
    labels = _labels(given["label"], value_of(old)).texts.ravel()
    if len(labels) not in (1, len(old)):
        raise InputError(f"label must be one name, or {len(old)}.")
    new = [form.format(*pair) for pair in zip(np.resize(labels, len(old)), old, strict=True)]
    for term in terms:
        named = replace(term.statistics, names=[new[k] for k in term.columns])
        yield replace(relabelled(term, call, "{}"), statistics=named, label=term.label.replace(bare_label(term), "{}"))


@operator("Passthrough I")
def unchanged(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Passthrough(formula, label=FALSE)`: the terms as they are."""
    given = arguments(call, "formula label? submodel?")
    marked = "label" in given and check.flag(plain(given["label"]), "label")
    for term in expand(net, call.terms(given["formula"])):
        yield relabelled(term, call, "Passthrough~{}") if marked else term


@operator("Offset")
def held(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`Offset(formula, coef=0, which=TRUE)`: the terms, with the coefficients that `which` chooses held at `coef`."""
    given = arguments(call, "formula coef? which?")
    names = _names(terms := expand(net, call.terms(given["formula"])))
    chosen = sorted(check.select(names, plain(given["which"]) if "which" in given else True, "which"))
    values = Environment().value(given["coef"]).numbers.ravel() if "coef" in given else np.zeros(1)
    if len(values) not in (1, len(chosen)) or np.isnan(values).any():
        raise InputError(f"coef must be one number, or {len(chosen)}.")
    coefs = dict(zip(chosen, np.resize(values, len(chosen)).tolist(), strict=True))
    for column, (term, k) in enumerate(by_column(terms, lambda each: product([each], range(len(each.columns))))):
        if term.lanes == 1 and not coefs.keys() & term.columns:
            yield from [term] * (k == 0)
            continue
        whole = replace(term, lane=0, lanes=1)
        chosen_one = combined(net, [whole], np.eye(1, len(term.columns), k), [names[column]])
        one = term_of(call, replace(chosen_one, words=[term.words[k]]), [term])
        yield replace(one, offset=True, coef=coefs[column]) if column in coefs else one


@operator("For")
def repeated(net: Network, expand: Expand, call: Call) -> Iterator[Term]:
    """`For(formula, name=values)`: the terms once for each value of a name in them."""
    given = list(zip(call.expression.keys, call.expression.args, strict=True)) if call.expression else []
    formulas, scope = [x for key, x in given if not key], node_scope(net)
    loops = {
        key: scope.applied(x, scope.variables["."]) if x.calls("function") else scope.value(x)
        for key, x in given
        if key
    }
    if len(formulas) != 1 or not loops or any(node.calls("For") for node in formulas[0].walk()):
        raise InputError("For takes one formula and its counters, as in For(~degree(k), k=1:3), and cannot be nested.")
    if prod(len(values) for values in loops.values()) > MAX_COEFFICIENTS:
        raise InputError(f"This makes more than the limit of {MAX_COEFFICIENTS:,} terms. Use fewer.")
    for values in product(*(values.items for values in loops.values())):
        yield from expand(net, calls_in(_substituted(formulas[0].body, dict(zip(loops, values, strict=True)))))


def _substituted(node: Expression, values: dict[str, Any]) -> Expression:
    if node.kind == "name" and node.name in values:
        value = values[node.name]
        return replace(node, kind="value", name="", value=value.one("A counter") if isinstance(value, Value) else value)
    return replace(node, args=tuple(_substituted(argument, values) for argument in node.args))
