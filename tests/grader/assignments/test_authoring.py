"""An instructor writes an assignment, slips, and tries it with `seqbook try`."""

import re
import shutil

import pytest

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.lint import lint
from grader.assignments.notebooks import validate
from grader.assignments.recorder import record
from seqbook.checks.recording import SUFFIX, read_recording
from tests.classroom import TOY, edit, seqbook
from tools import ROOT

OURS = assignments_in(ROOT / "solutions")
SOURCE, CHECKS, MISTAKES = "assignment.py", "checks.py", "mistakes.py"


@pytest.fixture
def clipping(tmp_path):
    """The example in docs/assignments.md."""
    manual = (ROOT / "docs/assignments.md").read_text("utf-8")
    (folder := tmp_path / "clipping").mkdir()
    for name, text in re.findall(r"^`(\w+\.py)`:\n\n```python\n(.*?)```", manual, re.M | re.S):
        (folder / name).write_text(text)
    return folder


def test_the_manuals_example_passes_and_shows_what_students_will_read(clipping, monkeypatch):
    monkeypatch.chdir(clipping)
    before = set(clipping.iterdir())
    result = seqbook("try", ".", "--verbose")
    assert result.exit_code == 0
    assert "✗ clip: Entries below -limit" in result.output
    assert "under 1 secret" in result.output
    assert "Warning" not in result.output
    assert set(clipping.iterdir()) == before


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (SOURCE, 'exercise="clip"', 'excercise="clip"', r"line \d+: this marker cannot be read"),
        (SOURCE, 'exercise="clip"', "exercise=clip", "this marker cannot be read"),
        (SOURCE, "%% exercise", "%%exercise", "this marker cannot be read"),
        (SOURCE, "%% exercise", "%% [markdown] exercise", "this marker cannot be read"),
        (SOURCE, ' exercise="clip" points=2', "", "a solution stands outside an exercise"),
        (SOURCE, "def clip", "def clamp", "line 17: the cell of clip must define"),
        (SOURCE, "    ### END SOLUTION\n", "", "in clip, pair each"),
        (SOURCE, "limit, limit)", "limit, limit", "assignment.py, line 19: SyntaxError"),
        (SOURCE, "x.clamp(", "F.hardtanh(x, ", r"return F.hardtanh.*\n.*only the set-up cells"),
        (SOURCE, "import torch", "import troch", r"ModuleNotFoundError.*\n    import troch"),
        (SOURCE, "import torch", "# %matplotlib inline\nimport torch", "Keep magics"),
        (CHECKS, "draw)]", "draw), Probe('b', draw, id='1')]", "two probes have the same id"),
        (CHECKS, ", normal", "", r"checks.py, line 5: NameError.*\n    return"),
        (CHECKS, '[Probe("a vector", draw)]', 'Probe("a", draw)', "line 8: .*a list of probes"),
        (CHECKS, 'Check([Probe("a vector", draw)])', "[]", r"give clip a Check\("),
        (CHECKS, "draw)]", "draw)], forbids='torch.clamp'", "line 8: .*forbids is a list"),
        (CHECKS, "draw)]", "{'x': 1})]", "line 8: .*inputs is a function"),
        (CHECKS, "draw)]", "draw, call=draw)]", "line 8: .*in quotes"),
        (CHECKS, "0.5}", "0.5}, 1", "must return a dict"),
        (CHECKS, '{"x"', '{"limit": 0, "x"', r"called as clip\(limit, x\)"),
        (CHECKS, "draw)]", "draw, hidden_inputs=lambda r: 1 / 0)]", "line 8: ZeroDivisionError"),
        (CHECKS, "draw)]", "draw, at_most={'eror': 1})]", "reference of clip: "),
        (MISTAKES, '"None"', '"None)"', "in the mistake one_side of clip: SyntaxError"),
        (MISTAKES, "    ]\n", "    ][0]\n", "give clip a list of mistakes"),
    ],
)
def test_a_slip_is_named_with_its_place(clipping, file, old, new, words):
    edit(clipping / file, old, new)
    result = seqbook("try", clipping)
    assert result.exit_code == 2
    assert re.search(words, result.output), result.output


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (SOURCE, "points=2", "points=5", '"1. Clip (2 points)" stands above points=5'),
        (SOURCE, "from seqbook.checks import check", "", "the check cells will fail"),
        (SOURCE, " SOLUTION", "", "clip has no ### BEGIN SOLUTION"),
        (CHECKS, "normal(random, 8)", "__import__('torch').randn(80)", "another generator"),
        (MISTAKES, '"None"', '"-1 * limit"', "tells the mistake one_side from the reference"),
    ],
)
def test_a_doubtful_assignment_is_released_with_a_warning(course, clipping, file, old, new, words):
    edit(clipping / file, old, new)
    shutil.copytree(clipping, course / "solutions/clipping")
    result = seqbook("grade", "--course", course)
    assert result.exit_code == 0
    assert words in result.output
    assert f"seqbook try {course / 'solutions/clipping'}" in result.output
    assert words not in seqbook("grade", "--course", course).output


def test_hints_for_no_exercise_get_a_warning(clipping):
    (clipping / "hints.toml").write_text('clipp = ["Look again."]')
    assert "hints.toml names clipp" in seqbook("try", clipping).output


