"""Take a run's model away: fit it on every labelled row of the run's data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ..config.overrides import changes_of
from ..data.dataset import Dataset
from ..data.new_rows import open_to_new_rows, outline_of
from ..errors import InputError, notify, suggest
from ..experiment import search
from ..models.model import Model
from ..read.settings import PATH_KEYS
from ..read.words import key_of, listed, quoted
from ..store.folder import Folder
from ..store.result import Result
from .estimator import Recipe, TableClassifier, TableRegressor
from .plan import Plan
from .rerun import stored_plan
from .run import Run
from .verify import method_change


def plan_again(
    folder: Folder,
    overrides: Sequence[str],
    data: pd.DataFrame | None = None,
    models: Mapping[str, Any] | None = None,
    *,
    command: str,
) -> Plan:
    """The plan of one finished run. Overrides may only say where its inputs are."""
    if folder.is_sweep:
        raise InputError(
            f"{folder.path} is a sweep. Choose one of its jobs: a numbered folder in it, or run.jobs[0]."
        )
    Run(folder).require_answers()
    if others := set(changes_of(overrides)) - {"plugins", *(f"data.{key}" for key in PATH_KEYS)}:
        raise InputError(
            f"{others.pop()}: the model is that of the run, so only plugins= and the paths of its data can "
            "be given. To change the study, run it again first."
        )
    plan = stored_plan(folder, overrides, data, models, command=command)
    if method_change(folder.record, {"versions": {"errbar": version("errbar")}}):
        notify(
            "An earlier errbar made this run. This one may read the table and prepare the model differently, "
            "so the run's scores may not hold for it. `errbar rerun` scores it anew."
        )
    return plan


def refit(plan: Plan, result: Result, label: str | None) -> TableClassifier | TableRegressor:
    """The model with this label, or the leader, fitted on the training and the test rows together."""
    if plan.data is None or not plan.models:
        raise InputError(f"This {plan.experiment.name} run used no table, so it has no model to fit.")
    model = _as_it_won(_model(plan, result, label), result)
    if model.kind == "given":
        raise InputError(
            f"{quoted(model.label)} is a column of finished predictions, which cannot be fitted."
        )
    data = open_to_new_rows(plan.data)
    recipe = Recipe(
        replace(model, estimator=None),
        outline_of(data),
        plan.config.metric or "",
        plan.config.seed,
        plan.experiment.adjustment(result, model.label),
    )
    rows = np.concatenate([data.pool, *([] if data.test is None else [data.test, data.seen_test])])
    if not data.classes:
        return TableRegressor(model.estimator, recipe).fit_rows(data, rows)
    return TableClassifier(model.estimator, recipe).fit_rows(data, rows).named(_labels(data))


def _model(plan: Plan, result: Result, label: str | None) -> Model:
    models = {model.label: model for model in plan.models}
    if label is None:
        return plan.models[0] if len(models) == 1 else models[_leader(plan, result)]
    if label not in models:
        raise InputError(f"This run has no model {quoted(label)}. {suggest(label, models)}")
    return models[label]


def _leader(plan: Plan, result: Result) -> str:
    """The model with the best headline, unless that is a gain, which the worst model may have most of."""
    labels = [model.label for model in plan.models]
    scores = {
        each.model: each.value
        for each in result.headlines
        if each.model in labels and each.value is not None and not each.name.startswith("gain")
    }
    if not scores:
        raise InputError(
            f"This {plan.experiment.name} run does not rank its models. Name one of {listed(labels)}, as in "
            f"--model {labels[0]} or run.fit({labels[0]!r})."
        )
    return (min if plan.minimises else max)(scores, key=scores.__getitem__)


def _as_it_won(model: Model, result: Result) -> Model:
    """With the setting that the run's search chose, if it searched."""
    if not (model.grid and "searched" in result.facts):
        return model
    won = result.tables["test"].set_index("model")["setting"][model.label]
    for setting in model.settings():
        if search.in_words(setting) == won:
            return model.at(**setting)
    raise InputError(f"The run's winner, {quoted(won)}, is not in the grid of {quoted(model.label)}.")


def _labels(data: Dataset) -> np.ndarray:
    """The classes as the user's DataFrame has them or, from a file, as pandas would read them."""
    own = data.schema.labels if data.schema else {}
    values: list[Any] = [own.get(key_of(name), name) if own else _value(name) for name in data.classes]
    if all(isinstance(value, bool | int | float) for value in values):
        return np.array(values)
    are_texts = all(isinstance(value, str) for value in values) and len(set(values)) == len(values)
    return np.array(values if are_texts else data.classes, dtype=object)


def _value(name: str) -> bool | int | float | str:
    if name.lower() in ("true", "false"):
        return name.lower() == "true"
    for kind in (int, float):
        try:
            return kind(name) if str(kind(name)) == name else name
        except ValueError:
            continue
    return name
