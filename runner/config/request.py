"""One Config from a study and the changes to it.

Hydra merges everything. Here a choice (`experiment=`, `data=`, `models=`) replaces the study's own, so that
one data set's or model's settings never leak onto another.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, suggest
from ..models.preprocess import Preprocess
from ..read.settings import PATH_KEYS, DataSettings
from . import catalogue
from .derived import DERIVED, without
from .model_specs import ModelRequest
from .overrides import MODEL_CHOICE
from .schema import RUNNING, Config, check_keys, validate
from .study import anchor, defaults, packaged
from .tree import Tree, escape, map_text, merge
from .usual import usual, usual_settings

_SECTIONS = ("experiment", "data", "models", MODEL_CHOICE)
_MODEL_PARTS = "model_parts"


class Request(NamedTuple):
    """A study with its changes, checked as far as it can be without its data."""

    #: Its `models` are empty, and its `metric` may be None, until they are settled.
    config: Config
    models: ModelRequest
    #: The keys that the user left open, other than the experiment's settings and the models.
    derived: list[str]


def make_request(study: Tree, changes: Tree, *, frame: bool = False) -> Request:
    """With `frame`, a DataFrame is the data."""
    check_keys({key: None for key in changes if key != MODEL_CHOICE}, Config.model_fields)
    changes = anchor(changes, Path.cwd())
    derived, stale = list(study.get(DERIVED, [])), []
    if set(changes) - set(RUNNING):
        derived, stale = [], _stale(derived, study, changes)
    study = without(study, [DERIVED, *stale])
    rest = merge(*({key: side[key] for key in side if key not in _SECTIONS} for side in (study, changes)))
    data = _data(study.get("data"), changes.get("data", {}), frame)
    experiment = _experiment(study.get("experiment"), changes.get("experiment", {}), data)
    values = merge(defaults(), rest) | {
        "experiment": {"name": None} | usual_settings(experiment["name"]) | experiment
    }
    derived += [key for key in ("metric", "min_effect") if values[key] is None]
    settings = None
    if data is not None:
        data |= {key: _resolve_path(key, data[key]) for key in PATH_KEYS if key in data}
        if data.get("test_size") is None:
            data["test_size"] = usual(experiment["name"])["test_size"]
            derived.append("data.test_size")
        settings = validate(DataSettings, data, "data.")
    paths = {key: _resolve_path(key, values.pop(key)) for key in ("output_dir", "plugins")}
    models = ModelRequest.of(study.get("models"), changes, any(key.startswith("models.") for key in stale))
    values[_MODEL_PARTS] = [models.own, models.choice, models.edits]
    values = _resolve(values, {"data": escape(data), "models": models.written()}) | paths
    own, choice, edits = values.pop(_MODEL_PARTS)
    values["preprocess"] = validate(Preprocess, values["preprocess"], "preprocess.")
    config = validate(Config, anchor(values, Path.cwd()) | {"data": settings, "models": {}})
    if config.backend == "dask" and not config.scheduler:
        raise InputError("scheduler: backend=dask needs the scheduler's address, such as tcp://host:8786.")
    return Request(config, replace(models, own=own, choice=choice, edits=edits), derived)


def _stale(derived: list[str], study: Tree, changes: Tree) -> list[str]:
    """Which of a saved config's derived keys to work out again. `models=[a]` picks among the run's own."""
    was, now = (_name(_section(side.get("experiment"), "experiment")) for side in (study, changes))
    picks = MODEL_CHOICE in changes and now in ("", was)
    return [key for key in derived if not (picks and key.startswith("models."))]


def _section(value: Any, place: str) -> Tree:
    if value is None or isinstance(value, str):
        return {"name": value} if value else {}
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a name, or settings one below the other, not {value!r:.80}.")
    return value


def _name(section: Tree) -> str:
    return str(section.get("name") or "").strip().lower()


def _experiment(own: Any, changes: Any, data: Tree | None) -> Tree:
    own, changes = _section(own, "experiment"), _section(changes, "experiment")
    if _name(changes) and _name(own) not in ("", _name(changes)):
        own = {}
    chosen = merge(own, changes)
    if not _name(chosen) and data is not None:
        chosen["name"] = "compare" if data.get("predictions") else usual()["experiment"]
    if not _name(chosen):
        choices = suggest("", catalogue.names("experiment"))
        raise InputError(f"experiment: none is named. {choices} Or try: errbar study=demo")
    return {"name": _name(chosen)} | {key: value for key, value in chosen.items() if key != "name"}


def _data(own: Any, changes: Any, frame: bool) -> Tree | None:
    if isinstance(own, str) and Path(own).suffix:
        raise InputError(f"data: '{own}' is a file. Give it as data.path, with data.target.")
    own, changes = _section(own, "data"), _section(changes, "data")
    if Path(name := _name(changes)).suffix:
        raise InputError(f"data: '{changes['name']}' is a file. Give it as data.path, with data.target.")
    other_set = "name" in changes and (not name or name != _name(own))
    # A saved config spells out a packaged set's path, and there a new path is the same file, moved.
    other_file = _name(own) and not own.get("path") and (frame or "path" in changes) and not name
    chosen = merge({} if other_set or other_file else own, changes)
    if _name(chosen):
        return packaged("data", _name(chosen)) | chosen | {"name": _name(chosen)}
    return chosen if frame or any(value is not None for value in chosen.values()) else None


def _resolve_path(key: str, path: Any) -> Any:
    """A path may call a resolver, as in `${oc.env:HOME}`. Any other `${` is part of its name."""
    return _resolve({key: path}, {})[key] if re.search(r"\$\{[\w.]+:", str(path)) else path


def _resolve(values: Tree, around: Tree) -> Tree:
    """Fill in `${...}` references. Column names and labels never come here, so they stay text."""
    found: list[str] = []
    map_text(values, lambda text: found.append(text) if "${" in text else None)
    if not found:
        return values
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(values | around), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}.") from None
    return {key: resolved[key] for key in values}
