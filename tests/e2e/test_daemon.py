"""`heddle serve`: a commit goes in through the API, and a matrix comes out."""

import uuid

from harness import SHORT_LIMIT, wait_for
from harness.daemon_helpers import add, query, wait_for_output
from harness.processes import processes_naming
from harness.repository import script_recipe


def test_the_api_returns_the_compilers_own_message(daemon, repository):
    source = "__global__ void total(unsigned *p) { *p = __reduce_add_sync(~0u, *p); }\n"
    recipe = "matrix: {sm: [75, 80]}\nbuild: nvcc $NVCC_GENCODE -c total.cu\nartifacts: [total.o]"
    commit = repository.commit({".heddle.yml": recipe, "total.cu": source})
    daemon.add_project("p", repository)

    build = daemon.build("p")

    assert (build["state"], build["commit"], build["ref"]) == ("failed", commit, "main")
    old, new = build["cells"]
    failure = daemon.get(f"cells/{old['id']}")["failures"][0]
    assert 'identifier "__reduce_add_sync" is undefined' in failure["text"]
    assert daemon.log(old).splitlines()[failure["line"] - 1] == failure["text"]
    assert build["causes"][0]["cells"] == [old["id"]]
    assert daemon.request("GET", f"cells/{new['id']}/artifacts/total.o").body.startswith(b"\x7fELF")
    assert daemon.request("GET", f"cells/{new['id']}/artifacts/..%2F..%2Fadmin.token").status == 404


def test_each_mistake_names_its_fix_and_the_daemon_carries_on(daemon, repository):
    add(daemon, repository)
    assert "nowhere" in daemon.build("p", "nowhere")["reason"]

    commit = repository.commit({".heddle.yml": "biuld: make"})
    build = daemon.build("p")
    assert (build["state"], build["commit"]) == ("error", commit)
    assert '.heddle.yml:1:1: unknown key "biuld"; did you mean "build"?' in build["reason"]

    repository.commit({".heddle.yml": "matrix: {cuda: [12.7]}\nbuild: make"})
    assert "heddle toolchain install cuda-12.7" in daemon.build("p")["reason"]

    repository.commit({".heddle.yml": script_recipe("true")})
    assert daemon.build("p")["state"] == "passed"


def test_writes_need_a_token_and_so_do_reads_unless_public(daemon, repository):
    add(daemon, repository, name="closed")
    daemon.add_project("open", repository, public=True)
    builds = {name: daemon.build(name) for name in ("closed", "open")}

    for name, status in (("closed", 401), ("open", 200)):
        cell = builds[name]["cells"][0]["id"]
        for path in (f"projects/{name}", f"builds?project={name}", f"builds/{builds[name]['id']}", f"cells/{cell}/log"):
            assert daemon.request("GET", path, token=None).status == status, path
    assert [build["project"] for build in daemon.get("builds", token=None)["items"]] == ["open"]
    for token in (None, "wrong"):
        assert daemon.request("POST", "projects/open/builds", {"ref": "main"}, token=token).status == 401
        assert daemon.request("POST", "projects", {"name": "x", "url": "/x"}, token=token).status == 401


def test_a_log_ends_in_the_database_whole_and_honours_ranges(heddle, daemon, repository):
    add(daemon, repository, r"seq 1000000; printf '\0\377end\n'")
    [cell] = daemon.build("p")["cells"]
    wait_for(lambda: not list(heddle.home.glob("logs/*")), "the spool to empty")

    path = f"cells/{cell['id']}/log"
    whole = daemon.request("GET", path).body
    assert whole.endswith(b"".join(b"%d\n" % n for n in range(1, 1000001)) + b"\0\377end\n")
    [(chunks, stored)] = query(heddle.home, "SELECT count(*), sum(length(data)) FROM log_chunks")
    assert chunks > 16
    assert stored < len(whole) / 2
    for wanted, part in (("262100-262200", whole[262100:262201]), ("-4", b"end\n"), ("6000000-", whole[6000000:])):
        reply = daemon.request("GET", path, headers={"Range": f"bytes={wanted}"})
        assert (reply.status, reply.body) == (206, part)
    assert daemon.request("GET", path, headers={"Range": f"bytes={len(whole)}-"}).status == 416


def test_cells_fill_the_slots_and_are_cancelled_with_their_processes(heddle, serve, repository):
    daemon = serve("--slots", "2")
    marker = uuid.uuid4().hex
    script = f"setsid bash -c 'echo ready $HEDDLE_SM; sleep 600; : {marker}' & sleep 600"
    add(daemon, repository, script, "matrix: {sm: [75, 80, 86]}")
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "ready 75")
    wait_for_output(daemon, build, "ready 80")
    assert [cell["state"] for cell in daemon.get(f"builds/{build['id']}")["cells"]] == ["running", "running", "queued"]

    heddle("cancel", build["id"])

    build = daemon.wait(build)
    assert (build["state"], build["counts"]["cancelled"]) == ("cancelled", 3)
    assert not processes_naming(marker)
    assert "finished already" in heddle("cancel", build["id"], status=2).stderr
    wait_for(lambda: not list(heddle.home.glob("work/*")), "the workspaces to go")


def test_a_recipe_cannot_ask_the_daemon_for_more_than_the_operator_allows(heddle, serve, repository):
    heddle.configure(f"limits: {{time: {SHORT_LIMIT}s}}")
    daemon = serve()
    add(daemon, repository, "sleep 600", "limits: {time: 1h}")
    [cell] = daemon.build("p")["cells"]
    assert cell["state"] == "error"
    assert f"time limit of {SHORT_LIMIT} s, which is less than the recipe asks for" in cell["reason"]


def test_a_second_daemon_on_one_home_is_refused(heddle, daemon):
    assert "already runs" in heddle("serve", "--listen", "127.0.0.1:0", status=3).stderr
    assert daemon.request("GET", "/healthz", token=None).status == 200


def test_the_client_commands_find_the_local_daemon(heddle, daemon, repository):
    repository.commit({".heddle.yml": script_recipe("exit 1")})
    heddle("project", "add", "p", ".", cwd=repository)
    assert str(repository) in heddle("project", "list").stdout
    assert "1 cell: 1 failed" in heddle("trigger", "p", "--wait", status=1).stdout

    heddle("project", "remove", "p")
    assert daemon.get("builds")["items"] == []
    daemon.stop()
    assert "heddle serve" in heddle("project", "list", status=3).stderr
