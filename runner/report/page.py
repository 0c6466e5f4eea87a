"""The report: one HTML file that needs nothing else, runs no script, and escapes all users' text."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..config.tree import Tree
from ..read.finding import Finding
from ..store.folder import Folder
from ..store.result import Result, edited_tables, load_table, table_file
from ..store.tables import to_csv
from . import opening, parcel
from .figures import CAPTIONS, stored_figures
from .latex import LATEX_FILE
from .page_tables import Block, blocks, score_grid
from .paths import LocalPaths, input_paths
from .wording import listed

#: Once a sweep's jobs have added this many bytes of figures and tables, the later ones add none.
MAILABLE_BYTES = 7_000_000


@dataclass
class Part:
    """A run, a sweep or one of its jobs."""

    folder: Folder
    #: A job's comes without its tables, most of which the page holds only as files.
    result: Result
    #: A job's swept values, and those as one line.
    swept: Tree = field(default_factory=dict)
    label: str = ""

    @cached_property
    def config(self) -> Tree:
        return self.folder.read_config()

    @cached_property
    def record(self) -> Tree:
        return self.folder.record

    @cached_property
    def captions(self) -> dict[str, str]:
        """Each table's caption."""
        if self.result.tables:
            return {name: self.result.captions.get(name, "") for name in self.result.tables}
        return {
            name: each["caption"] for name, each in self.folder.read_json("answers.json")["tables"].items()
        }

    @property
    def number(self) -> str:
        return self.folder.path.name


def write_page(whole: Part, jobs: Sequence[Part] = ()) -> None:
    """The page of a run, or of a sweep with its finished `jobs`."""
    folder, runs = whole.folder, list(jobs) if whole.folder.is_sweep else [whole]
    planned = [whole.config | job for job in whole.config.get("jobs", [])]  # those that failed too
    configs = planned or [run.config for run in runs]
    swept = [*(job["swept"] for job in planned), *(job.swept for job in jobs)]
    paths = LocalPaths(folder.path, [whole.config, *configs, *(job.config for job in jobs)], swept)
    findings = [(finding, None) for finding in _findings(whole)] + _naming_jobs(jobs, _findings)
    page = _template().render(
        plain=paths.in_message,
        data_name=listed(dict.fromkeys(filter(None, (_data_name(config, paths) for config in configs))), 3),
        meanings=opening.meanings([run.result for run in runs]),
        whole=_section(whole, paths),
        grid=score_grid(whole.result) if jobs and "ranking" in whole.result.facts else None,
        jobs=_job_sections(jobs, paths),
        summaries=opening.summaries([run.result for run in runs]),
        findings=sorted(findings, key=lambda pair: pair[0].severity != "warning"),
        gist=opening.gist,
        sentences=opening.sentences,
        steps=_naming_jobs(runs, lambda run: run.result.facts.get("steps", ())),
        needs=_needs(runs, configs, paths),
        parcel=base64.b64encode(parcel.pack(folder, paths)).decode(),
        record=folder.record,
    )
    folder.write("report.html", page)


def _findings(part: Part) -> list[Finding]:
    text = "{} was changed after the run, so this page may not show what the run found."
    edited = [
        Finding("edited_table", text.format(path.name), "warning") for path in edited_tables(part.folder)
    ]
    return [*part.result.findings, *edited]


def _naming_jobs(jobs: Sequence[Part], said: Callable[[Part], Iterable[Any]]) -> list[tuple[Any, Any]]:
    by_number = {job.number: job for job in jobs}
    return [
        (each, {"numbers": own, "shared": _shared([by_number[n] for n in own], jobs)} if own else None)
        for each, own in opening.who_says({job.number: said(job) for job in jobs}).items()
    ]


def _shared(some: Iterable[Part], jobs: Sequence[Part]) -> str:
    """The swept values that set these jobs apart, such as `data.drop=[]`."""
    first, *rest = some
    return " ".join(
        f"{key}={value}"
        for key, value in first.swept.items()
        if all(job.swept[key] == value for job in rest) and any(job.swept[key] != value for job in jobs)
    )


def _data_name(config: Tree, paths: LocalPaths) -> str:
    data = config.get("data")
    if not data:
        return ""
    return data["name"] or paths.names.get(data["path"]) or f"Predicting {data['target']}"


def _needs(runs: Sequence[Part], configs: Sequence[Tree], paths: LocalPaths) -> dict[str, Any]:
    """What a reader must have beside the page to run it again."""
    records = [run.record for run in runs]
    return {
        "files": list(dict.fromkeys(paths.names[path] for each in configs for path in input_paths(each))),
        "plugins": list(dict.fromkeys(name for record in records for name in record["plugins"])),
        "frame": any("frame" in record["inputs"] for record in records),
    }


def _job_sections(jobs: Sequence[Part], paths: LocalPaths) -> list[dict[str, Any]]:
    sections, size = [], 0
    for job in jobs:
        is_whole = size < MAILABLE_BYTES
        section = _section(job, paths, is_whole=is_whole)
        size += sum(len(each["address"]) for each in (*section["figures"], *section["tables"]))
        sections.append(section | {"number": job.number, "label": job.label})
    return sections


def _section(part: Part, paths: LocalPaths, *, is_whole: bool = True) -> dict[str, Any]:
    result, folder = part.result, part.folder
    figures = [
        {"address": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", "caption": caption}
        for svg, caption in (stored_figures(folder) if is_whole else ())
    ]
    study = "" if "sweep" in part.record else parcel.study_text(part.config, part.record, paths)
    return {
        "result": replace(result, decision=opening.decision_of(result)),
        "figures": figures,
        "is_drawn": is_whole and folder.has(CAPTIONS),
        "tables": [_table(part, name, paths) for name in part.captions if is_whole],
        "study": study,
        "study_address": _address("text/yaml", study),
        "latex_address": _address("text/x-tex", folder.read(LATEX_FILE)) if folder.has(LATEX_FILE) else "",
    }


def _table(part: Part, name: str, paths: LocalPaths) -> dict[str, Any]:
    """Its cells are worked out only if the page shows them."""

    def shown() -> tuple[int, list[Block]]:
        table = part.result.tables[name] if part.result.tables else load_table(part.folder, name)
        if "sweep" in part.record:
            table = table.apply(lambda column: column.map(lambda cell: paths.names.get(cell, cell)))
        return len(table), blocks(table)

    # A sweep that 0.1.0 stored has tables that are worked out for the page alone.
    is_stored = not part.result.tables or part.folder.has(table_file(part.folder, name))
    content = parcel.stored_table(part.folder, name, paths) if is_stored else to_csv(part.result.tables[name])
    return {
        "name": name,
        "caption": part.captions[name],
        "shown": shown,
        "address": _address("text/csv", content),
    }


def _address(kind: str, content: str | bytes) -> str:
    """A file within the page. Digits need no escaping, so this is a quarter shorter than Base64."""
    encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return f"data:{kind};charset=utf-8,{quote(encoded, safe=',:/[]()=')}"


@cache
def _template() -> Template:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["listed"] = listed
    return environment.get_template("page.html")
