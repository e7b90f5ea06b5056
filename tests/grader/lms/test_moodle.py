"""Moodle's groups, statuses and resubmissions, with worksheets laid out as its source does."""

import os
import zipfile

import openpyxl
import pytest

from grader.students.tables import as_csv
from tests.classroom import FINAL, RULES, SLIP, edit, exported, rows, seqbook, table
from tools.lms_downloads import zipped

ON_TIME, LATE = "Thursday, 15 January 2026, 4:10 PM", "Sunday, 18 January 2026, 9:00 AM"
SUBMITTED = "Submitted for grading"
NAMES = {11: "Student One", 14: "Student Two", 12: "Student Three", 15: "Student Four"}


def worksheet(people, groups=(), blind=False):
    """`people` has each participant's status and time."""
    header = ["Identifier", *["Full name", "Email address"] * (not blind), "Status"]
    header += [*["Group"] * bool(groups), "Grade", "Maximum grade", "Grade can be changed"]
    header += [
        "Last modified (submission)",
        "Online text",
        "Last modified (grade)",
        "Feedback comments",
    ]
    return as_csv(
        [header]
        + [
            [
                f"Participant {n}",
                *[NAMES[n], f"s{n}@example.org"] * (not blind),
                status,
                *groups[place : place + 1],
                "",
                "10.00",
                "Yes",
                time,
                "",
                "-",
                "",
            ]
            for place, (n, (status, time)) in enumerate(people.items())
        ]
    )


def download(**folders):
    return zipped({f"{name}_assignsubmission_file/toy.ipynb": w for name, w in folders.items()})


def one(work):
    return download(**{"Student One_11": work})


TEAMS = download(**{"Team A_12": FINAL, "Team B_13": SLIP})
TEAM_TIMES = {n: (SUBMITTED, ON_TIME if n in (11, 14) else LATE) for n in NAMES}
TEAM_SHEET = worksheet(TEAM_TIMES, ["Team_A", "Team_A", "Team B", "Team B"])


@pytest.mark.parametrize("option", ["--roster", "--times", "--template"])
def test_a_groups_work_counts_for_its_members_and_nobody_else(course, grade, tmp_path, option):
    (course / "deadlines.toml").write_text(RULES)
    given = option, table(tmp_path, TEAM_SHEET)
    grade(TEAMS, *given * (option != "--template"))
    lines, output = exported(course, "moodle", *["--template", given[1]] * (option != "--roster"))
    scores = {"Student One": "7", "Student Two": "7", "Student Three": "3", "Student Four": "3"}
    assert {line["Full name"]: line["Grade"] for line in lines} == scores
    assert dict(rows(course, "name", "score")) == scores
    # Team A's number is also Student Three's.
    with zipfile.ZipFile(course / "exports/toy-moodle-feedback.zip") as pages:
        assert pages.namelist() == ["Team B_13_assignsubmission_file_feedback-toy.html"]
    assert "The feedback of Team_A is not in the zip file" in output
    assert len(list(course.glob("feedback/*"))) == 4


def test_those_in_no_group_and_a_group_that_was_renamed(course, grade, tmp_path):
    grade(download(**{"Default group": FINAL, "Old name_12": SLIP}))
    sheet = worksheet(TEAM_TIMES, ["Default group"] * 2 + ["New name"] * 2)
    lines, output = exported(course, "moodle", "--template", table(tmp_path, sheet), exit_code=1)
    assert [(line["Full name"], line["Grade"]) for line in lines] == [
        ("Student One", "7"),
        ("Student Two", "7"),
    ]
    assert "Old name_12, toy: not in" in output


def test_an_older_download_never_replaces_newer_work(course, grade, tmp_path):
    early, final = (table(tmp_path, worksheet({11: (SUBMITTED, t)})) for t in (ON_TIME, LATE))
    grade(one(FINAL), "--times", final)
    assert "replaced by a later file" in grade(one(SLIP), "--times", early)
    assert "Changed" not in grade(one(FINAL), "--times", final)
    assert [line["Grade"] for line in exported(course, "moodle", "--template", final)[0]] == ["7"]


def test_later_work_counts_though_it_scores_lower_or_was_seen_before(course, grade, tmp_path):
    for day, work, score in [(12, SLIP, "6"), (13, FINAL, "7"), (14, SLIP, "6")]:
        sheet = worksheet({11: (SUBMITTED, f"{day} January 2026, 4:10 PM")})
        grade(one(work), "--times", table(tmp_path, sheet))
        assert rows(course, "score") == [(score,)]


def test_where_the_order_cannot_be_told_the_instructor_is_asked(course, grade):
    grade(one(FINAL))
    assert "--replace" in grade(one(SLIP), exit_code=1)
    assert rows(course, "score") == [("7",)]
    grade(one(SLIP), "--replace")
    assert rows(course, "score") == [("6",)]


