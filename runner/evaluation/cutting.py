"""Cut a stage into batches. The cuts depend on the work alone, never on the cores or the clock."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from .. import engines
from ..data.dataset import Dataset
from ..data.splits import Split
from ..engines.fitted import Needs
from ..models.model import Model
from .baseline import learns
from .design import Design
from .procedure import Procedure

SMALLEST_SECONDS, BATCH_SECONDS = 0.02, 0.2
#: Guesses at the seconds to score a test row, and at those of a procedure that names no model.
_TEST_ROW, _UNKNOWN = 2e-8, 0.01


@dataclass(frozen=True, slots=True)
class Cut:
    #: Positions. Procedures that share work stay together.
    procedures: list[int]
    draws: slice
    seconds: float


def run_together(procedures: Sequence[Model | Procedure], data: Dataset, needs: Needs) -> list[list[int]]:
    """The positions of those that share work on one sample, grouped, in the order to run them in."""
    models = {i: each for i, each in enumerate(procedures) if isinstance(each, Model) and learns(each)}
    positions = list(models)
    groups = [
        [positions[i] for i in family] for family in engines.families(list(models.values()), data, needs)
    ]
    others: dict[object, list[int]] = {}
    for i, each in enumerate(procedures):
        if i not in models:
            others.setdefault(model_of(each) or i, []).append(i)
    return groups + list(others.values())


def model_of(procedure: Model | Procedure) -> Model | None:
    return procedure if isinstance(procedure, Model) else procedure.model


def fits_of(procedure: Model | Procedure) -> float:
    """On one draw."""
    model = model_of(procedure)
    each = 1 if model is None else model.fits if learns(model) else 0
    return each * procedure.fits if isinstance(procedure, Procedure) else each


def training_rows(data: Dataset, design: Design) -> list[int]:
    """About how many each draw has."""
    rows_each, sizes = len(data.pool) / data.size_of(data.pool), [0] * len(design.draws)
    for which in design.passes:
        for j in which.draws:
            draw = design.draws[j]
            if draw.size is None and isinstance(draw.split, Split):
                sizes[j] = len(draw.split.train)
            else:
                sizes[j] = round((draw.size or design.pool / (2 if which.on_half else 1)) * rows_each)
    return sizes


def total_seconds(data: Dataset, procedures: Sequence[Model | Procedure], design: Design) -> float:
    counts = Counter(training_rows(data, design))
    return sum(n * sum(_costs(data, procedures, design, rows)) for rows, n in counts.items())


def _costs(data: Dataset, procedures: Sequence[Model | Procedure], design: Design, rows: int) -> list[float]:
    """The seconds of each procedure on one draw of this many rows."""
    scoring = _TEST_ROW * design.test * len(data.pool) / data.size_of(data.pool)
    return [scoring + fits_of(each) * _fit_seconds(model_of(each), data, rows) for each in procedures]


def cut(data: Dataset, procedures: Sequence[Model | Procedure], design: Design, needs: Needs) -> list[Cut]:
    """Runs of draws with all procedures; a draw that fills several batches has them dealt among those."""
    everyone, groups = list(range(len(procedures))), run_together(procedures, data, needs)
    costs = cache(partial(_costs, data, procedures, design))
    sizes = training_rows(data, design)
    totals = {rows: sum(costs(rows)) for rows in set(sizes)}
    # A small stage is still cut several times, in case its models are far slower than these guesses.
    limit = min(max(sum(totals[rows] for rows in sizes) / 24, SMALLEST_SECONDS), BATCH_SECONDS)
    cuts, start, load = [], 0, 0.0
    for j, rows in enumerate(sizes):
        if totals[rows] > 2 * limit and len(groups) > 1:
            if start < j:
                cuts.append(Cut(everyone, slice(start, j), load))
            cuts += _share(costs(rows), groups, j, len(sizes), limit)
            start, load = j + 1, 0.0
            continue
        load += totals[rows]
        if load >= limit or j == len(sizes) - 1:
            cuts.append(Cut(everyone, slice(start, j + 1), load))
            start, load = j + 1, 0.0
    return cuts


def _fit_seconds(model: Model | None, data: Dataset, rows: int) -> float:
    return _UNKNOWN if model is None or not learns(model) else engines.seconds(model, data, rows)


def _share(
    seconds: list[float], groups: list[list[int]], draw: int, n_draws: int, least: float
) -> Iterator[Cut]:
    """Models of one draw share its preprocessing, so they part only as far as keeping cores busy needs."""
    limit = max(least, sum(seconds) / math.ceil(64 / n_draws))
    members: list[int] = []
    load = 0.0
    for group in groups:
        members, load = members + group, load + sum(seconds[i] for i in group)
        if load >= limit or group is groups[-1]:
            yield Cut(members, slice(draw, draw + 1), load)
            members, load = [], 0.0
