"""The report, in a real browser."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import unobserved
from unobserved import simulate

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium or Chrome on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a result's report. Afterwards, checks that the page logged nothing and asked for nothing."""
    path, page, complaints = tmp_path / "report.html", browser.new_page(offline=True), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

    def visit(result):
        result.save(path)
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert complaints == []


def spot(page, *names):
    """The point on the canvas midway between the named nodes."""
    script = "name => network.canvasToDOM(network.getPosition(nodes.find(node => node.name === name).id))"
    points = [page.evaluate(script, name) for name in names]
    return {axis: np.mean([point[axis] for point in points]) for axis in "xy"}


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_names_stay_text(awkward, open_report):
    page = open_report(awkward)
    assert column(page, "variables", 1) == [*awkward.variables, "H1", "H2", "H3", "C1"]
    assert "<u>id</u>" in page.inner_text("#data")
    assert "seed 7 (alpha = 0.01, rule = skew)" in page.inner_text("#methods")
    assert "A <b>note</b>." in page.inner_text("#methods")
    assert page.locator("u, b, i:not(.legend i)").count() == 0
    assert page.locator("#hidden .card").count() == 3
    assert "C1 could be" in page.inner_text("#candidates .card")


def test_clicks_show_the_evidence_and_the_graph_pans_and_zooms(graph, open_report):
    page = open_report(graph("A--B", {"H1": "BXY"}))
    page.click("#graph canvas", position=spot(page, "H1"))
    assert "Direct links among the children." in page.inner_text("#evidence")
    page.click("#graph canvas", position=spot(page, "A", "B"))
    assert "direction unknown" in page.inner_text("#evidence")

    scale = page.evaluate("network.getScale()")
    page.mouse.wheel(0, -200)
    page.wait_for_function("scale => network.getScale() > scale", arg=scale)
    before = spot(page, "H1")
    page.drag_and_drop(
        "#graph canvas", "#graph canvas", source_position={"x": 9, "y": 9}, target_position={"x": 150, "y": 9}, steps=5
    )
    assert spot(page, "H1")["x"] > before["x"] + 50


def test_tables_sort_and_filter(awkward, open_report):
    page = open_report(awkward)
    page.click("#links th:has-text('Strength')")
    strengths = [float(text) for text in column(page, "links", 4) if text]
    assert strengths == sorted(strengths)
    page.click("#links th:has-text('Strength')")
    assert column(page, "links", 4)[0] == "+0.75"
    page.fill("#links input", "dispute")
    assert column(page, "links", 1) == ["größe"]


def test_a_large_graph_opens_on_its_hidden_variables_and_finds_any_name(truth_of, open_report):
    result = truth_of(simulate.network(variables=300, rows=10, hidden=10))
    page = open_report(result)
    drawn = "network.body.nodeIndices.length"
    assert page.evaluate(drawn) == sum(1 + len(node.children) for node in result.hidden)
    page.click("button:text('Whole graph')")
    assert page.evaluate(drawn) > 250
    name = result.edges[0].source
    page.fill("#find input", name.lower())
    page.press("#find input", "Enter")
    assert page.evaluate(drawn) == 1 + result.to_networkx().degree[name]
    assert page.inner_text("#evidence h3") == name


def test_a_pair(open_report):
    cause, noise = np.random.default_rng(0).uniform(-1, 1, (2, 300))
    answer = unobserved.direction(
        pd.Series(cause, name="<i>x</i>"), pd.Series(cause**3 + 0.2 * noise, name="$x_$"), method="anm"
    )
    page = open_report(answer)
    assert "<i>x</i> -> $x_$" in page.inner_text("h1")
    assert page.evaluate("document.querySelector('img').naturalWidth") > 100


def test_a_pair_in_a_notebook_names_its_doubt():
    cause, noise = np.random.default_rng(0).uniform(-1, 1, (2, 300))
    answer = unobserved.direction(cause, cause**3 + 0.2 * noise, method="anm")
    cell = replace(answer, verdict="undecided", score=4.0, confounding=0.4)._repr_html_()
    assert "<img" in cell
    assert "cannot tell it from a common cause" in cell
    assert "cannot tell which" in replace(answer, verdict="undecided", score=1.0, confounding=0.4).summary()
