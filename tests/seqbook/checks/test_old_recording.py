"""`NAME.checks.json` as release 0.3.0 wrote it, which learners and courses still hold."""

from pathlib import Path

import pytest

from grader.assignments.assignment import Assignment
from grader.assignments.probing import with_hidden_probes
from grader.assignments.trials import trials
from seqbook.checks.recording import read_recording
from seqbook.checks.values import decode, encode
from tools import ROOT

OLD = read_recording(Path(__file__).with_name("release_0_3_0") / "01_backprop.checks.json")
ASSIGNMENT = Assignment(ROOT / "solutions/01_backprop")


@pytest.mark.parametrize("exercise", OLD.exercises, ids=lambda exercise: exercise.name)
def test_every_answer_gets_its_verdict_in_the_notebook_and_in_grading(exercise):
    graded = with_hidden_probes(ASSIGNMENT, exercise, "secret")
    for trial in trials(ASSIGNMENT, exercise):
        for probes in (exercise, graded):
            verdict = trial.judge(ASSIGNMENT, probes)
            assert (verdict.status, verdict.mistake) == (trial.status, trial.mistake), trial.label
            if trial.mistake:
                assert verdict.summary_text(exercise) == exercise.hints[trial.mistake]
                assert any(f"Probe: {p.label}." in verdict.report(exercise) for p in probes.probes)


def test_its_probes_get_the_ids_and_methods_that_a_new_recording_has():
    exercise = OLD.exercises[-1]
    new = with_hidden_probes(ASSIGNMENT, exercise, "secret").probes[len(exercise.probes) :]
    assert [(p.id, p.method) for p in exercise.probes] == [(p.id, p.method) for p in new][:2]
    assert "cubes the total" in exercise.probes[0].method


def test_an_object_that_it_recorded_is_the_same_as_one_seen_now():
    assert decode({"opaque": "an object of type map"}) == decode(encode(map(str, [])))
