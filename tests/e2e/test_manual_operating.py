"""The manual's examples for the operator: configurations, the service, a backup, a proxy and a cluster."""

import contextlib
import getpass
import json
import os
import re
import socket
import ssl
import subprocess
import urllib.request

import pytest

from harness import PROGRAM, ROOT, wait_for
from harness.cards import A100, H100
from harness.cluster import SEARCH_PATH, Cluster, explain_unavailable
from harness.daemon_helpers import add, metrics, query, wait_until_tidy
from harness.git_http import HttpServer, make_certificate
from harness.history import MISSING_HEADER
from harness.manual import Terminal, assert_shows, example
from harness.program import SHARED_TOOLCHAINS, Heddle, log_of
from harness.repository import Repository, script_recipe
from harness.toolchains import borrow_fallbacks, listed, private_heddle, shared_toolkit


def add_tool(path):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\necho this is {path.name}\n")
    path.chmod(0o755)


def findings(heddle, check):
    return [(each["level"], each["text"]) for each in heddle.json("doctor", "--check", check)["findings"]]


def test_the_first_configuration(terminal, heddle, repository, machine, tmp_path):
    machine.add(H100, A100)
    changes = {":8470": ":0", "/opt/": f"{tmp_path}/", "  install:": f"  nvidia_mirror: file://{tmp_path}\n  install:"}
    heddle.configure(example("docs/configuration.md", "listen:", changes))
    add_tool(tmp_path / "tools/bin/tool")

    with terminal.serving("heddle serve") as daemon:
        add(daemon, repository, "tool")
        assert "this is tool" in daemon.log(daemon.build("p")["cells"][0])
        assert metrics(daemon)["heddle_slots"] == 8
        assert [card["model"] for card in daemon.get("gpus")["items"] if card["state"] == "free"] == ["NVIDIA H100"]


def test_a_tool_from_the_users_home(heddle, repository, tmp_path):
    heddle.configure(example("docs/configuration.md", "rustup"))
    add_tool(tmp_path / ".rustup/toolchains/stable-x86_64-unknown-linux-gnu/bin/cargo")
    repository.write({".heddle.yml": script_recipe("cargo")})
    assert "this is cargo" in log_of(heddle.json("run", repository, env={"HOME": str(tmp_path)})["cells"][0])


def test_the_caches_size(heddle):
    heddle.configure(example("docs/cache.md", "cache: {size"))
    assert_shows(findings(heddle, "cache")[0][1], "…up to 20.0…GiB for each project")


def test_the_retention_keeps_logs_longer_than_artifacts(heddle, serve, repository):
    heddle.configure(example("docs/operating.md", "retention:"))
    daemon = serve()
    add(daemon, repository, "echo built | tee out", "artifacts: [out]")
    (old,) = daemon.build("p")["cells"]
    repository.commit({})
    daemon.build("p")
    wait_until_tidy(heddle.home)
    daemon.stop()
    query(heddle.home, "UPDATE cells SET finished_at = finished_at - 31 * 86400 * 1000")

    daemon.start()

    wait_for(lambda: daemon.request("GET", f"cells/{old['id']}/artifacts/out").status == 410, "the artifact to go")
    assert "built" in daemon.log(old)


def test_backing_up_and_restoring(heddle, repository, tmp_path):
    own = borrow_fallbacks(private_heddle(tmp_path / "own"))
    own("toolchain", "add", shared_toolkit(heddle, "cuda-12.4"))
    with open(own.home / "config.yml", "a") as settings:
        settings.write("listen: 127.0.0.1:0\n")
    terminal, disk = Terminal(own, repository), {"/mnt/backups": tmp_path}
    with terminal.serving("heddle serve") as daemon:
        add(daemon, repository, "echo built | tee out", "matrix: {cuda: 12.4}\nartifacts: [out]")
        kept = daemon.build("p")
        terminal(example("docs/operating.md", "heddle backup", disk))
        lost = daemon.build("p")

    with terminal.serving(example("docs/operating.md", "cp -a", disk)) as daemon:
        assert [build["id"] for build in daemon.get("builds")["items"]] == [kept["id"]]
        (cell,) = kept["cells"]
        assert "built" in daemon.log(cell)
        assert daemon.request("GET", f"cells/{cell['id']}/artifacts/out").text == "built\n"
        again = daemon.build("p")
        assert (again["id"], again["state"]) == (lost["id"], "passed")


