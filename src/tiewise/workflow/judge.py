"""The rule that turns a study's results into verdicts. It looks at no p-value before it has chosen the model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiewise.inference.chance import ChanceTest
from tiewise.inference.envelope import LEVEL, GoodnessOfFit
from tiewise.report.cells import number_text
from tiewise.workflow.chance import KEPT, Chance
from tiewise.workflow.dynamics import IN_WORDS, MAIN, WITH_POPULARITY, Dynamics
from tiewise.workflow.hypotheses import Hypothesis, Reading
from tiewise.workflow.ladder import BERNOULLI, CIRCUIT, DYADIC, MARKOV, Ladder, called
from tiewise.workflow.verdicts import CONTRADICTED, SUPPORTED, UNDECIDED, Evidence, Verdict
from tiewise.workflow.wording import features, misfits, p_equals, ratio_text

_Z = 1.959964
_OVER_TIME = ("selection", "influence")
_CONTROLS = {
    BERNOULLI: "density and the attributes",
    DYADIC: "also reciprocity",
    MARKOV: "also stars and triangles",
    CIRCUIT: "also degrees and shared partners",
    MAIN: "earlier waves and the other effects",
    WITH_POPULARITY: "earlier waves and the other effects",
}


@dataclass(frozen=True)
class _Model:
    name: str
    fit: Any
    gof: GoodnessOfFit | None

    @property
    def over_time(self) -> bool:
        return self.name in IN_WORDS

    @property
    def words(self) -> str:
        return IN_WORDS.get(self.name) or f"{'tapered ' * self.fit.tapered}{called(self.name)} model"


def judge(hypothesis: Hypothesis, chance: Chance, ladder: Ladder, dynamics: Dynamics | None) -> Verdict:
    """Decide a hypothesis in the fitted model that controls for the most."""
    models = [_Model(name, rung.fit, rung.gof) for name, rung in ladder.rungs.items() if rung.fit is not None]
    models += [_Model(name, fit, dynamics.gof.get(name)) for name, fit in dynamics.fits.items()] if dynamics else []
    found = [
        (model, reading)
        for model in models
        if (wanted := hypothesis.readings.get(model.name)) and (reading := wanted.within(model.fit.coef.index))
    ]
    naive = list(_naive(hypothesis, chance))
    trail = [*naive, *(_wald(model, reading) for model, reading in found)]
    verdict = Verdict(hypothesis.name, hypothesis.claim, UNDECIDED, evidence=tuple(trail))
    if not found or (hypothesis.kind in _OVER_TIME and not found[-1][0].over_time):
        leanings = {each.leaning for each in trail}
        hint = " The simpler tests point its way, but cannot tell it from the other effects." * (leanings == {"for"})
        return replace(verdict, finding=f"No model that can decide this could be fitted.{hint}")
    (model, reading), last = found[-1], trail[-1]
    decisive, cautions = _decisive(hypothesis, model, last, naive, dynamics)
    cautions += _cautions(hypothesis, model, dynamics)
    poor = None if model.gof is None else bool(misfits(model.gof))
    verdict = replace(verdict, model=model.words, poor_fit=poor, cautions=tuple(cautions))
    if decisive is None:
        return replace(verdict, finding=_size(reading, last))
    outcome = UNDECIDED if decisive.p_value > LEVEL else SUPPORTED if decisive.sign > 0 else CONTRADICTED
    if decisive.test == "score":
        trail.append(decisive)
    return replace(
        verdict,
        outcome=outcome,
        borderline=decisive.borderline,
        test=decisive.test,
        p_value=decisive.p_value,
        odds_ratio=last.odds_ratio,
        low=last.low,
        high=last.high,
        finding=" ".join([_size(reading, last), *_conclusion(outcome, decisive, last, model)]),
        evidence=tuple(trail),
    )


def _decisive(
    hypothesis: Hypothesis, model: _Model, wald: Evidence, naive: list[Evidence], dynamics: Dynamics | None
) -> tuple[Evidence | None, list[str]]:
    """Return the test that decides, and why if it is not the usual one."""
    if hypothesis.kind in _OVER_TIME and dynamics and hypothesis.attribute:
        if (test := getattr(dynamics.behaviors[hypothesis.attribute], hypothesis.kind)) is None:
            return None, ["The score test has no result, so there is no verdict."]
        shown = f"z = {test.z:.2f}"
        return Evidence("Score test", wald.controls, shown, "score", test.p_value, np.sign(test.z), test.borderline), []
    if math.isnan(wald.p_value):
        why = "The model has no finite estimate to test, so the verdict follows the test against chance."
        return (naive[-1], [why]) if naive else (None, [])
    if model.name not in (BERNOULLI, DYADIC):
        return wald, []
    why = (
        "No model with clustering could be fitted. This one ignores clustering, which makes its interval too narrow, "
        "so the test against chance must agree with it."
    )
    if not naive or naive[-1].sign != wald.sign:
        return None, [why]
    return naive[-1] if naive[-1].p_value > max(wald.p_value, LEVEL) else wald, [why]


def _naive(hypothesis: Hypothesis, chance: Chance) -> Iterator[Evidence]:
    if hypothesis.attribute in chance.homophily:
        yield _by_chance("Permutation test", "the network's shape", chance.homophily[hypothesis.attribute])
    for given, tests in chance.structure.items():
        if hypothesis.measure in tests:
            yield _by_chance("Random networks", KEPT[given], tests[hypothesis.measure])


def _by_chance(source: str, controls: str, test: ChanceTest) -> Evidence:
    shown = f"{number_text(test.observed, 2)}, by chance {test.expected:z.2f}"
    flips = abs(test.p_value - LEVEL) < 2 * test.mc_error
    return Evidence(source, controls, shown, "chance", test.p_value, np.sign(test.observed - test.expected), flips)


def _wald(model: _Model, reading: Reading) -> Evidence:
    """A test's z is uncertain through the estimate, and through a standard error from about as many draws."""
    fit, term, source = model.fit, reading.term, model.words[0].upper() + model.words[1:]
    effect, se = reading.scale * fit.coef[term], abs(reading.scale) * fit.se[term]
    if not math.isfinite(effect + se):
        return Evidence(source, _CONTROLS[model.name], "no finite estimate", "Wald", math.nan, np.sign(effect))
    z = abs(effect) / se
    flips = abs(z - _Z) < 2 * fit.mc_error[term] / fit.se[term] * math.sqrt(1 + z**2 / 2)
    ratio, low, high = np.exp(np.minimum(effect + _Z * se * np.array([0, -1, 1]), 700)).tolist()
    shown, p = f"odds × {ratio_text(ratio)} ({ratio_text(low)} to {ratio_text(high)})", float(fit.p_values[term])
    return Evidence(source, _CONTROLS[model.name], shown, "Wald", p, np.sign(effect), bool(flips), ratio, low, high)


