"""A course folder over a term: made, edited, graded again and marked."""

import json
import os

import pytest

from grader.store.folder import Folder
from tests.classroom import (
    TOY,
    blank,
    code,
    edit,
    feedback,
    grades,
    mark,
    seqbook,
    text,
    toy,
    with_cells,
)
from tools import ROOT

WRONG = toy(totals=TOY.mistaken("totals", "one_short"))
HYPOT = "def length(vector):\n    return hypot(*vector)"
BLANK_BACKPROP = (ROOT / "exercises/01_backprop/01_backprop.ipynb").read_bytes()


def test_the_release_holds_no_solution_or_secret(course):
    released = {path.name: path.read_text() for path in (course / "release/toy").iterdir()}
    assert released.keys() == {"toy.ipynb", "toy.checks.json"}
    secret = (course / "secret.txt").read_text().strip()
    assert not any(text in content for content in released.values() for text in (secret, "sqrt"))
    assert "sqrt" in (course / "source/toy/toy.ipynb").read_text()
    assert secret not in (course / "source/toy/toy.ipynb").read_text()


def test_each_course_draws_its_own_secret_and_keeps_it(course, tmp_path):
    before = (course / "secret.txt").read_text()
    for root in (course, tmp_path / "50% of a #course?"):
        assert seqbook("init", root, "--assignment", "01_backprop").exit_code == 0
        assert (root / "gradebook.db").stat().st_size
    assert before == (course / "secret.txt").read_text() != (root / "secret.txt").read_text()


def test_init_leaves_someone_elses_folder_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    result = seqbook("init", tmp_path)
    assert (result.exit_code, os.listdir(tmp_path)) == (2, ["thesis.tex"])  # noqa: PTH208


def test_marks_reach_the_reports_and_survive_a_regrade(course, grade):
    grade({"a/toy.ipynb": WRONG})
    mark(course, "a", 2.5, "Good <a>so far</a>")
    assert seqbook("grade", "--course", course).exit_code == 0
    assert (grades(course)["a"]["status"], grades(course)["a"]["score"]) == ("graded", "8.5")
    grade({"a/toy.ipynb": toy()})
    assert grades(course)["a"]["score"] == "9.5"
    assert "Good &lt;a&gt;so far" in feedback(course, "a")


def test_only_a_resubmission_counts_and_the_old_work_and_marks_are_kept(course, grade):
    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    output = grade({"a/toy.ipynb": toy(totals="totals = len", why="No idea.")})
    assert "a, toy: was 10, now 6 before marking" in output
    row = grades(course)["a"]
    assert (row["status"], row["auto_score"], row["score"]) == ("needs-marking", "6", "")
    assert json.loads((course / "history/submitted/a/toy/toy-1.ipynb").read_text()) == toy()
    assert "Right" in (course / "history/outcomes/a/toy/toy-marks-1.json").read_text()


def test_a_damaged_resubmission_has_no_score_and_loses_no_marks(course, grade):
    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    grade({"a/toy.ipynb": b"{"})
    assert (grades(course)["a"]["status"], grades(course)["a"]["score"]) == ("unreadable", "")
    assert "the earlier work on toy stands" in grade({"a/toy.ipynb": blank()})
    grade({"a/toy.ipynb": toy()})
    assert grades(course)["a"]["score"] == "10"


@pytest.mark.parametrize(
    "stray",
    [
        {"a/toy.ipynb": blank()},
        {"a/toy.ipynb": with_cells(blank(), first=[text("Name: A")])},
        {"a/toy.ipynb": json.dumps(blank()).replace("(vector)", "(old_name)").encode()},
        {"a/Untitled.ipynb": {"cells": [code("def length(x):\n    return 0")]}},
        {"a/notes.txt": b"Hello"},
    ],
)
def test_a_blank_or_a_stray_file_never_replaces_real_work(course, grade, stray):
    grade({"a/toy.ipynb": toy()})
    assert "the earlier work on toy stands" in grade(stray | {"b/toy.ipynb": toy()})
    assert grades(course)["a"]["auto_score"] == "7"


