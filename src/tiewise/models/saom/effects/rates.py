"""Effects on how often an actor gets a turn, at the network or at a behaviour. They act on the log of the rate."""

from tiewise.models.saom.effects.definition import Attribute, effect
from tiewise.models.saom.expression import OUTDEGREE, Expr


@effect("RateX", "rate", "pace of change by {}")
def covariate_rate(x: Attribute) -> Expr:
    """Actors with higher values get more turns."""
    return x.pace


@effect("outRate", "rate", "pace of change by out-degree")
def outdegree_rate() -> Expr:
    """Actors who send more ties get more turns."""
    return OUTDEGREE
