"""Scores that would be all but perfect, and why."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_classification, make_moons

import errbar

N = 500


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(N, 6))).add_prefix("x")
    return frame.assign(p=rng.uniform(10, 90, N), q=rng.uniform(10, 90, N), y=rng.integers(2, size=N))


def texts(data, code):
    return [finding.text for finding in data.findings if finding.code == code]


@pytest.mark.parametrize(
    "target",
    [
        lambda f: f.p + f.q,
        lambda f: (f.p - f.q / 50).round(2),
        lambda f: f.p * f.q,
        lambda f: f.p / f.q**2,
        lambda f: f.p + f.q > 100,
    ],
)
def test_the_columns_that_make_the_target(load, table, target):
    frame = table.assign(y=target(table), p=table.p.where(np.arange(N) > 0))
    data = load(frame)
    assert data.findings[0].text.startswith("'p', 'q' together predict 'y'")
    assert load(frame, drop=["p", "q"]).findings == ()


def test_good_or_wide_tables_are_not_perfect(load, table):
    assert load(table.assign(y=table.p + table.q + 5 * table.x0), drop="x0").findings == ()
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 500))).add_prefix("g")
    assert load(wide.assign(y=wide.g0 > 0), drop="g0").findings == ()
    assert load(wide, target="g0").findings == ()


def test_an_interpolated_class(load, table):
    rng = np.random.default_rng(1)
    X = table.drop(columns="y")
    a, b = (X.to_numpy()[rng.integers(8, size=N)] for _ in range(2))
    made = pd.DataFrame(a + rng.random((N, 1)) * (b - a), columns=X.columns)
    [text] = texts(load(pd.concat([X[8:].assign(y="old"), made.assign(y="made")])), "near_copies")
    assert "class 'made'" in text


def test_jittered_copies(load, table):
    source = np.random.default_rng(1).permutation(np.arange(2 * N) % N)
    frame = table.iloc[source] * np.random.default_rng(2).normal(1, 0.01, (2 * N, 9))
    assert texts(load(frame, target="x0"), "near_copies")
    assert not texts(load(frame.assign(g=source), target="x0", group="g"), "near_copies")


@pytest.mark.parametrize(
    "made",
    [
        make_blobs(N, 5, centers=4, random_state=0),
        make_classification(N, 12, n_informative=3, n_redundant=9, class_sep=3, random_state=0),
        make_moons(N, noise=0.1, random_state=0),
    ],
)
def test_well_parted_classes_are_no_near_copies(load, made):
    assert not texts(load(pd.DataFrame(made[0]).add_prefix("x").assign(y=made[1])), "near_copies")


def test_text_that_gives_the_target_away(load, table):
    rng = np.random.default_rng(1)
    notes = pd.Series([" ".join(f"w{each}" for each in rng.integers(300, size=8)) for _ in range(N)])
    closing = np.where(table.y, rng.choice([" then cancelled", " and terminated"], N), " and then")
    [text] = texts(load(table.assign(note=notes + closing), text="note"), "give_away")
    assert all(word in text for word in ("'note'", "'cancelled'", "'terminated'"))
    price = table.p.round(2)
    sold = table.assign(note=notes + " sold for $" + price.astype(str), y=price)
    assert "spells out" in texts(load(sold, text="note", drop="p"), "give_away")[0]
    hint = np.where((table.y == 1) & (rng.random(N) < 0.6), " prize", "")
    assert not texts(load(table.assign(note=notes + hint), text="note"), "give_away")


def test_a_perfect_score_that_only_the_run_shows(table):
    frame = table.assign(p=table.p // 30, q=table.q // 30, z=table.y)
    frame["y"] = (frame.p + frame.q) % 3
    study = {
        "experiment": "compare",
        "data": {"target": "y"},
        "models": ["sklearn.tree.DecisionTreeClassifier", "baseline"],
    }
    run = errbar.run(
        study, ["experiment.repeats=3", "n_jobs=1", "report=false"], data=frame[["p", "q", "z", "y"]]
    )
    [text] = [each["text"] for each in run.answers["findings"] if each["code"] == "near_perfect"]
    assert "from 'p', 'q' alone" in text
