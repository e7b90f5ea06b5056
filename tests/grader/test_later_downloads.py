"""Two assignments, and commands in the orders that a term brings. Last week's grades must stand."""

import json
import shutil

import pytest

from grader import Course
from grader.assignments.assignment import Assignment
from grader.pipeline.collecting import Collector
from grader.students.tables import as_csv
from seqbook.errors import SeqbookError
from tests.classroom import FINAL, RULES, SLIP, TOY, hand_in, table, text, toy, with_cells
from tools.sample_class import solved

pytestmark = pytest.mark.xdist_group("term")

EXTENDED = "Submitted for grading - Extension granted until: 20 January 2026, 5:00 PM"
BOTH_DUE = RULES + '[two]\ndue = "2026-01-22 17:00"\npercent_per_day = 10\n'


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    course = Course.create(tmp_path_factory.mktemp("term") / "course", [])
    shutil.copytree(TOY.folder, course.path / "solutions/toy")
    for file in shutil.copytree(TOY.folder, course.path / "solutions/two").glob("*.py"):
        source = file.read_text().replace("totals", "sums").replace("length", "norm")
        file.write_text(source.replace("fit", "line").replace("A toy", "A second"))
    return Course.create(course.path, []).path


class Term:
    def __init__(self, template, folder):
        self.folder, self.course = folder, Course(shutil.copytree(template, folder / "course"))
        second = solved(Assignment(template / "solutions/two"), {"why": "YOUR ANSWER HERE"})
        self.second = json.dumps(second).encode()

    def set_deadlines(self):
        (self.course.path / "deadlines.toml").write_text(BOTH_DUE)

    def grade(self, files=None, **options):
        place = files and hand_in(self.folder / f"in-{len(list(self.folder.iterdir()))}", files)
        options |= {n: table(self.folder, options[n]) for n in ("roster", "times") if n in options}
        self.summary = self.course.grade(place, **options)
        return self.scores()

    def scores(self, assignment="toy"):
        rows = [row for row in self.summary.grades if row.assignment == assignment]
        return {row.name or row.student: row.score for row in rows}


@pytest.fixture
def term(template, tmp_path):
    return Term(template, tmp_path)


def worksheet(*people, group=""):
    """Each is a participant's number, name and day in January, and perhaps a status."""
    header = ["Identifier", "Full name", "Status", *(["Group"] if group else []), "Grade"]
    rows = [[*header, "Maximum grade", "Can be changed", "Last modified (submission)", "Comments"]]
    for number, name, day, *status in people:
        rows.append([f"Participant {number}", name, *(status or ["Submitted"]), *group.split()])
        rows[-1] += ["", "10.00", "Yes", f"{day} January 2026, 10:00 AM", ""]
    return as_csv(rows)


def moodle(folder, work):
    return {f"{folder}_assignsubmission_file/work.ipynb": work}


def roster(*groups):
    return "id,name,group\n" + "".join(f"s{n},Pupil {'ABC'[n]},{g}\n" for n, g in enumerate(groups))


def test_new_groups_do_not_take_over_earlier_work_unless_that_is_asked(term):
    first = {"red_501_9001_toy.ipynb": FINAL, "blue_503_9003_toy.ipynb": SLIP}
    before = term.grade(first, roster=roster("Red", "Red", "Blue"))
    assert before == {"Pupil A": 7, "Pupil B": 7, "Pupil C": 6}
    regrouped = roster("Red", "Blue", "Blue")
    assert term.grade({"red_501_9101_two.ipynb": term.second}, roster=regrouped) == before
    assert term.scores("two") == {"Pupil A": 7, "Pupil B": None, "Pupil C": None}
    assert term.grade(first) == before
    assert term.grade(roster=regrouped, assignment="toy") == before | {"Pupil B": 6}


def test_one_member_does_not_stand_for_the_group(term):
    term.grade({"red_501_9001_toy.ipynb": FINAL}, roster=roster("Red", "Red"))
    with pytest.raises(SeqbookError, match='name "Red"'):
        term.grade({"new.ipynb": SLIP}, student="s1")
    assert term.grade({"new.ipynb": SLIP}, student="red") == {"Pupil A": 6, "Pupil B": 6}
    assert {grade.status for grade in term.course.withdraw("Red", "toy").grades} <= {"missing"}


def test_this_weeks_times_are_not_last_weeks(term):
    term.set_deadlines()
    term.grade({"a/toy.ipynb": FINAL}, times="id,time\na,2026-01-15 10:00")
    folder = {"a/toy.ipynb": FINAL, "a/two.ipynb": term.second}
    assert term.grade(folder, times="id,time\na,2026-01-23 10:00") == {"a": 7}
    assert term.scores("two") == {"a": 6}


def test_an_old_table_does_not_make_a_new_file_punctual(term):
    term.set_deadlines()
    times = "id,time\n501,2026-01-15 10:00"
    assert term.grade({"a_501_9001_toy.ipynb": SLIP}, times=times) == {"a": 6}
    for _ in range(2):
        assert term.grade({"a_LATE_501_9009_toy.ipynb": FINAL}, times=times) == {"a": None}
    assert term.grade(times="id,time\n501,2026-01-16 10:00") == {"a": 6}


