"""What an engine is: all that errbar knows about fitting one family of estimators."""

from collections.abc import Hashable
from typing import Protocol

from ..data.dataset import Dataset
from ..models.model import Model
from .fitted import Fitted, Needs
from .sample import Sample


class Engine(Protocol):
    """A module with these functions. The models that it is given have no grid.

    It may also have `prepare(model, data)`, which loads or compiles what its fits need.
    """

    def holds_for(self, model: Model, data: Dataset, needs: Needs) -> bool:
        """Whether it gives what the plain engine would for this estimator and these parameters."""

    def family(self, model: Model) -> Hashable | None:
        """Models with one key share work when they are fitted in turn on one sample."""

    def seconds(self, model: Model, data: Dataset, rows: float) -> float:
        """A guess at one fit on this many rows, with its predictions, on one core of a usual machine."""

    def fit(self, model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
        """`shares` says that others of the model's family come just before or after it."""
