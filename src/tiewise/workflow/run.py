"""Run a study's parts in order."""

from concurrent.futures import Executor
from importlib.metadata import version
from platform import python_version
from typing import Any

import tiewise
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.network import Panel, analysable
from tiewise.workflow.chance import CLOSURE, SPREAD, against_chance
from tiewise.workflow.dynamics import follow
from tiewise.workflow.hypotheses import hypotheses
from tiewise.workflow.judge import judge
from tiewise.workflow.lab import Lab
from tiewise.workflow.ladder import climb
from tiewise.workflow.question import DEFAULT_DECAY, Names, ask, cross_section, follows_change, gather
from tiewise.workflow.result import Study

_LEAST_DRAWS = 99


def study(
    data: Any,
    *,
    same: Names = None,
    similar: Names = None,
    behavior: Names = None,
    decay: float = DEFAULT_DECAY,
    wave: int | None = None,
    draws: int = 1000,
    budget: float = 120,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Study:
    """Test why a network's ties exist: homophily, reciprocity, transitivity, popularity, selection and influence.

    Print the result, or write it as a page with ``.write("report.html")``.

    Args:
        data: A Network or a Panel, which may hold groups, or a list or dict of them, one for each group.
        same: Attributes whose categories may bind ties.
        similar: Numeric attributes on which tied actors may be close.
        behavior: Attributes that change between waves, to be tested for selection and for influence.
        decay: Of the social circuit model's geometrically weighted terms.
        wave: Of a panel, the wave for the tests against chance and the ladder. By default the last.
        draws: For each test against chance.
        budget: Seconds for each part. One that takes longer is reported as unfinished, and the rest go on.
    """
    data, draws = gather(data), whole(draws, "draws", _LEAST_DRAWS)
    Runner(threads, executor)
    question, lab = ask(data, same, similar, behavior, decay, wave), Lab(fix_seed(seed), budget, threads, executor)
    net = cross_section(lab, data, question)
    asked = list(hypotheses(data, analysable(net), question))
    description = lab.attempt("The description", "description", tiewise, "describe", net, list(question.attributes))
    waves = None
    if isinstance(data, Panel):
        waves = lab.attempt("The description of the waves", "waves", tiewise, "describe", data, [])
    measures = ["reciprocity", CLOSURE[net.kind], SPREAD[net.kind]]
    defined = [name for name in measures if description is None or description.values.get(name) is not None]
    chance = against_chance(lab, net, question, defined, draws)
    ladder = climb(lab, net, question)
    dynamics = follow(lab, data, question) if isinstance(data, Panel) and follows_change(data) else None
    versions = {"tiewise": tiewise.__version__, "Python": python_version()}
    return Study(
        data=data,
        network=analysable(net),
        question=question,
        verdicts={each.name: judge(each, chance, ladder, dynamics) for each in asked},
        description=description,
        waves=waves,
        chance=chance,
        ladder=ladder,
        dynamics=dynamics,
        problems=lab.problems,
        seed=lab.seed,
        steps=tuple(lab.script),
        versions=versions | {name: version(name) for name in ("numpy", "scipy", "pandas", "numba")},
    )
