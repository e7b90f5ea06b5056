"""The same course is graded by `nbgrader autograde` and by us, and each cell's score compared."""

import shutil
from pathlib import Path

import nbgrader as installed
import pytest

from grader import Course
from tests.nbgrader_courses import (
    CONFIG,
    LAB,
    ONLY_FOR_THREE,
    UNSORTED,
    answered,
    automatic_scores,
    gradebook_of,
    graded,
    lab_work,
    nbgrader,
    notebook,
    prose,
    read_only,
    solution,
    write,
)

pytestmark = pytest.mark.kernel

GUIDE = Path(installed.__file__).parent / "docs/source/user_guide"


def both_scores(course, assignment):
    """Ours are read back from nbgrader's tables, so those are tested too."""
    ours = shutil.copytree(course, course.with_name("ours"))
    nbgrader(course, "autograde", assignment, "--Execute.shutdown_kernel=immediate")
    summary = Course(ours).grade()
    assert summary.is_complete
    return automatic_scores(ours, assignment), automatic_scores(course, assignment)


def test_the_quickstart_with_the_guides_submissions(tmp_path):
    nbgrader(tmp_path, "quickstart", "course")
    shutil.copytree(GUIDE / "submitted", (course := tmp_path / "course") / "submitted")
    never_generated = Course(shutil.copytree(course, tmp_path / "fresh"))
    nbgrader(course, "generate_assignment", "ps1")
    shutil.copytree(course / "release/ps1", course / "submitted/blank/ps1")
    ours, theirs = both_scores(course, "ps1")
    assert ours == theirs
    assert [g.auto_score for g in never_generated.grade().grades] == [1.5, 3]
    assert automatic_scores(never_generated.path, "ps1").items() < theirs.items()


def test_the_guides_generated_tests(tmp_path):
    course = write(tmp_path / "course", {"nbgrader_config.py": CONFIG})
    shutil.copy(GUIDE / "autotests.yml", course)
    shutil.copytree(GUIDE / "source/ps1_autotest", course / "source/ps1")
    nbgrader(course, "generate_assignment", "ps1")
    for student, slip in (("right", "n + 1"), ("short", "n")):
        home = shutil.copytree(course / "release/ps1", course / "submitted" / student / "ps1")
        text = (home / "problem1.ipynb").read_text()
        for body in (f"return [i * i for i in range(1, {slip})]", "return sum(squares(n))"):
            text = text.replace("raise NotImplementedError()", body, 1)
        (home / "problem1.ipynb").write_text(text)
    ours, theirs = both_scores(course, "ps1")
    assert ours == theirs
    assert [ours[each, "problem1", "correct_squares"] for each in ("right", "short")] == [1, 0]


def test_a_lab_with_data_hidden_tests_and_partial_credit(tmp_path):

    course = write(tmp_path / "course", LAB | {"nbgrader_config.py": CONFIG})
    nbgrader(course, "generate_assignment", "lab")
    blank = dict.fromkeys(["mean", "median", "summary", "spread", "distances"])
    write(course, lab_work("right") | lab_work("blank", **blank))
    write(course, lab_work("slips", mean=ONLY_FOR_THREE, median=UNSORTED, spread="spread = ("))
    write(course, {"submitted/slips/lab/nearness.py": "def close(a, b):\n    return True\n"})
    write(course, {"submitted/right/lab/data/heights.csv": "cm\n1\n"})
    (course / "submitted/blank/lab/spread.ipynb").unlink()
    ours, theirs = both_scores(course, "lab")
    assert ours == theirs
    assert (ours["slips", "describe", "median_cases"], ours["right", "spread", "summary"]) == (1, 1)


