"""Name a fit by its content, so that a slow one need be made only once."""

import hashlib
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, Protocol

import numpy as np

from ..data.dataset import Dataset, Rows
from ..engines.fitted import Needs
from ..engines.plain import needs_calibration
from ..engines.sample import Sample
from ..models.model import Model

#: What a Dataset holds that no fit can depend on.
_ASIDE = {"name", "findings", "steps", "inputs", "test_size", "predictions", "dropped"}


class Store(Protocol):
    def read(self, name: str) -> Any: ...

    def write(self, name: str, record: Any) -> None: ...


class Reuse:
    def __init__(self, store: Store, data: Dataset) -> None:
        self.store = store
        self._table = _digest(getattr(data, each.name) for each in fields(data) if each.name not in _ASIDE)

    def name(self, model: Model, sample: Sample, asked: Rows, needs: Needs) -> str | None:
        """None for a model whose code could change unseen. The metric is no part of it."""
        if (fingerprint := model.fingerprint) is None:
            return None
        data, rows = sample.data, sample.rows
        calibrated = needs_calibration(model.estimator, data, needs)
        parts = (
            self._table,
            fingerprint,
            sorted(model.without),
            calibrated,
            sample.seed,
            rows,
            data.y[rows],
            asked,
        )
        return _digest(parts)


def _digest(parts: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype, part.shape)).encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{part!r}\n".encode(errors="backslashreplace"))
    return digest.hexdigest()
