"""Each effect's contribution against the change in its defining formula."""

import numpy as np
import pandas as pd
import pytest
import saom_formulas as formulas
from hypothesis import example, given, settings
from hypothesis import strategies as st
from saom_catalogue import models
from saom_data import drifting_panel, in_layout, mixed_panel

import tiewise as tw
from tiewise.effects import EFFECTS
from tiewise.models.saom.simulation.simulator import Simulator
from tiewise.models.saom.specification import Specification

both_layouts = pytest.mark.parametrize("everyone", [True, False])


def surveyed(spec):
    """Return each term's contributions in the first wave, by ego and option; or for a rate effect, by ego."""
    first, found = spec.plans[0], {}
    simulator, nodes, egos = Simulator(first), np.arange(first.n_nodes), range(first.n_actors)
    for row, name in zip(first.dependents, spec.dependents, strict=True):
        for terms, program in [
            (slice(row.first_rate + 1, row.first_effect), (row.first_pace, row.first_op)),
            (slice(row.first_effect, row.end), (row.first_op, row.end_op)),
        ]:
            if not spec.terms[terms]:
                continue
            fixed = 0 if spec.terms[terms][0].use == "rate" else np.arange(3) if name in spec.behavior else None
            rows = simulator.survey(program, range(terms.start, terms.stop), egos)
            values = [each[:, simulator.places(nodes) if fixed is None else fixed] for each in rows]
            values = [each - each[:, 1:2] for each in values] if np.ndim(fixed) else values
            found |= dict(zip(spec.terms[terms], np.stack(values, axis=1), strict=True))
    return found


def choices(net, n):
    """Say which pairs can have a tie."""
    actors = np.arange(n) < (net.first_mode or net.n_nodes)
    return formulas.apart(np.outer(actors, ~actors if net.two_mode else actors)) > 0


def argument(value, spec, network, n):
    """Return an effect's argument as the formulas take it, for n nodes."""
    panels, actors = spec.data.panels, spec.data.actors
    if not isinstance(value, str):
        return value
    if value in panels:
        waves, open_pairs = [formulas.matrix(wave, n) for wave in panels[value]], choices(panels[value].wave(1), n)
        return formulas.Pairs(waves[0], None, waves, actors.n_nodes, open_pairs.any(axis=0).sum())
    first = panels[network or spec.data.modelled[0]].wave(1)
    if value in first.covariates:
        w = formulas.apart(np.asarray(first.covariates[value]))
        return formulas.Pairs(w, w - w[choices(first, n)].mean(), None, None, None)
    if value == "size":
        size = first.nodes[value].astype(float)
        return formulas.Trait((size - size.mean()).fillna(0).to_numpy(), None, None, None)
    columns = [wave.nodes[value] for wave in actors]
    waves = np.array([pd.factorize(x)[0] if value == "club" else x for x in columns], float)
    own = np.pad(waves[0], (0, n - actors.n_nodes))
    # A covariate's last wave counts for nothing.
    v = own - (waves if value in spec.behavior else waves[:-1]).mean()
    spanned = waves if value in spec.behavior else np.array([*waves[:-1], waves[0]])
    same = 1.0 * (v[:, None] == v)
    return formulas.Trait(v, formulas.similarity(v, spanned), same, own if value in spec.behavior else v)


def by_formula(term, spec):
    """Return a plain effect's contributions, and which of them can occur."""
    [factor], n = term.factors, spec.plans[0].n_nodes
    net, actors = spec.data.panels[factor.network or spec.data.modelled[0]].wave(1), slice(spec.plans[0].n_actors)
    x, arguments = formulas.matrix(net, n), [argument(value, spec, factor.network, n) for value in factor.arguments]
    z = None if term.of_network else argument(term.variable, spec, None, n)
    if term.use == "rate":
        return formulas.PACES[factor.name](x, z, *arguments)[actors], ...
    if term.of_network:
        return formulas.tie_gains(factor.name, x, *arguments, pairs=choices(net, n))[actors], choices(net, n)[actors]
    waves = np.array([wave.numbers(term.variable) for wave in spec.data.actors])
    return formulas.step_gains(factor.name, x, z.v, waves, *arguments)[actors], ...


def assert_follow_their_formulas(*model):
    """Return the names of the effects that were checked, in both layouts of alters."""
    specs = [in_layout(everyone, Specification, *model) for everyone in (True, False)]
    found = [surveyed(spec) for spec in specs]
    for term in found[0]:
        expected, shown = by_formula(term, specs[0])
        for values in found:
            np.testing.assert_allclose(values[term][shown], expected[shown], atol=1e-9, err_msg=term.label)
    return {term.factors[0].name for term in found[0]}


