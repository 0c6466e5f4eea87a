"""A procedure is anything that turns a training sample into predictions of the test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..models.model import Model
from ..stats.metrics import Prediction

if TYPE_CHECKING:
    from .trial import Trial


@dataclass(frozen=True, eq=False)
class Procedure:
    label: str
    #: Given a Trial, it returns the Prediction of `trial.test`. It runs in a worker.
    function: Callable[["Trial"], Prediction]
    #: The model that it fits, and about how often a trial. Procedures of one model share their fits.
    model: Model | None = None
    fits: float = 1
