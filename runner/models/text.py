"""Sentences as TF-IDF, fitted on one training sample. A table's texts are cut into words only once.

The result equals that of scikit-learn's TfidfVectorizer, with its defaults, fitted on the sample's texts.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.dataset import Column, Dataset, Rows
from .preprocess import TEXT_COMPONENTS

#: The components of a larger sample are found on this many of its rows.
MAX_REDUCED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class WordCounts:
    words: np.ndarray
    #: A row for each distinct text, and an empty one for a missing text.
    counts: Any


@lru_cache(maxsize=32)
def count_words(texts: tuple[str, ...]) -> WordCounts:
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(dtype=np.float64)
    if not any(map(vectorizer.build_analyzer(), texts)):
        return WordCounts(np.empty(0, dtype=object), sparse.csr_matrix((len(texts) + 1, 0)))
    counts = vectorizer.fit_transform([*texts, ""]).sorted_indices()
    return WordCounts(vectorizer.get_feature_names_out(), counts)


class TfIdf:
    """A sparse column for each word that the sample holds."""

    def __init__(self, position: int) -> None:
        self.position = position

    def fit_encode(self, data: Dataset, rows: Rows) -> Any:
        self.words, counts = self._read(data, rows)
        texts_with = np.bincount(counts.indices, minlength=len(self.words))
        #: Positions in `words`, which are the whole table's.
        self.kept = np.flatnonzero(texts_with)
        self.idf = np.log((1 + len(rows)) / (1 + texts_with[self.kept])) + 1
        return self._weigh(self.words, counts)

    def encode(self, data: Dataset, rows: Rows) -> Any:
        return self._weigh(*self._read(data, rows))

    def names(self, column: Column) -> list[str]:
        return [f"{column.name}: {word}" for word in self.words[self.kept]]

    def _read(self, data: Dataset, rows: Rows) -> tuple[np.ndarray, Any]:
        table = count_words(data.columns[self.position].levels)
        return table.words, table.counts[data.X[rows, self.position].astype(np.intp)]

    def _weigh(self, words: np.ndarray, counts: Any) -> Any:
        if words is self.words:
            place = np.full(len(words), -1)
            place[self.kept] = np.arange(len(self.kept))
        else:  # another table's
            place = pd.Index(self.words[self.kept]).get_indexer(pd.Index(words))
        places = place.take(counts.indices)
        known = np.flatnonzero(places >= 0)
        places, starts = places.take(known), known.searchsorted(counts.indptr)
        values = counts.data.take(known) * self.idf.take(places)
        row = np.repeat(np.arange(counts.shape[0]), np.diff(starts))
        values /= np.sqrt(np.bincount(row, values * values)).take(row)
        return sparse.csr_matrix((values, places, starts), shape=(counts.shape[0], len(self.kept)))


class Components:
    """TF-IDF, reduced by a truncated singular value decomposition."""

    def __init__(self, tf_idf: TfIdf) -> None:
        self.tf_idf, self.position = tf_idf, tf_idf.position

    def fit_encode(self, weighted: Any, seed: int) -> np.ndarray:
        """`weighted` is the sample's TF-IDF."""
        from sklearn.utils.extmath import randomized_svd

        some = weighted[np.random.default_rng(seed).permutation(weighted.shape[0])[:MAX_REDUCED_ROWS]]
        self.used = np.unique(some.indices)
        self.axes = np.zeros((0, 1))
        if len(self.used):
            count = min(TEXT_COMPONENTS, len(self.used), some.shape[0])
            some = some[:, self.used].astype(np.float32)
            axes = randomized_svd(some, count, n_iter=2, random_state=seed)[2]
            self.axes = np.ascontiguousarray(axes.T, dtype=float)
        return weighted[:, self.used] @ self.axes

    def encode(self, data: Dataset, rows: Rows) -> np.ndarray:
        return self.tf_idf.encode(data, rows)[:, self.used] @ self.axes

    def names(self, column: Column) -> list[str]:
        return [f"{column.name}: component {i + 1}" for i in range(self.axes.shape[1])]
