"""A run as Python users get it: what is stored, and its models to take away."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..store import run as stored
from ..store.folder import Folder, Stored

if TYPE_CHECKING:
    from .estimator import TableClassifier, TableRegressor
    from .plan import Plan


class Run(stored.Run):
    def __init__(self, folder: Folder, plan: "Plan | None" = None) -> None:
        """`plan` is kept by a run whose folder cannot give it again, as that of a DataFrame cannot."""
        self.folder, self._plan = folder, plan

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


def load(folder: Stored) -> Run:
    """Open a stored run or sweep."""
    return Run(Folder.open(folder))
