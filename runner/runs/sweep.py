"""A sweep: one folder with a numbered run for each job, all checked before the first starts."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..config.derived import DERIVED, marked
from ..config.overrides import Override, expand
from ..config.study import load_study
from ..config.tree import Tree, nest
from ..config.yaml_text import read_saved
from ..errors import InputError, RunError
from ..parallel.pool import Pool
from ..parallel.progress import progress
from ..store.folder import Folder
from ..store.result import plain, save_result
from .execute import alive, create_folder, execute, open_pool, opening_files, opening_record
from .plan import Loader, Plan, make_plan
from .reporting import DETAILED_JOBS, report_sweep
from .sweep_table import job_label, sweep_result
from .verify import check_unchanged

#: Once a job has taken less than this, the rest go to the workers whole, one to a core.
SMALL_JOB_SECONDS = 3.0


@dataclass(frozen=True)
class Job:
    number: int
    swept: Tree
    config: Tree
    #: As run.json has it: the hashes of the inputs and plug-ins, and the versions, at the time of planning.
    record: Tree

    def plan(self, loader: Loader) -> Plan:
        plan = make_plan(marked(self.config, self.record), {}, loader)
        check_unchanged(self.record, plan, plugins=True)
        return plan


def plan_job(number: int, study: Tree, changes: Tree, swept: Tree, loader: Loader) -> Job:
    try:
        plan = make_plan(study, changes, loader)
    except InputError as error:
        raise InputError(f"{error} (In the job with {job_label(swept)}.)" if swept else str(error)) from None
    return Job(number, swept, plan.config.saved(), opening_record(plan))


def jobs_of(overrides: Sequence[Override]) -> Iterator[tuple[Tree, Tree, Tree]]:
    """Each job's study, changes and swept values."""
    study_of = lru_cache(load_study)
    for flat in expand(overrides):
        swept = {each.name: flat[each.key] for each in overrides if each.is_sweep}
        study = study_of(flat.pop("study", None))
        yield study, nest(flat), swept


def create_sweep(jobs: Sequence[Job], *, adaptive: bool = False, **extra: Any) -> Folder:
    """With `adaptive`, a sweeper chooses the jobs as it goes, and `jobs` only show what they will be like."""
    first, planned = jobs[0], [] if adaptive else jobs
    hashes = [{key: job.record[key] for key in ("study", DERIVED, "inputs", "plugins")} for job in planned]
    record = first.record | {"experiment": "sweep", "sweep": hashes} | extra
    # By repr, because max_features=1 and max_features=1.0 are equal but mean different things.
    shared = {
        key: value for key, value in first.config.items() if len({repr(j.config[key]) for j in jobs}) == 1
    }
    own = [
        {"job": job.number, "swept": job.swept} | {k: v for k, v in job.config.items() if k not in shared}
        for job in planned
    ]
    files = opening_files(shared | {"jobs": own}, record)
    return Folder.create_in(Path(first.config["output_dir"]), "sweep", record, files)


def stored_jobs(folder: Folder) -> list[Job]:
    record, shared = folder.record, read_saved(folder.path / "config.yaml")
    if not (planned := shared.pop("jobs")):
        return [
            Job(int(job.path.name), job.record["swept"], read_saved(job.path / "config.yaml"), job.record)
            for job in folder.jobs()
        ]
    hashes = record.pop("sweep")
    return [
        Job(own.pop("job"), own.pop("swept"), shared | own, record | each)
        for own, each in zip(planned, hashes, strict=True)
    ]


def run_sweep(folder: Folder, jobs: Sequence[Job], loader: Loader) -> None:
    """Run the jobs that are not complete. One that fails does not stop the rest."""
    done = {int(job.path.name) for job in folder.jobs() if job.record["status"] == "complete"}
    waiting = [job for job in jobs if job.number not in done]
    with alive(folder), progress("jobs", len(waiting), show=len(jobs) > DETAILED_JOBS) as advance:
        while waiting:
            job, started = waiting.pop(0), time.perf_counter()
            plan = job.plan(loader)
            with open_pool(plan.config) as pool:
                run_job(plan, folder.path / str(job.number), job.swept, pool, of=len(jobs))
            advance(1)
            seconds = time.perf_counter() - started
            if seconds < SMALL_JOB_SECONDS and len(waiting) >= 2 * pool.n_jobs > 2 and not pool.cluster:
                whole = partial(_run_whole, folder.path, len(jobs))
                guesses = dict.fromkeys(range(len(waiting)), seconds)
                with closing(pool.map(whole, loader.frame, waiting.__getitem__, guesses)) as outcomes:
                    for outcome in outcomes:
                        if outcome.error:
                            folder.log(outcome.error[1])
                        advance(1)
                break
        finish_sweep(folder, jobs)


def run_job(plan: Plan, path: Path, swept: Tree, pool: Pool, *, of: int | None) -> Folder:
    """Start or resume one job `of` so many. Its failure is recorded in its folder, and not raised."""
    detailed = of is not None and of <= DETAILED_JOBS
    folder = Folder(path) if (path / "run.json").exists() else create_folder(plan, path, swept=plain(swept))
    if detailed:
        print(f"Job {path.name}: {job_label(swept)}", file=sys.stderr)
    if folder.record["status"] != "complete":
        with suppress(InputError, RunError):
            execute(plan, folder, pool, report=plan.config.report and detailed, show_progress=detailed)
    return folder


def finish_sweep(folder: Folder, jobs: Sequence[Job]) -> None:
    """Write sweep.csv and the report; then raise if any job did not complete."""
    result = sweep_result(folder, {job.number: job.swept for job in jobs})
    folder.update(tables=save_result(folder, result))
    if jobs and jobs[0].config["report"]:
        report_sweep(folder)
    if result.findings:
        failures = "\n".join(finding.text for finding in result.findings)
        raise RunError(f"{len(result.findings)} of {len(jobs)} jobs did not complete:\n{failures}")


@lru_cache(maxsize=1)
def loader_of(sweep: Path) -> Loader:
    """A worker reads each data set once for a sweep."""
    return Loader()


def _run_whole(sweep: Path, count: int, frame: Any, job: Job) -> None:
    plan = job.plan(loader_of(sweep) if frame is None else Loader(frame))
    run_job(plan, sweep / str(job.number), job.swept, Pool(), of=count)
