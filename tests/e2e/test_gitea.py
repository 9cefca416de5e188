"""The whole way, with a real Gitea: from `git push` to the status on the commit."""

import random
import re
from html.parser import HTMLParser
from xml.sax.saxutils import quoteattr

import pytest

from harness import wait_for
from harness.forges import SECRET, commit_script
from harness.gitea import Gitea
from harness.kernel_sources import SPILLING
from harness.repository import KERNEL, script_recipe


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as started:
        yield started


def connect(gitea, daemon, repository, name, content_type, scopes=("write:repository", "write:issue")):
    """A private repository with a first commit, which the daemon reads with a token and hears of from now on."""
    gitea.call("POST", "user/repos", {"name": name, "private": True, "default_branch": "main"})
    token = gitea.call("POST", "users/owner/tokens", {"name": name, "scopes": scopes})["sha1"]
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


def open_pull_request(gitea, repository, name, files):
    repository.git("checkout", "--quiet", "-b", "topic")
    commit = repository.commit(files)
    repository.git("push", "origin", "topic")
    gitea.call("POST", f"repos/owner/{name}/pulls", {"title": "Use wider tiles", "head": "topic", "base": "main"})
    return commit


def wait_for_comment(gitea, name, words):
    def find():
        comments = gitea.call("GET", f"repos/owner/{name}/issues/1/comments")
        assert len(comments) <= 1
        return comments and words in comments[0]["body"] and comments[0]

    return wait_for(find, f"a comment with {words}", seconds=900)


def test_a_pull_request_has_one_comment_that_follows_its_commits(gitea, heddle, daemon, repository):
    heddle.need("cuda-12.9")
    connect(gitea, daemon, repository, "tiles", "json")
    gitea.call("PATCH", "repos/owner/tiles", {"private": False})
    daemon.call("PATCH", "projects/tiles", {"forge": {"branches": ["main"]}})
    recipe = "matrix: {cuda: [12.9, 13.0], sm: [80]}\nbuild: nvcc $NVCC_GENCODE -c src/tile.cu"
    light = SPILLING.replace("work<48>", "work<4>")
    base = repository.commit({".heddle.yml": recipe, "src/tile.cu": light})
    repository.git("push", "origin", "main")
    gitea.wait_for_status("owner/tiles", base, "success")

    removed_api = "int clock_rate(cudaDeviceProp *card) { return card->clockRate; }"
    broken = open_pull_request(gitea, repository, "tiles", {"src/tile.cu": removed_api + SPILLING})
    comment = wait_for_comment(gitea, "tiles", broken[:7])
    text, build = comment["body"], daemon.get("builds/2")
    source = f"{gitea.url}/owner/tiles/src/commit/{broken}/src/tile.cu"
    assert f"**removed-api** in 1 cell where `cuda = 13.0`, at [`src/tile.cu:1`]({source}#L1)" in text
    assert re.search(rf"Hint: CUDA 13.0 removed.*`heddle reproduce {build['causes'][0]['cells'][0]}`", text, re.S)
    assert re.search(r"\[`heavy`\]\S* \| \S+ \*\*spills 0 → \d+ bytes.*<details>", text, re.S)
    assert text.split("\n", 1)[1] == heddle("compare", 2, "--markdown", status=1).stdout
    assert "clockRate" in gitea.page(source)
    assert build["pull_request"] == {
        "number": 1,
        "title": "Use wider tiles",
        "author": "owner",
        "url": f"{gitea.url}/owner/tiles/pulls/1",
        "diff_url": f"{gitea.url}/owner/tiles/pulls/1/files",
    }

    repository.commit({"src/tile.cu": light})
    repository.git("push", "origin", "topic")
    mended = wait_for_comment(gitea, "tiles", "**Fixed:**")
    assert mended["id"] == comment["id"]
    assert "heddle: passed" in mended["body"]
    assert not re.search("removed-api|spills", mended["body"])


def test_a_pull_request_carries_a_verdict_to_its_status_and_its_comment(gitea, daemon, repository):
    connect(gitea, daemon, repository, "carried", "json")
    daemon.call("PATCH", "projects/carried", {"forge": {"branches": ["main"]}})
    base = repository.commit({".heddle.yml": script_recipe(". ./code", "paths: [code]"), "code": ""})
    repository.git("push", "origin", "main")
    gitea.wait_for_status("owner/carried", base, "success")
    docs = open_pull_request(gitea, repository, "carried", {"docs": "1"})
    assert gitea.wait_for_status("owner/carried", docs, "success")["description"] == "as build 1: 1 cell passed"

    for files in {"code": "false"}, {"docs": "2"}:
        commit = repository.commit(files)
        repository.git("push", "origin", "topic")
        status = gitea.wait_for_status("owner/carried", commit, "failure")
    assert status["description"].startswith("as build 3:")
    assert re.search(
        r"failed, with 1 new cause.*as in \[build 3\]", wait_for_comment(gitea, "carried", commit[:7])["body"], re.S
    )


