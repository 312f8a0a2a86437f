"""The same actors observed at several times."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from tiewise.errors import InputError
from tiewise.network.network import Network
from tiewise.results import Result, Summary


@dataclass(frozen=True, eq=False, repr=False)
class Panel(Result):
    """Waves of a network, all with the same nodes in the same order.

    Each wave's node table holds the constant attributes and, under its plain name, that wave's values of each
    attribute in ``varying``. Dyadic covariates, masks and absent actors also belong to the waves.
    """

    waves: tuple[Network, ...]
    varying: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def wave(self, number: int) -> Network:
        """Return one wave. The first is number 1."""
        if not 1 <= number <= len(self.waves):
            raise InputError(f"There is no wave {number}. Choose from 1 to {len(self.waves)}.")
        return self.waves[number - 1]

    @property
    def n_waves(self) -> int:
        return len(self.waves)

    @property
    def n_nodes(self) -> int:
        return self.waves[0].n_nodes

    @property
    def directed(self) -> bool:
        return self.waves[0].directed

    def __len__(self) -> int:
        return len(self.waves)

    def __iter__(self) -> Iterator[Network]:
        return iter(self.waves)

    def summary(self) -> Summary:
        return Summary(f"Panel: {self.n_nodes:,} nodes, {self.n_waves} waves", self.notes)

    def to_frame(self) -> pd.DataFrame:
        return pd.concat([wave.ties.assign(wave=k) for k, wave in enumerate(self.waves, 1)], ignore_index=True)
