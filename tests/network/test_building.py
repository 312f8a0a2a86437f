import numpy as np
import pandas as pd
import pytest
from generated_networks import by_label, content, said, ties
from scipy import sparse

import tiewise as tw
from tiewise.errors import MissingValueError
from tiewise.network import analysable

PEOPLE = pd.DataFrame({"id": ["c", "a", "b", "d"], "age": [3, 1, 2, np.nan]})


def test_the_node_table_joins_by_label_and_keeps_isolates():
    net = tw.Network.from_ties([("a", "b"), ("b", "c")], PEOPLE, directed=True)
    assert list(net.labels) == ["c", "a", "b", "d"]
    assert net.nodes.loc["a", "age"] == 1
    assert ties(net) == {("a", "b"), ("b", "c")}
    assert "inferred" not in said(net)
    assert "inferred" in said(tw.Network.from_ties([("a", "b")], directed=True))


def test_labels_may_be_the_index_or_a_later_column():
    expected = content(tw.Network.from_ties([("a", "b")], PEOPLE, directed=True))
    for table in (PEOPLE.set_index("id"), PEOPLE[["age", "id"]], PEOPLE.sort_values("id")):
        assert content(tw.Network.from_ties([("a", "b")], table, directed=True)) == expected


def test_numbers_match_as_integers_floats_or_text():
    frame = pd.DataFrame({"from": [1.0, 2.0], "to": ["2", "3"]})
    assert tw.Network.from_ties(frame, directed=True).n_nodes == 3
    assert tw.Network.from_ties(frame, pd.DataFrame({"id": [3, 2, 1]}), directed=True).n_ties == 2
    assert tw.Network.from_ties([("007", "7")], directed=True).n_nodes == 2


def test_loops_and_repeats_are_counted():
    net = tw.Network.from_ties([(1, 1), (1, 2), (2, 1), (1, 2), (2, 3)], directed=False)
    assert net.n_ties == 2
    assert "Dropped 1 loop" in said(net)
    assert "Merged 2 repeated ties" in said(net)


