"""The terms that goodness of fit tries out on a valued ERGM's draws."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.errors import FormulaError, InputError
from tiewise.formula.calls import parse
from tiewise.measures.graph import ValuedTies
from tiewise.models.advice import Trial, TrialTerm
from tiewise.models.ergm.trial import attribute_terms
from tiewise.models.ergm.valued.design import ValuedDesign, build_valued, joined


def valued_trial(design: ValuedDesign, terms: Sequence[str] | None) -> Trial:
    """Bind the given terms, or else the usual ones, after a model's own. Those that it has already are left out."""
    designs, tried, names = [design], [], set(design.names)
    for term, topic in _usual(design) if terms is None else zip(terms, terms, strict=True):
        with suppress(*(InputError, FormulaError) * (terms is None)):  # such as an attribute with missing values
            more = build_valued(design.net, parse(term), design.levels)
            if names.isdisjoint(more.names):
                pattern = more.words[0] if len(more.names) == 1 else topic
                tried.append(TrialTerm(term, pattern, topic, range(len(names), len(names) + len(more.names))))
                designs.append(more)
                names |= set(more.names)
    return Trial(design.names, tried, partial(statistics_of, joined(designs)))


def statistics_of(design: ValuedDesign, drawn: ValuedTies) -> Vector:
    places = np.searchsorted(design.levels, drawn.values).clip(max=len(design.levels) - 1)
    if (design.levels[places] != drawn.values).any():
        raise InputError("The network has values that the model cannot draw. Fit the model to this network.")
    return design.statistics(np.column_stack([drawn.pairs, places - design.zero]))


def _usual(design: ValuedDesign) -> Iterator[tuple[str, str]]:
    net = design.net
    yield from [("nonzero", "excess zeros"), ("sum(pow=0.5)", "dispersion"), ("atleast(2)", "dispersion")]
    yield from attribute_terms(net)
    if net.directed:
        yield from ((f"mutual('{form}')", "reciprocity") for form in ("min", "geometric"))
    for end in ("o", "i") if net.directed else ("",):
        yield f"node{end}covar(center=TRUE, transform='sqrt')", f"{end}strengths"
    if not net.two_mode:
        yield from ((term, "closure") for term in ("transitiveweights", "B(~gwesp(0.5, fixed=TRUE), 'nonzero')"))
    if net.directed:
        yield "cyclicalweights", "the direction of closure"
