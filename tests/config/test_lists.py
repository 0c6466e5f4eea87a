"""A list typed without its brackets is refused with its cure, and a real comma is left alone."""

from pathlib import Path

import numpy as np
import pytest

from errbar import InputError
from errbar.runs.api import plan_of


def plan(lines, separator=",", mark="-999", cells="{i}.5"):
    rows = [["x", "z", '"weight, kg"', "answer", "y"]] + [
        [
            mark if i < 5 else "-99" if i < 8 else cells.format(i=i),
            str(i % 4),
            str(i * 7 % 31),
            ["No", '"No, never"', "Yes"][i % 3],
            ["0", "7", '"a, b"'][i % 5 % 3],
        ]
        for i in range(60)
    ]
    Path("t.csv").write_text("\n".join(map(separator.join, rows)))
    Path("s.yaml").write_text(f"data:\n  path: t.csv\n  target: y\n{lines}")
    return plan_of("s.yaml", [])


@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        ("  missing: -999, -99", "[-999, -99]"),
        ("  missing: -999,-99", "[-999, -99]"),
        ("  missing: -999 -99", "[-999, -99]"),
        ("  missing: -999; -99", "[-999, -99]"),
        ("  missing:\n  - -999, -99", "[-999, -99]"),
        ("  missing: -999,0", "[-999, 0]"),
        ("  missing: Yes, not known", "[Yes, not known]"),
        ("  drop: x, z", "[x, z]"),
        ("  keep: 0,1", "[0, 1]"),
        ("  categories: z, answer", "[z, answer]"),
        ("  positive: 7,0", "[7, 0]"),
        ("models: logistic, tree", "[logistic, tree]"),
        ("models:\n  svm:\n    grid:\n      C: 0.1, 1", "[0.1, 1]"),
        ("models:\n  svm:\n    C: 0.1, 1", "[0.1, 1]"),
        ("experiment:\n  sizes: 20, 40", "[20, 40]"),
        ("experiment:\n  name: self_training\n  thresholds: 0.8,0.9", "[0.8, 0.9]"),
        ("experiment:\n  name: bias_variance\n  domain: 0, 3", "[0, 3]"),
        ("experiment:\n  name: bias_variance\n  vary:\n    max_depth: 1, 2", "[1, 2]"),
        ("models: {svm: {grid: {C: 0.1, 1}}}", "need brackets"),
        ("plugins: a, b", "[a, b]"),
    ],
)
def test_several_values_need_brackets(lines, cure):
    with pytest.raises(InputError) as refusal:
        plan(lines)
    assert cure in str(refusal.value)


def test_a_name_a_label_and_a_mark_may_hold_a_comma():
    data = plan("  drop: weight, kg\n  positive: a, b\n  missing: No, never").data
    assert [column.name for column in data.columns] == ["x", "z", "answer"]
    assert (data.positive, set(data.columns[2].levels)) == ("a, b", {"No", "Yes"})


@pytest.mark.parametrize(("cell", "mark"), [("-999,0", "-999,0"), ("-999,00", "-999,0"), ("-9,9", "-9,9")])
def test_a_mark_may_have_a_decimal_comma(cell, mark):
    data = plan(f"  missing: {mark}", separator=";", mark=cell, cells="{i},5").data
    assert np.isnan(data.X).sum(axis=0).tolist() == [5, 0, 0, 0]
