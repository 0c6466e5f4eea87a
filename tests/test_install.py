"""errbar as users get it: built, installed elsewhere, and run among folders of the same names."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv")


def run(*command, **options):
    done = subprocess.run([str(each) for each in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(UV is None, reason="uv builds and installs the package")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_fresh_install(tmp_path, source):
    copy = tmp_path / "source"
    copy.mkdir()
    for name in ("runner", "conf", "experiments"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", "dist", copy)
        (package,) = (tmp_path / "dist").glob("*.whl")
    else:
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"],
        ):
            run("git", *command, cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(UV, "venv", "--python", sys.executable, "env")
    python = tmp_path / "env/bin/python"
    run(UV, "pip", "install", "--python", python, "--no-deps", package)
    # The dependencies are borrowed. A folder named in a .pth file brings no editable install with it.
    site = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(copy)
    for name in ("experiments", "conf", "runner"):
        Path(name).mkdir()
        Path(name, "__init__.py").write_text("raise SystemExit('the user\\'s own package was imported')")
    Path("conf/errbar.yaml").write_text("seed: not this one")
    environment = os.environ | {"PYTHONPATH": "."}
    assert str(site) in run(python, "-c", "import errbar; print(errbar.__file__)", env=environment)
    out = run(tmp_path / "env/bin/errbar", "study=demo", env=environment)
    assert Path(out.rpartition("Report: ")[2].strip()).is_file()
