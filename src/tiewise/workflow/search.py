"""Search for a model of one network that fits. Every model holds each actor's degrees as observed.

That removes all differences in activity and popularity, measured or not. The search is steered by goodness of fit and
by score tests of structural terms, and never by a hypothesis's estimate.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import tiewise
from tiewise.errors import BudgetError, CollinearityError
from tiewise.network import Network
from tiewise.terms.design import build
from tiewise.workflow import specification as terms_of
from tiewise.workflow.affinity import hidden_term
from tiewise.workflow.candidates import (
    OUT_OF_TIME,
    TITLE,
    WORTH_ADDING,
    Candidate,
    Candidates,
    best,
    best_plain,
    extend,
)
from tiewise.workflow.checks import UNREACHED, check_fit
from tiewise.workflow.effort import FINE, SEARCH_WORK, Effort
from tiewise.workflow.evidence import by_chance, by_wald
from tiewise.workflow.hypotheses import FIXED_DEGREES, Hypothesis
from tiewise.workflow.lab import Lab
from tiewise.workflow.question import HIDDEN_GROUPS, Question
from tiewise.workflow.specification import LONE_TIES
from tiewise.workflow.verdicts import Evidence
from tiewise.workflow.wording import listing

_WORDS, _CONTROLS = "model with fixed degrees", "each actor's ties, closure and the other terms"
_MOST_ADDITIONS = 4
"""Without hidden groups, and again with them. On real networks, what four terms do not mend, more seldom do."""
_FOR_BLOCKS = 0.7
"""The share of the work that is kept for models with hidden groups, which large networks nearly always need."""
_LIMIT_DRAWS = 199
"""For a statistic that is as extreme as it can be: enough for a p-value of 0.005."""
_DEAR = 4e5
"""With more work for a step at each tie, a model of all pairs' shared partners takes over 20 s, and is not tried."""
_NEAR = 10
"""The distance of a model that fails one check, with summaries as near as chance leaves them. It ends a dear search."""


def search(lab: Lab, net: Network, question: Question, asked: Sequence[Hypothesis], blocks: Any = None) -> Candidates:
    """Return the models tried on a network from ``for_search``. Its ``blocks`` are the last resort."""
    state = _Search(lab, net, question, [each for each in asked if FIXED_DEGREES in each.readings])
    try:
        return Candidates(TITLE, state.models, state.run(blocks), state.untested)
    except BudgetError:
        return Candidates(TITLE, state.models, None, {each.name: OUT_OF_TIME for each in state.asked})


