"""A learner in JupyterLab, as `seqbook start` opens it, in a real browser."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from seqbook_cli.copying import digest
from tests.classroom import hand_in, seqbook
from tools import ROOT

pytestmark = pytest.mark.browser

CHAPTERS = sorted(path.name for path in ROOT.glob("book/*.ipynb"))
ONLY_THIS_MACHINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
JUPYTER_CONFIG = {
    "ServerApp": {"ip": "127.0.0.1", "open_browser": False},
    "IdentityProvider": {"token": "learner"},
    # Or the server would ask the web for news, updates and extensions.
    "LabApp": {
        "open_browser": False,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}
SETTINGS = {
    # Otherwise only the cells in view are drawn.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}
RAW_MARKUP = re.compile(
    r"```|:::|\{[a-z:-]+\}`|\{(note|figure|glue|admonition)|\$|\]\(|\*\*|</?det"
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("learner")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = "config/lab/user-settings/@jupyterlab/{}.jupyterlab-settings"
    hand_in(home, {settings.format(name): values for name, values in SETTINGS.items()})
    hand_in(home, {"config/jupyter_server_config.json": JUPYTER_CONFIG})
    folders = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    environment = os.environ | {name: str(home / place) for name, place in folders.items()}
    command = [sys.executable, "-c", "from seqbook_cli.main import app; app()", "start", "mine"]
    with (home / "log").open("wb") as log:
        process = psutil.Popen(
            command,
            cwd=home,
            env=environment | {"JUPYTER_PORT": str(port)},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + 180
        while "is running at" not in (said := (home / "log").read_text("utf-8")):
            assert process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.2)
        yield SimpleNamespace(address=f"http://127.0.0.1:{port}", folder=home / "mine")
    finally:
        for server in process.children():
            server.terminate()  # it ends its kernels, and `seqbook start` ends with it
        process.wait(60)


@pytest.fixture(scope="module")
def page(lab):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=ONLY_THIS_MACHINE
        )
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(120_000)
        expect.set_options(timeout=60_000)
        page.goto(f"{lab.address}/?token=learner")
        expect(page.locator(".jp-Notebook h1")).to_contain_text("1. ")  # a new folder opens at it
        yield page


def open_file(page, name):
    """Walks to it through the file browser."""
    page.locator(".jp-FileBrowser .jp-BreadCrumbs-home").first.click()
    for part in name.split("/"):
        page.locator(".jp-DirListing-itemText").get_by_text(part, exact=True).dblclick()
    tab = page.locator(f".lm-DockPanel-tabBar .jp-mod-current[title*='Path: {name}']")
    return page.locator(f"[id='{tab.get_attribute('data-id')}']")


def run_cell(page, cell, source=None):
    cell.locator(".cm-content").click()
    if source:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")


def save(page, path):
    before = path.stat().st_mtime_ns
    with page.expect_response(
        lambda response: response.request.method == "PUT" and path.name in response.url
    ):
        page.keyboard.press("ControlOrMeta+s")
    assert path.stat().st_mtime_ns != before


def photograph(page, first, last):
    """For the README."""
    first.evaluate("cell => cell.scrollIntoView({block: 'start'})")
    top, bottom = first.bounding_box(), last.bounding_box()
    clip = top | {"height": bottom["y"] + bottom["height"] - top["y"] + 8}
    page.screenshot(path=ROOT / "_build/pictures/hint.png", clip=clip)


def test_a_wrong_answer_gets_its_hint_and_the_corrected_one_passes(lab, page):
    name = "exercises/01_backprop/01_backprop.ipynb"
    notebook = open_file(page, name)
    expect(page.locator(".jp-StatusBar-TextItem", has_text="| Idle")).to_be_visible()
    save(page, lab.folder / name)
    assert digest(lab.folder / name) == digest(ROOT / name), "an update would take this for work"

    def cell(text):
        return notebook.locator(".jp-CodeCell").filter(
            has=page.locator(".cm-content", has_text=text)
        )

    def answer(moved_by):
        run_cell(
            page,
            cell("def momentum_step"),
            "def momentum_step(w, velocity, grad_w, rate, momentum):\n"
            "    new = momentum * velocity + grad_w\n"
            f"    return w - rate * {moved_by}, new",
        )
        return run_cell(page, cell('"momentum_step")'))

    run_cell(page, cell("from seqbook.checks import check"))
    shown = answer("velocity")
    expect(shown).to_contain_text("✗ momentum_step: You move `w` by the old velocity")
    expect(shown).not_to_contain_text("Traceback")
    photograph(page, cell("def momentum_step"), shown)
    offered = shown.inner_text().partition("in a new cell: ")[2].strip()
    notebook.get_by_role("button", name="Insert a cell below").first.click()
    run_cell(page, notebook.locator(".jp-CodeCell.jp-mod-active"), offered)
    expect(cell("hint=1").locator(".jp-OutputArea")).to_contain_text("hint 1 of 2: It is the step")
    expect(answer("new")).to_have_text("✓ momentum_step: Passed.")
    save(page, lab.folder / name)
    assert "1 of 7 exercises pass" in seqbook("check", lab.folder / name).output


def test_an_interactive_figure_runs_once_it_is_trusted(page):
    viewer = open_file(page, "book/interactive/lstm.html")
    viewer.get_by_text("Trust HTML").click()
    figure = viewer.frame_locator("iframe")
    expect(figure.locator("body")).to_contain_text(re.compile(r"\d\.\d\d"))
    expect(figure.get_by_role("slider").first).to_be_visible()


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_reads_properly(lab, page, name):
    given = digest(lab.folder / "book" / name)
    cells = json.loads((lab.folder / "book" / name).read_bytes())["cells"]
    prose = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    plots = [
        o for cell in cells for o in cell.get("outputs", []) if "image/png" in o.get("data", {})
    ]
    notebook = open_file(page, f"book/{name}")
    rendered = notebook.locator(".jp-MarkdownCell .jp-RenderedMarkdown:not(:empty)")
    expect(rendered).to_have_count(len(prose))
    pictures = notebook.locator(".jp-RenderedMarkdown img, .jp-RenderedImage img")
    expect(pictures).to_have_count("".join(prose).count("![") + len(plots))
    expect(notebook.locator("mjx-container").first).to_be_attached()
    drawn = "images => Promise.all(images.map(i => i.decode().then(() => '', () => i.alt)))"
    assert not any(pictures.evaluate_all(drawn))
    expect(notebook.locator("mjx-merror")).to_have_count(0)
    without_code = """cells => cells.map(cell => {
        const copy = cell.cloneNode(true);
        copy.querySelectorAll("code, mjx-container").forEach(part => part.remove());
        return copy.textContent;
    })"""
    assert [text for text in rendered.evaluate_all(without_code) if RAW_MARKUP.search(text)] == []
    assert not notebook.locator("pre code[class*='language-{']").count()
    for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)[)#]", "".join(prose)):
        assert (lab.folder / "book" / link).exists(), link
    expect(page.locator(".jp-StatusBar-TextItem", has_text="| Idle")).to_be_visible()
    save(page, lab.folder / "book" / name)
    assert digest(lab.folder / "book" / name) == given, "an update would take reading for work"
    page.locator("#jp-main-dock-panel .jp-mod-current .lm-TabBar-tabCloseIcon").click()
