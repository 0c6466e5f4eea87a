"""The scores of one stage, put together from its batches' records."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.draws import Draw
from ..models.model import Model
from ..stats.metrics import Prediction
from .cutting import Cut


class Evaluation:
    """Arrays have a row for each model and a column for each draw, and NaN where a draw failed."""

    def __init__(self, models: Sequence[Model], draws: Sequence[Draw]) -> None:
        self.models, self.draws = models, draws
        shape = (len(models), len(draws))
        self.scores = np.full(shape, np.nan)
        #: The score on the whole test file, with the rows that training also holds.
        self.with_seen = np.full(shape, np.nan)
        self.fit_time = np.full(shape, np.nan)
        self.score_time = np.full(shape, np.nan)
        #: The training rows of each draw.
        self.rows = np.zeros(len(draws), dtype=np.intp)
        self.checksums = np.zeros(len(draws), dtype=np.uint32)
        #: By (model, draw): what `keep` asked for, and why a draw failed.
        self.predictions: dict[tuple[int, int], Prediction] = {}
        self.sketches: dict[tuple[int, int], np.ndarray] = {}
        self.biases: dict[tuple[int, int], float] = {}
        self.failures: dict[tuple[int, int], str] = {}

    def add(self, cut: Cut, record: dict[str, Any]) -> None:
        for name in ("scores", "with_seen", "fit_time", "score_time"):
            getattr(self, name)[cut.models, cut.draws] = record[name]
        self.rows[cut.draws], self.checksums[cut.draws] = record["rows"], record["checksums"]
        model, draw = cut.models, cut.draws.start
        self.predictions |= {(model[i], draw + j): Prediction(**kept) for i, j, kept in record["predictions"]}
        for i, j, sketch, bias in record["sketches"]:
            self.sketches[model[i], draw + j], self.biases[model[i], draw + j] = sketch, bias
        self.failures |= {(model[i], draw + j): reason for i, j, reason in record["failures"]}
