"""The difference between two runs' headline numbers, where they were measured on the same splits."""

from typing import Any

from ..metrics import METRICS, Metric
from .evidence import Evidence
from .interval import Interval
from .procedure import expected_difference


def record(evidence: Evidence, metric: Metric, rows: str) -> dict[str, Any]:
    """What a run stores with a headline. `rows` is a digest of the held-out rows and their labels."""
    return {"metric": metric.name, "rows": rows, "evidence": evidence.record()}


def difference(a: dict[str, Any] | None, b: dict[str, Any] | None, level: float) -> Interval | None:
    """The gain of `a` over `b`, signed so that more is better. None unless they were tested alike."""
    if not a or not b or (a["metric"], a["rows"]) != (b["metric"], b["rows"]) or a["metric"] not in METRICS:
        return None
    first, second = Evidence.of(a["evidence"]), Evidence.of(b["evidence"])
    if (first.sketches.shape, first.halves.shape) != (second.sketches.shape, second.halves.shape):
        return None
    return expected_difference(first - second, METRICS[a["metric"]], level)
