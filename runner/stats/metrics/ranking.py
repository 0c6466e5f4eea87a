"""Scores of a ranking of positive against negative rows, and each row's influence on them."""

import numpy as np


def auc(positive: np.ndarray, rank: np.ndarray) -> float:
    """The share of (positive, negative) pairs in the right order, a tie counting half."""
    above, below = rank.compress(positive), rank.compress(~positive)
    above.sort()
    below.sort()
    if not len(above) or not len(below) or np.isnan(above[-1]) or np.isnan(below[-1]):
        return np.nan
    beaten = below.searchsorted(above)
    tied = np.flatnonzero(below.take(beaten, mode="clip") == above)
    ties = (below.searchsorted(above[tied], "right") - beaten[tied]).sum()
    return float((beaten.sum() + ties / 2) / (len(above) * len(below)))


def auc_influence(positive: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The placement values of DeLong et al. (1988), centred and divided by their class's share."""
    order = rank.argsort()
    ascending, is_hit = rank.take(order), positive.take(order)
    hits, misses = np.flatnonzero(is_hit), np.flatnonzero(~is_hit)
    beaten = (hits - np.arange(len(hits))).astype(float)
    passed = (misses - np.arange(len(misses))).astype(float)
    same = ascending[1:] == ascending[:-1]
    in_tie = np.append(same, False) | np.append(False, same)
    for counts, own, others in ((beaten, hits, misses), (passed, misses, hits)):
        if len(tied := np.flatnonzero(in_tie.take(own))):
            values, rivals = ascending[own[tied]], ascending.take(others)
            counts[tied] = (rivals.searchsorted(values) + rivals.searchsorted(values, "right")) / 2
    influence, scale = np.empty(len(rank)), len(rank) / (len(hits) * len(misses))
    influence[order.take(hits)] = (beaten - beaten.mean()) * scale
    influence[order.take(misses)] = (passed.mean() - passed) * scale
    return influence


def average_precision(positive: np.ndarray, rank: np.ndarray) -> float:
    """The mean, over positive rows, of the precision among rows ranked at least as high."""
    hits, everyone = np.sort(rank.compress(positive)), np.sort(rank)
    if not len(hits) or np.isnan(everyone[-1]):
        return np.nan
    found = len(hits) - hits.searchsorted(hits)
    return float(np.mean(found / (len(everyone) - everyone.searchsorted(hits))))


def average_precision_influence(positive: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A row counts for itself if positive, and in the precision of each positive ranked no higher."""
    level, hits, misses = _levels(positive, rank)
    flagged = (hits + misses)[::-1].cumsum()[::-1]
    precision = hits[::-1].cumsum()[::-1] / flagged
    own = precision - hits @ precision / hits.sum() + np.cumsum(hits / flagged)
    dilution = np.cumsum(hits * precision / flagged)
    return (positive * own[level] - dilution[level]) * len(rank) / hits.sum()


def _levels(positive: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct values, ascending, and the positives and negatives at each."""
    _, level, count = np.unique(rank, return_inverse=True, return_counts=True)
    hits = np.bincount(level, positive)
    return level, hits, count - hits
