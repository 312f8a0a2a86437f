import numpy as np
import pandas as pd
import pytest
from generated_networks import said, ties

import tiewise as tw


def test_a_wave_column_gives_waves_in_order_on_all_nodes(file):
    panel = tw.read_panel(file("from,to,Wave\nc,a,t10\na,b,t2\n"), directed=True)
    assert [ties(wave) for wave in panel] == [{("a", "b")}, {("c", "a")}]
    assert "'t2', 't10'" in said(panel)
    frame = pd.DataFrame({"ego": [1, 2], "alter": [2, 3], "year": [2021, 2020]})
    assert ties(tw.read_panel(frame, wave="year", directed=True).wave(1)) == {("2", "3")}


def test_files_in_different_orders_are_joined_by_label(file):
    waves = [file(",a,b,c\na,0,1,0\nb,1,0,0\nc,0,0,0\n", "1.csv"), file(",c,b,a\nc,0,1,0\nb,0,0,0\na,0,0,0\n", "2.csv")]
    panel = tw.read_panel(waves, file("id,z1,z2\nb,3,4\nc,5,6\na,1,2\n", "n.csv"), varying={"z": ["z1", "z2"]})
    assert [ties(wave) for wave in panel] == [{("a", "b"), ("b", "a")}, {("c", "b")}]
    assert panel.wave(2).nodes["z"].to_dict() == {"a": 2, "b": 4, "c": 6}


def test_a_survey_or_a_node_table_may_have_a_row_for_each_wave(file):
    panel = tw.read_panel(file("wave,id,z,friend1,friend2\n1,1,5,2,\n1,2,6,,\n2,1,7,2,3\n2,3,8,1,\n"))
    assert (panel.varying, [len(wave.missing) for wave in panel]) == (("z",), [2, 2])
    nodes = file("id,wave,sex,z\na,1,f,1\nb,1,m,2\nb,2,m,4\na,2,f,3\n", "n.csv")
    panel = tw.read_panel(file("from,to,wave\na,b,1\nb,a,2\n"), nodes, directed=True)
    assert panel.nodes.to_numpy().tolist() == [["f", 1, 3], ["m", 2, 4]]


def test_a_siena_edge_list_has_its_waves_in_the_fourth_column(file):
    path = file("1 2 1 1\n2 3 1 1\n1 2 9 2\n3 1 1 2\n2 1 10 2\n", "ties.dat")
    with pytest.raises(tw.InputError, match="wave='column4'"):
        tw.read(path, directed=True)
    last = tw.read_panel(path, wave="column4", directed=True, missing=9, absent=10).wave(2)
    assert (ties(last), len(last.missing), len(last.impossible)) == ({("3", "1")}, 1, 1)


def test_siena_files(file):
    waves = [file("0 1 0\n0 0 9\n0 0 0\n", "1.dat"), file("0 1 1\n1 0 0\n0 1 0\n", "2.dat")]
    panel = tw.read_panel(
        waves,
        nodes={"sex": file("1\n2\n2\n", "covariate.dat")},
        varying={"drink": file("1 2\n0 3\n4 5\n", "drink.dat")},
        covariates={"near": waves[1], "before": waves},
        present=file("1 2\n1 2\n1 1.5\n", "change.dat"),
        missing=9,
        na_values={"drink": 0},
    )
    assert panel.nodes.fillna(-1).to_numpy().tolist() == [[1, 1, 2], [2, -1, 3], [2, 4, 5]]
    assert [wave.n_ties for wave in panel] == [1, 2]
    assert [wave.covariates["before"][0, 2] for wave in panel] == [0, 1]
    assert "Dropped 2 ties of absent actors" in said(panel)


@pytest.mark.parametrize(
    "present",
    [{"c": (2, 2)}, ["in1", "in2"], [[1, 1], [1, 1], [0, 1]], pd.DataFrame([[0, 1], [1, 1], [1, 1]], list("cab"))],
)
def test_actors_who_join_may_be_left_out_of_a_wave(file, present):
    waves = [file(",a,b\na,0,1\nb,0,0\n", "1.csv"), file(",a,b,c\na,0,1,0\nb,0,0,0\nc,1,0,0\n", "2.csv")]
    nodes = file("id,in1,in2\na,1,1\nb,1,1\nc,0,1\n", "n.csv")
    panel = tw.read_panel(waves, nodes, present=present)
    assert [(wave.n_pairs, list(wave.absent)) for wave in panel] == [(2, [2]), (6, [])]
    with pytest.raises(tw.InputError, match=r"different nodes: 'c'.*present="):
        tw.read_panel(waves)
    with pytest.raises(tw.InputError, match="'c' are said to be present"):
        tw.read_panel(waves, present={"a": (1, 1)})


def test_two_mode_waves_share_their_modes(file):
    panel = tw.read_panel(file("person,club,wave\na,x,1\nb,y,2\n"), two_mode=True)
    assert (list(panel.labels), panel.wave(2).first_mode) == (["a", "b", "x", "y"], 2)


def test_a_binary_wave_among_valued_ones_takes_the_threshold_too():
    panel = tw.read_panel([np.array([[0, 1], [0, 0]]), np.array([[0, 3], [1, 0]])])
    assert [wave.n_ties for wave in panel.threshold(2)] == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"varying": {"z": ["z1"]}}, "2 columns"),
        ({"varying": {"z": ["z1", "zz"]}}, "no node attribute 'zz'"),
        ({"varying": ["z1", "z2"]}, "dict"),
        ({"present": {1: (2, 1)}}, "first and the last wave"),
        ({"present": 3}, "present must be"),
        ({"covariates": {"x": [np.eye(2)] * 3}}, "2 matrices"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.read_panel([np.eye(2)] * 2, pd.DataFrame({"z1": [1, 1], "z2": [2, 2]}), **options)
