"""What an experiment returns, and how a run folder stores it."""

import hashlib
import io
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..read.finding import Finding
from ..stats.intervals.interval import Verdict
from . import tables
from .folder import Folder, to_json
from .predictions import save_predictions

if TYPE_CHECKING:
    from ..evaluation.evaluation import Evaluation, Who


@dataclass(frozen=True)
class Answer:
    #: The model or pair that this answers for.
    about: str
    #: None for a question that is not one of yes or no.
    answer: Verdict | None
    text: str


@dataclass(frozen=True)
class Headline:
    """The one number that stands for a model in a sweep."""

    model: str
    name: str
    value: float
    low: float | None = None
    high: float | None = None
    #: What lets a sweep pair it with other jobs' headlines on the same test rows.
    evidence: dict[str, Any] | None = None

    @classmethod
    def of(
        cls, model: str, name: str, found: "Evaluation", who: "Who", size: int | None = None
    ) -> "Headline":
        """The score of `who` in an evaluation."""
        return cls(model, name, *found.score(who, size).ends, found.evidence(who, size))


@dataclass
class Result:
    question: str
    answers: Sequence[Answer]
    #: Tidy tables by name. The first is the main one, which the terminal shows.
    tables: dict[str, pd.DataFrame]
    #: What was done and what the intervals mean, in a paragraph.
    method: str = ""
    headlines: Sequence[Headline] = ()
    findings: Sequence[Finding] = ()
    #: A sentence on each table, for the report.
    captions: dict[str, str] = field(default_factory=dict)
    #: JSON values that `figures` needs beside the tables. The runner adds `level` and, with data, `metric`,
    #: `metric_label`, `baseline`, `size_unit`, `task`, `positive`, `summary` and `steps`.
    facts: dict[str, Any] = field(default_factory=dict)
    #: What to do, in a sentence or two. It opens the page.
    decision: str = ""
    #: Held-out predictions for `Run.predictions`. They are stored apart, and are not on the page.
    predictions: pd.DataFrame | None = None


def save_result(folder: Folder, result: Result) -> dict[str, str]:
    """Write the tables and answers.json, and return each table's SHA-256."""
    digests, index = {}, {}
    for name, table in result.tables.items():
        text = tables.to_csv(table)
        folder.write(table_file(folder, name), text)
        digests[name] = hashlib.sha256(text.encode()).hexdigest()
        index[name] = {"text_columns": tables.text_columns(table), "caption": result.captions.get(name, "")}
    if result.predictions is not None:
        save_predictions(folder, result.predictions)
    answers = {
        "question": result.question,
        "decision": result.decision,
        "answers": [asdict(each) for each in result.answers],
        "findings": [asdict(each) for each in result.findings],
        "headlines": [vars(each) for each in result.headlines],
        "method": result.method,
        "facts": result.facts,
        "tables": index,
    }
    folder.write("answers.json", to_json(plain(answers)))
    return digests


def load_result(folder: Folder, *, with_tables: bool = True) -> Result:
    stored = folder.read_json("answers.json")
    with folder.reading("answers.json"):
        index = stored["tables"] if with_tables else {}
        return Result(
            question=stored["question"],
            answers=[Answer(**each) for each in stored["answers"]],
            tables={name: _read_table(folder, name, index[name]["text_columns"]) for name in index},
            method=stored["method"],
            headlines=[Headline(**each) for each in stored["headlines"]],
            findings=[Finding(**each) for each in stored["findings"]],
            captions={name: index[name]["caption"] for name in index},
            facts={**stored["facts"]},
            decision=stored.get("decision", ""),
        )


def edited_tables(folder: Folder) -> list[Path]:
    """The stored tables whose SHA-256 is not the one that their run recorded."""
    digests = {table_file(folder, name): digest for name, digest in folder.record.get("tables", {}).items()}
    edited = [file for file in digests if hashlib.sha256(folder.read(file)).hexdigest() != digests[file]]
    return [folder.path / file for file in edited]


def table_file(folder: Folder, name: str) -> str:
    """Where in its folder a table is stored."""
    return "sweep.csv" if name == "sweep" and folder.is_sweep else f"tables/{name}.csv"


def load_table(folder: Folder, name: str) -> pd.DataFrame:
    return _read_table(folder, name, folder.read_json("answers.json")["tables"][name]["text_columns"])


def _read_table(folder: Folder, name: str, text_columns: Sequence[str]) -> pd.DataFrame:
    content = folder.read(file := table_file(folder, name))
    with folder.reading(file):
        return tables.read_csv(io.BytesIO(content), text_columns) if content.strip() else pd.DataFrame()


def plain(value: Any) -> Any:
    """A copy that strict JSON can hold: NumPy values as Python's, and NaN and infinity as null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
