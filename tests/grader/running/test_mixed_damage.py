"""Whatever harmless things are done to a notebook, in whatever order, its score stays."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqbook.running.notebooks import read_notebook
from seqbook.running.work import assignment_of
from tests.classroom import TOY, blank, cell, toy
from tests.seqbook.running.graders import grading, recorded
from tools.damage import HARMLESS, as_bytes

VERSIONS = {
    name: {
        TOY.references[name]: "passed",
        cell(blank(), name)["source"]: "not-started",
        f"def {name}(*arguments):\n    return 'no'": "failed",
        f"def {name}(*arguments):\n    __import__('os')._exit(0)": "failed",
    }
    for name in TOY.references
}
ANSWERS = st.fixed_dictionaries({n: st.sampled_from(list(v)) for n, v in VERSIONS.items()})


@pytest.fixture(scope="module")
def grade():
    with grading() as grade:
        yield grade


@settings(max_examples=50)
@given(ANSWERS, st.lists(st.sampled_from(list(HARMLESS)), max_size=6, unique=True), st.booleans())
def test_damage_changes_no_verdict(grade, tmp_path_factory, answers, damage, wrote):
    notebook = toy(**answers, why="Squares." if wrote else cell(blank(), "why")["source"])
    for name in damage:
        notebook = HARMLESS[name](notebook)
    path = tmp_path_factory.mktemp("damaged") / "work.ipynb"
    path.write_bytes(as_bytes(notebook))
    assert assignment_of(read_notebook(path), [recorded(TOY)]) == "toy"
    found = grade(read_notebook(path))
    statuses = {name: answer.verdict.status for name, answer in found.answers.items()}
    assert statuses == {name: VERSIONS[name][source] for name, source in answers.items()}
    assert "Squares." in found.written["why"] or not wrote
