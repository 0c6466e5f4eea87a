"""The report: one HTML file that needs nothing else, and in which all users' text is escaped."""

import base64
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..read.finding import Finding
from ..store.folder import Folder
from ..store.result import Result, edited_tables
from . import table_text
from .figures import stored_figures

#: A table is shown whole up to this many rows; a longer one shows its start.
WHOLE_ROWS, START_ROWS = 100, 10


@dataclass(frozen=True)
class Part:
    """One result on the page, with the folder that holds its figures."""

    result: Result
    folder: Folder
    label: str = ""


def write_page(
    folder: Folder, title: str, answers: Sequence[Part], details: Sequence[Part], jobs: Sequence[Part] = ()
) -> None:
    """The page has `answers`, then the figures and tables of `details`, then the answers of more `jobs`."""
    findings = list(
        dict.fromkeys(finding for part in (*answers, *details, *jobs) for finding in part.result.findings)
    )
    for path in (path for part in details for path in edited_tables(part.folder)):
        text = f"{path.name} was changed after the run, so this page may not show what the run found."
        findings.append(Finding("edited_table", text, "warning"))
    summaries = list(dict.fromkeys(part.result.facts.get("summary") for part in (*answers, *jobs)))
    page = _template().render(
        title=title,
        answers=answers,
        jobs=jobs,
        summaries=[each for each in summaries if each],
        findings=sorted(findings, key=lambda finding: finding.severity != "warning"),
        details=[_details(part) for part in details],
        steps=list(
            dict.fromkeys(step for part in (*answers, *jobs) for step in part.result.facts.get("steps", ()))
        ),
        record=folder.record,
        command=f"errbar rerun {shlex.quote(str(folder.path))}",
    )
    folder.write("report.html", page)


def _details(part: Part) -> dict[str, Any]:
    result = part.result
    figures = [(base64.b64encode(svg).decode(), caption) for svg, caption in stored_figures(part.folder)]
    tables = [_table(name, table, result.captions.get(name, "")) for name, table in result.tables.items()]
    return {
        "question": result.question,
        "label": part.label,
        "method": result.method,
        "figures": figures,
        "tables": tables,
    }


def _table(name: str, table: pd.DataFrame, caption: str) -> dict[str, Any]:
    shown = table if len(table) <= WHOLE_ROWS else table.head(START_ROWS)
    return {
        "name": name,
        "caption": caption,
        "columns": list(table.columns),
        "numeric": table_text.is_numeric(table),
        "rows": table_text.cells(shown),
        "length": len(table),
    }


@cache
def _template() -> Template:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("page.html")
