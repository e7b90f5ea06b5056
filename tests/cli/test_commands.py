"""`start`, `check` and `experiment`, and how every command refuses bad input."""

import json
import shutil
import sys
import types

import pytest

from seqbook.experiments import Outcome
from seqbook.results import load_result
from seqbook_cli.copying import RECORD
from seqbook_cli.experiments import available
from tests.classroom import TOY, blank, hand_in, seqbook, toy


def test_start_gives_no_solutions_and_never_overwrites(tmp_path):
    assert seqbook("start", tmp_path, "--no-lab").exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"book", "exercises", RECORD}
    assert not list(tmp_path.rglob("*.py"))
    mine, chapter = tmp_path / "exercises/02_mnist/02_mnist.ipynb", tmp_path / "book/02_mnist.ipynb"
    mine.write_text("my work")
    chapter.unlink()
    assert seqbook("start", tmp_path, "--no-lab").exit_code == 0
    assert mine.read_text() == "my work"
    assert chapter.exists()


def test_check_on_a_new_folder_lists_each_assignment_once(tmp_path):
    seqbook("start", tmp_path, "--no-lab")
    result = seqbook("check", tmp_path)
    assert result.exit_code == 1
    assert result.output.count("Not started.") == len(list(tmp_path.glob("exercises/*")))


@pytest.mark.parametrize(
    ("notebook", "exit_code", "words"),
    [
        (toy(), 0, "3 of 3 exercises pass: 7 of 7 points"),
        (toy(why="YOUR ANSWER HERE"), 0, "why: Not answered yet"),
        (toy(totals=TOY.mistaken("totals", "one_short")), 1, "stops one number early"),
        (toy(length="def length(v):\n    return math.hypot(*v)"), 1, "calls `hypot` from math"),
        (blank(), 1, "Not started"),
        (b"{", 2, "is cut short"),
        ({"cells": []}, 1, "Not started"),
    ],
)
def test_check_shows_progress(course, tmp_path, notebook, exit_code, words):
    folder = shutil.copytree(course / "release/toy", tmp_path / "mine")
    result = seqbook("check", hand_in(folder, {"toy.ipynb": notebook}) / "toy.ipynb")
    assert result.exit_code == exit_code
    assert words in result.output


@pytest.mark.parametrize(("accuracy", "exit_code"), [(0.995, 0), (0.5, 1)])
def test_an_experiment_is_recorded_whether_or_not_it_meets_its_target(
    tmp_path, monkeypatch, accuracy, exit_code
):
    def run(seed):
        return Outcome({"accuracy": accuracy}, {"seed seen": seed}, {"0.99": accuracy > 0.99})

    module = types.SimpleNamespace(run=run)
    monkeypatch.setitem(sys.modules, "seqbook.experiments.addition_keras", module)
    monkeypatch.chdir(tmp_path)
    assert seqbook("experiment", "addition_keras", "--seed", 7).exit_code == exit_code
    record = json.loads((tmp_path / "book/results/addition_keras.json").read_text())
    assert (record["metrics"], record["settings"]) == ({"accuracy": accuracy}, {"seed seen": 7})
    assert {"seed", "seconds", "hardware", "versions"} <= record.keys()
    monkeypatch.chdir(tmp_path / "book")
    assert load_result("addition_keras") == record


@pytest.mark.parametrize("name", available())
def test_the_books_recorded_runs_met_their_targets(name):
    assert [target for target, met in load_result(name)["targets"].items() if not met] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("start file", "is a file"),
        ("start file/folder --no-lab", "Not a directory"),
        ("check empty", "Found no assignment"),
        ("check nowhere", "does not exist"),
        ("experiment nothing", "Choose: addition"),
        ("init file", "already holds something else"),
        ("init new --assignment 99", "There is no assignment 99"),
        ("grade empty --course empty", "is not a course"),
        ("grade nowhere --course course", "does not exist"),
        ("grade empty --course course", "no submissions there"),
        ("grade file --course course", "unpack it"),
        ("grade course/source --course course", "holds the course itself"),
        ("grade . --course course", "holds the course itself"),
        ("grade empty --course course --assignment 99", "has no assignment 99"),
    ],
)
def test_bad_input_gets_a_plain_error(course, monkeypatch, arguments, words):
    monkeypatch.chdir(course.parent)
    course.with_name("file").write_text("text")
    course.with_name("empty").mkdir()
    result = seqbook(*arguments.split())
    assert result.exit_code == 2
    assert words in result.output
