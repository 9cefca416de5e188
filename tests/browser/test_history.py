"""The pages that look across builds."""

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness.repository import script_recipe

ERROR = "a.cu:1:10: fatal error: span: No such file or directory"
AXES = "matrix: {vars: {std: [17, 20]}}"
GOOD = script_recipe("true", AXES)
BAD = script_recipe(f"[[ $HEDDLE_VAR_STD = 20 ]] || {{ echo '{ERROR}'; exit 1; }}", AXES)


def test_a_regression_appears_is_bisected_and_is_fixed(admin, daemon, repository, build):
    daemon.call("PATCH", "projects/app", {"auto_bisect": False})
    build(GOOD)
    admin.open("")
    admin.see(".project", "passed")
    culprit = repository.commit({".heddle.yml": BAD}, "Use spans")
    repository.commit({"README": "later"})
    build(BAD)
    admin.see(".project", "1 regression")
    admin.click("section a", "missing-header where std = 17")
    admin.see(".facts", "any of 3 commits")
    admin.click("button", "Bisect")
    admin.see(".badge", "found")
    author = repository.git("log", "-1", "--format=%an").strip()
    assert admin.texts(".suspects li") == [f"{culprit[:7]} Use spans {author}"]
    admin.click(".trail a", "Regression")
    assert culprit[:7] in admin.see(".timeline", "Use spans").text

    mended = build(GOOD)
    admin.see("h1 .badge", "fixed")
    admin.open(f"builds/{mended['id']}")
    admin.click("a", "Compare")
    admin.see("section[aria-label=Fixed]", ERROR)


def test_filters_are_in_the_address_and_follow_the_back_button(browser, build):
    build(GOOD)
    build(BAD)
    browser.open("regressions")
    browser.see("td", ERROR)
    Select(browser.see("select[name=category]")).select_by_value("link-error")
    browser.see(".empty", "No regression matches")
    assert browser.route == "regressions?category=link-error"
    browser.driver.back()
    browser.see("td", ERROR)
    assert browser.see("select[name=category]").get_property("value") == ""

    browser.see("input[name=axes]").send_keys("std=20", Keys.ENTER)
    browser.see(".empty", "No regression matches")
    browser.open("regressions?axes=std%3D17&state=all")
    browser.see("td", ERROR)


def test_a_pasted_report_leads_to_where_it_was_seen_and_what_was_noted(admin, build):
    build(BAD)
    admin.open("signatures?q=span")
    admin.see("td", ERROR)
    admin.open("signatures")
    admin.click("td a", "missing-header")
    admin.fill("Save", note="Needs C++20")
    admin.see("section p", "Needs C++20")

    admin.click("header a", "Explain a log")
    admin.fill("Explain", log=f"It will not build:\n{ERROR}\n")
    admin.see(".cause h3", "missing-header at line 2")
    admin.see(".cause", "Seen in 1 build of app")
    admin.see(".cause", "Needs C++20")


def test_a_trigger_token_may_write_a_note(browser, daemon, heddle, build):
    build(BAD)
    token = daemon.make_token("trigger")
    browser.sign_in(heddle, HEDDLE_TOKEN=token)
    browser.open("signatures")
    browser.click("td a", "missing-header")
    browser.fill("Save", note="Needs C++20")
    browser.see("section p", "Needs C++20")


def test_a_project_shows_what_it_supports_and_its_trends(browser, build):
    build(GOOD, "First")
    last = build(BAD, "Second")
    browser.open("projects/app/trends")
    browser.see(".plot", "Build time")
    assert [title.split()[1] for title in browser.texts(".plot:first-of-type title")] == ["First:", "Second:"]
    browser.click(".tabs a", "Support")
    browser.see(".facts", f"as of build #{last['id']}")
    browser.click(".tile.bad")
    browser.see(".line.marked", ERROR)


def test_a_test_that_passes_on_its_second_try_is_shown_as_flaky(browser, build):
    step = """
test:
  retries: 1
  reports: [report.xml]
  run: |
    [[ -e tried ]] || fault='<failure message="lost a race"/>'
    touch tried
    echo "<testsuite><testcase name='steady'/><testcase name='racy'>$fault</testcase></testsuite>" > report.xml
    [[ -z $fault ]]"""
    cell = build(script_recipe("true", step))["cells"][0]
    browser.open(f"cells/{cell['id']}?tab=tests")
    browser.see("td", "lost a race")
    assert browser.texts("td .badge") == ["≈flaky", "✓passed"]

    browser.open("projects/app/tests")
    browser.see("td", "100%")
    assert browser.texts("td code") == ["racy"]
    browser.click("td a", "racy")
    browser.see("h1", "racy")
    browser.see("td", "flaky")
