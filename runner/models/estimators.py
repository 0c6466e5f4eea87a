"""What can be read off any scikit-learn-compatible estimator."""

import copy
import inspect
from collections.abc import Iterator
from functools import cache
from typing import Any

#: The parameters that hold a list of (name, estimator, ...) entries.
NAMED_LISTS = ("steps", "transformers", "transformer_list", "estimators")


def is_estimator(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "get_params")


def package_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def parts(value: Any) -> Iterator[Any]:
    """An estimator, and all those that it holds."""
    if is_estimator(value):
        yield value
        value = list(value.get_params(deep=False).values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from parts(each)


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    try:
        return clone(estimator)
    except RuntimeError:  # its constructor copies a parameter, as CatBoost's does
        return copy.deepcopy(estimator)


def wants_frame(estimator: Any) -> bool:
    """Whether it prepares its own input."""
    kinds = {kind.__name__ for part in parts(estimator) for kind in type(part).__mro__}
    return bool(kinds & {"Pipeline", "ColumnTransformer"})


def wants_sentences(estimator: Any) -> bool:
    """Whether it is a pipeline that starts with a text vectoriser, which takes one column and no table."""
    steps = getattr(estimator, "steps", None)
    return wants_sentences(steps[0][1]) if steps else hasattr(estimator, "build_analyzer")


def takes_sparse(estimator: Any) -> bool:
    """Whether it is a linear model that takes a sparse matrix."""
    from sklearn.utils import get_tags

    module, name = type(estimator).__module__, type(estimator).__name__
    is_linear = (
        module.startswith(("sklearn.linear_model", "sklearn.naive_bayes", "errbar.models.ridge"))
        or name in ("LinearSVC", "LinearSVR")
        or (name in ("SVC", "SVR") and estimator.kernel == "linear")
    )
    return is_linear and get_tags(estimator).input_tags.sparse


def has_hidden_settings(estimator: Any) -> bool:
    """Whether it has settings that are not parameters, such as those that `set_output` makes."""
    rebuilt = type(estimator)(**estimator.get_params(deep=False))
    return vars(unfitted_copy(estimator)).keys() != vars(rebuilt).keys()


def changed_parameters(estimator: Any) -> dict[str, Any]:
    """The parameters that differ from the class's defaults."""
    defaults = defaults_of(estimator)
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if not _is_same(value, defaults.get(name))
    }


def defaults_of(estimator: Any) -> dict[str, Any]:
    kind: Any = type(estimator)
    return _defaults(kind)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    try:
        return kind().get_params(deep=False)
    except (TypeError, AttributeError):  # it has parameters without defaults
        return {name: each.default for name, each in inspect.signature(kind).parameters.items()}


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and repr(value) == repr(default))
