"""Changing a project: its secrets stay with their host, and nothing else that a request leaves out is touched."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from harness.forges import TOKEN, GitHub, Hooked, Receiver, commit_script
from harness.git_http import HttpServer

PATH = "project/.git"


@pytest.fixture
def old(repository, tmp_path):
    commit_script(repository)
    with HttpServer(tmp_path, login="me:old-token") as server:
        yield server


@pytest.fixture
def new(tmp_path):
    with HttpServer(tmp_path, login="me:new-token") as server:
        yield server


class Forge(Receiver):
    """Notes the token of each request, and answers with `status`."""

    def __init__(self, status=201):
        super().__init__()
        self.status = status
        self.come_up()

    def take(self, request, _body):
        self.taken.append(request.headers["Authorization"].split()[-1])
        return self.status, "", {}


def change(daemon, status=200, **fields):
    return daemon.call("PATCH", "projects/p", fields, status=status)


def with_login(server, login):
    return server.url.replace("://", f"://{login}@")


@pytest.mark.parametrize("in_address", [False, True])
def test_credentials_do_not_follow_a_project_to_another_host(daemon, old, new, in_address):
    if in_address:
        daemon.add_project("p", f"{with_login(old, old.login)}/{PATH}")
    else:
        daemon.add_project("p", f"{old.url}/{PATH}", credentials={"username": "me", "password": "old-token"})
    moved = change(daemon, url=f"{new.url}/{PATH}")
    assert daemon.build("p")["state"] == "error"
    assert new.requests
    assert new.logins == []
    assert not moved["has_credentials"]
    [warning] = moved["warnings"]
    assert f"credentials for {old.url}/{PATH} were dropped (username, password)" in warning


def test_a_queued_build_takes_the_address_and_the_credentials_together(serve, old, new):
    daemon = serve("--slots", "1")
    daemon.add_project("p", f"{old.url}/{PATH}", credentials={"username": "me", "password": "old-token"})
    old.stall_packs = True
    first = daemon.trigger("p")
    assert old.stalled.wait(120)
    waiting = [daemon.trigger("p") for _ in range(3)]
    moved = change(daemon, url=f"{new.url}/{PATH}", credentials={"username": "me", "password": "new-token"})
    # A restart puts back in the queue whatever had begun.
    daemon.stop()
    daemon.start()
    assert [daemon.wait(build)["state"] for build in [first, *waiting]] == ["passed"] * 4
    assert (set(old.logins), set(new.logins)) == ({old.login}, {new.login})
    assert not moved.get("warnings")


def test_correcting_an_address_keeps_the_login_in_it_and_a_new_password_replaces_it(daemon, old):
    daemon.add_project("p", f"{with_login(old, old.login)}/misspelt")
    change(daemon, url=f"{old.url}/{PATH}")
    assert daemon.build("p")["state"] == "passed"
    old.login = "me:rotated"
    change(daemon, credentials={"password": "rotated"})
    assert daemon.build("p")["state"] == "passed"


def test_one_credential_is_changed_or_removed_without_the_others(daemon, old):
    daemon.add_project("p", f"{old.url}/{PATH}", credentials={"username": "me", "password": "old-token"})
    change(daemon, credentials={"known_hosts": "example.org ssh-ed25519 AAAA"})
    assert daemon.build("p")["state"] == "passed"
    assert change(daemon, credentials={"username": None})["stored_credentials"] == ["password", "known_hosts"]
    assert not change(daemon, credentials=None)["has_credentials"]


def test_a_waiting_status_does_not_take_the_old_token_to_a_new_api(daemon, heddle, repository):
    commit_script(repository)
    with Forge(503) as old, Forge() as new:
        hooked = Hooked(daemon, repository, type="gitea", api_url=old.url, repo="lab/solver", token="old-token")
        daemon.build("p")
        wait_for(lambda: old.taken, "a status")
        said = heddle("forge", "set", "p", "--api-url", new.url)
        hooked.wait_until_sent()
        assert new.taken == []
        assert f"token for {old.url} was dropped" in said.stderr

        assert daemon.call("PATCH", "projects/p", {"forge": {"token": "new-token"}})["warnings"] == []
        daemon.build("p")
        hooked.wait_until_sent()
        assert (set(old.taken), set(new.taken)) == ({"old-token"}, {"new-token"})


def test_a_waiting_status_does_not_take_a_new_token_to_the_host_that_the_project_left(daemon, repository):
    commit = commit_script(repository)
    with Forge(503) as old, Forge() as new:
        hooked = Hooked(daemon, f"{old.url}/lab/solver", type="gitea", repo="lab/solver", token="old-token")
        daemon.build("p", commit=commit)
        wait_for(lambda: old.taken, "a status")
        change(daemon, url=f"{new.url}/lab/solver", forge={"token": "new-token"})
        wait_for(lambda: "new-token" in old.taken + new.taken, "the new token")
        assert (set(old.taken), set(new.taken)) == ({"old-token"}, {"new-token"})
        hooked.wait_until_sent()


def test_a_corrected_api_address_keeps_its_token(daemon, repository):
    commit = commit_script(repository)
    with GitHub().come_up() as github:
        hooked = Hooked(daemon, repository, type="github", api_url=f"{github.url}/typo", repo=github.repo, token=TOKEN)
        assert hooked.change(api_url=github.url)["warnings"] == []
        daemon.build("p")
        github.wait_for(commit, "success")


def test_the_command_moves_a_project_and_says_what_was_dropped(daemon, heddle, old, new, tmp_path):
    credentials = {"username": "me", "password": "old-token"}
    Hooked(daemon, f"{old.url}/{PATH}", project={"credentials": credentials}, type="gitea", token="old-token")
    said = heddle("project", "set", "p", "--url", f"{new.url}/{PATH}").stderr
    assert "credentials for" in said
    assert "forge's token for" in said
    (tmp_path / "token").write_text("new-token\n")
    heddle("project", "set", "p", "--password-file", tmp_path / "token")
    heddle("project", "set", "p", "--username", "me")
    assert daemon.build("p")["state"] == "passed"
    heddle("project", "set", "p", "--username", "")
    assert daemon.get("projects/p")["stored_credentials"] == ["password"]


def test_changes_of_different_fields_at_the_same_time_all_stand(daemon, repository):
    Hooked(daemon, repository)
    with ThreadPoolExecutor() as pool:
        for turn in range(1, 21):
            on = turn % 2 == 1
            changes = [{"public": on}, {"auto_bisect": not on}, {"forge": {"tags": [f"v{turn}"]}}]
            list(pool.map(lambda fields: change(daemon, **fields), changes))
            project = daemon.get("projects/p")
            assert (project["public"], project["auto_bisect"], project["forge"]["tags"]) == (on, not on, [f"v{turn}"])


def test_a_change_is_refused_if_a_field_is_not_as_expected(daemon, repository):
    Hooked(daemon, repository, repo="lab/solver")
    refusal = change(daemon, 409, public=True, expected={"public": False, "forge.repo": "lab/other"})
    assert '"forge.repo"' in refusal["detail"]
    assert not daemon.get("projects/p")["public"]
    assert change(daemon, public=True, expected={"public": False, "forge.repo": "lab/solver", "recipe": None})["public"]
