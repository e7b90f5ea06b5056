"""The class list as it is really saved, and who is late or missing."""

from datetime import UTC, datetime

import pytest

from grader.course import Course
from grader.deadlines import read_deadlines
from grader.registration import open_with_nbgrader
from grader.roster import Roster
from grader.sender import Sender
from grader.times import read_time
from seqbook.errors import SeqbookError
from tests.classroom import blank, cell, feedback, grades, seqbook, toy
from tools.damage import as_bytes
from tools.lms_downloads import Student, canvas_download, moodle_download, moodle_worksheet, zipped

# With no written answer, so that the score is final at once: 7 of 10.
WORK = as_bytes(toy(why=cell(blank(), "why")["source"]))
OTHER_WORK = WORK.replace(b"slope", b"ratio")
RULES = 'timezone = "Europe/London"\n[toy]\ndue = "2026-01-15 17:00"\npercent_per_day = 10\n'


def roster_of(tmp_path, content):
    (path := tmp_path / "roster.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return Roster(path)


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Élève Un\n8,Pupil Two\n",
        "\ufeffStudent ID;Full Name;\r\n007;Élève Un;\r\n;;\r\n\r\n8;Pupil Two;\r\n",
        "Class list, spring\n\nSURNAME\tFirst name\tID number\nUn\tÉlève\t007\nTwo\tPupil\t8",
        'sep=,\n"Name", "student_id"\n"Élève Un", "007"\n Pupil Two ,8\n',
        "Name,SID\nÉlève Un,007\nPupil Two,8\nName,SID\nPupil Two,8\n",
        "Student,ID,SIS User ID,Section\n Points Possible\nÉlève Un,51,007,A\nPupil Two,52,8,A",
    ],
)
def test_a_roster_as_spreadsheets_save_it(tmp_path, text):
    members = roster_of(tmp_path, text).members
    assert [(m.id, m.name) for m in members] == [("007", "Élève Un"), ("8", "Pupil Two")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("007,Élève Un\n", "no header"),
        ("", "no header"),
        ("id,name\n", "lists no students"),
        ("id,name\n1,Un, Élève\n2,B\n3,C", "line 2, has more cells"),
        ("id,name\n1,A\n1,B", "lines 2 and 3"),
        ("id,name\n1,Élève".encode("cp1252"), "Save it as CSV UTF-8"),
        (zipped({"xl/workbook.xml": b"\xff" * 99}), "Save it as CSV UTF-8"),
    ],
)
def test_a_roster_that_cannot_be_used_says_why(tmp_path, content, words):
    with pytest.raises(SeqbookError, match=words):
        roster_of(tmp_path, content)


def test_a_wide_roster_with_lettered_ids_is_not_taken_for_a_worksheet(tmp_path):
    roster = roster_of(tmp_path, "Login,Name,Course,Year,Term,Tutor\ns1,A,CS,2,1,T\ns2,B,CS,3,1,T")
    assert ([m.id for m in roster.members], roster.is_worksheet) == (["s1", "s2"], False)


def test_a_canvas_id_is_not_taken_for_someone_elses_student_number(tmp_path):
    roster = roster_of(tmp_path, "id,name\n101,Pupil Two\n7,Élève de Un\n")
    (found,) = roster.find("101", Sender(lms="canvas", key="101", name="deunélève"))
    assert found.id == "7"


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02 17:00",
        "2026/01/02T17:00:00",
        "Friday, 2 January 2026, 5:00 PM",
        "Jan 2, 2026 5pm",
    ],
)
def test_a_time_in_any_clear_spelling(text):
    assert read_time(text, "here", end_of_day=True) == datetime(2026, 1, 2, 17)


@pytest.mark.parametrize("text", ["01/02/2026 17:00", "15 January", "soon", "2026-01-02 17:00 XYZ"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(SeqbookError, match=r"here: .* Write it as"):
        read_time(text, "here")


def deadline_of(tmp_path, text):
    (path := tmp_path / "deadlines.toml").write_text(text)
    return read_deadlines(path, ["toy"])["toy"]


@pytest.mark.parametrize(
    ("due", "handed_in", "days"),
    [
        ('"2026-07-01 17:00"', datetime(2026, 7, 1, 16, 0, tzinfo=UTC), 0),  # summer time
        ('"2026-07-01 17:00"', datetime(2026, 7, 1, 16, 0, 1, tzinfo=UTC), 1),
        ("2026-07-01", datetime(2026, 7, 1, 23, 59), 0),
        ("2026-07-01T17:00:00-04:00", datetime(2026, 7, 1, 22, 0), 0),
        ('"2026-03-28 17:00"', datetime(2026, 3, 29, 17, 30), 1),  # that day has 23 hours
        ('"2026-07-01 17:00"\ngrace_minutes = 15', datetime(2026, 7, 1, 17, 15), 0),
        ('"2026-07-01 17:00"', datetime(2026, 7, 9, 17, 0), 8),
    ],
)
def test_days_late(tmp_path, due, handed_in, days):
    deadline = deadline_of(tmp_path, RULES.replace('"2026-01-15 17:00"', due) + "most_percent = 50")
    lateness = deadline.lateness(Sender(handed_in=handed_in), None)
    assert (lateness.days, lateness.percent) == (days, min(10 * days, 50))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("London", "Londres", "must begin with a zone"),
        ('timezone = "Europe/London"', "", "must begin with a zone"),
        ("[toy]", "[toi]", "toi is not one of toy"),
        ("percent_per_day", "percent", "percent: Extra inputs"),
        ("= 10", "= 110", "percent_per_day"),
        ('"2026-01-15 17:00"', "15 January", "quotation marks"),
    ],
)
def test_a_slip_in_the_deadlines_is_named(tmp_path, old, new, words):
    with pytest.raises(SeqbookError, match=words):
        deadline_of(tmp_path, RULES.replace(old, new))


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
    with open_with_nbgrader(Course(course)) as gradebook:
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


def test_canvas_late_counts_one_day_and_an_old_download_undoes_nothing(course, grade):
    (course / "deadlines.toml").write_text(RULES)
    first = zipped({"a_1_500_toy.ipynb": WORK, "b_2_501_toy.ipynb": WORK})
    grade(first)
    grade(zipped({"a_LATE_1_600_toy.ipynb": OTHER_WORK, "b_LATE_2_601_toy.ipynb": WORK}))
    assert [row["score"] for row in grades(course).values()] == ["6", "7"]  # b's is the same file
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


def test_a_namesake_with_other_ids_is_someone_else(tmp_path):
    sender = Sender(lms="gradescope", key="s9", name="Same Name", email="s9@example.org")
    assert roster_of(tmp_path, "id,name\ns1,Same Name").find("s9", sender) == []
    assert len(roster_of(tmp_path, "name\nSame Name").find("s9", sender)) == 1


def test_an_extension_never_ends_before_the_due_date(tmp_path):
    deadline = deadline_of(tmp_path, RULES + "[toy.extensions]\na = 2026-01-10")
    assert deadline.extensions == {"a": deadline.due}


def test_a_student_stays_one_under_a_new_name_or_another_id(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    (times := tmp_path / "times.csv").write_text("id,time\nOld Name_9000,2026-01-16 12:00")
    grade(moodle_download([Student(0, "Old Name", {"t.ipynb": WORK})]), "--times", times)
    grade(moodle_download([Student(0, "New Name", {"t.ipynb": WORK})]))
    grade({"toy.ipynb": OTHER_WORK}, "--student", "new name")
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
