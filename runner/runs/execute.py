"""Carry out a plan in a run folder, from the start or from its journal."""

import shlex
import sqlite3
import sys
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..config.derived import DERIVED
from ..config.received import naming_plugins
from ..config.schema import Config
from ..config.yaml_text import dump_yaml
from ..errors import InputError, RunError, WorkerError
from ..experiment.stages import Stages
from ..parallel.isolation import process_held
from ..parallel.pool import Pool
from ..parallel.signals import sigterm_interrupts
from ..store import provenance
from ..store.folder import Folder, now
from ..store.journal import Journal
from ..store.result import save_result
from .expectation import announce
from .plan import Plan
from .reporting import report_run
from .run import Run
from .verify import study_digest

#: Failures that are no fault of the study, which a resume can therefore get past.
_OUTSIDE = WorkerError | BrokenExecutor | OSError | MemoryError | sqlite3.Error


def open_pool(config: Config) -> Pool:
    return Pool(config.n_jobs, config.scheduler if config.backend == "dask" else None)


def opening_record(plan: Plan) -> dict[str, Any]:
    """What run.json says from the start."""
    modules = [type(model.estimator).__module__.partition(".")[0] for model in plan.models]
    return {
        "experiment": plan.experiment.name,
        "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
        **provenance.environment(modules),
        "study": study_digest(plan.config.saved()),
        DERIVED: plan.derived,
        "inputs": plan.inputs,
        "plugins": plan.plugins,
    }


def opening_files(config: Any, record: dict[str, Any]) -> dict[str, str]:
    return {"config.yaml": dump_yaml(config), "requirements.txt": provenance.requirements(record["versions"])}


def create_folder(plan: Plan, at: Path | None = None, **extra: Any) -> Folder:
    """A new timestamped folder or, for a sweep's job, the one `at` a given path."""
    record = opening_record(plan) | extra
    files = opening_files(plan.config.saved(), record)
    if at is not None:
        return Folder.create(at, record, files)
    return Folder.create_in(Path(plan.config.output_dir), plan.experiment.name, record, files)


def start(plan: Plan, **extra: Any) -> Run:
    with open_pool(plan.config) as pool:
        folder = create_folder(plan, **extra)
        announce([plan])
        execute(plan, folder, pool, report=plan.config.report)
    return Run(folder)


def execute(plan: Plan, folder: Folder, pool: Pool, *, report: bool, show_progress: bool = True) -> None:
    with alive(folder):
        with closing(Journal(folder)) as journal:
            result, splits = plan.perform(
                Stages(pool, journal, folder.log, show_progress), reuse=not folder.is_rerun
            )
        folder.update(splits=splits, tables=save_result(folder, result))
        for finding in result.findings:
            folder.log(f"{finding.severity} {finding.code}: {finding.text}")
        if report:
            report_run(folder, plan.experiment)
    journal.discard()  # it may hold per-row predictions


@contextmanager
def alive(folder: Folder) -> Iterator[None]:
    """Hold the folder while work goes on, and record how the work ends."""
    with folder.locked(wait=0.5), sigterm_interrupts(), process_held():
        with folder.reading():
            folder.update(status="running", error=None)
            folder.log("started")
        try:
            yield
            folder.log("complete")
            folder.update(status="complete", finished=now())
        except KeyboardInterrupt:
            _record_end(folder, "interrupted", "interrupted")
            raise KeyboardInterrupt(f"Interrupted. {_how_to_finish(folder)}") from None
        except (InputError, RunError) as error:
            _record_end(folder, "failed", str(error))
            error.add_note(f"The log is {folder.path / 'run.log'}")
            if isinstance(error, _OUTSIDE):
                error.add_note(_how_to_finish(folder))
            raise
        except (Exception, SystemExit) as error:  # a plug-in's sys.exit(0) is no success
            reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            _record_end(folder, "failed", reason)
            failure = RunError(reason)
            log = f"The traceback is in {folder.path / 'run.log'}"
            failure.add_note(_how_to_finish(folder) if isinstance(error, _OUTSIDE) else log)
            raise failure from error


def _how_to_finish(folder: Folder) -> str:
    config, words = folder.read_config(), ["errbar", "resume", str(folder.path)]
    if config.get("plugins"):
        words.append(naming_plugins(config["plugins"]))
    if config.get("backend") == "dask":
        words.append(f"scheduler={config.get('scheduler')}")
    return f"Finish it with: {shlex.join(words)}"


def _record_end(folder: Folder, status: str, reason: str) -> None:
    with suppress(OSError):  # the disk may be full
        folder.update(status=status, finished=now(), error=reason)
        folder.log(traceback.format_exc() if status == "failed" else status)
