"""Forms, while a colleague changes what they show."""

import pytest
from selenium.webdriver.support.select import Select

from harness.forges import Hooked
from harness.git_http import HttpServer
from harness.repository import script_recipe

SETTINGS, FORGE = "projects/app/settings", "projects/app/forge"
MINE, THEIRS = "build: make mine\n", "build: make theirs\n"


def open_both(route, *browsers):
    for browser in browsers:
        browser.open(route)
        browser.see("form button.primary")


def choose(browser, **options):
    for name, value in options.items():
        Select(browser.see(f"[name={name}]")).select_by_value(value)


def save_in_vain(browser):
    """The page has not heard of the colleague's change, so the daemon must refuse."""
    browser.forget_notice()
    browser.fill("Save")
    browser.wait(lambda: "Saved" in browser.texts("#notice") or browser.texts("form .banner"), "the answer")
    assert "Someone else" in "".join(browser.texts("form .banner"))
    browser.expect_refusal(409)


@pytest.fixture
def signature(build):
    failed = build(script_recipe("echo 'a.cu:1:10: fatal error: span: No such file or directory'; exit 1"))
    return f"signatures/{failed['causes'][0]['signature']}"


def test_a_tokens_project_stays_chosen_while_others_come_and_go(admin, colleague, daemon, repository):
    for name in "first", "app", "last":
        daemon.add_project(name, repository)
    open_both("settings", admin, colleague)
    choose(admin, scope="admin", project="app")
    colleague.fill("Add project", name="newer", url=repository)
    colleague.see("h1", "newer")
    colleague.driver.get("about:blank")  # or its page would ask for the project after it is deleted
    admin.refresh()
    assert admin.value("project") == "app"
    for name in "newer", "last":
        daemon.call("DELETE", f"projects/{name}", status=204)
    admin.refresh()
    admin.fill("Make token", name="deploy")
    admin.see(".banner code")
    assert daemon.get("tokens")["items"][0]["project"] == "app"


def test_a_tokens_project_that_is_deleted_does_not_become_all_projects(admin, colleague, daemon, repository):
    daemon.add_project("app", repository)
    admin.open("settings")
    choose(admin, scope="admin", project="app")
    colleague.open(SETTINGS)
    colleague.click("button", "Delete project")
    colleague.confirm()
    colleague.see("h1", "Welcome")
    for _ in range(2):
        admin.refresh()
        assert admin.value("project") == "app"
    assert admin.texts("[name=project] :checked") == ["app (no longer exists)"]
    admin.fill("Make token", name="deploy")
    admin.refresh()
    assert "deploy" not in [token["name"] for token in daemon.get("tokens")["items"]]
    choose(admin, project="")
    admin.fill("Make token")
    admin.see(".banner code")


def test_the_token_form_says_what_the_token_may_do(admin, daemon, repository):
    daemon.add_project("app", repository)
    admin.open("settings")
    admin.see("button", "Make token")
    assert "every project, private and future ones too. It may read" in admin.texts("main")[0]
    choose(admin, scope="admin", project="app")
    assert "delete the project" in admin.see("output", "the project “app” only").text


def test_the_focus_stays_on_the_button_of_its_row(admin, colleague, daemon):
    daemon.make_token("read", "doomed")
    open_both("settings", admin, colleague)
    admin.run("arguments[0].querySelector('button').focus()", admin.see("tr", "doomed"))
    colleague.fill("Make token", name="newer")
    colleague.see("td", "newer")
    admin.refresh()
    assert "doomed" in admin.run("return document.activeElement.closest('tr').textContent")


def test_a_filter_shows_the_choice_of_its_address_even_if_that_is_not_on_offer(admin, build):
    own = build(script_recipe("true"))["id"]
    admin.open(f"builds/{own}/compare?base={own}")
    assert admin.value("base") == str(own)


