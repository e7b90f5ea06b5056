"""An instructor's pandas and Matplotlib homework, answered as students do, in every checker."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel

from tests.classroom import cell, code, feedback, grades, hand_in, nbgraders_gradebook, seqbook
from tests.homework_answers import RIGHT, WRONG, homework_in
from tests.seqbook.running.graders import grading, loaded, passes, saved
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.kernel


@pytest.fixture(scope="module")
def bikes(tmp_path_factory):
    course = tmp_path_factory.mktemp("homework") / "course"
    seqbook("init", course, "--assignment", "01_backprop")
    assignment = homework_in(course / "solutions")
    said = seqbook("grade", "--course", course).output
    assert "Released bikes" in said
    assert "Warning" not in said
    assignment.course = course
    return assignment


def notebook_of(assignment, **answers):
    return json.loads(json.dumps(solved(assignment, answers)))


def one_line(text):
    return " ".join(text.split())


def test_the_instructors_own_answers_get_their_verdicts(bikes):
    result = seqbook("try", bikes.folder)
    assert result.exit_code == 0, result.output
    assert "ok    bars, alternative by_pandas" in result.output
    assert "spread is secret. Students' checks know only: a number" in result.output


@pytest.mark.parametrize("has_ids", [True, False], ids=["JupyterLab", "Colab"])
def test_a_learner_edits_and_checks_in_a_real_kernel(bikes, tmp_path, has_ids):
    """KERNEL_NAME may name another kernel, such as one with Colab's versions."""
    folder = shutil.copytree(bikes.course / "release/bikes", tmp_path / "bikes")
    manager, client = start_new_kernel(
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        kernel_name=os.environ.get("KERNEL_NAME", "python3"),
    )

    def run(source, name=""):
        content = {"code": source, "silent": False, "stop_on_error": False}
        request = client.session.msg(
            "execute_request", content, metadata={"cellId": name} if has_ids and name else {}
        )
        client.shell_channel.send(request)
        said = ""
        while True:
            reply = client.get_iopub_msg(timeout=120)
            if reply["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                if (content := reply["content"]).get("execution_state") == "idle":
                    return said
                said += content.get("text", "") + "\n".join(content.get("traceback", []))

    def answer(name, source):
        if name == "mean_speed":
            run("globals().pop('mean_speed', None)")
        run(source, name)
        said = run(f'check("bikes", "{name}")')
        print(f"{'-' * 80}\n{source}\n\n{said}")
        return one_line(said)

    problems = []
    try:
        for each in bikes.release.cells:
            if each.id in RIGHT:
                name = each.id
                assert answer(name, each.source).startswith(f"○ {name}: Not started")
                for source, words in WRONG[name][: 1 if name == "spread" else None]:
                    said = answer(name, source)
                    if "no figure" in words and not has_ids:  # then the cell's last one counts
                        words = "✗"
                    problems += [(source, said)] * (said[0] not in "✗○" or words not in said)
                for source in RIGHT[name]:
                    said = answer(name, source)
                    problems += [(source, said)] * (said[0] != ("?" if name == "spread" else "✓"))
                if name == "bars":  # what was right before does not hide an edit for the worse
                    assert answer(name, WRONG[name][1][0]).startswith("✗")
            elif each.cell_type == "code" and "nbgrader" not in each.metadata:
                run(each.source, each.id)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert problems == []


def test_the_grader_passes_every_right_answer_and_no_wrong_one(bikes, tmp_path):
    problems = []
    with grading(bikes) as grade:

        def said(**answers):
            result = grade(loaded(saved(tmp_path, notebook_of(bikes, **answers))))
            exercises = {each.name: each for each in grade.recording.exercises}
            return {n: one_line(result.answers[n].verdict.report(exercises[n])) for n in answers}

        for number in range(max(map(len, RIGHT.values()))):
            answers = {name: each[number] for name, each in RIGHT.items() if each[number:]}
            problems += [
                (answers[n], text) for n, text in said(**answers).items() if text[0] != "✓"
            ]
        for names in (WRONG.keys() - {"mean_speed"}, {"mean_speed"}):  # which builds on `timed`
            for number in range(max(len(WRONG[name]) for name in names)):
                wrong = {name: WRONG[name][number] for name in names if WRONG[name][number:]}
                for name, text in said(**{n: pair[0] for n, pair in wrong.items()}).items():
                    problems += [(wrong[name], text)] * (
                        text[0] == "✓" or wrong[name][1] not in text
                    )
    assert problems == []


def without_checks(notebook):
    return notebook | {"cells": [c for c in notebook["cells"] if not c["id"].startswith("check-")]}


def without_ids(notebook):
    bare = [{"cell_type": c["cell_type"], "source": c["source"]} for c in notebook["cells"]]
    return notebook | {"cells": bare}


def with_checks_last(notebook):
    return notebook | {"cells": sorted(notebook["cells"], key=lambda c: "check-" in c["id"])}


def with_names_reused(notebook):
    return notebook | {"cells": [*notebook["cells"], *(code(f"{n} = None") for n in RIGHT)]}


@pytest.mark.parametrize(
    "damage",
    [
        without_checks,
        without_ids,
        with_names_reused,
        lambda n: without_ids(without_checks(n)),
        lambda n: without_ids(with_checks_last(n)),
    ],
)
def test_an_untidy_notebook_gets_the_same_verdicts(bikes, tmp_path, damage):
    notebook = notebook_of(bikes, daily=WRONG["daily"][0][0], by_kind="by_kind = rides.pivot(")
    cell(notebook, "histogram")["source"] = cell(bikes.release, "histogram").source
    with grading(bikes) as grade:
        result = grade(loaded(saved(tmp_path, damage(notebook))))
    assert RIGHT.keys() - passes(result) == {"daily", "by_kind", "histogram"}
    assert "SyntaxError" in result.answers["by_kind"].verdict.evidence[0].render()
    if damage in (without_checks, without_ids, with_names_reused):
        assert result.answers["histogram"].verdict.status == "not-started"
        assert "y is wrong for 30" in result.answers["daily"].verdict.evidence[0].render()


def test_seqbook_and_stock_nbgrader_give_the_same_scores(bikes, tmp_path):
    course = shutil.copytree(bikes.course, tmp_path / "course")
    work = {
        "ann": notebook_of(bikes, **{name: answers[1] for name, answers in RIGHT.items()}),
        "bob": notebook_of(bikes, **{n: a[-1][0] for n, a in WRONG.items() if n != "mean_speed"}),
        "cy": json.loads(json.dumps(bikes.release)),
        "di": notebook_of(bikes, timed=WRONG["timed"][4][0], bars="rides.kn.plot.bar()"),
    }
    files = {f"{student}/bikes/bikes.ipynb": notebook for student, notebook in work.items()}
    hand_in(course / "submitted", files | {"ann/bikes/rides.csv": b"km\n1\n"})
    theirs = shutil.copytree(course, tmp_path / "theirs")
    seqbook("grade", "--course", course)
    ours = {name: float(row["auto_score"]) for name, row in grades(course, "bikes").items()}
    assert ours == {"ann": 13, "bob": 0, "cy": 0, "di": 10}
    page = one_line(feedback(course, "di", "bikes"))
    assert "It builds on" in page
    assert "has no attribute" in page

    command = [sys.executable, "-m", "nbgrader", "autograde", "bikes"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd=theirs, env=environment, check=True, capture_output=True)
    with nbgraders_gradebook(theirs) as gradebook:
        assert {name: gradebook.find_submission("bikes", name).score for name in work} == ours

    mine = shutil.copytree(course / "release/bikes", tmp_path / "mine")
    said = seqbook("check", hand_in(mine, {"bikes.ipynb": work["ann"]})).output
    assert said.count("✓") == 12
    assert "Ready to hand in" in said
