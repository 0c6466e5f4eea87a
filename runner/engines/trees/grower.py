"""The compiled tree grower. It finds the exact best split of a node in time linear in the node's rows.

Nothing is sorted here. Each column comes ranked, so a node adds its rows into one bin for each rank that it
holds, and reads the bins in order. A category's bins serve all its one-hot features at once.

What is random in a node depends only on the tree's seed and the way to that node. So a tree cut at a depth
is the very tree that would have been grown to that depth.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiling import compiled, count_bits, step
from .ranks import Ranked
from .walk import Grove

#: Up to this many rows are put in order by comparing each with all.
FEW = 16
#: Gains that differ by less than this share are tied, and the feature that was drawn first wins.
TIE = 1e-12
#: The gain of a feature that is constant in the node. One that varies but allows no split gains NO_SPLIT.
CONSTANT, NO_SPLIT = -2.0, -1.0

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
    order: np.ndarray  # the tree's rows; each node owns a stretch, in rising order
    spare: np.ndarray
    pending: np.ndarray  # the nodes that are still to be grown
    features: np.ndarray
    swaps: np.ndarray  # what a node did to `features`, so that it can be undone
    constant_until: np.ndarray  # a feature is known to be constant in the stretches that end by here
    # For each row of the node.
    weights: np.ndarray
    amounts: np.ndarray  # weight x (target - the node's mean)
    labels: np.ndarray  # the class, numbered among those that the node holds
    keys: np.ndarray  # the rank in the column at hand
    places: np.ndarray  # the bin
    # For each class.
    class_weights: np.ndarray
    label_of: np.ndarray
    totals: np.ndarray  # by label
    left: np.ndarray  # by label
    # For the column at hand.
    bits: np.ndarray  # a bit for each rank; clear between uses
    used_words: np.ndarray  # a bit for each word of `bits`; clear between uses
    words: np.ndarray
    bits_before: np.ndarray
    bins: np.ndarray  # first each category's, then those of the number at hand
    bin_rows: np.ndarray
    first_bin: np.ndarray  # of each category; the last entry is the numbers'
    tallied_at: np.ndarray  # 1 + the node that a category's bins describe
    x_log_x: np.ndarray  # of whole numbers


class Node(NamedTuple):
    number: int
    start: int
    size: int
    weight: float
    #: Weight x impurity, which is the gain of a perfect split.
    impurity: float
    #: Whether a bin holds a weight for each class. Otherwise it holds a weight and an amount, which serves
    #: for Gini with two classes too, since that is twice the variance of a 0/1 target.
    by_class: bool
    width: int
    least_weight: float


def make_work(table: Ranked, rules: Rules, n_clusters: int) -> Work:
    n_columns, n_rows = table.ranks.shape
    n_features, width = len(table.feature_column), max(rules.n_classes, 2)
    n_values = np.diff(table.first_value)
    first_bin = np.concatenate([[0], np.cumsum(n_values * table.is_category)]).astype(np.uint32)
    n_bins, n_words = int(first_bin[-1]) + n_rows + FEW, n_rows // 64 + 1
    whole = np.arange(n_rows + 1.0 if rules.entropy else 1.0)

    def indexes(size: int) -> np.ndarray:
        return np.zeros(size, np.uint32)

    return Work(
        drawn=indexes(n_clusters),
        row_weights=np.empty(n_rows),
        order=indexes(n_rows + 1),
        spare=indexes(n_rows + 1),
        pending=np.empty(n_rows + 1, PENDING),
        features=indexes(n_features),
        swaps=indexes(n_features),
        constant_until=indexes(n_features),
        weights=np.empty(n_rows),
        amounts=np.empty(n_rows),
        labels=indexes(n_rows),
        keys=indexes(n_rows + FEW),
        places=indexes(n_rows + FEW),
        class_weights=np.empty(width),
        label_of=indexes(width),
        totals=np.empty(width),
        left=np.empty(width),
        bits=np.zeros(n_words, np.uint64),
        used_words=np.zeros(n_words // 64 + 1, np.uint64),
        words=indexes(n_words),
        bits_before=indexes(n_words),
        bins=np.empty(n_bins * width),
        bin_rows=indexes(n_bins),
        first_bin=first_bin,
        tallied_at=indexes(n_columns),
        x_log_x=whole * np.log2(np.maximum(whole, 1)),
    )


@compiled
def grow(table: Ranked, target: Target, rules: Rules, work: Work, seeds: np.ndarray, out: Grove) -> tuple:
    """Grow a tree for each seed into `out`, and return how many nodes and votes were written."""
    nodes = votes = 0
    _clear(work.tallied_at, 0, len(work.tallied_at))
    for tree in range(len(seeds)):
        out.roots[tree] = nodes
        seed = _draw_rows(target, rules, work, seeds[tree])
        seed = _draw_features(work, rules.tree_features, seed)
        for row in range(out.left_out.shape[1]):
            out.left_out[tree, row] = work.row_weights[row] == 0
        nodes, votes = _grow_tree(table, target, rules, work, seed, out, nodes, votes)
    return nodes, votes


# Chance


@step
def _next(seed: np.uint64) -> np.uint64:
    """The SplitMix64 hash (Steele, Lea and Flood, 2014)."""
    bits = seed + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@step
def _below(seed: np.uint64, count: int) -> np.uint32:
    return np.uint32(((seed >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@step
def _by_chance(seed: np.uint64, chances: np.ndarray) -> np.uint32:
    point = (seed >> np.uint64(11)) * 2.0**-53 * chances[-1]
    low, high = 0, len(chances) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if chances[middle] <= point else (low, middle)
    return np.uint32(low)


@step
def _draw_rows(target: Target, rules: Rules, work: Work, seed: np.uint64) -> np.uint64:
    _clear(work.drawn, 0, len(work.drawn))
    for _ in range(rules.draws):
        seed = _next(seed)
        work.drawn[
            _by_chance(seed, target.chances) if len(target.chances) else _below(seed, len(work.drawn))
        ] += 1
    for row in range(len(target.y)):
        work.row_weights[row] = work.drawn[target.clusters[row]] if rules.draws else target.weights[row]
    if rules.rebalance:
        _rebalance(target.y, work.row_weights, work.class_weights)
    return seed


@step
def _rebalance(y: np.ndarray, weights: np.ndarray, class_weights: np.ndarray) -> None:
    _clear(class_weights, 0, len(class_weights))
    for row in range(len(y)):
        class_weights[np.uint32(y[row])] += weights[row]
    for row in range(len(y)):
        if weights[row]:
            weights[row] /= class_weights[np.uint32(y[row])]


@step
def _draw_features(work: Work, count: int, seed: np.uint64) -> np.uint64:
    """Put the tree's features first."""
    for feature in range(len(work.features)):
        work.features[feature], work.constant_until[feature] = feature, 0
    for i in range(count):
        seed = _next(seed)
        _swap(work.features, i, i + _below(seed, len(work.features) - i))
    return seed


