import pytest

from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read.settings import DataSettings


@pytest.fixture
def load(tmp_path):
    """Loads CSV text, bytes or a DataFrame. The target is `y` unless given; `test` is a file's text."""

    def run(content, *, file="table.csv", test=None, unlabelled=None, **settings):
        settings.setdefault("target", "y")
        for key, name, text in (("test_path", "test.csv", test), ("unlabelled_path", "new.csv", unlabelled)):
            if text is not None:
                (tmp_path / name).write_text(text, encoding="utf-8")
                settings[key] = str(tmp_path / name)
        if not isinstance(content, str | bytes):
            return load_dataset(DataSettings(**settings), content)
        (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(DataSettings(path=str(tmp_path / file), **settings))

    return run


@pytest.fixture
def refusal(load):
    """The message with which `load` refuses."""

    def run(content, **settings):
        with pytest.raises(InputError) as caught:
            load(content, **settings)
        return str(caught.value)

    return run
