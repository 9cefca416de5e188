"""The publish step, against a package index on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import wait_for
from harness.daemon_helpers import query, wait_for_output, wait_until_tidy
from harness.forges import Hooked, commit_to_pull_request, pull_request, push
from harness.manual import example
from harness.repository import KERNEL, script_recipe

TOKEN = "index-token-0123456789"


class Upload(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.uploads.append((self.path, self.headers["Authorization"], body))
        self.server.gate.wait()
        self.send_response(self.server.status)
        self.send_header("Content-Length", 0)
        self.end_headers()


@pytest.fixture
def index():
    """While its `gate` is clear, it takes an upload and does not answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Upload) as server:
        server.uploads, server.status, server.gate = [], 201, threading.Event()
        server.gate.set()
        server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.upload = f"curl --noproxy '*' --fail -sS -X PUT --data-binary @- {server.url}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.gate.set()
        server.shutdown()


def recipe(publish, on="tag", build="echo $HEDDLE_VAR_N >made", more=""):
    step = json.dumps({"run": publish, "on": on, "secrets": ["INDEX_TOKEN"]})
    return script_recipe(build, f"matrix: {{vars: {{n: [1, 2]}}}}\nartifacts: [made]\npublish: {step}\n{more}")


def connect(daemon, repository, **forge):
    hooked = Hooked(daemon, repository, project={"auto_bisect": False}, **forge)
    daemon.heddle("secret", "set", "p", "INDEX_TOKEN", input=TOKEN)
    return hooked


def tag(hooked, repository, commit, name="v1"):
    repository.git("tag", name, commit)
    return hooked.send("push", push(commit, f"refs/tags/{name}"))


def replay(hooked, delivery):
    return hooked.wait(hooked.daemon.call("POST", f"projects/p/deliveries/{delivery['id']}/replay", status=202))


def test_the_manuals_recipe_uploads_a_tag_once(index, heddle, serve, repository):
    heddle.environment["no_proxy"] = "127.0.0.1"
    daemon = serve()
    text = example("docs/publishing.md", "INDEX_TOKEN", {"https://example.org": index.url})
    commit = repository.commit({".heddle.yml": text, "kernel.cu": KERNEL})
    hooked = connect(daemon, repository)
    repository.git("tag", "v1")
    assert "publish" not in hooked.wait(hooked.send("push", push(commit)))
    assert "after a passed build, on tag" in heddle("plan", repository.path).stdout

    delivery = hooked.send("push", push(commit, "refs/tags/v1"))
    build = hooked.wait(delivery)

    assert (build["state"], build["publish"]["state"]) == ("passed", "passed")
    assert all(cell["reused_from"] for cell in build["cells"])
    for cell, (path, authorization, body) in zip(build["cells"], index.uploads, strict=True):
        name = f"kernel-sm{cell['axes']['sm']}.o"
        assert (path, authorization) == (f"/releases/v1/{name}", f"Bearer {TOKEN}")
        assert body == daemon.request("GET", f"cells/{cell['id']}/artifacts/{name}").body
    assert sum(daemon.get("builds")["items"][0]["counts"].values()) == 2
    assert len(daemon.get(f"cells?build={build['id']}")["items"]) == 2
    daemon.get(f"cells/{build['publish']['id']}", status=404)

    again = replay(hooked, delivery)
    assert (again["state"], again["publish"]["state"]) == ("passed", "skipped")
    assert len(index.uploads) == 2


def test_the_step_gets_its_secret_the_ref_and_the_passed_cells_artifacts(daemon, heddle, repository):
    script = """echo "$INDEX_TOKEN $HEDDLE_EVENT $HEDDLE_REF $HEDDLE_REF_NAME $HEDDLE_COMMIT $HEDDLE_BUILD"
echo $(cat fetched) $HEDDLE_VAR_N; test ! -e made
cd $HEDDLE_ARTIFACTS; grep -H . */made; if touch new; then false; fi"""
    build = 'test -z "$INDEX_TOKEN$HEDDLE_REF"; echo $HEDDLE_VAR_N >made; test $HEDDLE_VAR_N = 2'
    more = "allow_failure: [{n: 1}]\nfetch: echo downloaded >fetched"
    commit = repository.commit({".heddle.yml": recipe(script, ["manual", "pull_request"], build, more)})
    hooked = connect(daemon, repository)

    assert "publish passed" in heddle("trigger", "p", "--wait").stdout
    publish = daemon.get("builds/1")["publish"]
    folder = heddle.json("plan", repository.path)["cells"][1]["publish_folder"]
    assert folder.startswith("cuda-")
    assert folder.endswith(",n=2")
    lines = daemon.log(publish).splitlines()
    assert lines[2:5] == [f"*** manual refs/heads/main main {commit} 1", "downloaded 2", f"{folder}/made:2"]
    assert "Read-only file system" in lines[5]

    assert "publish" not in heddle.json("run", repository.path)
    assert daemon.build("p", commit)["publish"]["state"] == "skipped"
    fork = hooked.approve(commit_to_pull_request(repository, {"a": ""}))
    assert (fork["state"], fork["publish"]["reason"]) == ("passed", "the commit is not the project's own")
    repository.git("update-ref", "refs/pull/8/head", commit)
    assert hooked.wait(hooked.send("pull_request", pull_request(commit, number=8)))["publish"]["state"] == "passed"

    wait_until_tidy(heddle.home)
    daemon.stop()
    query(heddle.home, "UPDATE cells SET finished_at = 1 WHERE id = ?", publish["id"])
    daemon.start()
    wait_for(lambda: daemon.request("GET", f"cells/{publish['id']}/log").status == 410, "the log to expire")


