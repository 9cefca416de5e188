"""What the daemon knows of a signature: where it was seen, its notes, its muting and its renaming."""

from harness.daemon_helpers import query
from harness.history import MISSING_HEADER, ONLY_20, UNDEFINED, fault


def test_search_takes_any_text_as_text(regressed, heddle):
    assert [found["build"] for found in heddle.json("search", MISSING_HEADER)["items"]] == [regressed.broken["id"]]
    assert MISSING_HEADER in heddle("search", "toolsext").stdout
    assert heddle.json("search", 'nvToolsExt OR "NEAR(* text:')["items"] == []
    assert "3 characters" in heddle("search", "a", status=2).stderr


def test_explain_says_where_a_failure_was_seen_and_what_fixed_it(regressed, heddle):
    fix = regressed.commit("")
    regressed.build()
    heddle("signature", regressed.signature, "--note", "Use nvtx3", "--issue", "https://forge.invalid/7")

    [failure] = regressed.daemon.call("POST", "explain", MISSING_HEADER.encode())["failures"]
    assert failure["history"]["regressions"][0]["fixed_in"] == fix
    told = heddle("explain", "-", "--daemon", input=MISSING_HEADER).stdout
    assert f"fixed in {fix[:7]}" in told
    assert "Use nvtx3" in told
    assert "does not know" in heddle("explain", "-", "--daemon", input=UNDEFINED).stdout


def test_muting_lasts_until_its_date_and_an_unknown_failure_cannot_be_muted(regressed, heddle):
    heddle("signature", regressed.signature, "--mute-until", "2999-01-01")
    assert regressed.regressions("muted=true")
    assert not regressed.regressions("muted=false")
    assert (
        "is regression 1," in heddle("rerun", "--cell", regressed.broken["cells"][1]["id"], "--wait", status=1).stdout
    )
    heddle("signature", regressed.signature, "--mute-until", "2001-01-01")
    assert regressed.regressions("muted=false")

    regressed.commit("exit 1")
    [cause] = regressed.build()["causes"]
    assert "cannot be muted" in heddle("signature", cause["signature"], "--mute-until", "2999-01-01", status=2).stderr


def test_history_follows_a_signature_that_a_newer_triage_changes(regressed, heddle):
    daemon = regressed.daemon
    daemon.call("PATCH", "projects/secret", {"auto_bisect": False})
    heddle("signature", regressed.signature, "--note", "Use nvtx3")
    regressed.commit(fault(MISSING_HEADER, ONLY_20) + "exit 1")
    regressed.build()
    daemon.stop()
    columns = {"cells": "outcome", "builds": "causes", "result_summaries": "summary"}
    columns |= dict.fromkeys(["sightings", "signature_totals", "notes", "regressions"], "signature")
    for table, column in columns.items():
        query(heddle.home, f"UPDATE {table} SET {column} = replace({column}, ?, 'older')", regressed.signature)
    query(heddle.home, "UPDATE result_summaries SET hash = 'older' || hash")
    query(heddle.home, "UPDATE build_records SET triage = 0")
    daemon.start()
    regressed.build()

    heddle("reclassify")  # waits for what the daemon began by itself
    signature = daemon.get("signatures/older")
    assert (signature["signature"], signature["builds"]) == (regressed.signature, 3)
    assert signature["notes"][0]["note"] == "Use nvtx3"
    assert [(found["id"], found["first_bad"]) for found in signature["regressions"]] == [(1, regressed.bad)]
    assert heddle.json("reclassify", "--all") == {"builds": 3, "changed": 0}
