"""The marking server, asked as the page asks it. Each file is read while the server still runs."""

import json
import re
import signal
import socket

import pytest

from grader.marking.dealing import Dealer
from tests.classroom import (
    TOY,
    edit,
    exported,
    feedback,
    grades,
    mark,
    nbgraders_gradebook,
    rows,
    seqbook,
    toy,
)
from tests.grader.marking.serving import ITEMS, Marker, Refused, marking, with_rubric

SLIPPED = TOY.mistaken("totals", "one_short")


@pytest.fixture
def served(course, grade):
    """`a` and `b` say the same. `b` and `c` make one mistake in other words, and `d` another."""
    with_rubric(course)
    grade(
        {
            "a/toy.ipynb": toy(why="Squares are\npositive."),
            "b/toy.ipynb": toy(why="Squares  are positive.", totals=SLIPPED),
            "c/toy.ipynb": toy(why="No.", totals=SLIPPED.replace("end", "last")),
            "d/toy.ipynb": toy(why="See the PDF.", totals="def totals(numbers):\n    return 0"),
            "d/d's essay.pdf": b"%PDF",
        }
    )
    with marking(course) as started:
        yield started


def scores(course):
    return [score for (score,) in rows(course, "score")]


def test_a_rubric_scores_rescores_and_undoes(course, served):
    ann = Marker(served[1], "Ann")
    one, two, three = (item["id"] for item in ann.question["items"])
    assert ann.group("a")["names"] == ["a", "b"]
    ann.mark("a", items=[one, three])
    ann.mark("c", items=[one])
    ann.mark("c", score="1,5", comment="Say <b>more")
    ann.mark("d", score="2")
    assert scores(course) == ["9", "8", "7.5", "8"]
    page = feedback(course, "b")
    assert (ITEMS[0] in page, ITEMS[1] in page, "<msqrt>" in page) == (True, False, True)
    assert "Say &lt;b&gt;more" in feedback(course, "c")
    ann.edit(0, points="0.5")
    assert scores(course) == ["8.5", "7.5", "7", "8"]
    ann.edit(2, removed=True)
    assert scores(course) == ["7.5", "6.5", "7", "8"]
    ann.ask("item", text="Too long.", points="-0.25")
    ann.mark("a", items=[one, two, ann.question["items"][-1]["id"]])
    assert scores(course)[:2] == ["8.25", "7.25"]
    for _ in range(5):
        ann.ask("undo")
    assert scores(course) == ["9", "8", "7.5", ""]
    assert [item["points"] for item in ann.question["items"]] == [1, 1, 1]
    assert ann.question["comments"] == ["Say <b>more"]
    with nbgraders_gradebook(course) as gradebook:
        assert gradebook.find_submission("toy", "c").score == 7.5
        assert gradebook.find_comment("why", "toy", "toy", "c").comment == "Say <b>more"
        waiting = [gradebook.find_submission("toy", s).needs_manual_grade for s in "abcd"]
        assert waiting == [False, False, False, True]
    edit(course / "solutions/toy/assignment.py", "1 point: A square is", "2 points: Squares are")
    seqbook("grade", "--course", course)
    assert scores(course) == ["10", "9", "8.5", ""]
    assert "Squares are never" in feedback(course, "c")


def test_what_is_no_mark_is_refused_and_only_the_token_lets_in(course, served):
    ann = Marker(served[1], "Ann")
    for typed in ("1/3", "15", "-1", "nan", "1e0", "two", "1.2.3", "3.01"):
        with pytest.raises(Refused, match=r"409.*(not a number|not between 0 and 3)"):
            ann.mark("c", score=typed)
    with pytest.raises(Refused, match=r"not between 0 and 2\.5"):
        ann.mark("c", extra_credit="47")
    assert scores(course) == [""] * 4
    for typed, score in (("0,5", "6.5"), (" ２ ", "8"), (".25", "6.25"), ("", "")):
        ann.mark("c", score=typed)
        assert scores(course)[2] == score
    hidden = json.dumps(Marker(served[1], "Ann", names=False).question["groups"])
    assert not re.search('"[abcd]"', hidden)
    theirs = {"group": ann.group("d")["id"]}
    assert "essay" not in ann.ask("answer", **theirs)["html"]
    assert ann.ask("file", number=0, **theirs) == b"%PDF"
    with pytest.raises(Refused, match="403"):
        Marker(served[1][:-1], "Eve").ask("questions")
    ann.home += "user/ann/proxy/8888/"
    assert ann.ask("questions")["questions"][-1]["waiting"] == 4


