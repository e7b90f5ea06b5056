"""The text of each section, for `book/_static/search.js`.

Sphinx's own index knows only which pages have a word, and it quotes a page by fetching it, which a
browser refuses for a site on disk. So the sections come as a script.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from tools.contents import pages
from tools.site.synonyms import character_variants, names_of_terms


def add_scripts(app: Sphinx, pagename: str, *_: Any) -> None:
    if pagename == "search":
        for name in ("sections.js", "chinese_words.js", "search.js"):
            app.add_js_file(name, loading_method="defer")


def write_sections(app: Sphinx) -> None:
    sections = [
        {"page": page.name, "pageTitle": app.env.titles[page.name].astext()} | _entry(section)
        for page in pages()
        for section in app.env.get_doctree(page.name).findall(nodes.section)
    ]
    text = json.dumps(sections, ensure_ascii=False)
    script = (
        f"const SECTIONS = {text};\n"
        f"const VARIANTS = {json.dumps(character_variants(text), ensure_ascii=False)};\n"
        f"const SYNONYMS = {json.dumps(names_of_terms(), ensure_ascii=False)};\n"
    )
    Path(app.outdir, "_static/sections.js").write_text(script, "utf-8")


def _entry(section: nodes.section) -> dict[str, Any]:
    blocks = list(_blocks(section))
    if section["ids"][0] == "quiz":  # its lists hold wrong answers, which a result must not quote
        blocks = [block for block in blocks if block.parent is section]
    return {
        "id": section["ids"][0],
        "title": _text(section[0]),
        "blocks": [" ".join(_text(block).split()) for block in blocks],
        "terms": [[term, place] for place, block in enumerate(blocks) for term in _terms(block)],
    }


def _terms(block: nodes.Element) -> Iterator[str]:
    """The book sets a term in bold where it defines it. In Chinese, its English follows."""
    for bold in block.findall(nodes.strong):
        yield (term := " ".join(_text(bold).split()))
        yield from re.findall(f"{re.escape(term)}（([^，）]+)", _text(block))


def _blocks(parent: nodes.Element) -> Iterator[nodes.Element]:
    """Paragraphs, rows, code and what it printed, without the subsections and the plots."""
    for node in parent.children:
        if isinstance(node, nodes.paragraph | nodes.row | nodes.literal_block):
            yield node
        elif isinstance(node, nodes.Element) and not (
            isinstance(node, nodes.section) or node.get("nb_element") == "mime_bundle"
        ):
            yield from _blocks(node)


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math):
        return "…" if re.search(r"[\\{]", node.astext()) else node.astext()
    if isinstance(node, nodes.raw):
        return ""
    return (" · " if isinstance(node, nodes.row) else "").join(map(_text, node.children))
