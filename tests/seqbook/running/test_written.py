"""A real answer is never blank, and code alone is no answer."""

import base64
import json

import nbformat
import pytest

from grader.assignments.assignment import assignments_in
from seqbook.checks.recording import read_recording
from seqbook.running.work import find_work
from tests.chinese import stripped
from tests.classroom import TOY, blank, cell, code, text, toy, with_cells
from tests.seqbook.running.graders import checked, loaded, passes, recorded, saved
from tests.seqbook.running.habits import HABITS, with_habits
from tools import ROOT
from tools.sample_class import solved

STUB = "YOUR ANSWER HERE"
ANSWER = "A square is never negative and neither is its root"
CHINESE = "因为平方和的平方根不会是负数"
ASSIGNMENTS = assignments_in(ROOT / "solutions")


@pytest.fixture
def work(tmp_path):
    def find(notebook, files=(), **earlier):
        recording = recorded(TOY).model_copy(update=earlier)
        return find_work(loaded(saved(tmp_path, notebook, files)), recording)

    return find


def added_to(marker, addition, notebook=None):
    notebook = notebook or toy(why=STUB)
    next(c for c in notebook["cells"] if marker in c["source"])["source"] += addition
    return notebook


@pytest.mark.parametrize("place", ["first", "last"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f'"""{ANSWER}"""', ANSWER),
        ("'Squares'", "Squares"),
        (f'print("{ANSWER}")', ANSWER),
        (f'print(f"{ANSWER} {{HALF}}")', ANSWER),
        (f'answer = """\n{ANSWER}\n"""\nprint(answer)', ANSWER),
        (f'reason = ("{ANSWER}"\n "!")', ANSWER),
        (f'x = length([1])\nprint("{ANSWER}", x)', ANSWER),
        (f"# {ANSWER}", ANSWER),
        (f"length([-1])\n\n# {ANSWER}", ANSWER),
        (f"%%markdown\n{ANSWER}", ANSWER),
        (f'from IPython.display import Markdown\ndisplay(Markdown("{ANSWER}"))', ANSWER),
        (CHINESE, CHINESE),
        (f"答案: {CHINESE}", CHINESE),
        (f"{CHINESE}\n{CHINESE}", CHINESE),
        (f"# {CHINESE}", CHINESE),
        ("it is not negative", "it is not negative"),
        ("Squares", "Squares"),
        ("How could a root be negative?", "root be negative"),
        ("Negative?", "Negative"),
        ("平方根(sqrt)不会是负数", "不会是负数"),
        ("因为平方和非负(平方根也非负)", "平方根也非负"),
    ],
)
def test_an_answer_in_a_code_cell_reaches_the_marker(work, source, expected, place):
    notebook = with_cells(toy(why=STUB), **{place: [code(source)]})
    for form in (notebook, stripped(notebook)):
        assert expected in work(form).written["why"]


@pytest.mark.parametrize("marker", ["import math", "HALF =", 'check("toy", "fit")', "def fit"])
@pytest.mark.parametrize(
    "addition", [f"\n# {ANSWER}", f"  # Answer: {ANSWER}", f'\n"""{ANSWER}"""']
)
def test_an_answer_added_to_a_given_cell_reaches_the_marker(work, marker, addition):
    notebook = added_to(marker, addition)
    for form in (notebook, stripped(notebook)):
        assert ANSWER in work(form).written["why"]


def test_a_comment_in_the_demonstration_goes_with_an_answer_that_points_to_it(work):
    notebook = added_to("HALF =", "  # squares", toy(why="See my comment."))
    assert work(notebook).written == {"why": "squares\n\nSee my comment."}


@pytest.mark.parametrize(
    "source",
    [
        '# A helper for the root\ndef root(x):\n    """The root of x, which is not negative."""\n'
        "    # a power is quicker than a call\n    return x**0.5  # a half",
        "# print(totals([1, 2]))\n# x = 3",
        "# try it\nprint('Result:', totals([1]))\nprint('Done')",
        "device = 'cpu'",
        "totals",
        "print('The half:', HALF)",
        "pip install numpy",
        "%matplotlib inline\n!ls",
        "totals?",
    ],
)
def test_code_is_no_answer(work, source):
    assert work(with_cells(toy(why=STUB), first=[code(source)])).written == {"why": ""}
    if "helper" not in source:
        assert work(with_cells(toy(why=STUB), last=[code(source)])).written == {"why": ""}


@pytest.mark.parametrize("docstring", [f"Answer to question 4: {ANSWER}", f"{ANSWER}. " * 3])
def test_an_answer_in_a_docstring_reaches_the_marker(work, docstring):
    answer = TOY.references["fit"].replace("ys):\n", f'ys):\n    """{docstring}"""\n')
    assert ANSWER in work(toy(why=STUB, fit=answer)).written["why"]


