"""From a download, through the formgrader in a real browser, to the export."""

import csv
import re
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.classroom import TOY, feedback, seqbook, text, toy, with_cells
from tools.damage import as_bytes
from tools.lms_downloads import Student, moodle_download, moodle_worksheet

pytestmark = pytest.mark.browser

ONLY_THIS_MACHINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
IMAGE = "<img src=x onerror=alert(1)>"
SCRIPTS = f"<script>alert(2)</script>\n\n{IMAGE}\r[link](javascript:alert(3))\n```\n{IMAGE}"


def hostile_notebook():
    answer = f"def totals(numbers):\n    raise ValueError({SCRIPTS!r})"
    notebook = with_cells(toy(why=f"Squares.\n{SCRIPTS}", totals=answer), first=[text(SCRIPTS)])
    for cell in notebook["cells"]:
        cell["outputs"] = [{"output_type": "display_data", "data": {"text/html": SCRIPTS}}]
    return as_bytes(notebook)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=ONLY_THIS_MACHINE
        )
        expect.set_options(timeout=30_000)
        yield browser.new_page()


def test_marking_reaches_the_export_and_no_students_script_runs(course, grade, page, tmp_path):
    students = [Student(0, f'">{IMAGE}', {"toy.ipynb": hostile_notebook()})]
    student, alerts = f'">{IMAGE}_9000', []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    page.set_content(IMAGE, wait_until="load")
    assert alerts.pop() == "1"  # so a script that ran would be noticed
    grade(moodle_download(students))
    command = [sys.executable, "-c", "from seqbook_cli.main import app; app()", "mark"]
    command += ["--course", course, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\S+", server.stdout.readline())[0]
            home = re.match(r"http://[^/]+", address)[0]
            assert page.request.get(f"{home}/formgrader/api/students").url.count("/login")
            page.goto(address)
            for link in ("toy", "toy", "Submission #1"):
                before = page.url
                page.locator("#main-table").get_by_role("link", name=link).click()
                page.wait_for_url(lambda url, before=before: url != before)
            page.wait_for_load_state("networkidle")
            expect(page.locator("main")).to_contain_text("<script>alert(2)</script>")
            expect(page.locator("main")).to_contain_text("It is the root of a sum of squares")
            for field, value in (("#why", "2.5"), ("#why-comment", "Say <b>why</b>")):
                with page.expect_response(lambda response: response.request.method == "PUT"):
                    page.locator(field).fill(value)
                    page.locator(field).blur()
            token = address.rpartition("token=")[2]
            for action in ("submission/toy/a/autograde", "assignment/toy/generate_feedback"):
                refusal = page.request.post(f"{home}/formgrader/api/{action}?token={token}")
                assert refusal.status == 403
            assert page.request.get(f"{home}/api/kernels").status == 404
            page.goto(f"{home}/formgrader/manage_submissions/toy")
            expect(page.locator("h1")).to_have_text("Only marking is done here")
        finally:
            server.send_signal(signal.SIGINT)
        assert "toy: 1 graded" in server.communicate(timeout=60)[0]
    assert "Say &lt;b&gt;why" in feedback(course, student)
    page.goto((course / "report.html").as_uri())
    page.goto((course / "feedback" / student / TOY.name / "toy.html").as_uri())
    expect(page.locator(".total")).to_contain_text("8.5 / 10")
    assert alerts == []
    (sheet := tmp_path / "sheet.csv").write_text(moodle_worksheet(students, points=10))
    assert (
        seqbook("export", "--course", course, "--format", "moodle", "--template", sheet).exit_code
        == 0
    )
    with (course / "exports/toy-moodle.csv").open(encoding="utf-8-sig") as exported:
        assert [row["Grade"] for row in csv.DictReader(exported)] == ["8.5"]
