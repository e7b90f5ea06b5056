"""Each solved assignment from top to bottom, demonstrations included, as a learner runs it."""

import pytest
from nbclient import NotebookClient

from grader.assignments.assignment import assignments_in
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.kernel

ASSIGNMENTS = assignments_in(ROOT / "solutions")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_solved_notebook_runs_cleanly_and_passes_every_check(name, tmp_path):
    notebook = solved(ASSIGNMENTS[name])
    NotebookClient(notebook, timeout=600, force_raise_errors=True).execute(cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.text for output in outputs if output.output_type == "stream")
    assert [e for e in ASSIGNMENTS[name].references if f"✓ {e}: Passed" not in shown] == []
    assert "Warning" not in shown
