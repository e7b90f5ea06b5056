"""Fills the templates of the grader's web pages, in which everything from a student stays text."""

import re
from functools import lru_cache
from typing import Any

import jinja2
import pygments
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_MOST_CHARACTERS = 20_000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["image", "link", "autolink"])
_FORMATTER = HtmlFormatter(linenos="inline")
_LEXER = PythonLexer(stripnl=False)


@lru_cache(maxsize=64)  # it is slow, and an answer's page and its likeness to others both need it
def tokens_of(code: str) -> tuple[tuple[Any, str], ...]:
    """Each token's kind, as Pygments has them, and its text."""
    return tuple(_LEXER.get_tokens(code[:_MOST_CHARACTERS]))


def number(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):g}"


def _with_code_spans(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _rendered(markdown: str) -> Markup:
    """A student's Markdown, in which HTML, links and images stay text."""
    return Markup(_MARKDOWN.render(markdown[:_MOST_CHARACTERS]))


def highlighted(code: str) -> str:
    return pygments.format(tokens_of(code), _FORMATTER)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("grader.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "code_spans": _with_code_spans,
    "rendered": _rendered,
    "number": number,
}
_CODE_STYLES = {
    theme: Markup("\n".join(HtmlFormatter(style=style).get_token_style_defs(".highlight")))
    for theme, style in {"light": "default", "dark": "github-dark"}.items()
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(code_styles=_CODE_STYLES, **values)
