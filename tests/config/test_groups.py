"""A team's own config groups, and studies that build on others."""

import math
import subprocess
import sys
from pathlib import Path

import hydra
import pytest
import yaml
from made_up import customers

import errbar
from errbar import InputError
from errbar.config.defaults_list import VERSION_BASE
from errbar.config.jobs import Jobs
from errbar.config.overrides import parse_overrides
from errbar.config.request import make_request
from errbar.runs.verify import table_differences

TEAM = {
    "conf/data/churn.yaml": "# Our customers\npath: ../../tables/t.csv\ntarget: y\npositive: No",
    "conf/data/Churn-EU.yml": "defaults: [churn]\ndrop: [age]",
    "conf/data/flowers.yaml": "name: iris\ntest_size: 0.5",
    "conf/models/stump.yaml": "kind: tree\nmax_depth: 1",
    "conf/models/pair.yaml": "weak: {kind: logistic, C: 0.01}\nknn:",
    "conf/experiment/quick.yaml": "name: learning_curve\nsizes: [40, 80]\nrepeats: 2\nforecast: []",
    "conf/study/base.yaml": (
        "defaults:\n- data: churn\n- experiment: quick\n- models: [stump, logistic]\nseed: 3"
    ),
    "conf/study/child.yaml": "defaults: [base, _self_]\nmodels: {logistic: {C: 5}}\nreport: false\nn_jobs: 1",
}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


@pytest.fixture(autouse=True)
def team():
    write(TEAM)
    Path("tables").mkdir()
    customers(150).to_csv("tables/t.csv", index=False)


def config(study, *overrides):
    job = Jobs(parse_overrides(overrides), study).first()
    request = make_request(job.study, job.changes)
    return request.config.model_copy(update={"models": request.models.settle()[0]})


def ours(*overrides):
    return config(None, "--config-dir", "conf", *overrides)


def test_groups_by_name_keep_their_text_and_their_paths(tmp_path):
    found = ours("data=churn", "experiment=quick", "models=[stump,pair]", "experiment.repeats=7")
    assert (found.data.path, found.data.positive) == (str(tmp_path / "tables/t.csv"), ("No",))
    assert [found.experiment[key] for key in ("name", "sizes", "repeats")] == ["learning_curve", [40, 80], 7]
    assert found.models == {
        "stump": {"kind": "tree", "max_depth": 1},
        "weak": {"kind": "logistic", "C": 0.01},
        "knn": {"kind": "knn"},
    }


def test_a_data_file_may_build_on_another_or_on_a_packaged_set(tmp_path):
    data = ours("data=churn-eu").data
    assert (data.path, data.drop) == (str(tmp_path / "tables/t.csv"), ("age",))
    assert (ours("data=flowers").data.name, ours("data=flowers").data.test_size) == ("iris", 0.5)
    assert ours("data=churn", "data.path=new.csv").data.target == "y"


def test_a_users_file_wins_over_a_packaged_one_and_may_build_on_it():
    write(
        {
            "conf/models/forest.yaml": "n_estimators: 7",
            "conf/experiment/compare.yaml": "repeats: 3",
            "conf/study/demo.yaml": "defaults: [demo]\nseed: 9",
        }
    )
    found = ours("study=demo", "experiment=compare", "models=[forest,linear_svm]")
    assert (found.seed, found.data.name, found.experiment["repeats"]) == (9, "breast_cancer", 3)
    assert (found.models["forest"]["n_estimators"], found.models["linear_svm"]["C"]) == (7, 0.1)


@pytest.mark.parametrize(
    "words",
    [
        ["--config-dir=conf", "study=child"],
        ["-cd", "conf", "-cn", "child"],
        ["--config-dir", "conf", "--config-name", "study/child.yaml"],
        ["hydra.searchpath=[file://conf]", "+study=child"],
        ["--config-dir", "conf/study", "--config-name", "child"],
        ["study=conf/study/child.yaml"],
    ],
)
def test_every_way_to_name_a_study_gives_the_same_config(words):
    found = config(None, *words)
    assert found == config("conf/study/child.yaml")
    assert (found.seed, found.experiment["repeats"]) == (3, 2)
    assert found.models == {
        "stump": {"kind": "tree", "max_depth": 1},
        "logistic": {"kind": "logistic", "C": 5},
    }


