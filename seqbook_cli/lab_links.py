"""Gives a learner's copy of the book the links that JupyterLab needs."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from seqbook.i18n import current_language
from seqbook.i18n.passages import headings_in
from seqbook.messages import words

_TO_A_SECTION = re.compile(r"\]\((?P<page>\w+\.(?:md|ipynb))?#(?P<anchor>[\w-]+)\)")


class _Section(NamedTuple):
    # What JupyterLab calls its English heading, and the id of the cell that has it.
    name: str
    cell: str

    @property
    def quoted(self) -> str:
        return quote(self.name, safe=",:?'")


def with_links(page: Path, text: str) -> bytes:
    """`page` is an English file of `book/`, and `text` is that page in the language spoken."""
    if page.suffix == ".md":
        return _with_lab_anchors(text, page.read_text("utf-8"), page).encode()
    notebook = json.loads(text)
    prose, english = _prose(notebook), _prose(json.loads(page.read_bytes()))
    for cell, original in zip(prose, english, strict=True):
        text = _with_lab_anchors("".join(cell["source"]), "".join(original["source"]), page)
        if cell is prose[0]:  # what the site's sidebar offers goes under the title
            text = text.replace("\n", f"\n\n{words('start.reference')}\n", 1)
        cell["source"] = text.splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _with_lab_anchors(text: str, english: str, page: Path) -> str:
    """JupyterLab finds no anchor that is not ASCII, so it cannot be led to a Chinese heading."""
    is_english = current_language() == "en"

    def relinked(link: re.Match[str]) -> str:
        target = link["page"] or ""
        section = _sections(page.with_name(target or page.name)).get(link["anchor"])
        if section and is_english:
            return f"]({target}#{section.quoted})"
        if section and section.cell and target:  # a notebook may not have drawn the heading yet
            return f"]({target}#cell-id={section.cell})"
        return link[0]

    return _TO_A_SECTION.sub(relinked, text if is_english else _with_english_anchors(text, english))


def _with_english_anchors(text: str, english: str) -> str:
    done = ""
    for original, heading in zip(headings_in(english), headings_in(text), strict=True):
        before, level, text = re.split(rf"(?m)^(#+) {re.escape(heading)}$", text, maxsplit=1)
        anchor = f'<span id="{_site_anchor(_lab_name(original))}"></span>' * (level != "#")
        done += f"{before}{level} {anchor}{heading}"
    return done + text


@cache
def _sections(page: Path) -> dict[str, _Section]:
    """The site calls a heading `two-states-two-jobs`, and JupyterLab `Two-states,-two-jobs`."""
    text = page.read_text("utf-8")
    cells = _prose(json.loads(text)) if page.suffix == ".ipynb" else [{"source": text}]
    sections = [
        _Section(_lab_name(heading), cell.get("id", ""))
        for cell in cells
        for heading in re.findall(r"(?m)^#+ (.+)", "".join(cell["source"]))
    ]
    return {_site_anchor(section.name): section for section in sections}


def _lab_name(heading: str) -> str:
    return re.sub(r"[`*]", "", heading).replace(" ", "-")


def _site_anchor(name: str) -> str:
    return re.sub(r"[^\w-]", "", name.lower())


def _prose(notebook: dict[str, Any]) -> list[dict[str, Any]]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
