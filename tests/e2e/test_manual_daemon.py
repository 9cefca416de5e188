"""The manual's examples of using the daemon. Their addresses become ones on loopback."""

import json
import re

import pytest

from harness import wait_for
from harness.daemon_helpers import Gate, add, metrics, wait_for_output
from harness.forges import Receiver
from harness.git_http import HttpServer
from harness.git_ssh import SshServer
from harness.history import MISSING_HEADER, Story, fault
from harness.manual import assert_shows, example
from harness.repository import script_recipe

PASSWORD = "a-long-token"


@pytest.fixture
def remote(repository, tmp_path):
    """The repository's address."""
    with HttpServer(tmp_path) as server:
        yield f"{server.url}/project"


def test_keeping_a_history_and_reproducing_a_cell(terminal, daemon, repository, remote):
    repository.commit({".heddle.yml": script_recipe("echo $HEDDLE_SM > out", "artifacts: [out]")})

    printed = terminal(example("README.md", "heddle trigger", {"https://example.org/mylib.git": remote}))

    assert_shows(printed, f"…1 cell: 1 passed…{daemon.url}/#/sign-in?code=…")
    logged = example("docs/operating.md", "build 17 of mylib", {"build 17": "build 1"}).split(" ", 1)
    pattern = re.sub(r"\d", r"\\d", logged[0]) + " " + re.escape(logged[1])
    wait_for(lambda: re.search(pattern, daemon.output.read_text()), "the build's line in the daemon's log")

    (cell,) = daemon.get("cells")["items"]
    repository.write({"manifest.json": daemon.request("GET", f"cells/{cell['id']}/manifest").body})
    script = example("docs/reproducibility.md", "heddle reproduce", {"1742": cell["id"], "~/mylib": repository})
    printed = terminal(f"{script.strip().rsplit('#', 1)[0]} <<< 'heddle-build; echo built for $(cat out)'")
    assert printed.count("The artifacts match") == printed.count("All inputs are the same") == 3
    assert f"built for {cell['axes']['sm']}" in printed


def test_signing_in(terminal, daemon):
    link = terminal.follow(example("docs/dashboard.md", "heddle login", {"http://127.0.0.1:8470": daemon.url}))
    code = {"code": link.strip().split("code=")[1]}
    signed = [daemon.request("POST", "session", code, None, {"X-Heddle-Dashboard": "1"}).status for _ in range(2)]
    assert signed == [201, 401]


def test_serving_a_project_over_ssh(terminal, repository, tmp_path):
    repository.commit({".heddle.yml": script_recipe("true")})
    with (
        SshServer(tmp_path / "sshd") as server,
        terminal.serving(example("docs/commands.md", "heddle serve", {":8470": ":0"})) as daemon,
    ):
        server.authorize(repository.path / "key")
        repository.write({"hosts": server.known_hosts()})
        address = {"git@example.org:me/mylib.git": f"{server.url}{repository}"}

        printed = terminal(example("docs/commands.md", "heddle token create", address))

        assert "1 cell: 1 passed" in printed
        assert metrics(daemon)["heddle_slots"] == 8
        daemon.call("POST", "projects/mylib/builds", {}, status=202, token=re.search(r"heddle_\w+", printed)[0])


def test_cancelling_one_build_and_running_the_rest_of_another(terminal, heddle, serve, repository, tmp_path):
    gate = Gate(tmp_path / "gate")
    heddle.configure(gate.setting)
    daemon = serve("--slots", "2")
    add(daemon, repository, f"[ $HEDDLE_SM = 75 ] || ls {tmp_path}/gate/open", "matrix: {sm: [75, 80]}")
    failed = daemon.build("p")
    repository.commit({".heddle.yml": script_recipe("echo waiting; sleep 1000")})
    endless = daemon.trigger("p")
    wait_for_output(daemon, endless, "waiting")
    gate.open()

    numbers = {"cancel 17": f"cancel {endless['id']}", "rerun 16": f"rerun {failed['id']}"}
    printed = terminal(example("docs/commands.md", "heddle cancel", numbers))

    assert (failed["state"], daemon.wait(endless)["state"]) == ("failed", "cancelled")
    assert_shows(printed, "…sm_80…1 cell: 1 passed…")