def test_each_path_follows_the_file_that_names_it(tmp_path):
    write(
        {
            "é, (a)/base.yml": "data: {path: a.csv, target: y}\noutput_dir: out",
            "mine/s.yaml": "defaults: ['../é, (a)/base']\ndata: {test_path: b.csv}",
        }
    )
    found = config("mine/s.yaml")
    assert found.data.path == str(tmp_path / "é, (a)/a.csv")
    assert found.data.test_path == str(tmp_path / "mine/b.csv")
    assert found.output_dir == str(tmp_path / "é, (a)/out")


@pytest.mark.parametrize("entry", ["higgs", "/study/higgs", {"study": "higgs"}, {"/study@_global_": "higgs"}])
def test_what_a_study_replaces_leaves_nothing_behind(entry):
    base = {"defaults": ["errbar", entry]}
    assert config(base) == config("higgs")
    assert config(base | {"models": ["logistic"]}).models == {"logistic": {"kind": "logistic", "C": math.inf}}
    assert config(base | {"models": {"linear_svm": {"kind": "tree"}}}).models["linear_svm"] == {
        "kind": "tree"
    }
    assert config(base | {"data": {"path": "t.csv", "target": "y"}}).data.missing == ()
    assert "sampling" not in config(base | {"experiment": "compare"}).experiment
    assert config(base | {"metric": None}).metric is None


@pytest.mark.parametrize(
    "entries",
    [
        ["a", "b"],
        ["b", "a", "_self_"],
        ["_self_", "a"],
        ["b", {"override preprocess": "raw"}, "_self_"],
        ["a", {"optional preprocess": "absent"}],
        ["a", {"preprocess": None}],
        [{"tuning": "loose"}, "a"],
        ["a", {"tuning": "loose"}],
    ],
)
def test_plain_settings_come_out_as_hydra_composes_them(entries, tmp_path):
    write(
        {
            "h/a.yaml": "seed: 1\nlevel: 0.8",
            "h/b.yaml": "defaults: [{preprocess: robust}, _self_]\nseed: 2\nn_jobs: 2",
            "h/preprocess/robust.yaml": "impute: median",
            "h/preprocess/raw.yaml": "scale: none",
            "h/tuning/loose.yaml": "# @package _global_\nlevel: 0.6",
            "h/top.yaml": yaml.safe_dump(
                {"defaults": entries + ["_self_"] * ("_self_" not in entries), "data": "iris", "seed": 5}
            ),
        }
    )
    with hydra.initialize_config_dir(str(tmp_path / "h"), **VERSION_BASE):
        expected = dict(hydra.compose("top"))
        found = config("h/top.yaml")  # inside another Hydra application, which it leaves working
        assert hydra.compose("a").seed == 1
    assert found == config({key: dict(v) if key == "preprocess" else v for key, v in expected.items()})


def test_a_choice_can_be_overridden_and_a_model_labelled():
    entries = ["base", "override data: iris", "models@models.Tiny: stump", "override models: knn"]
    write({"conf/top.yaml": "\n- ".join(["defaults:", *entries])})
    found = config("conf/top.yaml")
    assert (found.data.name, found.data.positive, list(found.models)) == ("iris", (), ["knn", "Tiny"])


def test_a_base_brings_its_own_groups_and_applies_once():
    write(
        {
            "mine/a.yaml": "defaults: [../conf/study/base]\nseed: 7",
            "mine/b.yaml": "defaults: [../conf/study/base]\nlevel: 0.9",
            "mine/both.yaml": "defaults: [a, b]",
        }
    )
    found = config("mine/both.yaml", "data=flowers")
    assert (found.seed, found.level, found.data.name) == (7, 0.9, "iris")


def test_an_entry_adds_models_and_an_override_replaces_them():
    assert list(config({"defaults": ["demo", {"models": "knn"}]}).models) == ["logistic", "linear_svm", "knn"]
    assert list(config({"defaults": ["demo", {"override models": "knn"}]}).models) == ["knn"]


