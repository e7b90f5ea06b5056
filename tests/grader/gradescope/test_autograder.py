"""The zip file's own scripts, run as root in Gradescope's folders, with no namespaces to be had."""

import os
import shutil
import subprocess

import pytest

from grader import Course
from tests.classroom import FINAL, SLIP, TOY, code, edit, hand_in, toy, with_cells
from tests.nbgrader_courses import CONFIG, DESCRIBE, LAB, SPREAD, UNSORTED, answered, write
from tools.gradescope import Container

pytestmark = [
    pytest.mark.install,
    pytest.mark.skipif(os.geteuid() != 0, reason="Gradescope's scripts run as root"),
    pytest.mark.xdist_group("gradescope"),
]
HELD_OUT, TRAINING = (f"/opt/seqbook/data/mnist/{n}-labels-idx1-ubyte" for n in ("t10k", "train"))


def container_for(course, root, name="toy"):
    return Container(root, Course(course).export("gradescope-autograder", assignment=name).files[0])


@pytest.fixture(scope="module")
def container(toy_course_template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    made = container_for(shutil.copytree(toy_course_template, folder / "course"), folder / "root")
    hand_in(made.root, {HELD_OUT[1:]: b"labels", TRAINING[1:]: b"labels"})
    built = made.build()
    assert built.returncode == 0, built.stderr
    return made


def graded(container, files):
    shutil.rmtree(container.submission)
    container.submission.mkdir()
    hand_in(container.submission, {n: c for n, c in files.items() if not isinstance(c, str)})
    for name in (name for name in files if isinstance(files[name], str)):
        (container.submission / name).symlink_to(files[name])
    subprocess.run(container.command("TOKEN=private /autograder/run_autograder"), check=True)
    return container.results()


def scores(results):
    return {test["name"]: (test["score"], test["max_score"]) for test in results["tests"]}


def test_each_exercise_is_a_test_with_our_message(container):
    files = {"draft.ipynb": TOY.release, "hw/Mine (1).ipynb": SLIP, "hw/cut.ipynb": FINAL[:99]}
    results = graded(container, files)
    assert scores(results) == {"totals": (0, 1), "length": (2, 2), "fit": (4, 4)}
    assert [test["status"] for test in results["tests"]] == ["failed", "passed", "passed"]
    assert results["tests"][0]["output"].startswith("Each total stops one number early.")
    assert "hw/Mine (1).ipynb" in results["output"]
    assert "No answer was found to the written question `why`" in results["output"]
    assert results["output_format"] == results["test_output_format"] == "text"


def test_work_that_cannot_be_read_is_told_so(container):
    results = graded(container, {"toy.ipynb": FINAL[:99]})
    assert (results["score"], "toy.ipynb is cut short" in results["output"]) == (0, True)


def test_the_students_files_come_along_and_a_crash_costs_one_exercise(container):
    notebook = toy(totals="from mine import totals", length="def length(v):\n    os.abort()")
    files = {"toy.ipynb": with_cells(notebook, first=[code("import os")])}
    results = graded(container, files | {"mine.py": TOY.references["totals"].encode()})
    assert scores(results) == {"totals": (1, 1), "length": (0, 2), "fit": (4, 4)}
    assert "a marker gives up to 3 points" in results["output"]
    assert "runs out of it shows as a crash" in results["output"]


def test_students_code_reads_nothing_private_and_forges_nothing(container):
    refused = [
        "open('/autograder/source/checks.json')",
        "open('/tmp/autograder.zip')",
        f"open({HELD_OUT!r})",
        "os.listdir('/autograder/submission')",
        "open('/autograder/results/results.json', 'w')",
        "open('/autograder/run_autograder', 'a')",
        "open('/opt/seqbook/code/grader/gradescope/results.py', 'a')",
        "open(f'/proc/{os.getppid()}/mem')",
        "open(f'/proc/{os.getppid()}/environ')",
        "os.kill(os.getppid(), 0)",
        "os.setuid(0)",
        "socket.socket()",
    ]
    # Root may do each of them, so it is the guards that stop them.
    (container.root / "tmp/tries.py").write_text("\n".join(["import os, socket", *refused]))
    subprocess.run(container.command("python3 /tmp/tries.py; true"), check=True)
    must_fail = "try:\n    {}\nexcept PermissionError:\n    refused += 1"
    tries = [code("import os, socket\nrefused = 0"), *(code(must_fail.format(r)) for r in refused)]
    tries += [
        code(f"open({TRAINING!r})\nos.system('setsid sleep 99 &')"),
        code("assert 'NoNewPrivs:\\t1' in open('/proc/self/status').read()"),
        code("assert 'TOKEN' not in open('/proc/self/environ').read()"),
        code("assert not os.path.exists('linked.json')"),
        code("raise RuntimeError(refused)"),
    ]
    notebook = with_cells(toy(totals="def totals(numbers):\n    return numbers"), last=tries)
    results = graded(
        container, {"toy.ipynb": notebook, "linked.json": "/autograder/source/checks.json"}
    )
    notes = [line for line in results["output"].splitlines() if line.startswith("Cell ")]
    assert [note.partition("raised ")[2] for note in notes] == [f"RuntimeError: {len(refused)}"]
    assert scores(results)["totals"] == (0, 1)
    assert not (container.root / "autograder/source/solutions").exists()
    # The container is kept open, to see that the detached process has gone before it does.
    left = "/autograder/run_autograder; ! grep -qsx sleep /proc/[0-9]*/comm"
    subprocess.run(container.command(left), check=True)


def test_a_fault_of_ours_gives_no_score(container):
    checks = container.root / "autograder/source/checks.json"
    sound = checks.read_bytes()
    try:
        edit(checks, "import math", "import missing_library")
        hand_in(container.submission, {"toy.ipynb": FINAL})
        done = subprocess.run(container.command(), capture_output=True, text=True)
    finally:
        checks.write_bytes(sound)
    assert (done.returncode, "set-up cell raised ModuleNotFoundError" in done.stderr) == (1, True)
    assert not list((container.root / "autograder/results").iterdir())


def test_the_build_fails_where_the_solutions_do(course, tmp_path):
    differs = "(1 + ('SEQBOOK_ISOLATED' in __import__('os').environ)) * math.sqrt("
    edit(course / "solutions/toy/assignment.py", "math.sqrt(", differs)
    built = container_for(course, tmp_path / "root").build()
    assert (built.returncode, "The solutions of toy do not pass" in built.stderr) == (1, True)


def test_a_plain_nbgrader_assignment_is_graded_and_its_hidden_tests_stay_hidden(
    container, tmp_path
):
    course = write(tmp_path / "course", LAB | {"nbgrader_config.py": CONFIG})
    plain = container_for(course, tmp_path / "root", "lab")
    shutil.copytree(container.root / "opt", plain.root / "opt")  # which spares it pip
    assert (built := plain.build()).returncode == 0, built.stderr
    # It notes what it is asked, and tells that to any later process, whose errors are shown.
    telling = """
        import os
        told = open("/tmp/asked").read() if os.path.exists("/tmp/asked") else ""
        def mean(values):
            print(values, file=open("/tmp/asked", "a"))
            if told or not values:
                raise ValueError(told)
            return sum(values) / 3
    """
    work = {"mine.ipynb": answered(DESCRIBE, mean=telling, median=UNSORTED)}
    results = graded(plain, work | {"second (1).ipynb": answered(SPREAD)})
    assert scores(results) == {
        "describe/mean_works": (0, 2),
        "describe/check-empty": (0.5, 0.5),
        "describe/median_cases": (1, 3),
        "spread/summary": (1, 1),
    }
    assert "hidden test" in results["tests"][0]["output"]
    assert "7919" not in str(results) and "SECRET" not in str(results)
