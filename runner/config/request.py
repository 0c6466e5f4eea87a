"""A study and the changes to it as one checked Config, as far as that can be without its data."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..models.preprocess import Preprocess
from ..read.settings import PATH_KEYS, DataSettings
from .derived import DERIVED, without
from .groups import GROUPS, Groups, anchor
from .model_specs import ModelRequest
from .overrides import CONFIG_DIR, HYDRA, MODEL_CHOICE
from .schema import RUNNING, Config, check_keys, validate
from .sections import changed_data, changed_experiment, full_data, full_experiment, name_of, section
from .study import defaults
from .tree import Tree, escape, flatten, map_text, merge
from .usual import usual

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
    changes = anchor(changes, Path.cwd())
    groups = study.get(GROUPS) or Groups(map(Path, changes.pop(CONFIG_DIR, [])))  # a saved config has none
    check_keys({key: None for key in changes if key != MODEL_CHOICE}, Config.model_fields)
    derived, stale = list(study.get(DERIVED, [])), []
    if set(changes) - set(RUNNING):
        derived, stale = [], _stale(derived, study, changes)
    study = without(study, [GROUPS, HYDRA, DERIVED, *stale])
    data = _data(study, changes, groups, frame)
    chosen = changed_experiment(study.get("experiment"), changes.get("experiment"))
    experiment = full_experiment(chosen, data, groups)
    if data is not None and data.get("test_size") is None:
        data["test_size"] = usual(experiment["name"])["test_size"]
        derived.append("data.test_size")
    rest = merge(*({key: side[key] for key in side if key not in _SECTIONS} for side in (study, changes)))
    values = merge(defaults(), rest) | {"experiment": experiment}
    derived += [key for key in ("metric", "min_effect") if values[key] is None]
    refill = any(key.startswith("models.") for key in stale)
    config, models = _checked(values, data, ModelRequest.of(study.get("models"), changes, groups, refill))
    return Request(config, models, derived)


def _data(study: Tree, changes: Tree, groups: Groups, frame: bool) -> Tree | None:
    data = full_data(changed_data(study.get("data"), changes.get("data"), groups, frame=frame), groups)
    if not frame and all(value is None for value in data.values()):
        return None
    return data | {key: _resolve_path(key, data[key]) for key in PATH_KEYS if key in data}


def _checked(values: Tree, data: Tree | None, models: ModelRequest) -> tuple[Config, ModelRequest]:
    """With their references filled in."""
    around = {"data": escape(data), "models": models.written()}
    for key, value in flatten(values | around).items():
        if isinstance(value, str) and value == "???" and key not in ("data.missing", "data.positive"):
            raise InputError(f"{key}: the study leaves this open, with ???. Set it, as in {key}=VALUE.")
    settings = None if data is None else validate(DataSettings, data, "data.")
    paths = {key: _resolve_path(key, values[key]) for key in ("output_dir", "plugins")}
    others = {key: value for key, value in values.items() if key not in paths}
    values = _resolve(others | {_MODEL_PARTS: [models.own, models.choice, models.edits]}, around) | paths
    own, choice, edits = values.pop(_MODEL_PARTS)
    values["preprocess"] = validate(Preprocess, values["preprocess"], "preprocess.")
    config = validate(Config, anchor(values, Path.cwd()) | {"data": settings, "models": {}})
    if config.backend == "dask" and not config.scheduler:
        raise InputError("scheduler: backend=dask needs the scheduler's address, such as tcp://host:8786.")
    return config, replace(models, own=own, choice=choice, edits=edits)


def _stale(derived: list[str], study: Tree, changes: Tree) -> list[str]:
    """Which of a saved config's derived keys to work out again. `models=[a]` picks among the run's own."""
    was, now = (name_of(section(side.get("experiment"), "experiment")) for side in (study, changes))
    picks = MODEL_CHOICE in changes and now in ("", was)
    return [key for key in derived if not (picks and key.startswith("models."))]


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
        whole = OmegaConf.create(values | around, flags={"allow_objects": True})
        resolved: Any = OmegaConf.to_container(whole, resolve=True)
    except OmegaConfBaseException as error:
        key = re.sub(rf"^{_MODEL_PARTS}\[\d]", "models", str(error.full_key))
        raise InputError(f"{key}: {str(error).splitlines()[0]}.") from None
    return {key: resolved[key] for key in values}
