"""What ``tiewise simulate`` shows of the networks that it drew."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import pandas as pd

from tiewise.cli.outputs import parts_of
from tiewise.errors import InputError
from tiewise.inference.statistic import Statistic
from tiewise.inference.valued_statistic import ValuedStatistic
from tiewise.measures.graph import ValuedTies
from tiewise.network import Network, Panel
from tiewise.results import Result, Summary, Table

_MOST_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Draws(Result):
    model: Result
    measures: pd.DataFrame
    """A row for each network."""
    networks: list[Any] | None
    """The networks, if they go nowhere else."""
    seed: int

    @classmethod
    def of(cls, model: Any, networks: list[Any], statistics: list[str] | None, seed: int, listed: bool) -> "Draws":
        rows: list[Any]
        index, drawn = pd.RangeIndex(1, len(networks) + 1, name="network"), networks
        if None not in (parts := parts_of(networks[0])):
            names = ["network", "wave" if isinstance(networks[0], Panel) else "layer"]
            index = pd.MultiIndex.from_product([index, list(parts)], names=names)
            networks = [net for each in drawn for net in parts_of(each).values()]
        if isinstance(networks[0], Network):
            valued, columns = networks[0].valued, None
            kind, usual = (ValuedStatistic, "nonzero + sum") if valued else (Statistic, "ties + density + isolates")
            each: list[Any] = [kind.of(net, statistics or usual) for net in parts.values()]
            rows = [
                dict(zip(measure.words, measure(ValuedTies.of(net) if valued else net.pairs), strict=True))
                for measure, net in zip(cycle(each), networks)
            ]
        elif statistics:
            raise InputError("Stub matching gives loops and repeats, which no statistic takes. Use configuration.")
        else:
            rows, columns = [[x.n_ties, x.n_loops, x.n_repeats] for x in networks], ["ties", "loops", "repeats"]
        return cls(model, pd.DataFrame(rows, index, columns), drawn if listed else None, seed)

    def to_frame(self) -> pd.DataFrame:
        return self.measures

    def to_dict(self) -> dict[str, Any]:
        ties = self.networks and [net.ties.astype(object).to_numpy() for net in self.networks]
        return {"model": self.model, "seed": self.seed, "statistics": self.measures.reset_index(), "ties": ties}

    def summary(self) -> Summary:
        count, by = int(self.measures.index.get_level_values(0).max()), self.measures.index.names[1:]
        if by:
            spread = self.measures.groupby(by, sort=False).mean().add_prefix("mean ")
        else:
            spread = self.measures.agg(["mean", "std", "min", "max"]).T.rename(columns={"std": "sd"})
        tables = [Table(self.measures)] * (len(self.measures) <= _MOST_ROWS or count == 1) + [Table(spread)] * (
            count > 1
        )
        hint = ["To keep the networks, add --write FILE, --save FILE or --json."] * (self.networks is not None)
        drawn = Summary(f"{count:,} simulated network{'s' * (count > 1)}, seed {self.seed}", [*tables, *hint])
        return Summary("", [self.model.summary(), drawn])
