"""What a study says, and in which order: briefly for a terminal, and in full for a page."""

import re
from collections.abc import Iterator

import pandas as pd

from tiewise.display.blocks import Aside, Card, Figure, Plot
from tiewise.display.sections import BANDS, Blocks, asides, bands_of, methods_section
from tiewise.errors import counted, some
from tiewise.measures.blocks import within_table
from tiewise.models.random.fixed import FixedTies
from tiewise.network import Network, Panel
from tiewise.network.attributes import given_covariates
from tiewise.results import Summary, Table
from tiewise.workflow import methods
from tiewise.workflow.candidates import Candidates
from tiewise.workflow.chance import CLOSURE, RANDOM
from tiewise.workflow.dynamics import MAIN, Dynamics
from tiewise.workflow.findings import Findings
from tiewise.workflow.ladder import MEANINGS, Ladder
from tiewise.workflow.levels import described
from tiewise.workflow.verdicts import Verdict, rule
from tiewise.workflow.wording import listing, p_value_table, ratio_text

TITLE = "Why do these ties exist?"
_SMALL_ENOUGH_TO_COMPARE, _MOST_GROUP_ROWS = 150, 40


def brief(study: Findings) -> Summary:
    """Return the verdicts and the main tables."""
    verdicts = [f"{number} {each.title}. {each.label.upper()}. {each.finding}" for number, each in _numbered(study)]
    parts = [study.search, study.popularity, study.dynamics, study.activity]
    later = [study.chance.summary(), study.ladder.summary()]
    recap = "; ".join(f"{each.name} ({each.label})" for each in study.verdicts.values())
    return Summary(
        TITLE,
        [
            *_opening(study),
            Summary("Verdicts", [*verdicts, *_deciding(study), *_cautions(study), _rule(study)]),
            *(part.summary() for part in parts if part is not None),
            Summary("The data", list(_as_read(study))),
            *later,
            Summary("In short", [f"{recap[0].upper()}{recap[1:]}. Seed: {study.seed}."]),
        ],
    )


def full(study: Findings) -> Summary:
    """Return the report."""
    sections = {
        "Verdicts": _verdicts(study),
        **({"The model, and how much its choice matters": _models(study, study.search)} if study.search else {}),
        **({study.dynamics.title: _dynamics(study.dynamics)} if study.dynamics else {}),
        **({study.activity.summary().title: iter(study.activity.summary().blocks)} if study.activity else {}),
        "The data as read": _data(study),
        "Could chance explain it?": _chance(study),
        "Why simpler models fail: the dependence ladder": _ladder(study.ladder),
        "Methods": methods_section(methods.describe(study), study.seed, study.versions, study.script),
    }
    return Summary(TITLE, [*_opening(study), *(Summary(title, list(blocks)) for title, blocks in sections.items())])


def _numbered(study: Findings) -> list[tuple[str, Verdict]]:
    return [(f"H{number}.", verdict) for number, verdict in enumerate(study.verdicts.values(), 1)]


def _opening(study: Findings) -> Iterator[str]:
    yield study.data.summary().title + "."
    if study.levels and isinstance(study.data, Network):
        yield described(study.data, study.levels)
    if untested := [each.name for each in study.verdicts.values() if not each.test]:
        yield f"This report is incomplete: {listing(untested)} could not be tested. Each verdict says why."
    if study.incomplete and not study.dynamics:
        yield (
            f"{counted(len(study.incomplete), 'actor')} of {len(study.incomplete) + study.network.n_nodes:,} had a "
            f"missing value: {some(study.incomplete)}. Their ties stay in the model that decides, but count neither "
            "for nor against any attribute. The other models and tests leave these actors out."
        )


def _deciding(study: Findings) -> Iterator[str]:
    """Say which model gave the verdicts, and whether it fits."""
    if study.search is None or (model := study.search.deciding) is None:
        return
    count, others = len(study.search.models), " except the one on popularity" * bool(study.popularity)
    how = (
        "It takes the waves as snapshots of many small steps, in each of which one actor may change one thing. It "
        "weighs all the explanations together, so that none can pass for another."
        if study.dynamics
        else "It compares the network only with others in which every actor has just as many ties, so that being "
        "sociable or popular cannot pass for any other effect."
    )
    hidden = " It also allows for hidden groups: circles of actors that were found from the ties themselves."
    controls = [*study.question.controls, *given_covariates(study.network)]
    allowed = f" It allows for {listing(controls)}." * bool(controls)
    among = f", the best of {count} that were tried" * (count > 1)
    yield f"The verdicts{others} come from the {model.words}{among}. {how}{hidden * model.hidden_groups}{allowed}"
    yield from study.dynamics.notes if study.dynamics else ()
    if model.misfits:
        yield f"The model does not fit: networks drawn from it differ from the real one in {listing(model.misfits)}."
    elif model.fits:
        yield "The model fits: networks drawn from it look like the real one in every check of structure."
    else:
        yield "The model shows no misfit, but a taper holds it near the data, so that is no evidence of fit."


