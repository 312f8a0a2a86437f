"""A user's own term: a Python function, compiled and then treated like any other."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from inspect import Parameter, Signature, getdoc, isfunction, signature
from math import isfinite
from typing import Any

import numpy as np

from tiewise.engine.cache import digest
from tiewise.engine.compile import guarded, inner, types
from tiewise.engine.graph import Graph, add, remove
from tiewise.engine.scientific import sparse
from tiewise.errors import InputError, as_list, some
from tiewise.formula import arguments as check
from tiewise.limits import MAX_MATRIX_CELLS
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.network.masks import exists
from tiewise.network.pairs import Pairs
from tiewise.terms import design  # noqa: F401  (design registers the built-in terms)
from tiewise.terms.changes import new_graph, tabulate, visit
from tiewise.terms.definition import ANY, OPERATORS, TERMS, Definition, Generation, Part, Statistics, Workspace

_NUMBER, _BY_NODE, _BY_PAIR = range(3)
"""The kinds of argument, which are also their numbers of dimensions."""
_OPERATORS = ("offset", "N")
_MOST_TIES = 2000


def term(
    function: Callable[..., Any] | None = None, *, graphs: str | Sequence[str] = ANY, names: Sequence[str] = ()
) -> Callable[..., Any]:
    """Make a function into a term that formulas can use by its name.

    It returns what the statistic gains when a tie from node ``i`` to node ``j`` is added to the graph ``g``, which
    never holds that tie. ``g`` has ``n``, ``directed``, ``has_tie(a, b)``, ``neighbours(a)``, ``in_neighbours(a)``,
    ``out_degree(a)``, ``in_degree(a)`` and ``shared_partners(a, b)``. Further parameters come from the formula: a
    number as a float, the name of an attribute as an array by node, and that of a dyadic covariate as a matrix.

    Args:
        function: A function of ``(g, i, j, ...)`` that Numba can compile.
        graphs: The kinds of network that it suits, among "directed", "undirected" and "two-mode".
        names: For a function that returns a tuple of floats, the name of each statistic.

    Returns:
        The function itself or, without one, a decorator.

    Example:
        >>> import tiewise as tw
        >>> @tw.term
        ... def rich_triangles(g, i, j, x, least=20):
        ...     total = 0
        ...     for k in g.neighbours(i):
        ...         total += g.has_tie(k, j) and min(x[i], x[j], x[k]) >= least
        ...     return total
        >>> tw.statistics(tw.datasets.load("florentine"), "rich_triangles('wealth')").tolist()
        [4.0]
    """
    if function is None:
        return partial(term, graphs=graphs, names=names)
    if not isfunction(function) or not function.__name__.isidentifier():
        raise InputError("tiewise.term takes a function with a name. Write @tiewise.term on the line above its def.")
    name, taken = function.__name__, list(signature(function).parameters.values())
    if len(taken) < 3 or any(parameter.kind is not Parameter.POSITIONAL_OR_KEYWORD for parameter in taken):
        raise InputError(f"{name} must take (g, i, j), and then only plain parameters, without * or **.")
    if name in (*_OPERATORS, *OPERATORS) or (name in TERMS and not isinstance(TERMS[name].build, _Own)):
        raise InputError(f"There is already a term {name!r}. Give your function another name.")
    if isinstance(names, str) or not all(isinstance(label, str) for label in names):
        raise InputError("names must be a list with a name for each statistic, such as ['low', 'high'].")
    suited = tuple(check.choice(kind, "graphs", ANY) for kind in as_list(graphs))
    own = _Own(name, guarded(function), tuple(names))
    TERMS[name] = Definition(name, own, getdoc(function) or "Your own term.", suited, Generation.CIRCUIT)
    return function


def with_own_terms(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a unit of work that can read formulas with the user's terms, in whichever process it runs."""
    return partial(_knowing, {name: entry for name, entry in TERMS.items() if isinstance(entry.build, _Own)}, function)


def own_code(formula: str) -> list[Any]:
    """Return, for each of the user's terms that a formula names, a digest of its code and of all that this reads."""
    builders = [TERMS[word].build for word in re.findall(r"\w+", formula) if word in TERMS]
    return [digest(own.function, own.names) for own in builders if isinstance(own, _Own)]


