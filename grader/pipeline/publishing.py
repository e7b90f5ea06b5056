"""Works out the grades, and brings `grades.csv`, the feedback and the class report up to date."""

import contextlib
from collections.abc import Mapping

from grader.pipeline.pages import write_pages
from grader.pipeline.project import write_leaderboards
from grader.pipeline.workspace import Workspace
from grader.records import EXCHANGE_FILES, TIMESTAMP, Entry, Grade, Key, Submission
from grader.reports.class_report import class_report, summarise
from grader.reports.grades import Grades
from grader.reports.scores import Unmarked
from grader.reports.spreadsheet import grade_rows, log_rows
from grader.reports.term import term_grades
from grader.store.score_copies import copy_scores
from grader.store.state import ADJUSTMENTS, GRADES_FILE, LEFTOVERS, RULES, SCORES, rubrics
from grader.students.enrolment import Enrolment
from grader.students.policy import rules_in
from grader.students.tables import as_csv
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError

_UNCOLLECTED = "Its folder in submitted/ is new or has changed. Run seqbook grade."
_UNMARKED = " before marking"


def enrolment_of(space: Workspace, entries: Mapping[Key, Entry]) -> Enrolment:
    joined = {each.person.id for each in space.adjustments if each.person}
    return Enrolment(
        entries.values(), space.tables.class_list(), space.gradebook.students() | joined
    )


def unmarked_grades(
    space: Workspace, as_last_run: bool = False
) -> tuple[list[Unmarked], list[str]]:
    """With the warnings. `as_last_run` takes results though their checks have changed."""
    entries = dict(space.entries)
    for student, name in set() if as_last_run else space.uncollected():
        work = space.work((student, name)) or Submission(student=student, assignment=name)
        entries[student, name] = Entry(work.but(problem=""), failure=_UNCOLLECTED)
    grades = Grades(enrolment_of(space, entries), space.deadlines, space.policy, space.adjustments)
    in_use = {name for _, name in entries} | (set() if as_last_run else space.deadlines.of.keys())
    recordings = [space.recording(name) for name in space.assignments if name in in_use]
    return grades.unmarked(recordings, {} if as_last_run else space.checks_digests), grades.warnings


def with_marks(space: Workspace, rows: list[Unmarked]) -> list[Grade]:
    """As they stand now, since marking may go on beside any command."""
    keys = [row.grade.submission.key if row.grade.submission else None for row in rows]
    with space.gradebook.transaction():
        marks = space.gradebook.marks(keys[0] if len(set(keys)) == 1 else None)
        names = {row.grade.assignment for row in rows}
        rubrics_of = {name: space.gradebook.state(rubrics(name)) for name in names}
    return [
        row.marked(marks[key] if key else {}, rubrics_of[row.grade.assignment])
        for row, key in zip(rows, keys, strict=True)
    ]


def work_out_grades(space: Workspace, as_last_run: bool = False) -> tuple[list[Grade], list[str]]:
    rows, warnings = unmarked_grades(space, as_last_run)
    return with_marks(space, rows), warnings


def note_marked_scores(space: Workspace) -> None:
    """For marks given since the last report, so that a change is told from the right score."""
    scores = {(s, name): score for s, name, score in space.gradebook.state(SCORES)}
    unmarked = {name for (_, name), score in scores.items() if score.endswith(_UNMARKED)}
    if unmarked and any(name in unmarked for _, name in space.gradebook.marks()):
        with contextlib.suppress(SeqbookError, OSError):  # the command itself meets and reports it
            for grade in work_out_grades(space, as_last_run=True)[0]:
                if scores.get(key := (grade.student, grade.assignment), "").endswith(_UNMARKED):
                    scores[key] = _in_words(grade) or scores[key]
            space.gradebook.set_state(SCORES, [(*key, s) for key, s in scores.items()])


