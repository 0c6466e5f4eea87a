"""The kinds of model, and the estimator class that each one names."""

import sys
from collections.abc import Callable
from types import ModuleType

from ..data.dataset import Dataset
from ..errors import InputError, suggest

_LOGISTIC = "sklearn.linear_model.LogisticRegression"
#: The classifier and the regressor of each kind.
KINDS: dict[str, tuple[str | None, str | None]] = {
    "logistic": (_LOGISTIC, None),
    "ridge": (None, "errbar.models.ridge.Ridge"),
    "linear": (_LOGISTIC, "sklearn.linear_model.LinearRegression"),
    "linear_svm": ("sklearn.svm.SVC", "sklearn.svm.SVR"),
    "svm": ("sklearn.svm.SVC", "sklearn.svm.SVR"),
    "subspace_forest": ("errbar.SubspaceForest", None),
    "forest": ("sklearn.ensemble.RandomForestClassifier", "sklearn.ensemble.RandomForestRegressor"),
    "boosting": (
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "sklearn.ensemble.HistGradientBoostingRegressor",
    ),
    "lightgbm": ("lightgbm.LGBMClassifier", "lightgbm.LGBMRegressor"),
    "xgboost": ("xgboost.XGBClassifier", "xgboost.XGBRegressor"),
    "catboost": ("catboost.CatBoostClassifier", "catboost.CatBoostRegressor"),
    "tree": ("sklearn.tree.DecisionTreeClassifier", "sklearn.tree.DecisionTreeRegressor"),
    "knn": ("sklearn.neighbors.KNeighborsClassifier", "sklearn.neighbors.KNeighborsRegressor"),
    "polynomial": (
        "errbar.models.polynomial.PolynomialClassifier",
        "errbar.models.polynomial.PolynomialRegressor",
    ),
    "baseline": ("sklearn.dummy.DummyClassifier", "sklearn.dummy.DummyRegressor"),
}

Importer = Callable[[str], ModuleType]


def estimator_class(kind: str, data: Dataset, importer: Importer, place: str) -> type:
    dotted = KINDS[kind][data.task == "regression"] if kind in KINDS else kind
    if dotted is None and data.task == "regression":
        raise InputError(
            f"{place}: {kind} predicts classes, but '{data.target}' is read as a number. "
            "Use ridge or forest, or set data.task or data.positive."
        )
    if dotted is None:
        raise InputError(
            f"{place}: {kind} predicts a number, but '{data.target}' is read as classes. "
            "Use logistic, or set data.task=regression."
        )
    module, _, name = dotted.rpartition(".")
    if not module:
        raise InputError(f"{place}: there is no kind of model called '{kind}'. {suggest(kind, KINDS)}")
    if not may_import(module):
        raise InputError(
            f"{place}.kind: '{kind}' is not imported, since a program's __main__ and Python's own modules "
            "hold no estimator class. From Python, pass the estimator itself as the model."
        )
    try:
        found = getattr(importer(module), name, None)
    except (ImportError, TypeError, ValueError) as error:
        cure = f" Install it with: pip install {module}" if module in KINDS else ""
        raise InputError(f"{place}.kind: cannot import '{kind}' ({error}).{cure}") from None
    methods = ("fit", "get_params", "set_params")
    if not isinstance(found, type) or not all(hasattr(found, method) for method in methods):
        raise InputError(f"{place}.kind: '{kind}' is not a scikit-learn-compatible estimator class.")
    return found


def may_import(module: str) -> bool:
    """Some of these act when they are imported. `test` is Python's too, although its list leaves that out."""
    names = module.split(".")
    return names[0] not in {*sys.stdlib_module_names, "test"} and not any(n.startswith("__") for n in names)
