"""The extra draws on halves of a table, and the verdicts that a table cannot support."""

import numpy as np
import pandas as pd
import pytest

import errbar
from errbar.evaluation.design import in_passes
from errbar.evaluation.halves import add_halves
from errbar.runs.api import plan_of

STUDY = {"experiment": "compare", "data": {"target": "y"}, "models": ["logistic", "tree"], "report": False}


def table(rows, positives=None):
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) < (positives or rows // 2)
    return pd.DataFrame({"x": 4 * y + rng.normal(size=rows), "z": rng.normal(size=rows), "y": y})


def design_for(frame, *overrides):
    data = plan_of(STUDY, overrides, frame).data
    design = in_passes(data, 0, 0.1, None, None, "subsample")
    add_halves(design, data, 0)
    return data, design


@pytest.mark.parametrize(("rows", "most"), [(1000, 1), (5000, 0)])
def test_halves_keep_to_their_budget(rows, most):
    data, design = design_for(table(rows))
    trained = [len(draw.split.make(data).train) for draw in design.draws]
    assert 0.9 * most <= sum(trained[design.repeats :]) / sum(trained[: design.repeats]) <= most


def test_the_halves_of_a_pair_share_no_group():
    data, design = design_for(table(200).assign(site=np.arange(200) % 40), "data.group=site")
    halves = [design.draws[each.draws[0]].split.make(data) for each in design.passes if each.on_half]
    groups = [set(data.groups[np.append(split.train, split.test)]) for split in halves]
    assert len(groups) == 16
    assert all(a ^ b == set(range(40)) for a, b in zip(groups[::2], groups[1::2], strict=True))


@pytest.mark.parametrize("experiment", ["compare", "learning_curve"])
@pytest.mark.parametrize(
    ("frame", "overrides", "lacking"),
    [
        (table(200, 5), [], "5 rows of 'True'"),
        (table(120).assign(site=np.arange(120) % 6), ["data.group=site"], "6 groups"),
    ],
)
def test_a_handful_gives_no_verdict_however_clear_the_signal(experiment, frame, overrides, lacking):
    run = errbar.run(
        STUDY, [f"experiment={experiment}", "models=[logistic,baseline]", *overrides], data=frame
    )
    for answer in run.answers["answers"]:
        assert answer["answer"] == "unclear"
        assert f"{lacking} to test on are too few" in answer["text"]
