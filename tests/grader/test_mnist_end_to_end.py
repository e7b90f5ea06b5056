"""The real MNIST assignment, through `seqbook grade` and through nbgrader's own commands."""

import shutil
import subprocess
import sys

import pytest

from grader.assignments.assignment import Assignment
from tests.classroom import feedback, grades, hand_in, nbgraders_gradebook, seqbook
from tools import ROOT
from tools.sample_class import solved, with_mistakes

pytestmark = pytest.mark.xdist_group("mnist")

NAME = "02_mnist"
MNIST = Assignment(ROOT / "solutions" / NAME)
POINTS = {
    cell.id.removeprefix("check-"): cell.metadata.nbgrader.points
    for cell in MNIST.release.cells
    if cell.id.startswith("check-")
}
FULL = sum(POINTS.values())
EXPECTED = {"solved": FULL, "untouched": 0, "transposed": FULL - POINTS["confusion_matrix"]}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mnist")
    notebooks = {
        "solved": solved(MNIST),
        "untouched": MNIST.release,
        "transposed": with_mistakes(MNIST, confusion_matrix="transposed"),
    }
    hand_in(folder / "class", {f"{name}/work.ipynb": nb for name, nb in notebooks.items()})
    assert seqbook("init", folder / "course", "--assignment", NAME).exit_code == 0
    assert seqbook("grade", folder / "class", "--course", folder / "course").exit_code == 0
    return folder / "course"


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def code_scores(course):
    with nbgraders_gradebook(course) as gradebook:
        return {s.student.id: s.code_score for s in gradebook.find_assignment(NAME).submissions}


def test_seqbook_grade(graded):
    assert {s: float(row["auto_score"]) for s, row in grades(graded, NAME).items()} == EXPECTED
    assert code_scores(graded) == EXPECTED
    assert "transposed" in feedback(graded, "transposed", NAME).partition("confusion_matrix")[2]


@pytest.mark.kernel
def test_stock_nbgrader_works_on_the_same_folder_and_agrees(graded, tmp_path):
    course = shutil.copytree(graded, tmp_path / "course")
    nbgrader(course, "generate_feedback", NAME, "--force", "--student", "transposed")
    assert "Score:" in feedback(course, "transposed", NAME)
    with nbgraders_gradebook(course) as gradebook:
        for student in EXPECTED:
            gradebook.remove_submission(NAME, student)
    nbgrader(course, "generate_assignment", NAME, "--force")
    nbgrader(course, "autograde", NAME, "--force")
    assert code_scores(course) == EXPECTED