def _models(study: Findings, search: Candidates) -> Blocks:
    from tiewise.workflow import plots  # noqa: F401  (it registers its plot, and loads Matplotlib)

    yield from search.comparison()
    if search.hypotheses:
        caption = (
            "Each hypothesis in every model that has an estimate, with 95% intervals. A filled point is a model that "
            "fits. Where those lie on one side of 1, the choice of model does not matter."
        )
        yield Figure(plots=[Plot(search)], caption=caption)
    yield from (each.finding for each in study.hidden_groups.values())
    for title, tried in [("The model that decides", search), ("The model of popularity", study.popularity)]:
        if tried and (model := tried.deciding) and model.gof and not study.dynamics:
            said, bands = asides(model.fit.summary().blocks), bands_of(model.gof)
            yield Summary(title, [*said, p_value_table({"p": model.gof}, "Goodness of fit"), bands])


def _rule(study: Findings) -> str:
    return rule(study.verdicts.values(), bool(study.dynamics and study.dynamics.fits))


def _cautions(study: Findings) -> Iterator[str]:
    """Say each caution once, with the verdicts that it concerns."""
    concerned: dict[str, list[str]] = {}
    for number, verdict in _numbered(study):
        for caution in verdict.cautions:
            concerned.setdefault(caution, []).append(number.rstrip("."))
    for caution, numbers in sorted(concerned.items(), key=lambda item: -len(item[1])):
        yield f"Caution on {'all' if len(numbers) == len(study.verdicts) > 1 else listing(numbers)}. {caution}"


def _verdicts(study: Findings) -> Blocks:
    rows = {f"{number} {each.name[0].upper()}{each.name[1:]}": _overview(each) for number, each in _numbered(study)}
    yield Table(pd.DataFrame.from_dict(rows, "index").rename_axis("hypothesis"), formats={"p": "p"})
    yield from _deciding(study)
    yield Aside(f"An odds ratio above 1 points the way of the hypothesis. {_rule(study)}")
    if study.dynamics and study.dynamics.fits:
        yield Aside(
            f"In the tables of evidence, the rows above the actor-oriented model look at wave {study.question.wave} "
            "alone, so they show association only."
        )
    for number, each in _numbered(study):
        said = [each.finding, Aside(" ".join(each.cautions))]
        yield Card(f"{number} {each.title}", [*said, *each.trail()], each.label, each.outcome)


def _overview(verdict: Verdict) -> dict[str, object]:
    size = (verdict.odds_ratio, verdict.low, verdict.high)
    return {
        "verdict": verdict.label.removesuffix(", poor fit"),
        "odds ratio (95% interval)": "" if pd.isna(size[0]) else "{} ({} to {})".format(*map(ratio_text, size)),
        "p": verdict.p_value,
        "model": re.sub("model (with|of) | model", "", verdict.model or ""),
        "its fit": verdict.model and {True: "poor", False: "adequate", None: "unchecked"}[verdict.poor_fit],
    }


def _as_read(study: Findings) -> Blocks:
    yield from study.data.summary().blocks
    if isinstance(study.data, Panel):
        if study.waves is not None and len(study.waves.changes):
            yield Table(study.waves.changes, "Changes of ties, with Jaccard's index of stability")
        net, known = study.network, study.data.wave(study.question.wave or 1).notes
        said = f"The tests against chance and the ladder look at wave {study.question.wave} alone"
        yield " ".join([f"{said}: {net.n_nodes:,} actors and {net.n_ties:,} ties.", *net.notes[len(known) :]])
        if study.dynamics is None:
            yield "Change between the waves was not modelled."


def _data(study: Findings) -> Blocks:
    yield from _as_read(study)
    net, question = study.network, study.question
    if study.description is not None:
        shown = ["density", "mean_degree", "isolates", "reciprocity", CLOSURE[net.kind], "components", "mean_distance"]
        yield Table(study.description.to_frame().filter(shown, axis=0).dropna().set_index("meaning").rename_axis(None))
    if net.group is not None:
        yield Table(within_table(net, net.group).head(_MOST_GROUP_ROWS), f"The groups (at most {_MOST_GROUP_ROWS})")
    name = next(iter(question.attributes), net.group)
    colour = {"color": name, "numeric": name in question.numeric}
    caption = (
        "The network, and its matrix, in which a dark cell is a tie"
        + ", and an orange one a missing pair" * bool(net.n_missing)
    )
    yield Figure(plots=[Plot(net, "network", colour), Plot(net, "matrix", {"by": name})], caption=caption + ".")
    if isinstance(study.data, Panel):
        colour = {"color": question.behavior[0], "numeric": True} if question.behavior else colour
        yield Figure(plots=[Plot(study.data, "waves", colour)], caption="The waves, with each actor kept in one place.")


