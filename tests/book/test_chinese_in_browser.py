"""The Chinese editions, from disk on a phone with no network. Run `make translations` first."""

import json
import re

import pytest
from opencc import OpenCC
from playwright.sync_api import expect

from grader.quizzes.questions import read_quiz
from grader.quizzes.variants import book_variant
from seqbook.i18n import TAGS, speaking
from seqbook.messages import message
from tests.browsing import PHONE, PROSE, SIDEWAYS, SITE, UNRENDERED, phone, visit
from tools.contents import pages
from tools.interactive import FIGURES
from tools.words import words_in

pytestmark = pytest.mark.browser

CHINESE = ["zh-TW", "zh-CN"]
PAGES = [f"{page.name}.html" for page in pages()]
HAN = re.compile("[\u4e00-\u9fff]")
# Every text, title and label that is not the article's, and those of the article's own controls.
OWN_WORDS = """() => {
    const copy = document.body.cloneNode(true);
    const controls = copy.querySelectorAll(
        ".page-links, .copybtn, .headerlink, details.hide > summary, .controls");
    copy.querySelectorAll("article, script, kbd, nav.editions").forEach((node) => node.remove());
    copy.append(...controls);
    const names = ["title", "aria-label", "placeholder", "data-tooltip", "data-bs-title"];
    return [...copy.querySelectorAll("*")].flatMap((node) => [
        ...names.map((name) => node.getAttribute(name)),
        ...[...node.childNodes].filter((child) => child instanceof Text).map(({ data }) => data),
    ]).map((text) => text?.trim()).filter(Boolean);
}"""
STRANDED_PUNCTUATION = """() => [...document.querySelectorAll("p :is(code, .math)")]
.filter((box) => {
    const text = box.nextSibling, mark = new Range();
    if (!/^[，。、；：）]/.test(text?.data)) return false;
    mark.setStart(text, 0);
    mark.setEnd(text, 1);
    return mark.getBoundingClientRect().right < box.getBoundingClientRect().right - 1;
}).map((box) => box.textContent)"""


@pytest.fixture
def page(browser):
    with phone(browser) as page:
        yield page


def follow(page, link, path):
    link.tap()
    page.wait_for_url(re.compile(f"^{re.escape((SITE / path).as_uri())}"))
    page.evaluate("pageIsSet")


@pytest.mark.parametrize(("language", "term"), [("zh-TW", "遺忘閘"), ("zh-CN", "遗忘门")])
def test_from_the_first_page_through_search_to_a_chapter_and_its_assignment(
    page, language, term, tmp_path
):
    page.goto((SITE / language / "index.html").as_uri())
    expect(page.locator("html")).to_have_attribute("lang", TAGS[language])
    page.wait_for_load_state()
    with speaking(language):
        expect(page.get_by_role("note")).to_contain_text(message("editions.model_written").render())
    page.locator(".bd-header-article .search-button").tap()
    page.keyboard.insert_text(term)
    page.keyboard.press("Enter")
    expect(page.locator(".search-summary")).to_contain_text("找到")
    best = page.locator("#search-results li").first
    expect(best.locator("p mark").first).to_have_text(term)
    follow(page, best.locator("a"), f"{language}/book/05_lstm.html")
    expect(page.locator(":target mark.found", has_text=term).first).to_be_in_viewport()
    words, row = words_in(language)["links"], page.locator(".page-links")
    assignment = row.get_by_role("link", name=words["assignment"].format(number=5))
    follow(page, assignment, f"{language}/exercises/05_lstm/05_lstm.html")
    expect(page.locator("article h1")).to_contain_text(re.compile("作[業业] 5"))
    with page.expect_download() as started:
        row.get_by_role("link", name=words["notebook"]).tap()
    started.value.save_as(path := tmp_path / started.value.suggested_filename)
    cells = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
    assert path.name == "05_lstm.ipynb" and language in cells[0] and term in "".join(cells)


def search(page, query):
    page.evaluate("query => Search.performSearch(query)", query)
    return page.locator("#search-results li")


@pytest.mark.parametrize("language", CHINESE)
def test_search_finds_a_word_however_it_is_typed(page, language):
    visit(page, f"{language}/search.html")
    for query, chapter, *marks in [
        ("遺忘閘偏置", "05_lstm", ["遺忘閘", "偏置"], ["遗忘门", "偏置"]),
        ("遗忘门的偏置", "05_lstm", ["遺忘閘", "偏置"], ["遗忘门", "偏置"]),
        ("LSTM遺忘閘", "05_lstm", ["遺忘閘"], ["遗忘门"]),
        ("什麼是困惑度？", "04_rnn", ["困惑度"], ["困惑度"]),
        ("閘", "05_lstm", ["閘"], ["门"]),
        ("ＢＬＥＵ　簡短懲罰", "12_bleu", ["簡短懲罰"], ["简短惩罚"]),
        ("层归一化", "13_transformer", ["層正規化"], ["层归一化"]),
        ("倒傳遞", "01_backprop", ["反向傳播"], ["反向传播"]),
        ("brevity penalty", "12_bleu", ["brevity"], ["brevity"]),
    ]:
        results = search(page, query).filter(has=page.locator(f"a[href^='book/{chapter}']"))
        links = page.locator("#search-results a").evaluate_all("all => all.map(a => a.pathname)")
        assert any(f"book/{chapter}" in link for link in links[:3]), query
        assert set(marks[CHINESE.index(language)]) <= set(results.locator("mark").all_inner_texts())
        assert len(results.first.locator("p").inner_text()) < 250, query
    for query in ("魑魅魍魎", "遺忘閘榴槤", "「」"):
        assert search(page, query).count() == 0
        expect(page.locator(".search-summary")).to_have_text(words_in(language)["search"]["none"])


