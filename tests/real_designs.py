"""Real networks for each study design, built from the reference data and the bundled sets."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from shared_data import network, shared

import tiewise as tw

RECORDED = json.loads(Path(__file__).with_name("statnet_designs.json").read_text())["fits"]


def _waves(name, count, **nodes):
    cells = [np.loadtxt(shared(f"data/{name}/friendship{k + 1}.dat")) for k in range(count)]
    nets = [tw.Network.from_matrix(1.0 * (x == 1), directed=True).with_attributes(**nodes) for x in cells]
    return tw.Panel.from_waves(nets)


def _column(name, column):
    return pd.read_csv(shared(f"data/{name}/nodes.csv"))[column].to_numpy()


def _knecht_missing():
    cells = np.loadtxt(shared("files/klas12b-net-3.dat"))
    net = tw.Network.from_matrix(np.where(cells == 9, np.nan, cells == 1), directed=True)
    return net.with_attributes(sex=_column("knecht", "sex")).drop([21])


def _knecht_fixed():
    """Pupils from one primary school keep their tie or their lack of one."""
    net, keep = network("knecht_wave3"), np.arange(26) != 20
    old = np.loadtxt(shared("data/knecht/primary.dat"))[np.ix_(keep, keep)] == 1
    tied = np.zeros_like(old)
    tied[tuple(net.pairs.T)] = True
    return net.mark(forced=old & tied, impossible=old & ~tied)


def _sorority():
    cells = pd.read_csv(shared("files/sorority_matrix_wmissingdata.csv"), index_col=0)
    return tw.Network.from_matrix(cells.to_numpy(float), directed=True)


def _class555():
    names = pd.read_csv(shared("files/class555_adjacency_list.csv")).melt("id").dropna()
    pupils = pd.read_csv(shared("files/class555_attributedata.csv"))
    return tw.Network.from_ties(names[["id", "value"]].astype(int).to_numpy().tolist(), pupils, directed=True)


def _numbered(net):
    """Add attributes made from each node's position, for terms that need some."""
    return net.with_attributes(third=np.arange(net.n_nodes) % 3, place=np.arange(net.n_nodes) / 8)


def _dolphins():
    from scipy.io import mmread

    cells = mmread(shared("files/soc-dolphins.mtx"), spmatrix=False).toarray()
    return _numbered(tw.Network.from_matrix(cells, directed=False))


def _davis():
    cells = np.array(shared("files/DAVIS.DAT").read_text().split("DATA:")[1].split(), float).reshape(18, 14)
    return _numbered(tw.Network.from_matrix(cells, two_mode=True))


def _media():
    cells = pd.read_csv(shared("files/Dataset2-Media-User-Example-EDGES.csv"), index_col=0)
    nodes = pd.read_csv(shared("files/Dataset2-Media-User-Example-NODES.csv"), index_col=0)
    net = tw.Network.from_matrix(cells, two_mode=True)
    return net.with_attributes(kind=nodes["media.name"], audience=nodes["audience.size"])


def _first_years():
    net = network("caltech")
    return net.subset((net.nodes["year"] == 2008) & (net.nodes["dorm"] > 0)).with_groups("dorm", drop_between=True)


_BUILDERS = {
    "marriage": lambda: tw.datasets.load("florentine_marriage"),
    "business": lambda: tw.datasets.load("florentine"),
    "sampson": lambda: tw.datasets.load("sampson").wave(3).with_attributes(rank=np.arange(18) % 5),
    "sampson_waves": lambda: tw.datasets.load("sampson"),
    "s50_waves": lambda: _waves("s50", 3, alcohol=_column("s50", "alcohol1")),
    "law_schools": lambda: network("law_friends").with_groups("law_school", drop_between=True),
    "caltech_houses": _first_years,
    "knecht_missing": _knecht_missing,
    "knecht_fixed": _knecht_fixed,
    "sorority": _sorority,
    "class555": _class555,
    "dolphins": _dolphins,
    "davis": _davis,
    "media": _media,
}


@cache
def load(name):
    return _BUILDERS[name]() if name in _BUILDERS else network(name)


@cache
def fit_case(name, **options):
    """Fit one of the models that statnet's fits were recorded for."""
    model = {key: RECORDED[name].get(key) for key in ("formula", "constraints", "offset_coef")}
    return tw.ergm(load(RECORDED[name]["data"]), **model | options)
