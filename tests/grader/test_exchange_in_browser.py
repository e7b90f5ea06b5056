"""nbgrader's Assignment List, in the JupyterLab that `seqbook start` opens."""

import getpass
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.classroom import RULES, TOY, mark, rows, seqbook
from tests.lab import page_of, run_cell, save, started_lab
from tests.nbgrader_courses import nbgrader
from tools import ROOT

pytestmark = pytest.mark.browser


def open_list(page):
    page.get_by_role("menuitem", name="Nbgrader").click()
    page.get_by_role("menuitem", name="Assignment List").click()
    return page.locator("#assignments")


def photograph(page, name):
    page.screenshot(path=ROOT / f"_build/pictures/exchange-{name}.png")


def validate(page, listing):
    """Returns what the dialog said."""
    listing.get_by_role("button", name="Validate").click()
    said = page.locator(".jp-Dialog-body").inner_text()
    photograph(page, "validated" if "Success" in said else "failed")
    page.locator(".jp-Dialog").get_by_role("button", name="OK").click()
    return said


def answer(page, listing, path, cells):
    """`cells` maps some text of each cell to what is typed in its place."""
    listing.locator(".nested_list_item").get_by_role("link", name="toy").click()
    notebook = page.locator(".jp-NotebookPanel", has_text="A toy assignment")
    expect(notebook).to_be_visible()
    expect(page.locator(".jp-StatusBar-TextItem", has_text="| Idle")).to_be_visible()
    for text, source in cells.items():
        cell = notebook.locator(".jp-Cell", has_text=text)
        cell.dblclick()
        run_cell(page, cell, source)
    save(page, path)
    page.get_by_role("tab", name="Assignments").click()


def test_from_no_exchange_to_fetched_feedback(course, tmp_path, monkeypatch):
    (home := tmp_path / "student").mkdir()
    (exchange := tmp_path / "exchange").mkdir(mode=0o777)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(home / "config"))
    due = f"{datetime.now(UTC) - timedelta(days=1, hours=1):%Y-%m-%d %H:%M} UTC"
    (course / "deadlines.toml").write_text(RULES.replace("2026-01-15 17:00", due))

    def collect_and_grade():
        nbgrader(course, "collect", "toy", "--update")
        assert seqbook("grade", "--course", course).exit_code == 0
        return rows(course, "status", "auto_score", "days_late", "score")

    with started_lab(home) as lab, page_of(lab) as page:
        listing, path = open_list(page), lab.folder / "toy/toy.ipynb"
        expect(listing.locator("#course_list_default")).to_have_text("No courses found.")
        photograph(page, "none")
        expect(listing.locator(".list_error:visible")).to_have_count(0)

        # As a JupyterHub's administrator would, for the instructor and the students alike.
        (home / "config/nbgrader_config.py").write_text(f"c.Exchange.root = {str(exchange)!r}\n")
        nbgrader(course, "release_assignment", "toy")
        listing.locator("#refresh_assignments_list").click()
        listing.get_by_role("button", name="Fetch", exact=True).click()
        listing.locator(".assignment-notebooks-link").click()
        cells = {f"def {name}(": source for name, source in TOY.references.items()}
        cells |= {"def totals(": TOY.mistaken("totals", "one_short")}
        answer(page, listing, path, cells | {"YOUR ANSWER HERE": "A root is never negative."})
        assert TOY.mistakes["totals"][0].hint.partition("`")[0] in validate(page, listing)
        listing.get_by_role("button", name="Submit").click()
        expect(listing.locator("#submitted_assignments_list")).to_contain_text("UTC")
        assert collect_and_grade() == [("needs-marking", "6", "2", "")]

        mark(course, getpass.getuser(), 3, "Just so.")
        assert collect_and_grade() == [("graded", "6", "2", "7")]
        nbgrader(course, "release_feedback", "toy")
        listing.get_by_role("button", name="Fetch Feedback").click()
        expect(listing).to_contain_text("view feedback")
        photograph(page, "list")
        listing.get_by_text("view feedback").click()
        page.locator(".jp-DirListing-itemText").get_by_text("toy.html").dblclick()
        shown = page.locator(".jp-HTMLViewer").frame_locator("iframe").locator("body")
        for text in ("7 / 10", "2 days late", "Just so."):
            expect(shown).to_contain_text(text)
        photograph(page, "feedback")

        # The fetched feedback now lies in the student's folder, and must not unsettle the mark.
        page.get_by_role("tab", name="Assignments").click()
        listing.locator(".assignment-notebooks-link").click()
        answer(page, listing, path, {"def totals(": TOY.references["totals"]})
        assert "Success" in validate(page, listing)
        listing.get_by_role("button", name="Submit").click()
        expect(listing.locator("#submitted_assignments_list").get_by_text("UTC")).to_have_count(2)
        assert collect_and_grade() == [("graded", "7", "2", "8")]
