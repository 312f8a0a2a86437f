import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from generated_networks import by_label, content, said, ties

import tiewise as tw

EDGES = [
    ["from", "to", "weight"],
    ["José", "007", 1.5],
    ["007", "NA", 2],
    ["NA", "José", 0.25],
    ["José", "Niño Paz", 3],
]
MATRIX = [
    ["", "José", "007", "NA", "Niño Paz", "Søren"],
    ["José", 0, 1.5, 0, 3, 0],
    ["007", 0, 0, 2, 0, 0],
    ["NA", 0.25, 0, 0, 0, 0],
    ["Niño Paz", 0, 0, 0, 0, 0],
    ["Søren", 0, 0, 0, 0, 0],
]
NODES = [
    ["id", "score", "club"],
    ["Søren", 1.5, "é"],
    ["NA", -2, "b"],
    ["007", "", "b"],
    ["José", 4, "c"],
    ["Niño Paz", 0.5, "c"],
]


def text(rows, separator=",", mark=".", end="\n", pad=""):
    cells = [[pad + (str(x) if isinstance(x, str) else str(x).replace(".", mark)) + pad for x in row] for row in rows]
    return "".join(separator.join(row) + end for row in cells)


VARIANTS = {
    "plain": text,
    "semicolons": lambda rows: text(rows, ";", ","),
    "tabs": lambda rows: text(rows, "\t", ","),
    "bom": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: text(rows, "\t", end="\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda rows: text(rows).encode("utf-16-be"),
    "windows": lambda rows: text(rows, ";", ",", "\r\n").encode("cp1252"),
    "old mac": lambda rows: text(rows, end="\r"),
    "capitals": lambda rows: text([[name.upper() for name in rows[0]], *rows[1:]]),
    "spaces": lambda rows: text(rows, pad=" "),
    "empty rows": lambda rows: "\n" + text([rows[0], [""] * len(rows[0]), *rows[1:], [""] * len(rows[0])], end="\n\n"),
    "title": lambda rows: "Friendship in class 3B\n\n" + text(rows),
    "title with a comma": lambda rows: "Class 3B, spring\n" + text(rows),
    "padded title": lambda rows: text([["Class 3B"] + [""] * (len(rows[0]) - 1), *rows], ";", ","),
    "comments": lambda rows: "sep=,\n# exported today, by hand\n" + text(rows),
    "quotes": lambda rows: text([[f'"{x}"' for x in row] for row in rows]),
    "trailing separator": lambda rows: text(rows, end=",\n"),
    "decomposed accents": lambda rows: text(rows).replace("é", "e\u0301"),
    "compressed": lambda rows: gzip.compress(text(rows).encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("rows", [EDGES, MATRIX], ids=["edges", "matrix"])
def test_every_spelling_gives_the_same_network(file, rows, variant):
    net = tw.read(file(VARIANTS[variant](rows)), file(VARIANTS[variant](NODES), "nodes.csv"), directed=True)
    assert content(net)["ties"] == {(a, b): x for a, b, x in EDGES[1:]}
    assert list(net.labels) == [row[0] for row in NODES[1:]]
    assert np.array_equal(net.nodes.rename(columns=str.lower)["score"], [1.5, -2, np.nan, 4, 0.5], equal_nan=True)
    assert net.attribute("club").tolist() == ["é", "b", "b", "c", "c"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None, *row])
    book.save(path)
    return path


def test_a_workbook_holds_ties_and_nodes(tmp_path, file):
    path = workbook(tmp_path / "a.xlsx", about=[["Notes"]], nodes=NODES, ties=[["Title"], [], *EDGES])
    expected = content(tw.read(file(text(EDGES)), file(text(NODES), "n.csv"), directed=True))
    assert content(tw.read(path, path, directed=True)) == expected
    path = workbook(tmp_path / "b.xlsx", spring=MATRIX, autumn=MATRIX)
    with pytest.raises(tw.InputError, match=r"'spring', 'autumn'.*sheet="):
        tw.read(path)
    assert [wave.n_ties for wave in tw.read_panel(path, sheet=["spring", "autumn"])] == [4, 4]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("1 2\n2 3\n", {("1", "2"), ("2", "3")}),
        ("1 2 1\n2 3 1\n3 1 1\n", {("1", "2"), ("2", "3"), ("3", "1")}),
        ("0,1\n1,2\n0,2\n", {("0", "1"), ("1", "2"), ("0", "2")}),
        ("# FromNodeId\tToNodeId\n5\t6\n", {("5", "6")}),
        ("a,b\nc,d\n", {("a", "b"), ("c", "d")}),
        ("Ann,Bo\nBo,Cy\n", {("Ann", "Bo"), ("Bo", "Cy")}),
        ("pupil,friend\nAnn,Bo\n", {("Ann", "Bo")}),
        ("giver,taker\n1,2\n", {("1", "2")}),
        ("note,Target,Source\nx,b,a\n", {("a", "b")}),
        ("id,node1,node2\n1,a,b\n2,b,c\n", {("a", "b"), ("b", "c")}),
        ('"","V1","V2"\n"1",5,6\n"2",6,7\n', {("5", "6"), ("6", "7")}),
        ("from,to\n1e+05,3.0\n3,100000\n", {("100000", "3"), ("3", "100000")}),
        ("from,to\n1.0,1.1\n1,1.10\n", {("1.0", "1.1"), ("1", "1.10")}),
        ("from,to\na,b\nfrom,to\nb,c\n", {("a", "b"), ("b", "c")}),
        ("from,to,weight\na,b,2\nb,c,3\nTotal,,5\n", {("a", "b"), ("b", "c")}),
        ("0 1\n0 0\n", {("1", "2")}),
        ("a,b,c\n0,1,0\n0,0,1\n0,0,0\n", {("a", "b"), ("b", "c")}),
        ("a,0,1,0\nb,0,0,1\nc,0,0,0\n", {("a", "b"), ("b", "c")}),
        ("a b\na 0 1\nb 0 0\n", {("a", "b")}),
        (",7,8\n7,0,1\n8,0,0\n", {("7", "8")}),
        (",0,1\n0,0,1\n1,0,0\n", {("0", "1")}),
        ("id,X1,X2,X3\n1,0,1,0\n2,0,0,0\n3,1,0,0\n", {("1", "2"), ("3", "1")}),
        (",b,a\na,1,0\nb,0,0\n", {("a", "b")}),
        (",a,b,c\na,,1,\nb,,,\nc,1,,\n", {("a", "b"), ("c", "a")}),
        (",a,b,c\na,0,1,\nb,,0,\nc,,,0\n", {("a", "b")}),
        ("Class 3B, spring\n\ngiver,taker\n1,2\n", {("1", "2")}),
        (",a,b\na,-,1\nb,0,-\n", {("a", "b")}),
        (",a,b\na,FALSE,TRUE\nb,FALSE,FALSE\n", {("a", "b")}),
        (",a,b,Total\na,0,1,1\nb,0,0,0\nTotal,0,1,1\n", {("a", "b")}),
        (",a,b,Total\na,0,1,1\nb,0,0,0\n", {("a", "b")}),
        ("who,e1,e2,e3\na,1,0,1\nb,0,1,0\n", {("a", "e1"), ("a", "e3"), ("b", "e2")}),
        ("id,friend1,friend2\n1,2,3\n2,1.0,0\n3,NA,\n", {("1", "2"), ("1", "3"), ("2", "1")}),
        ("name,q7_1,q7_2\na,b,c\nb,a,\nc,,\n", {("a", "b"), ("a", "c"), ("b", "a")}),
    ],
)
def test_layouts_are_told_apart(file, table, expected):
    net = tw.read(file(table), directed=True)
    assert (ties(net), len(net.missing)) == (expected, 0)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("", {}, "empty"),
        ("from\na\n", {}, "one column"),
        ("from,to\na,b\nc\n", {}, "no label in line 3, column 2"),
        ('from,to\n"a\nb",c\n\n,d\n', {}, "no label in line 5, column 1"),
        ("from,to\na,b\nc,d,e\n", {}, "more fields in line 3"),
        ("1 2 3 4\n2 5\n", {}, "line 2.*format='nominations'"),
        ('from,to\na,"b\nc,d\n', {}, "line 2 is never closed"),
        ("from,to\na,#REF!\n", {}, "line 2 is the spreadsheet error"),
        ("from,to,weight\na,b,1\nb,c,lots\n", {}, "'lots' in line 3"),
        ('from,to,weight\na,b,"1,234"\n', {}, "decimal="),
        ("Ann,Bo\nCy,Dee\n", {}, "header=True"),
        ("name,first,second\na,b,c\nb,c,a\nc,a,b\n", {}, "'second' seems to hold nodes too.*columns="),
        (",a,b,c\na,0,,\nb,1,0,\nc,0,1,0\n", {}, "3 empty cells but also 1 zero"),
        ("from,to,note,likes\n1,2,x,1\n1,3,x,0\n1,4,x,0\n2,3,x,1\n2,4,x,0\n3,4,x,0\n", {}, "which rows are ties"),
        ("room,day,giver,taker\n" + "7,mon,1,2\n" * 8, {}, "'room', 'day', share no label.*columns="),
        ("from,to,relation\na,b,likes\nb,a,hates\n", {}, "'likes', 'hates'.*relation="),
        ("from,to,wave\na,b,1\nb,a,2\n", {}, "read_panel"),
        ("from,to\na,b\n", {"relation": "x"}, "a column called"),
        ("from,to\na,b\n", {"sheet": "x"}, "sheet= does not apply"),
        ("from,to\na,b\n", {"missng": 9}, "Did you mean 'missing'"),
        ("from,to\na,b\n", {"encoding": "nonsense"}, "encoding"),
        ("0 1 0\n0 0\n1 0 0\n", {}, "2 fields in line 2"),
        ("0 1 0 1\n0 0 1 1\n1 0 0 0\n", {}, "not square.*two_mode=True"),
        (",a,b,c\na,0,1,0\nb,0,0,yes\nc,0,0,0\n", {}, "'yes' in line 3, column 4"),
        (",a,b,c\na,0,1,0\nb,0,0,1\nd,0,0,0\n", {}, "different labels: 'c', 'd'"),
        (",a,b,a\na,0,1,0\nb,0,0,1\na,0,0,0\n", {}, "duplicate labels: 'a'"),
        ("0 1 9\n0 0 10\n1 0 0\n", {"missing": 9}, "10, the first in line 2, column 3.*absent="),
        ("0 1\n1 0\n", {"missing": 9, "absent": 9}, "must differ"),
        ("id,friend1,friend2\n1,2,99\n2,1,\n", {}, "99 in line 2, column 3.*missing="),
        ("id,friend1,friend2\n1,2,\n2,1,\n1,,\n", {}, "duplicate labels: '1'"),
        ("id,friend1,friend2,advice1,advice2\n1,2,3,3,2\n2,1,,3,\n3,,,,\n", {}, "'friend', 'advice'.*relation="),
    ],
)
def test_faults_and_open_questions_are_named(file, table, options, message):
    with pytest.raises(tw.InputError, match=message) as error:
        tw.read(file(table), directed=True, **options)
    assert "data.csv" in str(error.value) or options


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,x\na,1\nb,2\na,3\n", "duplicate labels: 'a'"),
        ("id,x\na,1\n", "lacks 1 label: 'b' .first in line 2"),
        ("id,x\na,1\n,2\nb,3\n", "line 3"),
        ("id,x,x\na,1,1\nb,2,2\n", "several columns"),
        ("id,x\na,1\nb,2\nSource: survey\n", "footnote"),
    ],
)
def test_faults_of_a_node_table_name_it(file, table, message):
    with pytest.raises(tw.InputError, match=f"nodes.csv.*{message}"):
        tw.read(file("from,to\na,b\n"), file(table, "nodes.csv"), directed=True)


