"""What the user can say about a source of data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from tiewise.errors import InputError, suggest
from tiewise.network.meaning import Meaning

LAYOUTS = ("edges", "matrix", "nominations")
FORMATS = (*LAYOUTS, "pajek", "dl", "graphml", "gexf", "gml", "mtx", "rdata")
AS_LAYERS = " To model them together, use tiewise.read_layers (--layers)."


@dataclass(frozen=True)
class ReadOptions(Meaning):
    """The options of :func:`tiewise.read`, which documents them."""

    relation: Any = None
    time: Any = None
    two_mode: bool | str | None = None
    group: str | None = None
    drop_between: bool = False
    covariates: Mapping[str, Any] | None = None
    join: str | None = None
    na_values: Any = None
    format: str | None = None
    header: bool | None = None
    columns: Sequence[str] | None = None
    sheet: str | None = None
    node_sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    wave: str | None = None
    panel: bool = field(default=False, metadata={"ours": True})
    """Whether the user asked for a panel."""
    pooling: bool = field(default=True, metadata={"ours": True})
    """Whether a table's types of tie are pooled, if the user picks none."""
    opened: dict[str, Any] = field(default_factory=dict, metadata={"ours": True})
    """The workbooks and workspaces that were parsed, by path. Each is parsed once, however much is read from it."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ReadOptions":
        known = [option.name for option in fields(cls) if not option.metadata]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"There is no reading option {unknown[0]!r}. {suggest(unknown[0], known)}")
        return cls(**given)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format not in (None, *FORMATS):
            raise InputError(f"There is no format {self.format!r}. {suggest(self.format, FORMATS)}")
        for name in ("group", "wave", "encoding"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be a name, not {getattr(self, name)!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.covariates is not None and not isinstance(self.covariates, Mapping):
            raise InputError("Give covariates by name, as in covariates={'distance': 'distance.csv'}.")
        if self.columns is not None and (isinstance(self.columns, str) or len(self.columns) < 2):
            raise InputError("columns must list the sender's column and then the receiver's, as in ['ego', 'alter'].")
        if self.drop_between and self.group is None:
            raise InputError("drop_between needs the groups. Name their attribute with group= (--group).")

    @property
    def modes_by_axis(self) -> bool | None:
        """Whether a matrix's rows and columns are two modes, if the user said."""
        return self.two_mode if isinstance(self.two_mode, bool) else None

    def refuse(self, what: str, *names: str) -> None:
        """Refuse options that mean nothing for this kind of source."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"The option {name}= does not apply to {what}. Leave it out.")


class ChoiceError(InputError):
    """A source holds several networks, among whose ``names`` the user must pick with an ``option``."""

    def __init__(self, message: str, names: Iterable[str] = (), option: str = "relation") -> None:
        super().__init__(message)
        self.names, self.option = list(names), option


def choose(names: Sequence[str], wanted: Any, option: str) -> str:
    """Return the relation or sheet that the user named, or numbered from 1, or else the only one."""
    listed = ", ".join(repr(name) for name in names[:30]) + ", ..." * (len(names) > 30)
    if wanted is None:
        if len(names) > 1:
            flag = option.replace("_", "-")
            said = f"There are several to choose from: {listed}. Pick one with {option}= (--{flag})."
            raise ChoiceError(said + AS_LAYERS * (option == "relation"), names, option)
        return names[0]
    for same in (str, str.casefold):
        if len(found := [name for name in names if same(name) == same(str(wanted))]) == 1:
            return found[0]
    if str(wanted) in map(str, range(1, len(names) + 1)) and not all(name.isdecimal() for name in names):
        return names[int(wanted) - 1]
    if list(names) == [""]:
        raise InputError(f"There is only one network here, with no {option} {wanted!r}. Leave {option}= out.")
    raise InputError(f"There is no {option} {wanted!r}. Choose from {listed}.")
