"""Everything that is read and checked before work starts, and before there is a run folder."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.derived import spelled
from ..config.request import make_request
from ..config.schema import Config, validate
from ..config.tree import Tree
from ..data.dataset import Dataset
from ..errors import InputError
from ..experiment.base import Experiment
from ..experiment.context import Context, check_tasks
from ..experiment.registry import Plugins
from ..experiment.remarks import METRICS_CAPTION
from ..experiment.stages import Stages
from ..models.build import build_model
from ..models.checks import check_metric
from ..models.model import Model
from ..models.preprocess import layout_of
from ..parallel.isolation import one_thread
from ..read.finding import Finding
from ..read.settings import DataSettings
from ..stats.metrics import get_metric
from ..store.cache import NAME, Cache
from ..store.result import Result
from .facts import facts_of
from .given import build_given
from .loader import Loader
from .reporting import get_ready_to_draw
from .settle import settle
from .suspect import suspect_score

MAX_ENCODED_CELLS = 1_000_000_000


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
    #: The settings from which a loader gives `data` again.
    source: DataSettings | None = None
    #: A guess at the work's time on one core; 0 if the experiment does not say.
    seconds: float = 0.0

    @property
    def inputs(self) -> dict[str, str]:
        return self.data.inputs if self.data else {}

    @property
    def minimises(self) -> bool:
        """Whether less is better for the headline number."""
        own = self.experiment.minimise
        return not get_metric(self.config.metric or "rmse").greater_is_better if own is None else own

    def summary(self) -> str:
        return facts_of(Context(self.config, self.data, self.models, Stages()))["summary"]

    def perform(self, stages: Stages, *, reuse: bool = False) -> tuple[Result, str]:
        """The experiment's result with what the runner adds to it, and the digest of its splits."""
        store = Cache(Path(self.config.output_dir, NAME)) if reuse and self.config.cache else None
        context = Context(self.config, self.data, self.models, stages, store)
        with one_thread():
            result = self.experiment.run(context)
        findings = [*(self.data.findings if self.data else ()), *result.findings, *context.findings()]
        if self.data:
            findings += suspect_score(self.data, context.metric, context.baseline, result.headlines)
        if self.unused:
            text = f"{self.experiment.name} runs without a table here, so it ignores '{self.unused}'."
            findings.append(Finding("unused_settings", text, "warning"))
        findings.sort(key=lambda finding: finding.severity != "warning")
        facts = (
            {"level": context.level, "minimise": self.minimises}
            | (facts_of(context) if self.data else {})
            | result.facts
        )
        tables = result.tables | {k: v for k, v in context.remarks.tables().items() if k not in result.tables}
        captions = {"metrics": METRICS_CAPTION} | result.captions
        whole = replace(result, findings=findings, facts=facts, tables=tables, captions=captions)
        return whole, context.splits_digest


def make_plan(study: Tree, changes: Tree, loader: Loader) -> Plan:
    request = make_request(study, changes, frame=loader.frame is not None)
    plugins = Plugins(request.config.plugins)
    given = dict(request.config.experiment)
    kind = plugins.experiment(name := given.pop("name"))
    experiment = kind(validate(kind.Settings, given, "experiment."))
    get_ready_to_draw(request.config)
    settings = request.config.data
    if settings is None and kind.data == "needed":
        raise InputError(f"data: {name} needs a table. Set data.path and data.target, or data=NAME.")
    if settings is None or kind.data == "unused":
        unused = "data" if settings else "models" if request.models.settle()[0] else None
        config, derived = request.config.model_copy(update={"data": None}), request.derived
        data, source, models = None, None, []
    else:
        config, derived, data, source = settle(request, settings, loader)
        unused = None
        models = build_given(config, data, kind) if data.predictions else _build_models(config, data, plugins)
    fits = experiment.check(context := Context(config, data, models, Stages()))
    check_tasks(fits or 0)
    config = config.model_copy(
        update={"experiment": {"name": name} | experiment.settings.model_dump(mode="json")}
    )
    named = {key.lower() for key, value in given.items() if value is not None}
    derived = derived + [
        f"experiment.{key}" for key in kind.Settings.model_fields if key.lower() not in named
    ]
    return Plan(
        config,
        experiment,
        data,
        models,
        plugins.used,
        spelled(config.saved(), derived),
        fits,
        unused,
        source,
        context.planned_seconds,
    )


def _build_models(config: Config, data: Dataset, plugins: Plugins) -> list[Model]:
    _check_width(config, data)
    if not config.models:
        raise InputError("models: none is left to run. Name some, as in models=[logistic,forest].")
    models = [
        build_model(label, spec, config.preprocess, data, plugins.import_module)
        for label, spec in config.models.items()
    ]
    for model, metric in itertools.product(models, filter(None, [config.metric, *config.other_metrics])):
        check_metric(model, get_metric(metric))
    return models


def _check_width(config: Config, data: Dataset) -> None:
    width = layout_of(data).width(config.preprocess)
    if width * len(data.pool) > MAX_ENCODED_CELLS:
        raise InputError(
            f"data: one-hot encoding gives {len(data.pool):,} rows of {width:,} columns; the limit is "
            f"{MAX_ENCODED_CELLS:,} cells. Lower preprocess.max_categories, or drop a column with many "
            "values."
        )
