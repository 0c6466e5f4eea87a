"""Cut a stage into batches. The cuts depend on the work alone, never on the cores or the clock."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..data.dataset import Dataset
from ..data.draws import Draw
from ..data.splits import Split, split_sizes
from ..models.model import Model

SMALLEST_SECONDS, BATCH_SECONDS = 0.02, 0.2

_TEST_ROW = 1e-8


@dataclass(frozen=True, slots=True)
class Cut:
    #: Positions. Models that share work stay together.
    models: list[int]
    draws: slice
    seconds: float


def cut(data: Dataset, models: Sequence[Model], draws: Sequence[Draw]) -> list[Cut]:
    """Runs of draws with all models; a draw that fills several batches has its models dealt among them."""
    from .. import engines

    everyone, groups = list(range(len(models))), engines.families(models, data, ())
    costs = []
    for model in models:
        fixed = engines.seconds(model, data, 0)
        costs.append((model.fits * fixed, model.fits * (engines.seconds(model, data, 1) - fixed)))
    fixed, per_row = (sum(part) for part in zip(*costs, strict=True))
    train, test = split_sizes(data)
    rows_per_size = len(data.pool) / data.size_of(data.pool)
    sizes = [
        len(draw.split.train)
        if draw.size is None and isinstance(draw.split, Split)
        else (draw.size or train) * rows_per_size
        for draw in draws
    ]
    fixed += len(models) * _TEST_ROW * test * rows_per_size
    # A small stage is still cut several times, in case its models are far slower than these guesses.
    limit = min(max((fixed * len(draws) + per_row * sum(sizes)) / 24, SMALLEST_SECONDS), BATCH_SECONDS)
    cuts, start, load = [], 0, 0.0
    for j, rows in enumerate(sizes):
        seconds = fixed + per_row * rows
        if seconds > 2 * limit and len(models) > 1:
            if start < j:
                cuts.append(Cut(everyone, slice(start, j), load))
            cuts += _share([a + b * rows for a, b in costs], groups, j, len(draws), limit)
            start, load = j + 1, 0.0
            continue
        load += seconds
        if load >= limit or j == len(draws) - 1:
            cuts.append(Cut(everyone, slice(start, j + 1), load))
            start, load = j + 1, 0.0
    return cuts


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
