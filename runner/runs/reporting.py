"""Figures and the page, made from what a run folder stores and from nothing else."""

import io
import traceback
from collections.abc import Sequence

from ..config.schema import Config, validate
from ..config.tree import Tree
from ..config.usual import usual_settings
from ..errors import notify
from ..experiment.base import Experiment
from ..experiment.registry import Plugins, known
from ..parallel import standby
from ..parallel.pool import cores
from ..report import plots
from ..report.figures import CAPTIONS, save_figures
from ..report.page import Part, write_page
from ..report.sweep_figures import sweep_figures
from ..store.folder import Folder
from ..store.result import load_result
from .sweep_table import job_label, named_cells, sweep_result

#: In a sweep of up to this many jobs, each job also gets a page and PNG figures of its own.
DETAILED_JOBS = 4
#: A job's figures take a tenth of a second. In a sweep of more jobs than this, only a slow job pays for them.
DRAWN_JOBS, SLOW_SECONDS = 24, 1.0


def get_ready_to_draw(config: Config) -> None:
    """Where a core is free, load matplotlib on it while this process loads the models and the data."""
    if config.report and min(cores(config.n_jobs), cores(-1)) > 1:
        standby.start(_draw_once)


def _draw_once() -> None:
    figure, axes = plots.figure()
    axes.plot([0, 1])
    for kind in ("svg", "png"):
        figure.savefig(io.BytesIO(), format=kind)


@standby.delegated
def report_run(folder: Folder, experiment: Experiment | None) -> None:
    """Without the experiment, the page keeps the figures that are stored."""
    result = load_result(folder)
    if experiment is not None:
        save_figures(folder, lambda: experiment.figures(result))
    write_page(Part(folder, result))


def is_worth_drawing(seconds: float, jobs: int) -> bool:
    return jobs <= DRAWN_JOBS or seconds >= SLOW_SECONDS


@standby.delegated
def draw_job(folder: Folder, experiment: Experiment) -> None:
    """Only what a sweep's page needs of a job. A figure that fails must not cost the sweep its page."""
    try:
        save_figures(folder, lambda: experiment.figures(load_result(folder)), png=False)
    except Exception:
        folder.log(traceback.format_exc())
        notify(f"The figures of job {folder.path.name} could not be drawn; its run.log says why.")
        folder.write(CAPTIONS, "{}")


@standby.delegated
def report_sweep(folder: Folder) -> None:
    swept, overview = _swept(folder), load_result(folder)
    if not overview.decision:  # 0.1.0 stored no conclusions
        overview = sweep_result(folder, swept)
    named = named_cells(swept)
    jobs: list[Part] = []
    best = set(overview.tables["best"]["job"]) if "best" in overview.tables else set()
    for job in (job for job in folder.jobs() if job.record["status"] == "complete"):
        number = int(job.path.name)
        is_wanted = number in best or not jobs or len(swept) <= DRAWN_JOBS
        if is_wanted and not job.has(CAPTIONS) and (experiment := _stored_experiment(job, ())):
            draw_job(job, experiment)
        jobs.append(Part(job, load_result(job, with_tables=False), named[number], job_label(named[number])))
    save_figures(folder, lambda: sweep_figures(overview, named))
    write_page(Part(folder, overview), jobs)


def redraw(folder: Folder, plugins: Sequence[str] = ()) -> None:
    """The report of a stored run or sweep. Only the plug-ins named here are imported."""
    with folder.reading():
        if not folder.is_sweep:
            report_run(folder, _stored_experiment(folder, plugins))
            return
        jobs = folder.jobs()
        for job in (job for job in jobs if job.record["status"] == "complete"):
            if len(jobs) <= DETAILED_JOBS:
                redraw(job, plugins)
            elif experiment := _stored_experiment(job, plugins):
                draw_job(job, experiment)
        report_sweep(folder)


def _swept(folder: Folder) -> dict[int, Tree]:
    """Each job's swept values: as planned or, where a sweeper chose them, as its folder has them."""
    planned = {job["job"]: job["swept"] for job in folder.read_config()["jobs"]}
    return planned or {int(job.path.name): job.record["swept"] for job in folder.jobs()}


def _stored_experiment(folder: Folder, plugins: Sequence[str]) -> Experiment | None:
    settings = dict(folder.read_config()["experiment"])
    name = settings.pop("name")
    kind = Plugins(plugins).experiment(name) if plugins else known(name)
    return kind(validate(kind.Settings, usual_settings(name) | settings, "experiment.")) if kind else None
