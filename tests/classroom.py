"""Helpers for tests that hand in notebooks and grade them."""

import csv
import json
from pathlib import Path

import nbformat
from typer.testing import CliRunner

from grader.assignments.assignment import Assignment
from grader.course import Course
from grader.registration import open_with_nbgrader
from seqbook_cli.main import app
from tools.sample_class import solved

TOY = Assignment(Path(__file__).with_name("toy"))


def seqbook(*arguments):
    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


def toy(**answers):
    """The toy assignment as a plain dict, solved except where `answers` say otherwise."""
    return json.loads(json.dumps(solved(TOY, answers)))


def blank():
    return json.loads(json.dumps(TOY.release))


def code(source):
    return dict(nbformat.v4.new_code_cell(source))


def text(source):
    return dict(nbformat.v4.new_markdown_cell(source))


def cell(notebook, name):
    return next(cell for cell in notebook["cells"] if cell.get("id") == name)


def with_cells(notebook, first=(), last=()):
    return notebook | {"cells": [*first, *notebook["cells"], *last]}


def hand_in(folder, files):
    """`files` maps a path to a notebook or to raw bytes."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
    return folder


def grades(course, assignment="toy"):
    with (course / "grades.csv").open(encoding="utf-8", newline="") as table:
        return {r["student"]: r for r in csv.DictReader(table) if r["assignment"] == assignment}


def feedback(course, student, assignment="toy"):
    return (course / "feedback" / student / assignment / f"{assignment}.html").read_text("utf-8")


def mark(course, student, points, comment):
    with open_with_nbgrader(Course(course)) as gradebook:
        gradebook.find_grade("why", "toy", "toy", student).manual_score = points
        gradebook.find_comment("why", "toy", "toy", student).manual_comment = comment
        gradebook.db.commit()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
