"""Where a run's numbers came from: the software, the machine and the commit."""

import platform
import re
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from typing import Any


def environment(modules: Iterable[str] = ()) -> dict[str, Any]:
    """`modules` are top-level modules in use beyond errbar's own needs, such as an estimator's."""
    outside = set(modules) - {"sklearn", "errbar"}
    owners = metadata.packages_distributions() if outside else {}
    extra = {name: metadata.version(name) for module in sorted(outside) for name in owners.get(module, [])}
    return {
        "versions": {"python": platform.python_version()} | _versions() | extra,
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "git_commit": _git_commit(),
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


def _git_commit() -> str | None:
    """Of the working folder, where the user's study and plug-ins usually live."""
    try:
        done = subprocess.run(
            ["git", "rev-parse", "HEAD"], capture_output=True, text=True, timeout=5, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
