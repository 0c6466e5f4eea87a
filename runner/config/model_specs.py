"""The `models` section: which labels run, and with which parameters."""

import json
import math
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator

from ..errors import InputError, no_brackets, suggest
from . import catalogue
from .overrides import MODEL_CHOICE
from .schema import Listed
from .study import packaged
from .tree import REMOVE, Tree, map_text, merge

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
    #: Whether `own` is only what the user changed in an earlier run's default models.
    refill: bool = False

    @classmethod
    def of(cls, own: Any, changes: Tree, refill: bool = False) -> "ModelRequest":
        edits = changes.get("models", {})
        if not isinstance(edits, dict):
            raise InputError("models: choose the models to run with models=[a,b].")
        return cls(own, changes.get(MODEL_CHOICE), edits, refill)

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
        own = _specs(self.own, given) if self.own else {}
        if self.choice is not None:
            defined = {label: {} for label, edit in self.edits.items() if _has_kind(edit)}
            return _edited(_specs(self.choice, defined | given | own), self.edits), []
        if self.is_open:
            defaults = given or _specs(usual or [], {})
        else:
            defaults = {} if given.keys() & own.keys() else given
        models = _edited(defaults | own, self.edits)
        if not defaults.keys() <= models.keys():  # filling in anew would bring back one that was taken out
            return models, []
        return models, [label for label in defaults if label not in own | self.edits]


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


def _specs(section: Any, known: dict[str, Tree]) -> dict[str, Tree]:
    if isinstance(section, dict):
        return {str(label): _spec(str(label), spec) for label, spec in section.items()}
    specs: dict[str, Tree] = {}
    for item in section if isinstance(section, list) else [section]:
        if isinstance(item, dict) and "kind" not in item:
            specs |= _specs(item, known)
        elif not isinstance(item, str):
            raise InputError(f"models: expected a name, or 'label: {{kind: ...}}', not {item!r:.80}.")
        elif item in known:
            specs[item] = known[item]
        elif "," in item:
            raise InputError(f"models: {no_brackets(item)}")
        elif "." in item:
            specs[item.rpartition(".")[2]] = {"kind": item}
        elif (name := item.strip().lower()) in catalogue.names("models"):
            specs[name] = known.get(name) or dict(packaged("models", name))
        else:
            choices = suggest(item, [*known, *catalogue.names("models")])
            raise InputError(f"models: there is no model called '{item}'. {choices}")
    return specs


def _spec(label: str, spec: Any) -> Tree:
    """The kind first, and words such as `inf` and `None` as the values they stand for."""
    if spec is None or isinstance(spec, str):
        spec = {"kind": spec or label}
    if not isinstance(spec, dict):
        raise InputError(f"models.{label}: expected a kind and its parameters, not {spec!r:.80}.")
    spec = {str(k).lower() if str(k).lower() in ("kind", "grid") else str(k): v for k, v in spec.items()}
    if odd := [key for key, value in spec.items() if not _is_plain(value)]:
        raise InputError(
            f"models.{label}.{odd[0]}: a config holds numbers and text. Write an estimator as {{kind: ...}}."
        )
    kind = str(spec.pop("kind", label)).strip()
    if not spec.get("grid"):
        spec.pop("grid", None)
    return {"kind": kind if "." in kind else kind.lower()} | map_text(spec, _meant)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | None)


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
