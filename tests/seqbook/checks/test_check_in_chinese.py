"""A check finds its notebook's language, and then speaks nothing else."""

import io
import json
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from rich.cells import cell_len

from grader.assignments.assignment import Assignment, assignments_in
from seqbook.checks import check
from seqbook.checks.notebook import NotPassed, judge_here
from seqbook.checks.observe import load_probes
from seqbook.checks.recording import read_recording
from seqbook.data import models
from seqbook.data.fetch import DataUnavailable
from seqbook.i18n import LANGUAGES, choosing, reworded, speaking, speaking_of
from seqbook.i18n.choosing import language_in_notebook
from seqbook.i18n.layout import wrapped
from seqbook.messages import message
from tests.chinese import BACKPROP, english_in, handed_out, in_language, stripped
from tests.classroom import cell, code, hand_in
from tools import ROOT
from tools.sample_class import with_mistakes

BLEU = Assignment(ROOT / "solutions/12_bleu")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("SEQBOOK_LANGUAGE", "JPY_SESSION_NAME"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path


def test_each_source_of_the_language_gives_way_to_the_one_before(folder, monkeypatch):
    def found():
        return language_in_notebook("01_backprop")

    assert found() == "en"
    hand_in(folder, {"wheel/.seqbook-language": b"zh-CN\n", "mine/work/x": b""})
    monkeypatch.setattr(choosing, "CONTENT", folder / "wheel")
    assert found() == "zh-CN"
    monkeypatch.chdir(work := folder / "mine/work")
    hand_in(folder, {"mine/.seqbook-language": "\ufeffzh_tw\r\n".encode()})
    hand_in(work, {"a.ipynb": handed_out("zh-CN", "05_lstm"), "b.ipynb": b"{", "c.ipynb": [1]})
    assert found() == "zh-TW"
    hand_in(work, {"my copy.ipynb": handed_out("en")})
    assert found() == "en"
    hand_in(work, {"01_backprop.ipynb": handed_out("zh-CN"), "open.ipynb": handed_out("zh-TW")})
    assert found() == "zh-CN"
    monkeypatch.setenv("JPY_SESSION_NAME", "from/jupyters/root/open.ipynb")
    assert found() == "zh-TW"
    monkeypatch.setenv("SEQBOOK_LANGUAGE", "Klingon")
    assert found() == "zh-TW"
    monkeypatch.setenv("SEQBOOK_LANGUAGE", "en")
    assert found() == "en"


@pytest.mark.parametrize("language", LANGUAGES)
def test_without_metadata_every_assignments_title_tells_it(language):
    for name in assignments_in(ROOT / "solutions"):
        recording = read_recording(ROOT / "exercises" / name / f"{name}.checks.json")
        with speaking_of(recording.edition, language):
            title = message("title").render({"title": recording.title})
        found = choosing.language_of_notebook(None, ["# My name", f"# {title}"])
        assert found == (None if title.startswith(f"{recording.title}（") else language), name


@pytest.mark.parametrize("exercise", ["swap_test", "RunningBleu"])
def test_a_verdict_is_the_same_in_any_language_and_is_worded_later(exercise):
    recording = read_recording(ROOT / "exercises/12_bleu/12_bleu.checks.json")
    wanted = next(each for each in recording.exercises if each.name == exercise)
    wanted.probes = [probe for probe in wanted.probes if not probe.scored]
    answers = [BLEU.mistaken(exercise, each.name) for each in BLEU.mistakes[exercise]]
    for answer in [*answers, f"def {exercise}(*_, **__): pass"]:
        given = wanted, BLEU.namespace_with(answer), load_probes(recording.probes_source)
        verdict = judge_here(*given)
        with speaking_of(recording.edition, "zh-TW"):
            assert judge_here(*given) == verdict
            assert english_in(verdict.report(wanted)) == []


@pytest.mark.parametrize(
    ("words", "chinese"),
    [
        (
            message(
                "checks.verbatim", text="The state should be a pair (h, c), but it is a number."
            ),
            "狀態應該是一對值 (h, c)，實際上卻是數值。",
        ),
        (
            message("checks.wrong_type", name="dropout was off", expected="True", got="False"),
            "`Dropout 已關閉` 應該是 True，實際上卻是 False。",
        ),
        (message("checks.wrong_value", name="last h[0]"), "`最後的 h[0]` 與預期不符。"),
        (message("checks.wrong_value", name="accuracy"), "`accuracy` 與預期不符。"),
        (message("checks.printed", text="last h"), "你的程式碼印出了：\n  last h"),
        (
            message("checks.expected_and_got", difference="", expected="[1,\n 2]", got="3"),
            "\n  預期：[1,\n         2]\n  實際：3",
        ),
    ],
)
def test_a_probes_words_are_translated_and_a_learners_are_not(words, chinese):
    with speaking("zh-TW"):
        assert words.render() == chinese


def test_a_model_that_cannot_be_had_is_explained_in_chinese(monkeypatch):
    monkeypatch.setattr(models, "_cached", lambda name: None)
    monkeypatch.setattr(models.hub, "snapshot_download", lambda *_, **__: 1 / 0)
    with pytest.raises(DataUnavailable) as raised:
        models.fetch_model(models.GPT2)
    with speaking("zh-TW"):
        assert reworded(str(raised.value)).startswith("無法從 Hugging Face 取得模型")
    monkeypatch.setenv("SEQBOOK_LANGUAGE", "zh-CN")
    assert raised.value._render_traceback_()[2].startswith(f"  hf download {models.GPT2}")
    assert raised.value._render_traceback_()[0].startswith("无法")


def test_a_hint_that_lacks_a_translation_says_so_unless_it_is_an_instructors_own(folder, capsys):
    hand_in(folder, {"01_backprop.ipynb": stripped(handed_out("zh-TW"))})
    check("01_backprop", "log_softmax", hint=1)
    check("01_backprop", "repetition")
    assert english_in(capsys.readouterr().out) == []
    hint = b'log_softmax = ["Think of the largest."]'
    hand_in(folder, {"01_backprop.hints.toml": hint, "own.hints.toml": hint})
    hand_in(folder, {".seqbook-language": b"zh-TW"})
    for assignment, ending in (
        ("01_backprop", "譯文。）\n"),
        ("own", "則）：Think of the largest.\n"),
    ):
        check(assignment, "log_softmax", hint=1)
        assert capsys.readouterr().out.endswith(ending)


def test_a_course_with_variants_states_its_rule_in_chinese():
    exercise, conventions = next(iter(BACKPROP.variants.items()))
    varied = BACKPROP.in_convention(exercise, next(iter(conventions)))
    hints = {each.name: each.hint for each in varied.mistakes[exercise]}
    with speaking_of("exercises/01_backprop", "zh-CN"):
        assert "在本课程中" in message("published_convention").render(hints)
        assert [english_in(message(name).render(hints)) for name in hints] == [[]] * len(hints)


def test_a_terminal_without_chinese_gets_english(monkeypatch):
    monkeypatch.setenv("SEQBOOK_LANGUAGE", "zh-TW")
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    learner = BACKPROP.namespace_with(BACKPROP.references["momentum_step"]) | {"check": check}
    exec('check("01_backprop", "momentum_step")', learner)
    out.seek(0)
    assert out.read() == "? momentum_step: Passed.\n"


def test_an_unlisted_mistake_is_traced_in_chinese(monkeypatch):
    monkeypatch.setenv("SEQBOOK_LANGUAGE", "zh-TW")
    answer = "def log_softmax(logits):\n    return logits - logits.max(dim=2, keepdim=True)"
    with pytest.raises(NotPassed, match="第 2 行") as raised:
        exec(
            'check("01_backprop", "log_softmax")',
            BACKPROP.namespace_with(answer) | {"check": check},
        )
    assert english_in(str(raised.value)) == []


@pytest.mark.parametrize("width", range(20, 30))
def test_lines_break_by_width_and_keep_punctuation_with_its_word(width):
    text = "請檢查 `x + y` 的形狀（shape），它應該是「二維」的；但是，第 3 行的結果不是。" * 2
    lines = wrapped(text, width, "  ").split("\n")
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert width - 12 < max(map(cell_len, lines)) <= width
    assert not any(
        n.strip()[0] in "，。；）」" or n[-1] in "（「" or n.count("`") % 2 for n in lines
    )


@pytest.mark.kernel
def test_in_a_real_kernel(folder):
    notebook = in_language(with_mistakes(BACKPROP, log_softmax="overflows"), "zh-CN")
    notebook["cells"].append(code('check("01_backprop", "log_softmax", debug=True)'))
    hand_in(folder, {"王小明.ipynb": notebook})
    ran = NotebookClient(nbformat.reads(json.dumps(notebook), 4), timeout=300).execute(cwd=folder)
    assert cell(ran, "check-momentum_step").outputs[0].text == "✓ momentum_step: 通过。\n"
    failure = "\n".join(cell(ran, "check-log_softmax").outputs[0].traceback)
    assert failure.startswith("✗ log_softmax: ") and "指数" in failure and english_in(failure) == []
    assert "变量" in ran.cells[-1].outputs[0].text
