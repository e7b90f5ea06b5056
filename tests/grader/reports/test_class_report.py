"""A small generated class from download to report, and what counts as similar."""

import re

import pytest

from grader.assignments.assignment import Assignment
from grader.assignments.cells import graded_cells
from grader.listings import skeletons
from grader.reports.similarity import Comparison
from tests.classroom import TOY, blank, grades, seqbook, toy
from tools import ROOT, trial_class

BACKPROP = Assignment(ROOT / "solutions/01_backprop")
STUBS = {name: graded_cells(BACKPROP.release)[name].source for name in BACKPROP.references}
OTHER = {name: next(iter(found.values())) for name, found in BACKPROP.alternatives.items()}


def disguised(answers):
    renamed = {n: re.sub(r"\bgrad_(\w+)", r"d\1", code) for n, code in answers.items()}
    return {
        n: code.replace("    return", "    # Mine.\n\n    return") for n, code in renamed.items()
    }


def compared(answers):
    bare = {student: skeletons(written) for student, written in answers.items()}
    return Comparison(bare.items(), skeletons(BACKPROP.references), skeletons(STUBS))


def test_a_disguised_copy_of_the_solutions_is_found_and_other_answers_are_not():
    answers = {"copied": disguised(BACKPROP.references), "own": OTHER, "blank": STUBS}
    assert compared(answers).copies_of_solutions().keys() == {"copied"}


def test_shared_unusual_code_is_found_and_blanks_and_solutions_are_not():
    nearly = disguised(OTHER) | {min(OTHER): BACKPROP.references[min(OTHER)]}
    answers = {"a": OTHER, "b": disguised(OTHER), "c": nearly, "d": STUBS, "e": STUBS}
    answers |= {"f": BACKPROP.references, "g": BACKPROP.references}
    found = compared(answers).similar_answers()
    assert [likeness.students for likeness in found] == [["a", "b"], ["a", "b", "c"]]


def test_the_report_says_who_needs_attention_and_what_went_wrong(course, grade):
    wrong = toy(totals=TOY.mistaken("totals", "one_short"))
    files = {
        "a/toy.ipynb": wrong,
        "b/toy.ipynb": wrong,
        "<i>c/toy.ipynb": blank(),
        "d/toy.ipynb": b"{",
    }
    grade(files | {"d/notes.pdf": b"", "stray.pdf": b""}, exit_code=1)
    page = (course / "report.html").read_text()
    assert "<i>" not in page
    words = " ".join(re.sub(r"<[^>]+>", " ", page).split())
    for expected in [
        "1 graded, 2 needs-marking, 1 unreadable",
        "ask for the notebook again (1) d toy.ipynb is cut short",
        "Under 40% on the exercises (1) &lt;i&gt;c 0 of 7",
        "median 6 of 7, from 3 students",
        "totals 0 2 1 2 × ",
        "stops one number early",
        "stray.pdf: its name does not say whose it is",
        "d/notes.pdf",
    ]:
        assert expected in words
    assert grades(course)["a"]["auto_score"] == "6"


@pytest.mark.parametrize(("lms", "roster"), [("canvas", "gradebook"), ("moodle", "worksheet")])
def test_a_generated_class_gets_its_expected_scores(course, tmp_path, lms, roster):
    trial_class.write(tmp_path, BACKPROP, size=14)
    download, roster = tmp_path / f"{lms}.zip", tmp_path / f"{lms}-{roster}.csv"
    before = download.read_bytes()
    assert seqbook("grade", download, "--course", course, "--roster", roster).exit_code == 0
    assert trial_class.differences(tmp_path, course) == []
    assert download.read_bytes() == before
