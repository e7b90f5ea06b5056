"""Writes the chapters' quizzes for an LMS. It needs only the course's secret, and no gradebook."""

from pathlib import Path

from grader.lms.base import Export
from grader.quizzes import canvas, moodle
from grader.quizzes.questions import quiz_names
from grader.quizzes.variants import VARIANTS, course_bank
from grader.store.folder import Folder
from seqbook.errors import SeqbookError
from seqbook.i18n import speaking

QUIZ_FORMATS = {"canvas-quiz": canvas, "moodle-quiz": moodle}


def export_quizzes(folder: Folder, kind: str, assignment: str | None, out: Path | None) -> Export:
    system, quizzes = QUIZ_FORMATS[kind], _chosen(folder, assignment)
    usual = f"{'all' if quizzes[1:] else quizzes[0]}-{kind}{system.SUFFIX}"
    out = out or folder.root / "exports" / usual
    if out.suffix.lower() != system.SUFFIX:
        raise SeqbookError(
            f"A {kind} is a {system.SUFFIX} file, so end --out with that, unlike {out}."
        )
    with speaking(folder.language or "en", *(f"book/{quiz}" for quiz in quizzes)):
        bank = course_bank(quizzes, folder.secret)
        folder.write_generated(out, system.write(bank), durable=True)
    count = sum(map(len, bank.values()))
    made = Export(files=[out])
    made.note(f"It has {count} questions, with {VARIANTS} variants of each: {', '.join(quizzes)}.")
    made.note(system.NEXT_STEP)
    made.note(
        "Keep it from students. Its numbers are this course's own, but the book has the method "
        "for each, and the answers to the questions without numbers."
    )
    return made


def _chosen(folder: Folder, assignment: str | None) -> list[str]:
    """Any of the book's quizzes may be named, also in a course that has other assignments."""
    ours = quiz_names()
    if assignment in ours:
        return [assignment]
    if not assignment and (in_course := [name for name in folder.assignments() if name in ours]):
        return sorted(in_course)
    problem = (
        f"There is no quiz for {assignment}: only the book's chapters have one."
        if assignment
        else "The course has none of the book's assignments, whose chapters have the quizzes."
    )
    raise SeqbookError(f"{problem} Name one with --assignment: {', '.join(ours)}.")
