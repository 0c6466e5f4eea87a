"""The data of a command's jobs, each table read once."""

import json
from functools import lru_cache

import pandas as pd

from ..data.dataset import Dataset
from ..data.load import load_dataset
from ..parallel.worker import one_thread
from ..read.packaged import locate
from ..read.settings import DataSettings


class Loader:
    """It keeps the last few data sets that it read. `frame` stands in for `data.path`."""

    def __init__(self, frame: pd.DataFrame | None = None) -> None:
        self.frame = frame
        self._read = lru_cache(maxsize=4)(self._read_afresh)

    def __call__(self, settings: DataSettings) -> Dataset:
        return self._read(json.dumps(locate(settings).model_dump()))

    def _read_afresh(self, settings: str) -> Dataset:
        with one_thread():
            return load_dataset(DataSettings(**json.loads(settings)), self.frame)
