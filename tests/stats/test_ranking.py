import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from errbar.stats.metrics.ranking import auc, auc_influence

values = st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 1e-40, 2.0]) | st.floats(allow_nan=False, width=32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(st.lists(values, min_size=1, max_size=20), st.lists(values, min_size=1, max_size=20))
def test_auc_and_its_influence_equal_a_count_of_all_pairs(dtype, above, below):
    rank, positive = np.array(above + below, dtype), np.arange(len(above + below)) < len(above)
    wins = (rank[positive, None] > rank[~positive]) + (rank[positive, None] == rank[~positive]) / 2
    assert auc(positive, rank) == pytest.approx(wins.mean(), abs=1e-12)
    by_class = [
        (wins.mean(axis=1) - wins.mean()) / len(above),
        (wins.mean(axis=0) - wins.mean()) / len(below),
    ]
    np.testing.assert_allclose(auc_influence(positive, rank), np.concatenate(by_class) * len(rank), atol=1e-9)
