"""Each stated limit refuses what passes it, and the daemon carries on."""

import contextlib
import http.client
import json
import select
import socket
import subprocess

import pytest

from harness import PROGRAM, wait_for
from harness.daemon_helpers import add, metrics, query, wait_for_output
from harness.repository import script_recipe

CONNECTIONS = 512
QUEUE = 10_000


def connect(daemon, start=b""):
    connection = socket.create_connection(("127.0.0.1", int(daemon.url.rpartition(":")[2])), timeout=120)
    connection.sendall(start)
    return connection


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read()


def read_problem(connection):
    status, body = read_reply(connection)
    return status, json.loads(body)["detail"]


def post(path, length, token=None):
    return f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n".encode() + (
        f"Authorization: Bearer {token}\r\n\r\n".encode() if token else b"\r\n"
    )


def test_a_request_that_is_too_large_is_refused_before_it_is_read(daemon):
    with connect(daemon, post("/api/v1/projects", 2**40, daemon.token)) as connection:
        assert read_problem(connection) == (413, "the body is larger than the limit of 1024 KiB")
    with connect(daemon, b"GET /healthz HTTP/1.1\r\nX: " + b"x" * 33_000) as connection:
        assert read_reply(connection)[0] == 431


def test_a_client_that_trickles_is_turned_away(heddle, serve):
    heddle.configure("limits: {request_time: 1s}")
    daemon = serve()
    for start in (b"GET /healthz HTTP/1.1\r\nX: ", post("/api/v1/projects", 100_000, daemon.token)):
        with connect(daemon, start) as connection:
            while not select.select([connection], [], [], 0.2)[0]:
                connection.send(b"x")
            status, detail = read_problem(connection)
        assert status == 408
        assert "within 1 s" in detail
    assert metrics(daemon)["heddle_http_turned_away_total"] >= 2


def test_a_stream_outlasts_the_time_for_a_request(heddle, serve, repository):
    heddle.configure("limits: {request_time: 2s}")
    daemon = serve()
    events = daemon.events("events")
    with connect(daemon) as later:
        assert read_problem(later)[0] == 408
    add(daemon, repository)
    daemon.trigger("p")
    assert next(events)[0] == "build"


def test_idle_connections_make_way_for_a_request(heddle, serve):
    heddle.configure("limits: {request_time: 1h}")
    daemon = serve()
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon)) for _ in range(CONNECTIONS + 200)]
        wait_for(lambda: metrics(daemon)["heddle_http_turned_away_total"] > 200, "the surplus to be turned away")
        assert metrics(daemon)["heddle_http_connections"] <= CONNECTIONS
        assert read_problem(idle[0]) == (503, "512 connections are open, which is the limit; try later")


def test_with_every_connection_at_work_another_is_refused(heddle, serve):
    heddle.configure("limits: {request_time: 1h}")
    daemon = serve()
    head = post("/hooks/p", 10).replace(b"Host", b"Expect: 100-continue\r\nHost")

    def is_answered():
        # A connection that is turned away may be reset before its request has been sent.
        with contextlib.suppress(OSError):
            return daemon.request("GET", "/healthz").status == 200

    with contextlib.ExitStack() as stack:
        for _ in range(CONNECTIONS):
            assert b"100 Continue" in stack.enter_context(connect(daemon, head)).recv(100)
        assert read_problem(stack.enter_context(connect(daemon)))[0] == 503
    wait_for(is_answered, "room")


def test_bodies_together_are_held_to_a_limit(heddle, serve):
    heddle.configure("limits: {request_time: 1h}")
    daemon = serve()
    most = 25 * 2**20
    with contextlib.ExitStack() as stack:
        senders = [stack.enter_context(connect(daemon, post("/hooks/p", most))) for _ in range(11)]
        for sender in senders:
            with contextlib.suppress(ConnectionError):
                sender.sendall(bytes(most - 1))
        status, detail = read_problem(select.select(senders, [], [], 120)[0][0])
    assert status == 503
    assert "256 MiB" in detail


def test_a_full_queue_refuses_a_trigger_until_it_has_room(heddle, serve, repository):
    heddle.configure("limits: {free_disk: 1000T}")
    daemon = serve()
    add(daemon, repository)
    first = daemon.trigger("p")
    copies = "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
    copies += "SELECT project, ref, state, created_at FROM builds, n"
    query(heddle.home, f"INSERT INTO builds (project, ref, state, created_at) {copies}", QUEUE)

    assert f"limit of {QUEUE} builds" in daemon.call("POST", "projects/p/builds", {}, status=503)["detail"]
    heddle("cancel", first["id"])
    daemon.wait(first)
    daemon.trigger("p")


@pytest.mark.parametrize("cgroups", ["shown", "hidden"])
def test_a_step_with_too_many_processes_is_stopped(heddle, repository, cgroups):
    heddle.configure("limits: {processes: 40}")
    script = "for n in $(seq $HEDDLE_VAR_N); do sleep 600 & done; ((HEDDLE_VAR_N < 40)) || wait"
    repository.commit({".heddle.yml": script_recipe(script, "matrix: {vars: {n: [20, 60]}}")})
    hiding = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/sys/fs/cgroup"] if cgroups == "hidden" else []

    done = subprocess.run([*hiding, PROGRAM, "run", repository, "--json"], env=heddle.environment, capture_output=True)

    few, many = json.loads(done.stdout)["cells"]
    assert (few["state"], many["state"]) == ("passed", "error")
    assert "limit of 40 processes and threads (limits.processes" in many["reason"]


@pytest.mark.parametrize("script", ["truncate --size 5G out/big", "cd out; seq 10001 | xargs touch"])
def test_artifacts_past_their_limit_fail_the_cell_and_are_not_copied(heddle, daemon, repository, script):
    add(daemon, repository, f"mkdir out; {script}", "artifacts: [out]")
    [cell] = daemon.build("p")["cells"]
    assert (cell["state"], cell["artifacts"]) == ("failed", [])
    assert "limit of 10000 files or 4 GiB" in cell["reason"]
    assert not list(heddle.home.glob("artifacts/*"))


def test_figures_of_the_machine_are_for_those_who_may_read_every_project(daemon, repository):
    add(daemon, repository, "echo waiting; sleep 600")
    wait_for_output(daemon, daemon.trigger("p"), "waiting")
    wait_for(lambda: metrics(daemon)["heddle_slots_busy"] == 1, "the slot to be counted")
    figures = metrics(daemon)
    assert figures["heddle_database_bytes"] > 0
    assert figures["heddle_disk_free_bytes"] > 0
    assert figures['heddle_cells{project="p",state="running"}'] == 1
    assert set(metrics(daemon, token=None)) == {"heddle_slots", "heddle_queue_paused"}


def test_a_project_has_room_for_100_secrets_and_20_listeners(daemon, repository):
    add(daemon, repository)
    secret = {"value": "long enough to mask"}
    for number in range(100):
        daemon.call("PUT", f"projects/p/secrets/S{number}", secret, status=204)
    assert "limit of 100 secrets" in daemon.call("PUT", "projects/p/secrets/MORE", secret, status=409)["detail"]
    daemon.call("PUT", "projects/p/secrets/S0", secret, status=204)

    def listen(number, status):
        return daemon.call("POST", "projects/p/listeners", {"url": f"http://127.0.0.1:1/{number}"}, status=status)

    listen(0, 201)
    assert "notified already" in listen(0, 409)["detail"]
    for number in range(1, 20):
        listen(number, 201)
    assert "limit of 20 listeners" in listen(20, 409)["detail"]
