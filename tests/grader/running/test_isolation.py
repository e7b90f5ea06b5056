"""The guards, tried on files, listeners and processes that these tests make.

Each attempt is first made without isolation, to show that the guard is what stops it.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest

from grader.running.isolation import sandbox as sandboxes
from grader.running.isolation.sandbox import Sandbox
from grader.running.isolation.view import View, view_without
from seqbook.data.mnist import load_mnist
from seqbook.running.child import start_plain
from seqbook.running.process import Worker
from tests import classroom
from tests.classroom import edit, feedback, grades, toy, with_cells
from tools import ROOT

pytestmark = pytest.mark.xdist_group("isolation")


def attempt(start, code):
    """The error that the code meets, or None."""
    with closing(Worker(start())) as worker:
        raised = worker.ask({"source": f"exec({code!r})", "index": 0}, 60).raised
    return raised and f"{raised.kind}: {raised.message}"


@contextlib.contextmanager
def starting_in(view, *libraries):
    with contextlib.closing(Sandbox(["seqbook.running.worker", *libraries])) as sandbox:
        yield partial(sandbox.start, view)


@pytest.fixture(scope="module")
def isolated():
    load_mnist("train"), load_mnist("test")  # so that both are on this machine
    with starting_in(view_without([]), "torch") as start:
        yield start


@pytest.mark.parametrize(
    "code",
    [
        "open(path).read()",
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "import os; os.listdir(os.path.dirname(path))",
        "import os; os.chmod(path, 0o600)",
        "import os; os.symlink(path, 'link'); open('link').read()",
        "open('/proc/1/root' + path).read() if isolated else None",
        "import os; assert os.system('cat ' + path) == 0",
    ],
)
def test_the_instructors_files_are_out_of_reach(isolated, tmp_path, code):
    (path := tmp_path / "gradebook.db").write_text("marks")
    assert attempt(isolated, f"path, isolated = {str(path)!r}, True\n{code}")
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "marks")
    assert not attempt(start_plain, f"path, isolated = {str(path)!r}, False\n{code}")


def test_the_solutions_in_a_checkout_are_out_of_reach(isolated):
    code = f"open({str(ROOT / 'solutions/01_backprop/assignment.py')!r})"
    assert "FileNotFoundError" in attempt(isolated, code)
    assert not attempt(start_plain, code)


def test_what_is_readable_cannot_be_changed_and_what_is_private_in_it_is_hidden(tmp_path):
    library = tmp_path / "lib"
    (library / "course").mkdir(parents=True)
    for name in ("module.py", "course/secret.txt", "download.zip"):
        (library / name).write_text("text")
    view = view_without([library / "course", library / "download.zip"])
    with starting_in(View(readable=[*view.readable, library], hidden=view.hidden)) as start:

        def there(code):
            return attempt(start, f"import os; os.chdir({str(library)!r})\n{code}")

        assert not there("assert open('module.py').read() == 'text'")
        assert not there("assert os.listdir('course') == [] and not open('download.zip').read()")
        for change in ("open('module.py', 'a')", "os.chmod('module.py', 0)", "os.mkdir('new')"):
            assert "Read-only" in there(change)


def test_training_data_can_be_read_and_test_data_cannot(isolated):
    load = "import os\nfrom seqbook.data.mnist import load_mnist\n"
    assert not attempt(isolated, f"{load}load_mnist('train')")
    assert "graded code cannot read" in attempt(isolated, f"{load}load_mnist('test')")
    look = "from seqbook.data.fetch import *\nlabels = registry()['mnist'][3]\n"
    look += "assert 't10k-labels' in labels.name and any(map(Path.exists, places_of(labels)))"
    assert attempt(isolated, look)
    assert not attempt(start_plain, look)


@pytest.mark.parametrize("kind", ["tcp", "udp", "path", "abstract"])
def test_no_listener_can_be_reached(isolated, tmp_path_factory, kind):
    family, style, address = {
        "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "path": (socket.AF_UNIX, socket.SOCK_STREAM, str(tmp_path_factory.mktemp("s") / "s")),
        "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{uuid.uuid4()}"),
    }[kind]
    with socket.socket(family, style) as listener:
        listener.bind(address)
        if kind != "udp":
            listener.listen()
        code = f"import socket\ns = socket.socket({family:d}, {style:d})\n"
        code += f"s.connect({listener.getsockname()!r})\ns.send(b'x')"
        assert attempt(isolated, code)
        assert not attempt(start_plain, code)


def test_other_processes_and_their_environment_are_out_of_reach(isolated):
    with subprocess.Popen(["sleep", "99"], env={"TOKEN": "private"}) as other:
        try:
            for code in (f"os.kill({other.pid}, 0)", f"open('/proc/{other.pid}/environ').read()"):
                assert attempt(isolated, f"import os\n{code}")
                assert not attempt(start_plain, f"import os\n{code}")
        finally:
            other.kill()


def test_the_instructors_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "private")
    with starting_in(view_without([])) as start:
        code = "assert 'CANVAS_TOKEN' not in open('/proc/self/environ').read()"
        assert not attempt(start, code)


def test_it_is_not_root_and_has_no_capabilities(isolated):
    code = "import os\nstatus = open('/proc/self/status').read()\nassert os.getuid() != 0\n"
    code += "assert 'CapPrm:\\t' + '0' * 16 in status and 'NoNewPrivs:\\t1' in status"
    assert not attempt(isolated, code)


@pytest.mark.parametrize("folder", [".", "/tmp", "/dev/shm"])
def test_what_one_student_writes_nobody_else_sees(isolated, folder):
    path = f"{folder}/{uuid.uuid4()}"
    assert not attempt(isolated, f"open({path!r}, 'w').write('x')")
    assert "FileNotFoundError" in attempt(isolated, f"open({path!r})")
    assert not Path(path).exists()


def sleepers(seconds):
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if process.info["cmdline"] == ["sleep", seconds]]


def wait_until(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.1)
    return False


def test_a_detached_process_is_not_left_behind(isolated):
    seconds = f"90.{os.getpid()}"
    with closing(Worker(isolated())) as worker:
        code = f"__import__('os').system('setsid sleep {seconds} &')"
        worker.ask({"source": code, "index": 0}, 60)
        assert wait_until(lambda: sleepers(seconds))
    assert not sleepers(seconds)


def test_nothing_outlives_a_killed_grader(course, tmp_path):
    seconds = f"91.{os.getpid()}"
    notebook = toy(totals=f"import os\nos.system('setsid sleep {seconds}')")
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    command = [sys.executable, "-c", "from seqbook_cli.main import app; app()", "grade"]
    with subprocess.Popen([*command, tmp_path / "a.ipynb", "--course", course]) as grader:
        assert wait_until(lambda: sleepers(seconds))
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
    assert wait_until(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_data_loader_with_workers_runs(isolated):
    code = (
        "import torch\nloader = torch.utils.data.DataLoader(torch.arange(99), 10, num_workers=2)\n"
    )
    assert not attempt(isolated, code + "assert sum(map(torch.sum, loader)) == 4851")


def test_the_shell_is_made_before_the_fork_and_shares_nothing():
    with contextlib.closing(Sandbox(["seqbook.running.worker"])) as sandbox:
        start = partial(sandbox.start, view_without([]))
        # A shell has the folder in which it was made in its settings, and that has a random name.
        assert len({attempt(start, "raise OSError(get_ipython().ipython_dir)") for _ in "ab"}) == 1
        assert not attempt(start, "get_ipython().db['left'] = left = 1")
        assert not attempt(start, "assert 'left' not in {*globals(), *get_ipython().db}")
        launcher = psutil.Process(sandbox._launcher.pid)
        assert (launcher.num_threads(), launcher.open_files()) == (1, [])


def test_ordinary_libraries_run(isolated):
    code = "import matplotlib.pyplot as plt, sklearn.decomposition, tensorboardX, tempfile\n"
    code += "plt.plot([1]); plt.savefig('a.png'); tempfile.mkdtemp()\n"
    assert not attempt(isolated, code + "tensorboardX.SummaryWriter('runs').close()")


def test_the_guards_hold_on_a_kernel_without_landlock(monkeypatch, tmp_path):
    *python, launch = sandboxes.command_for("grader.running.isolation.launcher")
    without = "import errno, pyseccomp as s; calls = s.SyscallFilter(s.ALLOW); "
    without += "calls.add_rule(s.ERRNO(errno.ENOSYS), 'landlock_create_ruleset'); calls.load(); "
    monkeypatch.setattr(sandboxes, "command_for", lambda module: [*python, without + launch])
    with starting_in(view_without([])) as start:
        assert "NotAvailable" in attempt(start, "import py_landlock; py_landlock.get_abi_version()")
        assert not attempt(start, "open('mine', 'w')")
        for code, error in {
            f"os.listdir({str(tmp_path)!r})": "FileNotFoundError",
            f"os.listdir('/proc/1/root{tmp_path}')": "Error",
            "open(os.__file__, 'a')": "Read-only",
            "open('/proc/1/mem', 'r+b')": "Error",
            "socket.socket()": "PermissionError",
            "assert ctypes.CDLL(None).ptrace(0x4206, 1, 0, 0) == 0  # seize": "AssertionError",
            "assert ctypes.CDLL(None).unshare(0x10020000) == 0  # to mount": "AssertionError",
        }.items():
            assert error in attempt(start, f"import ctypes, os, socket\n{code}")


def test_without_isolation_grade_refuses_unless_told(course, grade, monkeypatch):
    unmountable = View(readable=[Path("/nowhere")], hidden=[])
    monkeypatch.setattr(sandboxes, "view_without", lambda private: unmountable)
    sandboxes.require_isolation.cache_clear()  # an earlier test may have found that it works
    output = grade({"a/toy.ipynb": toy()}, exit_code=2)
    assert "cannot be isolated here (FileNotFoundError" in output
    assert "--server" in output and "--no-isolation" in output
    assert not (course / "submitted").exists()
    grade({"a/toy.ipynb": toy()}, "--no-isolation")
    assert grades(course)["a"]["auto_score"] == "7"


def test_trying_isolation_out_imports_no_large_library():
    code = "import sys\nfrom grader.running.isolation.launcher import preload\n"
    code += "preload([])\nprint(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert "grader.running.isolation.confinement" in modules
    assert not {"numpy", "pydantic", "IPython"}.intersection(modules)


def test_grade_isolates_by_default(course, grade):
    cheat = f"source = open({str(course / 'solutions/toy/assignment.py')!r}).read()\n"
    cheat += "exec(source[source.index('def totals') :].partition('### END')[0])\ntotals = totals"
    for options, score in [([], "6"), (["--no-isolation"], "7")]:
        grade({"a/toy.ipynb": toy(totals=cheat)}, *options)
        assert grades(course)["a"]["auto_score"] == score


def test_a_measure_has_the_graders_modules_and_variables_and_the_student_has_not(
    course, grade, monkeypatch, tmp_path
):
    (tmp_path / "own_measures.py").write_text("import os\nos.environ['TOKEN']")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TOKEN", "private")
    edit(course / "solutions/toy/probes.py", "    pairs =", "    import own_measures\n    pairs =")
    looks = "import os\nassert 'TOKEN' not in os.environ\n"
    grade({"a/toy.ipynb": with_cells(toy(), last=[classroom.code(looks)])})
    assert grades(course)["a"]["auto_score"] == "7"
    assert "AssertionError" not in feedback(course, "a")
