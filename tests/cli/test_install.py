"""The course works from a wheel and from a git address, away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.chinese import BACKPROP, in_language
from tests.classroom import grades, hand_in
from tools import ROOT
from tools.sample_class import solved

pytestmark = pytest.mark.install

PIP = [sys.executable, "-m", "pip", "--quiet"]


def a_wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("seqbook-*.whl"))


def a_git_address(folder):
    """Of a new repository with what git would keep, so that uncommitted work is tested too."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", folder]
    folder.mkdir()
    for command in (["init"], ["--work-tree", ROOT, "add", "--all"], ["commit", "-m", "All"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [a_wheel, a_git_address])
def test_start_init_and_grade(source, tmp_path):
    site, work, package = tmp_path / "site", tmp_path / "work", source(tmp_path / "source")
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, package], check=True)
    hand_in(work, {"class/a/work.ipynb": solved(BACKPROP)})

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=work, env=environment, text=True)

    assert str(site) in run("-c", "from seqbook.content import CONTENT; print(CONTENT)")
    run(site / "bin/seqbook", "start", "mine", "--no-lab")
    run(site / "bin/seqbook", "start", "chinese", "--no-lab", "--language", "zh-CN")
    assert "遗忘门" in (work / "chinese/book/05_lstm.ipynb").read_text("utf-8")
    run(site / "bin/seqbook", "init", "course", "--assignment", "01_backprop")
    run(site / "bin/seqbook", "grade", "class", "--course", "course")
    run(site / "bin/seqbook", "export", "--course", "course", "--format", "moodle-quiz")
    assert (work / "course/exports/01_backprop-moodle-quiz.xml").is_file()
    assert list(work.glob("mine/book/figures/*.svg"))
    row = grades(work / "course", "01_backprop")["a"]
    assert row["auto_score"] == row["auto_max"] != ""

    # The learner's wheel that this installation made stands by itself.
    (wheel,), site = work.glob("course/release/seqbook-*.whl"), tmp_path / "learner"
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, wheel], check=True)
    assert str(site) in run("-c", "from seqbook.content import CONTENT; print(CONTENT)")
    assert "Ready to hand in" in run(site / "bin/seqbook", "check", "class/a/work.ipynb")
    hand_in(work, {"chinese.ipynb": in_language(solved(BACKPROP), "zh-CN")})
    assert "log_softmax: 通过。" in run(site / "bin/seqbook", "check", "chinese.ipynb")
