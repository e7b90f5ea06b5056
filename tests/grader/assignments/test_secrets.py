"""An exercise keeps its expected answer from the learner's check."""

import json
import shutil

import pytest

from grader.assignments.assignment import Assignment
from seqbook.checks import check
from seqbook.errors import SeqbookError
from tests.classroom import code, edit, feedback, grades, hand_in, seqbook, with_cells
from tools.sample_class import solved

FILES = {
    "assignment.py": b"""\
# %% [markdown]
# # Quiz

# %% tags=["setup"]
import random

from seqbook.checks import check

random.seed(5)


# %% exercise="scale" points=1
def scale(x):
    ### BEGIN SOLUTION
    return [x, x * 73019]
    ### END SOLUTION


# %% exercise="total" points=2
### BEGIN SOLUTION
total = 86421
### END SOLUTION

# %% exercise="draw" points=4
### BEGIN SOLUTION
draw = random.random()
### END SOLUTION
""",
    "checks.py": b"""\
from grader.authoring import Check, Probe, Variable

CHECKS = {
    "scale": Check([Probe("one", lambda random: {"x": 1})], secret=True),
    "total": Variable(secret=True),
    "draw": Variable(),
}
""",
    "mistakes.py": b"""\
from grader.authoring import Mistake

MISTAKES = {"total": [Mistake("low", "Count the last row too.", {"86421": "86420"})]}
""",
}


@pytest.fixture
def quiz(course):
    assignment = Assignment(hand_in(course / "solutions/quiz", FILES))
    assert seqbook("grade", "--course", course).exit_code == 0
    return assignment


def answered(quiz, **answers):
    return json.loads(json.dumps(solved(quiz, answers)))


def handed_out(course):
    """The learner's wheel too, and all that nbgrader would copy from `source/`."""
    paths = [*course.glob("release/**/*.*"), *course.glob("source/quiz/*.json")]
    return {path: path.read_bytes() for path in paths}


def test_what_is_handed_out_is_the_same_whatever_the_answer(course, quiz):
    before = handed_out(course)
    edit(quiz.folder / "assignment.py", "86421", "0.5")
    edit(quiz.folder / "assignment.py", "73019", "2")
    (quiz.folder / "mistakes.py").unlink()
    assert "Released quiz" in seqbook("grade", "--course", course).output
    assert handed_out(course) == before


@pytest.mark.kernel
def test_a_learner_is_told_only_of_the_form(course, quiz, tmp_path):
    mine = shutil.copytree(course / "release/quiz", tmp_path / "mine")
    hand_in(mine, {"quiz.ipynb": answered(quiz, total="total = 1", scale="scale = lambda x: [x]")})
    said = " ".join(seqbook("check", mine).output.split())
    assert "? total: It has the right form" in said
    assert "should be a list of 2 items, but it is a list of 1 item" in said
    assert "✓ draw" in said  # the checks above it left the generator alone
    assert "1 of 3 exercises pass: 4 of 7 points. Secret until graded: scale, total" in said


@pytest.mark.kernel
def test_the_grader_knows_the_answer_and_takes_one_guess(course, quiz, grade):
    guesses = [code(f"total = {n}\ncheck('quiz', 'total')") for n in (86421, 86422)]
    (course / "answers/quiz.checks.json").unlink()
    grade(
        {
            "ann/quiz.ipynb": with_cells(answered(quiz), last=[code("total = 'reused'")]),
            "bob/quiz.ipynb": answered(
                quiz, total="total = 86420", scale="scale = lambda x: [1, 2]"
            ),
            "cy/quiz.ipynb": with_cells(answered(quiz, total="total = 1"), last=guesses),
        }
    )
    assert [row["auto_score"] for row in grades(course, "quiz").values()] == ["7", "4", "5"]
    page = feedback(course, "bob", "quiz")
    assert "Count the last row too." in page
    assert "The expected answer is kept secret" in page
    assert "86421" not in page
    assert "73019" not in page


def test_a_right_form_earns_nothing_from_nbgrader_outside_the_course(
    course, quiz, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(course / "release/quiz", tmp_path / "elsewhere"))
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(SeqbookError, match="Its answer is secret"):
        exec("check('quiz', 'total')", {"check": check, "total": 1})


def test_an_answer_that_differs_from_run_to_run_is_refused(quiz):
    edit(quiz.folder / "assignment.py", "random.seed(5)", "")
    assert "quiz/draw: the reference solution gives another" in seqbook("try", quiz.folder).output
