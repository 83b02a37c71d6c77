"""What an adapter is given to write its prediction in R, and what it may leave beside that."""

from dataclasses import dataclass, field

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import r_value


@dataclass(frozen=True)
class RInputs:
    """An estimator's inputs, as R expressions of the columns of ``newdata``."""

    columns: list[str]
    offset: str | None = None
    name: str = "forest_pyrheum"  # For any object that the adapter adds to ``objects``.
    objects: dict[str, str] = field(default_factory=dict)

    def predictor(self, slopes: Floats) -> str:
        """Write the linear predictor, without any intercept."""
        parts = [
            f"{'-' if slope < 0 else '+'} {r_value(abs(slope))} * {column}"
            for slope, column in zip(slopes.tolist(), self.columns, strict=True)
            if slope
        ]
        if self.offset:
            parts.append(f"+ {self.offset}")
        if not parts:
            return "rep(0, nrow(newdata))"
        return "\n  ".join(["with(newdata,", *parts]) + "\n)"

    def checked(self, slopes: Floats) -> str:
        """Write it so that a gap gives NA, and a value such as log(0) stops R."""
        return f"pyrheum_finite(newdata, {self.predictor(slopes)})"
