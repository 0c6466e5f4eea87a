"""The engine for trees and forests."""

from dataclasses import replace

from ...data.dataset import Dataset
from ...models.model import Model
from ..fitted import Fitted, Needs
from ..plain import seeded
from ..sample import Sample


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    return _takes_counts(model) or _is_forest(model)


def family(model: Model) -> str | None:
    """By repr, because max_features=1 and max_features=1.0 are equal but mean different things."""
    return (
        repr(vars(model.estimator) | {"n_estimators": None, "estimator": None}) if _is_forest(model) else None
    )


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    estimator = seeded(model.estimator, sample.seed)
    if not _is_forest(model):
        encoded = sample.encode(model.preprocess, counted=True)
        weights = encoded.counts if sample.distinct else None
        return Fitted(encoded.encoder, estimator.fit(encoded.X, encoded.y, sample_weight=weights))
    from .random_forest import fit_forest

    encoded = sample.encode(model.preprocess)
    if not shares:
        return Fitted(encoded.encoder, fit_forest(estimator, encoded.X, encoded.y))
    largest, reused = encoded.reuse(family(model), lambda: fit_forest(estimator, encoded.X, encoded.y))
    forest = replace(largest, trees=largest.trees[: estimator.n_estimators])
    return Fitted(encoded.encoder, forest, reused_seconds=reused * len(forest.trees) / len(largest.trees))


def _is_forest(model: Model) -> bool:
    """Other runs need not import the forests."""
    if model.transformer is not None or not type(model.estimator).__name__.startswith("RandomForest"):
        return False
    from . import random_forest

    return random_forest.holds_for(model.estimator)


def _takes_counts(model: Model) -> bool:
    """Whether counts as weights grow the very tree that repeated rows do: no rule of it counts rows."""
    tree = model.estimator
    if type(tree).__module__ != "sklearn.tree._classes" or type(tree).__name__ != "DecisionTreeClassifier":
        return False
    rules = (tree.min_samples_leaf, tree.min_samples_split, tree.class_weight, tree.splitter)
    return rules == (1, 2, None, "best") and model.transformer is None and model.preprocess.impute != "none"
