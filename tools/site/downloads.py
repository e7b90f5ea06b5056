"""A copy of each notebook that stands alone: to download, and to open in Colab.

Colab opens a notebook only from GitHub or Google Drive. Of a picture inside a notebook it shows
PNG, and neither SVG nor an attachment.
"""

import base64
import json
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import resvg_py

from grader.editions import translated_page
from seqbook.i18n import Language
from seqbook.learner_wheel import wheel_name, write_wheel
from tools import ROOT
from tools.contents import short_name

# The site's folder for the copies and the wheel, and the branch to which the workflow pushes them.
FOLDER, BRANCH = "colab", "colab-notebooks"
_LOCAL_LINK = re.compile(
    r"(?P<picture>!?)\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\((?P<path>[\w./-]+\.(?:svg|ipynb|md|html))(?P<anchor>#[\w-]+)?\)"
)


@dataclass(frozen=True)
class Publication:
    """Where the site will be. Both are empty for one that is only read from disk."""

    site: str = ""
    repository: str = ""

    @classmethod
    def from_environment(cls) -> "Publication":
        site = os.environ.get("SEQBOOK_SITE_URL", "")
        return cls(site and site.rstrip("/") + "/", os.environ.get("SEQBOOK_REPOSITORY", ""))

    def link_to_colab(self, page: str, language: Language = "en") -> str | None:
        if not (self.site and self.repository):
            return None
        place = f"{self.repository}/blob/{BRANCH}/{folder_of(language)}{copy_name(page)}"
        return f"https://colab.research.google.com/github/{place}"


def folder_of(language: Language) -> str:
    """What stands before an edition's paths, on the site and on the branch."""
    return "" if language == "en" else f"{language}/"


def copy_name(page: str) -> str:
    """Of a page such as `book/05_lstm`. An assignment keeps the name by which nbgrader knows it."""
    folder, name = page.partition("/")[0], posixpath.basename(page)
    kind = "chapter_" if folder == "book" and name[0].isdigit() else ""
    return f"{folder}/{kind}{name}.ipynb"


def write_copies(
    folder: Path, pages: list[str], publication: Publication, language: Language = "en"
) -> None:
    if language == "en":
        _write_shared_wheel(folder, publication.site)
    for page in pages:
        path = folder / copy_name(page)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(standing_alone(page, publication.site, language), indent=1)
        path.write_text(text, "utf-8")
        if not publication.site:
            # A page on disk may load a script, but may neither fetch nor download a text file.
            script = f"saveFile({json.dumps(path.name)}, {json.dumps(text)});\n"
            path.with_name(f"{path.name}.js").write_text(script, "utf-8")


def _write_shared_wheel(folder: Path, site: str) -> None:
    write_wheel(folder, sorted(ROOT.glob("exercises/*")))
    if site:
        # Saved notebooks name this file, so they go on working when the wheel's version changes.
        (folder / "requirements.txt").write_text(f"{site}{FOLDER}/{wheel_name()}\n", "utf-8")


def standing_alone(page: str, site: str, language: Language = "en") -> dict[str, Any]:
    notebook = json.loads(translated_page(short_name(page), language))
    edition = site and site + folder_of(language)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            text = "".join(cell["source"])
            cell["source"] = _LOCAL_LINK.sub(lambda link: _relinked(link, page, edition), text)
    notebook["cells"].insert(0, _installing_cell(site, language))
    return notebook


def _installing_cell(site: str, language: Language) -> dict[str, Any]:
    """A comment of four words or more would be taken for the student's written answer."""
    if site:
        comment, wanted = "Run this first.", f"-r {site}{FOLDER}/requirements.txt"
    else:
        comment, wanted = "Needs this wheel.", wheel_name()
    start = "from importlib.metadata import distributions\n\n"
    if language != "en":
        start = f'import os\n{start}os.environ["SEQBOOK_LANGUAGE"] = "{language}"\n'
    # The learner's wheel must not replace a full installation, which has the grader too.
    source = (
        f"# {comment}\n{start}"
        f'if not any(distributions(name="seqbook")):\n    %pip install --quiet {wanted}'
    )
    cell = {"cell_type": "code", "id": "install", "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []}


def _relinked(link: re.Match[str], page: str, site: str) -> str:
    if link["picture"]:
        svg = (ROOT / page).parent / link["path"]
        png = resvg_py.svg_to_bytes(svg.read_text("utf-8"), dpi=120, skip_system_fonts=True)
        return f"![{link['text']}](data:image/png;base64,{base64.b64encode(png).decode()})"
    if not site:
        return link["text"]
    address = urljoin(site + page, posixpath.splitext(link["path"])[0] + ".html")
    return f"[{link['text']}]({address}{link['anchor'] or ''})"