def test_two_markers_and_other_commands_overwrite_nothing(course, grade, served):
    ann, bo = Marker(served[1], "Ann"), Marker(served[1], "Bo")
    seen, old = bo.group("c"), bo.group("d")
    ann.mark("c", full=True)
    with pytest.raises(Refused, match="Ann has changed this mark"):
        bo.mark("c", seen, score="0")
    bo.mark("c", seen, comment="Why")
    with pytest.raises(Refused, match="changed this comment"):
        ann.mark("c", comment="Good")
    ann.mark("c", score="2")
    bo.mark("c", seen, comment="Why not?")
    assert [ann.group("c")[fact] for fact in ("score", "comment", "marker")] == [
        2,
        "Why not?",
        "Ann",
    ]
    bo.mark("c", score="1")
    with pytest.raises(Refused, match="changed since by Bo"):
        ann.ask("undo")
    grade({"d/toy.ipynb": toy(why="Second thoughts."), "e/toy.ipynb": toy(why="No.")})
    with pytest.raises(Refused, match="replaced"):
        bo.mark("d", old, full=True)
    ann.mark("a", full=True)
    assert (ann.group("e")["names"], ann.group("e")["unmarked"]) == (["c", "e"], 1)
    bo.mark("e")
    event = "--assignment", "toy", "--reason", "Asked", "--course", course
    assert seqbook("overrule", "b", "--question", "why", "--score", "2", *event).exit_code == 0
    ann.mark("d", score="0")
    ann.mark("a", score="1")
    assert scores(course) == ["8", "8", "7", "7", "8"]
    mark(course, "c", 2.5, "From the formgrader")
    ann.mark("d", score="1")
    assert scores(course) == ["8", "8", "8.5", "8", "8"]
    served[0].send_signal(signal.SIGHUP)
    assert served[0].wait() == 0
    assert "Marked by Ann (2)" in (course / "report.html").read_text()
    assert [row["marked_by"] for row in exported(course, "csv")[0]][3:] == ["why: Ann", "why: Bo"]


def test_a_mistake_gets_partial_credit_as_a_group_or_one_by_one(course, served):
    ann = Marker(served[1], "Ann", "totals")
    found = [(group["mistake"], group["names"]) for group in ann.question["groups"]]
    assert found == [("one short", ["b", "c"]), ("", ["d"])]
    assert "Version 2" in ann.ask("answer", group=ann.group("b")["id"])["html"]
    Marker(served[1], "Bo", "totals", apart=True).mark("c", score="0.25")
    ann.mark("b", score="0.5")
    assert [score for (score,) in rows(course, "auto_score")] == ["7", "6.5", "6.25", "6"]
    Marker(served[1], "Ann").mark("c", score="3")
    edit(course / "solutions/toy/assignment.py", "points=3", "points=5")
    edit(course / "solutions/toy/assignment.py", "end + 1]", "end + 1 - 1]")
    event = "--reason", "The text said so", "--course", course
    assert seqbook("correct", "totals", "--assignment", "toy", *event).exit_code == 0
    assert [score for (score,) in rows(course, "auto_score")] == ["7", "7", "7", "6"]
    assert scores(course)[2] == "12"
    assert seqbook("undo", "1", *event).exit_code == 0
    assert [score for (score,) in rows(course, "auto_score")] == ["6", "7", "7", "6"]


def test_a_file_that_cannot_be_written_is_told_and_written_later(course, served):
    ann, table = Marker(served[1], "Ann"), course / "grades.csv"
    table.unlink()
    table.mkdir()
    assert "The marks are saved, but" in ann.mark("c", full=True)["problem"]
    table.rmdir()
    assert (ann.ask("look")["problem"], grades(course)["c"]["score"]) == ("", "9")
    seen = ann.group("d")
    (course / "policy.toml").write_text("late_days = ")
    with pytest.raises(Refused, match=r"503.*policy\.toml"):
        ann.mark("d", seen, full=True)


def test_a_port_that_is_taken_gives_way_to_the_next(course):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with marking(course, port) as (_, address):
            assert int(re.search(r":(\d+)/", address)[1]) > port
            assert Marker(address, "Ann").ask("questions") == {"questions": []}


def test_no_two_windows_are_dealt_the_same_answer_and_all_are_dealt():
    order = [str(number) for number in range(23)]
    dealer, waiting, at, marked = Dealer(), set(order), dict.fromkeys("xyz", ""), []
    for window in "xyxxzyxzz" * 6:
        if at[window]:
            marked.append(at[window])
            waiting.discard(at[window])
        ahead, _ = dealer.deal(window, window, at[window], order, waiting)
        at[window] = next(iter(ahead), "")
        dealer.deal(window, window, at[window], order, waiting)
    assert sorted(marked) == sorted(order)
