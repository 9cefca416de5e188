"""Each page says only what is true, also after re-runs, errors and changes of settings."""

import shutil

from selenium.webdriver import Keys

from harness.forges import TOKEN, GitLab, Hooked, commit_script, push
from harness.history import MISSING_HEADER, ONLY_20, Story, fault
from harness.repository import script_recipe
from harness.toolchains import linked_copy, shared_toolkit

TWO_CELLS = "matrix: {cuda: none, vars: {std: [17, 20]}}"


def home_state(browser):
    browser.open("")
    return browser.see("article.project .badge").text.split()[-1]


def test_home_the_badge_and_the_support_table_agree(mounted, admin, daemon, repository):
    hooked = Hooked(daemon, repository)

    def send(files):
        return hooked.wait(hooked.send("push", push(repository.commit(files))))

    def standing():
        (branch,) = hooked.list("branches")
        return home_state(admin), hooked.badge(), branch["state"], daemon.get("projects/p/support")["status"]["state"]

    more = "paths: ['**', '!docs']\nmatrix: {sm: [80, 90]}\ntiers: {quick: {cells: [{sm: 80}]}}"
    broken = f'[ "$CUDAARCHS" != "${{CUDAARCHS#90}}" -a ! -e {mounted}/mended ]'
    first = send({".heddle.yml": script_recipe(fault(MISSING_HEADER, broken), more)})
    carried = send({"docs/a": ""})
    assert carried["carried_from"] == first["id"]
    assert standing() == ("failed", "failing", "failed", "failed")

    (mounted / "mended").touch()
    daemon.rerun(f"cells/{first['cells'][1]['id']}")
    assert standing() == ("passed", "passing", "passed", "passed")
    assert carried["commit"][:7] in admin.see("article.project").text
    assert not any(entry["earlier"] for entry in daemon.get("projects/p/support")["entries"])

    repository.commit({"a": ""})
    daemon.build("p", tier="quick")
    admin.open("projects/p/support")
    assert first["commit"][:7] in admin.see("a.tile", "†").get_attribute("aria-label")
    assert len(admin.texts(".tile sup")) == 1

    bad = send({".heddle.yml": "biuld: make"})
    assert standing() == ("error", "unknown", "error", "error")
    assert bad["commit"][:7] in admin.see("article.project", "biuld").text
    admin.open("projects/p/support")
    admin.see(".banner", "gave no verdict")
    assert len(admin.texts(".tile sup")) == 2


def causes_by_section(browser):
    script = """return [...document.querySelectorAll('section')].map(
        section => [...section.querySelectorAll('h2, .cause h3')].map(title => title.textContent).join(': '))"""
    return browser.run(script)


def test_a_cause_is_said_to_strike_only_where_it_does(admin, daemon, repository):
    story = Story(daemon, repository, TWO_CELLS + "\ntiers: {quick: {cells: [{std: 20}]}}")
    green = story.build()
    repository.git("checkout", "--quiet", "-b", "topic")
    story.commit(fault(MISSING_HEADER, ONLY_20))
    story.build("topic", tier="quick")
    admin.open("regressions/1")
    admin.see(".cause h3", "in the cells that were built (seen only with std = 20)")

    one = story.build("topic")
    again = daemon.rerun(f"cells/{one['cells'][1]['id']}")
    admin.open(f"builds/{again['id']}")
    admin.see(".cause h3", "where std = 20")

    story.commit(fault(MISSING_HEADER))
    both = story.build("topic")
    admin.open(f"builds/{both['id']}/compare")
    admin.see(".cause")
    still = "Still failing: missing-header where std = 20"
    assert causes_by_section(admin) == ["New: missing-header where std = 17", still]
    admin.open(f"builds/{one['id']}/compare?base={both['id']}")
    admin.see(".cause")
    assert causes_by_section(admin) == ["Fixed: missing-header where std = 17", still]

    admin.open(f"builds/{green['id']}/compare?base={story.build(tier='nightyl')['id']}")
    admin.see(".empty", "Nothing to compare")
    admin.see(".banner", "no result for 2 cells")


