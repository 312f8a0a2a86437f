"""The models of hidden structure in the shared comparison, tests, plots and command line."""

import json
import shlex

import numpy as np
import pytest
from hidden_networks import from_pairs, planted

import tiewise as tw
from tiewise.cli import main

MONKS = tw.datasets.load("sampson").wave(3)


def test_block_models_are_ranked_by_description_length():
    pairs = planted(1, 60, 3, 6, 0.85, directed=True)[0].pairs
    net = from_pairs(60, np.vstack([pairs, pairs[::2, ::-1]]), True)
    fits = {k: tw.blockmodel(net, k, seed=k) for k in (1, 3, 6)}
    assert tw.compare(fits).best == "3"
    assert [paper.split(",")[0] for paper in tw.compare(fits).references] == ["Peixoto"]
    assert fits[3].evidence == pytest.approx(fits[1].description_length - fits[3].description_length)
    with pytest.raises(tw.InputError, match="not comparable"):
        tw.compare(fits[1], tw.blockmodel(MONKS, seed=1))


def test_latent_models_are_ranked_by_waic_and_tested_against():
    fits = {formula: tw.latent(MONKS, formula, draws=800, seed=1) for formula in ("rreceiver", "euclidean(2)")}
    assert "The lowest WAIC is that of euclidean(2)" in repr(tw.compare(fits))
    assert [paper.split(",")[0] for paper in tw.compare(fits).references] == ["Watanabe"]
    flat, spatial = (tw.cug_test(MONKS, "transitivity", given=fit, draws=999, seed=1) for fit in fits.values())
    assert flat.p_greater < 0.05 < spatial.p_greater
    with pytest.raises(tw.InputError, match="share no criterion"):
        tw.compare(fits["rreceiver"], tw.blockmodel(MONKS, seed=1))


def test_the_command_line_gives_the_numbers_of_the_library(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        assert main(shlex.split(f"{line} --seed 1 --json")) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    monks = "fit --example sampson --wave 3"
    found = run(f"{monks} -m blockmodel --blocks 3 --by-node --rival transitivity --plot b.svg --save b.tw")
    assert list(found["membership"].values()) == list(tw.blockmodel(MONKS, 3, seed=1).membership)
    assert found["rival transitivity"]["n_blocks"] == 3
    assert {row["ties"] for row in run("simulate --load b.tw --count 2")["statistics"]} == {MONKS.n_ties}
    found = run(f"{monks} -m latent -f 'euclidean(2, 3)' --draws 400 --by-node --plot p.svg --plot trace=t.svg")
    assert found["coef"]["edges"] == tw.latent(MONKS, "euclidean(2, 3)", draws=400, seed=1).coef["edges"]
    assert "cluster" in (tmp_path / "p.svg").read_text()
    found = run("fit --example florentine -m autocorrelation -f 'wealth ~ priorates' --kind error --weights sum")
    fit = tw.autocorrelation(tw.datasets.load("florentine"), "wealth ~ priorates", kind="error", weights="sum")
    assert found["coef"]["rho"] == fit.coef["rho"]
