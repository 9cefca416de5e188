"""How builds get their images: locks, tags that move, what a daemon and a fork may use, and retention."""

import json
from pathlib import Path

import pytest

from harness import wait_for
from harness.daemon_helpers import wait_for_output
from harness.forges import Hooked, commit_to_pull_request
from harness.images import PASSWORD, Registry, image_recipe
from harness.manual import example
from harness.program import log_of


def test_a_lock_pins_the_digest_until_it_is_updated(heddle, repository, registry, shell):
    heddle.configure(registry.settings())
    old = registry.push("locked:1", shell, {"version": "old"})
    repository.commit(image_recipe(old.reference, "cat /version"))

    def lock(*options):
        return " ".join(heddle("toolchain", "lock", *options, cwd=repository).stdout.split())

    assert f"image/{old.reference} {old.digest[:19]} registry new" in lock()
    path = repository.path / ".heddle.lock"
    pins = {f"image/{old.reference}": {"source": "registry", "digest": old.digest}}
    assert json.loads(path.read_text()) == {"format": 2, "hosts": {"x86_64": pins}}

    new = registry.push("locked:1", shell, {"version": "new"})
    assert f"{old.digest[:19]} registry kept" in lock()
    heddle("toolchain", "remove", f"{registry.host}/locked")
    assert "ready, as locked" in heddle("toolchain", "install", cwd=repository).stdout
    repository.commit({})
    (cell,) = heddle.json("run", repository)["cells"]
    assert "old" in log_of(cell).splitlines()
    assert json.loads(Path(cell["manifest"]).read_text())["lock"]["hosts"]["x86_64"] == pins

    repository.commit(image_recipe(f"{registry.host}/locked:2"))
    assert "does not pin the image" in heddle.json("run", repository, status=3)["cells"][0]["reason"]
    repository.commit(
        image_recipe(old.reference) | {".heddle.lock": path.read_text().replace(old.digest[-8:], "0" * 8)}
    )
    (cell,) = heddle.json("run", repository, status=3)["cells"]
    assert cell["state"] == "error"
    assert "has no digest" in cell["reason"]
    assert f"{new.digest[:19]} registry changed" in lock("--update")


def test_a_tag_that_moved_is_a_change_of_the_environment(heddle, serve, repository, registry, shell):
    heddle.configure(registry.settings())
    old = registry.push("moving:1", shell, {"needed": ""})
    repository.commit(image_recipe(old.reference, "cat /needed"))
    daemon = serve()
    daemon.add_project("p", repository)
    assert daemon.build("p")["state"] == "passed"
    new = registry.push("moving:1", shell)
    assert daemon.build("p")["state"] == "failed"

    (regression,) = daemon.get("regressions")["items"]
    assert regression["trigger"] == "environment"
    assert (old.digest, new.digest) in [(item["from"], item["to"]) for item in regression["differences"]]


def test_a_daemon_uses_only_what_is_allowed_even_if_it_is_kept(heddle, serve, repository, registry, shell):
    image = registry.push("allowed-not:1", shell)
    heddle.configure(f"images: {{allow: {registry.host}/allowed, folder: {registry.store}}}")
    heddle("toolchain", "install", image.reference)
    daemon = serve()
    repository.commit(image_recipe(image.reference))
    daemon.add_project("p", repository)
    (cell,) = daemon.build("p")["cells"]
    assert cell["state"] == "error"
    assert f"add {registry.host}/allowed-not, or all of {registry.host}, to images.allow" in cell["reason"]

    repository.commit(image_recipe(f"{registry.host}/allowed/other@{image.digest}"))
    assert "has no digest" in daemon.build("p")["cells"][0]["reason"]


def test_a_fork_uses_what_is_kept_and_never_asks_the_registry(heddle, serve, repository, shell, tmp_path):
    with Registry(tmp_path / "registry") as registry:
        heddle.configure(registry.settings(None))
        image = registry.push("base:1", shell, {"version": "old"})
        recipe = image_recipe(image.reference, "cat /version")
        repository.commit(recipe)
        daemon = serve()
        hooked = Hooked(daemon, repository)
        (cell,) = hooked.approve(commit_to_pull_request(repository, {}))["cells"]
        assert cell["state"] == "error"
        assert "a fork's build pulls nothing" in cell["reason"]
        assert not heddle.json("toolchain", "list")["images"]

        daemon.add_project("other", repository)
        assert daemon.build("other")["state"] == "passed"
        assert hooked.approve(commit_to_pull_request(repository, {}))["state"] == "error"

        assert daemon.build("p")["state"] == "passed"
        registry.push("base:1", shell, {"version": "new"})
        (cell,) = hooked.approve(commit_to_pull_request(repository, {}))["cells"]
        assert "old" in daemon.log(cell).splitlines()

        heddle("toolchain", "remove", "images")
        heddle("toolchain", "install", image.reference)
        (cell,) = hooked.approve(commit_to_pull_request(repository, {}))["cells"]
        assert "new" in daemon.log(cell).splitlines()


@pytest.mark.parametrize("forks", [False, True])
def test_a_private_image_is_only_for_those_with_its_login(heddle, serve, repository, private_registry, shell, forks):
    registry = private_registry
    image = registry.push("team/private:1", shell, {"secret": "of the image"})
    (heddle.home / "registry-password").write_text(PASSWORD)
    changes = {"registry.example.org": registry.host, "[solver]": f"[p]\n      forks: {forks}"}
    heddle.configure(example("docs/images.md", "logins:", changes) + f"  folder: {registry.store}")
    pinned = f"{registry.host}/team/private@{image.digest}"
    repository.commit(image_recipe(pinned, f"env; cat /secret; ! cat {heddle.home}/registry-password"))
    daemon = serve()
    hooked = Hooked(daemon, repository)
    (cell,) = daemon.build("p")["cells"]
    assert cell["state"] == "passed"
    manifest = daemon.request("GET", f"cells/{cell['id']}/manifest").text
    assert PASSWORD not in daemon.log(cell) + manifest + daemon.output.read_text()

    daemon.add_project("other", repository)
    (cell,) = daemon.build("other")["cells"]
    assert cell["state"] == "error"
    assert "give this project a login in images.logins" in cell["reason"]
    (cell,) = hooked.approve(commit_to_pull_request(repository, {}))["cells"]
    assert (cell["state"], "of the image" in daemon.log(cell)) == (("passed", True) if forks else ("error", False))


def test_an_image_stays_while_a_build_needs_it_and_then_retention_removes_it(
    heddle, serve, repository, registry, shell, gate
):
    heddle.configure(gate.setting + registry.settings(None) + "retention: {images: {size: 1K}}")
    image = registry.push("held:1", shell)
    repository.commit(image_recipe(image.reference, f"{gate.wait}; cat /etc/passwd"))
    daemon = serve()
    daemon.add_project("p", repository)
    build = daemon.trigger("p")
    wait_for_output(daemon, build, "waiting")
    assert "a build is using it" in heddle("toolchain", "remove", image.reference, status=2).stderr
    heddle("toolchain", "install", registry.push("held:other", {"a": ""}).reference)
    assert len(heddle.json("toolchain", "list")["images"]) == 2
    gate.open()
    assert daemon.wait(build)["state"] == "passed"

    daemon.stop()
    daemon.start()
    wait_for(lambda: not heddle.json("toolchain", "list")["images"], "the retention")
