"""Time and memory of the readers. Run as ``python -m benchmarks.reading [large|growth]``."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw

# The high-water mark in /proc belongs to the new program alone; getrusage would count the parent's memory too.
CHILD = """
import json, re, sys, time, igraph, pandas, tiewise
for path in sys.argv[1:]:
    start = time.process_time()
    {call}
    seconds = time.process_time() - start
print(json.dumps([seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024]))
"""
RUNS = {30_000: 5, 300_000: 3, 3_000_000: 1}
"""The processes that are timed for each number of ties. A short time varies most."""
LISTS = {
    "Numbers, with spaces": ("{}", " ", "", "igraph.Graph.Read_Edgelist(path)"),
    "Names, with spaces": ("user_{:x}", " ", "", "igraph.Graph.Read_Ncol(path)"),
    "Names, as CSV": ("user_{:x}", ",", "from,to\n", "igraph.Graph.DataFrame(pandas.read_csv(path), use_vids=False)"),
}


def in_fresh_processes(call, paths, runs):
    """Return the CPU seconds that the call took on the last file, and the peak memory in MB: medians of ``runs``."""
    command = [sys.executable, "-c", CHILD.format(call=call), *map(str, paths)]
    return np.median([json.loads(subprocess.check_output(command)) for _ in range(runs)], axis=0)


def large(folder):
    print("| Labels | Ties | igraph's call | igraph, s | tiewise, s | Times faster | Peak MB: igraph, tiewise |")
    print("|---|---:|---|---:|---:|---:|---:|")
    rng = np.random.default_rng(1)
    for kind, (pattern, gap, header, peer) in LISTS.items():
        paths = {count: folder / f"{count}.{'csv' if header else 'txt'}" for count in (100, *RUNS)}
        for count, path in paths.items():
            names = np.array([pattern.format(k) for k in range(count // 5)], object)
            ends = names[rng.integers(len(names), size=(2, count))]
            path.write_text(header + "\n".join(map(gap.join, zip(*ends, strict=True))) + "\n")
        for count in RUNS:  # the smallest only loads the libraries
            (theirs, their_peak), (ours, peak) = (
                in_fresh_processes(call, [paths[100], paths[count]], RUNS[count])
                for call in (peer, "tiewise.read(path, directed=True)")
            )
            times = f"{theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} | {their_peak:.0f}, {peak:.0f}"
            print(f"| {kind} | {count:,} | `{peer.split('.')[2].split('(')[0]}` | {times} |")


def lines(pattern, rows):
    return "".join(pattern.format(*row) for row in rows)


def workbook(ends, path):
    pd.DataFrame(ends, columns=["from", "to"]).to_excel(path, index=False, engine="xlsxwriter")


def statnet(n, ends, path):
    import rdata

    edges = [{"inl": j, "outl": i, "atl": {"na": False}} for i, j in ends.tolist()]
    parts = {"mel": edges, "gal": {"n": n, "directed": True}, "val": [{"na": False}] * n}
    data = rdata.conversion.convert_python_to_r_data(parts)
    names = data.object.attributes
    pair = rdata.conversion.convert_python_to_r_data({"class": "network"}, file_type="rda").object
    pair.value, data.object.attributes, data.object.info.object = (pair.value[0], names), pair, True
    rdata.unparser.unparse_file(path, data)


def writers(n, ends):
    """Return, for each format, a file name and its text or a function that writes it."""
    nodes, pairs = [(k,) for k in range(1, n + 1)], ends.tolist()
    xml = lines('<node id="{}"/>', nodes), lines('<edge source="{}" target="{}"/>', pairs)
    gml = lines("node [ id {} ]\n", nodes) + lines("edge [ source {} target {} ]\n", pairs)
    named = zip(range(1, n + 1), *ends[:, 1].reshape(5, -1).tolist(), strict=True)
    return {
        "CSV edge list": ("a.csv", "from,to\n" + lines("n{},n{}\n", pairs)),
        "Nomination table": (
            "b.csv",
            "id,friend1,friend2,friend3,friend4,friend5\n" + lines("{},{},{},{},{},{}\n", named),
        ),
        "xlsx edge list": ("a.xlsx", lambda path: workbook(ends, path)),
        "Pajek": ("a.net", f"*Vertices {n}\n" + lines('{0} "n{0}"\n', nodes) + "*Arcs\n" + lines("{} {}\n", pairs)),
        "DL edge list": ("a.dl", f"dl n={n} format=edgelist1 labels embedded data:\n" + lines("n{} n{}\n", pairs)),
        "Matrix Market": (
            "a.mtx",
            f"%%MatrixMarket matrix coordinate pattern general\n{n} {n} {len(pairs)}\n" + lines("{} {}\n", pairs),
        ),
        "GraphML": ("a.graphml", f'<graphml><graph edgedefault="directed">{xml[0]}{xml[1]}</graph></graphml>'),
        "GEXF": (
            "a.gexf",
            '<gexf><graph defaultedgetype="directed"><nodes>{}</nodes><edges>{}</edges></graph></gexf>'.format(*xml),
        ),
        "GML": ("a.gml", f"graph [ directed 1\n{gml}]"),
        "statnet, a tenth as many": (
            "a.rds",
            lambda path: statnet(n // 10, (ends[: len(ends) // 10] - 1) // 10 + 1, path),
        ),
    }


def matrices(n, rng):
    cells = "".join(" ".join(row) + "\n" for row in np.where(rng.random((n, n)) < 0.02, "1", "0").tolist())
    header = "," + ",".join(f"n{k}" for k in range(n)) + "\n"
    labelled = header + "".join(f"n{k},{row}\n" for k, row in enumerate(cells.replace(" ", ",").splitlines()))
    return {
        "Siena matrix": ("a.dat", cells),
        "CSV matrix": ("c.csv", labelled),
        "DL matrix": ("b.dl", f"dl n={n} data:\n{cells}"),
        "Pajek matrix": ("b.net", f"*Vertices {n}\n*Matrix\n{cells}"),
    }


def growth(folder):
    print("| Format | 10,000 ties or 400,000 cells (s) | Ten times as many (s) | Growth |\n|---|---|---|---|")
    rng, seconds = np.random.default_rng(1), {}
    for n, side in ((100, 30), (2_000, 632), (20_000, 2_000)):  # The smallest only loads the libraries.
        for name, (file, content) in (writers(n, rng.integers(1, n + 1, (5 * n, 2))) | matrices(side, rng)).items():
            path = folder / file
            path.write_text(content) if isinstance(content, str) else content(path)
            start = time.process_time()
            tw.read(path, directed=True)
            seconds.setdefault(name, []).append(time.process_time() - start)
    for name, (_, small, big) in seconds.items():
        print(f"| {name} | {small:.3f} | {big:.2f} | {big / small:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (large, growth):
            if sys.argv[1:] in ([], [part.__name__]):
                part(Path(temporary))
                print()
