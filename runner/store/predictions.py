"""Held-out predictions as NumPy arrays, since there may be millions and CSV would be slow."""

import io

import numpy as np
import pandas as pd

from .folder import Folder

FILE = "predictions.npz"


def save_predictions(folder: Folder, table: pd.DataFrame) -> None:
    """Column i is the array `i`. One of words holds positions in the array `i words`."""
    arrays = {"columns": np.array(table.columns, dtype=str)}
    for i, (_, column) in enumerate(table.items()):
        if pd.api.types.is_numeric_dtype(column):
            arrays[str(i)] = column.to_numpy()
        else:
            coded = pd.Categorical(column)
            arrays |= {str(i): coded.codes, f"{i} words": np.array(coded.categories, dtype=str)}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    folder.write(FILE, content.getvalue())


def load_predictions(folder: Folder) -> pd.DataFrame:
    content = io.BytesIO(folder.read(FILE))
    with folder.reading(FILE), np.load(content, allow_pickle=False) as arrays:
        table = {}
        for i, name in enumerate(arrays["columns"].tolist()):
            table[name] = arrays[str(i)]
            if f"{i} words" in arrays:
                words = arrays[f"{i} words"].tolist()
                table[name] = pd.Categorical.from_codes(table[name], words).astype("str")
        return pd.DataFrame(table)
