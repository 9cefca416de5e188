"""Headless Chromium or Firefox, used as a person would use it."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

from harness import CACHE, wait_for

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # it then reaches only the daemon, which has a numeric address
    "network.proxy.type": 0,
    "devtools.console.stdout.content": True,
}
PATIENCE_SECONDS = 120


def start_chromium():
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def start_firefox(log):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    service = FirefoxService(str(CACHE / "geckodriver/bin/geckodriver"), log_path=str(log))
    return webdriver.Firefox(service=service, options=options)


class Browser:
    def __init__(self, driver, url, downloads):
        self.driver = driver
        self.url = url
        self.downloads = downloads
        self._console, self._expected = [], []
        self._reset()
        self.resize(1240)

    def _reset(self):
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        downloads = {"behavior": "allow", "downloadPath": str(self.downloads)}
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)

    def resize(self, width):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def open(self, route):
        self.driver.get("about:blank")
        self.driver.get(f"{self.url}/#/{route}")

    def sign_in(self, heddle, **environment):
        self.driver.get(heddle("login", env=environment).stdout.strip())
        self.see("header", "Sign out")

    @property
    def route(self):
        return self.driver.current_url.partition("#/")[2]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def wait(self, condition, what):
        def holds():
            try:
                return condition()
            except StaleElementReferenceException:
                return False

        try:
            return wait_for(holds, what, PATIENCE_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"{error} at #/{self.route}, which shows: {self.texts('body')[0][:3000]}") from None

    def _find(self, selector, text):
        script = "return [...document.querySelectorAll(arguments[0])].find(e => e.textContent.includes(arguments[1]))"
        return self.run(script, selector, text)

    def see(self, selector, text=""):
        """Wait for an element that holds the text, and return it."""
        return self.wait(lambda: self._find(selector, text), f"{selector} with {text!r}")

    def click(self, selector, text=""):
        self.wait(lambda: self.see(selector, text).click() is None, f"a click on {selector}")

    def confirm(self):
        self.driver.switch_to.alert.accept()

    def fill(self, form, **values):
        """Type into the form whose button says this, and press that button."""
        button = self.see("form button.primary", form)
        for name, value in values.items():
            button.find_element(By.XPATH, f"..//*[@name='{name}']").send_keys(str(value))
        button.click()

    def type(self, name, text):
        """Replace the text of a field, and open what hides it."""
        field = self.see(f"[name={name}]")
        self.run("arguments[0].closest('details')?.setAttribute('open', '')", field)
        field.clear()
        field.send_keys(text)

    def value(self, name):
        return self.see(f"[name={name}]").get_property("value")

    def forget_notice(self):
        """The notice of an earlier action must not pass for the answer to the next."""
        self.run("document.querySelector('#notice').replaceChildren()")

    def save(self):
        self.forget_notice()
        self.fill("Save")
        self.see("#notice", "Saved")

    def refresh(self):
        """Have the page update itself now, as it does every half minute, and wait until it has."""
        self.run("document.querySelector('header').append(document.createElement('hr'))")
        self.run("document.dispatchEvent(new Event('visibilitychange'))")
        self.wait(lambda: not self.texts("header hr"), "the refresh")

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def download(self, name):
        """The bytes of a file that a click has begun to save."""
        file = self.downloads / name
        # Chromium first takes the name with an empty file.
        return self.wait(lambda: file.exists() and file.read_bytes(), f"the download of {name}")

    def complaints(self):
        """The errors and warnings in the console so far, less those that the test has expected."""
        self._console += [
            entry["message"] for entry in self.driver.get_log("browser") if entry["level"] in ("SEVERE", "WARNING")
        ]
        return [message for message in self._console if not any(text in message for text in self._expected)]

    def expect_complaint(self, text):
        """Wait for it, and let it come again: a page asks anew whenever it is refreshed."""
        self.wait(lambda: any(text in message for message in self.complaints()), f"{text!r} in the console")
        self._expected.append(text)

    def allow_complaint(self, text):
        """For one that depends on timing."""
        self._expected.append(text)

    def expect_refusal(self, status, path=None):
        """Chromium reports each refused request in its console."""
        place = f"/api/v1/{path} - " if path else ""
        self.expect_complaint(f"{place}Failed to load resource: the server responded with a status of {status}")


class Firefox(Browser):
    """It has a new profile for each test, and writes its console to the driver's log."""

    def __init__(self, driver, url, log):
        super().__init__(driver, url, None)
        self.log = log

    def _reset(self):
        pass

    def resize(self, width):
        self.driver.set_window_size(width, 900)

    def complaints(self):
        lines = self.log.read_text(errors="replace").splitlines()
        return [line for line in lines if line.startswith(("JavaScript error", "console.error")) and self.url in line]
