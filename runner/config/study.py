"""A study in its one form, from a file, a packaged name or a mapping."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..read.settings import PATH_KEYS
from . import catalogue
from .derived import marked_if_saved
from .schema import Config, check_keys
from .tree import REMOVE, Tree, builtin, merge
from .yaml_text import read_yaml

Source = str | os.PathLike[str] | Mapping[str, Any] | None


@cache
def packaged(group: str, name: str) -> Tree:
    """A packaged file's content. It is shared: copy it before changing it."""
    return read_yaml(catalogue.find(group, name))


@cache
def defaults() -> Tree:
    return read_yaml(catalogue.CONF / "errbar.yaml")["study"]


def is_packaged(source: Source) -> bool:
    """Whether this names a packaged study: a bare word that is no file."""
    return isinstance(source, str) and source.isidentifier() and not Path(source).is_file()


def read_study(source: Source) -> Tree:
    """The study alone, with its keys in lower case and its paths absolute."""
    if source is None or isinstance(source, Mapping):
        return tidy(builtin(source or {}), Path.cwd())
    if is_packaged(source):
        return tidy(packaged("study", str(source)), Path.cwd())
    path = Path(os.path.expanduser(source))
    if (path / "run.json").is_file():
        raise InputError(f"{path} is a run, not a study. Try: errbar rerun {path}")
    if _is_table(path):
        raise InputError(f"{path} is a table, not a study. Try: errbar init {path} --target COLUMN")
    values = read_yaml(path)
    try:
        return marked_if_saved(tidy(values, path.absolute().parent), path)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None


def load_study(source: Source) -> Tree:
    """The study over the defaults, as Hydra composes it under `study`."""
    return merge(defaults(), read_study(source))


def tidy(values: Mapping[str, Any], folder: Path) -> Tree:
    study = _lower_keys(values)
    check_keys(study, Config.model_fields)
    for section in ("experiment", "data", "preprocess"):
        if isinstance(study.get(section), Mapping):
            study[section] = _lower_keys(study[section])
    return anchor({key: value for key, value in study.items() if value is not None}, folder)


def anchor(values: Tree, folder: Path) -> Tree:
    """A copy whose paths are absolute, taken from `folder`."""

    def absolute(path: Any) -> Any:
        if isinstance(path, list):
            return [absolute(each) for each in path]
        if not isinstance(path, str | os.PathLike) or str(path).startswith(("${", REMOVE)):
            return path
        return os.path.normpath(folder / os.path.expanduser(path))

    anchored = values | {key: absolute(values[key]) for key in ("output_dir", "plugins") if key in values}
    if isinstance(data := values.get("data"), dict):
        anchored["data"] = data | {key: absolute(data[key]) for key in PATH_KEYS if key in data}
    return anchored


def _lower_keys(values: Mapping[str, Any]) -> Tree:
    lowered: Tree = {}
    for key, value in values.items():
        if (name := str(key).strip().lower()) in lowered:
            raise InputError(f"{key}: this setting is given twice; keep one.")
        lowered[name] = value
    return lowered


def _is_table(path: Path) -> bool:
    tables = ".csv .tsv .data .parquet .xlsx .xls .arff .jsonl .gz .zip"
    return path.suffix.lower() in tables.split()
