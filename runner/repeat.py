"""Go back to a stored run: run it again and compare, or finish it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .config.overrides import changes_of
from .config.tree import Tree, nest
from .config.yaml_text import read_saved
from .errors import InputError, RunError
from .execution import execute, open_pool, opening_record, start
from .plan import Loader, Plan, make_plan
from .store.folder import Folder
from .store.run import Run
from .sweep import Job, create_sweep, run_sweep, stored_jobs
from .verification import OPERATIONAL, check_unchanged, likely_causes, study_changes, table_differences


def rerun(folder: str | Path, overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> Run:
    """Run a stored config into a new folder, and compare every table: see `Run.differences`.

    Overrides that change the study make a new run that only records its parent.
    """
    old, loader = Folder.open(folder), Loader(data)
    stored, changes = _jobs(old), changes_of(overrides)
    if not Path(stored[0].config["output_dir"]).is_dir():  # the run comes from another machine
        changes.setdefault("output_dir", "outputs")
    jobs = []
    changed: Tree = {}
    for job in stored:
        plan = _plan(job, changes, loader, plugins=False)
        jobs.append(replace(job, config=plan.config.saved(), record=opening_record(plan)))
        changed |= study_changes(job.config, jobs[-1].config)
    if not set(changes) - set(OPERATIONAL):  # a setting that a later release added is no change of study
        changed = {key: pair for key, pair in changed.items() if key in changes}
    if not changed and not (old.path / "answers.json").exists():
        raise InputError(
            f"{old.path} is {old.status} and has no tables to compare. Try: errbar resume {old.path}"
        )
    parent = {"path": str(old.path), "changed": list(changed)}
    if old.is_sweep:
        new = create_sweep(jobs, parent=parent)
        with suppress(RunError):  # a failed job is in sweep.csv, and is compared like the rest
            run_sweep(new, jobs, loader)
    else:
        new = start(plan, parent=parent).folder
    if not changed:
        differences = table_differences(old, new)
        new.update(
            parent=parent
            | {"differences": differences, "causes": likely_causes(old, new) if differences else []}
        )
    return Run(new)


def resume(folder: str | Path, overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> Run:
    """Finish an interrupted or failed run or sweep in its own folder, repeating no finished batch."""
    stored, changes, loader = Folder.open(folder), changes_of(overrides), Loader(data)
    if refused := [key for key in changes if key not in OPERATIONAL or key == "output_dir"]:
        raise InputError(
            f"{refused[0]}: a resume cannot change this. Use errbar rerun, which makes a new run."
        )
    with stored.locked():
        if stored.record["status"] == "complete":
            return Run(stored)
    jobs = []
    for job in _jobs(stored):
        plan = _plan(job, changes, loader, plugins=True)
        jobs.append(replace(job, config=plan.config.saved()))
        _check_resumable(job, plan)
    if stored.is_sweep:
        run_sweep(stored, jobs, loader)
    else:
        with open_pool(plan.config) as pool:
            execute(plan, stored, pool, report=plan.config.report)
    return Run(stored)


def _jobs(folder: Folder) -> list[Job]:
    """A single run is like a sweep of one job."""
    if not folder.is_sweep:
        return [Job(0, {}, read_saved(folder.path / "config.yaml"), folder.record)]
    if not (jobs := stored_jobs(folder)):
        raise InputError(f"{folder.path} ended before its sweeper chose a job. Start it again.")
    return jobs


def _plan(job: Job, changes: Tree, loader: Loader, *, plugins: bool) -> Plan:
    other_data = "data.name" in changes
    if "frame" in job.record["inputs"] and loader.frame is None and not other_data:
        raise InputError("This run was made from a DataFrame. From Python, give the same one again as data=.")
    if "frame" not in job.record["inputs"] and loader.frame is not None:
        raise InputError(
            "This run was not made from a DataFrame, so data= cannot be checked. Start a new run."
        )
    plan = make_plan(job.config, nest(changes), loader)
    if not other_data:
        check_unchanged(job.record, plan, plugins=plugins)
    return plan


def _check_resumable(job: Job, plan: Plan) -> None:
    """Batches from other software, or of another study, must not be mixed with new ones."""
    record = opening_record(plan)
    before, now = job.record["versions"], record["versions"]
    for name in ("errbar", "numpy", "scipy", "scikit-learn"):
        if before[name] != now[name]:
            raise InputError(
                f"{name} was {before[name]} and is now {now[name]}. Go back to it, or start a new run."
            )
    if record["study"] != job.record["study"]:
        raise InputError(
            "config.yaml has changed since this run began. Undo that, or start a new run from it."
        )
