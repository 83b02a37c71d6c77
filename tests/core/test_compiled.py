import ctypes
import gc
import os
import signal
import subprocess
import sys
import time
from importlib.util import module_from_spec, spec_from_file_location

import numba
import numpy as np
import pytest
from numba.core import caching

from pyrheum.core import rehearsals
from pyrheum.core.compiled import helper, kernel, running_kernels
from pyrheum.core.numba_internals import OptionalCache

SOURCE = "from pyrheum.core.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Import a kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def imported():
        spec = spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return imported


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_cache_is_rebuilt(fresh_kernel, tmp_path, pattern, kept):
    fresh_kernel()(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept])
    for hits in (0, 1):
        double = fresh_kernel()
        assert double(21) == 42
        assert double.stats.cache_hits.total() == hits


def failing(*_):
    raise OSError(28, "No space left on device")


def test_a_kernel_runs_where_no_folder_can_be_written(fresh_kernel, monkeypatch, capsys):
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", failing)
    with running_kernels("a test"):
        assert fresh_kernel()(21) == 42
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_a_kernel_runs_when_the_disk_is_full(fresh_kernel, monkeypatch):
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", failing)
    assert fresh_kernel()(21) == 42


def test_the_compiler_is_left_as_it_was_found_even_after_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    ones = helper(lambda n: np.ones(max(n, 1), np.int16))
    assert kernel(lambda n: ones(n).sum())(3) == 3
    with pytest.raises(numba.TypingError):
        kernel(lambda n: ones(n).no_such_thing)(3)
    assert gc.isenabled()
    # A user's own function, which calls what was compiled only as part of ours.
    assert numba.njit(lambda n: np.ones(max(n, 1), np.int16).sum())(4) == 4


def compile_despite(error, monkeypatch, fresh_kernel):
    """Compile a kernel while C calls back into Python, as LLVM does, and meets an error there."""

    @ctypes.CFUNCTYPE(None)
    def callback():
        raise error

    monkeypatch.setattr(OptionalCache, "save_overload", lambda *_: callback())
    assert fresh_kernel()(21) == 42


def test_ctrl_c_in_a_callback_of_the_compiler_still_ends_the_job(monkeypatch, fresh_kernel):
    def job():
        compile_despite(KeyboardInterrupt, monkeypatch, fresh_kernel)
        for _ in range(3000):
            time.sleep(0.01)

    # A process that was started in the background ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        job()
    signal.signal(signal.SIGINT, handler)


def test_other_errors_in_callbacks_reach_the_users_hook(monkeypatch, fresh_kernel):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", seen.append)
    compile_despite(ValueError, monkeypatch, fresh_kernel)
    assert [dropped.exc_type for dropped in seen] == [ValueError]
    assert sys.unraisablehook == seen.append


ENGINES = """
from functools import partial
from pyrheum.core.compiled import kernel

@partial(kernel, meanwhile="engines")
def first(x):
    return x + 1

@kernel
def second(x):
    return 2 * x

def rehearse():
    {rehearsal}
"""


@pytest.mark.skipif(rehearsals._cores() < 2, reason="needs a second core")
@pytest.mark.parametrize(
    ("rehearsal", "call", "hits"),
    [
        ("second(1)", "first(20)", 1),
        ("second(1)", "ThreadPoolExecutor().submit(first, 20).result()", 1),
        ("raise SystemExit(1)", "first(20)", 0),
    ],
)
def test_a_second_core_compiles_what_comes_next(tmp_path, rehearsal, call, hits):
    (tmp_path / "engines.py").write_text(ENGINES.format(rehearsal=rehearsal))
    script = (
        f"import sys; sys.path.append({str(tmp_path)!r}); from engines import *; "
        "from concurrent.futures import ThreadPoolExecutor; "
        f"print(second({call}), second.stats.cache_hits.total())"
    )
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-c", script],
        capture_output=True,
        text=True,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    assert (done.stdout.split(), done.stderr) == (["42", str(hits)], "")


def test_a_kernel_is_compiled_again_when_a_helper_in_another_folder_changes(tmp_path):
    (tmp_path / "parts").mkdir()
    calling = "from parts.factor import factor\n" + SOURCE.replace("2 * x", "factor() * x")
    (tmp_path / "doubling.py").write_text(calling)
    command = [sys.executable, "-B", "-c", "import doubling; print(doubling.double(1))"]
    for value in 2, 30:
        source = f"from pyrheum.core.compiled import helper\nfactor = helper(lambda: {value})\n"
        (tmp_path / "parts" / "factor.py").write_text(source)
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value
