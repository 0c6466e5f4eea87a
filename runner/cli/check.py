"""`errbar check`: everything that a run does before its work starts."""

from dataclasses import replace
from functools import cache

from ..config.jobs import Jobs
from ..data.describe import describe
from ..experiment.registry import announcing_imports
from ..runs.expectation import expected_time
from ..runs.loader import Loader
from ..runs.plan import Plan, make_plan
from .arguments import parse_arguments


def check(args: list[str]) -> int:
    loader, readings, plans = Loader(), [], []
    say_import = cache(lambda code: print(f"Importing {code}, which runs its Python code."))
    for job in Jobs(parse_arguments(args).overrides):
        with announcing_imports(say_import):
            plan = make_plan(job.study, job.changes, loader)
        if plan.data:
            readings.append(f"{describe(plan.data).rstrip()}\n\n{plan.summary()}\n")
        plans.append(replace(plan, data=None))
    for reading in dict.fromkeys(readings):
        print(reading)
    print(*filter(None, [_work(plans), expected_time(plans), "Nothing was run."]))
    return 0


def _work(plans: list[Plan]) -> str:
    names = dict.fromkeys(map(_name, plans))
    fits = [plan.fits for plan in plans]
    count = "an unknown number of" if None in fits else f"{sum(filter(None, fits)):,}"
    jobs = f" in {len(plans):,} jobs" if len(plans) > 1 else ""
    return f"{'; '.join(names)}: {count} fits{jobs}."


def _name(plan: Plan) -> str:
    labels = ", ".join(model.label for model in plan.models)
    return f"{plan.experiment.name} with {labels}" if labels else plan.experiment.name