def test_a_folder_without_a_notebook_gets_a_warning(course):
    (course / "solutions/toy/assignment.py").rename(course / "solutions/toy/toy.py")
    assert "toy has no assignment.py" in seqbook("grade", "--course", course).output


@pytest.mark.parametrize("slip", ['questoin="why"', "question=why", 'question="why not"'])
def test_a_slip_in_a_marker_does_not_hand_out_the_model_answer(course, slip):
    edit(course / "solutions/toy/assignment.py", 'question="why"', slip)
    assert seqbook("grade", "--course", course).exit_code == 2
    assert "sum of squares" not in (course / "release/toy/toy.ipynb").read_text()


def test_a_mistake_that_passes_and_an_alternative_that_fails_are_reported(clipping):
    edit(clipping / MISTAKES, '"None"', '"-1 * limit"')
    (clipping / "alternatives.py").write_text("def clip__lazy(x, limit):\n    return x\n")
    result = seqbook("try", clipping, "--seeds", 0)
    assert result.exit_code == 1
    assert "WRONG clip, mistake one_side, visible: It would get full marks" in result.output
    assert "WRONG clip, alternative lazy, visible: A right answer should pass" in result.output


def test_a_reference_that_misses_its_bound_is_reported(tmp_path):
    folder = shutil.copytree(TOY.folder, tmp_path / "toy")
    edit(folder / SOURCE, "slope * x", "slope + x")
    result = seqbook("try", folder, "--only", "fit")
    assert result.exit_code == 1
    assert "WRONG fit, reference, seed 0" in result.output
    assert "totals" not in result.output


def test_a_wrong_folder_or_exercise_gets_the_right_ones(clipping):
    assert f"such as {clipping}" in seqbook("try", clipping.parent).output
    assert "no exercise clp: clip" in seqbook("try", clipping, "--only", "clp").output


@pytest.mark.parametrize("name", OURS)
def test_our_own_assignments_get_no_warning(name):
    assert validate(OURS[name].folder / SOURCE, OURS[name].text(SOURCE)) == {}
    recording = read_recording(ROOT / "exercises" / name / f"{name}{SUFFIX}")
    assert lint(OURS[name], recording) == []


def test_every_exercises_error_is_reported_in_one_run(tmp_path):
    folder = shutil.copytree(TOY.folder, tmp_path / "toy")
    more = [
        ("sound", "def sound(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION"),
        ("unchecked", "def unchecked(x):\n    return x"),
        ("unpaired", "def unpaired(x):\n    ### BEGIN SOLUTION\n    return x"),
    ]
    with (folder / SOURCE).open("a") as source:
        source.writelines(f'\n\n# %% exercise="{name}" points=1\n{body}\n' for name, body in more)
    edit(folder / CHECKS, "CHECKS = {", 'CHECKS = {"sound": Check([Probe("three", numbers)]),')
    edit(folder / SOURCE, "range(len(numbers))]", "range(len(numbers)]")
    edit(folder / SOURCE, "x**2 for x", "y**2 for x")
    edit(folder / SOURCE, "def fit", "def fitted")
    result = seqbook("try", folder)
    assert result.exit_code == 2
    for words in ("SyntaxError", "NameError", "of fit must define", "no check for unchecked"):
        assert words in result.output
    assert "in unpaired, pair each" in result.output
    assert "ok    sound, reference" in result.output
    assert "Error" not in seqbook("try", folder, "--only", "sound").output


@pytest.fixture
def rides(tmp_path):
    """The example in docs/answers.md."""
    manual = (ROOT / "docs/answers.md").read_text("utf-8")
    (folder := tmp_path / "rides").mkdir()
    for name, text in re.findall(r"^`(\w+\.\w+)`:\n\n```\w+\n(.*?)```", manual, re.M | re.S):
        (folder / name).write_text(text)
    return folder


def test_the_manuals_homework_passes(rides):
    result = seqbook("try", rides)
    assert result.exit_code == 0
    assert "ok    chart, alternative by_pandas" in result.output
    assert (record(Assignment(rides)).format, record(TOY).format) == (2, 1)
    assert "Warning" not in result.output


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('y axis "Distance"', "y axis", 'chart must be labelled "Distance"'),
        ("index, totals)", "index, sorted(totals))", "chart sorts its bars"),
        ('["km"].median()', '["station"].value_counts()', "order that value_counts gives"),
        ('["km"].median()', '.sort_values("station")', 'Add sorted_by=["station"]'),
        ('plt.ylabel("Distance")', "plt.axhline(typical)", "chart builds on typical"),
        ("plt.bar(totals.index, totals)", "plt.hexbin(totals, totals)", "cannot be compared"),
        ("plt.bar(totals.index, totals)", "", "draws no figure with data"),
        ('rides["km"].median()', "totals.reset_index()", "builds on totals, whose order is free"),
        ('["km"].median()', '.groupby("km")', "leaves an object of type DataFrameGroupBy"),
        ("typical = ", "middle = ", "the cell of typical must define a variable"),
    ],
)
def test_a_trap_in_a_homework_is_pointed_out(rides, old, new, words):
    edit(rides / SOURCE, old, new)
    edit(rides / CHECKS, "secret=True", "secret=True" * ("whose" not in words))
    exercise = "typical" if "median" in old or "typical" in old else "chart"
    assert words in seqbook("try", rides, "--only", exercise).output
