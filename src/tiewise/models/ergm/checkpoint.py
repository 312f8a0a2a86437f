"""Checkpoints of a long fit.

A fit is a pure function of its inputs and seed, so a checkpoint need only hold what the finished rounds returned.
A resumed fit runs from the top, is handed those results at once, and ends as an unbroken fit would have.
"""

import time
from collections.abc import Callable, Iterator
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
from tiewise.models.discrete import Vector
from tiewise.network.pairs import Pairs, no_pairs
from tiewise.results import Result, Summary

Round = list[tuple[Vector, Pairs]]
_SECONDS_APART = 10.0


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoint(Result):
    """The finished rounds of an ERGM fit."""

    fingerprint: str
    seed: int
    rounds: list[Any]
    """For each round, the name of its chains and what each returned. Only their last round keeps its ties."""

    def summary(self) -> Summary:
        return Summary("Checkpoint of an ERGM fit", [f"{len(self.rounds)} rounds are done. Pass it as checkpoint=."])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"draws": [sum(len(series) for series, _ in done) for _, done in self.rounds]})


@dataclass(eq=False)
class Journal:
    """Remembers rounds, if it has a file to keep them in."""

    seed: int
    path: Path | None = None
    fingerprint: str = ""
    rounds: list[Any] = field(default_factory=list)
    replayed: int = 0
    saved_at: float = -np.inf

    def recall(self, chains: tuple[int, ...], run: Callable[[], Round]) -> Round:
        """Return the next round's results: from the checkpoint, or else by running it."""
        if self.path is None:
            return run()
        if self.replayed == len(self.rounds):
            name, done = str(chains), run()
            earlier = [(k, [(series, no_pairs()) for series, _ in old] if k == name else old) for k, old in self.rounds]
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
def open_journal(path: str | PathLike[str] | None, seed: int | None, describe: Callable[[], str]) -> Iterator[Journal]:
    """Yield the journal of the fit that ``describe`` fingerprints, and save it however the fit ends."""
    journal = Journal(fix_seed(seed))
    if path is not None:
        journal = Journal(journal.seed, Path(path), describe())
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
