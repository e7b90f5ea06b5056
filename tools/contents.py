"""The book's pages in reading order, from `_toc.yml`."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from tools import ROOT


@dataclass(frozen=True)
class Page:
    name: str  # its path without the suffix, such as `book/05_lstm`
    part: str  # the caption above it; empty for the first page
    parent: str = ""  # for an assignment, its chapter
    short_title: str = ""

    @property
    def notebook(self) -> Path | None:
        path = ROOT / f"{self.name}.ipynb"
        return path if path.is_file() else None

    @property
    def slides(self) -> str | None:
        """Where the site has a chapter's deck."""
        name = f"slides/{Path(self.name).name}"
        return f"{name}.html" if not self.parent and (ROOT / f"{name}.md").is_file() else None

    @property
    def number(self) -> int | None:
        """Of a chapter or its assignment."""
        start = Path(self.name).name[:2]
        return int(start) if start.isdigit() else None

    @property
    def label(self) -> str:
        """A notebook's name in the sidebar."""
        assert self.notebook
        heading = json.loads(self.notebook.read_bytes())["cells"][0]["source"][0]
        return self.short_title or heading.strip("# \n")


def short_name(page: str) -> str:
    """As its catalogue is named: an assignment's page without its file, `exercises/05_lstm`."""
    return "/".join(page.split("/")[:2])


def pages() -> list[Page]:
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    found = [Page(contents["root"], "")]
    for part in contents["parts"]:
        for chapter in part["chapters"]:
            found.append(Page(chapter["file"], part["caption"], "", chapter.get("title", "")))
            for section in chapter.get("sections", []):
                found.append(Page(section["file"], part["caption"], chapter["file"]))
    return found
