"""`errbar check`: everything that a run does before its work starts."""

from functools import cache

from ..config.jobs import Jobs
from ..data.describe import describe
from ..experiment.registry import announcing_imports
from ..runs.plan import Loader, make_plan
from .arguments import parse_arguments


def check(args: list[str]) -> int:
    loader, readings, fits, names = Loader(), [], [], []
    announce = cache(lambda code: print(f"Importing {code}, which runs its Python code."))
    for study, changes, _ in Jobs(parse_arguments(args).overrides):
        with announcing_imports(announce):
            plan = make_plan(study, changes, loader)
        if plan.data:
            readings.append(f"{describe(plan.data).rstrip()}\n\n{plan.summary()}\n")
        models = f" with {', '.join(model.label for model in plan.models)}" if plan.models else ""
        names.append(plan.experiment.name + models)
        fits.append(plan.fits)
    for reading in dict.fromkeys(readings):
        print(reading)
    jobs = f" in {len(fits):,} jobs" if len(fits) > 1 else ""
    count = "an unknown number of" if None in fits else f"{sum(filter(None, fits)):,}"
    print(f"{'; '.join(dict.fromkeys(names))}: {count} fits{jobs}. Nothing was run.")
    return 0