# A tree


@step
def _grow_tree(
    table: Ranked,
    target: Target,
    rules: Rules,
    work: Work,
    seed: np.uint64,
    out: Grove,
    root: int,
    votes: int,
) -> tuple[int, int]:
    size, weight, lightest = _collect_rows(work)
    # Half the lightest row tells an empty side from rounding.
    least_weight = max(lightest / 2, rules.min_leaf_weight, rules.min_leaf_share * weight)
    _put_off(work.pending[0], root, 0, size, 0, seed)
    nodes, waiting = root + 1, 1
    while waiting:
        waiting -= 1
        task = work.pending[waiting]
        number, start, end, depth, seed = task.number, task.start, task.end, task.depth, task.seed
        node, votes = _open_node(target, rules, work, out, number, start, end, least_weight, votes)
        out.nodes[number].child, out.nodes[number].column = 0, 0
        if node.impurity == 0 or depth >= rules.max_depth or node.size < rules.min_split_rows:
            continue
        gain, feature, rank = _best_split(table, rules, work, node, seed)
        if gain < 0 or gain < rules.min_decrease * weight * (1 - TIE):
            continue
        middle = _split(table, work, node, feature, rank, out.nodes[number])
        out.nodes[number].child = nodes
        # Left before right: `constant_until` counts on it.
        _put_off(work.pending[waiting], nodes + 1, middle, end, depth + 1, _next(seed ^ np.uint64(1)))
        _put_off(work.pending[waiting + 1], nodes, start, middle, depth + 1, _next(seed ^ np.uint64(2)))
        nodes, waiting = nodes + 2, waiting + 2
    return nodes, votes


