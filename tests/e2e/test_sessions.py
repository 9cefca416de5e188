"""Signing in, as the daemon sees it."""

import re

import pytest

from harness.daemon_helpers import query

DASHBOARD = {"X-Heddle-Dashboard": "1"}
TOKEN = {"name": "made", "scope": "read"}


def sign_in(daemon, headers=DASHBOARD, **body):
    return daemon.request("POST", "session", body, token=None, headers=headers)


def cookie_of(reply):
    assert reply.status == 201, reply.text
    return {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}


def holder(daemon, cookie):
    token = daemon.get("session", token=None, headers=cookie)["token"]
    return token and token["name"]


def code_in(text):
    return re.search(r"/#/sign-in\?code=(\w+)", text)[1]


def test_the_link_that_serve_prints_works_once(daemon):
    code = code_in(daemon.output.read_text())
    assert holder(daemon, cookie_of(sign_in(daemon, code=code))) == "admin"
    again = sign_in(daemon, code=code)
    assert again.status == 401
    assert "heddle login" in again.json["detail"]


def test_login_prints_a_link_with_the_rights_of_its_own_token(daemon, heddle):
    secret = daemon.make_token("read")
    link = heddle("login", env={"HEDDLE_TOKEN": secret}).stdout
    assert link.startswith(f"{daemon.url}/#/")
    cookie = cookie_of(sign_in(daemon, code=code_in(link)))
    assert holder(daemon, cookie) == "made"
    assert daemon.request("GET", "tokens", token=None, headers=cookie).status == 403


@pytest.mark.parametrize(("origin", "more"), [("http://ci.invalid", []), ("https://ci.invalid", ["Secure"])])
def test_the_cookie_is_hidden_from_scripts_and_other_sites(daemon, origin, more):
    cookie = sign_in(daemon, DASHBOARD | {"Origin": origin}, token=f" {daemon.token}\n").headers["Set-Cookie"]
    assert cookie.split("; ")[2:] == ["HttpOnly", "SameSite=Strict", *more]
    assert daemon.token not in cookie


def test_a_write_with_the_cookie_needs_the_dashboards_header(daemon):
    assert sign_in(daemon, {}, token=daemon.token).status == 403
    cookie = cookie_of(sign_in(daemon, token=daemon.token))
    daemon.call("POST", "tokens", TOKEN, status=403, token=None, headers=cookie)
    daemon.call("DELETE", "session", status=403, token=None, headers=cookie)
    daemon.call("POST", "tokens", TOKEN, status=201, token=None, headers=cookie | DASHBOARD)


def test_a_code_a_cookie_and_a_token_cannot_stand_for_each_other(daemon):
    code = code_in(daemon.output.read_text())
    name, secret = cookie_of(sign_in(daemon, token=daemon.token))["Cookie"].split("=")
    assert holder(daemon, {"Cookie": f"{name}={code}"}) is None
    assert holder(daemon, {"Cookie": f"{name}={daemon.token}"}) is None
    assert sign_in(daemon, code=secret).status == sign_in(daemon, token=code).status == 401
    assert sign_in(daemon).status == sign_in(daemon, code=code, token=daemon.token).status == 400


def test_a_session_outlasts_a_restart_but_not_its_token_or_signing_out(daemon):
    secret = daemon.make_token("read")
    revoked, left = (cookie_of(sign_in(daemon, token=token)) for token in (secret, daemon.token))
    daemon.stop()
    daemon.start()
    assert (holder(daemon, revoked), holder(daemon, left)) == ("made", "admin")

    daemon.call("DELETE", "tokens/made", status=204)
    daemon.call("DELETE", "session", status=204, token=None, headers=left | DASHBOARD)
    assert (holder(daemon, revoked), holder(daemon, left)) == (None, None)


def test_links_and_sessions_run_out(daemon, heddle):
    cookie = cookie_of(sign_in(daemon, token=daemon.token))

    def let_pass(minutes):
        query(heddle.home, "UPDATE sessions SET expires_at = expires_at - ?", minutes * 60_000)

    let_pass(15)
    assert sign_in(daemon, code=code_in(daemon.output.read_text())).status == 401
    assert holder(daemon, cookie) == "admin"
    let_pass(30 * 24 * 60)
    assert holder(daemon, cookie) is None
