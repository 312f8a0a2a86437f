"""Each kind of turn at a network against the exact transition probabilities of six free pairs."""

from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
import pytest
import saom_formulas as formulas
from saom_catalogue import models
from saom_data import drifting_panel, in_layout, mixed_panel
from scipy.linalg import expm
from scipy.special import expit
from scipy.stats import chisquare

import tiewise as tw
from tiewise.effects.algebra import DataKey, alter, ego
from tiewise.effects.variables import Ties
from tiewise.engine.random import stream
from tiewise.models.saom.simulation.simulator import Simulator
from tiewise.models.saom.specification import Specification

STATES, START, DRAWS = np.array(list(product([0, 1], repeat=6))), 0b100100, 30_000


class Tiny:
    """Four actors with undirected ties; or nine actors and three clubs, of whom only the first two may change."""

    def __init__(self, model_type, cap=None, stays=None):
        self.type, self.cap, self.stays, self.two_mode = model_type, cap, stays or {}, model_type == 1
        self.actors, self.n = (9, 12) if self.two_mode else (4, 4)
        self.free = np.array(list(product([0, 1], [9, 10, 11]) if self.two_mode else combinations(range(4), 2)))
        self.v = np.linspace(-1, 1, self.actors)
        closure = {"cycle4": 0.7, "inPop": -0.3} if self.two_mode else {"transTriads": 0.9, "inPop": -0.3}
        self.coef = {"rate 1": 0.7 if model_type > 3 else 1.5, "RateX(v)": 0.4, "density": 0.3, **closure}
        self.coef |= {"egoX(v)": 0.8, "endow(density)": 0.5}

    def matrix(self, state):
        x = np.zeros((self.n, self.n))
        x[tuple(self.free.T)] = state
        x[2:3, 9:11] = 1
        return x if self.two_mode else x + x.T

    def model(self):
        x, table = self.matrix(STATES[START]), pd.DataFrame({"id": range(self.actors), "v": self.v})
        if self.two_mode:
            held, cells = list(product(range(2, 9), "abc")), pd.DataFrame(x[:9, 9:], list(range(9)), list("abc"))
            marks = {"forced": held[:2], "impossible": held[2:]}
            table = pd.concat([table, pd.DataFrame({"id": list("abc")})])
            wave = tw.Network.from_matrix(cells, table, two_mode=True, **marks)
        else:
            wave = tw.Network.from_matrix(x, table, directed=False)
        panel, formula = tw.Panel.from_waves([wave, wave]), " + ".join(list(self.coef)[1:])
        panel = panel.with_stays(self.stays) if self.stays else panel
        return tw.SAOM.of(panel, formula, coef=self.coef, max_outdegree=self.cap, model_type=self.type)

    def flows(self, x, coef, there):
        """Return the intensity with which each pair changes."""
        v, free = np.pad(self.v, (0, self.n - self.actors)), self.matrix(1) > 0
        free[2:] &= not self.two_mode
        gain = coef["egoX(v)"] * v[:, None] + coef["endow(density)"] * x
        for name in {"density", "cycle4", "transTriads", "inPop"} & set(coef):
            gain = gain + coef[name] * formulas.tie_gains(name, x, *[1] * (name == "cycle4"), pairs=free)
        rates, room = coef["rate 1"] * np.exp(coef["RateX(v)"] * v), x.sum(axis=1) < (self.cap or 9)
        permitted = free & np.outer(there, there) & ((x > 0) | room[:, None] & (room | self.two_mode))
        if self.type <= 3:
            weights = permitted * np.exp(gain * (1 - 2 * x))
            flows = rates[:, None] * weights / (1 + weights.sum(axis=1, keepdims=True))
            flows *= np.where(x, 1, expit(gain.T)) if self.type == 3 else 1
        else:
            wanted = {4: expit(gain), 5: expit(gain) * expit(gain.T), 6: expit(gain + gain.T)}[self.type]
            flows = permitted * np.outer(rates, rates) * np.abs(wanted - x)
        return (flows + flows.T)[tuple(self.free.T)]

    def exact(self, coef):
        """Whoever is away has no ties."""
        chances, times = np.eye(64)[START], sorted({1, 2, *(t for stay in self.stays.values() for t in stay)})
        for first, last in pairwise(times):
            spans = [self.stays.get(i, (1, 2)) for i in range(self.n)]
            there, intensity = np.array([begin <= first < end for begin, end in spans]), np.zeros((64, 64))
            kept = STATES * there[self.free].all(axis=1) @ 2 ** np.arange(5, -1, -1)
            for k, state in enumerate(STATES):
                intensity[k, k ^ 2 ** np.arange(5, -1, -1)] = self.flows(self.matrix(state), coef, there)
            chances = np.bincount(kept, chances, 64) @ expm(
                (intensity - np.diag(intensity.sum(axis=1))) * (last - first)
            )
        return chances

    def simulated(self, everyone):
        """Return each simulation's position among the states, and its scores."""
        saom, bits = self.model(), np.zeros((self.n, self.n))
        bits[tuple(self.free.T)] = 2 ** np.arange(5, -1, -1)

        def state(scope):
            for i in range(3):
                scope.variables |= {DataKey("is", i): np.eye(self.n)[i], DataKey("bit", i): bits[i]}
            return [Ties(None).tie * ego(DataKey("is", i)) * alter(DataKey("bit", i)) for i in range(3)]

        plan = in_layout(everyone, saom.spec.plan, saom.spec.periods[0], state)
        draws = Simulator(replace(plan, masks=plan.unmasked().masks)).run(np.tile(saom.theta, (DRAWS, 1)), stream(1))
        return draws.statistics.sum(axis=1).astype(int), pd.DataFrame(draws.scores, columns=saom.coef.index)


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        *((number, {}) for number in range(1, 7)),
        *((number, {"cap": 2}) for number in (1, 3, 5)),
        *((number, {"stays": {2: (1, 1.7), 3: (1.4, 2)}}) for number in (2, 5)),
    ],
)
def test_transition_probabilities_and_their_derivatives(model_type, options):
    tiny = Tiny(model_type, **options)
    chances, ties = tiny.exact(tiny.coef), STATES @ np.arange(1, 7)
    steps = {"inPop": 1e-5, "RateX(v)": 1e-5, "rate 1": 1e-5 * tiny.coef["rate 1"]}  # a rate's score is by its log
    moved = {label: tiny.exact(tiny.coef | {label: tiny.coef[label] + step}) for label, step in steps.items()}
    cells = np.where(chances * DRAWS > 10, np.arange(64), chances.argmax())
    for everyone in (True, False):
        states, scores = tiny.simulated(everyone)
        found = np.bincount(states, minlength=64)
        assert not found[chances < 1e-12].any()
        assert chisquare(*(np.bincount(cells, x)[np.unique(cells)] for x in (found, chances * DRAWS))).pvalue > 0.001
        assert (scores.mean().abs() < 4 * scores.sem()).all()
        for label, after in moved.items():
            products = scores[label] * (ties[states] - chances @ ties)
            assert products.mean() == pytest.approx((after - chances) @ ties / 1e-5, abs=4 * products.sem())