@pytest.mark.parametrize("heard", [False, True])
def test_a_form_saves_only_what_its_user_changed(admin, colleague, daemon, repository, heard):
    daemon.add_project("app", repository, public=True, recipe=MINE)
    open_both(SETTINGS, admin, colleague)
    # Fields that were changed and changed back count as untouched.
    for name in "public", "public", "auto_bisect":
        admin.click(f"[name={name}]")
    admin.type("recipe", MINE)
    colleague.click("[name=public]")
    colleague.type("recipe", THEIRS)
    colleague.save()
    if heard:
        admin.refresh()
        assert (admin.see("[name=public]").is_selected(), admin.value("recipe")) == (False, THEIRS)
    admin.save()
    project = daemon.get("projects/app")
    assert (project["public"], project["recipe"], project["auto_bisect"]) == (False, THEIRS, False)


@pytest.mark.parametrize(("heard", "choice", "result"), [(False, "Keep mine", MINE), (True, "Use theirs", THEIRS)])
def test_a_field_that_both_changed_is_the_users_to_settle(admin, colleague, daemon, repository, heard, choice, result):
    daemon.add_project("app", repository)
    open_both(SETTINGS, admin, colleague)
    admin.type("recipe", MINE)
    colleague.type("recipe", THEIRS)
    colleague.save()
    if heard:
        admin.refresh()
        assert "make theirs" in "".join(admin.texts("form .banner"))
        admin.fill("Save")
        admin.see("output", "Nothing was saved")
    else:
        save_in_vain(admin)
    assert (daemon.get("projects/app")["recipe"], admin.value("recipe")) == (THEIRS, MINE)
    admin.click("button", choice)
    admin.save()
    admin.refresh()
    assert (daemon.get("projects/app")["recipe"], admin.value("recipe")) == (result, result)
    assert admin.texts("form .banner") == []


def test_the_default_branch_is_set_and_left_to_the_repository_again(admin, daemon, repository):
    daemon.add_project("app", repository)
    admin.open(SETTINGS)
    for typed, saved in ("develop", "develop"), ("", None):
        admin.type("default_branch", typed)
        admin.save()
        assert daemon.get("projects/app")["default_branch"] == saved


def test_a_mute_date_leaves_a_colleagues_note_and_link(admin, colleague, daemon, signature):
    open_both(signature, admin, colleague)
    colleague.type("note", "Needs C++20")
    colleague.type("issue", "https://example.org/7")
    colleague.save()
    admin.run("arguments[0].value = '2999-01-01'", admin.see("[name=muted_until]"))
    admin.save()
    [note] = daemon.get(signature)["notes"]
    assert (note["note"], note["issue"], note["muted"]) == ("Needs C++20", "https://example.org/7", True)

    colleague.type("note", "Needs C++23")
    colleague.save()
    admin.type("note", "Needs a newer compiler")
    save_in_vain(admin)


def test_a_note_keeps_its_lines(admin, daemon, signature):
    daemon.call("PATCH", f"projects/app/{signature}", {"note": "Try:\n  make clean"})
    admin.open(signature)
    admin.fill("Save", note=" all")
    admin.see("#notice", "Saved")
    assert daemon.get(signature)["notes"][0]["note"] == "Try:\n  make clean all"
    assert admin.see("section p", "clean all").text == "Try:\n  make clean all"


def test_the_forge_form_leaves_a_colleagues_settings(admin, colleague, daemon, repository):
    Hooked(daemon, repository, name="app", repo="lab/old")
    open_both(FORGE, admin, colleague)
    colleague.type("repo", "lab/new")
    choose(colleague, type="gitea")
    colleague.save()
    admin.type("poll", "600")
    admin.save()
    forge = daemon.get("projects/app")["forge"]
    assert (forge["type"], forge["repo"], forge["poll"]) == ("gitea", "lab/new", 600)


