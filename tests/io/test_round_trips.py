import networkx as nx
import numpy as np
import pandas as pd
import pytest
from generated_networks import content, networks, ties
from hypothesis import given, settings

import tiewise as tw

few = settings(max_examples=15)


@pytest.mark.parametrize("suffix", [".graphml", ".paj"])
@few
@given(net=networks())
def test_graphml_and_pajek_projects_keep_everything(tmp_path, suffix, net):
    tw.write(net, tmp_path / f"a{suffix}")
    back = tw.read(tmp_path / f"a{suffix}")
    assert content(back) == content(net)
    assert list(back.labels.astype(str)) == list(net.labels.astype(str))


@few
@given(networks(masks=False, extras=False, modes=False))
def test_an_edge_list_with_a_node_table_keeps_ties_values_and_attributes(tmp_path, net):
    tw.write(net, tmp_path / "a.csv", nodes=tmp_path / "n.csv")
    back = tw.read(tmp_path / "a.csv", tmp_path / "n.csv", directed=None if net.n_ties else net.directed)
    assert content(back) == content(net)


@few
@given(networks(extras=False))
def test_a_matrix_keeps_masks(tmp_path, net):
    tw.write(net, tmp_path / "a.tsv", nodes=tmp_path / "n.csv", format="matrix")
    options = {"directed": net.directed, "two_mode": net.two_mode, "absent": 10, "forced": 11, "format": "matrix"}
    assert content(tw.read(tmp_path / "a.tsv", tmp_path / "n.csv", header=True, **options)) == content(net)


@pytest.mark.parametrize("library", ["networkx", "igraph"])
@few
@given(net=networks())
def test_graphs_in_memory_keep_everything(library, net):
    pytest.importorskip(library)
    assert content(tw.read(tw.export(net, library))) == content(net)


@pytest.mark.parametrize("library", ["pandas", "numpy", "scipy"])
@few
@given(net=networks(extras=False))
def test_matrices_in_memory_keep_values_and_masks(library, net):
    codes = {"absent": 10, "forced": 11}
    back = tw.read(
        tw.export(net, library, **codes),
        net.nodes.rename_axis("id"),
        directed=net.directed,
        two_mode=net.two_mode,
        join=None if library == "pandas" else "position",
        **codes,
    )
    assert content(back) == content(net)


@few
@given(networks(masks=False, extras=False, modes=False))
def test_the_two_frames_make_the_network_again(net):
    nodes = net.nodes.rename_axis("id")
    assert content(tw.Network.from_ties(net.ties, nodes, directed=net.directed)) == content(net)
    assert content(tw.read(net.ties, nodes, directed=net.directed)) == content(net)


def test_other_programs_see_only_the_ties(tmp_path):
    net = tw.datasets.load("florentine").mark(missing=[("Medici", "Pucci")])
    tw.write(net, tmp_path / "a.graphml")
    tw.write(net, tmp_path / "a.net", lossy=True)
    graph = nx.read_graphml(tmp_path / "a.graphml")
    assert graph.nodes["Medici"]["wealth"] == 103
    for found in (graph, nx.read_pajek(tmp_path / "a.net")):
        assert (len(found), {tuple(sorted(edge)) for edge in found.edges()}) == (16, ties(net))


def test_networkx_graphs_of_every_kind():
    assert tw.read(nx.davis_southern_women_graph()).first_mode == 18
    assert tw.read(nx.karate_club_graph()).valued == "weight"
    assert ties(tw.read(nx.MultiDiGraph([((0, 1), "a"), ((0, 1), "a")]))) == {("(0, 1)", "a")}


@pytest.mark.parametrize(
    ("name", "change", "options", "message"),
    [
        ("a.csv", lambda net: net, {}, "nodes without ties.*nodes="),
        ("a.csv", lambda net: net.subset(["Medici", "Pazzi"]), {}, "attribute 'wealth'"),
        ("a.csv", lambda net: net.mark(nonrespondents="Pucci"), {"nodes": "n.csv"}, "missing pairs"),
        ("a.csv", lambda net: net.mark(absent="Pucci"), {"nodes": "n.csv", "format": "matrix"}, "absent actors"),
        ("a.csv", lambda net: net.with_covariates(x=np.ones((16, 16))), {"nodes": "n.csv"}, "covariate 'x'"),
        ("a.csv", lambda net: net.with_attributes(land="NA"), {"nodes": "n.csv"}, "attribute 'land'"),
        ("a.net", lambda net: net, {}, "attribute 'wealth'.*paj"),
        ("a.paj", lambda net: tw.Network.from_ties([(1, 2, "kin")], directed=True, values=False), {}, "tie attribute"),
        ("a.paj", lambda net: tw.Network.from_ties([('a"', "b")], directed=True), {}, "the label"),
        ("a.graphml", lambda net: net.with_attributes(x="\x01"), {}, "cannot be read back"),
        ("a.graphml", lambda net: tw.datasets.load("sampson"), {}, "Pick a wave"),
        ("a.docx", lambda net: net, {}, "format="),
    ],
)
def test_a_loss_is_refused_and_nothing_is_touched(tmp_path, monkeypatch, name, change, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("before")
    with pytest.raises(tw.InputError, match=message):
        tw.write(change(tw.datasets.load("florentine")), name, **options)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "before")]


def test_a_pajek_network_keeps_coordinates_and_one_tie_attribute(tmp_path):
    monks = tw.datasets.load("sampson").wave(1)
    monks = monks.with_attributes(**dict.fromkeys(monks.nodes), x=np.arange(18) / 17, y=0.5)
    tw.write(monks, tmp_path / "a.net")
    back = tw.read(tmp_path / "a.net")
    assert (content(back), back.ties["score"].tolist()) == (content(monks), monks.ties["score"].tolist())


def test_masks_need_codes_in_a_matrix():
    net = tw.Network.from_ties([(1, 2)], directed=True, impossible=[(2, 1)])
    with pytest.raises(tw.InputError, match="absent=10"):
        tw.export(net, "numpy")
    assert tw.export(net, "numpy", absent=10).tolist() == [[0, 1], [10, 0]]


def test_text_is_not_a_formula_in_a_spreadsheet(tmp_path):
    tw.write(tw.Network.from_ties([("=1+1", "@a"), ("-5", "b")], directed=True), tmp_path / "a.csv")
    assert set(pd.read_csv(tmp_path / "a.csv", dtype=str).iloc[:, :2].stack()) == {"'=1+1", "'@a", "-5", "b"}
