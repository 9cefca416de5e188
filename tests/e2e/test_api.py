"""The API's lists, refusals and privacy."""

import re
from xml.etree import ElementTree

from harness.history import MISSING_HEADER, UNDEFINED, Story, fault
from harness.openapi import DOCUMENT
from harness.seeded_images import SeededImage

READS = [path for path, operations in DOCUMENT["paths"].items() if "get" in operations]


def fill(template, story):
    return template.format(id=1, name="secret", hash=story.signature, path="main")


def test_bad_requests_get_a_problem_document(regressed):
    daemon = regressed.daemon
    for template in READS:
        assert (
            "unknown parameter" in daemon.call("GET", fill(template, regressed) + "?colour=red", status=400)["detail"]
        )
        if "parameters/cursor" in str(DOCUMENT["paths"][template]["get"]):
            assert "cursor" in daemon.call("GET", fill(template, regressed) + "?cursor=x", status=400)["detail"]
    for asked in ["state=shut", "category=none", "since=today", "axis.cuda=new", "muted=2"]:
        daemon.call("GET", f"regressions?{asked}", status=400)
    for path in ["projects", "bisects", "reclassify", "builds/1/rerun", "cells/1/rerun", "projects/secret/builds"]:
        assert "not JSON" in daemon.call("POST", path, b'{"ref": ', status=400)["detail"]
    for path in ["bisects", "explain"]:
        daemon.call("POST", path, b"", status=413, headers={"Content-Length": str(1 << 30)})


def test_the_document_gives_each_route_the_parameters_and_the_access_that_it_has(daemon):
    shared = DOCUMENT["components"]["parameters"]
    for template, operations in DOCUMENT["paths"].items():
        path = re.sub(r"{\w+}", "1", template)
        for method, operation in operations.items():
            parameters = [shared.get(p.get("$ref", "").rpartition("/")[2], p) for p in operation.get("parameters", [])]
            documented = {p["name"].replace("axes", "axis.*") for p in parameters if p["in"] == "query"}
            refusal = daemon.call(method.upper(), f"{path}?colour=red", status=400)["detail"]
            assert set(refusal.partition("takes: ")[2].split()) == (documented or {"none"}), (method, template)
            if {} not in operation.get("security", DOCUMENT["security"]):
                daemon.call(method.upper(), path, status=401, token=None)


def test_no_route_shows_a_private_project_without_the_right(regressed, repository):
    daemon = regressed.daemon
    daemon.call("POST", "bisects", {"regression": 1}, 202)
    regressed.settle()
    daemon.call("PATCH", f"projects/secret/signatures/{regressed.signature}", {"note": "secret"})
    daemon.add_project("open", repository, public=True)
    stranger = daemon.make_token("admin", project="open")
    for token in [None, stranger]:
        for template in READS:
            if template in ("/api/v1/events", "/api/v1/openapi.json"):
                continue
            query = "?q=nvToolsExt" if template.endswith("search") else ""
            reply = daemon.request("GET", fill(template, regressed) + query, token=token)
            assert not re.search("secret|nvToolsExt", reply.text), template
            assert "{" not in template or reply.status in (401, 404), template
    assert daemon.call("POST", "explain", MISSING_HEADER.encode(), token=stranger)["failures"][0]["history"] is None
    for path, body in [("bisects", {"regression": 1}), ("builds/1/rerun", {}), ("cells/1/rerun", {})]:
        daemon.call("POST", path, body, 404, token=stranger)
    daemon.call("POST", "reclassify", {}, 403, token=stranger)

    own = daemon.build("open", regressed.start)
    daemon.call("GET", f"builds/{own['id']}/compare?base=2", status=404, token=stranger)
    for token in [None, stranger]:
        assert next(daemon.events("events?after=0", token=token))[2]["project"] == "open"
    assert 'heddle_regressions{project="secret",state="open"} 1' in daemon.request("GET", "/metrics").text


def test_only_an_admin_of_all_projects_sees_which_images_are_kept(heddle, daemon, repository, tmp_path):
    (tmp_path / "empty").mkdir()
    SeededImage(heddle.home / "images", tmp_path / "empty", "secret", {}, {})
    daemon.add_project("p", repository)
    assert len(daemon.get("toolchains")["images"]) == 1
    for token in daemon.make_token("admin", project="p"), daemon.make_token("read", "reader"):
        assert daemon.get("toolchains", token=token)["images"] == []


