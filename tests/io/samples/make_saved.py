"""Write a saved file that holds one result of every kind: ``python tests/io/samples/make_saved.py [NAME]``.

The tests load every .tiewise file in this folder. Before a release, replace the last one. After it, keep that file
as it is and write another, so that what users have saved is known to load still.
"""

import sys
from pathlib import Path

import numpy as np

import tiewise as tw
from tiewise.io.saved.kinds import field_names
from tiewise.models.checkpoint import Checkpoint


def every_kind():
    families, monks = tw.datasets.load("florentine_marriage"), tw.datasets.load("sampson")
    rng = np.random.default_rng(1)
    rich = families.with_attributes(rich=families.nodes["wealth"] > 40, gappy=[np.nan, *range(15)])
    small, large = (tw.ergm(families, formula) for formula in ("edges", "edges + nodecov('wealth')"))
    yield tw.ergm(families, "edges + gwesp(0.25, fixed=TRUE)", seed=1)
    yield from (tw.compare(small, large), tw.table(small, large), large.wald_test("edges"))
    yield tw.meta_analysis([tw.ergm(wave, "edges + mutual") for wave in monks])
    yield from (tw.ERGM(families, "edges", [-2]), Checkpoint("made up", 1, [("(0,)", [(np.ones(2), families.pairs)])]))
    yield from (tw.ergm(monks, "Form(edges) + Persist(edges)"), tw.alaam(rich, "rich", "density + activity", seed=1))
    imputed = tw.impute(rich, "gappy", count=2, seed=1)
    yield from (imputed, imputed.fit(tw.logit, "edges + nodecov('gappy')"))
    yield from (tw.mixing(rich, "rich"), tw.qap(rich, "edges + nodematch('rich')", draws=19, seed=1))
    yield tw.cug_test(families, "edges + triangle", given="density", draws=19, seed=1)
    for model in (tw.Bernoulli, tw.FixedTies, tw.Configuration, tw.StubMatching):
        yield model.fit(families)
    yield from (tw.FixedDyads.fit(monks.wave(1)), tw.StubMatching([2, 2, 1, 1]).sample(seed=1)[0])
    world = tw.SmallWorld(20, 4, 0.1)
    yield from (world, tw.SmallWorld.curve(20, 4, seed=1), tw.SmallWorld.indices(world.sample(seed=1)[0], seed=1))

    yield from over_time(rng)


def over_time(rng, n=24):
    """Made-up waves in which a few ties and moods change at random."""
    cells, moods, waves = rng.random((n, n)) < 0.1, rng.integers(1, 5, n), []
    for _ in range(3):
        waves.append(tw.Network.from_matrix(cells, directed=True).with_attributes(mood=moods))
        cells = np.where(cells, rng.random((n, n)) < 0.75, rng.random((n, n)) < 0.03 + 0.2 * cells.T)
        moods = np.clip(moods + rng.choice([-1, 0, 0, 1], n), 1, 4)
    panel = tw.Panel.from_waves(waves)
    fit = tw.saom(panel, "density + recip + simX('mood')", {"mood": "linear + quad + avAlt"}, seed=1)
    yield from (fit.selection_table("mood"), fit.score_test("cycle3", seed=1), fit.time_test(seed=1))
    yield from (fit, fit.decompose("mood", draws=50, seed=1))
    yield tw.SAOM.of(panel, "density", coef={"rate 1": 2, "rate 2": 2, "density": -1})
    yield tw.study(panel, behavior="mood", draws=99, seed=1)


def thin(value):
    """Cut long runs of draws short, in place, to keep the file small."""
    for name in field_names(type(value)) or ():
        part = getattr(value, name)
        if name in ("draws", "trace") and isinstance(part, np.ndarray):
            object.__setattr__(value, name, part[:, :10] if name == "trace" else part[:10])
        thin(part)
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        thin(part)
    return value


if __name__ == "__main__":
    tw.save(thin(list(every_kind())), Path(__file__).with_name(f"{(sys.argv[1:] or ['version1'])[0]}.tiewise"))
