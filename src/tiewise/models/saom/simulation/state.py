"""What the compiled simulator works on.

All values live in one table, the frame, whose rows are given by where they begin. Its first rows hold the variables, by
node. Where every node is an option, a matrix is a run of rows, one for each ego. The rest hold results, by option.

The simulator's parts call each other by address, so that a model compiles only those that it uses.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.graph import Graph
from tiewise.engine.record import Floats, FloatTable, Ints, IntTable, Longs, LongTable, Record, Words


def _fields(whole: str, real: str = "") -> np.dtype[np.void]:
    return np.dtype([*((name, np.int64) for name in whole.split()), *((name, np.float64) for name in real.split())])


INSTRUCTION = _fields(
    "op span result x x_by_ego x_step y y_by_ego y_step source layer low high",
    "x_factor x_shift y_factor y_shift factor shift",
)
"""An operand's row is ``x + ego * x_by_ego``, and one with a single value for ego has a step of 0. The ``source`` is a
variable's row, or the first row of a matrix in the frame or in the graph. ``layer`` is the sparse matrix to follow, or
in the frame the matrix's bitsets, or for mutual ties its transpose; or else -1. Only the options from ``low`` to
``high`` can get a result other than 0."""
EVERY_OPTION, ASKED, BY_LISTS, ASKED_BY_LISTS = range(4)
"""The values of ``span``. Nothing adds up a result of the second kind, so it is needed only for the alters in question.
The last two are the same for what :mod:`~tiewise.models.saom.simulation.lists` runs."""
WORD = 64
CLEAR = -1
"""The operation with which a program begins where only ego's neighbourhood is listed."""
COLUMN = _fields("row by_ego radius")
"""Where a program leaves an output. Within a class of alters it strays from the stand-in's by the row ``radius``."""
VARIABLE = _fields(
    "turn first_rate first_effect end first_pace first_op after_counts end_op "
    "sign permitted movable values active sent received lowest beyond reach cap"
)
"""The kind of turn; ranges of parameters; ranges of instructions, for the rates and then for the choice; three columns;
two rows of the frame; where a network's ties begin, by sender and by receiver; the range of options; whose rates a
change moves; and the most ties that an actor may send.
A network's ``values`` are three rows: out-degrees, in-degrees and mutual degrees."""
NOBODY, BOTH_ENDS, NEIGHBOURS = range(3)
"""The values of ``reach``."""
STRETCH = _fields("part first_event end_event", "length")
"""A stretch of time, the part of the period that it lies in, and the events at its end."""
PARTS = 6
"""The scores are kept apart for so many equal parts of a period."""
DROP, FLIP, KEEP, MAKE = range(4)
"""What may be done to a tie. The low bit is its new state if it was absent, and the next bit if it was there."""
SIZE, PICKED, WAS_TIED, N_FOUND, CROWDED, CLASSES, FIRST_NEAR = range(7)
"""The entries of ``TurnOptions.answers``, through which the parts return what they find."""

Instructions = Annotated[NDArray[np.void], INSTRUCTION, 1]
Columns = Annotated[NDArray[np.void], COLUMN, 1]
Variables = Annotated[NDArray[np.void], VARIABLE, 1]
Stretches = Annotated[NDArray[np.void], STRETCH, 1]


class Lists(Record):
    """A large network, and its classes of alters. A row of the frame has room for a stand-in for each class."""

    graph: Graph
    """All the networks that change, side by side. Each is directed."""
    start: Graph
    layer_starts: LongTable
    """The layers are the sparse matrices that do not change."""
    layer_alters: Ints
    layer_values: Floats
    n_counted: int
    """So many rows after the variables hold what is counted around ego."""
    first_stand_in: int
    actor_at: Ints
    place_of: Ints
    """Each node's position among the options, or -1 when far from ego."""
    keyed: Longs
    """The rows of whole numbers that together decide a node's class."""
    typical: Longs
    """For each variable, the row from which a stand-in takes its value."""
    class_of: Ints
    class_keys: Longs
    class_sizes: Floats
    class_members: Longs
    """The exclusive-or of each class's members, which is the member of a class of one."""


class TurnOptions(Record):
    """What ego can choose among, and the frame in which programs describe each option.

    In a small network every node is an option. In a large one, the first options stand for classes of alters, and the
    nodes near ego follow one by one.
    """

    n: int
    frame: Floats
    bits: Longs
    """The same memory. A changing matrix is followed by its columns as bitsets, in a row for each ``WORD`` of egos."""
    width: int
    code: Instructions
    answers: Longs
    members: Longs
    """Room for a list of options."""
    everyone: int
    lists: Lists
    """Only where not everyone is an option, like the function that runs instructions on them:"""
    follow: int


class Ending(Record):
    """How the statistics are taken at the end of a period. Each row of the first five tables begins with a network."""

    gone: IntTable
    """Nodes whose ties are left out."""
    structural: IntTable
    """Pairs, with the value that each is set to."""
    unobserved: IntTable
    at_risk: IntTable
    """Ties whose loss counts for endowment effects."""
    unanswered: IntTable
    """A non-respondent, 0 for the ties sent or 1 for those received, and the wave's row in ``present``."""
    present: IntTable
    losses: FloatTable
    first_op: int
    end_op: int
    summed: LongTable
    """The position of each statistic, the column of its terms, the column of their weights, and 1 if it is by alter."""
    sums: Floats


class Process(Record):
    """One period's dependent variables, the networks first, and the clocks that give actors their turns."""

    options: TurnOptions
    ending: Ending
    n_actors: int
    n_networks: int
    spare_meetings: float
    """Actors meet so many times as often as the model says, and each meeting is that much less likely to change their
    tie. The process is the same, but above 1 no change is certain, so that rates can be scored by the changes."""
    start: FloatTable
    """The first rows of the frame, which hold all that changes."""
    stretches: Stretches
    events: LongTable
    """Rows of -1, a node and 1 for joining or 0 for leaving; or of a network and a tie that a joiner gets back."""
    variables: Variables
    columns: Columns
    """Each parameter's contribution to an option or to the log of a rate; then what an option adds to each variable's
    distance from the start, which is scored like an effect with a coefficient of 0; then other outputs."""
    theta: Floats
    rng: Words
    score: Floats
    tallies: Floats
    """A block of lanes for each score or statistic, which is added up only when its sum is needed."""
    scratch: int
    """Three rows for the weights of a choice."""
    weighed: FloatTable
    """The contributions of one tie, for each of the two actors who decide on it."""
    found: Longs
    """The nodes that ``neighbours`` lists."""
    paces: FloatTable
    """For each rate parameter, each actor's contribution."""
    rates: FloatTable
    totals: Floats
    bounds: Floats
    loads: Floats
    """For each rate parameter, the sum over actors of the rate times the pace."""
    # The addresses of the parts. One that the model does not need is 0.
    run: int
    choose: int
    choose_step: int
    change: int
    neighbours: int
    set_rate: int
    adjust_clocks: int
    negotiate: int
    join_and_leave: int
    mask: int
    choose_by_class: int
    reclassify: int
    restart_lists: int
