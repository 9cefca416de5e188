"""Where a fork's commit can connect. The daemon runs as an ordinary user, on the machine of harness/internet.py."""

import functools
import json
import os
import signal
import socket

import pytest

from harness import wait_for
from harness.checkouts import add_submodule, make_project
from harness.forges import Hooked, commit_script, commit_to_pull_request, pull_request
from harness.git_http import HttpServer
from harness.internet import OWN, PRIVATE, PROXY, PUBLIC, Internet, drop_privileges, isolated
from harness.namespaces import drop_capabilities_in_bubblewrap
from harness.processes import descendants, read_command, signal_each, workers_of
from harness.program import log_of
from harness.repository import script_recipe

LOOPBACK = ["127.0.0.1", "127.0.0.2", "0.0.0.0", "::1", "::ffff:127.0.0.1"]
# slirp4netns takes these for the machine's loopback.
GATEWAYS = ["198.19.255.2", "198.19.255.3", "fd00::2", "fd00::3"]
EVERYWHERE = [*PUBLIC, *PRIVATE, *OWN, *LOOPBACK, f"::ffff:{PRIVATE[0]}", "public.test", "private.test", "@abstract"]
PASSWORD = "proxy-password"

# Prints each target that it can connect or send to: HOST, HOST,PORT, udp,HOST or @NAME.
PROBE = """\
import socket, sys
for target in sys.argv[1:]:
    host, _, port = target.partition(",")
    try:
        if host == "udp":
            socket.socket(socket.AF_INET6 if ":" in port else socket.AF_INET, socket.SOCK_DGRAM).sendto(b"x", (port, 9))
        elif host.startswith("@"):
            socket.socket(socket.AF_UNIX).connect("\\0" + host[1:])
        else:
            socket.create_connection((host, int(port or 80)), timeout=30)
        print("reached", target)
    except OSError as error:
        print("not", target, error)
"""


@pytest.fixture
def start(heddle, serve, repository):
    """Start a daemon with this configuration and these variables, and return its project."""

    def start(settings="", url=repository, **variables):
        heddle.configure(settings)
        heddle.environment |= variables
        heddle.start = functools.partial(heddle.start, preexec_fn=drop_privileges)
        repository.commit({"probe.py": PROBE})
        return Hooked(serve(), url)

    return start


def fetching(script):
    return {".heddle.yml": script_recipe("true", "fetch: |\n  " + script.replace("\n", "\n  "))}


def probe(*targets):
    return f"python3 probe.py {' '.join(targets)}"


def log_of_fork(hooked, repository, script):
    build = hooked.approve(commit_to_pull_request(repository, fetching(script)))
    log = hooked.daemon.log(build["cells"][0])
    assert build["state"] == "passed", log
    return log


def reached(log):
    return [line.split()[1] for line in log.splitlines() if line.startswith("reached ")]


@isolated
def test_a_fork_reaches_only_public_addresses_and_a_branch_reaches_all(request, start, repository, tmp_path):
    Internet(tmp_path)
    abstract = socket.socket(socket.AF_UNIX)
    abstract.bind("\0abstract")
    abstract.listen()
    hooked = start()
    repository.commit(fetching(probe(*EVERYWHERE)))
    assert reached(hooked.daemon.log(hooked.daemon.build("p")["cells"][0])) == EVERYWHERE

    datagrams = [f"udp,{host}" for host in (PUBLIC[0], PRIVATE[0], OWN[0], "239.1.2.3", "ff0e::123")]
    log = log_of_fork(hooked, repository, probe(*EVERYWHERE, *GATEWAYS, *datagrams) + "\ncurl -s public.test")

    assert reached(log) == [*PUBLIC, "public.test", datagrams[0]]
    assert "answered" in log
    assert "sandbox.fork_network" in log


@isolated
def test_a_forks_cell_is_reproduced_on_the_same_terms(request, heddle, start, repository, tmp_path):
    Internet(tmp_path)
    hooked = start()
    [cell] = hooked.approve(commit_to_pull_request(repository, fetching(probe(*PUBLIC, *PRIVATE))))["cells"]
    manifest, file = hooked.daemon.get(f"cells/{cell['id']}/manifest"), tmp_path / "manifest.json"

    def reproduced(*flags):
        file.write_text(json.dumps(manifest))
        return reached(log_of(heddle.json("reproduce", file, *flags, preexec_fn=drop_privileges)["cells"][0]))

    assert (reproduced(), reproduced("--trust")) == (list(PUBLIC), [*PUBLIC, *PRIVATE])
    del manifest["from_fork"]
    assert reproduced() == list(PUBLIC)


