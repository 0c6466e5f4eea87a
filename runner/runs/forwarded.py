"""Run again from a page that has left its run folder."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..report.parcel import unpack
from ..store.folder import Folder, Stored
from .run import Run


def rerun_page(stored: Stored, rerun: Callable[[Path], Run]) -> Run:
    """Unpack the run that the page carries, `rerun` it, and speak of the page wherever that speaks of it."""
    page = Path(os.path.expanduser(stored))
    with TemporaryDirectory() as scratch:
        place = Path(scratch, "outputs", "received", "run")
        place.mkdir(parents=True)
        try:
            unpack(page, Folder(place))
            run = rerun(place)
        except InputError as error:
            raise InputError(str(error).replace(str(place), str(page))) from None
    run.folder.update(parent=run.record["parent"] | {"path": str(page.absolute())})
    return run
