"""From a model's kind and parameters, or from an estimator object, to a checked and unfitted Model."""

import importlib
import inspect
import math
import re
from dataclasses import dataclass
from typing import Any

from ..data.dataset import Dataset
from ..errors import InputError, no_brackets, suggest
from .boosters import parameter_names
from .checks import check_model, check_parameters
from .estimators import NAMED_LISTS, is_estimator, package_of, parts, unfitted_copy, wants_frame
from .kinds import Importer, estimator_class
from .model import Model
from .preprocess import Preprocess
from .references import with_codes

MAX_SETTINGS = 100_000

_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_NUMBERS = r"-?[\d.]+(e-?\d+)?(, *-?[\d.]+(e-?\d+)?)+"


def build_model(
    label: str,
    spec: dict[str, Any],
    preprocess: Preprocess,
    data: Dataset,
    importer: Importer = importlib.import_module,
) -> Model:
    """`spec["kind"]` is a kind's name, a dotted name or an estimator, which is never changed."""
    place = f"models.{label}"
    params = {name: value for name, value in spec.items() if name not in ("grid", "raw")}
    estimator = _Builder(data, importer).estimator(params, place)
    raw = spec.get("raw")
    raw = wants_frame(estimator) if raw is None else _SWITCHES.get(str(raw).lower(), raw)
    if not isinstance(raw, bool):
        raise InputError(f"{place}.raw: expected true or false, not {raw!r:.80}.")
    given = spec.get("grid", {})
    if not isinstance(given, dict):
        raise InputError(f"{place}.grid: expected parameters with lists of values, as in {{C: [0.1, 1]}}.")
    grid = {}
    for name, values in given.items():
        if name in params:
            raise InputError(f"{place}.{name}: it is both fixed and in the grid; keep one.")
        grid[name] = check_values(estimator, name, values, data, f"{place}.grid", importer)
    if (count := math.prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise InputError(f"{place}.grid has {count:,} settings; the limit is {MAX_SETTINGS:,}.")
    kind = params.pop("kind")
    if not isinstance(kind, str):
        kind = f"{type(estimator).__module__}.{type(estimator).__name__}"
    model = Model(label, kind, estimator, preprocess, grid, raw=raw, given=frozenset(params))
    check_model(model, data, place)
    return model


def check_values(
    estimator: Any,
    name: str,
    values: Any,
    data: Dataset,
    place: str,
    importer: Importer = importlib.import_module,
) -> list[Any]:
    """Values to try for one parameter, each as the estimator accepts it."""
    if isinstance(values, list) and not values:
        raise InputError(f"{place}.{name}: the list of values is empty.")
    if isinstance(values, str) and "," in values:
        raise InputError(f"{place}.{name}: {no_brackets(values)}")
    trial, builder, checked = unfitted_copy(estimator), _Builder(data, importer), []
    for value in values if isinstance(values, list) else [values]:
        checked.append(builder.set(trial, name, value, place))
        check_parameters(_owner(trial, name), data, place, [name])
    return checked


@dataclass(frozen=True)
class _Builder:
    data: Dataset
    importer: Importer

    def estimator(self, spec: dict[str, Any], place: str) -> Any:
        params = dict(spec)
        kind = params.pop("kind")
        if not isinstance(kind, str):
            estimator = self._adopt(kind, place)
        else:
            estimator = self._construct(estimator_class(kind, self.data, self.importer, place), params, place)
        if kind == "linear_svm":
            if params.get("kernel", "linear") != "linear":
                raise InputError(f"{place}.kernel: linear_svm has no other kernel. Use kind: svm.")
            estimator.set_params(kernel="linear")
        for name in sorted(params, key=lambda name: name.count("__")):
            self.set(estimator, name, params[name], place)
        for part in parts(estimator):
            _complete(part)
            check_parameters(part, self.data, place, [key for key in spec if key != "kind"])
        return estimator

    def set(self, estimator: Any, name: str, value: Any, place: str) -> Any:
        """Set one parameter, and return its value as the estimator got it."""
        owner = _owner(estimator, name)
        own_name = name if owner is estimator else name.rpartition("__")[2]
        known = parameter_names(owner)
        if known is not None and own_name not in known:
            raise InputError(
                f"{place}.{name}: {type(owner).__name__} has no parameter '{own_name}'. "
                f"{suggest(own_name, known)}"
            )
        if isinstance(value, str) and re.fullmatch(_NUMBERS, value):
            raise InputError(f"{place}.{name}: {no_brackets(value)} Values to try in turn go under grid.")
        value = self._value(own_name, value, getattr(owner, own_name, None), f"{place}.{name}")
        owner.set_params(**{own_name: value})
        return value

    def _construct(self, kind: type, params: dict[str, Any], place: str) -> Any:
        """With the parameters that have no default, which are taken out of `params`."""
        needed = [
            name
            for name, each in inspect.signature(kind).parameters.items()
            if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        ]
        if absent := [name for name in needed if name not in params]:
            raise InputError(f"{place}: {kind.__name__} needs the parameter '{absent[0]}'.")
        return kind(**{name: self._value(name, params.pop(name), None, f"{place}.{name}") for name in needed})

    def _adopt(self, estimator: Any, place: str) -> Any:
        if not is_estimator(estimator) or not all(hasattr(estimator, name) for name in ("fit", "set_params")):
            cure = f" Pass {estimator.__name__}(), with its brackets." if isinstance(estimator, type) else ""
            raise InputError(f"{place}: {estimator!r:.80} is not a scikit-learn-compatible estimator.{cure}")
        fresh = unfitted_copy(estimator)
        if fresh is estimator and hasattr(estimator, "predict"):
            raise InputError(
                f"{place}: this model is frozen, and may have been fitted on the rows that would test it. "
                "Put its predictions in a column, and name that in data.predictions."
            )
        for part in parts(fresh):
            for name, value in part.get_params(deep=False).items():
                if (coded := with_codes(name, value, self.data, f"{place}.{name}")) is not value:
                    part.set_params(**{name: coded})
        return fresh

    def _value(self, name: str, value: Any, current: Any, place: str) -> Any:
        if isinstance(value, str) and isinstance(current, bool):
            return _SWITCHES.get(value.lower(), value)
        if isinstance(value, list) and isinstance(current, tuple):
            value = tuple(value)
        value = self._nested(with_codes(name, value, self.data, place), place)
        return _entries(value, place) if name in NAMED_LISTS and isinstance(value, list) else value

    def _nested(self, value: Any, place: str) -> Any:
        if isinstance(value, dict) and "kind" in value:
            return self.estimator(value, place)
        if type(value) in (list, tuple):
            return type(value)(self._nested(each, f"{place}.{i}") for i, each in enumerate(value))
        return (
            self.estimator({"kind": value}, place) if is_estimator(value) and hasattr(value, "fit") else value
        )


def _complete(estimator: Any) -> None:
    """Changes that alter no prediction."""
    if getattr(estimator, "memory", None) is not None and package_of(estimator) == "sklearn":
        estimator.set_params(memory=None)  # a cache leaves files, and loads whatever it finds
    # A stack denies that it can predict until it knows its final estimator.
    if getattr(estimator, "final_estimator", False) is None and package_of(estimator) == "sklearn":
        from sklearn.base import is_classifier
        from sklearn.linear_model import LogisticRegression, RidgeCV

        estimator.set_params(final_estimator=LogisticRegression() if is_classifier(estimator) else RidgeCV())


def _entries(listed: list[Any], place: str) -> list[tuple[Any, ...]]:
    """(name, estimator, ...) for each. An estimator that stands alone is named as `make_pipeline` would."""
    names = [type(each).__name__.lower() for each in listed]
    entries = []
    for i, (name, each) in enumerate(zip(names, listed, strict=True)):
        if is_estimator(each):
            each = (name if names.count(name) == 1 else f"{name}-{names[: i + 1].count(name)}", each)
        is_entry = isinstance(each, list | tuple) and len(each) in (2, 3) and isinstance(each[0], str)
        if not is_entry or not (is_estimator(each[1]) or each[1] in (None, "passthrough", "drop")):
            raise InputError(f"{place}.{i}: expected [name, {{kind: ...}}], not {each!r:.80}.")
        entries.append(tuple(each))
    return entries


def _owner(estimator: Any, name: str) -> Any:
    """The estimator whose own parameter `step__name` is."""
    path = name.rpartition("__")[0]
    inner = estimator.get_params().get(path) if path else None
    return inner if is_estimator(inner) else estimator
