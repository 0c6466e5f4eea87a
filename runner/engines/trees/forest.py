"""A grown forest: how it is grown a grove at a time, and what it predicts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from . import grower
from .compiling import noticed
from .ranks import Ranked
from .walk import NODE, Grove, Walk, add_votes
from .work import Rules, Target, make_work

NO_LIMIT = 2**31
#: A grove's trees have about this many rows x features a node. Python, and so Ctrl-C, runs between groves.
_CELLS_A_GROVE = 500_000


@dataclass(frozen=True, eq=False)
class Forest:
    groves: tuple[Grove, ...]
    #: The number of classes, or 1 for a regression.
    width: int
    #: Only the first trees vote, and only down to this depth.
    n_trees: int
    depth: int

    def cut(self, n_trees: int, depth: int | None) -> "Forest":
        """The very forest that these limits would have grown."""
        return replace(self, n_trees=n_trees, depth=depth or NO_LIMIT)

    def holds(self, n_trees: int, depth: int | None) -> bool:
        return n_trees <= self.n_trees and (depth or NO_LIMIT) <= self.depth

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The trees' mean vote: rows by classes, or one column of numbers."""
        sums = np.zeros((len(X), self.width))
        self.add_votes(X, sums, range(self.n_trees))
        return sums / self.n_trees

    def add_votes(
        self, X: np.ndarray, sums: np.ndarray, trees: range, voters: np.ndarray | None = None
    ) -> None:
        """Add these trees' votes to `sums`. `voters`, all trees by rows, says who votes on which row."""
        columns, walk = np.require(X.T, np.float64, ["C", "W", "E"]), Walk.of(len(X))
        voters = np.empty((self.n_trees, 0), bool) if voters is None else np.ascontiguousarray(voters)
        with noticed():
            for first, grove in self._numbered():
                start, stop = max(trees.start, first), min(trees.stop, first + len(grove.roots))
                if start < stop:
                    own = np.arange(start, stop) - first
                    add_votes(grove, own, self.depth, columns, voters[start:stop], walk, sums)

    def running_votes(self, X: np.ndarray, stops: Iterable[int], *, out_of_bag: bool) -> Iterator[np.ndarray]:
        """The mean vote of each rising number of trees.

        With `out_of_bag`, X is the training sample and a tree votes only on the rows that it left out. A row
        without a vote gets NaN.
        """
        voters = self.left_out() if out_of_bag else np.ones((self.n_trees, len(X)), bool)
        X = np.asfortranarray(X)
        sums, counts, done = np.zeros((len(X), self.width)), np.zeros(len(X)), 0
        for stop in stops:
            self.add_votes(X, sums, range(done, stop), voters)
            counts += voters[done:stop].sum(axis=0)
            done = stop
            yield sums / np.where(counts, counts, np.nan)[:, None]

    def left_out(self) -> np.ndarray:
        """Trees by training rows: whether the row is out of the tree's bag."""
        return np.vstack([grove.left_out for grove in self.groves])[: self.n_trees]

    def _numbered(self) -> Iterator[tuple[int, Grove]]:
        first = 0
        for grove in self.groves:
            yield first, grove
            first += len(grove.roots)


def grow_forest(
    table: Ranked, target: Target, rules: Rules, n_trees: int, seed: int, *, out_of_bag: bool = False
) -> Forest:
    """A tree depends only on the seed and its place, so a smaller forest is the start of a larger one."""
    n_rows = len(target.y)
    # A power of two changes no digit, and keeps the squares of any target within range.
    unit = 1.0 if rules.n_classes else math.ldexp(1.0, math.frexp(np.abs(target.y).max())[1] - 1)
    target = target._replace(y=target.y / unit)
    rules = rules._replace(min_decrease=rules.min_decrease / unit / unit)
    work = make_work(table, rules, int(target.clusters.max()) + 1)
    seeds = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)
    at_once = min(n_trees, max(1, _CELLS_A_GROVE // (n_rows * max(rules.node_features, 4))))
    room = _empty_grove(at_once, n_rows, rules.n_classes, out_of_bag)
    groves = []
    with noticed():
        for start in range(0, n_trees, at_once):
            own = seeds[start : start + at_once]
            nodes, votes = grower.grow(table, target, rules, work, own, room)
            sizes = (len(own), nodes, nodes, votes, votes, len(own))
            groves.append(Grove(*(part[:size].copy() for part, size in zip(room, sizes, strict=True))))
            np.multiply(groves[-1].shares, unit, out=groves[-1].shares)
    return Forest(tuple(groves), max(rules.n_classes, 1), n_trees, rules.max_depth)


def _empty_grove(n_trees: int, n_rows: int, n_classes: int, out_of_bag: bool) -> Grove:
    """Room for the largest trees possible. The part that is never written takes no memory."""
    nodes = 2 * n_rows * n_trees
    votes = n_rows * n_trees * (1 + max(n_classes, 1)) + 1
    return Grove(
        roots=np.empty(n_trees, np.uint32),
        nodes=np.empty(nodes, NODE),
        spans=np.empty((nodes, 2), np.uint32),
        labels=np.empty(votes, np.uint16),
        shares=np.empty(votes),
        left_out=np.empty((n_trees, n_rows if out_of_bag else 0), bool),
    )
