"""Run a study from Python."""

import os
from collections.abc import Mapping, Sequence

import pandas as pd

from ..config.jobs import Jobs
from ..config.overrides import parse_overrides
from ..config.study import Source
from .execute import start
from .loader import Loader
from .plan import Plan, make_plan
from .run import Run


def run(
    study: Source = None,
    overrides: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    *,
    config_dir: str | os.PathLike[str] | None = None,
) -> Run:
    """Run a study into a new folder.

    `study` is a file, a study's name or a mapping, whose `models` may be estimator objects; `overrides` are
    as on the command line; `data` stands in for `data.path`; `config_dir` holds your own config groups. Bad
    config or data raises InputError before any work.
    """
    words = [overrides] if isinstance(overrides, str) else list(overrides)
    plan = plan_of(study, words if config_dir is None else [*words, f"--config-dir={config_dir}"], data)
    stands_alone = data is None and not plan.plugins and not isinstance(study, Mapping)
    return Run(start(plan).folder, None if stands_alone else plan)


def plan_of(study: Source, overrides: Sequence[str], data: pd.DataFrame | None = None) -> Plan:
    job = Jobs(parse_overrides(overrides), study).first()
    return make_plan(job.study, job.changes, Loader(data))