def test_next_weeks_blank_in_a_handed_in_folder_is_not_collected(course, grade):
    output = grade({"a/toy/toy.ipynb": toy(), "a/next/01_backprop.ipynb": BLANK_BACKPROP})
    assert "untouched, and not being collected" in output
    assert grades(course, "01_backprop") == {}


def test_a_known_student_without_work_on_a_collected_assignment_is_missing(course, grade):
    grade({"a/01_backprop.ipynb": BLANK_BACKPROP})
    grade({"b/toy.ipynb": toy()})
    assert (grades(course)["a"]["status"], grades(course)["a"]["score"]) == ("missing", "")


def test_a_notebook_that_names_no_assignment_is_listed_until_it_is_placed(course, grade):
    files = {"a/Untitled.ipynb": {"cells": [code("x = 1")]}}
    assert "a/Untitled.ipynb: Its content matches no" in grade(files, exit_code=1)
    grade({"a/Untitled.ipynb": {"cells": [code(TOY.references["totals"])]}}, "--assignment", "toy")
    assert grades(course)["a"]["auto_score"] == "1"


def test_a_fault_of_ours_is_an_error_and_never_a_zero(course, grade):
    edit(course / "solutions/toy/assignment.py", "import math", "import math, os\nos.environ['_X']")
    with pytest.MonkeyPatch.context() as patch:
        # The students' processes do not inherit it, so only their set-up fails.
        patch.setenv("_X", "the instructor's own")
        assert "set-up cell raised KeyError" in grade({"a/toy.ipynb": toy()}, exit_code=1)
    assert (grades(course)["a"]["status"], grades(course)["a"]["auto_score"]) == ("error", "")
    assert "does not count against you" in feedback(course, "a")


def test_an_instructor_changes_points_and_adds_an_exercise_after_collecting(course, grade):
    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    folder = course / "solutions/toy"
    added = '# %% exercise="top" points=5\ndef top(x):\n    ### BEGIN SOLUTION\n    return max(x)\n'
    edit(folder / "assignment.py", "# %%\nHALF", f"{added}    ### END SOLUTION\n# %%\nHALF")
    edit(folder / "assignment.py", "points=4", "points=14")
    edit(folder / "checks.py", "CHECKS = {", 'CHECKS = {"top": Check([Probe("three", numbers)]),')
    assert "was 10, now 20" in seqbook("grade", "--course", course).output
    grade({"a/toy.ipynb": with_cells(toy(), last=[code("top = max")])})
    assert (grades(course)["a"]["score"], grades(course)["a"]["max_score"]) == ("25", "25")


def test_new_points_apply_to_work_that_is_already_graded(course, grade):
    grade({"a/toy.ipynb": toy()})
    for old, new in [("points=4", "points=0"), ("points=0", "points=14")]:
        edit(course / "solutions/toy/assignment.py", old, new)
        assert seqbook("grade", "--course", course).exit_code == 0
    assert (grades(course)["a"]["auto_score"], grades(course)["a"]["auto_max"]) == ("17", "17")


def test_rewording_the_assignment_keeps_the_marks(course, grade):
    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    edit(course / "solutions/toy/assignment.py", "Say in a sentence or two", "Explain")
    grade({"a/toy.ipynb": toy()})
    assert grades(course)["a"]["score"] == "10"


def test_a_marked_question_cannot_be_removed(course, grade):
    grade({"a/toy.ipynb": toy()})
    mark(course, "a", 3, "Right")
    edit(course / "solutions/toy/assignment.py", 'question="why"', 'question="how"')
    assert "has been marked by hand" in grade({"a/toy.ipynb": toy()}, exit_code=2)


