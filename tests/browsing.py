"""What the tests of the site share: a phone with no network, which notes what goes wrong."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tools import ROOT

SITE = Path(os.environ.get("SEQBOOK_SITE", ROOT / "_build/html")).resolve()
NO_NETWORK = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
UNRENDERED = r"\$|\\[a-zA-Z(\[]|\*\*|```|:::|\]\(|\{[a-z:]+\}|</?(details|summary)"
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, .math, .cell_output").forEach((node) => node.remove());
    return copy.textContent;
}"""
# WCAG's contrast between an element's text and the page, and whether the page is the darker.
CONTRAST = """element => {
    const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
        .map((value) => (value / 255) ** 2.2)
        .reduce((total, value, i) => total + value * [0.2126, 0.7152, 0.0722][i], 0.05);
    const ink = luminance(getComputedStyle(element).color);
    const paper = luminance(getComputedStyle(document.body).backgroundColor);
    return [Math.max(ink / paper, paper / ink), ink > paper ? "dark" : "light"];
}"""


@contextmanager
def chromium():
    expect.set_options(timeout=30_000)  # the default of 5 s is too short on a busy machine
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK)


@contextmanager
def phone(browser):
    """A page. Fails at the end if a script raised or complained, or a file did not load."""
    page, problems = browser.new_page(offline=True, **PHONE), []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("requestfailed", lambda request: problems.append(request.url))
    downloads = []  # a link that turns out to be one counts as a failed request
    page.on("download", lambda download: downloads.append(download.url))
    yield page
    page.close()
    assert set(problems) <= set(downloads), problems


def visit(page, name):
    page.goto((SITE / name).as_uri())
    page.evaluate("pageIsSet")


def assert_legible(text, theme):
    contrast, seen = text.evaluate(CONTRAST)
    assert seen == theme
    assert contrast >= 4.5