def _chance(study: Findings) -> Blocks:
    chance, net = study.chance, study.network
    yield from chance.tests()
    plots = [Plot(test, title=f"Homophily on {name}") for name, test in chance.homophily.items()]
    plots += [
        Plot(test, title=f"{name.replace('_sd', ' spread').replace('_', ' ').capitalize()}, given the {given}")
        for given, tests in chance.structure.items()
        for name, test in tests.items()
    ]
    yield Figure(plots=plots, caption="What chance gives, as bars, and what was observed, as a line.")
    yield from chance.null_models()
    plots = [
        Plot(family, title=f"{family.title}: {model}")
        for name in (chance.plausibility[RANDOM].families if RANDOM in chance.plausibility else ())
        if name.endswith("degree") or name.startswith(("within", "triads"))
        for model, gof in chance.plausibility.items()
        if (family := gof[name]).draws.std(axis=0).any()
    ]
    yield Figure(plots=plots, caption=f"The network against the random graph models. {BANDS}")
    if net.n_nodes <= _SMALL_ENOUGH_TO_COMPARE:
        options = {"color": next(iter(study.question.same), None), "seed": study.seed}
        caption = "The observed network, and nine random ones with the same number of ties."
        yield Figure(plots=[Plot(FixedTies.fit(net), "simulated", options)], caption=caption)


def _ladder(ladder: Ladder) -> Blocks:
    yield from ladder.conclusion
    models = {name: [MEANINGS[name], rung.formula] for name, rung in ladder.rungs.items()}
    yield Table(pd.DataFrame.from_dict(models, "index", columns=["assumes that", "terms"]).rename_axis("model"))
    yield "A coefficient is a log-odds: above 0, the pattern is more common than the model's other terms would make it."
    yield from asides(ladder.estimates())
    if ladder.fits:
        yield Figure(plots=[Plot(ladder.table)], caption="The coefficients, with 95% intervals.")
    bands = [
        bands_of(rung.gof, f"Goodness of fit: {ladder.label(name)}")
        for name, rung in ladder.rungs.items()
        if rung.gof is not None
    ]
    if bands:
        yield Summary("Goodness of fit", [*ladder.checks(), *bands])
    if simulated := {name: fit.diagnostics for name, fit in ladder.fits.items() if fit.diagnostics is not None}:
        rows = [[x["t_ratio"].abs().max(), x["effective_size"].min(), x["r_hat"].max()] for x in simulated.values()]
        columns = ["largest t-ratio", "least effective size", "largest R-hat"]
        table = Table(pd.DataFrame(rows, [*map(ladder.label, simulated)], columns), formats={columns[1]: ",.0f"})
        reading = Aside("A converged fit has t-ratios near 0 and R-hat near 1. The other models are fitted exactly.")
        last = list(simulated)[-1]
        caption = f"Chains, {ladder.label(last)}: each statistic less its observed value. They should mix around 0."
        yield Summary(
            "Diagnostics", [table, reading, Figure(plots=[Plot(ladder.fits[last], "trace")], caption=caption)]
        )


def _dynamics(dynamics: Dynamics) -> Blocks:
    yield (
        "The actor-oriented model takes the waves as snapshots of many small steps, in each of which one actor may "
        "change one tie" + " or their own behaviour" * bool(dynamics.behaviors) + ". Rates say how often actors have "
        "that chance, and the other coefficients what they then prefer."
    )
    yield from asides(dynamics.estimates())
    for name, each in dynamics.behaviors.items():
        if each.decomposition is not None:
            yield each.decomposition.summary()
        parts = [each.decomposition, each.selection_table, each.influence_table]
        caption = (
            f"Where similarity in {name} comes from; whom actors with each value prefer (selection); and which value "
            "they prefer for themselves, given their friends' (influence). Higher is more attractive."
        )
        yield Figure(plots=[Plot(part) for part in parts if part is not None], caption=caption)
    if dynamics.fit is not None:
        bands = Figure(
            plots=[Plot(dynamics.gof[MAIN])] if MAIN in dynamics.gof else [], caption=f"Goodness of fit. {BANDS}"
        )
        yield Summary("Checks of the model", [*dynamics.checks(), bands])
