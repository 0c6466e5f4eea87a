"""What the runner notices while an experiment works, and adds to its result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.splits import Split
from ..read.finding import Finding
from ..report.wording import number
from ..stats.metrics import Metric

if TYPE_CHECKING:
    from ..evaluation.evaluation import Evaluation

METRICS_CAPTION = "Each score in more metrics, from the same fits, with its interval."
#: A holdout is uneven when a count misses its share by this part, and by more than two rows.
_UNEVEN = 0.2


class Remarks:
    def __init__(self) -> None:
        self._failures: Counter[tuple[str, str]] = Counter()
        self._seen: dict[str, tuple[float, float]] = {}
        self._metrics: list[tuple[str, str, float, float, float]] = []
        self._holdout: list[Finding] = []

    def on_evaluation(self, found: "Evaluation", metrics: Sequence[Metric]) -> None:
        for (i, _), reason in found.failures.items():
            self.on_failures(found.labels[i], [reason])
        for i, label in enumerate(found.labels):
            if np.isfinite(with_seen := found.with_seen(i)):
                self.on_seen(label, found.score(i).estimate, with_seen)
            for metric in metrics:
                score = found.score(i, metric=metric)
                self._metrics.append((label, metric.name, score.estimate, score.low, score.high))

    def on_failures(self, label: str, reasons: Iterable[str]) -> None:
        self._failures.update((label, reason.rstrip(".")) for reason in reasons)

    def on_seen(self, label: str, score: float, with_seen: float) -> None:
        """What a model scores once the test rows that training also holds are counted too."""
        self._seen.setdefault(label, (score, with_seen))

    def on_holdout(self, data: Dataset, split: Split) -> None:
        if data.test is not None or data.clusters is None:
            return
        counts = [("rows", len(split.test), len(data.pool))]
        for code, label in enumerate(data.classes if data.stratify else ()):
            tested, total = (int(np.sum(data.y[rows] == code)) for rows in (split.test, data.pool))
            counts.append((f"rows of '{label}'", tested, total))
        for what, tested, total in counts:
            if abs(tested - (promised := data.test_size * total)) > max(_UNEVEN * promised, 2):
                whole = "groups" if data.group else "sets of identical rows"
                text = (
                    f"The test set holds {tested:,} of the {total:,} {what} and not about {promised:,.0f}, "
                    f"because {whole} stay whole and these are too large or too few to divide that way."
                )
                self._holdout = [Finding("uneven_holdout", text)]
                return

    def tables(self) -> dict[str, pd.DataFrame]:
        table = pd.DataFrame(self._metrics, columns=["model", "metric", "score", "low", "high"])
        return {"metrics": table} if self._metrics else {}

    def findings(self, data: Dataset | None) -> list[Finding]:
        found = self._holdout + [
            Finding("failed_draws", f"{label}: {count:,} of its fits failed and are left out: {reason}.")
            for (label, reason), count in sorted(self._failures.items())[:10]
        ]
        if self._seen and data is not None:
            scores = "; ".join(
                f"{k} {number(b)} in place of {number(a)}" for k, (a, b) in [*self._seen.items()][:4]
            )
            text = f"Counting the {len(data.seen_test):,} test rows that training has seen would give"
            found.append(Finding("score_with_seen", f"{text} these scores: {scores}."))
        return found