def test_a_resubmission_since_the_download_is_left_out_until_it_is_graded(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    grade(first := one(SLIP), "--roster", table(tmp_path, worksheet({11: (SUBMITTED, ON_TIME)})))
    fresh = "--template", table(tmp_path, worksheet({11: (SUBMITTED, LATE)}))
    lines, output = exported(course, "moodle", *fresh, exit_code=1)
    assert (lines, "has handed in again since" in output) == ([], True)
    grade(first, "--times", fresh[1])  # the old download is not the new work
    assert (exported(course, "moodle", *fresh, exit_code=1)[0], rows(course, "score")) == (
        [],
        [("6",)],
    )
    grade(one(FINAL))
    assert [line["Grade"] for line in exported(course, "moodle", *fresh)[0]] == ["4"]


def test_reopening_is_not_handing_in(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    grade(one(FINAL), "--times", table(tmp_path, worksheet({11: (SUBMITTED, ON_TIME)})))
    reopened = table(tmp_path, worksheet({11: ("Reopened", LATE)}))
    lines, output = exported(course, "moodle", "--template", reopened)
    assert ([line["Grade"] for line in lines], "is reopened" in output) == (["7"], True)


def test_a_new_file_does_not_get_the_time_of_the_one_before(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    grade(one(SLIP), "--roster", table(tmp_path, worksheet({11: (SUBMITTED, ON_TIME)})))
    grade(one(FINAL))
    exported(course, "moodle", exit_code=1)
    assert rows(course, "status", "score") == [("needs-time", "")]
    fresh = table(tmp_path, worksheet({11: (SUBMITTED, LATE)}))
    assert [line["Grade"] for line in exported(course, "moodle", "--template", fresh)[0]] == ["4"]


def test_with_nothing_to_compare_export_says_so(course, grade, tmp_path):
    grade(one(FINAL))
    sheet = table(tmp_path, worksheet({11: (SUBMITTED, LATE)}))
    assert "could not check" in exported(course, "moodle", "--template", sheet)[1]


def test_a_worksheet_that_came_before_the_download_gives_its_times(course, grade, tmp_path):
    (course / "deadlines.toml").write_text(RULES)
    sheet = table(tmp_path, worksheet({11: (f"{SUBMITTED} - 2 days 16 hours late", LATE)}))
    seqbook("grade", "--course", course, "--roster", sheet)
    grade(one(FINAL))
    assert rows(course, "days_late", "score") == [("3", "4")]


ENGLISH = worksheet(
    {
        11: (f"{SUBMITTED} - Extension granted until: Tuesday, 20 January 2026, 5:00 PM", LATE),
        14: ("Draft (not submitted)", ON_TIME),
        12: (SUBMITTED, LATE),
    }
)
GERMAN = """ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Bewertung kann geändert werden;Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback
Teilnehmer/in11;Student One;s11@example.org;Zur Bewertung abgegeben - Verlängert bis: Dienstag, 20. Januar 2026, 17:00;;10,00;Ja;Sonntag, 18. Januar 2026, 09:00;-;
Teilnehmer/in14;Student Two;s14@example.org;Entwurf (nicht abgegeben);;10,00;Ja;Donnerstag, 15. Januar 2026, 16:10;-;
Teilnehmer/in12;Student Three;s12@example.org;Zur Bewertung abgegeben;;10,00;Ja;Sonntag, 18. Januar 2026, 09:00;-;
"""  # noqa: E501
CHINESE = """識別碼,全名,電子郵件信箱,狀態,成績,最高成績,成績可以更改,最後修改(作業),最後修改(成績),評語
參與者11,Student One,s11@example.org,已繳交 - 延期至：2026年 01月 20日(週二) 17:00,,10.00,是,2026年 01月 18日(週日) 09:00,-,
參與者14,Student Two,s14@example.org,草稿(尚未繳交),,10.00,是,2026年 01月 15日(週四) 16:10,-,
參與者12,Student Three,s12@example.org,已繳交,,10.00,是,2026年 01月 18日(週日) 09:00,-,
"""  # noqa: E501


@pytest.mark.parametrize(
    ("sheet", "as_workbook"),
    [
        (ENGLISH, False),
        (f"Week 1\n\n{ENGLISH}Total,3", False),
        (GERMAN, False),
        (GERMAN.replace("ID;", "Identifiant;"), False),
        (CHINESE, False),
        (CHINESE, True),
    ],
)
def test_an_extension_counts_and_a_draft_is_listed(course, grade, tmp_path, sheet, as_workbook):
    (course / "deadlines.toml").write_text(RULES)
    path = table(tmp_path, sheet)
    if as_workbook:
        book = openpyxl.Workbook()
        for line in sheet.splitlines():
            book.active.append(
                [10 if cell == "10.00" else cell or None for cell in line.split(",")]
            )
        book.save(path := path.with_suffix(".xlsx"))
    output = grade(download(**{f"{NAMES[n]}_{n}": FINAL for n in (11, 14, 12)}), "--times", path)
    assert "Student Two_14, toy: Is a draft" in output
    lines, output = exported(course, "moodle", "--template", path, exit_code=1)
    assert [[*line.values()][1:5:3] for line in lines] == [
        ["Student One", "7"],
        ["Student Three", "4"],
    ]
    assert "--include-drafts" in output
    assert len(exported(course, "moodle", "--template", path, "--include-drafts")[0]) == 3


def test_a_changed_score_needs_a_fresh_worksheet(course, grade, tmp_path):
    sheet = table(tmp_path, worksheet({11: (SUBMITTED, ON_TIME)}))
    grade(one(FINAL), "--roster", sheet)
    for _ in range(2):
        exported(course, "moodle")
    edit(course / "solutions/toy/assignment.py", "points=4", "points=0")
    for options in ((), ("--template", sheet)):
        assert "download a fresh one" in exported(course, "moodle", *options, exit_code=1)[1]
    os.utime(sheet)
    assert [line["Grade"] for line in exported(course, "moodle", "--template", sheet)[0]] == ["5"]


def test_blind_marking(course, grade, tmp_path):
    people = {11: (SUBMITTED, ON_TIME), 14: ("No submission", "-")}
    grade(
        download(Participant_11=FINAL), "--roster", table(tmp_path, worksheet(people, blind=True))
    )
    assert sorted(rows(course, "name", "score")) == [
        ("Participant 11", "7"),
        ("Participant 14", ""),
    ]
    grade(one(FINAL), "--roster", table(tmp_path, worksheet(people)))
    assert sorted(rows(course, "name", "score")) == [("Student One", "7"), ("Student Two", "")]
