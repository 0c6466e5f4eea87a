import math
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from errbar import InputError
from errbar.config.yaml_text import dump_yaml, read_saved, read_yaml


def read(text, encoding="utf-8"):
    Path("s.yaml").write_bytes(text.encode(encoding))
    return read_yaml(Path("s.yaml"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Yes", "Yes"),
        ("no", "no"),
        ("007", "007"),
        ("12:30", "12:30"),
        ("2024-01-02", "2024-01-02"),
        ("${a}", "${a}"),
        ("1e-3", 0.001),
        (".inf", math.inf),
        ("10_000", 10000),
        ("TRUE", True),
        ("~", None),
    ],
)
def test_scalars_mean_what_was_typed(text, value):
    assert read(f"key: {text}") == {"key": value}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_editors_encodings_and_line_ends(encoding):
    assert read("---\r\ntarget: Prämie\r\n", encoding) == {"target": "Prämie"}


def test_anchors_and_merges():
    assert read("a: &base {C: 1}\nb: {<<: *base, tol: 2}")["b"] == {"C": 1, "tol": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("data:\n\tpath: x", "line 2.*not tabs"),
        ("data:\n  path:\xa0x\n  target: y", "no-break spaces"),
        ("- a\n- b", "expected one study"),
        ("", "expected one study"),
        ("a: 1\n---\nb: 2", "expected one study"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        ("a: " + "[" * 30 + "]" * 30, "limit of 20"),
        ("a: &a [*a]", "past the limit"),
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9)), "100,000"),
        ("#" * 1_000_001, "1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_legacy_encoding_is_named():
    with pytest.raises(InputError, match="UTF-8"):
        read("target: Prämie", "cp1252")


@given(
    st.text()
    | st.sampled_from(["Yes", "1e3", "007", "null", "<<", "=", "1_000", "${a}"])
    | st.floats(allow_nan=False)
)
def test_what_is_saved_reads_back_in_any_loader(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "saved.yaml"
    path.write_text(dump_yaml({"key": [value]}), encoding="utf-8")
    assert read_yaml(path) == read_saved(path) == yaml.safe_load(path.read_bytes()) == {"key": [value]}
