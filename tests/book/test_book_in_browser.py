"""The rendered book, opened from disk on a phone with no network. Run `make translations` first."""

import re
import zipfile
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect
from pypdfium2 import PdfDocument

from tests.browsing import PHONE, PROSE, SIDEWAYS, SITE, UNRENDERED, assert_legible, phone, visit
from tools import BOOK, ROOT
from tools.contents import pages
from tools.site import downloads

pytestmark = pytest.mark.browser

SOURCES = [*ROOT.glob("book/*.md"), *ROOT.glob("book/*.ipynb"), *ROOT.glob("exercises/*/*.ipynb")]
PAGES = sorted(path.relative_to(ROOT).with_suffix(".html").as_posix() for path in SOURCES)
FIGURES = ["05_lstm", "07_generation", "10_attention", "12_bleu"]
PLACEHOLDER = r"\b(TODO|TBD|FIXME|XXX|PLACEHOLDER)\b|[Ll]orem ipsum|not written yet|[Cc]oming soon"
EVERY_SCROLLING_EQUATION_SAYS_SO = """() => [...document.querySelectorAll("div.math")].every(box =>
    box.scrollWidth > box.clientWidth + 2
        === getComputedStyle(box, "::after").content.includes("Scroll")
)"""
CUT_OFF = """() => [...document.querySelectorAll("article :is(pre, mjx-math, table, img)")]
    .filter(part => part.getBoundingClientRect().right > innerWidth + 1
        || (part.matches("pre") && part.scrollWidth > part.clientWidth + 1))
    .map(part => part.closest("section").id)"""


@pytest.fixture
def page(browser):
    with phone(browser) as page:
        yield page


def choose_theme(page, theme):
    page.emulate_media(color_scheme=theme)
    expect(page.locator("html")).to_have_attribute("data-theme", theme)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_renders_whole_at_phone_width_in_both_themes_and_in_print(page, name):
    visit(page, name)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.locator("article .math:not(:has(mjx-container)), mjx-merror").count() == 0
    # MathJax shows a command that it doesn't know as red text, and reports no error.
    assert page.locator("mjx-mtext[style*='red']").count() == 0
    pictures = page.evaluate(
        "[...document.querySelectorAll('article img')].map(i => [i.naturalWidth, i.alt])"
    )
    assert all(width and " " in alt for width, alt in pictures)
    prose = page.locator("article").evaluate(PROSE)
    assert re.search(f".{{0,40}}({UNRENDERED}|{PLACEHOLDER})", prose) is None
    for theme in ("light", "dark"):
        choose_theme(page, theme)
        assert_legible(page.locator("article section > p").first, theme)
        assert page.evaluate(SIDEWAYS) == 0
    page.wait_for_function(EVERY_SCROLLING_EQUATION_SAYS_SO)
    page.wait_for_function(
        """[...document.querySelectorAll('article p span.math mjx-math, .prev-next-title')]
        .every(each => each.closest('table') || each.getBoundingClientRect().right <= innerWidth)"""
    )
    page.set_viewport_size({"width": 680, "height": 1000})  # A4, less its margins
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []


@cache
def anchors_and_links(path):
    """An HTML parser is too slow for three editions."""
    html = path.read_text("utf-8")
    patterns = (
        r'<\w[^<>]*?\sid="([^"]+)"',
        r'<(?:a|link|img|script)\s[^<>]*?\b(?:href|src)="([^"]*)"',
    )
    return [set(map(unescape, re.findall(pattern, html))) for pattern in patterns]


def resolves(page_path, link):
    address = urlsplit(urljoin(page_path.as_uri(), link))
    if address.scheme != "file":
        return address.scheme in ("http", "https")
    path, anchor = Path(url2pathname(address.path)), unquote(address.fragment)
    if not (path.is_file() and path.is_relative_to(SITE)):
        return False
    return not anchor or anchor in anchors_and_links(path)[0]


