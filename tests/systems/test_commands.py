"""A learner's and an instructor's commands, as processes, on whichever system this is.

The workflow runs these on Linux, macOS and Windows, and `make test-wine` under Wine.
"""

import contextlib
import csv
import locale
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from urllib.request import Request, urlopen

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from grader.assignments.assignment import Assignment
from tests.classroom import TOY, grades, hand_in
from tools import ROOT
from tools.sample_class import solved, with_mistakes

pytestmark = pytest.mark.install

BACKPROP = Assignment(ROOT / "solutions/01_backprop")
NOTEBOOK = "exercises/01_backprop/01_backprop.ipynb"
SEQBOOK = [sys.executable, "-c", "from seqbook_cli.main import app; app()"]
# No legacy code page has all of these letters.
NAME = "陳 José Łukasz"


@pytest.fixture(autouse=True)
def this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def run(*command, cwd, exit_code=0):
    """Redirected output has the system's own encoding, which on Windows is a legacy one."""
    text = {"encoding": locale.getpreferredencoding(False), "stdin": subprocess.DEVNULL}
    done = subprocess.run(command, cwd=cwd, capture_output=True, **text)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def mine(tmp_path):
    assert "Copied" in run(*SEQBOOK, "start", NAME, "--no-lab", cwd=tmp_path)
    return tmp_path / NAME


def test_start_opens_jupyterlab_on_the_course(tmp_path, monkeypatch):
    settings = {"LabApp": {"open_browser": False}, "ServerApp": {"ip": "127.0.0.1"}}
    hand_in(tmp_path, {"jupyter_server_config.json": settings})
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    with (
        serving("start", tmp_path / NAME) as (address, token),
        urlopen(f"{address}/api/contents/{NOTEBOOK}?token={token}") as reply,
    ):
        assert b"log_softmax" in reply.read()


def test_check_names_a_mistake_and_then_passes(mine):
    hand_in(mine, {NOTEBOOK: with_mistakes(BACKPROP, log_softmax="overflows")})
    said = run(*SEQBOOK, "check", cwd=mine, exit_code=1)
    assert "6 of 7" in said and "Next: log_softmax" in said and "Not yet" not in said
    # An optimiser asks the system for the user's name.
    answer = "torch.optim.Adam([torch.ones(1)])  # 答案\n" + BACKPROP.references["log_softmax"]
    hand_in(mine, {NOTEBOOK: solved(BACKPROP, {"log_softmax": f"import torch\n{answer}"})})
    said = run(*SEQBOOK, "check", NOTEBOOK, cwd=mine)
    assert "Ready to hand in" in said and "raised" not in said
    assert "updated 0" in run(*SEQBOOK, "start", ".", "--no-lab", cwd=mine)


def test_an_answer_that_sleeps_for_ever_is_stopped(mine):
    answer = "def log_softmax(*given):\n    import time\n    time.sleep(10**6)"
    hand_in(mine, {NOTEBOOK: solved(BACKPROP, {"log_softmax": answer})})
    said = run(*SEQBOOK, "check", NOTEBOOK, cwd=mine, exit_code=1)
    assert "6 of 7" in said and "seconds" in said


def test_checks_and_hints_answer_in_a_kernel(mine):
    notebook = solved(BACKPROP)
    hint = nbformat.v4.new_code_cell('check("01_backprop", "gate_backward", hint=2)')
    notebook.cells.append(hint)
    client = NotebookClient(notebook, startup_timeout=300, force_raise_errors=True)
    client.execute(cwd=str((mine / NOTEBOOK).parent))
    shown = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert shown.count("✓") == len(BACKPROP.references) and "1 - t²" in shown


@pytest.mark.parametrize("name", ["toy", "01_backprop"])  # without PyTorch, and with it
def test_a_course_is_graded_served_for_marking_and_exported(name, tmp_path):
    course, assignment = tmp_path / NAME, {"toy": TOY, "01_backprop": BACKPROP}[name]
    exercise, (mistake, *_) = next(iter(assignment.mistakes.items()))
    slip = with_mistakes(assignment, **{exercise: mistake.name})
    hand_in(tmp_path / "class", {f"{NAME}/a.ipynb": solved(assignment), "b/作業.ipynb": slip})
    run(*SEQBOOK, "init", NAME, "--empty", cwd=tmp_path)
    assert list(course.glob("release/seqbook-*.whl"))
    shutil.copytree(assignment.folder, course / "solutions" / name)
    run(*SEQBOOK, "grade", "class", "--course", NAME, "--no-isolation", cwd=tmp_path)
    rows = grades(course, name)
    assert rows[NAME]["auto_score"] == rows[NAME]["auto_max"] != rows["b"]["auto_score"] != ""
    assert NAME in (course / f"feedback/{NAME}/{name}/{name}.html").read_text("utf-8")
    assert name in marking_page(course)
    # Its exit code says that the written answers still wait for their marks.
    run(*SEQBOOK, "export", "--course", NAME, "--out", "out.csv", cwd=tmp_path, exit_code=1)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        assert {row["student"] for row in csv.DictReader(table)} == {NAME, "b"}


def marking_page(course):
    """Its list of questions."""
    with serving("mark", "--course", course, "--no-browser", "--port", "0") as (address, token):
        asking = Request(f"{address}/api/questions", b"{}", {"X-Seqbook-Token": token})
        with urlopen(asking) as reply:
            return reply.read().decode()


@contextlib.contextmanager
def serving(*arguments):
    """Gives the address and the token that the command prints."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    server, said = psutil.Popen([*SEQBOOK, *arguments], **streams), ""
    try:
        while not (found := re.search(r"http://127.0.0.1:(\d+)\S*token=(\w+)", said)):
            line = server.stdout.readline()
            assert line, said
            said += line.decode(errors="replace")
        threading.Thread(target=server.stdout.read, daemon=True).start()
        while not is_listening(int(found[1])):  # Jupyter prints its address first
            assert server.poll() is None
            time.sleep(0.2)
        yield f"http://127.0.0.1:{found[1]}", found[2]
    finally:
        for process in [*server.children(recursive=True), server]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
