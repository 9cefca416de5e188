"""A cell's page says what the cache saved it."""

from harness.repository import script_recipe


def test_a_cell_shows_its_hits_or_where_its_result_came_from(browser, daemon, repository, build):
    repository.write({"a.c": "int a;\n"})
    build(script_recipe("cc -c a.c"))
    warm = build(script_recipe("cc -c a.c"))
    [reused] = daemon.build("app")["cells"]

    browser.open(f"cells/{reused['id']}")
    browser.see("main", "not built again")
    browser.click("a", f"from build {warm['id']}")

    browser.see("main", "1 of 1 compiles from the cache")
