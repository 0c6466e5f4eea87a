"""The `models` section: which labels run, and with which parameters."""

import json
import math
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator

from ..errors import InputError, no_brackets, suggest
from ..models.estimators import is_estimator
from . import catalogue
from .groups import Groups
from .objects import as_spec
from .overrides import MODEL_CHOICE
from .schema import Listed
from .tree import REMOVE, Tree, map_text, merge

_OWN_KEYS = ("kind", "grid", "raw")
_WORDS = {"None": None, "inf": math.inf, ".inf": math.inf, "infinity": math.inf, "-inf": -math.inf}

#: For an experiment's setting that lists values of a model's parameter, read as those of a grid are.
ParameterValues = Annotated[list[Any], Listed, AfterValidator(lambda values: map_text(values, _meant))]


@dataclass(frozen=True)
class ModelRequest:
    """What a study and its changes say of the models. Where they name none, the data decide."""

    #: The study's section; the value of `models=`; and the changes to single models, by label.
    own: Any
    choice: Any
    edits: Tree
    groups: Groups
    #: Whether `own` is only what the user changed in an earlier run's default models.
    refill: bool = False

    @classmethod
    def of(cls, own: Any, changes: Tree, groups: Groups, refill: bool) -> "ModelRequest":
        edits = changes.get("models", {})
        if not isinstance(edits, dict):
            raise InputError("models: choose the models to run with models=[a,b].")
        return cls([own] if is_estimator(own) else own, changes.get(MODEL_CHOICE), edits, groups, refill)

    @property
    def is_open(self) -> bool:
        return self.choice is None and (self.refill or not self.own)

    def written(self) -> Tree:
        """The parameters that are written out, to which a `${models...}` reference can point."""
        return merge(self.own if isinstance(self.own, dict) else {}, self.edits)

    def settle(self, usual: Any = (), given: Tree | None = None) -> tuple[dict[str, Tree], list[str]]:
        """The models, and the labels of those that are there by default alone.

        `usual` are the models of a study that names none. Finished predictions, `given`, take their place,
        and join the models of a study that names none of them.
        """
        given = given or {}
        own = _specs(self.own, given, self.groups) if self.own else {}
        if self.choice is not None:
            defined: Tree = {label: {} for label, edit in self.edits.items() if _has_kind(edit)}
            return _edited(_specs(self.choice, defined | given | own, self.groups), self.edits), []
        if self.is_open:
            defaults = given or _specs(usual or [], {}, self.groups)
        else:
            defaults = {} if given.keys() & own.keys() else given
        models = _edited(defaults | own, self.edits)
        if not defaults.keys() <= models.keys():  # filling in anew would bring back one that was taken out
            return models, []
        return models, [label for label in defaults if label not in own | self.edits]


def extended_models(base: Any, section: Any, groups: Groups) -> dict[str, Tree]:
    """A list chooses the models, as `models=[a,b]` does. A mapping changes the base's and adds to them."""
    models = _specs(base, {}, groups)
    if not isinstance(section, dict):
        return _specs(section, models, groups)
    edits: Tree = {label: {} if spec is None else spec for label, spec in section.items() if label in models}
    added = {label: spec for label, spec in section.items() if label not in models}
    return _edited(models, edits) | _specs(added, {}, groups)


def models_in(name: str, settings: Tree) -> dict[str, Tree]:
    """A file of the group `models` is one model, labelled by its name, or else several by their labels."""
    if _has_kind(settings) or name in catalogue.names("models"):
        return {name: _spec(name, settings)}
    return {str(label): _spec(str(label), spec) for label, spec in settings.items()}


def _has_kind(spec: Any) -> bool:
    return isinstance(spec, dict) and "kind" in spec


def _edited(models: dict[str, Tree], edits: Tree) -> dict[str, Tree]:
    for label, edit in edits.items():
        if (not isinstance(edit, dict) and edit not in (None, REMOVE)) or (
            isinstance(edit, dict) and "kind" in edit and edit["kind"] != models.get(label, {}).get("kind")
        ):
            models[label] = _spec(label, edit)
        elif label not in models:
            raise InputError(
                f"models.{label}: this run has no such model. {suggest(label, models) if models else ''} "
                f"To add one, name it in models=[...] or set models.{label}.kind."
            )
        elif isinstance(edit, dict):
            models[label] = _spec(label, _edit(models[label], edit))
        else:
            del models[label]
    return models


