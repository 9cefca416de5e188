"""`image.setup`: a script that runs once, as a make-believe root, and is kept as a layer."""

import functools
import http.server
import json
import subprocess
import threading
from pathlib import Path

import pytest

from harness import reserve_port, wait_for
from harness.forges import Hooked, commit_to_pull_request
from harness.images import debian_layer, entry, image_recipe
from harness.manual import example
from harness.processes import processes_naming
from harness.program import log_of

CONTROL = "Package: greeting\nVersion: 1.2-3\nArchitecture: all\nMaintainer: Heddle tests\nDescription: A header\n"
# What the packages of servers do.
POSTINST = "#!/bin/sh -e\nuseradd --system greeter\ninstall -d -o greeter -g greeter /var/lib/greeting\n"
GCC_99 = """#include <unistd.h>
#define CXX "/usr/bin/g++-12"
int main() { execl(CXX, CXX, "-w", "-D__GNUC__=99", "-E", "-dM", "-xc++", "/dev/null", NULL); }
"""


@pytest.fixture
def image(heddle, registry, shell):
    heddle.configure(registry.settings())
    return registry.push("setup:1", shell, env={"OF_IMAGE": "its own", "not.a.name": "x"})


@pytest.fixture
def apt_source(tmp_path):
    """The address of a flat apt repository with one package."""
    for name, text in {"DEBIAN/control": CONTROL, "DEBIAN/postinst": POSTINST, "usr/include/greeting.h": ""}.items():
        path = tmp_path / "package" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    (tmp_path / "apt").mkdir()
    script = "dpkg-deb --root-owner-group --build ../package greeting.deb && dpkg-scanpackages . >Packages"
    subprocess.run(script, shell=True, cwd=tmp_path / "apt", check=True, capture_output=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "apt")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def layers(heddle):
    return [layer for image in heddle.json("toolchain", "list")["images"] for layer in image["layers"]]


def test_apt_installs_a_package_and_the_manifest_lists_it(heddle, repository, registry, apt_source):
    heddle.configure(registry.settings())
    debian = registry.push("setup/debian:12", debian_layer(12))

    def run(source, package, status):
        update = f"echo 'deb [trusted=yes] {source} ./' >/etc/apt/sources.list; apt-get -o Acquire::Retries=0 update"
        changes = {"debian:12": debian.reference, "apt-get update": update, "zlib1g-dev": package, "zlib": "greeting"}
        repository.commit({".heddle.yml": example("docs/images.md", "zlib1g-dev", changes)})
        return heddle.json("run", repository, status=status)["cells"][0]

    manifest = json.loads(Path(run(apt_source, "greeting", 0)["manifest"]).read_text())
    pin = manifest["lock"]["hosts"]["x86_64"][f"image/{debian.reference}"]
    assert pin == {"source": "registry", "digest": debian.digest, "packages": {"deb:greeting": "1.2-3"}}

    failure = run(apt_source, "greting", 1)["failures"][0]
    assert (failure["step"], failure["category"]) == ("setup", "missing-dependency")
    assert "`image.setup` sees only the image" in failure["hint"]
    # apt-get update passes, and only warns, if it cannot connect.
    with reserve_port() as closed:
        cell = run(f"http://127.0.0.1:{closed.getsockname()[1]}/", "greeting", 3)
    assert cell["state"] == "error"


def test_it_runs_once_for_each_script_as_root_and_changes_only_its_layer(heddle, repository, image):
    setup = (
        "mkdir -m 555 /closed; chown 5:5 /closed; cat /proc/sys/kernel/random/uuid >/closed/run\n"
        f'echo "$(id -u) $OF_IMAGE ${{OF_HOST-unset}} $HEDDLE_VAR_N" >/seen; ! cat {heddle.home}/config.yml'
    )
    matrix = {"cuda": "none", "vars": {"n": [1, 2], "other": ["a", "b"]}}
    build = "cat /seen /closed/run; ! echo >/seen"
    repository.commit(image_recipe({"from": image.reference, "setup": setup}, build, matrix=matrix))
    before = len(layers(heddle))
    cells = heddle.json("run", repository, env={"OF_HOST": "x"})["cells"]
    repository.commit({"again": ""})
    cells += heddle.json("run", repository)["cells"]

    runs = set()
    for cell in cells:
        lines = log_of(cell).splitlines()
        runs.add((cell["axes"]["n"], lines[lines.index(f"0 its own unset {cell['axes']['n']}") + 1]))
    assert (len(cells), len(runs), len(layers(heddle)) - before) == (8, 2, 2)
    repository.commit(image_recipe(image.reference, "! cat /seen"))
    heddle("run", repository)


