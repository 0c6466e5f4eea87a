"""The compiled tree grower. It finds the exact best split of a node in time linear in the node's rows.

Nothing is sorted here. Each column comes ranked, so a node adds its rows into one bin for each rank that it
holds, and reads the bins in order. A category's bins serve all its one-hot features at once.

For a number, a bin is a *pair* in one integer: the rows' weight in the low bits and their weighted target,
the *amount*, in the high bits. One addition then tallies both. Gini with two classes is twice the variance
of a 0/1 target, so pairs serve it too. Otherwise a bin has a weight for each class that the node holds.

What is random in a node depends only on the tree's seed and the way to that node. So a tree cut at a depth
is the very tree that would have been grown to that depth.

All the steps are in this one file because numba's cache watches no other. Indexes are made unsigned where
that spares numba a check for negative ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .compiling import compiled, count_bits, count_digits, step
from .ranks import Ranked
from .walk import Grove
from .work import FEW, Rules, Target, Work

#: From this many rows on, a node first tallies buckets of ranks.
MANY = 200
#: A bucket's bound is widened by this share, against rounding.
MARGIN = 1e-6
#: Gains that differ by less than this share are tied, and the feature that was drawn first wins.
TIE = 1e-12
#: The gain of a feature that is constant in the node. One with no better split gains NO_SPLIT.
CONSTANT, NO_SPLIT = -2.0, -1.0
#: Targets that differ by less than this share of the largest count as equal.
TINY = 1e-130

#: An integer whose width and sign are numba's to infer.
Whole = Any
#: A gain, and the highest rank or bin on the left of the cut, or the level that goes right.
Cut = tuple[float, Whole]


class Node(NamedTuple):
    number: int
    start: int
    size: int
    weight: float
    least_weight: float
    #: Weight x impurity, which is the gain of a perfect split.
    impurity: float
    #: The classes that a bin has a weight for. With 0, a bin is a pair.
    classes: int
    #: For pairs: the weight's bits, the mean amount, and what turns squared amounts into impurity.
    shift: int
    mean: float
    unit: float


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
        cluster = _by_chance(seed, target.chances) if len(target.chances) else _below(seed, len(work.drawn))
        work.drawn[cluster] += 1
    for row in range(len(target.y)):
        work.row_weights[row] = work.drawn[target.clusters[row]] if rules.draws else target.weights[row]
    if rules.n_classes == 2:
        for row in range(len(target.y)):
            work.row_pairs[row] = _pack(work.row_weights[row], work.row_weights[row] * target.y[row], 32)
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
        node, votes = _open_node(target, rules, work, task, least_weight, out, votes)
        record = out.nodes[number]
        record.threshold, record.column, record.child = 0.0, 0, 0
        if node.impurity == 0 or depth >= rules.max_depth or node.size < rules.min_split_rows:
            continue
        gain, feature, rank = _best_split(table, rules, work, node, seed)
        if gain < 0 or gain < rules.min_decrease * weight * (1 - TIE):
            continue
        middle = _split(table, work, node, feature, rank, record)
        if not start < middle < end:  # only rounding among wildly unequal weights can leave a side empty
            continue
        record.child = nodes
        # Left before right: `constant_until` counts on it.
        _put_off(work.pending[waiting], nodes + 1, middle, end, depth + 1, _next(seed ^ np.uint64(1)))
        _put_off(work.pending[waiting + 1], nodes, start, middle, depth + 1, _next(seed ^ np.uint64(2)))
        nodes, waiting = nodes + 2, waiting + 2
    _set_thresholds(table, work, out.nodes, root, nodes)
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
    """Write the node's column into `record`, part its rows, and return where the right ones start."""
    column = table.feature_column[feature]
    is_category = table.is_category[column]
    low, high = (rank, rank) if is_category else (rank + 1, len(work.row_weights))
    middle, below, above = _part(table.ranks[column], work, node, low, high)
    record.column = ~np.int32(column) if is_category else column
    gap = work.gaps[node.number % len(work.gaps)]
    gap[0], gap[1] = above if is_category else below, above
    return middle


