"""Time every public function and command on one core, beside its peer, and print Markdown tables."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import tiewise as tw
from benchmarks.breadth.cases import CASES
from benchmarks.breadth.inputs import prepared

SMALL = 100
HEADS = "Case", "Cold", f"n = {SMALL}", "Large n", "Large", "10 × large", "Wall", "Growth", "MB", "Peer at 10 × large"
COLD = "import sys; from benchmarks.breadth.inputs import prepared; prepared(sys.argv[1], int(sys.argv[2]))()"


def untimed():
    """Return the public names that no case uses."""
    used = set(re.findall(r"tw\.(\w+)", " ".join(case.ours for cases in CASES.values() for case in cases)))
    return [name for name in tw.__all__ if name not in used and not name.endswith(("Error", "__"))]


def at_size(n):
    Path(str(n)).mkdir(exist_ok=True)
    return contextlib.chdir(str(n))


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def forked(function, limit):
    """Return a function's result from a copy of this process, or None if that passes ``limit`` seconds."""
    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: (signal.alarm(limit), sender.send(function())))
    child.start()
    child.join()
    if child.exitcode > 0:
        raise SystemExit("A case failed.")
    return receiver.recv() if receiver.poll() else None


def measure(expression, n):
    """Return the CPU seconds, the wall seconds and the added megabytes. A quick call has three tries."""
    run, runs = prepared(expression, n), []
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak memory
    before = megabytes("VmRSS")
    while len(runs) < 3 and sum(cpu for cpu, _ in runs) < 0.3:
        cpu, wall = time.process_time(), time.perf_counter()
        run()
        runs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return *min(runs), megabytes("VmHWM") - before


def warm(expression, n, limit):
    with at_size(n):
        made = forked(lambda: bool(prepared(expression, n)), 3 * limit)
        return made and forked(lambda: measure(expression, n), limit)


def cold(expression, cache):
    """Return the CPU seconds of a fresh process that imports tiewise, loads the small inputs and makes the call."""
    with tempfile.TemporaryDirectory() as empty, at_size(SMALL):
        changes = {"PYTHONPATH": os.pathsep.join(sys.path)} | ({} if cache else {"NUMBA_CACHE_DIR": empty})
        before = sum(os.times()[2:4])
        subprocess.run([sys.executable, "-c", COLD, expression, str(SMALL)], env=os.environ | changes, check=True)
    return sum(os.times()[2:4]) - before


def shown(seconds):
    return f"{seconds * 1000:.2g} ms" if seconds < 0.0995 else f"{seconds:.{1 if seconds > 1 else 2}f} s"


def row(case, options):
    peer, _, theirs = case.peer.partition(": ")
    with at_size(SMALL):
        for expression in filter(None, [case.ours, theirs]):
            prepared(expression, SMALL)()
    cells = [case.name, "" if options.cold == "skip" else shown(cold(case.ours, options.cold == "cached"))]
    over, small = f"over {options.limit} s", warm(case.ours, SMALL, options.limit)
    cells.append(shown(small[0]) if small else over)
    if not (n := case.large * options.scale):
        return cells
    large = warm(case.ours, n, options.limit)
    larger = large and warm(case.ours, 10 * n, options.limit)
    cells += [f"{n:,}", shown(large[0]) if large else over]
    if not larger:
        return [*cells, over]
    cells += [shown(larger[0]), shown(larger[1]), f"{larger[0] / large[0]:.1f}", f"{larger[2]:.0f}"]
    if theirs:
        found = warm(theirs, 10 * n, options.limit)
        cells.append(f"{peer}, {shown(found[0]) if found else over}")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names of cases or tables")
    parser.add_argument("--limit", type=int, default=30, help="the seconds after which a call is stopped")
    parser.add_argument("--scale", type=int, default=1, help="a multiplier for the large sizes")
    parser.add_argument("--cold", choices=["cached", "uncached", "skip"], default="cached", help="the compile cache")
    options = parser.parse_args()
    if missed := untimed():
        raise SystemExit(f"No case times {', '.join(missed)}.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for title, cases in CASES.items():
            if chosen := [case for case in cases if re.search(options.only, f"{title}: {case.name}")]:
                print(f"\n## {title}\n\n| {' | '.join(HEADS)} |\n|---{'|---:' * (len(HEADS) - 2)}|---|")
            for case in chosen:
                cells = row(case, options)
                print("|", " | ".join(cells + [""] * (len(HEADS) - len(cells))), "|", flush=True)


if __name__ == "__main__":
    main()