@step
def _collect_rows(work: Work) -> tuple[int, float, float]:
    """List the rows that have weight. Returns their number, their weight and the least weight."""
    size, total, lightest = 0, 0.0, math.inf
    for row in range(len(work.row_weights)):
        weight = work.row_weights[row]
        work.order[np.uint32(size)] = row
        size += weight > 0
        total += weight
    for i in range(size):
        lightest = min(lightest, work.row_weights[work.order[i]])
    return size, total, lightest


@step
def _put_off(task: np.record, number: int, start: int, end: int, depth: int, seed: np.uint64) -> None:
    task.number, task.start, task.end, task.depth, task.seed = number, start, end, depth, seed


@step
def _split(table: Ranked, work: Work, node: Node, feature: int, rank: int, record: np.record) -> int:
    """Write the node's test into `record`, part its rows by it, and return where the right ones start."""
    column = table.feature_column[feature]
    first = table.first_value[column]
    if table.is_category[column]:
        record.column, record.threshold = ~np.int32(column), table.values[first + rank]
        return _part(table.ranks[column], work, node, rank, rank)[0]
    middle, following = _part(table.ranks[column], work, node, rank + 1, 2**32 - 1)
    below, above = table.values[first + rank], table.values[first + following]
    halfway = below / 2 + above / 2
    record.column, record.threshold = column, halfway if halfway < above else below
    return middle


@step
def _part(ranks: np.ndarray, work: Work, node: Node, low: int, high: int) -> tuple[int, int]:
    """Move the rows ranked `low` to `high` to the right. Returns where they start, and their least rank."""
    rows = work.order[node.start : node.start + node.size]
    lefts, rights, nearest = 0, 0, np.uint32(2**32 - 1)
    for i in range(node.size):
        row = rows[i]
        beyond = np.uint32(ranks[row] - low)  # a lower rank wraps round to a great number
        goes_right = beyond <= high - low
        rows[np.uint32(lefts)] = work.spare[np.uint32(rights)] = row  # writing both saves a branch
        lefts, rights = lefts + 1 - goes_right, rights + goes_right
        nearest = min(nearest, beyond)
    for i in range(rights):
        rows[np.uint32(lefts + i)] = work.spare[i]
    return node.start + lefts, low + nearest


# A node's rows


@step
def _open_node(
    target: Target,
    rules: Rules,
    work: Work,
    out: Grove,
    number: int,
    start: int,
    end: int,
    least_weight: float,
    votes: int,
) -> tuple[Node, int]:
    """Lay out the node's rows in `work`, and write what it would predict as a leaf."""
    rows, held = work.order[start:end], 1
    weight, mean, varies = _gather(target.y, work, rows)
    if rules.n_classes == 0 or not varies:
        is_class = rules.n_classes > 0
        out.labels[votes], out.shares[votes] = (mean, 1.0) if is_class else (0.0, mean)
    else:
        held = _vote(work, len(rows), rules.n_classes, weight, mean, out, votes)
    out.spans[number, 0], out.spans[number, 1] = votes, votes + held
    by_class = held > 2 or rules.entropy
    impurity = 0.0
    if varies and by_class:
        impurity = _label_rows(work, len(rows), held, weight, rules.entropy)
    elif varies:
        # With two classes, the scale turns the variance of their codes into Gini.
        scale = math.sqrt(2) / (out.labels[votes + 1] - out.labels[votes]) if rules.n_classes else 1.0
        impurity = _centre_rows(work, len(rows), mean, scale)
    node = Node(number, start, len(rows), weight, impurity, by_class, held if by_class else 2, least_weight)
    return node, votes + held


