"""Deal rows into parts of given sizes and class shares, without cutting a cluster.

Rows are first dealt as if each stood alone, and then as few as possible are moved. So two studies of one
table whose clusters differ a little, as when a column is dropped, get nearly the same parts.
"""

import numpy as np

from .dataset import Rows

#: The rarest classes are balanced one by one, and those beyond this many together.
_STRATA = 12


def deal(strata: Rows, count: int, rng: np.random.Generator) -> Rows:
    """A part for each row, at random. The parts are equal, and so are their shares of each stratum."""
    order = rng.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    part = np.empty(len(strata), dtype=np.intp)
    part[order] = rng.permutation(count)[np.arange(len(strata)) % count]
    return part


def keep_whole(part: Rows, clusters: Rows, strata: Rows, rng: np.random.Generator) -> Rows:
    """The rows' parts once every cluster lies in one. No part is left empty if there are enough clusters.

    The clusters that hold the largest share of a stratum choose first. Each goes where its first row is if
    there is room for it, and else where there is most room.
    """
    _, first, cluster = np.unique(clusters, return_index=True, return_inverse=True)
    if len(first) == len(clusters):
        return part
    strata = np.minimum(_by_rarity(strata), _STRATA - 1)
    room, holds = _tally(part, strata), _tally(cluster, strata)
    weight = 1 / np.maximum(room.sum(axis=0), 1)
    chosen, turn = part[first], rng.permutation(len(part))[first]
    for alike in _alike(holds, (holds * weight).max(axis=1), turn):
        chosen[alike] = _place(chosen[alike], holds[alike[0]], room, weight)
        room -= np.outer(np.bincount(chosen[alike], minlength=len(room)), holds[alike[0]])
    for empty in np.setdiff1d(np.arange(len(room)), chosen):
        crowded = np.flatnonzero(chosen == np.bincount(chosen).argmax())
        if len(crowded) > 1:
            chosen[crowded[holds[crowded].sum(axis=1).argmin()]] = empty
    return chosen[cluster]


def _by_rarity(strata: Rows) -> Rows:
    return np.bincount(strata).argsort(kind="stable").argsort()[strata]


def _tally(owner: Rows, strata: Rows) -> np.ndarray:
    """How many rows of each stratum each owner has."""
    width = strata.max() + 1
    return np.bincount(owner * width + strata, minlength=(owner.max() + 1) * width).reshape(-1, width)


def _alike(holds: np.ndarray, bulk: np.ndarray, turn: Rows) -> list[Rows]:
    """The clusters of each make-up, in the order of their `turn`: the bulkiest first."""
    order = np.lexsort((turn, *-holds.T[::-1], -bulk))
    return np.split(order, np.flatnonzero(np.diff(holds[order], axis=0).any(axis=1)) + 1)


def _place(wanted: Rows, holds: np.ndarray, room: np.ndarray, weight: np.ndarray) -> Rows:
    """The parts of some clusters that each hold the same rows of each stratum, given those they want."""
    fitting = (room[:, holds > 0] // holds[holds > 0]).min(axis=1)
    order = np.argsort(wanted, kind="stable")
    queue = np.empty_like(order)
    queue[order] = np.arange(len(order)) - np.searchsorted(wanted[order], wanted[order])
    moved = np.flatnonzero(queue >= fitting[wanted])
    stayed = np.minimum(np.bincount(wanted, minlength=len(room)), np.maximum(fitting, 0))
    # How many more such clusters each part could take, in the sense of least squares.
    free = room @ (holds * weight) / (holds @ (holds * weight)) - stayed
    # Places in which a cluster fits come first, and among them those with most room.
    turns = np.arange(len(moved))
    offers = np.lexsort(((turns - free[:, None]).ravel(), (turns >= (fitting - stayed)[:, None]).ravel()))
    placed = wanted.copy()
    placed[moved] = offers[: len(moved)] // max(len(moved), 1)
    return placed
