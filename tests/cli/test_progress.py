"""`seqbook check` over a learner's whole folder."""

import shutil

import pytest

from seqbook.data.fetch import DataUnavailable
from seqbook_cli import check
from tests.classroom import TOY, blank, hand_in, seqbook, toy

UNFINISHED = {"totals": TOY.mistaken("totals", "one_short")}


@pytest.fixture
def checked(course, tmp_path, monkeypatch):
    """Checks a folder with assignment 1 untouched and these notebooks of the toy assignment."""
    exercises = shutil.copytree(course / "release", tmp_path / "mine/exercises")
    chapter = {"cells": [], "metadata": {"seqbook": {"fingerprint": "1"}}}
    hand_in(exercises.parent, {"book/01_backprop.ipynb": chapter})
    (exercises / "toy/toy.hints.toml").write_text('totals = ["Add as you go."]')
    monkeypatch.chdir(exercises.parent)

    def run(exit_code, **notebooks):
        hand_in(exercises / "toy", {f"{name}.ipynb": each for name, each in notebooks.items()})
        result = seqbook("check")
        assert result.exit_code == exit_code
        return " ".join(result.output.split())

    return run


def test_what_is_begun_comes_next_with_its_hint(checked):
    said = checked(1, toy=toy(**UNFINISHED))
    assert "Not ready to hand in. Still to do: totals." in said
    assert "01_backprop ....... 0 of 7 Not started. toy ##. 2 of 3 In progress." in said
    assert "Next: totals, in exercises/toy/toy.ipynb" in said
    assert said.endswith('check("toy", "totals", hint=1)')


def test_a_notebook_without_its_written_answer_is_not_ready(checked):
    said = checked(1, toy=toy(why="YOUR ANSWER HERE"))
    assert "Ready to hand in" not in said
    assert "Next: answer the question why" in said


def test_the_best_copy_counts_and_then_the_next_chapter_is_named(checked):
    said = checked(1, a_copy=toy(**UNFINISHED), mine=toy(), toy=blank())
    assert "Ready to hand in: exercises/toy/mine.ipynb" in said
    assert "In all: 3 of 10 exercises, 1 of 2 assignments." in said
    assert "Next: read book/01_backprop.ipynb, then begin exercises/01_backprop/01_b" in said


def test_missing_data_costs_only_the_notebook_that_needs_it(checked, monkeypatch):
    def offline(recording):
        raise DataUnavailable("Could not get the data.")

    monkeypatch.setattr(check, "fetch_data", offline)
    said = checked(2, mine=toy())
    assert "mine.ipynb: Could not get the data." in said
    assert "Could not be checked, as said above: exercises/toy/mine.ipynb" in said
    assert "Your progress" in said
