"""A study in its one form, from a file, a name or a mapping, with all that it builds on."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import catalogue
from .defaults_list import DEFAULTS, Part, hydra_choices, parts_of, read_part
from .derived import DERIVED, marked, run_record
from .groups import GROUPS, Groups, anchor, lower_keys
from .model_specs import extended_models, models_in
from .overrides import HYDRA, SEARCH_PATH, checked_for_hydra, spell
from .received import received_study
from .schema import Config, check_keys
from .sections import changed_data, changed_experiment, name_of, section
from .tree import Tree, builtin, flatten, merge, nest
from .yaml_text import read_yaml

Source = str | os.PathLike[str] | Mapping[str, Any] | None

_TABLES = ".csv .tsv .data .parquet .xlsx .xls .arff .jsonl .gz .zip"


@cache
def defaults() -> Tree:
    return read_yaml(catalogue.PRIMARY)["study"]


def load_study(source: Source, folders: Sequence[Path] = (), given: Collection[str] = ()) -> Tree:
    """The study without errbar's defaults, with its keys in lower case and its paths absolute.

    `folders` hold the user's config groups, and `given` are the keys that the command sets.
    """
    return extended({GROUPS: Groups(folders)}, root_of(source, folders), given)


def extended(study: Tree, root: Part, given: Collection[str]) -> Tree:
    """The study with a file applied to it, after those that the file builds on."""
    parts, folders = parts_of(root, study[GROUPS].folders)
    groups = study[GROUPS] if folders == study[GROUPS].folders else Groups(folders)
    study = study | {GROUPS: groups}
    for part in parts:
        try:
            study = _with_layer(study, _layer(part, groups, given), groups)
        except InputError as error:
            named = part.file is None or str(error).startswith(str(part.file))
            raise InputError(str(error) if named else f"{part.file}, {error}") from None
    return study


def study_file(source: str | os.PathLike[str], folders: Sequence[Path] = ()) -> Path:
    """A path as it is. A word that is no file and has no suffix is a study's name."""
    path = Path(os.path.expanduser(source))
    if isinstance(source, str) and not path.is_file():
        if found := catalogue.look_up("study", source, folders):
            return found
        if not path.suffix and path.name == source and not (path / "run.json").is_file():
            return catalogue.find("study", source, folders)
    if (path / "run.json").is_file():
        raise InputError(f"{path} is a run, not a study. Try: errbar rerun {path}")
    if path.suffix.lower() in _TABLES.split():
        raise InputError(f"{path} is a table, not a study. Try: errbar init {path} --target COLUMN")
    return path


def root_of(source: Source, folders: Sequence[Path]) -> Part:
    if source is None or isinstance(source, Mapping):
        return Part("", None, builtin(source or {}))
    return read_part("", study_file(source, folders))


def _layer(part: Part, groups: Groups, given: Collection[str]) -> Tree:
    """What one file says, in the form of a study."""
    if part.place and part.file:
        return _choice(part.place, part.file, groups)
    if part.file and (record := run_record(part.file)) is not None:
        # A run may come from anyone, so its config has no say over Hydra or over which code is imported.
        saved = marked(_tidy(part.values, part.file.absolute().parent), record)
        return received_study(saved, record, part.file, given)
    values = {key: value for key, value in part.values.items() if key not in (DEFAULTS, HYDRA)}
    folder = part.file.absolute().parent if part.file else Path.cwd()
    return _tidy(values, folder) | {HYDRA: _for_hydra(part)}


def _choice(place: str, file: Path, groups: Groups) -> Tree:
    """An entry such as `data: churn` in a `defaults` list."""
    settings = groups.settings_in(place.partition(".")[0], file)
    stands_alone = place == "experiment" or (place == "data" and {"name", "path"} & settings.keys())
    if stands_alone and groups.file(place, file.stem) == file:
        return {place: {"name": file.stem}}
    if place == "models":
        return {place: models_in(file.stem.lower(), settings)}
    return _tidy(nest({place: settings}), file.parent)


def _tidy(values: Mapping[str, Any], folder: Path) -> Tree:
    study = lower_keys(values)
    check_keys(study, Config.model_fields)
    for key in ("experiment", "data", "preprocess"):
        if isinstance(study.get(key), Mapping):
            study[key] = lower_keys(study[key])
    return anchor(study, folder)


def _for_hydra(part: Part) -> list[str]:
    """A file's settings for Hydra itself, as overrides."""
    settings = flatten(section(part.values.get(HYDRA), HYDRA), f"{HYDRA}.")
    overrides = [f"++{key}={spell(value)}" for key, value in settings.items() if key != SEARCH_PATH]
    return [checked_for_hydra(each) for each in [*hydra_choices(part), *overrides]]


def _with_layer(study: Tree, layer: Tree, groups: Groups) -> Tree:
    """A file changes the study that it builds on as overrides would. A key left empty gets its default."""
    merged = merge({key: value for key, value in study.items() if key != DERIVED}, layer)
    merged[HYDRA] = [*study.get(HYDRA, []), *layer.get(HYDRA, [])]
    if study.get("experiment") and layer.get("experiment"):
        merged["experiment"] = changed_experiment(study["experiment"], layer["experiment"])
    if study.get("data") and layer.get("data"):
        own, changes = section(study["data"], "data"), section(layer["data"], "data")
        has_table = name_of(own) or own.get("path")
        merged["data"] = changed_data(own, changes, groups) if has_table else own | changes
    if "models" in study and layer.get("models") is not None:
        merged["models"] = extended_models(study["models"], layer["models"], groups)
    return {key: value for key, value in merged.items() if value is not None}
