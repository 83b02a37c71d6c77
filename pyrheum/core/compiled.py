"""How numerical kernels are compiled: once, cached on disk, and free of the GIL."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core import event

from pyrheum.core.interrupts import resending_interrupts, unwrapping_interrupts
from pyrheum.core.numba_internals import OptionalCache, WholeKernel, blind_to_constants

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, meanwhile: str | None = None, **options: Any) -> Function:
    """Compile a function of arrays and numbers.

    While it compiles, a second core runs the rehearsal that ``meanwhile`` names; see
    ``rehearsals``. The kernels of that one's package wait for it before they compile.
    """
    options |= {"pipeline_class": WholeKernel, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", **options)
    compiled.compile = resending_interrupts()(compiled.compile)
    with suppress(RuntimeError):  # No folder can be written, so each process compiles afresh.
        compiled._cache = OptionalCache(function)
        compiled._cache.meanwhile = meanwhile
    return cast(Function, compiled)


def helper(function: Function, **options: Any) -> Function:
    """Compile a function that only kernels call; with no Python wrapper it compiles faster."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def lean_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that makes no array. Without reference counts it compiles sooner."""
    return kernel(function, _nrt=False, **options)


def lean_helper(function: Function, **options: Any) -> Function:
    """Compile a helper that makes no array, and only once whatever constants it is passed."""
    return cast(Function, blind_to_constants(helper(function, _nrt=False, **options)))


def instruction(typer: Callable[..., Any]) -> Any:
    """Give kernels a processor instruction that numba lacks; see ``numba.extending.intrinsic``."""
    return numba.extending.intrinsic(typer)


@instruction
def count_bits(_: Any, word: Any) -> Any:
    """Count the ones in an integer, in one instruction."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


def _marking(*attributes: str) -> Any:
    """Return a statement that gives the function it stands in some of LLVM's attributes."""

    def mark(context: Any, builder: Any, *_: Any) -> Any:
        for attribute in attributes:
            builder.function.attributes.add(attribute)
        return context.get_dummy_value()

    return instruction(lambda _: (numba.types.none(), mark))


# A helper that says ``compiled_once()`` is not copied into its callers. One that says
# ``compile_plainly()`` also keeps its loops rolled up.
compiled_once, compile_plainly = _marking("noinline"), _marking("noinline", "optsize")

_announced: set[str] = set()


class _Announcer(event.Listener):
    def __init__(self, what: str) -> None:
        self.what = what

    def on_start(self, started: event.Event) -> None:
        outermost = started.data.setdefault("announcer", self) is self
        if outermost and self.what not in _announced:
            _announced.add(self.what)
            kept = started.data["dispatcher"].stats.cache_path
            ending = ", once." if kept else "; to do it once, set NUMBA_CACHE_DIR to a folder."
            print(
                f"pyrheum: compiling {self.what}. This takes some seconds{ending}", file=sys.stderr
            )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def running_kernels(what: str) -> Iterator[None]:
    """Tell the user if the enclosed kernels have to compile, and let Ctrl-C stop them cleanly."""
    with unwrapping_interrupts(), event.install_listener("numba:compile", _Announcer(what)):
        yield
