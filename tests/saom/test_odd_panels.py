"""Tiny and odd panels give a valid fit or an error that names the cause."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from saom_data import wave_of

import tiewise as tw

NETWORK = ["recip", "transTrip", "nbrDist2", "outActSqrt", "simX('z')", "sameX('x')", "endow(recip)", "outRate"]
BEHAVIOR = ["quad", "avSim", "totAlt", "effFrom('x')", "creation(linear)", "RateX('x')"]


@st.composite
def panels(draw):
    n, rng = draw(st.integers(1, 9)), np.random.default_rng(draw(st.integers(0, 10_000)))
    waves = []
    for _ in range(draw(st.integers(2, 3))):
        density, gaps = draw(st.sampled_from([0.3, 0.3, 0, 1])), draw(st.sampled_from([0, 0, 0.2, 1]))
        cells = 1.0 * (rng.random((n, n)) < density) + 10 * (rng.random((n, n)) < 0.05)
        cells[rng.random((n, n)) < gaps] = np.nan
        np.fill_diagonal(cells, 0)
        z = np.where(rng.random(n) < gaps, np.nan, rng.integers(3, size=n))
        waves.append(wave_of(cells, pd.DataFrame({"id": range(1, n + 1), "z": z, "x": np.arange(n) % 2})))
    return tw.Panel.from_waves(waves)


def outcome(function):
    try:
        return function()
    except tw.TiewiseError as error:
        assert len(str(error).split(". ")) >= 2, "a cause and a remedy"
        return None


@settings(max_examples=30)
@given(
    panels(), st.sets(st.sampled_from(NETWORK), max_size=2), st.none() | st.sets(st.sampled_from(BEHAVIOR), max_size=1)
)
def test_a_fit_is_valid_or_refused(panel, network, behavior):
    formulas = " + ".join(["density", *sorted(network)]), behavior and {"z": " + ".join(["linear", *behavior])}
    fit = outcome(lambda: tw.saom(panel, formulas[0], formulas[1] or None, seed=1, threads=1))
    if fit is not None:
        assert np.isfinite(fit.coef).all()
        assert (fit.se.dropna() > 0).all()
        assert fit.convergence < 0.25
        for result in map(outcome, [lambda: fit.gof(draws=19), lambda: fit.decompose(draws=40), fit.time_test]):
            assert "nan" not in repr(result).lower().split()
