"""Everything that is read and checked before work starts, and before there is a run folder."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from ..config.derived import spelled
from ..config.schema import Config, validate
from ..config.settle import settle
from ..config.tree import Tree
from ..data.dataset import Dataset
from ..data.load import load_dataset
from ..errors import InputError, suggest
from ..evaluation.baseline import baseline_score
from ..experiment.base import Experiment
from ..experiment.context import Context, check_tasks
from ..experiment.registry import Plugins
from ..experiment.stages import Stages
from ..models.kinds import build_model
from ..models.model import Model
from ..models.preprocess import Layout
from ..models.units import check_units
from ..parallel.worker import one_thread
from ..read.finding import Finding
from ..read.packaged import locate
from ..read.settings import DataSettings
from ..read.words import counted
from ..report.wording import number
from ..stats.metrics import METRICS, Metric, get_metric
from ..store.result import Result

MAX_ENCODED_CELLS = 1_000_000_000
_USUAL_METRIC = {"binary": "roc_auc", "multiclass": "accuracy", "regression": "rmse"}
_TASK_NAME = {"binary": "two classes", "multiclass": "several classes", "regression": "regression"}


class Loader:
    """Reads each data set once for all the jobs of a command. `frame` stands in for `data.path`."""

    def __init__(self, frame: pd.DataFrame | None = None) -> None:
        self.frame = frame
        self._read = lru_cache(maxsize=4)(self._read_afresh)

    def __call__(self, settings: DataSettings) -> Dataset:
        return self._read(json.dumps(locate(settings).model_dump()))

    def _read_afresh(self, settings: str) -> Dataset:
        with one_thread():
            return load_dataset(DataSettings(**json.loads(settings)), self.frame)


@dataclass(frozen=True)
class Plan:
    config: Config
    experiment: Experiment
    data: Dataset | None
    models: Sequence[Model]
    #: The SHA-256 of each plug-in file in use.
    plugins: dict[str, str]
    #: The values that were worked out and not given, as run.json keeps them.
    derived: dict[str, str]
    fits: int | None = None
    #: A section that was given, and that this experiment has no use for.
    unused: str | None = None

    @property
    def inputs(self) -> dict[str, str]:
        return self.data.inputs if self.data else {}

    @property
    def minimises(self) -> bool:
        """Whether less is better for the headline number."""
        own = self.experiment.minimise
        return not get_metric(self.config.metric or "rmse").greater_is_better if own is None else own

    def summary(self) -> str:
        return _facts(Context(self.config, self.data, self.models, Stages()))["summary"]

    def perform(self, stages: Stages) -> tuple[Result, str]:
        """The experiment's result with what the runner adds to it, and the digest of its splits."""
        context = Context(self.config, self.data, self.models, stages)
        with one_thread():
            result = self.experiment.run(context)
        findings = [*(self.data.findings if self.data else ()), *result.findings, *context.findings()]
        if self.unused:
            text = f"{self.experiment.name} runs without a table here, so it ignores '{self.unused}'."
            findings.append(Finding("unused_settings", text, "warning"))
        findings.sort(key=lambda finding: finding.severity != "warning")
        facts = {"level": context.level} | (_facts(context) if self.data else {}) | result.facts
        return replace(result, findings=findings, facts=facts), context.splits_digest


def make_plan(study: Tree, changes: Tree, loader: Loader) -> Plan:
    config, derived = settle(study, changes, loader, frame=loader.frame is not None)
    if config.backend == "dask" and not config.scheduler:
        raise InputError("scheduler: backend=dask needs the scheduler's address, such as tcp://host:8786.")
    plugins = Plugins(config.plugins)
    given = dict(config.experiment)
    kind = plugins.experiment(name := given.pop("name"))
    experiment = kind(validate(kind.Settings, given, "experiment."))
    if config.data is None and kind.data == "needed":
        raise InputError(f"data: {name} needs a table. Set data.path and data.target, or data=NAME.")
    data, models, unused = None, [], None
    if config.data is None or kind.data == "unused":
        unused = "data" if config.data else "models" if config.models else None
        config = config.model_copy(update={"data": None, "models": {}})
    else:
        data = loader(config.data)
        config = config.model_copy(update={"data": locate(config.data)} | _scoring(config, data))
        _check_width(config, data)
        if not config.models:
            raise InputError("models: none is left to run. Name some, as in models=[logistic,forest].")
        for label, spec in config.models.items():
            models.append(build_model(label, spec, config.preprocess, data, plugins.import_module))
        if cautions := _cautions(config, data, models):
            data = replace(data, findings=(*cautions, *data.findings))
    fits = experiment.check(Context(config, data, models, Stages()))
    check_tasks(fits or 0)
    config = config.model_copy(
        update={"experiment": {"name": name} | experiment.settings.model_dump(mode="json")}
    )
    named = {key.lower() for key, value in given.items() if value is not None}
    derived += [f"experiment.{key}" for key in kind.Settings.model_fields if key.lower() not in named]
    return Plan(
        config, experiment, data, models, plugins.used, spelled(config.saved(), derived), fits, unused
    )


