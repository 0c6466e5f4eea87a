import base64
import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from made_up import QUICK, customers

import errbar

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^2$ $\\bad{$", "${a}", "_under", "漢字"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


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
    svg = ElementTree.fromstring(base64.b64decode(page.addresses[-1].partition(",")[2]))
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
        "models=tree",
        *QUICK,
        "report=false",
    )
    assert f"Target '{text}'" in done.out


def test_the_page_is_in_order_and_asks_nothing_of_the_network():
    frame = customers().assign(refund=lambda table: (table["y"] == "Yes") * 100.0 + table["age"] / 10)
    run = errbar.run(
        {"experiment": "compare", "data": {"target": "y"}, "models": ["logistic", "knn"]}, data=frame
    )
    page = Page(run.path / "report.html")
    assert all(address.startswith("data:") for address in page.addresses)
    assert not re.search(r"url\(|@import", page.text)
    parts = [
        run.answers["answers"][0]["text"],
        "Doing nothing",
        "'refund'",
        "Table: differences",
        "What was done",
    ]
    places = [page.text.index(part) for part in [*parts, "Method", f"errbar rerun {run.path}"]]
    assert places == sorted(places)
