"""Text is not identity: mending words changes no input and regrades nothing."""

import ast
import shutil
import subprocess
import sys

import pytest

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.digests import checks_digest
from grader.assignments.probing import with_hidden_probes
from grader.assignments.recorder import record
from seqbook.checks.notebook import judge_here
from seqbook.checks.observe import load_probes
from seqbook.checks.recording import SUFFIX, read_recording
from seqbook.checks.verdict import Verdict
from tests.classroom import TOY, edit
from tools import ROOT

OURS = assignments_in(ROOT / "solutions")


@pytest.fixture
def edited(tmp_path):
    def toy_with(*edits):
        folder = shutil.copytree(TOY.folder, tmp_path / "toy")
        for file, old, new in edits:
            edit(folder / file, old, new)
        return Assignment(folder)

    return toy_with


def all_inputs(assignment):
    graded = [with_hidden_probes(assignment, e, "secret") for e in record(assignment).exercises]
    return [(c.inputs, c.truth, c.seed) for e in graded for p in e.probes for c in p.cases]


@pytest.mark.parametrize(
    "change",
    [
        ("assignment.py", "the running totals", "the runing totals"),
        ("assignment.py", "(numbers):\n", '(numbers):\n    """Adds up."""\n    # Now:\n'),
        ("assignment.py", "points=2", "points=5"),
        ("assignment.py", "HALF = 0.5", "HALF = 1 / 2"),
        ("assignment.py", "It is the root", "It's the root"),
        ("assignment.py", "sum(ys) / sum(xs)", "(sum( ys )\n      / sum(xs))"),
        ("checks.py", '"three numbers"', '"3 numbers"'),
        ("checks.py", "def line(random):\n", 'def line(random):\n    """Points."""\n'),
        ("mistakes.py", "Take the root.", "Take the square root."),
        ("probes.py", "held_out):\n", 'held_out):\n    """We call what you return."""\n'),
    ],
)
def test_new_words_are_released_but_change_no_input_and_no_verdict(edited, change):
    reworded = edited(change)
    assert reworded.digest != TOY.digest
    assert reworded.checks_digest == TOY.checks_digest
    assert all_inputs(reworded) == all_inputs(TOY)


@pytest.mark.parametrize(
    "change",
    [
        ("assignment.py", "x**2", "x**3"),
        ("assignment.py", "x**2", "x**2.0"),
        ("assignment.py", "sum(ys) / sum(xs)", "sum(xs) / sum(ys)"),
        ("assignment.py", "import math", "import cmath as math"),
        ("assignment.py", 'question="why"', 'question="because"'),
        ("assignment.py", "# %%\nHALF", '# %% tags=["setup"]\nHALF'),
        ("checks.py", "999_999, 3", "999_999, 4"),
        ("checks.py", '"math.hypot"', '"math.dist"'),
        ("checks.py", '"error": 0.01', '"error": 0'),
        ("checks.py", '"a vector", numbers', '"a vector", numbers, id="v"'),
        ("checks.py", '"predict", "error"', '"error", "predict"'),
        ("mistakes.py", '"no_root"', '"rootless"'),
        ("mistakes.py", '"float"', '"int"'),
        ("probes.py", "max(", "min("),
    ],
)
def test_a_real_change_changes_the_digest(edited, change):
    assert edited(change).checks_digest != TOY.checks_digest


@pytest.mark.parametrize(
    ("checks", "counts"),
    [
        ("def p(size, label): return Probe(label, f(size))\np(2, 'X')", False),
        ("def p(a): return Probe(f'{a}!', f)\ndef q(b): return p(a=b)\nq('X')", False),
        ("NAME = 'X'\nProbe(label=NAME + '!', inputs=f)", False),
        ("def p(label): return Probe(label, f(label))\np('X')", True),
        ("NAME = 'X'\nProbe(NAME, f(NAME))", True),
        ("def p(label, word): return Probe(label, f(word))\np(*(), 'a', 'X')", True),
    ],
)
def test_a_label_counts_only_if_something_else_reads_it(checks, counts):
    before, after = (checks_digest("", code, "", "") for code in (checks, checks.replace("X", "Y")))
    assert (before != after) == counts


@pytest.mark.parametrize("name", OURS)
def test_none_of_our_own_labels_and_hints_is_in_the_digest(name):
    exercises = read_recording(ROOT / "exercises" / name / f"{name}{SUFFIX}").exercises
    hints = {hint for exercise in exercises for hint in exercise.hints.values()}
    labels = {probe.label for exercise in exercises for probe in exercise.probes}

    def reworded(file, texts):
        tree = ast.parse(OURS[name].text(file))
        found = [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n.value in texts]
        assert found
        for node in found:
            node.value += " (mended)" * (" " in node.value)  # one word may also be a name
        return ast.unparse(tree)

    text, probes = OURS[name].text("assignment.py"), OURS[name].text("probes.py")
    mended = checks_digest(
        text, reworded("checks.py", labels), probes, reworded("mistakes.py", hints)
    )
    assert mended == OURS[name].checks_digest


def test_the_digest_is_the_same_in_every_python():
    """The value is that of Python 3.11, 3.12 and 3.13. Changing it regrades every course."""
    code = "class A:\n  def f(self, *a, b=None): return f'{a!r:>{b}}é', u'', [*a][::2], b'', 0, ..."
    assert checks_digest("", code, code, "") == "48385c0d6fc34382"


def test_a_stored_verdict_takes_its_words_from_the_assignment_as_it_is_now(edited):
    def plain(assignment):
        return record(assignment).exercises[0]

    wrong = TOY.namespace_with(TOY.mistaken("totals", "one_short"))
    stored = judge_here(plain(TOY), wrong, load_probes("")).model_dump_json()
    assert "early" not in stored
    assert "three numbers" not in stored
    verdict = Verdict.model_validate_json(stored)
    now = plain(edited(("mistakes.py", "early", "too soon"), ("checks.py", "three num", "3 num")))
    assert "stops one number too soon.\n\nProbe: 3 numbers.\n  numbers = [" in verdict.report(now)
    gone = now.model_copy(update={"hints": {}, "probes": []})
    assert "totals: Not yet.\n\nProbe: #1.\n  numbers = [" in verdict.report(gone)


def test_only_what_is_needed_is_imported():
    script = f"""
import pathlib, sys
from grader.assignments.assignment import Assignment
from grader.assignments.probing import with_hidden_probes
from grader.assignments.trials import Trial
from seqbook.checks.recording import Exercise

toy = Assignment(pathlib.Path({str(TOY.folder)!r}))
exercise = Exercise.model_validate_json(sys.stdin.read())
assert toy.checks_digest and toy.setup_cells
trial = Trial("", toy.references["length"], "passed")
assert trial.judge(toy, with_hidden_probes(toy, exercise, "secret")).status == "passed"
assert not {{"torch", "nbgrader", "jupytext", "nbformat"}} & sys.modules.keys()
from grader.assignments.recorder import record
assert record(toy) and "torch" not in sys.modules
"""
    recorded = record(TOY).exercises[1].model_dump_json()
    subprocess.run([sys.executable, "-c", script], input=recorded, text=True, check=True, cwd=ROOT)
