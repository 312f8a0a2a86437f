"""A study's hypotheses, and how each model's coefficients speak to them. All are fixed before anything is fitted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.network import Network, Panel
from tiewise.terms.design import build
from tiewise.workflow.chance import CLOSURE, SPREAD
from tiewise.workflow.dynamics import MAIN, WITH_POPULARITY
from tiewise.workflow.ladder import BERNOULLI, CIRCUIT, DYADIC, MARKOV, attribute_term, weighted
from tiewise.workflow.question import Question, holders

_RUNGS = (BERNOULLI, DYADIC, MARKOV, CIRCUIT)


@dataclass(frozen=True)
class Reading:
    """One coefficient as an odds ratio, ``exp(scale * coefficient)``, that is above 1 if the hypothesis holds."""

    term: str
    effect: str
    """Words that come before "multiplies the odds"."""
    scale: float = 1.0
    odds: str = "of a tie"
    otherwise: "Reading | None" = None
    """What to read in a model that lacks the term."""

    def within(self, terms: pd.Index) -> "Reading | None":
        return self if self.term in terms else self.otherwise and self.otherwise.within(terms)


@dataclass(frozen=True)
class Hypothesis:
    """A claim, with the reading of it in each model that has one, by the model's name."""

    kind: str
    claim: str
    readings: dict[str, Reading]
    attribute: str | None = None
    measure: str | None = None
    """What the tests against random networks measure."""

    @property
    def name(self) -> str:
        return self.kind if self.attribute is None else f"{self.kind}: {self.attribute}"


def hypotheses(data: Network | Panel, net: Network, question: Question) -> Iterator[Hypothesis]:
    """Yield the hypotheses, in the order in which they are numbered."""
    yield from (_same(net, question, name) for name in question.same)
    yield from (_similar(data, net, question, name) for name in question.similar)
    if net.directed:
        returned = Reading("mutual", "a tie in the other direction")
        in_rungs = dict.fromkeys([DYADIC, MARKOV, CIRCUIT], returned)
        chosen = Reading("recip", "being chosen by someone", odds="of choosing them")
        yield Hypothesis("reciprocity", "Ties are returned", {**in_rungs, MAIN: chosen}, measure="reciprocity")
    yield _closure(net, question)
    for name in question.behavior:
        selection = _similar(data, net, question, name)
        claim = f"Actors choose others who are like them in {name}"
        yield Hypothesis("selection", claim, selection.readings, name)
        scale, claim = 1 / _spread(data, question, name), f"Actors take on the {name} of those they are tied to"
        effect = f"being tied only to actors who are higher (or only lower) in {name}"
        reading = Reading(f"{name}: avSim", effect, scale, "of a step in their direction")
        yield Hypothesis("influence", claim, {MAIN: reading}, name)
    yield _popularity(net, question)


def _label(net: Network, term: str) -> str:
    return build(net, term).names[0]


def _same(net: Network, question: Question, name: str) -> Hypothesis:
    shared, claim = f"having the same {name}", f"Ties are more likely between actors of the same {name}"
    if holders(net, name):
        shared, claim = f"each present member of the same {name}", f"Actors of the same {name} join the same partners"
    reading = Reading(_label(net, attribute_term(net, question, name)), shared)
    chosen = Reading(f"sameX({name})", shared, odds="of choosing someone")
    return Hypothesis("homophily", claim, {**dict.fromkeys(_RUNGS, reading), MAIN: chosen}, name)


def _similar(data: Network | Panel, net: Network, question: Question, name: str) -> Hypothesis:
    """The effect is given for one point of a short scale, and otherwise for about one standard deviation."""
    values = _values(data if isinstance(data, Panel) else [data], name)
    step = 1.0 if (values % 1 == 0).all() and np.ptp(values) <= 10 else float(f"{values.std():.1g}")
    closer = f"being {step:,.12g} {'point ' * (step == 1)}closer in {name}"
    reading = Reading(_label(net, attribute_term(net, question, name)), closer, -step)
    chosen = Reading(f"simX({name})", closer, step / _spread(data, question, name), "of choosing someone")
    claim = f"Ties are more likely between actors who are close in {name}"
    return Hypothesis("homophily", claim, {**dict.fromkeys(_RUNGS, reading), MAIN: chosen}, name)


def _values(waves: Iterable[Network], name: str) -> np.ndarray:
    return pd.concat([wave.node_table[name] for wave in waves]).dropna().to_numpy(float)


def _spread(data: Network | Panel, question: Question, name: str) -> float:
    """Return the range that scales an actor-oriented model's similarity. A covariate's last wave has no part in it."""
    waves = data.waves[: None if name in question.behavior else -1] if isinstance(data, Panel) else ()
    return (float(np.ptp(values)) if waves and len(values := _values(waves, name)) else 0) or 1.0


def _closure(net: Network, question: Question) -> Hypothesis:
    if net.two_mode:
        reading = Reading("cycle4", "each four-cycle that a tie would close", odds="of that tie")
        claim = "Actors who share one partner share more"
        return Hypothesis("closure", claim, {CIRCUIT: reading}, measure=CLOSURE[net.kind])
    term, each = ("ttriple", "transitive triple") if net.directed else ("triangle", "triangle")
    first = Reading(_label(net, weighted("gwesp", question.decay)), "a first shared partner")
    triplets = Reading("transTrip", "each transitive triplet that a choice would close", odds="of that choice")
    readings = {
        MARKOV: Reading(term, f"each {each} that a tie would close", odds="of that tie"),
        CIRCUIT: first,
        MAIN: replace(triplets, otherwise=replace(first, term="gwespFF", odds="of choosing someone")),
    }
    return Hypothesis("transitivity", "Partners of partners become partners", readings, measure=CLOSURE[net.kind])


def _popularity(net: Network, question: Question) -> Hypothesis:
    """A negative coefficient of a geometrically weighted degree means that ties gather on a few."""
    stars, degree = {"directed": ("istar2", "gwidegree"), "two-mode": ("b2star2", "gwb2degree")}.get(
        net.kind, ("", "gwdegree")
    )
    who, has = ("a second-mode node", "has") if net.two_mode else ("an actor", "receives" if net.directed else "has")
    many = f"already {'receiving' if net.directed else 'having'} many ties, rather than none,"
    readings = {
        MARKOV: Reading(stars, f"each tie that {who} already {has}", odds="of one more"),
        CIRCUIT: Reading(_label(net, weighted(degree, question.decay)), many, -1.0, f"that {who} gains one more"),
        WITH_POPULARITY: Reading("inPop", "each tie that an actor already receives", odds="of being chosen"),
    }
    return Hypothesis("popularity", "Those who have many ties attract more", readings, measure=SPREAD[net.kind])
