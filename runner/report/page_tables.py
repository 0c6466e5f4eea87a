"""A table as a page shows it: its start if it is long, and in blocks of columns if it is wide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..store.result import Result
from . import table_text
from .wording import interval_decimals, number

#: A table is shown whole up to this many rows; a longer one shows its start.
WHOLE_ROWS, START_ROWS = 100, 10
#: The characters that fit across a printed page in type that can still be read, and across a wrapped cell.
PAGE_CHARACTERS, CELL_CHARACTERS = 115, 16


@dataclass(frozen=True)
class Block:
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]


def blocks(table: pd.DataFrame) -> list[Block]:
    """Each fits the width of a sheet of paper, and starts with the table's first column."""
    table = table_text.filled(table)
    names, numeric = list(map(str, table.columns)), table_text.is_numeric(table)
    rows = table_text.cells(table if len(table) <= WHOLE_ROWS else table.head(START_ROWS))
    widths = [_width(name, [row[j] for row in rows], numeric[j]) for j, name in enumerate(names)]
    return [
        Block(
            [names[j] for j in chosen],
            [numeric[j] for j in chosen],
            [[row[j] for j in chosen] for row in rows],
        )
        for chosen in _fitting(widths)
    ]


def score_grid(ranked: Result) -> dict[str, Any]:
    """A ranking's scores, with a row for each table and a column for each model, best first."""
    rows = []
    for name, own in ranked.tables["scores"].groupby("data", sort=False):
        cells = []
        for row in own.itertuples():
            places = interval_decimals(row.score, row.low, row.high)
            score, low, high = (number(value, places) for value in (row.score, row.low, row.high))
            cells.append({"score": score, "low": low, "high": high, "is_best": row.rank == own["rank"].min()})
        rows.append({"data": name, "metric": own["metric"].iloc[0], "cells": cells})
    ranking = ranked.tables["ranking"]
    return {
        "models": list(ranking["model"]),
        "ranks": [f"{x:.2f}" for x in ranking["mean_rank"]],
        "rows": rows,
    }


def _width(name: str, cells: list[str], is_numeric: bool) -> int:
    """Numbers never wrap. Long text does, and so does a heading between its words."""
    longest = max(map(len, cells), default=0)
    heading = min(max(map(len, re.split(r"(?<=[._ ])", name))), CELL_CHARACTERS)
    return max(longest if is_numeric else min(longest, CELL_CHARACTERS), heading) + 2


def _fitting(widths: list[int]) -> Iterator[list[int]]:
    chosen = [0]
    for column in range(1, len(widths)):
        if len(chosen) > 1 and sum(widths[j] for j in (*chosen, column)) > PAGE_CHARACTERS:
            yield chosen
            chosen = [0]
        chosen.append(column)
    if widths:
        yield chosen
