"""Writes a Chinese edition's sources, as a Jupyter Book of its own."""

import json
import re
import shutil
from pathlib import Path

import polib
import yaml

from grader.editions import source_of, translated_page
from seqbook.files import write_atomically
from seqbook.i18n import TAGS, Language, speaking, translated
from seqbook.i18n.passages import headings_in
from tools import BOOK, ROOT, interactive
from tools.contents import pages, short_name
from tools.site.chinese import HEADING_MARK
from tools.words import CATALOGUE, words_in


def stage(language: Language, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(BOOK / "_static", folder / "book/_static")
    shutil.copytree(BOOK / "figures", folder / "book/figures")
    files = {"_toc.yml": _contents(language), "_config.yml": _configuration(language)}
    files[f"locales/{_locale(language)}/LC_MESSAGES/sphinx.po"] = _theme_catalogue(language)
    for name in interactive.FIGURES:
        files[f"book/interactive/{name}.html"] = interactive.render(name, language)
    for name in (short_name(page.name) for page in pages()):
        files[source_of(name).relative_to(ROOT).as_posix()] = _page(name, language)
    for path, text in files.items():
        write_atomically(folder / path, text, durable=False)


def _locale(language: Language) -> str:
    return language.replace("-", "_")


def _page(name: str, language: Language) -> str:
    english, chinese = translated_page(name, "en"), translated_page(name, language)
    if source_of(name).suffix == ".md":
        return _with_both_headings(english, chinese)
    notebook = json.loads(chinese)
    for original, cell in zip(json.loads(english)["cells"], notebook["cells"], strict=True):
        if cell["cell_type"] == "markdown":
            texts = "".join(original["source"]), "".join(cell["source"])
            cell["source"] = _with_both_headings(*texts)
    return json.dumps(notebook, ensure_ascii=False)


def _with_both_headings(english: str, chinese: str) -> str:
    """For `TranslateHeadings`."""
    done, rest = "", chinese
    for original, heading in zip(headings_in(english), headings_in(chinese), strict=True):
        before, level, rest = re.split(rf"(?m)^(#+) {re.escape(heading)}$", rest, maxsplit=1)
        done += f"{before}{level} {original}\n\n{HEADING_MARK}{heading}\n"
    return done + rest


def _contents(language: Language) -> str:
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    with speaking(language, CATALOGUE):
        for part in contents["parts"]:
            part["caption"] = translated(part["caption"])
            for chapter in part["chapters"]:
                if "title" in chapter:
                    chapter["title"] = translated(chapter["title"])
    return yaml.safe_dump(contents, allow_unicode=True)


def _configuration(language: Language) -> str:
    book = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    words, config = words_in(language)["settings"], book["sphinx"]["config"]
    book["author"] = words["author"]
    book["sphinx"]["local_extensions"] = {"tools.site": str(ROOT)}
    config["extensions"].remove("tools.slides.page")
    config["extensions"].append("tools.site.chinese")
    config["html_context"]["language"] = TAGS[language]
    config["html_theme_options"]["search_bar_text"] = words["search"]
    config |= {
        "language": _locale(language),
        "html_search_language": "en",  # for the stemmer that search.js uses on English words
        "smartquotes": False,  # the translation has its own marks, and the rest quote English
        "nb_code_prompt_show": words["show_code"],
        "nb_code_prompt_hide": words["hide_code"],
    }
    return yaml.safe_dump(book, allow_unicode=True)


def _theme_catalogue(language: Language) -> str:
    """Sphinx looks here first."""
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    for name, english in words_in("en")["theme"].items():
        catalogue.append(polib.POEntry(msgid=english, msgstr=words_in(language)["theme"][name]))
    return str(catalogue)