@step
def _part(ranks: np.ndarray, work: Work, node: Node, low: int, high: int) -> tuple[int, Whole, Whole]:
    """Move the rows ranked `low` to `high` to the right.

    Returns where they start, the highest rank under `low`, and the lowest from `low` on.
    """
    rows = work.order[node.start : node.start + node.size]
    lefts: Whole = 0
    rights: Whole = 0
    least, most = np.uint32(2**32 - 1), np.uint32(0)
    for i in range(node.size):
        row = rows[i]
        beyond = np.uint32(ranks[row] - low)  # a lower rank wraps round to a great number
        goes_right = beyond <= high - low
        rows[np.uint32(lefts)] = work.spare[np.uint32(rights)] = row  # writing both saves a branch
        lefts, rights = lefts + 1 - goes_right, rights + goes_right
        least, most = min(least, beyond), max(most, beyond)
    for i in range(rights):
        rows[np.uint32(lefts + i)] = work.spare[i]
    return node.start + lefts, low + most - 2**32, low + least


@step
def _set_thresholds(table: Ranked, work: Work, nodes: np.ndarray, start: int, stop: int) -> None:
    """Halfway across each split's gap. Fetching all these values together hides the wait for memory."""
    for number in range(start, stop):
        record, gap = nodes[number], work.gaps[number % len(work.gaps)]
        if record.child:
            first = table.first_value[max(record.column, ~record.column)]
            below, above = table.values[first + gap[0]], table.values[first + gap[1]]
            halfway = below / 2 + above / 2
            record.threshold = halfway if halfway < above else below


# A node's rows


@step
def _open_node(
    target: Target, rules: Rules, work: Work, task: np.record, least_weight: float, out: Grove, votes: int
) -> tuple[Node, int]:
    """Lay out the node's rows in `work`, and write what it would predict as a leaf."""
    rows, held, classes = work.order[task.start : task.end], 1, 0
    if rules.n_classes:
        held, weight = _weigh_classes(target.y, rules, work, rows, out, votes)
        impurity, unit, shift = _class_impurity(work, held, weight, rules.entropy), 2.0, 32
        classes, mean = (held if held > 2 or not rules.packs else 0), work.totals[1] / weight
        if held > 1 and (classes or rules.n_classes > 2):
            _label_rows(work, len(rows), classes == 0)
    else:
        weight, value, impurity, unit, shift = _pack_numbers(target.y, work, rows)
        out.labels[votes], out.shares[votes] = 0, value
        mean = (_sum(work.packed, len(rows)) >> shift) / weight  # all but zero
    out.spans[task.number, 0], out.spans[task.number, 1] = votes, votes + held
    node = Node(
        task.number, task.start, len(rows), weight, least_weight, impurity, classes, shift, mean, unit
    )
    return node, votes + held


@step
def _weigh_classes(
    y: np.ndarray, rules: Rules, work: Work, rows: np.ndarray, out: Grove, votes: int
) -> tuple[int, float]:
    """Write the share of each class that the node holds. Returns how many those are, and their weight."""
    if rules.n_classes == 2 and rules.packs:
        total: Whole = 0
        for i in range(len(rows)):
            work.packed[i] = pair = work.row_pairs[rows[i]]
            total += pair
        work.class_weights[0], work.class_weights[1] = np.uint32(total) - (total >> 32), total >> 32
    else:
        _clear(work.class_weights, 0, rules.n_classes)
        for i in range(len(rows)):
            work.weights[i], work.labels[i] = weight, own = work.row_weights[rows[i]], np.uint32(y[rows[i]])
            work.class_weights[own] += weight
    held, weight = 0, 0.0
    for code in range(rules.n_classes):
        work.label_of[code], work.totals[held] = held, work.class_weights[code]
        out.labels[votes + held] = code
        held += work.class_weights[code] > 0
        weight += work.class_weights[code]
    for label in range(held):
        out.shares[votes + label] = work.totals[label] / weight
    return held, weight


@step
def _label_rows(work: Work, size: int, in_pairs: bool) -> None:
    for i in range(size):
        work.labels[i] = work.label_of[work.labels[i]]
    if in_pairs:
        for i in range(size):
            work.packed[i] = _pack(work.weights[i], work.weights[i] * work.labels[i], 32)


@step
def _pack_numbers(y: np.ndarray, work: Work, rows: np.ndarray) -> tuple[float, float, float, float, int]:
    """Returns the node's weight, mean and impurity, and the unit and shift of its pairs.

    The amounts are scaled to fill the bits that the weights leave free: 40 for a million rows, and more
    for fewer. So the target's units do not matter, and a wild value blurs only the nodes that hold it.
    """
    first, weight, excess, spread = y[rows[0]], 0.0, 0.0, 0.0
    for i in range(len(rows)):
        own, offset = work.row_weights[rows[i]], y[rows[i]] - first
        work.weights[i], work.offsets[i] = own, offset
        weight, excess, spread = weight + own, excess + own * offset, spread + own * abs(offset)
    if spread < TINY:
        return weight, first, 0.0, 1.0, 32
    shift, centre, squares = count_digits(np.uint64(weight)), excess / weight, 0.0
    scale = (1 << (61 - shift)) / spread
    for i in range(len(rows)):
        deviation = work.offsets[i] - centre
        work.packed[i] = _pack(work.weights[i], work.weights[i] * deviation * scale, shift)
        squares += work.weights[i] * deviation * deviation
    return weight, first + centre, squares, 1 / (scale * scale), shift


