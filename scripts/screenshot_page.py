"""Renew docs/page.png, the page of `hftools serve` on a post. Needs chromium and chromedriver."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import hftools

ROOT = Path(__file__).parents[1]
POST = "Nice goal, but the referee is an idiot"
WIDTH = 800


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run, an export or a Hub id")
    parser.add_argument("--post", default=POST)
    parser.add_argument("--output", type=Path, default=ROOT / "docs/page.png")
    arguments = parser.parse_args()
    # The tests' server and browser, which are not part of the package.
    sys.path.insert(0, str(ROOT))
    chromium, support = import_module("tests.serving.browser"), import_module("tests.serving.support")
    with support.serving(hftools.load(arguments.model)) as client, chromium.open_browser() as browser:
        chromium.prefer(browser, "light")
        chromium.resize(browser, WIDTH, 2000)
        browser.get(str(client.base_url))
        chromium.type_post(browser, arguments.post)
        height = browser.execute_script("document.activeElement.blur(); return document.body.offsetHeight + 1")
        chromium.resize(browser, WIDTH, height, scale=1.5)
        arguments.output.write_bytes(browser.get_screenshot_as_png())


if __name__ == "__main__":
    main()
