"""Pages in a real browser: Chromium, wherever it is on PATH."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import customers

import errbar
from errbar.cli.front import route
from errbar.report.page import Part, write_page
from errbar.store.folder import Folder
from errbar.store.result import load_result, save_result

PHONE = {"width": 360, "height": 640}
#: The text of each element that starts on the first screen.
FIRST_SCREEN = """() => [...document.querySelectorAll("main :is(h1, h2, p, li, summary, th, td, pre)")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().top < innerHeight)
    .map(each => each.innerText).join("\\n")"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable) as running,
    ):
        yield running


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Six jobs on a table with a leak, which some of them drop."""
    place = tmp_path_factory.mktemp("sweep")
    table = customers(200).assign(refund=lambda own: (own["y"] == "Yes") * 100.0 + own["age"] / 10)
    table.to_csv(place / "churn.csv", index=False)
    study = [
        "experiment=compare",
        f"data.path={place / 'churn.csv'}",
        "data.target=y",
        "models=[logistic,knn]",
    ]
    keys = ["data.drop=[],[refund]", "models.knn.n_neighbors=1,5,25"]
    assert route(["-m", *study, *keys, "experiment.repeats=10", "n_jobs=1", f"output_dir={place}"]) == 0
    job = next(place.glob("2*/*/0"))
    assert route(["report", str(job)]) == 0
    return errbar.load(job.parent)


@pytest.fixture
def visit(browser):
    def opened(run, **options):
        alone = Path(shutil.copy(Path(run) / "report.html", "alone.html")).absolute()
        page = browser.new_page(**{"viewport": PHONE} | options)
        page.goto(alone.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("job", ["", "0"])
def test_a_phones_first_screen_has_the_decision_and_no_settings(visit, sweep, job):
    page, run = visit(sweep.path / job), errbar.load(sweep.path / job)
    box, first = page.locator("header .decision").bounding_box(), page.evaluate(FIRST_SCREEN)
    assert box["y"] + box["height"] < PHONE["height"]
    assert first.startswith("churn.csv") and run.answers["decision"] in first and "warning" in first
    codes = [finding["code"] for finding in sweep.jobs[0].answers["findings"] if "_" in finding["code"]]
    assert not re.search("|".join([r"\b(data|models|experiment)\.\w", "=", *codes]), first)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    # A figure's smallest text has 10 points of the 360 that it is wide.
    assert page.locator("img").first.bounding_box()["width"] >= 360


def test_a_table_downloads_whole(visit, sweep):
    page = visit(sweep)
    with page.expect_download() as started:
        page.get_by_role("link", name="sweep.csv").click()
    assert Path(started.value.path()).read_bytes() == (sweep.path / "sweep.csv").read_bytes()


def test_a_finding_leads_to_its_job(visit, sweep):
    page = visit(sweep)
    job = page.locator("#job-2")
    assert not job.is_visible()
    page.locator(".findings a[href='#job-2']").first.click()
    job.locator("img").first.wait_for()
    assert job.locator("img").first.evaluate("image => image.naturalWidth") > 0
    text, result = job.inner_text(), sweep.jobs[2].result
    assert result.answers[0].text in text and result.method in text and "n_neighbors: 25" in text


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_figures_take_the_theme(visit, sweep, scheme, is_dark):
    from matplotlib.image import imread

    visit(sweep, color_scheme=scheme).locator("img").first.screenshot(path="figure.png")
    grey = imread("figure.png")[..., :3].mean(axis=2)
    assert (np.median(grey) < 0.2) == is_dark and np.ptp(grey) > 0.6


def test_a_wide_table_prints_whole(visit, sweep):
    folder = Folder(Path(shutil.copytree(sweep.path / "0", "wide")))
    result = load_result(folder)
    result.tables["wide"] = pd.DataFrame({f"a_long_column_name_{j}": [-123456.7 - j] * 30 for j in range(40)})
    result.tables["narrow"] = pd.DataFrame({f"is_it_{j}": [True] for j in range(40)})
    folder.update(tables=save_result(folder, result))
    write_page(Part(folder, result))
    page = visit(folder.path, viewport={"width": 680, "height": 900})  # A4, less its margins
    page.emulate_media(media="print")
    edges = page.evaluate(
        """[...document.querySelectorAll("td")].map(cell => cell.checkVisibility()
            && cell.scrollWidth <= cell.clientWidth + 1
            && cell.getBoundingClientRect().right <= innerWidth)"""
    )
    assert len(edges) > 40 * 30 and all(edges)
    heights = page.evaluate(
        """[...document.querySelectorAll("tbody tr")].map(row => row.getBoundingClientRect().height)"""
    )
    assert heights[-1] < 1.5 * min(heights), "a short word was broken over two lines"
