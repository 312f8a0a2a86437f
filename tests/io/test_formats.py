import io
import subprocess
import sys
import zipfile
from pathlib import Path

import damaged_files
import openpyxl
import pytest
from generated_networks import by_label, content, said, ties

import tiewise as tw

CHAIN = {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("*Vertices 3\n*Arcs\n1 2\n2 3 1 c Blue\n*Edges\n", "directed", CHAIN),
        ("*vertices 3\n*Arcs\n*Edges\n2 1\n2 3 c Red\n", "undirected", CHAIN),
        (
            "% x\n*Vertices 3\n*Arcslist\n1 2\n*Edges\n2 3 -2.5\n",
            "directed",
            {("1", "2"): 1, ("2", "3"): -2.5, ("3", "2"): -2.5},
        ),
        ('*Vertices 2\n2 "b c"\n1 a\n*Matrix\n0 2\n2\n0\n', "undirected", {("a", "b c"): 2}),
        ("*Vertices 3 1\n*Matrix\n1 0\n", "two-mode", {("1", "2"): 1}),
        ('*Vertices 2\n1 "a"\n2 "a"\n*Edges\n1 2\n', "undirected", {("1", "2"): 1}),
        ("dl n=3\ndata:\n0 1 0 0 0 1\n0 0 0\n", "directed", CHAIN),
        ("DL N 3, format lowerhalf\ndata:\n0\n1 0\n0 1 0\n", "undirected", CHAIN),
        ("dl n=3 format=upperhalf diagonal=absent\ndata:\n1 0\n1\n", "undirected", CHAIN),
        ("dl n=3 diagonal absent\ndata:\n1 0\n0 1\n0 0\n", "directed", CHAIN),
        ('dl n=2\nlabels embedded\ndata:\nb "a a"\n"a a" 2 0\nb 0 0\n', "directed", {("a a", "b"): 2}),
        ("dl n=2\nlabels:\n1 male\n2 male\ndata:\n0 1 0 0", "directed", {("1 male", "2 male"): 1}),
        ("dl n=2\nlabels:\nn,data\ndata:\n0 1 0 0", "directed", {("n", "data"): 1}),
        ("dl nr=1, nc=2\nrow labels embedded\ncol labels:\nx y\ndata:\na 0 1\n", "two-mode", {("a", "y"): 1}),
        ("dl nr=2 nc=2 format=edgelist2\ndata:\n1 1\n2 1 3\n", "two-mode", {("1", "3"): 1, ("2", "3"): 3}),
        ("dl nr=1 nc=2 format=nl2 labels embedded data:\na x y\n", "two-mode", {("a", "x"): 1, ("a", "y"): 1}),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3 1\n", "directed", CHAIN),
        ("%%MatrixMarket matrix array integer general\n1 2\n0\n4\n", "two-mode", {("1", "3"): 4}),
        (
            "graph [\nnode [ id 1 ]\nnode [ id 2 ]\nedge [\nsource 1\ntarget 2\nweight 1e-05\n]\n]",
            "undirected",
            {("1", "2"): 1e-5},
        ),
    ],
)
def test_dialects(file, text, kind, expected):
    found = content(tw.read(file(text, "data.txt")))
    assert (found["kind"], found["ties"]) == (kind, expected)


def test_dl_lists(file):
    assert content(tw.read(file("dl n=3 format=nodelist1b data:\n1 2\n1 3\n0\n"), directed=True))["ties"] == CHAIN
    path = file("dl n=3 nm=2 format=el1 labels embedded matrix labels: x y data:\nAnn bo\n!\nBO ann\n!\n")
    panel = tw.read_panel(path, relation=["x", "y"], directed=True)
    assert ([ties(wave) for wave in panel], panel.n_nodes) == ([{("Ann", "bo")}, {("bo", "Ann")}], 3)


