"""A run does again what has changed, and nothing else."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from grader import installation
from grader.pipeline import grading
from grader.pipeline import pages as writing
from grader.running.isolation.preloading import libraries_for
from seqbook.checks.recording import read_recording
from seqbook.running.child import clean_environment
from tests.classroom import (
    TOY,
    edit,
    feedback,
    grades,
    hand_in,
    mark,
    nbgraders_gradebook,
    seqbook,
    toy,
)
from tools import ROOT
from tools.benchmark.classes import write_class

WRONG = toy(totals=TOY.mistaken("totals", "one_short"))
CLASS = {"a/toy.ipynb": toy(), "b/toy.ipynb": WRONG, "c/toy.ipynb": toy(why="Mine.")}


@pytest.fixture
def redone(course, grade, monkeypatch):
    """After a first run of `CLASS`: grades again, and returns who was run and who got a page."""
    grade(CLASS)
    run, pages = [], []
    store, render = grading.Grader._store, writing.feedback_page
    monkeypatch.setattr(
        grading.Grader, "_store", lambda *given: run.append(given[1].student) or store(*given)
    )
    monkeypatch.setattr(
        writing,
        "feedback_page",
        lambda *given: pages.append(given[0].student) or render(*given),
    )

    def again(files=CLASS):
        run.clear(), pages.clear()
        grade(files)
        return "".join(sorted(run)), "".join(sorted(pages))

    return again


def test_one_changed_notebook_or_mark_costs_only_itself(course, redone):
    assert redone() == ("", "")
    mended = CLASS | {"b/toy.ipynb": toy()}
    assert redone(mended) == ("b", "b")
    mark(course, "c", 2, "Nearly")
    assert redone(mended) == ("", "c")
    assert "Nearly" in feedback(course, "c")


def test_a_page_that_was_replaced_or_removed_is_written_again(course, redone):
    pages = {student: feedback(course, student) for student in "ab"}
    (course / "feedback/a/toy/toy.html").write_text("nbgrader's own")
    (course / "feedback/b/toy/toy.html").unlink()
    assert redone() == ("", "ab")
    assert {student: feedback(course, student) for student in "ab"} == pages


def test_a_changed_check_limit_or_secret_reruns_its_assignment(course, redone):
    edit(course / "solutions/01_backprop/checks.py", "CHECKS =", "UNUSED = 0\nCHECKS =")
    assert redone()[0] == ""
    edit(course / "solutions/toy/checks.py", "CHECKS =", "UNUSED = 0\nCHECKS =")
    assert redone()[0] == "abc"
    (course / "secret.txt").write_text("another")
    assert redone()[0] == "abc"


def test_a_new_library_reruns_all(redone, tmp_path, monkeypatch, request):
    request.addfinalizer(installation.installation_digest.cache_clear)
    (tmp_path / "site" / "torch-99.dist-info").mkdir(parents=True)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "site")])
    installation.installation_digest.cache_clear()
    assert redone() == ("abc", "abc")


def test_our_own_limits_are_part_of_the_digest(tmp_path, monkeypatch):
    limits = hand_in(tmp_path, {"running/process.py": b"MOST = 4"}) / "running/process.py"
    monkeypatch.setattr(installation.seqbook, "__path__", [str(tmp_path)])
    before = installation.code_digest.__wrapped__()
    limits.write_text("MOST = 5")
    assert installation.code_digest.__wrapped__() != before
    assert installation.versions()["torch"] in version("torch")


def test_a_damaged_cache_costs_only_time(course, redone):
    before = (course / "grades.csv").read_bytes()
    (course / ".cache.db").write_text("damaged" * 100)
    assert redone() == ("", "abc")
    assert (course / "grades.csv").read_bytes() == before
    redone()
    assert redone() == ("", "")


def modules_after(*arguments):
    code = f"""if True:
        import sys
        from seqbook_cli.main import app
        app({list(map(str, arguments))}, standalone_mode=False)
        print(*sys.modules)"""
    return set(subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split())


def test_grading_imports_only_the_slow_libraries_that_it_needs(tmp_path):
    course, slow = tmp_path / "course", {"torch", "nbgrader", "nbformat", "matplotlib", "IPython"}
    write_class(tmp_path / "class", 1)
    assert "nbgrader" in modules_after("init", course, "--assignment", "01_backprop")
    first, again = (modules_after("grade", tmp_path / "class", "--course", course) for _ in "12")
    assert slow & first == {"torch"}
    assert "grader.reports" in again
    assert not slow & again


def test_nbgrader_reads_what_we_wrote_as_its_own(course, grade):
    grade(CLASS)
    mark(course, "b", 2, "Nearly")
    grade(CLASS, "--again")
    with nbgraders_gradebook(course) as gradebook:
        gradebook.add_student("theirs")
        with gradebook.db.no_autoflush:
            theirs = gradebook.add_submission("toy", "theirs").notebooks[0]
        a, b = (gradebook.find_submission_notebook("toy", "toy", student) for student in "ab")
        for rows in ("grades", "comments"):
            assert {r.name for r in getattr(a, rows)} == {r.name for r in getattr(theirs, rows)}
        assert (a.score, a.needs_manual_grade, a.flagged) == (7, True, False)
        assert (b.score, b.needs_manual_grade) == (float(grades(course)["b"]["score"]), False)


def test_what_the_launcher_imports_starts_no_thread_and_holds_no_solution():
    recordings = map(read_recording, ROOT.glob("exercises/*/*.checks.json"))
    names = sorted({name for recording in recordings for name in libraries_for(recording)})
    code = f"""if True:
        import contextlib, importlib, os, sys
        for name in {names}:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        print(len(os.listdir("/proc/self/task")), *sys.modules)"""
    command = [sys.executable, "-c", code]
    threads, *modules = subprocess.check_output(
        command, text=True, cwd=ROOT, env=clean_environment()
    ).split()
    assert (threads, "torch" in modules) == ("1", True)
    assert not {"tensorflow", "grader.assignments.assignment", "grader.course"}.intersection(
        modules
    )


def test_a_kept_file_that_cannot_be_opened_costs_only_its_student(course, grade, monkeypatch):
    grade(CLASS)
    read = Path.read_bytes

    def refusing(path):
        if path.parts[-4:-2] == ("submitted", "a"):
            raise PermissionError(13, "Permission denied")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", refusing)
    assert seqbook("grade", "--course", course, "--again").exit_code == 1
    assert [row["auto_score"] for row in grades(course).values()] == ["", "6", "7"]


def test_a_run_leaves_no_process_behind_even_if_nothing_was_new(course, grade):
    before = set(psutil.Process().children())
    for _ in range(2):
        grade({"a/toy.ipynb": toy()})
        assert set(psutil.Process().children()) <= before
    assert grades(course)["a"]["auto_score"] == "7"
