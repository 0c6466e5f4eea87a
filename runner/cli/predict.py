"""`errbar predict`: a file's rows, with what a run's model says of each."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, RunError, notify

if TYPE_CHECKING:
    import pandas as pd

    from ..runs.plan import Plan
    from ..stats.metrics import Prediction

_SEPARATORS = {".csv": None, ".txt": None, ".tsv": "\t"}


def main(args: list[str]) -> int:
    options = _parser().parse_intermixed_args(args)

    from ..data.new_rows import new_rows, open_to_new_rows
    from ..read.files import existing
    from ..read.new_table import read_new_table
    from ..read.table import Notes
    from ..read.words import counted, quoted
    from ..runs.refit import plan_again, refit
    from ..runs.run import load

    path, run, notes = existing("FILE", os.path.expanduser(options.file)), load(options.run), Notes()
    plan = plan_again(run.folder, options.settings, command=shlex.join(["errbar", "predict", *args]))
    output = _output(options.output, path, plan)
    if plan.data is None or plan.data.schema is None or not plan.data.columns:
        raise InputError("This run learned from no features, so it has no model to apply.")
    as_text = output is None or output.suffix.lower() in _SEPARATORS
    table, rows = read_new_table(path, plan.data.schema, notes, verbatim=as_text)
    data = new_rows(open_to_new_rows(plan.data), table, notes)  # A bad cell is refused before the fit.
    try:
        estimator = refit(plan, run.result, options.model)
        prediction = estimator.predict_rows(data)
    except InputError:
        raise
    except ValueError as error:  # as from a user's own pipeline that refuses a new category
        raise RunError(f"The model failed: {error}") from error

    added = _new_columns(prediction, data.classes)
    rows = rows.rename(columns={name: f"{name} (in {path.name})" for name in added}).assign(**added)
    _write(rows, output, table.separator, next((c.decimal for c in table.columns if c.decimal), "."))
    for step in dict.fromkeys(notes.steps):
        notify(step)
    if finding := estimator.mismatch(data):
        notify(f"{finding.severity} [{finding.code}]: {finding.text}")
    where = f" into {output}" if output else ""
    model = quoted(estimator.recipe.model.label)
    if estimator.recipe.adjustment:
        model += f" and the run's {plan.experiment.name}"
    notify(f"Predicted {counted(len(rows), 'row')} with {model}{where}.")
    return 0


def _new_columns(prediction: Prediction, classes: tuple[str, ...]) -> dict[str, Any]:
    values = prediction.fields()["value"]
    columns = {"prediction": [classes[code] for code in values] if classes else values}
    if prediction.proba is not None:
        columns |= {f"probability_{label}": prediction.proba[:, j] for j, label in enumerate(classes)}
    return columns


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("errbar predict", description="Apply a run's model to new rows.")
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("file", metavar="FILE", help="a table with the run's features, in any order")
    parser.add_argument(
        "settings", nargs="*", metavar="KEY=VALUE", help="as for rerun: plugins=DIR, data.path=FILE"
    )
    parser.add_argument("--model", metavar="LABEL", help="default: the run's leader")
    parser.add_argument(
        "--output", metavar="FILE", help=".csv, .tsv or .parquet; default: CSV on standard output"
    )
    return parser


def _output(name: str | None, file: Path, plan: Plan) -> Path | None:
    from ..read.settings import PATH_KEYS

    if name is None:
        return None
    output = Path(os.path.expanduser(name))
    if output.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"--output: give {output.name} the ending .csv, .tsv or .parquet.")
    inputs = [file, *(Path(path) for key in PATH_KEYS if (path := getattr(plan.config.data, key, None)))]
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"--output: {output} is one of the inputs. Name another file.")
    return output


def _write(rows: pd.DataFrame, output: Path | None, separator: str | None, decimal: str) -> None:
    """Text keeps the file's own separator and decimal mark, so that its old and new cells agree."""
    from ..store.tables import to_csv

    ending = output.suffix.lower() if output else ".csv"
    separator = _SEPARATORS.get(ending) or (";" if decimal == "," or separator == ";" else ",")
    if output is None:
        sys.stdout.write(to_csv(rows, separator, decimal))
        return
    content = rows.to_parquet() if ending == ".parquet" else to_csv(rows, separator, decimal).encode()
    part = output.with_name(f".{output.name}.{os.getpid()}.part")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        part.write_bytes(content)
        part.replace(output)
    except OSError as error:
        raise InputError(
            f"--output: {output} cannot be written ({error.strerror}). Name another file."
        ) from None
    finally:
        if os.path.isfile(part):
            part.unlink()
