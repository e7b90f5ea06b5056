"""JupyterLab, as `seqbook start` opens it, in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
from playwright.sync_api import expect, sync_playwright

from tests.classroom import hand_in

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


@contextmanager
def started_lab(home):
    """Jupyter's own settings are in `home/config`."""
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


@contextmanager
def page_of(lab):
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
