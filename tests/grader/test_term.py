"""A term's events, through the command line."""

import csv
import json
import shutil

import pytest

from grader import Course
from grader.assignments.assignment import Assignment
from tests.classroom import (
    FINAL,
    RULES,
    SLIP,
    TOY,
    edit,
    exported,
    feedback,
    grades,
    nbgraders_gradebook,
    rows,
    seqbook,
    table,
    toy,
)
from tools.lms_downloads import Student, canvas_download, canvas_gradebook, moodle_download
from tools.sample_class import solved

DUES = {"hw1": "2026-02-01", "hw2": "2026-03-01", "hw3": "2026-04-01"}
POLICY = """\
late_days = 2  # as the syllabus says
drop_lowest = 1
never_drop = ["hw3"]
[weights]
hw1 = 20
hw2 = "30%"
hw3 = 50
[letters]
A = 90
B = 75
C = 60
F = 0
[partial_credit.hw1]
totals = { one_short = 0.5 }
"""
SHORT = {"totals": TOY.mistaken("totals", "one_short")}
FROM_ZERO = {"totals": TOY.references["totals"].replace("return [", "return [0] + [")}
# Days late, the mark for the written answer, and the answers that are not the first release's.
HANDED_IN = {
    "hw1": {
        "ann": (0, 3, {}),
        "bo": (1, 1, SHORT),
        "di": (3, 2, {}),
        "ed": (0, 3, {}),
        "flo": (4, 3, {}),
    },
    "hw2": {"ann": (0, 3, {"fit": ""}), "bo": (3, 2, {}), "cy": (0, 0, {}), "gil": (0, 3, {})},
    "hw3": {
        "ann": (0, 2, {}),
        "bo": (1, 3, FROM_ZERO),
        "cy": (0, 3, SHORT),
        "di": (0, 0, {"length": TOY.mistaken("length", "no_root")}),
        "flo": (2, 1, {}),
    },
}
# Worked out on paper. Each is out of 10, but hw2 loses `fit` and is out of 6. A day costs a tenth.
FINALS = {
    # Dropping either 100 would hurt.
    "ann": ((20 * 100 + 30 * 100 + 50 * 90) / 100, "A", ""),
    # hw1 is 0.5 + 2 + 4 + 1, and takes a late day. hw2 takes the other, so hw3 loses 1.
    "bo": ((20 * 75 + 50 * 90) / 70, "B", "hw2"),
    # Excused from hw1. hw3's `totals` fits neither version.
    "cy": (90, "A", "hw2"),
    # The extension covers hw1, hw2 is missing, and hw3 is 1 + 1.5 + 4 + 0.
    "di": ((20 * 90 + 50 * 65) / 70, "C", "hw2"),
    "ed": (None, "", ""),
    # Of 5 late days hw1 takes 4, so hw3's 8 loses 1. hw2 is overruled to 3.
    "flo": ((20 * 100 + 50 * 70) / 70, "B", "hw2"),
    # Came after hw1, and did not hand in hw3.
    "gil": (30 * 100 / 80, "F", ""),
}


def event(course, *words, exit_code=0):
    result = seqbook(*words, "--reason", f"Why {words[0]}", "--course", course)
    assert result.exit_code == exit_code, result.output
    return result.output


