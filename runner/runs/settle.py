"""The one step in which the defaults that depend on the data are settled."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..config.objects import with_objects
from ..config.request import Request
from ..config.schema import Config
from ..config.usual import usual
from ..data.dataset import Dataset
from ..errors import InputError, suggest
from ..evaluation.baseline import baseline_score
from ..read.packaged import locate
from ..read.settings import DataSettings
from ..stats.metrics import METRICS, Metric
from .given import given_models, lacking, require_predictions_for
from .loader import Loader

TASK_NAME = {"binary": "two classes", "multiclass": "several classes", "regression": "regression"}
_USUAL_METRIC = {"binary": "roc_auc", "multiclass": "accuracy", "regression": "rmse"}


class Settled(NamedTuple):
    config: Config
    #: The dotted keys whose values were worked out, and not given.
    derived: list[str]
    data: Dataset
    #: The settings from which the loader gives `data` again.
    source: DataSettings


def settle(request: Request, settings: DataSettings, loader: Loader) -> Settled:
    """Load the data of these `settings`, and fill in all that the request left open."""
    source = _source(request, settings, loader)
    data = loader(source)
    models, by_default = request.models.settle(
        usual_models(request.config.experiment["name"], data), given_models(data)
    )
    values = {
        "data": locate(source).model_copy(update=data.settled),
        "models": with_objects(models, loader.objects),
    }
    derived = [*(f"data.{key}" for key in data.settled), *(f"models.{label}" for label in by_default)]
    config = request.config.model_copy(update=values | _scoring(request.config, data, list(models)))
    return Settled(config, request.derived + derived, data, source)


def usual_models(experiment: str, data: Dataset) -> Any:
    """An experiment's default models for this table."""
    models = usual(experiment)["models"]["regression" if data.task == "regression" else "classification"]
    large = usual(experiment)["large_table"]
    if len(data.pool) > large["rows"] and isinstance(models, list):
        return [large["swap"].get(str(each), each) for each in models]
    return models


def _source(request: Request, settings: DataSettings, loader: Loader) -> DataSettings:
    """With time there is one test set, so an experiment's small share for many splits does not hold."""
    for_time = settings.model_copy(update={"test_size": usual()["test_size"]})
    return for_time if "data.test_size" in request.derived and loader(for_time).time else settings


def _scoring(config: Config, data: Dataset, labels: list[str]) -> dict[str, Any]:
    for_classes = usual(config.experiment["name"]).get("metric") if data.classes else None
    for_task = _USUAL_METRIC[data.task]
    if lacking(METRICS[for_task], data, labels):  # predicted labels rank nothing
        for_task = "accuracy"
    metric = _metric("metric", config.metric or for_classes or for_task, data, labels)
    others = [_metric("other_metrics", name, data, labels).name for name in config.other_metrics]
    if isinstance(config.min_effect, float) and config.min_effect >= metric.high - metric.low:
        raise InputError(
            f"min_effect: {metric.label} cannot differ by {config.min_effect:g}. For points write "
            f"{config.min_effect / 100:g}, and for a share of the score {config.min_effect:g}%."
        )
    smallest = usual(config.experiment["name"]).get("min_effect", "1%" if metric.in_target_units else 0.01)
    return {
        "metric": metric.name,
        "other_metrics": list(dict.fromkeys(others)),
        "min_effect": smallest if config.min_effect is None else config.min_effect,
    }


def _metric(key: str, typed: str, data: Dataset, labels: list[str]) -> Metric:
    name = typed.strip().lower()
    if (metric := METRICS.get("roc_auc" if name == "auc" else name)) is None:
        raise InputError(f"{key}: there is no metric '{name}'. {suggest(name, METRICS)}")
    if data.task not in metric.tasks:
        fitting = ", ".join(name for name, each in METRICS.items() if data.task in each.tasks)
        raise InputError(
            f"{key}: {metric.name} does not suit '{data.target}', which is read as {TASK_NAME[data.task]}. "
            f"Choose from {fitting}, or set data.task."
        )
    if objection := metric.objection(data.y[~np.isnan(data.y)]):
        raise InputError(f"{key}: {objection}. Choose another, such as mae.")
    require_predictions_for(key, metric, data, labels)
    if data.test is not None and math.isnan(baseline_score(data, metric)):
        same = f"are all '{data.classes[data.y[data.test[0]]]}'" if data.classes else "have one value"
        raise InputError(
            f"{key}: {metric.label} is undefined on the {len(data.test):,} test rows, which {same}. "
            "Give other test rows, or choose another metric."
        )
    return metric