@step
def _gather(y: np.ndarray, work: Work, rows: np.ndarray) -> tuple[float, float, bool]:
    """Copy weights and targets. Returns the weight, the mean target, and whether the target varies."""
    first, weight, excess, varies = y[rows[0]], 0.0, 0.0, False
    for i in range(len(rows)):
        own, value = work.row_weights[rows[i]], y[rows[i]]
        work.weights[i], work.amounts[i] = own, value
        weight += own
        excess += own * (value - first)
        varies |= value != first
    return weight, first + excess / weight, varies


@step
def _vote(work: Work, size: int, n_classes: int, weight: float, mean: float, out: Grove, votes: int) -> int:
    """Write the share of each class that the node holds, and return how many those are."""
    _clear(work.class_weights, 0, n_classes)
    if n_classes == 2:
        positive = 0.0
        for i in range(size):
            positive += work.weights[i] * work.amounts[i]
        work.class_weights[0], work.class_weights[1] = max(weight - positive, 1e-300), positive
    else:
        for i in range(size):
            work.class_weights[np.uint32(work.amounts[i])] += work.weights[i]
    held = 0
    for code in range(n_classes):
        if work.class_weights[code] > 0:
            out.labels[votes + held], out.shares[votes + held] = code, work.class_weights[code] / weight
            work.label_of[code], work.totals[held] = held, work.class_weights[code]
            held += 1
    return held


@step
def _centre_rows(work: Work, size: int, mean: float, scale: float) -> float:
    """Turn targets into amounts, and return the node's impurity."""
    squares = 0.0
    for i in range(size):
        deviation = (work.amounts[i] - mean) * scale
        work.amounts[i] = work.weights[i] * deviation
        squares += work.amounts[i] * deviation
    return squares


@step
def _label_rows(work: Work, size: int, held: int, weight: float, entropy: bool) -> float:
    """Turn targets into labels, and return the node's impurity."""
    for i in range(size):
        work.labels[i] = work.label_of[np.uint32(work.amounts[i])]
    terms = 0.0
    for label in range(held):
        terms += _term(work, work.totals[label], entropy)
    return _impurity(work, weight, terms, entropy)


@step
def _term(work: Work, weight: float, entropy: bool) -> float:
    """What one class of this weight adds to the sum that `_impurity` reads."""
    if not entropy:
        return weight * weight
    whole = np.uint32(weight)
    if whole == weight and whole < len(work.x_log_x):
        return work.x_log_x[whole]
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def _impurity(work: Work, weight: float, terms: float, entropy: bool) -> float:
    return _term(work, weight, True) - terms if entropy else weight - terms / weight


# The best split


@step
def _best_split(
    table: Ranked, rules: Rules, work: Work, node: Node, seed: np.uint64
) -> tuple[float, int, int]:
    """The gain, feature and rank. As in scikit-learn, drawing goes on while all features were constant."""
    best, best_feature, best_rank, drawn = CONSTANT, 0, 0, 0
    end, tie = node.start + node.size, TIE * node.impurity
    while drawn < rules.tree_features and (drawn < rules.node_features or best == CONSTANT):
        seed = _next(seed)
        work.swaps[drawn] = drawn + _below(seed, rules.tree_features - drawn)
        _swap(work.features, drawn, work.swaps[drawn])
        feature = work.features[drawn]
        drawn += 1
        if end <= work.constant_until[feature]:
            continue
        gain, rank = _try_feature(table, rules, work, node, feature, best + tie)
        if gain == CONSTANT:
            work.constant_until[feature] = end
        elif gain > best + tie or best == CONSTANT:
            best, best_feature, best_rank = gain, feature, rank
            if best >= node.impurity - tie:
                break
    for i in range(drawn - 1, -1, -1):
        _swap(work.features, i, work.swaps[i])
    return best, best_feature, best_rank


