"""One period's data, as the variables and matrices that effects read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Any, cast

import numpy as np

from tiewise.effects.algebra import ONE, DataKey, Expr, Op, alter, ego, nodes, operation
from tiewise.effects.variables import OWN, Attribute, Behavior, Category, Dyadic, OtherNetwork, Ties, plain_type
from tiewise.engine.arrays import Vector
from tiewise.models.saom.data.covariates import Column, Covariates, Layer, Source
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.transitions import DEGREES, degrees
from tiewise.models.saom.objective.arguments import BoundEffect
from tiewise.models.saom.objective.terms import EffectTerm

ZEROS, ONES, EVERYONE = DataKey("zero"), DataKey("one"), DataKey("everyone")
"""Variables that every period has. The last is 1 for the actors, and 0 for the nodes of second modes."""


@dataclass(eq=False)
class Scope:
    """A key's ``when`` is ``"now"`` for what the simulation changes. For a network it is otherwise the name of a
    set of pairs or an observation in its :class:`Transition`, and for a behaviour it is ``"start"``."""

    period: Period
    covariates: Covariates
    variables: dict[DataKey, Vector] = field(default_factory=dict)
    """Those that are not worked out from their key."""
    layers: dict[DataKey, Layer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        n, step = self.period.n_nodes, np.array([-1.0, 0.0, 1.0])
        self.variables |= {ZEROS: np.zeros(n), ONES: np.ones(n), DataKey("step"): step}
        self.variables[EVERYONE] = np.where(np.arange(n) < self.period.n_actors, 1.0, 0.0)

    def variable(self, key: DataKey) -> Vector:
        """Return a variable at the start of the period."""
        if key.what in DEGREES:
            return degrees(self.layer(key._replace(what="ties")).pairs, self.period.n_nodes, key.what)
        if key.when in ("before", "after"):
            return np.array(getattr(getattr(self.period.networks[key.of], key.when), key.what), float)
        return self.column(cast(Source, key.of)).values[self.wave] if key.what == "value" else self.variables[key]

    def layer(self, key: DataKey) -> Layer:
        if key in self.layers:
            return self.layers[key]
        return Layer(getattr(self.period.networks[key.of], "start" if key.when == "now" else key.when))

    @property
    def wave(self) -> int:
        return self.period.number - 1

    def column(self, source: Source, numeric: bool = False) -> Column:
        return self.covariates.column(source, self.period.group, numeric)

    def measured(self, name: Source) -> Any:
        """Say for each actor whether a behaviour is known at both ends."""
        return self.column(name).known[self.wave : self.wave + 2].all(axis=0)

    def flag(self, whose: Callable[[DataKey], Expr], key: DataKey, mask: Any) -> Expr:
        """Return 1 where ego or the alter is in a mask, which costs nothing if all are."""
        if mask.all():
            return ONE
        self.variables[key] = mask * 1.0
        return whose(key)

    def known(self, expr: Expr, flag: str) -> Expr:
        """Return 0 where the expression reads a missing value of ego or the alter, else 1."""
        reads = [node for node in nodes([expr], outermost=True) if node.op in (Op.EGO, Op.ALTER)]
        flags = dict.fromkeys((node.op, DataKey(flag, node.key.of)) for node in reads if node.key.what == "value")
        return prod((operation(op, key) for op, key in flags if key in self.variables), start=ONE)

    def lagged(self, expr: Expr, networks: str, but: tuple[str | None, ...] = ()) -> Expr:
        """Hold the dependent variables as they started, ``but`` for some. ``networks`` says which ties count then.

        A statistic pairs the end of its own variable with the start of all others, which is what tells causes
        from consequences.
        """

        def earlier(op: Op, key: DataKey) -> DataKey:
            if key.when != "now" or key.of in but:
                return key
            if key.what == "value" and key.of in self.covariates.behaviors:
                return key._replace(when="start")
            return key._replace(when=networks) if key.what in ("ties", *DEGREES) else key

        return expr.rewritten(earlier)

    def dummy(self, term: EffectTerm) -> float:
        """Return the factor of a term in this period. As in RSiena, a time dummy is centred."""
        if term.period is None:
            return 1.0
        return (term.period == self.period.number) - 1 / (self.covariates.data.actors.n_waves - 1)

    def call(self, factor: BoundEffect, z: Behavior | None = None, flag: str | None = None) -> Any:
        """Return what an effect makes of its arguments. In a statistic, ``flag`` says which values count."""
        parameters = zip(factor.arguments, factor.effect.signature.parameters.values(), strict=True)
        leading = [
            z if kind is Behavior else self.covariates.means(factor.network, self.period)
            for kind in factor.effect.leading
        ]
        made = factor.effect.function(
            *leading, *(self._bound(x, each.annotation, factor, flag) for x, each in parameters)
        )

        def own(op: Op, key: DataKey) -> DataKey:
            return key._replace(of=factor.network, when=self._when(factor.network, key.when)) if key.of == OWN else key

        if isinstance(made, Expr):
            return made.rewritten(own)
        return made._make(x.rewritten(own) if isinstance(x, Expr) else x for x in made)

    def _when(self, network: str | None, when: str = "now") -> str:
        """A network without a formula stays as it started."""
        return "start" if when == "now" and network not in self.covariates.data.modelled else when

    def _bound(self, value: Any, annotation: Any, factor: BoundEffect, flag: str | None) -> Any:
        kind, detail = plain_type(annotation)
        if kind is OtherNetwork:
            return OtherNetwork(Ties(value, self._when(value)), self.covariates.means(value, self.period))
        if kind is Dyadic:
            return self._dyadic(value, factor, flag)
        if kind is Category:
            self._register(value, numeric=False)
            difference = ego(DataKey("value", value)) - alter(DataKey("value", value))
            always_known = value in self.covariates.behaviors and not flag
            return Category(difference, ONE if always_known else self.known(difference, flag or "known"))
        if kind is Attribute:
            second_mode = detail == "alters" and self.covariates.data.kind(factor.network) == "two-mode"
            return self._attribute((value, factor.network) if second_mode else value, factor.centered, flag)
        return value

    def _register(self, source: Source, numeric: bool) -> Column:
        column, is_behavior = self.column(source, numeric), source in self.covariates.behaviors
        known = column.known[self.wave]
        for flag, mask in (("known", known), ("measured", self.measured(source) if is_behavior else known)):
            self.flag(ego, DataKey(flag, source), mask)
        return column

    def _attribute(self, source: Source, centered: bool, flag: str | None) -> Attribute:
        column, key = self._register(source, numeric=True), DataKey("value", source)
        own, other = (whose(key) - column.mean * centered for whose in (ego, alter))
        pace = ego(key) if source in self.covariates.behaviors else own
        known, both_known = (self.known(read, "known") if flag else ONE for read in (other, own - other))
        return Attribute(own, other, known, both_known, column.range, column.mean_similarity, pace)

    def _dyadic(self, name: str, factor: BoundEffect, flag: str | None) -> Dyadic:
        layer, gaps, mean = self.covariates.dyadic(name, factor.network, self.period)
        ties, unknown = (Ties((name, factor.network), when) for when in ("covariate", "gaps"))
        self.layers |= {DataKey("ties", *ties): layer, DataKey("ties", *unknown): Layer(gaps)}
        filled = ties.tie + mean * unknown.tie if len(gaps) else ties.tie
        return Dyadic(ties, filled - mean * factor.centered, 1 - unknown.tie if flag and len(gaps) else ONE)
