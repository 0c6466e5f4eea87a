"""What is done to a table on its way into the models, in the sentences of a report's steps."""

from collections.abc import Sequence

from ..data.dataset import Dataset
from ..read.words import listed
from .boosters import is_boosting
from .model import Model
from .preprocess import FEW_CATEGORIES, TEXT_COMPONENTS, Preprocess, layout_of

_SCALED = {"standard": "standardised", "minmax": "scaled to 0 to 1", "none": "not scaled"}


def preparation(models: Sequence[Model], data: Dataset) -> list[str]:
    """`models` are those that are fitted."""
    raw = [model.label for model in models if model.raw]
    native = [model.label for model in models if not model.raw and is_boosting(model.estimator)]
    steps = []
    if len(raw) + len(native) < len(models):
        steps += _usual(models[0].preprocess, data)
    if native:
        steps.append(f"Numbers, gaps and categories reach {listed(native)} as they are.")
    if len(raw) < len(models):
        steps += [
            f"The words of '{data.columns[j].name}' are weighted by TF-IDF within each training sample. "
            f"Linear models get every word, and others {TEXT_COMPONENTS} components."
            for j in layout_of(data).text
        ]
    if raw:
        steps.append(f"The typed table reaches {listed(raw)} with no preprocessing.")
    if models and data.transform:
        steps.append(f"Models learn log(1 + '{data.target}'); predictions and scores are in its own units.")
    return steps


def _usual(settings: Preprocess, data: Dataset) -> list[str]:
    layout, most = layout_of(data), settings.max_categories
    categories = [data.columns[j] for j in layout.uncrowded.coded]
    filled = "stay missing" if settings.impute == "none" else f"get the {settings.impute} and a flag"
    done = (
        [f"missing numbers {filled}", f"numbers are {_SCALED[settings.scale]}"] if len(layout.numeric) else []
    )
    if categories:
        done.append("categories are one-hot encoded")
    steps = [f"Fitted on each training sample alone: {'; '.join(done)}."] if done else []
    for column in categories:
        if most and len(column.levels) > most:
            steps.append(f"Only the {most:,} commonest categories of '{column.name}' are told apart.")
        elif not most and len(column.levels) > FEW_CATEGORIES:
            steps.append(
                f"'{column.name}' has {len(column.levels):,} categories. Linear models get a column for "
                "each, and others the target's mean in each, taken from other training rows."
            )
    return steps