def test_pajek_relations_and_attribute_files(file):
    path = file('*Vertices 3\n*Arcs :1 "likes"\n*Arcs :2 "helps"\n*Arcs\n1: 1 2\n2: 2 3\n', "a.net")
    net = tw.read(path, [file("*Vertices 3\n4\n5\n6\n", "year.clu"), file("id,x\n3,c\n1,a\n2,b\n")], relation="helps")
    assert (ties(net), net.nodes.loc[3].to_dict()) == ({("2", "3")}, {"year": 6, "x": "c"})
    path = file("*Network a\n*Vertices 2\n*Edges\n1 2\n*Network b\n*Vertices 3\n*Cluster c\n1\n", "b.paj")
    assert tw.read(path, relation="b").n_nodes == 3


def test_graphml_defaults_mixed_direction_and_nested_graphs(file):
    text = """<graphml><key id="k" for="node" attr.name="c" attr.type="string"><default>x</default></key>
    <graph edgedefault="undirected"><node id="007"><data key="k">y</data><graph><node id="b"/></graph></node>
    <node id="c"/><edge id="e" source="007" target="b"/><edge id="e" source="c" target="b" directed="true"/>
    </graph></graphml>"""
    net = tw.read(file(text, "a.xml"))
    assert ties(net) == {("007", "b"), ("b", "007"), ("c", "b")}
    assert net.nodes["c"].to_dict() == {"007": "y", "b": "x", "c": "x"}
    assert set(tw.read(file(text.replace('for="node"', 'for="all"'), "b.xml")).ties["c"]) == {"x"}


def test_gexf_mutual_edges_and_missing_weights(file):
    text = """<gexf xmlns="http://gexf.net/9"><graph defaultedgetype="directed"><nodes><node id="0" label="a"/>
    <node id="1" label="b"/><node id="2" label="c"/></nodes><edges><edge source="0" target="1" type="mutual"/>
    <edge source="1" target="2" weight="3"/></edges></graph></gexf>"""
    assert content(tw.read(file(text, "a.gexf")))["ties"] == {("a", "b"): 1, ("b", "a"): 1, ("b", "c"): 3}


def test_statnet_objects_keep_missing_pairs_modes_and_covariates():
    """The files come from samples/statnet.R."""
    folder = Path(__file__).parent / "samples"
    net = tw.read(folder / "survey.rds")
    assert (ties(net), by_label(net, net.missing)) == ({("a", "b"), ("c", "a")}, [("b", "c")])
    found = content(net)
    assert (found["attributes"]["age"], found["attributes"]["club"]) == ({"a": 1, "c": 3}, {"a": "é", "b": "x"})
    assert found["covariates"] == {"km": {("a", "c"): 5}}
    clubs = tw.read(folder / "several.RData", relation="clubs")
    assert (clubs.first_mode, ties(clubs)) == (2, {("1", "3"), ("2", "5")})
    assert [wave.n_ties for wave in tw.read_panel(folder / "several.RData", relation=["waves$1", "waves$2"])] == [2, 0]
    matrix = tw.read(folder / "matrix.rds")
    assert (ties(matrix), by_label(matrix, matrix.missing)) == ({("a", "b")}, [("b", "a")])


