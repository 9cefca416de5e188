"""What a commit did to kernels and artifacts, and the performance regressions that it opens."""

from harness import wait_for
from harness.figures import SPILLS, SPILLS_ONLY_WITH_13, kernels, kernels_recipe
from harness.forges import Receiver
from harness.history import MISSING_HEADER, Story, fault
from harness.manual import assert_shows, example

KIB = 1024


def test_a_commit_that_spills_only_with_cuda_13_is_found_among_16_and_its_fix_closes_it(heddle, serve, repository):
    heddle.need("cuda-12.9", "cuda-13.0")
    daemon = serve()
    repository.commit(kernels_recipe("{cuda: [12.9, 13.0], sm: [80]}") | kernels())
    daemon.add_project("demo", repository, auto_bisect=False)
    good = daemon.build("demo")
    commits = [repository.commit(kernels(SPILLS_ONLY_WITH_13) if n == 10 else {}, f"Step {n}") for n in range(16)]
    bad = daemon.build("demo")

    assert (bad["state"], bad["causes"]) == ("passed", [])
    comparison = daemon.get(f"builds/{bad['id']}/compare")
    spills = comparison["changes"][0]
    [listed] = daemon.get(f"builds/{bad['id']}/kernel?name=blur(float+volatile*)&axis.cuda=13.0")["items"]
    assert (spills["subject"], spills["metric"], spills["where"]) == (listed["name"], "spills", {"cuda": ["13.0"]})
    assert (spills["base"], spills["head"], comparison["machine_code"]) == (0, listed["spills"], "changed")
    assert_shows(heddle("compare", bad["id"]).stdout, example("docs/performance-regressions.md", "Changes"))
    assert daemon.get("regressions")["items"] == []
    [regression] = daemon.get("regressions?kind=performance")["items"]
    assert (regression["category"], regression["suspects"], regression["changes"]) == ("spills", 16, [spills])

    bisect = heddle.json("bisect", regression["id"], "--wait")

    assert (bisect["state"], bisect["first_bad"]) == ("found", commits[10])
    assert len(bisect["probes"]) <= 5
    [regression] = daemon.get("regressions?kind=all")["items"]
    assert (regression["last_good"], regression["first_bad"]) == (commits[9], commits[10])
    assert (regression["subject"], regression["suspects"], regression["trigger"]) == ("Step 10", 1, "code")
    assert regression["where"] == {"cuda": ["13.0"]}
    along = heddle("bisect", regression["id"], "--axis", "cuda", "--values", "12.9", "--wait")
    assert "first regresses with CUDA 13.0, and is fine with CUDA 12.9" in along.stdout

    fix = repository.commit(kernels())
    fixed = daemon.build("demo")
    assert daemon.get(f"regressions/{regression['id']}")["fixed_in"] == fix
    assert "No machine code changed." in heddle("compare", fixed["id"], "--base", good["id"]).stdout
    over_commits = daemon.get("projects/demo/kernel?name=blur(float+volatile*)&axis.cuda=13.0&limit=2")
    assert [point["kernels"][0]["spills"] for point in over_commits["items"]] == [0, listed["spills"]]
    assert over_commits["next"] == str(bad["id"])


def test_a_bisect_finds_the_culprit_of_each_kernel_in_the_cell_that_shows_it(daemon, repository):
    def source(name, sm):
        text = kernels(f"HEDDLE_SM == {sm} ? {SPILLS} : 4")["k.cu"]
        return {f"{name}.cu": text[: text.index("template")].replace("blur", name)}

    recipe = "matrix: {cuda: 13.0, sm: [80, 90]}\nbuild: nvcc $NVCC_GENCODE -DHEDDLE_SM=$HEDDLE_SM -fatbin a.cu b.cu\n"
    repository.commit({".heddle.yml": recipe} | source("a", 0) | source("b", 0))
    daemon.add_project("demo", repository)
    daemon.build("demo")
    commits = [repository.commit(files) for files in (source("b", 90), {}, source("a", 80))]
    daemon.build("demo")

    def narrowed():
        found = daemon.get("regressions?kind=performance")["items"]
        return all(one["suspects"] == 1 for one in found) and found

    found = wait_for(narrowed, "the bisects")
    culprits = {one["first_bad"]: [change["family"] for change in one["changes"]] for one in found}
    assert culprits == {commits[0]: ["b"], commits[2]: ["a"]}


