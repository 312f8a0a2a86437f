"""The compile policy: every Numba option stands here, and nothing compiles before its first use.

Compiled code allocates nothing and counts no references: its caller passes in every array. That keeps calls cheap
and compilation short.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba.extending
from numba.core.caching import FunctionCache, IndexDataCacheFile

from tiewise import __version__
from tiewise.engine import progress

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER = {**_OPTIONS, "no_cpython_wrapper": True}
_njit: Any = numba.njit  # its type hints leave out these options
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from tiewise\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_COMPILED = re.compile(r"^from tiewise\.engine\.(compile|graph|record) |^from numba", re.MULTILINE)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = _njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = SourceCache(function)
    return dispatcher


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code may call. Without a Python wrapper it compiles faster."""
    return _njit(**_INNER)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Like :func:`inner`, and always merged into its callers: for hot functions that take records of arrays."""
    return _njit(**_INNER, forceinline=True)(function)


def guarded(function: Callable[..., Any]) -> Any:
    """Compile a user's function for compiled code to call. It may allocate, and its indices are checked."""
    return _njit(**_INNER | {"_nrt": True}, boundscheck=True)(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """Define a function of compiled code by the machine code that it generates."""
    return numba.extending.intrinsic(function)


class SourceCache(FunctionCache):
    """Numba's disk cache, made stale by a change to any compiled source that the function's file imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _stamp(Path(function.__code__.co_filename))
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            progress.announce_compilation()
        return found


@cache
def _stamp(path: Path) -> str:
    sources, queue = {path, Path(__file__)}, [path]
    while queue:
        fresh = _compiled_imports(queue.pop()) - sources
        sources |= fresh
        queue += fresh
    text = "".join(sorted(map(_text, sources))) + __version__ + os.environ.get("NUMBA_BOUNDSCHECK", "")
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _compiled_imports(path: Path) -> frozenset[Path]:
    modules = [
        module + tail
        for module, names in _IMPORT.findall(_text(path))
        for tail in ["", *(f".{name}" for name in re.findall(r"\w+", names))]
    ]
    paths = (_ROOT / f"{module.replace('.', '/')}.py" for module in modules)
    return frozenset(found for found in paths if found.is_file() and _COMPILED.search(_text(found)))


@cache
def _text(path: Path) -> str:
    return path.read_text("utf-8")
