"""Separable temporal ERGMs (Krivitsky and Handcock), by conditional maximum likelihood.

Between two waves, ties form and ties persist, independently. Formation is an ERGM of the union of the waves, in
which the earlier ties are forced. Persistence is an ERGM of their intersection, in which only the earlier ties are
possible. Each transition is a group, so the two are ordinary fits. Any other model of waves is one ordinary fit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import hypot
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.engine.scientific import block_diag
from tiewise.engine.work import Runner
from tiewise.estimation.bridge import TOLERANCE
from tiewise.formula.calls import parse
from tiewise.models import prediction
from tiewise.models.base import Model
from tiewise.models.ergm.fit import ERGMFit, constraint_space, missing_note, over_time
from tiewise.models.likelihood import FINEST_ERROR, Likelihood, LikelihoodFit, graph_space
from tiewise.models.random.ergm import forecast
from tiewise.models.scale import Scale
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.network.base import with_missing
from tiewise.network.masks import missing_among
from tiewise.network.pairs import Pairs
from tiewise.network.transitions import HELD, Transitions, earlier_ties, is_held, staying
from tiewise.sampling.constraints import Constraints
from tiewise.terms.design import build
from tiewise.terms.waves import WORDS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TemporalFit(LikelihoodFit, Model):
    """Formation and persistence of ties. A draw is the later wave of every transition, given the earlier one.

    >>> import tiewise as tw
    >>> fit = tw.ergm(tw.datasets.load("sampson"), "Form(~edges) + Persist(~edges)")
    >>> list(fit.coef.index), list(fit.formation.coef.index)
    (['Form(1)~edges', 'Persist(1)~edges'], ['edges'])

    Krivitsky and Handcock (2014), A separable model for dynamic networks.
    """

    network: Network
    """The later waves, with a group for each transition if there are several."""
    formation: ERGMFit
    persistence: ERGMFit

    title = "Separable temporal ERGM"
    odds_ratios = prediction.odds_ratios
    forecast = forecast

    @property
    def _operators(self) -> tuple[str, str]:
        return "Form", "Diss" if self.coef.index.str.startswith("Diss(").any() else "Persist"

    @property
    def theta(self) -> Vector:
        """The coefficient of each statistic: finite where ``coef`` is not, and 0 for a decay's derivative."""
        return _joined(self.parts, self._operators, [part.theta for part in self.parts])[self.coef.index].to_numpy()

    @property
    def constraints(self) -> str | None:
        return self.formation.constraints

    @property
    def parts(self) -> tuple[ERGMFit, ERGMFit]:
        return self.formation, self.persistence

    @property
    def template(self) -> Network:
        return self.network

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(flag for part in self.parts for flag in part.flags))

    @property
    def tapered(self) -> bool:
        return self.formation.tapered

    @property
    def decays(self) -> list[str]:
        return [_label(self._operators[k], name) for k, part in enumerate(self.parts) for name in part.decays]

    @property
    def diagnostics(self) -> pd.DataFrame | None:
        found = [(k, part.diagnostics) for k, part in enumerate(self.parts) if part.diagnostics is not None]
        return pd.concat([table.rename(partial(_label, self._operators[k])) for k, table in found]) if found else None

    def sample_space(self) -> dict[str, Any]:
        return over_time(graph_space(self.network) | constraint_space(self.constraints))

    def contains(self, other: "TemporalFit") -> bool:
        return all(mine.contains(theirs) for mine, theirs in zip(self.parts, other.parts, strict=True))

    def _simulate_loglik(self, mc_error: float | None, runner: Runner) -> tuple[float, float]:
        where: dict[str, Any] = {"threads": runner.threads, "executor": runner.executor}
        errors, goal = [part.compute_loglik(**where)[1] for part in self.parts], mc_error or TOLERANCE
        if hypot(*errors) > goal and (mc_error or max(errors) <= goal):
            each = max(np.sqrt(goal**2 - min(*errors, goal / 2**0.5) ** 2), FINEST_ERROR)
            errors = [part.compute_loglik(each, **where)[1] for part in self.parts]
        return sum(part.loglik for part in self.parts), hypot(*errors)

    @property
    def _earlier(self) -> Pairs:
        """The earlier ties of which the persistence model has the last word, blocked ones included."""
        assert self.persistence.only is not None
        return self.persistence.only

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        both = (part.draws(count, seed, 2 * unit + k) for k, part in enumerate(self.parts))
        for union, kept in zip(*both, strict=True):
            new = sets.without(union, sets.union(self._earlier, self.network.impossible))
            yield np.concatenate([new, kept[sets.contains(self._earlier, kept)]])

    def units(self, count: int) -> list[int]:
        return min((part.units(count) for part in self.parts), key=len)

    def statistics_of(self, ties: Pairs) -> pd.Series:
        """Return the statistics of formation and of persistence, if the later waves had these ties."""
        union = sets.union(ties, self.formation.network.forced, self._earlier)
        kept = sets.union(ties[sets.contains(self._earlier, ties)], self.persistence.space.fixed_ties)
        values = self.formation.statistics_of(union), self.persistence.statistics_of(kept)
        return _joined(self.parts, self._operators, values)

    @property
    def method(self) -> str:
        return f"conditional {super().method.removeprefix('exact ')}"

    @property
    def methods(self) -> str:
        model = "A separable temporal exponential random graph model (Krivitsky and Handcock, 2014)"
        return f"{model}, which takes each wave given the one before, was {self.estimation_methods}"

    def scale_of(self, term: str) -> Scale | None:
        if term in self.decays:
            return None
        if term.startswith("Form"):
            return Scale.of_ties(self.formation.network, "a new tie")
        kept = self.persistence.network
        could = len(sets.without(self._earlier, sets.union(kept.missing, kept.forced, kept.impossible)))
        share = (kept.n_ties - len(kept.forced)) / could if could else np.nan
        ending = term.startswith("Diss")
        return Scale("logit", "a tie's ending", 1 - share) if ending else Scale("logit", "a tie's lasting", share)

    @property
    def notes(self) -> list[str]:
        second = self._operators[1]
        meaning = (
            f"Form coefficients are log-odds that a new tie forms; {second} ones, that an existing tie "
            f"{'ends' if second == 'Diss' else 'lasts'}."
        )
        named = zip(("Formation", "Persistence"), self.parts, strict=True)
        checks = [f"{name}: {part.confirmation.sentence}" for name, part in named if part.confirmation]
        own = [note for part in self.parts for note in part.notes if note not in missing_note(part.network, None)]
        notes = dict.fromkeys([*missing_note(self.network, None), *own])
        return [meaning, *self.network.model_notes, *notes, *checks]