@isolated
def test_the_step_cannot_change_the_rules(request, start, repository, tmp_path):
    internet = Internet(tmp_path)
    script = f"""\
PATH=$PATH:/usr/sbin
nft flush ruleset || echo refused
unshare --map-root-user nft flush ruleset || echo refused
curl -s --interface tap0 {PRIVATE[0]} || echo refused
curl -s {PRIVATE[0]} || echo refused"""

    assert log_of_fork(start(), repository, script).splitlines().count("refused") == 4
    assert not internet.server.requests


@isolated
def test_the_operator_can_list_ranges_and_ports(request, start, repository, tmp_path):
    Internet(tmp_path)
    listed = f"10.0.0.0/8, 198.18.0.0/15, 'fc00::/7', '{PRIVATE[2]}:3128', {OWN[0]}, '127.0.0.1:80'"
    hooked = start(f"sandbox: {{fork_network: [{listed}]}}")
    opened = [PRIVATE[0], "fd12::3", f"{PRIVATE[2]},3128", OWN[0], "127.0.0.1"]
    closed = ["::1", PRIVATE[1], PRIVATE[2], OWN[1], f"127.0.0.1,{hooked.daemon.port.getsockname()[1]}", *GATEWAYS]

    assert reached(log_of_fork(hooked, repository, probe(*opened, *closed))) == opened


@pytest.mark.parametrize("name_server", [PRIVATE[0], "::1"], ids=["private", "ipv6-loopback"])
@isolated
def test_names_are_looked_up_wherever_the_name_server_is(request, start, repository, tmp_path, name_server):
    Internet(tmp_path, name_server)
    assert reached(log_of_fork(start(), repository, probe("public.test", name_server))) == ["public.test"]


@isolated
def test_a_proxy_that_is_not_listed_is_withheld_and_out_of_reach(request, start, repository, tmp_path):
    Internet(tmp_path)
    hooked = start(http_proxy=f"http://ci:{PASSWORD}@proxy.test:3128")

    log = log_of_fork(hooked, repository, 'echo "it is <$http_proxy>"\n' + probe(f"{PROXY},3128", PROXY))

    assert "it is <>" in log
    assert reached(log) == [PROXY]
    assert "gets no http_proxy, since sandbox.fork_network does not list" in log


@pytest.mark.parametrize("enabled", ["true", "false"])
@isolated
def test_a_listed_proxy_is_given_without_its_login(request, start, repository, tmp_path, enabled):
    internet = Internet(tmp_path)
    settings = f"sandbox: {{enabled: {enabled}, fork_network: ['{PROXY}:3128']}}"
    hooked = start(settings, http_proxy=f"ci:{PASSWORD}@proxy.test:3128")

    log = log_of_fork(hooked, repository, 'echo "it is <$http_proxy>"; curl -s http://far.test/file')

    assert "it is <proxy.test:3128>" in log
    assert internet.proxy.requests == [("http://far.test/file", None)]


@pytest.mark.parametrize("program", ["nft", "slirp4netns"])
@isolated
def test_with_no_such_network_the_build_is_an_error_and_doctor_warns(
    request, heddle, start, repository, tmp_path, program
):
    Internet(tmp_path)

    def finding():
        return heddle.json("doctor", "--check", "forks")["findings"][0]

    assert finding()["level"] == "ok"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / program).write_text("#!/bin/sh\necho out of order >&2; exit 1\n")
    (tmp_path / "bin" / program).chmod(0o755)
    hooked = start(PATH=f"{tmp_path}/bin:{os.environ['PATH']}")

    cell = hooked.approve(commit_to_pull_request(repository, fetching("echo it ran")))["cells"][0]

    assert cell["state"] == "error"
    assert "no network can be made for a fork's fetch step (out of order)" in cell["reason"]
    assert "it ran" not in hooked.daemon.log(cell)
    assert finding()["level"] == "warning"
    assert "out of order" in finding()["fix"]


@isolated
def test_it_is_made_where_bubblewrap_can_pass_on_no_capability(request, heddle, start, repository, tmp_path):
    Internet(tmp_path)
    drop_capabilities_in_bubblewrap(heddle)
    log = log_of_fork(start(), repository, probe(PUBLIC[0], PRIVATE[0]))
    assert reached(log) == [PUBLIC[0]]
    assert "Connection refused" in log


