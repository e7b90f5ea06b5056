"""Generated classes in which no two students have the same answer cell."""

import csv
import json
import random
from pathlib import Path

from grader.assignments.assignment import Assignment
from seqbook.files import write_atomically
from tools import ROOT
from tools.sample_class import solved
from tools.trial_class import mixed_answers

BACKPROP = Assignment(ROOT / "solutions" / "01_backprop")


def write_class(folder: Path, size: int) -> dict[str, float]:
    """Right answers, known mistakes and blanks, in nbgrader's layout. Returns the scores."""
    rng, scores = random.Random(0), {}
    for number in range(size):
        answers, scores[f"s{number:05}"] = mixed_answers(BACKPROP, rng)
        write_work(folder, f"s{number:05}", BACKPROP, answers)
    return scores


def write_work(folder: Path, student: str, assignment: Assignment, answers: dict[str, str]) -> None:
    own = {name: f"{code}\n# By {student}" for name, code in answers.items()}
    path = folder / student / assignment.name / f"{assignment.name}.ipynb"
    write_atomically(path, json.dumps(solved(assignment, own), indent=1))


def scores_in(course: Path) -> dict[str, float]:
    """Of the students who have a score and a feedback page."""
    rows = csv.DictReader((course / "grades.csv").read_text("utf-8").splitlines())
    return {
        row["student"]: float(row["auto_score"])
        for row in rows
        if row["auto_score"] and has_feedback(course, row["student"])
    }


def has_feedback(course: Path, student: str) -> bool:
    return any((course / "feedback" / student).glob("*/*.html"))
