"""Each assignment's reference answers get full marks in the sandbox, with what data it allows."""

import pytest

from grader.assignments.assignment import assignments_in
from tests.classroom import code, grades, hand_in, seqbook, with_cells
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.kernel

ASSIGNMENTS = assignments_in(ROOT / "solutions")
LOADS_THE_CORPUS = code("from seqbook.data import ptb\nwords = ptb.load().words")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_full_marks(name, tmp_path):
    notebook, course = solved(ASSIGNMENTS[name]), tmp_path / "course"
    if "ptb" in ASSIGNMENTS[name].text("probes.py"):
        notebook = with_cells(notebook, last=[LOADS_THE_CORPUS])
    assert seqbook("init", course, "--assignment", name).exit_code == 0
    seqbook("grade", hand_in(tmp_path / "class", {"a/work.ipynb": notebook}), "--course", course)
    row = grades(course, name)["a"]
    assert (row["problem"], row["auto_score"]) == ("", row["auto_max"])
    assert '"notes": []' in (course / "outcomes/a" / name / f"{name}.json").read_text()
