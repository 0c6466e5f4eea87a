"""What a run prints: findings on stderr; the decision, answers, main tables and page's path on stdout."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import pandas as pd

from ..errors import RunError, notify
from ..read.finding import Finding
from ..report import table_text
from ..report.opening import summaries, who_says
from ..report.wording import listed
from ..runs.run import Run
from ..store.folder import Folder
from ..store.result import Answer, Result, load_result
from .text import aligned, printable

MAX_ROWS, MAX_ANSWERS = 40, 12


def show_run(run: Run) -> None:
    result, jobs = run.result, _complete(run)
    for finding, where in _findings(jobs):
        notify(_wrapped(f"{finding.severity.capitalize()}{where}: {finding.text}", sys.stderr))
    if result.decision:
        for line in result.decision.splitlines():
            _say(line)
        print()
    questions = result.facts.get("questions", []) if run.folder.is_sweep else []
    for position, each in enumerate(questions):
        if position:
            print()
        _show_answers(each["heading"], jobs[str(each["job"])].answers)
    if not questions:
        _show_answers(result.question, result.answers)
    if lines := summaries(list(jobs.values()))[:MAX_ANSWERS]:
        print()
        for line in lines:
            _say(line)
    for name in _main_tables(run):
        print()
        _show_table(table_text.filled(result.tables[name]))
    print(
        f"\nReport: {run.path / 'report.html'}"
        if run.folder.has("report.html")
        else f"\nRun folder: {run.path}"
    )


@contextmanager
def sweep_shown(folder: Folder) -> Iterator[None]:
    """Show a sweep when it ends, also when some of its jobs have failed."""
    try:
        yield
    except RunError:
        if folder.has("answers.json"):
            show_run(Run(folder))
        raise
    show_run(Run(folder))


def _show_answers(heading: str, answers: Sequence[Answer]) -> None:
    _say(heading)
    for each in answers[:MAX_ANSWERS]:
        verdict = f"{each.answer.capitalize()}. " if each.answer else ""
        about = each.about if each.about.endswith("?") else f"{each.about}:"
        _say(f"{about} {verdict}{each.text}", indent="  ")
    if len(answers) > MAX_ANSWERS:
        _say(f"and {len(answers) - MAX_ANSWERS:,} more answers", indent="  ")


def _main_tables(run: Run) -> list[str]:
    """The first table, and with it the scores of a run, or the jobs of a sweep."""
    wanted = ("sweep",) if run.folder.is_sweep else ("scores", "metrics")
    return [name for position, name in enumerate(run.tables) if position == 0 or name in wanted]


def _show_table(table: pd.DataFrame) -> None:
    rows = [list(map(str, table.columns)), *table_text.cells(table.head(MAX_ROWS))]
    print(aligned([[printable(cell) for cell in row] for row in rows], table_text.is_numeric(table)))
    if len(table) > MAX_ROWS:
        print(f"and {len(table) - MAX_ROWS:,} more rows")


def _complete(run: Run) -> dict[str, Result]:
    """The results of a sweep's finished jobs, by their numbers. A run is like a sweep of one."""
    if not run.folder.is_sweep:
        return {"": run.result}
    done = [job for job in run.folder.jobs() if job.record["status"] == "complete"]
    return {job.path.name: load_result(job, with_tables=False) for job in done}


def _findings(jobs: dict[str, Result]) -> list[tuple[Finding, str]]:
    """Each finding, warnings first, and the jobs that have it where not all do."""
    found = who_says({number: result.findings for number, result in jobs.items()})
    first = sorted(found, key=lambda finding: finding.severity != "warning")[
        : MAX_ANSWERS if len(jobs) > 1 else None
    ]
    return [
        (each, f" (job{'s' if found[each][1:] else ''} {listed(found[each])})" if found[each] else "")
        for each in first
    ]


def _say(text: str, indent: str = "") -> None:
    print(_wrapped(text, sys.stdout, indent))


def _wrapped(text: str, file: TextIO | None, indent: str = "") -> str:
    line = indent + printable(text)
    if file is None or file.closed or not file.isatty():
        return line
    return textwrap.fill(line, min(shutil.get_terminal_size().columns, 110), subsequent_indent=indent * 2)
