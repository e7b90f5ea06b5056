"""One graded class, written for each LMS."""

import csv
import shutil
import zipfile
from dataclasses import replace

import pytest

from tests.classroom import blank, edit, mark, seqbook, toy
from tools.damage import as_bytes
from tools.lms_downloads import (
    Student,
    canvas_download,
    canvas_gradebook,
    moodle_download,
    moodle_worksheet,
)

pytestmark = pytest.mark.xdist_group("export")

# Marked, unmarked, a true zero, unreadable and absent.
STUDENTS = [
    Student(0, "Same Name", {"toy.ipynb": as_bytes(toy())}),
    Student(1, "Same Name", {"toy.ipynb": as_bytes(toy())}),
    Student(2, "=1+1", {"toy.ipynb": as_bytes(blank())}),
    Student(3, "Cut Short", {"toy.ipynb": b"{"}),
    Student(4, "Not Here", {}),
]


@pytest.fixture(scope="module")
def courses(toy_course_template, tmp_path_factory):
    made = {}
    for lms, download, marked in [
        ("canvas", canvas_download, "50000"),
        ("moodle", moodle_download, "Same Name_9000"),
    ]:
        folder = tmp_path_factory.mktemp(lms)
        made[lms] = shutil.copytree(toy_course_template, folder / "course")
        (folder / "class.zip").write_bytes(download(STUDENTS))
        assert seqbook("grade", folder / "class.zip", "--course", made[lms]).exit_code == 0
        mark(made[lms], marked, 2.5, "Nearly")
    return made


@pytest.fixture
def export(courses, tmp_path):
    def run(lms, kind, template=None, *options, exit_code=1):
        if template:
            (tmp_path / "template.csv").write_text(template)
            options = ("--template", tmp_path / "template.csv", *options)
        out = tmp_path / "out.csv"
        result = seqbook(
            "export", "--course", courses[lms], "--format", kind, "--out", out, *options
        )
        assert result.exit_code == exit_code, result.output
        lines = out.read_text("utf-8-sig").splitlines() if out.exists() else []
        return list(csv.reader(lines)), result.output

    return run


def test_plain_csv_has_each_exercise_and_no_false_zero(export):
    rows, _ = export("moodle", "csv")
    table = {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[1:]}
    shown = ("totals", "length", "fit", "why", "score")
    assert {student: [row[name] for name in shown] for student, row in table.items()} == {
        "Same Name_9000": ["1", "2", "4", "2.5", "9.5"],
        "Same Name_9001": ["1", "2", "4", "", ""],
        "'=1+1_9002": ["0"] * 5,
        "Cut Short_9003": [""] * 5,
    }


def test_canvas_by_its_ids(export, tmp_path):
    rows, output = export("canvas", "canvas")
    assert rows == [
        ["Student", "ID", "Section", "toy"],
        ["Points Possible", "", "", "10"],
        ["namesame", "50000", "", "9.5"],
        ["11", "50002", "", "0"],
    ]
    assert "(50001), toy: needs-marking" in output
    assert "(50003), toy: unreadable" in output
    with zipfile.ZipFile(tmp_path / "toy-canvas-feedback.zip") as pages:
        assert len(pages.namelist()) == 2
        assert b"Nearly" in pages.read("namesame_50000_7000000_feedback-toy.ipynb")


def test_an_export_without_feedback_leaves_none_from_an_earlier_one(export, tmp_path):
    export("canvas", "canvas")
    assert (tmp_path / "toy-canvas-feedback.zip").exists()
    export("moodle", "canvas")
    assert not (tmp_path / "toy-canvas-feedback.zip").exists()


def test_canvas_into_its_own_gradebook_touches_one_column(export):
    rows, output = export("canvas", "canvas", canvas_gradebook(STUDENTS, "Week 1: Toy", 20))
    assert [[row[0], row[1], *row[5:]] for row in rows] == [
        ["Student", "ID", "Week 1: Toy (72)"],
        ["Points Possible", "", "20"],
        ["Name, Same", "50000", "19"],
        ["'=1+1", "50002", "0"],
    ]
    assert "scaled to the LMS's 20" in output


