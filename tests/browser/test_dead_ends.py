"""Each thing that can be done can be undone, and a slip costs nothing."""

import os

from selenium.webdriver.common.keys import Keys

from harness.daemon_helpers import add
from harness.forges import GitHub, Hooked, commit_script, push
from harness.repository import script_recipe

ERROR = "a.cu:1:10: fatal error: span: No such file or directory"
NO_TOOLKIT = "matrix: {cuda: none}"
IS_IN_LOG_WINDOW = """
const [view, box] = [".window", arguments[0]].map((name) => document.querySelector(name)?.getBoundingClientRect());
return !!box && box.top >= view.top && box.bottom <= view.bottom && box.left >= view.left && box.right <= view.right;
"""


def wait_in_view(browser, selector):
    browser.wait(lambda: browser.run(IS_IN_LOG_WINDOW, selector), f"{selector} to come into view")


def test_a_failure_is_found_muted_and_unmuted_and_its_log_keeps_working(admin, daemon, heddle, build):
    script = f"echo '{ERROR}'\nseq 100000\nprintf '%900s\\n' far-right | sed s/far-/needle-/\nseq 100\nexit 1"
    [cause] = build(script_recipe(script, NO_TOOLKIT))["causes"]
    for route in "regressions", "projects/app/trends":
        admin.open(route)
        admin.type("axes", "sm>=x" + Keys.ENTER)
        admin.see(".empty", "That cannot be looked for")
        assert admin.value("axes") == "sm>=x"
        admin.allow_complaint("status of 400")

    daemon.call("PATCH", f"projects/app/signatures/{cause['signature']}", {"muted_until": "2999-01-01"})
    admin.open("signatures?q=span")
    admin.click("td a", "missing-header")
    admin.click("button", "Unmute")
    admin.wait(lambda: "Muted until" not in admin.texts("main")[0], "the mute to end")
    assert not daemon.get("builds/1")["causes"][0]["muted"]

    admin.open(f"cells/{cause['cells'][0]}?line={cause['line']}")
    wait_in_view(admin, ".line.marked")
    daemon.stop()
    admin.allow_complaint("net::ERR")
    admin.see("input[type=search]").send_keys("needle-right", Keys.ENTER)
    admin.see(".status", "No connection")
    daemon.start()
    wait_in_view(admin, "mark")
    assert admin.run("return document.querySelector('.window').scrollLeft") > 0
    admin.click("a.error-line")
    wait_in_view(admin, ".line.marked > a")

    admin.sign_in(heddle, HEDDLE_TOKEN=daemon.make_token("trigger"))
    admin.open("projects/app/settings")
    admin.see("h1", "Not allowed")
    assert admin.texts("main button") == []


def test_a_status_is_retried_the_secret_replaced_and_the_forge_disconnected(admin, daemon, heddle, repository):
    commit = commit_script(repository, more=NO_TOOLKIT)
    with GitHub().come_up() as github:
        github.refusals = [(404, "Not Found", {})] * 50
        hooked = Hooked(daemon, repository, **github.settings())
        hooked.wait(hooked.send("push", push(commit)))
        admin.open("projects/p/forge")
        admin.see(".banner", "“Repository for statuses”")
        github.refusals.clear()
        admin.click(".banner button", "Retry")
        github.wait_for(commit, "success")
        hooked.wait_until_sent()
    assert "no unsent message" in heddle("forge", "retry", "p", hooked.list("outbox")[0]["id"], status=None).stderr

    admin.type("repo", "no-owner")
    admin.fill("Save")
    admin.see("output", "“Repository for statuses” must be OWNER/NAME")
    admin.expect_refusal(400)

    admin.click("button", "Make a new secret")
    admin.confirm()
    admin.see("p", "not shown again")
    assert hooked.post(b"{}", hooked.headers("ping", b"{}")).status == 401

    admin.click("button", "Disconnect")
    admin.confirm()
    admin.wait(lambda: daemon.get("projects/p")["forge"] is None, "the forge to go")


def test_a_long_queue_does_not_hide_the_running_build(gate, admin, daemon, repository):
    add(daemon, repository, gate.wait, NO_TOOLKIT)
    daemon.trigger("p")
    admin.open("builds/1")
    admin.see(".tile.busy")
    for _ in range(55):
        daemon.trigger("p")
    for route in "", "projects/p":
        admin.open(route)
        admin.see("td a", "#1 ")


def test_a_relative_path_is_stored_as_the_folder_that_it_named(admin, daemon, repository):
    commit_script(repository)
    folder = os.readlink(f"/proc/{daemon.process.pid}/cwd")
    admin.open("")
    admin.fill("Add project", name="p", url=os.path.relpath(repository.path, folder))
    admin.see(".empty", "No builds yet")
    assert daemon.get("projects/p")["url"] == str(repository.path)
