"""Run every seeded verification in turn: ``python -m verification``. It takes some hours."""

import subprocess
import sys

for name in [
    "ergm",
    "designs",
    "layers",
    "chance",
    "samplers",
    "logit",
    "saom",
    "waves",
    "hidden",
    "latent",
    "odd",
    "valued",
    "verdicts",
    "compiler",
    "cluster",
    "fuzz_readers",
    "reticulate",
]:
    subprocess.run([sys.executable, "-m", f"verification.{name}"], check=True)
