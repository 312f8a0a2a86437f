"""How functions are marked for compiled code. Nothing compiles before its first use, and only compiling imports Numba.

Compiled code allocates nothing and counts no references: its caller passes in every array. That keeps calls cheap
and compilation short.
"""

import pickle
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any

from tiewise.engine import cache, progress
from tiewise.engine.collection import without_collection
from tiewise.engine.deferred import Deferred
from tiewise.engine.machine import Entry, MachineCode, kind_of, load

types: Any = Deferred("numba.core.types")
cgutils: Any = Deferred("numba.core.cgutils")
"""What intrinsics need of Numba."""
_translation: Any = Deferred("tiewise.engine.compiler.translation")
_backend: Any = Deferred("tiewise.engine.compiler.backend")
_lock = threading.RLock()


class _Marked:
    """A function that compiled code can call. Numba asks any object that it meets for its ``_numba_type_``."""

    __wrapped__: Callable[..., Any]
    __qualname__: str

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)  # type: ignore[arg-type]

    def __reduce__(self) -> str:
        return self.__qualname__


class _Inner(_Marked):
    @cached_property
    def _numba_type_(self) -> Any:
        return _translation.Callee(self.__wrapped__, inline=isinstance(self, _Inline))


class _Inline(_Inner):
    pass


class _Intrinsic(_Marked):
    @cached_property
    def _numba_type_(self) -> Any:
        return _translation.intrinsic_type(self.__wrapped__)


class _Kernel(_Inner):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.signatures: dict[tuple[Any, ...], Entry] = {}

    def __call__(self, *arguments: Any) -> Any:
        kinds = tuple(map(kind_of, arguments))
        if (entry := self.signatures.get(kinds)) is None:
            with _lock:
                if (entry := self.signatures.get(kinds)) is None:
                    entry = self.signatures[kinds] = Entry(self._code(kinds, from_python=True), kinds)
        return entry(arguments)

    def _code(self, kinds: tuple[Any, ...], from_python: bool) -> MachineCode:
        options = from_python, isinstance(self, _Vectorised)
        name = f"{self.__wrapped__.__name__}-{cache.digest(self.__wrapped__, kinds, options)}"

        @without_collection()
        def build() -> bytes:
            progress.announce_compilation(kept=cache.writable() is not None)
            return pickle.dumps(_backend.build(self._numba_type_, kinds, name, *options))

        return pickle.loads(cache.kept(name, build))


class _Vectorised(_Kernel):
    pass


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk.

    It takes numbers, arrays, records and tuples of those, by position. It returns None, a number or a tuple of numbers.
    """
    return _Kernel(function)


def vectorised(function: Callable[..., Any]) -> Any:
    """Like :func:`kernel`, with innermost loops vectorised: for arithmetic on long rows.

    That takes longer to compile, and slows the short loops of which graph code is made.
    """
    return _Vectorised(function)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code may call."""
    return _Inner(function)


def inline(function: Callable[..., Any]) -> Any:
    """Like :func:`inner`, and always merged into its callers: for short, hot functions. Each call slows compiling."""
    return _Inline(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """Define a function of compiled code by the machine code that it generates."""
    return _Intrinsic(function)


def guarded(function: Callable[..., Any]) -> Any:
    """Compile a user's function by Numba's own pipeline. It may allocate, and its indices are checked."""
    return _translation.stock(function, _nrt=True, boundscheck=True)


def locate(function: Callable[..., None], kinds: tuple[Any, ...]) -> int:
    """Return the address of a plain function that returns nothing. One that may call a user's is not kept on disk."""
    with _lock:
        if function.__module__.startswith("tiewise.") and not function.__closure__:
            return load(_Kernel(function)._code(kinds, from_python=False))
        return _backend.build_with_numba(function, kinds)
