"""Grown trees as arrays, and the compiled walk that sends rows down them."""

from typing import NamedTuple

import numpy as np

from .compiling import compiled, step

#: A row goes to `child + 1` if its value in `column` is over `threshold`, and else to `child`. A negative
#: `column` stands for the category `~column`, whose value must equal `threshold`. A leaf's `child` is 0.
NODE = np.dtype([("threshold", np.float64), ("column", np.int32), ("child", np.uint32)])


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


class Walk(NamedTuple):
    """Room to work in, since the compiled code allocates nothing."""

    #: Two lists of rows. A node reads its stretch of one, and parts it into the other.
    rows: np.ndarray
    #: The nodes that rows have reached and not left: number, depth, and where their stretch starts and ends.
    pending: np.ndarray

    @classmethod
    def of(cls, n_rows: int) -> "Walk":
        return cls(np.empty((2, n_rows), np.uint32), np.empty((n_rows + 2, 4), np.uint32))


@compiled
def add_votes(
    grove: Grove,
    trees: np.ndarray,
    depth: int,
    columns: np.ndarray,
    voters: np.ndarray,
    walk: Walk,
    out: np.ndarray,
) -> None:
    """Add to `out` the votes of these trees, cut at `depth`, on the rows of a table given by its `columns`.

    `voters`, unless it has no columns, says for each of `trees` which rows it votes on.
    """
    for i in range(len(trees)):
        count = _choose_rows(voters[i], walk.rows[0])
        waiting = _put_off(walk, 0, grove.roots[trees[i]], 0, 0, count)
        while waiting:
            waiting -= 1
            task = walk.pending[waiting]
            number, level, start, end = task[0], task[1], task[2], task[3]
            node, rows = grove.nodes[number], walk.rows[level & 1, start:end]
            if node.child == 0 or level == depth:
                _vote(grove, number, rows, out)
                continue
            middle = start + _part(node, columns, rows, walk.rows[1 - (level & 1), start:end])
            waiting = _put_off(walk, waiting, node.child + 1, level + 1, middle, end)
            waiting = _put_off(walk, waiting, node.child, level + 1, start, middle)


@step
def _choose_rows(chosen: np.ndarray, rows: np.ndarray) -> int:
    count = 0
    for row in range(len(rows)):
        rows[np.uint32(count)] = row
        count += len(chosen) == 0 or chosen[row]
    return count


@step
def _put_off(walk: Walk, waiting: int, number: int, level: int, start: int, end: int) -> int:
    """Note a node unless no row reaches it, and return how many are then waiting."""
    task = walk.pending[np.uint32(waiting)]
    task[0], task[1], task[2], task[3] = number, level, start, end
    return waiting + (start < end)


@step
def _part(node: np.record, columns: np.ndarray, rows: np.ndarray, parted: np.ndarray) -> int:
    """Fill `parted` with the left rows from its start and the right ones from its end; count the left."""
    values, threshold, is_category = columns[max(node.column, ~node.column)], node.threshold, node.column < 0
    low, high = 0, len(rows) - 1
    for i in range(len(rows)):
        row = rows[i]
        goes_right = values[row] == threshold if is_category else values[row] > threshold
        parted[np.uint64(low)] = parted[np.uint64(high)] = row  # writing both saves a branch
        low, high = low + 1 - goes_right, high - goes_right
    return low


@step
def _vote(grove: Grove, number: int, rows: np.ndarray, out: np.ndarray) -> None:
    for vote in range(grove.spans[number, 0], grove.spans[number, 1]):
        label, share = grove.labels[vote], grove.shares[vote]
        for i in range(len(rows)):
            out[rows[i], label] += share
