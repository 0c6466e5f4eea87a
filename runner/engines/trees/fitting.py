"""One fit by the tree engine, with what the models of a sample can share."""

import functools
import time
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...models.model import Model
from ...stats.metrics import Prediction
from ..fitted import Fitted, Needs, only
from ..sample import Sample
from . import ranks
from .compiling import noticed
from .forest import Forest
from .growing import grow_like, grow_subspace
from .inputs import Inputs, make_inputs, rank_matrix
from .parameters import with_seed
from .subspace_forest import SubspaceForest

#: A larger table may be there only to be sampled from, so it is sorted when a sample needs that.
_CELLS_SORTED_AHEAD = 5_000_000


@dataclass(frozen=True, eq=False)
class FittedTrees(Fitted):
    """Its estimator is a `Forest`."""

    @property
    def offers(self) -> frozenset[str]:
        return frozenset({"value", "rank", "proba"} if self.n_classes else {"value"})

    def predict_features(self, X: Any, n_classes: int, needs: Needs) -> Prediction:
        votes = self.estimator.predict(X if self.transformer is None else self.transformer.transform(X))
        if not n_classes:
            return Prediction(votes[:, 0])
        return only(needs, votes.argmax(axis=1), votes[:, 1] if n_classes == 2 else votes, votes)


@dataclass
class _Shared:
    """A sample's inputs by preprocessing, and its latest family's largest forest with the seconds it took."""

    inputs: dict[Any, Inputs] = field(default_factory=dict)
    largest: dict[Any, tuple[Forest, float]] = field(default_factory=dict)


_shared: weakref.WeakKeyDictionary[Sample, _Shared] = weakref.WeakKeyDictionary()


def fit_trees(model: Model, sample: Sample, family: str | None) -> FittedTrees:
    """With a `family`, the forest is read off the one before it where that is large enough."""
    estimator, inputs = with_seed(model.estimator, sample.seed), inputs_for(model, sample)
    if model.kind == "subspace_forest":
        estimator.check_parameters()
    largest, key = _shared.setdefault(sample, _Shared()).largest, (model.preprocess, family)
    n_trees, reused = getattr(estimator, "n_estimators", 1), 0.0
    if key in largest and largest[key][0].holds(n_trees, estimator.max_depth):
        whole, seconds = largest[key]
        forest, reused = whole.cut(n_trees, estimator.max_depth), seconds * n_trees / whole.n_trees
    else:
        largest.clear()
        started = time.perf_counter()
        forest = grow(estimator, inputs, sample)
        if family is not None:
            largest[key] = forest, time.perf_counter() - started
    return FittedTrees(inputs.encoder, forest, inputs.transformer, reused, n_classes=len(sample.data.classes))


def inputs_for(model: Model, sample: Sample) -> Inputs:
    if model.transformer is not None:
        return make_inputs(model, sample)
    made = _shared.setdefault(sample, _Shared()).inputs
    if model.preprocess not in made:
        made[model.preprocess] = make_inputs(model, sample)
    return made[model.preprocess]


def grow(estimator: Any, inputs: Inputs, sample: Sample) -> Forest:
    n_classes = len(sample.data.classes)
    if isinstance(estimator, SubspaceForest):
        groups = sample.data.ties_among(sample.rows)
        return grow_subspace(estimator, inputs.table, sample.y, n_classes, groups)
    return grow_like(estimator, inputs.table, sample.y, n_classes)


def warm_up(data: Dataset) -> None:
    """Do here what each forked worker would otherwise do for itself."""
    _load_compiled_code()
    if data.X.size <= _CELLS_SORTED_AHEAD:
        ranks.sort_table(data.X)


@functools.cache
def _load_compiled_code() -> None:
    X, rows = np.eye(2), np.arange(2)
    with noticed():
        ranks.sort_sample(X, rows, rows, np.zeros(2))
    grow_subspace(SubspaceForest(1, random_state=0), rank_matrix(X), rows, 2, None).predict(X)
