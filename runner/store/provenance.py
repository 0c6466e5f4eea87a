"""Where a run's numbers came from: the software, the machine and the commit."""

import platform
import re
import subprocess
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any


def environment(modules: Iterable[str] = ()) -> dict[str, Any]:
    """`modules` are top-level modules in use beyond errbar's own needs, such as an estimator's."""
    outside = frozenset(
        name for name in modules if name not in ("sklearn", "__main__") and not name.startswith("errbar")
    )
    return {
        "versions": {"python": platform.python_version()} | _versions() | _versions_of(outside),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "git_commit": _git_commit(Path.cwd(), int(time.monotonic())),
    }


def requirements(versions: dict[str, str]) -> str:
    """Names and versions only: an address or a path could hold a password."""
    comments = ("python", "errbar")
    return "".join(f"{'# ' * (name in comments)}{name}=={version}\n" for name, version in versions.items())


@cache
def _versions() -> dict[str, str]:
    needed = [line for line in metadata.requires("errbar") or [] if "extra ==" not in line]
    names = sorted({re.split(r"[^\w.-]", line)[0] for line in needed})
    return {name: metadata.version(name) for name in ["errbar", *names]}


@cache
def _versions_of(modules: frozenset[str]) -> dict[str, str]:
    """A search of every installed package is slow, so it is kept for modules that are named unlike theirs."""
    owners = cache(metadata.packages_distributions)
    versions = {}
    for module in sorted(modules):
        try:
            versions[module] = metadata.version(module)
        except metadata.PackageNotFoundError:
            versions |= {name: metadata.version(name) for name in owners().get(module, [])}
    return versions


@lru_cache(maxsize=1)
def _git_commit(folder: Path, second: int) -> str | None:
    """Of the working folder, where the user's study and plug-ins usually live. Small jobs share an answer."""
    try:
        done = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True, timeout=5, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
