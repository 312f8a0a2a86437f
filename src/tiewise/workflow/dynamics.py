"""With waves: selection against influence, in an actor-oriented model of the network and the behaviours together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import tiewise
from tiewise.errors import EstimationError
from tiewise.inference.envelope import LEVEL, GoodnessOfFit
from tiewise.network import Panel
from tiewise.report.tables import ModelTable
from tiewise.results import Result, Summary, Table
from tiewise.workflow.lab import Lab, finished
from tiewise.workflow.question import Question
from tiewise.workflow.wording import p_equals, p_value_table, quoted

MAIN = "Actor-oriented"
WITH_POPULARITY = "With popularity"
IN_WORDS = {MAIN: "actor-oriented model", WITH_POPULARITY: "actor-oriented model with popularity"}
_CLOSURE = ("transTrip + cycle3", "gwespFF")
"""The second stands in where the first has no estimate, as on large networks, where triplets run away."""
_BEHAVIOR = "linear + quad + avSim"


@dataclass(frozen=True, eq=False)
class Coevolution:
    """What the model says of one behaviour. A part that has no result is None."""

    selection: Any
    influence: Any
    """The two score tests."""
    selection_table: Any
    influence_table: Any
    decomposition: Any


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics(Result):
    """The actor-oriented models of a study, by name, and their tests."""

    fits: dict[str, Any]
    problems: dict[str, str]
    behaviors: dict[str, Coevolution] = field(default_factory=dict)
    gof: dict[str, GoodnessOfFit] = field(default_factory=dict)
    time_test: Any = None

    @property
    def fit(self) -> Any:
        """The main model, or None if it has no estimate."""
        return self.fits.get(MAIN)

    @property
    def table(self) -> ModelTable:
        return ModelTable(self.fits, {})

    @property
    def changes_over_time(self) -> bool:
        return self.time_test is not None and self.time_test.p_value <= LEVEL

    def to_frame(self) -> pd.DataFrame:
        """Return the score tests."""
        tests = {
            f"{role} on {name}" if role == "selection" else f"{role} of friends' {name}": test
            for name, each in self.behaviors.items()
            for role in ("selection", "influence")
            if (test := getattr(each, role)) is not None
        }
        rows = [[test.statistic, test.df, test.p_value, *test.p_range] for test in tests.values()]
        return pd.DataFrame(rows, list(tests), ["chi-squared", "df", "p", "p from", "to"])

    def to_dict(self) -> dict[str, Any]:
        checks = {"gof": {name: gof.p_values for name, gof in self.gof.items()}, "time_test": self.time_test}
        return {"fits": self.fits, "behaviors": self.behaviors, **checks}

    def summary(self) -> Summary:
        shares = [each.decomposition.summary() for each in self.behaviors.values() if each.decomposition is not None]
        return Summary(self.title, [*self.estimates(), *self.checks(), *shares])

    @property
    def title(self) -> str:
        return "Selection against influence" if self.behaviors else "Change between the waves"

    def estimates(self) -> Iterator[str | Table | Summary]:
        """Yield the models side by side, and the score tests."""
        if self.fits:
            yield from self.table.summary().blocks
            yield from self.fit.notes
        if len(tests := self.to_frame()):
            title = "Score tests, with the range over which Monte Carlo error could move p"
            yield Table(tests, title, dict.fromkeys(["p", "p from", "to"], "p") | {"chi-squared": ".2f"})
        yield from (f"{step} has no result. {why}" for step, why in self.problems.items())

    def checks(self) -> Iterator[str | Table]:
        """Yield the main model's convergence, goodness of fit and stability over time."""
        if self.fits:
            worst = max(fit.convergence for fit in self.fits.values())
            yield f"Estimation converged: the overall ratio is at most {worst:.2f}, where under 0.25 is required."
        if self.gof:
            yield p_value_table(self.gof, "Goodness of fit: p-values")
        if self.time_test is not None:
            found = "differ" if self.changes_over_time else "show no clear difference"
            yield f"The effects {found} between periods ({p_equals(self.time_test.p_value)})."


def fit_main(lab: Lab, panel: Panel, question: Question) -> Any:
    """Fit the actor-oriented model that the verdicts rest on. Without an estimate, return None."""
    attributes = [f"sameX({quoted(name)})" for name in question.same]
    attributes += [f"simX({quoted(name)})" for name in question.numeric]
    behavior = {"behavior": dict.fromkeys(question.behavior, _BEHAVIOR)} if question.behavior else {}
    for closure in _CLOSURE:
        effects = " + ".join(["density", "recip", closure, *attributes])
        fit = lab.attempt(f"The {IN_WORDS[MAIN]}", "saom", tiewise, "saom", panel, network=effects, **behavior)
        if fit is not None or not isinstance(lab.last_error, EstimationError):
            break
    return fit


def follow(lab: Lab, panel: Panel, question: Question) -> Dynamics:
    """Fit and check the actor-oriented models, and test selection and influence."""
    lab.heading("Change between the waves")
    earlier = set(lab.problems)
    if (fit := fit_main(lab, panel, question)) is None:
        return Dynamics({}, lab.problems_since(earlier))
    more = {"network": f"{fit.formula} + inPop"} | ({"behavior": dict(fit.behavior)} if fit.behavior else {})
    popular = lab.attempt(f"The {IN_WORDS[WITH_POPULARITY]}", "saom popularity", tiewise, "saom", panel, **more)
    behaviors = {name: _coevolution(lab, fit, name) for name in question.behavior}
    fits = finished({MAIN: fit, WITH_POPULARITY: popular})
    checks = {
        name: lab.attempt(f"The goodness of fit of the {IN_WORDS[name]}", f"{name} gof", tiewise, "gof", each)
        for name, each in fits.items()
    }
    timed = lab.attempt("The test of change over time", "over time", fit, "time_test") if panel.n_waves > 2 else None
    return Dynamics(fits, lab.problems_since(earlier), behaviors, finished(checks), timed)


def _coevolution(lab: Lab, fit: Any, name: str) -> Coevolution:
    steps = {
        "selection_test": "The score test of selection on",
        "influence_test": "The score test of influence on",
        "selection_table": "The selection table of",
        "influence_table": "The influence table of",
        "decompose": "The decomposition of similarity in",
    }
    return Coevolution(
        *(lab.attempt(f"{step} {name}", f"{call} {name}", fit, call, name) for call, step in steps.items())
    )