def _size(reading: Reading, found: Evidence) -> str:
    if math.isnan(found.odds_ratio):
        way = "raises" if found.sign > 0 else "lowers"
        return f"The data are so one-sided that {reading.effect} {way} the odds {reading.odds} without limit."
    return (
        f"Other things equal, {reading.effect} multiplies the odds {reading.odds} by {ratio_text(found.odds_ratio)} "
        f"(95% interval {ratio_text(found.low)} to {ratio_text(found.high)})."
    )


def _conclusion(outcome: str, decisive: Evidence, wald: Evidence, model: _Model) -> Iterator[str]:
    test = {"Wald": "", "score": "score test, ", "chance": "test against chance, "}[decisive.test]
    basis = f"in the {model.words} ({test}{p_equals(decisive.p_value)})"
    if outcome == UNDECIDED:
        yield f"That cannot be told from chance {basis}. It does not show that there is no effect."
    else:
        yield f"That is {'more than' if outcome == SUPPORTED else 'against the hypothesis, and beyond'} chance {basis}."
    if decisive.test == "score" and (wald.p_value <= LEVEL) != (outcome != UNDECIDED):
        yield "The interval comes from Wald's approximation, which is less reliable here than the score test."
    if decisive.borderline:
        yield "The result is so near the 5% line that simulation error could flip the verdict with another seed."


def _cautions(hypothesis: Hypothesis, model: _Model, dynamics: Dynamics | None) -> Iterator[str]:
    if model.gof is None:
        yield "The model's goodness of fit could not be checked."
    elif missed := misfits(model.gof):
        yield f"The model fits poorly, so this is provisional: it does not reproduce {features(model.gof, missed)}."
    if model.gof is not None and f"within {hypothesis.attribute}" in model.gof.misfits:
        yield f"The pull seems to differ between the categories of {hypothesis.attribute}, and this is their average."
    if "tapered" in model.fit.flags:
        yield "The model is degenerate as it stands, so it was tapered: held near the observed network."
    if model.over_time and dynamics and dynamics.changes_over_time:
        yield "Some effects differ between periods, so this is an average over them."
