"""What the runs of a test do to its regression, in a step with no reports."""

import pytest

from harness.history import Story

PASS, FAIL, SKIP = "pass", "self.fail()", "self.skipTest('later')"


def suite(**bodies):
    methods = "".join(f"    def test_{name}(self): {body}\n" for name, body in bodies.items())
    return {"test_sums.py": f"import unittest\nclass Sums(unittest.TestCase):\n{methods}"}


def unittest_story(daemon, repository, flags, **fields):
    return Story(daemon, repository, f"test: /usr/bin/python3 -B -m unittest {flags}", **fields)


@pytest.mark.parametrize("flags", ["-f", "-f -v"])
def test_only_a_test_that_ran_and_passed_is_fixed(daemon, repository, flags):
    story = unittest_story(daemon, repository, flags)

    def state_after(**bodies):
        repository.commit(suite(**bodies))
        story.build()
        return [found["state"] for found in story.regressions("state=all") if found["test"] == "test_b"]

    assert state_after(a=PASS, b=PASS, c=PASS) == []
    assert state_after(a=PASS, b=FAIL, c=PASS) == ["open"]
    assert state_after(a=FAIL, b=FAIL, c=PASS) == ["open"]
    assert state_after(a=PASS, c=PASS) == ["dropped"]
    assert state_after(a=PASS, b=FAIL, c=PASS) == ["open"]
    assert state_after(a=PASS, b=PASS, c=PASS) == ["fixed"]
    assert state_after(a=PASS, b=FAIL, c=PASS) == ["open"]
    assert state_after(a=PASS, b=SKIP, c=PASS) == ["open" if "-v" in flags else "dropped"]


def test_a_flaky_test_blames_a_commit_only_when_it_fails_again(mounted, daemon, repository):
    story = unittest_story(daemon, repository, "-v", auto_bisect=False)
    luck = mounted / "luck"

    def build(fails):
        luck.write_text("bad" if fails else "")
        return story.build()

    repository.commit(suite(a=PASS, b=f"assert not open('{luck}').read()"))
    build(fails=True)
    assert build(fails=False)["state"] == "passed"

    story.commit()
    (cell,) = build(fails=True)["cells"]
    assert [test["name"] for test in cell["tests"] if test.get("unconfirmed")] == ["test", "test_sums.Sums.test_b"]
    good = story.commit()
    build(fails=False)
    assert story.regressions("state=all") == []

    daemon.call("PATCH", "projects/demo", {"auto_bisect": True})
    bad = story.commit()
    first = build(fails=True)
    story.settle()
    assert [again["rerun_of"] for again in daemon.get("builds?purpose=rerun")["items"]] == [first["id"]]
    assert [(found["last_good"], found["first_bad"]) for found in story.regressions()] == [(good, bad)]


def test_a_reused_cell_is_no_new_run(daemon, repository):
    story = Story(daemon, repository, "test: 'true'")
    first = story.build()
    (cell,) = story.build()["cells"]
    assert (cell["reused_from"]["build"], len(cell["tests"])) == (first["id"], 1)
    assert [test["runs"] for test in daemon.get("projects/demo/tests")["items"]] == [1]
