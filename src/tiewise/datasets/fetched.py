"""The data sets made from downloaded files."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.datasets.download import fetch
from tiewise.io.formats import gml
from tiewise.network import Network, Panel


def knecht() -> Panel:
    import rdata

    raw = rdata.read_rda(fetch("knecht.rda"))
    columns = {name: np.asarray(values, float) for name, values in raw["demographics"].items()}
    columns["advice"] = np.asarray(raw["advice"], float).ravel()
    for name, first in (("delinquency", 1), ("alcohol", 2)):
        columns |= {f"{name}{k}": values for k, values in enumerate(np.asarray(raw[name], float).T, first)}
    pupils = pd.DataFrame({str(name): values for name, values in columns.items()}).replace(0, np.nan)
    pupils = pupils.astype({"sex": int, "age": int})
    pupils.insert(0, "gender", pupils["sex"].map({1: "girl", 2: "boy"}))
    waves = []
    for friendship in raw["friendship"].values():
        cells = np.asarray(friendship, float)
        left = cells == 10
        wave = Network.from_matrix(np.where(left, 0, cells), directed=True, impossible=left)
        wave = wave.with_attributes(**{name: values.to_numpy() for name, values in pupils.items()})
        waves.append(wave.noting("Friendship in a Dutch school class. Data: Andrea Knecht (2008)."))
    varying: dict[str, list[str | None]] = {
        "delinquency": ["delinquency1", "delinquency2", "delinquency3", "delinquency4"],
        "alcohol": [None, "alcohol2", "alcohol3", "alcohol4"],
    }
    return Panel.from_waves(waves, varying).with_covariates(primary=np.asarray(raw["primary"], float))


def knecht_wave3() -> Network:
    wave = knecht().carry_forward("delinquency").wave(3).drop([21])
    pupils = wave.nodes[["gender", "delinquency"]].astype({"delinquency": int})
    return replace(wave, node_table=pupils, covariates={})


def caltech() -> Network:
    listing = gml.read(fetch("Caltech36.gml").read_text("utf-8"))
    students = listing.nodes.drop(columns="label", errors="ignore").replace(0, np.nan)
    students = students.set_axis(pd.RangeIndex(1, len(students) + 1, name="id"))
    net = Network.from_ties(pd.DataFrame(listing.ends + 1), students, directed=False)
    return net.noting("Facebook friendships at Caltech in 2005. Data: Traud, Mucha and Porter (2012).")
