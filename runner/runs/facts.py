"""What a result says about its data and its metric, whichever experiment made it."""

from typing import Any

from ..experiment.context import Context
from ..models.describe import preparation
from ..read.words import counted
from ..report.opening import DOING_NOTHING
from ..report.wording import number
from .settle import TASK_NAME


def facts_of(context: Context) -> dict[str, Any]:
    data, metric = context.data, context.metric
    fitted = [model for model in context.models if model.kind != "given"]
    task = TASK_NAME[data.task] if data.task != "multiclass" else f"{len(data.classes)} classes"
    if data.positive is not None:
        task += f", positive '{data.positive}' ({data.y[data.pool].mean():.1%} of rows)"
    groups = f" in {data.size_of(data.pool):,} groups" if data.group else ""
    tested = "" if data.test is None else f" and {len(data.test):,} test rows"
    spare = f" {len(data.unlabelled):,} more rows have no label." if len(data.unlabelled) else ""
    used = counted(len(data.columns), "feature")
    if data.predictions:
        used = f"{counted(len(data.predictions), 'column')} of predictions"
    summary = (
        f"{data.name}: {len(data.pool):,} labelled rows{groups}{tested}, {used}.{spare} Target "
        f"'{data.target}': {task}.{DOING_NOTHING}{metric.label} {number(context.baseline)}."
    )
    return {
        "metric": metric.name,
        "metric_label": metric.label,
        "metric_meaning": metric.meaning,
        "baseline": context.baseline,
        "size_unit": data.size_unit,
        "task": data.task,
        "positive": data.positive,
        "summary": summary,
        "steps": [*data.steps, *preparation(fitted, data)],
    }
