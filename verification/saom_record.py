"""Record RSiena's numbers for the tests: ``PYTHONPATH=tests python -m verification.saom_record [CASE ...]``."""

import json
import sys
from pathlib import Path

from saom_data import moderate_coefficients, recorded_cases

from benchmarks import rsiena
from tiewise.models.saom.specification import Specification

RECORD = Path(__file__).parents[1] / "tests" / "saom" / "rsiena.json"
SIMULATIONS = 1000


def main(wanted):
    record = json.loads(RECORD.read_text()) if wanted else {}
    for name, *model in recorded_cases():
        if wanted and name not in wanted:
            continue
        spec = Specification(*model)
        coef = moderate_coefficients(spec)
        answer = rsiena.run(spec, n3=SIMULATIONS, nsub=0, start=coef)
        moments = {key: [float(f"{x:.6g}") for x in answer[key]] for key in ("means", "sds")}
        record[name] = {"targets": answer["targets"], "coef": list(coef), "simulations": SIMULATIONS, **moments}
        print(name, flush=True)
        RECORD.write_text(
            "{\n" + ",\n".join(f'"{name}": {json.dumps(case)}' for name, case in record.items()) + "\n}\n"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
