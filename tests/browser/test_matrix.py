"""A build's causes and its heat map."""

from selenium.webdriver.common.keys import Keys

from harness.repository import script_recipe

TWO_CAUSES = script_recipe(
    """\
if [[ $HEDDLE_VAR_STD = 9 ]]; then echo 'a.cu:1:10: fatal error: span: No such file or directory'; exit 1; fi
if [[ $HEDDLE_VAR_STD$HEDDLE_SM = 2090 ]]; then echo 'b.cu(4): error: identifier "x" is undefined'; exit 1; fi""",
    "matrix: {cuda: [13.0], sm: [60, 80, 90], vars: {std: [17, 9, 20]}}",
)


def rows(browser):
    return browser.texts(".matrix th[scope=row]")


def focused(browser):
    return browser.driver.switch_to.active_element.get_attribute("aria-label")


def test_the_matrix_lights_a_cause_pivots_and_is_walked_by_keyboard(browser, heddle, build):
    heddle.need("cuda-13.0")
    browser.open(f"builds/{build(TWO_CAUSES)['id']}")
    browser.see(".reasons", "CUDA 13.0 cannot target sm_60")
    assert browser.texts(".cause h3")[0] == "missing-header where std = 9"
    assert rows(browser) == ["9", "17", "20"]

    browser.click(".cause .chip", "2 cells")
    browser.see(".cause.chosen")
    assert browser.texts(".tile:not(.dim)") == ["✕missing-header"] * 2

    browser.click("a", "Swap")
    browser.wait(lambda: rows(browser) == ["60", "80", "90"], "the axes to swap")
    browser.click(".pivot .chip", "std")
    browser.wait(lambda: rows(browser)[:5] == ["9", "60", "80", "90", "17"], "both axes on the rows")
    browser.driver.refresh()
    browser.see(".cause.chosen")
    assert len(rows(browser)) == 12
    browser.driver.back()
    browser.driver.back()
    browser.wait(lambda: rows(browser) == ["9", "17", "20"], "the first layout")

    browser.see("a", "Swap").send_keys(Keys.TAB)
    assert "sm 60 · std 9: unsupported, CUDA 13.0 cannot target sm_60" in focused(browser)
    browser.press(Keys.RIGHT)
    browser.press(Keys.DOWN)
    assert "sm 80 · std 17: passed" in focused(browser)
    assert browser.texts(".heat-map output") == [focused(browser)]
    browser.press(Keys.ENTER)
    browser.see("h1", "sm 80 · std 17")


def test_cells_that_lack_an_axis_have_a_place_in_the_matrix(browser, build):
    cells = """matrix: {cuda: [13.0], sm: [80, 90], vars: {std: [17, 20]}}
include: [{cuda: none, task: lint}, {cuda: none, task: docs}, {sm: 90, sanitize: address}]
overrides: [{where: {task: lint}, build: 'false; true'}]"""
    browser.open(f"builds/{build(script_recipe('true', cells))['id']}")
    browser.see(".cause h3", "task = lint")
    assert browser.texts(".matrix th[scope=col]") == ["80", "90", "–"]
    assert len(browser.texts(".matrix .tile")) == 7