def test_values_add_up_over_repeats_but_not_over_the_two_sides_of_a_mirrored_list():
    repeated = tw.Network.from_ties([(1, 2, 3), (2, 1, 4), (2, 3, 2), (1, 3, 0)], directed=False)
    assert content(repeated)["ties"] == {("1", "2"): 7, ("2", "3"): 2}
    mirrored = tw.Network.from_ties([(1, 2, 3), (2, 1, 3)], directed=False)
    assert content(mirrored)["ties"] == {("1", "2"): 3}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([("a", "b")], {}, "directed=True"),
        ([("a", "b")], {"directed": "yes"}, "True or False"),
        ([("a", None)], {"directed": True}, "Row 1"),
        ([("a",)], {"directed": True}, "two columns"),
        ([], {"directed": True}, "no nodes"),
        ("edges.csv", {"directed": True}, "tiewise.read"),
        ([("a", "z")], {"directed": True, "nodes": PEOPLE}, "'z'"),
        ([("a", "b")], {"directed": True, "nodes": pd.DataFrame({"id": ["a", "b", "a"]})}, "duplicate labels: 'a'"),
        ([("a", "b")], {"directed": True, "impossible": [("a", "b")]}, "cannot be impossible"),
        ([("a", "b")], {"directed": True, "forced": [("a", "a")]}, "cannot be forced"),
        ([("a", "b")], {"directed": True, "covariates": {"x": np.ones((3, 3))}}, "3 by 3"),
        ([("a", "b")], {"directed": True, "covariates": {"x": np.full((2, 2), np.inf)}}, "infinite"),
        ([("a", "b"), ("b", "c")], {"two_mode": True, "nodes": PEOPLE}, "do not tell the mode"),
        (pd.DataFrame({"i": [1, 2], "j": [2, 3], "likes": [1, 0]}), {"directed": True}, "which rows are ties"),
    ],
)
def test_bad_tie_lists_name_their_fault(rows, options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.Network.from_ties(rows, **options)


def test_two_modes_may_number_their_nodes_alike():
    net = tw.Network.from_ties([(1, 1), (1, 2), (2, 1)], two_mode=True)
    assert (net.n_nodes, net.first_mode, net.n_ties, net.n_pairs) == (4, 2, 3, 4)


def test_symmetry_decides_a_matrix_and_the_summary_says_so():
    cells = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    for matrix in (cells, sparse.csr_array(cells), cells.astype(bool), pd.DataFrame(cells)):
        net = tw.Network.from_matrix(matrix)
        assert (net.directed, net.n_ties) == (False, 2)
        assert "symmetric" in said(net)
    assert tw.Network.from_matrix(cells, directed=True).n_ties == 4
    assert tw.Network.from_matrix(np.triu(cells)).directed


def test_an_asymmetric_matrix_is_not_undirected():
    with pytest.raises(tw.InputError, match=r"disagree for 2 pairs.*'either'.*'both'"):
        tw.Network.from_matrix([[0, 1, 1], [0, 0, 1], [0, 1, 0]], directed=False)
    with pytest.raises(tw.InputError, match="disagree for 1 pair"):
        tw.Network.from_matrix([[0, 2], [3, 0]], directed=False)


def test_an_undirected_pair_is_known_if_one_side_is():
    net = tw.Network.from_matrix([[0, np.nan, np.nan], [1, 0, np.nan], [0, np.nan, 0]], directed=False)
    assert (ties(net), by_label(net, net.missing)) == ({("1", "2")}, [("2", "3")])


def test_a_matrix_follows_its_labels():
    frame = pd.DataFrame([[1, 0], [0, 0]], ["a", "b"], ["b", "a"])
    assert ties(tw.Network.from_matrix(frame)) == {("a", "b")}
    net = tw.Network.from_ties([("a", "b")], PEOPLE.iloc[[2, 1]], directed=True, covariates={"x": frame * 5})
    assert content(net)["covariates"] == {"x": {("a", "b"): 5}}


def test_analyses_refuse_values_and_leave_out_absent_actors():
    with pytest.raises(tw.InputError, match="threshold"):
        analysable(tw.Network.from_matrix([[0, 2], [1, 0]]))
    net = tw.Network.from_ties([("a", "b"), ("b", "d")], PEOPLE, directed=True, absent=["d"])
    assert (net.n_nodes, net.n_pairs, ties(net)) == (4, 6, {("a", "b")})
    assert list(analysable(net).numbers("age")) == [3, 1, 2]


def test_a_missing_attribute_names_the_nodes_and_the_policies():
    with pytest.raises(MissingValueError, match=r"'d'.*'drop'.*'distinct'.*'mean'.*'mode'"):
        tw.Network.from_ties([("a", "b")], PEOPLE, directed=True).attribute("age")


def test_a_network_cannot_be_changed_through_what_it_was_given_or_gives():
    people, distance = PEOPLE.copy(), np.ones((4, 4))
    net = tw.Network.from_ties([("a", "b")], people, directed=True, covariates={"x": distance})
    before = content(net)
    people.loc[0, "age"], distance[0, 1] = 99, 99
    table = net.nodes
    table.loc["a", "age"] = 99
    assert content(net) == before
    with pytest.raises(ValueError, match="read-only"):
        net.pairs[0, 0] = 3


def test_models_get_only_complete_and_suitable_covariates():
    net = tw.Network.from_ties([(1, 2)], directed=False, covariates={"x": [[0, 1], [2, 0]], "y": [[0, np.nan]] * 2})
    for name, message in (("x", "not symmetric"), ("y", "missing in 1 cell"), ("xx", "Did you mean 'x'")):
        with pytest.raises(tw.InputError, match=message):
            net.covariate(name)
