"""``tiewise simulate``."""

from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Annotated, Any

import tiewise
from tiewise.cli.actors import CAP_HELP, NETWORK_HELP, TYPE_HELP, actor_options, used_by_actors
from tiewise.cli.inputs import Inputs
from tiewise.cli.options import Count, Many, Text, Work, coefficients, flag, given, named_in, panel, refuse, sizes
from tiewise.cli.outputs import NetworkFiles, Outputs
from tiewise.cli.saved import RANDOM_GRAPHS, load_model
from tiewise.errors import InputError, choice, some

_model, _parameters, _draws = panel("Model"), panel("Parameters"), panel("Draws")


@dataclass(frozen=True)
class Source:
    model: Annotated[Text, _model(f"{', '.join(RANDOM_GRAPHS)}, ergm or saom.", "--model", "-m", metavar="NAME")] = None
    load: Annotated[Text, _model("A model saved by 'tiewise fit --save'.", metavar="FILE")] = None


@dataclass(frozen=True)
class Parameters:
    n: Annotated[Text, _parameters("The number of nodes, or two for two modes.", "--n", metavar="N[,N]")] = None
    p: Annotated[float | None, _parameters("bernoulli: of a tie. small-world: of rewiring.", "--p", metavar="X")] = None
    m: Annotated[Count, _parameters("ties: the number of ties.", "--ties", metavar="N")] = None
    k: Annotated[Count, _parameters("small-world: each node's neighbours in the ring.", "--k", metavar="N")] = None
    mutual: Annotated[Count, _parameters("dyads: the number of mutual pairs.", metavar="N")] = None
    asymmetric: Annotated[Count, _parameters("dyads: the number of one-way pairs.", metavar="N")] = None
    degrees: Annotated[Text, _parameters("configuration, stubs: the (out-)degrees.", metavar="N,N")] = None
    in_degrees: Annotated[Text, _parameters("configuration, stubs: the in-degrees.", metavar="N,N")] = None
    blocks: Annotated[Text, _parameters("bernoulli: a probability for each two categories.", metavar="NAME")] = None
    formula: Annotated[Text, _parameters("ergm, saom: the terms.", "--formula", "-f", metavar="TERMS")] = None
    coef: Annotated[Many, _parameters("ergm: numbers in order. Or repeat LABEL=NUMBER.", metavar="X,X")] = None
    reference: Annotated[Text, _parameters("ergm: as for fit, to draw values.", metavar="NAME")] = None
    constraints: Annotated[Text, _parameters("ergm: as for fit.", metavar="TERMS")] = None
    behavior: Annotated[Many, _parameters("saom: as for fit.", "--behavior", "--behaviour", metavar="NAME:TERMS")] = (
        None
    )
    network: Annotated[Many, _parameters(NETWORK_HELP, metavar="NAME:TERMS")] = None
    model_type: Annotated[Many, _parameters(TYPE_HELP, metavar="[NAME=]N")] = None
    max_outdegree: Annotated[Many, _parameters(CAP_HELP, metavar="[NAME=]N")] = None


@dataclass(frozen=True)
class Drawing:
    count: Annotated[Count, _draws("How many networks. By default 1.", "--count", "--draws", metavar="N")] = None
    statistic: Annotated[Many, _draws("Measure each by these measures or terms.", metavar="FORMULA")] = None
    of: Annotated[Text, _draws("saom: which of several networks to draw.", metavar="NAME")] = None
    forward: Annotated[Count, _draws("ergm of waves: go on from the last for so many waves.", metavar="N")] = None
    curve: Annotated[bool, _draws("small-world: trace clustering and path length against p.", "--curve")] = False


def simulate(
    source: Source,
    parameters: Parameters,
    drawing: Drawing,
    outputs: Outputs,
    files_out: NetworkFiles,
    work: Work,
    data: Inputs,
) -> None:
    """Draw networks from a model: with given parameters, fitted to data, or saved.

    tiewise simulate --model bernoulli --n 100 --p 0.05 --count 9 --write random.graphml
    """
    from tiewise.cli.draws import Draws

    files_out.check()
    outputs.check(data, files_out.write, files_out.write_nodes, read=[source.load])
    if drawing.curve:
        refuse("to --curve", [*given(files_out), *given(data), *given(replace(drawing, curve=False, count=None))])
        outputs.deliver(_curve(source, parameters, drawing.count, work))
        return
    model = _made(source, parameters, data, named_in(*drawing.statistic or []))
    with work.started() as workers:
        takes = signature(model.sample).parameters
        refuse("to stub matching", [name for name in given(work) if name != "seed" and "threads" not in takes])
        options = {name: value for name, value in workers.items() if name in takes}
        count = 1 if drawing.count is None else drawing.count
        refuse("to this model", ["forward"] * (drawing.forward is not None and not hasattr(model, "forecast")))
        draw = model.sample if drawing.forward is None else partial(model.forecast, drawing.forward)
        networks = draw(count, **options)
    if isinstance(networks[0], dict):
        if drawing.of is None:
            raise InputError(f"The model has the networks {some(networks[0])}. Choose one with --of NAME.")
        networks = [each[choice(drawing.of, "--of", each)] for each in networks]
    else:
        refuse("to one network", ["of"] * bool(drawing.of))
    draws = Draws.of(model, networks, drawing.statistic, workers["seed"], listed=not files_out.write)
    if files_out.write and isinstance(model, tiewise.StubMatching):
        raise InputError("Stub matching gives loops and repeats, which only --json lists. To write, use configuration.")
    files_out.deliver(networks, data)
    outputs.deliver(draws, saved=networks if len(networks) > 1 else networks[0], plotted=[networks[0], model])


