from contextlib import contextmanager

import pytest

from harness.browser import Browser, Firefox, start_chromium, start_firefox


@pytest.fixture(scope="session")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture(scope="session")
def second_chromium():
    with start_chromium() as driver:
        yield driver


@contextmanager
def watched(driver, daemon, downloads):
    """Any error in its console fails the test."""
    browser = Browser(driver, daemon.url, downloads)
    yield browser
    driver.get("about:blank")
    assert browser.complaints() == []


@pytest.fixture
def browser(chromium, daemon, tmp_path):
    """A browser that is not signed in."""
    with watched(chromium, daemon, tmp_path / "downloads") as browser:
        yield browser


@pytest.fixture
def firefox(daemon, tmp_path):
    log = tmp_path / "firefox.log"
    with start_firefox(log) as driver:
        browser = Firefox(driver, daemon.url, log)
        yield browser
        assert browser.complaints() == []


@pytest.fixture
def colleague(second_chromium, daemon, heddle, tmp_path):
    """Another admin, in a browser of their own."""
    with watched(second_chromium, daemon, tmp_path / "downloads") as browser:
        browser.sign_in(heddle, HEDDLE_TOKEN=daemon.make_token("admin", "colleague"))
        yield browser


@pytest.fixture
def admin(browser, heddle):
    browser.sign_in(heddle)
    return browser


@pytest.fixture
def build(daemon, repository):
    """Commit a recipe to the public project "app", and build it to the end."""
    daemon.add_project("app", repository, public=True)

    def commit_and_build(recipe, message="Change", ref="main"):
        repository.commit({".heddle.yml": recipe}, message)
        return daemon.build("app", ref)

    return commit_and_build
