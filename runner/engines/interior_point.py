"""The hinge-loss linear SVM by Mehrotra's primal-dual interior-point method, at a cost linear in rows.

Each row has two slacks, its margin's surplus over 1 and its hinge loss, and each slack has a dual: the
share of the row's cost that it bears as a support vector, and the rest. At the optimum every product
of a slack and its dual is zero; the method keeps all four positive and shrinks the products together.
"""

import numpy as np

from .newton import Design

MAX_STEPS = 150
RELATIVE_GAP = 1e-9
# In units of the margin: a score's error at that gap can near the first, and is mostly far below the second.
RESOLUTION, RESIDUE = 1e-3, 1e-5


def suits(n_rows: int, n_columns: int) -> bool:
    """Whether `solve_svm` is faster than libsvm on a table of this shape."""
    return n_columns <= 40 or n_rows >= 5 * n_columns


def solve_svm(X: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float) -> tuple[np.ndarray, float] | None:
    """The coefficients and intercept of `SVC(kernel="linear", C=C).fit(X, y, weights)`, for y in {0, 1}.

    None where the intercept is not unique, so many coefficients vanish that the rows' order is
    arbitrary, or the method does not converge.
    """
    if not (weights @ y and weights @ (1 - y)):
        return None
    try:
        with np.errstate(all="ignore"):
            theta = _minimise(Design(X, y), C * weights)
    except np.linalg.LinAlgError:
        return None
    if theta is None:
        return None
    coefficients, intercept = theta[:-1], float(theta[-1])
    scores = X @ coefficients + intercept
    if _ranks_by_noise(X, coefficients, scores) or _intercept_is_free(scores, y, weights):
        return None
    return coefficients, intercept


def _ranks_by_noise(X: np.ndarray, coefficients: np.ndarray, scores: np.ndarray) -> bool:
    """Whether many rows tie because the optimum ignores columns, so that a solver's residue orders them."""
    if np.ptp(scores) < RESOLUTION:
        return True
    on_margin = abs(abs(scores) - 1) < RESIDUE
    if np.count_nonzero(on_margin) <= max(len(X) / 4, X.shape[1] + 1):
        return False
    spreads = np.ptp(X[on_margin], axis=0)
    return bool((spreads * abs(coefficients) < RESIDUE)[spreads > 0].any())


def _intercept_is_free(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> bool:
    """The best shifts of the scores are a weighted quantile of those that put some row on its margin."""
    shifts = 2.0 * y - 1.0 - scores
    order = shifts.argsort()
    quantile = weights @ y * np.array([1 - 1e-12, 1 + 1e-12])
    low, high = shifts[order[weights[order].cumsum().searchsorted(quantile)]]
    return bool(high - low > RESOLUTION)


def _minimise(design: Design, costs: np.ndarray) -> np.ndarray | None:
    """The (coefficients, intercept) that minimise |coefficients|^2 / 2 + costs @ hinge losses."""
    ridge = np.eye(design.width)
    ridge[-1, -1] = 0
    theta = np.zeros(design.width)
    duals = np.full((2, len(costs)), 0.5)
    slacks = np.ones_like(duals)
    slacks[1] = 2
    total_cost = costs.sum()
    infeasibility = 1.0

    for _ in range(MAX_STEPS):
        products = duals * slacks
        gap = (products @ costs).sum()
        shrinkage = ridge @ theta
        if gap < RELATIVE_GAP * (theta @ shrinkage / 2 + costs @ slacks[1]) and infeasibility < 1e-6:
            return theta
        if not gap < np.inf:
            return None
        ratios = slacks / duals
        give = 1 / (ratios[0] + ratios[1])
        stiffness = costs * give
        system = design.gram(stiffness) + ridge
        support = costs * duals[0]
        to_relative = give / duals
        to_relative[1] *= -1

        # The predictor aims at products of zero. Changes of duals and slacks are relative to their values.
        wanted = slacks[1] - slacks[0]
        step = np.linalg.solve(system, design.total(support + stiffness * wanted) - shrinkage)
        dual_change = (wanted - design.margins(step)) * to_relative
        length = 1 / max(1, -dual_change.min(), 1 + dual_change.max())
        curvature = dual_change * (1 + dual_change)
        shrink = 1 - length - length**2 * ((products * curvature) @ costs).sum() / gap

        # The corrector aims at equal products, as small as the predictor showed to be within reach.
        product_change = shrink**3 * gap / (2 * total_cost) / products + curvature - 1
        slack_target = slacks * product_change
        wanted = slack_target[0] - slack_target[1]
        step = np.linalg.solve(system, design.total(support + stiffness * wanted) - shrinkage)
        dual_change = (wanted - design.margins(step)) * to_relative
        slack_change = product_change - dual_change
        length = 0.995 / max(0.995, -dual_change.min(), -slack_change.min())

        theta += length * step
        duals *= 1 + length * dual_change
        slacks *= 1 + length * slack_change
        infeasibility *= 1 - length
    return None
