import csv
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes

from errbar import InputError
from errbar.store import records, tables
from errbar.store.folder import Folder

texts = st.text("'=+-@\t1.aNA, \"\n", min_size=1, max_size=5)


@given(arrays(scalar_dtypes(), array_shapes(min_dims=0, min_side=0)), st.text())
def test_a_record_comes_back_as_it_was(array, text):
    back = records.decode(records.encode({"a": [array, text], "b": {"c": array.T, "d": np.float32(0.5)}}))
    np.testing.assert_array_equal(back["a"][0], array, strict=True)
    np.testing.assert_array_equal(back["b"]["c"], array.T, strict=True)
    assert (back["a"][1], back["b"]["d"]) == (text, 0.5)


def test_a_record_holds_no_objects():
    with pytest.raises(TypeError, match="DataFrame"):
        records.encode({"table": pd.DataFrame()})


@given(texts, st.lists(st.tuples(texts, st.floats(allow_nan=False)), min_size=1))
def test_a_table_comes_back_as_it_was(tmp_path_factory, name, rows):
    table = pd.DataFrame(rows, columns=[name, "score"])
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(tables.to_csv(table).encode())
    pd.testing.assert_frame_equal(tables.read_csv(path, tables.text_columns(table)), table, check_exact=True)


def test_no_cell_is_a_formula():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-1+2", "+cmd", "-1"], "gain": -0.5})
    cells = list(csv.reader(io.StringIO(tables.to_csv(table))))
    assert [row[0] for row in cells] == ["'=a", "'=1+1", "'@x", "'-1+2", "'+cmd", "-1"]
    assert cells[1][1] == "-0.5"


def test_runs_in_the_same_second_never_share_a_folder(monkeypatch):
    import secrets

    token_hex = secrets.token_hex
    monkeypatch.setattr(
        secrets, "token_hex", lambda n: token_hex(n)[:1] if n == 2 else token_hex(n)
    )  # force clashes
    with ThreadPoolExecutor(20) as threads:
        made = list(threads.map(lambda i: Folder.create_in(Path("out"), "x", {"number": i}, {}), range(20)))
    assert [folder.record["number"] for folder in made] == list(range(20))
    assert len(list(Path("out").glob("*/*"))) == 20


def test_a_later_format_is_refused():
    folder = Folder.create(Path("run"), {}, {})
    folder.update(format=2)
    with pytest.raises(InputError, match="format 2"):
        Folder.open("run")
