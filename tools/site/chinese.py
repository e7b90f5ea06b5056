"""The Sphinx extension for a Chinese edition's pages: their headings, languages and typography."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util.osutil import relative_uri

from seqbook.i18n import TAGS, Language, language_named, speaking
from seqbook.messages import message
from tools.words import words_in

# A staged page has each heading in English, and then a paragraph with this mark and its Chinese.
HEADING_MARK = "§ "
_HAN = re.compile("[\u4e00-\u9fff]")
_PUNCTUATION = tuple("，。；：？！、）」")
_OPENING, _CLOSING = re.compile("[（「“]$"), re.compile("^[，。；：？！、）」”]{1,2}")
_ENGLISH = "language-en"  # docutils makes this class into `lang="en"`
_SHORT_CELL = 6


class TranslateHeadings(SphinxTransform):
    """By now each section has its id from the English, so an anchor is the same in each edition."""

    default_priority = 10

    def apply(self, **kwargs: Any) -> None:
        for section in self.document.findall(nodes.section):
            title, chinese = section.children[0], section.pop(1)
            first, *rest = chinese.children
            assert isinstance(title, nodes.title) and first.astext().startswith(HEADING_MARK)
            title[:] = [nodes.Text(first.astext().removeprefix(HEADING_MARK)), *rest]


def prepare_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    language = language_named(app.config.language)
    _mark_english(doctree, language)
    for paragraph in doctree.findall(nodes.paragraph):
        _hold_punctuation(paragraph)
    for emphasis in doctree.findall(nodes.emphasis):
        if _HAN.search(emphasis.astext()):
            emphasis["classes"].append(_use_of(emphasis))
    for cell in doctree.findall(nodes.entry):
        if _HAN.search(text := cell.astext()):
            cell["classes"].append("zh-short" if len(text) <= _SHORT_CELL else "zh-long")
    title = next(doctree.findall(nodes.title))
    title.parent.insert(1, nodes.raw("", _model_written(docname, language), format="html"))


def close_up_spaces(app: Sphinx, doctree: nodes.document) -> None:
    """Markdown needs a space after `**bold。**`, and a quiz joins its sentences with one."""
    for paragraph in doctree.findall(nodes.paragraph):
        before = ""
        for node in list(paragraph.findall(nodes.Text)):
            text = node.astext()
            if not isinstance(node.parent, nodes.literal | nodes.math | nodes.raw):
                closed = text.lstrip(" ") if before.endswith(_PUNCTUATION) else text
                _replace(node, [nodes.Text(re.sub("(?<=[。？！]) +", "", closed))])
            before = text or before


def _mark_english(doctree: nodes.document, language: Language) -> None:
    """Code, what it printed, and each passage that is followed by the note that it is stale."""
    for code in doctree.findall(nodes.TextElement):
        if isinstance(code, nodes.literal | nodes.literal_block):
            code["classes"].append(_ENGLISH)
    with speaking(language):
        note = message("editions.stale", english="").render().strip()
    classes = ["stale-note", f"language-{TAGS[language]}"]
    for node in [node for node in doctree.findall(nodes.Text) if note in node]:
        parts = [
            nodes.inline(part, part, classes=classes) if part == note else nodes.Text(part)
            for part in re.split(f"({re.escape(note)})", node.astext())
        ]
        node.parent["classes"].append(_ENGLISH)
        _replace(node, parts)


def _hold_punctuation(parent: nodes.Element) -> None:
    """A browser breaks a line beside the box of code or mathematics, even before a full stop."""
    children: list[nodes.Node] = [nodes.Text(""), *parent.children, nodes.Text("")]
    for place, child in enumerate(children):
        if isinstance(child, nodes.literal | nodes.math):
            children[place - 1], opening = _without(_OPENING, children[place - 1])
            children[place + 1], closing = _without(_CLOSING, children[place + 1])
            if opening or closing:
                held = nodes.Text(opening), child, nodes.Text(closing)
                children[place] = nodes.inline("", "", *held, classes=["zh-held"])
        elif isinstance(child, nodes.emphasis | nodes.strong):
            _hold_punctuation(child)
    parent[:] = [child for child in children if child != ""]


def _without(marks: re.Pattern[str], node: nodes.Node) -> tuple[nodes.Node, str]:
    if isinstance(node, nodes.Text) and (found := marks.search(node)):
        return nodes.Text(marks.sub("", node, count=1)), found[0]
    return node, ""


def _replace(text: nodes.Text, parts: Sequence[nodes.Node]) -> None:
    """Docutils' own `replace` would take the first text that is equal to this one."""
    place = next(i for i, child in enumerate(text.parent.children) if child is text)
    text.parent[place : place + 1] = parts


def _use_of(emphasis: nodes.emphasis) -> str:
    """Chinese has no italics, and each use of them has a form of its own."""
    text, whole = emphasis.astext(), emphasis.parent.astext()
    if text == whole:
        return "zh-caption"
    return "zh-lead" if whole.startswith(text) and text.endswith(_PUNCTUATION) else "zh-stress"


def _model_written(docname: str, language: Language) -> str:
    with speaking(language):
        notice = escape(message("editions.model_written").render())
    english = relative_uri(f"{language}/{docname}", f"{docname}.html")
    link = f'<a href="{english}" hreflang="en">{escape(words_in(language)["links"]["english"])}</a>'
    return f'<div class="model-written" role="note">{notice}{link}</div>'


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_transform(TranslateHeadings)
    app.connect("doctree-read", close_up_spaces)
    # Before the links under the title are added, so that they stand above the notice.
    app.connect("doctree-resolved", prepare_page, priority=400)
    app.add_css_file("chinese.css", priority=900)
    app.add_js_file("chinese.js", priority=900)
    return {"parallel_read_safe": True}
