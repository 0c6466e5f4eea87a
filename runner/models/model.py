"""A model as experiments hold it: a label, an unfitted estimator and how its input is prepared."""

import copy
import itertools
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .fingerprint import fingerprint
from .preprocess import Preprocess


@dataclass(frozen=True, eq=False)
class Model:
    label: str
    kind: str
    estimator: Any
    preprocess: Preprocess
    #: Values to search, simplest first. Fitting a model with a grid tunes it inside the training sample.
    grid: dict[str, list[Any]] = field(default_factory=dict)
    #: An unfitted transformer, such as PCA, that comes between preprocessing and the estimator.
    transformer: Any = None
    #: The positions of the table's columns that the model must not see.
    without: frozenset[int] = frozenset()
    #: Whether the estimator gets the typed table as a DataFrame, with no preprocessing.
    raw: bool = False
    #: The parameters that were set, even if to their defaults.
    given: frozenset[str] = frozenset()

    #: The folds that tune a grid inside a training sample.
    TUNING_FOLDS = 5

    def settings(self) -> list[dict[str, Any]]:
        """Every combination of the grid's values. The last parameter changes fastest."""
        return [dict(zip(self.grid, each, strict=True)) for each in itertools.product(*self.grid.values())]

    def at(self, **params: Any) -> "Model":
        """This model with some parameters fixed, which leave its grid."""
        grid = {name: values for name, values in self.grid.items() if name not in params}
        estimator = copy.deepcopy(self.estimator).set_params(**copy.deepcopy(params))
        return replace(self, estimator=estimator, grid=grid, given=self.given | set(params))

    @property
    def fits(self) -> int:
        """How many times an estimator is fitted when this model is."""
        return 1 + self.TUNING_FOLDS * math.prod(map(len, self.grid.values())) if self.grid else 1

    @cached_property
    def fingerprint(self) -> str | None:
        """Text that names all that decides a fit but its rows and seed. None where code can change unseen."""
        settings = (
            self.kind,
            self.preprocess.model_dump(),
            self.raw,
            sorted(self.given),
            sorted(map(int, self.without)),
        )
        return fingerprint([*settings, self.estimator, self.transformer, list(self.grid.items())])
