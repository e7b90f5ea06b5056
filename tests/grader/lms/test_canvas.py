"""Canvas's groups, excuses and anonymous grading."""

import io
import zipfile

import nbformat
import pytest

from tests.classroom import FINAL, SLIP, exported, grades, mark, rows, table, toy
from tools.damage import as_bytes
from tools.lms_downloads import zipped

TEAMS = zipped({"team_1_501_9001_toy.ipynb": FINAL, "team_2_LATE_503_9003_toy.ipynb": SLIP})
WORDS = ["One", "Two", "Three", "Four"]


def gradebook(cells=("",) * 4, groups=None):
    lines = ["Student,ID,SIS User ID,Section,toy (7)" + ",Group" * bool(groups)]
    lines += [",,,,Manual Posting", "    Points Possible,,,,10.00"]
    for n, word in enumerate(WORDS):
        lines.append(
            f'"{word}, Student",{501 + n},u{n},A,{cells[n]}' + (f",{groups[n]}" if groups else "")
        )
    return "\n".join(lines)


def scores(lines):
    return {line["ID"]: [*line.values()][-1] for line in lines[1:]}


GROUPS = ["Team_1", "Team_1", "Team 2", "Team 2"]
OWN_IDS = "id,name,group\n" + "".join(
    f"u{n},Student {w},{GROUPS[n]}\n" for n, w in enumerate(WORDS)
)
CANVAS_IDS = "id,name,group\n" + "".join(
    f"{501 + n},Student {w},{GROUPS[n]}\n" for n, w in enumerate(WORDS)
)


@pytest.mark.parametrize(
    ("roster", "template"),
    [
        (gradebook(groups=GROUPS), None),
        (OWN_IDS, gradebook()),
        (CANVAS_IDS, None),
        (None, gradebook(groups=GROUPS)),
    ],
)
def test_a_group_column_credits_every_member(course, grade, tmp_path, roster, template):
    grade(TEAMS, *(["--roster", table(tmp_path, roster)] if roster else []))
    lines, _ = exported(
        course, "canvas", *(["--template", table(tmp_path, template)] if template else [])
    )
    assert scores(lines) == {"501": "7", "502": "7", "503": "6", "504": "6"}
    assert not roster or sorted(rows(course, "score")) == [("6",), ("6",), ("7",), ("7",)]


def test_without_that_column_the_instructor_is_told_what_is_needed(course, grade, tmp_path):
    assert 'column "group"' in grade(TEAMS, "--roster", table(tmp_path, gradebook()))
    lines, output = exported(course, "canvas")
    assert (scores(lines), 'column "group"' in output) == ({"501": "7", "503": "6"}, True)


def test_a_group_is_marked_once_and_its_later_upload_counts_under_any_member(
    course, grade, tmp_path
):
    grade(zipped({"team_1_501_9001_toy.ipynb": SLIP}), "--roster", table(tmp_path, OWN_IDS))
    grade(zipped({"team_1_502_9005_toy.ipynb": as_bytes(toy())}))
    mark(course, "502", 2, "Both of you")
    exported(course, "csv")
    assert rows(course, "student", "group", "score")[:2] == [
        ("u0", "Team_1", "9"),
        ("u1", "Team_1", "9"),
    ]


@pytest.mark.parametrize("word", ["EX", "ex"])
def test_an_excuse_stays(course, grade, tmp_path, word):
    grade(
        zipped({"onestudent_501_9001_toy.ipynb": FINAL, "threestudent_503_9003_toy.ipynb": FINAL})
    )
    lines, output = exported(
        course, "canvas", "--template", table(tmp_path, gradebook(["", "", word, ""]))
    )
    assert (scores(lines), "(503), toy: is excused" in output) == ({"501": "7"}, True)


def test_marks_given_anonymously_follow_the_work_to_its_student(course, grade):
    anonymous = zipped({"anon_aB3dE_9001_toy.ipynb": as_bytes(toy())})
    grade(anonymous)
    mark(course, "anon_aB3dE", 2, "Nearly")
    assert "download the submissions again" in exported(course, "canvas", exit_code=1)[1]
    for download in (zipped({"onestudent_501_9001_toy.ipynb": as_bytes(toy())}), anonymous):
        grade(download)
        assert (list(grades(course)), scores(exported(course, "canvas")[0])) == (
            ["501"],
            {"501": "9"},
        )


def test_feedback_opens_under_the_name_of_the_upload(course, grade):
    script = b"<script>alert(1)</script>"
    work = SLIP.replace(b"(numbers):", b"(numbers):  # " + script)
    grade(
        zipped({"a_501_9001_toy.ipynb": work, "b_502_9002_toy.zip": zipped({"toy.ipynb": FINAL})})
    )
    exported(course, "canvas")
    with zipfile.ZipFile(course / "exports/toy-canvas-feedback.zip") as pages:
        notebook = nbformat.reads(pages.read("a_501_9001_feedback-toy.ipynb").decode(), 4)
        assert zipfile.ZipFile(
            io.BytesIO(pages.read("b_502_9002_feedback-toy.zip"))
        ).namelist() == ["toy.html"]
    nbformat.validate(notebook)
    lines = "\n".join(cell.source for cell in notebook.cells).splitlines()
    assert any("stops one number early" in line for line in lines)
    assert [line[:4] for line in lines if "<script>" in line] == ["    "]
