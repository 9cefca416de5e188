"""Reaching a remote: logins, certificates, host keys, and servers that do not answer."""

import json
import socket
from pathlib import Path

import pytest

from harness import SHORT_LIMIT
from harness.checkouts import add_submodule, build_error, build_log, make_project, run
from harness.git_http import HttpServer, make_certificate
from harness.git_ssh import SshServer, make_key

LOGIN = {"username": "ci", "password": "s3cret/word"}
SENT = "ci:s3cret/word"


@pytest.fixture(autouse=True)
def project(tmp_path, heddle):
    heddle.environment["HOME"] = str(tmp_path / "user")
    heddle.environment.pop("SSH_AUTH_SOCK", None)
    return make_project(tmp_path / "project", "echo says $(cat word)\ncat .git/config")


@pytest.fixture
def https(tmp_path, heddle):
    """Ask for it before `daemon`, which must start with the certificate trusted."""
    certificate = make_certificate(tmp_path)
    heddle.environment["SSL_CERT_FILE"] = str(certificate)
    with HttpServer(tmp_path, SENT, certificate) as server:
        yield server


@pytest.fixture
def ssh(tmp_path):
    with SshServer(tmp_path / "sshd") as server:
        yield server


def test_a_private_project_builds_over_https(https, daemon):
    daemon.add_project("p", f"{https.url}/project", credentials=LOGIN)
    log = build_log(daemon)
    assert "says one" in log
    assert "s3cret" not in "".join(log)


def test_a_password_in_the_url_works_and_is_shown_nowhere(https, heddle):
    url = https.url.replace("://", "://ci:s3cret%2Fword@")
    build, log = run(heddle, f"{url}/project")
    assert f"\turl = {https.url}/project" in log
    assert "s3cret" not in "".join(log) + json.dumps(build)
    for broken in (f"{url}/absent", f"{url}/project".replace("%2F", "/")):
        done = heddle("run", broken, status=None)
        assert done.returncode in (2, 3)
        assert "s3cret" not in done.stdout + done.stderr


def test_a_wrong_password_is_tried_once(https, daemon):
    daemon.add_project("p", f"{https.url}/project", credentials=LOGIN | {"password": "stale"})
    assert "refused the user name and password" in build_error(daemon)
    assert https.logins == ["ci:stale"]


def test_a_missing_login_is_asked_for(https, daemon):
    daemon.add_project("p", f"{https.url}/project")
    assert "give the project's credentials a username" in build_error(daemon)


@pytest.mark.parametrize("trusted", ["another authority", "another name"])
def test_an_untrusted_server_gets_no_request(tmp_path, heddle, trusted):
    other = make_certificate(tmp_path, "other.invalid")
    heddle.environment["SSL_CERT_FILE"] = str(other)
    with HttpServer(tmp_path, SENT, other if trusted == "another name" else make_certificate(tmp_path)) as server:
        assert "name its file in SSL_CERT_FILE" in heddle("run", f"{server.url}/project", status=3).stderr
        assert not server.requests


def test_a_submodule_on_another_host_gets_no_credentials(tmp_path, https, daemon, project):
    commit = make_project(tmp_path / "library").git("rev-parse", "HEAD")
    daemon.add_project("p", f"{https.url}/project", credentials=LOGIN)
    add_submodule(project, "own", f"{https.url}/library", commit)
    assert "says one" in build_log(daemon)

    with HttpServer(tmp_path, SENT, host="127.0.0.1") as other:
        add_submodule(project, "foreign", f"{other.url}/library", commit)
        assert "credentials go to the project's own host only" in build_error(daemon)
        assert other.requests
        assert not other.logins


def test_credentials_do_not_follow_a_redirect_to_another_host(tmp_path, daemon):
    with HttpServer(tmp_path) as server, HttpServer(tmp_path, SENT, host="127.0.0.1") as other:
        server.moved_to = other.url
        daemon.add_project("p", f"{server.url}/project", credentials=LOGIN)
        assert "the URL that the repository has moved to" in build_error(daemon)
        assert not other.logins


