"""Record RSiena's numbers for the tests: ``PYTHONPATH=tests python -m verification.saom_record [PART ...]``.

The parts are "moments" of simulations, "targets" of every effect, and "fits". A case that has a record keeps it.
"""

import json
import sys
from pathlib import Path

import numpy as np
from saom_catalogue import catalogue, gapless_models
from saom_data import kinds_of_model, moderate_coefficients, real_mixed_panel, recorded_cases
from saom_real import real_cases

import tiewise as tw
from benchmarks import rsiena
from tiewise.models.saom.objective.dependent import MEET_AGREE
from tiewise.models.saom.specification import Specification

FOLDER = Path(__file__).parents[1] / "tests" / "saom"
SIMULATIONS, RUNS = 1000, 4


def rounded(values, digits):
    return [x if x is None else float(f"{x:.{digits}g}") for x in values]


def moments(record):
    for name, *model in [*recorded_cases(), *kinds_of_model()]:
        if name not in record:
            coef = moderate_coefficients(spec := Specification(*model))
            answer = rsiena.run(spec, "simulate", n3=SIMULATIONS, start=coef)
            found = {key: rounded(answer[key], 6) for key in ("means", "sds")}
            yield name, {"targets": answer["targets"], "coef": list(coef), "simulations": SIMULATIONS, **found}


def targets(record):
    models = catalogue(real_mixed_panel()) | gapless_models()
    specs = {name: Specification(*model) for name, model in models.items() if name not in record}
    jobs = [rsiena.job(spec, "simulate", n3=2, start=np.where(spec.is_rate, 0.1, 0)) for spec in specs.values()]
    for name, answer in zip(specs, rsiena.run_all(jobs), strict=True):
        yield name, rounded(answer["targets"], 9)


def fits(record):
    """Each run starts from the last one's estimates, until RSiena has converged. Its type 5 is another model."""
    for name, model in real_cases().items():
        if name not in record and model.get("model_type") != MEET_AGREE:
            spec = Specification(**model)
            try:
                answer = rsiena.run(spec, runs=RUNS)
            except RuntimeError:  # it ran away from its own start
                answer = rsiena.run(spec, runs=RUNS, start=tw.saom(**model, seed=1).coef.round(1), firstg=0.02)
            found = {key: rounded(answer[key], 9 if key == "targets" else 4) for key in ("targets", "coef", "se")}
            yield name, found | {"convergence": round(answer["convergence"], 3)}


def main(wanted):
    for part, file in [(moments, "rsiena.json"), (targets, "rsiena_targets.json"), (fits, "rsiena_fits.json")]:
        path = FOLDER / file
        record = json.loads(path.read_text()) if path.exists() else {}
        for name, case in part(record) if part.__name__ in wanted or not wanted else []:
            record[name] = case
            path.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(x)}' for key, x in record.items()) + "\n}\n")
            print(name, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
