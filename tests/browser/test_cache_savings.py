"""A cell's page says what the cache saved it."""

from harness.cards import H100, gpu_recipe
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


def test_a_cell_leads_to_the_one_that_ran_its_gpu_test(machine, browser, repository, build):
    machine.add(H100)
    repository.write({"data": ""})
    recipe = gpu_recipe({"run": "true", "inputs": ["data"]})[".heddle.yml"]
    first, second = build(recipe), build(recipe)

    browser.open(f"cells/{second['cells'][0]['id']}")
    browser.see(".step", "reused")
    browser.click("a", f"passed in build {first['id']}")

    browser.see("main", "leased card 0")
