import json
import re

import nbformat
import pytest

from grader.editions import source_of, translated_page


def cells(text, kind):
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    return [cell for cell in notebook.cells if cell.cell_type == kind]


@pytest.mark.parametrize("name", ["book/index", "book/05_lstm", "exercises/05_lstm"])
def test_the_english_page_is_the_stored_file(name):
    assert translated_page(name, "en") == source_of(name).read_text("utf-8")


@pytest.mark.parametrize(("language", "gate"), [("zh-TW", "遺忘閘"), ("zh-CN", "遗忘门")])
@pytest.mark.parametrize("name", ["book/05_lstm", "exercises/05_lstm"])
def test_a_notebook_changes_its_prose_and_keeps_its_code(name, language, gate):
    english, chinese = translated_page(name, "en"), translated_page(name, language)
    assert json.loads(chinese)["metadata"]["seqbook"]["language"] == language
    assert any(gate in cell.source for cell in cells(chinese, "markdown"))
    assert [c.source for c in cells(chinese, "code")] == [c.source for c in cells(english, "code")]


def test_a_quiz_is_translated_and_keeps_its_answers():
    def quiz(language):
        prose = cells(translated_page("book/05_lstm", language), "markdown")
        return next(cell.source for cell in prose if "<details data-answer" in cell.source)

    keys = re.findall("<details [^>]+>", quiz("en"))
    assert len(keys) > 3 and re.findall("<details [^>]+>", quiz("zh-TW")) == keys
    assert re.search(r"\*\*1\.\*\* .*[\u4e00-\u9fff]", quiz("zh-TW"))


def test_a_markdown_page_keeps_its_links():
    def links(language):
        return sorted(re.findall(r"\]\([^)]+\)", translated_page("book/lecturers", language)))

    assert "评分" in translated_page("book/lecturers", "zh-CN")
    assert links("zh-CN") == links("en")
