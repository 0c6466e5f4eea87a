"""sweep.csv: a row for each job and model."""

from typing import Any

import pandas as pd

from .config.tree import Tree
from .data.dataset import Finding
from .store.folder import Folder
from .store.result import Answer, Result, load_result

_METHOD = (
    "Each job is a whole run with its own numbered folder. The best of many jobs owes some of its lead to "
    "luck, and the intervals here do not allow for that choice; the grid_search experiment does."
)


def job_label(swept: Tree) -> str:
    return " ".join(f"{key}={_cell(value)}" for key, value in swept.items())


def sweep_result(folder: Folder, swept: dict[int, Tree]) -> Result:
    rows, answers, failures, questions = [], [], [], []
    for number, values in swept.items():
        job = Folder(folder.path / str(number))
        status = job.status if (job.path / "run.json").exists() else "interrupted"
        row = {"job": number} | {key: _cell(value) for key, value in values.items()} | {"status": status}
        if status != "complete":
            reason = job.record.get("error") if status == "failed" else "it did not finish"
            failures.append(Finding("failed_job", f"Job {number} ({job_label(values)}): {reason}", "warning"))
            rows.append(row)
            continue
        result = load_result(job, with_tables=False)
        verdicts = {each.about: each.answer for each in result.answers}
        rows += [
            row
            | {"model": h.model, "headline": h.name, "value": h.value, "low": h.low, "high": h.high}
            | {"answer": verdicts.get(h.model)}
            for h in result.headlines
        ] or [row]
        questions.append(result.question)
        answers += [
            Answer(f"{job_label(values)}: {each.about}", each.answer, each.text) for each in result.answers
        ]
    keys = list(next(iter(swept.values()), {}))
    columns = ["job", *keys, "status", "model", "headline", "value", "low", "high", "answer"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("value", "low", "high"), float))
    distinct = list(dict.fromkeys(questions))
    return Result(
        question=distinct[0]
        if len(distinct) == 1
        else f"{len(distinct)} questions, answered"
        if distinct
        else "Sweep",
        answers=answers,
        tables={"sweep": table},
        method=_METHOD,
        findings=failures,
        captions={"sweep": "Each job's headline number for each model."},
        facts={"keys": keys, "labels": {str(number): job_label(values) for number, values in swept.items()}},
    )


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return f"[{','.join(str(_cell(each)) for each in value)}]"
    return "null" if value is None else str(value) if isinstance(value, dict | bool) else value
