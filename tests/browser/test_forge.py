"""Setting up a webhook, reading its deliveries, and approving a fork's build."""

import json

from harness import wait_for
from harness.forges import GitHub, Hooked, commit_script, commit_to_pull_request, pull_request, push, sign


def test_the_address_and_secret_on_the_page_work_and_a_delivery_can_be_replayed(admin, daemon, repository):
    commit = commit_script(repository)
    daemon.add_project("app", repository)
    admin.open("projects/app")
    admin.click("nav.tabs a", "Forge")
    admin.see(".empty", "Nothing has come in")
    admin.fill("Save")
    admin.see("p", "not shown again")
    address, secret = admin.texts(".copyable code")
    assert address == f"{daemon.url}/hooks/app"

    daemon.call("PATCH", "projects/app", {"forge": {"branches": []}})
    body = json.dumps(push(commit, message="<b>Bold</b>")).encode()
    for key, status in ("wrong", 401), (secret, 202):
        headers = {"X-GitHub-Event": "push", "X-Hub-Signature-256": f"sha256={sign(body, key)}"}
        assert daemon.request("POST", "/hooks/app", body, token=None, headers=headers).status == status
    admin.open("projects/app/forge")
    assert "does not match “Branches to build”" in admin.see("tr", "ignored").text
    admin.see("tr", "X-Hub-Signature-256 was wrong")
    assert admin.texts(".copyable code") == [address]

    admin.type("branches", "release/* main")
    admin.save()
    assert daemon.get("projects/app")["forge"]["branches"] == ["release/*", "main"]
    admin.click("label", "Comment on pull requests")
    admin.save()
    assert daemon.get("projects/app")["forge"]["comments"] is False

    admin.click("button", "Replay")
    admin.click("td a", "#1 <b>Bold</b>")
    admin.see("h1 .badge", "passed")


def test_a_forks_build_is_approved_from_its_page(browser, daemon, heddle, repository):
    commit_script(repository)
    commit = commit_to_pull_request(repository, {})
    details = {"title": "<b>Faster</b>", "user": {"login": "ada"}, "html_url": "https://git.invalid/a/b/pull/7"}
    Hooked(daemon, repository, project={"public": True}).send(
        "pull_request", pull_request(commit, fork=True, **details)
    )
    browser.open("builds/1")
    browser.see(".banner", "from a fork")
    browser.see(".pull-request", "Pull request 7: <b>Faster</b> by ada")
    assert browser.see("a", "Read the diff").get_attribute("href") == "https://git.invalid/a/b/pull/7/files"
    assert browser.texts(".heading button") == []

    browser.sign_in(heddle)
    browser.open("builds/1")
    browser.click("button", f"Approve {commit[:7]}")

    browser.see("h1 .badge", "passed")
    browser.see(".facts", "approved by admin")


def test_the_page_names_the_right_that_a_token_lacks_to_comment(admin, daemon, repository):
    commit_script(repository, "false")
    with GitHub() as github:
        github.may_comment = False
        hooked = Hooked(daemon, repository, **github.come_up().settings())
        hooked.send("pull_request", pull_request(commit_to_pull_request(repository, {})))
        wait_for(lambda: any(message["error"] for message in hooked.list("outbox")), "the refusal")

        admin.open("projects/p/forge")

        assert '"Pull requests: write"' in admin.see(".banner", "comment could not be sent").text
