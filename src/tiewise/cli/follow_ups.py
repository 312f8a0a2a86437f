"""The questions that ``tiewise fit`` can put to a fitted model."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import tiewise
from tiewise.cli.options import Count, Many, Text, given, panel, refuse
from tiewise.cli.saved import RANDOM_GRAPHS
from tiewise.errors import EstimationError, InputError

_after = panel("After the fit")
_DRAWING = [name for name in RANDOM_GRAPHS if name != "stubs"]
_HIDDEN = ["blockmodel", "latent"]
_NEEDS = {
    "gof": ("sample", ["ergm", "logit", "saom", "alaam", *_HIDDEN, "autocorrelation", *_DRAWING]),
    "odds_ratios": ("odds_ratios", ["ergm", "logit", "alaam", "latent"]),
    "marginal_effects": ("marginal_effects", ["ergm", "logit", "alaam"]),
    "predict": ("predict", ["ergm", "logit", "alaam", *_HIDDEN, "autocorrelation"]),
    "pair": ("probability", ["ergm", "logit", *_HIDDEN]),
    "wald": ("wald_test", ["ergm", "logit", "qap", "saom", "alaam", "latent", "autocorrelation"]),
    "loglik_error": ("compute_loglik", ["ergm", "alaam"]),
    "diagnostics": ("diagnostics", ["ergm", "alaam", "latent"]),
    "by_node": ("by_node", _HIDDEN),
    "rival": ("has_blocks", ["blockmodel"]),
    "expected": ("expected_degrees", _DRAWING),
    **dict.fromkeys(
        ["score_test", "time_test", "selection", "influence", "decompose", "importance"], ("decompose", ["saom"])
    ),
}
"""For each option, the method that a fit must have, and the models that have it."""
_QUICK_TIES = 20_000
"""Up to so many ties, the log-likelihood is found unasked."""


@dataclass(frozen=True)
class FollowUps:
    gof: Annotated[bool, _after("Check the goodness of fit.", "--gof")] = False
    gof_draws: Annotated[Count, _after("With --gof: how many networks.", metavar="N")] = None
    within: Annotated[Many, _after("With --gof: check the density in these categories.", metavar="NAME")] = None
    compare: Annotated[bool, _after("Rank several fits, and test those that are nested.", "--compare")] = False
    odds_ratios: Annotated[bool, _after("With 95% intervals.", "--odds-ratios")] = False
    marginal_effects: Annotated[bool, _after("Average marginal effects.", "--marginal-effects")] = False
    predict: Annotated[bool, _after("Every conditional probability.", "--predict")] = False
    pair: Annotated[Many, _after("The conditional probability of one tie.", metavar="FROM,TO")] = None
    wald: Annotated[Many, _after("Test jointly that these coefficients are 0.", metavar="LABEL")] = None
    loglik_error: Annotated[float | None, _after("Simulate the log-likelihood to this error.", metavar="X")] = None
    diagnostics: Annotated[bool, _after("t-ratios, effective sizes and R-hat.", "--diagnostics")] = False
    by_node: Annotated[bool, _after("blockmodel, latent: each node's block or position.", "--by-node")] = False
    rival: Annotated[Many, _after("blockmodel: do blocks explain transitivity, or reciprocity?", metavar="NAME")] = None
    expected: Annotated[bool, _after("Random graphs: the expected degrees and triads.", "--expected")] = False
    score_test: Annotated[Many, _after("saom: test jointly these effects, old or new.", metavar="LABEL")] = None
    time_test: Annotated[Text, _after("saom: do the effects differ by period, or by group?", metavar="BY")] = None
    selection: Annotated[Many, _after("saom: the test and the table of selection.", metavar="NAME")] = None
    influence: Annotated[Many, _after("saom: the test and the table of influence.", metavar="NAME")] = None
    decompose: Annotated[Many, _after("saom: split similarity into selection and influence.", metavar="NAME")] = None
    importance: Annotated[bool, _after("saom: the relative importance of the effects.", "--importance")] = False

    def check(self, model: str | None, count: int) -> None:
        """Refuse before the fit what cannot follow it. Of saved fits, the ``model`` is not known."""
        refuse("without --gof", [name for name in given(self) if name in ("gof_draws", "within") and not self.gof])
        refuse("to one fit", ["compare"] * (self.compare and count < 2))
        if any(text.count(",") != 1 for text in self.pair or []):
            raise InputError("Write --pair as two labels with a comma between them.")
        if model is not None:
            refuse(
                f"to --model {model}", [name for name in given(self) if model not in _NEEDS.get(name, (0, model))[1]]
            )

    def results(self, fits: dict[str, Any], workers: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """Yield each answer under its key in the JSON."""
        from tiewise.cli.bundle import Bundle

        places = {name: value for name, value in workers.items() if name != "seed"}
        for fit in fits.values():
            lacking = [name for name in given(self) if name in _NEEDS and not hasattr(fit, _NEEDS[name][0])]
            refuse(f"to this kind of fit, a {type(fit).__name__}", lacking)
            self._find_likelihood(fit, places)
        if self.compare:
            yield "comparison", tiewise.compare(fits, mc_error=self.loglik_error, **places)
        for name, fit in fits.items():
            if len(fits) == 1:
                yield from self._of_one(fit, workers)
            elif answers := dict(self._of_one(fit, workers)):
                yield f"after {name}", Bundle(None, answers, name)

    def _find_likelihood(self, fit: Any, places: dict[str, Any]) -> None:
        """Simulate the log-likelihood. If nobody asked for it, a failure is only told in the printed fit."""
        if self.loglik_error is not None:
            fit.compute_loglik(self.loglik_error, **places)
        elif hasattr(fit, "loglik_known") and fit.network.n_ties <= _QUICK_TIES:
            with suppress(EstimationError):
                fit.compute_loglik(**places)

    def _of_one(self, fit: Any, workers: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        from tiewise.cli.bundle import Titled

        yield from ((key, Titled(title, table)) for key, title, table in self._tables(fit))
        if self.wald:
            yield "wald_test", fit.wald_test(*self.wald)
        if self.score_test:
            yield "score_test", fit.score_test(*self.score_test, **workers)
        if self.time_test:
            yield "time_test", fit.time_test(by=self.time_test, **workers)
        for role in ("selection", "influence"):
            for item in getattr(self, role) or []:
                name, network = _through(item)
                if name in fit.behavior or role == "influence":
                    yield f"{role}_test {name}", getattr(fit, f"{role}_test")(name, **workers)
                table = fit.selection_table(name, network=network) if role == "selection" else fit.influence_table(name)
                yield f"{role}_table {item}", table
        for item in self.decompose or []:
            name, network = _through(item)
            yield f"decomposition {item}", fit.decompose(name, network=network, **workers)
        if self.importance:
            yield "importance", fit.importance()
        for name in self.rival or []:
            yield f"rival {name}", tiewise.hidden_groups(fit, name, **workers)
        if self.gof:
            yield "gof", tiewise.gof(fit, groups=self.within, draws=self.gof_draws, **workers)

    def _tables(self, fit: Any) -> Iterator[tuple[str, str, Any]]:
        if self.odds_ratios:
            yield "odds_ratios", "Odds ratios", fit.odds_ratios()
        if self.marginal_effects:
            yield "marginal_effects", "Average marginal effects", fit.marginal_effects()
        if self.predict:
            yield "predictions", "Predictions", fit.predict()
        if self.pair:
            yield "pairs", "Conditional probabilities", fit.predict([tuple(text.split(",")) for text in self.pair])
        if self.diagnostics:
            refuse("to a model that was fitted exactly", ["diagnostics"] * (fit.diagnostics is None))
            yield "diagnostics", "Diagnostics", fit.diagnostics
        if self.by_node:
            yield "nodes", "By node", fit.by_node()
        if self.expected:
            yield "expected_degrees", "Expected numbers of nodes", fit.expected_degrees()
            if (
                isinstance(fit, tiewise.Bernoulli | tiewise.FixedTies | tiewise.FixedDyads)
                and not fit.template.two_mode
            ):
                yield "expected_triads", "Expected triad census", fit.expected_triad_census()


def _through(item: str) -> tuple[str, str | None]:
    """Read ``NAME``, or ``NAME@NETWORK`` in a model of several networks."""
    name, _, network = item.partition("@")
    return name, network or None
