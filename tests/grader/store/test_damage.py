"""Files of the course that are lost, cut short or edited by hand."""

import os
import sqlite3

import pytest

from grader.store import backups
from seqbook.files import write_atomically
from tests.classroom import (
    FINAL,
    RULES,
    edit,
    feedback,
    mark,
    rows,
    seqbook,
    table,
    toy,
)


def blank_gradebook(path):
    """As any of nbgrader's commands makes where it finds none."""
    path.unlink()
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE student (id)")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        blank_gradebook,
    ],
)
def test_a_lost_gradebook_is_refused_and_comes_back_from_its_backup(
    course, grade, tmp_path, damage
):
    (course / "deadlines.toml").write_text(RULES)
    grade({"a/toy.ipynb": toy()}, "--times", table(tmp_path, "id,time\na,2026-01-16 9:00"))
    mark(course, "a", 3, "Right")
    seqbook("export", "--course", course)
    before = (course / "grades.csv").read_bytes(), feedback(course, "a")
    damage(course / "gradebook.db")
    for command in (["grade", "--course"], ["export", "--course"], ["init"]):
        result = seqbook(*command, course)
        assert (result.exit_code, "seqbook restore" in result.output) == (2, True)
    assert ((course / "grades.csv").read_bytes(), feedback(course, "a")) == before
    assert seqbook("restore", "--course", course).exit_code == 0
    assert seqbook("grade", "--course", course).exit_code == 0
    assert (rows(course, "score"), feedback(course, "a")) == ([("9",)], before[1])


def test_without_a_backup_the_last_marks_are_kept_and_no_penalty_is_guessed(
    course, grade, tmp_path
):
    (course / "deadlines.toml").write_text(RULES)
    grade({"a/toy.ipynb": FINAL}, "--times", table(tmp_path, "id,time\na,2026-01-16 9:00"))
    for path in [course / "gradebook.db", *course.glob("backups/*")]:
        path.unlink()
    assert "no backup" in seqbook("restore", "--course", course).output
    assert seqbook("grade", "--course", course).exit_code == 0
    assert rows(course, "auto_score", "score") == [("7", "")]
    assert "6 / 10" in (course / "history/feedback/a/toy/toy-1.html").read_text()


def test_a_whole_gradebook_is_not_restored_over(course):
    assert "is whole" in seqbook("restore", "--course", course).output


def test_only_a_change_is_backed_up_and_only_the_last_few_are_kept(course, grade, monkeypatch):
    monkeypatch.setattr(backups, "MOST_BACKUPS", 2)
    grade({"a/toy.ipynb": toy()})
    for points in (1, 2, 3):
        mark(course, "a", points, "Right")
        seqbook("grade", "--course", course)
    kept = sorted(course.glob("backups/*"))
    seqbook("grade", "--course", course)
    assert (len(kept), sorted(course.glob("backups/*"))) == (2, kept)


def test_every_generated_file_is_made_again_when_it_is_cut_short(course, grade):
    grade({"a/toy.ipynb": toy()})
    patterns = ["seqbook.json", "report.html", "grades.csv", "feedback/*/*/*", "autograded/*/*/*"]
    files = [
        path
        for pattern in [*patterns, "source/*/*", "release/*/*"]
        for path in course.glob(pattern)
    ]
    whole = {path: path.read_bytes() for path in files}
    for path in files:
        os.truncate(path, len(whole[path]) // 2)
    assert seqbook("grade", "--course", course).exit_code == 0
    assert {path: path.read_bytes() for path in files} == whole


def test_a_score_typed_into_grades_csv_is_kept_and_explained(course, grade):
    grade({"a/toy.ipynb": FINAL})
    edit(course / "grades.csv", ",7,10,", ",9,10,")
    assert "To change a score, use seqbook overrule" in seqbook("grade", "--course", course).output
    assert (",9,10," in (course / "history/grades-1.csv").read_text(), rows(course, "score")) == (
        True,
        [("7",)],
    )
    assert "edited" not in grade({"b/toy.ipynb": FINAL})


def test_an_atomic_write_reaches_the_disk_before_and_after_it_takes_the_name(tmp_path, monkeypatch):
    path, steps = tmp_path / "new/file", []
    monkeypatch.setattr(os, "fsync", lambda fd: steps.append((os.fstat(fd).st_ino, path.exists())))
    write_atomically(path, "text")
    places = [(path, False), (path.parent, True), (tmp_path, True)]
    assert steps == [(place.stat().st_ino, is_named) for place, is_named in places]
