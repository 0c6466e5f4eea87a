"""The inputs of a command's jobs: its tables, each read once, and what Python gave in place of files."""

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.dataset import Dataset
from ..data.load import load_dataset
from ..errors import InputError
from ..parallel.isolation import one_thread
from ..parallel.progress import progress
from ..parallel.signals import attentively
from ..read.packaged import locate
from ..read.settings import PATH_KEYS, DataSettings

#: Beyond this, the table that was used longest ago is forgotten, and read again if it is needed.
KEPT_BYTES = 1_000_000_000
#: Reading files of more than this shows that it is under way.
LARGE_BYTES = 20_000_000


class Loader:
    """`frame` stands in for `data.path`, and `objects` for the estimators that a saved config cannot hold."""

    def __init__(self, frame: pd.DataFrame | None = None, objects: Mapping[str, Any] | None = None) -> None:
        if frame is not None and not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"data= takes a pandas DataFrame, not {type(frame).__name__}. Give a file as data.path."
            )
        if not isinstance(objects, Mapping | None):
            raise InputError("models= takes estimators by their labels, as in {'mine': estimator}.")
        self.frame, self.objects = frame, objects or {}
        self._kept: dict[str, Dataset] = {}
        self._name = secrets.token_hex(8)

    def __call__(self, settings: DataSettings) -> Dataset:
        located = locate(settings)
        key = json.dumps(located.model_dump(exclude={"test_size"}))
        data = self._kept.pop(key, None)
        if data is not None and data.test_size != located.test_size:
            # Only a split by time is made on loading.
            data = None if data.time else replace(data, test_size=located.test_size)
        if data is None:
            with progress("reading", 1, show=_bytes_in(located) > LARGE_BYTES):
                data = attentively(partial(self._load, located))
        while len(self._kept) > 1 and sum(each.X.nbytes for each in self._kept.values()) > KEPT_BYTES:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = data
        return data

    def _load(self, settings: DataSettings) -> Dataset:
        with one_thread():
            return load_dataset(settings, self.frame)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads the files itself, once for all the jobs that it gets."""
        return (_of_this_process, (self._name,)) if self.frame is None else (Loader, (self.frame,))


def _bytes_in(settings: DataSettings) -> int:
    paths = filter(None, (getattr(settings, key) for key in PATH_KEYS))
    return sum(Path(path).stat().st_size for path in paths if os.path.isfile(path))


@lru_cache(maxsize=1)
def _of_this_process(name: str) -> Loader:
    return Loader()