@step
def _pack(weight: float, amount: float, shift: int) -> Whole:
    return np.int64(weight) + (np.int64(amount) << shift)


@step
def _class_impurity(work: Work, held: int, weight: float, entropy: bool) -> float:
    terms = 0.0
    for label in range(held):
        terms += _term(work, work.totals[label], entropy)
    return _impurity(work, weight, terms, entropy) if held > 1 else 0.0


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
        if table.is_category[table.feature_column[feature]]:
            gain, rank = _try_level(table, rules, work, node, feature, best + tie)
        else:
            gain, rank = _try_number(table, rules, work, node, feature, best + tie)
        if gain == CONSTANT:
            work.constant_until[feature] = end
        elif gain >= 0 or best == CONSTANT:
            best, best_feature, best_rank = gain, feature, rank
            if best >= node.impurity - tie:
                break
    for i in range(drawn - 1, -1, -1):
        _swap(work.features, i, work.swaps[i])
    return best, best_feature, best_rank


@step
def _try_level(table: Ranked, rules: Rules, work: Work, node: Node, feature: int, to_beat: float) -> Cut:
    """One level of a category against the others."""
    column, level = table.feature_column[feature], np.int64(table.feature_level[feature])
    first, stop = np.int64(work.first_bin[column]), np.int64(work.first_bin[column + 1])
    if work.tallied_at[column] != node.number + 1:
        work.tallied_at[column] = node.number + 1
        _read_ranks(table.ranks[column], work.order[node.start : node.start + node.size], work.keys)
        _tally(rules, work, node, work.keys[: node.size], work.packed, first, stop - first)
    if not 0 < _bin_weight(work, node, first + level) < node.weight * (1 - TIE):
        return CONSTANT, level
    return _scan(rules, work, node, first + level, 1, to_beat)[0], level


@step
def _try_number(table: Ranked, rules: Rules, work: Work, node: Node, feature: int, to_beat: float) -> Cut:
    ranks, first = table.ranks[table.feature_column[feature]], np.int64(work.first_bin[-1])
    _read_ranks(ranks, work.order[node.start : node.start + node.size], work.keys)
    low, high = _key_range(work.keys, node.size)
    if low == high:
        return CONSTANT, 0
    size, packed = node.size, work.packed
    if size >= MANY and high - low > size // 4 and not node.classes and rules.min_leaf_rows == 1:
        size, packed = _shortlist(work, node, low, high, to_beat), work.shortlist
    count = _place_rows(work, size, low, high)
    if count * node.classes > 3 * size:  # most bins would be empty of most classes
        _sort_rows(work, size, count)
        if rules.entropy:  # a constant gives each criterion a loop of its own
            gain, place = _scan_rows(rules, work, node, to_beat, True)
        else:
            gain, place = _scan_rows(rules, work, node, to_beat, False)
    else:
        _tally(rules, work, node, work.places[:size], packed, first, count)
        gain, place = _scan(rules, work, node, first, count, to_beat)
    return gain, _rank_at(work, size, place) if gain >= 0 else 0


# Passing over most of a large node


@step
def _shortlist(work: Work, node: Node, low: int, high: int, to_beat: float) -> int:
    """Cut a large node down to the rows among which its best cut can lie, and return how many those are.

    The ranks are tallied in wide buckets first. Each run of buckets that cannot hold the best cut then
    becomes one row. The keys and `shortlist` are overwritten with what is left.
    """
    shift = count_digits(np.uint64((high - low) / (2 * math.sqrt(node.size))))
    count, bins = ((high - low) >> shift) + 1, work.pair_bins[work.first_bin[-1] :]
    _clear(bins, 0, 2 * count)
    for i in range(node.size):
        work.places[i] = 2 * ((work.keys[i] - low) >> shift) + (work.packed[i] >> node.shift > 0)
    for i in range(node.size):
        bins[work.places[i]] += work.packed[i]
    _mark_buckets(
        node, bins, count, max(to_beat / (node.weight * node.unit), _best_edge(node, bins, count)), work
    )
    size = 0
    for i in range(node.size):
        work.spare[np.uint32(size)] = i
        size += work.is_open[work.places[i] >> 1]
    for k in range(size):
        work.keys[k], work.shortlist[k] = work.keys[work.spare[k]], work.packed[work.spare[k]]
    skipped = 0
    for bucket in range(count):
        if not work.is_open[bucket]:
            skipped += bins[2 * bucket] + bins[2 * bucket + 1]
        elif skipped:
            work.keys[size], work.shortlist[size] = low + (bucket << shift) - 1, skipped
            size, skipped = size + 1, 0
    return size


