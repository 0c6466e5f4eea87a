"""A study of `data.predictions`: its models, and the metrics and experiments that it allows."""

from collections.abc import Collection
from typing import Any

from ..config.schema import Config
from ..data.dataset import Dataset
from ..errors import InputError, suggest
from ..experiment.base import Experiment
from ..models.model import Model
from ..read.words import listed
from ..stats.metrics import METRICS, Metric

_NEEDED = {"value": "labels or probabilities", "rank": "probabilities or scores", "proba": "probabilities"}


def given_models(data: Dataset) -> dict[str, dict[str, Any]]:
    """A model for each column of finished predictions."""
    return {label: {"kind": "given"} for label in data.predictions}


def lacking(metric: Metric, data: Dataset, labels: Collection[str]) -> list[str]:
    """The columns of predictions, among these models, from which the metric cannot be worked out."""
    given = data.predictions
    return [label for label in labels if label in given and getattr(given[label], metric.needs) is None]


def require_predictions_for(key: str, metric: Metric, data: Dataset, labels: Collection[str]) -> None:
    if not (short := lacking(metric, data, labels)):
        return
    possible = [
        n for n, each in METRICS.items() if data.task in each.tasks and not lacking(each, data, labels)
    ]
    cure = f"Choose from {', '.join(possible)}."
    if not possible:
        cure = "No metric suits both labels and scores: turn the scores into labels, or judge the two apart."
    raise InputError(
        f"{key}: {metric.name} needs {_NEEDED[metric.needs]}, which data.predictions does not have in "
        f"{listed(short)}. {cure}"
    )


def build_given(config: Config, data: Dataset, experiment: type[Experiment]) -> list[Model]:
    if not experiment.given_predictions:
        raise InputError(
            f"experiment: {experiment.name} has to fit models, but data.predictions are finished. "
            "Use experiment=compare, or set data.predictions=null and drop those columns."
        )
    for label, spec in config.models.items():
        if spec != {"kind": "given"} or label not in data.predictions:
            raise InputError(
                f"models.{label}: with data.predictions nothing is fitted, so a model is one of those "
                f"columns and has no settings. {suggest('', data.predictions)}"
            )
    if not config.models:
        raise InputError(f"models: none is left to judge. {suggest('', data.predictions)}")
    return [Model(label, "given", None, config.preprocess) for label in config.models]
