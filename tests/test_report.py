"""The report in a real browser, at a phone's width."""

import pytest
from playwright.sync_api import sync_playwright

import multirat


@pytest.fixture(scope="module")
def open_page(tool):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"))

        def open_page(path):
            page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
            requests = []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            assert requests == [path.as_uri()]
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            return page

        yield open_page


@pytest.mark.parametrize("preset", ["paper", "cold-chain"])
def test_it_opens_with_the_answer_and_draws_its_charts(open_page, trained, tmp_path, preset):
    training = trained(preset)
    training.save(tmp_path)
    page = open_page(tmp_path / "report.html")
    share = training.comparison.policies[training.policy.name].share_of_bound
    assert f"{100 * share:.1f}\xa0% of the bound" in page.inner_text(".answer")
    assert "limits this node most" in page.inner_text(".answer")
    assert page.locator("tr.kept td").first.inner_text() == training.policy.name
    charts = page.locator("svg.chart").all()
    assert len(charts) == 3
    assert all(chart.locator("path, polyline").last.bounding_box()["width"] > 0 for chart in charts)
    assert "twice the traffic" in page.inner_text("body")


def test_names_stay_text(open_page, tmp_path):
    name = "</svg><img src=x onerror=alert(1)>'\""
    radios = {name: {"bitrate": "9 kbps", "daily_quota": "9 kB"}}
    scenario = multirat.load_scenario("paper", {"radios": radios}, name="<script>")
    multirat.train(scenario, iterations=5, days=2).save(tmp_path)
    page = open_page(tmp_path / "report.html")
    assert page.locator("img, script").count() == 0
    assert f"{name}-first" in page.inner_text("body")


def test_what_ifs_move_the_right_way(trained):
    training = trained("field")
    bounds = {case.change: case.bound for case in training.what_ifs}
    assert bounds["half the traffic"] < bounds["as assumed"] < bounds["twice the traffic"]
    assert (
        bounds["ltem takes twice the energy"]
        < bounds["as assumed"]
        < bounds["ltem takes half the energy"]
    )
    assert training.budget_gains["energy"] > training.budget_gains["lora quota"] > 0.001
    assert training.budget_gains["ltem quota"] < 0.001