@pytest.mark.parametrize("edition", ["", "zh-TW", "zh-CN"])
def test_every_internal_link_and_anchor_resolves(edition):
    paths = [SITE / edition / name for name in [*PAGES, "search.html"]]
    links = [(path, link) for path in paths for link in anchors_and_links(path)[1]]
    assert len(links) > len(PAGES) ** 2
    assert [(path.name, link) for path, link in links if not resolves(path, link)] == []


def test_each_notebook_links_to_its_download_its_partner_and_the_glossary():
    for entry in (entry for entry in pages() if entry.notebook):
        path = SITE / f"{entry.name}.html"
        row = re.search(r'</h1>\s*<nav class="page-links".*?</nav>', path.read_text("utf-8"))[0]
        links = {(path.parent / link).resolve() for link in re.findall(r'href="([^"#]+)', row)}
        partners = (
            [entry.parent] if entry.parent else [p.name for p in pages() if p.parent == entry.name]
        )
        assert len(partners) == (entry.number is not None)
        assert {SITE / f"{name}.html" for name in [*partners, "book/glossary"]} <= links
        assert SITE / downloads.FOLDER / downloads.copy_name(entry.name) in links


def search(page, query):
    visit(page, "book/notation.html")
    page.locator(".bd-header-article .search-button").tap()
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    expect(page.locator(".search-summary")).to_be_visible()
    return page.locator("#search-results li")


@pytest.mark.parametrize(
    ("query", "title", "marked"),
    [
        ("brevity penalty", "12. ", "brevity"),
        ("Forget gates", "5. ", "forget"),
        ("layer normalization", "13. ", "normalisation"),
        ("遺忘閘", "Glossary", "遺忘閘"),
        ("backward through the graph a second time", "Common errors", "second"),
    ],
)
def test_search_lands_on_the_section_with_the_term_marked(page, query, title, marked):
    results = search(page, query)
    assert any(text.startswith(title) for text in results.locator("a").all_inner_texts()[:3])
    result = results.filter(has=page.locator("a", has_text=re.compile(f"^{title}"))).first
    expect(result.locator("p mark", has_text=marked).first).to_be_visible()
    result.locator("a").tap()
    expect(page.locator("article h1")).to_contain_text(title)
    expect(page.locator(":target mark.found", has_text=marked).first).to_be_attached()
    assert page.evaluate("scrollY") > 2 * PHONE["viewport"]["height"]
    marks = page.locator(":target mark.found", has_text=marked)
    tops = marks.evaluate_all("marks => marks.map(mark => mark.getBoundingClientRect().top)")
    assert any(48 < top < PHONE["viewport"]["height"] for top in tops)  # below the header
    assert page.locator("mjx-merror").count() == 0
    page.keyboard.press("Escape")
    expect(page.locator("mark.found")).to_have_count(0)


@pytest.mark.parametrize("query", ["zzyzx", "(*", "<img src=x> qqq"])
def test_search_says_when_it_finds_nothing(page, query):
    assert search(page, query).count() == 0
    expect(page.locator(".search-summary")).to_contain_text("No section")


def test_the_first_page_says_how_to_start(page):
    page.goto((SITE / "index.html").as_uri())
    page.locator("#how-to-start").get_by_role("link", name="Set up").tap()
    expect(page.locator("#set-up pre").first).to_be_in_viewport()
    expect(page.locator("#set-up pre").first).to_contain_text("seqbook start")


def download(page, name, label, folder):
    visit(page, name)
    with page.expect_download() as started:
        page.locator(".page-links").get_by_role("link", name=label, exact=True).tap()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_downloads_from_disk_have_their_own_names_and_diagrams_and_run(page, tmp_path):
    chapter = download(page, "book/01_backprop.html", "Notebook", tmp_path)
    assignment = download(page, "exercises/01_backprop/01_backprop.html", "Notebook", tmp_path)
    wheel = download(page, "book/01_backprop.html", "Learner's wheel", tmp_path)
    assert (chapter.name, assignment.name) == ("chapter_01_backprop.ipynb", "01_backprop.ipynb")
    assert zipfile.is_zipfile(wheel) and f"install --quiet {wheel.name}" in chapter.read_text()
    diagrams = (BOOK / "01_backprop.py").read_text("utf-8").count(".svg)")
    assert chapter.read_text().count("](data:image/png;base64,") == diagrams > 0
    wheel.unlink()  # seqbook is installed here, so the first cell must leave it alone
    for path, allow_errors, shown in (
        (chapter, False, "image/png"),
        (assignment, True, "Not started"),
    ):
        notebook = nbformat.read(path, as_version=4)
        NotebookClient(notebook, allow_errors=allow_errors).execute(cwd=str(tmp_path))
        assert notebook.cells[0].outputs == []
        assert shown in str([cell.get("outputs") for cell in notebook.cells])


