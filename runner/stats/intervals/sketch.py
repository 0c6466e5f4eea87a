"""Per-row influence, summed into a few hundred buckets so that it is small enough to keep.

Buckets hold whole clusters, so their sums are independent and the sum of their squares estimates the score's
variance, as in a survey. Sketches are linear: they can be averaged over draws, even of different splits of
one table, and subtracted between models.
"""

import numpy as np

MAX_BUCKETS = 512


def assign_buckets(clusters: np.ndarray, ordered: bool = False) -> tuple[np.ndarray, int]:
    """Each row's bucket, and the number of buckets, given each row's cluster.

    Clusters are dealt evenly, in a fixed shuffled order. With `ordered`, rows come in time order and n
    clusters make about sqrt(n) blocks of neighbours (batch means: Flegal and Jones, 2010), a cluster going
    where it first appears. Dependence that outlasts a block is not seen.
    """
    _, first, cluster_of_row = np.unique(clusters, return_index=True, return_inverse=True)
    n = len(first)
    if ordered:
        count = min(int(np.ceil(np.sqrt(n))), MAX_BUCKETS)
        place = first.argsort().argsort()
    else:
        count = min(n, MAX_BUCKETS)
        place = np.random.default_rng(0).permutation(n)
    return (place * count // max(n, 1))[cluster_of_row], count


def sketch(influence: np.ndarray, buckets: np.ndarray, count: int, grouped: bool = False) -> np.ndarray:
    """Each bucket's share of the score's sampling error, given the influence and bucket of the test rows.

    A large group pulls the score towards itself, and so hides its own error. With `grouped`, each bucket is
    measured against the others alone, as in the jackknife (CR3). That changes nothing for equal buckets.
    """
    sums = np.bincount(buckets, influence, minlength=count) / len(influence)
    if not grouped:
        return sums
    shares = np.bincount(buckets, minlength=count) / len(buckets)
    return sums * (1 - 1 / np.count_nonzero(shares)) / (1 - shares) if shares.max() < 1 else sums
