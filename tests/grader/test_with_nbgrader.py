"""nbgrader's own commands in a course folder: its exchange, and its autograder."""

import getpass
from datetime import UTC, datetime, timedelta

import pytest

from tests.classroom import (
    FINAL,
    RULES,
    SLIP,
    code,
    hand_in,
    nbgraders_gradebook,
    rows,
    seqbook,
    toy,
)
from tests.nbgrader_courses import nbgrader

pytestmark = pytest.mark.kernel


def test_a_round_trip_through_the_exchange(course, tmp_path):
    (exchange := tmp_path / "exchange").mkdir(mode=0o777)
    (home := tmp_path / "student").mkdir()
    shared = (
        f"--Exchange.root={exchange}",
        f"--Exchange.cache={tmp_path / 'cache'}",
        "--course=seqbook",
    )
    due = f"{datetime.now(UTC) - timedelta(days=2, hours=1):%Y-%m-%d %H:%M} UTC"
    (course / "deadlines.toml").write_text(RULES.replace("2026-01-15 17:00", due))
    nbgrader(course, "release_assignment", "toy", *shared)
    nbgrader(home, "fetch_assignment", "toy", *shared)
    for work, score in ((SLIP, "3"), (FINAL, "4")):
        (home / "toy/toy.ipynb").write_bytes(work)
        nbgrader(home, "submit", "toy", *shared)
        newest = max(exchange.glob(f"seqbook/inbound/{getpass.getuser()}+*"))
        (newest / "answers.py").symlink_to(course / "solutions/toy/assignment.py")
        newest.with_name(f"other+{newest.name.partition('+')[2]}").symlink_to(course / "source/toy")
        nbgrader(course, "collect", "toy", "--update", *shared)
        assert not (course / "submitted" / getpass.getuser() / "toy/answers.py").exists()
        assert not list((course / "submitted/other/toy").iterdir())
        assert seqbook("grade", "--course", course).exit_code == 0
        assert rows(course, "days_late", "score") == [("3", score)]
    # Work from an exchange that makes no secrets must not stop the others' feedback.
    stamp = b"2026-12-31 18:00:00.123456 UTC"
    hand_in(course / "submitted/other/toy", {"toy.ipynb": FINAL, "timestamp.txt": stamp})
    assert seqbook("grade", "--course", course).exit_code == 0
    nbgrader(course, "release_feedback", "toy", *shared)
    nbgrader(home, "fetch_feedback", "toy", *shared)
    (page,) = home.glob("toy/feedback/*/toy.html")
    assert "4 / 10" in page.read_text()


def test_its_autograder_does_not_overrule_our_verdicts(course, grade):
    wrong = toy(
        **{name: f"def {name}(*given):\n    return 0" for name in ("totals", "length", "fit")}
    )
    wrong["cells"].insert(2, code("def check(*given, **options):\n    pass"))
    grade({"a/toy.ipynb": wrong})
    nbgrader(course, "autograde", "toy", "--force")
    for expected in (7, 0):
        with nbgraders_gradebook(course) as gradebook:
            assert gradebook.find_submission("toy", "a").code_score == expected
        assert seqbook("grade", "--course", course).exit_code == 0
        assert rows(course, "auto_score") == [("0",)]
