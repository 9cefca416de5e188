"""What the daemon removes as it ages or grows, and what it never does."""

import os
import time

from harness import wait_for
from harness.daemon_helpers import add, query, wait_until_tidy
from harness.git_http import HttpServer
from harness.history import MISSING_HEADER, fault
from harness.repository import Repository, script_recipe

DAY = 86400
NOISE = "head -c 1M /dev/urandom | tee out | base64"


def restart_for_a_round(daemon):
    """A start makes a round, which ends by clearing the spool of what no cell owns."""
    wait_until_tidy(daemon.heddle.home)
    daemon.stop()
    (daemon.heddle.home / "logs/999999.log").touch()
    daemon.start()
    wait_until_tidy(daemon.heddle.home)


def what_is_kept(daemon, build):
    def status(cell, path):
        return daemon.request("GET", f"cells/{cell['id']}/{path}").status

    return [(status(cell, "log"), status(cell, "artifacts/out")) for cell in build["cells"]]


def backdate(folder, days):
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (time.time() - days * DAY,) * 2)


def test_age_spares_what_regressions_and_baselines_need(heddle, serve, repository):
    heddle.configure("cache: {cells: false}")
    daemon = serve()
    repository.write({"faults": ""})
    more = "matrix: {sm: [75, 80]}\nartifacts: [out]\ntest: . ./faults"
    add(daemon, repository, "echo built > out", more, auto_bisect=False)
    old = daemon.build("p")
    repository.git("branch", "stable")
    baseline = daemon.build("p", "stable")
    builds = []
    for faults in ("", *[fault(MISSING_HEADER, "[ $HEDDLE_SM = 75 ]")] * 3):
        repository.commit({"faults": faults})
        builds.append(daemon.build("p"))
    last_good, first_bad, between, latest = builds
    kept, gone = (200, 200), (410, 410)

    query(heddle.home, "UPDATE cells SET finished_at = finished_at - ?", 100 * DAY * 1000)
    restart_for_a_round(daemon)
    assert what_is_kept(daemon, old) == [(200, 410)] * 2

    query(heddle.home, "UPDATE cells SET finished_at = finished_at - ?", 100 * DAY * 1000)
    restart_for_a_round(daemon)
    assert what_is_kept(daemon, old) == what_is_kept(daemon, between) == [gone, gone]
    assert what_is_kept(daemon, last_good) == what_is_kept(daemon, first_bad) == [kept, gone]
    assert what_is_kept(daemon, baseline) == what_is_kept(daemon, latest) == [kept, kept]
    assert "retention.logs" in daemon.get(f"cells/{old['cells'][0]['id']}/log", status=410)["detail"]
    heddle("reclassify", "--all")
    assert daemon.get(f"builds/{between['id']}")["causes"] == between["causes"]

    repository.commit({"faults": ""})
    daemon.build("p")
    restart_for_a_round(daemon)
    assert what_is_kept(daemon, first_bad) == what_is_kept(daemon, latest) == [gone, gone]


def test_size_takes_the_oldest_first_and_gives_the_room_back(heddle, serve, repository):
    heddle.configure("cache: {cells: false}\nretention: {logs: {size: 2.5M, age: off}, artifacts: {size: 3.5M}}")
    daemon = serve()
    add(daemon, repository, NOISE, "artifacts: [out]")
    builds = [daemon.build("p") for _ in range(4)]
    wait_until_tidy(heddle.home)
    daemon.stop()
    before = (heddle.home / "heddle.db").stat().st_size
    (heddle.home / "artifacts/999999").mkdir()

    restart_for_a_round(daemon)

    assert [what_is_kept(daemon, build)[0] for build in builds] == [(410, 410), (410, 200), (200, 200), (200, 200)]
    assert not (heddle.home / "artifacts/999999").exists()
    assert "retention removed logs: 2," in daemon.output.read_text()
    daemon.stop()
    assert (heddle.home / "heddle.db").stat().st_size < before - 2 * 10**6


def test_an_unused_mirror_goes_unless_a_regression_is_open(heddle, daemon, tmp_path):
    mirrors = {}
    with HttpServer(tmp_path, host="127.0.0.1") as server:
        for name in ("idle", "used", "broken"):
            repository = Repository(tmp_path / name)
            repository.commit({".heddle.yml": script_recipe(". ./faults"), "faults": ""})
            mirrors[name] = heddle.home / f"mirrors/{daemon.add_project(name, f'{server.url}/{name}')['id']}"
            daemon.build(name)
        repository.commit({"faults": fault(MISSING_HEADER)})
        daemon.build("broken")
        wait_for(lambda: daemon.get("regressions")["items"], "the regression")
        for folder in mirrors.values():
            backdate(folder, 100)
        daemon.build("used")

        restart_for_a_round(daemon)

        assert {name for name, folder in mirrors.items() if folder.exists()} == {"used", "broken"}
        assert daemon.build("idle")["state"] == "passed"


def test_caches_go_by_age_and_size_but_not_while_they_may_be_in_use(heddle, serve):
    heddle.configure("retention: {caches: {age: 30d, size: 2.5M}}")
    for name, days, size in (("stale", 40, 1), ("older", 3, 2**20), ("newer", 2, 2**20), ("busy", 0, 2**20)):
        (heddle.home / f"cache/{name}/a").mkdir(parents=True)
        (heddle.home / f"cache/{name}/a/object").write_bytes(os.urandom(size))
        backdate(heddle.home / f"cache/{name}", days)
    daemon = serve()
    restart_for_a_round(daemon)
    assert {folder.name for folder in heddle.home.glob("cache/*")} == {"newer", "busy"}

    heddle.configure("retention: {caches: {size: 1K}}")
    restart_for_a_round(daemon)
    assert {folder.name for folder in heddle.home.glob("cache/*")} == {"busy"}
