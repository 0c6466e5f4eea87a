"""Text for the terminal: harmless, and in aligned rows."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def aligned(rows: Sequence[Sequence[str]], right: Sequence[bool] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if to_right else str.ljust for to_right in right or [False] * len(widths)]
    lines = ("  ".join(pad(cell, n) for pad, cell, n in zip(pads, row, widths, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)
