"""Who is late, missing or the same person, from a download to the grades."""

import pytest

from tests.classroom import (
    FINAL,
    RULES,
    feedback,
    grades,
    nbgraders_gradebook,
    rows,
    seqbook,
    table,
)
from tools.lms_downloads import Student, canvas_download, moodle_download, moodle_worksheet, zipped

WORK, OTHER_WORK = FINAL, FINAL.replace(b"slope", b"ratio")


def roster_of(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)


def test_moodle_with_its_worksheet_lateness_an_extension_and_an_absence(course, grade, tmp_path):
    students = [Student(n, "Same Name", {"t.ipynb": WORK}, late=n > 0) for n in range(3)]
    students.append(Student(3, "Not Here", {}))
    (sheet := tmp_path / "sheet.csv").write_text(moodle_worksheet(students))
    extensions = '[toy.extensions]\n"S0002@example.org" = 2026-01-16\nNobody = 2026-01-16\n'
    (course / "deadlines.toml").write_text(RULES + extensions)
    output = grade(moodle_download(students), "--roster", sheet, "--times", sheet)
    rows = list(grades(course).values())
    assert [(r["status"], r["auto_score"], r["score"], r["days_late"]) for r in rows] == [
        ("graded", "7", "7", ""),
        ("graded", "7", "5", "2"),
        ("graded", "7", "7", ""),
        ("missing", "", "", ""),
    ]
    assert [row["roster_id"] for row in rows] == [student.email for student in students]
    assert "the extension for Nobody fits no student" in output
    assert "2 days late, which takes 2 points off" in feedback(course, "Same Name_9001")
    with nbgraders_gradebook(course) as gradebook:
        assert gradebook.find_submission("toy", "Same Name_9001").late_submission_penalty == 2
    assert "Changed" not in grade(moodle_download(students))
    (course / "deadlines.toml").unlink()
    assert "was 5, now 7" in seqbook("grade", "--course", course).output


def test_namesakes_whom_the_roster_cannot_tell_apart_are_not_called_missing(
    course, grade, tmp_path
):
    roster_of(tmp_path, "id,name\n1,Same Name\n2,Same Name\n3,Not Here")
    download = moodle_download([Student(0, "Same Name", {"t.ipynb": WORK})])
    assert "Could be 1 or 2 on the roster" in grade(download, "--roster", tmp_path / "roster.csv")
    assert {s: r["status"] for s, r in grades(course).items()} == {
        "3": "missing",
        "Same Name_9000": "graded",
    }


def test_missing_is_for_what_is_collected_or_past_due(course, tmp_path):
    roster_of(tmp_path, "id\na\n")
    (course / "deadlines.toml").write_text(RULES + '[01_backprop]\ndue = "2999-01-01"')
    assert seqbook("grade", "--course", course, "--roster", tmp_path / "roster.csv").exit_code == 0
    assert (grades(course)["a"]["status"], grades(course, "01_backprop")) == ("missing", {})


def test_canvas_late_needs_a_time_and_an_old_download_undoes_nothing(course, grade):
    (course / "deadlines.toml").write_text(RULES)
    first = zipped({"a_1_500_toy.ipynb": WORK, "b_2_501_toy.ipynb": WORK})
    grade(first)
    grade(zipped({"a_LATE_1_600_toy.ipynb": OTHER_WORK, "b_LATE_2_601_toy.ipynb": WORK}))
    assert rows(course, "status", "score") == [
        ("needs-time", ""),
        ("graded", "7"),
    ]  # b's is the same
    exported = seqbook("export", "--course", course, "--format", "canvas")
    assert (exported.exit_code, "--times FILE" in exported.output) == (1, True)
    seqbook("grade", "--course", course, "--student", "1", "--time", "2026-01-16 9:00")
    assert "replaced by a later file" in grade(first)
    assert grades(course)["1"]["score"] == "6"


def test_a_mended_file_sent_by_other_means_stands_in_for_a_damaged_one(course, grade):
    download = canvas_download([Student(0, "A One", {"toy.ipynb": WORK[:99]})])
    grade(download)
    grade({"toy.ipynb": WORK}, "--student", "50000")
    grade(download)
    assert [(r["student"], r["name"], r["score"]) for r in grades(course).values()] == [
        ("50000", "onea", "7")
    ]


