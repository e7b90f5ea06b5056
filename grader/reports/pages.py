"""Fills the templates of the grader's web pages, in which everything from a student stays text."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter

from grader.reports.markdown import as_html
from seqbook.i18n import TAGS, current_language

_GRADER = Path(__file__).parents[1]


def number(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):g}"


def _with_code_spans(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=1024)
def shared_html(markdown: str) -> Markup:
    """For what stands on many pages, such as a question."""
    return as_html(markdown)


def line_html(markdown: str) -> Markup:
    return Markup(re.sub(r"\A<p>(.*)</p>\s*\Z", r"\1", str(shared_html(markdown))))


def signed(value: float) -> str:
    return f"{round(value, 2):+g}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.ChoiceLoader(
        [jinja2.FileSystemLoader(_GRADER / part / "templates") for part in ("reports", "marking")]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "code_spans": _with_code_spans,
    "as_html": as_html,
    "shared_html": shared_html,
    "line_html": line_html,
    "signed": signed,
    "counted": counted,
    "number": number,
}
_CODE_STYLES = {
    theme: Markup("\n".join(HtmlFormatter(style=style).get_token_style_defs(".highlight")))
    for theme, style in {"light": "default", "dark": "github-dark"}.items()
}


def render(template: str, **values: Any) -> str:
    shared = {"code_styles": _CODE_STYLES, "language": TAGS[current_language()]}
    return _TEMPLATES.get_template(template).render(shared | values)
