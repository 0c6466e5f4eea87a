"""Machine-learning experiments from YAML files, answered with error bars.

Each name is imported when it is first used, so that `errbar --help` need not wait for scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config.model_specs import ParameterValues as ParameterValues
    from .config.schema import Listed as Listed
    from .config.schema import Settings as Settings
    from .data import profile as profile
    from .data.dataset import Dataset as Dataset
    from .data.splits import Split as Split
    from .data.splits import stream as stream
    from .engines.trees.subspace_forest import SubspaceForest as SubspaceForest
    from .errors import InputError as InputError
    from .errors import RunError as RunError
    from .errors import suggest as suggest
    from .evaluation.evaluation import Evaluation as Evaluation
    from .evaluation.fitting import fit as fit
    from .evaluation.procedure import Procedure as Procedure
    from .evaluation.trial import Trial as Trial
    from .experiment import search as search
    from .experiment.bagged_search import OutOfBag as OutOfBag
    from .experiment.base import Experiment as Experiment
    from .experiment.context import Context as Context
    from .experiment.registry import register as register
    from .models.build import check_values as check_values
    from .models.model import Model as Model
    from .read.finding import Finding as Finding
    from .report import plots as plots
    from .report import wording as wording
    from .report.plots import Plot as Plot
    from .runs.api import run as run
    from .runs.rerun import rerun as rerun
    from .runs.rerun import resume as resume
    from .runs.run import Run as Run
    from .runs.run import load as load
    from .stats.forecast import forecast as forecast
    from .stats.intervals.fitted import proportion as proportion
    from .stats.intervals.interval import Interval as Interval
    from .stats.metrics import Metric as Metric
    from .stats.metrics import Prediction as Prediction
    from .store.result import Answer as Answer
    from .store.result import Headline as Headline
    from .store.result import Result as Result

_HOMES = {
    "run": "runs.api",
    "ParameterValues": "config.model_specs",
    "Listed": "config.schema",
    "Settings": "config.schema",
    "Context": "experiment.context",
    "Dataset": "data.dataset",
    "Finding": "read.finding",
    "Split": "data.splits",
    "stream": "data.splits",
    "InputError": "errors",
    "RunError": "errors",
    "suggest": "errors",
    "fit": "evaluation.fitting",
    "Experiment": "experiment.base",
    "check_values": "models.build",
    "Model": "models.model",
    "SubspaceForest": "engines.trees.subspace_forest",
    "OutOfBag": "experiment.bagged_search",
    "search": "experiment.search",
    "register": "experiment.registry",
    "rerun": "runs.rerun",
    "resume": "runs.rerun",
    "plots": "report.plots",
    "wording": "report.wording",
    "Plot": "report.plots",
    "forecast": "stats.forecast",
    "Interval": "stats.intervals.interval",
    "Answer": "store.result",
    "Headline": "store.result",
    "Result": "store.result",
    "Run": "runs.run",
    "Evaluation": "evaluation.evaluation",
    "Procedure": "evaluation.procedure",
    "Trial": "evaluation.trial",
    "Metric": "stats.metrics",
    "Prediction": "stats.metrics",
    "proportion": "stats.intervals.fitted",
    "profile": "data.profile",
    "load": "runs.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'errbar' has no attribute '{name}'")
    home = importlib.import_module(f".{_HOMES[name]}", __name__)
    return getattr(home, name, home)  # some names are modules


def __dir__() -> list[str]:
    return __all__