def test_a_diagram_opens_large_on_a_phone(page):
    visit(page, "book/05_lstm.html")
    diagram = page.locator("article img[src$='.svg']").first
    diagram.tap()
    large = page.get_by_role("dialog").get_by_alt_text(diagram.get_attribute("alt"))
    assert large.bounding_box()["width"] > 1.8 * diagram.bounding_box()["width"]
    expect(page.get_by_role("dialog")).to_contain_text("Drag to see the rest")
    page.get_by_role("button", name="Close").tap()
    expect(large).to_have_count(0)
    expect(diagram).to_be_in_viewport()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_printed_chapter_is_dark_on_white_with_its_answers_and_all_its_code(page, theme):
    visit(page, "book/05_lstm.html")
    choose_theme(page, theme)
    printed = PdfDocument(page.pdf(format="A4"))
    text = "".join("".join(sheet.get_textpage().get_text_bounded().split()) for sheet in printed)
    code = "\n".join(page.locator("article .cell_input pre").all_text_contents()).splitlines()
    answers = page.locator("#quiz details p").all_text_contents()
    words = [word for answer in answers for word in re.findall(r"\b[a-eg-z]{6,}\b", answer)]
    assert len(code) > 100 and len(words) > 10
    assert [line for line in code if "".join(line.split()[-1:]) not in text] == []
    assert [word for word in words if word not in text.rpartition("Quiz")[2]] == []
    shades = np.asarray(printed[0].render(scale=2, grayscale=True).to_pil())
    assert np.median(shades) == 255 and (shades < 80).mean() > 0.005
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    expect(page.locator("article details[open]")).to_have_count(0)


def test_the_menu_opens_on_a_phone_and_an_answer_unfolds(page):
    visit(page, "book/notation.html")
    page.locator(".bd-header-article .primary-toggle").tap()
    page.locator(".bd-links").get_by_role("link", name="6. The GRU", exact=True).tap()
    answer = page.locator("#quiz details").first
    answer.locator("summary").scroll_into_view_if_needed()
    expect(answer.locator("p").first).to_be_hidden()
    answer.locator("summary").tap()
    expect(answer.locator("p").first).to_be_visible()


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_stands_in_its_chapter_whole_and_follows_the_theme(page, name):
    visit(page, f"book/{name}.html")
    frame = page.locator("iframe.interactive")
    frame.scroll_into_view_if_needed()
    figure = frame.element_handle().content_frame()
    for theme in ("dark", "light"):
        choose_theme(page, theme)
        expect(figure.locator("html")).to_have_attribute("data-theme", theme)
    figure.wait_for_function("Math.abs(innerHeight - document.body.offsetHeight) <= 1")
    assert figure.evaluate(SIDEWAYS) == 0


def test_a_wide_screen_shows_the_contents_beside_the_page(browser):
    page = browser.new_page(offline=True, viewport={"width": 1400, "height": 860})
    visit(page, "book/05_lstm.html")
    diagram = page.locator("article img[src$='.svg']").nth(4)
    diagram.evaluate(
        "i => scrollBy({top: i.getBoundingClientRect().top - 70, behavior: 'instant'})"
    )
    expect(page.locator(".bd-sidebar-primary a.current")).to_be_in_viewport()
    sidebar = page.locator(".bd-links")
    expect(sidebar.get_by_role("link", name="Assignment")).to_have_text(
        [re.compile("Assignment 5")]
    )
    assert sidebar.bounding_box()["height"] < 860
    page.screenshot(path=ROOT / "_build/pictures/book.png")  # for the README
    page.close()
