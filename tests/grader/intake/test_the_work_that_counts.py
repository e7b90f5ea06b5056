"""Which of a student's files count, from a download to the grades."""

import os
import shutil

import pytest

from tests.classroom import (
    FINAL,
    RULES,
    SLIP,
    TOY,
    blank,
    code,
    exported,
    feedback,
    grades,
    hand_in,
    mark,
    rows,
    seqbook,
    text,
    toy,
)
from tools.damage import as_bytes
from tools.lms_downloads import zipped

IMPORTED = toy(totals="from helpers import totals", why="YOUR ANSWER HERE")
HELPERS = TOY.references["totals"].encode()


def test_of_a_draft_and_a_final_version_the_better_counts(course, grade):
    draft = toy(**{name: f"def {name}(*arguments):\n    return None" for name in TOY.references})
    final = toy(totals=blank()["cells"][3]["source"], why="YOUR ANSWER HERE")
    output = grade({"a/final.ipynb": final, "a/zz-draft.ipynb": draft})
    assert "final.ipynb was taken instead, since it scores higher" in output
    # Only the draft has the written answer, so a marker must look.
    assert rows(course, "file", "auto_score", "status") == [("final.ipynb", "6", "needs-marking")]


def test_another_courses_notebook_gets_no_score_and_an_untouched_one_gets_0(course, grade):
    stats = as_bytes({"cells": [code("def mean(x):\n    return sum(x) / len(x)")]})
    files = {
        "a_1_11_stats.ipynb": stats,
        "b_2_12_toy.ipynb": stats,
        "c_3_13_x.ipynb": as_bytes(blank()),
    }
    assert "stats.ipynb is not toy" in grade(zipped(files | {"d_4_14_toy.ipynb": FINAL}))
    assert rows(course, "score") == [("",), ("",), ("0",), ("7",)]


@pytest.mark.parametrize(
    "files",
    [
        {"a/toy.ipynb": IMPORTED, "a/helpers.py": HELPERS},
        zipped({"a/w.zip": zipped({"hw/toy.ipynb": as_bytes(IMPORTED), "hw/helpers.py": HELPERS})}),
        zipped({"a_1_11_toy-1.ipynb": as_bytes(IMPORTED), "a_1_12_helpers-1.py": HELPERS}),
        zipped(
            {
                "a_1_11_toy.ipynb": as_bytes(IMPORTED),
                "a_1_12_code.zip": zipped({"helpers.py": HELPERS}),
            }
        ),
        zipped(
            {
                "A_1_assignsubmission_file_toy.ipynb": as_bytes(IMPORTED),
                "A_1_assignsubmission_file_helpers.py": HELPERS,
            }
        ),
    ],
)
def test_a_file_beside_the_notebook_is_kept_with_it(course, grade, files):
    grade(files)
    assert seqbook("grade", "--course", course, "--again").exit_code == 0
    assert rows(course, "score") == [("7",)]


def test_a_change_to_that_file_alone_is_new_work(course, grade):
    for helpers, score in [(HELPERS.replace(b"end + 1", b"end"), "6"), (HELPERS, "7")]:
        grade({"a/toy.ipynb": IMPORTED, "a/helpers.py": helpers})
        assert rows(course, "score") == [(score,)]
    assert (course / "history/submitted/a/toy/helpers-1.py").is_file()


def test_names_that_no_folder_could_hold_cost_nothing(course, grade):
    odd = {"a/data": b"1", "a/data/x.csv": b"2", f"a/{'x' * 300}.py": b"", "a/toy.ipynb": FINAL}
    grade(zipped(odd | {"b/toy.ipynb": FINAL}))
    assert rows(course, "score") == [("7",), ("7",)]


@pytest.mark.parametrize("name", ["answer.pdf", "scan.JPG", "../written/Antwort.docx"])
def test_a_blank_answer_with_a_document_beside_it_goes_to_a_marker(course, grade, name):
    grade({"a/hw/toy.ipynb": FINAL, os.path.normpath(f"a/hw/{name}"): b"Squares."})
    assert rows(course, "status", "score") == [("needs-marking", "")]
    kept = f"submitted/a/toy/{name.rpartition('/')[2]}"
    assert kept in (course / "autograded/a/toy/toy.ipynb").read_text()
    assert (course / kept).read_bytes() == b"Squares."
    assert "Not answered" not in feedback(course, "a")


@pytest.mark.parametrize(
    "beside",
    [{"a/written.ipynb": {"cells": [text("Squares.")]}}, {"a/q4.py": b"# It is a sum of squares."}],
)
def test_so_does_one_with_another_notebook_or_a_script_of_comments(course, grade, beside):
    grade({"a/toy.ipynb": FINAL} | beside)
    assert rows(course, "status", "auto_score") == [("needs-marking", "7")]