def test_a_source_notebook_edited_by_hand_is_kept_before_it_is_replaced(course):
    edit(course / "source/toy/toy.ipynb", "A toy", "My own")
    edit(course / "solutions/toy/assignment.py", "A toy", "Another")
    assert "edited by hand" in seqbook("grade", "--course", course).output
    assert "My own" in (course / "history/source/toy/toy-1.ipynb").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("assignment.py", " points=2", "", "give the cell of length its points"),
        ("assignment.py", "math.sqrt(", "math.sqrt(-", "the reference solution raised ValueError"),
        ("assignment.py", "HALF = 0.5", "HALF = = 0.5", "SyntaxError"),
        ("checks.py", '"length"', '"size"', "names size, which is not an exercise"),
        ("checks.py", '[Probe("a vector", numbers)]', "[]", "any answer would pass"),
        ("checks.py", '"predict"', '"guess"', "probes.py has no function guess"),
        ("checks.py", "CHECKS = {", "CHECKS = {{", "SyntaxError"),
        ("mistakes.py", "end + 1", "end + 2", "must stand once"),
    ],
)
def test_an_authors_slip_gets_a_plain_message(course, file, old, new, words):
    edit(course / "solutions/toy" / file, old, new)
    result = seqbook("grade", "--course", course)
    assert result.exit_code == 2
    assert words in result.output


def test_two_runs_at_once_are_refused(course, grade):
    with Folder(course).locked():
        assert "Another seqbook command" in grade({"a/toy.ipynb": toy()}, exit_code=2)


def test_a_course_from_a_newer_release_is_refused(course, grade):
    edit(course / "seqbook.json", '"format": 2', '"format": 5')
    assert "newer seqbook" in grade({"a/toy.ipynb": toy()}, exit_code=2)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"toy/toy.ipynb": toy()}, "an assignment and not a student"),
        ({"all/a/toy.ipynb": toy(), "all/b/toy.ipynb": WRONG}, "would be one student"),
    ],
)
def test_a_folder_at_the_wrong_level_is_refused(course, grade, files, words):
    assert words in grade(files, exit_code=2)
    assert not (course / "grades.csv").exists()


def test_a_damaged_gradebook_gets_a_plain_message(course, grade):
    (course / "gradebook.db").write_text("not a database" * 100)
    assert "gradebook.db cannot be used" in grade({"a/toy.ipynb": toy()}, exit_code=2)


def test_a_mended_check_regrades_what_the_course_has_kept(course, grade):
    grade({"a/toy.ipynb": toy(), "b/toy.ipynb": toy(length="from math import hypot\n" + HYPOT)})
    mark(course, "b", 3, "Right")
    edit(course / "solutions/toy/checks.py", '"math.hypot"', '"math.dist"')
    output = seqbook("grade", "--course", course).output
    assert "Changed:\n  b, toy: was 8, now 10\n\n" in output
    assert "Right" in feedback(course, "b")


def test_a_changed_set_up_cell_overrules_the_copy_that_students_hold(course, grade):
    source = course / "solutions/toy/assignment.py"
    edit(source, "import check\n", "import check\n\nPOWER = 3\n")
    grade({"z/toy.ipynb": toy()})
    edit(source, "POWER = 3", "POWER = 2")
    answer = TOY.references["length"].replace("x**2", "x**POWER")
    grade({"a/toy.ipynb": with_cells(toy(length=answer), first=[code("POWER = 3")])})
    assert grades(course)["a"]["auto_score"] == "7"


def test_only_changed_work_is_run_again(course, grade):
    grade({"a/toy.ipynb": toy(), "b/toy.ipynb": toy()})
    output = grade({"a/toy.ipynb": toy(), "b/toy.ipynb": WRONG})
    assert "unchanged or unreadable: 1" in output
    assert [row["auto_score"] for row in grades(course).values()] == ["7", "6"]
    assert "2/2" in grade({"a/toy.ipynb": toy(), "b/toy.ipynb": WRONG}, "--again")
    (course / "secret.txt").write_text("another")
    assert "1/1" in grade({"a/toy.ipynb": toy()})


def test_withdrawn_work_leaves_the_grades_and_is_kept(course, grade):
    grade({"a/toy.ipynb": toy(), "fixed.ipynb": WRONG})
    mark(course, "fixed", 3, "Right")
    for exit_code in (0, 2):
        result = seqbook("withdraw", "fixed", "--assignment", "toy", "--course", course)
        assert result.exit_code == exit_code
    assert list(grades(course)) == ["a"]
    assert json.loads((course / "history/submitted/fixed/toy/toy-1.ipynb").read_text()) == WRONG
    assert "Right" in (course / "history/outcomes/fixed/toy/toy-marks-1.json").read_text()
