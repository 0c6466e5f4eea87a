"""The typed config, and one clear message for whatever does not fit it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from ..errors import InputError, no_brackets, suggest
from ..models.preprocess import Preprocess
from ..read.settings import DataSettings
from .objects import saved_models

Model = TypeVar("Model", bound=BaseModel)

#: The keys that say where and how a study runs, and cannot change its numbers.
RUNNING = ("n_jobs", "backend", "scheduler", "output_dir", "report", "cache", "plugins")


def _listed(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise InputError(no_brackets(value))
    return [value] if isinstance(value, str | int | float) else value


#: For a list setting: a single value counts as a list of one. Text with a comma needs brackets.
Listed = BeforeValidator(_listed)


class Settings(BaseModel):
    """The base of an experiment's typed settings. Unknown keys are refused."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, ser_json_inf_nan="constants", defer_build=True
    )


class Config(Settings):
    """Everything that a run needs, as config.yaml stores it."""

    #: `name`, and the settings that the experiment of that name checks.
    experiment: dict[str, Any]
    data: DataSettings | None
    #: By label: `kind`, perhaps `grid`, and the estimator's own parameters.
    models: dict[str, dict[str, Any]]
    preprocess: Preprocess
    metric: str | None
    other_metrics: Annotated[list[str], Listed] = []
    level: float = Field(ge=0.5, lt=1)
    min_effect: float | str | None
    seed: int = Field(ge=0, lt=2**32)
    n_jobs: int = Field(le=1024)
    backend: Literal["local", "dask"]
    scheduler: str | None
    output_dir: str
    report: bool
    cache: bool = True
    plugins: list[str]

    def saved(self) -> dict[str, Any]:
        plain = self.model_copy(update={"models": saved_models(self.models)})
        return plain.model_dump() | {"data": self.data and self.data.model_dump(mode="json")}

    @field_validator("min_effect")
    @classmethod
    def _amount_or_share(cls, value: float | str | None) -> float | str | None:
        if value is None or re.fullmatch(r"[\d.e-]+%?", text := str(value).replace(" ", "")) is None:
            valid = value is None
        else:
            valid = float(text.removesuffix("%")) >= 0
            value = text if text.endswith("%") else float(text)
        if not valid:
            raise ValueError("expected an amount such as 0.01, or a share of the score such as 2%")
        return value

    @field_validator("plugins", mode="before")
    @classmethod
    def _one_folder(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value  # not `Listed`, as a path may hold a comma

    @field_validator("n_jobs")
    @classmethod
    def _not_zero(cls, value: int) -> int:
        if value == 0:
            raise ValueError("expected a number of cores, or -1 for all")
        return value


def check_keys(values: Mapping[str, Any], known: Mapping[str, Any], place: str = "") -> None:
    for key in values:
        if key not in known:
            advice = suggest(key, known) if known else "There are none to set here."
            raise InputError(f"{place}{key}: there is no such setting. {advice}")


def validate(model: type[Model], values: Any, place: str = "") -> Model:
    """`values` as a `model`. Keys, and values that are one of a few words, may come in any letter case."""
    if not isinstance(values, dict):
        keys = ", ".join(list(model.model_fields)[:3])
        raise InputError(f"{place.rstrip('.')}: expected settings such as {keys}, not {values!r}.")
    spelling = {name.lower(): name for name in model.model_fields}
    values = {spelling.get(str(key).lower(), key): value for key, value in values.items()}
    check_keys(values, model.model_fields, place)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    key, value = first["loc"][0] if first["loc"] else "", first["input"]
    if isinstance(value, str) and values.get(key) == value:
        if first["type"] == "literal_error" and value != value.strip().lower():
            return validate(model, values | {key: value.strip().lower()}, place)
        if value.lower() == "none":
            return validate(model, values | {key: None}, place)
    where = f"{place}{key}".rstrip(".")
    if first["type"] == "missing":
        raise InputError(f"{where}: this setting is needed.")
    if first["type"] in ("list_type", "tuple_type") and isinstance(value, str) and "," in value:
        raise InputError(f"{where}: {no_brackets(value)}")
    if isinstance(refusal := first.get("ctx", {}).get("error"), InputError):
        raise InputError(f"{where}: {refusal}")
    reason = first["msg"].removeprefix("Value error, ").rstrip(".")
    came = "" if isinstance(value, dict) else f", but got {value!r:.80}"
    raise InputError(f"{where}: {reason[0].lower()}{reason[1:]}{came}.")
