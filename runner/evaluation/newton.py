"""Two-class logistic regression by Newton's method, for tables with few columns."""

import math

import numpy as np

BLOCK_CELLS = 2**17
MAX_STEPS = 50
# Convergence is quadratic, so the step that moves no margin by more than this leaves about its square.
LAST_MOVE = 1e-3


def suits(n_rows: int, n_columns: int) -> bool:
    """Whether `solve_logistic` is faster than scikit-learn's lbfgs on a table of this shape."""
    return n_columns <= 60


def solve_logistic(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float
) -> tuple[np.ndarray, float] | None:
    """The coefficients and intercept of `LogisticRegression(C=C).fit(X, y, weights)`, for y in {0, 1}.

    Where C is infinite and columns are collinear, this is the optimum of least norm, intercept
    included, which is the one lbfgs approaches from zero. None if no finite optimum is found.
    """
    positive, negative = weights @ y, weights @ (1 - y)
    if not (positive and negative):
        return None
    design = signed_design(X, y)
    start = np.zeros(len(design))
    start[-1] = math.log(positive / negative)
    try:
        with np.errstate(all="ignore"):
            theta = _minimise(design, weights, C, start)
    except np.linalg.LinAlgError:
        return None
    return None if theta is None else (theta[:-1], float(theta[-1]))


def signed_design(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[X, 1] transposed, with class 0 negated: (coefficients, intercept) @ design gives the margins."""
    design = np.empty((X.shape[1] + 1, len(X)))
    design[-1] = 2.0 * y - 1.0
    np.multiply(X.T, design[-1], out=design[:-1])
    return design


def weighted_gram(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """design @ diag(weights) @ design.T, in blocks that stay in the processor's cache."""
    width = max(BLOCK_CELLS // len(design), 1024)
    if len(weights) > width:
        blocks = [slice(start, start + width) for start in range(0, len(weights), width)]
        return sum(weighted_gram(design[:, block], weights[block]) for block in blocks)
    scaled = design * np.sqrt(weights)
    return scaled @ scaled.T


def _minimise(design: np.ndarray, weights: np.ndarray, C: float, theta: np.ndarray) -> np.ndarray | None:
    """Damped Newton steps from `theta`, which holds the best intercept and no coefficients."""
    margins = theta[-1] * design[-1]
    odds = np.exp(-margins)
    hessian = weighted_gram(design, weights) / (2 + 2 * math.cosh(theta[-1]))
    if unpenalised := math.isinf(C):
        # A penalty on the directions that move no margin makes the Hessian invertible, and costs no fit.
        scale, flat = _flat_directions(hessian)
        penalty = (scale * flat) @ (scale * flat).T
    else:
        penalty = np.diag(np.append(np.full(len(design) - 1, 1 / C), 0.0))
    loss = weights @ np.log1p(odds) + theta @ penalty @ theta / 2
    pull = weights * odds / (1 + odds)

    for _ in range(MAX_STEPS):
        step = np.linalg.solve(hessian + penalty, design @ pull - penalty @ theta)
        move = step @ design
        gain, harm = move.max(), -move.min()
        if gain < LAST_MOVE and harm < LAST_MOVE:
            theta = theta + step
            return _without(flat / scale, theta) if unpenalised else theta
        if unpenalised and (harm < LAST_MOVE * gain or margins.min() > 0):
            return None  # a direction helps some rows and harms none: the classes are (quasi-)separated

        for _ in range(MAX_STEPS):
            new_theta, new_margins = theta + step, margins + move
            odds = np.exp(-new_margins)
            new_loss = weights @ np.log1p(odds) + new_theta @ penalty @ new_theta / 2
            if new_loss <= loss * (1 + 1e-12):
                break
            step, move = step / 2, move / 2
        else:
            return None
        theta, margins, loss = new_theta, new_margins, new_loss
        right = 1 / (1 + odds)
        pull = weights * odds * right
        hessian = weighted_gram(design, pull * right)
    return None


def _flat_directions(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's length, and a basis of the null space of the columns once scaled to length 1."""
    scale = np.sqrt(gram.diagonal())[:, None]
    scale[scale == 0] = 1
    values, vectors = np.linalg.eigh(gram / scale / scale.T)
    return scale, vectors[:, values < 1e-13 * values[-1]]


def _without(directions: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """The part of `theta` that is orthogonal to the columns of `directions`."""
    return theta - directions @ np.linalg.lstsq(directions, theta)[0]
