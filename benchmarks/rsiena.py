"""Run RSiena on models of ours, through the ``Rscript`` on the path."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

from tiewise.effects.variables import Attribute, Category, Dyadic, OtherNetwork, plain_type
from tiewise.models.saom.objective.dependent import MEET_FORCE
from tiewise.models.saom.start import first_guess


def installed():
    probe = ["Rscript", "-e", "library(RSiena); library(jsonlite)"]
    return bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0


def job(spec, task="fit", *, n3=1000, nsub=4, seed=1, start=None, tested=(), fixed=(), firstg=0.2, cores=1, **more):
    """Describe a task: to "fit", or to "simulate" at ``start``. With ``runs=``, a fit goes on until it converges."""
    if start is None and any(network.turn >= MEET_FORCE for network in spec.networks.values()):
        start = spec.to_coef(first_guess(spec))  # RSiena's own first rates are far too high where actors meet
    caps = {name or "net": spec.networks[name].max_outdegree for name in _in_order(spec)}
    return {
        "task": task,
        "groups": [_group(spec, period.group) for period in spec.periods if period.number == 1],
        "terms": [_term(term) for term in spec.terms],
        "max_outdegree": {name: cap or 10**6 for name, cap in caps.items()} if any(caps.values()) else None,
        "model_type": {name or "net": spec.networks[name].turn for name in _in_order(spec)},
        "start": None if start is None else list(start),
        "tested": [spec.position(label) + 1 for label in tested],
        "fixed": [spec.position(label) + 1 for label in fixed],
        **{"n3": n3, "nsub": nsub * (task == "fit"), "seed": seed, "firstg": firstg, "cores": cores, "runs": 1},
        **more,
    }


def run_all(jobs):
    """Return the answers, each in the order of our labels, with None for an effect that RSiena does not offer."""
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "jobs.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(jobs))
        script = Path(__file__).with_suffix(".R")
        done = subprocess.run(["Rscript", script, asked, answered], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(answered.read_text())


def run(spec, task="fit", **options):
    [answer] = run_all([job(spec, task, **options)])
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


def _in_order(spec):
    return sorted(spec.networks, key=lambda name: spec.data.kind(name) == "two-mode")


def _arguments(factor):
    """Yield each argument's value, its kind, and its name in RSiena."""
    for value, parameter in zip(factor.arguments, factor.effect.signature.parameters.values(), strict=True):
        yield (
            value,
            plain_type(parameter.annotation),
            f"{value}{'_raw' * (not factor.centered)}{'_' * (factor.name == 'XWX')}",
        )


def _term(term):
    factors = []
    for factor in term.factors:
        found = {
            "name": factor.name,
            "of": [factor.network or "net"] if factor.effect.on and not term.of_network else [],
        }
        for value, (kind, _), name in _arguments(factor):
            if kind in (Attribute, Category, Dyadic, OtherNetwork):
                found["of"].append(name)
            else:
                found["parameter"] = round(value * 100) if kind is float else value
        factors.append(found)
    return {"variable": term.variable or "net", "use": term.use, "factors": factors}


def _group(spec, group):
    periods = [period for period in spec.periods if period.group == group]
    first, variables, sets = periods[0], {}, {"Actors": periods[0].n_actors}
    actors, modes = np.arange(first.n_actors), {}
    for name in _in_order(spec):
        receivers = np.flatnonzero(first.networks[name].receivers)
        modes[name] = (f"Mode{receivers[0]}" if receivers[0] else "Actors"), receivers
        sets[modes[name][0]] = len(receivers)
        waves = [first.networks[name].before, *(period.networks[name].after for period in periods)]
        cells = [_cells(_coded(wave, first.timed)[np.ix_(actors, receivers)]) for wave in waves]
        variables[name or "net"] = {"kind": "network", "waves": cells, "sets": list({"Actors": 0, modes[name][0]: 0})}
    for name in spec.behavior:
        variables[name] = {"kind": "behavior", "waves": _listed(spec.covariates.observed(name)[:, first.actors])}
    for factor in (factor for term in spec.terms for factor in term.factors):
        for value, (kind, detail), name in _arguments(factor):
            mode, nodes = modes.get(factor.network, ("Actors", actors))
            if kind is Dyadic:
                among = nodes if factor.name == "XWX" else actors
                waves = [_cells(_pair_values(p.networks[factor.network], value)[np.ix_(among, nodes)]) for p in periods]
                variables[name] = _covariate(waves, "_pairs", [mode if among is nodes else "Actors", mode], factor)
            elif kind in (Attribute, Category) and value not in spec.behavior:
                second = detail == "alters" and mode != "Actors"
                column = spec.covariates.column((value, factor.network) if second else value, group)
                values = np.where(column.known, column.values, np.nan)[:, nodes if second else actors]
                variables[name] = _covariate(_listed(values), "", [mode if second else "Actors"], factor)
    if first.timed.any():
        stays = spec.data.actors.stays
        own = [stays[stays[:, 0] == actor, 1:].ravel().tolist() or [1, len(periods) + 1] for actor in first.actors]
        variables["stays"] = {"kind": "stays", "stays": own}
    return {"sets": sets, "variables": variables}


def _covariate(waves, suffix, sets, factor):
    kind = "constant" if all(wave == waves[0] for wave in waves) else "varying"
    return {"kind": kind + suffix, "waves": waves, "sets": sets, "centered": factor.centered}


def _pair_values(data, name):
    cells = np.zeros((len(data.positions),) * 2)
    cells[np.ix_(data.before.numbers, data.before.numbers)] = coo_array(data.wave.covariates[name]).toarray()
    return cells


def _coded(wave, timed):
    cells = np.zeros((len(timed), len(timed)))
    missing = wave.renumbered(wave.wave.missing)
    for pairs, code in [(wave.pairs, 1), (missing, np.nan), (wave.impossible, 10), (wave.forced, 11)]:
        cells[tuple(pairs.T)] = code
    for away, code in [(~wave.present & ~timed, 10), (~wave.present & timed, np.nan)]:
        cells[away] = cells[:, away] = code
    np.fill_diagonal(cells, 0)
    return cells


def _cells(matrix):
    cells = coo_array(matrix)
    return {
        "shape": matrix.shape,
        "i": (cells.row + 1).tolist(),
        "j": (cells.col + 1).tolist(),
        "x": _listed(cells.data),
    }


def _listed(values):
    return np.where(np.isnan(values), None, values).tolist()