def test_a_failure_is_the_builds_and_only_a_whole_rerun_mends_it(github, index, mounted, daemon, repository):
    build = f"echo $HEDDLE_VAR_N >made; test $HEDDLE_VAR_N = 1 -o -e {mounted}/mended"
    script = f"cat /artifacts/*/made | {index.upload}"
    commit = repository.commit({".heddle.yml": recipe(script, build=build)})
    hooked = connect(daemon, repository, **github.come_up().settings())
    first = hooked.wait(tag(hooked, repository, commit))
    assert first["state"] == "failed"
    assert "publish" not in first

    (mounted / "mended").touch()
    partial = daemon.rerun(f"builds/{first['id']}", {"failed": True})
    assert (partial["state"], partial["publish"]["state"]) == ("passed", "skipped")
    assert daemon.rerun(f"builds/{partial['id']}")["publish"]["state"] == "skipped"
    hooked.wait_until_sent()
    assert (index.uploads, github.statuses(commit)[-1]["state"]) == ([], "failure")

    index.status = 403
    failed = daemon.rerun(f"builds/{first['id']}")
    assert (failed["state"], failed["counts"]["passed"], failed["causes"]) == ("failed", 2, [])
    cause = failed["publish"]["failures"][0]
    assert "403" in cause["text"]
    assert "the step's secrets" in cause["hint"]
    assert daemon.get("regressions")["items"] == []
    hooked.wait_until_sent()
    assert github.statuses(commit)[-1]["description"].startswith("re-run: publishing did not succeed")
    assert "success" not in [status["state"] for status in github.statuses(commit)]

    index.status = 201
    assert daemon.rerun(f"builds/{failed['id']}", {"failed": True})["publish"]["state"] == "passed"
    assert github.wait_for(commit, "success")["description"] == "re-run: 2 cells passed, published"
    assert [body for _, _, body in index.uploads] == [b"1\n2\n"] * 2


@pytest.mark.parametrize("how", ["kill", "stop", "cancel"])
def test_an_interrupted_step_is_not_repeated(how, github, index, daemon, repository):
    commit = repository.commit({".heddle.yml": recipe(f"echo wheel | {index.upload}")})
    hooked = connect(daemon, repository, **github.come_up().settings())
    index.gate.clear()
    delivery = tag(hooked, repository, commit)
    wait_for(lambda: index.uploads, "the upload")
    assert hooked.build_of(delivery)["publish"]["state"] == "running"

    if how == "cancel":
        daemon.call("POST", f"builds/{delivery['build']}/cancel", status=202)
    else:
        getattr(daemon, how)()
        daemon.start()
    build = hooked.wait(delivery)
    index.gate.set()

    assert build["state"] == build["publish"]["state"] == ("cancelled" if how == "cancel" else "error")
    assert "it is unknown what it published" in build["publish"]["reason"]
    assert "step publish" in daemon.log(build["publish"])
    again = hooked.wait(hooked.send("push", push(commit, "refs/tags/v1")))
    assert again["state"] == "error"
    assert "never repeats" in again["reason"]
    hooked.wait_until_sent()
    assert len(index.uploads) == 1
    assert "success" not in [status["state"] for status in github.statuses(commit)]


def test_a_build_that_is_resumed_before_the_step_publishes_with_what_it_fetched(heddle, gate, serve, repository):
    heddle.configure(gate.setting + "slots: 1")
    daemon = serve()
    build = f"echo $HEDDLE_VAR_N >made; test $HEDDLE_VAR_N = 1 || {{ {gate.wait}; }}"
    more = "fetch: echo downloaded $HEDDLE_VAR_N >fetched"
    commit = repository.commit({".heddle.yml": recipe("cat fetched /artifacts/*/made", build=build, more=more)})
    hooked = connect(daemon, repository)
    delivery = tag(hooked, repository, commit)
    wait_for_output(daemon, {"id": delivery["build"]}, "waiting")
    wait_for(lambda: hooked.build_of(delivery)["counts"]["passed"], "the first cell")
    daemon.kill()
    gate.open()
    daemon.start()

    assert daemon.log(hooked.wait(delivery)["publish"]).endswith("downloaded 1\n1\n2\n")


def test_a_missing_secret_is_an_error_that_says_how_to_set_it(daemon, repository):
    repository.commit({".heddle.yml": recipe("true", "manual")})
    daemon.add_project("p", repository.path)
    build = daemon.build("p")
    assert build["state"] == "error"
    assert build["reason"].endswith("set it with `heddle secret set PROJECT INDEX_TOKEN`")


def test_a_step_with_no_event_is_refused(heddle, repository):
    repository.write({".heddle.yml": "build: make\npublish: ./upload"})
    assert ".heddle.yml:2:10: publish names no event" in heddle("plan", repository.path, status=2).stderr