def test_attributes_get_their_types(file):
    nodes = "id;zip;keen;pay;age;sex\na;007;TRUE;1.234,5;12;F\nb;1;false;−2,5;99;f\n"
    net = tw.read(file("from,to\na,b\n"), file(nodes, "n.csv"), directed=True, na_values={"age": 99})
    assert content(net)["attributes"] == {
        "zip": {"a": "007", "b": "1"},
        "keen": {"a": True, "b": False},
        "pay": {"a": 1234.5, "b": -2.5},
        "age": {"a": 12},
        "sex": {"a": "F", "b": "f"},
    }
    assert "look alike but were kept apart: 'F', 'f'" in said(net)


def test_codes_and_empty_cells(file):
    net = tw.read(file("0 1 9\n11 9 10\nNA 0 0\n", "w.dat"), missing=9, absent=10, forced=11)
    found = content(net)
    assert (found["missing"], found["impossible"], found["forced"]) == (
        {("1", "3"), ("3", "1")},
        {("2", "3")},
        {("2", "1")},
    )
    assert (net.n_ties, net.valued) == (2, None)
    assert tw.read(file("0 9\n1 0\n"), values=True).valued
    net = tw.read(file(",a,b,c\na,0,,0\nb,1,0,0\nc,0,0,0\n"))
    assert by_label(net, net.missing) == [("a", "b")]
    half = tw.read(file(",a,b,c\na,0,,\nb,1,0,\nc,0,1,0\n"), directed=False)
    assert (ties(half), len(half.missing)) == ({("a", "b"), ("b", "c")}, 0)


