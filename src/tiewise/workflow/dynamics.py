"""With waves: selection against influence, in an actor-oriented model of the network and the behaviours together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tiewise.display.model_table import ModelTable
from tiewise.errors import counted
from tiewise.inference.envelope import LEVEL, GoodnessOfFit
from tiewise.results import Result, Summary, Table
from tiewise.workflow.candidates import Candidates
from tiewise.workflow.cross_section import asked_of
from tiewise.workflow.lab import Lab
from tiewise.workflow.waves.search import WaveSearch
from tiewise.workflow.wording import listing, p_equals, p_value_table

MAIN = "Actor-oriented"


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
    """The actor-oriented model that decides, and its tests. A study that release 0.1.0 saved has two ``fits``."""

    fits: dict[str, Any]
    problems: dict[str, str]
    behaviors: dict[str, Coevolution] = field(default_factory=dict)
    gof: dict[str, GoodnessOfFit] = field(default_factory=dict)
    time_test: Any = None
    group_test: Any = None
    """Whether the effects of the first model differ between groups."""
    notes: tuple[str, ...] = ()
    """What the models made of a cap on nominations, of missing values and of small categories."""

    @property
    def fit(self) -> Any:
        """The main model, or None if it has no estimate."""
        return self.fits.get(MAIN)

    @property
    def table(self) -> ModelTable:
        return ModelTable(self.fits, {})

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
        names = ["fits", "behaviors", "time_test", "group_test", "notes"]
        return {x: getattr(self, x) for x in names} | {"gof": {name: gof.p_values for name, gof in self.gof.items()}}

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
        for by, test in [("periods", self.time_test), ("groups", self.group_test)]:
            if test is not None:
                found = "differ" if test.p_value <= LEVEL else "show no clear difference"
                yield f"The effects {found} between {by} ({p_equals(test.p_value)})."


def follow(search: WaveSearch, tried: Candidates) -> Dynamics:
    """Gather the tests of the model that decides, and work out what it says of each behaviour."""
    lab, earlier, notes = search.lab, search.earlier, tuple(_notes(search))
    if (name := tried.chosen) is None or (gof := tried.models[name].gof) is None:
        return Dynamics({}, lab.problems_since(earlier), notes=notes)
    for key, x in tried.models[name].evidence.items():
        if x.test == "score" and x.p_value <= LEVEL and x.low <= 1 <= x.high:
            notes += (f"For {key.replace(':', ' on', 1)}, trust the p-value over the interval, which is only rough.",)
    fit, tests = tried.models[name].fit, search.score_tests[name]
    behaviors = {x: _coevolution(lab, fit, x, tests) for x in fit.behavior}
    checks = {"gof": {MAIN: gof}, "time_test": search.time_tests.get(name), "group_test": search.group_test}
    return Dynamics({MAIN: fit}, lab.problems_since(earlier), behaviors, notes=notes, **checks)


def _coevolution(lab: Lab, fit: Any, name: str, tests: dict[str, Any]) -> Coevolution:
    """The tables need ties between actors, and all need the estimates of selection and influence."""
    free = {role: fit.se[fit.spec.playing(role, name)].notna().all() for role in ("selection", "influence")}
    direct = not fit.panel.waves[0].two_mode
    steps = {
        "selection_table": ("The selection table of", direct and free["selection"]),
        "influence_table": ("The influence table of", direct and free["influence"]),
        "decompose": ("The decomposition of similarity in", all(free.values())),
    }
    parts = (
        lab.attempt(f"{step} {name}", f"{call} {name}", fit, call, name) if possible else None
        for call, (step, possible) in steps.items()
    )
    return Coevolution(*(tests.get(f"{role}: {name}") for role in free), *parts)


def _notes(search: WaveSearch) -> Iterator[str]:
    """Say what the models made of the data."""
    panel, question = search.effects.panel, search.effects.question
    if cap := search.fitter.cap:
        why = "" if question.max_outdegree else f", since many have exactly {cap} and nobody has more"
        yield f"The model lets no actor have more than {counted(cap, 'tie')} of their own choosing{why}."
    gaps = {
        name: np.any([wave.node_table[name].isna() & asked_of(wave, name) & wave.present for wave in panel], axis=0)
        for name in question.named
    }
    if lacking := [
        f"{name} is missing for {counted(int(who.sum()), 'actor')}" for name, who in gaps.items() if who.any()
    ]:
        yield (
            f"At some wave, {listing(lacking)}. These actors stay in the model, and a missing "
            "value counts neither for nor against any effect."
        )
    if crowded := search.effects.crowded:
        yield (
            f"Only the largest categories of {listing(crowded)} have effects of their own on sending and receiving "
            "ties, and on any behaviour. The rest are too small or too many."
        )
