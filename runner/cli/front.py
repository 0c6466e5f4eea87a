"""The `errbar` command: route to a subcommand or to Hydra, and turn errors into messages and exit codes."""

import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import Any

from ..errors import InputError, RunError, notify
from ..parallel import standby

HELP = """\
errbar runs machine-learning experiments and answers with error bars.

Run a study
  errbar study=demo                          a packaged study; this one works offline
  errbar my_study.yaml [key=value ...]       your own file, with overrides
  errbar experiment=learning_curve data.path=churn.csv data.target=Churn
  errbar -m my_study.yaml seed=0,1,2         a sweep
  errbar --config-dir conf study=churn       with your own data/, models/, experiment/ and study/ files

Prepare one
  errbar init FILE --target COL              write a study file for a table
  errbar check [file] [key=value ...]        read the data, and give the fits and their time
  errbar list [--config-dir D] [plugins=D]   experiments, studies, data sets and models

Go back to a run
  errbar runs [DIR]                          list the stored runs
  errbar rerun RUN [key=value ...]           run it again, and compare every table
  errbar resume RUN                          finish it after an interruption
  errbar report RUN                          redraw its figures and its page
  errbar predict RUN FILE [--output FILE]    apply its best model to new rows; --model picks another
  errbar diff RUN RUN                        compare the settings and tables of two runs

Hydra's flags work too: --config-name, --cfg job, --info, --hydra-help, hydra/launcher=..., hydra/sweeper=...
Exit status: 0 done; 2 bad config or data; 1 anything else.
"""

#: Each subcommand's module and function. They are imported late, since most need scikit-learn.
COMMANDS = {
    "init": ("init", "main"),
    "check": ("check", "check"),
    "list": ("listing", "list_packaged"),
    "runs": ("listing", "list_runs"),
    "rerun": ("stored", "rerun"),
    "resume": ("stored", "resume"),
    "report": ("stored", "report"),
    "predict": ("predict", "main"),
    "diff": ("stored", "diff"),
}


def route(args: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    if not args or (args[0] not in ("init", "predict") and {"-h", "--help"} & set(args)) or args[0] == "help":
        print(HELP, end="")
        return 0
    if args[0] == "--version":
        from importlib.metadata import version

        print(f"errbar {version('errbar')}")
        return 0
    module, function = COMMANDS.get(args[0], ("hydra_app", "launch"))
    try:
        command = getattr(importlib.import_module(f".{module}", __package__), function)
        return command(list(args[1:] if args[0] in COMMANDS else args))
    except (InputError, RunError, KeyboardInterrupt) as error:
        notify("\n".join([str(error) or "Interrupted.", *getattr(error, "__notes__", ())]))
        return 2 if isinstance(error, InputError) else 1


class _Forgiving(io.FileIO):
    """For stderr: that nobody reads the notices any more is no reason to end a run."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def _prepare_streams() -> None:
    # A closed stream's number would go to the next file opened, and a library's messages with it.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdout = sys.stdout or io.TextIOWrapper(io.FileIO(1, "w", closefd=False))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    stderr, encoding = _Forgiving(2, "w", closefd=False), sys.stdout.encoding
    sys.stderr = io.TextIOWrapper(stderr, encoding, "backslashreplace", write_through=True)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys.orig_argv[1:3]:
        # In a bare C locale Python could not so much as name größe.csv.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Every task runs on one thread. Saying so before NumPy loads spares it from starting more.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # joblib's helper process clears up after killed workers, and need not say so.
    quiet = "ignore:resource_tracker:UserWarning"
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [os.environ.get("PYTHONWARNINGS"), quiet]))
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    _prepare_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.argv[1:2] not in (["check"], ["init"], ["predict"]):
        standby.allow()
    try:
        status = route(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as with `errbar runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    if status and threading.active_count() > 1:
        os._exit(status)  # an interrupted fit may still be running, and must not hold up or crash the exit
    gc.freeze()  # spares the exit a last search of them all
    sys.exit(status)
