"""A Chinese question is no answer, in either script or an earlier wording. A Chinese answer is."""

import json

import pytest

from seqbook.checks.recording import read_recording
from seqbook.i18n import CHINESE, speaking
from seqbook.i18n.passages import with_passages
from seqbook.messages import with_stale_note
from seqbook.running import editions
from seqbook.running.notebooks import parse_notebook
from seqbook.running.work import find_work
from seqbook.running.written import has_its_text
from tests.chinese import handed_out, stripped
from tests.classroom import cell, text
from tools import ROOT

ANSWER = "因為遺忘閘關上了"
LSTM = read_recording(ROOT / "exercises/05_lstm/05_lstm.checks.json")
# Another translation of that assignment's question, which divides it into more sentences.
REWORDED = (
    "前兩列的設定，都讓鍵很難從這個單元讀出來。請分別說明原因。訓練開始之前，只靠偏置就可以得到第二列。"
    "為什麼不管怎麼選偏置，都無法得到第三列？為什麼訓練從第二列開始，會比從第一列開始更容易到達第三列？"
)


def written(notebook, recording=LSTM):
    """It must be the same with and without ids and metadata."""
    forms = (json.dumps(form).encode() for form in (notebook, stripped(notebook)))
    kept, lost = (find_work(parse_notebook(form, "x"), recording).written for form in forms)
    assert kept == lost
    return "".join(kept.values())


def prompt_of(notebook):
    return notebook["cells"][notebook["cells"].index(cell(notebook, "open_gate")) - 1]


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("exercises/*")))
def test_an_untouched_notebook_is_blank(name):
    recording = read_recording(ROOT / "exercises" / name / f"{name}.checks.json")
    assert [written(handed_out(language, name), recording) for language in CHINESE] == ["", ""]


def test_so_is_one_from_before_the_translation_was_corrected():
    notebook = handed_out("zh-TW", "05_lstm")
    for each in (each for each in notebook["cells"] if each["cell_type"] == "markdown"):
        each["source"] = each["source"].replace("請", "麻煩你").replace("形狀", "大小")
    prompt_of(notebook)["source"] = REWORDED
    cell(notebook, "cell-25")["source"] = cell(notebook, "cell-25")["source"].replace(
        "繳交之", "交作業"
    )
    assert written(notebook) == ""
    prompt_of(notebook)["source"] += f"\n\n{ANSWER}"
    assert written(notebook).strip() == ANSWER


def test_so_is_one_whose_english_has_been_edited_since():
    edited = [text.replace("the ", "a ") for text in LSTM.text_cells]
    recording = LSTM.model_copy(update={"text_cells": edited})
    notebook = handed_out("zh-CN", "05_lstm")
    notebook["cells"] = [prompt_of(notebook), cell(notebook, "open_gate")]
    assert written(notebook, recording) == ""


def test_so_is_one_whose_passages_were_stale():
    notebook = handed_out("en", "05_lstm")
    with speaking("zh-CN"):
        for each in (c for c in notebook["cells"] if c["source"] in LSTM.text_cells):
            each["source"] = with_passages(each["source"], with_stale_note)
    assert written(notebook) == ""


@pytest.mark.parametrize("language", ["en", *CHINESE])
@pytest.mark.parametrize(
    "answer",
    [
        ANSWER,
        "不會",
        "偏置",
        "在前兩列的設定下，很難從這個單元讀出鍵。無論怎麼選偏置，都得不到第三列。",
    ],
)
def test_an_answer_is_found_wherever_it_is_typed(language, answer):
    notebooks = [handed_out(language, "05_lstm") for _ in range(5)]
    cell(notebooks[0], "open_gate")["source"] = answer
    notebooks[1]["cells"].append(text(answer))
    prompt_of(notebooks[2])["source"] += answer
    prompt_of(notebooks[3])["source"] += f"\n\n{answer}"
    prompt_of(notebooks[4])["source"] = answer
    found = [written(notebook) for notebook in notebooks]
    assert [each.strip() for each in (*found[:2], *found[3:])] == [answer] * 4
    assert found[2].endswith(answer)


def test_an_answer_between_the_questions_sentences_is_found():
    notebook = handed_out("zh-TW", "05_lstm")
    prompt_of(notebook)["source"] = prompt_of(notebook)["source"].replace("？", "？偏置。", 1)
    assert "？偏置。" in written(notebook)


def test_english_work_opens_no_catalogue(monkeypatch):
    monkeypatch.setattr(editions, "chinese_versions", pytest.fail)
    recording = read_recording(ROOT / "exercises/11_translation/11_translation.checks.json")
    assert written(handed_out("en", "11_translation"), recording) == ""


@pytest.mark.parametrize("language", CHINESE)
def test_its_title_or_question_alone_says_which_assignment_it_is(language):
    ours, other = handed_out(language, "05_lstm"), handed_out(language, "06_gru")
    for kept, is_ours in (
        (ours["cells"][0], True),
        (prompt_of(ours), True),
        (other["cells"][0], False),
    ):
        cells = parse_notebook(json.dumps({"cells": [kept]}).encode(), "x").cells
        assert has_its_text(cells, LSTM) == is_ours
