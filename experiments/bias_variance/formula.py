"""A user's formula in x, as a function of arrays."""

import ast
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from simpleeval import FunctionNotDefined, InvalidExpression, NameNotDefined, SimpleEval

from errbar import InputError

MAX_LENGTH = 300
MAX_VALUE = 1e100  # its square must still be finite

_UNARY = "sin cos tan arcsin arccos arctan sinh cosh tanh exp log log2 log10 sqrt abs sign floor ceil"
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_SYNTAX = (ast.Constant, ast.Name, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Call)


def _on_floats(function: Callable[..., Any], arguments: int | None = None) -> Callable[..., np.ndarray]:
    """Floats overflow at once, where Python's integers would labour over 9**9**9."""

    def call(*values: Any) -> np.ndarray:
        if arguments not in (None, len(values)):  # NumPy would write its result into a further one
            raise TypeError(f"{function.__name__} takes {arguments} argument(s)")
        return function(*(np.asarray(value, dtype=float) for value in values))

    return call


_FUNCTIONS = {name: _on_floats(getattr(np, name), 1) for name in _UNARY.split()} | {
    "minimum": _on_floats(np.minimum, 2),
    "maximum": _on_floats(np.maximum, 2),
    "where": _on_floats(np.where, 3),
}


def evaluate(formula: str, x: np.ndarray) -> np.ndarray:
    """The formula at each x, or an InputError. Its cost is at most one pass over x for each character."""
    if len(formula) > MAX_LENGTH:
        raise InputError(
            f"experiment.function: it has {len(formula):,} characters; the limit is {MAX_LENGTH}."
        )
    place = f"experiment.function: '{formula}'"
    operators = {node: _on_floats(function) for node, function in _OPERATORS.items()}
    evaluator = SimpleEval(operators, _FUNCTIONS, {"x": x, "pi": np.pi, "e": np.e})
    evaluator.nodes = {node: evaluator.nodes[node] for node in _SYNTAX}
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            # Replaced as text: Python's own ^ binds more loosely than + does.
            tree = ast.parse(formula.replace("^", "**").strip(), mode="eval").body
            constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
            if any(type(value) not in (int, float) for value in constants):
                raise TypeError("a constant is not a real number")
            y = np.broadcast_to(np.asarray(evaluator.eval(formula, tree), dtype=float), x.shape)
    except NameNotDefined as error:
        raise InputError(f"{place} has the unknown name '{error.name}'. Use x, pi and e.") from None
    except FunctionNotDefined as error:
        known = ", ".join(_FUNCTIONS)
        raise InputError(f"{place} has the unknown function '{error.func_name}'. Use {known}.") from None
    except (InvalidExpression, SyntaxError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{place} cannot be read as a formula in x. Write it like 2*sin(1.5*x), x^2 - 1 or where(x < 2, "
            "0, x)."
        ) from None
    evaluator.names.clear()  # the evaluator refers to itself, and would hold x until a garbage collection
    if (wild := ~(np.abs(y) < MAX_VALUE)).any():
        raise InputError(
            f"{place} is {y[wild][0]:g} at x = {x[wild][0]:g}, and must be a number within ±{MAX_VALUE:g}. "
            "Change it, or experiment.domain."
        )
    return y
