"""Checkpoints of a long fit.

A fit is a pure function of its inputs and seed, so a checkpoint need only hold what the finished rounds returned.
A resumed fit runs from the top, is handed those results at once, and ends as an unbroken fit would have.
"""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tiewise
from tiewise.engine.work import fix_seed
from tiewise.errors import InputError
from tiewise.results import Result, Summary

Round = list[Any]
_SECONDS_APART = 10.0


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoint(Result):
    """The finished rounds of simulation of a fit."""

    fingerprint: str
    seed: int
    rounds: list[Any]
    """For each round, its name and what each of its units returned."""

    def summary(self) -> Summary:
        return Summary("Checkpoint of a fit", [f"{len(self.rounds)} rounds are done. Pass it as checkpoint=."])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"units": [len(done) for _, done in self.rounds]})


@dataclass(eq=False)
class Journal:
    """Remembers rounds, if it has a file to keep them in."""

    seed: int
    path: Path | None = None
    fingerprint: str = ""
    rounds: list[Any] = field(default_factory=list)
    replayed: int = 0
    saved_at: float = -np.inf

    def recall(self, key: object, run: Callable[[], Round], lighten: Callable[[Round], Round] = list) -> Round:
        """Return the next round's results: from the checkpoint, or else by running it.

        A round that ended in an error was not kept, so it runs again. ``lighten`` drops what is no longer needed of
        the earlier rounds with the same key.
        """
        if self.path is None:
            return run()
        name = str(key)
        if self.replayed == len(self.rounds) or self.rounds[self.replayed][0] != name:
            done = run()
            earlier = [(k, lighten(old) if k == name else old) for k, old in self.rounds[: self.replayed]]
            self.rounds = [*earlier, (name, done)]
            if time.monotonic() - self.saved_at > _SECONDS_APART:
                self.save()
        self.replayed += 1
        return list(self.rounds[self.replayed - 1][1])

    def save(self) -> None:
        if self.path is not None and self.rounds:
            Checkpoint(self.fingerprint, self.seed, self.rounds).save(self.path)
            self.saved_at = time.monotonic()


@contextmanager
def open_journal(
    path: str | PathLike[str] | None, seed: int | None, inputs: Callable[[], Iterable[Any]]
) -> Iterator[Journal]:
    """Yield the journal of the fit that has these ``inputs``, and save it however the fit ends."""
    journal = Journal(fix_seed(seed))
    if path is not None:
        if not isinstance(path, str | PathLike):
            raise InputError(f"checkpoint must be the path of a file, such as 'fit.checkpoint', not {path!r}.")
        journal = Journal(journal.seed, Path(path), _fingerprint(inputs()))
        if Path(path).exists():
            found = tiewise.load(path)
            same = isinstance(found, Checkpoint) and found.fingerprint == journal.fingerprint
            if not same or seed not in (None, found.seed):
                raise InputError(
                    f"{path} is not a checkpoint of this network, model, seed and version of tiewise. "
                    "Give another path, or delete the file to start afresh."
                )
            journal.seed, journal.rounds = found.seed, list(found.rounds)
    try:
        yield journal
    finally:
        journal.save()


def _fingerprint(inputs: Iterable[Any]) -> str:
    """Hash arrays by their contents, and anything else by its text."""
    digest = hashlib.sha256(tiewise.__version__.encode())
    for part in inputs:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()
