"""Fitting: what a user gets, and what a user is told when there is no estimate."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from saom_data import KNOWN_BEHAVIOR, KNOWN_COEF, KNOWN_NETWORK, drifting_panel, known_fit, known_panel

import tiewise as tw
from tiewise.engine import progress
from tiewise.engine.work import Runner
from tiewise.errors import BudgetError
from tiewise.estimation.moments.search import RootSearch
from tiewise.models.checkpoint import Journal
from tiewise.models.saom.data.transitions import degrees
from tiewise.models.saom.sampler import PeriodSampler
from tiewise.models.saom.simulation import ministeps
from tiewise.models.saom.start import parameter_space
from tiewise.network.pairs import without

SMALL = drifting_panel(14, waves=2)


def test_known_parameters_are_recovered():
    fit = known_fit()
    assert list(fit.coef.index) == list(KNOWN_COEF)
    assert ((fit.coef - pd.Series(KNOWN_COEF)).abs() < 3 * fit.se).all()
    assert fit.p_values.isna().equals(fit.roles == "rate")
    limits = fit.conf_int()
    assert limits.loc["recip"].mean() == pytest.approx(fit.coef["recip"])
    assert np.log(limits.loc["rate 1"] / fit.coef["rate 1"]).to_numpy() == pytest.approx(
        np.array([-1.96, 1.96]) * fit.se["rate 1"] / fit.coef["rate 1"], rel=1e-4
    )
    assert fit.selection_effects() == ["simX(drink)"]
    assert fit.influence_effects("drink") == ["drink: avAlt"]
    assert "Converged" in repr(fit)


class Distant(ThreadPoolExecutor):
    """Hands each unit over by pickle, as an executor of other processes does."""

    def submit(self, *unit):
        return super().submit(*pickle.loads(pickle.dumps(unit)))


def test_simulations_and_questions_travel_to_workers_and_compile_nothing_more():
    fit = known_fit()
    with Distant(2) as pool:
        assert fit.decompose(draws=40, executor=pool).parts.equals(fit.decompose(draws=40).parts)
        assert fit.gof(draws=19, seed=1, executor=pool).p_values.equals(fit.gof(draws=19, seed=1).p_values)
        assert repr(fit.simulate(seed=1, executor=pool)) == repr(fit.simulate(seed=1))
    assert len(ministeps.simulate.signatures) == 1


def test_the_seed_decides_the_result_wherever_it_runs():
    with Distant(3) as pool:
        fits = [tw.saom(SMALL, seed=4, **where) for where in ({"threads": 1}, {"threads": 3}, {"executor": pool})]
    for other in fits[1:]:
        assert other.coef.equals(fits[0].coef)
        assert other.cov.equals(fits[0].cov)


def test_monte_carlo_errors_match_the_spread_over_seeds():
    fits = [tw.saom(SMALL, seed=seed, threads=1) for seed in range(30)]
    ratios = pd.DataFrame([fit.coef for fit in fits]).std() / pd.DataFrame([fit.mc_error for fit in fits]).mean()
    assert ratios.between(0.6, 1.4).all()


def test_many_groups_take_about_as_many_simulations_as_a_few():
    few, many = (tw.saom(tw.Panel.stack([SMALL] * count), seed=1, threads=1) for count in (8, 64))
    assert many.n_simulations < 1.4 * few.n_simulations
    assert (many.mc_error < 0.06 * many.se).all() and many.t_ratios.abs().max() < 0.1
    assert many.coef["recip"] == pytest.approx(few.coef["recip"], abs=0.2 * few.se["recip"])


def test_rates_that_fail_the_check_are_repaired_without_simulating_the_other_groups():
    fit = tw.saom(tw.Panel.stack([SMALL] * 8), seed=1, threads=1)
    sampler = PeriodSampler(fit.spec, Journal(1), Runner(1))
    search = RootSearch(parameter_space(fit.spec), sampler, fit.free)
    astray = fit.theta + 0.08 * (np.arange(10) == 2)
    blocks, fresh = sampler.draw(astray, 1000), search._simulate(astray, 1000)
    theta, checked = search._repair(blocks, astray, fresh)
    assert fresh.t_ratios[2] > 0.1 > np.abs(checked.t_ratios).max()
    assert list(np.flatnonzero(theta != astray)) == [2]
    assert theta[2] == pytest.approx(fit.theta[2], abs=0.03)
    assert checked.moments.theta == pytest.approx(theta)
    assert np.delete(checked.deviation[:8], 2) == pytest.approx(np.delete(fresh.deviation[:8], 2))
    assert (sampler.total, checked.moments.size) == (2125, 1000)


def test_the_units_of_a_covariate_change_only_its_coefficient():
    scaled = SMALL.with_attributes(age=SMALL.wave(1).numbers("age") * 1e6)
    plain, large = (tw.saom(panel, "density + recip + altX('age')", seed=1) for panel in (SMALL, scaled))
    assert (large.coef * [1, 1, 1, 1e6]).to_numpy() == pytest.approx(plain.coef.to_numpy(), rel=1e-6)
    assert (large.se * [1, 1, 1, 1e6]).to_numpy() == pytest.approx(plain.se.to_numpy(), rel=1e-6)


def test_a_fixed_coefficient_is_held_and_has_no_standard_error():
    fit = tw.saom(SMALL, "density + recip + sameX('club')", fixed={"sameX('club')": 0.5, "rate 1": 3}, seed=1)
    assert list(fit.coef[["rate 1", "sameX(club)"]]) == [3, 0.5]
    assert list(fit.se.notna()) == list(fit.t_ratios.notna()) == [False, True, True, False]


def test_a_period_without_change_is_reported_and_the_rest_is_fitted():
    fit = tw.saom(SMALL.pick([1, 1, 2]), seed=1)
    assert fit.coef["rate 1"] == 0
    assert "In period 1, the network did not change" in fit.notes[0]
    alone = tw.saom(SMALL, seed=2)
    assert (np.abs(fit.coef[1:].to_numpy() - alone.coef) < 0.25 * alone.se).all()


def test_what_only_grew_only_grows():
    panel = drifting_panel(seed=4, growing=True)
    fit = tw.saom(panel, behavior={"drink": "linear + quad"}, seed=1)
    assert list(fit.coef.index[fit.se.isna()]) == ["density", "drink: linear"]
    [last], before = fit.sample(seed=1), panel.wave(2)
    assert set(map(tuple, before.pairs)) < set(map(tuple, last.pairs))
    assert (last.numbers("drink") >= before.numbers("drink")).all()


def test_groups_share_effects_and_keep_their_rates():
    still, other = SMALL.pick([1, 1]), drifting_panel(18, 2, waves=2)
    stacked = tw.Panel.stack({"a": SMALL, "b": other, "c": still})
    shuffled = stacked.subset(np.random.default_rng(1).permutation(stacked.labels.to_numpy()))
    fit = tw.saom(shuffled, seed=1)
    assert list(fit.coef.index) == ["rate 1 (group a)", "rate 1 (group b)", "rate 1 (group c)", "density", "recip"]
    assert fit.targets["density"] == stacked.wave(2).n_ties
    assert fit.coef["rate 1 (group c)"] == 0
    [last] = fit.sample(seed=1)
    assert not np.diff(last.group_codes[last.pairs]).any()


def test_one_group_with_boundless_change_does_not_stop_the_others():
    before = drifting_panel(12, 3, ties=5).wave(1)
    flipped = 1 - tw.export(before, "numpy") - np.eye(12)
    turned = tw.Panel.from_waves([before, before.with_pairs(np.argwhere(flipped)[::2])])
    parts = {name: drifting_panel(14, seed, waves=2) for seed, name in enumerate("abc")}
    fit = tw.saom(tw.Panel.stack({**parts, "odd": turned}), seed=1)
    assert list(fit.coef.index[fit.se.isna()]) == ["rate 1 (group odd)"]
    assert "rate 1 (group odd)" in fit.notes[-1]
    with pytest.raises(tw.EstimationError, match=r"'rate 1' diverges.*fixed=\{'rate 1': \d+\}"):
        tw.saom(turned, "density", seed=1)


def adopting(seed, *counts):
    waves = zip(drifting_panel(14, seed, waves=len(counts)), counts, strict=True)
    return tw.Panel.from_waves([wave.with_attributes(began=1 * (np.arange(14) < count)) for wave, count in waves])


@pytest.mark.parametrize("left", [1, 6])
def test_a_rate_has_no_estimate_where_everyone_adopts_or_has_adopted(left):
    panel, model = adopting(0, 3, 14 - left, 14, 14), {"behavior": {"began": "linear"}, "seed": 1, "threads": 1}
    with pytest.raises(tw.EstimationError, match=r"'began: rate 2' diverges.*fixed=\{'began: rate 2': [1-9]\d\}"):
        tw.saom(panel, "density", **model)
    fit = tw.saom(panel, "density", fixed={"began: rate 2": 20}, **model)
    assert "In period 3, began could rise no further, so its rate there has no estimate" in " ".join(fit.notes)
    assert fit.conf_int().loc["began: rate 3"].isna().all()
    classes = {"a": adopting(1, 3, 8), "b": adopting(2, 4, 7), "all": adopting(3, 14 - left, 14)}
    shared = tw.saom(tw.Panel.stack(classes | {"none": adopting(4, 0, 0)}), "density", **model)
    assert "In period 1 (group none), began did not change, so its rate there is 0." in shared.notes
    assert "No finite rate explains the change for 'began: rate 1 (group all)'" in shared.notes[-1]
    assert shared.coef["began: rate 1 (group a)"] == pytest.approx(-2 * np.log(6 / 11), abs=0.06)  # half of turns rise


def test_a_batch_stays_bounded_where_noise_makes_the_equations_singular():
    fit = tw.saom(SMALL, seed=1)
    search = RootSearch(parameter_space(fit.spec), PeriodSampler(fit.spec, Journal(1), Runner(1)), fit.free)
    equations = search._simulate(fit.theta, 300)
    equations.__dict__["cov"] = equations.cov * 1e-6
    assert search._estimating_size(equations) == search._confirming_size(equations) == 6000


def test_simulated_panels_keep_to_the_cap_and_to_the_masks():
    panel = drifting_panel(seed=2, untidy=True)
    cap = int(max(degrees(wave.pairs, 20, "outdegree").max() for wave in panel))
    coef = {"rate 1": 9, "rate 2": 9, "density": 2, "drink: rate 1": 5, "drink: rate 2": 5, "drink: linear": 2}
    model = tw.SAOM.of(panel, "density", {"drink": "linear"}, coef=coef, max_outdegree=cap)
    for simulated in model.simulate(5, seed=1):
        assert simulated.wave(1) is panel.wave(1)
        for wave, observed in zip(simulated.waves[1:], panel.waves[1:], strict=True):
            ties = set(map(tuple, wave.pairs))
            assert degrees(without(wave.pairs, observed.forced), 20, "outdegree").max() == cap
            assert set(map(tuple, observed.forced)) <= ties
            assert not ties & set(map(tuple, observed.impossible))
            assert not np.isin(wave.pairs, observed.absent).any()
            assert wave.nodes["drink"][observed.present].between(1, 4).all()


def test_a_fit_survives_saving(tmp_path):
    fit = known_fit()
    results = [fit, fit.selection_table(), fit.score_test("cycle3"), fit.decompose(draws=40)]
    tw.save(results, tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert list(map(repr, loaded)) == list(map(repr, results))
    assert np.array_equal(loaded[0].sample(seed=1)[0].pairs, fit.sample(seed=1)[0].pairs)


def test_a_fit_stops_when_its_time_is_up():
    with pytest.raises(BudgetError), progress.budget(0):
        tw.saom(known_panel(), KNOWN_NETWORK, KNOWN_BEHAVIOR)


def without_returned_ties(panel):
    last = panel.wave(2)
    return replace(panel, waves=(panel.wave(1), last.with_pairs(last.pairs[last.pairs[:, 0] < last.pairs[:, 1]])))


@pytest.mark.parametrize(
    ("panel", "network", "behavior", "message"),
    [
        (SMALL.pick([1, 1]), "density", None, "no observed change in the network"),
        (SMALL.with_attributes(one=[1] * 14), "density + altX('one')", None, r"'altX\(one\)' makes no difference"),
        (SMALL.with_attributes(one=[1] * 14), "density + sameX('one')", None, r"'density', 'sameX\(one\)' are coll"),
        (SMALL, "density + recip + creation(recip) + endow(recip)", None, "collinear.*Remove one"),
        (without_returned_ties(SMALL), "density + recip", None, "'recip' diverges.*score_test"),
    ],
)
def test_a_model_without_an_estimate_says_why(panel, network, behavior, message):
    with pytest.raises(tw.EstimationError, match=message):
        tw.saom(panel, network, behavior, seed=1)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("density + transtrip", "Did you mean 'transTrip'"),
        ("density + simX('agee')", "Did you mean 'age'"),
        ("density + simX", r"Write it as simX\('x'\)"),
        ("density + X('stret')", "Did you mean 'street'"),
        ("density + avAlt", "behavior effect"),
        ("density + recip + recip", "twice"),
        ("density + recip:transTrip", "cannot interact"),
        ("density + outRate:recip", "rate effect"),
        ("density + endow(nbrDist2)", "has no statistic"),
        ("density + gwespFF(-1)", "decay must be"),
        ("density + outTrunc(0.5)", "whole number"),
        ("density + recip(type='new')", "type must be"),
    ],
)
def test_a_mistake_in_a_formula_is_explained(network, message):
    with pytest.raises(tw.FormulaError, match=message):
        tw.saom(SMALL, network)


@pytest.mark.parametrize(
    ("panel", "options", "message"),
    [
        (SMALL.wave(1), {}, "needs a Panel"),
        (SMALL.pick([1]), {}, "two or more waves"),
        (SMALL, {"model_type": 3}, "for undirected networks"),
        (SMALL, {"behavior": {"age": "linear"}}, "constant"),
        (SMALL, {"behavior": "drink"}, "must map"),
        (SMALL, {"network": "density + altX('club')"}, "finite numbers"),
        (SMALL, {"max_outdegree": 1}, "send more than"),
        (SMALL, {"fixed": {"recp": 1}}, "Did you mean 'recip'"),
        (SMALL, {"fixed": {"rate 1": -1}}, "must be a number from 0"),
        (SMALL, {"fixed": {"rate 1": 1, "density": 0, "recip": 0}}, "nothing to estimate"),
    ],
)
def test_unusable_input_is_refused(panel, options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.saom(panel, **options)


@pytest.mark.parametrize(("factor", "message"), [(0.5, "whole numbers"), (1000, "past the limit")])
def test_a_behavior_must_move_in_few_whole_steps(factor, message):
    panel = tw.Panel.from_waves([wave.with_attributes(drink=wave.numbers("drink") * factor) for wave in SMALL])
    with pytest.raises(tw.InputError, match=message):
        tw.saom(panel, behavior={"drink": "linear"})
