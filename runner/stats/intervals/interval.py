"""An estimate with its interval, and the rule that turns one into yes, no or unclear."""

from dataclasses import dataclass, replace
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
    #: Where the table cannot support a verdict, a clause that says what is too few.
    too_few: str = ""

    @property
    def ends(self) -> tuple[float, float, float]:
        """The estimate, `low` and `high`, as a table lists them."""
        return self.estimate, self.low, self.high

    def reversed(self) -> "Interval":
        """The same difference, taken the other way round."""
        return replace(self, estimate=-self.estimate, low=-self.high, high=-self.low)

    def lacking(self, too_few: str) -> "Interval":
        return replace(self, too_few=too_few)

    def verdict(self, min_effect: float) -> Verdict:
        """Whether a gain, signed so that more is better, is worth acting on."""
        if self.too_few:
            return "unclear"
        if self.low > min_effect:
            return "yes"
        return "no" if self.high < min_effect else "unclear"