def test_lists_are_filtered_and_paged(regressed):
    daemon = regressed.daemon
    first = daemon.get("cells?axis.std=20&limit=1")
    second = daemon.get(f"cells?axis.std=20&limit=1&cursor={first['next']}")
    assert [page["items"][0]["state"] for page in (first, second)] == ["failed", "passed"]
    assert second["next"] is None
    [branch] = daemon.get("projects/secret/branches")["items"]
    assert (branch["name"], branch["commit"], branch["open_regressions"]) == ("main", regressed.bad, 1)
    assert [trend["cells"] for trend in daemon.get("projects/secret/trends")["items"]] == [1, 2]
    assert [found["builds"] for found in daemon.get("signatures?category=missing-header")["items"]] == [1]
    assert len(daemon.get("builds?branch=main")["items"]) == 2
    assert [build["id"] for build in daemon.get(f"builds?commit={regressed.bad[:30].upper()}")["items"]] == [2]
    for path in ["regressions", "search"]:
        assert len(daemon.get(f"{path}?signature={regressed.signature.upper()}")["items"]) == 1
    assert daemon.get(f"signatures/{regressed.signature.upper()}")["signature"] == regressed.signature
    assert any(item["name"].startswith("cuda-") for item in daemon.get("toolchains")["items"])

    daemon.call("DELETE", "projects/secret/branches/main", status=204)
    assert regressed.regressions() == []
    daemon.call("DELETE", "projects/secret", status=204)
    assert daemon.get("search?q=nvToolsExt")["items"] == []


def test_lists_over_several_projects_are_in_order_and_never_stale(regressed, repository):
    daemon = regressed.daemon

    def ids(path, key="id", **options):
        return [item[key] for item in daemon.get(path, **options)["items"]]

    assert (ids("builds"), ids("builds", token=None)) == ([2, 1], [])
    daemon.add_project("open", repository, public=True)
    daemon.build("open")
    daemon.call("POST", "builds/1/rerun", status=202)
    regressed.settle()
    assert (ids("builds"), ids("builds", token=None)) == ([4, 3, 2, 1], [3])
    for asked, expected in {
        "limit=2&cursor=4": [3, 2],
        "project=secret&limit=2": [4, 2],
        "state=failed": [3, 2],
        "ref=refs/heads/main&state=failed&project=open": [3],
        "ref=main&purpose=build": [3, 2, 1],
        "purpose=rerun": [4],
        f"commit={regressed.start[:7]}": [4, 1],
    }.items():
        assert ids(f"builds?{asked}") == expected, asked
    opened, later = (daemon.get(f"builds/{build}")["finished_at"] for build in (2, 3))
    assert [ids(f"search?since={time}", "build") for time in (opened, later)] == [[3, 2], [3]]
    assert [ids(f"regressions?state=all&since={time}") for time in (opened, later)] == [[1], []]

    def summary(**options):
        [signature] = daemon.get("signatures", **options)["items"]
        return signature["builds"], sorted(signature["projects"]), signature["last_seen"]

    assert (summary(), summary(token=None)) == ((2, ["open", "secret"], later), (1, ["open"], later))
    daemon.call("DELETE", "projects/open", status=204)
    assert (summary(), ids("builds", token=None)) == ((1, ["secret"], opened), [])


def test_the_support_table_and_the_badge_tell_the_latest_of_each_cell(daemon, repository, heddle):
    story = Story(daemon, repository, "matrix: {cuda: [13.0], sm: [60, 80, 90]}", public=True)

    def badge():
        return ElementTree.fromstring(daemon.request("GET", "projects/demo/badge.svg", token=None).body)[0].text

    assert badge() == "heddle: unknown"
    story.build()
    assert badge() == "heddle: passing"
    story.repository.git("tag", "v1")
    story.build("v1")
    story.commit(fault(UNDEFINED, '[ "$HEDDLE_SM" = 90 ]'))
    story.build()
    assert badge() == "heddle: 1 of 3 failing"
    assert "| unsupported | no-device-code | failed |" in heddle("support", "demo").stdout
    assert heddle.json("support", "demo", "v1")["entries"][2]["status"] == "no-device-code"


def test_the_dashboards_files_are_sent_again_only_when_they_differ(daemon):
    tag = daemon.request("GET", "/web/main.js", token=None).headers["ETag"]
    assert daemon.request("GET", "/web/main.js", token=None, headers={"If-None-Match": tag}).status == 304
    assert daemon.request("GET", "/web/api.js", token=None, headers={"If-None-Match": tag}).status == 200
