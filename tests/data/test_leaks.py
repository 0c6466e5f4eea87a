"""Identifiers, repeated rows, groups, time and give-aways."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from errbar.data.copies import identical_rows

N = 200
ROW = np.arange(N)


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=N), "b": rng.normal(size=N), "y": rng.integers(2, size=N)})


def names(data):
    return [column.name for column in data.columns]


def codes(data):
    return [finding.code for finding in data.findings]


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("PassengerId", ROW * 1009 % 7919, "identifier"),
        ("Unnamed: 0", ROW * 5, "identifier"),
        ("n", ROW + ROW // 3, "identifier"),
        ("n", ROW * 77 % N, "identifier"),
        ("hash", ROW + 10**18, "identifier"),
        ("Ticket", [f"PC {i}" if i % 4 == 0 else str(11000 + i // 2 * 7) for i in ROW], "identifier"),
    ],
)
def test_identifiers_are_left_out_unless_kept(load, noise, name, values, code):
    text = noise.assign(**{name: values}).to_csv(index=False)
    data = load(text)
    assert (names(data), codes(data)) == (["a", "b"], [code])
    assert names(load(text, keep=name)) == ["a", "b", name]


def test_a_saved_index_is_left_out(load, noise):
    assert names(load(noise.sample(frac=0.3, random_state=0).to_csv())) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", 1800 + ROW),
        ("paid", ROW % 50),
        ("price", ROW**2),
        ("customers", ROW % 40),
        ("member", ROW % 2),
    ],
)
def test_lookalikes_stay(load, noise, name, values):
    data = load(noise.assign(**{name: values}))
    assert (data.columns[-1].name, data.columns[-1].kind, codes(data)) == (name, "number", [])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("subject#", ROW // 20),
        ("CUSTOMERID", ROW // 2),
        ("store_id", ROW // 4),
        ("patient", ROW // 20),
        ("who", [f"C{i // 5:04}" for i in ROW]),
    ],
)
def test_a_repeated_identifier_needs_a_choice(load, refusal, noise, name, values):
    frame = noise.assign(**{name: values})
    message = refusal(frame)
    assert all(word in message for word in (name, "data.group", "data.keep", "data.drop"))
    assert names(load(frame, drop=name)) == ["a", "b"]
    assert load(frame, keep=name).columns[-1].kind == "category"
    grouped = load(frame, group=name.lower())
    assert (names(grouped), grouped.group) == (["a", "b"], name)
    assert_array_equal(grouped.clusters, pd.factorize(frame[name])[0])


def test_identifiers_beside_a_group(load, refusal, noise):
    frame = noise.assign(user_id=ROW // 20, session_id=ROW // 5)
    assert names(load(frame, group="user_id")) == ["a", "b"]
    assert "'user_id'" in refusal(frame, group="session_id")
    assert "row 3" in refusal(noise.assign(g=np.where(ROW == 2, np.nan, ROW // 5)), group="g")


@given(arrays(float, (30, 3), elements=st.sampled_from([0.0, -0.0, 1.0, -1.0, 2.0, np.nan, -np.nan])))
def test_identical_rows_agree_with_pandas(X):
    expected = pd.DataFrame(X + 0.0).fillna(9).groupby([0, 1, 2], sort=False).ngroup()
    found = identical_rows(X)
    assert_array_equal(np.arange(30) if found is None else found, expected)


def test_copies_stay_together(load, noise):
    doubled = pd.concat([noise, noise])
    data = load(doubled)
    assert_array_equal(data.clusters, np.tile(ROW, 2))
    assert codes(data) == ["duplicates"]
    assert load(doubled, duplicates="independent").clusters is None
    assert load(noise).clusters is None


@pytest.mark.parametrize(("rows", "positives"), [(60, 1), (60, 0), (2, 1)])
def test_a_common_record_is_no_copy(load, noise, rows, positives):
    common = pd.DataFrame({"a": 0.0, "b": 0.0, "y": (np.arange(rows) < positives) * 1})
    frame = pd.concat([noise, noise[:30], common])
    assert_array_equal(load(frame).clusters, np.r_[ROW, ROW[:30], N + np.arange(rows)])
    assert load(frame, duplicates="together").clusters.max() == N
    files = [pd.concat([half, common]).to_csv(index=False) for half in (noise[:100], noise[95:])]
    assert len(load(files[0], test=files[1]).seen_test) == 5


def test_an_oversampled_class_is_copies(load, noise):
    data = load(pd.concat([noise.assign(y=0)[4:], *[noise.assign(y=1)[:4]] * 50]))
    assert len(np.unique(data.clusters[data.y == 1])) == 4


def test_a_repeated_message_is_a_copy(load):
    message = np.r_[ROW, ROW[:20]]
    frame = pd.DataFrame({"note": [f"See you at gate {i} in an hour" for i in message], "y": message % 2})
    assert_array_equal(load(frame, text="note").clusters, message)


def test_copies_link_groups(load, noise):
    noise.loc[199] = noise.loc[0]
    data = load(noise.assign(g=ROW // 50), group="g")
    assert_array_equal(data.groups, ROW // 50)
    assert_array_equal(data.clusters, ROW // 50 % 3)


@pytest.mark.parametrize("columns", [3, 6, 9])
def test_chance_explains_a_categorical_table(load, columns):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.choice(["p", "q", "r"], (300, columns))).assign(y=rng.integers(2, size=300))
    assert load(frame).clusters is None
    assert load(frame, duplicates="together").clusters.max() + 1 == len(
        frame.drop(columns="y").drop_duplicates()
    )


def test_chance_does_not_explain_a_doubled_categorical_table(load):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.choice(["p", "q", "r"], (300, 6))).assign(y=rng.integers(2, size=300))
    assert load(pd.concat([frame, frame])).clusters is not None


def test_test_rows_seen_in_training(load, refusal, noise):
    train, test = noise[:120].to_csv(index=False), noise[100:].to_csv(index=False)
    data = load(train, test=test)
    assert_array_equal(data.seen_test, range(120, 140))
    assert_array_equal(data.test, range(140, 220))
    assert codes(data) == ["seen_test"]
    assert len(load(train, test=test, duplicates="independent").test) == 100
    assert "none is unseen" in refusal(train, test=train)


def test_time_puts_the_test_rows_last(load, noise):
    day = ROW * 77 % N // 7
    data = load(noise.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")), time="day")
    assert names(data) == ["a", "b"]
    assert_array_equal(day[np.r_[data.pool, data.test]], np.sort(day))
    assert day[data.pool].max() < day[data.test].min()
    assert len(data.test) == 39  # The nearest whole days to a fifth.


def test_time_keeps_groups_whole(load, refusal, noise):
    data = load(noise.assign(t=ROW, g=ROW // 15), time="t", group="g")
    assert_array_equal(data.seen_test, range(160, 165))
    assert_array_equal(data.test, range(165, 200))
    assert "none is unseen" in refusal(noise.assign(t=ROW, g=ROW % 5), time="t", group="g")


def test_a_test_file_that_is_not_later(load, noise):
    frame = noise.assign(t=ROW)
    data = load(frame[::2].to_csv(index=False), test=frame[1::2].to_csv(index=False), time="t")
    assert codes(data) == ["time_overlap"]


@pytest.mark.parametrize(
    "leak",
    [
        lambda f: f.assign(leak=f.y * 10 + f.a),
        lambda f: f.assign(leak=np.where(f.y, "closed", "open")),
        lambda f: f.assign(leak=f.a.where(f.y == 1)),
        lambda f: f.assign(y=ROW % 10, leak=ROW % 10 * 1.5),
        lambda f: pd.concat([f, f + 1, f + 2]).assign(
            y=[f"class {i % 30}" for i in range(600)], leak=np.arange(600) % 30
        ),
        lambda f: f.assign(y=np.sin(ROW) ** 2, leak=np.sin(ROW)),
    ],
)
def test_give_aways(load, noise, leak):
    finding = load(leak(noise)).findings[0]
    assert (finding.code, finding.severity) == ("give_away", "warning")
    assert finding.text.startswith("'leak'")


def test_sorting_grouping_and_good_features_give_nothing_away(load, noise):
    assert codes(load(noise.assign(c=1).sort_values("y"))) == []
    assert codes(load(noise.assign(a=noise.a + 2 * noise.y))) == []
    people = noise.loc[np.repeat(ROW[:50], 40)].assign(g=np.repeat(ROW[:50], 40), b=np.arange(2000) % 40)
    assert codes(load(people, group="g")) == []


def visits(people=50, each=8, seed=0):
    """Each person has a level of their own in both features, and a label that has nothing to do with it."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    features = rng.normal(size=(people, 2))[person] + 0.1 * rng.normal(size=(len(person), 2))
    frame = pd.DataFrame(features, columns=["a", "b"]).assign(y=rng.integers(2, size=people)[person])
    return frame, person


