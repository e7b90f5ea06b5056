"""What passes in Jupyter passes in the grader, and what fails there fails."""

import random
from dataclasses import replace

import pytest

from grader.assignments.assignment import Assignment
from seqbook.running.notebooks import read_notebook
from tests.classroom import TOY
from tests.seqbook.running.graders import checked, grading, loaded, passes, run_in_jupyter, saved
from tests.seqbook.running.habits import DRAFTS, HABITS, TORCH, with_habits
from tools import ROOT

pytestmark = pytest.mark.xdist_group("habits")

EXERCISES = list(TOY.references)


@pytest.fixture(scope="module")
def grade():
    with grading() as grade:
        yield grade


def mixes(names, size, seed):
    """Every habit, in a seeded order, `size` at a time."""
    order = random.Random(seed).sample(list(names), len(names))
    return [tuple(order[start : start + size]) for start in range(0, len(order), size)]


@pytest.mark.parametrize("name", HABITS)
def test_a_habit_costs_nothing(grade, tmp_path, name):
    result = grade(loaded(saved(tmp_path, *with_habits(TOY, {"length": HABITS[name]}))))
    assert (passes(result), result.notes) == (set(EXERCISES), [])
    assert result.written == {"why": "It is the root of a sum of squares."}


@pytest.mark.parametrize("name", DRAFTS)
def test_drafts_of_an_answer_that_is_trained_cost_nothing(grade, tmp_path, name):
    """It has only hidden probes, so no draft can be ruled out on the way."""
    result = grade(loaded(saved(tmp_path, *with_habits(TOY, {"fit": DRAFTS[name]}))))
    assert passes(result) == set(EXERCISES)


def agree(grade, folder, assignment, habits, wrong):
    path = saved(folder, *with_habits(assignment, habits, wrong))
    files = loaded(path).files  # as they were before Jupyter added to them
    run_in_jupyter(path, assignment)
    notebook = replace(read_notebook(path), files=files)
    assert notebook.saved_passes == assignment.references.keys() - wrong
    for result in (grade(notebook), checked(notebook, assignment)):
        assert (passes(result), result.unrepeated) == (notebook.saved_passes, {}), result.notes


@pytest.mark.kernel
@pytest.mark.parametrize("mix", mixes(HABITS, 3, seed=0), ids=", ".join)
def test_a_mix_of_habits_gets_jupyters_verdicts(grade, tmp_path, mix):
    agree(grade, tmp_path, TOY, dict(zip(EXERCISES, map(HABITS.get, mix), strict=False)), set())


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(4))
def test_mixes_with_pytorch_and_wrong_answers_get_jupyters_verdicts(tmp_path, seed):
    backprop, draw = Assignment(ROOT / "solutions/01_backprop"), random.Random(seed)
    names = list(backprop.references)
    habits = draw.sample([*TORCH.values()], 3) + draw.sample([*HABITS.values()], len(names) - 3)
    by_exercise = dict(zip(draw.sample(names, len(names)), habits, strict=True))
    with grading(backprop) as grade:
        agree(grade, tmp_path, backprop, by_exercise, set(draw.sample(names, 2)))