@step
def _best_edge(node: Node, bins: np.ndarray, count: int) -> float:
    """What the best cut between two buckets gains, over the node's weight and unit."""
    best, total = NO_SPLIT, 0
    for bucket in range(count - 1):
        total += bins[2 * bucket] + bins[2 * bucket + 1]
        left, excess = _unpack(node, total)
        right = node.weight - left
        best = max(best, excess * excess / (left * right) if min(left, right) >= node.least_weight else best)
    return best


@step
def _mark_buckets(node: Node, bins: np.ndarray, count: int, reached: float, work: Work) -> None:
    """A bucket stays open if it might gain `reached`: were all its high rows first, or all its low ones."""
    total, most = 0, node.weight - 1
    for bucket in range(count):
        lows, highs = bins[2 * bucket], bins[2 * bucket + 1]
        excess = max(abs(_unpack(node, total + lows)[1]), abs(_unpack(node, total + highs)[1]))
        before, after = max(_unpack(node, total)[0], 1.0), min(_unpack(node, total + lows + highs)[0], most)
        balance = min(before * (node.weight - before), after * (node.weight - after))
        work.is_open[bucket] = excess * excess * (1 + MARGIN) >= reached * balance
        total += lows + highs


@step
def _unpack(node: Node, pair: int) -> tuple[float, float]:
    """The weight, and by how much the amount exceeds that weight's share of the node's."""
    weight = float(pair & ((1 << node.shift) - 1))
    return weight, float(pair >> node.shift) - weight * node.mean


# Putting rows in order


@step
def _read_ranks(ranks: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(rows)):
        keys[i] = ranks[rows[i]]


@step
def _key_range(keys: np.ndarray, size: int) -> tuple[Whole, Whole]:
    low, high = np.uint32(2**32 - 1), np.uint32(0)
    for i in range(size):
        low, high = min(low, keys[i]), max(high, keys[i])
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
def _rank_at(work: Work, size: int, place: int) -> Whole:
    rank = np.uint32(0)
    for i in range(size):
        rank = max(rank, work.keys[i] if work.places[i] <= np.uint32(place) else np.uint32(0))
    return np.int64(rank)


# Tallying bins and scanning them


@step
def _tally(
    rules: Rules, work: Work, node: Node, places: np.ndarray, packed: np.ndarray, first: Whole, count: Whole
) -> None:
    """Add rows into the `count` bins from `first`."""
    if node.classes:
        bins = work.class_bins[first * node.classes :]
        _clear(bins, 0, count * node.classes)
        for i in range(len(places)):
            bins[np.uint64(places[i] * node.classes + work.labels[i])] += work.weights[i]
    else:
        pairs = work.pair_bins[first:]
        _clear(pairs, 0, count)
        for i in range(len(places)):
            pairs[places[i]] += packed[i]
    if rules.min_leaf_rows > 1:
        _count_rows(places, len(places), work.bin_rows[first:], count)


@step
def _count_rows(places: np.ndarray, size: int, bin_rows: np.ndarray, count: int) -> None:
    _clear(bin_rows, 0, count)
    for i in range(size):
        bin_rows[places[i]] += 1


@step
def _bin_weight(work: Work, node: Node, place: Whole) -> float:
    weight = 0.0 if node.classes else _unpack(node, work.pair_bins[np.uint64(place)])[0]
    for label in range(node.classes):
        weight += work.class_bins[np.uint64(place * node.classes + label)]
    return weight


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
def _scan(rules: Rules, work: Work, node: Node, first: Whole, count: int, to_beat: float) -> Cut:
    """The greatest gain over `to_beat` from a cut after one of these bins, and that bin."""
    start, stop = _allowed(rules, work, node, first, count)
    if node.classes:
        return _scan_classes(rules, work, node, work.class_bins[first * node.classes :], start, stop, to_beat)
    return _scan_pairs(node, work.pair_bins[first:], start, stop, to_beat)