@pytest.mark.parametrize(("people", "each"), [(50, 8), (100, 2), (30, 300), (20_000, 3)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_an_identifier_is_found_whatever_it_is_called(load, refusal, people, each, shuffled):
    frame, person = visits(people, each)
    frame = frame.assign(k=1000 + 7 * person).sample(frac=1, random_state=0)
    frame = frame if shuffled else frame.sort_index()
    assert "data.group='k'" in refusal(frame)
    assert "data.group='k'" in refusal(frame.assign(y=np.sin(frame.k**2) + frame.a / 10))
    assert names(load(frame, keep="k")) == ["a", "b", "k"]
    assert names(load(frame.assign(weight=frame.k * 37 % 9973), group="k")) == ["a", "b", "weight"]


def test_words_that_act_as_an_identifier(refusal):
    frame, person = visits()
    words = [f"{chr(97 + i % 26)}{'aeiou'[i % 5]}son" for i in person]
    assert "data.group='k'" in refusal(frame.assign(k=words))


@pytest.mark.parametrize("seed", range(5))
def test_measurements_are_no_identifiers(load, seed):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.integers(20, 90, (400, 100))).add_prefix("x")
    claims = np.where(rng.random(400) < 0.7, 0, rng.integers(1, 60, 400))
    targets = [
        rng.integers(2, size=400),
        rng.random(400) < 0.03,
        counts.x0 > 50,
        counts.x0**2 + rng.normal(size=400),
        rng.lognormal(0, 3, 400),
        (claims > 0) & (rng.random(400) < 0.5),
    ]
    for y in targets:
        assert len(load(counts.assign(claims=claims, y=y).sort_values("y")).columns) == 101
    areas = rng.integers(30, size=2000)
    homes = pd.DataFrame(
        {"area": [f"{chr(97 + i % 26)}{'aeiou'[i % 5]}ton" for i in areas], "a": rng.random(2000)}
    )
    assert names(load(homes.assign(y=rng.normal(size=30)[areas] + rng.normal(size=2000)))) == ["area", "a"]


def test_an_identifier_that_is_written_once_a_person(load, refusal):
    frame, person = visits()
    frame["PatientID"] = np.where(np.diff(person, prepend=-1), person + 1001, np.nan)
    assert "blank in 350 of 400 rows" in refusal(frame)
    assert names(load(frame, drop="PatientID")) == ["a", "b"]


def test_labels_that_predict_well_are_no_identifiers(load):
    rng = np.random.default_rng(0)
    level = rng.integers(40, size=1000)
    frame = pd.DataFrame(
        {"a": rng.normal(size=1000), "y": rng.normal(0, 3, 40)[level] + rng.normal(size=1000)}
    )
    assert "numbered_labels" in codes(load(frame.assign(district=98000 + level)))
    for name, values in (("year", 1980 + level), ("job", [f"{'x' * (1 + i)}er" for i in level])):
        data = load(frame.assign(**{name: values}))
        assert (names(data), "numbered_labels" in codes(data)) == (["a", name], False)


@pytest.mark.parametrize(
    ("name", "form"),
    [("product_code", "P{:03}"), ("week", "W{:02}"), ("fiscal_year", "FY20{:02}"), ("Diagnosis", "E{:02}")],
)
def test_codes_of_kinds_are_categories(load, noise, name, form):
    assert len(load(noise.assign(**{name: [form.format(i % 30) for i in ROW]})).columns[-1].levels) == 30


def test_a_few_subject_names_are_categories(load, noise):
    assert (
        names(load(noise.assign(**{"Subject Name": ["maths", "art", "latin", "physics"] * 50})))[-1]
        == "Subject Name"
    )


def test_a_counter_that_the_target_follows(load, refusal, noise):
    rising = noise.assign(y=ROW / 50 + noise.a)
    assert names(load(rising.assign(hours_studied=ROW + 20))) == ["a", "b", "hours_studied"]
    assert "data.keep='k' if it is a measurement" in refusal(rising.assign(k=ROW + 20))
    assert names(load(rising.assign(k=ROW + 20), keep="k")) == ["a", "b", "k"]
    for frame in (rising, noise):  # in a file that is sorted by the target, a row number gives it away
        assert names(load(frame.sort_values("y").assign(k=ROW))) == ["a", "b"]
