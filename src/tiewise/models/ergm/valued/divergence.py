"""Whether the weights of a model of counts have a finite sum (Krivitsky, 2012, section 3.2).

Let the values of some pairs grow together. Each statistic then grows as a known power, and the fastest of them whose
coefficients do not cancel must pull the weight down. A set of pairs for which none does proves that the sum diverges.
Single pairs settle the question for independent terms. For others, chains that run away catch what these sets miss.
"""

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.errors import DegenerateModelError
from tiewise.models.ergm.valued.changes import at_every_step
from tiewise.models.ergm.valued.sampler import ValuedSampler
from tiewise.models.ergm.valued.terms import FACTORIAL
from tiewise.network import pairs as sets

_PROBE = 2
"""The least value at which no growing form is 0."""


def divergence(sampler: ValuedSampler, theta: Vector) -> DegenerateModelError | None:
    """Return the error that says why the model is no distribution at these coefficients, if it is none."""
    design, space, reference = sampler.design, sampler.space, sampler.margins.reference
    if reference.high is not None or sampler.size_is_fixed:
        return None
    growths, none = np.array([role.growth for role in design.roles]), sampler.ties[:0]
    singles = sets.orient(
        np.concatenate([space.strata.examples[space.sizes > 0], sampler.start[:, :2]]), space.net.directed
    )
    singles = at_every_step(singles, [_PROBE])
    shapes = [at_every_step(x, [_PROBE]) for x in _shapes(sampler) if len(x)]
    totals = np.reshape([design.statistics(ties) - design.whole.empty for ties in shapes], (-1, len(theta)))
    sizes = np.array([*map(len, shapes), *[1] * len(singles)])
    open_ended = np.ones(len(sizes), bool)
    for growth in sorted({*growths[growths > 0], FACTORIAL}, reverse=True):
        own = theta * (growths == growth)
        pulls = np.concatenate([totals @ own, design.rows(none, singles, own)[:, 0]])
        pulls += (growth == FACTORIAL) * sizes * sampler.margins.log_weights[_PROBE]
        if len(rising := np.flatnonzero(open_ended & (pulls > 1e-12))):
            last = rising[-1]
            row = totals[last] if last < len(totals) else design.rows(none, singles[last - len(totals)][None])[0]
            return _diverges(sampler, theta, int(np.argmax(own * row)), sizes[last] > 1)
        open_ended &= pulls > -1e-12
    if not open_ended.any():
        return None
    return DegenerateModelError(
        f"The model's sum over all networks diverges: under the reference {reference}, nothing makes ever larger "
        "values less likely for every pair. Add the term sum."
    )


def _shapes(sampler: ValuedSampler) -> list[sets.Pairs]:
    """Return the observed ties, and a clique with the stars and a dyad in it."""
    if sampler.design.independent.all() or not len(clique := sampler.clique()):
        return []
    hub, other = clique[0]
    ends = [
        clique[:, 0] == hub,
        clique[:, 1] == other,
        (clique == hub).any(axis=1),
        np.isin(clique, clique[0]).all(axis=1),
    ]
    return [sampler.start[:, :2], clique, *(clique[chosen] for chosen in ends)]


def _diverges(sampler: ValuedSampler, theta: Vector, column: int, together: bool) -> DegenerateModelError:
    role = sampler.design.roles[column]
    remedy = getattr(role, "remedy", "") or (
        "For values that vary more than the reference allows, use sum(pow=0.5) under Poisson"
        if role.growth != 1
        else "Use the reference Poisson, under which no linear term diverges"
    )
    return DegenerateModelError(
        f"The model's sum over all networks diverges, so it is no distribution: with the coefficient "
        f"{theta[column]:.3g} for {sampler.names[column]!r}, a network gets ever likelier as "
        f"{'several of its values grow together' if together else 'one of its values grows'}, and the reference "
        f"{sampler.margins.reference} sets no limit. {remedy}; or give a reference with a largest value."
    )
