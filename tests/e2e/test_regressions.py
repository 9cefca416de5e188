"""When a regression opens, lasts and closes."""

from harness.history import MISSING_HEADER, ONLY_20, UNDEFINED, Story, fault
from harness.repository import script_recipe
from harness.toolchains import borrow_fallbacks, linked_copy, private_heddle, shared_toolkit


def test_a_toolkit_upgrade_with_no_new_commit_is_the_environments_doing(heddle, serve, repository, tmp_path):
    old, new = shared_toolkit(heddle, "cuda-12.8"), shared_toolkit(heddle, "cuda-12.9")
    upgraded = linked_copy(new, tmp_path / "upgraded")
    # The next patch release of 12.8: the same release, with another nvcc and without a header.
    (upgraded / "bin/nvcc").unlink()
    (upgraded / "bin/nvcc").write_bytes((old / "bin/nvcc").read_bytes() + b"\0")
    (upgraded / "bin/nvcc").chmod(0o755)
    (upgraded / "targets/x86_64-linux/include/cuda_fp16.h").unlink()
    own = borrow_fallbacks(private_heddle(heddle.home))
    heddle.environment = own.environment
    heddle("toolchain", "add", old)
    daemon = serve()
    recipe = "matrix: {cuda: [12.8]}\nverify: false\nbuild: nvcc -E half.cpp >/dev/null\n"
    commit = repository.commit({".heddle.yml": recipe, "half.cpp": "#include <cuda_fp16.h>\n"})
    daemon.add_project("demo", repository)
    assert daemon.build("demo")["state"] == "passed"

    heddle("toolchain", "add", upgraded)
    assert daemon.build("demo")["state"] == "failed"

    [regression] = daemon.get("regressions")["items"]
    assert (regression["trigger"], regression["last_good"], regression["first_bad"]) == ("environment", commit, commit)
    assert regression["differences"]
    assert all("cuda-12.8" in difference["input"] for difference in regression["differences"])
    assert "no range of commits" in heddle("bisect", regression["id"], status=2).stderr


def test_a_regression_lasts_closes_and_reopens_as_one(story):
    story.build()
    bad = story.commit(fault(MISSING_HEADER, ONLY_20))
    first = story.build()["causes"][0]
    story.commit()
    later = story.build()["causes"][0]
    assert (first["new"], later["new"], later["since"]) == (True, False, bad)
    assert story.regressions("axis.std=20")
    assert not story.regressions("axis.std=17")
    assert not story.regressions("since=2999-01-01")
    assert not story.regressions("category=link-error")
    fix = story.commit("")
    story.build()
    again = story.commit(fault(MISSING_HEADER))
    story.build()

    [regression] = story.regressions()
    assert regression["id"] == first["regression"]
    assert [(time["first_bad"], time["fixed_in"]) for time in regression["episodes"]] == [(bad, fix), (again, None)]


def test_a_force_push_closes_a_regression_only_once_its_cells_have_passed(story):
    story.build()
    story.commit(fault(MISSING_HEADER))
    story.build()
    story.repository.git("reset", "--hard", story.start)
    story.commit(fault(UNDEFINED))
    story.build()
    assert len(story.regressions("category=missing-header")) == 1

    story.repository.git("reset", "--hard", story.start)
    fix = story.commit("", "Amended")
    story.build()
    assert [regression["fixed_in"] for regression in story.regressions("state=all")] == [fix, fix]


def test_late_builds_and_reruns_of_older_commits_do_not_close_it(story):
    good = story.build()
    between = story.commit()
    bad = story.commit(fault(MISSING_HEADER, ONLY_20))
    story.daemon.call("PATCH", "projects/demo", {"auto_bisect": False})
    broken = story.build()
    story.build(commit=between)
    rerun = story.daemon.rerun(f"builds/{good['id']}")
    failed = story.daemon.rerun(f"builds/{broken['id']}", {"failed": True})

    assert (rerun["purpose"], rerun["branch"], rerun["commit"]) == ("rerun", None, story.start)
    assert ([cell["axes"]["std"] for cell in failed["cells"]], failed["branch"]) == (["20"], "main")
    [regression] = story.regressions()
    assert (regression["last_good"], regression["first_bad"]) == (between, bad)


def test_a_new_cell_opens_nothing_and_a_removed_one_fixes_nothing(story):
    story.commit(fault(UNDEFINED, '[ "$HEDDLE_VAR_STD" = 23 ]'))
    story.build()
    story.repository.write({".heddle.yml": script_recipe(". ./faults", "matrix: {vars: {std: [17, 20, 23]}}")})
    story.commit()
    assert story.build()["state"] == "failed"
    assert story.regressions() == []

    story.commit(fault(MISSING_HEADER, ONLY_20))
    story.build()
    story.repository.write({".heddle.yml": script_recipe(". ./faults", "matrix: {vars: {std: [17]}}")})
    story.commit()
    story.build()
    assert [(found["state"], found["fixed_in"]) for found in story.regressions("state=all")] == [("dropped", None)]


def test_a_test_that_is_removed_or_skipped_is_not_fixed(daemon, repository, heddle):
    # The log and the report name the test differently.
    story = Story(daemon, repository, "test: {run: . ./tests, reports: [report.xml]}")

    def build(case, script=""):
        report = f"<testsuite><testcase name='other'/>{case}</testsuite>"
        repository.commit({"tests": f'echo "{report}" >report.xml; {script}'})
        return story.build()

    def break_it():
        log = "echo '[ RUN      ] Sum.Drift'; echo '[  FAILED  ] Sum.Drift (0 ms)'; false"
        assert build("<testcase name='unit.Sum.Drift'><failure/></testcase>", log)["causes"][0]["test"] == "Sum.Drift"

    def states():
        return [(found["state"], found["fixed_in"]) for found in story.regressions("state=all")]

    build("<testcase name='unit.Sum.Drift'/>")
    break_it()
    build("<testcase name='unit.Sum.Drift'><skipped/></testcase>")
    assert states() == [("open", None)]
    removed = build("")
    assert states() == [("dropped", None)]
    comparison = heddle.json("compare", removed["id"], "--base", 2)
    assert (len(comparison["fixed"]), len(comparison["unconfirmed"])) == (0, 1)

    break_it()
    fix = build("<testcase name='unit.Sum.Drift'/>")
    assert states() == [("fixed", fix["commit"])]
