"""The input options that every command shares. Importing this loads neither pandas nor Numba."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import tiewise
from tiewise.cli.options import Many, Text, assigned, panel
from tiewise.cli.steps import AddCentrality, Chained, Step, made
from tiewise.errors import InputError, suggest

if TYPE_CHECKING:
    from tiewise.network import Layers, Multiplex, Network, Panel


_data, _codes, _waves, _prepare, _layout = map(panel, ("Data", "Tie values", "Waves", "Preparation", "File layout"))
Flag = bool | None
_KINDS = {"directed": {"directed": True}, "undirected": {"directed": False}, "two-mode": {"two_mode": True}}
_OF_ONE_RELATION = (
    "directed",
    "two_mode",
    "relation",
    "sheet",
    "time",
    "covariates",
    "values",
    "format",
    "columns",
    "header",
)


@dataclass(frozen=True)
class Inputs:
    """What the user said about the data. Each field is an option of every command."""

    files: Annotated[Many, typer.Argument(help="The ties: one file, or one for each wave.", show_default=False)] = None
    example: Annotated[Text, _data(f"A data set: {', '.join(tiewise.datasets.names())}.", metavar="NAME")] = None
    nodes: Annotated[Many, _data("A node table. Repeat for more; NAME=FILE if it has no header.", metavar="FILE")] = (
        None
    )
    directed: Annotated[Flag, _data("Whether ties have a direction.", "--directed/--undirected")] = None
    relation: Annotated[Many, _data("Which of a file's relations. Repeat for waves or layers.", metavar="NAME")] = None
    layers: Annotated[bool, _data("The file's relations, or the files, are layers of one network.", "--layers")] = False
    two_mode: Annotated[Flag, _data("Whether ties join two kinds of node.", "--two-mode/--one-mode")] = None
    mode_attribute: Annotated[Text, _data("The attribute that tells two modes apart.", metavar="NAME")] = None
    group: Annotated[Text, _data("The column or attribute of separate networks, such as classes.", metavar="NAME")] = (
        None
    )
    drop_between: Annotated[bool, _data("Drop ties across groups.", "--drop-between")] = False
    stack: Annotated[bool, _data("The files are separate groups, not waves.", "--stack")] = False
    covariate: Annotated[Many, _data("A dyadic covariate. Repeat for more.", metavar="NAME=FILE")] = None
    present: Annotated[Text, _data("Who was there: 0/1 attributes, one per wave, or a Siena file.", metavar="A,B")] = (
        None
    )

    missing: Annotated[Many, _codes("The value of a pair that was not observed.", metavar="CODE")] = None
    absent: Annotated[Many, _codes("The value of an impossible pair (Siena's 10).", metavar="CODE")] = None
    forced: Annotated[Many, _codes("The value of a tie that had to exist (Siena's 11).", metavar="CODE")] = None
    values: Annotated[Text, _codes("The column of tie values.", metavar="NAME")] = None
    valued: Annotated[Flag, _codes("Values such as 9 are real; or every row is a tie.", "--valued/--no-values")] = None
    repeats: Annotated[Text, _codes("How repeated ties' values merge: sum, mean, max or min.", metavar="RULE")] = None
    threshold: Annotated[float | None, _codes("The least value that counts as a tie.", metavar="VALUE")] = None

    wave_column: Annotated[Text, _waves("The column of waves, if not called 'wave'.", metavar="NAME")] = None
    time: Annotated[Many, _waves("A dynamic graph's moment, or 'all'. Repeat for waves.", metavar="TIME")] = None
    varying: Annotated[Many, _waves("A changing attribute's columns, or its file.", metavar="NAME=A,B,C")] = None
    carry_forward: Annotated[bool, _waves("Fill what is missing from earlier waves.", "--carry-forward")] = False
    wave: Annotated[list[int] | None, _waves("Use only this wave, from 1. Repeat for more.", metavar="NUMBER")] = None

    with_relation: Annotated[
        Many,
        _waves(
            "The waves of a further relation, for saom. KIND is directed, undirected or two-mode.",
            metavar="NAME[:KIND]=A,B,C",
        ),
    ] = None
    name: Annotated[Text, _waves("With --with-relation, the first relation's name.", metavar="NAME")] = None

    symmetrise: Annotated[
        Text,
        _prepare(
            "Drop direction: a tie from 'either' side, or 'both'.", "--symmetrise", "--symmetrize", metavar="RULE"
        ),
    ] = None
    nonrespondents: Annotated[Text, _prepare("Who did not answer: labels, or a 0/1 attribute.", metavar="A,B")] = None
    drop: Annotated[Text, _prepare("Nodes to leave out: labels, or a 0/1 attribute.", metavar="A,B")] = None
    na_values: Annotated[Many, _prepare("A code for a missing attribute.", metavar="[NAME=]CODE")] = None
    missing_attributes: Annotated[Many, _prepare("drop, distinct, mean or mode.", metavar="[NAME=]POLICY")] = None
    add_centrality: Annotated[Many, _prepare("Make a centrality a node attribute.", metavar="NAME")] = None

    file_format: Annotated[
        Text,
        _layout("edges, matrix, nominations, pajek, dl, graphml, gexf, gml, mtx or rdata.", "--format", metavar="NAME"),
    ] = None
    header: Annotated[Flag, _layout("Whether the first row names the columns.", "--header/--no-header")] = None
    columns: Annotated[Text, _layout("The sender's column, then the receiver's or nominees'.", metavar="A,B")] = None
    join: Annotated[Text, _layout("Join the node table by 'label' or by 'position'.", metavar="HOW")] = None
    sheet: Annotated[Many, _layout("The workbook's sheet of ties. Repeat for waves.", metavar="NAME")] = None
    node_sheet: Annotated[Text, _layout("The workbook's sheet of nodes.", metavar="NAME")] = None
    encoding: Annotated[Text, _layout("The text encoding, such as cp1252.", metavar="NAME")] = None
    decimal: Annotated[Text, _layout("The decimal mark: '.' or ','.", metavar="MARK")] = None

    _steps: list[Step] = field(default_factory=list, init=False, repr=False)

    @property
    def given(self) -> bool:
        """Whether the user named any data."""
        return bool(self.files or self.example)

    def load(self, used: Iterable[str] | None = None) -> "Network | Panel":
        """Read and prepare the data. A policy for missing attributes that names none applies to those ``used``."""
        if self.with_relation or self.layers:
            option = "--layers" if self.layers else "--with-relation"
            raise InputError(f"This command takes one relation. Leave out {option}.")
        return cast("Network | Panel", self.relations(used))

    def relations(self, used: Iterable[str] | None = None) -> "Network | Layers[Network] | Panel | Multiplex[Panel]":
        """Like :meth:`load`, for a command that also takes several relations."""
        from tiewise.results.recipe import record

        source, first = self._read()
        data: Any = first
        self._steps[:] = [source]
        for step in self._of_ties(first):
            data = step.on(data)
            self._steps.append(step)
        if further := self._further(first):
            name = self.name or "network"
            if name in further:
                raise InputError(f"Two relations are called {name!r}. Give each its own name.")
            data = tiewise.Panel.combine(**{name: data}, **made(further))
            self._steps[:] = [Step("Panel.combine", (), {name: Chained(tuple(self._steps)), **further})]
        for step in self._of_nodes(data, used):
            data = step.on(data)
            self._steps.append(step)
        record(data, repr(Chained(tuple(self._steps))))
        return data

    def _further(self, first: "Network | Panel") -> "dict[str, Chained]":
        """Return how to read each further relation: with the first one's nodes, codes and waves."""
        if bool(self.name) > bool(self.with_relation) or (self.with_relation and self.stack):
            raise InputError("--name goes with --with-relation, which takes groups from --group and not from --stack.")
        if self.with_relation and not isinstance(first, tiewise.Panel):
            raise InputError("--with-relation needs a file for each of several waves. For one wave, use --layers.")
        shared = {name: value for name, value in self._reading().items() if name not in _OF_ONE_RELATION}
        further = {}
        for title, listed in assigned(self.with_relation or [], "with_relation", "NAME=FILE1,FILE2").items():
            name, _, kind = title.partition(":")
            if kind and kind not in _KINDS:
                raise InputError(f"There is no kind of relation {kind!r}. {suggest(kind, _KINDS)}")
            options = shared | _KINDS.get(kind, {} if self.directed is None else {"directed": self.directed})
            steps = [Step("read_panel", (_listed(listed),), options)]
            steps += [Step("carry_forward")] * self.carry_forward + [Step("pick", (self.wave,))] * bool(self.wave)
            further[name] = Chained(tuple(steps))
        return further

    def network(self, used: Iterable[str] | None = None) -> "Network":
        """Like :meth:`load`, for a command that takes one network."""
        from tiewise.network import Panel

        data = self.load(used)
        if isinstance(data, Panel):
            raise InputError(
                f"The data have {len(data)} waves, and this takes one network. Pick it with --wave NUMBER."
            )
        return data

    def python(self, used: Iterable[str] | None = None) -> list[str]:
        """Return Python that makes what :meth:`load` returns, as ``data``, after ``import tiewise as tw``."""
        if not self._steps:
            self.relations(used)
        source, *steps = self._steps
        return [f"data = {source!r}", *(f"data = data.{step.call()}" for step in steps)]

    def _read(self) -> "tuple[Step, Network | Panel]":
        options = self._reading()
        if bool(self.files) == bool(self.example):
            raise InputError("Give either a file of ties or --example NAME, such as --example florentine.")
        if not self.files:
            joining = ["stack"] * self.stack + ["layers"] * self.layers
            if extra := [name for name in options if name not in ("group", "drop_between")] + joining:
                raise InputError(f"An example is read already, so the reading option {extra[0]!r} does not apply.")
            step = Step("datasets.load", (self.example,))
            return step, step.on(tiewise)
        read = _read_layers if self.layers else _read
        if not self.stack:
            return read(self.files, options)
        tables, group = options.pop("nodes", None), options.pop("group", "group")
        if tables is not None and (not isinstance(tables, list) or len(tables) != len(self.files)):
            raise InputError("With --stack, give --nodes once for each file, in the same order.")
        names = _names_of(self.files)
        each = [options | ({"nodes": tables[k]} if tables else {}) for k in range(len(names))]
        steps, parts = zip(*(read([file], own) for file, own in zip(self.files, each, strict=True)), strict=True)
        kind: Any = tiewise.Panel if isinstance(parts[0], tiewise.Panel) else tiewise.Network
        step = Step(f"{kind.__name__}.stack", (dict(zip(names, steps, strict=True)), group))
        return step, kind.stack(dict(zip(names, parts, strict=True)), group)

    def _reading(self) -> dict[str, Any]:
        """Return the options of ``tiewise.read`` that the user gave."""
        if (self.values and self.valued is False) or (self.mode_attribute and self.two_mode is False):
            raise InputError(
                "--values contradicts --no-values, and --mode-attribute --one-mode. Give one of each pair."
            )
        named = self.nodes and all("=" in path and not Path(path).exists() for path in self.nodes)
        same = ("directed", "group", "repeats", "header", "join", "node_sheet", "encoding", "decimal")
        options = {name: getattr(self, name) for name in same} | {
            "nodes": assigned(self.nodes or [], "nodes", "NAME=FILE") if named else _one_or_all(self.nodes),
            "relation": _one_or_all(self.relation),
            "time": _one_or_all(self.time),
            "sheet": _one_or_all(self.sheet),
            "two_mode": self.mode_attribute or self.two_mode,
            "drop_between": self.drop_between or None,
            "covariates": _lists_by_name(self.covariate, "covariate", "NAME=FILE"),
            "present": self.present and _listed(self.present),
            "values": self.values or self.valued,
            "wave": self.wave_column,
            "varying": _lists_by_name(self.varying, "varying", "NAME=COLUMN1,COLUMN2"),
            "na_values": _codes_by_name(self.na_values),
            "format": self.file_format,
            "columns": self.columns and self.columns.split(","),
        }
        if self.symmetrise and self.files:
            options["directed"] = True
        options |= {name: _one_or_all(getattr(self, name)) for name in ("missing", "absent", "forced")}
        return {name: value for name, value in options.items() if value is not None}

    def _of_ties(self, data: "Network | Panel") -> Iterable[Step]:
        if not isinstance(data, tiewise.Panel) and (self.carry_forward or self.wave):
            raise InputError("--wave and --carry-forward need several waves: a file for each, or a column of waves.")
        if self.example and (self.group or self.drop_between):
            yield Step("with_groups", (self.group,), {"drop_between": self.drop_between})
        if self.nonrespondents:
            yield Step("mark", (), {"nonrespondents": _listed(self.nonrespondents)})
        if self.threshold is not None:
            yield Step("threshold", (self.threshold,))
        if self.carry_forward:
            yield Step("carry_forward")
        if self.wave:
            yield Step("wave", (self.wave[0],)) if len(self.wave) == 1 else Step("pick", (self.wave,))
        if self.symmetrise:
            yield Step("symmetrise", (self.symmetrise,))

    def _of_nodes(self, data: Any, used: Iterable[str] | None) -> Iterable[Step]:
        if self.drop:
            yield Step("drop", (_listed(self.drop),))
        table = getattr(actors := getattr(data, "actors", data), "waves", [actors])[0].node_table
        if self.add_centrality:
            if not isinstance(data, tiewise.Network):
                raise InputError("--add-centrality takes one network. Pick a wave with --wave NUMBER.")
            if taken := [name for name in self.add_centrality if name in table]:
                raise InputError(f"The nodes already have an attribute {taken[0]!r}. Rename it in the node table.")
            yield AddCentrality("with_attributes", (self.add_centrality,))
            table = table.assign(**dict.fromkeys(self.add_centrality, float("nan")))
        if self.missing_attributes:
            yield Step("handle_missing", _policies(self.missing_attributes, table, used))


