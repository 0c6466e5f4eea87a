"""A series gets no random split, and a sorted table is no series."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

import errbar

N = 600
ROW = np.arange(N)
DATES = pd.date_range("2021-01-01", periods=N)
QUICK = ["experiment=compare", "models=[linear,baseline]", "n_jobs=1", "report=false"]


def wander(rng, n=N, memory=0.9):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=n))


@pytest.fixture
def series():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"])
    return frame.assign(y=frame.a + wander(rng))


def codes(data):
    return [finding.code for finding in data.findings]


@pytest.mark.parametrize(
    "shape",
    [
        lambda f: f,
        lambda f: f.assign(y=f.y > 0),
        lambda f: f.assign(y=np.exp(3 * f.y)),
        lambda f: f.assign(y=f.y + 9 * f.a),
        lambda f: f.assign(day=ROW // 24, hour=ROW % 24),
        lambda f: f.assign(time=np.cumsum(np.exp(f.b))),
        lambda f: f.assign(part=f.y - f.a),  # a perfect model has no errors to show it
    ],
)
def test_a_series_without_a_date_needs_a_choice(load, refusal, series, shape):
    frame = shape(series)
    assert all(key in refusal(frame) for key in ("data.order=time", "data.time", "data.group", "order=none"))
    assert_array_equal(load(frame, order="time").test, ROW[480:])
    assert_array_equal(load(frame.assign(k=ROW), time="k").test, ROW[480:])
    assert load(frame, order="none").test is None
    assert load(frame.assign(g=ROW // 30), group="g").test is None
    assert load(frame.sample(frac=1, random_state=0)).test is None


def test_keeping_a_counter_is_offered_only_where_it_ends_the_stop(load, refusal, series):
    assert "data.keep" not in refusal(series.assign(k=ROW))
    trend = series.assign(k=ROW, y=ROW / 50 + series.a + np.random.default_rng(1).normal(size=N))
    assert "data.keep='k'" in refusal(trend)
    assert load(trend, keep="k").test is None


@pytest.mark.parametrize("order", [ROW, ROW[::-1], ROW * 77 % N])
@pytest.mark.parametrize("settings", [{}, {"drop": "date"}])
def test_a_series_with_a_date_is_split_by_it(load, series, order, settings):
    frame = series.assign(date=DATES).iloc[order]
    data = load(frame, **settings)
    assert (data.settled, [c.name for c in data.columns]) == ({"time": "date"}, ["a", "b"])
    assert_array_equal(order[data.test], ROW[480:])
    assert codes(data) == ["series"]
    assert load(frame, order="none", **settings).test is None


def test_series_side_by_side(load):
    rng = np.random.default_rng(0)
    shops = [
        pd.DataFrame(
            {"shop": chr(97 + i), "date": DATES[:50], "a": rng.normal(size=50), "y": wander(rng, 50)}
        )
        for i in range(20)
    ]
    assert load(pd.concat(shops).sort_values(["date", "shop"])).time == "date"


def test_a_date_alone_is_the_feature_too(load, series):
    data = load(series[["y"]].assign(date=DATES))
    assert (data.time, [column.name for column in data.columns]) == ("date", ["date"])


def test_dates_that_make_no_series(load, series):
    rng = np.random.default_rng(1)
    age = rng.uniform(20, 80, N)
    born = pd.Timestamp("2020-01-01") - pd.to_timedelta((age * 365).astype(int), "D")
    people = series.assign(born=born, y=age / 10 + rng.normal(size=N))
    assert load(people).time is None
    assert load(series.assign(date=DATES[ROW * 77 % 30]).sort_values("y")).time is None


def test_a_date_that_cannot_make_the_split(load, series):
    frame = series.assign(date=DATES)
    cases = {
        "fill in its 2 gaps": load(frame.assign(date=DATES.where(ROW > 1)).sample(frac=1, random_state=0)),
        "one class alone": load(frame.assign(y=ROW >= 300)),
        "data.group=null": load(frame.assign(g=ROW % 7), group="g"),
    }
    for cure, data in cases.items():
        assert data.time is None
        assert cure in next(each.text for each in data.findings if each.code == "alike_neighbours")


def test_a_date_that_only_one_class_has_is_no_time(load, series):
    left = ROW * 77 % N < 200
    data = load(series.assign(y=left, closed=DATES.where(left)))
    assert (data.time, codes(data)) == (None, ["give_away"])
    assert "'closed' is filled in only where" in data.findings[0].text
    assert "data.time" not in data.findings[0].text


def test_classes_in_long_runs_are_a_series_if_the_features_drift(load, refusal):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: wander(rng, memory=0.95) for name in "abc"}).assign(y=ROW // 200 % 2)
    assert "data.order" in refusal(frame)
    assert load(frame.sample(frac=1, random_state=0).sort_values("y", kind="stable")).time is None


def test_a_named_person_is_not_asked_about_twice(load, series):
    for key in ("keep", "drop"):
        assert "alike_neighbours" in codes(load(series.assign(patient_id=ROW // 30), **{key: "patient_id"}))


def test_sorted_tables_are_no_series():
    study = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "false_stops.py"))
    rng = np.random.default_rng(0)
    tables = (study["independent_table"](rng, sort, 1_000) for sort in study["SORTS"] * 12)
    assert sum(bool({"stop", "series"} & set(study["outcome"](table))) for table in tables) <= 1


def test_a_table_sorted_by_a_dropped_category(load, series):
    rng = np.random.default_rng(1)
    frame = series.assign(site=ROW // 100 * 5 % 6, y=ROW // 100 % 2 * 4 + rng.normal(size=N))
    assert load(frame, drop="site").time is None


def test_a_time_in_several_columns(load, series):
    order = ROW * 77 % N
    frame = series.assign(year=DATES.year, month=DATES.month_name(), day=DATES.day)
    data = load(frame.iloc[order], time=["year", "month", "day"])
    assert_array_equal(order[np.r_[data.pool, data.test]], ROW)
    assert (data.time, len(data.test), len(data.columns)) == ("year, month, day", 120, 2)
    assert "data.time=['year','month','day']" in load(frame, time=["day", "month", "year"]).findings[0].text


def test_with_a_time_identifiers_are_only_left_out(load, series):
    frame = series.assign(instant=ROW, customer_id=ROW % 30, month=ROW // 30, y=series.y + ROW / 100)
    data = load(frame, time="month")
    assert (len(data.test), data.group, codes(data)) == (120, None, ["identifier", "identifier"])


def test_no_order_contradicts_a_time(refusal, series):
    assert "data.time=null" in refusal(series.assign(t=ROW), time="t", order="none")


def test_a_settled_time_is_saved_as_derived(series):
    series.assign(date=DATES).to_csv("t.csv", index=False)
    run = errbar.run({"data": {"path": "t.csv", "target": "y"}}, QUICK)
    saved = yaml.safe_load((run.path / "config.yaml").read_text())["data"]
    assert (saved["time"], saved["test_size"]) == ("date", 0.2)
    assert sorted(set(run.predictions["row"])) == list(range(480, 600))
    again = errbar.run(run.path / "config.yaml", ["data.order=none", "experiment.repeats=10"])
    assert again.predictions["row"].nunique() == N


def test_bike_rentals(load, real_data):
    data = load(real_data("bike_hour.csv").read_bytes(), target="cnt")
    assert (data.time, data.findings[0].code) == ("dteday", "near_perfect")
    assert data.findings[0].text.startswith("'casual', 'registered' together")


@pytest.mark.parametrize("file", ["abalone.csv", "mammography.csv", "winequality-red.csv"])
def test_public_tables_in_batches_are_no_series(load, real_data, file):
    data = load(real_data(file).read_bytes(), target=-1)
    assert (data.time, [each for each in data.findings if each.severity == "warning"]) == (None, [])
