"""Compilation and caching of numba kernels.

numba's cache key covers one source file, so it would serve stale code after an edit to a callee.
Ours covers the kernel's directory and every quasi2d module that the kernel imports.
"""

import functools
import hashlib
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache

from quasi2d.core.errors import Quasi2DError

logger = logging.getLogger(__name__)

_IMPORT_STATEMENT = re.compile(r"^from (quasi2d[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# numba's stubs omit the options that disable wrappers and reference counting.
_njit: Any = numba.njit


@functools.cache
def _find_imported_files(path: Path) -> frozenset[Path]:
    """Return `path` and the files of the quasi2d modules that it imports, transitively."""
    files = {path}
    for parent, names in _IMPORT_STATEMENT.findall(path.read_text(encoding="utf-8")):
        for name in re.findall(r"\w+", names):
            module = sys.modules.get(f"{parent}.{name}") or sys.modules[parent]
            files |= _find_imported_files(Path(str(module.__file__)))
    return frozenset(files)


@functools.cache
def _hash_sources(path: Path) -> str:
    files = sorted({*path.parent.glob("*.py"), *_find_imported_files(path)})
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


@functools.cache
def _log_compilation_once() -> None:
    logger.info("Compiling for this processor. This takes some seconds, once for each feature.")


@functools.cache
def _warn_no_cache_once() -> None:
    logger.warning("Compiling on every run. Set NUMBA_CACHE_DIR to a writable directory.")


def _set_private_attribute(instance: object, name: str, value: object) -> None:
    """Replace a private attribute of numba's. Raise if it is gone, since kernels could be stale."""
    if not hasattr(instance, name):
        raise Quasi2DError(
            f"numba {numba.__version__} has no {type(instance).__name__}.{name}. "
            "Install the numba version that quasi2d requires."
        )
    setattr(instance, name, value)


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        digest = _hash_sources(Path(function.__code__.co_filename))
        _set_private_attribute(self._cache_file, "_source_stamp", digest)

    def load_overload(self, sig: object, target_context: object) -> object:
        compiled = super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        if compiled is None:
            _log_compilation_once()
        return compiled


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        _set_private_attribute(dispatcher, "_cache", _KernelCache(function))
    except RuntimeError:
        _warn_no_cache_once()
    return cast("F", dispatcher)


def _make_inline_decorator(fastmath: bool | set[str]) -> Callable[[Any], object]:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    decorator = _njit(error_model="numpy", forceinline=True, fastmath=fastmath, **options)
    return cast("Callable[[Any], object]", decorator)


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, inlined and without reference counting.

    It cannot allocate or return an array.
    """
    return cast("F", _make_inline_decorator(fastmath=False)(function))


def compile_fused[F: Callable[..., Any]](function: F) -> F:
    """Compile as `compile_inline` does, and allow fused multiply-add.

    The last bit of a result can then differ between call sites.
    """
    return cast("F", _make_inline_decorator(fastmath={"contract"})(function))


def compile_vectorized[F: Callable[..., Any]](function: F) -> F:
    """Compile as `compile_fused` does, and allow sums in any order, so that they use SIMD lanes."""
    return cast("F", _make_inline_decorator(fastmath={"contract", "reassoc"})(function))
