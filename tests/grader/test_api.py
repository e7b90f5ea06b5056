"""`grader.Course`, as docs/api.md shows it."""

import re
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest

from grader import Course
from grader.reports.spreadsheet import COLUMNS
from seqbook.errors import SeqbookError
from tests.classroom import FINAL, SLIP, TOY, grades, hand_in, mark, seqbook, toy
from tools import ROOT
from tools.sample_class import write_sample_class


def test_it_grades_reads_and_exports_without_printing(course, tmp_path, capfd):
    files = hand_in(
        tmp_path / "class", {"a/toy.ipynb": toy(), "b/toy.ipynb": SLIP, "c/toy.ipynb": b""}
    )
    opened = Course(str(course))
    assert opened.grade(str(files)).is_complete
    mark(course, "a", 2.5, "Nearly")
    assert [(g.student, g.status, g.auto_score, g.score) for g in opened.grades()] == [
        ("a", "graded", 7, 9.5),
        ("b", "graded", 6, 6),
        ("c", "unreadable", None, None),
    ]
    made = opened.export("csv", out=tmp_path / "out.csv")
    assert (made.files, len(made.exported), len(made.left_out)) == ([tmp_path / "out.csv"], 2, 1)
    assert list(grades(course)["a"]) == [c for c in COLUMNS if hasattr(opened.grades()[0], c)]
    assert capfd.readouterr() == ("", "")


def test_progress_goes_to_the_callback(course, tmp_path):
    seen = []
    files = hand_in(tmp_path / "class", {"a/toy.ipynb": FINAL, "b/toy.ipynb": SLIP})
    Course(course).grade(files, progress=seen.append)
    assert [(each.done, each.total) for each in seen] == [(0, 2), (1, 2), (2, 2)]


def test_an_interruption_keeps_what_was_graded(course, tmp_path):
    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    files = hand_in(tmp_path / "class", {f"{name}/toy.ipynb": FINAL for name in "abc"})
    with pytest.raises(KeyboardInterrupt):
        Course(course).grade(files, progress=interrupt)
    assert sorted(row["status"] for row in grades(course).values()) == ["error", "error", "graded"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda course: Course(course.parent), "is not a course"),
        (lambda course: Course(course).grade(course / "nowhere"), "does not exist"),
        (lambda course: Course(course).grade(roster=course / "nowhere"), "is not a file"),
        (lambda course: Course(course).export("excel"), "csv, term, canvas, moodle"),
        (lambda course: Course(course).export(), "Nothing has been graded"),
        (lambda course: Course.create(course, ["99"]), "no assignment 99"),
    ],
)
def test_it_raises_and_never_exits(course, call, words):
    with pytest.raises(SeqbookError, match=words):
        call(course)


def test_an_empty_course_with_an_assignment_of_ones_own_never_imports_pytorch(tmp_path):
    assert seqbook("init", tmp_path / "course", "--empty").exit_code == 0
    assert list((tmp_path / "course/solutions").iterdir()) == []
    shutil.copytree(TOY.folder, tmp_path / "course/solutions/toy")
    hand_in(
        tmp_path / "class",
        {
            "a/toy.ipynb": FINAL.replace(
                b"import math", b"import math, sys; assert 'torch' not in sys.modules"
            )
        },
    )
    code = """if True:
        import sys
        from grader import Course
        (grade,) = Course(sys.argv[1]).grade(sys.argv[2]).grades
        print(grade.score, grade.result.notes, "torch" in sys.modules)"""
    command = [sys.executable, "-c", code, tmp_path / "course", tmp_path / "class"]
    assert subprocess.check_output(command, text=True, cwd=ROOT) == "7.0 [] False\n"


@pytest.mark.kernel
def test_the_manuals_example_runs_in_a_notebook(tmp_path):
    write_sample_class(tmp_path / "sample")
    for path in tmp_path.glob("sample/*/01_backprop.ipynb"):
        hand_in(tmp_path / "submissions", {f"{path.parent.name}/work.ipynb": path.read_bytes()})
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, blocks)])
    nbclient.execute(notebook, cwd=str(tmp_path))
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.outputs)
    assert "all-correct needs-marking 17.0 None" in printed
    assert (tmp_path / "my-course/exports/01_backprop-csv.csv").is_file()
