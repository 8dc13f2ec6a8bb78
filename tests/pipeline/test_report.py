"""Both reports, from real runs, in headless Chromium."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from clv_tasks.adapters.run import Run
from clv_tasks.findings import Chart, Finding
from clv_tasks.report.outcome import lift_basis
from clv_tasks.steps.write_report import write_report

pytestmark = pytest.mark.servers

HOSTILE = "<b>$x^$</b><img src=x onerror=alert(1)>=1+1"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def shop(new_shop):
    return new_shop(customers=1200)


@pytest.fixture(scope="module")
def results(shop):
    return {command: shop.clv(command) for command in ("run", "study")}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def visit(browser, run_dir, viewport=DESKTOP):
    """Fails on any error, dialog or request for another file."""
    page, trouble = browser.new_page(viewport=viewport), []
    address = Path(run_dir, "report.html").as_uri()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: trouble.append(problem))
    page.on("request", lambda request: request.url == address or trouble.append(request.url))
    page.goto(address)
    assert trouble == []
    return page


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("command", ["run", "study"])
def test_the_page_stands_alone_and_fits_the_screen(browser, results, command, viewport):
    page = visit(browser, results[command]["run_dir"], viewport)

    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    captions = page.locator("figure:has(svg) figcaption").all_inner_texts()
    assert len(captions) >= 5
    assert all(caption.endswith(".") for caption in captions)
    assert not {"nan", "nan%", "None", "inf"} & set(page.inner_text("body").split())


def test_the_first_screen_has_the_answers(browser, results):
    result = results["run"]
    page = visit(browser, result["run_dir"])
    answers = page.inner_text(".answers")

    assert f"Pieces\n{result['pieces']:,}" in answers
    assert f"Cost\n{result['cost']:,.2f}" in answers
    assert f"{result['lift']['value']:.1%} {lift_basis(result['lift'])}" in answers
    changes = page.locator("header ul").bounding_box()
    assert changes["y"] + changes["height"] < DESKTOP["height"]


def test_users_text_stays_text(browser, results):
    run = Run.open(results["run"]["run_dir"])
    table = pd.DataFrame({"group": [HOSTILE], HOSTILE: [1.5], "other": [2.0]})
    chart = Chart(HOSTILE, HOSTILE, "bar", "t", "group", (HOSTILE, "other"), HOSTILE, HOSTILE)
    finding = Finding(HOSTILE, [HOSTILE], {"t": table}, [chart], listings={HOSTILE: HOSTILE})
    run.folder.write_finding("hostile", finding)
    write_report(run)
    page = visit(browser, run.folder.path)

    assert page.locator("b, img, script").count() == 0
    assert page.inner_text("#hostile h2") == HOSTILE
    assert HOSTILE in page.locator("#hostile svg text").all_text_contents()
