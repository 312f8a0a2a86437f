"""Effects have no estimate where some kind of tie was never observed, and have one where it was observed once."""

import numpy as np
import pytest
from saom_data import drifting_panel

import tiewise as tw

MIXING = "egoX('side') + altX('side') + "


def thinned(panel, side, kind, left):
    """Of the ties of a kind, leave so many at each wave."""
    chosen = [kind(*side[wave.pairs].T) for wave in panel]
    waves = [
        wave.with_pairs(wave.pairs[~x | (x.cumsum() <= k)]) for wave, x, k in zip(panel, chosen, left, strict=True)
    ]
    return tw.Panel.from_waves(waves).with_attributes(side=side)


def fitted(panel, effects, seed):
    return tw.saom(panel, "density + recip + " + effects, seed=seed, threads=1)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 165, 263, 265])
@pytest.mark.parametrize("alike", ["sameX", "simX"])
def test_no_tie_goes_from_one_category_to_the_other(alike, seed):
    """The last three seeds are rare paths: the search runs on until its equations are singular, or stops early."""
    cut = drifting_panel(24, seed % 40, waves=2, ties=5), np.arange(24) % 2, np.less
    with pytest.raises(tw.EstimationError, match=rf"{alike}\(side\)'.* diverges") as raised:
        fitted(thinned(*cut, (0, 0)), f"{MIXING}{alike}('side')", seed)
    assert "recip" not in raised.value.terms
    assert fitted(thinned(*cut, (1, 1)), f"{MIXING}{alike}('side')", seed).se.notna().all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (3e-3, 1e-5), (1e7, 1e5)])
@pytest.mark.parametrize(("effect", "end"), [("egoX", 0), ("altX", 1)])
def test_two_actors_name_nobody_or_are_named_by_nobody(effect, end, origin, unit, seed):
    side = origin + unit * (np.arange(60) < 2)
    cut = drifting_panel(60, seed, waves=2, ties=5), side, lambda *ends: ends[end] > origin
    with pytest.raises(tw.EstimationError, match=rf"{effect}\(side\)' diverges") as raised:
        fitted(thinned(*cut, (0, 0)), f"{effect}('side')", seed)
    assert "recip" not in raised.value.terms
    assert fitted(thinned(*cut, (1, 1)), f"{effect}('side')", seed).se.iloc[-1] * unit < 3


@pytest.mark.parametrize("seed", range(6))
def test_the_only_crossing_tie_is_dropped(seed):
    """Its sender may get no turn, so the count stays above its target at any value of the effects."""
    panel = thinned(drifting_panel(30, seed, waves=2, ties=5), np.arange(30) % 2, np.less, (1, 0))
    with pytest.raises(tw.EstimationError, match=r"diverges|did not converge") as raised:
        fitted(panel, f"{MIXING}simX('side')", seed)
    assert "recip" not in raised.value.terms
