"""How long planned work should take."""

from collections.abc import Sequence

from ..errors import notify
from ..parallel.pool import cores
from ..parallel.progress import roughly
from ..read.words import counted
from .plan import Plan

#: Work that is expected to take this long says so as it starts.
LONG_SECONDS = 10.0


def expected_time(plans: Sequence[Plan]) -> str | None:
    """A sentence, unless an experiment does not say what it will do."""
    if not all(plan.seconds for plan in plans):
        return None
    used = max(map(_cores, plans))
    return f"The fits should take {roughly(_seconds(plans))} on {counted(used, 'core')}."


def announce(plans: Sequence[Plan]) -> None:
    if _seconds(plans) >= LONG_SECONDS and (sentence := expected_time(plans)):
        notify(sentence)


def _seconds(plans: Sequence[Plan]) -> float:
    return sum(plan.seconds / _cores(plan) for plan in plans)


def _cores(plan: Plan) -> int:
    """A cluster's size is not known beforehand, so its time is given for one core."""
    return (
        1 if plan.config.backend == "dask" else min(cores(plan.config.n_jobs), cores(-1), plan.fits or 1024)
    )
