"""`-m`: check every job, then run them here, or through one of Hydra's launchers or sweepers."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

from ..config.overrides import Override, spell
from ..config.tree import Tree, escape, flatten
from ..errors import InputError, RunError
from ..parallel.pool import Pool
from ..runs.execute import alive, open_pool
from ..runs.plan import Loader, Plan, make_plan
from ..runs.sweep import (
    Job,
    create_sweep,
    finish_sweep,
    jobs_of,
    loader_of,
    plan_job,
    run_job,
    run_sweep,
    stored_jobs,
)
from ..store.result import Headline, load_result
from .arguments import Arguments
from .hydra_call import call_hydra, check_hydra_overrides
from .terminal import sweep_shown


def sweep(arguments: Arguments) -> None:
    groups = dict(each.lstrip("+").partition("=")[::2] for each in arguments.hydra)
    launcher, sweeper = groups.get("hydra/launcher", "basic"), groups.get("hydra/sweeper", "basic")
    adaptive, overrides, loader = sweeper != "basic", arguments.overrides, Loader()
    if arguments.hydra:
        check_hydra_overrides(arguments.hydra)
    if not adaptive and (open_ended := [each.name for each in overrides if each.is_interval]):
        raise InputError(f"{open_ended[0]}: an interval needs a sweeper. Add hydra/sweeper=optuna.")
    requests = list(_each_value(overrides) if adaptive else jobs_of(overrides))
    jobs = [plan_job(number, *request, loader) for number, request in enumerate(requests)]
    if launcher == "basic" and not adaptive:
        # Hydra's basic launcher would compose each job twice more, which takes longer than a small job does.
        with sweep_shown(folder := create_sweep(jobs)):
            run_sweep(folder, jobs, loader)
        return
    extra = []
    if sweeper == "optuna":
        first = make_plan(*requests[0][:2], loader)
        extra = [f"hydra.sweeper.direction={'minimize' if first.minimises else 'maximize'}"]
        extra += ["hydra.sweeper.max_failure_rate=1", f"++hydra.sweeper.sampler.seed={first.config.seed}"]
    with sweep_shown(folder := create_sweep(jobs, adaptive=adaptive)), alive(folder):
        swept = [each for each in overrides if each.is_sweep]
        task = partial(_job, folder.path, swept, launcher, None if adaptive else jobs)
        call_hydra(task, arguments, [*extra, f"hydra.sweep.dir={spell(escape(str(folder.path)))}"])
        for pickle in folder.path.glob(".submitit/*/*.pkl"):  # the launcher's logs stay
            pickle.unlink()
        finish_sweep(folder, stored_jobs(folder))


def _each_value(overrides: Sequence[Override]) -> list[tuple[Tree, Tree, Tree]]:
    """A sweeper may combine values in any way, so check each key's choices or ends, one key at a time."""
    requests: list[tuple[Tree, Tree, Tree]] = []
    for varied in overrides:
        values = (varied.values[0], varied.values[-1]) if varied.call else varied.values
        requests += jobs_of(
            [replace(each, values=values if each is varied else each.values[:1]) for each in overrides]
        )
    return list({repr(request[2]): request for request in requests}.values())


def _job(
    folder: Path,
    overrides: list[Override],
    launcher: str,
    planned: list[Job] | None,
    study: Tree,
    changes: Tree,
) -> float:
    """One job, wherever Hydra's launcher runs it. It returns its headline number, for a sweeper."""
    about = HydraConfig.get()
    number = int(about.job.num)
    values = flatten(changes) | {"study": about.runtime.choices.get("study")}
    swept = planned[number].swept if planned else {each.name: values.get(each.key) for each in overrides}
    try:
        plan = (
            planned[number].plan(loader_of(folder))
            if planned
            else make_plan(study, changes, loader_of(folder))
        )
        # Under the joblib launcher the jobs themselves fill the cores.
        with Pool() if launcher == "joblib" else open_pool(plan.config) as pool:
            job = run_job(plan, folder / str(number), swept, pool, of=len(planned) if planned else None)
        if job.record["status"] != "complete":
            raise RunError(job.record["error"])
    except (InputError, RunError) as error:
        print(f"Job {number} failed: {error}", file=sys.stderr)
        if planned:  # the basic sweeper would stop at an exception
            return float("nan")
        raise
    return _objective(plan, load_result(job, with_tables=False).headlines, swept)


def _objective(plan: Plan, headlines: Sequence[Headline], swept: Tree) -> float:
    """The best headline number among the models whose parameters are swept, or else among all."""
    tuned = [each for each in headlines if any(key.startswith(f"models.{each.model}.") for key in swept)]
    values = [each.value for each in tuned or headlines if each.value is not None]
    return (min if plan.minimises else max)(values, default=float("nan"))
