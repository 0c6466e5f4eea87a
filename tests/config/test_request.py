import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from errbar import InputError
from errbar.config.overrides import changes_of, expand, parse_overrides, spell
from errbar.config.request import make_request
from errbar.config.study import load_study
from errbar.config.tree import nest
from errbar.config.yaml_text import dump_yaml
from errbar.runs.settle import given_models, usual_models


def config(study, *overrides, task="binary", rows=100):
    request = make_request(load_study(study), nest(changes_of(overrides)))
    usual = usual_models(request.config.experiment["name"], SimpleNamespace(task=task, pool=range(rows)))
    given = given_models(request.config.data) if request.config.data else {}
    return request.config.model_copy(update={"models": request.models.settle(usual, given)[0]})


def test_finished_predictions_are_the_models_unless_others_are_named():
    study = {"data": {"path": "a.csv", "target": "y", "predictions": ["old", "New.v2"]}}
    assert config(study).models == {"old": {"kind": "given"}, "New.v2": {"kind": "given"}}
    assert list(config(study, "models=[New.v2,tree]").models) == ["New.v2", "tree"]
    assert list(config(study | {"models": ["tree"]}).models) == ["old", "New.v2", "tree"]
    assert list(config(study | {"models": ["old"]}).models) == ["old"]


def test_exactly_the_named_models_run():
    assert config("higgs", "models=logistic").models == {"logistic": {"kind": "logistic", "C": math.inf}}
    models = config("higgs", "models=[linear_svm,forest]", "models.forest.max_depth=3").models
    assert models == {
        "linear_svm": {"kind": "linear_svm", "C": 0.1},
        "forest": {"kind": "forest", "max_depth": 3},
    }


def test_models_can_be_added_changed_and_removed():
    models = config("higgs", "~models.logistic", "models.linear_svm.kind=tree", "models.near.kind=knn").models
    assert models == {"linear_svm": {"kind": "tree"}, "near": {"kind": "knn"}}
    assert config("higgs", "~models.logistic.C").models["logistic"] == {"kind": "logistic"}


def test_fixing_a_parameter_takes_it_out_of_the_grid():
    study = {
        "experiment": "compare",
        "models": {"m": {"kind": "svm", "grid": {"C": [1, 2], "gamma": [1, 2]}}},
    }
    assert config(study, "models.m.C=5").models["m"] == {"kind": "svm", "grid": {"gamma": [1, 2]}, "C": 5}


def test_data_alone_gets_a_learning_curve():
    assert config(None, "data.path=a.csv", "data.target=y").experiment["name"] == "learning_curve"


def test_default_models_follow_the_task():
    study = {"experiment": "learning_curve", "data": "iris"}
    assert list(config(study).models) == ["logistic", "forest"]
    assert list(config(study, task="regression").models) == ["ridge", "forest"]
    assert list(config(study, rows=10**6).models) == ["logistic", "boosting"]


@pytest.mark.parametrize("overrides", [["data=iris"], ["data.path=mine.csv", "data.target=y"]])
def test_other_data_inherits_nothing(overrides):
    data = config("higgs", *overrides).data
    assert (data.missing, data.drop, data.positive, data.test_path) == ((), (), (), None)


def test_another_experiment_inherits_nothing_and_the_same_one_keeps_its_settings():
    assert config("higgs", "experiment=compare").experiment == config(None, "experiment=compare").experiment
    assert config("higgs", "experiment.repeats=7", "experiment=compare").experiment["repeats"] == 7
    assert config("higgs", "experiment=learning_curve").experiment["sampling"] == "bootstrap"


@pytest.mark.parametrize(
    ("text", "value"), [("inf", math.inf), (".inf", math.inf), ("None", None), ("null", None)]
)
def test_infinity_and_none_in_either_spelling(text, value):
    assert config("higgs", f"models.logistic.C={text}").models["logistic"]["C"] == value
    Path("s.yaml").write_text(f"experiment: compare\nmodels:\n  m: {{kind: svm, C: {text}}}")
    assert config("s.yaml").models["m"]["C"] == value


