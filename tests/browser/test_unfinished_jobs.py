"""Jobs that a maintainer must be able to finish: a re-run of some cells, a look at a fetch, and explaining a log."""

from selenium.webdriver.support.select import Select

from harness.daemon_helpers import add, wait_until_tidy

ERROR = "a.cu:1:10: fatal error: span: No such file or directory"
NO_TOOLKIT = "matrix: {cuda: none}"


def built(daemon, number):
    return [cell["axes"]["n"] for cell in daemon.get(f"builds/{number}")["cells"]]


def test_a_cancelled_build_offers_its_failed_and_its_unfinished_cells(gate, admin, daemon, heddle, repository):
    script = f"[[ $HEDDLE_VAR_N != 1 ]] || {{ echo '{ERROR}'; exit 1; }}\n{gate.wait}"
    add(daemon, repository, script, "matrix: {cuda: none, vars: {n: [1, 2, 3]}}")
    admin.open(f"builds/{daemon.trigger('p')['id']}")
    admin.see(".tile.bad")
    place = admin.see("button", "Cancel").rect
    admin.click("button", "Cancel")
    admin.see("h1 .badge", "cancelled")
    assert admin.texts(".heading button:enabled") == ["Re-run 1 failed", "Re-run 2 unfinished", "Re-run all"]
    assert admin.see("button:disabled", "Cancel").rect == place

    gate.open()
    admin.click("button", "Re-run 1 failed")
    admin.see("h1 .badge", "failed")
    assert built(daemon, 2) == ["1"]
    admin.driver.back()
    admin.click("button", "Re-run 2 unfinished")
    admin.see("h1 .badge", "passed")
    assert built(daemon, 3) == ["2", "3"]

    heddle("rerun", "1", "--state", "cancelled", "--state", "error", "--wait")
    assert built(daemon, 4) == ["2", "3"]
    for body in {"states": []}, {"states": ["passed"]}, {"states": [1]}, {"states": ["failed"], "failed": True}:
        daemon.call("POST", "builds/1/rerun", body, status=400)
    daemon.call("POST", "builds/1/rerun", {"states": ["error"]}, status=409)


def test_a_fetch_is_followed_while_it_runs_and_read_after_it_ends(gate, admin, daemon, heddle, repository):
    add(daemon, repository, more=f"{NO_TOOLKIT}\nfetch: |\n  {gate.wait}\n  echo the mirror is gone; exit 1")
    admin.open(f"builds/{daemon.trigger('p')['id']}")
    admin.see("[aria-label=Fetch] .line", "waiting")
    assert daemon.request("GET", "cells/1/fetch-log", token=None).status == 401
    admin.allow_complaint("fetch-log")
    admin.click("button", "Cancel")
    admin.see("h1 .badge", "cancelled")
    admin.click(".tile")
    admin.see("log-viewer:not([fetch]) .line", "waiting")
    wait_until_tidy(heddle.home)

    admin.click("button", "Re-run")
    admin.click(".tile.idle", "queued")
    admin.see("h1 .badge", "queued")
    admin.see("[aria-label=Fetch] .line", "waiting")
    gate.open()
    admin.see("h1 .badge", "failed")
    admin.see("log-viewer:not([fetch]) .line", "the mirror is gone")
    assert daemon.request("GET", "cells/2/fetch-log").status == 404


def test_a_projects_own_log_is_explained_with_its_own_rules(admin, daemon, heddle, repository):
    rule = r"{match: 'no licence for (\w+)', category: missing-dependency, hint: 'Run `renew $subject`'}"
    rules = f"{NO_TOOLKIT}\ntriage: {{rules: [{rule}], ignore: ['^a\\.cu:']}}"
    add(daemon, repository, f"echo '{ERROR}'; echo no licence for solver; exit 1", rules)
    [cause] = daemon.build("p")["causes"]
    log = f"{ERROR}\nno licence for solver\n"

    admin.open("explain")
    admin.fill("Explain", log=log)
    admin.see(".cause h3", "missing-dependency at line 2")
    admin.see(".cause", "Seen in 1 build of p")
    assert admin.texts(".hint code") == ["renew solver"]
    told = heddle("explain", "-", "--daemon", input=log).stdout
    assert "rules of the project p" in told
    assert cause["signature"] in told

    # The project has not had this failure, so the log is the project's only if the user says so.
    unseen = log.replace("solver", "mesher")
    admin.type("log", unseen)
    admin.fill("Explain")
    admin.see(".cause h3", "missing-header at line 1")
    Select(admin.see("[name=project]")).select_by_value("p")
    admin.fill("Explain")
    admin.see(".hint code", "renew mesher")
    assert heddle("explain", "-", "--daemon", input=unseen).stdout.startswith("missing-header")
    assert heddle("explain", "-", "--project", "p", input=unseen).stdout.startswith("missing-dependency")

    daemon.add_project("other", repository)
    stranger = daemon.make_token("read", project="other")
    assert daemon.call("POST", "explain", log.encode(), token=stranger)["project"] is None
    assert daemon.request("GET", "projects/p/recipe", token=stranger).status == 404
