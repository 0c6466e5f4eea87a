"""Read the tables that the settings name, and hash them."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .extent import tidy
from .files import existing, file_digest, read_file
from .lists import check_lists
from .packaged import locate, read_bundled
from .settings import PATH_KEYS, DataSettings
from .table import Notes, Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sources:
    name: str
    #: By their key under `data`, the training table first.
    tables: dict[str, Table]
    #: The SHA-256 of each: by that key, or under `frame` for a DataFrame and `name` for a bundled set.
    inputs: dict[str, str]
    #: The settings, with a bundled set's target filled in.
    settings: DataSettings

    @property
    def is_bundled(self) -> bool:
        return "name" in self.inputs


def read_sources(settings: DataSettings, frame: pd.DataFrame | None, notes: Notes) -> Sources:
    """`frame` takes the place of `data.path`."""
    paths = _paths(settings, frame)
    with ThreadPoolExecutor(1) as background:
        digests = {key: background.submit(file_digest, path) for key, path in paths.items()}
        tables, inputs = {}, {}
        if frame is not None:
            from .frames import frame_digest, from_frame

            tables["path"], inputs["frame"] = tidy(from_frame(frame), notes), frame_digest(frame)
        elif "path" not in paths:
            tables["path"], inputs["name"] = read_bundled(settings.name)
            settings = settings.model_copy(update={"target": -1} if settings.target is None else {})
        tables |= {key: tidy(read_file(path, settings, notes), notes) for key, path in paths.items()}
        inputs |= {key: digest.result() for key, digest in digests.items()}
    check_lists(list(tables.values()), settings)
    name = "DataFrame" if frame is not None else settings.name or tables["path"].label
    return Sources(name, tables, inputs, settings)


def _paths(settings: DataSettings, frame: pd.DataFrame | None) -> dict[str, Path]:
    settings = locate(settings if frame is None else settings.model_copy(update={"path": None}))
    return {key: existing(f"data.{key}", name) for key in PATH_KEYS if (name := getattr(settings, key))}
