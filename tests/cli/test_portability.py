"""The learner's path without Unix's modules and calls. It stands in for Windows, on Linux."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from grader.assignments.assignment import Assignment
from tests.classroom import hand_in
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's calls away")
WITHOUT_UNIX = Path(__file__).with_name("without_unix.py")
SEQBOOK = "from seqbook_cli.main import app; app()"


def run(code, *arguments, cwd):
    """Redirected output has Windows's usual encoding."""
    code = f"import runpy; runpy.run_path({str(WITHOUT_UNIX)!r}); {code}"
    command = [sys.executable, "-X", "warn_default_encoding", "-c", code, *arguments]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="cp1252")


def test_start_hints_and_check_need_nothing_of_unix(tmp_path):
    folder = tmp_path / "José 的 course"
    started = run(SEQBOOK, "start", folder, "--no-lab", cwd=tmp_path)
    assert started.returncode == 0, started.stderr
    # The cell shows that the worker lacks Unix too, and makes an optimiser as later answers do.
    assignment = Assignment(ROOT / "solutions/01_backprop")
    preamble = "import os\nassert not hasattr(os, 'fork')\ntorch.optim.Adam([torch.ones(1)])\n"
    notebook = solved(assignment, {"log_softmax": preamble + assignment.references["log_softmax"]})
    hand_in(folder, {"exercises/01_backprop/01_backprop.ipynb": notebook})
    checked = run(SEQBOOK, "check", cwd=folder)
    assert "Ready to hand in: " in checked.stdout, checked.stdout + checked.stderr
    assert "raised" not in checked.stdout
    ask = "from seqbook.checks import check; check('01_backprop', 'gate_backward', hint=2)"
    asked = run(f"import seqbook_cli.fetch; {ask}", cwd=folder / "exercises/01_backprop")
    assert "1 - t²" in asked.stdout, asked.stderr


def test_every_name_in_a_learners_folder_is_allowed_on_windows():
    for path in [*ROOT.glob("book/**/*.*"), *ROOT.glob("exercises/*/*")]:
        assert not re.search(r'[<>:"\\|?*]|^(con|prn|aux|nul|com\d|lpt\d)\.', path.name.lower())


def test_help_imports_nothing_slow():
    slow = "{'torch', 'numpy', 'pydantic', 'pooch', 'huggingface_hub', 'nbformat', 'grader'}"
    code = f"import sys, seqbook_cli.main; print(sorted({slow} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
