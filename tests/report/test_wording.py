import math
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errbar import Interval
from errbar.report.table_text import cells
from errbar.report.wording import amount, change, judge, listed, number, span

sizes = st.sampled_from([0.0, 3.56e-16]) | st.floats(-9, 9).map(lambda power: 10**power)
signed = st.builds(lambda size, sign: size * sign, sizes, st.sampled_from([-1, 1]))
intervals = st.builds(lambda x, below, above: Interval(x, x - below, x + above), signed, sizes, sizes)
many = settings(max_examples=300)


def numbers_in(text):
    return [
        float(each.replace(",", ""))
        for each in re.findall(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?(?![\d%])", text)
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.77549, "0.775"),
        (-0.00001, "-0.000010"),
        (54.321, "54.32"),
        (123456.7, "123,457"),
        (0, "0.000"),
        (3.56e-16, "0.000"),
        (-3.56e-16, "0.000"),
        (2e-8, "2.00e-08"),
    ],
)
def test_numbers_keep_their_size(value, text):
    assert number(value) == text


def test_a_count_has_no_decimals():
    assert [amount(each) for each in (463.0, 12000, 463.5, 1.0)] == ["463", "12,000", "463.5", "1.000"]


def test_an_intervals_ends_share_their_decimals():
    assert span(Interval(0.012, -0.0001, 0.02, 0.9), "AUC") == "0.012 AUC (90% interval 0.000 to 0.020)"
    assert span(Interval(0.9997, 0.9996, 0.9999)) == "0.9997 (95% interval 0.9996 to 0.9999)"
    assert span(Interval(0.5, -math.inf, math.inf)) == "0.500 (no interval)"


@many
@given(intervals)
def test_an_interval_reads_in_order_and_keeps_its_width(interval):
    text = span(interval)
    estimate, low, high = numbers_in(text)
    assert low <= estimate <= high
    assert not re.search(r"-0(\.0+)?[ )]|e-1[4-9]", text)
    if interval.high - interval.low > 2e-6:
        assert low < high


@many
@given(intervals)
def test_no_gain_or_loss_is_negative(interval):
    text = change(interval)
    assert " of -" not in text
    assert text.startswith("a loss") == (interval.estimate < -1e-13)


@many
@given(intervals, sizes, st.integers(1, 10**7))
def test_a_verdicts_sentence_agrees_with_it(gain, bar, size):
    verdict, text = judge(gain, bar, size, "rows")
    assert verdict == gain.verdict(bar)
    assert text.startswith(("That is", "That rules")) == (verdict != "unclear")
    if needed := re.search(r"about ([\d,]+) rows", text):
        assert size < numbers_in(needed[1])[0] <= 110 * size


def test_no_number_of_rows_tells_identical_models_apart():
    assert "about" not in judge(Interval(0.0, -0.02, 0.02), 0.01, 300, "rows")[1]


def test_a_small_difference_keeps_its_digits_among_large_ones():
    table = pd.DataFrame(
        {"difference": [0.2, 0.1, 0.0002], "low": [0.1, 0.05, 0.0001], "high": [0.3, 0.2, 0.0003]}
    )
    assert cells(table)[0] == ["0.200", "0.100", "0.300"]
    assert cells(table)[2] == ["0.00020", "0.00010", "0.00030"]


@many
@given(st.lists(intervals, min_size=1, max_size=5))
def test_a_table_hides_no_interval(rows):
    table = pd.DataFrame(
        [(each.estimate, each.low, each.high) for each in rows], columns=["gain", "low", "high"]
    )
    for interval, (_, low, high) in zip(rows, cells(table), strict=True):
        assert low != high or interval.high - interval.low < 2e-6


def test_lists():
    assert [listed("abcdefgh"[:n], 4) for n in (0, 1, 2, 4, 8)] == [
        "", "a", "a and b", "a, b, c and d", "a, b, c and 5 more",
    ]  # fmt: skip


def test_a_tiny_end_of_an_interval_is_written_like_the_others():
    text = span(Interval(1.4e-5, -6.3e-6, 3.5e-5))
    assert text == "0.000014 (95% interval -0.000006 to 0.000035)"