def test_a_test_that_fails_in_one_cell_is_failing_and_its_regression_tells_each_time_apart(admin, daemon, repository):
    story = Story(daemon, repository, TWO_CELLS + "\ntest: {run: . ./check, reports: [r.xml]}", auto_bisect=False)

    def commit(passes, message="Change"):
        report = "echo \"<testsuite><testcase name='sum'>$result</testcase></testsuite>\" > r.xml"
        return repository.commit({"check": f'result=; {passes} || result="<failure/>"; {report}; {passes}'}, message)

    commit("true")
    story.build()
    culprit = commit(ONLY_20, "Sum in pairs")
    story.commit()
    broken = story.build()
    daemon.rerun(f"cells/{broken['cells'][1]['id']}")
    daemon.call("POST", "bisects", {"regression": 1}, status=202)
    story.settle()
    admin.open("projects/demo/tests?show=all+tests")
    assert f"1 of 2 cells, in #{broken['id']}" in admin.see("tr", "sum").text
    assert admin.texts("tbody .badge") == ["✕failed"]

    admin.open("regressions/1")
    admin.see("[aria-label=Bisect]", "Sum in pairs")
    admin.see(".timeline", f"First seen on this branch in #{broken['id']}")
    admin.click(".timeline li > span > a")
    admin.see("h1", "Sum in pairs")
    admin.see(".facts", culprit[:7])
    admin.see(".cause h3", "in the cells that were built (seen only with std = 17)")

    for passes in "true", ONLY_20:
        commit(passes, "Try again")
        story.build()
    admin.open("regressions/1")
    admin.see(".timeline", "Try again")
    assert admin.texts("[aria-label=Bisect]") == []


def test_the_forge_page_drops_a_problem_with_its_cause(admin, daemon, repository, tmp_path):
    commit = commit_script(repository, more=TWO_CELLS)
    (tmp_path / "empty").mkdir()
    with GitLab().come_up() as gitlab:
        gitlab.refusals = [(422, "Not for this token", {})] * 50
        hooked = Hooked(daemon, tmp_path / "empty", **gitlab.settings() | {"token": "wrong", "poll": 3600})
        hooked.wait(hooked.send("Push Hook", push(commit)))
        admin.open("projects/p/forge")
        admin.see(".banner", "could not be polled")
        admin.see(".banner", "could not be sent")

        hooked.wait_until_sent()
        gitlab.refusals.clear()
        hooked.change(token=TOKEN, poll=0)
        gitlab.wait_for(commit, "failed")
        hooked.wait_until_sent()
        admin.refresh()
        assert admin.texts(".banner") == []

    assert "posts nothing" in hooked.change(repo=None)["warnings"][0]
    admin.refresh()
    admin.see(".banner", "the settings lack a repository")


def test_a_search_keeps_up_a_mute_lasts_the_day_and_an_artifact_expires(mounted, admin, daemon, heddle, repository):
    script = f"echo needle | tee out; until test -e {mounted}/go; do sleep 0.1; done; echo needle; echo needle"
    more = "matrix: {cuda: none}\nartifacts: [out]"
    repository.commit({".heddle.yml": script_recipe(f"{script}\n{fault(MISSING_HEADER, 'test -e bad')}", more)})
    daemon.add_project("app", repository)
    admin.open(f"builds/{daemon.trigger('app')['id']}")
    admin.click(".tile.busy")
    admin.see(".line", "needle")
    admin.see("input[type=search]").send_keys("needle", Keys.ENTER)
    admin.wait(lambda: admin.texts(".found") == ["1 of 1"], "the first count")
    (mounted / "go").touch()
    admin.wait(lambda: admin.texts(".found") == ["1 of 3"], "the later count")

    admin.click("nav.tabs a", "Artifacts")
    admin.see("td a[download]", "out")
    shutil.rmtree(heddle.home / "artifacts")
    admin.refresh()
    admin.see("td", "no longer kept")
    assert admin.texts("td a[download]") == []

    repository.commit({"bad": ""})
    signature = daemon.build("app")["causes"][0]["signature"]
    admin.open(f"signatures/{signature}")
    today = admin.run("return new Date().toLocaleDateString('sv')")
    admin.run("arguments[0].value = arguments[1]", admin.see("[name=muted_until]"), today)
    admin.type("note", "Known")
    admin.save()
    admin.see("p", f"Muted until {today}")
    note = daemon.call("PATCH", f"projects/app/signatures/{signature}", {"muted_until": "2999-01-31"})
    assert note["muted_until"].startswith("2999-01-31T23:59:59")


def test_a_second_toolkit_of_one_release_is_listed_as_not_in_use(admin, daemon, heddle, tmp_path):
    spare = linked_copy(shared_toolkit(heddle, "cuda-12.9"), tmp_path / "spare")
    admin.driver.get("about:blank")
    daemon.stop()
    heddle.environment["CUDA_HOME"] = str(spare)
    daemon.start()
    admin.open("machines")
    admin.see("[aria-label='Not in use'] td", "cuda-12.9")
    assert admin.texts("[aria-label=Toolchains] td b").count("cuda-12.9") == 1