# Each is an answer and its test, with the points of 2 that both graders give.
HABITS = {
    "mock": (
        "def greet():\n    print('hi', input())",
        "from unittest.mock import patch\n"
        "with patch('builtins.input', return_value='x'), "
        "patch('builtins.print') as p:\n    greet()\np.assert_called_with('hi', 'x')",
        2,
    ),
    "asks": ("name = input()\nasked = True", "assert asked", 0),
    "capture": ("%%capture shown\nprint('seven')", "assert shown.stdout == 'seven\\n'", 2),
    "timed": ("%%time\ntimed = sum(range(9))", "%%time\nassert timed == 36", 2),
    "timed_wrong": ("timed_wrong = 1", "%%time\nassert timed_wrong == 36", 0),
    "module": ("%%writefile mine.py\nX = 3", "import mine\nassert mine.X == 3", 2),
    "shell": ("!echo 5 > five.txt", "lines = !cat five.txt\nassert lines == ['5']", 2),
    "own_file": ("import yours", "assert yours.WHO == 'student'", 2),
    "source": (
        "def short():\n    return [x for x in 'ab']",
        "import inspect\nassert 'while' not in inspect.getsource(short)",
        2,
    ),
    "history": ("6 * 7", "assert _ == 42 and '6 * 7' in In[-2]", 2),
    "stub_left": ("raise NotImplementedError()\nleft = 1", "assert left", 0),
    "fails_after": ("after = 1\n1 / 0", "assert after", 2),
    "loops_after": ("before_loop = 1\nwhile True: pass", "assert before_loop", 2),
    "sleeps": ("import time", "time.sleep(11.5)", 0),
    "exits": ("import sys\ndef leave():\n    sys.exit(0)", "leave()", 0),
    "no_magic": ("pass", "%no_such_magic", 0),
    "awaits": (
        "import asyncio\nasync def slow():\n    await asyncio.sleep(0)\n    return 3",
        "assert await slow() == 3",
        2,
    ),
    "plot": (
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "plt.plot([3])\nassert len(plt.gca().lines) == 1",
        2,
    ),
    "shows": (
        "def draw():\n    plt.plot([1])\n    plt.show()",
        "draw()\nassert not plt.get_fignums()",
        2,
    ),
    "arrays": ("import numpy as np\nones = np.ones(3)", "np.testing.assert_allclose(ones, 2)", 0),
    "table": (
        "import pandas as pd\nframe = pd.DataFrame({'x': [1, 2, 3]})",
        "pd.testing.assert_series_equal(frame.x * 2, pd.Series([2, 4, 6], name='x'))\nframe",
        2,
    ),
    "model": (
        "from sklearn.ensemble import RandomForestRegressor as Forest",
        "assert Forest(4, n_jobs=2).fit(frame, frame.x).n_features_in_ == 1",
        2,
    ),
    "pool": (
        "import multiprocessing\ndef twice(x):\n    return 2 * x",
        "with multiprocessing.Pool(2) as pool:\n    assert pool.map(twice, [1, 2]) == [2, 4]",
        2,
    ),
    "doctest": (
        "def one():\n    '>>> one()\\n1'\n    return 1",
        "import doctest\nassert doctest.testmod() == (0, 1)",
        2,
    ),
    "pickles": (
        "class Point:\n    pass",
        "import pickle\nassert isinstance(pickle.loads(pickle.dumps(Point())), Point)",
        2,
    ),
    "third": ("pass", "2 / 3", 2 / 3),
    "zero": ("pass", "0", 0),
    "true": ("pass", "1 == 1", 2),
    "quiet": ("pass", "0.5;", 2),
    "text": ("pass", "'0.5'", 2),
    "printed": ("pass", "print(0.5)", 2),
    "listed": ("pass", "[0.5]", 2),
    "negative": ("pass", "-1", 2),
    "unit": (
        "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        self.fail()",
        "unittest.main(argv=[''], exit=False)",
        0,
    ),
}
# With nbgrader's points and ours, where nbgrader is at fault.
FAULTS = {
    "warns": ("import warnings", "warnings.warn('old')\nassert True", 0, 2),
    "false": ("pass", "1 == 2", 2, 0),
    "nan": ("pass", "float('nan')", 2, 0),
    "numpy": ("pass", "np.float64(0.5)", 2, 0.5),
}


def test_the_ways_in_which_tests_are_written(tmp_path):
    cases = HABITS | FAULTS
    pairs = [(solution(f"{n}_answer", c[0]), graded(n, 2, c[1])) for n, c in cases.items()]
    source = notebook(prose("# Odds and ends"), *(cell for pair in pairs for cell in pair))
    config = CONFIG + 'c.Autograde.exclude_overwriting = {"odds": ["yours.py"]}\n'
    files = {"source/odds/odds.ipynb": source, "source/odds/yours.py": "WHO = 'instructor'"}
    course = write(tmp_path / "course", files | {"nbgrader_config.py": config})
    nbgrader(course, "generate_assignment", "odds")
    work = {"odds.ipynb": answered(source), "yours.py": "WHO = 'student'"}
    write(course / "submitted/a/odds", work)
    ours, theirs = ({key[2]: s for key, s in each.items()} for each in both_scores(course, "odds"))
    assert theirs == pytest.approx({name: case[2] for name, case in cases.items()})
    assert ours == pytest.approx({name: case[-1] for name, case in cases.items()})


PLUGIN = """
from nbgrader.plugins import BasePlugin

class ByTheHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return round(total_seconds_late / 3600) / 4
"""


def test_a_courses_own_late_penalty_and_the_way_back_through_the_exchange(tmp_path):
    source = notebook(
        read_only("n", "n = 3"), solution("x", "x = n"), graded("t", 4, "assert x == 3")
    )
    config = CONFIG + 'c.AssignLatePenalties.plugin_class = "by_hour.ByTheHour"\n'
    config += f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
    config += f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    (tmp_path / "exchange").mkdir(mode=0o777)
    files = {"source/hw/first.ipynb": source, "by_hour.py": PLUGIN, "nbgrader_config.py": config}
    course, home = (
        write(tmp_path / "course", files),
        write(tmp_path / "home", {"nbgrader_config.py": config}),
    )
    for folder, step in ((course, "generate"), (course, "release"), (home, "fetch")):
        nbgrader(folder, f"{step}_assignment", "hw")
    write(home / "hw", {"first.ipynb": answered(source)})
    nbgrader(home, "submit", "hw")
    nbgrader(course, "collect", "hw")
    late = {
        "first.ipynb": answered(source),
        "timestamp.txt": "2099-01-01 07:00:00 America/New_York",
    }
    write(course / "submitted/late/hw", late)
    with gradebook_of(course) as gradebook:
        gradebook.update_or_create_assignment("hw", duedate="2099-01-01 09:00:00 UTC")
    both_scores(course, "hw")
    for each in (course, ours := tmp_path / "ours"):
        with gradebook_of(each) as gradebook:
            assert gradebook.find_submission("hw", "late").late_submission_penalty == 0.75
    assert {grade.score for grade in Course(ours).grades()} == {3.25, 4}
    nbgrader(ours, "release_feedback", "hw")
    nbgrader(home, "fetch_feedback", "hw")
    (page,) = home.glob("hw/feedback/*/first.html")
    assert "4 / 4" in page.read_text()
