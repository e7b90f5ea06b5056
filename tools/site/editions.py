"""The editions that the site has: whether each is up to date, and the links between them.

They are rendered at different times, so the links are put into the finished pages, and lead only to
pages that exist.
"""

import re
from functools import cache
from html import escape
from pathlib import Path

from sphinx.util.osutil import relative_uri

from seqbook.digests import short_digest
from seqbook.files import write_atomically
from seqbook.i18n import LANGUAGES, TAGS, Language
from tools import ROOT
from tools.contents import pages
from tools.site.downloads import Publication, folder_of
from tools.words import words_in

# In an edition's folder: the digest of what it was rendered from.
STAMP = ".sources"
_SOURCES = ["book", "exercises", "slides", "translations"]
_SOURCES += ["seqbook", "seqbook_cli", "grader", "tools"]
# Each in its own language on every page, so that its readers find it.
_NAMES = {"en": ("EN", "English"), "zh-TW": ("繁", "繁體中文"), "zh-CN": ("简", "简体中文")}
_BUTTONS = '<div class="article-header-buttons">'
_EARLIER_LINKS = re.compile(r'<link rel="alternate" hreflang[^>]*>|<nav class="editions".*?</nav>')


@cache
def sources_digest() -> str:
    paths = [*ROOT.glob("_*.yml"), ROOT / "pyproject.toml"]
    paths += [path for folder in _SOURCES for path in (ROOT / folder).rglob("*.*")]
    files = [path for path in sorted(paths) if path.is_file() and "__pycache__" not in path.parts]
    digests = [short_digest(path.read_bytes()) for path in files]
    return short_digest(f"{Publication.from_environment()} {digests}".encode())


def is_current(site: Path, language: Language) -> bool:
    stamp = site / folder_of(language) / STAMP
    return stamp.is_file() and stamp.read_text("utf-8") == sources_digest()


def outdated_translations(site: Path) -> list[Language]:
    built = [each for each in LANGUAGES if each != "en" and (site / each).is_dir()]
    return [language for language in built if not is_current(site, language)]


def link_editions(site: Path) -> None:
    for page in [*(page.name for page in pages()), "search"]:
        names = {language: f"{folder_of(language)}{page}.html" for language in LANGUAGES}
        names = {language: name for language, name in names.items() if (site / name).is_file()}
        for language, name in names.items() if len(names) > 1 else ():
            html = _EARLIER_LINKS.sub("", (site / name).read_text("utf-8"))
            html = html.replace("</head>", f"{_alternates(names, language)}</head>", 1)
            html = html.replace(_BUTTONS, _BUTTONS + _switch(names, language), 1)
            write_atomically(site / name, html, durable=False)


def _alternates(names: dict[Language, str], here: Language) -> str:
    """Search engines want whole addresses."""
    site = Publication.from_environment().site
    return "".join(
        f'<link rel="alternate" hreflang="{TAGS[language]}" '
        f'href="{escape(site + name if site else _address(names[here], name))}">'
        for language, name in names.items()
    )


def _switch(names: dict[Language, str], here: Language) -> str:
    links = ""
    for language, name in names.items():
        (short, whole), tag = _NAMES[language], TAGS[language]
        current = ' aria-current="page"' if language == here else ""
        links += (
            f'<a href="{_address(names[here], name)}" hreflang="{tag}" lang="{tag}" '
            f'title="{whole}" aria-label="{whole}"{current}>{short}</a>'
        )
    label = escape(words_in(here)["links"]["languages"])
    return f'<nav class="editions" aria-label="{label}">{links}</nav>'


def _address(here: str, there: str) -> str:
    return relative_uri(here, there) or Path(there).name