def test_nominations_keep_attributes_and_mark_those_who_did_not_answer(file):
    table = "ID,sex,Friend 1,Friend 2,z1,z2\n1,f,2,4,7,8\n2,m,99,99,8,8\n3,m,,,9,7\n"
    net = tw.read(file(table), missing=99)
    assert (net.directed, ties(net)) == (True, {("1", "2"), ("1", "4")})
    assert {sender for sender, _ in by_label(net, net.missing)} == {"2", "4"}
    assert net.nodes.loc[3].tolist() == ["m", 9, 7]
    assert "1 respondent named nobody: '3'" in said(net)


def test_an_edge_list_can_state_its_direction_and_relations(file):
    path = file("Source,Target,Type,relation\na,b,Directed,x\nb,c,Undirected,x\nc,d,Undirected,y\n")
    assert ties(tw.read(path, relation="x")) == {("a", "b"), ("b", "c"), ("c", "b")}
    only = tw.read(path, relation="y")
    assert (only.directed, only.n_nodes, only.n_ties) == (False, 4, 1)
    assert tw.read(path, relation="all").n_ties == 5


def test_groups_may_reuse_labels(file):
    edges = file("class,from,to\nA,1,2\nB,1,2\nB,2,3\n")
    nodes = file("Class,id,x\nB,3,6\nB,2,5\nB,1,4\nA,1,1\nA,2,2\nA,3,3\n", "n.csv")
    net = tw.read(edges, nodes, group="class", directed=True)
    assert ties(net) == {("A:1", "A:2"), ("B:1", "B:2"), ("B:2", "B:3")}
    assert (net.n_pairs, net.nodes.loc["B:1", "x"]) == (12, 4)
    assert list(tw.read(file("class,from,to\nA,1,2\nB,3,4\n"), group="class", directed=True).labels) == [1, 2, 3, 4]
    survey = tw.read(file("class,id,friend1,friend2\nA,1,2,\nA,2,1,\nB,1,2,3\nB,2,,\n"), group="class")
    assert (survey.n_ties, set(by_label(survey, survey.missing))) == (4, {("B:3", "B:1"), ("B:3", "B:2")})


