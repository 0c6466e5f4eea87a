"""Figures and the page, made from what a run folder stores and from nothing else."""

from collections.abc import Sequence
from dataclasses import replace

from ..config.schema import validate
from ..config.usual import usual_settings
from ..config.yaml_text import read_saved
from ..experiment.base import Experiment
from ..experiment.registry import Plugins, known
from ..report.figures import save_figures
from ..report.page import Part, write_page
from ..report.sweep_figures import sweep_figures
from ..store.folder import Folder
from ..store.result import load_result
from .sweep_table import sweep_in_brief, sweep_ranges

#: A sweep of up to this many jobs shows each job's figures and tables too.
DETAILED_JOBS = 4


def report_run(folder: Folder, experiment: Experiment | None) -> None:
    """Without the experiment, the page keeps the figures that are stored."""
    result = load_result(folder)
    if experiment is not None:
        save_figures(folder, lambda: experiment.figures(result))
    part = Part(result, folder)
    write_page(folder, result.question, [part], [part])


def report_sweep(folder: Folder) -> None:
    overview = load_result(folder)
    keys = overview.facts["keys"]
    save_figures(folder, lambda: sweep_figures(overview.tables["sweep"], keys))
    done = [job for job in folder.jobs() if job.record["status"] == "complete"]
    detailed = len(overview.facts["labels"]) <= DETAILED_JOBS
    answers = [
        Part(load_result(job, with_tables=detailed), job, overview.facts["labels"][job.path.name])
        for job in done
    ]
    whole = Part(replace(sweep_in_brief(overview), question="All jobs together"), folder)
    if detailed:
        write_page(
            folder,
            overview.question,
            answers,
            [*answers, whole] if "experiment" in keys else [whole, *answers],
        )
    else:
        ranges = Part(replace(overview, answers=sweep_ranges(overview)), folder)
        write_page(folder, overview.question, [ranges], [whole], answers)


def redraw(folder: Folder, plugins: Sequence[str] = ()) -> None:
    """The report of a stored run or sweep. Only the plug-ins named here are imported."""
    if not folder.is_sweep:
        report_run(folder, _stored_experiment(folder, plugins))
        return
    if len(jobs := folder.jobs()) <= DETAILED_JOBS:
        for job in jobs:
            if job.record["status"] == "complete":
                redraw(job, plugins)
    report_sweep(folder)


def _stored_experiment(folder: Folder, plugins: Sequence[str]) -> Experiment | None:
    settings = dict(read_saved(folder.path / "config.yaml")["experiment"])
    name = settings.pop("name")
    kind = Plugins(plugins).experiment(name) if plugins else known(name)
    return kind(validate(kind.Settings, usual_settings(name) | settings, "experiment.")) if kind else None
