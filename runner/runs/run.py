"""A stored run or sweep, as Python users see it. Opening one imports no plug-in."""

import html
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..config.tree import escape
from ..errors import InputError
from ..store import predictions
from ..store.folder import Folder, Stored
from ..store.result import Result, load_result

if TYPE_CHECKING:
    from omegaconf import DictConfig

    from .estimator import TableClassifier, TableRegressor
    from .plan import Plan


class Run:
    def __init__(self, folder: Folder, plan: "Plan | None" = None) -> None:
        """`plan` is kept by a run whose folder cannot give it again, as that of a DataFrame cannot."""
        self.folder, self._plan = folder, plan

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def status(self) -> str:
        return self.folder.status

    @property
    def record(self) -> dict[str, Any]:
        """The content of run.json."""
        return self.folder.record

    @cached_property
    def config(self) -> "DictConfig":
        from omegaconf import OmegaConf

        with self.folder.reading("config.yaml"):
            return OmegaConf.create(escape(self.folder.read_config()))

    @cached_property
    def result(self) -> Result:
        self.require_answers()
        return load_result(self.folder)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.result.tables

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions: `row`, `model`, `repeat`, `prediction` and each class's probability."""
        self.require_answers()
        if not self.folder.has(predictions.FILE):
            whose = (
                "Each of a sweep's jobs has its own"
                if self.folder.is_sweep
                else "experiment=compare keeps them"
            )
            raise InputError(f"{self.path} holds no predictions. {whose}.")
        return predictions.load_predictions(self.folder)

    @cached_property
    def answers(self) -> dict[str, Any]:
        """The content of answers.json: `question`, `answers`, `findings` and more."""
        self.require_answers()
        return self.folder.read_json("answers.json")

    @cached_property
    def jobs(self) -> list["Run"]:
        """A sweep's runs, in order."""
        return [Run(job) for job in self.folder.jobs()]

    @property
    def differences(self) -> list[str] | None:
        """For a rerun, what differs from its parent: an empty list if nothing does. Otherwise None."""
        with self.folder.reading("run.json"):
            return (self.record.get("parent") or {}).get("differences")

    def fit(
        self,
        label: str | None = None,
        *,
        data: pd.DataFrame | None = None,
        models: Mapping[str, Any] | None = None,
        overrides: Sequence[str] = (),
    ) -> "TableClassifier | TableRegressor":
        """That model, by default the leader, fitted on all labelled rows: a scikit-learn estimator.

        It takes a raw DataFrame. `data`, `models` and `overrides` are as for `rerun`.
        """
        from .refit import plan_again, refit

        plan = self._plan
        if plan is None or data is not None or models or overrides:
            plan = plan_again(
                self.folder, overrides, data, models, command=f"errbar predict {self.path} FILE"
            )
        return refit(plan, self.result, label)

    def require_answers(self) -> None:
        if not self.folder.has("answers.json"):
            raise InputError(
                f"{self.path} is {self.status} and has no results. Try: errbar resume {self.path}"
            )

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str | None:
        if not self.folder.has("report.html"):
            return None
        page = self.folder.read("report.html").decode(errors="replace")
        page = html.escape(page.replace('href="#', 'href="about:srcdoc#'))  # or links would leave the frame
        style = "width:100%;height:44em;border:0"
        frame = f'sandbox="allow-downloads" title="errbar report" style="{style}"'
        return f'<iframe {frame} srcdoc="{page}"></iframe>'


def load(folder: Stored) -> Run:
    """Open a stored run or sweep."""
    return Run(Folder.open(folder))
