"""What a sweep says that it found."""

import io
import itertools
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from made_up import QUICK, customers
from pages import Page, swept
from scipy import stats

from errbar import Answer, Headline, Result
from errbar.report.sweep_figures import sweep_figures
from errbar.runs import reporting
from errbar.runs.conclusions import conclude
from errbar.runs.conclusions.jobs import Finished

COMPARE = ["experiment=compare", "data.target=y", "experiment.repeats=10"]
CONFIG = {
    "experiment": {"name": "compare"},
    "data": {},
    "metric": "roc_auc",
    "level": 0.95,
    "min_effect": 0.01,
}


def jobs_with(rows, reach=0.004, minimise=False):
    """Made-up jobs, from each one's swept values, its score and perhaps its answers."""
    return [
        Finished(
            number,
            values,
            Result(
                "?",
                answers,
                {},
                "",
                [Headline("m", "AUC", x, x - reach, x + reach)],
                facts={"minimise": minimise},
            ),
            CONFIG,
        )
        for number, (values, x, *answers) in enumerate(rows)
    ]


def verdicts(result):
    return dict(zip(result.tables["effects"]["setting"], result.tables["effects"]["matters"], strict=True))


def test_the_first_sentence_names_the_one_setting_that_matters(cli):
    customers(600).to_csv("t.csv", index=False)
    keys = ["models.logistic.C=1,2", "models.knn.n_neighbors=1,25", "preprocess.impute=mean,median"]
    run = swept(cli, *COMPARE, "data.path=t.csv", "models=[logistic,knn]", *keys)
    first, _, rest = run.answers["decision"].partition(". ")
    assert first.startswith("knn's n_neighbors mattered: AUC is 0.") and first.endswith(
        "higher at 25 than at 1"
    )
    assert "logistic's C" in rest and "impute" in rest
    effect = run.tables["effects"].set_index("setting").loc["models.knn.n_neighbors"]
    means = run.tables["sweep"].query("model == 'knn'").groupby("models.knn.n_neighbors")["value"].mean()
    assert effect["paired"] and effect["effect"] == pytest.approx(means[25] - means[1])
    best = run.tables["best"].iloc[0]
    assert best["low"] < best["score"] <= best["uncorrected"] == run.tables["sweep"]["value"].max()

    page = Page(run.path / "report.html")
    assert len(page.figures) == 1 + len(keys) + sum(
        len(list(job.path.glob("figures/*.svg"))) for job in run.jobs
    )
    assert all(job.result.method in page.text and (job.path / "figures").exists() for job in run.jobs)
    assert page.downloads["job7_scores.csv"] == (run.path / "7/tables/scores.csv").read_bytes()
    assert page.text.count("n_neighbors: 25") == 4


@pytest.mark.parametrize(("minimise", "best"), [(False, "2"), (True, "1")])
def test_the_best_follows_the_metrics_direction(minimise, best):
    rows = [({"models.m.a": a, "models.m.b": b}, 0.5 + a / 10 + b / 1e4) for a in (1, 2) for b in (1, 2)]
    found = conclude(jobs_with(rows, minimise=minimise))
    assert verdicts(found) == {"models.m.a": "yes", "models.m.b": "no"}
    assert f"The best is m at a {best} and b {best}," in found.decision


def test_the_winner_is_judged_against_its_rival_at_its_best():
    def job(number, a, b):
        headlines = [Headline(model, "AUC", x, x - 0.01, x + 0.01) for model, x in (("a", a), ("b", b))]
        result = Result("Which?", [], {}, "", headlines, facts={"minimise": False}, decision=f"b has {b}.")
        return Finished(number, {"models.a.x": a, "models.b.x": b}, result, CONFIG)

    settings = itertools.product((0.8, 0.9), (0.6, 0.89, 0.7))
    found = conclude([job(number, *each) for number, each in enumerate(settings)])
    assert found.tables["best"]["job"][0] == 4
    assert found.answers[-1].text == "At the best setting: b has 0.89."


def test_an_idle_setting_says_how_far_it_was_tried():
    found = conclude(jobs_with([({"models.m.a": a}, 0.8 + a / 1e4) for a in (0.3, 0.1, 2)]))
    assert found.decision.startswith("m's a did not matter over the values tried.")
    assert found.answers[0].text.endswith("The values tried run from 0.1 to 2.")


def test_numbers_without_intervals_get_none_from_a_sweep(cli):
    keys = ["experiment.power=0.8,0.9", "experiment.accuracy_b=0.9,0.93"]
    run = swept(cli, "study=accuracy_gap", *keys, "report=false")
    assert run.tables["effects"][["low", "high"]].isna().all(axis=None)
    assert "is on average" in run.answers["decision"]


def test_settings_that_cancel_on_average_are_not_called_idle():
    rows = [({"models.m.a": a, "models.m.b": b}, 0.7 + (a == b) / 10) for a in (1, 2) for b in (1, 2)]
    found = conclude(jobs_with(rows))
    assert set(verdicts(found).values()) == {"unclear"}
    assert "with some values of the other settings it reaches 0.100" in found.answers[0].text


def test_a_sweepers_scattered_trials_single_out_the_setting_that_matters():
    rng, said = np.random.default_rng(0), []
    for _ in range(20):
        rows = [({"models.m.a": a, "models.m.b": b}, 0.6 + a / 5) for a, b in rng.random((24, 2)).tolist()]
        said.append(verdicts(conclude(jobs_with(rows))))
    assert sum(each["models.m.a"] == "yes" for each in said) >= 18
    assert sum(each["models.m.b"] == "yes" for each in said) <= 1


