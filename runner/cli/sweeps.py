"""`-m`: check every job, then run them here, or through one of Hydra's launchers or sweepers."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from ..config.jobs import Jobs
from ..config.overrides import Override, spell
from ..config.tree import Tree, escape
from ..errors import InputError, RunError, notify
from ..parallel.pool import Pool
from ..runs.execute import alive, open_pool
from ..runs.loader import Loader
from ..runs.plan import Plan, make_plan
from ..runs.sweep import Job, create_sweep, finish_sweep, plan_job, run_job, run_sweep, stored_jobs
from ..store.folder import Folder
from ..store.result import Headline, load_result
from .arguments import Arguments
from .hydra_call import call_hydra, compose_hydra, hydra_overrides
from .terminal import sweep_shown


def sweep(arguments: Arguments) -> None:
    asked, loader = Jobs(arguments.overrides), Loader()
    settings = hydra_overrides(arguments, asked.first().study)
    hydra = compose_hydra(settings) if settings else None
    if hydra is not None and not _is(hydra.sweeper, "Basic"):
        _search(asked, loader, hydra, settings)
        return
    if open_ended := [each.name for each in asked.overrides if each.call == "interval"]:
        raise InputError(f"{open_ended[0]}: an interval needs a sweeper. Add hydra/sweeper=optuna.")
    jobs = [plan_job(number, job, loader) for number, job in enumerate(asked)]
    with sweep_shown(folder := create_sweep(jobs)):
        if hydra is None or _is(hydra.launcher, "Basic"):
            run_sweep(folder, jobs, loader)  # which shares data, fits and cores as no launcher can
        else:
            _launch(
                folder, partial(_planned_job, folder, jobs, loader), [*settings, f"+job=range({len(jobs)})"]
            )


def _search(asked: Jobs, loader: Loader, hydra: DictConfig, settings: list[str]) -> None:
    """A sweeper chooses the jobs as it goes."""
    swept = [each for each in asked.overrides if each.is_sweep]
    jobs = [plan_job(0, asked.job(values), loader) for values in _each_value(asked)]
    if _is(hydra.sweeper, "Optuna"):
        settings = [*_optuna_settings(hydra.sweeper, jobs[0].plan(loader)), *settings]
        swept = [_for_optuna(each, grid=_is(hydra.sweeper.sampler, "Grid")) for each in swept]
    space = [f"++{_hydra_key(each)}={each.text if each.call else _choices(each)}" for each in swept]
    with sweep_shown(folder := create_sweep(jobs, adaptive=True)):
        _launch(folder, partial(_chosen_job, folder, asked, loader), [*settings, *space])


def _launch(folder: Folder, task: Callable[[DictConfig], float], overrides: list[str]) -> None:
    with alive(folder):
        call_hydra(task, ["-m", *overrides, f"hydra.sweep.dir={spell(escape(str(folder.path)))}"])
        for pickle in folder.path.glob(".submitit/*/*.pkl"):  # the launcher's logs stay
            pickle.unlink()
        finish_sweep(folder, stored_jobs(folder))


def _is(plugin: DictConfig | None, kind: str) -> bool:
    """By its class, since a user's own file may give a launcher or a sweeper another name."""
    return plugin is not None and plugin["_target_"].rpartition(".")[2].startswith(kind)


def _each_value(asked: Jobs) -> list[Tree]:
    """A sweeper may combine values in any way, so check each key's choices or ends, one key at a time."""
    first = asked.first_values()
    varied = [
        first | {each.key: value}
        for each in asked.overrides
        for value in (each.values[1:][-1:] if each.call else each.values[1:])
    ]
    return [first, *varied]


def _optuna_settings(sweeper: DictConfig, plan: Plan) -> list[str]:
    settings = [f"hydra.sweeper.direction={'minimize' if plan.minimises else 'maximize'}"]
    if sweeper.sampler is not None and "seed" in sweeper.sampler:
        settings.append(f"hydra.sweeper.sampler.seed={plan.config.seed}")
    else:
        random.seed(plan.config.seed)  # the grid sampler takes no seed, and draws its order from here
    return [*settings, "hydra.sweeper.max_failure_rate=1"]


def _for_optuna(override: Override, *, grid: bool) -> Override:
    """A range stops short of its end, as in any sweep. Optuna would include it, except in a grid."""
    values = sorted(override.values) if override.call else []
    if grid and override.call == "interval":
        raise InputError(f"{override.name}: a grid needs its values listed, as in 0.1,1,10 or range(1,5).")
    if override.call != "range":
        return override
    if grid or len(values) == 1:
        return replace(override, call=None)
    return replace(override, text=f"range({values[0]},{values[-1]},{round(values[1] - values[0], 12)})")


def _choices(override: Override) -> str:
    return f"choice({','.join(spell(escape(value)) for value in override.values)})"


def _hydra_key(override: Override) -> str:
    return "study_file" if override.key == "study" else override.key  # `study` is a group of Hydra's


def _planned_job(sweep: Folder, jobs: list[Job], loader: Loader, composed: DictConfig) -> float:
    """One job, wherever Hydra's launcher runs it."""
    job = jobs[composed.job]
    try:
        _run(job.plan(loader), sweep.job(job.number), job.swept, of=len(jobs))
    except (InputError, RunError) as error:  # raised, it would stop the other jobs
        notify(f"Job {job.number} failed: {error}")
    return 0


def _chosen_job(sweep: Folder, asked: Jobs, loader: Loader, composed: DictConfig) -> float:
    """One job that a sweeper chose. It returns its headline number."""
    chosen = {each.key: _selected(composed, _hydra_key(each)) for each in asked.overrides if each.is_sweep}
    job, number = asked.job(asked.first_values() | chosen), int(HydraConfig.get().job.num)
    try:
        plan = make_plan(job.study, job.changes, loader)
        folder = _run(plan, sweep.job(number), job.swept, of=None)
    except (InputError, RunError) as error:
        notify(f"Job {number} failed: {error}")
        raise
    return _objective(plan, load_result(folder, with_tables=False).headlines, job.swept)


def _selected(composed: DictConfig, key: str) -> object:
    value = OmegaConf.select(composed, key)
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def _run(plan: Plan, folder: Folder, swept: Tree, *, of: int | None) -> Folder:
    # Under the joblib launcher the jobs themselves fill the cores.
    with Pool() if _is(HydraConfig.get().launcher, "Joblib") else open_pool(plan.config) as pool:
        run_job(plan, folder, swept, pool, of=of)
    if folder.record["status"] != "complete":
        raise RunError(folder.record["error"])
    return folder


def _objective(plan: Plan, headlines: Sequence[Headline], swept: Tree) -> float:
    """The best headline number among the models whose parameters are swept, or else among all."""
    tuned = [each for each in headlines if any(key.startswith(f"models.{each.model}.") for key in swept)]
    values = [each.value for each in tuned or headlines if each.value is not None]
    return (min if plan.minimises else max)(values, default=float("nan"))