def test_last_weeks_participant_is_not_this_weeks_group(term):
    sheet = worksheet((11, "Pupil A", 15), (12, "Pupil B", 15))
    term.grade(moodle("Pupil A_11", FINAL) | moodle("Pupil B_12", FINAL), roster=sheet)
    term.grade(moodle("Team Z_12", term.second), roster=sheet)
    assert term.scores("two") == {"Pupil A": None, "Pupil B": None, "Team Z": 7}
    with pytest.raises(SeqbookError, match="another Moodle assignment"):
        term.course.export("moodle", assignment="two", template=table(term.folder, sheet))


def test_next_weeks_worksheet_of_groups_waits_for_its_download(term):
    term.set_deadlines()
    first = worksheet((11, "Pupil A", 18, EXTENDED), (12, "Pupil B", 18, EXTENDED), group="Red")
    before = term.grade(moodle("Red_3", FINAL), roster=first)
    second = worksheet((21, "Pupil A", 23), (22, "Pupil B", 23), group="Red")
    assert term.grade(roster=second) == before == {"Pupil A": 7, "Pupil B": 7}
    assert term.grade(moodle("Red_3", term.second)) == before
    assert term.scores("two") == {"Pupil A": 6, "Pupil B": 6}


def test_last_weeks_worksheet_does_not_name_this_weeks_members(term):
    term.grade(moodle("Red_3", FINAL), roster=worksheet((11, "Pupil A", 15), group="Red"))
    term.grade(moodle("Red_3", term.second))
    assert term.scores("two") == {"Pupil A": None, "Red": 7}
    assert any("give its worksheet" in doubt for g in term.summary.grades for doubt in g.doubts)


def test_each_sections_worksheet_counts(term):
    term.set_deadlines()
    term.grade(moodle("Pupil A_11", FINAL), times=worksheet((11, "Pupil A", 18, EXTENDED)))
    scores = term.grade(moodle("Pupil B_12", FINAL), times=worksheet((12, "Pupil B", 19)))
    assert scores == {"Pupil A": 7, "Pupil B": 3}


@pytest.mark.parametrize(
    ("download", "student"),
    [
        ({"HW_a_attempt_2026-01-17-10-00-00_toy.ipynb": SLIP}, "a"),
        ({"a_501_9001_toy.zip": b"PK"}, "501"),
        ({"A_11_assignsubmission_file/toy.zip": b"PK"}, "A_11"),
        ({"a/toy.ipynb": SLIP}, "a"),
    ],
)
def test_the_download_again_does_not_undo_a_file_that_mended_it(term, download, student):
    term.set_deadlines()
    term.grade(download)
    term.grade({"new.ipynb": FINAL}, student=student, time="2026-01-15 10:00")
    assert list(term.grade(download).values()) == [7]


@pytest.mark.parametrize(
    ("name", "status"), [("plan.xlsx", "graded"), ("why.pdf", "needs-marking")]
)
def test_another_file_in_a_later_attempt_takes_no_points_unasked(term, name, status):
    term.set_deadlines()
    attempt = "HW_a_attempt_2026-01-{}-10-00-00_{}".format
    term.grade({attempt(15, "toy.ipynb"): FINAL, attempt(19, name): b"x"})
    grade = term.summary.grades[0]
    assert (grade.status, grade.late_penalty, grade.lacks_time) == (status, None, "pdf" in name)


def test_a_roster_id_that_is_someone_elses_canvas_id(term):
    term.grade({"apupil_502_9001_toy.ipynb": FINAL}, roster="id,name\n501,Pupil A\n502,Pupil B")
    assert term.grade({"new.ipynb": SLIP}, student="Pupil B") == {"Pupil A": 7, "Pupil B": 6}


def test_half_a_download_must_be_finished_before_another(term, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Collector, "_keep", lambda *given, **options: exit())
        term.grade({"a/toy.ipynb": FINAL})
    with pytest.raises(SeqbookError, match="only partly taken in"):
        term.grade({"b/toy.ipynb": FINAL})


def test_a_kept_notebook_is_saved_again_or_given_to_its_real_author(term):
    pictured = with_cells(toy(), last=[text("![plot](../figures/plot.png)")])
    term.grade({"wrong/code/toy.ipynb": pictured, "wrong/figures/plot.png": b"x"})
    kept = term.course.path / "submitted/wrong/toy/toy.ipynb"
    kept.write_text(kept.read_text() + "\n")
    assert term.course.grade().grades[0].submission.documents.keys() == {"../figures/plot.png"}
    term.course.grade(kept, student="right")
    term.course.withdraw("wrong", "toy")
    assert [(g.student, g.auto_score) for g in term.course.grade(again=True).grades] == [
        ("right", 7)
    ]


def test_each_table_may_have_headers_of_its_own(term):
    term.set_deadlines()
    term.grade({"r1001/toy.ipynb": FINAL}, roster="Kode,name\nr1001,A", columns={"id": "Kode"})
    assert term.grade(times="Wer,time\nr1001,2026-01-16 10:00", columns={"id": "Wer"}) == {"A": 6}
    for _ in range(2):  # a command that has done its work can be repeated
        assert term.grade({"r1001/toy.ipynb": FINAL}, time="on-time") == {"A": 6}
