"""Numbers that stand for missing."""

import numpy as np
import pandas as pd
import pytest

from errbar.data.codes import spikes

N = 400
RNG = np.random.default_rng(0)
NOISE, GAP = RNG.normal(size=(3, N)), RNG.random(N) < 0.15
FRAME = pd.DataFrame({"a": NOISE[0], "y": NOISE[0] + NOISE[1]})
AGE, SCALE = np.round(50 + 12 * NOISE[2]), RNG.integers(1, 6, N) * 1.0


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (NOISE[2], [-200]),
        (NOISE[2], [777]),
        (NOISE[2], [-99.9]),
        (NOISE[2], [-999, 999]),
        (AGE, [-1]),
        (AGE, [-9, -8]),
        (SCALE, [97, 98, 99]),
        (np.exp(6 + NOISE[2]), [-200]),
        (1000 + 10 * NOISE[2], [0]),
    ],
)
def test_a_code_is_found_whatever_its_number(load, values, codes):
    frame = FRAME.assign(b=np.where(GAP, np.resize(codes, N), values))
    assert spikes(frame.b.to_numpy()) == codes
    [finding] = load(frame).findings
    assert (finding.code, finding.severity) == ("sentinel", "warning")
    assert f"data.missing=[{','.join(map(str, codes))}]" in finding.text
    assert np.isnan(load(frame, missing=codes).X[:, 1]).sum() == GAP.sum()
    assert load(frame, missing=codes).findings == load(frame, keep="b").findings == ()


@pytest.mark.parametrize(
    "values",
    [
        np.where(GAP, 0, np.exp(9 + NOISE[2])),
        np.where(GAP, 0, 100 + 15 * NOISE[2]),
        np.minimum(AGE, 60),
        np.exp(3 * NOISE[2]).round(),
        SCALE - 2,
        10**SCALE,
        np.array([5, 10, 20, 50, 100, 500.0])[np.arange(N) % 6],
        GAP * 1000.0,
        np.r_[NOISE[2], 1e6],
    ],
)
def test_true_values_are_no_codes(values):
    assert spikes(values) == []


@pytest.mark.parametrize("y", [FRAME.y, SCALE])
def test_a_code_in_the_target_stops_the_run(load, refusal, y):
    frame = FRAME.assign(y=np.where(GAP, -200, y))
    message = refusal(frame, missing="x")
    assert all(cure in message for cure in ("data.missing=['x',-200]", "data.keep='y'"))
    assert len(load(frame, missing=["x", -200]).pool) == N - GAP.sum()
    assert len(load(frame, keep="y").pool) == N


def test_a_code_that_is_a_value_elsewhere_is_not_advised_for_all(load):
    data = load(FRAME.assign(age=np.where(GAP, -1, AGE), change=SCALE - 3))
    assert "ordinary value in 'change'" in data.findings[0].text
    assert data.advice is None
