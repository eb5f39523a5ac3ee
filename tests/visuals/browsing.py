"""Driving the page in the Chromium that is on PATH. `python -m tests.visuals.browsing` takes the README's picture."""

import shutil
from contextlib import contextmanager

from tests.support import ROOT, running_server

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "The browser tests need chromium on PATH."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=OFFLINE) as browser:
        yield browser


def settle(page):
    """Wait until the page has finished what it was last asked to do."""
    page.wait_for_selector("#results[aria-busy=false]", state="attached")


def upload(page, text, name="predictions.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "application/vnd.ms-excel", "buffer": text.encode()})
    settle(page)


def load_example(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


def choose(page, **columns):
    for role, name in columns.items():
        page.select_option(f"#{role}", label=name)
        settle(page)


def enter(page, control, text):
    page.fill(control, text)
    page.press(control, "Enter")
    settle(page)


def take_picture():
    with running_server() as server, launched() as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 662})
        page.goto(server.url)
        load_example(page, "Breast cancer")
        choose(page, y_score="area")
        enter(page, "#threshold", "0.2")
        page.locator("h1").click()
        page.screenshot(path=ROOT / "docs" / "images" / "page.png", animations="disabled")


if __name__ == "__main__":
    take_picture()