def test_a_silent_server_is_given_up_and_the_daemon_carries_on(heddle, serve, project):
    heddle.configure(f"limits: {{git_silence: {SHORT_LIMIT}s}}")
    daemon = serve()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for scheme in ("http", "ssh"):
            daemon.add_project(scheme, f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/project")
        for build in map(daemon.wait, [daemon.trigger("http"), daemon.trigger("ssh")]):
            assert (build["state"], build["cells"]) == ("error", [])
            assert f"silent for {SHORT_LIMIT} s" in build["reason"]
            assert "limits.git_silence" in build["reason"]
    daemon.add_project("p", project)
    assert "says one" in build_log(daemon)


def test_an_unreachable_server_or_a_wrong_path_is_named(tmp_path, heddle):
    with socket.socket() as closed, HttpServer(tmp_path) as server:
        closed.bind(("127.0.0.1", 0))
        for url in (f"http://127.0.0.1:{closed.getsockname()[1]}/project", f"{server.url}/absent"):
            message = heddle("run", url, status=3).stderr
            assert f"cannot fetch {url}" in message
            assert "Check the URL" in message


@pytest.mark.parametrize(("form", "host_key"), [("url", "ed25519"), ("scp", "ecdsa")])
def test_a_project_builds_over_ssh_with_any_of_the_servers_keys(tmp_path, ssh, daemon, project, form, host_key):
    key = ssh.authorize(tmp_path / "key", passphrase="open sesame")
    url = f"{ssh.url}{project}" if form == "url" else f"[{ssh.user}@127.0.0.1:{ssh.port}]:{project}"
    credentials = {
        "ssh_key": key.replace("\n", "\r\n").strip(),
        "ssh_passphrase": "open sesame",
        "known_hosts": "# as ssh-keyscan prints it\n" + ssh.known_hosts(host_key),
    }
    daemon.add_project("p", url, credentials=credentials)
    assert "says one" in build_log(daemon)


def test_an_unknown_or_changed_host_key_is_refused(tmp_path, ssh, daemon, project):
    key = ssh.authorize(tmp_path / "key")
    other = f"[127.0.0.1]:{ssh.port} {make_key(tmp_path / 'other')}"
    for name, known_hosts, cause in [("new", "", "is not known"), ("changed", other, "differs from")]:
        daemon.add_project(name, f"{ssh.url}{project}", credentials={"ssh_key": key, "known_hosts": known_hosts})
        reason = build_error(daemon, project=name)
        assert cause in reason
        assert f"ssh-keyscan -p {ssh.port} 127.0.0.1" in reason


@pytest.mark.parametrize("passphrase", ["", "not given"])
def test_a_key_that_does_not_open_the_server_is_named(tmp_path, ssh, daemon, project, passphrase):
    make_key(tmp_path / "key", passphrase=passphrase)
    credentials = {"ssh_key": (tmp_path / "key").read_text(), "known_hosts": ssh.known_hosts()}
    daemon.add_project("p", f"{ssh.url}{project}", credentials=credentials)
    assert "Check that the server knows the key" in build_error(daemon)


def test_a_reproduced_fork_gets_the_users_keys_only_for_the_project(tmp_path, ssh, heddle, project):
    ssh.authorize(tmp_path / "user/.ssh/id_ed25519")
    (tmp_path / "user/.ssh/known_hosts").write_text(ssh.known_hosts())
    other = make_project(tmp_path / "other")

    def as_forks():
        [cell] = heddle.json("run", f"{ssh.url}{project}")["cells"]
        manifest = tmp_path / "manifest.json"
        manifest.write_text(json.dumps(json.loads(Path(cell["manifest"]).read_text()) | {"from_fork": True}))
        return manifest

    assert "a fork's terms" in heddle("reproduce", as_forks()).stderr
    add_submodule(project, "other", "../other", other.git("rev-parse", "HEAD"))
    manifest = as_forks()
    assert "for a fork's commit" in heddle("reproduce", manifest, status=3).stderr
    assert "is a path" in heddle("reproduce", manifest, "--source", project, status=2).stderr
    heddle("reproduce", manifest, "--trust")


def test_the_users_own_keys_serve_a_run_but_not_the_daemon(tmp_path, ssh, heddle, daemon, project):
    make_key(tmp_path / "user/.ssh/id_ed25519", passphrase="locked")
    ssh.authorize(tmp_path / "user/.ssh/id_ecdsa", kind="ecdsa")
    (tmp_path / "user/.ssh/known_hosts").write_text("@cert-authority * nonsense\n" + ssh.known_hosts())
    assert "says one" in run(heddle, f"{ssh.url}{project}")[1]
    daemon.add_project("p", f"{ssh.url}{project}")
    assert "credentials an ssh_key" in build_error(daemon)
