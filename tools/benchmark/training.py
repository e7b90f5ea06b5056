"""Assignments that train, in PyTorch and in TensorFlow: one at a time, and one on each core."""

from pathlib import Path

from grader.assignments.assignment import Assignment
from grader.course import Course
from seqbook.cores import usable_cores
from tools import ROOT
from tools.benchmark.classes import write_work
from tools.benchmark.timing import Report, seqbook


def compare(folder: Path, size: int, report: Report) -> None:
    for name in ("02_mnist", "08_addition"):
        assignment, course = Assignment(ROOT / "solutions" / name), folder / name
        seqbook("init", course, "--assignment", name)
        costs = {}
        for batch, count in (("first", 1), ("alone", 1), ("together", usable_cores())):
            for number in range(count):
                student = f"{batch}-{number}"
                write_work(folder / batch / name, student, assignment, assignment.references)
            costs[batch] = seqbook("grade", folder / batch / name, "--course", course)
        alone, together = costs["alone"], costs["together"]  # the first also drew the probes
        report.figure(
            f"{name}: one notebook {alone.seconds:.1f} s; {usable_cores()} at once "
            f"{together.seconds:.1f} s, with the cores {together.busy:.0%} busy"
        )
        # A verdict on training quotes the accuracy to four digits.
        results = [grade.result for grade in Course(course).grades() if grade.result]
        verdicts = [[answer.verdict for answer in each.answers.values()] for each in results]
        passed = {verdict.status for verdict in verdicts[0]} == {"passed"}
        same = all(each == verdicts[0] for each in verdicts)
        report.target("all pass, with the same accuracy as alone", passed and same)
