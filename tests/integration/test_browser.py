"""The page and the report, in Chromium."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import LIBEXEC, tourstop, wait_for
from watching import AWKWARD_NAMES, chromium, serving, slow_run, write_chains

# The share of a canvas that is in colour, as neither its axes nor its labels are.
COLOURED = """
const canvas = document.querySelector(arguments[0]);
if (!canvas?.width) return 0;
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
let coloured = 0;
for (let i = 0; i < data.length; i += 4)
  coloured += data[i + 3] > 100 && Math.abs(data[i] - data[i + 2]) > 50;
return coloured / (data.length / 4);
"""
PLOTS = ["#goals canvas", "#trace", "#density", "#autocorrelation", "#ess", "#rhat"]


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def wait_for_plots(self, *selectors):
        for selector in selectors:
            wait_for(lambda selector=selector: self.run(COLOURED, selector) > 0.001)

    def close(self):
        messages = [entry["message"] for entry in self.browser.get_log("browser")]
        self.browser.get("about:blank")
        assert messages == []


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield Page(browser)


def test_a_live_run_is_plotted_and_the_button_stops_its_samplers(page):
    with serving(*slow_run("--json")) as server:
        page.browser.get(server.address)
        page.wait_for_plots(*PLOTS, "#ranks")
        for figure in ("#facts", "#rows"):
            before = page.text(figure)
            wait_for(lambda figure=figure, before=before: page.text(figure) != before)
        assert page.text("#holding_back").startswith("mu")
        wait_for(lambda: page.text("#finish").startswith("In about"))
        loaded = page.run("return performance.getEntriesByType('resource').map((e) => e.name)")
        assert {name.startswith(server.origin + "/") for name in loaded} == {True}

        samplers = [Path("/proc", Path(f"pid{chain}").read_text()) for chain in (1, 2)]
        page.find("#stop").click()
        assert all(sampler.exists() for sampler in samplers)
        page.find("#stop").click()
        assert server.process.wait(60) == 3
        assert not any(sampler.exists() for sampler in samplers)
    assert json.loads(Path("run.out").read_text())["status"] == "stopped"
    wait_for(lambda: page.text("#verdict").startswith("Not done: stopped by hand"))
    page.close()


def test_a_daemon_lists_its_runs_and_plots_tours(page, private_folders):
    with serving("serve", "--until", "ess >= 1e9") as server:
        page.browser.get(server.address)
        wait_for(page.find("#empty").is_displayed)
        wait_for(lambda: any(path.is_socket() for path in private_folders.rglob("*")))
        for model in ("pump", "hmo"):
            subprocess.run([LIBEXEC / model, "--draws", "5000"], check=True, capture_output=True)
        wait_for(lambda: page.texts("#runs strong") == ["hmo", "pump"])
        page.find("#runs button").click()
        wait_for(lambda: page.text("#name") == "hmo" and "beta1" in page.text("#rows"))
        page.wait_for_plots("#trace", "#tours")
        page.close()


def test_a_report_stands_alone_and_keeps_awkward_names_as_text(page):
    options = ["--name", AWKWARD_NAMES[0], "--until", "mean(*) +- 0.001"]
    tourstop("report", "-o", "r.html", *options, *write_chains(AWKWARD_NAMES))
    page.browser.get(Path("r.html").resolve().as_uri())
    page.wait_for_plots(*PLOTS)
    assert page.text("#name") == AWKWARD_NAMES[0]
    names = page.texts("#rows td:first-child")
    assert names[:2] + names[3:] == AWKWARD_NAMES[:2] + AWKWARD_NAMES[3:]
    page.run("document.querySelector('#rows tr').click()")
    wait_for(lambda: page.text("#chosen") == AWKWARD_NAMES[0])
    assert page.texts("img") == []
    assert page.run("return performance.getEntriesByType('resource')") == []
    assert "The rule was to stop" in page.text("#methods")
    page.close()


def test_divergences_are_plotted_and_a_phone_needs_no_sideways_scrolling(page):
    rows = [f"{i * 7919 % 1000 / 100},{int(i % 97 == 0)}" for i in range(1000)]
    Path("draws.csv").write_text("\n".join(["x" * 200 + ",divergent__", *rows]) + "\n")
    tourstop("report", "-o", "r.html", "draws.csv")
    phone = {"width": 375, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.browser.get(Path("r.html").resolve().as_uri())
    page.wait_for_plots("#divergences")
    assert "red dots are divergences" in page.text("#trace-note")
    assert page.run("return document.documentElement.scrollWidth") <= 375
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    page.close()


def test_ten_thousand_parameters_are_sorted_and_searched_with_few_rows_in_the_page(page):
    files = write_chains([f"theta[{i}]" for i in range(10000)], draws=64)
    with serving("summary", "--warmup", "0", *files) as server:
        page.browser.get(server.address)
        wait_for(lambda: page.text("#count").startswith("10,000"))
        assert len(page.texts("*")) < 1000
        page.run("byId('scroller').scrollTop = 1e9")
        wait_for(lambda: page.texts("#rows td:first-child")[-1] == "theta[9999]")
        for first in ("theta[0]", "theta[9999]"):
            page.run("document.querySelectorAll('#headings button')[1].click()")
            assert page.texts("#rows td:first-child")[0] == first
        page.find("#search").send_keys("[4321")
        assert page.texts("#rows td:first-child") == ["theta[4321]"]
        page.find("#rows button").click()
        wait_for(lambda: page.text("#chosen") == "theta[4321]")
        page.wait_for_plots("#trace")
        page.close()