class Rendered(HTMLParser):
    """A page's elements, the addresses that they lead to, and its text outside and inside code."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.addresses, self.prose, self.code, self.depth = [], [], "", "", 0
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.depth += tag == "code"
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_endtag(self, tag):
        self.depth -= tag == "code"

    def handle_data(self, data):
        if self.depth:
            self.code += data
        else:
            self.prose += data


def hostile_texts(seed):
    pieces = ["`", "```", "|", "\\", "\\|", "\n", "</details>", "<img src=x>", "<!--", "[a](http://a.invalid)", "[[b]]"]
    pieces += [":tada:", "$x$", "*x*", ">", "/merge"]
    choose = random.Random(seed).choices
    return [" @outsider closes #2 ".join("".join(choose(pieces, k=5)) for _ in "ab") for _ in range(8)]


def junit(failures):
    names = [quoteattr(f"{letter} {text}") for letter, text in zip("abcdefgh", failures, strict=False)]
    cases = "".join(f"<testcase name={name}><failure message={name}/></testcase>" for name in names)
    return f'<testsuite><testcase name="passes"/>{cases}</testsuite>'


def test_a_repositorys_text_stays_text_and_a_missing_scope_is_named(gitea, daemon, repository):
    connect(gitea, daemon, repository, "words", "json", scopes=["write:repository"])
    daemon.call("PATCH", "projects/words", {"forge": {"branches": ["main"], "context": "ci @outsider #2 *x* `y"}})
    more = "matrix: {vars: {n: [0, 1]}}\nartifacts: [out/*]\ntest: {run: cp cases$HEDDLE_VAR_N r.xml, reports: [r.xml]}"
    artifacts = [
        f"out/{letter} {text.replace('/', ' ')}" for letter, text in zip("abcdefgh", hostile_texts(1), strict=True)
    ]
    files = {"cases0": junit([]), "cases1": junit([])} | dict.fromkeys(artifacts, "small")
    base = repository.commit({".heddle.yml": script_recipe("true", more), **files})
    repository.git("push", "origin", "main")
    gitea.wait_for_status("owner/words", base, "success")
    gitea.call("PUT", "repos/owner/words/collaborators/outsider", {"permission": "read"})
    files = {"cases1": junit(hostile_texts(2))} | dict.fromkeys(artifacts, "large" * 100_000)
    commit = open_pull_request(gitea, repository, "words", files)
    gitea.call("POST", "repos/owner/words/issues", {"title": "Unrelated"})

    gitea.wait_for_status("owner/words", commit, "failure")

    def errors():
        return [message["error"] for message in daemon.get("projects/words/outbox")["items"] if message["error"]]

    assert "needs the write:issue scope" in wait_for(errors, "the refusal")[0]
    scopes = {"name": "wider", "scopes": ["write:repository", "write:issue"]}
    daemon.call(
        "PATCH", "projects/words", {"forge": {"token": gitea.call("POST", "users/owner/tokens", scopes)["sha1"]}}
    )
    comment = wait_for_comment(gitea, "words", "8 new causes")
    wait_for(lambda: not errors(), "the error to go")

    asked = {"Text": comment["body"], "Mode": "comment", "Context": "/owner/words"}
    page = Rendered(gitea.page(f"{gitea.url}/api/v1/markup", asked))
    assert page.code.count("@outsider closes #2") == comment["body"].count("@outsider closes #2") >= 3 * 8
    assert not re.search(r"outsider|#2|img|tada|🎉|[`|$*\\<]", page.prose)
    assert page.tags.count("td") == 3 * 8 + 2 * 2
    assert not {"img", "blockquote", "em", "math"} & set(page.tags)
    assert all(address.startswith((daemon.url, f"{gitea.url}/owner/words/src/commit/")) for address in page.addresses)
    assert gitea.call("GET", "repos/owner/words/issues/2/timeline") in (None, [])

    gitea.call("DELETE", f"repos/owner/words/issues/comments/{comment['id']}")
    again = daemon.rerun("builds/2")
    assert wait_for_comment(gitea, "words", f"Build {again['id']}")["id"] != comment["id"]
