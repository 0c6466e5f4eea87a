"""The data sets that go by a name: scikit-learn's bundled ones, and files that are downloaded once."""

import hashlib
import os
from pathlib import Path

import numpy as np

from ..errors import InputError, suggest
from .files import file_digest
from .settings import PATH_KEYS, DataSettings
from .table import Cells, Table

BUNDLED = ("iris", "breast_cancer", "digits", "diabetes")
_HIGGS = (
    "https://raw.githubusercontent.com/briandalessandro/DataScienceCourse/"
    "0afbf05858f338c4116f0dc3e34f9eb7603363ed/ipython/data/"
)
_WINE = "https://archive.ics.uci.edu/ml/machine-learning-databases/wine-quality/"
#: For each set, its files: the address of their folder, and their SHA-256.
DOWNLOADS = {
    "higgs": {
        "boson_training_cut_2000.csv": (
            _HIGGS,
            "a5a82887dbc57f4748247ebf2366286545cc3676a7c3504a57e70c05c123a645",
        ),
        "boson_testing_cut.csv": (_HIGGS, "8edd3b9a9f923051392d0f4b7e973733fdb3f01398cea7ccf0aa1df605c8b68e"),
    },
    "wine_quality": {
        "winequality-red.csv": (_WINE, "4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e"),
    },
}


def locate(settings: DataSettings) -> DataSettings:
    """The settings with an absolute path to each packaged file, which is downloaded if need be."""
    files = DOWNLOADS.get(settings.name or "", {})
    found = {}
    for key in PATH_KEYS:
        path = Path(getattr(settings, key) or "")
        if path.name in files and not (path.is_absolute() and path.is_file()):
            found[key] = str(_fetch(path.name, *files[path.name]))
    return settings.model_copy(update=found)


def _fetch(name: str, address: str, digest: str) -> Path:
    folder = os.environ.get("ERRBAR_DATA")
    if folder and (local := Path(folder).expanduser().absolute() / name).is_file():
        if file_digest(local) != digest:
            raise InputError(
                f"{local} is not the published file: its SHA-256 differs. Get it from {address}{name}."
            )
        return local

    import pooch

    cache = pooch.os_cache("errbar")
    try:
        return Path(pooch.retrieve(address + name, f"sha256:{digest}", fname=name, path=cache))
    except (OSError, ValueError) as error:
        cause = "its SHA-256 differs" if "SHA256" in str(error) else type(error).__name__
        raise InputError(
            f"{name} could not be downloaded ({cause}). Get it from {address}{name} and put it in "
            f"{folder or cache}, or in another folder that ERRBAR_DATA names."
        ) from None


def read_bundled(name: str | None) -> tuple[Table, str]:
    """One of scikit-learn's sets, its target last, and the SHA-256 of its values."""
    if name is None or name in DOWNLOADS:
        raise InputError(
            "data.path is not set. Name a table, as in data.path=churn.csv, or a set, as in data=iris."
        )
    if name not in BUNDLED:
        raise InputError(
            f"data.name: there is no packaged set '{name}'. {suggest(name, [*BUNDLED, *DOWNLOADS])}"
        )
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    columns = [Cells(str(label), x) for label, x in zip(bunch.feature_names, bunch.data.T, strict=True)]
    if "target_names" in bunch:
        columns.append(Cells("target", bunch.target, [str(label) for label in bunch.target_names], True))
    else:
        columns.append(Cells("target", bunch.target))
    digest = hashlib.sha256(bunch.data.tobytes() + bunch.target.astype(np.float64).tobytes()).hexdigest()
    return Table(name, columns, np.arange(1, len(bunch.target) + 1), "row"), digest
