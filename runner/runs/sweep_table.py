"""A sweep's result: sweep.csv, with a row for each job and model, and what the jobs together show."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..config.tree import Tree
from ..read.finding import Finding
from ..report.latex import LATEX_FILE, results_tex
from ..report.paths import PATH_SETTINGS, short_names
from ..store.folder import Folder
from ..store.result import Result, load_result, save_result
from .conclusions import conclude
from .conclusions.jobs import Finished

_METHOD = "Each job is a whole run of its own."


def job_label(swept: Tree) -> str:
    return " ".join(f"{key}={_cell(value)}" for key, value in swept.items())


def named_cells(swept: dict[int, Tree]) -> dict[int, Tree]:
    """Each job's swept values as text or numbers, with files by their names."""
    paths = (values.get(key) for values in swept.values() for key in PATH_SETTINGS)
    names = short_names(path for path in paths if isinstance(path, str))
    return {
        number: {
            key: names.get(_cell(v), _cell(v)) if key in PATH_SETTINGS else _cell(v) for key, v in own.items()
        }
        for number, own in swept.items()
    }


def save_sweep(folder: Folder, swept: dict[int, Tree]) -> Result:
    """Store the result of the jobs with these swept values. Its findings are the jobs that failed."""
    result = sweep_result(folder, swept)
    folder.update(tables=save_result(folder, result))
    if "ranking" in result.tables:
        folder.write(LATEX_FILE, results_tex(result))
    return result


def sweep_result(folder: Folder, swept: dict[int, Tree]) -> Result:
    rows, finished, failures, named = [], [], [], named_cells(swept)
    for number, values in swept.items():
        job = folder.job(number)
        status = job.status if job.has("run.json") else "interrupted"
        row = {"job": number} | {key: _cell(value) for key, value in values.items()} | {"status": status}
        if status != "complete":
            reason = job.record.get("error") if status == "failed" else "it did not finish"
            failures.append(Finding("failed_job", f"Job {number} ({job_label(values)}): {reason}", "warning"))
            rows.append(row)
            continue
        result = load_result(job, with_tables=False)
        finished.append(Finished(number, named[number], result, job.read_config()))
        rows += [
            row
            | {"model": h.model, "headline": h.name, "value": h.value, "low": h.low, "high": h.high}
            | {"answer": _verdict(result, h.model)}
            for h in result.headlines
        ] or [row]
    keys = list(next(iter(swept.values()), {}))
    columns = ["job", *keys, "status", "model", "headline", "value", "low", "high", "answer"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("value", "low", "high"), float))
    found = conclude(finished)
    missing = f"{len(failures):,} of {len(swept):,} jobs did not finish." if failures else ""
    return replace(
        found,
        decision=f"{found.decision} {missing}".strip(),
        tables=found.tables | {"sweep": table},
        method=f"{_METHOD} {found.method}".strip(),
        findings=failures,
        captions=found.captions | {"sweep": "Each job's headline number for each model."},
        facts=found.facts | {"keys": keys},
    )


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