def _curve(source: Source, parameters: Parameters, count: int | None, work: Work) -> Any:
    if source != Source("small-world") or parameters.k is None or set(given(parameters)) != {"n", "k"}:
        raise InputError("--curve takes --model small-world with --n and --k, and no other parameters.")
    with work.started() as workers:
        options: dict[str, Any] = workers | ({} if count is None else {"draws": count})
        return tiewise.SmallWorld.curve(sizes(parameters.n), parameters.k, **options)


def _made(source: Source, parameters: Parameters, data: Inputs, used: list[str]) -> Any:
    if source.load:
        refuse("with --load", [*["model"] * bool(source.model), *given(parameters), *given(data)])
        return load_model(source.load)
    if not (source.model or parameters.formula):
        raise InputError("Say what to draw from: --model NAME, an ERGM's --formula and --coef, or --load FILE.")
    name, values = choice(source.model or "ergm", "--model", [*RANDOM_GRAPHS, "ergm", "saom"]), given(parameters)
    used = [*used, *named_in(parameters.formula, parameters.constraints), *filter(None, [parameters.blocks])]
    used += used_by_actors(of_actors := actor_options(values))
    if data.given:
        refuse("with data, which give the nodes", ["n"] * ("n" in values))
        nodes: Any = data.relations(used) if name in ("ergm", "saom") else data.network(used)
    else:
        refuse("without data", [key for key in given(data) if key != "directed"])
        nodes = sizes(values.pop("n", None))
    if name in RANDOM_GRAPHS:
        return _random_graph(name, nodes, values, None if data.given else data.directed)
    takes = ["reference", "constraints"] if name == "ergm" else ["behavior", "max_outdegree", "network", "model_type"]
    refuse(f"to --model {name}", [key for key in values if key not in ("formula", "coef", *takes)])
    refuse("with --network", ["formula"] * bool(parameters.network and parameters.formula))
    if nodes is None or not ((parameters.formula or parameters.network) and parameters.coef):
        raise InputError(f"--model {name} needs --formula, --coef, and data{' or --n' * (name == 'ergm')}.")
    if name == "saom":
        options: dict[str, Any] = {"network": parameters.formula} | of_actors
        return tiewise.SAOM.of(nodes, coef=coefficients(parameters.coef), **options)
    nodes = nodes if data.given else tiewise.Bernoulli(nodes, 0, directed=data.directed).template
    model = nodes, str(parameters.formula), coefficients(parameters.coef)
    if parameters.reference:
        return tiewise.ValuedERGM(*model, parameters.reference, parameters.constraints)
    return tiewise.ERGM(*model, parameters.constraints)


def _random_graph(name: str, nodes: Any, values: dict[str, Any], directed: bool | None) -> Any:
    kind = getattr(tiewise, RANDOM_GRAPHS[name])
    if isinstance(nodes, tiewise.Network) and not set(values) - {"blocks"}:
        refuse(f"to --model {name}", values if name != "bernoulli" else [])
        return kind.fit(nodes, *values.values())
    values |= {key: sizes(values[key], key, many=True) for key in ("degrees", "in_degrees") if key in values}
    values |= {key: value for key, value in {"n": nodes, "directed": directed}.items() if value is not None}
    takes = signature(kind).parameters
    refuse(f"to --model {name} with these parameters", [_spelled(key) for key in values if key not in takes])
    if lacking := [key for key, each in takes.items() if each.default is each.empty and key not in values]:
        raise InputError(
            f"--model {name} needs {' and '.join(flag(_spelled(key)) for key in lacking)}, or data to fit."
        )
    return kind(**values)


def _spelled(parameter: str) -> str:
    return "ties" if parameter == "m" else parameter
