"""Finding a translation, deriving the Simplified one, and what a stale passage shows."""

import polib
import pytest

from seqbook.errors import SeqbookError
from seqbook.i18n import catalogues, language_named, speaking, translated
from seqbook.i18n.pages import translated_markdown, translated_notebook
from seqbook.i18n.passages import passages_in, with_passages
from seqbook.i18n.simplified import simplify
from seqbook.messages import catalogue, message

PAGE = """\
## The `title`

> A quoted
> paragraph with `"  7"`.

1. An item that leads to
   $$
   - x \\text{ is no item}
   $$
   and goes on.

| Left | $x$ |
|---|---|
| `a \\| b` here | 3 |

```sh
no passage
```

<details><summary>An answer</summary>

![Its alt text](a.svg)

</details>"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    def forget():
        for cached in catalogues.find, catalogues._current, catalogues._sentences_with_rules:
            cached.cache_clear()

    def write(texts, name="page", encoding="utf-8", **fields):
        file = polib.POFile()
        for english, chinese in texts.items():
            given = {"comment": catalogues.digest_comment(english)} | fields
            file.append(polib.POEntry(msgid=english, msgstr=chinese, **given))
        (tmp_path / f"{name}.po").write_text(str(file), encoding, newline="\r\n")
        forget()

    monkeypatch.setattr(catalogues, "FOLDER", tmp_path)
    write({catalogue()["editions.stale"]: "{english}（沒有譯文）"}, "messages")
    yield write
    forget()


def test_a_page_falls_into_passages_without_its_code_and_equations():
    assert passages_in(PAGE) == [
        *(
            "The `title`",
            'A quoted paragraph with `"  7"`.',
            "An item that leads to",
            "and goes on.",
        ),
        *("Left", "`a \\| b` here", "An answer", "![Its alt text](a.svg)"),
    ]


def test_everything_around_the_passages_stays():
    assert with_passages(PAGE, lambda _: "字") == (
        "## 字\n\n> 字\n\n1. 字\n   $$\n   - x \\text{ is no item}\n   $$\n   字\n\n"
        "| 字 | $x$ |\n|---|---|\n| 字 | 3 |\n\n```sh\nno passage\n```\n\n"
        "<details><summary>字</summary>\n\n字\n\n</details>"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_wrapping_the_english_anew_keeps_its_translation(write, encoding):
    write({"The data is noisy.": "資料有雜訊。"}, encoding=encoding)
    with speaking("zh-TW", "page"):
        assert translated_markdown("- The data\n  is noisy.") == "- 資料有雜訊。"
    with speaking("zh-CN", "page"):
        assert translated_markdown("The data is\nnoisy.") == "数据有噪声。"
    assert translated_markdown("The data is\nnoisy.") == "The data is\nnoisy."


@pytest.mark.parametrize(
    ("english", "fields"),
    [
        ("It is not.", {}),
        ("It is.", {"flags": ["fuzzy"]}),
        ("It is.", {"comment": catalogues.digest_comment("It was.")}),
    ],
    ids=["edited", "fuzzy", "replaced in the catalogue too"],
)
def test_a_stale_passage_shows_in_english_with_a_note(write, english, fields):
    write({"It is.": "是。"}, **fields)
    with speaking("zh-TW", "page"):
        assert translated_markdown(english) == f"{english}（沒有譯文）"


def test_a_notebook_keeps_its_code_outputs_and_place_for_an_answer(write):
    write({"Why?": "為什麼？", "A plot.": "一張圖。", "YOUR ANSWER HERE": "不"})
    output = {"data": {"text/plain": "A plot."}, "metadata": {"image/png": {"alt": "A plot."}}}
    answer = {"nbgrader": {"solution": True}}
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["Why?"]},
        {"cell_type": "markdown", "metadata": answer, "source": "YOUR ANSWER HERE"},
        {"cell_type": "code", "metadata": {}, "source": "# Why?", "outputs": [output]},
    ]
    with speaking("zh-TW", "page"):
        notebook = translated_notebook({"cells": cells, "metadata": {}})
    assert [c["source"] for c in notebook["cells"]] == ["為什麼？", "YOUR ANSWER HERE", "# Why?"]
    [shown] = notebook["cells"][2]["outputs"]
    assert (shown["data"], shown["metadata"]["image/png"]["alt"]) == (output["data"], "一張圖。")
    assert output["metadata"]["image/png"]["alt"] == "A plot."


def test_a_sentence_that_was_stored_with_its_rules_is_translated_with_them(write):
    write({catalogue()["checks.other_convention"]: "別處{other}，這裡{rule}。"}, "messages")
    write({"it goes up": "向上", "it goes down": "向下"})
    known, unknown = (
        message("checks.other_convention", other="it goes up", rule=rule).render()
        for rule in ("it goes down", "it stays")
    )
    with speaking("zh-TW", "page"):
        assert (translated(known), translated(unknown)) == ("別處向上，這裡向下。", unknown)


@pytest.mark.parametrize(
    ("taiwan", "mainland"),
    [
        ("序列的每一列和每一欄，列出程式的第 3 行", "序列的每一行和每一列，列出程序的第 3 行"),
        ("遺忘閘的「機率」向量", "遗忘门的“概率”向量"),
        ("函式回傳陣列", "函数返回数组"),
    ],
)
def test_the_mainland_gets_its_own_words(taiwan, mainland):
    assert simplify(taiwan) == mainland


def test_an_example_of_traditional_characters_stays_traditional():
    assert simplify("例如資料和學習", "such as 資料") == "例如資料和学习"


def test_a_language_may_be_spelt_in_several_ways():
    names = "zh_tw", " ZH-CN", "zh-Hant", "EN"
    assert [*map(language_named, names)] == ["zh-TW", "zh-CN", "zh-TW", "en"]
    with pytest.raises(SeqbookError, match=r"zh-TW .* or zh-CN"):
        language_named("zh")