def test_the_commands_of_the_services_user_find_its_home(heddle, repository, tmp_path):
    """The unit itself needs systemd as process 1. The toolkit is added, and not downloaded once more."""
    own = borrow_fallbacks(private_heddle(tmp_path / "heddle"))
    for line in (ROOT / "daemon/packaging/tmpfiles.conf").read_text().splitlines():
        if "/.local" in line:
            kind, path, *_, target = line.replace("/var/lib", str(tmp_path)).split()
            if kind == "d":
                os.mkdir(path)
            else:
                os.symlink(target, path)
    terminal = Terminal(own, repository)
    as_its_user = f"env -u HEDDLE_HOME -u HEDDLE_TOOLCHAINS -u XDG_DATA_HOME HOME={own.home}"
    repository.commit({".heddle.yml": script_recipe("true", "matrix: {cuda: 12.9}")})

    with HttpServer(tmp_path) as server, terminal.serving("heddle serve --listen 127.0.0.1:0") as daemon:
        changes = {"sudo systemctl": "# systemctl", "sudo -u heddle": as_its_user}
        changes["https://example.org/mylib.git"] = f"{server.url}/project"
        changes["install cuda-12.9"] = f"add {shared_toolkit(heddle, 'cuda-12.9')}"
        printed = terminal(example("docs/installing.md", "systemctl enable", changes))

        assert_shows(printed, f"…0 problems…{daemon.url}/#/sign-in?code=…")
        assert listed(own, "cuda-12.9")["source"] == "added"
        assert daemon.build("mylib")["state"] == "passed"


@contextlib.contextmanager
def nginx(folder, listener, server):
    """It inherits the socket, so the port is ours from the start."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};\n" for kind in kinds)
    main = f"daemon off; user {getpass.getuser()}; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main}\nhttp {{ access_log off; {paths} {server} }}")
    command = ["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
    environment = {"PATH": SEARCH_PATH, "NGINX": f"{listener.fileno()};"}
    with listener:
        listener.setblocking(False)
        process = subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()])
    try:
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.mark.parametrize("path", ["", "/heddle"])
def test_behind_nginx_with_tls(terminal, daemon, repository, tmp_path, path):
    add(daemon, repository, public=True)
    certificate, listener = make_certificate(tmp_path), socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    changes = {"443": f"127.0.0.1:{port}"}
    changes |= {f"/etc/ssl/heddle/{name}.pem": certificate for name in ("fullchain", "key")}
    changes["http://127.0.0.1:8470"] = daemon.url
    if path:
        said = re.search(r"`(location /\S+)` and `proxy_pass \S+:8470(\S*)`", (ROOT / "docs/installing.md").read_text())
        changes |= {"location /": said[1], "http://127.0.0.1:8470": daemon.url + said[2]}
    server = example("docs/installing.md", "proxy_pass", changes)
    url = f"https://localhost:{port}{path}"
    client = {"HEDDLE_URL": url, "HEDDLE_TOKEN": daemon.token, "SSL_CERT_FILE": str(certificate)}
    trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)

    with nginx(tmp_path, listener, server), opener.open(f"{url}/api/v1/events", timeout=120) as events:
        printed = terminal("heddle trigger p --wait; heddle login", env=client)

        assert_shows(printed, f"…1 passed…{url}/#/sign-in?code=…")
        assert any(b'"passed"' in line for line in events)
        log = "compiling\n" * 200_000 + MISSING_HEADER
        request = urllib.request.Request(f"{url}/api/v1/explain", log.encode())
        request.add_header("Authorization", f"Bearer {daemon.token}")
        with opener.open(request, timeout=120) as reply:
            assert json.load(reply)["failures"][0]["category"] == "missing-header"


@pytest.mark.xdist_group("slurm")
@pytest.mark.skipif(explain_unavailable() is not None, reason=f"no Slurm cluster: {explain_unavailable()}")
def test_the_pools_of_a_cluster(tmp_path):
    """The test cluster gets the example's partitions and size. It has no Arm node."""
    cluster = Cluster(tmp_path)
    settings = (tmp_path / "slurm.conf").read_text().replace("CPUs=2 RealMemory=8000", "CPUs=8 RealMemory=20000")
    (tmp_path / "slurm.conf").write_text(f"{settings}PartitionName=cpu Nodes=n2\nPartitionName=gpu Nodes=n1\n")
    heddle, repository = Heddle(cluster.hidden / "home"), Repository(cluster.hidden / "project")
    cluster.connect(heddle, {})
    on_the_nodes = f"program: {PROGRAM}, env: {json.dumps(cluster.driver)}"
    changes = {"/shared/heddle/toolchains": f"{SHARED_TOOLCHAINS}, {on_the_nodes}"}
    changes["    jobs: 2\n"] = f"    jobs: 2\n    <<: {{{on_the_nodes}}}\n"
    heddle.configure(example("docs/slurm.md", "pools:", changes))
    repository.commit({".heddle.yml": script_recipe("echo $HEDDLE_JOBS cores")})
    try:
        cluster.start()
        tried = findings(heddle, "pools")
        (cell,) = heddle.json("run", repository)["cells"]
    finally:
        cluster.stop()

    assert [level for level, _ in tried] == ["ok", "warning", "ok", "ok", "ok"], tried
    assert tried[-1][1] == "hopper: a trial kernel ran on it"
    assert_shows(" ".join(text for _, text in tried), "x86: …on n2…arm: …Invalid feature…hopper: …on n1…NVIDIA H100…")
    assert_shows(log_of(cell), "…n2…\n8 cores…")
