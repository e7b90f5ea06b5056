"""A run that ends at any write leaves a course on which the next run gets it right."""

import contextlib
import errno
import itertools
import os
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from grader.store.database import Database
from tests.classroom import TOY, code, feedback, grades, hand_in, mark, seqbook, toy, with_cells

WRONG = toy(totals=TOY.mistaken("totals", "one_short"))
FIRST = {"same-answer/toy.ipynb": WRONG, "new-answer/toy.ipynb": toy()}
SECOND = {
    "same-answer/toy.ipynb": toy(),
    "new-answer/toy.ipynb": toy(why="Other."),
    "new/toy.ipynb": WRONG,
}
EXPECTED = {"same-answer": ("7", "10"), "new-answer": ("7", ""), "new": ("6", "")}


class FullDisk:
    """Lets some writes and commits through, and fails every one after them."""

    def __init__(self, allowed):
        self.left, self._write = allowed, Path.write_bytes

    def write_bytes(self, path, content):
        self.left -= 1
        if self.left < 0:
            self._write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return self._write(path, content)

    def transaction(self):
        """In place of the gradebook's own: it fails just before the commit."""
        whole = Database.transaction

        @contextlib.contextmanager
        def failing(database):
            with whole(database):
                yield
                self.left -= 1
                if self.left < 0:
                    raise sqlite3.OperationalError("database or disk is full")

        return failing


@pytest.mark.slow
def test_a_disk_that_fills_at_any_write_loses_nothing(course, grade, tmp_path):
    grade(FIRST)
    for student in ("same-answer", "new-answer"):
        mark(course, student, 3, f"For {student}")
    second = hand_in(tmp_path / "second", SECOND)
    for allowed in itertools.count():
        copy, disk = shutil.copytree(course, tmp_path / str(allowed)), FullDisk(allowed)
        with pytest.MonkeyPatch.context() as full:
            full.setattr(Path, "write_bytes", lambda *a, disk=disk: disk.write_bytes(*a))
            full.setattr(Database, "transaction", disk.transaction())
            broken = seqbook("grade", second, "--course", copy)
        if broken.exit_code == 0:
            break
        assert broken.exit_code == 2
        assert "No space left" in broken.output or "disk is full" in broken.output
        assert seqbook("grade", second, "--course", copy).exit_code == 0
        assert {s: (r["auto_score"], r["score"]) for s, r in grades(copy).items()} == EXPECTED
        assert "For same-answer" in feedback(copy, "same-answer")
        assert (
            "For new-answer"
            in (copy / "history/outcomes/new-answer/toy/toy-marks-1.json").read_text()
        )
        assert len(list(copy.glob("history/submitted/*/toy/*"))) == 2
    assert allowed > 15


def test_work_that_was_collected_but_not_run_is_neither_missing_nor_exported(
    course, grade, monkeypatch
):
    def killed(*arguments):
        raise SystemExit(9)

    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    with monkeypatch.context() as patch:
        patch.setattr("grader.pipeline.grading.Grader._store", killed)
        grade({"a/toy.ipynb": WRONG, "b/toy.ipynb": toy()}, exit_code=9)
    assert seqbook("export", "--course", course).exit_code == 1
    assert {(r["status"], r["score"]) for r in grades(course).values()} == {("error", "")}
    output = seqbook("grade", "--course", course).output
    assert "Changed:\n  a, toy: was 10, now 9\n\n" in output
    assert grades(course)["b"]["auto_score"] == "7"


@pytest.mark.parametrize(
    ("victim", "expected"), [("worker", "7"), ("launcher", ""), ("judge", ""), ("all", "")]
)
def test_a_process_that_the_machine_ends_costs_no_points_and_nobody_elses_run(
    course, grade, victim, expected
):
    above = ["worker", "init", "launcher", "judge", "all"]
    sleep = ["sleep", f"1.{os.getpid()}"]

    def strike():
        for _ in range(3000):
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if process.cmdline() == sleep:
                        process.parents()[above.index(victim)].kill()
                        return True
            time.sleep(0.02)
        return False

    slow = with_cells(toy(), last=[code(f"import subprocess\nsubprocess.run({sleep})")])
    with ThreadPoolExecutor() as pool:
        struck = pool.submit(strike)
        grade({"a/toy.ipynb": slow, "b/toy.ipynb": toy()}, "--jobs", "1", exit_code=not expected)
    assert struck.result()
    assert [grades(course)[student]["auto_score"] for student in "ab"] == [expected, "7"]


def test_nothing_is_exported_from_half_a_download(course, grade, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("grader.store.submitted.keep", lambda *arguments: sys.exit(9))
        grade({"a/toy.ipynb": toy(), "b/toy.ipynb": toy()}, exit_code=9)
    for command in ("grade", "export"):
        result = seqbook(command, "--course", course)
        assert (result.exit_code, "only partly taken in" in result.output) == (2, True)
