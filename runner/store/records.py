"""A record as bytes: a line of JSON, then its arrays' raw contents. Nothing is pickled."""

import json
from typing import Any

import numpy as np

_ARRAY = "__array__"


def encode(record: Any) -> bytes:
    blocks: list[bytes] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            kind = "an array of objects" if isinstance(value, np.ndarray) else type(value).__name__
            raise TypeError(f"a record holds JSON values and NumPy arrays, not {kind}")
        blocks.append(value.tobytes())
        return {_ARRAY: [value.dtype.str, value.shape, len(blocks[-1])]}

    return b"".join([json.dumps(record, default=plain).encode(), b"\n", *blocks])


def decode(blob: bytes) -> Any:
    position = blob.index(b"\n") + 1

    def array(value: dict[str, Any]) -> Any:
        nonlocal position
        if _ARRAY not in value:
            return value
        dtype, shape, length = value[_ARRAY]
        position += length
        return np.frombuffer(blob[position - length : position], dtype).reshape(shape).copy()

    return json.loads(blob[:position], object_hook=array)
