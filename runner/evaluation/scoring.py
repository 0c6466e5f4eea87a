"""How the draws of one evaluation are scored, and what is kept beside the scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..stats.metrics import FIELDS, Metric
from .design import Pass
from .summary import Buckets

if TYPE_CHECKING:
    from .reuse import Reuse

#: What is recorded of each procedure on each draw.
NUMBERS = ("scores", "with_seen", "fit_time", "score_time")


@dataclass(frozen=True)
class Scoring:
    #: The first is the main one.
    metrics: tuple[Metric, ...]
    #: What a model's grid is tuned by.
    tuning: Metric
    #: The fields of the predictions to keep, or True for whichever each model offers.
    keep: frozenset[str] | bool
    buckets: Buckets
    reuse: "Reuse | None" = None

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset({self.metrics[0].needs}) | (
            frozenset() if isinstance(self.keep, bool) else self.keep
        )

    @cached_property
    def other_needs(self) -> frozenset[str]:
        return frozenset(each.needs for each in self.metrics) - self.needs

    @cached_property
    def extra(self) -> frozenset[str]:
        return frozenset(FIELDS) if self.keep is True else self.other_needs

    def reduces(self, which: Pass) -> bool:
        """Whether a worker scores this pass and drops its predictions, of which there may be very many."""
        return len(which.draws) == 1 and not self.keep