def _read(files: list[str], options: dict[str, Any]) -> "tuple[Step, Network | Panel]":
    from tiewise.io.reading import read_any

    data = read_any(files, **options)
    return Step("read_panel" if isinstance(data, tiewise.Panel) else "read", (_one_or_all(files),), options), data


def _read_layers(files: list[str], options: dict[str, Any]) -> tuple[Step, Any]:
    step = Step(
        "read_layers", (files[0] if len(files) == 1 else dict(zip(_names_of(files), files, strict=True)),), options
    )
    return step, step.on(tiewise)


def _names_of(files: list[str]) -> list[str]:
    stems = [Path(file).stem for file in files]
    return stems if len(set(stems)) == len(stems) else files


def _one_or_all(items: list[str] | None) -> Any:
    return None if not items else items[0] if len(items) == 1 else list(items)


def _listed(text: str) -> Any:
    """Return a comma-separated list, in which an empty item is None; but one item or a file's path as it is."""
    return text if "," not in text or Path(text).exists() else [item.strip() or None for item in text.split(",")]


def _lists_by_name(items: list[str] | None, option: str, usage: str) -> dict[str, Any] | None:
    return {name: _listed(value) for name, value in assigned(items or [], option, usage).items()} or None


def _codes_by_name(items: list[str] | None) -> Any:
    if items and any("=" in item for item in items):
        return _lists_by_name(items, "na_values", "NAME=CODE")
    return _one_or_all(items)


def _policies(items: list[str], table: Any, used: Iterable[str] | None) -> tuple[Any, ...]:
    """Return the arguments of ``handle_missing``."""
    from tiewise.network.attributes import policies_for
    from tiewise.network.listing import find_column

    general = [item for item in items if "=" not in item]
    if len(general) > 1:
        raise InputError("Give one policy for all attributes, or one for each as --missing-attributes NAME=POLICY.")
    names = table.columns if used is None else dict.fromkeys(filter(None, (find_column(table, name) for name in used)))
    policies = policies_for(table[list(names)], general[0], None) if general else {}
    named = assigned([item for item in items if "=" in item], "missing_attributes", "NAME=POLICY")
    return (policies | policies_for(table, named, None),)
