"""An instructor puts data files beside `assignment.py`."""

import contextlib
import json
import shutil

import pytest

from grader.assignments.assignment import Assignment
from seqbook_cli.copying import copy_course
from tests.classroom import edit, grades, hand_in, seqbook
from tools.sample_class import solved

FILES = {
    "assignment.py": b"""\
# %% [markdown]
# # Prices
#
# The rates are in `rates/`.

# %% tags=["setup"]
from pathlib import Path

from money import rounded
from seqbook.checks import check

FEE = float(Path("fee.txt").read_text())


# %% exercise="price" points=2
def price(amount):
    ### BEGIN SOLUTION
    # As in derivation.pdf.
    return rounded(amount * float(Path("rates/euro.bin").read_bytes()[1:]) + FEE)
    ### END SOLUTION


# %% [markdown]
# Why?

# %% [markdown] question="why" points=0
# See rubric.md.
""",
    "checks.py": b"""\
from grader.authoring import Check, Probe

def held_out(random):
    return {"amount": float(open("rates/test.txt").read()) + float(open("hidden/more").read())}

CHECKS = {"price": Check([Probe("ten", lambda r: {"amount": 10}, hidden_inputs=held_out)])}
""",
    "money.py": b"def rounded(x):\n    return round(x, 2)\n",
    "fee.txt": b"3",
    "rates/euro.bin": b"\xff1.5",
    "rates/test.txt": b"777",
    "rates/old.py": b"### BEGIN SOLUTION",
    "rates/.DS_Store": b"",
    "hidden/more": b"1",
    "derivation.pdf": b"the answer",
    "rubric.md": b"the answer",
    "assignment.py.bak": b"the answer",
    "assignment.ipynb": b"the answer",
}
GIVEN = {"money.py", "fee.txt", "rates/euro.bin"}


@pytest.fixture
def prices(course):
    return Assignment(hand_in(course / "solutions/prices", FILES))


def listed(folder):
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    return files - {"prices.ipynb", "prices.checks.json"}


def test_students_get_what_their_notebook_names_and_nothing_else(course, prices, tmp_path):
    said = seqbook("grade", "--course", course).output
    assert listed(course / "release/prices") == listed(course / "source/prices") == GIVEN
    assert "rubric.md is not handed out" in said
    assert "test.txt" not in said
    assert "777" not in (course / "release/prices/prices.checks.json").read_text()

    shutil.copytree(course / "release/prices", tmp_path / "installed/exercises/prices")
    copy_course(tmp_path / "installed", tmp_path / "mine")
    assert listed(tmp_path / "mine/exercises/prices") == GIVEN

    edit(prices.folder / "assignment.py", 'float(Path("fee.txt").read_text())', "3")
    (course / "release/prices/money.py").write_text("damaged")
    seqbook("grade", "--course", course)
    assert listed(course / "release/prices") == GIVEN - {"fee.txt"}
    assert (course / "release/prices/money.py").read_bytes() == FILES["money.py"]


def test_the_instructors_copy_counts_and_changing_it_regrades(course, prices, grade):
    right = json.loads(json.dumps(solved(prices, {})))
    fixed = "def price(amount):\n    return amount * 1.5 + 3"
    grade(
        {
            "ann/prices.ipynb": right,
            "bob/prices.ipynb": right,
            "bob/fee.txt": b"100",
            "bob/money.py": b"raise SystemExit",
            "cy/prices.ipynb": json.loads(json.dumps(solved(prices, {"price": fixed}))),
        }
    )
    assert [row["auto_score"] for row in grades(course, "prices").values()] == ["2", "2", "2"]
    (prices.folder / "fee.txt").write_text("4")
    seqbook("grade", "--course", course)
    assert [row["auto_score"] for row in grades(course, "prices").values()] == ["2", "2", "0"]
    before = prices.checks_digest
    (prices.folder / "rubric.md").write_text("reworded")
    assert prices.checks_digest == before
    (prices.folder / "hidden/more").write_text("2")
    assert prices.checks_digest != before


def test_a_learner_is_told_of_a_changed_file(course, prices, tmp_path):
    seqbook("grade", "--course", course)
    mine = shutil.copytree(course / "release/prices", tmp_path / "mine")
    hand_in(mine, {"prices.ipynb": solved(prices, {})})
    assert "✓ price" in seqbook("check", mine).output
    (mine / "fee.txt").write_text("100")
    said = seqbook("check", mine).output
    assert "✗ price" in said
    assert "fee.txt is not as it was handed out" in said


def test_a_reference_cannot_read_what_students_will_lack(prices, monkeypatch):
    monkeypatch.chdir(prices.folder.parent)
    result = seqbook("try", "prices")
    assert result.exit_code == 0
    assert "Students also get: fee.txt, money.py, rates/euro.bin" in result.output
    edit(prices.folder / "assignment.py", "+ FEE)", '+ float(open("hidden/more").read()))')
    monkeypatch.chdir(prices.folder)
    assert "FileNotFoundError" in seqbook("try", ".").output


@pytest.mark.kernel
def test_a_path_from_the_students_machine_leads_to_the_instructors_file(course, prices, grade):
    paths = ["/content/fee.txt", "C:\\Users\\me\\Fee.txt", "FEE.TXT", "/content/other.txt"]
    answers = [f"def price(x):\n    return x * 1.5 + int(open({p!r}).read())" for p in paths]
    answers.append("def price(x):\n    return x * 1.5 + int(open('.' + '/fee.txt').read())")
    notebooks = [json.loads(json.dumps(solved(prices, {"price": each}))) for each in answers]
    grade({f"s{number}/prices.ipynb": each for number, each in enumerate(notebooks)})
    assert "".join(row["auto_score"] for row in grades(course, "prices").values()) == "22202"


@pytest.mark.cluster
def test_a_cluster_has_the_files_too(course, prices, grade, tmp_path):
    from tests.grader.running.test_cluster import Loopback

    with contextlib.closing(Loopback(tmp_path)) as cluster:
        cluster.add_worker()
        work = {"bob/prices.ipynb": json.loads(json.dumps(solved(prices, {}))), "bob/fee.txt": b"9"}
        grade(work, "--scheduler", cluster.address)
    assert grades(course, "prices")["bob"]["auto_score"] == "2"