def _specs(section: Any, known: dict[str, Tree], groups: Groups) -> dict[str, Tree]:
    if isinstance(section, dict):
        return {str(label): _spec(str(label), spec) for label, spec in section.items()}
    specs: dict[str, Tree] = {}
    for item in section if isinstance(section, list) else [section]:
        found = _item(item, known, groups)
        if is_estimator(item) and found.keys() & specs.keys():
            raise InputError(
                f"models: two are a {type(item).__name__}. Label them, as in {{'a': ..., 'b': ...}}."
            )
        specs |= found
    return specs


def _item(item: Any, known: dict[str, Tree], groups: Groups) -> dict[str, Tree]:
    """The models that one item of a list stands for."""
    if is_estimator(item):
        item = {type(item).__name__: item}
    if isinstance(item, dict) and "kind" not in item:
        return _specs(item, known, groups)
    if not isinstance(item, str):
        raise InputError(f"models: expected a name, or 'label: {{kind: ...}}', not {item!r:.80}.")
    if (label := item if item in known else item.strip().lower()) in known:
        return {label: known[label]}
    if file := groups.file("models", item):
        return models_in(file.stem.lower(), groups.settings_in("models", file))
    if "," in item:
        raise InputError(f"models: {no_brackets(item)}")
    if "." in item:
        return {item.rpartition(".")[2]: {"kind": item}}
    choices = suggest(item, [*known, *groups.names("models")])
    raise InputError(f"models: there is no model called '{item}'. {choices}")


def _spec(label: str, spec: Any) -> Tree:
    """The kind first, and words such as `inf` and `None` as the values they stand for."""
    if spec is None or isinstance(spec, str) or is_estimator(spec):
        spec = {"kind": label if spec is None or spec == "" else spec}
    if not isinstance(spec, dict):
        cure = f" Make one, as in {spec.__name__}()." if isinstance(spec, type) else ""
        raise InputError(f"models.{label}: expected a kind and its parameters, not {spec!r:.80}.{cure}")
    spec = {str(k).lower() if str(k).lower() in _OWN_KEYS else str(k): v for k, v in spec.items()}
    kind, grid = spec.pop("kind", label), spec.pop("grid", None)
    values = {key: _parameter(f"models.{label}.{key}", value) for key, value in spec.items()}
    if grid:
        values["grid"] = _grid(f"models.{label}.grid", grid)
    if is_estimator(kind):
        return _edit(as_spec(kind), values)
    kind = str(kind).strip()
    return {"kind": kind if "." in kind else kind.lower()} | values


def _grid(place: str, grid: Any) -> Any:
    if not isinstance(grid, dict):
        return _parameter(place, grid)
    return {
        name: [_parameter(f"{place}.{name}", each) for each in values]
        if isinstance(values, list)
        else _parameter(f"{place}.{name}", values)
        for name, values in grid.items()
    }


def _parameter(place: str, value: Any, *, is_name: bool = False) -> Any:
    """Text in a list without numbers is a name, of a column or a step, and stays text whatever it spells."""
    if is_estimator(value) and isinstance((spec := as_spec(value))["kind"], str):
        return spec
    if isinstance(value, dict):
        return {key: _parameter(place, each) for key, each in value.items()}
    if isinstance(value, list):
        names = not any(isinstance(each, int | float) for each in value)
        return [_parameter(place, each, is_name=names) for each in value]
    if not isinstance(value, str | int | float | None):
        raise InputError(
            f"{place}: {value!r:.60} cannot be written in a config. Give the whole model as an object."
        )
    return _meant(value) if isinstance(value, str) and not is_name else value


def _meant(text: str) -> Any:
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", text):  # a number in quotes
        return json.loads(text)
    return _WORDS.get(text, _WORDS.get(text.lower(), text))


def _edit(spec: Tree, edit: Tree) -> Tree:
    """Fixing a parameter takes it out of the study's grid, and the other way round."""
    searched = edit["grid"] if isinstance(edit.get("grid"), dict) else {}
    spec = {key: value for key, value in spec.items() if key not in searched}
    if isinstance(spec.get("grid"), dict):
        spec["grid"] = {key: values for key, values in spec["grid"].items() if key not in edit}
    return merge(spec, edit)
