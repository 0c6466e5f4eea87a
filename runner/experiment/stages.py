"""Run a stage's batches through the pool and the journal, and gather what went wrong on the way."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from ..errors import RunError
from ..parallel.pool import Pool
from ..parallel.progress import Pace, progress
from ..store import records
from ..store.journal import Journal


class Stages:
    def __init__(
        self,
        pool: Pool | None = None,
        journal: Journal | None = None,
        log: Callable[[str], None] = lambda text: None,
        show_progress: bool = False,
    ) -> None:
        self.pool, self.journal, self.log, self.show_progress = pool or Pool(), journal, log, show_progress
        self.warnings: Counter[str] = Counter()
        self._names: set[str] = set()
        self._pace = Pace()

    def run(
        self,
        stage: str,
        function: Callable[[Any, Any], Any],
        shared: Any,
        batch: Callable[[int], Any],
        seconds: Sequence[float],
    ) -> Iterator[tuple[int, Any]]:
        """Each batch's number and record, in any order: from the journal if it is there, else computed.

        Records always pass through their stored form, so a resumed run sees what a fresh one does.
        """
        if stage in self._names:
            raise ValueError(f"the stage '{stage}' ran twice; give each call its own name")
        self._names.add(stage)
        waiting = dict(enumerate(seconds))
        for number, blob in self.journal.read(stage) if self.journal else ():
            del waiting[number]
            yield number, self._open(blob)
        self.log(f"stage {stage}: {len(waiting)} of {len(seconds)} batches to run")
        errors: Counter[str] = Counter()
        outcomes = self.pool.map(partial(_encoded, function), shared, batch, waiting)
        shown = progress(stage, sum(waiting.values()), show=self.show_progress, pace=self._pace)
        with shown as advance, closing(outcomes):
            for outcome in outcomes:
                advance(seconds[outcome.index])
                if outcome.error:
                    if outcome.error[0] not in errors:
                        self.log(outcome.error[1])
                    errors[outcome.error[0]] += 1
                    continue
                blob = records.encode(outcome.warnings) + outcome.value
                if self.journal:
                    self.journal.write(stage, outcome.index, blob)
                yield outcome.index, self._open(blob)
        if errors:
            reasons = "; ".join(f"{reason} ({count}×)" for reason, count in errors.most_common(3))
            raise RunError(f"{errors.total()} of {len(seconds)} batches of '{stage}' failed: {reasons}")

    def _open(self, blob: bytes) -> Any:
        """A journal entry is a line of counted warnings, then the record."""
        start = blob.index(b"\n") + 1
        self.warnings.update(records.decode(blob[:start]))
        return records.decode(blob[start:])


def _encoded(function: Callable[[Any, Any], Any], shared: Any, batch: Any) -> bytes:
    return records.encode(function(shared, batch))
