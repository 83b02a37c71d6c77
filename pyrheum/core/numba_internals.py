"""All that pyrheum changes inside numba, so that kernels compile and load sooner.

Left alone, numba optimises every helper and turns it into machine code, and then does so again in
each caller. It also starts its whole compiler in order to load a kernel from the disk.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from numba.core import caching, codegen, compiler, dispatcher, types
from numba.core.runtime import rtsys

from pyrheum.core import rehearsals
from pyrheum.core.garbage import no_garbage_collection


class _Part(codegen.JITCodeLibrary):
    """The code of a function that a kernel calls. It never runs, except as part of a caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Without machine code there is no address at which to keep Python's globals.
        return SimpleNamespace(set_env=lambda *_: None)


class WholeKernel(compiler.Compiler):
    """Optimises a kernel together with all that it calls, once."""

    def compile_extra(self, function: Any) -> Any:
        target = self.state.targetctx
        self.state.library = codegen.JITCodeLibrary(target.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with _making(_Part, target), no_garbage_collection():
            return super().compile_extra(function)


class OptionalCache(caching.FunctionCache):
    """numba's cache, except that a damaged file or a full disk only costs a compilation.

    numba watches only the kernel's own file, and would run old code after a helper has changed.
    """

    meanwhile: str | None = None

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = [_stamp(x) for x in sorted(_folders(function.__module__))]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = self._stored(sig, target_context)
        if found is None and rehearsals.wait_for(self._py_func.__module__, self.meanwhile):
            found = self._stored(sig, target_context)
        if found is None and self.meanwhile:
            rehearsals.begin(self.meanwhile)
        return found

    @no_garbage_collection()
    def _stored(self, sig: Any, target: Any) -> Any:
        rtsys.initialize(target)  # Memory management is all that machine code needs of numba.
        try:
            with _making(codegen.JITCodeLibrary, target):  # One kernel may call another.
                return self._load_overload(sig, target)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # Saving reads the index, which may be beyond repair.
            super().save_overload(sig, data)


def _folders(module: str) -> set[Path]:
    """Return the folders of a module and of all the helpers that it can reach."""
    reached = [module]
    for name in reached:
        for value in list(vars(sys.modules[name]).values()):
            if isinstance(value, dispatcher.Dispatcher):
                source = value.py_func.__module__
            elif isinstance(value, ModuleType) and value.__name__.startswith("pyrheum."):
                source = value.__name__
            else:
                continue
            if source not in reached:
                reached.append(source)
    return {Path(str(sys.modules[name].__file__)).parent for name in reached}


@cache
def _stamp(folder: Path) -> list[tuple[str, float, int]]:
    files = (entry for entry in os.scandir(folder) if entry.name.endswith(".py"))
    return sorted((x.name, x.stat().st_mtime, x.stat().st_size) for x in files)


def blind_to_constants(function: Any) -> Any:
    """Stop numba from compiling a function anew for each constant that a caller passes."""
    template = function.get_call_template
    function.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return function


@contextmanager
def _making(kind: type, target: Any) -> Iterator[None]:
    """Choose the kind of library that numba makes. Its compiler's lock keeps other threads out."""
    generator = target.codegen()
    before = generator._library_class
    try:
        generator._library_class = kind
        yield
    finally:
        generator._library_class = before
