"""`errbar init`: write a short study file from what a table holds."""

from __future__ import annotations

import argparse
import os
import shlex
import textwrap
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
    "drop": "not used; data.keep makes a column a feature",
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
    from ..data.describe import describe
    from ..read.words import quoted

    path = str(Path(os.path.expanduser(options.file)).absolute())
    changes = {key.removeprefix("data."): value for key, value in changes_of(options.settings).items()}
    data, given = _read({"path": path, "target": options.target} | changes)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("x", encoding="utf-8") as file:
            file.write(_study(data, given, output.parent))
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}). Name another with --output."
        ) from None
    guess = ""
    if data.group and "group" not in changes:
        guess = (
            f"{quoted(data.group)} looks like an identifier, so the study makes it the group, and no model "
            "sees it. If it is a feature, write `keep` in place of `group`.\n\n"
        )
    print(f"{describe(data)}\n\n{guess}Wrote {output}. Run it with:\n\n  errbar {shlex.quote(str(output))}")
    return 0


def _read(given: dict[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The data and the settings that read it: the first repeated identifier is the group, and others go."""
    from ..config.schema import validate
    from ..data.features import RepeatedIdentifierError
    from ..data.load import load_dataset
    from ..read.settings import DataSettings

    settings = validate(DataSettings, given, "data.")
    try:
        return load_dataset(settings), settings.model_dump(mode="json", include=set(given))
    except RepeatedIdentifierError as error:
        choice = (
            {"group": error.column} if settings.group is None else {"drop": [*settings.drop, error.column]}
        )
        return _read(given | choice)


def _study(data: Dataset, given: dict[str, Any], folder: Path) -> str:
    from ..read.settings import PATH_KEYS
    from ..runs.settle import usual_models

    values = {"path": given["path"], "target": data.target, "task": data.task}
    if data.positive is not None:
        values["positive"] = data.positive
    values |= {key: value for key, value in given.items() if key != "target"}
    for key in values.keys() & PATH_KEYS:
        values[key] = Path(os.path.relpath(os.path.expanduser(values[key]), folder.resolve())).as_posix()
    lines = ["# Would more data help? `errbar check` on this file shows how the table is read."]
    for finding in data.findings:
        text = "".join(char for char in finding.text if char.isprintable())
        lines += textwrap.wrap(text, 100, initial_indent="# - ", subsequent_indent="#   ")
    lines += ["experiment: learning_curve", "data:"]
    for key, value in values.items():
        line = f"  {key}: {_inline(value)}"
        lines.append(f"{line:<28}  # {_COMMENTS[key]}" if key in _COMMENTS else line)
    lines.append("# Each experiment has default models. To choose (`errbar list` shows the kinds):")
    lines.append(f"# models: [{', '.join(usual_models('learning_curve', data))}]")
    return "\n".join(lines) + "\n"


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
