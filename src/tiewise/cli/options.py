"""Groups of options as dataclasses, and the rule that no option is ever ignored."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from tiewise.errors import InputError

Many = list[str] | None
Text = str | None
Count = int | None


def panel(title: str) -> Callable[..., Any]:
    """Return a maker of options that the help lists under one title."""

    def option(text: str, *names: str, metavar: str | None = None) -> Any:
        return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=title, show_default=False)

    return option


def flattened(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command an option for each field of its dataclass parameters, and hand it those dataclasses."""
    keyword, parameters, groups = inspect.Parameter.KEYWORD_ONLY, [], {}
    for own in inspect.signature(command, eval_str=True).parameters.values():
        if isinstance(kind := own.annotation, type) and is_dataclass(kind):
            members = [item for item in fields(kind) if item.init]
            groups[own.name] = kind, [item.name for item in members]
            parameters += [inspect.Parameter(x.name, keyword, default=x.default, annotation=x.type) for x in members]
        else:
            parameters.append(own.replace(kind=keyword))

    @wraps(command)
    def with_options(**given: Any) -> Any:
        made = {name: kind(**{key: given.pop(key) for key in keys}) for name, (kind, keys) in groups.items()}
        return command(**made, **given)

    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(options: Any) -> dict[str, Any]:
    """Return the options of a group that the user gave."""
    return {x.name: value for x in fields(options) if x.init and (value := getattr(options, x.name)) is not x.default}


def refuse(what: str, options: Iterable[str]) -> None:
    """Raise if any of these options was given, since it does not apply."""
    for name in options:
        raise InputError(f"{'A file of ties' if name == 'files' else flag(name)} does not apply {what}. Leave it out.")


def numbers(text: str, name: str) -> list[float]:
    """Read a list such as ``-2.5,1,Inf``."""
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise InputError(
            f"{flag(name)} takes numbers with commas between them, such as -2.5,1, not {text!r}."
        ) from None


def sizes(text: str | None, name: str = "n", many: bool = False) -> Any:
    """Read whole numbers: a list, or unless ``many`` are expected, a lone one as it is."""
    if text is None:
        return None
    found = [int(x) if x.is_integer() else x for x in numbers(text, name)]
    return found if many or len(found) > 1 else found[0]


def by_label(items: Iterable[str], name: str) -> dict[str, float]:
    """Read repeated options ``LABEL=NUMBER``. A label may hold = itself, as ``mm[sex=F,.]`` does."""
    pairs = [(label.strip(), numbers(text, name)) for label, _, text in (item.rpartition("=") for item in items)]
    if not all(label and len(found) == 1 for label, found in pairs) or len(dict(pairs)) < len(pairs):
        raise InputError(f"Write the option as {flag(name)} LABEL=NUMBER, once for each name.")
    return {label: found[0] for label, found in pairs}


def coefficients(items: list[str]) -> Any:
    """Read ``--coef``: numbers in order, or by label."""
    return by_label(items, "coef") if any("=" in item for item in items) else numbers(",".join(items), "coef")


def assigned(items: Iterable[str], name: str, usage: str, sign: str = "=") -> dict[str, str]:
    """Read repeated options such as ``NAME=VALUE``."""
    pairs = [[part.strip() for part in item.partition(sign)[::2]] for item in items]
    if not all(map(all, pairs)) or len(dict(pairs)) < len(pairs):
        raise InputError(f"Write the option as {flag(name)} {usage}, once for each name.")
    return dict(pairs)


def named_in(*formulas: str | None) -> list[str]:
    """Return the text among the arguments of some formulas' terms, which holds every attribute that they use."""
    from tiewise.formula.calls import mentioned, parse

    return [text for formula in formulas if formula for text in mentioned(parse(formula))]


_work = panel("Work")


@dataclass(frozen=True)
class Work:
    """Where simulations run, and from which seed."""

    seed: Annotated[
        Count, _work("Makes the result repeatable. By default a fresh one, which is shown.", metavar="N")
    ] = None
    threads: Annotated[Count, _work("By default one for each core.", metavar="N")] = None
    scheduler: Annotated[Text, _work("Run on the workers of this Dask scheduler.", metavar="ADDRESS")] = None

    @contextmanager
    def started(self) -> Iterator[dict[str, Any]]:
        """Yield the ``seed``, ``threads`` and ``executor`` that the library's functions take."""
        from tiewise.engine.work import Runner, fix_seed

        options = {"seed": fix_seed(self.seed), "threads": Runner(self.threads).threads}
        if self.scheduler is None:
            yield options | {"executor": None}
            return
        refuse("with --scheduler, whose workers have their own", ["threads"] * (self.threads is not None))
        with _client(self.scheduler) as client:
            yield options | {"executor": client.get_executor(pure=False)}


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TimeoutError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    if not client.nthreads():
        client.close()
        raise InputError(f"The scheduler at {address} has no workers. Start some with: dask worker {address}")
    return client