def _scoring(config: Config, data: Dataset) -> dict[str, Any]:
    metric = _metric("metric", config.metric or _USUAL_METRIC[data.task], data)
    others = [_metric("other_metrics", name, data).name for name in config.other_metrics]
    if isinstance(config.min_effect, float) and config.min_effect >= metric.high - metric.low:
        raise InputError(
            f"min_effect: {metric.label} cannot differ by {config.min_effect:g}. "
            f"For points write {config.min_effect / 100:g}, and for a share of the score "
            f"{config.min_effect:g}%."
        )
    usual = "1%" if metric.in_target_units else 0.01
    return {
        "metric": metric.name,
        "other_metrics": list(dict.fromkeys(others)),
        "min_effect": usual if config.min_effect is None else config.min_effect,
    }


def _metric(key: str, typed: str, data: Dataset) -> Metric:
    name = typed.strip().lower()
    if (metric := METRICS.get("roc_auc" if name == "auc" else name)) is None:
        raise InputError(f"{key}: there is no metric '{name}'. {suggest(name, METRICS)}")
    if data.task not in metric.tasks:
        fitting = ", ".join(name for name, each in METRICS.items() if data.task in each.tasks)
        raise InputError(
            f"{key}: {metric.name} does not suit '{data.target}', which is read as {_TASK_NAME[data.task]}. "
            f"Choose from {fitting}, or set data.task."
        )
    if data.test is not None and math.isnan(baseline_score(data, metric)):
        same = f"are all '{data.classes[data.y[data.test[0]]]}'" if data.classes else "have one value"
        raise InputError(
            f"{key}: {metric.label} is undefined on the {len(data.test):,} test rows, which {same}. "
            "Give other test rows, or choose another metric."
        )
    return metric


def _cautions(config: Config, data: Dataset, models: Sequence[Model]) -> list[Finding]:
    varied = vary if isinstance(vary := config.experiment.get("vary"), dict) else {}
    return [
        finding
        for model in models
        for finding in check_units(model, config.models[model.label] | model.grid | varied, data)
    ]


def _check_width(config: Config, data: Dataset) -> None:
    width = Layout(data.columns).width(config.preprocess)
    if width * len(data.pool) > MAX_ENCODED_CELLS:
        raise InputError(
            f"data: one-hot encoding gives {len(data.pool):,} rows of {width:,} columns; the limit is "
            f"{MAX_ENCODED_CELLS:,} cells. Lower preprocess.max_categories, or drop a column with many "
            "values."
        )


def _facts(context: Context) -> dict[str, Any]:
    data, metric, preprocess = context.data, context.metric, context.config.preprocess
    task = _TASK_NAME[data.task] if data.task != "multiclass" else f"{len(data.classes)} classes"
    if data.positive is not None:
        task += f", positive '{data.positive}' ({data.y[data.pool].mean():.1%} of rows)"
    groups = f" in {data.size_of(data.pool):,} groups" if data.group else ""
    tested = "" if data.test is None else f" and {len(data.test):,} test rows"
    spare = f" {len(data.unlabelled):,} more rows have no label." * bool(len(data.unlabelled))
    summary = (
        f"{data.name}: {len(data.pool):,} labelled rows{groups}{tested}, "
        f"{counted(len(data.columns), 'feature')}.{spare} Target '{data.target}': {task}. "
        f"Doing nothing scores {metric.label} {number(context.baseline)}."
    )
    return {
        "metric": metric.name,
        "metric_label": metric.label,
        "baseline": context.baseline,
        "size_unit": data.size_unit,
        "task": data.task,
        "positive": data.positive,
        "summary": summary,
        "steps": [*data.steps, *preprocess.describe(data.columns)],
    }
