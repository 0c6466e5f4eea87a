"""How this package's loops are compiled: once, into numba's cache, with a notice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic, register_jitable

from ...errors import notify

#: For the steps of a compiled loop. Each is merged into its caller, so it costs nothing to call.
#: `_nrt=False` is numba's documented switch for code that allocates nothing, and spares counting references.
step = register_jitable(error_model="numpy", forceinline=True, _nrt=False)
#: For one instruction of the processor. Callers leave out the first argument, which is numba's.
_instruction: Callable[..., Callable[..., int]] = intrinsic


def compiled(function: Callable[..., Any]) -> Any:
    """For a loop that Python calls. Its steps must be in its own file, the only one that the cache watches.

    numba caches beside the source or, where that is read-only, in the user's cache folder.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither can be written
        return numba.njit(**options)(function)


class _Notice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not _Notice.given:
            _Notice.given = True
            notify("Compiling the tree engine. Later runs will not need to.")

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def noticed() -> Iterator[None]:
    """Tell the user if what runs inside has to be compiled first."""
    with event.install_listener("numba:compile", _Notice()):
        yield


@_instruction
def count_bits(typing: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@_instruction
def count_digits(typing: Any, word: Any) -> Any:
    """How many binary digits a number has."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(
            args[0].type(64), builder.ctlz(args[0], context.get_constant(numba.boolean, False))
        )

    return numba.int64(numba.uint64), emit
