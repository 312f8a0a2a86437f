"""What two networks of the same pairs do together in every wave. As in RSiena, the simulations keep to it."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from tiewise.models.saom.data.observations import Gaps
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.relations import Relations
from tiewise.network.pairs import contains, union

_SAID = {
    "within": "Every tie of {} is a tie of {} too",
    "disjoint": "No pair has a tie in both {} and {}",
    "covering": "Every pair has a tie in {} or in {}",
}


class NetworkConstraint(NamedTuple):
    kind: str
    """The first network lies ``"within"`` the second, or they are ``"disjoint"``, or ``"covering"`` all pairs."""
    first: str
    second: str

    @property
    def note(self) -> str:
        return f"{_SAID[self.kind].format(self.first, self.second)}, in all waves, so the simulations keep to that."


def constraints_of(data: Relations, periods: Sequence[Period]) -> list[NetworkConstraint]:
    found = []
    for first, second in permutations(map(str, data.modelled), 2):
        if data.alters(first) != data.alters(second):
            continue
        kinds = {"within": data.kind(first) == data.kind(second) or data.kind(second) == "undirected"}
        kinds |= {"disjoint": first < second, "covering": first < second and data.kind(first) == data.kind(second)}
        for period in periods:
            x, w = period.networks[first], period.networks[second]
            for a, b in ((x.before, w.before), (x.after, w.after)):
                gaps = Gaps(a, b)
                kinds["within"] &= bool(contains(b.pairs, gaps.removed_from(a.pairs)).all())
                kinds["disjoint"] &= not contains(b.pairs, a.pairs).any()
                kinds["covering"] &= len(gaps.removed_from(union(a.pairs, b.pairs))) + gaps.size == x.n_pairs
        found += [NetworkConstraint(kind, first, second) for kind, holds in kinds.items() if holds]
    return found