def joint_likelihood(parts: Sequence[ERGMFit]) -> Likelihood:
    """Return the likelihood of independent parts, with its value if all theirs are known."""
    joint = Likelihood(sum(part.n_pairs for part in parts), sum(part.n_parameters for part in parts))
    if all(part.loglik_known for part in parts):
        joint.value, joint.mc_error = sum(part.loglik for part in parts), hypot(*(x.loglik_mc_error for x in parts))
    return joint


def separate(formula: str) -> dict[str, str] | None:
    """Return the terms of ``Form`` and of ``Persist`` or ``Diss``, in their order, if a formula has only those two."""
    calls = parse(formula)
    names = sorted(call.name for call in calls)
    if names not in (["Form", "Persist"], ["Diss", "Form"]) or not all(call.args for call in calls):
        return None
    found = {}
    for call in calls:
        plain = len(call.args) == 1 and not call.kwargs
        terms = " + ".join(dict.fromkeys(inside.text for inside in call.terms(call.args[0])))
        found[call.name] = terms if plain else "N" + call.text.removeprefix(call.name)
    return found


def fit_separately(
    waves: Transitions, formula: str, allowed: Constraints, offset_coef: Any, seed: int, fit: Callable[..., ERGMFit]
) -> TemporalFit:
    """Fit a formula that is ``separate``. ``fit(design, constraints, part, **options)`` fits one part."""
    formulas, after, before = separate(formula) or {}, waves.plain, earlier_ties(waves)
    operators = "Form", "Diss" if "Diss" in formulas else "Persist"
    union = replace(
        after,
        pairs=sets.union(after.pairs, before),
        forced=sets.union(after.forced, before),
        impossible=sets.without(after.impossible, before),
        listed_missing=sets.without(after.listed_missing, before),
    )
    settled = staying(after, before[is_held(after, before)])
    kept = with_missing(
        settled,
        missing_among(after, before),
        node_table=after.node_table.drop(columns=HELD, errors="ignore"),
        pairs=after.pairs[sets.contains(before, after.pairs)],
        forced=settled.forced[sets.contains(before, settled.forced)],
    )
    designs = {name: build(union if name == "Form" else kept, text) for name, text in formulas.items()}
    spaces = allowed, replace(allowed, only=sets.without(before, sets.union(after.impossible, after.forced)))
    given = [] if offset_coef is None else np.ravel(offset_coef).tolist()
    cut = int(next(iter(designs.values())).offsets.sum())
    offsets = dict(zip(formulas, [given[:cut], given[cut:]], strict=True))
    if "Diss" in offsets:
        offsets["Diss"] = [-x if isinstance(x, int | float) else x for x in offsets["Diss"]]
    parts = [
        fit(designs[name], spaces[k], k, formula=formulas[name], offset_coef=offsets[name], seed=2 * seed + k)
        for k, name in enumerate(operators)
    ]
    labels = [_label(name, label) for name, design in designs.items() for label in design.names]
    signs = _joined(parts, operators, [np.where(part.coef.index.isin(part.decays), 0, 1) for part in parts])
    signs = signs.replace(0, 1)  # a decay keeps its own

    def joined(field: str) -> pd.Series:
        return pd.concat([getattr(part, field) for part in parts]).set_axis(signs.index)

    cov = pd.DataFrame(block_diag(*(part.cov for part in parts)) * np.outer(signs, signs), signs.index, signs.index)
    words = [f"{WORDS[name]}: {word}" for name, design in designs.items() for word in design.words]
    return TemporalFit(
        coef=(joined("coef") * signs)[labels].rename("estimate"),
        mc_error=joined("mc_error")[labels],
        words=pd.Series(words, labels, name="meaning"),
        cov=cov.loc[labels, labels],
        se_kind=max((part.se_kind for part in parts), key=len),
        seed=seed,
        likelihood=joint_likelihood(parts),
        formula=formula,
        network=waves,
        formation=parts[0],
        persistence=parts[1],
    )


def _joined(parts: Sequence[ERGMFit], operators: tuple[str, str], values: Sequence[Any]) -> pd.Series:
    """Join numbers of the two parts under tergm's labels. Those of Diss are those of Persist, with signs reversed."""
    labels = [_label(name, label) for name, part in zip(operators, parts, strict=True) for label in part.coef.index]
    return pd.Series(np.append(values[0], np.multiply(values[1], -1 if operators[1] == "Diss" else 1)), labels)


def _label(operator: str, name: str) -> str:
    return operator + (name[1:] if name.startswith("N(") else f"(1)~{name}")
