"""Named records of arrays and numbers, which compiled code passes as one pointer.

A tuple of arrays costs seven machine words an array in every call, and long compilation. A record costs one word,
so separately compiled functions can share state cheaply. Records hold addresses, so they are made inside a unit of
work and never travel with it.
"""

from typing import Annotated, Any, ClassVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.deferred import Deferred
from tiewise.engine.machine import SLOT, data_of

Bytes = Annotated[NDArray[np.uint8], np.uint8, 1]
Ints = Annotated[NDArray[np.int32], np.int32, 1]
Longs = Annotated[NDArray[np.int64], np.int64, 1]
Words = Annotated[NDArray[np.uint64], np.uint64, 1]
Floats = Annotated[NDArray[np.float64], np.float64, 1]
IntTable = Annotated[NDArray[np.int32], np.int32, 2]
LongTable = Annotated[NDArray[np.int64], np.int64, 2]
WordTable = Annotated[NDArray[np.uint64], np.uint64, 2]
FloatTable = Annotated[NDArray[np.float64], np.float64, 2]

_kinds: Any = Deferred("tiewise.engine.compiler.kinds")


class _NumbaType:
    def __get__(self, record: Any, kind: type) -> Any:
        return _kinds.numba_type(kind)


class Record:
    """Subclass it and annotate the fields: ``int``, ``float``, an array type of this module, or another record.

    Fields cannot be rebound, in Python or in compiled code; the contents of arrays can change. An array of another
    type or layout is copied.
    """

    _numba_type_ = _NumbaType()
    _layout: ClassVar[dict[str, Any]]
    """Each field's kind, as ``engine.machine.kind_of`` gives it."""
    address: int

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls._layout = {name: _kind(hint) for name, hint in hints.items() if name not in Record.__annotations__}

    def __init__(self, **values: Any) -> None:
        if values.keys() != self._layout.keys():
            raise TypeError(f"{type(self).__name__} differs in fields {sorted(values.keys() ^ self._layout.keys())}")
        words: list[int] = []
        for name, kind in self._layout.items():
            value = values[name]
            if isinstance(kind, tuple):
                value = values[name] = np.ascontiguousarray(value, kind[1])
                if value.ndim != kind[2]:
                    raise TypeError(f"{name} must have {kind[2]} dimensions")
                words += (data_of(value), *value.shape, 0, 0)[:SLOT]
            elif kind is float:
                words += (int(np.float64(value).view(np.int64)), 0, 0, 0)
            else:
                words += (int(value) if kind is int else value.address, 0, 0, 0)
        memory = np.array(words, np.int64)
        place = data_of(memory)
        self.__dict__.update(values, _memory=memory, address=place, _as_parameter_=place)  # the last is for ctypes

    def keep(self, others: Any) -> None:
        """Keep alive the records whose addresses this one holds in an array."""
        self.__dict__["_kept"] = others

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("The fields of a record cannot be rebound")

    def __reduce__(self) -> Any:
        raise TypeError("A record holds addresses, and cannot be pickled")


def _kind(hint: Any) -> Any:
    if not hasattr(hint, "__metadata__"):
        return hint
    element, dimensions = hint.__metadata__
    return "C", np.dtype(element), dimensions
