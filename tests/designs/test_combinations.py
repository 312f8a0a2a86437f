"""Designs combine, and every fit can be drawn from, checked, interpreted, saved and loaded."""

import numpy as np
import pytest
from real_designs import load

import tiewise as tw

WAVES = tw.datasets.load("sampson")
MONKS = WAVES.wave(3)
SILENT = MONKS.mark(nonrespondents=["Basil"])
GAPPY = SILENT.with_attributes(group=MONKS.nodes["group"].drop(["Basil", "Peter"]))
CLOSURE = "edges + mutual + nodematch('group') + transitiveties"

FITS = {
    "missing, capped and curved": lambda: tw.ergm(
        SILENT, "edges + mutual + gwesp(0.5) + twopath", constraints="bd(maxout=5)", seed=1
    ),
    "groups, missing and blocks": lambda: tw.ergm(
        [WAVES.wave(1).drop(["Hugh"]), SILENT],
        "N(~edges, lm=~n) + N(~mutual + transitiveties)",
        constraints="blocks('group', levels2=2)",
        seed=1,
    ),
    "two modes, groups and an offset": lambda: tw.ergm(
        [load("media"), load("media").drop(["s01"])],
        "edges + offset(b1star(2)) + b2degree(1)",
        offset_coef=-0.1,
        seed=1,
    ),
    "waves with a missing last one": lambda: tw.ergm(
        tw.Panel.from_waves([WAVES.wave(1), WAVES.wave(2), SILENT]), f"Form(~{CLOSURE}) + Persist(~edges)", seed=1
    ),
    "imputed and missing": lambda: tw.impute(GAPPY, count=2, seed=1).fit(tw.ergm, CLOSURE),
    "alaam": lambda: tw.alaam(MONKS, "cloisterville", "density + contagion", seed=1),
    "imputed alaam": lambda: tw.impute(MONKS.with_attributes(x=[np.nan, *range(17)]), count=2, seed=1).fit(
        tw.alaam, "cloisterville", "density + nodecov('x')"
    ),
}


@pytest.mark.parametrize("design", FITS)
def test_a_fit_does_everything_also_after_saving(design, tmp_path):
    fit = FITS[design]()
    tw.save(fit, tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert repr(loaded) == repr(fit)
    assert loaded.odds_ratios().equals(fit.odds_ratios())
    for ours, again in zip(fit.sample(2, seed=1), loaded.sample(2, seed=1), strict=True):
        assert ours.ties.equals(again.ties)
        assert ours.nodes.equals(again.nodes)
    outside = tw.gof(loaded, draws=40, seed=1)["model"].outside()
    assert all(label.startswith("offset") for label in outside.index)


def test_tests_comparisons_and_imputations_are_saved(tmp_path):
    small, large = tw.ergm(MONKS, "edges"), tw.ergm(MONKS, "edges + mutual")
    results = [large.wald_test("mutual"), tw.compare(small, large), tw.impute(GAPPY, count=2, seed=1)]
    tw.save(results, tmp_path / "all.tiewise")
    for result, loaded in zip(results, tw.load(tmp_path / "all.tiewise"), strict=True):
        assert tw.render(loaded, "json") == tw.render(result, "json")
