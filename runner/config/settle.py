"""One Config from a study and the changes to it.

Hydra merges everything. Here a choice (`experiment=`, `data=`, `models=`) replaces the study's own, so that
one data set's or model's settings never leak onto another.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..data.dataset import Dataset
from ..errors import InputError, suggest
from ..models.preprocess import Preprocess
from ..read.settings import PATH_KEYS, DataSettings
from . import catalogue
from .derived import DERIVED, without
from .model_specs import settle_models
from .overrides import MODEL_CHOICE
from .schema import RUNNING, Config, check_keys, validate
from .study import anchor, defaults, packaged
from .tree import Tree, escape, map_text, merge
from .yaml_text import read_yaml

_SECTIONS = ("experiment", "data", "models", MODEL_CHOICE)


class Settled(NamedTuple):
    config: Config
    #: The keys that the user left open, other than the experiment's settings that are still None.
    derived: list[str]


def settle(
    study: Tree, changes: Tree, load: Callable[[DataSettings], Dataset], *, frame: bool = False
) -> Settled:
    """`load` is called only where a default depends on it. `frame`: a DataFrame is the data."""
    check_keys({key: None for key in changes if key != MODEL_CHOICE}, Config.model_fields)
    changes = anchor(changes, Path.cwd())
    derived, stale = list(study.get(DERIVED, [])), []
    if set(changes) - set(RUNNING):
        derived, stale = [], _stale(derived, study, changes)
    study = without(study, [DERIVED, *stale])
    rest = merge(*({key: side[key] for key in side if key not in _SECTIONS} for side in (study, changes)))
    data = _data(study.get("data"), changes.get("data", {}), frame)
    experiment = _experiment(
        study.get("experiment"), changes.get("experiment", {}), has_data=data is not None
    )
    usual = _experiment_defaults(experiment["name"])
    values = merge(defaults(), rest) | {
        "experiment": {"name": None} | usual_settings(experiment["name"]) | experiment
    }
    derived += [key for key in ("metric", "min_effect") if values[key] is None]
    settings = None
    if data is not None:
        data |= {key: _resolve_path(key, data[key]) for key in PATH_KEYS if key in data}
        if data.get("test_size") is None:
            # With time there is one test set, so an experiment's small share for many splits does not hold.
            data["test_size"] = (_experiment_defaults("") if data.get("time") else usual)["test_size"]
            derived.append("data.test_size")
        settings = validate(DataSettings, data, "data.")
        if values["metric"] is None and "metric" in usual and load(settings).task != "regression":
            values["metric"] = usual["metric"]
    values["models"], by_default = settle_models(
        study.get("models"),
        changes,
        lambda: usual_models(experiment["name"], load(settings)) if settings else [],
        refill=any(key.startswith("models.") for key in stale),
    )
    derived += [f"models.{label}" for label in by_default]
    paths = {key: _resolve_path(key, values.pop(key)) for key in ("output_dir", "plugins")}
    values = _resolve(values, {"data": escape(data)}) | paths
    values["preprocess"] = validate(Preprocess, values["preprocess"], "preprocess.")
    return Settled(validate(Config, anchor(values, Path.cwd()) | {"data": settings}), derived)


def _stale(derived: list[str], study: Tree, changes: Tree) -> list[str]:
    """Which of a saved config's derived keys to work out again. `models=[a]` picks among the run's own."""
    was, now = (_name(_section(side.get("experiment"), "experiment")) for side in (study, changes))
    picks = MODEL_CHOICE in changes and now in ("", was)
    return [key for key in derived if not (picks and key.startswith("models."))]


def usual_models(name: str, data: Dataset) -> Any:
    """An experiment's default models for this table."""
    usual = _experiment_defaults(name)
    models = usual["models"]["regression" if data.task == "regression" else "classification"]
    if len(data.pool) > usual["large_table"]["rows"] and isinstance(models, list):
        return [usual["large_table"]["swap"].get(str(each), each) for each in models]
    return models


def usual_settings(name: str) -> Tree:
    """A built-in experiment's default settings."""
    return _experiment_defaults(name).get("settings", {})


@cache
def _experiment_defaults(name: str) -> Tree:
    own = packaged("experiment", name) if name in catalogue.names("experiment") else {}
    return merge(read_yaml(catalogue.CONF / "experiment" / "_shared.yaml"), own)


def _section(value: Any, place: str) -> Tree:
    if value is None or isinstance(value, str):
        return {"name": value} if value else {}
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a name, or settings one below the other, not {value!r:.80}.")
    return value


def _name(section: Tree) -> str:
    return str(section.get("name") or "").strip().lower()


def _experiment(own: Any, changes: Any, *, has_data: bool) -> Tree:
    own, changes = _section(own, "experiment"), _section(changes, "experiment")
    if _name(changes) and _name(own) not in ("", _name(changes)):
        own = {}
    chosen = merge(own, changes)
    if not _name(chosen) and has_data:
        chosen["name"] = _experiment_defaults("")["experiment"]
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