def test_a_canvas_column_by_title(export):
    sheet = canvas_gradebook(STUDENTS[1:], "Homework", 10)
    assert (
        "Quiz (71); Homework (72)"
        in export("canvas", "canvas", sheet, "--column", "x", exit_code=2)[1]
    )
    for title in ("Homework", "toy2"):
        other = sheet.replace("Homework", title)
        assert "Say with --column" in export("canvas", "canvas", other, exit_code=2)[1]
    rows, output = export("canvas", "canvas", sheet, "--column", "homework")
    assert (rows[0][-1], len(rows)) == ("Homework (72)", 3)
    assert "(50000), toy: not in template.csv" in output


def test_moodles_worksheet(export):
    rows, _ = export("moodle", "moodle", moodle_worksheet(STUDENTS))
    assert [(row[0], row[1], row[4], row[8]) for row in rows] == [
        ("Identifier", "Full name", "Grade", "Last modified (grade)"),
        ("Participant 9000", "Same Name", "95", "-"),
        ("Participant 9002", "'=1+1", "0", "-"),
    ]


def test_a_translated_worksheet_saved_with_semicolons(export):
    sheet = "ID;Vollständiger Name;E-Mail;Status;Bewertung;Bestwertung;Änderbar;Geändert\n"
    sheet += "".join(
        f"Teilnehmer/in{s.participant};{s.name};{s.email};Ja;;5,00;Ja;-\n" for s in STUDENTS
    )
    rows, _ = export("moodle", "moodle", sheet)
    assert [(row[0][-4:], row[4]) for row in rows[1:]] == [("9000", "4,75"), ("9002", "0")]


def test_canvas_with_names_in_two_columns(export):
    sheet = "LastName,FirstName,ID,Section,toy (5)\nPoints Possible,,,,10\nName,Same,50000,A,3"
    assert export("canvas", "canvas", sheet)[0][2] == ["Name", "Same", "50000", "A", "9.5"]


def test_a_worksheet_that_shows_newer_work_holds_those_scores_back(course, grade, tmp_path):
    students = [replace(STUDENTS[2], number=n, name=f"S {n}") for n in range(3)]
    (sheet := tmp_path / "sheet.csv").write_text(moodle_worksheet(students))
    grade(moodle_download(students[:2]), "--times", sheet)
    sheet.write_text(moodle_worksheet([replace(students[0], late=True), *students[1:]]))
    result = seqbook("export", "--course", course, "--format", "moodle", "--template", sheet)
    assert (result.exit_code, "Wrote 1 scores" in result.output) == (1, True)
    assert "S 0_9000, toy: has handed in again" in result.output
    assert "S 2, line 4: has handed in work that is not here" in result.output


def test_outdated_scores_and_impossible_marks_are_not_exported(course, grade):
    grade({"a/toy.ipynb": toy(), "b/toy.ipynb": toy()})
    mark(course, "a", 30, "A slip")
    mark(course, "b", 3, "Right")
    assert "Wrote 1 scores" in seqbook("export", "--course", course).output
    assert "why has the mark 30 out of 3" in (course / "report.html").read_text()
    edit(course / "solutions/toy/assignment.py", "x**2", "x**4")
    assert "Wrote 0 scores" in seqbook("export", "--course", course).output
    assert "b, toy: was 10, now 8" in seqbook("grade", "--course", course).output


@pytest.mark.parametrize(
    ("kind", "template", "words"),
    [
        ("moodle", None, "give it as --template"),
        ("moodle", "id,name\n1,A", "not a Moodle grading worksheet"),
        (
            "moodle",
            moodle_worksheet([replace(STUDENTS[0], number=77)]),
            "another Moodle assignment",
        ),
        ("canvas", moodle_worksheet(STUDENTS), "not a Canvas gradebook"),
    ],
)
def test_the_wrong_template_writes_nothing(export, kind, template, words):
    rows, output = export("moodle", kind, template, exit_code=2)
    assert (rows, words in output) == ([], True)


def test_the_template_is_never_overwritten(courses, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text(moodle_worksheet(STUDENTS))
    options = ["--format", "moodle", "--template", sheet, "--out", sheet]
    assert seqbook("export", "--course", courses["moodle"], *options).exit_code == 2
    assert "Not Here" in sheet.read_text()
