"""Time one ERGM for 100 classrooms, and one for each: ``python -m benchmarks.designs``."""

import time

import numpy as np

import tiewise as tw
from benchmarks.fitters import alone, show

CLASSROOM = "edges + mutual + nodematch('sex') + gwesp(0.5, fixed=TRUE) + twopath"


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _classrooms(fitter):
    rng, truth = np.random.default_rng(1), np.array([-2.6, 1.8, 0.7, 0.8, -0.15])
    pupils = tw.Network.empty(2500, directed=True).with_attributes(sex=rng.integers(2, size=2500))
    pupils = pupils.with_attributes(room=np.arange(2500) // 25).with_groups("room")
    net = tw.ERGM(pupils, CLASSROOM, truth).sample(1, seed=1)[0]
    tw.ergm(net.split()[0], CLASSROOM, seed=1).compute_loglik()  # compiles
    fit, seconds = timed(lambda: fitter(net, CLASSROOM, seed=1))
    row = {
        "ties": net.n_ties,
        "seconds": seconds,
        "log-likelihood, seconds more": timed(fit.compute_loglik)[1] if fitter is tw.ergm else None,
        "largest gap from the truth, standard errors": (abs(fit.coef - truth) / fit.se).max(),
    }
    return {"row": row}


def main():
    rows = {}
    for name, fitter in {"One model": tw.ergm, "One fit each, pooled": tw.ergm_by_group}.items():
        found = alone(_classrooms, fitter)
        rows[name] = found["row"] | {"peak memory, MB": found["MB"]}
    show("100 classrooms of 25", rows, [",d", ".1f", ".1f", ".1f", ",d"])


if __name__ == "__main__":
    main()
