"""Plain nbgrader assignments, written as instructors write them, and work handed in on them."""

import copy
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from nbgrader.api import Gradebook

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
CONFIG = 'c = get_config()\nc.CourseDirectory.course_id = "stats101"\nc.Execute.timeout = 10\n'
SCHEME = "\n\n=== BEGIN MARK SCHEME ===\n{}\n=== END MARK SCHEME ==="


def given(source, kind="code", name="", **roles):
    cell = {"cell_type": kind, "metadata": {}, "source": dedent(source).strip("\n")}
    if name:
        facts = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        cell["metadata"]["nbgrader"] = facts | roles | {"grade_id": name}
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def prose(source):
    return given(source, "markdown")


def read_only(name, source):
    return given(source, name=name, locked=True)


def solution(name, source):
    return given(source, name=name, solution=True)


def graded(name, points, source):
    return given(source, name=name, grade=True, locked=True, points=points)


def manual(name, points, source, kind="markdown"):
    return given(source, kind, name, grade=True, solution=True, points=points)


def task(name, points, source):
    return given(source, "markdown", name, task=True, locked=True, points=points)


def notebook(*cells):
    return {"cells": list(cells), "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 4}


def answered(source, **answers):
    """What a student who is given `source` hands in. An answer of None is left blank."""
    work = copy.deepcopy(source)
    for cell in work["cells"]:
        facts = cell["metadata"].get("nbgrader", {})
        text = re.sub(r"(?s)[#=]+ BEGIN (HIDDEN|MARK).*END (HIDDEN|MARK)[^\n]*", "", cell["source"])
        if facts.get("solution") and (answer := answers.get(facts["grade_id"], "")) is None:
            is_code = cell["cell_type"] == "code"
            stub = (
                "# YOUR CODE HERE\n{}raise NotImplementedError()" if is_code else "YOUR ANSWER HERE"
            )
            region = re.search(r"(?s)( *)### BEGIN SOLUTION.*END SOLUTION", text)
            text = (
                text.replace(region[0], region[1] + stub.format(region[1]))
                if region
                else stub.format("")
            )
        elif facts.get("solution"):
            text = dedent(answer).strip("\n") or re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", text)
        cell["source"] = text.rstrip("\n")
    return work


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def nbgrader(folder, *arguments):
    # jsonschema would spend seconds of each command on a grammar that notebooks do not need.
    start = "import runpy, sys; sys.modules['rfc3987_syntax'] = None; "
    start += "runpy.run_module('nbgrader', run_name='__main__')"
    command = [sys.executable, "-c", start, *map(str, arguments)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def gradebook_of(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}", "stats101")


def automatic_scores(course, assignment):
    """By student, notebook and cell, through nbgrader's own classes."""
    with gradebook_of(course) as gradebook:
        return {
            (handed.student_id, work.name, grade.name): grade.auto_score
            for handed in gradebook.assignment_submissions(assignment)
            for work in handed.notebooks
            for grade in work.grades
        }


# A week's lab in two notebooks, with a data file and a module. The first leaves a file for the
# second, and both have a cell called "summary".
DESCRIBE = notebook(
    prose("# Describing the heights of seedlings"),
    read_only("load", """
        import csv
        from nearness import close
        heights = [float(row["cm"]) for row in csv.DictReader(open("data/heights.csv"))]
    """),
    prose("Write `mean`, which raises `ValueError` for an empty list."),
    solution("mean", """
        def mean(values):
            ### BEGIN SOLUTION
            if not values:
                raise ValueError("no values")
            return sum(values) / len(values)
            ### END SOLUTION
    """),
    given("mean(heights)"),
    graded("mean_works", 2, """
        assert close(mean([1, 2, 3]), 2), "the mean of 1, 2 and 3"
        ### BEGIN HIDDEN TESTS
        assert close(mean([7919, 104729, -3, 5]), 28162.5), "SECRET"
        ### END HIDDEN TESTS
    """),
    graded("check-empty", 0.5, """
        try:
            mean([])
        except ValueError:
            pass
        else:
            raise AssertionError("it did not raise")
    """),
    prose("Write `median`. Each case that it gets right earns a point."),
    solution("median", """
        def median(values):
            ### BEGIN SOLUTION
            ordered, half = sorted(values), len(values) // 2
            return (ordered[half] + ordered[~half]) / 2
            ### END SOLUTION
    """),
    graded("median_cases", 3, """
        cases = [([1, 2, 3], 2), ([3, 1, 2], 2), ([1, 2, 3, 10], 2.5)]
        sum(median(values) == wanted for values, wanted in cases)
    """),
    prose("When do the mean and the median differ?"),
    manual("summary", 2, "With outliers." + SCHEME.format("- 2 points: names outliers")),
    given('open("centre.txt", "w").write(str(mean(heights)))'),
)  # fmt: skip
SPREAD = notebook(
    prose("# How far the heights spread around their centre"),
    given('import os\ncentre = float(open("centre.txt").read())'),
    solution("spread", "spread = max(abs(x - centre) for x in (2, 4, 9))"),
    graded("summary", 1, """
        assert os.environ["NBGRADER_EXECUTION"] == "autograde"
        ### BEGIN HIDDEN TESTS
        assert spread == 4
        ### END HIDDEN TESTS
    """),
    prose("Print each height's distance from the centre."),
    manual("distances", 1, "print([x - centre for x in (2, 4, 9)])", "code"),
    task("reflect", 1.5, "Try another measure." + SCHEME.format("- 1.5 points: a sound one")),
)  # fmt: skip
LAB = {
    "source/lab/describe.ipynb": DESCRIBE,
    "source/lab/spread.ipynb": SPREAD,
    "source/lab/data/heights.csv": "cm\n2\n4\n9\n",
    "source/lab/nearness.py": "def close(a, b):\n    return abs(a - b) < 1e-9\n",
    "source/lab/notes.txt": "The heights are in centimetres.\n",
}
ONLY_FOR_THREE = "def mean(values):\n    return sum(values) / 3"
UNSORTED = "def median(values):\n    return values[len(values) // 2]"


def lab_work(student, time="2026-03-01 09:00:00.000000 UTC", **answers):
    """Its files in `submitted/`, as nbgrader's exchange leaves them."""
    files = {name.removeprefix("source/lab/"): content for name, content in LAB.items()}
    files |= {n: answered(c, **answers) for n, c in files.items() if n.endswith(".ipynb")}
    files |= {"timestamp.txt": time, "submission_secret.txt": f"of-{student}"}
    return {f"submitted/{student}/lab/{name}": content for name, content in files.items()}
