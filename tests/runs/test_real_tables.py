"""Each public table, from its path and target alone."""

import pytest

import errbar

SMALL = [
    "experiment.sizes=[30,200]",
    "experiment.repeats=2",
    "experiment.forecast=[]",
    "report=false",
    "n_jobs=1",
]


@pytest.mark.parametrize(
    ("file", "target", "test_file", "task", "positive"),
    [
        ("Telco-Customer-Churn.csv", "Churn", None, "binary", "Yes"),
        ("adult.data", -1, "adult.test", "binary", ">50K"),
        ("boson_training_cut_2000.csv", "Label", None, "binary", "s"),
        ("wine_course_train.csv", "label", None, "binary", "1"),
        ("winequality-red.csv", "quality", None, "multiclass", None),
    ],
)
def test_a_learning_curve(real_data, file, target, test_file, task, positive):
    data = {"path": real_data(file), "target": target, "test_path": test_file and real_data(test_file)}
    run = errbar.run({"data": data}, SMALL)
    facts = run.answers["facts"]
    assert (facts["task"], facts["positive"]) == (task, positive)
    assert (run.tables["curve"].query("size == 200")["mean"] > facts["baseline"]).all()


def test_parkinsons_asks_for_its_group(real_data, cli):
    done = cli(f"data.path={real_data('parkinsons_updrs.data')}", "data.target=total_UPDRS")
    assert (done.status, "data.group='subject#'" in done.err) == (2, True)


@pytest.mark.parametrize(
    "overrides",
    [
        ["experiment=bias_variance", "experiment.repeats=4", "models=logistic"],
        ["experiment=self_training", "experiment.rounds=2", "models=logistic"],
        ["experiment=pca"],
        ["experiment=oob_search", "models={m:{kind:subspace_forest,n_estimators:10,grid:{max_depth:[3,6]}}}"],
        ["experiment=grid_search", "models={tree:{grid:{max_depth:[3,6]}}}"],
        ["experiment=compare", "experiment.repeats=5", "models=[logistic,tree]"],
    ],
    ids=lambda overrides: overrides[0],
)
def test_every_experiment_answers_on_telco(real_data, overrides):
    data = {"path": real_data("Telco-Customer-Churn.csv"), "target": "Churn"}
    run = errbar.run({"data": data}, [*overrides, "n_jobs=1", "report=false"])
    assert run.answers["answers"]
    assert all(each["value"] is not None for each in run.answers["headlines"])
