"""Load machine code into this process, and call it from Python. Neither needs Numba, whose start-up is slow."""

import ctypes
import pickle
import struct
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

_NUMBERS: dict[Any, Any] = {
    **dict.fromkeys([int, *(np.dtype(code).type for code in np.typecodes["Integer"] + "BHI")], int),
    **dict.fromkeys([float, np.float64, np.float32], float),
    **dict.fromkeys([bool, np.bool_], bool),
    np.uint64: np.uint64,
}
_PASSED_AS: dict[Any, Any] = {float: ctypes.c_double, np.uint64: ctypes.c_uint64}
"""Integers, truth values and the addresses of records are passed as signed words."""
SLOT = 4
"""The words for each field of a record: a value or an address, then up to three dimensions."""
ARRAY_FIELDS = object.__basicsize__
"""The bytes after which a NumPy array has its own fields, of which its C interface makes the data's address first."""
RETURNED, RETURNED_NONE = 0, -2
"""The statuses with which a function of Numba's ends well. One above 0 comes with an exception."""


class MachineCode(NamedTuple):
    """An object file with one public function."""

    symbol: str
    file: bytes
    imports: tuple[str, ...]
    """The functions that it calls outside itself."""
    returns: str
    """The ``struct`` format of its results, after a "(" if they are a tuple."""


def kind_of(value: Any) -> Any:
    """Return what decides how a function is compiled for an argument.

    That is a number's or record's class, a tuple of kinds, or an array's layout, element type and dimensions.
    """
    if isinstance(value, np.ndarray):
        flags = value.flags
        return "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A", value.dtype, value.ndim
    if isinstance(value, tuple):
        return tuple(map(kind_of, value))
    kind = type(value)
    return _NUMBERS.get(kind, kind)


def data_of(array: np.ndarray) -> int:
    """Return where an array's elements begin. This is ``array.ctypes.data``, at a sixth of the cost."""
    return ctypes.c_int64.from_address(id(array) + ARRAY_FIELDS).value


def is_array(kind: Any) -> bool:
    return isinstance(kind, tuple) and len(kind) > 0 and isinstance(kind[0], str)


@cache
def target(features: tuple[str, str] | None = None) -> Any:
    """Return a target machine for a processor's name and features, set up as for Numba's own code."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    family = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(family.name[:3], "default")
    return family.create_target_machine(*features or (), opt=3, reloc=relocation, jit=True)


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target())


@cache
def load(code: MachineCode) -> int:
    """Return the address of the code's function."""
    engine = _engine()
    if sys.platform == "win32" or not all(map(llvm.address_of_symbol, code.imports)):
        # Numba's helpers, such as its lgamma, are published by its target. On Windows the C library's are too.
        import_module("numba.core.registry").cpu_target.target_context  # noqa: B018
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.file))
    engine.finalize_object()
    return engine.get_function_address(code.symbol)


class Entry:
    """Calls code that was built for Python: it takes a place for its results, then the arguments without nesting."""

    def __init__(self, code: MachineCode, kinds: tuple[Any, ...]) -> None:
        self._nested = any(isinstance(kind, tuple) and not is_array(kind) for kind in kinds)
        passed = [ctypes.py_object if is_array(kind) else _PASSED_AS.get(kind, ctypes.c_int64) for kind in flat(kinds)]
        self._function = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, *passed)(load(code))
        self._several, self._format = code.returns.startswith("("), struct.Struct("=" + code.returns.lstrip("("))
        self._place = ctypes.c_int64 * (1 + len(code.returns))
        self._flags = [k for k, kind in enumerate(flat(kinds)) if kind is bool]

    def __call__(self, arguments: Any) -> Any:
        if self._nested or self._flags:
            arguments = list(flat(arguments))
            for k in self._flags:
                arguments[k] = bool(arguments[k])  # NumPy's truth values are no integers to ctypes
        place = self._place()
        if (status := self._function(place, *arguments)) not in (RETURNED, RETURNED_NONE):
            raise _Raised.from_address(place[0]).exception() if status > 0 else SystemError(f"status {status}")
        results = self._format.unpack_from(place)
        return results if self._several else results[0] if results else None


def flat(nested: tuple[Any, ...]) -> Iterator[Any]:
    """Yield values, or their kinds, from tuples within tuples."""
    for each in nested:
        if isinstance(each, tuple) and not is_array(each):
            yield from flat(each)
        else:
            yield each


class _Raised(ctypes.Structure):
    """Numba's account of an exception: a pickle from compile time, and any values that were known only later."""

    _fields_ = (
        ("pickled", ctypes.c_void_p),
        ("size", ctypes.c_int32),
        ("values", ctypes.c_void_p),
        ("unwrap", ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p)),
        ("count", ctypes.c_int32),
    )

    def exception(self) -> BaseException:
        pickled = ctypes.string_at(self.pickled, self.size)
        if self.count:
            serialize = import_module("numba.core.serialize")
            kind, arguments, _ = serialize.runtime_build_excinfo_struct(pickled, self.unwrap(self.values))
        else:
            kind, arguments, _ = pickle.loads(pickled)
        return kind(*arguments)
