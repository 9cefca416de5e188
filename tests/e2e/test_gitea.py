"""The whole way, with a real Gitea: from `git push` to the status on the commit."""

import pytest

from harness import wait_for
from harness.forges import SECRET, commit_script
from harness.gitea import Gitea
from harness.repository import KERNEL, script_recipe


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as started:
        yield started


def connect(gitea, daemon, repository, name, content_type):
    """A private repository with a first commit, which the daemon reads with a token and hears of from now on."""
    gitea.call("POST", "user/repos", {"name": name, "private": True, "default_branch": "main"})
    token = gitea.call("POST", "users/owner/tokens", {"name": name, "scopes": ["write:repository"]})["sha1"]
    forge = {"type": "gitea", "secret": SECRET, "repo": f"owner/{name}", "token": token}
    daemon.add_project(name, f"{gitea.url}/owner/{name}.git", credentials={"password": token}, forge=forge)
    config = {"url": f"{daemon.url}/hooks/{name}", "content_type": content_type, "secret": SECRET}
    hook = {"type": "gitea", "active": True, "events": ["push", "create", "delete", "pull_request"], "config": config}
    gitea.call("POST", f"repos/owner/{name}/hooks", hook)
    repository.git("remote", "add", "origin", gitea.push_url("owner", name))
    return token, hook


def wait_for_delivery(daemon, name, **wanted):
    def find():
        deliveries = daemon.get(f"projects/{name}/deliveries")["items"]
        return next((delivery for delivery in deliveries if wanted.items() <= delivery.items()), None)

    return wait_for(find, f"a delivery with {wanted}")


def test_a_push_to_a_private_repository_comes_back_as_a_status(gitea, daemon, repository):
    connect(gitea, daemon, repository, "solver", "json")
    recipe = "matrix: {sm: [75, 80]}\nbuild: nvcc $NVCC_GENCODE -c a.cu"
    good = repository.commit({".heddle.yml": recipe, "a.cu": KERNEL})
    repository.git("push", "origin", "main")
    status = gitea.wait_for_status("owner/solver", good, "success")
    assert (status["context"], status["description"]) == ("heddle", "2 cells passed")
    assert status["target_url"] == f"{daemon.url}/#/builds/1"

    bad = repository.commit({"a.cu": "#if __CUDA_ARCH__ == 800\n#include <nowhere.h>\n#endif\n" + KERNEL})
    repository.git("push", "origin", "main")
    status = gitea.wait_for_status("owner/solver", bad, "failure")
    assert status["description"] == "missing-header where sm = 80 (1 of 2 cells)"

    repository.git("push", "--force", "origin", f"{good}:main")
    wait_for(lambda: daemon.get("regressions?state=fixed")["items"], "the force-push to close the regression")
    assert [branch["commit"] for branch in daemon.get("projects/solver/branches")["items"]] == [good]


def test_two_projects_of_one_repository_each_have_a_status(gitea, daemon, repository):
    token, hook = connect(gitea, daemon, repository, "shared", "json")
    forge = {"type": "gitea", "secret": SECRET, "repo": "owner/shared", "token": token, "context": "heddle/docs"}
    url = f"{gitea.url}/owner/shared.git"
    daemon.add_project("docs", url, credentials={"password": token}, forge=forge, recipe_file="ci/docs.yml")
    hook["config"]["url"] = f"{daemon.url}/hooks/docs"
    gitea.call("POST", "repos/owner/shared/hooks", hook)
    commit = repository.commit({".heddle.yml": script_recipe("true"), "ci/docs.yml": script_recipe("false")})
    repository.git("push", "origin", "main")

    def states():
        statuses = gitea.call("GET", f"repos/owner/shared/commits/{commit}/status")["statuses"] or []
        return {status["context"]: status["status"] for status in statuses}

    wait_for(lambda: states() == {"heddle": "success", "heddle/docs": "failure"}, "both statuses")


def test_a_forks_pull_request_waits_for_approval_of_each_commit(gitea, daemon, heddle, repository):
    connect(gitea, daemon, repository, "kernels", "form")
    base = commit_script(repository)
    repository.git("tag", "--annotate", "--message", "One + two & three", "v1")
    repository.git("push", "origin", "main", "v1")
    assert wait_for_delivery(daemon, "kernels", event="tag", result="started")["commit"] == base
    repository.git("push", "origin", ":v1")
    wait_for_delivery(daemon, "kernels", event="deletion", ref="refs/tags/v1")
    gitea.wait_for_status("owner/kernels", base, "success")

    gitea.call("PUT", "repos/owner/kernels/collaborators/outsider", {"permission": "read"})
    gitea.call("POST", "repos/owner/kernels/forks", {}, user="outsider")
    first = repository.commit({".heddle.yml": script_recipe("echo from the fork")})
    repository.git("push", gitea.push_url("outsider", "kernels"), "main")
    pull = {"title": "Faster", "head": "outsider:main", "base": "main"}
    gitea.call("POST", "repos/owner/kernels/pulls", pull, user="outsider")

    assert "approve" in gitea.wait_for_status("owner/kernels", first, "pending")["description"]
    build = daemon.get(f"builds/{wait_for_delivery(daemon, 'kernels', commit=first)['build']}")
    assert (build["state"], build["ref"], build["cells"]) == ("awaiting-approval", "refs/pull/1/head", [])
    assert first[:7] in heddle("approve", build["id"]).stdout
    gitea.wait_for_status("owner/kernels", first, "success")
    assert "from the fork" in daemon.log(daemon.wait(build)["cells"][0])

    second = repository.commit({"more": ""})
    repository.git("push", gitea.push_url("outsider", "kernels"), "main")
    assert "approve" in gitea.wait_for_status("owner/kernels", second, "pending")["description"]
    build = daemon.get(f"builds/{wait_for_delivery(daemon, 'kernels', commit=second)['build']}")
    assert build["state"] == "awaiting-approval"

    gitea.call("POST", "repos/owner/kernels/branches", {"new_branch_name": "next"})
    gitea.call("PATCH", "repos/owner/kernels/pulls/1", {"base": "next"})
    wait_for(lambda: "is now for next" in daemon.get(f"builds/{build['id']}")["reason"], "its build to be replaced")
    again = daemon.get(f"builds/{wait_for_delivery(daemon, 'kernels', commit=second, result='started')['build']}")
    assert (again["state"], again["base"]) == ("awaiting-approval", "next")

    # A reader needs no fork to open a pull request.
    third = repository.commit({"still more": ""})
    as_outsider = gitea.push_url("outsider", "kernels").replace("/outsider/", "/owner/")
    repository.git("push", as_outsider, "HEAD:refs/for/main/topic")
    assert wait_for_delivery(daemon, "kernels", commit=third)["from_fork"]
