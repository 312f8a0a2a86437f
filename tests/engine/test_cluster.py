"""Units of work on a real Dask cluster of worker processes, on this machine."""

import os
import signal
from concurrent.futures import Executor

import numpy as np
import pytest

import tiewise as tw

distributed = pytest.importorskip("distributed")
PANEL = tw.datasets.load("sampson")
MONKS = PANEL.wave(3)
FORMULA = "edges + mutual + gwesp(0.5, fixed=TRUE)"


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as connected:
        yield connected


class Killing(Executor):
    """Kills a worker while it holds some of the units."""

    def __init__(self, client, after):
        self.inner, self.left = client.get_executor(), after
        self.victim = next(iter(client.run(os.getpid).values()))

    def submit(self, function, *arguments):
        future = self.inner.submit(function, *arguments)
        self.left -= 1
        if self.left == 0:
            os.kill(self.victim, signal.SIGKILL)
        return future


WORK = {
    "ergm": lambda **on: [*(fit := tw.ergm(MONKS, FORMULA, seed=1, **on)).coef, *fit.compute_loglik(**on)],
    "permutations": lambda **on: tw.qap(MONKS, "edges + nodematch('group')", draws=2000, seed=1, **on).p_values,
    "draws": lambda **on: tw.cug_test(MONKS, "transitivity", given="degrees", draws=2000, seed=1, **on).draws,
    "actors": lambda **on: tw.saom(PANEL, "density + recip", seed=1, **on).coef,
}


@pytest.mark.parametrize("name", WORK)
def test_a_cluster_gives_the_threaded_result(client, name):
    np.testing.assert_array_equal(WORK[name](threads=2), WORK[name](executor=client.get_executor()))


def test_a_killed_worker_changes_nothing(client):
    executor = Killing(client, after=8)
    assert WORK["ergm"](executor=executor) == WORK["ergm"](threads=1)
    assert executor.left < 0 and executor.victim not in client.run(os.getpid).values()
