"""A course that nbgrader has kept: nothing of it is lost, and our other commands work in it."""

import base64
import csv
from datetime import timedelta

import pytest

from grader import Course
from seqbook.errors import SeqbookError
from tests.classroom import edit, seqbook
from tests.grader.marking.serving import Marker, marking
from tests.nbgrader_courses import (
    CONFIG,
    DESCRIBE,
    LAB,
    ONLY_FOR_THREE,
    SPREAD,
    UNSORTED,
    answered,
    gradebook_of,
    graded,
    lab_work,
    nbgrader,
    notebook,
    prose,
    solution,
    write,
)

LATE = "2026-03-03 09:00:00.000000 UTC"
PLOT = base64.b64encode(b"\x89PNG, as far as it matters").decode()
IN_R = notebook(graded("t", 1, "stopifnot(TRUE)")) | {
    "metadata": {"kernelspec": {"name": "ir", "display_name": "R", "language": "R"}}
}


def by_student(course, **options):
    return {grade.student: grade for grade in Course(course).grade(**options).grades}


@pytest.mark.kernel
def test_a_term_that_nbgrader_began(tmp_path):
    config = CONFIG + 'c.LateSubmissionPlugin.penalty_method = "zero"\n'
    files = LAB | {"nbgrader_config.py": config} | lab_work("ada", mean=ONLY_FOR_THREE)
    course = write(tmp_path / "course", files | lab_work("bo", LATE))
    nbgrader(course, "generate_assignment", "lab")
    with gradebook_of(course) as gradebook:
        gradebook.update_or_create_assignment("lab", duedate="2026-03-02 09:00:00 UTC")
        for student in ("ada", "bo", "cy", "di"):
            gradebook.add_student(student, first_name=student.title(), last_name="Sample")
        for student in ("cy", "di"):
            gradebook.add_submission("lab", student).extension = timedelta(days=2)
        gradebook.db.commit()
    nbgrader(course, "autograde", "lab", "--Execute.shutdown_kernel=immediate")
    with gradebook_of(course) as gradebook:
        marks = {"summary": ("describe", 1.5), "distances": ("spread", 1), "reflect": ("spread", 1)}
        for cell, (part, points) in marks.items():
            gradebook.find_grade(cell, part, "lab", "ada").manual_score = points
        gradebook.find_grade("check-empty", "describe", "lab", "ada").manual_score = 0.25
        gradebook.find_comment("mean", "describe", "lab", "ada").manual_comment = "Why 3?"
        gradebook.find_submission_notebook("describe", "lab", "ada").flagged = True
        gradebook.db.commit()
        total = gradebook.find_submission("lab", "ada").score
    theirs = {"grades.csv": "their export", "feedback/ada/lab/describe.html": "their page"}
    write(course, theirs | lab_work("cy", LATE))
    before = {path: path.read_bytes() for path in course.rglob("*") if path.is_file()}

    summary = Course(course).grade()
    grades = {grade.student: grade for grade in summary.grades}
    assert summary.changed == []
    assert (grades["ada"].score, grades["ada"].name) == (total, "Ada Sample")
    assert "Why 3?" in (course / "feedback/ada/lab/describe.html").read_text()
    assert [(g.days_late, g.late_penalty) for g in (grades["bo"], grades["cy"])] == [
        (1, 6.5),
        (None, None),
    ]
    assert grades["di"].status == "missing"
    kept = {path.read_bytes() for path in (course / "history").rglob("*") if path.is_file()}
    replaced = {path for path, content in before.items() if path.read_bytes() != content}
    assert replaced == {course / name for name in (*theirs, "gradebook.db")}
    assert all(before[path] in kept for path in replaced)

    # A mended test is graded again, with no step of nbgrader's, and the marks stay.
    edit(course / "source/lab/describe.ipynb", "28162.5", "112650 / 3")
    summary = Course(course).grade()
    assert f"Ada Sample (ada), lab: was {total:g}, now {total + 2:g}" in summary.changed
    assert any("mean_works" in line and "as it is now" in line for line in summary.notices)
    with gradebook_of(course) as gradebook:
        assert gradebook.find_submission("lab", "ada").score == total + 2
    Course(course).withdraw("bo", "lab")
    assert (course / "autograded/bo/lab/describe.ipynb").exists()
    assert by_student(course)["bo"].name == "Bo Sample"


@pytest.mark.kernel
def test_a_download_and_then_one_notebook_again(lab, tmp_path):
    first = {
        "sampleada_11_501_describe-2.ipynb": answered(DESCRIBE, median=UNSORTED),
        "sampleada_11_502_Untitled.ipynb": answered(SPREAD),
        "samplebo_12_503_describe.ipynb": answered(DESCRIBE),
    }
    grades = Course(lab).grade(write(tmp_path / "first", first)).grades
    assert [grade.auto_score for grade in grades] == [4.5, 5.5]
    assert "spread.ipynb was not handed in." in grades[1].doubts
    ada = grades[0].student
    kept = {path.name for path in (lab / "submitted" / ada / "lab").iterdir()}
    assert kept == {"describe.ipynb", "spread.ipynb"}
    with gradebook_of(lab) as gradebook:
        for cell, part in (("summary", "describe"), ("distances", "spread")):
            gradebook.find_grade(cell, part, "lab", ada).manual_score = 1
        gradebook.db.commit()
    again = {"sampleada_11_601_spread.ipynb": answered(SPREAD, distances="print('new')")}
    for _ in range(2):
        points = Course(lab).grade(write(tmp_path / "second", again)).grades[0].points
        names = "describe/median_cases", "describe/summary", "spread/distances"
        assert [points[name].score for name in names] == [1, 1, None]


