"""From an empty daemon to the line that broke the build, with the real nvcc."""

import re

import pytest

from harness.repository import KERNEL

RECIPE = "matrix: {sm: [75, 90]}\nbuild: |\n  %s\n  nvcc $NVCC_GENCODE -c kernel.cu\n"
SHUFFLE = "__device__ int sum(int x) { return __reduce_add_sync(~0u, x); }\n"


@pytest.mark.parametrize("kind", ["browser", "firefox"], ids=["chromium", "firefox"])
def test_a_newcomer_goes_from_signing_in_to_the_line_that_broke_the_build(gate, daemon, repository, request, kind):
    browser = request.getfixturevalue(kind)
    repository.commit({".heddle.yml": RECIPE % gate.wait, "kernel.cu": KERNEL}, "Double a number")
    browser.driver.get(re.search(r"http\S+sign-in\S+", daemon.output.read_text())[0])
    browser.fill("Add project", name="kernels", url=repository)
    browser.see(".empty", "No builds yet")
    browser.run("window.neverReloaded = true")
    browser.fill("Build")
    browser.see(".progress", "0 of 2 cells done")
    gate.open()
    browser.see("h1", "passedDouble a number")
    assert browser.texts(".tile") == ["✓compiled"] * 2

    bad = repository.commit({"kernel.cu": SHUFFLE + KERNEL}, "Sum across the warp")
    browser.click(".trail a", "kernels")
    browser.fill("Build", ref="main")
    browser.see("h1", "failedSum across the warp")
    browser.see(".cause h3", "where sm = 75")
    browser.see(".cause .badge", "new")
    browser.see(".cause .chip", bad[:7])
    cell = daemon.get("builds/2")["causes"][0]["cells"][0]
    browser.see(".cause .copyable", f"HEDDLE_URL={daemon.url} heddle reproduce {cell}")

    browser.click(".cause .error-line")
    browser.see(".line.marked.chosen", 'identifier "__reduce_add_sync" is undefined')
    browser.click(".tabs a", "Difference from passing")
    browser.see("section", bad)
    browser.see("section", "axes.sm")
    browser.click(".tabs a", "Manifest")
    browser.see("td", "kernel.cu")

    browser.click("button", "Re-run")
    browser.see(".facts", "re-run of #2")
    browser.see("h1 .badge", "failed")
    assert [again["axes"]["sm"] for again in daemon.get("builds/3")["cells"]] == ["75"]
    assert browser.run("return window.neverReloaded")
