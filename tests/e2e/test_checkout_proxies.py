"""Fetching over HTTP: proxy variables mean what they mean to git, and redirects keep credentials safe."""

import os
import random
import ssl
import subprocess

import pytest

from harness import reserve_port
from harness.checkouts import add_submodule, make_project, run
from harness.git_http import HttpServer, make_certificate
from harness.proxy import ForwardProxy
from harness.repository import GIT_ENVIRONMENT

# libcurl takes every name under localhost for loopback, and asks no name server.
HOST = "git.corp.localhost"
PASSWORD = "s3cret/word"
LOGIN = "me:s3cret%2Fword"


@pytest.fixture(autouse=True)
def project(tmp_path, heddle):
    heddle.environment = {name: value for name, value in heddle.environment.items() if "_proxy" not in name.lower()}
    return make_project(tmp_path / "project")


@pytest.fixture
def https(tmp_path, heddle):
    certificate = make_certificate(tmp_path, HOST)
    heddle.environment |= dict.fromkeys(["SSL_CERT_FILE", "GIT_SSL_CAINFO"], str(certificate))
    with HttpServer(tmp_path, certificate=certificate, host=HOST) as server:
        yield server


@pytest.fixture
def http(tmp_path):
    with HttpServer(tmp_path, host=HOST) as server:
        yield server


@pytest.fixture
def numeric(tmp_path):
    with HttpServer(tmp_path, host="127.0.0.1") as server:
        yield server


@pytest.fixture
def proxy():
    with ForwardProxy() as proxy:
        yield proxy


@pytest.fixture
def nobody():
    """An address that refuses connections."""
    with reserve_port() as holder:
        yield "{}:{}".format(*holder.getsockname())


def assert_same_route_as_git(heddle, proxy, server, variables, proxied):
    url, expected = f"{server.url}/project", {server.server_port} if proxied else set()
    environment = heddle.environment | GIT_ENVIRONMENT | variables
    subprocess.run(["git", "ls-remote", url], env=environment, check=True, capture_output=True)
    assert proxy.ports == expected
    proxy.ports.clear()
    assert "says one" in run(heddle, url, env=variables)[1]
    assert proxy.ports == expected


@pytest.mark.parametrize(
    ("server", "settings", "proxied"),
    [
        ("https", "https_proxy=PROXY", True),
        ("https", "HTTPS_PROXY=http://PROXY/", True),
        ("https", "https_proxy=PROXY; HTTPS_PROXY=NOBODY; all_proxy=NOBODY", True),
        ("https", "https_proxy=; HTTPS_PROXY=PROXY; all_proxy=PROXY", False),
        ("https", "http_proxy=PROXY", False),
        ("https", "all_proxy=PROXY; ALL_PROXY=NOBODY", True),
        ("https", "ALL_PROXY=socks5h://PROXY", True),
        ("https", "https_proxy=PROXY; no_proxy=corp.localhost", False),
        ("https", "https_proxy=PROXY; NO_PROXY=other.localhost, .CORP.localhost", False),
        ("https", "https_proxy=PROXY; no_proxy=orp.localhost; NO_PROXY=*", True),
        ("https", "https_proxy=PROXY; no_proxy=; NO_PROXY=*", True),
        ("https", "https_proxy=PROXY; no_proxy=*", False),
        ("http", "http_proxy=PROXY", True),
        ("http", "HTTP_PROXY=PROXY; https_proxy=PROXY", False),
        ("numeric", "all_proxy=socks5://PROXY", True),
        ("numeric", "http_proxy=PROXY; no_proxy=10.0.0.0/8, 127.0.0.0/8", False),
        ("numeric", "http_proxy=PROXY; no_proxy=127.0.1.0/24", True),
    ],
)
def test_a_fetch_takes_the_route_that_git_takes(request, heddle, proxy, nobody, server, settings, proxied):
    pairs = [setting.split("=") for setting in settings.split("; ")]
    variables = {name: value.replace("PROXY", proxy.address).replace("NOBODY", nobody) for name, value in pairs}
    assert_same_route_as_git(heddle, proxy, request.getfixturevalue(server), variables, proxied)


def test_a_proxy_with_no_port_is_at_1080(heddle, http):
    host = f"127.8.{os.getpid() // 250 % 250}.{os.getpid() % 250 + 1}"
    try:
        proxy = ForwardProxy(address=(host, 1080))
    except OSError:
        pytest.skip("another program has port 1080")
    with proxy:
        assert_same_route_as_git(heddle, proxy, http, {"http_proxy": host}, True)


