"""The streams of events and of a cell's log."""

from urllib.error import HTTPError

import pytest

from harness.daemon import OPENER
from harness.history import Story


def test_events_resume_after_a_restart_and_end_with_their_token(regressed):
    daemon = regressed.daemon
    events = daemon.events("events?after=0")
    seen, rest = [next(events) for _ in range(3)], [next(events)]
    while rest[-1][0] != "regression":
        rest.append(next(events))
    daemon.stop()
    assert list(events) == []
    assert [data["state"] for _, _, data in seen[:2]] == ["queued", "running"]
    assert [(name, data["state"]) for name, _, data in rest[-2:]] == [("build", "failed"), ("regression", "open")]

    daemon.start()
    assert next(daemon.events("events", headers={"Last-Event-ID": str(seen[-1][1])})) == rest[0]
    assert next(daemon.events("events?after=99999"))[0] == "reset"
    live = daemon.events("events", token=daemon.make_token("read", project="secret"))
    build = regressed.build()
    assert next(live)[2]["build"] == build["id"]
    daemon.call("DELETE", "tokens/made", status=204)
    assert {data["build"] for _, _, data in live} <= {build["id"], None}


def test_clients_without_a_token_cannot_take_every_stream(daemon):
    held = []
    for token, words in [(None, b"without a token"), (daemon.token, b"with this token")]:
        held += [daemon.events("events", token=token) for _ in range(128)]
        with pytest.raises(HTTPError, match="503") as refusal:
            daemon.events("events", token=token)
        assert words in refusal.value.read()


def test_a_closed_stream_leaves_room_for_the_next_at_once(daemon):
    def connect():
        return OPENER.open(f"{daemon.url}/api/v1/events")

    held = [connect() for _ in range(128)]
    for _ in range(20):
        with held.pop(0) as oldest:
            assert oldest.readline() == b"retry: 1000\n"
        held.append(connect())
    with pytest.raises(HTTPError, match="503"):
        connect()


def test_a_live_log_resumes_from_an_offset_and_splits_no_character(daemon, repository):
    story = Story(daemon, repository, "")
    story.commit("printf '€%.0s' $(seq 100000); echo; echo waiting; sleep 600")
    changes = daemon.events("events")
    build = daemon.trigger("demo")
    cell = next(data["subject"] for name, _, data in changes if name == "cell")
    text, offset = "", 0
    for _, offset, data in daemon.events(f"cells/{cell}/log/events"):  # noqa: B007
        text += data["text"]
        if "waiting" in text:
            break
    daemon.call("POST", f"builds/{build['id']}/cancel", status=202)
    *pieces, end = daemon.events(f"cells/{cell}/log/events?offset={offset}")

    assert text + "".join(data["text"] for _, _, data in pieces) == daemon.log({"id": cell})
    assert (end[0], end[2]) == ("end", {"state": "cancelled"})
