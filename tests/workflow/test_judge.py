"""The rule for verdicts, on fits with chosen numbers."""

from dataclasses import replace

import numpy as np
import pytest

from tiewise.workflow.hypotheses import hypotheses
from tiewise.workflow.judge import judge
from tiewise.workflow.ladder import Ladder


def verdict_at(study, z, mc_share):
    rung = study.ladder["Social circuit"]
    term = np.arange(len(rung.fit.coef)) == 2
    fit = replace(rung.fit, coef=rung.fit.coef.mask(term, z * rung.fit.se), mc_error=mc_share * rung.fit.se)
    ladder = Ladder({**study.ladder.rungs, "Social circuit": replace(rung, fit=fit)})
    return judge(next(hypotheses(study.data, study.network, study.question)), study.chance, ladder, None)


@pytest.mark.parametrize(
    ("z", "mc_share", "label"),
    [
        (3, 0.05, "supported"),
        (-3, 0.05, "contradicted"),
        (1, 0.05, "undecided"),
        (2.0, 0.05, "supported, borderline"),
        (1.9, 0.05, "undecided, borderline"),
        (1.97, 0, "supported"),
        (1.95, 0, "undecided"),
    ],
)
def test_the_fullest_model_decides_whatever_the_others_say(florentine, z, mc_share, label):
    verdict = verdict_at(florentine, z, mc_share)
    assert verdict.label == label and verdict.model == "social circuit model"
    assert verdict.evidence[0].p_value < 0.05


def test_a_score_test_near_the_line_is_borderline(knecht):
    tests = knecht.dynamics.behaviors["delinquency"]
    near = replace(tests, influence=replace(tests.influence, statistic=3.9, mc_error=0.2))
    dynamics = replace(knecht.dynamics, behaviors={"delinquency": near})
    influence = list(hypotheses(knecht.data, knecht.network, knecht.question))[4]
    verdict = judge(influence, knecht.chance, knecht.ladder, dynamics)
    assert (verdict.outcome, verdict.borderline, verdict.test) == ("supported", True, "score")


def test_a_changing_covariate_is_scaled_without_its_last_wave_as_the_model_does(knecht):
    question = replace(knecht.question, similar=("delinquency",), behavior=())
    similar = list(hypotheses(knecht.data, knecht.network, question))[1]
    earlier = knecht.data.nodes.filter(regex="delinquency[123]").to_numpy(float)
    assert similar.readings["Actor-oriented"].scale == 1 / (np.nanmax(earlier) - np.nanmin(earlier)) != 1 / 4


def test_one_wave_never_decides_selection(knecht):
    selection = list(hypotheses(knecht.data, knecht.network, knecht.question))[3]
    verdict = judge(selection, knecht.chance, knecht.ladder, replace(knecht.dynamics, fits={}, behaviors={}))
    assert verdict.label == "undecided, not tested" and len(verdict.evidence) > 1