def test_one_credential_is_filled_in_or_removed_and_the_address_corrected(admin, daemon, repository, tmp_path):
    repository.commit({".heddle.yml": script_recipe("true")})
    with HttpServer(tmp_path, login="me:right") as server:
        daemon.add_project("app", server.url.replace("://", "://me:wrong@") + "/misspelt")
        admin.open(SETTINGS)
        for name, text in ("url", f"{server.url}/project/.git"), ("password", "right"), ("known_hosts", "a b c"):
            admin.type(name, text)
            admin.save()
        assert daemon.build("app")["state"] == "passed"
    admin.click("[name=remove_known_hosts]")
    assert admin.value("password") == ""
    admin.save()
    assert daemon.get("projects/app")["stored_credentials"] == ["username", "password"]


def test_a_moved_project_says_what_was_dropped_and_takes_no_password_meant_for_its_old_host(
    admin, colleague, daemon, tmp_path
):
    with HttpServer(tmp_path) as old, HttpServer(tmp_path) as new:
        Hooked(daemon, f"{old.url}/app", "app", {"credentials": {"password": "old"}}, type="gitea", token="old")
        open_both(SETTINGS, admin, colleague)
        admin.type("password", "for the old host")
        colleague.type("url", f"{new.url}/app")
        colleague.save()
        colleague.refresh()
        credentials, token = colleague.texts(".banner.warn p")
        assert f"credentials for {old.url}/app were dropped" in credentials
        assert f"token for {old.url} was dropped" in token
        save_in_vain(admin)
        assert not daemon.get("projects/app")["has_credentials"]


def test_a_secret_that_both_replaced_is_a_conflict(admin, colleague, daemon, repository):
    Hooked(daemon, repository, name="app")
    open_both(FORGE, admin, colleague)
    admin.type("secret", "mine")
    colleague.type("secret", "theirs")
    colleague.save()
    save_in_vain(admin)


@pytest.mark.parametrize("way", ["token", "link"])
def test_an_ended_sign_in_loses_nothing_that_was_typed(browser, colleague, daemon, heddle, repository, way):
    daemon.add_project("app", repository, public=way == "link")
    browser.sign_in(heddle, HEDDLE_TOKEN=daemon.make_token("admin", "expiring"))
    browser.open(SETTINGS)
    browser.type("recipe", MINE)
    browser.type("password", "typed secret")
    colleague.open("settings")
    colleague.run("arguments[0].querySelector('button').click()", colleague.see("tr", "expiring"))
    colleague.confirm()
    colleague.wait(lambda: "expiring" not in colleague.texts("td"), "the token to go")
    browser.refresh()
    browser.see("header a", "Sign in")
    assert browser.run("return document.querySelector('[name=recipe]')?.value") == MINE
    browser.fill("Save")
    browser.see("output", "not signed in")
    browser.expect_refusal(401)

    if way == "token":
        browser.click("a", "Sign in again")
        browser.fill("Sign in", token=daemon.token)
    else:
        browser.sign_in(heddle)
    browser.see("header", "Sign out")
    browser.wait(lambda: browser.route == SETTINGS and not browser.texts(".banner"), "the form")
    assert browser.see("[name=recipe]").is_displayed()
    assert browser.run("return localStorage.length + sessionStorage.length") == 0
    browser.save()
    project = daemon.get("projects/app")
    assert (project["recipe"], project["stored_credentials"]) == (MINE, ["password"])


def test_a_save_that_finds_the_session_expired_is_repeated_after_signing_in_in_another_tab(admin, daemon, signature):
    admin.open(signature)
    admin.type("note", "First line\nSecond line")
    admin.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
    admin.fill("Save")
    admin.see(".banner", "Your sign-in has ended")
    admin.expect_refusal(401)
    form_tab = admin.driver.current_window_handle
    admin.driver.switch_to.new_window("tab")
    admin.open("sign-in")
    admin.fill("Sign in", token=daemon.token)
    admin.see("header", "Sign out")
    admin.driver.close()
    admin.driver.switch_to.window(form_tab)
    admin.refresh()
    admin.save()
    assert daemon.get(signature)["notes"][0]["note"] == "First line\nSecond line"
