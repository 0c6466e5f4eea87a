"""Checks that every experiment should pass, for errbar's own tests and for the authors of plug-ins."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from unittest.mock import patch

from .config.overrides import spell
from .config.received import naming_plugins
from .config.study import Source
from .parallel import pool
from .runs.api import plan_of, run
from .runs.execute import create_folder, execute
from .runs.reporting import redraw
from .runs.rerun import rerun, resume
from .runs.run import Run
from .runs.verify import table_differences
from .store.folder import Folder
from .store.journal import Journal


def check_experiment(study: Source, overrides: Sequence[str] = ()) -> None:
    """Run a small study four times, and raise AssertionError unless the experiment keeps the contract.

    Its tables must be the same in one process and in workers, after an interruption, and in a rerun; and its
    figures must be drawn from the stored run alone.
    """
    with tempfile.TemporaryDirectory() as scratch:
        common = [*overrides, f"output_dir={spell(scratch)}", "report=false"]
        plain = run(study, [*common, "n_jobs=1"])
        assert plain.answers["answers"], "the experiment gives no answer"
        # Spawned workers ask the most of a task: it must survive pickling.
        with patch.multiple(pool, COLD_SECONDS=0, WARM_SECONDS=0, can_fork=lambda: False):
            _assert_same(plain, run(study, [*common, "n_jobs=2"]), "in workers")
        plugins = list(plain.config.plugins)
        named = [naming_plugins(plugins)]
        stopped = _interrupted(study, [*common, "n_jobs=1"])
        _assert_same(plain, resume(stopped.path, named), "after a resume")
        _assert_same(plain, rerun(plain.path, named), "in a rerun")
        redraw(plain.folder, plugins)


def _interrupted(study: Source, overrides: list[str]) -> Folder:
    """Stop a run after its first batch, as Ctrl-C would."""
    plan, write = plan_of(study, overrides), Journal.write

    def write_and_stop(journal: Journal, stage: str, number: int, record: bytes) -> None:
        write(journal, stage, number, record)
        raise KeyboardInterrupt

    folder = create_folder(plan)
    with patch.object(Journal, "write", write_and_stop), suppress(KeyboardInterrupt):
        execute(plan, folder, pool.Pool(), report=False)
    return folder


def _assert_same(a: Run, b: Run, when: str) -> None:
    differences = table_differences(a.folder, b.folder)
    assert not differences, f"the tables differ {when}: {'; '.join(differences)}"