def with_plot(source):
    work = answered(source)
    cell = next(c for c in work["cells"] if "x - centre for" in c["source"])
    cell["outputs"] = [{"output_type": "display_data", "data": {"image/png": PLOT}, "metadata": {}}]
    return work


@pytest.mark.kernel
def test_marking_feedback_and_exports(lab):
    files = lab_work("ada", median=UNSORTED) | {"submitted/ada/lab/spread.ipynb": with_plot(SPREAD)}
    Course(write(lab, files)).grade()
    with marking(lab) as (_, address):
        names = "describe/summary", "spread/distances", "spread/reflect", "describe/median_cases"
        summary, distances, task, test = (
            Marker(address, "kim", n, assignment="lab") for n in names
        )
        assert "When do the mean and the median differ?" in summary.question["prompt"]
        assert [item["text"] for item in summary.question["items"]] == ["names outliers"]
        assert PLOT in str(distances.ask("answer", group=distances.group("ada")["id"]))
        for marker, score in ((summary, "2"), (distances, "0.5"), (task, "1"), (test, "1.5")):
            marker.mark("ada", score=score, comment=f"On {marker.view['question']}")
    with gradebook_of(lab) as gradebook:
        assert gradebook.find_submission("lab", "ada").score == 8.5
        assert (
            gradebook.find_comment("reflect", "spread", "lab", "ada").comment == "On spread/reflect"
        )
    (row,) = csv.DictReader(Course(lab).export("csv").files[0].read_text("utf-8-sig").splitlines())
    assert (row["score"], row["describe/median_cases"]) == ("8.5", "1.5")
    page = (lab / "feedback/ada/lab/spread.html").read_text()
    assert all(f"On {name}" in page for name in names)
    assert PLOT in page
    assert "7919" not in page


def one_test(course, answer, test):
    source = notebook(prose("# One question only"), solution("a", answer), graded("t", 2, test))
    return write(
        course, {"source/one/one.ipynb": source, "submitted/a/one/one.ipynb": answered(source)}
    )


@pytest.mark.kernel
def test_a_library_that_the_grader_lacks_gives_no_score(lab):
    grade = by_student(one_test(lab, "import not_installed_here", "assert not_installed_here"))["a"]
    assert (grade.status, grade.auto_score) == ("error", None)
    assert "one imports not_installed_here, which is not installed" in grade.problem


@pytest.mark.kernel
def test_a_test_that_needs_a_file_out_of_the_sandboxs_sight_gives_no_score(lab):
    summary = Course(
        one_test(lab, f"text = open({str(lab / 'secret.txt')!r}).read()", "assert text")
    ).grade()
    (grade,) = summary.grades
    assert (grade.status, grade.auto_score) == ("needs-marking", None)
    assert "secret.txt" in grade.problem
    assert any("own solutions fail t here" in line for line in summary.notices)


@pytest.mark.cluster
def test_on_dask(lab):
    from distributed import LocalCluster

    write(lab, lab_work("a") | lab_work("b", median=UNSORTED))
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as dask:
        grades = by_student(lab, scheduler=dask.scheduler_address)
    assert [grade.auto_score for grade in grades.values()] == [6.5, 4.5]


def test_another_language_is_refused(lab, tmp_path):
    files = {"source/r1/r1.ipynb": IN_R, "submitted/a/r1/r1.ipynb": IN_R}
    alone = seqbook("grade", "--course", write(tmp_path / "r", files))
    assert alone.exit_code == 2
    assert "is written in R, and seqbook runs only Python" in " ".join(alone.output.split())
    summary = Course(write(lab, files)).grade()
    assert not summary.is_complete
    assert "nbgrader autograde r1" in summary.leftovers.unplaced[0]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('c.CourseDirectory.db_url = "postgresql:///marks"', "sets db_url"),
        ('c.CourseDirectory.submitted_directory = "inbox"', "sets submitted_directory"),
        ("c.Execute.timeout = minute", "cannot be run: NameError"),
    ],
)
def test_a_course_that_cannot_be_read_is_left_as_it_is(tmp_path, line, said):
    course = write(tmp_path, LAB | {"nbgrader_config.py": CONFIG + line})
    with pytest.raises(SeqbookError, match=said):
        Course(course).grade()
    assert not (course / "seqbook.json").exists()
    assert not (course / "gradebook.db").exists()


def test_a_fault_in_a_source_notebook_is_named(lab):
    write(lab, {"source/draft/x.ipynb": notebook(solution("a", "pass"), solution("a", "pass"))})
    with pytest.raises(SeqbookError, match=r"x\.ipynb.*Duplicate grade id: a"):
        Course(lab).grade(assignment="draft")