def test_text_that_is_computed_and_shown_reaches_the_marker(work):
    shown = code("from mine import TEXT\nMarkdown(TEXT)")
    assert work(with_cells(toy(why=STUB), last=[shown])).written["why"]


def test_the_placeholder_in_bold_is_blank(work):
    assert work(toy(why=f"**{STUB}**")).written == {"why": ""}


def test_no_habit_is_an_answer(work):
    for name, habit in HABITS.items():
        notebook, _ = with_habits(TOY, {"length": habit})
        cell(notebook, "why")["source"] = STUB
        assert work(notebook).written == {"why": ""}, name


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_an_untouched_notebook_and_solved_code_are_blank(tmp_path, name):
    assignment = ASSIGNMENTS[name]
    recording = read_recording(ROOT / "exercises" / name / f"{name}.checks.json")
    blanks = {question.name: STUB for question in recording.questions}
    for notebook in (assignment.release, solved(assignment, blanks)):
        for form in (notebook, stripped(notebook)):
            found = find_work(loaded(saved(tmp_path, form)), recording)
            assert not any(found.written.values())
            assert bool(found.attempted) == (notebook is not assignment.release)


@pytest.mark.parametrize("change", [lambda notebook: notebook, stripped])
def test_what_an_earlier_release_said_is_no_answer(work, change):
    question, demo = "Tell us, please, about the sign.\n\nBe brief.", "# Watch this.\nprint(0)"
    notebook = with_cells(blank(), first=[code(demo)])
    next(c for c in notebook["cells"] if "Say in a" in c["source"])["source"] = question
    earlier = {"earlier_text_cells": [question], "earlier_demo_cells": [demo]}
    assert work(change(notebook), **earlier).written == {"why": ""}
    cell(notebook, "why")["source"] = ANSWER
    assert work(change(notebook), **earlier).written == {"why": ANSWER}


def pictured(way, picture):
    encoded, notebook = base64.b64encode(picture).decode(), toy()
    cell(notebook, "why")["source"] = {
        "pasted": "![image.png](attachment:image.png)",
        "inlined": f'<img src="data:image/png;base64,{encoded}">',
        "linked": '![](figures/my%20plot.png "A plot")',
    }.get(way, STUB)
    if way == "pasted":
        cell(notebook, "why")["attachments"] = {"image.png": {"image/png": encoded}}
    if way == "shown":
        notebook["cells"].append(code("Image('./figures/my plot.png')"))
    return notebook, {"figures/my plot.png": picture}


def test_a_picture_is_an_answer_and_is_known_by_its_content(work):
    ways = ["pasted", "inlined", "linked", "shown"]
    one, other = ([work(*pictured(way, data)) for way in ways] for data in (b"one", b"other"))
    assert all(each.written["why"] for each in one)
    assert [each.pictures for each in one] == [one[0].pictures] * len(ways)
    assert len(one[0].pictures["why"]) == 1
    assert not any(each.pictures == one[0].pictures for each in other)
    assert work(toy()).pictures == {}


@pytest.mark.parametrize("version", [2, 3])
def test_an_old_format_scores_as_the_new_one(tmp_path, version):
    for answer in (f"{ANSWER}.\nAnd more.", STUB):
        content = nbformat.writes(nbformat.from_dict(toy(why=answer)), version)
        assert json.loads(content)["nbformat"] == version
        result = checked(loaded(saved(tmp_path, content.encode())))
        assert passes(result) == TOY.references.keys()
        assert result.written == {"why": answer.replace(STUB, "")}


def test_each_question_gets_the_text_that_stands_before_the_next(tmp_path):
    first = recorded(TOY).questions[0]
    second = first.model_copy(update={"name": "how", "prompt": "And how is it found?"})
    texts = [*recorded(TOY).text_cells, second.prompt]
    recording = recorded(TOY).model_copy(
        update={"questions": [first, second], "text_cells": texts, "demo_cells": ["print(0)"]}
    )
    cells = [code(f"print(0)\n# {ANSWER}"), text(second.prompt), text(STUB)]
    found = find_work(loaded(saved(tmp_path, with_cells(toy(why="Mine."), last=cells))), recording)
    assert found.written == {"why": "Mine.", "how": ANSWER}


def test_a_plot_under_the_question_is_an_answer_and_a_demonstrations_is_not(work):
    drawn = {"outputs": [{"data": {"image/png": base64.b64encode(b"plot").decode()}}]}
    notebook = toy(why=STUB)
    next(c for c in notebook["cells"] if "HALF" in c["source"]).update(drawn)
    assert (work(notebook).written, work(notebook).pictures) == ({"why": ""}, {})
    notebook["cells"].append(code("draw(HALF)") | drawn)
    assert len(work(notebook).pictures["why"]) == 1
