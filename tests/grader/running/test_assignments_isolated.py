"""Each assignment's reference answers get full marks in the sandbox, with what data it allows."""

import pytest

from grader.assignments.assignment import assignments_in
from tests.classroom import code, with_cells
from tests.seqbook.running.graders import grading, loaded, passes, saved
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.kernel

ASSIGNMENTS = assignments_in(ROOT / "solutions")
LOADS_THE_CORPUS = code("from seqbook.data import ptb\nwords = ptb.load().words")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_full_marks(name, tmp_path):
    notebook = solved(ASSIGNMENTS[name])
    if "ptb" in ASSIGNMENTS[name].text("probes.py"):
        notebook = with_cells(notebook, last=[LOADS_THE_CORPUS])
    with grading(ASSIGNMENTS[name]) as grade:
        result = grade(loaded(saved(tmp_path, notebook)))
    assert (passes(result), result.notes) == (ASSIGNMENTS[name].references.keys(), [])
