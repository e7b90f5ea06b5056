"""What a marker's numbers do to the score and to the page."""

import re

import pytest

from tests.classroom import FINAL, SLIP, blank, edit, feedback, nbgraders_gradebook, rows, seqbook


def overrule(course, cell, **values):
    with nbgraders_gradebook(course) as gradebook:
        for name, value in values.items():
            setattr(gradebook.find_grade(cell, "toy", "toy", "a"), name, value)
        gradebook.db.commit()
    return seqbook("grade", "--course", course).output


@pytest.mark.parametrize(("work", "points", "style"), [(SLIP, 1, "passed"), (FINAL, 0, "failed")])
def test_an_overruled_verdict_does_not_contradict_the_score(course, grade, work, points, style):
    grade({"a/toy.ipynb": work})
    overrule(course, "check-totals", manual_score=points)
    section = re.search(r"<section.*?</section>", feedback(course, "a"), re.DOTALL)[0]
    shown, _, folded = section.partition("<details>")
    assert f'class="{style}"' in shown
    assert f"gave it {points}, in place of the automatic {1 - points}" in shown
    assert not re.search("Passed|stops one number early", shown)
    assert "no longer counts" in folded


def test_extra_credit_has_a_bound_that_the_instructor_sets(course, grade):
    grade({"a/toy.ipynb": FINAL})
    overrule(course, "why", extra_credit=2)
    assert rows(course, "score") == [("9",)]
    assert "allows 2.5" in overrule(course, "why", extra_credit=30)
    assert rows(course, "status", "score") == [("needs-marking", "")]
    (course / "deadlines.toml").write_text("most_extra_percent = 300")
    seqbook("grade", "--course", course)
    assert rows(course, "score") == [("37",)]


def test_mending_a_typo_changes_the_page_and_runs_nothing(course, grade):
    grade({"a/toy.ipynb": SLIP})
    edit(course / "solutions/toy/mistakes.py", "one number early", "one number too soon")
    edit(course / "solutions/toy/checks.py", "three numbers", "three integers")
    edit(course / "solutions/toy/assignment.py", "A toy", "A small")
    assert "Grading" not in grade({"a/toy.ipynb": SLIP})
    assert all(new in feedback(course, "a") for new in ("too soon", "three integers", "A small"))


def test_a_question_that_was_reworded_after_release_is_still_blank(course, grade):
    edit(
        course / "solutions/toy/assignment.py",
        "Say in a sentence or two why the length of a vector is never negative",
        "Can a norm be below 0",
    )
    grade({"a/toy.ipynb": FINAL, "b/toy.ipynb": blank()})
    assert rows(course, "status", "score") == [("graded", "7"), ("graded", "0")]