@pytest.mark.parametrize("other", [None, "advice", "work", "visits"])
def test_a_meeting_weighs_every_effect_alike_in_both_layouts(other, monkeypatch):
    """With lists, only the pair's own counts are made. Meetings use the same random numbers either way."""
    monkeypatch.setattr("tiewise.models.saom.simulation.plan._SPARE_MEETINGS", 1.0)
    for model in models(mixed_panel(12, m=4).pick([1, 2]), "talk", other, forms=["{}"]):
        specs = [in_layout(everyone, Specification, *model, None, {"talk": 6}) for everyone in (True, False)]
        moves = specs[0].is_rate & [term.variable == "talk" for term in specs[0].terms]
        theta = np.tile(np.where(specs[0].is_rate & ~moves, -np.inf, 0.0), (2, 1))
        whole, listed = (Simulator(spec.plans[0]) for spec in specs)
        assert whole.plan.everyone and not listed.plan.everyone
        expected = whole.run(theta, stream(1)).scores
        assert expected.any()
        np.testing.assert_allclose(listed.run(theta, stream(1)).scores, expected, atol=1e-8)


def test_meetings_that_change_nothing_add_no_noise_to_the_score_of_the_rate():
    panel = drifting_panel(200, waves=2).symmetrise("either")
    model = tw.SAOM.of(panel, "density", coef={"rate 1": 0.4, "density": -4}, model_type=4)
    scores = Simulator(model.spec.plans[0]).run(np.tile(model.theta, (100, 1)), stream(1)).scores
    assert scores[:, 0].var() < 4 * (200 * 0.4) ** 2 / 5  # a count of the meetings would have five times as much
