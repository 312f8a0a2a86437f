"""The published tables that come with the package. tables/README.md gives their sources."""

from importlib.resources import files

import pandas as pd

from tiewise.network import Network, Panel


def _table(name: str) -> pd.DataFrame:
    with (files("tiewise.datasets") / "tables" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def _florentine(relation: str) -> Network:
    net = Network.from_ties(_table(f"florentine_{relation}"), _table("florentine_nodes"), directed=False)
    return net.noting(
        f"{relation.capitalize()} ties among Florentine families around 1430. Data: John Padgett; Breiger and "
        "Pattison (1986)."
    )


def florentine() -> Network:
    return _florentine("business")


def florentine_marriage() -> Network:
    return _florentine("marriage")


def sampson() -> Panel:
    monks, credit = _table("sampson_nodes"), "Liking among the novices of a monastery. Data: Sampson (1968)."
    waves = _table("sampson_liking").groupby("wave")
    return Panel.from_waves(
        Network.from_ties(ties.drop(columns="wave"), monks, directed=True).noting(credit) for _, ties in waves
    )
