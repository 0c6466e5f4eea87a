"""The engine for gradient boosting, which takes gaps and categories as they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..data.splits import fold_numbers, stream
from ..models import boosters
from ..models.model import Model
from ..models.preprocess import TEXT_COMPONENTS, layout_of
from ..models.references import with_positions
from .fitted import Fitted, Needs
from .plain import Target, seeded
from .sample import Sample

#: One in this many rows is held out to judge early stopping.
STOPPING_FOLDS = 10
#: Rough seconds for one tree: a fixed part, a part for each column, for each row and for each cell.
_TREE_COSTS = {
    "sklearn": (1e-3, 2e-5, 4e-8, 3e-9),
    "lightgbm": (2e-4, 2e-5, 3e-8, 3e-9),
    "xgboost": (2e-4, 3e-5, 3e-8, 3e-9),
    "catboost": (4e-4, 1e-4, 1e-7, 2e-8),
}


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    if model.transformer is not None or not boosters.is_boosting(model.estimator):
        return False
    # scikit-learn needs a bin for each category.
    most = np.diff(layout_of(data).offsets).max(initial=1) - 1
    return bool(most <= getattr(model.estimator, "max_bins", most))


def family(model: Model) -> None:
    return None


def seconds(model: Model, data: Dataset, rows: float) -> float:
    library = boosters.library_of(model.estimator)
    fixed, per_column, per_row, per_cell = _TREE_COSTS[library or "sklearn"]
    trees = boosters.rounds(model.estimator) if library else model.estimator.max_iter
    columns = len(data.columns) + (TEXT_COMPONENTS - 1) * len(layout_of(data).text)
    grown = min(1.0, 0.2 + rows / 1000)  # few rows cannot fill a tree
    tree = grown * (fixed + per_column * columns) + rows * (per_row + per_cell * columns)
    return 5e-3 + tree * trees * (len(data.classes) if data.task == "multiclass" else 1)


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    data, estimator = sample.data, seeded(model.estimator, sample.seed)
    library = boosters.library_of(estimator)
    encoded = sample.encode(model.preprocess, form="all_native" if library else "native")
    encoder, n_categories = encoded.encoder, len(encoded.encoder.layout.coded)
    estimator.set_params(**with_positions(estimator, data, encoder))
    target = Target(model, estimator, sample)
    if library:
        held = _held_out(sample) if boosters.stops_early(estimator) else None
        boosters.fit_booster(estimator, encoded.X, target.y, n_categories, held)
        encoder = _CatBoostInput(encoder) if library == "catboost" else encoder
    else:
        estimator.set_params(categorical_features=list(range(n_categories)) or None).fit(encoded.X, target.y)
    return Fitted(encoder, target.restored(estimator), n_classes=len(data.classes))


def _held_out(sample: Sample) -> np.ndarray:
    """Whole clusters or, in a series, the latest rows."""
    if sample.data.time is not None:
        place = np.zeros(len(sample.data.y), dtype=np.intp)
        place[sample.data.pool] = np.arange(len(sample.data.pool))
        return place[sample.rows] > np.quantile(place[sample.rows], 1 - 1 / STOPPING_FOLDS)
    fold = fold_numbers(sample.data, sample.rows, STOPPING_FOLDS, stream(sample.seed, "stopping"))
    return fold == fold.max()


@dataclass(frozen=True, eq=False)
class _CatBoostInput:
    encoder: Any

    def encode(self, data: Dataset, rows: Rows) -> Any:
        return boosters.with_whole_codes(self.encoder.encode(data, rows), len(self.encoder.layout.coded))
