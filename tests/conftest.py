import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("errbar", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("errbar")


@pytest.fixture(scope="session")
def real_data():
    """The path of a public data file in $ERRBAR_DATA; skips the test where it is absent."""

    def find(name):
        path = Path(os.environ.get("ERRBAR_DATA", "")).resolve() / name
        if not path.is_file():
            pytest.skip(f"{name} is not in $ERRBAR_DATA")
        return path

    return find
