"""Run a study from Python."""

from collections.abc import Sequence

import pandas as pd

from ..config.overrides import changes_of
from ..config.study import Source, load_study
from ..config.tree import nest
from ..errors import InputError
from ..store.run import Run
from .execute import start
from .plan import Loader, Plan, make_plan


def run(study: Source = None, overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> Run:
    """Run a study into a new folder.

    `study` is a file, a packaged study's name or a mapping; `overrides` are as on the command line; `data`
    stands in for `data.path`. Bad config or data raises InputError before any work.
    """
    return start(plan_of(study, overrides, data))


def plan_of(study: Source, overrides: Sequence[str], data: pd.DataFrame | None = None) -> Plan:
    if data is not None and not isinstance(data, pd.DataFrame):
        raise InputError(
            f"data= takes a pandas DataFrame, not {type(data).__name__}. Give a file as data.path."
        )
    changes = changes_of(overrides)
    return make_plan(load_study(changes.pop("study", study)), nest(changes), Loader(data))
