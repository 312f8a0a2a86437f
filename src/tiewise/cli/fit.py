"""``tiewise fit``."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import signature
from typing import Annotated, Any

import tiewise
from tiewise.cli.actors import CAP_HELP, NETWORK_HELP, TYPE_HELP, actor_options, used_by_actors
from tiewise.cli.follow_ups import FollowUps
from tiewise.cli.inputs import Inputs
from tiewise.cli.options import Count, Many, Text, Work, given, named_in, numbers, panel, refuse
from tiewise.cli.outputs import Outputs, say_written
from tiewise.cli.saved import RANDOM_GRAPHS, by_name
from tiewise.cli.tables import TableCells, TableRows, table_options
from tiewise.errors import InputError, TiewiseError, choice

_WITH_FORMULA = ("ergm", "logit", "qap", "saom", "alaam", "latent", "autocorrelation")
_WITHOUT_FORMULA = ("blockmodel", *RANDOM_GRAPHS)
_EXAMPLES = {"saom": "density + recip", "alaam": "density + activity + contagion"}
_EXAMPLES |= {"latent": "edges + euclidean(d=2)", "autocorrelation": "score ~ age + sex"}
_model, _estimation = panel("Model"), panel("Estimation")


@dataclass(frozen=True)
class Choice:
    model: Annotated[
        Text,
        _model(
            f"ergm (the default), {', '.join([*_WITH_FORMULA[1:], *_WITHOUT_FORMULA])}.",
            "--model",
            "-m",
            metavar="NAME",
        ),
    ] = None
    formula: Annotated[
        Many, _model("The terms. Repeat to set models side by side.", "--formula", "-f", metavar="TERMS")
    ] = None
    by_group: Annotated[bool, _model("Fit each group, and pool by meta-analysis.", "--by-group")] = False
    impute: Annotated[Count, _model("Pool this many imputations of missing attributes.", metavar="N")] = None
    blocks: Annotated[Text, _model("blockmodel: how many. bernoulli: the categories.", metavar="N|NAME")] = None


@dataclass(frozen=True)
class FitOptions:
    """Each is the option of the same name in the library, and is refused by a model that lacks it."""

    reference: Annotated[
        Text, _estimation("ergm of values: Poisson, Geometric, Binomial(N) or DiscUnif(A, B).", metavar="NAME")
    ] = None
    constraints: Annotated[Text, _estimation("ergm: edges, degrees, bd(...) or blocks(...).", metavar="TERMS")] = None
    offset_coef: Annotated[Text, _estimation("ergm, logit: the coefficients of offset() terms.", metavar="X,X")] = None
    target_stats: Annotated[Text, _estimation("ergm: statistics to fit in place of the ties' own.", metavar="X,X")] = (
        None
    )
    taper: Annotated[bool, _estimation("ergm: hold a degenerate model near the data.", "--taper")] = False
    tolerance: Annotated[float | None, _estimation("ergm, alaam: the Monte Carlo error, in standard errors.")] = None
    effort: Annotated[float | None, _estimation("ergm, alaam: a multiple of the budget of steps.")] = None
    method: Annotated[Text, _estimation("ergm: mle (the default), or mple for pseudo-likelihood.", metavar="NAME")] = (
        None
    )
    checkpoint: Annotated[Text, _estimation("ergm, saom, alaam: keep progress here.", metavar="FILE")] = None
    se: Annotated[Text, _estimation("logit: robust (the default), classical, bootstrap...", metavar="KIND")] = None
    family: Annotated[Text, _estimation("qap, latent: binomial, poisson or gaussian.", metavar="NAME")] = None
    strata: Annotated[Many, _estimation("qap: shuffle only among nodes that agree on this.", metavar="NAME")] = None
    draws: Annotated[Count, _estimation("qap, logit, latent: how many random draws.", metavar="N")] = None
    behavior: Annotated[
        Many,
        _estimation(
            "saom: a behaviour's effects, by default linear + quad + avSim.",
            "--behavior",
            "--behaviour",
            metavar="NAME[:TERMS]",
        ),
    ] = None
    network: Annotated[Many, _estimation(NETWORK_HELP, metavar="NAME:TERMS")] = None
    model_type: Annotated[Many, _estimation(TYPE_HELP, metavar="[NAME=]N")] = None
    max_outdegree: Annotated[Many, _estimation(CAP_HELP, metavar="[NAME=]N")] = None
    fixed: Annotated[Many, _estimation("saom: hold a coefficient at a value.", metavar="LABEL=X")] = None
    kind: Annotated[Text, _estimation("autocorrelation: lag (the default), error or both.", metavar="NAME")] = None
    weights: Annotated[Text, _estimation("autocorrelation: the partners' mean or sum.", metavar="NAME")] = None
    outcome: Annotated[Text, _estimation("alaam: the binary attribute to explain.", metavar="NAME")] = None

    def options(self) -> dict[str, Any]:
        """Return what was given, as the library takes it."""
        options = given(self)
        options |= {name: numbers(options[name], name) for name in ("offset_coef", "target_stats") if options.get(name)}
        return options | actor_options(options)


def fit(
    asked: Choice,
    settings: FitOptions,
    after: FollowUps,
    rows: TableRows,
    cells: TableCells,
    outputs: Outputs,
    work: Work,
    data: Inputs,
    load: Annotated[Many, _model("A saved fit, in place of data. Repeat to compare.", metavar="FILE")] = None,
    html: Annotated[Text, panel("Output")("Write a report on the fits as one page.", metavar="FILE")] = None,
    report: Annotated[Text, panel("Output")("Write that report as .docx, .md or .tex.", metavar="FILE")] = None,
) -> None:
    """Fit a model: of ties, of their change, of actors' outcomes, of hidden structure, or a random graph.

    tiewise fit --example florentine -f "edges + gwesp(0.25, fixed=TRUE) + nodecov('wealth')" --gof
    """
    from tiewise.display.paths import DOCUMENTS, require_suffix

    reports = [path for path, known in [(html, [".html"]), (report, DOCUMENTS)] if path and require_suffix(path, known)]
    outputs.check(data, settings.checkpoint, *reports, read=load or [])
    layout = table_options(rows, cells)
    with work.started() as workers:
        if load:
            refuse("with --load", [*given(asked), *given(settings), *given(data)])
            after.check(None, len(fits := _loaded(load)))
        else:
            of_actors = settings.behavior or settings.network or settings.model_type
            name = asked.model or ("saom" if of_actors else "alaam" if settings.outcome else "ergm")
            after.check(choice(name, "--model", [*_WITH_FORMULA, *_WITHOUT_FORMULA]), len(asked.formula or []))
            own_seed = {"seed": work.seed} if settings.checkpoint else {}  # a resumed fit takes its checkpoint's
            fits = _fitted(name, asked, settings, data, workers | own_seed)
        if outputs.save:  # at once too, so that Ctrl-C in what follows cannot lose a long fit
            tiewise.save(fits if len(fits) > 1 else next(iter(fits.values())), outputs.save)
        extras: dict[str, Any] = {}
        try:
            extras.update(after.results(fits, workers))
            table = None if layout is None else tiewise.table(fits, **layout)
            _report(fits, extras, reports, (layout or {}) | workers)
        except TiewiseError:
            _deliver(fits, None, extras, replace(outputs, plot=None))
            raise
    _deliver(fits, table, extras, outputs)


def _report(fits: dict[str, Any], extras: dict[str, Any], paths: list[str], options: dict[str, Any]) -> None:
    """The report shows the checks that --gof made, and makes them itself otherwise."""
    if paths:
        answers = {x: extras if len(fits) == 1 else getattr(extras.get(f"after {x}"), "extras", {}) for x in fits}
        made = tiewise.report(fits, gof={name: x["gof"] for name, x in answers.items() if "gof" in x}, **options)
        for path in paths:
            made.write(path)
            say_written(path)


def _deliver(fits: dict[str, Any], table: Any, extras: dict[str, Any], outputs: Outputs) -> None:
    """A fit is shown and saved even if a question put to it has failed."""
    if len(fits) > 1:
        outputs.deliver(table or tiewise.table(fits), extras, saved=fits)
    else:
        (fit,) = fits.values()
        outputs.deliver(table or fit, extras, saved=fit, plotted=[*filter(None, [table]), fit, *extras.values()])


def _loaded(paths: list[str]) -> dict[str, Any]:
    found = {path: tiewise.load(path) for path in paths}
    return (by_name(found[paths[0]]) if len(found) == 1 else {}) or found


def _fitted(name: str, asked: Choice, settings: FitOptions, data: Inputs, workers: dict[str, Any]) -> dict[str, Any]:
    refuse(f"to --model {name}", ["blocks"] * bool(asked.blocks and name not in ("bernoulli", "blockmodel")))
    if name in _WITHOUT_FORMULA:
        refuse(
            f"to --model {name}", [*(key for key in given(asked) if key not in ("model", "blocks")), *given(settings)]
        )
        if name == "blockmodel":
            count: Any = int(asked.blocks) if asked.blocks and asked.blocks.isdecimal() else asked.blocks
            return {name: tiewise.blockmodel(data.network([]), count, **workers)}
        blocks = [asked.blocks] if asked.blocks else []
        return {name: getattr(tiewise, RANDOM_GRAPHS[name]).fit(data.network(blocks), *blocks)}
    if not (asked.formula or settings.network):
        raise InputError(f"--model {name} needs terms, such as --formula {_EXAMPLES.get(name, 'edges')!r}.")
    function, options = _fitter(name, asked), settings.options()
    takes = signature(function).parameters
    refuse(
        f"to --model {name}" + " with --by-group" * asked.by_group,
        [key for key in options if key not in takes or (key == "network" and name != "saom")],
    )
    refuse("with --network", ["formula"] * bool(settings.network and asked.formula))
    of_actors, networks = used_by_actors(options), options.pop("network", {})
    formulas: list[Any] = asked.formula or [networks]
    refuse("to several fits", ["checkpoint"] * bool(settings.checkpoint and (len(formulas) > 1 or asked.impute)))
    if name == "alaam" and not settings.outcome:
        raise InputError("--model alaam needs the binary attribute to explain, as --outcome NAME.")
    if name == "autocorrelation":  # a regression's formula, and nothing is drawn
        named, workers = _variables(asked.formula or []), {}
    else:
        named = named_in(*asked.formula or [], settings.constraints)
    used = [*named, *of_actors, *(settings.strata or []), *filter(None, [settings.outcome])]
    loaders = dict.fromkeys(["ergm", "logit", "saom"], data.relations) if asked.impute is None else {}
    network = loaders.get(name, data.network)(used)
    first = [options.pop("outcome")] if name == "alaam" else []
    if asked.impute is not None:
        function, first = _imputed(network, named, asked.impute, workers).fit, [function, *first]
    else:
        first = [network, *first]
    return {f"Model {k}": function(*first, formula, **options, **workers) for k, formula in enumerate(formulas, 1)}


def _variables(formulas: list[str]) -> list[str]:
    from tiewise.models.autocorrelation.regression import variables

    return [name for formula in formulas for name in variables(formula)]


def _fitter(name: str, asked: Choice) -> Callable[..., Any]:
    refuse(f"to --model {name}", ["by_group"] * (asked.by_group and name not in ("ergm", "saom")))
    if asked.impute is not None:
        refuse("with --by-group", ["impute"] * asked.by_group)
        refuse(f"to --model {name}", ["impute"] * (name not in ("ergm", "logit", "alaam")))
    return getattr(tiewise, name + "_by_group" * asked.by_group)


def _imputed(net: Any, named: list[str], count: int, workers: dict[str, Any]) -> Any:
    from tiewise.network.listing import find_column

    columns = dict.fromkeys(filter(None, (find_column(net.node_table, name) for name in named)))
    if not (incomplete := [name for name in columns if net.node_table[name].hasnans]):
        raise InputError("No attribute in the formula has missing values, so there is nothing for --impute to do.")
    return tiewise.impute(net, incomplete, count=count, **workers)
