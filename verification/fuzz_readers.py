"""Damage small files at random: every reader must return a sound network or raise a TiewiseError.

Run as ``python -m verification.fuzz_readers [ROUNDS]``.
"""

import sys
import tempfile

from tests.damaged_files import SEEDS, fuzz


def main():
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print("| Seed file | Read | Refused | Failed |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in SEEDS:
            outcomes = fuzz(name, rounds, folder)
            print(f"| {name} | {outcomes['read']} | {outcomes['refused']} | {outcomes['failed']} |", flush=True)


if __name__ == "__main__":
    main()