def test_a_proxy_may_speak_tls(tmp_path, heddle, http):
    certificate = make_certificate(tmp_path)
    with ForwardProxy(certificate=certificate) as proxy:
        variables = {"http_proxy": f"https://localhost:{proxy.server_address[1]}"}
        assert "or the proxy's" in heddle("run", f"{http.url}/project", env=variables, status=3).stderr
        variables |= dict.fromkeys(["SSL_CERT_FILE", "GIT_PROXY_SSL_CAINFO"], str(certificate))
        assert_same_route_as_git(heddle, proxy, http, variables, True)


def test_submodules_and_lfs_each_take_their_own_route(tmp_path, heddle, https, http, numeric, project):
    commit = make_project(tmp_path / "library").git("rev-parse", "HEAD")
    add_submodule(project, "far", f"{http.url}/library", commit)
    add_submodule(project, "near", f"{numeric.url}/library", commit)
    https.login = "ci:token"
    with ForwardProxy(f"me:{PASSWORD}") as proxy, HttpServer(tmp_path, host="lfs.localhost") as storage:
        https.lfs_downloads_from = storage
        project.commit({".gitattributes": "word filter=lfs\n", "word": storage.add_lfs(b"large")})
        variables = {"all_proxy": f"{LOGIN}@{proxy.address}", "no_proxy": "10.0.0.0/8, 127.0.0.0/8"}
        url = https.url.replace("://", "://ci:token@")
        assert "says large" in run(heddle, f"{url}/project", env=variables)[1]
        assert proxy.ports == {https.server_port, http.server_port, storage.server_port}
    assert not http.logins + numeric.logins + storage.logins


@pytest.mark.parametrize("server", ["http", "https"])
@pytest.mark.parametrize("asked_for", ["the project", "an LFS file"])
def test_a_failing_proxy_is_named_and_its_password_is_not(request, heddle, project, numeric, nobody, server, asked_for):
    remote = request.getfixturevalue(server)
    url = f"{remote.url}/project"
    if asked_for == "an LFS file":
        files = {".gitattributes": "word filter=lfs\n", "word": remote.add_lfs(b"large")}
        project.commit(files | {".lfsconfig": f"[lfs]\nurl = {url}\n"})
        url = f"{numeric.url}/project"
    with ForwardProxy("me:another") as proxy:
        for address, advice in [
            (f"http://{LOGIN}@{proxy.address}", f"refused it. Write {server}_proxy as"),
            (f"http://{LOGIN}@{nobody}", f"{server}_proxy is set"),
            (f"http://localhost:{PASSWORD}@{proxy.address}", f"{server}_proxy is set"),
            (f"gopher://{LOGIN}@{proxy.address}", f"{server}_proxy is set"),
        ]:
            done = heddle("run", url, env={f"{server}_proxy": address, "no_proxy": "127.0.0.1"}, status=3)
            assert advice in done.stderr
            assert "s3cret" not in done.stdout + done.stderr


def test_a_proxy_that_forbids_the_server_is_named(heddle, https, proxy):
    proxy.refusal = 403
    done = heddle("run", f"{https.url}/project", env={"https_proxy": proxy.address}, status=3)
    assert "the proxy in https_proxy answered with status 403" in done.stderr


def test_each_host_of_a_redirect_takes_its_own_route(heddle, numeric, http, proxy):
    numeric.moved_to = http.url
    variables = {"http_proxy": proxy.address, "no_proxy": "127.0.0.1"}
    assert "says one" in run(heddle, f"{numeric.url}/project", env=variables)[1]
    assert proxy.ports == {http.server_port}
    assert len(numeric.requests) == 1


def test_a_login_follows_a_redirect_to_https_and_nothing_follows_one_back(heddle, http, https):
    http.moved_to, https.login = https.url, "ci:token"
    assert "says one" in run(heddle, f"{http.url}/project".replace("://", "://ci:token@"))[1]
    assert not http.logins

    http.requests.clear()
    https.moved_to = http.url
    assert "cannot follow its redirect" in heddle("run", f"{https.url}/project", status=3).stderr
    assert not http.requests


def test_a_redirect_in_a_circle_or_to_a_file_is_refused(heddle, http, tmp_path):
    for place, cause in [(http.url, "in a circle"), (tmp_path.as_uri(), "cannot follow its redirect")]:
        http.moved_to = place
        assert cause in heddle("run", f"{http.url}/project", status=3).stderr


def test_a_server_may_speak_only_tls_1_3(heddle, https):
    https.tls.minimum_version = ssl.TLSVersion.TLSv1_3
    assert "says one" in run(heddle, f"{https.url}/project")[1]


def test_a_pack_that_is_cut_short_is_an_error_and_the_next_fetch_is_whole(heddle, http, project):
    project.commit({"noise": random.Random(1).randbytes(2_000_000).hex()})
    http.cut_packs = True
    assert "cannot fetch" in heddle("run", f"{http.url}/project", status=3).stderr
    http.cut_packs = False
    assert "says one" in run(heddle, f"{http.url}/project")[1]