def test_a_student_stays_one_under_a_new_name_or_another_id(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    (times := tmp_path / "times.csv").write_text("id,time\nOld Name_9000,2026-01-16 12:00")
    grade(moodle_download([Student(0, "Old Name", {"t.ipynb": WORK})]), "--times", times)
    grade(moodle_download([Student(0, "New Name", {"t.ipynb": WORK})]))
    grade({"toy.ipynb": OTHER_WORK}, "--student", "new name", "--time", "earlier")
    assert {s: row["score"] for s, row in grades(course).items()} == {"Old Name_9000": "6"}


def test_a_good_file_counts_again_after_a_damaged_upload(course, grade):
    for content in (WORK, WORK[:99], WORK):
        grade(moodle_download([Student(0, "A One", {"toy.ipynb": content})]))
    assert grades(course)["A One_9000"]["score"] == "7"


def test_someone_who_types_a_classmates_id_into_gradescope_stays_apart(course, grade):
    for number, email in ((1, "a@example.org"), (2, "b@example.org")):
        record = f"submission_{number}:\n  :submitters:\n  - :sid: s1\n    :email: {email}\n"
        files = {f"submission_{number}/toy.ipynb": WORK, "submission_metadata.yml": record.encode()}
        grade(zipped(files))
    assert grades(course).keys() == {"s1", "b@example.org"}


def test_a_second_weeks_worksheet_adds_to_the_class_and_undoes_nothing(course, grade, tmp_path):
    week_1 = [Student(n, "Same Name", {"t.ipynb": WORK}, late=True) for n in range(2)]
    (course / "deadlines.toml").write_text(
        RULES + '[toy.extensions]\n"Participant 9001" = 2026-01-17'
    )
    grade(moodle_download(week_1), "--roster", table(tmp_path, moodle_worksheet(week_1)))
    before = rows(course, "roster_id", "score")
    assert before == [("s0000@example.org", "5"), ("s0001@example.org", "7")]
    week_2 = moodle_worksheet([*week_1, Student(2, "New Comer", {})]).replace("t 900", "t 950")
    assert (
        "has 3 students"
        in seqbook("grade", "--course", course, "--roster", table(tmp_path, week_2)).output
    )
    assert rows(course, "roster_id", "score") == [*before, ("s0002@example.org", "")]


def test_an_extension_outlives_the_roster_whose_id_it_names(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES + "[toy.extensions]\nu17 = 2026-01-17")
    times = table(tmp_path, "id,time\nu17,2026-01-17 9:00")
    download = moodle_download([Student(0, "A One", {"t.ipynb": WORK})])
    grade(download, "--roster", table(tmp_path, "id,name\nu17,A One"), "--times", times)
    seqbook(
        "grade", "--course", course, "--roster", table(tmp_path, "email,name\na@example.org,A One")
    )
    assert rows(course, "roster_id", "score") == [("a@example.org", "7")]


def test_no_penalty_is_guessed(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    output = grade({f"{student}/toy.ipynb": WORK for student in "abc"})
    assert rows(course, "status", "auto_score", "score") == [("needs-time", "7", "")] * 3
    assert ("--times FILE" in output, "total will follow" in feedback(course, "a")) == (True, True)
    times = table(tmp_path, "帳號;日期;時間\na;2026/1/16;下午 05:01")
    assert "No time in" in seqbook("grade", "--course", course, "--times", times).output
    assert rows(course, "score") == [("5",), ("",), ("",)]
    seqbook("grade", "--course", course, "--time", "on-time")
    grade({f"{student}/toy.ipynb": WORK for student in "abc"})
    assert rows(course, "score") == [("5",), ("7",), ("7",)]


@pytest.mark.parametrize(("old", "new"), [("2026", "2999"), ("per_day = 10", "per_day = 0")])
def test_a_time_that_changes_nothing_is_not_needed(course, grade, old, new):
    (course / "deadlines.toml").write_text(RULES.replace(old, new))
    grade({"a/toy.ipynb": WORK})
    assert rows(course, "score") == [("7",)]


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ("id,time\na,2026-01-15 9:00\na,2026-01-19 9:00", "has several times"),
        ("id,date\na,2026-01-15", "has no hour"),
        ("id,time\na,26/01/19 16:10", "far from the due date"),
        ("id,sent\na,2026-01-15 9:00", '--columns "time=HEADER"'),
    ],
)
def test_times_that_leave_a_doubt_are_refused(course, grade, tmp_path, times, words):
    (course / "deadlines.toml").write_text(RULES)
    assert words in grade({"a/toy.ipynb": WORK}, "--times", table(tmp_path, times), exit_code=2)
    assert not (course / "submitted").exists()


@pytest.mark.parametrize(("time", "score"), [("earlier", "7"), ("2026-01-18 12:00", "4")])
def test_the_instructor_chooses_the_time_of_a_file_that_mends_a_broken_one(
    course, grade, time, score
):
    (course / "deadlines.toml").write_text(RULES)
    download = zipped({"HW_a_attempt_2026-01-15-10-00-00_toy.ipynb": WORK[:99]})
    grade(download)
    assert "--time earlier" in grade({"toy.ipynb": WORK}, "--student", "a")
    assert rows(course, "status", "score") == [("needs-time", "")]
    seqbook("grade", "--course", course, "--student", "a", "--time", time)
    grade(download)
    assert rows(course, "score") == [(score,)]