def test_covariates_follow_their_labels(file):
    edges, nodes = file("from,to\na,b\n"), file("id\nc\nb\na\n", "n.csv")
    sources = {
        "matrix": file(",a,b,c\na,0,9,0\nb,0,0,0\nc,0,0,0\n", "m.csv"),
        "list": file("from,to,km\na,b,9\n", "l.csv"),
        "bare": file("0 0 0\n0 0 0\n0 9 0\n", "b.dat"),
        "frame": pd.DataFrame({"from": ["a"], "to": ["b"], "km": [9]}),
    }
    net = tw.read(edges, nodes, directed=True, covariates=sources)
    assert content(net)["covariates"] == {name: {("a", "b"): 9} for name in sources}
    with pytest.raises(tw.InputError, match="order of the nodes"):
        tw.read(sources["matrix"], nodes, values=True, covariates={"x": sources["bare"]})
    with pytest.raises(tw.InputError, match="order of the nodes"):
        tw.read(file("from,to\nc,a\nb,a\n"), directed=True, covariates={"x": sources["bare"]})


def test_a_long_row_is_refused_at_the_start_of_a_chunk_too(file):
    for line in (131_072, 131_073):
        with pytest.raises(tw.InputError, match=f"Line {line} has 3 fields"):
            tw.read(file("from,to\n" + "a,b\n" * (line - 2) + "c,d,e\n"), directed=True)


def test_a_row_may_be_longer_than_the_first_lines(file):
    rows = "".join(f"p{k} p{k + 1}\n" for k in range(300)) + "p300 p0 p1 p2\n"
    assert tw.read(file(rows), format="nominations", header=False).n_ties == 303


def test_labels_longer_than_the_first_lines_suggest_are_whole(file):
    for long in ("a" * 9, "é" * 20, "a" * 300):
        net = tw.read(file("from,to\n" + "a,b\n" * 80_000 + f"{long}1,{long}2\n"), directed=True)
        assert list(net.labels) == ["a", "b", f"{long}1", f"{long}2"]