@step
def _try_feature(
    table: Ranked, rules: Rules, work: Work, node: Node, feature: int, to_beat: float
) -> tuple[float, int]:
    """The feature's best gain and, if that is over `to_beat`, the highest rank on its left, or its level."""
    column = table.feature_column[feature]
    ranks, rows = table.ranks[column], work.order[node.start : node.start + node.size]
    is_category = table.is_category[column]
    level = table.feature_level[feature]
    first = np.int64(work.first_bin[column] if is_category else work.first_bin[-1])
    count = 0
    if not is_category or work.tallied_at[column] != node.number + 1:
        low, high = _read_ranks(ranks, rows, work.keys)
        if low == high and not is_category:
            return CONSTANT, 0
        if is_category:
            work.tallied_at[column] = node.number + 1
            count, places = np.int64(work.first_bin[column + 1]) - first, work.keys
        else:
            count, places = _place_rows(work, node.size, low, high), work.places
        _tally(work, node, places, first, count, rules.min_leaf_rows > 1)
    if is_category:
        first, count = first + level, 1
        if not _holds_some(work, node, first):
            return CONSTANT, 0
    if node.by_class:
        gain, place = _scan_classes(rules, work, node, first, count)
    else:
        gain, place = _scan_amounts(rules, work, node, first, count)
    if is_category or gain <= to_beat or gain < 0:
        return gain, np.int64(level)
    return gain, _rank_at(work, node.size, place)


