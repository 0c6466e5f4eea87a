"""Single features that all but give the target away."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..read.finding import Finding
from ..read.words import listed, number_text, quoted
from .dataset import Column, Dataset, Rows
from .quick import Floats, are_kind

_FEWEST_PAIRS = 30
#: The share of the target's variation that a give-away explains.
_GIVE_AWAY = {"regression": 0.88, "binary": 0.92, "multiclass": 0.94}
_MOST_NAMED = 10
_TEXTS, _CHARACTERS = 1_000, 1_000
_WORD = re.compile(r"\d+(?:\.\d+)?|\w+")
_DROP = "If it would not be known when a prediction is needed, add it to data.drop."


def give_aways(data: Dataset, rows: Rows) -> dict[str, Finding]:
    """A warning for each such column, by its name. `rows` are a sample in random order."""
    X, y = data.X[rows].T, data.y[rows]
    shares = _explained(
        X, y, data.clusters_of(rows), are_kind(data, "boolean", "category"), bool(data.classes)
    )
    shares[are_kind(data, "text")] = 0
    best = np.argsort(-shares, kind="stable")[:_MOST_NAMED]
    texts = {
        data.columns[j].name: _of_values(data, data.columns[j], X[j], y, shares[j])
        for j in best[shares[best] >= _GIVE_AWAY[data.task]]
    }
    texts |= dict(_of_words(data, rows[:_TEXTS]))
    return {name: Finding("give_away", text, "warning") for name, text in texts.items()}


def _of_values(data: Dataset, column: Column, x: Floats, y: np.ndarray, share: float) -> str:
    name, target = quoted(column.name), quoted(data.target)
    blank = x == len(column.levels) if column.is_coded else np.isnan(x)
    if data.classes and blank.mean() > 0.02 and not blank.all():
        commonest = np.bincount(y[~blank]).argmax()
        if np.mean(blank != (y == commonest)) > 0.95:
            label = quoted(data.classes[commonest])
            return f"{name} is filled in only where {target} is {label}, or nearly so. {_DROP}"
    text = f"{name} alone explains {share:.0%} of the variation in {target}. {_DROP}"
    if column.kind != "date" and 5 <= len(np.unique(x)) <= len(x) / 2:
        text += " If it names people or things, add it to data.group."
    return text


def _explained(X: Floats, y: np.ndarray, clusters: Rows, coded: np.ndarray, classes: bool) -> Floats:
    """The share of the target's variance, or Gini impurity, that each feature explains; `X` has one a row.

    Neighbours in a feature's order differ only by what it leaves unexplained (von Neumann's ratio), whatever
    the shape of the relation. Neighbours from one unit agree for other reasons, and do not count; nor do
    those of different categories, which have no order.
    """
    order = np.argsort(X)
    apart = np.diff(clusters[order]) != 0
    apart[coded] &= np.diff(np.take_along_axis(X[coded], order[coded], axis=1)) == 0
    pairs = apart.sum(axis=1)
    if classes:
        borders = np.count_nonzero(np.bincount(y)) - 1  # Even a perfect order has these.
        total = 1 - np.sum((np.bincount(y) / len(y)) ** 2)
        left = np.maximum(((np.diff(y[order]) != 0) & apart).sum(axis=1) - borders, 0)
        # Without enough disagreements to expect, their absence means nothing.
        enough = total * pairs >= 10 * borders
    else:
        y = y / max(np.abs(y).max(), 1e-300)
        total, left, enough = y.var(), (np.diff(y[order]) ** 2 * apart).sum(axis=1) / 2, True
    if total == 0:
        return np.zeros(len(X))
    return np.where(enough & (pairs >= _FEWEST_PAIRS), 1 - left / np.maximum(pairs, 1) / total, 0.0)


def _of_words(data: Dataset, rows: Rows) -> Iterator[tuple[str, str]]:
    """Texts in which a few words settle the class, or in which the target's number is written out."""
    for j in np.flatnonzero(are_kind(data, "text")):
        column = data.columns[j]
        own = rows[np.sort(np.unique(data.X[rows, j] + 1j * data.y[rows], return_index=True)[1])]
        if len(own) < _FEWEST_PAIRS:
            continue
        texts = (column.levels[int(code)] if code < len(column.levels) else "" for code in data.X[own, j])
        words = [set(_WORD.findall(f"{text[:_CHARACTERS]} {text[-_CHARACTERS:]}".lower())) for text in texts]
        name, target, y = quoted(column.name), quoted(data.target), data.y[own]
        if data.classes and (telling := _telling_words(words, y)):
            yield column.name, f"In {name}, {listed(telling)} alone all but settle {target}. {_DROP}"
        elif not data.classes and (share := _written_out(words, y)) >= 0.5:
            yield column.name, f"{name} spells out the value of {target} in {share:.0%} of the rows. {_DROP}"


def _telling_words(words: list[set[str]], y: np.ndarray) -> list[str]:
    """Up to three words a class that cover nearly all its texts and no others. One class may go without."""
    everywhere = Counter(word for each in words for word in each)
    telling, uncovered = [], 0
    for label in np.unique(y):
        texts = [words[i] for i in np.flatnonzero(y == label)]
        counts = Counter(word for each in texts for word in each)
        own = {word for word, count in counts.items() if count >= max(5, 0.97 * everywhere[word])}
        left, chosen = texts, list[str]()
        while len(chosen) < 3 and len(left) > 0.08 * len(texts) and own:
            hits = Counter(word for each in left for word in each & own)
            chosen.append(min(own, key=lambda word: (-hits[word], word)))
            left = [each for each in left if chosen[-1] not in each]
        if len(left) <= 0.08 * len(texts):
            telling += chosen
        elif (uncovered := uncovered + 1) > 1:
            return []
    return telling


def _written_out(words: list[set[str]], y: np.ndarray) -> float:
    """The share of texts that hold their own row's number, beyond those that hold another row's."""
    numbers = [{number_text(float(word)) for word in each if word[0] in "0123456789"} for each in words]
    values = [number_text(abs(value)) for value in y]
    own, other = (np.mean([a in b for a, b in zip(np.roll(values, k), numbers, strict=True)]) for k in (0, 1))
    return float(own) if own - other >= 0.4 else 0.0
