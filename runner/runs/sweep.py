"""A sweep: one folder with a numbered run for each job, all checked before the first starts."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..config.derived import DERIVED
from ..config.jobs import Asked
from ..config.tree import Tree
from ..errors import InputError, RunError, notify
from ..parallel.pool import Pool
from ..parallel.progress import progress
from ..read.finding import Finding
from ..store.folder import Folder
from ..store.result import plain
from .execute import alive, create_folder, execute, open_pool, opening_files, opening_record
from .expectation import announce
from .loader import Loader
from .plan import Plan, make_plan
from .reporting import DETAILED_JOBS, draw_job, is_worth_drawing, report_sweep
from .sweep_table import job_label, save_sweep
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
    #: The plan without its data, which for all of a sweep's jobs might not fit into memory.
    planned: Plan | None = None
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, number: int, swept: Tree, plan: Plan) -> "Job":
        findings = plan.data.findings if plan.data else ()
        return cls(
            number, swept, plan.config.saved(), opening_record(plan), replace(plan, data=None), findings
        )

    def plan(self, loader: Loader) -> Plan:
        """The plan with its data again."""
        assert self.planned is not None, "a stored job is planned before it runs"
        if self.planned.source is None:
            return self.planned
        data = loader(self.planned.source)
        data = data if data.findings == self.findings else replace(data, findings=self.findings)
        plan = replace(self.planned, data=data)
        check_unchanged(self.record, plan)
        return plan


def plan_job(number: int, asked: Asked, loader: Loader) -> Job:
    try:
        return Job.of(number, asked.swept, make_plan(asked.study, asked.changes, loader))
    except InputError as error:
        which = f" (In the job with {job_label(asked.swept)}.)" if asked.swept else ""
        raise InputError(f"{error}{which}") from None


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
    record, shared = folder.record, folder.read_config()
    if not (planned := shared.pop("jobs")):
        return [
            Job(int(job.path.name), job.record["swept"], job.read_config(), job.record)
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
    by_experiment: dict[str, list[Job]] = {}
    for job in waiting:
        by_experiment.setdefault(job.config["experiment"]["name"], []).append(job)
    announce([job.planned for job in waiting if job.planned])
    with alive(folder), progress("jobs", len(waiting), show=len(jobs) > DETAILED_JOBS) as advance:
        # One experiment after another, so that each finds the fits of the earlier ones in the cache.
        for alike in by_experiment.values():
            _run_alike(folder, alike, loader, len(jobs), advance)
        finish_sweep(folder, jobs)


def _run_alike(
    sweep: Folder, waiting: list[Job], loader: Loader, of: int, advance: Callable[[int], Any]
) -> None:
    """Run jobs in turn, each on all the cores, until one proves small. The rest then go to a core each."""
    while waiting:
        job, started = waiting.pop(0), time.perf_counter()
        plan = job.plan(loader)
        with open_pool(plan.config) as pool:
            run_job(plan, sweep.job(job.number), job.swept, pool, of=of)
        advance(1)
        seconds = time.perf_counter() - started
        if seconds < SMALL_JOB_SECONDS and len(waiting) >= 2 * pool.n_jobs > 2 and not pool.cluster:
            whole, guesses = partial(_run_whole, sweep, of), dict.fromkeys(range(len(waiting)), seconds)
            with closing(pool.map(whole, loader, waiting.__getitem__, guesses)) as outcomes:
                for outcome in outcomes:
                    if outcome.error:
                        sweep.log(outcome.error[1])
                    advance(1)
            return


def _run_whole(sweep: Folder, of: int, loader: Loader, job: Job) -> None:
    run_job(job.plan(loader), sweep.job(job.number), job.swept, Pool(), of=of)


def run_job(plan: Plan, folder: Folder, swept: Tree, pool: Pool, *, of: int | None) -> None:
    """Start or resume one job `of` so many. Its failure is recorded in its folder, and not raised."""
    detailed = of is not None and of <= DETAILED_JOBS
    if not folder.has("run.json"):
        create_folder(plan, folder.path, swept=plain(swept))
    if detailed:
        notify(f"Job {folder.path.name}: {job_label(swept)}")
    if folder.record["status"] != "complete":
        with suppress(InputError, RunError):
            started = time.perf_counter()
            execute(plan, folder, pool, report=plan.config.report and detailed, show_progress=detailed)
            seconds, count = time.perf_counter() - started, of or int(folder.path.name) + 1
            if plan.config.report and not detailed and is_worth_drawing(seconds, count):
                draw_job(folder, plan.experiment)


def finish_sweep(folder: Folder, jobs: Sequence[Job]) -> None:
    """Write sweep.csv and the report; then raise if any job did not complete."""
    result = save_sweep(folder, {job.number: job.swept for job in jobs})
    if jobs and jobs[0].config["report"]:
        report_sweep(folder)
    if result.findings:
        failures = "\n".join(finding.text for finding in result.findings)
        raise RunError(f"{len(result.findings)} of {len(jobs)} jobs did not complete:\n{failures}")
