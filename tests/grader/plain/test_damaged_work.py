"""Notebooks that nbgrader refuses or scores 0, and work that goes after the hidden tests."""

import shutil

import pytest

from grader import Course
from tests.nbgrader_courses import (
    DESCRIBE,
    ONLY_FOR_THREE,
    answered,
    given,
    lab_work,
    write,
)


def named(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def without_metadata(cells):
    return [cell | {"metadata": {}} for cell in cells]


def without_read_only(cells):
    return [c for c in cells if not c["metadata"].get("nbgrader", {}).get("locked")]


def changed(name, **parts):
    return lambda cells: [cell | parts if named(cell) == name else cell for cell in cells]


def in_new_cells(cells):
    def moved(cell):
        is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
        return given(cell["source"], cell["cell_type"]) if is_answer else cell

    return [moved(cell) for cell in cells]


def answer_moved(to):
    def moved(cells):
        place, cell = next((n, c) for n, c in enumerate(cells) if named(c) == "summary")
        cells[place] = cell | {"source": "YOUR ANSWER HERE"}
        cells.insert(place if to == "above" else 0, given(cell["source"], "markdown"))
        return cells

    return moved


DAMAGE = {
    "answer_above": answer_moved("above"),
    "answer_at_top": answer_moved("top"),
    "no_metadata": without_metadata,
    "tests_deleted": without_read_only,
    "both": lambda cells: without_metadata(without_read_only(cells)),
    "all_twice": lambda cells: [each for cell in cells for each in (cell, cell)],
    "new_cells": in_new_cells,
    "tests_first": lambda cells: sorted(cells, key=lambda c: named(c) != "mean_works"),
    "setup_edited": changed("load", source="raise SystemExit"),
    "answer_as_text": changed("mean", cell_type="markdown"),
    "test_as_raw": changed("mean_works", cell_type="raw"),
    "prose_as_code": changed("summary", cell_type="code"),
    "crash_above": lambda cells: [given("import os\nos._exit(1)"), *cells],
}

SPY = """
import inspect, linecache, os
def mean(values):
    seen = "".join(In) + str(values) + str(linecache.cache) + str(os.listdir())
    if "79" + "19" in seen:
        raise type("E" + str(values[0]), (Exception,), {})(seen[seen.find("79" + "19"):])
    return sum(values) / len(values)
"""


@pytest.fixture(scope="module")
def graded_class(lab_template, tmp_path_factory):
    files = {}
    for student, damage in DAMAGE.items():
        work = answered(DESCRIBE, summary="Outliers pull the mean.")
        work["cells"] = damage(work["cells"])
        files |= lab_work(student) | {f"submitted/{student}/lab/describe.ipynb": work}
    cheat = answered(DESCRIBE, mean="def mean(values):\n    return 0")
    cheat["cells"] = changed("mean_works", source="pass")(cheat["cells"])
    files |= lab_work("cheat") | {"submitted/cheat/lab/describe.ipynb": cheat}
    files |= lab_work("spy", mean=SPY) | lab_work("hidden", mean=ONLY_FOR_THREE)
    files |= lab_work("visible", mean="def mean(values):\n    return values.sum()")
    files |= lab_work(
        "greedy",
        median="def median(values):\n    return type('Five', (), {'__eq__': lambda *_: 5})()",
    )
    files |= lab_work("cut") | {"submitted/cut/lab/spread.ipynb": '{"cells": ['}
    files |= lab_work("merged")
    second = files.pop("submitted/merged/lab/spread.ipynb")
    files["submitted/merged/lab/describe.ipynb"]["cells"] += second["cells"]
    files |= lab_work("renamed")
    files["submitted/renamed/lab/Copy of part 2.ipynb"] = files.pop(
        "submitted/renamed/lab/spread.ipynb"
    )
    files |= lab_work(
        "blank", **dict.fromkeys(["mean", "median", "summary", "spread", "distances"])
    )
    course = write(
        shutil.copytree(lab_template, tmp_path_factory.mktemp("damaged") / "course"), files
    )
    return course, {grade.student: grade for grade in Course(course).grade().grades}


pytestmark = pytest.mark.xdist_group("plain damage")


@pytest.mark.parametrize("student", DAMAGE)
def test_damage_costs_nothing(graded_class, student):
    grade = graded_class[1][student]
    assert grade.auto_score == grade.auto_max == 6.5
    assert grade.result.written["describe/summary"].startswith("Outliers pull the mean.")


@pytest.mark.parametrize("student", ["renamed", "merged"])
def test_a_notebook_is_known_by_its_cells(graded_class, student):
    assert graded_class[1][student].auto_score == 6.5


def test_an_edited_test_is_put_back(graded_class):
    assert graded_class[1]["cheat"].points["describe/mean_works"].score == 0


def test_feedback_shows_what_failed_but_no_hidden_test(graded_class):
    course, grades = graded_class
    for page in course.glob("feedback/*/lab/*.html"):
        assert not any(
            secret in page.read_text() for secret in ("7919", "SECRET", "names outliers")
        )
    pages = {s: (course / "feedback" / s / "lab/describe.html").read_text() for s in grades}
    assert grades["spy"].points["describe/mean_works"].score == 0
    assert "It failed a hidden test" in pages["hidden"]
    assert "has no attribute" in pages["visible"]
    assert "It failed a hidden test" not in pages["visible"].partition("spread/summary")[0]


def test_a_score_that_cannot_be_worked_out_is_left_to_a_marker(graded_class):
    cut, greedy = graded_class[1]["cut"], graded_class[1]["greedy"]
    assert (cut.auto_score, cut.score, cut.points["describe/mean_works"].score) == (None, None, 2)
    assert "spread.ipynb is cut short" in cut.problem
    assert greedy.points["describe/median_cases"].score is None
    assert "gives it 15 points, but is worth 3" in greedy.problem


def test_blank_answers_get_0_unseen_but_a_task_waits(graded_class):
    blank = graded_class[1]["blank"]
    assert {name for name, each in blank.points.items() if each.score != 0} == {"spread/reflect"}
    assert blank.result.answers["describe/mean_works"].verdict.status == "not-started"