@pytest.mark.parametrize("how", ["cancel", "kill"])
@isolated
def test_the_helpers_end_with_the_step(request, start, repository, tmp_path, how):
    internet = Internet(tmp_path)
    hooked = start("attempts: 1")
    commit = commit_to_pull_request(repository, fetching("curl -s public.test; sleep 1000"))
    build = hooked.send("pull_request", pull_request(commit, fork=True))["build"]
    hooked.daemon.call("POST", f"builds/{build}/approve", status=202)
    wait_for(lambda: internet.server.requests, "the fetch to begin")
    workers = workers_of(hooked.daemon)
    started = descendants(*workers)
    assert any(read_command(pid).startswith(b"slirp4netns") for pid in started)

    if how == "kill":
        # Stopped first, so that it cannot tidy up for its worker.
        hooked.daemon.process.send_signal(signal.SIGSTOP)
        signal_each(workers, signal.SIGKILL)
        hooked.daemon.kill()
    else:
        hooked.daemon.call("POST", f"builds/{build}/cancel", status=202)

    wait_for(lambda: not any(map(read_command, started)), "the step and its helpers to end")


def reason_of_fork(hooked, repository, change):
    """Why the build of a pull request ended, whose commit change() makes; None if it passed."""
    repository.git("checkout", "--quiet", "--detach")
    commit = change()
    repository.git("update-ref", "refs/pull/7/head", commit)
    repository.git("checkout", "--quiet", "main")
    build = hooked.approve(commit)
    assert build["state"] == ("error" if build["reason"] else "passed")
    return build["reason"]


@isolated
def test_a_forks_submodules_and_lfs_files_follow_the_same_rule(request, start, repository, tmp_path):
    internet = Internet(tmp_path)
    library = make_project(tmp_path / "library").git("rev-parse", "HEAD")
    commit_script(repository)
    with internet.outside():
        server, redirector = (HttpServer(tmp_path, address="0.0.0.0") for _ in range(2))
    port = server.server_port
    hooked = start(f"sandbox: {{fork_network: [{PRIVATE[2]}]}}", f"http://forge.test:{port}/project")
    redirector.moved_to = f"http://private.test:{port}"

    def with_submodule(url):
        return reason_of_fork(hooked, repository, lambda: add_submodule(repository, "lib", f"{url}/library", library))

    def with_lfs(url, downloads_from):
        server.url = downloads_from
        files = {".lfsconfig": f"[lfs]\nurl = {url}\n", "data": server.add_lfs(f"{url} {downloads_from}".encode())}
        return reason_of_fork(hooked, repository, lambda: repository.commit(files))

    for host in "private.test", "127.0.0.1", f"[{OWN[1]}]", f"[::ffff:{PRIVATE[0]}]":
        assert "sandbox.fork_network" in with_submodule(f"http://{host}")
    assert "sandbox.fork_network" in with_submodule(f"http://public.test:{redirector.server_port}")
    assert "https://" in with_submodule(f"git://{PRIVATE[0]}:80")
    # Another port of the project's own host.
    assert "sandbox.fork_network" in with_submodule("https://forge.test:3128")
    assert "own server" in with_submodule("ssh://forge.test:3128")
    assert "sandbox.fork_network" in with_lfs("http://private.test", "")
    assert "sandbox.fork_network" in with_lfs(f"http://public.test:{port}", "http://private.test")
    assert not internet.server.requests + internet.own_server.requests
    assert not [path for path, _ in server.requests if path.startswith("/library")]

    for host in "public.test", "forge.test", PRIVATE[2]:
        assert with_submodule(f"http://{host}:{port}") is None
    assert with_lfs(f"http://public.test:{port}", f"http://public.test:{port}") is None


@isolated
def test_a_forks_submodule_does_not_go_through_a_proxy_that_is_not_listed(request, start, repository, tmp_path):
    internet = Internet(tmp_path)
    commit_script(repository)
    hooked = start(http_proxy="http://proxy.test:3128")

    reason = reason_of_fork(
        hooked, repository, lambda: add_submodule(repository, "lib", "http://private.test/a", "a" * 40)
    )

    assert "through a proxy" in reason
    assert not internet.proxy.requests
