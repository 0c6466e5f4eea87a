import csv
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from made_up import QUICK, customers
from pages import Page

import errbar
from errbar import Answer, Result
from errbar.report.opening import decision_of, summaries
from errbar.runs.reporting import redraw

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^2$ $\\bad{$", "${a}", "_under", "漢字"]


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stays_text(text):
    frame = customers().replace({"Yes": text}).rename(columns={"y": text})
    study = {
        "experiment": "learning_curve",
        "data": {"target": text, "positive": text},
        "models": {text: "logistic"},
    }
    run = errbar.run(study, QUICK, data=frame)
    page = Page(run.path / "report.html")
    assert "script" not in page.tags
    assert f"Target '{text}'" in page.text
    svg = ElementTree.fromstring(page.figures[0])
    assert text in [each.text for each in svg.iter()]
    with (run.path / "tables/curve.csv").open(encoding="utf-8") as file:
        assert {row["model"] for row in csv.DictReader(file)} == {f"'{text}" if text[0] == "=" else text}
    assert set(run.tables["curve"]["model"]) == {text}
    assert run.config.data.target == text
    assert errbar.rerun(run.path, ["report=false"], data=frame).differences == []


@pytest.mark.parametrize("text", HOSTILE[:4])
def test_users_text_stays_text_through_hydra(cli, text):
    customers().rename(columns={"y": text}).to_csv("t.csv", index=False)
    done = cli(
        "experiment=learning_curve",
        "data.path=t.csv",
        f"data.target={text}",
        "models=logistic",
        *QUICK,
        "report=false",
    )
    assert f"Target '{text}'" in done.out


@pytest.fixture
def leaky():
    frame = customers().assign(refund=lambda table: (table["y"] == "Yes") * 100.0 + table["age"] / 10)
    study = {"experiment": "compare", "data": {"target": "y"}, "models": ["logistic", "knn"]}
    return errbar.run(study, ["n_jobs=1", "experiment.repeats=10"], data=frame)


def test_the_page_is_in_order_and_asks_nothing_of_the_network(leaky):
    page = Page(leaky.path / "report.html")
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not re.search(r"url\(|@import", page.text)
    opening = ["Predicting y", leaky.answers["decision"], "before you act", "'refund'", "AUC is the chance"]
    parts = [
        *opening,
        leaky.answers["answers"][0]["text"],
        "Table: differences",
        "What was done",
        "Reproduce it",
    ]
    places = [page.text.index(part) for part in parts]
    assert places == sorted(places)


def test_every_table_downloads_as_it_is_stored(leaky):
    downloads = Page(leaky.path / "report.html").downloads
    stored = {path.name: path.read_bytes() for path in (leaky.path / "tables").iterdir()}
    assert len(stored) > 2 and stored.items() <= downloads.items()


def test_without_a_decision_the_verdicts_make_one():
    answers = [Answer("a", "no", ""), Answer("b", "unclear", ""), Answer("c", "no", "")]
    assert decision_of(Result("?", answers, {})) == "No for a and c. Unclear for b."
    assert (
        decision_of(Result("?", [Answer("a", None, "It scores 0.5. So it goes.")], {})) == "a: It scores 0.5."
    )
    assert decision_of(Result("?", [], {})) == ""


def test_what_jobs_say_of_one_table_is_said_once():
    said = [f"t.csv: 9 rows. Doing nothing scores {score}." for score in ("AUC 0.500", "F1 0.2", "AUC 0.500")]
    assert summaries([Result("?", [], {}, facts={"summary": each}) for each in said]) == [
        "t.csv: 9 rows. Doing nothing scores AUC 0.500 and F1 0.2."
    ]


def test_drawing_in_several_threads_leaves_matplotlib_as_it_was(leaky):
    import matplotlib

    before, page = dict(matplotlib.rcParams.copy()), (leaky.path / "report.html").read_bytes()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(redraw, [leaky.folder] * 3))
    assert dict(matplotlib.rcParams.copy()) == before
    assert (leaky.path / "report.html").read_bytes() == page
