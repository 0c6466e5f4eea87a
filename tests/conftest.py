import logging
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("errbar", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("errbar")

REAL_DATA = Path(os.environ.get("ERRBAR_DATA", "")).resolve()


@pytest.fixture(scope="session")
def real_data():
    """The path of a public data file in $ERRBAR_DATA; skips the test where it is absent."""

    def find(name):
        path = REAL_DATA / name
        if not path.is_file():
            pytest.skip(f"{name} is not in $ERRBAR_DATA")
        return path

    return find


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Every test works in its own folder, so no run lands in the checkout."""
    if "ERRBAR_DATA" in os.environ:
        monkeypatch.setenv("ERRBAR_DATA", str(REAL_DATA))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """What a test prints must not depend on the speed of the machine."""
    monkeypatch.setattr("errbar.parallel.progress.FIRST_SECONDS", float("inf"))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command line in this process, and return its status, stdout and stderr."""
    from errbar.cli.front import route

    # Hydra sets up the root logger for a process of its own.
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))
    monkeypatch.setattr(logging.root, "level", logging.root.level)

    def run(*args):
        capsys.readouterr()
        status = route([str(each) for each in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="module")
def one_core():
    """For a test that fits outside a run. OpenMP's threads wait on each other for long on a busy machine."""
    import sklearn  # noqa: F401  (it loads the library that is to be limited)

    from errbar.parallel.isolation import one_thread

    with one_thread():
        yield
