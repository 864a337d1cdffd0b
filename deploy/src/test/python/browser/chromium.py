"""Drives the console in headless Chromium, by the words that a person sees."""

import os
import shutil
from urllib.parse import urlencode, urlsplit

from harness import wait_for
from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

# These names lead to loopback, and no other name leads anywhere. Unlike localhost, they are not secure contexts.
HOST = "tarn.test"
OTHER_SITE = "other.test"
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage", "--lang=en-US",
    "--hide-scrollbars",
    f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP {OTHER_SITE} 127.0.0.1, MAP * ~NOTFOUND",
]
SIZE = {"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": False}


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH: install Debian's chromium and chromium-driver"
    return path


class Console:
    def __init__(self, endpoint, folder, screenshots=None):
        self.screenshots = screenshots
        self.origin = f"http://{HOST}:{urlsplit(endpoint).port}"
        self.downloads = folder / "downloads"
        os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in [*FLAGS, f"--user-data-dir={folder / 'profile'}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
        self.devtools("Emulation.setDeviceMetricsOverride", **SIZE)
        self.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))

    def devtools(self, command, **arguments):
        return self.driver.execute_cdp_cmd(command, arguments)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def open(self, page="", **query):
        self.driver.get(f"{self.origin}/_tarn/console/#/{page}?{urlencode(query)}")
        self.settle()

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        self.until(lambda: self.script("return !document.querySelector('.loading')"), "the page to load")

    def sign_in(self, environment):
        self.open()
        self.script("sessionStorage.clear()")
        self.driver.refresh()
        self.submit_keys(environment["AWS_ACCESS_KEY_ID"], environment["AWS_SECRET_ACCESS_KEY"])
        self.sees("Signed in as")

    def submit_keys(self, access_key, secret_key):
        self.fill("Access key", access_key)
        self.fill("Secret key", secret_key)
        self.click("Sign in")

    def until(self, condition, what):
        def attempt():
            try:
                return condition()
            except (StaleElementReferenceException, ElementClickInterceptedException):  # the page was redrawn meanwhile
                return None
        try:
            return wait_for(attempt, what, seconds=40)
        except AssertionError as failure:
            raise AssertionError(f"{failure}; the page says:\n{self.text()}\n{self.errors()}") from None

    def text(self):
        return " ".join(self.script("return document.body.innerText").split())

    def sees(self, *texts):
        self.until(lambda: all(text in self.text() for text in texts), texts)

    def _usable(self, path):
        """The first match that can be used, in the dialog if one is open."""
        path = ("//dialog" if self.driver.find_elements(By.TAG_NAME, "dialog") else "") + path
        return next((each for each in self.driver.find_elements(By.XPATH, path) if each.is_enabled()), None)

    def control(self, words, row=None):
        within = f"//tr[contains(., '{row}')]" if row else ""
        named = " or ".join(f"{part} = '{words}'" for part in ["normalize-space()", "@aria-label", "b"])
        path = f"{within}//*[self::button or self::a][{named}]"
        return self.until(lambda: self._usable(path), f"the control '{words}'")

    def click(self, words, row=None):
        self.until(lambda: self.control(words, row).click() or True, f"a click on '{words}'")

    def confirm(self, words):
        """Runs the dialog's action, and waits for it to close."""
        self.click(words)
        self.until(lambda: not self.driver.find_elements(By.TAG_NAME, "dialog"), "the dialog to close")

    def field(self, label):
        path = f"//label[starts-with(span, \"{label}\")]/*[self::input or self::select or self::textarea]"
        return self.until(lambda: self._usable(path), f"the field '{label}'")

    def fill(self, label, text):
        field = self.field(label)
        if field.tag_name == "select":
            Select(field).select_by_value(text)
        else:
            field.clear()
            field.send_keys(text)

    def value(self, label):
        return self.field(label).get_property("value")

    def upload(self, *paths, folder=False):
        selector = "input[type=file]" + ("[webkitdirectory]" if folder else ":not([webkitdirectory])")
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys("\n".join(map(str, paths)))

    def take_download(self):
        """The name and bytes of the one file that is being saved."""
        def finished():
            return [each for each in self.downloads.glob("*")
                    if each.suffix != ".crdownload" and not each.name.startswith(".org.chromium")]
        [path] = self.until(lambda: not list(self.downloads.glob("*.crdownload")) and finished(), "the download")
        content = path.read_bytes()
        path.unlink()
        return path.name, content

    def errors(self):
        """Uncaught exceptions and breaches of the page's policy since the last call."""
        about_plain_http = ["Cross-Origin-Opener-Policy", "insecure connection"]
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"
                and not any(words in entry["message"] for words in about_plain_http)]

    def picture(self, name):
        """Saves the page, light and dark, if there is a folder for that."""
        self.settle()
        for scheme in ["dark", "light"] if self.screenshots else []:
            self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
            self.settle()
            self.screenshots.mkdir(parents=True, exist_ok=True)
            self.driver.save_screenshot(f"{self.screenshots}/{name}-{scheme}.png")