class _Search:
    def __init__(self, lab: Lab, net: Network, question: Question, asked: list[Hypothesis]) -> None:
        self.lab, self.net, self.question, self.asked = lab, net, question, asked
        self.base = [*terms_of.dyadic_terms(net, question), *["mutual"] * net.directed]
        self.plans = Effort.of(net), Effort.of(net, all_pairs=True)
        self.dear = self.plans[1].step * net.n_ties > _DEAR
        self.menu = terms_of.structural_terms(net, all_pairs=not self.dear)
        self.models: dict[str, Candidate] = {}
        self.structure: dict[str, list[str]] = {}
        """Each model's terms beyond the base."""
        self.untested: dict[str, str] = {}
        self.work = SEARCH_WORK

    def run(self, blocks: Any) -> str | None:
        """Try one term of closure, then add to it, then add hidden groups. Return the name of the model chosen."""
        reserve = _FOR_BLOCKS * SEARCH_WORK * bool(blocks and blocks.has_blocks)
        self.start(reserve)
        self.extend(reserve)
        if reserve and (self.work > 0 or self.plans[0].huge) and not any(each.fits for each in self.models.values()):
            self.add_hidden_groups(blocks)
            self.extend(0)
        if (chosen := best(self.models)) is None:
            why = next(iter(self.models.values())).problem
            self.untested = {each.name: f"No model had an estimate. {why}" for each in self.asked} | self.untested
            return None
        self.finish(chosen)
        if (plain := best_plain(self.models)) not in (None, chosen):
            self.test_limits(str(plain))
        return chosen

    def start(self, reserve: float) -> None:
        """Fit the first model. If it fits or fails, try the decays beside it, to show how much they matter."""
        decay, decays = self.question.decay, terms_of.decays_for(self.net)
        simplest = [terms_of.first_closure(self.net, decay)]
        opening = terms_of.supple_closure(self.net, decay) if self.plans[0].affords_one_model else simplest
        first = self.attempt(opening)
        if first.fit is None or (first.fits and np.isfinite(first.fit.coef.iloc[-1])):
            for other in [a for a in decays if a < decay][-1:] + [a for a in decays if a > decay][:1]:
                if self.work > reserve or (best(self.models) is None and not self.plans[0].huge):
                    self.attempt([terms_of.first_closure(self.net, other)])
        if best(self.models) is None and not isinstance(self.lab.last_error, CollinearityError):
            self.attempt(opening, taper=True)

    def extend(self, reserve: float) -> None:
        """Add to the latest model that has an estimate the term with the strongest score test, until one fits."""

        def add(name: str) -> Candidate | None:
            if self.work <= reserve or ((parent := self.models[name]).distance < _NEAR and self.dear):
                return None
            fresh = ([*self.structure[name], term] for term in self.remedies(parent))
            return next((self.attempt(x, parent.fit) for x in fresh if x not in self.structure.values()), None)

        latest = next((name for name, each in reversed(self.models.items()) if each.gof is not None), None)
        extend(self.models, latest, add, _MOST_ADDITIONS)

    def remedies(self, model: Candidate) -> Iterator[str]:
        """Yield the terms that may mend a model, the likeliest first."""
        if UNREACHED in model.misfits and LONE_TIES not in model.formula and terms_of.lacks_lone_ties(self.net):
            yield LONE_TIES
        yield from (x.term for x in (model.gof.score_tests if model.gof else ()) if x.p_value <= WORTH_ADDING)

    def add_hidden_groups(self, blocks: Any) -> None:
        """Add to the best model the blocks' affinities, beyond what degrees and attributes explain."""
        baseline = None
        if self.base:
            options = self.plans[0].for_search | {"constraints": "degrees"}
            baseline = self.lab.insist(
                "Baseline", "baseline", tiewise, "ergm", self.net, " + ".join(self.base), **options
            )
            self.lab.problems.pop("Baseline", None)
        baseline = baseline or self.lab.do("baseline", tiewise, "Configuration.fit", self.net)
        self.net = self.lab.do("grouped", tiewise, "workflow.with_blocks", self.net, blocks, baseline)
        name = best(self.models)
        closure = self.structure[name] if name else [terms_of.first_closure(self.net, self.question.decay)]
        self.attempt([*closure, hidden_term(self.net)], name and self.models[name].fit)

    def attempt(self, structure: list[str], start: Any = None, **options: Any) -> Candidate:
        """Fit and check one model, and keep it."""
        name, plan = f"Model {len(self.models) + 1}", self.plan(structure)
        fit = self.fit(name, structure, **plan.for_search, **options, **({"init": start} if start else {}))
        self.work -= plan.spent(fit or getattr(self.lab.last_error, "fit", None))
        hidden = any(HIDDEN_GROUPS in term for term in structure)
        words = _WORDS + " and hidden groups" * hidden
        model = Candidate(" + ".join([*self.base, *structure]), words, fit, hidden_groups=hidden)
        if fit is not None and structure[1:] and structure[-1] != LONE_TIES and np.isinf(fit.coef.iloc[-1]):
            model = replace(model, fit=None, problem="Its last term has no finite estimate.")
        elif fit is not None:
            checks = {"groups": [*self.question.same], "terms": self.menu, "draws": plan.draws(fit)}
            gof = self.lab.insist(name, f"{name} gof", tiewise, "gof", fit, **checks)
            misfits, distance = check_fit(gof) if gof else ((), math.inf)
            model = replace(model, gof=gof, misfits=misfits, distance=distance, evidence=self.evidence(name, fit))
        self.models[name] = replace(model, problem=model.problem or self.lab.problems.pop(name, ""))
        self.structure[name] = structure
        return self.models[name]

    def plan(self, structure: list[str]) -> Effort:
        return self.plans[any(term.startswith("gwdsp") for term in structure)]

    def fit(self, name: str, structure: list[str], **options: Any) -> Any:
        """Fit a model. In the first one, a term that the degrees and the terms before it determine is dropped."""
        while True:
            formula = " + ".join([*self.base, *structure])
            fit = self.lab.insist(name, name, tiewise, "ergm", self.net, formula, constraints="degrees", **options)
            if self.models or not isinstance(error := self.lab.last_error, CollinearityError):
                return fit
            involved = [term for term in self.base if build(self.net, term).names[0] in error.terms]
            if not involved or len(involved) < len(error.terms):
                return fit
            others = f" and {listing(involved[:-1])}" * (len(involved) > 1)
            why = f"{involved[-1]} cannot be told apart from the actors' numbers of ties{others}."
            labels = set(error.terms)
            self.untested |= {x.name: why for x in self.asked if labels & set(x.readings[FIXED_DEGREES].weights)}
            self.base.remove(involved[-1])

    def evidence(self, name: str, fit: Any) -> dict[str, Evidence]:
        readings = {x.name: x.readings[FIXED_DEGREES].within(fit.coef.index) for x in self.asked}
        return {k: by_wald(name, _CONTROLS, fit, x) for k, x in readings.items() if x and k not in self.untested}

    def finish(self, name: str) -> None:
        """Make the chosen model's estimates more precise, where that is cheap."""
        model, structure = self.models[name], self.structure[name]
        if not model.fit.exact and self.plan(structure).is_cheap(model.fit):
            options = {"tolerance": FINE, "init": model.fit} | ({"taper": True} if model.fit.tapered else {})
            if (fit := self.fit(name, structure, **options)) is not None:
                self.models[name] = replace(model, fit=fit, evidence=self.evidence(name, fit))
            self.lab.problems.pop(name, None)
        self.test_limits(name)

    def test_limits(self, name: str) -> None:
        """Where an estimate is infinite, test its statistic against networks from the model without that term."""
        model, structure = self.models[name], self.structure[name]
        for hypothesis in self.asked:
            if hypothesis.name not in model.evidence or not math.isnan(model.evidence[hypothesis.name].p_value):
                continue
            weights, title = hypothesis.readings[FIXED_DEGREES].weights, f"The test of {hypothesis.name}"
            labels = {term: build(self.net, term).names[0] for term in [*self.base, *structure]}
            tested = next(
                term for term, label in labels.items() if label in weights and np.isinf(model.fit.coef[label])
            )
            null: Any = "degrees"
            if rest := " + ".join(term for term in labels if term != tested):
                options = self.plan(structure).for_search | {"constraints": "degrees"}
                null = self.lab.insist(title, "null", tiewise, "ergm", self.net, rest, **options)
            if test := null and self.lab.insist(
                title, "limit", tiewise, "cug_test", self.net, tested, given=null, draws=_LIMIT_DRAWS
            ):
                model.evidence[hypothesis.name] = by_chance(name, _CONTROLS, test, weights[labels[tested]])
