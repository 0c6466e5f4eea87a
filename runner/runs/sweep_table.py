"""sweep.csv: a row for each job and model."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..config.tree import Tree
from ..read.finding import Finding
from ..report.wording import number
from ..store.folder import Folder
from ..store.result import Answer, Result, load_result

_METHOD = (
    "Each job is a whole run with its own numbered folder. The best of many jobs owes some of its lead to "
    "luck, and the intervals here do not allow for that choice; the grid_search experiment does."
)


def job_label(swept: Tree) -> str:
    return " ".join(f"{key}={_cell(value)}" for key, value in swept.items())


def sweep_result(folder: Folder, swept: dict[int, Tree]) -> Result:
    rows, answers, failures, questions = [], [], [], []
    for index, values in swept.items():
        job = Folder(folder.path / str(index))
        status = job.status if (job.path / "run.json").exists() else "interrupted"
        row = {"job": index} | {key: _cell(value) for key, value in values.items()} | {"status": status}
        if status != "complete":
            reason = job.record.get("error") if status == "failed" else "it did not finish"
            failures.append(Finding("failed_job", f"Job {index} ({job_label(values)}): {reason}", "warning"))
            rows.append(row)
            continue
        result = load_result(job, with_tables=False)
        rows += [
            row
            | {"model": h.model, "headline": h.name, "value": h.value, "low": h.low, "high": h.high}
            | {"answer": _verdict(result, h.model)}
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
        facts={"keys": keys, "labels": {str(index): job_label(values) for index, values in swept.items()}},
    )


def sweep_in_brief(sweep: Result) -> Result:
    """For the page, which is narrow: a status or headline that all rows share goes into the caption."""
    table = sweep.tables["sweep"]
    shared = [
        name for name in ("headline", "status") if table[name].notna().all() and table[name].nunique() == 1
    ]
    said = "".join(f" In every row the {name} is '{table[name].iloc[0]}'." for name in shared)
    return replace(
        sweep,
        tables={"sweep": table.drop(columns=shared)},
        captions={"sweep": sweep.captions["sweep"] + said},
    )


def sweep_ranges(sweep: Result) -> list[Answer]:
    """Many jobs at a glance: for each model, where its headline is lowest and highest, and its verdicts."""
    ranges = []
    for (model, name), rows in (
        sweep.tables["sweep"].dropna(subset="value").groupby(["model", "headline"], sort=False)
    ):
        ends = [rows.loc[position] for position in (rows["value"].idxmin(), rows["value"].idxmax())]
        low, high = (f"{number(end['value'])} ({sweep.facts['labels'][str(end['job'])]})" for end in ends)
        text = f"Over {len(rows):,} jobs, its {name} runs from {low} to {high}."
        if len(verdicts := rows["answer"].value_counts()):
            counts = ", ".join(f"{verdict} in {count:,}" for verdict, count in verdicts.items())
            text += f" The answer is {counts}."
        ranges.append(Answer(str(model), None, text if len(rows) > 1 else f"Its {name} is {low}."))
    return ranges


def _verdict(result: Result, model: str) -> str | None:
    """The model's own answer, or else those for the pairs that it leads."""
    given = {each.about: each.answer for each in result.answers}
    pairs = [
        f"{answer}{about.removeprefix(model)}"
        for about, answer in given.items()
        if about.startswith(f"{model} over ")
    ]
    return given.get(model) or "; ".join(pairs) or None


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return f"[{','.join(str(_cell(each)) for each in value)}]"
    return "null" if value is None else str(value) if isinstance(value, dict | bool) else value
