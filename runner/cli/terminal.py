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
from ..report.opening import who_says
from ..report.wording import listed
from ..runs.run import Run
from ..store.folder import Folder
from ..store.result import Result
from .columns import aligned, printable

MAX_ROWS, MAX_ANSWERS = 40, 12


def show_run(run: Run) -> None:
    result = run.result
    for finding, where in _findings(run):
        notify(_wrapped(f"{finding.severity.capitalize()}{where}: {finding.text}", sys.stderr))
    if questions := result.facts.get("questions") if run.folder.is_sweep else None:
        for each in questions:
            _say(each["heading"])
            _say(each["decision"], indent="  ")
    else:
        _show_answers(result)
    if summaries := list(filter(None, (each.answers["facts"].get("summary") for each in _complete(run)))):
        print()
        for summary in list(dict.fromkeys(summaries))[:MAX_ANSWERS]:
            _say(summary)
    for name in _main_tables(run):
        print()
        _show_table(result.tables[name])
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


def _show_answers(result: Result) -> None:
    if result.decision:
        _say(result.decision)
        print()
    _say(result.question)
    for each in result.answers[:MAX_ANSWERS]:
        verdict = f"{each.answer.capitalize()}. " if each.answer else ""
        about = each.about if each.about.endswith("?") else f"{each.about}:"
        _say(f"{about} {verdict}{each.text}", indent="  ")
    if len(result.answers) > MAX_ANSWERS:
        _say(f"and {len(result.answers) - MAX_ANSWERS:,} more answers", indent="  ")


def _main_tables(run: Run) -> list[str]:
    """The first table, and with it the scores of a run, or the jobs of a sweep."""
    wanted = ("sweep",) if run.folder.is_sweep else ("scores", "metrics")
    return [name for position, name in enumerate(run.tables) if position == 0 or name in wanted]


def _show_table(table: pd.DataFrame) -> None:
    rows = [list(map(str, table.columns)), *table_text.cells(table.head(MAX_ROWS))]
    print(aligned([[printable(cell) for cell in row] for row in rows], table_text.is_numeric(table)))
    if len(table) > MAX_ROWS:
        print(f"and {len(table) - MAX_ROWS:,} more rows")


def _complete(run: Run) -> Sequence[Run]:
    return [job for job in run.jobs if job.record["status"] == "complete"] if run.folder.is_sweep else [run]


def _findings(run: Run) -> list[tuple[Finding, str]]:
    """Each finding, warnings first, and the jobs that have it where not all do."""
    if not run.folder.is_sweep:
        return [(finding, "") for finding in run.result.findings]
    jobs = _complete(run)
    found = who_says({job.path.name: [Finding(**each) for each in job.answers["findings"]] for job in jobs})
    first = sorted(found, key=lambda finding: finding.severity != "warning")[:MAX_ANSWERS]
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