def test_one_commit_opens_one_regression_for_each_category(heddle, daemon, repository):
    repository.commit(kernels_recipe() | kernels())
    daemon.add_project("demo", repository)
    daemon.build("demo")
    repository.commit(kernels(SPILLS, shared=10 * KIB))
    daemon.build("demo")

    found = {one["category"]: one for one in daemon.get("regressions?kind=performance")["items"]}

    assert sorted(found) == ["occupancy", "spills"]
    changes = [
        (one["subject"], one["count"], one["metric"], one["base"], one["head"]) for one in found["occupancy"]["changes"]
    ]
    assert changes[0] == ("tile<...>", 2, "occupancy", 100, 25)
    assert ("tile<...>", 2, "shared", 512, 40 * KIB) in changes
    assert "--kind performance lists 2 open performance regressions" in heddle("regressions").stdout
    assert "tile<...>, 2 kernels: occupancy 100 -> 25%" in heddle("regressions", "--category", "occupancy").stdout


def write_wheel(version, size):
    return f"head -c {size} /dev/zero > demo-{version}.whl\n"


def test_a_grown_artifact_is_no_failure_and_can_be_accepted(heddle, daemon, repository):
    story = Story(daemon, repository, "artifacts: ['*.whl']", public=True)
    with Receiver() as asked, Receiver() as other:
        heddle("notify", "add", "demo", "--performance", asked.come_up().url)
        heddle("notify", "add", "demo", other.come_up().url)
        for version, size in ("1.0", 100), ("1.1", 400 * KIB), ("1.2", 440 * KIB):
            story.commit(write_wheel(version, size))
            assert story.build()["state"] == "passed"
        [regression] = story.regressions("kind=performance")
        assert regression["text"] == "demo-1.1.whl: size 100 bytes -> 400.0 KiB"
        assert daemon.get("projects/demo/branches")["items"][0]["open_regressions"] == 0
        assert 'heddle_regressions{project="demo",state="open"} 0' in daemon.request("GET", "/metrics").text

        accept = f"regressions/{regression['id']}/accept"
        daemon.call("POST", accept, status=403, token=daemon.make_token("read"))
        assert "Accepted regression" in heddle("accept", regression["id"]).stdout
        accepted = daemon.call("POST", accept)
        assert (accepted["state"], accepted["accepted_by"]) == ("accepted", "admin")
        assert accepted["closed_at"]
        story.commit()
        story.build()
        assert story.regressions("kind=all") == []

        story.commit(fault(MISSING_HEADER))
        failure = story.build()["causes"][0]["regression"]
        assert "cannot be accepted" in heddle("accept", failure, status=None).stderr
        wait_for(lambda: len(asked.taken) == 3 and other.taken, "the notifications")
        heard = [[(one["event"], one["regression"]["kind"]) for one in listener.taken] for listener in (asked, other)]
        assert heard[0][:2] == [("regression.opened", "performance"), ("regression.closed", "performance")]
        assert heard[1] == [("regression.opened", "failure")]


def test_a_bisect_starts_by_itself_and_finds_each_of_two_commits(daemon, repository):
    story = Story(daemon, repository, "artifacts: [a, b]")

    def commit(a, b):
        return story.commit(f"head -c {a}K /dev/zero > a; head -c {b}K /dev/zero > b")

    commit(1, 1)
    story.build()
    commits = [commit(*sizes) for sizes in [(1, 1), (300, 1), (300, 1), (300, 400), (300, 400)]]
    story.build()
    story.settle()

    found = {
        one["changes"][0]["subject"]: (one["first_bad"], one["suspects"]) for one in story.regressions("category=size")
    }
    assert found == {"a": (commits[1], 1), "b": (commits[3], 1)}
