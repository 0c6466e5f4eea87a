"""The largest tables that errbar takes."""

from ..errors import InputError

MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000
MAX_CATEGORIES = 1_000_000
MAX_CLASSES = 1_000


def check_size(label: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{label}: {columns:,} columns are over the limit of {MAX_COLUMNS:,}. Use fewer.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{label}: about {rows:,} rows by {columns:,} columns are over the limit of {MAX_CELLS:,} cells. "
            "Use a sample of the rows."
        )