def test_registering_a_project_with_credentials(daemon, repository, tmp_path):
    repository.commit({".heddle.yml": script_recipe("true")})
    with HttpServer(tmp_path, login="oauth2:TOKEN") as server:
        address = {"https://git.example.org/lab/solver.git": f"{server.url}/project"}
        daemon.call("POST", "projects", json.loads(example("docs/checkout.md", "credentials", address)), status=201)
        assert daemon.build("solver")["state"] == "passed"


def test_a_secret_reaches_the_step_that_names_it(terminal, daemon, repository):
    files = {
        "download-test-data.sh": "echo fetch has $INDEX_TOKEN",
        "Makefile": "all:\n\t@echo make has $$INDEX_TOKEN.\n",
    }
    repository.write(files)
    (repository.path / "download-test-data.sh").chmod(0o755)
    repository.commit({".heddle.yml": "verify: false\n" + example("docs/secrets.md", "secrets: [INDEX_TOKEN]")})
    daemon.add_project("solver", repository)
    repository.write({"token": f"{PASSWORD}\n"})

    terminal(example("docs/secrets.md", "heddle secret set"))

    (cell,) = daemon.build("solver")["cells"]
    assert_shows(daemon.log(cell), "…fetch has ***…make has .…")


def test_a_forge_and_listeners_hear_what_broke(terminal, heddle, daemon, repository, remote):
    heddle.need("cuda-12.4", "cuda-12.8", "cuda-12.9", "cuda-13.0")
    matrix = "matrix: {cuda: [12.4, 12.8, 12.9, 13.0], sm: [60, 80]}"
    repository.commit({".heddle.yml": script_recipe(". ./faults", matrix), "faults": "", ".gitignore": "token\n*-url"})
    with Receiver().come_up() as forge, Receiver().come_up() as bot, Receiver().come_up() as slack:
        repository.write({"token": f"{PASSWORD}\n", "slack-webhook-url": f"{slack.url}\n"})
        addresses = {"https://git.example.org/lab/solver.git": remote, "--repo": f"--api-url {forge.url} --repo"}
        printed = terminal(example("docs/forges.md", "--type gitea", addresses))
        terminal(example("docs/forges.md", "heddle notify add", {"https://bot.example.org": bot.url}))
        assert_shows(printed, f"…Webhook…{daemon.url}/hooks/solver…Secret…")

        daemon.build("solver")
        repository.commit({"faults": fault(MISSING_HEADER, "[[ $HEDDLE_CUDA > 12.8 ]]")})
        daemon.build("solver")

        status = wait_for(lambda: next((one for one in forge.taken if one["state"] == "failure"), None), "the status")
        assert [status["context"], status["description"]] == example("docs/forges.md", "of 7 cells").strip().split(
            "   "
        )
        assert wait_for(lambda: bot.taken, "the listener's message")[0]["event"] == "regression.opened"
        assert "missing-header where cuda" in wait_for(lambda: slack.taken, "Slack's message")[0]["text"]


def test_asking_about_a_regression_muting_it_and_showing_the_badge(terminal, heddle, daemon, repository):
    heddle.need("cuda-13.0")
    story = Story(daemon, repository, "matrix: {cuda: 13.0}", public=True)
    story.build()
    story.commit(fault(MISSING_HEADER))
    story.build()

    printed = terminal(example("docs/api.md", "curl"), env={"HEDDLE_URL": daemon.url, "HEDDLE_TOKEN": daemon.token})

    build, end = json.JSONDecoder().raw_decode(printed)
    assert daemon.wait(build)["state"] == "failed"
    assert [found["category"] for found in json.loads(printed[end:])["items"]] == ["missing-header"]

    terminal(example("docs/regressions.md", "--mute-until", {"https://example.org": daemon.url, "2030": "2999"}))
    assert (len(story.regressions()), story.regressions("muted=false")) == (1, [])
    assert_shows(heddle("signature", story.regressions()[0]["signature"]).stdout, "…Use nvtx3…/issues/7…")

    image = example("docs/regressions.md", "badge.svg", {"https://ci.example.org": ""})
    badge = daemon.request("GET", re.fullmatch(r"!\[\w+\]\((.*)\)\n", image)[1], token=None)
    assert (badge.headers["Content-Type"].split(";")[0], "fail" in badge.text) == ("image/svg+xml", True)