@pytest.mark.parametrize(("network", "kind"), [("friends", "directed"), ("talk", "undirected"), ("clubs", "two-mode")])
def test_every_effect_follows_its_formula(network, kind):
    panel = mixed_panel(10, m=4).pick([1, 2])
    cases = [model for other in [None, "advice", "visits"] for model in models(panel, network, other, forms=["{}"])]
    checked = set().union(*(assert_follow_their_formulas(*model) for model in cases))
    assert checked == {name for name, effect in EFFECTS.items() if kind in effect.on or not effect.on}


@settings(max_examples=5)
@given(n=st.integers(3, 9), seed=st.integers(0, 1000), ties=st.sampled_from([0.5, 2, 6]))
@example(n=4, seed=0, ties=0.5)  # an ego who is named, and names nobody
def test_structural_effects_follow_their_formulas_in_any_network(n, seed, ties):
    effects = [each for each in EFFECTS.values() if each.kind == "network" and "directed" in each.on]
    formula = " + ".join(each.name for each in effects if "'" not in each.usage)
    assert_follow_their_formulas(drifting_panel(n, seed, waves=2, ties=ties), f"{formula} + gwespFF(0.01)")


def test_ties_are_followed_alike_by_lists_and_by_bitsets_of_several_words():
    panel = mixed_panel(70, m=9).pick([1, 2])
    network = {
        "friends": "transTrip + cycle4 + from('clubs') + gwdspFF + sameXCycle4('club')",
        "clubs": "cycle4 + to('friends') + sharedTo('friends') + sameXCycle4('club')",
    }
    bits, lists = (surveyed(in_layout(everyone, Specification, panel, network)) for everyone in (True, False))
    for term, values in bits.items():
        np.testing.assert_allclose(values, lists[term], atol=1e-9, err_msg=term.label)


@both_layouts
def test_effects_combine(everyone):
    panel = drifting_panel(waves=4)
    network = "recip + transTrip + sameX('club') + egoX('grade') + altX('age') + X('street') + "
    network += "recip:sameX('club') + transTrip:egoX('grade') + creation(recip) + endow(altX('age')) + "
    network += "altX('age', centered=FALSE) + X('street', centered=FALSE) + recip:period(2)"
    behavior = "quad + avAlt + avSim + effFrom('age') + effFrom('age'):avSim + creation(quad) + endow(avAlt)"
    spec = in_layout(everyone, Specification, panel, network, {"drink": behavior})
    found, first = {term.label.removeprefix("drink: "): x for term, x in surveyed(spec).items()}, panel.wave(1)
    x, grades = formulas.matrix(first), np.array([wave.numbers("grade") for wave in panel])
    expected = {
        "egoX(grade)": formulas.by_ego(grades[0] - grades[:-1].mean()),
        "recip:sameX(club)": found["recip"] * found["sameX(club)"],
        "transTrip:egoX(grade)": found["transTrip"] * found["egoX(grade)"],
        "creation(recip)": x.T * (1 - x),
        "endow(altX(age))": found["altX(age)"] * x,
        "altX(age, centered=FALSE)": formulas.by_alter(first.numbers("age")),
        "X(street, centered=FALSE)": formulas.apart(first.covariates["street"]),
        "recip:period(2)": -x.T / 3,
        "effFrom(age):avSim": found["effFrom(age)"][:, 2:] * found["avSim"],
        "creation(quad)": found["quad"] * [0, 0, 1],
        "endow(avAlt)": found["avAlt"] * [1, 0, 0],
    }
    for label, values in expected.items():
        np.testing.assert_allclose(found[label], values, atol=1e-9, err_msg=label)


def test_a_behavior_stays_within_its_range():
    panel = drifting_panel()
    first, values = Specification(panel, "density", {"drink": "linear"}).plans[0], panel.wave(1).numbers("drink")
    row = first.dependents[1]
    found = [
        each[0, :3].tolist() for each in Simulator(first).survey((row.first_op, row.end_op), [row.permitted], range(20))
    ]
    assert found == [[value > 1, 1, value < 4] for value in values]


def test_a_large_network_lists_only_the_neighbourhood_and_still_counts_every_alter():
    spec = Specification(drifting_panel(800, waves=2), "density + recip + transTrip + sameX('club')", None, None)
    first = spec.plans[0]
    row = first.dependents[0]
    found = [values[0] for values in Simulator(first).survey((row.first_op, row.end_op), [row.permitted], range(800))]
    assert {each.sum() for each in found} == {800}
    assert np.mean([len(each) for each in found]) < 40


def test_every_effect_describes_itself():
    for effect in EFFECTS.values():
        assert effect.meaning.endswith(".")
        assert effect.usage.startswith(effect.name)
        assert effect.words.count("{}") <= len(effect.signature.parameters)


def test_the_parameter_whose_default_has_varied_is_printed():
    words = tw.SAOM.of(drifting_panel(waves=2), "outPopSqrt", coef={"rate 1": 1, "outPopSqrt": 0}).to_frame()["meaning"]
    assert "parameter 1" in words["outPopSqrt"]
