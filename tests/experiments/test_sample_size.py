import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from made_up import run_in_memory
from scipy import stats

import errbar


def result(*overrides):
    return run_in_memory("accuracy_gap", [f"experiment.{each}" for each in overrides])


def test_the_rows_needed_to_tell_85_from_93_percent():
    run = errbar.run("accuracy_gap", ["experiment.disagreement=[0.08,0.12,0.22]", "report=false"])
    sizes = run.tables["sizes"]
    assert sizes["method"].tolist() == ["no_overlap", "unpaired", "paired", "paired", "paired"]
    assert sizes["n"].tolist() == [225, 239, 96, 145, 268]
    assert sizes["power"].tolist() == pytest.approx([0.5, 0.8, 0.8, 0.8, 0.8], abs=0.003)


def test_without_a_disagreement_the_answer_gives_the_range():
    assert "96 to 268" in result().answers[0].text


def test_the_published_wald_intervals():
    table = result().tables["intervals"].query("method == 'wald'").set_index(["accuracy", "n"])
    published = {
        (0.85, 30): (0.722224, 0.977776),
        (0.93, 30): (0.838697, 1),
        (0.85, 50): (0.751025, 0.948975),
        (0.93, 50): (0.859277, 1),
    }
    for key, ends in published.items():
        assert tuple(table.loc[key, ["low", "high"]]) == pytest.approx(ends, abs=5e-7)


@pytest.mark.parametrize("method", ["wilson", "exact"])
def test_intervals_equal_scipys(method):
    table = result("accuracy_a=0.8", "accuracy_b=1", "n=30").tables["intervals"]
    for row in table[table["method"] == method].itertuples():
        expected = stats.binomtest(round(row.accuracy * 30), 30).proportion_ci(0.95, method)
        assert (row.low, row.high) == pytest.approx(tuple(expected), abs=1e-9)


def test_simulated_test_sets_find_the_gap_as_often_as_promised():
    sizes = result("disagreement=0.22").tables["sizes"].set_index("method")
    rng, z, found = np.random.default_rng(0), stats.norm.ppf(0.975), {}
    a, b = rng.binomial(n := sizes.n["no_overlap"], [0.85, 0.93], (40_000, 2)).T / n
    found["no_overlap"] = a + z * np.sqrt(a * (1 - a) / n) < b - z * np.sqrt(b * (1 - b) / n)
    a, b = rng.binomial(n := sizes.n["unpaired"], [0.85, 0.93], (40_000, 2)).T / n
    found["unpaired"] = b - a > z * np.sqrt((a + b) * (1 - (a + b) / 2) / n)
    only_a, only_b, _ = rng.multinomial(sizes.n["paired"], [0.07, 0.15, 0.78], 40_000).T
    found["paired"] = only_b - only_a > z * np.sqrt(only_a + only_b)
    for method, hits in found.items():
        assert hits.mean() == pytest.approx(sizes.power[method], abs=0.02)


@given(st.integers(0, 100), st.integers(0, 100), st.sampled_from([0.6, 0.8, 0.99]))
def test_each_size_is_the_first_on_a_rising_curve_with_enough_power(a, b, power):
    assume(a != b)
    tables = result(f"accuracy_a={a / 100}", f"accuracy_b={b / 100}", f"power={power}").tables
    swapped = result(f"accuracy_a={b / 100}", f"accuracy_b={a / 100}", f"power={power}").tables
    assert tables["sizes"]["n"].tolist() == swapped["sizes"]["n"].tolist()
    for method, n in tables["sizes"].set_index("method")["n"].drop("no_overlap").items():
        curve = tables["power"][tables["power"]["method"] == method]
        assert curve["power"].is_monotonic_increasing
        assert curve.loc[curve["power"] >= power, "n"].min() == n


def test_sizes_that_rest_on_a_handful_of_errors_are_called_rough():
    assert not result().findings
    assert [each.code for each in result("accuracy_b=1").findings] == ["rough_size"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("accuracy_b=0.85", "equal to accuracy_a"),
        ("accuracy_a=85", "0.85 for 85%"),
        ("disagreement=0.05", "between 0.08 and 0.22"),
        ("disagreement=0.3", "between 0.08 and 0.22"),
        ("power=1", "experiment.power"),
        ("n=0", "experiment.n"),
    ],
)
def test_refusals(override, message):
    with pytest.raises(errbar.InputError, match=message):
        result(override)


def test_figures_of_the_widest_possible_gap():
    run = errbar.run("accuracy_gap", ["experiment.accuracy_a=0", "experiment.accuracy_b=1"])
    assert {file.stem for file in run.path.glob("figures/*.png")} == {"power", "intervals"}
