"""Grown trees as arrays, and the compiled walk that sends rows down them."""

from typing import NamedTuple

import numpy as np

from .compiling import compiled, step

#: A row goes to `child + 1` if its value in `column` is over `threshold`, and else to `child`. A negative
#: `column` stands for the category `~column`, whose value must equal `threshold`. A leaf's `child` is 0.
NODE = np.dtype([("threshold", np.float64), ("column", np.int32), ("child", np.uint32)])
#: So many rows walk together, a level at a time, which spares the processor from guessing each one's way.
BLOCK = 256


class Grove(NamedTuple):
    """Some of a forest's trees."""

    roots: np.ndarray
    nodes: np.ndarray
    #: For each node, where its votes start and stop. Inner nodes have votes too, for a tree cut at a depth.
    spans: np.ndarray
    #: A vote is a class and its share of the node, or 0 and the node's mean.
    labels: np.ndarray
    shares: np.ndarray
    #: Trees by training rows: those that the tree did not draw. It has no columns unless it was asked for.
    left_out: np.ndarray


@compiled
def add_votes(
    grove: Grove,
    trees: np.ndarray,
    depth: int,
    X: np.ndarray,
    voters: np.ndarray,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` the votes of these trees, cut at `depth`, on the rows of X.

    `voters`, unless it has no columns, says for each of `trees` which rows it votes on. `room` is 3 x BLOCK.
    """
    rows, at, moving = room[0], room[1], room[2]
    for i in range(len(trees)):
        for start in range(0, len(X), BLOCK):
            count = _choose_rows(voters[i], start, min(start + BLOCK, len(X)), rows)
            _descend(grove.nodes, grove.roots[trees[i]], depth, X, rows[:count], at, moving)
            for j in range(count):
                for vote in range(grove.spans[at[j], 0], grove.spans[at[j], 1]):
                    out[rows[j], grove.labels[vote]] += grove.shares[vote]


@step
def _choose_rows(chosen: np.ndarray, start: int, stop: int, rows: np.ndarray) -> int:
    count = 0
    for row in range(start, stop):
        rows[np.uint32(count)] = row
        count += len(chosen) == 0 or chosen[np.uint32(row)]
    return count


@step
def _descend(
    nodes: np.ndarray,
    root: int,
    depth: int,
    X: np.ndarray,
    rows: np.ndarray,
    at: np.ndarray,
    moving: np.ndarray,
) -> None:
    """Leave in `at` the node where each row stops."""
    for j in range(len(rows)):
        at[j], moving[j] = root, j
    count = len(rows) if nodes[root].child else 0
    while count and depth:
        still = 0
        for k in range(count):
            j = moving[k]
            node = nodes[at[j]]
            value = X[rows[j], np.uint32(max(node.column, ~node.column))]
            is_category = node.column < 0
            goes_right = (is_category & (value == node.threshold)) | (~is_category & (value > node.threshold))
            at[j] = reached = np.uint32(node.child + goes_right)
            moving[np.uint32(still)] = j
            still += nodes[reached].child != 0
        count, depth = still, depth - 1
