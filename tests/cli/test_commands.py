"""`start`, `check` and `experiment`, and how every command refuses bad input."""

import json
import re
import shutil
import sys
import types

import pytest

from seqbook.experiments import Outcome
from seqbook.results import load_result
from seqbook_cli.copying import RECORD
from seqbook_cli.experiments import available
from tests.classroom import TOY, blank, hand_in, seqbook, toy
from tools import ROOT

# Stated apart from the experiments, whose records hold their own word that they met their targets.
TARGETS = {
    "addition": lambda m: m["answer_accuracy"] >= 0.999 and m["baseline_answer_accuracy"] >= 0.98,
    "addition_keras": lambda m: m["char_accuracy"] >= 0.99 and m["answer_accuracy"] >= 0.98,
    "chinese": lambda m: m["bleu"] >= 35 and m["minutes"] <= 60,
    "copy_task": lambda m: m["median bit_error, NTM, length 40"] < 0.01,
    "multi30k": lambda m: m["bleu"] >= 44 and m["minutes"] <= 60,
    "peers": lambda m: (
        m["train_speedup"] >= 2
        and all(m[f"{name}_bleu"] >= m[f"{name}_baseline_bleu"] for name in ("tatoeba", "multi30k"))
    ),
    "project": lambda m: all(
        m[f"{better}_private_bleu"] - m[f"{worse}_private_bleu"]
        > m[f"{better}_over_{worse}_margin"]
        for worse, better in [("bronze", "silver"), ("silver", "gold")]
    ),
    "ptb": lambda m: m["adapted_test_perplexity"] <= 65 and m["test_perplexity"] <= 76.5,
    "tutorial": lambda m: m["bleu"] >= m["baseline_bleu"] + 10 and m["speedup"] >= 10,
    "word2vec": lambda m: m["ws353"] >= m["baseline_ws353"] - 0.02,
}


def files_in(folder, *patterns):
    paths = [path for pattern in patterns or ["**/*.*"] for path in folder.glob(pattern)]
    visible = [path for path in paths if ".ipynb_checkpoints" not in path.parts]
    return {path.relative_to(folder): path.read_bytes() for path in visible}


def without_links(content, name):
    text = json.dumps(json.loads(content)) if name.suffix == ".ipynb" else content.decode()
    return re.sub(r'"\\n", "\[First page\][^"]*", |#[^\s()]+\)', "", text)


def test_start_gives_the_whole_course_but_no_solutions_and_never_overwrites(tmp_path):
    assert seqbook("start", tmp_path, "--no-lab").exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        "book",
        "exercises",
        "nbgrader_config.py",
        RECORD,
    }
    given = files_in(tmp_path / "exercises")
    assert given == files_in(ROOT / "exercises")
    assert not [name for name, content in given.items() if b"BEGIN SOLUTION" in content]
    book = files_in(ROOT / "book", "*.md", "*.ipynb", "*/*.svg", "*/*.html", "results/*.json")
    copied = files_in(tmp_path / "book")
    assert copied.keys() == book.keys()
    for name in (name for name in book if copied[name] != book[name]):
        assert without_links(copied[name], name) == without_links(book[name], name)
        assert name.suffix == ".md" or b"[Glossary](glossary.md) " in copied[name]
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
    listed = re.findall(r"^ +(\w+) +\.+ +0 of \d+ +Not started\.$", result.output, re.M)
    assert listed == sorted(path.parent.name for path in ROOT.glob("solutions/*/assignment.py"))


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
    result = seqbook("experiment", "addition_keras", "--seed", 7)
    assert result.exit_code == exit_code
    assert ("MISSED: 0.99" if exit_code else "Met: 0.99") in result.output
    record = json.loads((tmp_path / "book/results/addition_keras.json").read_text())
    assert (record["metrics"], record["settings"]) == ({"accuracy": accuracy}, {"seed seen": 7})
    assert (record["seed"], record["targets"]) == (7, {"0.99": exit_code == 0})
    assert record["seconds"] >= 0 and record["hardware"]["cores"] and record["versions"]["python"]
    monkeypatch.chdir(tmp_path / "book")
    assert load_result("addition_keras") == record


def test_every_experiment_is_listed_and_has_a_recorded_run():
    recorded = {path.stem: load_result(path.stem) for path in ROOT.glob("book/results/*.json")}
    assert available().keys() == recorded.keys()
    assert {name for name, run in recorded.items() if run["targets"]} == TARGETS.keys()


# docs/results.md reports these.
MISSED = {"peers": {"CTranslate2's sentences a second"}}


@pytest.mark.parametrize("name", TARGETS)
def test_the_books_recorded_runs_met_their_targets(name):
    run = load_result(name)
    assert TARGETS[name](run["metrics"])
    assert {target for target, met in run["targets"].items() if not met} == MISSED.get(name, set())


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
