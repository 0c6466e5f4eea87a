"""Two-class logistic regression by Newton's method, for tables with few columns."""

import math

import numpy as np

BLOCK_CELLS = 2**15
MAX_STEPS = 50
# Convergence is quadratic, so the step that moves no margin by more than this leaves about its square.
LAST_MOVE = 1e-3
# Beyond this ratio of a column's sum of squares to 1/C, rounding would outweigh the penalty.
UNPENALISED_RATIO = 1e11


class Design:
    """The matrix [X, 1] with the rows of class 0 negated, so that its product with theta is the margins.

    A small table is copied, column by column, which makes each product one fast call. A large one is
    read where it lies.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self.signs, self.width = X, 2.0 * y - 1.0, X.shape[1] + 1
        self._columns = None
        if X.size <= 4 * BLOCK_CELLS:
            self._columns = np.ones((self.width, len(X)))
            self._columns[:-1] = X.T
            self._columns *= self.signs

    def margins(self, theta: np.ndarray) -> np.ndarray:
        if self._columns is not None:
            return theta.dot(self._columns)
        return (self.X @ theta[:-1] + theta[-1]) * self.signs

    def total(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the rows."""
        if self._columns is not None:
            return self._columns.dot(weights)
        signed = weights * self.signs
        return np.append(signed @ self.X, signed.sum())

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of each row's outer product with itself."""
        roots = np.sqrt(weights)
        if self._columns is not None:
            scaled = self._columns * roots
            return scaled.dot(scaled.T)
        gram = np.zeros((self.width, self.width))
        height = max(BLOCK_CELLS // self.width, 512)
        for start in range(0, len(roots), height):
            block = slice(start, start + height)
            scaled = np.einsum("ij,i->ij", self.X[block], roots[block])
            gram[:-1, :-1] += scaled.T @ scaled
            gram[-1, :-1] += roots[block] @ scaled
        gram[-1, -1] = weights.sum()
        gram[:, -1] = gram[-1]
        return gram


def suits(n_rows: int, n_columns: int) -> bool:
    """Whether `solve_logistic` is faster than scikit-learn's lbfgs on a table of this shape.

    A step costs rows x columns^2 against lbfgs's rows x columns, so the rows hardly move the break-even.
    """
    return n_columns <= 110


def solve_logistic(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float
) -> tuple[np.ndarray, float] | None:
    """The coefficients and intercept of `LogisticRegression(C=C).fit(X, y, weights)`, for y in {0, 1}.

    Where C is as good as infinite and columns are collinear, this is the optimum of least norm, intercept
    included, which is the one lbfgs approaches from zero. None if no finite optimum is found.
    """
    positive, negative = weights @ y, weights @ (1 - y)
    if not (positive and negative):
        return None
    design = Design(X, y)
    start = np.zeros(design.width)
    start[-1] = math.log(positive / negative)
    try:
        with np.errstate(all="ignore"):
            theta = _minimise(design, weights, C, start)
    except np.linalg.LinAlgError:
        return None
    return None if theta is None else (theta[:-1], float(theta[-1]))


def _minimise(design: Design, weights: np.ndarray, C: float, theta: np.ndarray) -> np.ndarray | None:
    """Damped Newton steps from `theta`, which holds the best intercept and no coefficients."""
    margins = theta[-1] * design.signs
    odds = np.exp(-margins)
    gram = design.gram(weights)
    hessian = gram / (2 + 2 * math.cosh(theta[-1]))
    squares = gram.diagonal()
    if unpenalised := C * squares[squares > 0].min() > UNPENALISED_RATIO:
        if (abs(abs(design.total(weights)) / squares - 1) < 1e-12).any():
            return None  # a 0/1 column whose ones all have one class
        # A penalty on the directions that move no margin makes the Hessian invertible, and costs no fit.
        scale, flat = _flat_directions(hessian)
        penalty = (scale * flat) @ (scale * flat).T
    else:
        penalty = np.diag(np.append(np.full(design.width - 1, 1 / C), 0.0))
    loss = weights @ np.log1p(odds) + theta @ penalty @ theta / 2
    pull = weights * odds / (1 + odds)

    for _ in range(MAX_STEPS):
        step = np.linalg.solve(hessian + penalty, design.total(pull) - penalty @ theta)
        move = design.margins(step)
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
        hessian = design.gram(pull * right)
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