def test_the_users_direction_never_silently_overrides_the_files(file):
    with pytest.raises(tw.InputError, match="symmetrise"):
        tw.read(file("*Vertices 2\n*Arcs\n1 2\n"), directed=False)
    assert "two directed" in said(net := tw.read(file("*Vertices 2\n*Edges\n1 2\n"), directed=True))
    assert net.n_ties == 2
    half = tw.read(file("dl n=2 format=lowerhalf data: 0 3 0"), directed=True)
    assert content(half)["ties"] == {("1", "2"): 3, ("2", "1"): 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.net", "*Vertices 2\n*Arcs\n1 3\n", "Line 3.*from 1 to 2"),
        ("a.net", "*Vertices 2\n*Arcs\n1 2 x1\n", "Line 3.*not a number"),
        ("a.net", "*Vertices 2\n*Arcs\n1\n", "Line 3"),
        ("a.net", "*Vertices 2\n*Arcs\nx 2\n1 2\n", "Line 3"),
        ("a.net", '*Vertices 2\n1 "a"\n2 "b"\n*Arcs\na b\n', "Line 5"),
        ("a.net", '*Vertices 2\n1 "a\n', "line 2 is never closed"),
        ("a.net", "*Vertices 2\n*Arks\n1 2\n", "Line 2.*arks"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1 1\n", "has 3"),
        ("a.net", "*Vertices 3 1\n*Edges\n2 3\n", "within a mode.*line 3"),
        ("a.paj", "*Vertices 2\n*Vector x\n*Vertices 2\n1\n", "Line 3 announces 2"),
        ("a.dl", "dl n=2\ndata:\n0 1 1\n", "4 entries.*there are 3"),
        ("a.dl", "dl n=2\nlabels:\na b c\ndata:\n0 1 1 0\n", "3 row labels"),
        ("a.dl", "dl n=2\nformat=blockmatrix\ndata:\n", "Line 2.*blockmatrix"),
        ("a.dl", "dl n=2\n0 1 1 0\n", "Line 2: expected"),
        ("a.dl", "dl n=2 format=el1 labels embedded data:\na b\nb c\n", "Line 3: 'c'"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "Matrix Market"),
        ("a.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not declared"),
        ("a.gml", "graph [ " + "a [ " * 5000, "GML"),
        ("a.graphml", "<graphml><graph>", "line 1"),
        ("a.graphml", '<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "repeated: 'a'"),
        ("a.graphml", '<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>', "not declared"),
        ("a.graphml", '<!DOCTYPE x [<!ENTITY a "b">]><graphml/>', "entities"),
        ("a.rds", "not R", "R data"),
    ],
    ids=lambda value: value[:25],
)
def test_faults_name_the_file_and_the_place(file, name, text, message):
    with pytest.raises(tw.InputError, match=f"{name}: .*{message}"):
        tw.read(file(text, name))


@pytest.mark.parametrize("name", damaged_files.SEEDS)
def test_damaged_files_give_a_sound_network_or_a_named_error(name, tmp_path):
    outcomes = damaged_files.fuzz(name, 60, tmp_path)
    assert (outcomes["failed"], outcomes["read"] + outcomes["refused"]) == (0, 60)


def patched_workbook(old, new, padding=0):
    book, plain, patched = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["from", "to"])
    book.active.append([1, 2])
    book.save(plain)
    with (
        zipfile.ZipFile(plain) as source,
        zipfile.ZipFile(patched, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
        with target.open("padding.xml", "w") as stream:
            for _ in range(padding):
                stream.write(bytes(10**6))
    return patched.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_small_files_that_declare_vast_sizes_are_refused_under_a_memory_cap(file):
    huge = 10**12
    bombs = {
        "a.net": f"*Vertices {huge}\n*Edges\n1 2\n",
        "b.net": "*Vertices 1000000\n*Matrix\n0\n",
        "a.dl": f"dl n={huge} format=edgelist1 data:\n1 2\n",
        "b.dl": "dl n=9000 data:\n0\n",
        "c.dl": "dl n=1 nm=19000000 diagonal absent data:\n",
        "d.dl": "dl n=19000000 format=edgelist1 labels embedded data:\na b\n",
        "e.dl": "dl n=1" + " " * 10**6,
        "c.xlsx": patched_workbook(
            b"</sheetData>", b'<row r="1048576">' + b"<c><v>1</v></c>" * 9000 + b"</row></sheetData>"
        ),
        "a.mtx": f"%%MatrixMarket matrix coordinate pattern general\n{huge} {huge} 1\n1 2\n",
        "b.mtx": f"%%MatrixMarket matrix coordinate pattern general\n9 9 {huge}\n1 2\n",
        "c.mtx": "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
        "a.csv": "a," * 9000 + "\na" * 9000,
        "a.xlsx": patched_workbook(b'r="B2"', b'r="XFD1048576"'),
        "b.xlsx": patched_workbook(b"", b"", padding=251),
    }
    script = """
import resource, sys, tiewise as tw, scipy.io, python_calamine
tw.read
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        tw.read(path, directed=True)
    except tw.InputError as error:
        print(path, "refused" if not isinstance(error.__cause__, MemoryError) else "ran out of memory")
"""
    paths = [str(file(text, name)) for name, text in bombs.items()]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == [f"{path} refused" for path in paths], done.stderr
