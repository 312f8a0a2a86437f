"""What the compiled simulator works on: its operations and its records."""

from enum import IntEnum

from tiewise.engine.graph import Graph
from tiewise.engine.record import Floats, FloatTable, Ints, IntTable, Longs, LongTable, Record

OP, RESULT, X, Y, SOURCE = range(5)
"""The columns of ``Options.code``."""
FIRST_RATE, FIRST_EFFECT, END, FIRST_OP, END_OP, SIGN, PERMITTED, VALUES = range(8)
"""The columns of ``Process.variables``: ranges of parameters and of instructions, then rows of the frame."""
CLASSES, FIRST_NEAR, SIZE = range(3)
"""The entries of ``Options.extent``."""


class Op(IntEnum):
    """What a node computes from its operands x and y, or from the data that its key names."""

    # These find the alters near ego, and are 0 for all others.
    SELF = 0  # 1 for ego
    LAYER = 1  # ego's row of a sparse matrix
    FORWARD = 2  # the number of actors with x > 0 who name the alter
    BACKWARD = 3  # the number of actors with x > 0 whom the alter names
    # These read data.
    COUNT = 4  # how many alters the option stands for
    ALTER = 5  # the alter's value of a variable
    EGO = 6  # ego's value of a variable
    OPTION = 7  # a constant for each option
    FRIENDS_TOTAL = 8  # the sum of a variable over those whom ego names
    FRIENDS_DISTANCE = 9  # the sum of its distances from x
    # These work option by option.
    PRODUCT = 10
    QUOTIENT = 11  # x / y, and 0 where y is 0
    SUM = 12  # x + y; the rest are functions of that sum
    ABS = 13
    SQRT = 14
    EXP = 15
    POSITIVE = 16


class Options(Record):
    """What ego can choose among, and the frame in which programs describe each option.

    In a small network every actor is an option. In a large one, the first options stand for classes of alters whom
    no effect can tell apart, and the actors near ego follow one by one. Rows are given by where they begin.
    """

    graph: Graph
    n: int
    everyone: int
    frame: Floats
    width: int
    """The length of a row: room for the actors, then for one stand-in for each class."""
    n_variables: int
    n_counted: int
    code: LongTable
    weights: FloatTable
    layer_starts: LongTable
    layer_alters: Ints
    layer_values: Floats
    extent: Longs
    actor_at: Ints
    place_of: Ints
    """Each actor's position among the options, or -1 when far from ego."""
    keyed: Longs
    """The rows of whole numbers that together decide an actor's class."""
    class_of: Ints
    class_keys: Longs
    class_sizes: Floats
    class_members: Longs
    """The exclusive-or of each class's members, which is the member of a class of one."""


class Process(Record):
    """One period's dependent variables, the network first, and the clocks that give actors their turns."""

    options: Options
    start: Graph
    start_values: FloatTable
    """The first rows of the frame, which are those that change."""
    outdegree: int
    indegree: int
    present: int
    scratch: int
    """Two rows for the weights of a choice."""
    variables: LongTable
    columns: Longs
    """For each parameter, the row of its contribution or, for a rate, of its variable."""
    shifts: Floats
    """What is added to a rate's variable."""
    changing_rates: int
    rates: FloatTable
    totals: Floats
    bounds: Floats
    loads: Floats
    """For each rate parameter, the sum over actors of the rate times its variable."""


class Ending(Record):
    """How the statistics are taken from the network at the end of a period."""

    gone: Ints
    """Actors who are absent at either end."""
    structural: IntTable
    """Pairs, with the value that each is set to."""
    unobserved: IntTable
    at_risk: IntTable
    """Ties whose loss counts for endowment effects."""
    losses: FloatTable
    first_op: int
    end_op: int
    columns: LongTable
    """The position of each statistic, and the row of its terms."""
    count: int