@step
def _scan_pairs(node: Node, bins: np.ndarray, start: int, stop: int, to_beat: float) -> Cut:
    factor = node.weight * node.unit
    best, place, total = to_beat / factor, -1, 0
    for i in range(stop):
        total += bins[i]
        left, excess = _unpack(node, total)
        right = node.weight - left
        if excess * excess > best * (left * right) and i >= start and min(left, right) >= node.least_weight:
            best, place = excess * excess / (left * right), i
    return best * factor if place >= 0 else NO_SPLIT, place


@step
def _scan_classes(
    rules: Rules, work: Work, node: Node, bins: np.ndarray, start: int, stop: int, to_beat: float
) -> Cut:
    _clear(work.left, 0, node.classes)
    best, place = to_beat, -1
    for i in range(stop):
        left = left_terms = right_terms = 0.0
        for label in range(node.classes):
            work.left[label] = own = work.left[label] + bins[np.uint64(i * node.classes + label)]
            left += own
            left_terms += _term(work, own, rules.entropy)
            right_terms += _term(work, work.totals[label] - own, rules.entropy)
        if _beats(work, node, left, left_terms, right_terms, best, rules.entropy) and i >= start:
            best, place = _gain(work, node, left, left_terms, right_terms, rules.entropy), i
    return best if place >= 0 else NO_SPLIT, place


@step
def _scan_rows(rules: Rules, work: Work, node: Node, to_beat: float, entropy: bool) -> Cut:
    """As `_scan`, but moving one sorted row at a time, which changes only its own class's terms."""
    _clear(work.left, 0, node.classes)
    place: Whole = -1
    best, left, left_terms, right_terms = to_beat, 0.0, 0.0, 0.0
    for label in range(node.classes):
        right_terms += _term(work, work.totals[label], entropy)
    for k in range(node.size - rules.min_leaf_rows):
        i = work.spare[k]
        label, weight = work.labels[i], work.weights[i]
        before = work.left[label]
        work.left[label], left = before + weight, left + weight
        left_terms += _rise(work, before, weight, entropy)
        right_terms -= _rise(work, work.totals[label] - before - weight, weight, entropy)
        if (
            _beats(work, node, left, left_terms, right_terms, best, entropy)
            and work.places[i] != work.places[work.spare[k + 1]]
            and k + 1 >= rules.min_leaf_rows
        ):
            best, place = _gain(work, node, left, left_terms, right_terms, entropy), np.int64(work.places[i])
    return best if place >= 0 else NO_SPLIT, place


@step
def _rise(work: Work, before: float, added: float, entropy: bool) -> float:
    """How much a class's term grows with its weight."""
    if entropy:
        return _term(work, before + added, True) - _term(work, before, True)
    return added * (before + before + added)


@step
def _sort_rows(work: Work, size: int, count: int) -> None:
    """List the node's rows in `spare` by their places."""
    starts, total = work.bin_rows[work.first_bin[-1] :], np.uint32(0)
    _count_rows(work.places, size, starts, count)
    for place in range(count):
        starts[place], total = total, np.uint32(total + starts[place])
    for i in range(size):
        position = starts[work.places[i]]
        work.spare[position], starts[work.places[i]] = i, position + 1


@step
def _gain(work: Work, node: Node, left: float, left_terms: float, right_terms: float, entropy: bool) -> float:
    after = _impurity(work, left, left_terms, entropy) + _impurity(
        work, node.weight - left, right_terms, entropy
    )
    return max(node.impurity - after, 0.0)


@step
def _beats(
    work: Work, node: Node, left: float, left_terms: float, right_terms: float, best: float, entropy: bool
) -> bool:
    """Whether a cut is allowed and its `_gain` is over `best`. For Gini, that takes no division."""
    right = node.weight - left
    if entropy:
        gains = _gain(work, node, left, left_terms, right_terms, True) > best
    else:
        gains = (
            left_terms * right + right_terms * left > (best + (node.weight - node.impurity)) * left * right
        )
    return gains and min(left, right) >= node.least_weight


# Arrays and bits


@step
def _clear(array: np.ndarray, start: int, count: int) -> None:
    for i in range(count):
        array[np.uint64(start + i)] = 0


@step
def _sum(array: np.ndarray, count: int) -> int:
    total = 0
    for i in range(count):
        total += array[i]
    return total


@step
def _swap(array: np.ndarray, i: int, j: Whole) -> None:
    array[np.uint32(i)], array[np.uint32(j)] = array[np.uint32(j)], array[np.uint32(i)]


@step
def _bit(position: np.uint32) -> np.uint64:
    return np.uint64(1) << np.uint64(position & 63)


@step
def _set_bit(words: np.ndarray, position: np.uint32) -> None:
    words[np.uint32(position >> 6)] |= _bit(position)
