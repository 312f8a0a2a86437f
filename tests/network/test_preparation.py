import itertools

import numpy as np
import pandas as pd
import pytest
from generated_networks import by_label, content, networks, said, ties
from hypothesis import given, settings
from hypothesis import strategies as st

import tiewise as tw

NA = np.nan


@settings(max_examples=20)
@given(networks(modes=False), st.data())
def test_a_subset_keeps_all_that_is_said_of_its_nodes(net, data):
    kept = data.draw(st.sets(st.sampled_from(list(net.labels.astype(str))), min_size=1))
    whole, part = content(net), content(net.subset(kept))
    assert part["nodes"] == kept
    assert part["absent"] == whole["absent"] & kept
    assert part["ties"] == {pair: x for pair, x in whole["ties"].items() if set(pair) <= kept}
    for name in ("missing", "impossible", "forced"):
        assert part[name] == {pair for pair in whole[name] if set(pair) <= kept}
    for name, cells in whole["covariates"].items():
        assert part["covariates"][name] == {pair: x for pair, x in cells.items() if set(pair) <= kept}


def test_nodes_are_chosen_by_label_condition_or_attribute():
    nodes = pd.DataFrame({"id": [2, 0, 1], "age": [30, 10, 20], "old": [1, 0, 1]})
    net = tw.Network.from_ties([(0, 1), (1, 2)], nodes, directed=True)
    old = net.nodes["age"] > 15
    for chosen in ([1, 2], ["2", "1"], old, old.sort_index(), old.to_numpy(), list(old), "old"):
        assert list(net.subset(chosen).labels) == [2, 1]
    assert list(net.drop("0").labels) == list(net.drop(0).labels) == [2, 1]
    for chosen, message in (([], "no nodes"), ([9], "'9'"), ([True], "each of the 3"), ("age", "1 or 0")):
        with pytest.raises(tw.InputError, match=message):
            net.subset(chosen)


@pytest.mark.parametrize(("rule", "combine"), [("either", max), ("both", min)])
def test_symmetrising_is_three_valued_logic(rule, combine):
    order = ["impossible", "none", "missing", "tie", "forced"]
    code = dict(zip(order, [10, 0, NA, 1, 11], strict=True))
    for there, back in itertools.product(order, repeat=2):
        matrix = np.array([[0, code[there]], [code[back], 0]])
        net = tw.read(matrix, directed=True, absent=10, forced=11).symmetrise(rule)
        found = [name for name in ("forced", "missing", "impossible") if len(getattr(net, name))]
        assert (found or ["tie" if content(net)["ties"] else "none"]) == [combine(there, back, key=order.index)]


def test_symmetrised_values_are_the_larger_or_the_smaller():
    net = tw.Network.from_matrix([[0, 2, 5], [3, 0, 0], [0, 0, 0]])
    assert content(net.symmetrise("either"))["ties"] == {("1", "2"): 3, ("1", "3"): 5}
    assert content(net.symmetrise("strong"))["ties"] == {("1", "2"): 2}
    with pytest.raises(tw.InputError, match="'either' or 'both'"):
        net.symmetrise("mean")


def test_a_threshold_keeps_values_masks_and_forced_ties():
    net = tw.read(np.array([[0, 2, 5], [3, 0, NA], [11, 10, 0]]), absent=10, forced=11)
    binary = net.threshold(3)
    assert ties(binary) == {("1", "3"), ("2", "1"), ("3", "1")}
    assert (binary.valued, len(binary.missing), len(binary.impossible)) == (None, 1, 1)
    assert list(binary.ties["weight"]) == [5, 3, 1]
    assert ties(net.threshold(at_most=2)) == {("1", "2"), ("3", "1")}
    with pytest.raises(tw.InputError, match="binary"):
        binary.threshold(2)
    assert tw.datasets.load("sampson").wave(1).threshold(3, values="score").n_ties == 18


def test_non_respondents_have_missing_pairs_within_their_group_only():
    nodes = pd.DataFrame({"id": list("abcde"), "room": [1, 2, 1, 2, 1]})
    net = tw.Network.from_ties([("a", "c"), ("c", "a")], nodes, directed=True, group="room", nonrespondents=["a", "b"])
    assert set(by_label(net, net.missing)) == {("a", "c"), ("a", "e"), ("b", "d")}
    assert (ties(net), net.n_pairs) == ({("c", "a")}, 5)


