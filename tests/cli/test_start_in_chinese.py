"""`seqbook start --language`, and `seqbook check` in that folder."""

import json
import re

import pytest

from seqbook_cli import copying
from tests.chinese import english_in
from tests.classroom import cell, hand_in, seqbook

CHAPTER, NOTEBOOK = "book/12_bleu.ipynb", "exercises/01_backprop/01_backprop.ipynb"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """With a few of the pages."""
    pages = [CHAPTER, "book/index.md", "book/project.md", "exercises/0[12]*/*"]
    monkeypatch.setattr(copying, "_FOR_LEARNERS", pages)
    monkeypatch.chdir(tmp_path)

    def run(*options):
        result = seqbook("start", ".", "--no-lab", *options)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def language_of(path):
    return json.loads(path.read_bytes())["metadata"]["seqbook"].get("language", "en")


def test_the_folder_remembers_its_language(start, tmp_path):
    assert "語言模型" in start("--language", "ZH_tw")
    (tmp_path / CHAPTER).unlink()
    assert f"新增：\n  {CHAPTER}\n" in start()
    assert "小測驗" in (tmp_path / CHAPTER).read_text("utf-8")
    said = seqbook("check").output
    assert "你的進度" in said and "下一步" in said and english_in(said) == []
    assert "不存在" in seqbook("check", "lost.ipynb").output


def test_another_language_replaces_only_what_is_untouched(start, tmp_path):
    start()
    assert not (tmp_path / ".seqbook-language").exists()
    mine = json.loads((tmp_path / NOTEBOOK).read_bytes())
    cell(mine, "repetition")["source"] = "My answer."
    hand_in(tmp_path, {NOTEBOOK: mine})
    said = start("--language", "zh-CN")
    assert f"语言：\n  {NOTEBOOK}\n" in said and "较新" not in said
    assert json.loads((tmp_path / NOTEBOOK).read_bytes()) == mine
    assert language_of(tmp_path / CHAPTER) == "zh-CN"
    (tmp_path / NOTEBOOK).rename(kept := tmp_path / "exercises/01_backprop/mine.ipynb")
    assert "语言：" not in start()
    assert (language_of(tmp_path / NOTEBOOK), language_of(kept)) == ("zh-CN", "en")
    assert "Updated:" in start("--language", "en")
    assert language_of(tmp_path / NOTEBOOK) == language_of(tmp_path / CHAPTER) == "en"


def test_links_lead_to_anchors_that_jupyterlab_can_find(start, tmp_path):
    start("--language", "zh-TW")
    index, project = ((tmp_path / f"book/{n}.md").read_text("utf-8") for n in ("index", "project"))
    anchors = re.findall(r"\]\(#([^)]+)\)", index)
    assert anchors and all(f'# <span id="{anchor}"></span>' in index for anchor in anchors)
    chapter = json.loads((tmp_path / CHAPTER).read_bytes())
    places = re.findall(r"12_bleu.ipynb#cell-id=([^)]+)", project)
    assert 'id="is-the-gain-real"' in "".join(cell(chapter, places[0])["source"])
    assert "[術語表](glossary.md)" in "".join(chapter["cells"][0]["source"])


def test_an_unknown_language_is_refused_before_anything_is_written(tmp_path):
    for command in ("start", "init"):
        result = seqbook(command, tmp_path / "new", "--language", "zh")
        assert (result.exit_code, "zh-TW (Traditional Chinese)" in result.output) == (2, True)
    assert list(tmp_path.iterdir()) == []