@pytest.mark.parametrize(
    ("answers", "holds"),
    [
        ([("a over b", "unclear"), ("b over a", "unclear")], "yes"),
        ([("a over b", "yes"), ("b over a", "yes")], "no"),
        ([("a", "no"), ("a", "no"), ("a", "unclear")], "no"),
    ],
)
def test_whether_the_verdict_holds_across_seeds(answers, holds):
    found = conclude(jobs_with([({"seed": i}, 0.8, Answer(*each, "")) for i, each in enumerate(answers)]))
    assert [each.answer for each in found.answers if "seeds" in each.about] == [holds]
    assert found.decision.startswith("The verdict changes with the seed") == (holds == "no")
    assert "best" not in found.tables


def test_every_key_has_a_figure_with_every_value_and_steps_name_their_jobs(cli):
    customers(150).to_csv("t.csv", index=False)
    keys = ["models.logistic.C=1,inf", "data.drop=[],[spend]"]
    run = swept(
        cli, "experiment=learning_curve", "data.path=t.csv", "data.target=y", "models=logistic", *QUICK, *keys
    )
    values = {
        int(job.path.name): {key: str(value) for key, value in job.record["swept"].items()}
        for job in run.jobs
    }
    drawn = [plot.figure.axes[0] for plot in sweep_figures(run.result, values) if plot.name != "effects"]
    assert [sorted(axes.lines[0].get_xdata()) for axes in drawn] == [sorted(run.tables["sweep"]["value"])] * 2
    assert b">inf<" in (run.path / "figures/sweep.svg").read_bytes()
    assert "Only in jobs 1, 3 (data.drop=[spend]): Dropped 'spend'" in Page(run.path / "report.html").text


def test_a_sweep_over_experiments_is_one_page_of_questions(cli):
    run = swept(
        cli, "experiment=compare,learning_curve", "data=iris", "models=[logistic,knn]", "experiment.repeats=5"
    )
    page = Page(run.path / "report.html")
    decisions = [job.answers["decision"] for job in run.jobs]
    assert run.answers["decision"].splitlines() == decisions
    assert cli("resume", run.path).out.splitlines()[:2] == decisions
    for job in run.jobs:
        assert page.text.index(job.answers["decision"]) < page.text.index(run.jobs[0].result.answers[0].text)
        assert {path.read_bytes() for path in job.path.glob("figures/*.svg")} <= set(page.figures)


def test_a_long_sweep_of_quick_jobs_draws_the_rest_on_request(cli, monkeypatch):
    monkeypatch.setattr(reporting, "DRAWN_JOBS", 4)
    monkeypatch.setattr(reporting, "SLOW_SECONDS", np.inf)
    run = swept(cli, "study=demo", *QUICK, "models=logistic", "models.logistic.C=1e-5,1e-4,1e-3,1e-2,1")
    drawn = {int(job.path.name) for job in run.jobs if (job.path / "figures").exists()}
    assert drawn == {0, run.tables["best"]["job"][0]}
    page = Page(run.path / "report.html")
    assert page.text.count("figures are left out") == 5 - len(drawn)
    zipfile.ZipFile(io.BytesIO(page.downloads["run.zip"])).extractall("unpacked")
    assert cli("report", "unpacked/1").status == 0 and Page("unpacked/1/report.html").figures
    assert cli("report", run.path).status == 0
    assert "figures are left out" not in Page(run.path / "report.html").text

    monkeypatch.setattr("errbar.report.page.MAILABLE_BYTES", 1)
    reporting.report_sweep(run.folder)
    assert Page(run.path / "report.html").text.count("figures are left out") == 4


def test_five_models_over_six_tables_are_ranked_as_scipy_ranks_them(cli):
    names = ["a_b.csv", "50% & more.csv", "#é漢$.csv", "[x]^~{y}.csv", "-- <z>.csv", "a much_longer name.csv"]
    for seed, name in enumerate(names):
        customers(100, seed).to_csv(name, index=False)
    models = "models=[logistic,linear_svm,knn,svm,baseline]"
    run = swept(cli, *COMPARE, f"data.path={','.join(names)}", models, "report=false")
    grid = run.tables["sweep"].pivot(index="job", columns="model", values="value")
    ranking, pairs = run.tables["ranking"].set_index("model"), run.tables["pairs"]
    assert ranking["mean_rank"].to_dict() == pytest.approx(
        grid.rank(axis=1, ascending=False).mean().to_dict()
    )
    assert ranking["wins"].to_dict() == grid.eq(grid.max(axis=1), axis=0).sum().to_dict()
    friedman = stats.friedmanchisquare(*grid.to_numpy().T)
    assert list(run.answers["facts"]["ranking"]["friedman"].values()) == pytest.approx(list(friedman))
    raw = np.sort(
        [stats.wilcoxon(grid[a], grid[b]).pvalue for a, b in zip(pairs["a"], pairs["b"], strict=True)]
    )
    assert sorted(pairs["p"]) == pytest.approx(np.maximum.accumulate(raw * np.arange(10, 0, -1)).clip(max=1))
    assert run.answers["decision"].endswith("at least 9 tables to show that one model beats another.")

    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    shutil.copy(run.path / "tables/results.tex", "results.tex")
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{results}After\end{document}")
    for file in ("results.tex", "paper.tex"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", file], capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stdout.decode(errors="replace")
