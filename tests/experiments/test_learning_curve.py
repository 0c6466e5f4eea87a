import numpy as np
import pandas as pd
import pytest
from made_up import QUICK, customers

import errbar

# Two published plots of the Higgs study, at 50, 200, 500, 1000 and 2000 rows.
PUBLISHED = {
    "logistic": [(0.643, 0.683), (0.748, 0.748), (0.764, 0.765), (0.769, 0.768), (0.772, 0.771)],
    "linear_svm": [(0.673, 0.685), (0.700, 0.727), (0.725, 0.736), (0.730, 0.746), (0.740, 0.752)],
}


def curve(frame, *overrides):
    study = {"experiment": "learning_curve", "data": {"target": "y"}, "report": False, "n_jobs": 1}
    return errbar.run(study, overrides, data=frame)


def test_higgs_matches_the_published_curves(real_data):
    real_data("boson_testing_cut.csv")
    means = (
        errbar.run("higgs", ["report=false", "experiment.forecast=[]"])
        .tables["curve"]
        .set_index(["model", "size"])["mean"]
    )
    for model, points in PUBLISHED.items():
        for size, published in zip([50, 200, 500, 1000, 2000], points, strict=True):
            tolerance = 0.01 if model == "logistic" and size >= 200 else 0.03
            assert np.abs(means[model, size] - np.array(published)).max() < tolerance


def test_the_curve_summarises_the_draws_and_counts_failures():
    run = curve(customers(), "models=logistic", "experiment.sizes=[3,100]", "experiment.forecast=[]")
    scores, table = run.tables["draws"].groupby("size")["score"], run.tables["curve"].set_index("size")
    # Folds of equal size and make-up have equally many pairs, up to one row.
    assert table["mean"][100] == pytest.approx(scores.mean()[100], abs=1e-3)
    np.testing.assert_allclose(table["sd"], scores.std(ddof=0))
    assert list(table["failed"]) == list(20 - scores.count())
    assert table["failed"][3] > 0
    assert "only one class" in next(
        each["text"] for each in run.answers["findings"] if each["code"] == "failed_draws"
    )


def test_more_repeats_keep_earlier_draws_and_do_not_close_the_interval():
    few, many = (curve(customers(), "models=logistic", *QUICK, f"experiment.repeats={n}") for n in (25, 400))
    kept = many.tables["draws"].query("repeat < 25").reset_index(drop=True)
    pd.testing.assert_frame_equal(few.tables["draws"], kept, check_exact=True)
    widths = [(run.tables["curve"]["high"] - run.tables["curve"]["low"]).iloc[-1] for run in (few, many)]
    assert widths[1] > widths[0] / 2  # a plain standard error would be a quarter


def test_a_steep_curve_says_yes_and_a_flat_one_no():
    X = np.random.default_rng(0).uniform(-1, 1, size=(4000, 3))
    # Without noise, the nearest neighbours' error in three dimensions falls by a fifth at every doubling.
    smooth = pd.DataFrame(X[:600]).add_prefix("x").assign(y=X[:600].sum(axis=1))
    noisy = pd.DataFrame({"x": X[:, 0], "y": (X[:, 0] + X[:, 1] > 0).astype(int)})
    runs = [
        curve(smooth, "models=knn", "experiment.target_score=0.1"),
        curve(noisy, "models=logistic", "experiment.target_score=0.95"),
    ]
    steep, flat = (run.answers["answers"][0] for run in runs)
    assert (steep["answer"], flat["answer"]) == ("yes", "no")
    assert "would take about" in steep["text"] and "beyond" in flat["text"]
    forecast = runs[0].tables["forecast"]
    assert list(forecast["size"]) == [1200, 2400]
    assert (forecast["low"] < forecast["estimate"]).all() and (forecast["estimate"] < forecast["high"]).all()


def test_the_forecast_never_rests_on_bootstrap_draws():
    plain, resampled = (
        curve(customers(), "models=logistic", f"experiment.sampling={how}")
        for how in ("subsample", "bootstrap")
    )
    whole = plain.tables["curve"]["mean"].iloc[-1]  # every training row, once
    assert resampled.tables["forecast_curve"]["mean"].iloc[-1] == pytest.approx(whole, abs=1e-12)
    assert resampled.tables["curve"]["mean"].iloc[-1] != pytest.approx(whole, abs=1e-6)
    assert "bootstrap samples" in resampled.answers["method"]


def test_sizes_count_groups():
    frame = customers(300).assign(family=np.arange(300) // 5)
    run = curve(frame, "models=logistic", "data.group=family")
    table = run.tables["curve"]
    assert table["size"].max() == 48
    assert list(table["rows"]) == list(5 * table["size"])
    assert "groups" in run.answers["answers"][0]["text"]


@pytest.mark.parametrize("repeated", ["rows", "groups", "bootstrap"])
def test_noise_scores_at_chance(repeated):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    overrides = [
        "models=[knn,tree,forest]",
        "models.forest.n_estimators=10",
        "experiment.forecast=[]",
        "experiment.sizes=200",
    ]
    if repeated == "bootstrap":
        overrides += ["experiment.sampling=bootstrap", "models.knn.grid.n_neighbors=[1,15]"]
    else:
        frame = frame.loc[frame.index.repeat(4)]
    if repeated == "groups":
        frame = frame.assign(person=frame.index, x0=frame["x0"] + rng.normal(0, 0.01, 1200))
        overrides.append("data.group=person")
    table = curve(frame, *overrides).tables["curve"]
    assert (table["mean"] - 0.5).abs().max() < 0.1  # three standard errors; a leak gives 0.65 to 1


def test_a_forest_on_parkinsons_is_scored_on_unseen_patients(real_data):
    data = {
        "path": real_data("parkinsons_updrs.data"),
        "target": "total_UPDRS",
        "drop": "motor_UPDRS",
        "group": "subject#",
    }
    study = {
        "experiment": "learning_curve",
        "data": data,
        "models": {"forest": {"n_estimators": 5}},
        "metric": "r2",
    }
    run = errbar.run(study, [*QUICK, "experiment.sizes=33", "report=false"])
    assert run.tables["curve"]["mean"][0] < 0.3  # a row split gives above 0.95


def test_test_rows_that_training_holds_are_shown_apart():
    frame = customers(400)
    frame[:300].to_csv("train.csv", index=False)
    frame[200:].to_csv("test.csv", index=False)
    data = {"path": "train.csv", "test_path": "test.csv", "target": "y"}
    run = errbar.run(
        {"experiment": "learning_curve", "data": data},
        [*QUICK, "experiment.sizes=300", "models=tree", "report=false"],
    )
    (row,) = run.tables["curve"].itertuples()
    assert row.mean_with_seen > row.mean + 0.1
    assert "score_with_seen" in [each["code"] for each in run.answers["findings"]]
