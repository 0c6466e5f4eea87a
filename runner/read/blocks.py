"""Run pandas' CSV parser over blocks of lines on several threads, into columns that are allocated once.

One `read_csv` of a whole file peaks at over three times the size of its numbers.
"""

import io
import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from ..errors import InputError
from .limits import check_size
from .words import counted

BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A"]
_BLOCK_CHARACTERS = 2**21
_THREADS = min(os.cpu_count() or 1, 4)


def ragged(label: str, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{label}, line {line}: {counted(found, 'cell')}, but the other lines have {expected}. "
        "Mend the line (a cell that holds the separator needs quotes), or set data.separator or "
        "data.skip_rows."
    )


@dataclass(frozen=True)
class Parser:
    label: str
    separator: str
    decimal: str
    width: int
    #: The columns to read as floats; a word in one raises ValueError. The others are read as text.
    numbers: list[int]

    def read(self, text: IO[str], first_line: int, expected_rows: int) -> list[pd.Series]:
        """Every column of the lines that are left in `text`."""
        store, rows = np.empty((len(self.numbers), int(1.25 * expected_rows))), 0
        texts: dict[int, list[pd.Series]] = {j: [] for j in set(range(self.width)) - set(self.numbers)}
        try:
            for numbers, words in self._parsed(text):
                end = rows + len(words)
                check_size(self.label, end, self.width)
                if end > store.shape[1]:
                    store, filled = np.empty((len(self.numbers), 2 * end)), store[:, :rows]
                    store[:, :rows] = filled
                store[:, rows:end], rows = numbers, end
                for j, pieces in texts.items():
                    pieces.append(words[j])
        except pd.errors.ParserError as error:
            if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
                line = first_line + rows + int(found[1]) - 2
                raise ragged(self.label, line, int(found[2]), self.width) from None
            raise
        columns = {j: pd.Series(x[:rows], copy=False) for j, x in zip(self.numbers, store, strict=True)}
        columns |= {j: pd.concat(pieces, ignore_index=True) for j, pieces in texts.items()}
        return [columns[j] for j in range(self.width)]

    def _parsed(self, text: IO[str]) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
        pending: deque[Future[tuple[np.ndarray, pd.DataFrame]]] = deque()
        with ThreadPoolExecutor(_THREADS) as threads:
            for block in self._blocks(text):
                pending.append(threads.submit(self._parse, block))
                if len(pending) > _THREADS:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _blocks(self, text: IO[str]) -> Iterator[str]:
        """Whole lines, never cut inside quotes, under an empty row that shows pandas the width."""
        while block := text.read(_BLOCK_CHARACTERS * (1 + self.width // 500)):
            pieces = [self.separator.join(['""'] * self.width), "\n", block, text.readline()]
            quotes = (block.count('"') if '"' in block else 0) + pieces[-1].count('"')
            while quotes % 2 and (line := text.readline()):
                pieces.append(line)
                quotes += line.count('"')
            yield "".join(pieces)

    def _parse(self, block: str) -> tuple[np.ndarray, pd.DataFrame]:
        types = dict.fromkeys(range(self.width), "str") | dict.fromkeys(self.numbers, np.dtype(float))
        only_numbers = len(self.numbers) == self.width  # One rule is quicker than one a column.
        frame = pd.read_csv(
            io.BytesIO(block.encode()),
            sep=self.separator,
            header=None,
            dtype=float if only_numbers else types,
            decimal=self.decimal if self.numbers else ".",
            keep_default_na=False,
            na_values=BLANKS if only_numbers else dict.fromkeys(self.numbers, BLANKS),
            # Allowing for spaces slows the parser.
            skipinitialspace=" " in block,
            skip_blank_lines=False,
            low_memory=False,
        ).iloc[1:]
        return frame[self.numbers].to_numpy().T, frame.drop(columns=self.numbers)
