"""A page that is refreshed while what it shows, or the daemon, goes away."""

import random

import pytest

# Notes each request and each title, and keeps the answers to one request from the page until `release()`. A turn
# stops waiting for those before it only at `losePatience()`.
HOLD = """
const [wanted] = arguments, ask = fetch, released = new Promise(resolve => window.release = resolve);
Object.assign(window, {asked: [], titles: [], held: false});
window.fetch = async (address, options) => {
  const request = `${options.method ?? "GET"} ${address.replace("api/v1/", "").split("?")[0]}`;
  asked.push(request);
  const answer = await ask(address, options);
  if (request === wanted) await (window.held = true, released);
  return answer;
};
const later = setTimeout, deadlines = [];
window.setTimeout = (work, delay) => delay === 10_000 ? void deadlines.push(work) : later(work, delay);
window.losePatience = () => deadlines.splice(0).forEach(work => work());
new MutationObserver(() => titles.push(document.title)).observe(document.head, {childList: true, subtree: true});
"""
REFRESH = "document.dispatchEvent(new Event('visibilitychange'))"


@pytest.fixture(autouse=True)
def project(daemon, repository):
    daemon.add_project("app", repository)


def wait_until_held(browser):
    browser.wait(lambda: browser.run("return held"), "the answer that is held")


def refresh_as_far_as(browser, request):
    browser.run(HOLD, request)
    browser.run(REFRESH)
    wait_until_held(browser)


def test_a_page_is_not_refreshed_while_a_button_is_at_work(admin):
    admin.open("projects/app/settings")
    admin.run(HOLD, "DELETE projects/app")
    admin.click("button", "Delete project")
    admin.confirm()
    wait_until_held(admin)
    admin.run(REFRESH)
    assert admin.run("return asked")[-1] == "DELETE projects/app"
    admin.run("release()")
    admin.see("h1", "Welcome")


def test_a_button_waits_for_a_refresh_that_has_begun(admin):
    admin.open("projects/app/settings")
    admin.see("button", "Delete project")
    refresh_as_far_as(admin, "GET session")
    admin.click("button", "Delete project")
    admin.confirm()
    assert "DELETE projects/app" not in admin.run("return asked")
    admin.run("release()")
    admin.see("h1", "Welcome")


def test_a_button_does_not_wait_for_ever_for_an_answer_that_never_comes(admin):
    admin.open("projects/app/settings")
    admin.see("button", "Save")
    refresh_as_far_as(admin, "GET session")
    admin.click("button", "Save")
    admin.wait(lambda: "PATCH projects/app" in admin.run("losePatience(); return asked"), "the button's request")


def test_a_list_outlasts_a_project_that_is_deleted_as_it_is_drawn(admin, daemon):
    admin.open("")
    admin.see(".project", "app")
    refresh_as_far_as(admin, "GET projects")
    daemon.call("DELETE", "projects/app", status=204)
    admin.run("release()")
    admin.see("h1", "Welcome")
    assert set(admin.run("return titles")) == {"Heddle"}
    admin.expect_refusal(404)


def test_a_session_that_ends_as_a_page_is_drawn_leaves_its_header_too(browser, daemon, heddle):
    token = daemon.make_token("read")
    browser.sign_in(heddle, HEDDLE_TOKEN=token)
    browser.open("projects/app")
    browser.see("h1", "app")
    refresh_as_far_as(browser, "GET session")
    daemon.call("DELETE", "tokens/made", status=204)
    browser.run("release()")
    browser.see("h1", "Sign in to see this")
    assert browser.texts("header button") == []
    browser.expect_refusal(401, "projects/app")


def test_an_answer_that_breaks_off_counts_as_none(admin):
    admin.open("")
    admin.see(".project", "app")
    admin.run("window.fetch = async () => new Response(new ReadableStream({pull: body => body.error(TypeError())}))")
    admin.run(REFRESH)
    admin.wait(lambda: admin.texts("#notice") != [""] or not admin.texts(".project"), "the refresh")
    assert admin.texts(".project h2") == ["app"]


# For each list of keys in turn, focuses a button that will stay, updates the list, and notes what is then true.
UPDATE_LISTS = """
const [lists, done] = arguments;
import("./web/dom.js").then(({h, updateChildren}) => {
  const shown = document.body.appendChild(h("div"));
  done(lists.map(keys => {
    const staying = [...shown.children].filter(button => keys.includes(button.textContent));
    const focused = staying[keys.length % staying.length], names = staying.map(button => button.textContent);
    focused?.focus();
    updateChildren(shown, h("div", keys.map(key => h("button", {key}, key))));
    const kept = staying.every((button, index) => button.isConnected && button.textContent === names[index]);
    const order = [...shown.children].map(button => button.textContent);
    return [order, kept, !focused || focused === document.activeElement];
  }));
});
"""


def test_any_change_of_a_list_leaves_each_item_its_element_and_the_focus(browser):
    chance = random.Random(1)
    lists = [chance.sample("abcdefgh", chance.randint(0, 8)) for _ in range(300)]
    browser.open("sign-in")
    browser.see("h1", "Sign in")
    assert browser.driver.execute_async_script(UPDATE_LISTS, lists) == [[keys, True, True] for keys in lists]