def test_policies_for_missing_attributes():
    nodes = pd.DataFrame({"id": list("abcde"), "x": [1, NA, 1, NA, 4], "c": ["u", "u", None, "v", "u"]})
    net = tw.Network.from_ties([("a", "b"), ("a", "e")], nodes, directed=True)
    assert list(net.handle_missing("drop").labels) == ["a", "e"]
    assert list(net.handle_missing("drop", "c").labels) == ["a", "b", "d", "e"]
    assert list(net.handle_missing("mean").numbers("x")) == [1, 2, 1, 2, 4]
    assert list(net.handle_missing({"x": "mode", "c": "mode"}).nodes.loc["c"]) == [1, "u"]
    apart = net.handle_missing("distinct")
    assert list(apart.categories("x")[0]) == [0, 2, 0, 3, 1]
    assert "a category of its own" in said(apart)
    for policy, names, message in (("zero", None, "no policy"), ("mean", "c", "finite numbers"), ("mode", "y", "'y'")):
        with pytest.raises(tw.InputError, match=message):
            net.handle_missing(policy, names)
    with pytest.raises(tw.InputError, match="finite numbers"):
        apart.numbers("x")


@settings(max_examples=20)
@given(networks())
def test_stacked_networks_split_into_themselves(net):
    first = net.with_groups(None)
    second = first.with_pairs(first.forced).with_attributes(age=1)
    stacked = tw.Network.stack({"A": first, "B": second}, "class")
    assert stacked.n_pairs == first.n_pairs + second.n_pairs
    content(stacked)
    for original, part in zip((first, second), stacked.split().values(), strict=True):
        assert [str(x).removeprefix("A:").removeprefix("B:") for x in part.labels] == list(original.labels.astype(str))
        for name in ("pairs", "missing", "impossible", "forced", "absent", "first_mode"):
            assert np.array_equal(getattr(part, name), getattr(original, name))
        assert list(content(part)["ties"].values()) == list(content(original)["ties"].values())
        for name, matrix in original.covariates.items():
            assert np.array_equal(part.covariates[name].toarray(), matrix)


def test_ties_across_groups_are_never_dropped_unasked():
    net = tw.Network.from_ties([(1, 2), (2, 3)], pd.DataFrame({"id": [1, 2, 3], "g": list("aab")}), directed=False)
    with pytest.raises(tw.InputError, match="1 tie across"):
        net.with_groups("g")
    assert "Dropped 1 tie across groups" in said(net.with_groups("g", drop_between=True))


@pytest.fixture
def panel():
    waves = [
        [[0, 1, NA], [1, 0, 0], [0, 0, 0]],
        [[0, NA, NA], [10, 0, NA], [1, 0, 0]],
        [[0, NA, 1], [NA, 0, NA], [0, 0, 0]],
    ]
    nodes = pd.DataFrame({"id": list("abc"), "z1": [1, NA, 3], "z2": [NA, NA, 2], "z3": [NA, 5, 2]})
    return tw.read_panel(np.array(waves), nodes, absent=10, varying={"z": ["z1", "z2", "z3"]})


def test_values_are_carried_from_the_last_wave_that_has_them(panel):
    carried = panel.carry_forward()
    assert ties(carried.wave(3)) == {("a", "b"), ("a", "c"), ("b", "a")}
    assert [len(wave.missing) for wave in carried] == [1, 1, 0]
    assert carried.nodes.fillna(0).to_numpy().tolist() == [[1, 1, 1], [0, 0, 5], [3, 2, 2]]
    assert len(panel.carry_forward(ties=False).wave(3).missing) == 3


def test_a_panel_is_prepared_in_all_its_waves(panel):
    assert list(panel.handle_missing("drop").labels) == ["c"]
    assert panel.handle_missing("mean").nodes["z1"].tolist() == [1, 2, 3]
    assert [wave.n_nodes for wave in panel.drop("a")] == [2, 2, 2]
    assert [len(wave.absent) for wave in panel.mark(2, absent="c")] == [0, 1, 0]
    assert [wave.n_ties for wave in panel.pick([3, 1]).symmetrise("either")] == [1, 1]
    parts = tw.Panel.stack([panel, panel]).split()
    assert [np.array_equal(a.missing, b.missing) for a, b in zip(parts[2], panel, strict=True)] == [True] * 3
    with pytest.raises(tw.InputError, match="1 to 3"):
        panel.wave(0)


def test_waves_are_aligned_by_label():
    first, second = (tw.Network.from_ties(rows, directed=True) for rows in ([("a", "b")], [("b", "a")]))
    assert tw.Panel.from_waves([first, second]).wave(2).pairs.tolist() == [[1, 0]]
    with pytest.raises(tw.InputError, match="different nodes: 'b', 'c'"):
        tw.Panel.from_waves([first, tw.Network.from_ties([("a", "c")], directed=True)])
