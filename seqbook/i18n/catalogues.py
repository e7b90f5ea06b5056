"""Reads `translations/zh-TW/NAME.po`, the gettext catalogues that hold all the Chinese."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import polib

from seqbook.content import CONTENT
from seqbook.digests import short_digest
from seqbook.i18n.simplified import simplify

FOLDER = CONTENT / "translations" / "zh-TW"
# The others are named as their pages are: `book/05_lstm` and `exercises/05_lstm`.
MESSAGES, RUBRICS = "messages", "rubrics"


def path_of(catalogue: str) -> Path:
    return FOLDER / f"{catalogue}.po"


def digest_comment(english: str) -> str:
    return f"digest {short_digest(english.encode())[:8]}"


def is_current(entry: polib.POEntry) -> bool:
    """The digest notices a search and replace that changed the English in the catalogue too."""
    return bool(entry.translated()) and entry.comment == digest_comment(entry.msgid)


def read_catalogue(catalogue: str) -> polib.POFile:
    path = path_of(catalogue)
    # An editor on Windows may save it with a byte-order mark.
    return polib.pofile(path.read_text("utf-8-sig")) if path.is_file() else polib.POFile()


@lru_cache(maxsize=4096)
def find(english: str, catalogues: Sequence[str], simplified: bool) -> str | None:
    chinese = _listed(english, catalogues) or _with_its_rules(english, catalogues)
    if not (chinese and simplified) or chinese == english:  # as the glossary's Taiwanese names are
        return chinese
    return simplify(chinese, english)


def _listed(english: str, catalogues: Sequence[str]) -> str | None:
    return next(filter(None, (_current(name).get(english) for name in catalogues)), None)


def _with_its_rules(english: str, catalogues: Sequence[str]) -> str | None:
    """What a variant says of its convention is a message, stored with its rules already in it."""
    for pattern, chinese in _sentences_with_rules():
        if found := pattern.fullmatch(english):
            rules = {name: _listed(rule, catalogues) for name, rule in found.groupdict().items()}
            return chinese.format(**rules) if all(rules.values()) else None
    return None


@cache
def _sentences_with_rules() -> list[tuple[re.Pattern[str], str]]:
    def pattern(template: str) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(template)))

    return [
        (pattern(english.removeprefix("> ")), chinese.removeprefix("> "))
        for english, chinese in _current(MESSAGES).items()
        if "{rule}" in english
    ]


@cache
def _current(catalogue: str) -> dict[str, str]:
    return {entry.msgid: entry.msgstr for entry in read_catalogue(catalogue) if is_current(entry)}
