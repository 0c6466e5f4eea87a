"""Run an evaluation as a stage: cut it into batches, and gather their records."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .. import engines
from ..data.dataset import Dataset, Rows
from ..data.splits import Split
from ..evaluation.baseline import learns
from ..evaluation.batch import Batch, run_draws
from ..evaluation.cutting import cut, model_of, training_rows
from ..evaluation.design import Design
from ..evaluation.evaluation import Evaluation
from ..evaluation.fitting import is_slow
from ..evaluation.ledger import Ledger
from ..evaluation.procedure import Procedure
from ..evaluation.reuse import Reuse, Store
from ..evaluation.scoring import Scoring
from ..evaluation.summary import Buckets
from ..models.model import Model
from ..stats.metrics import Metric
from .stages import Stages

if TYPE_CHECKING:
    from .context import Context


def evaluate(
    context: "Context",
    stages: Stages,
    store: Store | None,
    stage: str,
    procedures: list[Model | Procedure],
    design: Design,
    metrics: Sequence[Metric],
    keep: Collection[str] | bool,
) -> tuple[Evaluation, np.ndarray]:
    """The evaluation, and a checksum of each draw's rows."""
    data, tested = context.data, _tested(context.data, design)
    models = [model for each in procedures if (model := model_of(each)) and learns(model)]
    if not keep and design.is_one_fit:
        keep = [metrics[0].needs]
    largest = max(training_rows(data, design))
    worth_keeping = len(models) < len(procedures) or any(is_slow(each, data, largest, 0) for each in models)
    scoring = Scoring(
        tuple(metrics),
        context.metric,
        keep if isinstance(keep, bool) else frozenset(keep),
        Buckets.of(data, tested),
        Reuse(store, data) if store and worth_keeping else None,
    )
    cuts, ledger = (
        cut(data, procedures, design, scoring.needs),
        Ledger(data, len(procedures), design, scoring),
    )

    def batch(i: int) -> Batch:
        own, draws = cuts[i].procedures, range(len(design.draws))[cuts[i].draws]
        passes = [design.passes[ledger.pass_of[j]] for j in draws]
        return Batch([procedures[each] for each in own], design.draws[cuts[i].draws], passes)

    engines.prepare(models, data)
    for i, record in stages.run(
        stage, partial(run_draws, scoring), data, batch, [each.seconds for each in cuts]
    ):
        ledger.add(cuts[i], record)
    return Evaluation(procedures, ledger, tested, context.level), ledger.checksums


def _tested(data: Dataset, design: Design) -> Rows:
    """The rows that some draw holds out, in time order where there is one."""
    given = [draw.split for draw in design.draws[: design.repeats * len(design.sizes)]]
    tests = [split.test for split in dict.fromkeys(given) if isinstance(split, Split)]
    if not tests:
        return data.pool
    rows = np.concatenate(tests)
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
