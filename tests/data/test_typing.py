"""Columns and targets get the type that a person would give them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from errbar.data import features
from errbar.read.settings import DataSettings

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(cells, name="v", separator=","):
    rows = [f'"{cell}"{separator}{i * 37 % 11 * 10}{separator}{i % 2}' for i, cell in enumerate(cells)]
    return "\n".join([separator.join([name, "other", "y"]), *rows])


def labelled(labels):
    return "v,y\n" + "".join(f"{i * 37 % 101 / 4},{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12%", "3.5%", "0", "None"], [12, 3.5, 0, np.nan]),
        (["€ 5", "-€1,200.50", "7", "?"], [5, -1200.5, 7, np.nan]),
        (["5 kg", "6.5 kg", "N/A", "1e3 kg"], [5, 6.5, np.nan, 1000]),
        (["1,234", "2,5", "7", "8-"], [1.234, 2.5, 7, -8]),
        (["1,234", "1,234,567", "7", "1'000"], [1234, 1234567, 7, 1000]),
        (["9:30", "23:15", "0:00", ""], [9.5, 23.25, 0, np.nan]),
        (["9:30 PM", "12:15 am", "12:00 p.m.", "6:45"], [21.5, 0.25, 12, 6.75]),
        (["00.00.00", "09.30.00", "13.15.00", "23.00.00"], [0, 9.5, 13.25, 23]),
        (["2h 15m", "0 h 6 min", "10h30m", "-"], [2.25, 0.1, 10.5, np.nan]),
        ([" $1,234.50 ", " $(1,021.25)", " $-   ", " $   7.00"], [1234.5, -1021.25, 0, 7]),
        (["20240131", "20240132", "20240101", "20240229"], [20240131, 20240132, 20240101, 20240229]),
        (["01", "02", "12", "+3"], [1, 2, 12, 3]),
    ],
)
def test_numbers(load, cells, expected):
    data = load(table(cells))
    assert data.columns[0].kind == "number"
    assert_array_equal(data.X[:, 0], expected)


@reusing_fixtures
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=12))
def test_floats_survive_exactly(load, values):
    assert_array_equal(load(table(map(repr, values)), duplicates="independent").X[:, 0], values)


@reusing_fixtures
@given(st.lists(st.integers(-(10**10), 10**10), min_size=4, max_size=12), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_digits(load, cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert_array_equal(load(table(cells, separator=";")).X[:, 0], np.array(cents) / 100)


def test_ambiguous_numbers_are_settled_by_the_file_or_the_user(load, refusal):
    commas, points = table(["1,234", "567", "8", "9"]), table(["1.234", "567", "8", "9"], separator=";")
    assert "line 2: '1,234' may be 1234 or 1.234. Set data.decimal" in refusal(commas)
    assert "data.decimal" in refusal(points)
    assert load(commas, decimal=".").X[0, 0] == load(points, decimal=",").X[0, 0] == 1234
    assert load(commas.replace(",40,", ",40.5,")).X[0, 0] == 1234
    assert load(points.replace(";40;", ";40,5;")).X[0, 0] == 1234


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2", "tree", "4"], "line 4: 'tree' is not a number"),
        (["not measured"] * 30 + [f"{i}.5" for i in range(15)], "'not measured' is not a number"),
        (["1.5 kg", "2 kg", "500 g", "3 kg"], "'500 g' is not a number in 'kg'"),
        (["$1.5", "$2", "€5", "$3"], "'€5'"),
        (["10%", "20%", "0.3", "5%"], "'0.3'"),
        (["1.5", "2.5", "3,5", "4.5"], "decimal mark"),
        (["1", "-inf", "3", "4"], "line 3: '-inf' is infinite"),
        (["01/02/2024", "03/04/2024"] * 2, "data.date_format"),
        (["2024-01-02", "2024-02-30", "2024-01-04", "2024-01-05"], "line 3: '2024-02-30' is not a date"),
    ],
)
def test_doubtful_cells_are_errors(refusal, cells, expected):
    assert expected in refusal(table(cells))


def test_missing_values_by_setting(load):
    data = load(table(["1", "-999.0", "inf", "Unknown"]), missing=[-999, float("inf"), "unknown"])
    assert_array_equal(data.X[:, 0], [1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("name", "cells", "levels"),
    [
        ("veneer", ["None", "Brick", "NA", "Stone"], ("Brick", "None", "Stone")),
        ("region", ["NA", "EU", "AS", ""], ("AS", "EU", "NA")),
        ("children", ["0", "1", "2", "3+"] * 5, ("0", "1", "2", "3+")),
        ("style", ["1Story", "2Story", "1.5Fin", "1Story"] * 3, ("1.5Fin", "1Story", "2Story")),
        ("version", ["1.2.10", "1.3.11"] * 2, ("1.2.10", "1.3.11")),
        ("area", ["02134", "10001", "94110"] * 2, ("02134", "10001", "94110")),
        ("zipcode", [98178, 98125] * 2, ("98125", "98178")),
        ("store_id", [1, 2, 10] * 9, ("1", "2", "10")),
        ("subject", ["maths", "art", "latin"] * 9, ("art", "latin", "maths")),
        ("month", ["may", "jun", "may", "oct"], ("jun", "may", "oct")),
        ("member", ["TRUE", "no", "Yes", "TRUE", "no"], ("no", "TRUE")),
        ("markup", ["<script>", "=1+1", "${a}", "$x^2$"], ("$x^2$", "${a}", "<script>", "=1+1")),
    ],
)
def test_categories(load, name, cells, levels):
    assert load(table(cells, name)).columns[0].levels == levels


def test_categories_by_setting(load, refusal, monkeypatch):
    data = load(table(["10", "9", "NA", "", "x"]), categories="V")
    assert data.columns[0].levels == ("9", "10", "NA", "x")
    assert_array_equal(data.X[:, 0], [1, 0, 2, 4, 3])
    monkeypatch.setattr(features, "MAX_CATEGORIES", 2)
    assert "3 categories are over the limit" in refusal(table("abcabc"))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT00:00:00Z",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%A, %B %d, %Y",
        "%a %d %b %Y",
        "%Y%m%d",
        "%d%b%Y",
        "%Y-%m-%d %H:%M:%S UTC",
        "%d-%b-%y",
        "%Y/%m/%d %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y, %H:%M:%S.%f",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d/%m/%Y %H:%M +00:00",
    ],
)
def test_dates(load, form):
    days = [date(2024, 1, 2), date(2024, 1, 31), date(1999, 12, 5), date(2024, 2, 29)]
    data = load(table(day.strftime(form) for day in days))
    assert data.columns[0].kind == "date"
    assert_array_equal(data.X[:, 0], [(day - date(1970, 1, 1)).days for day in days])


def test_a_dotted_time_after_a_date(load):
    assert_array_equal(load(table(["13/01/1970 06.00.00", "02/01/1970 18.00.00"])).X[:, 0], [12.25, 1.75])


def test_labels_in_single_quotes_are_named_without_them(load):
    text = "'x','y'\n1.5,'-1'\n2.5,'1'\n3.5,'1'\n"
    assert_array_equal(load(text).y, [0, 1, 1])
    assert_array_equal(load(text, positive=-1).y, [1, 0, 0])


def test_date_format_and_timestamps(load):
    assert_array_equal(
        load(table(["01/02/1970", "02/01/1970 12:00"]), date_format="%d/%m/%Y").X[:, 0], [31, 1.5]
    )
    frame = pd.DataFrame(
        {"when": pd.to_datetime(["1970-01-02", None, "1970-01-05"]), "y": [True, False, True]}
    )
    assert_array_equal(load(frame).X[:, 0], [1, np.nan, 4])


@pytest.mark.parametrize(
    ("labels", "positive", "classes"),
    [
        (["Yes", "Yes", "No"], None, ("No", "Yes")),
        ([1, 1, -1], None, ("-1", "1")),
        (["1.0", "1", "0"], None, ("0", "1")),
        (["ham", "ham", "eggs"], None, ("ham", "eggs")),
        (["None", "None", "Mild"], None, ("None", "Mild")),
        (["Yes", "No", "yes ", "Yes"], True, ("No", "Yes")),
        (["True", "False"], 1, ("False", "True")),
        ([1, 0], False, ("1", "0")),
        ([5, 6, 7, 8], [8.0, "7"], ("5 or 6", "7 or 8")),
    ],
)
def test_positive_class(load, labels, positive, classes):
    data = load(labelled(labels * 5), positive=positive)
    assert (data.task, data.classes) == ("binary", classes)


@pytest.mark.parametrize(
    ("labels", "task", "expected"),
    [
        ([3, 10, 5] * 5, None, "multiclass"),
        ([3, 10, 5] * 5, "regression", "regression"),
        (range(0, 400, 7), None, "regression"),
        ([0.5, 1.5, 2] * 5, None, "regression"),
        (list(range(12)) * 5, "classification", "multiclass"),
    ],
)
def test_task(load, labels, task, expected):
    assert load(labelled(labels), task=task).task == expected


def test_rows_without_labels(load):
    data = load(labelled(["a", "", "b", "?", "a"]), unlabelled="V\n7\n8\n")
    assert_array_equal(data.y, [0, -1, 1, -1, 0, -1, -1])
    assert_array_equal(data.unlabelled, [1, 3, 5, 6])
    assert_array_equal(data.pool, [0, 2, 4])
    assert_array_equal(data.X[5:, 0], [7, 8])


def test_bad_targets(load, refusal):
    assert "Did you mean 'spam'?" in refusal(labelled(["spam", "egg"]), positive="span")
    assert "two classes or more" in refusal(labelled(["no", "no", "No"]))
    assert "set data.positive" in refusal(labelled("abc"), task="binary").lower()
    assert "line 4: 'maybe'" in refusal(labelled([0, 1, "maybe", 1]))
    (finding,) = load(labelled(["yes", "no"] * 9 + ["yse"])).findings
    assert (finding.code, finding.severity) == ("rare_class", "warning")
    assert "line 20: 'yse'" in finding.text


def test_a_test_file_is_matched_by_name(load, refusal):
    train = "size,colour,y\n1,red,a\n2,blue,b\n3,red,a\n"
    data = load(train, test="Y;Extra;COLOUR;Size\nb.;x;Green;4,5\nA;x;RED;6\n")
    assert data.columns[1].levels == ("blue", "Green", "red")
    assert_array_equal(data.X[data.test], [[4.5, 1], [6, 2]])
    assert_array_equal(data.y[data.test], [1, 0])
    assert "test.csv has no column 'size'" in refusal(train, test="colour,y\nred,a\n")
    assert "data.unlabelled_path" in refusal(train, test="size,colour\n1,red\n")
    assert "test.csv, column 'y', line 2: 'c'" in refusal(train, test="size,colour,y\n9,red,c\n")
    assert "test.csv, column 'size', line 2: 'big'" in refusal(train, test="size,colour,y\nbig,red,a\n")


def test_settings_round_trip():
    given = DataSettings(target=-1, positive=True, missing=[1, "1", 1.5, np.inf, None], separator="tab")
    again = DataSettings(**given.model_dump(mode="json"))
    assert repr(again) == repr(given)
    assert (again.positive, again.missing, again.separator) == ((True,), (1, "1", 1.5, np.inf, "null"), "\t")


def test_two_digit_years_keep_their_order(load, refusal):
    born = pd.date_range("1941-03-15", "2003-01-01", freq="400D")
    data = load(table(born.strftime("%m/%d/%y")))
    assert_array_equal(data.X[:, 0], (born - pd.Timestamp(0)).days)
    assert "Read the two-digit years of 'v' as 1941 to 2002." in data.steps
    timed = load(table(born.strftime("%d-%b-%y")), time="v")
    assert timed.pool.max() < timed.test.min()
    due = pd.date_range("2019-01-20", "2075-01-01", freq="900D")
    assert_array_equal(np.diff(load(table(due.strftime("%d.%m.%y"))).X[:, 0]), 900)
    century = pd.date_range("1915-01-20", "2024-01-01", freq="200D")
    assert "Write the years in full" in refusal(table(century.strftime("%m/%d/%y")))


def test_dates_with_ordinals(load):
    assert_array_equal(load(table(["1st Jan 1970", "22nd Jan 1970", "3rd Feb 1970"])).X[:, 0], [0, 21, 33])


def test_durations_are_the_same_in_a_frame_and_in_its_file(load):
    frame = pd.DataFrame({"took": pd.to_timedelta([90, 1530, -60, None, 3], "min"), "y": [0, 1, 0, 1, 0]})
    for content in (frame, frame.to_csv(index=False)):
        assert_array_equal(load(content).X[:, 0], [1.5, 25.5, -1, np.nan, 0.05])


def test_genotypes_differ_by_letter_case(load):
    assert load(table(["AA", "Aa", "aa", "NA"] * 3)).columns[0].levels == ("AA", "Aa", "aa")
    assert load(labelled(["AaBb", "aabb", "AABB"] * 5)).classes == ("AABB", "AaBb", "aabb")
    assert load(labelled(["AA", "Aa", "aa"] * 5), positive="Aa").classes == ("AA or aa", "Aa")


def test_na_as_a_label(load, refusal):
    assert load(table(["EMEA", "NA", "APAC"] * 5)).columns[0].levels == ("APAC", "EMEA", "NA")
    assert load(labelled(["EU", "NA", "AS"] * 5)).classes == ("AS", "EU", "NA")
    assert load(labelled(["YES", "NA", "NO"] * 5)).classes == ("NO", "YES")
    assert "'NA' may be a label" in refusal(labelled(["POS", "NA", "NEG"] * 5))
    data = load(labelled(["high", "NA", "low"] * 5))
    assert len(data.unlabelled) == 5
    assert any("'NA' as missing" in step for step in data.steps)


@pytest.mark.parametrize(
    ("mark", "missing"),
    [("0", []), ("00000000", []), ("-", []), ("99999999", []), ("-999", [-999]), ("x", ["x"])],
)
def test_compact_dates_with_a_mark_for_missing(load, mark, missing):
    days = pd.date_range("2023-12-29", periods=6)
    data = load(table([mark, *days.strftime("%Y%m%d"), mark]), missing=missing)
    assert data.columns[0].kind == "date"
    assert_array_equal(data.X[:, 0], [np.nan, *(days - pd.Timestamp(0)).days, np.nan])


def test_day_and_month_keep_one_order_in_a_column(load, refusal):
    assert "is not a date like the others" in refusal(table(["13/01/2024", "14/01/2024", "01/15/2024"]))
    data = load(table(["13/01/1970", "14/01/1970"]), test=table(["01/02/1970", "02/02/1970"]))
    assert_array_equal(data.X[:, 0], [12, 13, 31, 32])


def test_codes_of_which_some_are_numbers(load):
    codes = [*(f"{250 + i}.{i % 3}" for i in range(40)), *(f"V{50 + i}" for i in range(13))]
    assert len(load(table(codes * 5, "diagnosis"), order="none").columns[0].levels) == 53


def test_identifiers_of_which_some_are_all_digits(load):
    data = load(table(f"C{536365 + i}" if i % 20 == 3 else 536365 + i for i in range(60)))
    assert [column.name for column in data.columns] == ["other"]


def test_no_single_date_turns_its_columns_order_round(refusal):
    assert "line 4: '2024-13-01'" in refusal(table(["2024-01-02", "2024-01-03", "2024-13-01"]))


def test_sentences_are_text_and_names_are_not(load):
    sentences = [f"It was as good as film {i % 35} was" for i in range(59)]
    data = load(table([*sentences, ""], "subject"))
    assert (data.columns[0].kind, data.columns[0].levels) == ("text", tuple(sorted(set(sentences))))
    assert [(*data.columns[0].levels, "")[int(code)] for code in data.X[:, 0]] == [*sentences, ""]
    people = table((f"Moss, Mrs. Ann Marie (Lee {i})" for i in range(60)), "passenger on list")
    assert [column.name for column in load(people).columns] == ["other"]
    assert "data.text would use its words" in load(people).findings[0].text
    assert load(people, text=0).columns[0].kind == "text"
