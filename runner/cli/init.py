"""`errbar init`: write a short study file from what a table holds."""

from __future__ import annotations

import argparse
import os
import shlex
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..data.dataset import Dataset

_COMMENTS = {
    "path": "relative to this file",
    "task": "binary, multiclass or regression",
    "positive": "the class that precision, recall and F1 are about",
    "group": "rows that share a value stay on one side of every split",
    "time": "the test rows are the latest",
    "missing": "in every column, the target too",
}


def main(args: list[str]) -> int:
    parser = argparse.ArgumentParser("errbar init", description="Write a study file for a table.")
    parser.add_argument("file", type=Path, metavar="FILE", help="the table")
    parser.add_argument("settings", nargs="*", metavar="data.KEY=VALUE", help="how to read it, if need be")
    parser.add_argument("--target", required=True, metavar="COL", help="name or position; -1 is the last")
    parser.add_argument("--output", type=Path, metavar="STUDY.yaml", help="default: the table's name, here")
    options = parser.parse_intermixed_args(args)
    stem = (
        options.file.with_suffix("")
        if options.file.suffix in (".gz", ".bz2", ".xz", ".zip")
        else options.file
    )
    output = Path(os.path.expanduser(options.output or f"{stem.stem}.yaml"))
    if output.exists():
        raise InputError(f"{output} exists already. Delete it, or name another file with --output.")

    from ..config.overrides import changes_of
    from ..data.describe import bullets, describe

    path = str(Path(os.path.expanduser(options.file)).absolute())
    changes = {key.removeprefix("data."): value for key, value in changes_of(options.settings).items()}
    data, given, reasons = _read({"path": path, "target": options.target} | changes)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            file.write(_study(data, given, reasons, output.parent))
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}). Name another with --output."
        ) from None
    wrote = f"Wrote {output}. `errbar list` shows the other questions that you can ask of it. Run it with:"
    sections = [describe(data), bullets("Chosen for you", reasons), wrote]
    print("\n\n".join([*filter(None, sections), f"  errbar {shlex.quote(str(output))}"]))
    return 0


def _read(given: dict[str, Any]) -> tuple[Dataset, dict[str, Any], list[str]]:
    """The data, the settings that read it, and the reason for each one that the user did not give."""
    from ..config.schema import validate
    from ..data.load import load_dataset
    from ..data.open_choice import OpenChoiceError
    from ..read.settings import DataSettings

    chosen: dict[str, Any] = {}
    reasons: dict[str, list[str]] = {}
    while True:
        settings = validate(DataSettings, given | chosen, "data.")
        try:
            data = load_dataset(settings)
        except OpenChoiceError as error:
            choice, reason = error.settings, error.reason
            if not _is_open(choice, given, chosen):
                raise
        else:
            choice, reason = data.advice or ({}, "")
            if not _is_open(choice, given, chosen):
                break
        for key, value in choice.items():
            chosen[key] = value
            reasons[key] = [*reasons.get(key, []), reason] if isinstance(value, list) else [reason]
    if "drop" in chosen and "drop" not in given:  # the reasons say why, and the user asked for nothing
        data = replace(data, steps=tuple(step for step in data.steps if not step.startswith("Dropped ")))
    values = settings.model_dump(mode="json", include={*given, *chosen}) | data.settled
    return data, values, [f"data.{key}: {reason}" for key, each in reasons.items() for reason in each]


def _is_open(choice: dict[str, Any], given: dict[str, Any], chosen: dict[str, Any]) -> bool:
    """Whether this choice is new, and at most adds to what the user set."""
    return any(
        chosen.get(key) != value and (isinstance(value, list) or given.get(key) is None)
        for key, value in choice.items()
    )


def _study(data: Dataset, given: dict[str, Any], reasons: list[str], folder: Path) -> str:
    """Only what reading needs is set. What errbar infers stands in comments, so it blocks no override."""
    from ..read.settings import PATH_KEYS
    from ..runs.settle import usual_models

    values = given | {"target": data.target}
    for key in values.keys() & PATH_KEYS:
        values[key] = Path(os.path.relpath(os.path.expanduser(values[key]), folder.resolve())).as_posix()
    experiment, question = "learning_curve", "Would more data help?"
    if data.predictions:
        experiment, question = "compare", "Are some of these predictions better than others?"
    lines = [f"# {question} `errbar check` on this file shows how the table is read."]
    for text in (*reasons, *(finding.text for finding in data.findings)):
        text = "".join(char for char in text if char.isprintable())
        lines += textwrap.wrap(text, 100, initial_indent="# - ", subsequent_indent="#   ")
    lines += [f"experiment: {experiment}", "data:"]
    for key, value in values.items():
        lines.append(_line(key, value))
    for key, value in (("task", data.task), ("positive", data.positive)):
        if value is not None and key not in values:
            lines.append(_line(key, value, inferred=True))
    if not data.predictions:
        lines.append("# Each experiment has default models. To choose (`errbar list` shows the kinds):")
        lines.append(f"# models: [{', '.join(usual_models(experiment, data))}]")
    return "\n".join(lines) + "\n"


def _line(key: str, value: Any, *, inferred: bool = False) -> str:
    line = f"  {'# ' if inferred else ''}{key}: {_inline(value)}"
    return f"{line:<28}  # {_COMMENTS[key]}" if key in _COMMENTS else line


def _inline(value: Any) -> str:
    """The value as YAML on one line, in quotes unless it is a plain word or path that stays text."""
    import yaml

    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    is_word = isinstance(value, str) and value.lstrip("./")[:1].isalpha() and value.isprintable()
    style = '"' if isinstance(value, str) and not is_word else None
    flow = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=10**6
    )
    return flow.strip()[1:-1]
