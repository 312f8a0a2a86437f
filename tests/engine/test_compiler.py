"""Our short way through Numba gives what Python gives, and calls from Python pass what they should."""

import subprocess
import sys
from math import lgamma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiewise
from tiewise.engine.compile import inline, inner, kernel, vectorised
from tiewise.engine.dispatch import address, call
from tiewise.engine.record import Floats, IntTable, Record
from tiewise.errors import InputError


class Held(Record):
    table: IntTable
    row: Floats
    shift: float


def everyday(held, cube, start, stop, step, out):
    """Uses every short form of the lowering, also where it must leave the work to Numba."""
    table, chosen, last, total = held.table, held.row if start < 0 else out, -99, 0.0
    for last in range(start, stop, step):
        table[last, -1] += last
        total += table[-1, last] * cube[last, 1, stop] + held.row[last] ** 2 + (last - 1) ** 3
    for k in range(stop):
        for m in range(np.uint64(k), np.uint64(stop)):
            total += cube[m][np.uint64(k), 0] / 4 - max(k, 1.5, held.shift) + min(start, k) % 3
        if k == 2:
            break
    for k, value in enumerate(held.row[1:]):
        out[k] = value + chosen[0]
    out[-1], start, stop = len(table) + table.shape[1] + cube.size, stop, start
    return total, last, start // 2, total > 0


compiled_everyday = kernel(everyday)
ends = st.integers(-4, 3)


@given(st.integers(0, 999), ends, ends, st.sampled_from([1, 2, -1, -3]))
def test_compiled_code_does_what_python_does(seed, start, stop, step):
    def outcome(function):
        rng, out = np.random.default_rng(seed), np.zeros(6)
        held = Held(table=rng.integers(-9, 9, (4, 5)), row=rng.integers(-9, 9, 6), shift=rng.integers(4))
        cube = rng.integers(-9, 9, (4, 6, 5)).astype(np.int16)
        return function(held, cube, start, stop, step, out), held.table.tolist(), out.tolist()

    assert outcome(compiled_everyday) == outcome(everyday)


@vectorised
def weighted(table, how):
    (scale, negate), weights = how
    total = 0.0
    for i in range(len(table)):
        for j in range(table.shape[1]):
            total += table[i, j] * weights[j] * (i + 1)
    return -total * scale if negate else total * scale


def test_arrays_of_any_layout_and_tuples_are_passed_and_equal_kinds_share_code():
    table, weights = np.arange(24.0).reshape(4, 6), np.arange(6.0)
    weights.flags.writeable = False
    for view in (table, table.T, table[::-2, 1::2], table[:0]):
        expected = 3 * (view @ weights[: view.shape[1]]) @ np.arange(1, len(view) + 1)
        assert weighted(view, ((3, False), weights)) == expected
        assert weighted(view, ((np.int32(3), np.True_), weights.copy())) == -expected
    assert len(weighted.signatures) == 3
    with pytest.raises(TypeError, match="not list"):
        weighted([[1.0]], ((3, False), weights))


@inner
def refuse(x, least=0):
    if x < least:
        raise InputError("too small")
    return x


@inline
def twice(x):
    return 2 * refuse(x)


@kernel
def through(function, held, x):
    call(function, (held, x))
    return twice(x - 1) + lgamma(x)


def note(held, x):
    held.row[0] = refuse(x, least=-5)


def test_an_exception_comes_up_through_callers_and_addresses():
    held, function = Held(table=[[0]], row=[0], shift=0), address(note, Held, int)
    assert through(function, held, 5) == pytest.approx(8 + np.log(24)) and held.row[0] == 5
    for x, noted in [(-6, 5), (-4, -4)]:
        with pytest.raises(InputError, match="too small"):
            through(function, held, x)
        assert held.row[0] == noted


def test_a_fit_with_its_code_in_the_cache_imports_little():
    fit = "str(tw.ergm(tw.datasets.load('florentine'), 'edges + gwesp(0.5, fixed=TRUE)', seed=1, tolerance=0.2)), "
    fit += "str(tw.ergm(tw.datasets.load('florentine'), 'edges + kstar(2)', taper=True, seed=1)), "
    fit += "str(tw.saom(tw.datasets.load('sampson'), seed=1))"
    eval(fit, {"tw": tiewise})
    script = f"import sys; import tiewise as tw; {fit}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "tiewise.sampling.chain" in loaded and not {"numba", "scipy"} & set(loaded)
