"""Go back to a stored run: run it again and compare, or finish it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd

from ..config.derived import DERIVED, marked, spelled
from ..config.overrides import changes_of, typed_key
from ..config.tree import Tree, flatten, merge, nest
from ..config.yaml_text import read_saved
from ..errors import InputError, RunError
from ..store.folder import Folder, Stored
from ..store.run import Run
from .execute import execute, open_pool, opening_record, start
from .plan import Loader, Plan, make_plan
from .sweep import Job, create_sweep, run_sweep, stored_jobs
from .verify import OPERATIONAL, check_unchanged, likely_causes, study_changes, table_differences


def rerun(folder: Stored, overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> Run:
    """Run a stored config into a new folder, and compare every table: see `Run.differences`.

    Overrides that change the study make a new run that only records its parent.
    """
    old, loader = Folder.open(folder), Loader(data)
    stored, changes = _jobs(old), changes_of(overrides)
    _check_overrides(stored, changes)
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
    for key, swept in product(changed, stored[0].swept):
        if "." in swept and _overlap(key, swept):  # in passing, as a new kind drops a model's parameters
            raise _swept_error(", ".join(changes_of(overrides)), swept)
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


def resume(folder: Stored, overrides: Sequence[str] = (), data: pd.DataFrame | None = None) -> Run:
    """Finish an interrupted or failed run or sweep in its own folder, repeating no finished batch."""
    stored, changes, loader = Folder.open(folder), changes_of(overrides), Loader(data)
    if refused := [key for key in changes if key not in OPERATIONAL or key == "output_dir"]:
        raise InputError(
            f"{refused[0]}: a resume cannot change this. Use errbar rerun, which makes a new run."
        )
    with stored.locked():
        if stored.record["status"] == "complete":
            return Run(stored)
    planned, jobs = _jobs(stored), []
    _check_overrides(planned, changes)
    for job in planned:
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


def _check_overrides(jobs: Sequence[Job], changes: Tree) -> None:
    """A sweep's jobs go by their swept values, so those must stay true."""
    if "study" in changes:
        raise InputError("study: a stored run has its own. To run another, start it: errbar study=...")
    for key, swept in product(map(typed_key, changes), jobs[0].swept):
        if _overlap(key, swept) or (swept == "study" and _sets_apart(jobs, key)):
            raise _swept_error(key, swept)


def _sets_apart(jobs: Sequence[Job], key: str) -> bool:
    """Whether the jobs differ in what this key would set."""
    values = ([pair for pair in flatten(job.config).items() if _overlap(pair[0], key)] for job in jobs)
    return len(set(map(repr, values))) > 1


def _overlap(a: str, b: str) -> bool:
    """Whether two dotted keys are the same, or one holds the other."""
    return f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.")


def _swept_error(key: str, swept: str) -> InputError:
    return InputError(
        f"{key}: this sweep varies {swept}, so its jobs would no longer be what their labels say. "
        "Start a new sweep with -m, or rerun one job from its numbered folder."
    )


def _plan(job: Job, changes: Tree, loader: Loader, *, plugins: bool) -> Plan:
    other_data = "data.name" in changes
    if "frame" in job.record["inputs"] and loader.frame is None and not other_data:
        raise InputError("This run was made from a DataFrame. From Python, give the same one again as data=.")
    if "frame" not in job.record["inputs"] and loader.frame is not None:
        raise InputError(
            "This run was not made from a DataFrame, so data= cannot be checked. Start a new run."
        )
    study, tree = marked(job.config, job.record), nest(changes)
    if study_changes(job.config, merge(job.config, tree)):
        plan = make_plan(study, tree, loader)
    else:  # the same study, perhaps with its files moved: every value stands
        plan = replace(make_plan(job.config, tree, loader), derived=spelled(job.config, study[DERIVED]))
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
