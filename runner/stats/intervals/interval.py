"""An estimate with its interval, and the rule that turns one into yes, no or unclear."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["yes", "no", "unclear"]


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float
    level: float = 0.95
    #: The method's name as a report prints it, such as "Wilson".
    method: str = ""
    #: For a difference, the two-sided p-value against zero, corrected as the interval is.
    p: float | None = None

    @property
    def ends(self) -> tuple[float, float, float]:
        """The estimate, `low` and `high`, as a table lists them."""
        return self.estimate, self.low, self.high

    def verdict(self, min_effect: float) -> Verdict:
        """Whether a gain, signed so that more is better, is worth acting on."""
        if self.low > min_effect:
            return "yes"
        return "no" if self.high < min_effect else "unclear"
