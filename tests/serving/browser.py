"""Headless Chromium. For a screenshot of a running server: python -m tests.serving.browser URL POST OUT.png"""

import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM = shutil.which("chromium")
DRIVER = shutil.which("chromedriver")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def open_browser():
    os.environ.update(SE_AVOID_STATS="true", SE_OFFLINE="true")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


def wait_for(browser, expression):
    return WebDriverWait(browser, 60, 0.02).until(lambda _: browser.execute_script(f"return {expression}"))


def type_post(browser, text):
    """Type at the end of the post, and wait for the scores of the whole."""
    browser.find_element("id", "post").send_keys(text)
    wait_for(browser, "document.body.dataset.scored === document.getElementById('post').value")


if __name__ == "__main__":
    url, post, output = sys.argv[1:]
    with open_browser() as browser:
        browser.get(url)
        type_post(browser, post)
        height = browser.execute_script("return document.documentElement.offsetHeight")
        size = {"width": 780, "height": height, "deviceScaleFactor": 1.5, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.save_screenshot(output)
