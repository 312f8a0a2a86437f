"""Every term's labels and values against those that statnet recorded."""

import json
from pathlib import Path

import pytest
from real_designs import load

import tiewise as tw

RECORDED = json.loads(Path(__file__).with_name("statnet_statistics.json").read_text())["statistics"]


@pytest.mark.parametrize(("data", "formula"), [(data, formula) for data in RECORDED for formula in RECORDED[data]])
def test_statistics_equal_statnets(data, formula):
    ours, theirs = tw.statistics(load(data), formula), RECORDED[data][formula]
    assert list(ours.index) == list(theirs)
    assert ours.to_dict() == pytest.approx(theirs, abs=1e-8)
