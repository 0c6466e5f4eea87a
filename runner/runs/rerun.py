"""Go back to a stored run: run it again and compare, or finish it."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from ..config.derived import DERIVED, marked, spelled
from ..config.overrides import changes_of, typed_key
from ..config.received import located, received
from ..config.tree import Tree, flatten, merge, nest
from ..errors import InputError, RunError
from ..report.parcel import is_lone_page
from ..store.folder import Folder, Stored
from .execute import execute, open_pool, opening_record, start
from .forwarded import rerun_page
from .loader import Loader
from .plan import Plan, make_plan
from .run import Run
from .sweep import Job, create_sweep, run_sweep, stored_jobs
from .verify import (
    OPERATIONAL,
    changed_keys,
    check_found,
    check_unchanged,
    likely_causes,
    study_changes,
    table_differences,
)


def rerun(
    folder: Stored,
    overrides: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    models: Mapping[str, Any] | None = None,
) -> Run:
    """Run a stored run, or the one that a page carries, into a new folder: see `Run.differences`.

    Overrides that change the study make a new run that only records its parent. `data` and `models` give
    again the DataFrame and the estimator objects that the folder cannot hold.
    """
    if is_lone_page(folder):
        return rerun_page(folder, lambda unpacked: rerun(unpacked, overrides, data, models))
    old, changes, loader = Folder.open(folder), changes_of(overrides), Loader(data, models)
    with old.reading():
        stored = _jobs(old, changes, _command("rerun", old, overrides))
        jobs: list[Job] = []
        for job in stored:
            plan = _plan(job, changes, loader)
            jobs.append(Job.of(job.number, job.swept, plan))
        changed = _changed_settings(stored, jobs, changes)
        resumable = not any(
            _why_not_resumable(job, new.record) for job, new in zip(stored, jobs, strict=True)
        )
        if not changed and not old.has("answers.json") and old.status != "complete" and resumable:
            raise InputError(
                f"{old.path} is {old.status} and has no tables to compare. "
                f"Try: {_command('resume', old, overrides)}"
            )
    parent = {"path": str(old.path), "changed": changed}
    if old.is_sweep:
        new = create_sweep(jobs, parent=parent)
        with suppress(RunError):  # a failed job is in sweep.csv, and is compared like the rest
            run_sweep(new, jobs, loader)
    else:
        new = start(plan, parent=parent).folder
    if not changed and old.has("answers.json"):
        new.update(parent=parent | _comparison(old, new))
    return Run(new)


def resume(
    folder: Stored,
    overrides: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    models: Mapping[str, Any] | None = None,
) -> Run:
    """Finish an interrupted or failed run or sweep in its own folder, repeating no finished batch."""
    stored, changes, loader = Folder.open(folder), changes_of(overrides), Loader(data, models)
    if refused := [key for key in changes if key not in OPERATIONAL or key == "output_dir"]:
        raise InputError(
            f"{refused[0]}: a resume cannot change this. Use errbar rerun, which makes a new run."
        )
    if stored.status == "complete":
        return Run(stored)
    jobs = []
    with stored.locked(), stored.reading():
        for job in _jobs(stored, changes, _command("resume", stored, overrides)):
            plan = _plan(job, changes, loader)
            if reason := _why_not_resumable(job, opening_record(plan)):
                raise InputError(f"{reason}, or start afresh with: {_command('rerun', stored, overrides)}")
            jobs.append(Job.of(job.number, job.swept, plan))
    if stored.is_sweep:
        run_sweep(stored, jobs, loader)
    else:
        with open_pool(plan.config) as pool:
            execute(plan, stored, pool, report=plan.config.report)
    return Run(stored)


def stored_plan(
    folder: Folder,
    overrides: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    models: Mapping[str, Any] | None = None,
    *,
    command: str,
) -> Plan:
    """A single run's plan again, on the data that it used, wherever that is now.

    `command` is the user's own, for the message that asks for `plugins=` to be added to it.
    """
    changes = changes_of(overrides)
    with folder.reading():
        return _plan(_jobs(folder, changes, command)[0], changes, Loader(data, models))


def _command(verb: str, folder: Folder, overrides: Sequence[str]) -> str:
    return shlex.join(
        ["errbar", verb, str(folder.path), *([overrides] if isinstance(overrides, str) else overrides)]
    )


def _jobs(folder: Folder, changes: Tree, command: str) -> list[Job]:
    """The stored jobs, as they may run here. A single run is like a sweep of one job."""
    if not folder.is_sweep:
        jobs = [Job(0, {}, folder.read_config(), folder.record)]
    elif not (jobs := stored_jobs(folder)):
        raise InputError(f"{folder.path} ended before its sweeper chose a job. Start it again.")
    _check_overrides(jobs, changes)

    def here(job: Job) -> Job:
        own = folder.job(job.number) if folder.is_sweep else folder
        path = (own if "swept" in job.record else folder).path  # the folder whose record the job has
        config = located(job.config, job.record, path, changes)
        return replace(job, config=received(config, job.record, path, changes, command))

    return [here(job) for job in jobs]


def _changed_settings(stored: Sequence[Job], jobs: Sequence[Job], changes: Tree) -> list[str]:
    changed: Tree = {}
    for before, after in zip(stored, jobs, strict=True):
        changed |= study_changes(before.config, after.config)
    if not set(changes) - set(OPERATIONAL):  # a setting that a later release added is no change of study
        return [key for key in changed if key in changes]
    for key, swept in product(changed, stored[0].swept):
        if "." in swept and _overlap(key, swept):  # in passing, as a new kind drops a model's parameters
            raise _swept_error(", ".join(changes), swept)
    return list(changed)


def _comparison(old: Folder, new: Folder) -> Tree:
    try:
        with old.reading():
            differences = table_differences(old, new)
            return {"differences": differences, "causes": likely_causes(old, new) if differences else []}
    except InputError as error:
        return {"differences": ["the first run's tables cannot be compared"], "causes": [str(error)]}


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


def _plan(job: Job, changes: Tree, loader: Loader) -> Plan:
    other_data = "data.name" in changes
    if "frame" in job.record["inputs"] and loader.frame is None and not other_data:
        raise InputError("This run was made from a DataFrame. From Python, give the same one again as data=.")
    if "frame" not in job.record["inputs"] and loader.frame is not None:
        raise InputError(
            "This run was not made from a DataFrame, so data= cannot be checked. Start a new run."
        )
    if not other_data:
        check_found(job.config, job.record, changes)
    study, tree = marked(job.config, job.record), nest(changes)
    if study_changes(job.config, merge(job.config, tree)):
        plan = make_plan(study, tree, loader)
    else:  # the same study, perhaps with its files moved: every value stands
        plan = replace(make_plan(job.config, tree, loader), derived=spelled(job.config, study[DERIVED]))
    if not other_data:
        check_unchanged(job.record, plan)
    return plan


def _why_not_resumable(job: Job, now: Tree) -> str | None:
    """Batches from other software, or of another study, must not be mixed with new ones."""
    for name in ("errbar", "numpy", "scipy", "scikit-learn"):
        if (was := job.record["versions"][name]) != now["versions"][name]:
            return f"{name} was {was} and is now {now['versions'][name]}. Go back to it"
    if now["study"] != job.record["study"]:
        return "config.yaml has changed since this run began. Undo that"
    if changed := changed_keys(job.record["plugins"], now["plugins"]):
        return f"The plug-in {changed[0]} has changed since this run began. Undo that"
    return None
