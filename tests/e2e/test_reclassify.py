"""`heddle reclassify` judges a stored step as the live run did. The fixtures of conftest.py also check this for every
other test that makes a failure."""

import pytest

from harness.daemon_helpers import add, query
from harness.history import MISSING_HEADER, UNDEFINED
from harness.reclassify import failed_outcomes, forget_observations

NO_NETWORK = "curl: (6) Could not resolve host: example.invalid"
REPORT = f"""
test:
  reports: [r.xml]
  run: |
    echo '<testsuite><testcase name="scan"><failure>{UNDEFINED}</failure></testcase></testsuite>' > r.xml
"""
CASES = {
    "a network error that the build got past": (
        f"echo '{NO_NETWORK}'; echo '{MISSING_HEADER}'; exit 1",
        "",
        ["missing-header", "infrastructure"],
    ),
    "a fail pattern": ("true", "test: {run: echo result is bad; echo done, fail: is bad}", ["test-failure"]),
    "a pass pattern": ("true", "test: {run: echo done, pass: all good}", ["test-failure"]),
    "a report": ("true", REPORT, ["compile-error"]),
    "a missing artifact after an error that did no harm": (f"echo '{UNDEFINED}'", "artifacts: [app]", ["unknown"]),
}


@pytest.mark.parametrize("stored_by_release", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_unchanged_rules_change_nothing(daemon, repository, heddle, case, stored_by_release):
    script, more, categories = CASES[case]
    add(daemon, repository, script, more)
    [cell] = daemon.build("p")["cells"]
    assert [failure["category"] for failure in cell["failures"]] == categories
    if stored_by_release:
        forget_observations(heddle.home, cell["id"], failed_outcomes(heddle.home)[cell["id"]])

    assert heddle.json("reclassify", "--all") == {"builds": 1, "changed": 0}
    assert daemon.get(f"cells/{cell['id']}")["failures"] == cell["failures"]


def test_a_failure_that_only_a_report_shows_follows_newer_rules(daemon, repository, heddle):
    add(daemon, repository, more=REPORT)
    [cell] = daemon.build("p")["cells"]
    rule = "triage: {rules: [{match: warp_total, category: removed-api}]}\n"
    query(heddle.home, "UPDATE builds SET recipe = ? || recipe", rule)

    assert heddle.json("reclassify", "--all") == {"builds": 1, "changed": 1}
    after = daemon.get(f"cells/{cell['id']}")
    [failure] = after["failures"]
    assert (failure["category"], failure["line"]) == ("removed-api", cell["failures"][0]["line"])
    assert [test["signature"] for test in after["tests"]] == [failure["signature"]]
