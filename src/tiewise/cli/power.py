"""``tiewise power``."""

from dataclasses import dataclass
from typing import Annotated, Any

import tiewise
from tiewise.cli.actors import CAP_HELP, NETWORK_HELP, TYPE_HELP, actor_options, used_by_actors
from tiewise.cli.inputs import Inputs
from tiewise.cli.options import Count, Many, Text, Work, coefficients, given, named_in, panel, refuse, sizes
from tiewise.cli.outputs import Outputs
from tiewise.cli.saved import load_model
from tiewise.errors import InputError

_model, _studies = panel("Model"), panel("Studies")


@dataclass(frozen=True)
class Supposed:
    formula: Annotated[Text, _model("The network's effects.", "--formula", "-f", metavar="TERMS")] = None
    network: Annotated[Many, _model(NETWORK_HELP, metavar="NAME:TERMS")] = None
    behavior: Annotated[Many, _model("A behaviour's effects.", "--behavior", "--behaviour", metavar="NAME:TERMS")] = (
        None
    )
    coef: Annotated[Many, _model("Repeat for every parameter.", metavar="LABEL=X")] = None
    model_type: Annotated[Many, _model(TYPE_HELP, metavar="[NAME=]N")] = None
    max_outdegree: Annotated[Many, _model(CAP_HELP, metavar="[NAME=]N")] = None


@dataclass(frozen=True)
class Studies:
    effect: Annotated[Many, _studies("The coefficient to be found. Repeat for more.", metavar="LABEL")] = None
    actors: Annotated[Text, _studies("The numbers of actors to try.", metavar="N,N")] = None
    groups: Annotated[Text, _studies("The numbers of groups to try.", metavar="N,N")] = None
    draws: Annotated[Count, _studies("The studies of each size. By default 200.", metavar="N")] = None
    level: Annotated[float | None, _studies("Of each test. By default 0.05.", metavar="X")] = None


def power(
    studies: Studies,
    supposed: Supposed,
    outputs: Outputs,
    work: Work,
    data: Inputs,
    load: Annotated[Text, _model("A model saved by 'tiewise fit --save'.", metavar="FILE")] = None,
) -> None:
    """Plan a study of waves: how often would it find an effect?

    tiewise power --load fit.tiewise --effect "alcohol: avAlt" --groups 1,2,4 --plot power.png
    """
    outputs.check(data, read=[load])
    if not studies.effect:
        raise InputError("Name the coefficient to be found, as in --effect recip.")
    options = given(studies)
    options |= {name: sizes(options[name], name, many=True) for name in ("actors", "groups") if name in options}
    refuse("with --load", [*given(supposed), *given(data)] if load else [])
    model = load_model(load) if load else _model_of(supposed, data)
    with work.started() as workers:
        outputs.deliver(tiewise.power(model, **options, **workers))


def _model_of(supposed: Supposed, data: Inputs) -> Any:
    refuse("with --network", ["formula"] * bool(supposed.network and supposed.formula))
    if not (data.given and supposed.coef and (supposed.formula or supposed.network)):
        raise InputError("Give a saved model with --load FILE, or else waves to start from, --formula and --coef.")
    options = actor_options(given(supposed))
    waves: Any = data.relations([*named_in(supposed.formula), *used_by_actors(options)])
    options.setdefault("network", supposed.formula)
    return tiewise.SAOM.of(waves, coef=coefficients(supposed.coef), **options)
