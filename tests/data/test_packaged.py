"""Bundled sets, downloads, and the public tables."""

import hashlib
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.resources import files

import numpy as np
import pandas as pd
import pooch
import pytest
import yaml
from numpy.testing import assert_array_equal
from sklearn import datasets

from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read import packaged
from errbar.read.settings import DataSettings

CONTENT = b"a,y\n1,0\n2,1\n"
TOY = DataSettings(name="toy", path="toy.csv")


def conf(name):
    return DataSettings(**yaml.safe_load((files("errbar.conf") / "data" / f"{name}.yaml").read_text()))


def read(path, target, **settings):
    return load_dataset(DataSettings(path=str(path), target=target, **settings))


@pytest.mark.parametrize("name", packaged.BUNDLED)
def test_bundled_sets_are_scikit_learns(name):
    data, bunch = load_dataset(conf(name)), getattr(datasets, f"load_{name}")()
    assert_array_equal(data.X, bunch.data)
    assert_array_equal(data.y, bunch.target)
    assert data.classes == tuple(map(str, bunch.get("target_names", ())))
    assert (data.clusters, data.findings, list(data.inputs)) == (None, (), ["name"])


def test_light_imports():
    code = "import sys, errbar.data.load; print({'pandas', 'sklearn', 'duckdb', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file behind the packaged set `toy`, on a server of our own."""
    monkeypatch.delenv("ERRBAR_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    (tmp_path / "toy.csv").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        source = (f"http://127.0.0.1:{server.server_port}/", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(packaged, "DOWNLOADS", {"toy": {"toy.csv": source}})
        yield tmp_path / "toy.csv"
        server.shutdown()


def test_downloads_once(served, tmp_path):
    cached = tmp_path / "cache" / "toy.csv"
    assert packaged.locate(TOY).path == str(cached)
    assert cached.read_bytes() == CONTENT
    served.unlink()
    moved = DataSettings(name="toy", path=str(tmp_path / "gone" / "toy.csv"))
    assert packaged.locate(moved).path == str(cached)


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("other")])
def test_a_failed_download_says_what_to_put_where(served, tmp_path, spoil):
    spoil(served)
    with pytest.raises(InputError, match=r"Get it from http://127.0.0.1:\d+/toy.csv and put it in .*cache"):
        packaged.locate(TOY)
    assert not (tmp_path / "cache" / "toy.csv").exists()


def test_a_local_copy_comes_first_and_is_checked(served, monkeypatch):
    monkeypatch.setenv("ERRBAR_DATA", str(served.parent))
    assert packaged.locate(TOY).path == str(served)
    served.write_text("other")
    with pytest.raises(InputError, match="SHA-256"):
        packaged.locate(TOY)


def test_higgs(real_data):
    paths = real_data("boson_training_cut_2000.csv"), real_data("boson_testing_cut.csv")
    expected = pd.concat(pd.read_csv(path, na_values=[-999]) for path in paths)
    data = load_dataset(conf("higgs"))
    assert_array_equal(data.X, expected.iloc[:, 1:-1])
    assert_array_equal(data.y, expected.Label == "s")
    assert (len(data.pool), len(data.test), data.findings) == (1999, 50000, ())
    bare = read(paths[0], "label")
    assert (bare.positive, [f.code for f in bare.findings]) == ("s", ["sentinel", "identifier"])


def test_wine(real_data):
    assert read(real_data("winequality-red.csv"), "quality").classes == tuple("345678")
    data = load_dataset(conf("wine_quality"))
    assert (data.positive, data.y.sum(), data.clusters.max() + 1) == ("7 or 8", 217, 1599 - 240)
    split = read(
        real_data("wine_course_train.csv"), "label", test_path=str(real_data("wine_course_test.csv"))
    )
    assert (len(split.test), len(split.seen_test)) == (362, 118)


def test_telco(real_data):
    data = read(real_data("Telco-Customer-Churn.csv"), "Churn")
    numbers = [column.name for column in data.columns if column.kind == "number"]
    assert numbers == ["SeniorCitizen", "tenure", "MonthlyCharges", "TotalCharges"]
    assert (data.X.shape, data.positive, np.isnan(data.X).sum()) == ((7043, 19), "Yes", 11)


def test_adult(real_data):
    data = read(real_data("adult.data"), -1, test_path=str(real_data("adult.test")))
    assert (data.classes, data.y.sum()) == (("<=50K", ">50K"), 11687)
    assert [j for j, column in enumerate(data.columns) if not column.is_coded] == [0, 2, 4, 10, 11, 12]
    assert (len(data.pool), len(data.test) + len(data.seen_test)) == (32561, 16281)


def test_parkinsons(real_data):
    path = real_data("parkinsons_updrs.data")
    with pytest.raises(InputError, match=r"data\.group='subject#'"):
        read(path, "total_UPDRS")
    data = read(path, "total_UPDRS", group="subject#")
    assert (data.task, data.size_of(data.pool)) == ("regression", 42)
    assert [(f.code, f.text.split()[0]) for f in data.findings] == [("give_away", "'motor_UPDRS'")]
