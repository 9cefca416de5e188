"""The steps beside the build, in an image: a fork's `fetch`, and `publish`."""

import functools
import json

import pytest

from harness.forges import Hooked, commit_to_pull_request
from harness.images import Registry, image_recipe
from harness.internet import OWN, PRIVATE, PUBLIC, Internet, drop_privileges, isolated


@isolated
def test_a_forks_fetch_reaches_only_public_addresses(request, heddle, serve, repository, shell, tmp_path):
    Internet(tmp_path)
    hosts = [PUBLIC[0], PRIVATE[0], OWN[0], "127.0.0.1"]
    fetch = f"for host in {' '.join(hosts)}; do (: </dev/tcp/$host/80) && echo reached $host; done >got || true"
    with Registry(tmp_path / "registry") as registry:
        heddle.configure(registry.settings(None))
        heddle.start = functools.partial(heddle.start, preexec_fn=drop_privileges)
        image = registry.push("base:1", shell, {"name": "in the image\n"})
        repository.commit(image_recipe(image.reference, "cat got", fetch=f"{fetch}; cat /name /etc/resolv.conf >>got"))
        hooked = Hooked(serve(), repository)

        def reached(build):
            lines = hooked.daemon.log(build["cells"][0]).splitlines()
            assert (build["state"], "in the image" in lines) == ("passed", True), lines
            assert any(line.startswith("nameserver") for line in lines)
            return [line.split()[1] for line in lines if line.startswith("reached ")]

        assert reached(hooked.daemon.build("p")) == hosts
        assert reached(hooked.approve(commit_to_pull_request(repository, {}))) == [PUBLIC[0]]


@pytest.mark.parametrize(("last", "state"), [("true", "passed"), ("false", "failed")])
def test_publish_runs_in_the_image_of_the_first_cell_that_passed(
    heddle, serve, repository, registry, shell, last, state
):
    heddle.configure(registry.settings())
    image = registry.push("publishing:1", shell)
    files = image_recipe(
        {"from": image.reference, "setup": "echo layer $HEDDLE_VAR_N >/name; [ $HEDDLE_VAR_N != 1 ]"},
        "echo made in $(cat /name) >made",
        matrix={"cuda": "none", "vars": {"n": [1, 2, 3]}},
        allow_failure=[{"n": 1}],
        artifacts="made",
        publish={"run": f"cat /name /artifacts/*/made; {last}", "on": "manual"},
    )
    repository.commit(files)
    daemon = serve()
    daemon.add_project("p", repository)
    build = daemon.build("p")
    assert (build["state"], build["publish"]["state"]) == (state, state), json.dumps(build)
    assert "\nlayer 2\nmade in layer 2\nmade in layer 3\n" in daemon.log(build["publish"])