def test_a_data_file_that_names_no_table_adds_to_the_one_before():
    write({"conf/data/ageless.yaml": "drop: [age]", "conf/top.yaml": "defaults:\n- data: [churn, ageless]"})
    assert config("conf/top.yaml").data == ours("data=churn-eu").data


def test_a_global_file_sets_any_key_from_the_command_line():
    write(
        {
            "conf/experiment/smoke.yaml": "# @package _global_\ndefaults:\n- override /data: iris\nseed: 8",
            "conf/preprocess/robust.yaml": "impute: median",
        }
    )
    found = ours("study=base", "+experiment=smoke", "preprocess=robust", "preprocess.scale=minmax")
    assert (found.data.name, found.seed, found.experiment["repeats"]) == ("iris", 8, 2)
    assert (found.preprocess.impute, found.preprocess.scale) == ("median", "minmax")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [bsae]", "Did you mean 'base'?"),
        ("defaults:\n- data: chrun", "Did you mean 'churn'?"),
        ("defaults:\n- data:\N{NO-BREAK SPACE}churn", "no-break space"),
        ("```yaml\ndefaults: [base]\n```", "Delete the lines of ```"),
        ("defaults: [other]", "builds on itself"),
        ("defaults: [_self_, base, _self_]", "Duplicate _self_"),
        ("defaults:\n- data: churn\n  models: stump", "'group: name'"),
        ("defaults:\n- models: ${data}", "without ${"),
        ("defaults: [typo]", "typo.yaml, sead: there is no such setting"),
        ("defaults: [base]\ndata:\n  target: ???", "data.target: the study leaves this open"),
        ("defaults: [base]\nhydra: {run: {dir: x}}", "output_dir"),
    ],
)
def test_a_faulty_list_gets_one_message(text, message):
    write({"conf/top.yaml": text, "conf/other.yaml": "defaults: [top]", "conf/typo.yaml": "sead: 1"})
    with pytest.raises(InputError) as refusal:
        config("conf/top.yaml")
    assert message in str(refusal.value)
    assert "errbar_" not in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_run_needs_the_groups_no_more_and_its_config_brings_in_no_file(cli):
    run = errbar.run("child", config_dir="conf")
    Path("conf").rename("gone")
    assert errbar.rerun(run).differences == []
    other = errbar.rerun(run, ["--config-dir", "gone", "data=churn-eu"])
    assert other.record["parent"]["changed"] == ["data.drop"]
    saved = run.path / "config.yaml"
    text = saved.read_text()
    for added in ("defaults: [demo]", "hydra: {callbacks: {}}"):
        saved.write_text(f"{text}{added}\n")
        assert cli("check", saved).status == 2


def test_list_and_check_know_the_groups(cli):
    listed = cli("list", "--config-dir", "conf").out
    assert {"churn", "churn-eu", "stump", "quick", "child", "demo"} <= set(listed.split())
    assert "Our customers (conf/data/churn.yaml)" in listed
    assert "with stump, logistic" in cli("check", "--config-dir", "conf", "study=child").out
    assert "--config-dir" in cli("check", "data=churn").err


def test_a_sweep_and_a_launcher_of_the_teams_give_the_tables_of_single_runs(cli):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    write({"conf/hydra/launcher/two.yaml": "defaults: [joblib]\nn_jobs: 2"})
    write({"conf/far.yaml": "defaults:\n- study: child\n- override hydra/launcher: two\noutput_dir: ../far"})
    small = ["experiment.sizes=[40]", "models=[logistic,pair]"]
    assert cli("-m", "--config-dir", "conf", "study=child", "data=churn,flowers", *small).status == 0
    here = errbar.load(next(Path("outputs").glob("2*/*")))
    single = errbar.run("conf/study/child.yaml", ["data=flowers", *small])
    assert table_differences(single.folder, here.jobs[1].folder) == []
    words = ["-m", "-cd", "conf", "-cn", "far", "data=churn,flowers", *small]
    done = subprocess.run([sys.executable, "-m", "errbar", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    far = errbar.load(next(Path("far").glob("2*/*")))
    assert "JoblibLauncher" in (far.path / "multirun.yaml").read_text()
    assert table_differences(here.folder, far.folder) == []