def test_a_number_in_quotes_is_a_number():
    study = {"experiment": "compare", "models": {"tree": {"max_depth": "3", "grid": {"ccp_alpha": ["1e-3"]}}}}
    assert config(study).models["tree"] == {"kind": "tree", "max_depth": 3, "grid": {"ccp_alpha": [0.001]}}


def test_a_study_from_python_may_hold_arrays_but_no_objects():
    study = {
        "experiment": "compare",
        "models": {"svm": {"tol": np.float32(0.5), "grid": {"C": np.logspace(0, 1, 2)}}},
    }
    assert dump_yaml(config(study).models) == dump_yaml(
        {"svm": {"kind": "svm", "tol": 0.5, "grid": {"C": [1.0, 10.0]}}}
    )
    with pytest.raises(InputError, match=r"models\.svm\.kernel"):
        config({"experiment": "compare", "models": {"svm": {"kernel": max}}})


def test_paths_start_from_the_file_or_the_working_folder(tmp_path):
    Path("sub").mkdir()
    Path("sub/s.yml").write_text("experiment: compare\ndata: {path: a.csv, target: y}")
    data = config("sub/s.yml", "data.test_path=b.csv").data
    assert (data.path, data.test_path) == (str(tmp_path / "sub/a.csv"), str(tmp_path / "b.csv"))


def test_letter_case_of_keys_and_words_does_not_matter():
    loud = {
        "Experiment": {"Name": "Compare"},
        "DATA": "Iris",
        "Models": ["Tree"],
        "Preprocess": {"Scale": "MinMax"},
    }
    quiet = {"experiment": "compare", "data": "iris", "models": ["tree"], "preprocess": {"scale": "minmax"}}
    assert config(loud) == config(quiet)


def test_references_are_resolved_but_not_in_column_names(monkeypatch):
    monkeypatch.setenv("TABLES", "/tables")
    study = {
        "experiment": "compare",
        "data": {"path": "${oc.env:TABLES}/a.csv", "target": "${seed}"},
        "models": {"tree": {"random_state": "${seed}"}},
    }
    settled = config(study, "seed=4")
    assert (settled.data.path, settled.data.target) == ("/tables/a.csv", "${seed}")
    assert settled.models["tree"]["random_state"] == 4


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("data.target=subject#", "subject#"),
        ("data.positive=>50K", ">50K"),
        ("data.drop=[Jitter(%), a b]", ["Jitter(%)", "a b"]),
        ("data.separator=,", ","),
        ("data.target=-1", -1),
        ("experiment.function=2*sin(1.5*x)", "2*sin(1.5*x)"),
        ("data.path=é, a=[b] ('#&~).csv", "é, a=[b] ('#&~).csv"),
        ("data.path=2024", "2024"),
    ],
)
def test_text_needs_no_quotes(override, value):
    assert list(changes_of([override]).values()) == [value]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_any_text_survives_hydras_grammar(text):
    assert changes_of([f"data.target={spell(text)}"]) == {"data.target": text}


def test_sweeps_expand_in_hydras_order():
    jobs = expand(parse_overrides(["seed=range(2)", "data.path=a b.csv,é.csv", "models=[a,b]"], sweep=True))
    assert [(job["seed"], job["data.path"]) for job in jobs] == [
        (0, "a b.csv"),
        (0, "é.csv"),
        (1, "a b.csv"),
        (1, "é.csv"),
    ]


@pytest.mark.parametrize("overrides", [["seed=range(100000000)"], ["seed=range(200)", "level=range(200)"]])
def test_a_huge_sweep_is_refused(overrides):
    with pytest.raises(InputError, match="10,000"):
        expand(parse_overrides(overrides, sweep=True))
