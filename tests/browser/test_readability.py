"""A matrix of 200 cells, and the small print."""

from selenium.webdriver.support.select import Select

from harness.repository import script_recipe

# No toolkit can target these, so the cells are planned and not built.
LARGE = f"""matrix:
  cuda: [13.0]
  sm: [50, 60]
  vars: {{size: {list(range(1, 51))}, type: [Release, RelWithDebInfo]}}"""
# The text of what a person sees at the middle of each element.
SEEN = """
return [...document.querySelectorAll(arguments[0])].filter((element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return document.elementFromPoint(x + width / 2, y + height / 2) === element && element.scrollWidth <= width + 1;
}).map((element) => element.textContent);
"""
OFFSETS = "return [scrollY, document.querySelector('.heat-map .scrolls').scrollTop]"


def test_a_large_matrix_keeps_its_headings_and_its_place_and_is_filtered(browser, build):
    browser.open(f"builds/{build(script_recipe('true', LARGE))['id']}?columns=type,sm")
    browser.see(".legend", "200 unsupported")
    browser.run("scrollTo(0, 150); document.querySelector('.heat-map .scrolls').scrollTo(0, 300)")
    assert browser.run(SEEN, "th[scope=col] span") == ["Release", "RelWithDebInfo", "50", "60", "50", "60"]

    offsets = browser.run(OFFSETS)
    assert min(offsets) > 0
    browser.click("tr:nth-child(25) .tile")
    browser.see("h1", "size 25")
    browser.driver.back()
    browser.see(".matrix")
    assert browser.run(OFFSETS) == offsets

    browser.click("a", "Swap")
    browser.see("th[scope=row]", "Release")
    browser.resize(360)
    browser.run(
        "document.querySelector('.matrix').scrollIntoView(); document.querySelector('.scrolls').scrollTo(500, 0)"
    )
    assert browser.run(SEEN, "th[scope=row] span") == ["Release", "50", "60", "RelWithDebInfo", "50", "60"]

    Select(browser.see("[name='axis.size']")).select_by_value("7")
    browser.see(".heat-map", "4 of 200 cells")
    tile = browser.see(".tile")
    assert "unsupported" in tile.text
    assert tile.value_of_css_property("font-size") == "11px"


def test_short_times_and_the_daemons_messages_are_put_plainly(browser):
    browser.open("")
    call = "return import(arguments[0]).then((module) => arguments[2].map((value) => module[arguments[1]](value)))"
    times = browser.run(call, "./web/format.js", "duration", [0, 7, 49, 999, 1000])
    assert times == ["< 1 ms", "7 ms", "49 ms", "999 ms", "1.0 s"]

    messages = ["undefined reference to `a' and `b'", 'give "forge.repo", not src/forge.repo or forge.repos']
    assert browser.run(call, "./web/components/messages.js", "message", messages) == [
        ["Undefined reference to `a' and `b'"],
        ["Give “Repository for statuses”, not src/forge.repo or forge.repos"],
    ]