def _knowing(terms: dict[str, Definition], function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    TERMS.update(terms)
    return function(*arguments, **options)


@dataclass(frozen=True, eq=False)
class _Own:
    """Builds a user's term on a network. Numba pickles the function by value, so one from a notebook travels too."""

    name: str
    function: Any
    names: tuple[str, ...]

    @property
    def __signature__(self) -> Signature:
        """A formula gives the parameters after j; the network takes j's place."""
        return Signature(list(signature(self.function.py_func).parameters.values())[2:])

    def __call__(self, net: Network, /, **given: Any) -> Statistics:
        bound = self.__signature__.bind(net, **given)
        bound.apply_defaults()
        read = [_argument(net, value) for value in bound.args[1:]]
        kinds, blocks = tuple(kind for kind, _ in read), [block for _, block in read]
        starts = np.cumsum([0, *map(len, blocks)]).tolist()
        label = ".".join([self.name, *map(check.shown, bound.args[1:])])
        labels = [f"{label}.{name}" for name in self.names] or [label]
        part = _own_part(self.function, kinds, len(labels), starts, np.vstack([np.zeros((0, net.n_nodes)), *blocks]))
        _check_consistent(net, part, len(labels))
        return Statistics(labels, [label.replace("_", " ") for label in labels], parts=[part], counts=False)


def _argument(net: Network, value: Any) -> tuple[Any, Any]:
    """Return an argument's type, and its rows of the term's table. Categories are numbered in sorted order from 0."""
    if isinstance(value, int | float):
        return _NUMBER, np.full((1, net.n_nodes), float(value))
    if check.text(value, "An argument that is no number") not in net.covariates:
        numeric = net.attribute(value).dtype.kind in "biuf"
        return _BY_NODE, (net.numbers(value) if numeric else net.categories(value)[0])[None]
    if net.n_nodes**2 > MAX_MATRIX_CELLS:
        raise InputError(f"As a matrix, {value!r} is past the limit of {MAX_MATRIX_CELLS:,} cells. Use edgecov for it.")
    return _BY_PAIR, sparse.csr_array(net.covariate(value)).toarray()


@dataclass(frozen=True, eq=False)
class _OwnPart(Part):
    recipe: tuple[Any, ...] = ()

    def __reduce__(self) -> Any:
        return _own_part, (*self.recipe, self.options, self.table)


def _own_part(function: Any, kinds: tuple[Any, ...], width: int, starts: Sequence[int], table: Any) -> Part:
    return _OwnPart(_change(function, kinds, width), starts, table, (function, kinds, width))


@cache
def _change(function: Any, kinds: tuple[Any, ...], width: int) -> Callable[..., None]:
    """Return the change function that calls the user's."""
    several, arguments = _compile(function, kinds, width), inner(lambda t: ())
    for place, kind in enumerate(kinds):
        arguments = _and_argument(arguments, place, kind)
    as_tuple = inner((lambda values: values) if several else (lambda value: (value,)))

    def change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
        if present:
            remove(g, i, j)
        for k, value in enumerate(as_tuple(function(g, i, j, *arguments(t)))):
            t.out[k] = value
            if not isfinite(t.out[k]):
                raise InputError("Your term returned NaN or infinity. Check its divisions and logarithms.")
        if present:
            add(g, i, j)

    return change


def _and_argument(before: Any, place: int, kind: Any) -> Any:
    readers = {
        _NUMBER: lambda t: (*before(t), t.table[t.options[place], 0]),
        _BY_NODE: lambda t: (*before(t), t.table[t.options[place]]),
        _BY_PAIR: lambda t: (*before(t), t.table[t.options[place] : t.options[place + 1]]),
    }
    return inner(readers[kind])


def _compile(function: Any, kinds: tuple[Any, ...], width: int) -> bool:
    """Compile the user's function, and say whether it returns a tuple."""
    from tiewise.terms import view  # it imports Numba

    given = [types.Array(types.float64, kind, "C") if kind else types.float64 for kind in kinds]
    arguments = (Graph._numba_type_, types.int64, types.int64, *given)
    try:
        function.compile(arguments)
    except Exception as problem:  # Numba's own errors have no common base
        plain = re.sub(r"\x1b\[\d+m|Failed in nopython mode.*\n|\nDuring:.*", "", str(problem)).strip()
        raise InputError(
            f"Your term cannot be compiled. It may use numbers, loops, math, NumPy, functions under @numba.njit, and "
            f"the graph's {some(view.OFFERED, 9)}. Numba says:\n{plain}"
        ) from None
    returned = function.overloads[arguments].signature.return_type
    several = isinstance(returned, types.UniTuple)
    each, count = (returned.dtype, returned.count) if several else (returned, 1)
    if count != width or not isinstance(each, types.Integer | types.Float | types.Boolean):
        wanted = f"a tuple of {width} floats" if width > 1 else "one number (for several, give names=)"
        raise InputError(f"On every path your term must return {wanted}, but it returns {returned}.")
    return several


def _check_consistent(net: Network, part: Part, width: int) -> None:
    """Refuse changes that are those of no statistic: their sum over a graph's ties would depend on the order."""
    tables, rng = tabulate(net, [(part, range(width), None)], []), np.random.default_rng(0)
    for ties in _trial_graphs(net, rng):
        totals = np.zeros((4, 1, width))
        for total in totals:
            try:
                visit(new_graph(tables, ties), tables, rng.permutation(ties), total, insert=True)
            except IndexError:
                raise InputError("Your term reads past the end of an array. Check its indices.") from None
        low, high = totals.min(axis=(0, 1)), totals.max(axis=(0, 1))
        if (uneven := high - low > 1e-9 * (1 + np.abs(high))).any():
            raise InputError(
                f"Your term's changes are those of no statistic: over the same {len(ties)} ties they add up to "
                f"{low[uneven][0]:.9g} in one order and {high[uneven][0]:.9g} in another. Return all that the new tie "
                "changes, at both of its ends and in every role that it can play."
            )


def _trial_graphs(net: Network, rng: np.random.Generator) -> Iterator[Pairs]:
    """Yield observed ties, then ever denser graphs on a few nodes of the largest group."""
    yield net.pairs[:_MOST_TIES]
    group = np.flatnonzero(net.group_codes == np.bincount(net.group_codes).argmax())
    for density in (0.1, 0.2, 0.4, 0.6, 0.9):
        modes = group[group < net.first_mode], group[group >= net.first_mode]
        nodes = np.concatenate([rng.permutation(mode)[:16] for mode in modes])
        pairs = sets.canonical(np.array([(a, b) for a in nodes for b in nodes if a != b]).reshape(-1, 2), net.directed)
        yield pairs[exists(net, pairs) & (rng.random(len(pairs)) < density)]