def publish(space: Workspace) -> tuple[list[Grade], list[str], list[str]]:
    """Returns the grades, the scores that have moved, and the warnings."""
    folder, gradebook = space.folder, space.gradebook
    rows, warnings = unmarked_grades(space)
    write_log(space)
    with folder.publishing():
        grades = with_marks(space, rows)
        write_grades(space, grades, changed=grades)
    copy_scores(
        gradebook, (g for g in grades if g.submission and g.submission.key in space.entries)
    )
    _write_exchange_files(space, grades)
    before = {(s, name): score for s, name, score in gradebook.state(SCORES)}
    paged = {(grade.student, grade.assignment): grade for grade in grades if grade.submission}
    for key in before.keys() - paged.keys():
        folder.remove_pages(*key)
    write_report(space, grades, warnings)
    write_leaderboards(space, grades)
    now = {key: _in_words(grade) or before.get(key, "") for key, grade in paged.items()}
    gradebook.set_state(SCORES, [(*key, score) for key, score in now.items()])
    moved = [
        f"{grade.title}: was {was}, now {score}"
        for grade in grades
        if (was := before.get(key := (grade.student, grade.assignment)))
        and (score := now.get(key, grade.status)) != was
    ]
    return grades, moved, warnings


def write_grades(space: Workspace, grades: list[Grade], changed: list[Grade]) -> None:
    """`grades.csv`, and the feedback of those that have changed. Hold the lock for publishing."""
    write_pages(space, changed)
    _write_spreadsheet(space, as_csv(grade_rows(grades)).encode())


def write_report(space: Workspace, grades: list[Grade], warnings: list[str]) -> None:
    order, term = in_order(space, grades), []
    summaries = [
        summarise(
            space.recording(name),
            space.assignments[name].references,
            [grade for grade in grades if grade.assignment == name],
            space.cache,
        )
        for name in order
    ]
    try:
        term = term_grades(grades, space.policy, order)
    except SeqbookError as error:  # it stops only the term's export
        warnings = [*warnings, str(error)]
    page = class_report(summaries, term, space.gradebook.state(LEFTOVERS), warnings)
    space.folder.write_generated(space.folder.report, page.encode())


def in_order(space: Workspace, grades: list[Grade]) -> list[str]:
    return space.deadlines.in_order(dict.fromkeys(grade.assignment for grade in grades))


def _in_words(grade: Grade) -> str:
    """Empty while the work waits to be run."""
    if grade.score is not None:
        return f"{grade.score:g}"
    if grade.auto_score is not None and grade.status == "needs-marking":
        return f"{grade.auto_score:g}{_UNMARKED}"
    return "" if grade.status in ("missing", "error") else grade.status


def write_log(space: Workspace) -> None:
    """An edit to the course's rules is an event too, whose reason is the line's comment."""
    folder, gradebook = space.folder, space.gradebook
    now = rules_in(folder.deadlines) | rules_in(folder.policy)
    with gradebook.transaction():
        before = gradebook.state(RULES)
        for rule in (rule for rule in before if rule not in now):
            space.log("edit", f"No longer in {rule}", "")
        for rule in (rule for rule in now if rule not in before):
            space.log("edit", f"In {rule}", now[rule])
        gradebook.set_state(RULES, list(now))
    if log := gradebook.state(ADJUSTMENTS):
        folder.write_generated(folder.log, ("\ufeff" + as_csv(log_rows(log))).encode())


def _write_exchange_files(space: Workspace, grades: list[Grade]) -> None:
    """`nbgrader release_feedback` stops at the first page that lacks them."""
    folder, works = space.folder, [(g.student, g.submission) for g in grades if g.submission]
    exchanged = {work.assignment for _, work in works if TIMESTAMP in work.files}
    for student, work in (pair for pair in works if pair[1].assignment in exchanged):
        page = folder.student_file("feedback", student, work.assignment, ".html")
        # A page's name in the exchange comes from its secret, so nobody may guess one.
        secret = short_digest(f"{folder.secret} {work.key}".encode())
        for name, otherwise in zip(EXCHANGE_FILES, (work.receipt.handed_in, secret), strict=True):
            source = folder.root / work.files[name] if name in work.files else None
            content = (
                source.read_bytes() if source and source.is_file() else str(otherwise).encode()
            )
            folder.write_generated(page.with_name(name), content)


def _write_spreadsheet(space: Workspace, content: bytes) -> None:
    """What an instructor typed into `grades.csv` is not lost, though it changes no grade."""
    path, ours = space.folder.grades, space.gradebook.state(GRADES_FILE)
    present = short_digest(path.read_bytes()) if path.is_file() else ""
    if present == (digest := short_digest(content)) and digest in ours:
        return
    if ours and present and present not in ours:
        space.say(
            f"{path} was edited by hand, which changes no grade. The edited file is now "
            f"{space.folder.keep_in_history(path)}. To change a score, use seqbook overrule."
        )
    space.gradebook.set_state(GRADES_FILE, [present, digest])  # either, if we are cut off
    space.folder.write_generated(path, content, durable=True)
