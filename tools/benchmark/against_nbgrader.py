"""The same class, with feedback: by `seqbook grade`, by stock nbgrader, and by nbgrader tuned."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seqbook.cores import usable_cores
from tests.classroom import nbgraders_gradebook
from tools.benchmark.classes import BACKPROP, has_feedback, scores_in, write_class
from tools.benchmark.timing import SCRIPTS, Report, seqbook, timed


def compare(folder: Path, size: int, report: Report) -> None:
    expected = write_class(folder / "class", size)
    seqbook("init", folder / "blank")
    ours = shutil.copytree(folder / "blank", folder / "ours")
    seconds = seqbook("grade", folder / "class", "--course", ours).seconds
    report.figure(f"seqbook grade: {seconds:.1f} s for {size}")
    report.target("its scores are the expected ones", scores_in(ours) == expected)
    for name, least in (("tuned", 4), ("stock", 10)):
        theirs, scores = _nbgrader(folder, list(expected), tuned=name == "tuned")
        report.figure(f"nbgrader, {name}: {theirs:.1f} s, {theirs / seconds:.1f} times as long")
        report.target("its scores are the same", scores == expected)
        report.target(f"at least {least} times as fast", theirs / seconds >= least)


def _nbgrader(folder: Path, students: list[str], tuned: bool) -> tuple[float, dict[str, float]]:
    """Tuned, each core has a process with one thread, and a gradebook that it need not share."""
    count = usable_cores() if tuned else 1
    courses = [shutil.copytree(folder / "blank", folder / f"{tuned}-{n}") for n in range(count)]
    for number, student in enumerate(students):
        shutil.copytree(folder / "class" / student, courses[number % count] / "submitted" / student)
    options = ["--Execute.shutdown_kernel=immediate"] if tuned else []
    variables = {"OMP_NUM_THREADS": "1"} if tuned else {}

    def grade(course: Path) -> None:
        nbgrader = SCRIPTS / "nbgrader"
        timed(nbgrader, "autograde", BACKPROP.name, *options, folder=course, **variables)
        timed(nbgrader, "generate_feedback", BACKPROP.name, folder=course)

    started = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(grade, courses))
    seconds, scores = time.perf_counter() - started, {}
    for course in courses:
        with nbgraders_gradebook(course) as gradebook:
            for each in gradebook.assignment_submissions(BACKPROP.name):
                if has_feedback(course, each.student_id):
                    scores[each.student_id] = each.code_score
    return seconds, scores