def test_its_failure_is_triaged_and_nothing_is_kept(heddle, serve, repository, image):
    matrix = {"cuda": "none", "compiler": ["gcc-12", "gcc-9"]}
    setup = "echo first; no-such-tool --version; echo not reached"
    repository.commit(image_recipe({"from": image.reference, "setup": setup}, matrix=matrix))
    before = layers(heddle)
    daemon = serve()
    daemon.add_project("p", repository)
    build = daemon.build("p")

    assert [cell["state"] for cell in build["cells"]] == ["failed", "failed"]
    (cause,) = build["causes"]
    assert "no-such-tool: command not found" in json.dumps(cause)
    cell = daemon.get(f"cells/{build['cells'][0]['id']}")
    assert [(step["name"], step["state"]) for step in cell["steps"]] == [("setup", "failed")]
    assert "first" in daemon.log(cell).splitlines()
    assert "not reached" not in daemon.log(cell)

    assert "image.setup failed" in heddle("plan", repository).stderr
    manifest = heddle.json("run", repository, "--only", "compiler=gcc-9", status=1)["cells"][0]["manifest"]
    assert heddle.json("reproduce", manifest, status=1)["comparison"]["result_matches"]

    message = heddle("toolchain", "install", cwd=repository, status=3).stderr
    assert "no-such-tool: command not found" in message
    assert "exited with status 127" in message
    assert layers(heddle) == before


def test_a_script_that_breaks_is_a_regression_though_it_supplied_the_compiler(
    heddle, serve, repository, registry, shell, tmp_path
):
    heddle.configure(registry.settings())
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "driver"], input=GCC_99, text=True, check=True)
    image = registry.push("setup:compiler", shell, [entry("driver", (tmp_path / "driver").read_bytes())])
    setup = "mkdir -p /usr/local/bin; cd $_; for name in cc gcc g++; do cat /driver >$name; done; chmod +x *"
    daemon = serve()

    def build(script, reference=image.reference):
        repository.commit(image_recipe({"from": reference, "setup": script}))
        if not daemon.get("projects")["items"]:
            daemon.add_project("p", repository, auto_bisect=False)
        (cell,) = daemon.build("p")["cells"]
        return cell["state"], cell["axes"]["compiler"], [item["state"] for item in daemon.get("regressions")["items"]]

    assert build(setup) == ("passed", "gcc-99", [])
    assert build(f"no-such-tool; {setup}") == ("failed", "gcc-99", ["open"])
    assert build(setup, image.reference + "-unknown") == ("error", "gcc-99", ["open"])
    assert build(setup) == ("passed", "gcc-99", [])
    assert len(daemon.get("regressions?state=fixed")["items"]) == 1

    repository.git("checkout", "--quiet", "-b", "topic")
    repository.commit(image_recipe({"from": image.reference, "setup": "no-such-tool"}))
    repository.git("checkout", "--quiet", "main")
    assert daemon.build("p", ref="topic")["cells"][0]["axes"]["compiler"] == "gcc-99"


def test_an_images_variables_do_not_change_how_a_script_runs(heddle, repository, registry, shell):
    heddle.configure(registry.settings())
    variables = {"BASH_ENV": "/lax", "BASH_COMPAT": "x", "SHELLOPTS": "noexec", "UID": "1000", "PPID": "1"}
    image = registry.push("setup:variables", shell, {"lax": "set +o pipefail"}, env=variables).reference
    script = "echo ran; false | cat"
    for recipe in (image_recipe(image, script), image_recipe({"from": image, "setup": script})):
        repository.commit(recipe)
        (cell,) = heddle.json("run", repository, status=1)["cells"]
        assert [line for line in log_of(cell).splitlines() if not line.startswith("heddle: ")] == ["ran"]


def test_it_is_stopped_at_half_the_time_limit(heddle, repository, registry, image):
    heddle("toolchain", "install", image.reference)
    heddle.configure(registry.settings() + "limits: {time: 2s}")
    repository.commit(image_recipe({"from": image.reference, "setup": "sleep 1000"}))
    assert "passed a limit" in heddle("toolchain", "install", cwd=repository, status=3).stderr


def test_a_killed_setup_leaves_no_layer_and_no_process(heddle, repository, registry, image):
    repository.commit(image_recipe({"from": image.reference, "setup": "echo >/half; sleep 987654"}))
    before = layers(heddle)
    killed = heddle.start("toolchain", "install", cwd=repository)
    wait_for(lambda: processes_naming("sleep\x00987654"), "the script")
    killed.kill()
    killed.wait()
    wait_for(lambda: not processes_naming("sleep\x00987654"), "the script to end")
    assert layers(heddle) == before


def test_a_fork_runs_no_new_script_and_gets_no_layer_of_another_project(serve, repository, image):
    repository.commit(image_recipe(image.reference))
    daemon = serve()
    hooked = Hooked(daemon, repository)
    daemon.add_project("other", repository)

    def build_fork(files):
        return hooked.approve(commit_to_pull_request(repository, files))["cells"][0]

    assert daemon.build("p")["state"] == "passed"
    repository.commit(image_recipe({"from": image.reference, "setup": "echo of the branch >/made"}, "cat /made"))
    assert daemon.build("other")["state"] == "passed"
    assert "a fork's build runs no new script" in build_fork({})["reason"]
    assert daemon.build("p")["state"] == "passed"
    assert "of the branch" in daemon.log(build_fork({})).splitlines()
    cell = build_fork(image_recipe({"from": image.reference, "setup": "echo of the fork >/made"}))
    assert cell["state"] == "error"
    assert "runs no new script" in cell["reason"]
