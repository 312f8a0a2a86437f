"""What a coefficient is a change in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from tiewise.network import Network
from tiewise.network.transitions import without_held


@dataclass(frozen=True)
class Scale:
    """One more unit of a statistic adds its coefficient to the log-odds of an ``outcome``, to its log, or to itself."""

    link: Literal["logit", "log", "identity"]
    outcome: str
    """Such as "a tie" for log-odds, and "a tie's expected value" otherwise."""
    typical: float = math.nan
    """Of log-odds: a usual probability of the outcome, from which a change can be shown."""

    @classmethod
    def of_ties(cls, net: Network | None, outcome: str = "a tie") -> "Scale":
        """Return the log-odds of a tie, at the density of the free pairs."""
        net = net and without_held(net)
        return cls("logit", outcome, (net.n_ties - len(net.forced)) / net.n_pairs if net and net.n_pairs else math.nan)

    @classmethod
    def of_family(cls, family: str, net: Network | None) -> "Scale":
        """Return the scale of a binomial, Poisson or Gaussian regression on pairs."""
        if family == "binomial":
            return cls.of_ties(net)
        return cls("log" if family == "poisson" else "identity", "a tie's expected value")

    @staticmethod
    def mean(scales: Iterable["Scale | None"]) -> "Scale | None":
        """Return the scale of a coefficient that is pooled over fits."""
        known = [scale for scale in scales if scale]
        return replace(known[0], typical=sum(scale.typical for scale in known) / len(known)) if known else None
