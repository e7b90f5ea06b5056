"""Cuts Markdown into the passages that are translated: headings, paragraphs and a table's cells.

A passage is on one line, so wrapping the English anew changes none. Code blocks and displayed
equations are in no passage.
"""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt

CODE_OR_MATHEMATICS = re.compile(r"``.+?``|`[^`]+`|(?<!\\)\$[^$]+\$")
_PARSER = MarkdownIt("commonmark").enable("table")
_DISPLAYED = re.compile(r"(?ms)^[ \t]*\$\$.*?\$\$[ \t]*$")
_SUMMARY = re.compile(r"(?<=<summary>).+?(?=</summary>)")
_CELL = re.compile(r"(?<=\|)(?:\\.|[^|\\])+(?=\|)")
_NO_WORDS = re.compile(r"\]\([^()]*\)|<<\w+>>|\{[^{}]*\}")


def has_words(passage: str) -> bool:
    return bool(re.search("[A-Za-z]{2}", _NO_WORDS.sub("", CODE_OR_MATHEMATICS.sub("", passage))))


def one_line(text: str) -> str:
    """Spaces within a line stay, since those of a code span may be the point."""
    return re.sub(r"\s*\n\s*", " ", text.strip())


def passages_in(markdown: str) -> list[str]:
    found: list[str] = []

    def note(passage: str) -> str:
        found.append(passage)
        return passage

    with_passages(markdown, note)
    return found


def with_passages(markdown: str, replace: Callable[[str], str]) -> str:
    """The same document, with `replace(passage)` in place of each passage."""

    def replaced(text: str) -> str:
        return replace(one_line(text)) if has_words(text) else one_line(text)

    lines: list[str | None] = [*markdown.split("\n")]
    for kind, start, end, content in _blocks(markdown):
        line = lines[start] or ""
        if kind == "tr_open":
            lines[start] = _CELL.sub(lambda cell: f" {replaced(cell[0])} ", line)
        elif kind == "html_block":
            lines[start:end] = [
                _SUMMARY.sub(lambda found: replaced(found[0]), each or "")
                for each in lines[start:end]
            ]
        else:
            marks = line[: line.rindex(content.split("\n")[0].strip())]
            lines[start:end] = [marks + replaced(content), *[None] * (end - start - 1)]
    return "\n".join(line for line in lines if line is not None)


def headings_in(markdown: str) -> list[str]:
    tokens = _PARSER.parse(_without_equations(markdown))
    return [tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open"]


def _blocks(markdown: str) -> Iterator[tuple[str, int, int, str]]:
    tokens = _PARSER.parse(_without_equations(markdown))
    for before, token in zip([None, *tokens], tokens, strict=False):
        is_text = before and before.type in ("paragraph_open", "heading_open")
        if token.map and (is_text or token.type in ("tr_open", "html_block")):
            yield token.type, token.map[0], token.map[1], token.content


def _without_equations(markdown: str) -> str:
    return _DISPLAYED.sub(lambda found: "\n" * found[0].count("\n"), markdown)