@pytest.mark.parametrize("pack", [dict, zipped])
def test_hidden_files_that_the_notebook_names_go_with_it(course, grade, pack):
    reads = 'assert open(".env").read() + open(".cache/b").read() == "ab"\n    '
    work = toy(
        fit=TOY.references["fit"].replace("slope =", f"{reads}slope ="), why="YOUR ANSWER HERE"
    )
    hidden = {
        "a/.env": b"a",
        "a/.cache/b": b"b",
        "a/.key": b"c",
        "a/.old/toy.ipynb": SLIP,
        ".top": b"",
    }
    assert "Passed over" not in grade(pack({"a/toy.ipynb": as_bytes(work)} | hidden))
    assert rows(course, "score") == [("7",)]
    assert not (course / "submitted/a/toy/.key").exists()


def with_picture(data):
    notebook = toy(why="![sketch](attachment:sketch.png)")
    notebook["cells"][-1]["attachments"] = {"sketch.png": {"image/png": data}}
    return {"a/toy.ipynb": notebook}


@pytest.mark.parametrize(
    ("first", "second", "score"),
    [
        (
            {"a/toy.ipynb": toy(why="Squares,so.")},
            {"a/toy.ipynb": toy(why="Squares, so. \n")},
            "10",
        ),
        (with_picture("AAAA"), with_picture("BBBB"), ""),
        (
            with_picture("AAAA"),
            {"a/toy.ipynb": with_picture("AAAA")["a/toy.ipynb"] | {"x": 1}},
            "10",
        ),
        ({"a/toy.ipynb": FINAL, "a/a.pdf": b"1"}, {"a/toy.ipynb": FINAL, "a/a.pdf": b"2"}, ""),
    ],
)
def test_a_mark_stays_for_as_long_as_the_answer_does(course, grade, first, second, score):
    grade(first)
    mark(course, "a", 3, "Right")
    grade(second)
    assert rows(course, "score") == [(score,)]


def test_brightspaces_last_attempt_counts_with_its_time(course, grade):
    (course / "deadlines.toml").write_text(RULES)
    folder = "Week 1/{}-77 - Student {} - Jan {}/toy.ipynb".format
    files = {
        folder(1001, "One", "14, 2026 905 AM"): SLIP,
        folder(1001, "One", "17, 2026 1022 PM"): FINAL,
    }
    grade(
        zipped(files | {folder(1002, "Two", "15, 2026 1205 AM"): FINAL, "Week 1/index.html": b""})
    )
    assert rows(course, "student", "name", "score") == [
        ("1001", "Student One", "4"),
        ("1002", "Student Two", "7"),
    ]


def test_a_file_that_comes_late_makes_the_work_late(course, grade):
    (course / "deadlines.toml").write_text(RULES)
    name = "HW_a_attempt_2026-01-{}-10-00-00_{}".format
    grade(zipped({name(15, "toy.ipynb"): as_bytes(IMPORTED), name(16, "helpers.py"): HELPERS}))
    assert rows(course, "auto_score", "days_late") == [("7", "1")]


def test_a_folder_with_older_files_does_not_replace_work_unasked(course, grade, tmp_path):
    grade({"a/toy.ipynb": SLIP})
    os.utime(hand_in(tmp_path / "old", {"a/toy.ipynb": FINAL}) / "a/toy.ipynb", (10**9, 10**9))
    result = seqbook("grade", tmp_path / "old", "--course", course)
    assert (result.exit_code, "earlier date" in result.output, rows(course, "score")) == (
        1,
        True,
        [("6",)],
    )


def test_a_students_own_timestamp_file_is_not_believed(course, grade):
    (course / "deadlines.toml").write_text(RULES)
    forged = {"toy/toy.ipynb": FINAL, "toy/timestamp.txt": b"2026-01-14 10:00:00 UTC"}
    grade(zipped({"a_LATE_1_11_w.zip": zipped(forged)}))
    assert seqbook("grade", "--course", course).exit_code == 0
    assert rows(course, "status") == [("needs-time",)]


def test_work_that_changes_in_submitted_is_noticed(course, grade):
    grade({"a/toy.ipynb": SLIP})
    hand_in(course / "submitted", {"a/toy/toy.ipynb": FINAL, "b/toy/toy.ipynb": SLIP})
    assert "Run seqbook grade" in exported(course, "csv", exit_code=1)[1]
    assert rows(course, "score") == [("",), ("",)]
    assert "a, toy: was 6, now 7" in seqbook("grade", "--course", course).output
    assert rows(course, "score") == [("7",), ("6",)]


def test_a_copy_of_the_course_runs_nothing_again(course, grade, tmp_path):
    grade({"a/hw/toy.ipynb": IMPORTED, "a/helpers.py": HELPERS})
    copy = shutil.copytree(course, tmp_path / "copy", copy_function=shutil.copy)
    assert "Grading" not in seqbook("grade", "--course", copy).output
    assert grades(copy) == grades(course)
