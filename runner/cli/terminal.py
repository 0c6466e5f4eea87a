"""What a run prints: findings on stderr; the answer, the main table and the report's path on stdout."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import RunError
from ..read.finding import Finding
from ..report import table_text
from ..runs.reporting import DETAILED_JOBS
from ..runs.sweep_table import sweep_ranges
from ..store.folder import Folder
from ..store.run import Run
from .columns import aligned

MAX_ROWS, MAX_ANSWERS = 40, 12


def show_run(run: Run) -> None:
    result = run.result
    for finding in result.findings if not run.folder.is_sweep else _sweep_findings(run):
        _say(f"{finding.severity.capitalize()}: {finding.text}", notice=True)
    _say(result.question)
    answers = sweep_ranges(result) if len(run.jobs) > DETAILED_JOBS else result.answers
    for each in answers[:MAX_ANSWERS]:
        verdict = f"{each.answer.capitalize()}. " if each.answer else ""
        _say(f"{each.about}: {verdict}{each.text}", indent="  ")
    if len(answers) > MAX_ANSWERS:
        _say(f"and {len(answers) - MAX_ANSWERS:,} more answers", indent="  ")
    for summary in dict.fromkeys(each.answers["facts"].get("summary") for each in _complete(run)):
        if summary:
            print()
            _say(summary)
    for table in list(result.tables.values())[:1]:
        print()
        rows = [list(map(str, table.columns)), *table_text.cells(table.head(MAX_ROWS))]
        print(aligned([[_printable(cell) for cell in row] for row in rows], table_text.is_numeric(table)))
        if len(table) > MAX_ROWS:
            print(f"and {len(table) - MAX_ROWS:,} more rows")
    report = run.path / "report.html"
    print(f"\nReport: {report}" if report.exists() else f"\nRun folder: {run.path}")


@contextmanager
def sweep_shown(folder: Folder) -> Iterator[None]:
    """Show a sweep when it ends, also when some of its jobs have failed."""
    try:
        yield
    except RunError:
        if (folder.path / "answers.json").exists():
            show_run(Run(folder))
        raise
    show_run(Run(folder))


def _complete(run: Run) -> Sequence[Run]:
    return [job for job in run.jobs if job.record["status"] == "complete"] if run.folder.is_sweep else [run]


def _sweep_findings(run: Run) -> list[Finding]:
    found = dict.fromkeys(Finding(**each) for job in _complete(run) for each in job.answers["findings"])
    return sorted(found, key=lambda finding: finding.severity != "warning")[:MAX_ANSWERS]


def _say(text: str, indent: str = "", notice: bool = False) -> None:
    file, text = sys.stderr if notice else sys.stdout, indent + _printable(text)
    if file.isatty():
        text = textwrap.fill(text, min(shutil.get_terminal_size().columns, 110), subsequent_indent=indent * 2)
    print(text, file=file)


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
