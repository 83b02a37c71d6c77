"""R's random numbers, without R."""

from copy import deepcopy
from threading import Lock
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.errors import DataError

_LARGEST_INTEGER = 2**31 - 1
# Above this, R takes small samples without replacement by another algorithm.
_LARGEST_POOL = 10_000_000
# NumPy's twister is R's, and needs no compiling. Making one takes longer than most draws.
_NUMPY_TWISTER: Any = np.random.RandomState(0)
_NUMPY_LOCK = Lock()


class RRandom:
    """R's default generator: the stream that follows ``set.seed(seed)``.

    Any ``seed=`` in pyrheum also takes an ``RRandom``. It is used from its current position and
    is not advanced, so the call repeats.

    Parameters
    ----------
    seed : int
        As in ``set.seed``.
    sample_kind : {"rejection", "rounding"}
        R's ``sample.kind``: "rejection" from R 3.6 on, "rounding" before.

    Examples
    --------
    >>> rh.RRandom(5).sample(10, 4)
    array([2, 9, 7, 3])
    """

    def __init__(
        self, seed: int = 1, sample_kind: Literal["rejection", "rounding"] = "rejection"
    ) -> None:
        one_of("sample_kind", sample_kind, ["rejection", "rounding"])
        self.seed = whole_number("seed", seed, least=-_LARGEST_INTEGER, most=_LARGEST_INTEGER)
        self.sample_kind = sample_kind
        self.state = _seeded_state(self.seed)

    @property
    def rounding(self) -> bool:
        """Whether sampling follows R before 3.6."""
        return self.sample_kind == "rounding"

    def runif(self, n: int, min: float = 0.0, max: float = 1.0) -> NDArray[np.float64]:
        """Draw ``n`` uniform numbers, as R's ``runif``."""
        n = whole_number("n", n, least=0)
        if not min <= max:
            raise DataError(f"min ({min}) must not be above max ({max}).")
        if min == max:  # R draws nothing for a constant.
            return np.full(n, float(min))
        return min + (max - min) * (np.maximum(self._words(n), 0.5) * 2.0**-32)  # Never zero.

    def _words(self, n: int) -> NDArray[np.uint32]:
        with _NUMPY_LOCK:
            _NUMPY_TWISTER.set_state(("MT19937", self.state[:-1].tolist(), int(self.state[-1])))
            words = _NUMPY_TWISTER.randint(2**32, size=n, dtype=np.uint32)
            _, self.state[:-1], self.state[-1], *_ = _NUMPY_TWISTER.get_state()
        return words

    def rnorm(self, n: int, mean: float = 0.0, sd: float = 1.0) -> NDArray[np.float64]:
        """Draw ``n`` normal numbers by inversion, as R's ``rnorm``."""
        from scipy.special import ndtri

        n = whole_number("n", n, least=0)
        if not sd >= 0:
            raise DataError(f"sd must be 0 or more, not {sd}.")
        if sd == 0:
            return np.full(n, float(mean))
        coarse, fine = self.runif(2 * n).reshape(n, 2).T
        return mean + sd * ndtri((np.floor(2**27 * coarse) + fine) / 2**27)

    def sample(self, n: int, size: int | None = None, replace: bool = False) -> NDArray[np.int64]:
        """Draw ``size`` of the numbers 1 to ``n``, as R's ``sample.int``; by default, all."""
        from pyrheum.core.twister import fill_sample  # It loads numba.

        n = whole_number("n", n, most=_LARGEST_INTEGER if replace else _LARGEST_POOL)
        size = n if size is None else whole_number("size", size, least=0)
        if size > n and not replace:
            raise DataError(f"Cannot draw {size:,} of {n:,} without replacement; use replace=True.")
        out = np.empty(size, dtype=np.int64)
        fill_sample(self.state, n, bool(replace), self.rounding, out)
        out += 1
        return out

    def __repr__(self) -> str:
        moved = not np.array_equal(self.state, _seeded_state(self.seed))
        call = f"RRandom({self.seed}, sample_kind={self.sample_kind!r})"
        return f"{call} after draws" if moved else call


def _seeded_state(seed: int) -> NDArray[np.uint32]:
    """Return the twister's 624 words after ``set.seed(seed)``, and then its position."""
    words = []
    for _ in range(51 + 624):
        seed = (69069 * seed + 1) % 2**32
        words.append(seed)
    return np.array([*words[51:], 624], dtype=np.uint32)


Seed = int | RRandom


def generator(seed: Seed) -> RRandom:
    """Return a generator of our own for a user's ``seed``."""
    return deepcopy(seed) if isinstance(seed, RRandom) else RRandom(seed)