def test_the_switch_keeps_the_page_and_the_section(page):
    visit(page, "book/05_lstm.html")
    heading = page.locator("#why-the-gradient-survives > h2")
    heading.evaluate(
        "h => scrollBy({top: h.getBoundingClientRect().top + 200, behavior: 'instant'})"
    )
    for name, folder in [("繁體中文", "zh-TW/"), ("简体中文", "zh-CN/"), ("English", "")]:
        link = page.get_by_role("link", name=name, exact=True)
        follow(page, link, f"{folder}book/05_lstm.html")
        assert page.url.endswith("#why-the-gradient-survives")
        assert 0 < heading.bounding_box()["y"] < PHONE["viewport"]["height"] / 3
        assert bool(HAN.search(heading.inner_text())) == bool(folder)
        expect(link).to_have_attribute("aria-current", "page")
        expect(page.locator("head link[rel=alternate][hreflang]")).to_have_count(3)
    page.goto((SITE / "search.html").as_uri() + "?q=LSTM")
    follow(page, page.get_by_role("link", name="繁體中文"), "zh-TW/search.html")
    expect(page.locator(".search-summary")).to_contain_text("找到")


def test_a_quiz_is_answered_in_chinese(page):
    visit(page, "zh-TW/book/primer.html")
    with speaking("zh-TW", "book/primer"):
        *_, number, choice = [book_variant(question) for question in read_quiz("primer")]
    third, fourth = (page.locator("form.question").nth(place) for place in (2, 3))
    wide = "".join(chr(ord(digit) + 0xFEE0) for digit in number.right.text)
    third.get_by_role("textbox", name="你的答案").fill(wide)
    third.get_by_role("button", name="檢查第 3 題").tap()
    expect(third.get_by_role("status")).to_contain_text(re.compile(r"^答對了。\S"))
    for option, verdict in [(choice.wrong[0], "不對。"), (choice.right, "答對了。")]:
        fourth.get_by_role("radio").nth(choice.options.index(option)).tap()
        fourth.get_by_role("button").tap()
        said = fourth.get_by_role("status").inner_text()
        assert re.match(f"{verdict}[^:：]", said)
        assert "".join(HAN.findall(option.why)) in "".join(HAN.findall(said))
    expect(page.locator(".quiz-score")).to_have_text("共 4 題，答對 2 題，其中 1 題一次就答對。")


@pytest.mark.parametrize(("language", "to_script"), [("zh-TW", "s2tw"), ("zh-CN", "t2s")])
def test_the_sites_own_words_are_chinese_and_in_the_editions_script(page, language, to_script):
    visit(page, f"{language}/book/05_lstm.html")
    assert page.locator("article :is(pre, code):not(:lang(en))").count() == 0
    texts = page.evaluate(OWN_WORDS)
    visit(page, f"{language}/search.html")
    texts = set(texts + page.evaluate(OWN_WORDS))
    english = {text for text in texts if re.search("[a-z]{2}", text) and not HAN.search(text)}
    assert len(texts) > 80 and english <= {"seqbook", "3. word2vec", "13. Transformer"}
    convert = OpenCC(to_script).convert
    assert [character for character in "".join(texts) if convert(character) != character] == []
    for name in FIGURES:
        page.goto((SITE / language / f"book/interactive/{name}.html").as_uri())
        text = page.locator("main").inner_text()
        assert page.locator("h1:lang(zh)").inner_text() == words_in(language)[name]["title"]
        assert HAN.search(page.locator(".result").inner_text()) and not re.search(
            "[{}]|undefined", text
        )
        assert page.evaluate(SIDEWAYS) == 0


# The two editions differ only in their characters, so each page is opened in one of them.
@pytest.mark.parametrize("name", [f"{CHINESE[i % 2]}/{name}" for i, name in enumerate(PAGES)])
def test_a_page_renders_whole_at_phone_width(page, name):
    visit(page, name)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.locator("article .math:not(:has(mjx-container)), mjx-merror").count() == 0
    prose = page.locator("article").evaluate(PROSE)
    assert re.search(f".{{0,40}}({UNRENDERED}|§)", prose) is None
    assert page.evaluate(SIDEWAYS) == 0
    assert page.evaluate(STRANDED_PUNCTUATION) == []
    expect(page.locator(".bd-header-article button:visible").last).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("language", CHINESE)
def test_each_page_has_the_sections_of_the_english(language):
    def sections(path):
        return re.findall(r'<section [^>]*id="([^"]+)"', path.read_text("utf-8"))

    for name in PAGES:
        assert sections(SITE / language / name) == sections(SITE / name) != []