def term(course, exit_code=0):
    result = seqbook("export", "--format", "term", "--course", course)
    assert result.exit_code == exit_code, result.output
    with (course / "exports/term.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def percents(course, exit_code=0):
    return {student: row["percent"] for student, row in term(course, exit_code).items()}


def add_assignments(course, *names):
    for name in names:
        shutil.copytree(TOY.folder, course / "solutions" / name)
    return {name: Assignment(course / "solutions" / name) for name in names}


def work(assignment, **answers):
    return json.dumps(solved(assignment, answers)).encode()


def test_a_whole_term_gives_the_grades_that_were_worked_out_on_paper(course, grade, tmp_path):
    assignments = add_assignments(course, *DUES)
    rules = (f'[{name}]\ndue = "{due} 12:00"\npercent_per_day = 10\n' for name, due in DUES.items())
    (course / "deadlines.toml").write_text('timezone = "Asia/Taipei"\n' + "".join(rules))
    (course / "policy.toml").write_text(POLICY)
    roster = "".join(f"{name},Pupil {name.title()}\n" for name in FINALS if name != "gil")
    seqbook("grade", "--course", course, "--roster", table(tmp_path, f"id,name\n{roster}"))

    def collect(name, **more):
        theirs = HANDED_IN[name]
        files = {f"{s}/{name}.ipynb": work(assignments[name], **a) for s, (*_, a) in theirs.items()}
        times = "".join(f"{s},{DUES[name][:-1]}{1 + d} 11:00\n" for s, (d, *_) in theirs.items())
        grade(files | more, "--assignment", name, "--times", table(tmp_path, f"id,time\n{times}"))
        with nbgraders_gradebook(course) as gradebook:
            for student, (_, points, _) in theirs.items():
                gradebook.find_grade("why", name, name, student).manual_score = points
            gradebook.db.commit()

    event(course, "extend", "Pupil Di", "--assignment", "hw1", "--until", "4 February 2026")
    collect("hw1")
    event(course, "excuse", "CY", "--assignment", "hw1")
    event(course, "late-days", "flo", "--days", "5")
    event(course, "leave", "ed")
    event(course, "join", "gil", "--name", "Pupil Gil", "--on", "2026-02-10")
    collect("hw2", **{"flo/hw2.ipynb": b"{"})
    event(course, "drop", "fit", "--assignment", "hw2")
    assert term(course, exit_code=1)["flo"]["problem"].startswith("hw2: unreadable.")
    event(course, "overrule", "flo", "--assignment", "hw2", "--score", "3")
    collect("hw3")
    edit(course / "solutions/hw3/assignment.py", "return [sum", "return [0] + [sum")
    assert "bo), hw3: was 8, now 9" in event(course, "correct", "totals", "--assignment", "hw3")
    event(course, "overrule", "di", "--assignment", "hw3", "--question", "length", "--score", "1,5")
    final = term(course)
    got = {
        s: (float(r["percent"]) if r["percent"] else None, r["letter"], r["dropped"])
        for s, r in final.items()
    }
    assert got == {s: (p and round(p, 2), *rest) for s, (p, *rest) in FINALS.items()}
    assert [row["late_days_used"] for row in final.values()] == list("0200050")
    assert (final["ed"]["status"], final["bo"]["hw2"]) == ("left", "63.3333")
    assert (grades(course, "hw1")["cy"]["status"], final["gil"]["hw1"]) == ("excused", "excused")
    assert "It used 1 of your late days" in feedback(course, "bo", "hw2")
    assert "counts for nobody" in feedback(course, "bo", "hw2")
    assert "Did not hand in hw3" in (course / "report.html").read_text()

    (course / ".cache.db").unlink()
    assert "Changed" not in seqbook("grade", "--course", course, "--again").output
    assert term(course) == final
    logged = list(csv.DictReader((course / "log.csv").read_text("utf-8-sig").splitlines()))
    kinds = [
        "extend",
        "excuse",
        "late-days",
        "leave",
        "join",
        "drop",
        "overrule",
        "correct",
        "overrule",
    ]
    assert [row["reason"] for row in logged if row["reason"]] == [
        "as the syllabus says",
        *(f"Why {kind}" for kind in kinds),
    ]
    assert "Reason: Why excuse" in seqbook("log", "--course", course).output


def test_without_a_policy_it_is_points_over_points_and_nothing_is_guessed(course, grade):
    other = add_assignments(course, "hw")["hw"]
    edit(other.folder / "assignment.py", "points=4", "points=14")
    grade({"a/toy.ipynb": FINAL, "b/toy.ipynb": SLIP, "c/toy.ipynb": toy(), "=d/toy.ipynb": FINAL})
    grade({f"{name}/hw.ipynb": work(other, why="") for name in "abc"})
    event(course, "excuse", "b", "--assignment", "hw")
    assert percents(course, exit_code=1) == {"'=d": "23.33", "a": "80", "b": "60", "c": ""}
    excused = grades(course, "hw")["b"]
    assert (excused["status"], excused["score"], excused["auto_score"]) == ("excused", "", "")
    event(course, "undo", "1")
    event(course, "leave", "=d")
    event(course, "join", "=d")
    assert [percents(course, exit_code=1)[student] for student in ("b", "'=d")] == [
        "76.67",
        "23.33",
    ]
    (course / "deadlines.toml").write_text('timezone = "UTC"\n[hw]\ndue = "2026-01-01"')
    event(course, "extend", "=d", "--assignment", "hw", "--until", "2099-01-01")
    assert percents(course, exit_code=1)["'=d"] == "70"


def test_an_overruled_answer_is_a_mark_that_can_be_taken_back(course, grade):
    grade({"a/toy.ipynb": SLIP})
    Course(course).overrule("a", "toy", 0.75, question="totals", reason="Nearly")
    with nbgraders_gradebook(course) as gradebook:
        assert gradebook.find_submission("toy", "a").score == 6.75
    event(course, "overrule", "a", "--assignment", "toy", "--score", "9")
    assert "Other work has come since event 2" in grade(
        {"a/toy.ipynb": SLIP.replace(b"HALF", b"H")}
    )
    assert rows(course, "score") == [("9",)]
    event(course, "drop", "fit", "--assignment", "toy")
    assert rows(course, "score", "max_score") == [("5.4", "6")]
    event(course, "undo", "3")
    event(course, "undo", "2")
    assert rows(course, "score") == [("6.75",)]
    event(course, "undo", "1")
    assert rows(course, "score") == [("6",)]


def test_a_slip_in_a_command_is_refused_and_logs_nothing(course, grade, tmp_path):
    roster = table(tmp_path, "id,name\ns1001,Pupil One\ns1002,Pupil Two\ns1003,Pupil Two\n")
    grade({"s1001/toy.ipynb": FINAL}, "--roster", roster)
    slips = {
        "excuse s101 --assignment toy": "Is it s1001?",
        "excuse PupilTwo --assignment toy": "could be s1002 or s1003",
        "excuse s1001 --assignment toi": "no assignment toi",
        "extend s1001 --assignment toy --until 2027-01-01": "no due date",
        "overrule s1001 --assignment toy --score 70": "not between 0 and 12.5",
        "overrule s1001 --assignment toy --question why --score 1/3": "not a number",
        "overrule s1002 --assignment toy --question why --score 1": "no graded work",
        "drop total --assignment toy": "totals, length",
        "correct totals --assignment toy": "First correct it",
        "join s9 --on 3/4/2026": "more than one date",
        "undo 1": "No event 1",
    }
    for words, refusal in slips.items():
        assert refusal in event(course, *words.split(), exit_code=2)
    assert seqbook("leave", "s1001", "--reason", " ", "--course", course).exit_code == 2
    assert Course(course).log() == []


def test_canvas_is_told_of_an_excuse_and_one_who_left_is_no_fault(course, grade, tmp_path):
    students = [Student(n, f"Pupil {name}", {"toy.ipynb": FINAL}) for n, name in enumerate("ABC")]
    students.append(Student(3, "Pupil D", {}))
    grade(
        canvas_download(students),
        "--roster",
        table(tmp_path, canvas_gradebook(students, "toy", 10)),
    )
    event(course, "excuse", students[0].email, "--assignment", "toy")
    event(course, "excuse", "Pupil D", "--assignment", "toy")
    event(course, "leave", "Pupil B")
    assert [[*row.values()][-1] for row in exported(course, "canvas")[0][1:]] == ["EX", "7", "EX"]


def test_moodles_students_are_followed_by_name_and_namesakes_need_a_roster(course, grade):
    other = work(add_assignments(course, "hw")["hw"], why="")
    names = ["Pupil One", "Pupil Two", "Pupil Two", "Pupil Three"]
    grade(moodle_download([Student(n, name, {"toy.ipynb": SLIP}) for n, name in enumerate(names)]))
    grade(
        moodle_download(
            [Student(10 + n, name, {"hw.ipynb": other}) for n, name in enumerate(names[:2])]
        )
    )
    assert {s: p for s, p in percents(course, exit_code=1).items() if p} == {"Pupil One": "65"}
    assert "First give a roster" in event(course, "join", "s9", exit_code=2)
    event(course, "excuse", "Pupil Three", "--assignment", "hw")
    assert {s: p for s, p in percents(course, exit_code=1).items() if p} == {
        "Pupil One": "65",
        "Pupil Three": "60",
    }


def test_late_days_are_not_spent_on_a_guess(course, grade):
    other = work(add_assignments(course, "hw")["hw"], why="")
    (course / "deadlines.toml").write_text(
        f'{RULES}[hw]\ndue = "2026-02-15 17:00"\npercent_per_day = 10'
    )
    (course / "policy.toml").write_text("late_days = 1")
    grade({"a/toy.ipynb": FINAL})
    grade({"a/hw.ipynb": other}, "--student", "a", "--time", "2026-02-16 09:00")
    assert "depend on when toy was handed in" in grades(course, "hw")["a"]["problem"]
    seqbook(
        "grade", "--course", course, "--student", "a", "--assignment", "toy", "--time", "on-time"
    )
    assert percents(course) == {"a": "70"}


def test_partial_credit_by_probes_passed(course, grade):
    empty = 'Probe("three numbers", numbers), Probe("none", lambda _: {"numbers": []})'
    edit(course / "solutions/toy/checks.py", 'Probe("three numbers", numbers)', empty)
    grade({"a/toy.ipynb": SLIP, "b/toy.ipynb": toy(totals="", why="")})
    (course / "policy.toml").write_text('[partial_credit.toy]\ntotals = "probes"')
    assert "a, toy: was 6, now 6.5" in seqbook("grade", "--course", course).output
    assert rows(course, "score") == [("6.5",), ("6",)]
    assert "It earns 0.5 as partial credit" in feedback(course, "a")


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("drop-lowest = 1", "is not one of late_days, drop_lowest"),
        ("[weights]\ntoy = 1\ndrop_lowest = 1", "move drop_lowest above"),
        ("[weights]\ntoi = 1", "toi is not one of"),
        ("[weights]\n01_backprop = 1", "no weight for toy"),
        ("[letters]\nA+ = 97", "straight quotation marks"),
        ("[letters]\nA = 90", "the lowest 0"),
        ("[letters]\nA = 0.9\nF = 0", "in percent"),
        ("[partial_credit.toy]\ntotals = { short = 1 }", "short is not one of one_short"),
        ("[partial_credit.toy]\ntotals = { one_short = 50 }", "more than totals's 1"),
        ('[partial_credit.toy]\ntotals = "half"', 'should be "probes"'),
    ],
)
def test_a_slip_in_the_policy_is_named(course, policy, words):
    (course / "policy.toml").write_text(policy)
    (course / "deadlines.toml").write_text(RULES)
    (course / "roster.csv").write_text("id,name\ns1001,Pupil One")
    result = seqbook("export", "--format", "term", "--course", course)
    assert (result.exit_code, words in result.output) == (2, True), result.output


@pytest.mark.parametrize("rules", ["policy.toml", "deadlines.toml"])
def test_no_event_is_logged_while_the_rules_have_a_slip(course, grade, rules):
    grade({"a/toy.ipynb": toy()})
    (course / rules).write_text("no_such_rule = 1")
    result = seqbook("excuse", "a", "--assignment", "toy", "--reason", "Ill", "--course", course)
    assert (result.exit_code, "no_such_rule" in result.output) == (2, True), result.output
    (course / rules).write_text("")
    assert "excuse" not in [event.kind for event in Course(course).log()]
