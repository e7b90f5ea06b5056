"""A course as release 0.3.0 really wrote it: graded twice from Moodle, marked and exported."""

import json
import zipfile
from pathlib import Path

import pytest

from grader.store.gradebook import Gradebook
from tests.classroom import exported, feedback, grades, rows, seqbook, toy

SCORES = {"Came Late_9001": "7", "Had Longer_9002": "9", "Handed Twice_9000": "11"}


@pytest.fixture
def course(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("written_by_0.3.0.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "course"


def files_in(course, *folders):
    paths = (path for folder in folders for path in (course / folder).rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def scores(course):
    return {student: score for student, score in rows(course, "student", "score") if score}


def test_it_opens_whole_and_runs_nothing(course):
    before, kept = grades(course), files_in(course, "history", "submitted", "exports")
    output = seqbook("grade", "--course", course).output
    assert ("format 2" in output, "Grading" in output, "Changed" in output) == (True, False, False)
    assert grades(course) == {
        student: row | {"group": "", "late_days_used": ""} for student, row in before.items()
    }
    assert scores(course) == SCORES
    assert all(path.read_bytes() == content for path, content in kept.items())
    assert all(
        text in feedback(course, "Came Late_9001") for text in ("Très bien", "one number early")
    )
    assert len(exported(course, "moodle", exit_code=1)[0]) == 3
    assert json.loads((course / "seqbook.json").read_text()) == {"format": 2}
    assert not (course / "outcomes").exists()


def test_its_download_is_graded_again_with_the_same_times_and_marks(course):
    output = seqbook("grade", course.with_name("download.zip"), "--course", course).output
    assert ("4/4" in output, "Changed" in output, scores(course)) == (True, False, SCORES)


def test_its_marks_stay_with_the_answers_that_they_were_given_for(course, grade):
    same = json.loads((course / "submitted/Had Longer_9002/toy/toy.ipynb").read_text()) | {"x": 1}
    for student, work in [
        ("Had Longer", same),
        ("Cut Short", toy()),
        ("Handed Twice", toy(why="No.")),
    ]:
        grade({"toy.ipynb": work}, "--student", student, "--time", "on-time")
    assert scores(course) == {"Came Late_9001": "7", "Cut Short_9003": "9", "Had Longer_9002": "9"}


def test_a_migration_that_is_cut_off_changes_nothing(course, monkeypatch):
    before = (course / "gradebook.db").read_bytes(), files_in(course, "outcomes")
    with monkeypatch.context() as patch:
        patch.setattr(Gradebook, "set_state", lambda *given: exit(9))
        assert seqbook("grade", "--course", course).exit_code == 9
    assert ((course / "gradebook.db").read_bytes(), files_in(course, "outcomes")) == before
    assert seqbook("grade", "--course", course).exit_code == 0
    assert scores(course) == SCORES


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_a_lost_outcome_loses_no_mark_and_no_penalty(course, damage):
    damage(course / "outcomes/Came Late_9001/toy/toy.json")
    (course / "leftovers.json").write_text("")
    assert seqbook("grade", "--course", course).exit_code == 0
    assert scores(course).get("Came Late_9001") in (None, "7")
    times = course.with_name("worksheet.csv")
    seqbook("grade", course.with_name("download.zip"), "--course", course, "--times", times)
    assert scores(course) == SCORES


def test_its_emptied_gradebook_is_refused(course):
    before = (course / "grades.csv").read_bytes()
    (course / "gradebook.db").write_bytes(b"")
    assert seqbook("grade", "--course", course).exit_code == 2
    assert (course / "grades.csv").read_bytes() == before
    assert seqbook("restore", "--course", course).exit_code == 0
    assert seqbook("grade", "--course", course).exit_code == 0
    assert grades(course)["Came Late_9001"]["days_late"] == "2"


def test_outcomes_as_the_first_release_stored_them(course):
    first = {"student", "assignment", "status", "file", "problem", "notes", "answers", "written"}
    for path in course.glob("outcomes/*/*/*.json"):
        stored = json.loads(path.read_text())
        path.write_text(json.dumps({name: stored[name] for name in first | {"marked_file"}}))
    for added_since in ("deadlines.toml", "leftovers.json", "report.html", "roster.csv"):
        (course / added_since).unlink()
    exported(course, "csv", exit_code=1)
    assert scores(course) == SCORES | {"Came Late_9001": "9"}
