"""The keys under `data`. Whatever is None or empty is inferred from the file."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

PATH_KEYS = ("path", "test_path", "unlabelled_path")

#: A label, a cell or a column's name or position, as YAML happened to type it.
Value = bool | int | float | str


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    if isinstance(value, list | tuple):
        return ["null" if item is None else item for item in value]  # YAML's reading of the word.
    return (value,) if isinstance(value, Value) else value


Values = Annotated[tuple[Value, ...], BeforeValidator(_as_list)]


class DataSettings(BaseModel):
    """Where a table is and how to read it. docs/data.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    name: str | None = None
    path: str | None = None
    test_path: str | None = None
    unlabelled_path: str | None = None

    target: Value | None = None
    task: Literal["classification", "binary", "multiclass", "regression"] | None = None
    positive: Values = ()
    transform: Literal["log"] | None = None
    predictions: Values = ()

    missing: Values = ()
    drop: Values = ()
    keep: Values = ()
    categories: Values = ()
    text: Values = ()

    group: Value | None = None
    time: Value | tuple[Value, ...] | None = None
    order: Literal["time", "none"] | None = None
    duplicates: Literal["together", "independent"] | None = None
    test_size: float = Field(default=0.2, gt=0, lt=1)
    stratify: bool = True

    sheet: int | str | None = None
    encoding: str | None = None
    separator: str | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None

    @property
    def time_columns(self) -> tuple[Value, ...]:
        """The columns that the time is spread over, the most significant first."""
        return tuple(_as_list(self.time))

    @field_validator("time")
    @classmethod
    def _none_if_empty(cls, value: Any) -> Any:
        return None if value == () else value

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        value = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "space": " "}.get(value, value)
        if len(value) != 1 or value in '"\r\n' or not value.isascii():
            raise ValueError("give one character, or comma, semicolon, tab or space")
        return value

    @field_validator("decimal", mode="before")
    @classmethod
    def _named_mark(cls, value: Any) -> Any:
        return {"point": ".", "comma": ","}.get(value, value) if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            if value is not None:
                "".encode(value)
        except LookupError:
            raise ValueError("give the name of an encoding, such as utf-8, cp1252 or shift_jis") from None
        return value
