"""Verdicts on networks of known truth. The long run is ``python -m verification.verdicts``."""

import json
import math

import numpy as np
import pytest
from known_truth import GENERATORS, verdicts
from scipy.stats import pearsonr
from shared_data import shared

import tiewise as tw
from tiewise.workflow.effort import Effort
from tiewise.workflow.specification import supple_closure


@pytest.mark.parametrize("name", ["active_group", "popular_score", "sociable_actors", "shared_office", "near_desks"])
def test_confounding_seldom_gives_a_finding(name):
    """A model without actors' degrees, controls and covariates finds one of these in nearly every network."""
    wrong = 0
    for seed in range(4):
        net, asked, truth = GENERATORS[name](seed)
        found = verdicts(net, asked, seed, threads=None)[1]
        assert all(each.test for each in found.values())
        wrong += any(x.outcome != "undecided" for key, x in found.items() if any(word in key for word in truth))
    assert wrong <= 1


def test_real_effects_are_found_in_a_network_that_no_ergm_made():
    net, asked, _ = GENERATORS["closing_turns"](1)
    outcomes = [each.outcome for each in verdicts(net, asked, 1, threads=None)[1].values()]
    assert outcomes[:3] == ["undecided", "supported", "supported"]


def test_hidden_circles_are_named_as_a_rival_unless_they_are_recorded():
    net, asked, _ = GENERATORS["hidden_circles"](1)
    assert verdicts(net, asked, 1)[1]["transitivity"].rivals == ("hidden groups",)
    found = verdicts(net.with_attributes(circle=np.arange(60) % 4), asked | {"controls": "circle"}, 1)[1]
    assert (found["transitivity"].outcome, found["transitivity"].rivals) == ("undecided", ())


def test_groups_missing_ties_and_missing_values_go_together():
    net, asked, _ = GENERATORS["gappy_classes"](2)
    study = tw.study(net, **asked, draws=99, seed=1)
    lacking = net.labels[net.nodes[["sex", "route"]].isna().any(axis=1)]
    assert list(study.incomplete) == list(lacking) and f"{len(lacking)} actors of 66" in " ".join(str(study).split())
    assert study.model.network.n_nodes == 66 and study.model.coef["nodematch.route"] > 0.8
    assert list(study.verdicts) == ["homophily: sex", "reciprocity", "transitivity", "popularity"]
    known = net.drop(lacking)
    assert study.model.observed["nodematch.sex"] == tw.statistics(known, "nodematch('sex')").iloc[0]
    draw = study.model.sample(seed=1)[0]
    for side in (0, 1):
        assert np.array_equal(*(np.bincount(x.pairs[:, side], minlength=66) for x in (net, draw)))
    assert not set(map(tuple, draw.pairs)) & set(map(tuple, net.missing))


def test_a_missing_number_counts_for_no_pair():
    net, asked, _ = GENERATORS["popular_score"](1)
    gappy = net.with_attributes(score=net.nodes["score"].iloc[4:])
    decided = verdicts(gappy, asked, 1)[0]
    known = tw.statistics(net.drop(net.labels[:4]), "absdiff('score')").iloc[0]
    assert decided.search.deciding.fit.observed.iloc[0] == pytest.approx(known)


def test_two_modes():
    net, asked, _ = GENERATORS["clubs"](1)
    study = tw.study(net, **asked, draws=99, seed=1)
    assert [each.test for each in study.verdicts.values()] == ["Wald"] * 3
    assert study.model.constraints == "degrees" and "b1nodematch.sex" in study.model.coef


def test_units_and_threads_change_no_verdict():
    net, asked, _ = GENERATORS["near_desks"](1)
    metres = net.with_covariates(distance=net.covariates["distance"] / 1000 + 52)
    first, again, other = (verdicts(x, asked, 1, threads)[1] for x, threads in [(net, 1), (net, 2), (metres, 1)])
    for name, each in first.items():
        assert each.p_value == again[name].p_value
        assert math.log(other[name].odds_ratio) == pytest.approx(
            math.log(each.odds_ratio), abs=0.1 * math.log(each.high / each.low)
        )


def test_a_hypothesis_that_a_control_determines_is_not_tested():
    net, _, _ = GENERATORS["shared_office"](1)
    floor = net.nodes["office"].str.upper()
    found = verdicts(net.with_attributes(floor=floor), {"same": ["floor", "rank"], "controls": "office"}, 1)[1]
    assert found["homophily: floor"].label == "undecided, not tested" and "office" in found["homophily: floor"].finding
    assert found["homophily: rank"].test == "Wald"


def test_the_kinds_of_actor_who_draw_more_ties_are_reported():
    net, asked, _ = GENERATORS["popular_score"](1)
    activity = tw.study(net, **asked, draws=99, seed=1).activity
    received = np.bincount(net.pairs[:, 1], minlength=50)
    rows = activity.table.set_index("ties")
    assert rows.loc["received", "p"] == pytest.approx(pearsonr(received, net.nodes["score"]).pvalue)
    assert len(activity.findings) == 1 and "draw more ties" in activity.findings[0]


@pytest.mark.parametrize("name", ["office", "knecht_wave3", "insna"])
def test_the_model_of_a_real_network_passes_an_outside_judge(name):
    pytest.importorskip("igraph", reason="the judge needs igraph, from the dev extra")
    from outside_judge import misfits

    case = next(x for x in json.loads(shared("reference/corpus.json").read_text()) if x["data"] == name)
    net = tw.read(shared(f"data/{name}/edges.csv"), nodes=shared(f"data/{name}/nodes.csv"), directed=case["directed"])
    tried = verdicts(net, case, 1, threads=None)[0].search
    assert not tried.models["Model 1"].fits
    assert misfits(net, tried.deciding.fit.sample(200, seed=1)) == []
    assert tried.to_frame()["decides"].sum() == 1


def test_popularity_is_tested_where_a_category_has_no_tie_inside():
    net, asked, _ = GENERATORS["active_group"](46)
    assert not (net.node_table["group"].to_numpy()[net.pairs] == "b").all(axis=1).any()
    assert verdicts(net, asked, 1)[1]["popularity"].test == "Wald"


def test_a_search_that_affords_one_model_gives_the_first_partner_its_own_weight(monkeypatch):
    """Triangles that seldom share a tie: a model with one term of closure puts far too many ties in several."""
    rng = np.random.default_rng(1)
    pairs, triples = rng.integers(400, size=(400, 2)), rng.integers(400, size=(80, 3))
    ties = np.vstack([pairs, triples[:, :2], triples[:, 1:], triples[:, ::2]])
    net = tw.Network.empty(400, directed=False).with_pairs(np.unique(np.sort(ties[np.diff(ties)[:, 0] != 0]), axis=0))
    monkeypatch.setattr(Effort, "affords_one_model", True)
    study = tw.study(net, seed=1, draws=99)
    assert study.candidates["formula"].iloc[0] == "gwesp(0, fixed=TRUE) + gwesp(log(2), fixed=TRUE)"
    assert study.candidates["fits"].iloc[0]
    assert study.to_frame()["outcome"].to_dict() == {"transitivity": "supported", "popularity": "undecided"}
    assert len(supple_closure(net.with_pairs(np.array([[0, 1], [0, 2], [1, 2], [2, 3]])), 0.5)) == 1
