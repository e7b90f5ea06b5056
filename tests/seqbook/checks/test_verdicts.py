"""The judge, on observations that a student's process could send."""

import re

import pytest

from seqbook.checks.recording import Case, Exercise, Observation, Raised, RecordedProbe
from seqbook.checks.verdict import Judge
from seqbook.messages import catalogue, message
from tools import ROOT


def judged(seen, hidden=False):
    case = Case(inputs={"x": 1}, seed=0, expected=Observation(values={"result": 2}))
    probe = RecordedProbe(id="1", label="one", hidden=hidden, rtol=0, atol=0, cases=[case])
    blank = {"points": 1, "stub": "", "returns": ["result"], "forbids": [], "seconds": 1}
    exercise = Exercise(name="f", hints={"secret": "A hint."}, probes=[probe], **blank)
    return Judge(exercise, {}, lambda *_: seen).verdict().report(exercise)


@pytest.mark.parametrize("forged", ["checks.passed", "hint.secret", "checks.form_nonsense"])
def test_a_students_process_cannot_choose_our_words(forged):
    raised = Raised(kind="TypeError", message="", returned=message(forged, otherwise="Passed."))
    assert "returned something of another form" in judged(Observation(raised=raised))


def test_a_form_carries_only_plain_text():
    returned = message("checks.form_tensor", shape=message("hint.secret"))
    shown = judged(Observation(raised=Raised(kind="TypeError", message="", returned=returned)))
    assert "returned a tensor of shape" in shown
    assert "A hint." not in shown


@pytest.mark.parametrize(
    "seen",
    [
        Observation(values={"result": "LEAK"}, printed="LEAK"),
        Observation(values={"result": {"opaque": "LEAK"}}),
        Observation(values={"result": 2}, changed_inputs=["LEAK"]),
        Observation(raised=Raised(kind="WrongForm", message="LEAK")),
        Observation(
            raised=Raised(kind="E", message="", returned=message("checks.form_array", shape="LEAK"))
        ),
    ],
)
def test_no_free_text_is_shown_after_hidden_inputs(seen):
    assert "LEAK" not in judged(seen, hidden=True)


def test_every_id_in_the_code_has_words():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "seqbook/checks").glob("*.py"))
    used = set(re.findall(r"""message\(\s*["'](checks\.\w+)["']""", code))
    assert len(used) > 30
    assert used <= catalogue().keys()
