"""The same class, with feedback: by `seqbook grade`, by stock nbgrader, and by nbgrader tuned."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from grader.course import Course
from seqbook.cores import usable_cores
from tests.classroom import nbgraders_gradebook
from tools.benchmark.classes import BACKPROP, has_feedback, scores_in, write_class
from tools.benchmark.timing import SCRIPTS, Report, seqbook, timed


def compare(folder: Path, size: int, report: Report) -> None:
    """nbgrader diagnoses nothing, so our time is also given for a class that needs no diagnosis."""
    seqbook("init", folder / "blank")
    seconds = {}
    for name, natural in (("known", False), ("class", True)):
        expected = write_class(folder / name, 3 * size, natural)
        ours = shutil.copytree(folder / "blank", folder / f"ours-{name}")
        seconds[natural] = seqbook("grade", folder / name, "--course", ours).seconds
        mistakes = "natural mistakes" if natural else "known mistakes alone"
        report.figure(f"seqbook grade, {3 * size} with {mistakes}: {seconds[natural]:.1f} s")
        report.target("its scores are the expected ones", scores_in(ours) == expected)
    results = [grade.result for grade in Course(ours).grades() if grade.result]
    failed = [
        a.verdict for r in results for a in r.answers.values() if a.verdict.status == "failed"
    ]
    unlisted = sum(not verdict.mistake for verdict in failed)
    report.figure(f"{unlisted} of its {len(failed)} wrong answers make no mistake that we list")
    for name, least in (("tuned", 20), ("stock", 50)):
        theirs, scores = _nbgrader(folder, list(expected), tuned=name == "tuned")
        times = f"{theirs / seconds[True]:.1f} times as long ({theirs / seconds[False]:.1f})"
        report.figure(f"nbgrader, {name}: {theirs:.1f} s, {times}")
        report.target("its scores are the same", scores == expected)
        report.target(f"at least {least} times as fast", theirs / seconds[True] >= least)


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
        words = nbgrader, "autograde", BACKPROP.name, *options
        # Side by side it now and then fails on a notebook. A second run takes only those.
        if timed(*words, folder=course, variables=variables, most_exit_code=1).exit_code:
            timed(*words, folder=course, variables=variables)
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
