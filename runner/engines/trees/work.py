"""What the grower is given: its rules, its target, and room to work in."""

from typing import NamedTuple

import numpy as np

from .ranks import Ranked

#: Up to this many rows are put in order by comparing each with all.
FEW = 16
PENDING = np.dtype([(name, np.int64) for name in ("number", "start", "end", "depth")] + [("seed", np.uint64)])


class Rules(NamedTuple):
    """How trees are grown."""

    #: 0 for a regression.
    n_classes: int
    entropy: bool
    max_depth: int
    #: These two count a row once, however often it was drawn.
    min_split_rows: int
    min_leaf_rows: int
    #: A leaf's least weight is the greater of this weight and this share of the tree's.
    min_leaf_weight: float
    min_leaf_share: float
    min_decrease: float
    #: How many features a tree may use, and how many of them are drawn at a node.
    tree_features: int
    node_features: int
    #: The size of a tree's bootstrap sample; 0 for no bootstrap.
    draws: int
    #: Whether the classes are given equal weight within each bootstrap sample.
    rebalance: bool
    #: Whether two classes can be tallied in pairs: by Gini, with whole weights.
    packs: bool


class Target(NamedTuple):
    #: Class codes or numbers.
    y: np.ndarray
    #: For trees without a bootstrap.
    weights: np.ndarray
    #: What the bootstrap draws each row with, as 0, 1, 2 ...
    clusters: np.ndarray
    #: The clusters' cumulative chances of being drawn. Empty if they are equal.
    chances: np.ndarray


class Work(NamedTuple):
    """Room to work in, since the compiled code allocates nothing."""

    # For the tree.
    drawn: np.ndarray  # how often each cluster was drawn
    row_weights: np.ndarray
    row_pairs: np.ndarray  # for two classes
    order: np.ndarray  # the tree's rows; each node owns a stretch, in rising order
    spare: np.ndarray
    gaps: np.ndarray  # for each split, by its number, the ranks on either side
    pending: np.ndarray  # the nodes that are still to be grown
    features: np.ndarray
    swaps: np.ndarray  # what a node did to `features`, so that it can be undone
    constant_until: np.ndarray  # a feature is known to be constant in the stretches that end by here
    # For each row of the node.
    weights: np.ndarray
    offsets: np.ndarray  # the target, less the first row's
    packed: np.ndarray  # the pair
    labels: np.ndarray  # the class, numbered among those that the node holds
    keys: np.ndarray  # the rank in the column at hand
    places: np.ndarray  # the bin
    # For each class.
    class_weights: np.ndarray
    label_of: np.ndarray
    totals: np.ndarray  # by label
    left: np.ndarray  # by label
    # For the column at hand.
    is_open: np.ndarray  # for each bucket
    shortlist: np.ndarray  # pairs
    bits: np.ndarray  # a bit for each rank; clear between uses
    used_words: np.ndarray  # a bit for each word of `bits`; clear between uses
    words: np.ndarray
    bits_before: np.ndarray
    pair_bins: np.ndarray  # first each category's, then those of the number at hand
    class_bins: np.ndarray
    bin_rows: np.ndarray
    first_bin: np.ndarray  # of each category; the last entry is the numbers'
    tallied_at: np.ndarray  # 1 + the node that a category's bins describe
    x_log_x: np.ndarray  # of whole numbers


def make_work(table: Ranked, rules: Rules, n_clusters: int) -> Work:
    n_columns, n_rows = table.ranks.shape
    n_features, width = len(table.feature_column), rules.n_classes + 1
    n_values = np.diff(table.first_value)
    first_bin = np.concatenate([[0], np.cumsum(n_values * table.is_category)]).astype(np.uint32)
    n_bins, n_words = int(first_bin[-1]) + n_rows, n_rows // 64 + 1
    whole = np.arange(n_rows + 1.0 if rules.entropy else 1.0)

    def indexes(size: int) -> np.ndarray:
        return np.zeros(size, np.uint32)

    return Work(
        drawn=indexes(n_clusters),
        row_weights=np.empty(n_rows),
        row_pairs=np.empty(n_rows, np.int64),
        order=indexes(n_rows + 1),
        spare=indexes(n_rows + 1),
        gaps=np.empty((2 * n_rows, 2), np.uint32),
        pending=np.empty(n_rows + 1, PENDING),
        features=indexes(n_features),
        swaps=indexes(n_features),
        constant_until=indexes(n_features),
        weights=np.empty(n_rows),
        offsets=np.empty(n_rows),
        packed=np.empty(n_rows, np.int64),
        labels=indexes(n_rows),
        keys=indexes(n_rows + FEW),
        places=indexes(n_rows + FEW),
        class_weights=np.empty(width),
        label_of=indexes(width),
        totals=np.empty(width),
        left=np.empty(width),
        is_open=np.empty(n_rows, bool),
        shortlist=np.empty(n_rows, np.int64),
        bits=np.zeros(n_words, np.uint64),
        used_words=np.zeros(n_words // 64 + 1, np.uint64),
        words=indexes(n_words),
        bits_before=indexes(n_words),
        pair_bins=np.empty(n_bins, np.int64),
        class_bins=np.empty(int(first_bin[-1]) * width + 3 * n_rows),
        bin_rows=indexes(n_bins),
        first_bin=first_bin,
        tallied_at=indexes(n_columns),
        x_log_x=whole * np.log2(np.maximum(whole, 1)),
    )
