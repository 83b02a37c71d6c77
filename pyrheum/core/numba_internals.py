"""All that pyrheum changes inside numba, so that kernels compile and load sooner.

Left alone, numba optimises every helper and turns it into machine code, and then does so again in
each caller. It also starts its whole compiler in order to load a kernel from the disk.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from numba.core import caching, codegen, compiler, types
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
    """numba's cache, except that a damaged file or a full disk only costs a compilation."""

    meanwhile: str | None = None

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