@step
def _read_ranks(ranks: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    low, high = np.uint32(2**32 - 1), np.uint32(0)
    for i in range(len(rows)):
        keys[i] = key = ranks[rows[i]]
        low, high = min(low, key), max(high, key)
    return np.int64(low), np.int64(high)


@step
def _place_rows(work: Work, size: int, low: int, high: int) -> int:
    """Give each row a bin, in the order of `keys` and shared by equal ones. Returns the number of bins."""
    if high - low < 2 * size:
        for i in range(size):
            work.places[i] = work.keys[i] - low
        return high - low + 1
    if size <= FEW:
        _place_by_comparing(work.keys, work.places, size)
        return size
    return _place_by_bits(work, size, low, high)


@step
def _place_by_comparing(keys: np.ndarray, places: np.ndarray, size: int) -> None:
    for i in range(FEW):
        keys[np.uint32(size + i)] = 2**32 - 1  # a fixed length lets the processor compare all at once
    for i in range(size):
        lower = np.uint32(0)
        for j in range(FEW):
            lower = np.uint32(lower + (keys[j] < keys[i]))
        places[i] = lower


@step
def _place_by_bits(work: Work, size: int, low: int, high: int) -> int:
    """Set a bit for each key. A row's bin is then the number of set bits below its own."""
    for i in range(size):
        _set_bit(work.bits, work.keys[i])
    n_words, count = _list_words(work, size, low >> 6, high >> 6), 0
    for i in range(n_words):
        work.bits_before[work.words[i]] = count
        count += count_bits(work.bits[work.words[i]])
    for i in range(size):
        word = np.uint32(work.keys[i] >> 6)
        work.places[i] = work.bits_before[word] + count_bits(
            work.bits[word] & (_bit(work.keys[i]) - np.uint64(1))
        )
    for i in range(n_words):
        work.bits[work.words[i]] = 0
    return count


@step
def _list_words(work: Work, size: int, low: int, high: int) -> int:
    """List in order the words of `bits` that may be in use, and return how many."""
    if high - low < 2 * size:
        for i in range(high - low + 1):
            work.words[i] = low + i
        return high - low + 1
    for i in range(size):
        _set_bit(work.used_words, np.uint32(work.keys[i] >> 6))
    count = 0
    for block in range(low >> 6, (high >> 6) + 1):
        used, work.used_words[block] = work.used_words[block], 0
        while used:
            rest = used & (used - np.uint64(1))
            work.words[np.uint32(count)] = 64 * block + count_bits((used ^ rest) - np.uint64(1))
            used, count = rest, count + 1
    return count


@step
def _rank_at(work: Work, size: int, place: int) -> int:
    rank = np.uint32(0)
    for i in range(size):
        rank = max(rank, work.keys[i] if work.places[i] <= np.uint32(place) else np.uint32(0))
    return np.int64(rank)


@step
def _tally(work: Work, node: Node, places: np.ndarray, first: int, count: int, count_rows: bool) -> None:
    bins = work.bins[first * node.width :]
    _clear(bins, 0, count * node.width)
    if node.by_class:
        for i in range(node.size):
            bins[np.uint64(places[i] * node.width + work.labels[i])] += work.weights[i]
    else:
        for i in range(node.size):
            at, weight, amount = 2 * places[i], work.weights[i], work.amounts[i]
            bins[at], bins[at + 1] = bins[at] + weight, bins[at + 1] + amount
    if count_rows:
        _clear(work.bin_rows, first, count)
        for i in range(node.size):
            work.bin_rows[np.uint32(first + places[i])] += 1


@step
def _holds_some(work: Work, node: Node, place: int) -> bool:
    """Whether this bin holds some of the node's rows, but not all."""
    weight = 0.0
    for i in range(node.width if node.by_class else 1):
        weight += work.bins[np.uint64(place * node.width + i)]
    return 0 < weight < node.weight * (1 - TIE)


@step
def _allowed(rules: Rules, work: Work, node: Node, first: int, count: int) -> tuple[int, int]:
    """The range of bins after which a cut leaves enough rows on both sides."""
    if rules.min_leaf_rows == 1:
        return 0, count
    start = stop = rows = 0
    for i in range(count):
        rows += work.bin_rows[np.uint32(first + i)]
        start += rows < rules.min_leaf_rows
        stop += node.size - rows >= rules.min_leaf_rows
    return start, stop


@step
def _scan_amounts(rules: Rules, work: Work, node: Node, first: int, count: int) -> tuple[float, int]:
    """The greatest fall in the sum of squares from a cut after one of these bins, and that bin."""
    bins = work.bins[2 * first :]
    start, stop = _allowed(rules, work, node, first, count)
    best, place, left, amount = NO_SPLIT, 0, 0.0, 0.0
    for i in range(stop):
        left += bins[2 * i]
        amount += bins[2 * i + 1]
        right = node.weight - left
        gain = amount * amount / (left * right)
        better = (gain > best) & (min(left, right) >= node.least_weight) & (i >= start)
        best, place = (gain, i) if better else (best, place)
    return best * node.weight if best > 0 else best, place


@step
def _scan_classes(rules: Rules, work: Work, node: Node, first: int, count: int) -> tuple[float, int]:
    """The greatest fall in impurity from a cut after one of these bins, and that bin."""
    bins = work.bins[node.width * first :]
    start, stop = _allowed(rules, work, node, first, count)
    _clear(work.left, 0, node.width)
    best, place = NO_SPLIT, 0
    for i in range(stop):
        left = left_terms = right_terms = 0.0
        for label in range(node.width):
            work.left[label] = own = work.left[label] + bins[np.uint64(i * node.width + label)]
            left += own
            left_terms += _term(work, own, rules.entropy)
            right_terms += _term(work, work.totals[label] - own, rules.entropy)
        right = node.weight - left
        if min(left, right) >= node.least_weight and i >= start:
            after = _impurity(work, left, left_terms, rules.entropy)
            after += _impurity(work, right, right_terms, rules.entropy)
            gain = max(node.impurity - after, 0.0)
            best, place = (gain, i) if gain > best else (best, place)
    return best, place


@step
def _clear(array: np.ndarray, start: int, count: int) -> None:
    for i in range(count):
        array[np.uint64(start + i)] = 0


@step
def _swap(array: np.ndarray, i: int, j: int) -> None:
    array[np.uint32(i)], array[np.uint32(j)] = array[np.uint32(j)], array[np.uint32(i)]


@step
def _bit(position: np.uint32) -> np.uint64:
    return np.uint64(1) << np.uint64(position & 63)


@step
def _set_bit(words: np.ndarray, position: np.uint32) -> None:
    words[np.uint32(position >> 6)] |= _bit(position)
