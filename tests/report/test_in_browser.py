"""The run and study reports, written by the commands and opened_report in headless Chromium."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from references.scenes import make_diffusing_gas
from summaries import GAMMAS, make_small_analysis, make_summary, mark_drifting

from quasi2d.cli import main

FILE_NAME = "<img src=x onerror=alert(1)> $a_{ & b$ {{7}}.csv"
COLUMN_NAME = "</td><script>alert(2)</script>"
PHONE_VIEWPORT = {"width": 360, "height": 740}
CHROMIUM_ARGUMENTS = [
    *("--disable-gpu", "--disable-quic", "--no-first_image-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)


def write_run_page(directory):
    frames = [
        pd.DataFrame(frame.positions, columns=[COLUMN_NAME, "y"]).assign(frame=frame.number)
        for frame in make_diffusing_gas(frame_count=3, particle_count=300)
    ]
    pd.concat(frames).to_csv(directory / FILE_NAME, index=False)
    columns = f"x={COLUMN_NAME},y=y,frame=frame"
    main(
        [
            "analyze",
            str(directory / FILE_NAME),
            "--columns",
            columns,
            "--out",
            str(directory / "out"),
        ]
    )
    return [FILE_NAME, COLUMN_NAME]


def write_study_page(directory):
    for gamma in GAMMAS:
        make_summary(gamma).save(directory / "simulated" / f"{gamma}.json")
    measured = mark_drifting(make_summary(4.6, {}, name=FILE_NAME))
    analysis = make_small_analysis()
    statistics = replace(measured.statistics, frames=len(analysis.frames))
    replace(analysis, summary=replace(measured, statistics=statistics)).save(directory / "measured")
    runs = [str(directory / "simulated"), str(directory / "measured")]
    main(["report", *runs, "--gamma-c", "5.09", "--out", str(directory / "out")])
    return [f"({FILE_NAME}) is not steady", "Γc = 5.09 was given"]


@pytest.fixture(
    scope="module", params=[write_run_page, pytest.param(write_study_page, marks=pytest.mark.slow)]
)
def opened_report(request, browser, tmp_path_factory):
    """Open a copy of report.html, without its figures directory, in a phone-sized viewport.

    Yield the page, the output directory, the phrases that it must contain, and the browser events.
    """
    directory = tmp_path_factory.mktemp("report")
    expected_phrases = request.param(directory)
    standalone_path = shutil.copy(directory / "out" / "report.html", directory / "standalone.html")
    page, events = browser.new_page(viewport=PHONE_VIEWPORT), []
    for event_type in ("request", "console", "pageerror", "dialog"):
        page.on(
            event_type,
            lambda event, event_type=event_type: events.append(
                (event_type, getattr(event, "url", event))
            ),
        )
    page.goto(standalone_path.as_uri())
    yield page, directory / "out", expected_phrases, events
    page.close()


def test_page_makes_no_requests_and_logs_no_errors(opened_report):
    page, _, _, events = opened_report
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 900)")
    assert events == [("request", page.url)]


def test_page_fits_phone_viewport(opened_report):
    page, *_ = opened_report
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"]
    assert min(page.evaluate("[...document.images].map(image => image.width)")) > 250
    get_font_sizes_script = (
        "items => items.map(item => parseFloat(getComputedStyle(item).fontSize))"
    )
    assert min(page.locator("li, td, figcaption").evaluate_all(get_font_sizes_script)) >= 14


def test_page_escapes_markup_in_names(opened_report):
    page, _, expected_phrases, _ = opened_report
    text = page.inner_text("body")
    assert all(phrase in text for phrase in expected_phrases)
    assert page.locator("img[src=x], td script").count() == 0


def test_page_lists_findings_first_and_links_every_figure_file(opened_report):
    page, directory, _, _ = opened_report
    assert page.locator("h2").first.inner_text() == "Findings"
    numbers = re.findall(r"^Figure (\d+)\.", page.inner_text("main"), re.MULTILINE)
    assert numbers == [str(number) for number in range(1, page.locator(".panels").count() + 1)]
    links = page.locator("a[href^=figures]").evaluate_all("a => a.map(a => a.getAttribute('href'))")
    assert sorted(links) == sorted(f"figures/{file.name}" for file in directory.glob("figures/*"))
    assert sum(link.endswith(".pdf") for link in links) == page.locator("img").count()


def test_animation_responds_to_slider_and_button(opened_report):
    page, _, _, events = opened_report
    get_canvas_script = "document.querySelector('canvas').toDataURL()"
    first_image = page.evaluate(get_canvas_script)
    page.get_by_role("slider").fill("1")
    assert page.evaluate(get_canvas_script) != first_image
    page.get_by_role("slider").fill("0")
    assert page.evaluate(get_canvas_script) == first_image
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).not_to_have_text("frame 0", timeout=60_000)
    page.get_by_role("button", name="Pause").click()
    assert len(events) == 1
