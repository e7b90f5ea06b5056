"""Reads `translations/zh-TW/NAME.po`, the gettext catalogues that hold all the Chinese."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import polib

from seqbook.content import CONTENT
from seqbook.digests import short_digest
from seqbook.i18n.layout import spaced
from seqbook.i18n.simplified import GLOSSARY, TERMS, simplify

FOLDER = CONTENT / "translations" / "zh-TW"
# The others are named as their pages are: `book/05_lstm` and `exercises/05_lstm`.
MESSAGES, RUBRICS, PROBES = "messages", "rubrics", "probes"
PROJECT, PROJECT_RUBRIC = "exercises/project", "project_rubric"
RUBRICS_OF = RUBRICS, PROJECT_RUBRIC
# The messages that are stored as English text, and so are recognised by their words.
_WORDED_EARLY = ("checks.form_", "checks.wrong_count", "problems.")
_PLACEHOLDER = re.compile(r"\{(\w+)(?::[^{}]*)?\}")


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
    if not chinese and PROJECT in catalogues:  # a course's own figures stand in its text
        chinese = _with_its_values(english, (PROJECT,))
    return _in_script(chinese, english, simplified)


@lru_cache(maxsize=1024)
def find_worded(english: str, simplified: bool) -> str | None:
    return _in_script(_with_its_values(english, (PROBES, MESSAGES)), english, simplified)


def catalogues_digest(*catalogues: str) -> str:
    """Changes whenever the Chinese that they give, in either script, may have."""
    paths = [*map(path_of, (*catalogues, MESSAGES)), GLOSSARY, TERMS]
    return short_digest(b"".join(path.read_bytes() for path in paths if path.is_file()))


def _in_script(chinese: str | None, english: str, simplified: bool) -> str | None:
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


def _with_its_values(english: str, catalogues: tuple[str, ...]) -> str | None:
    """A value of several words may be a passage itself. One word is a name or a number."""
    for template, chinese in _templates(catalogues):
        is_likely = english.startswith(template.partition("{")[0])  # compiling all would be slow
        if found := is_likely and _pattern(template).fullmatch(english):
            parts = _PLACEHOLDER.split(chinese)
            for place in range(1, len(parts), 2):
                value = found[parts[place]]
                parts[place] = (" " in value and _with_its_values(value, catalogues)) or value
            return spaced(*parts)
    return None


@cache
def _templates(catalogues: tuple[str, ...]) -> list[tuple[str, str]]:
    """Those with the most words of their own come first."""
    entries = [
        entry
        for name in catalogues
        for entry in filter(is_current, read_catalogue(name))
        if name != MESSAGES or any(id_.startswith(_WORDED_EARLY) for id_, _ in entry.occurrences)
    ]
    entries.sort(key=lambda entry: -len(_PLACEHOLDER.sub("", entry.msgid)))
    return [(entry.msgid, entry.msgstr) for entry in entries]


def _pattern(template: str) -> re.Pattern[str]:
    parts = _PLACEHOLDER.split(template)
    pieces = (
        f"(?P<{part}>.+)" if place % 2 else re.escape(part) for place, part in enumerate(parts)
    )
    return re.compile("".join(pieces), re.DOTALL)


@cache
def _sentences_with_rules() -> list[tuple[re.Pattern[str], str]]:
    return [
        (_pattern(english.removeprefix("> ")), chinese.removeprefix("> "))
        for english, chinese in _current(MESSAGES).items()
        if "{rule}" in english
    ]


@cache
def _current(catalogue: str) -> dict[str, str]:
    return {entry.msgid: entry.msgstr for entry in read_catalogue(catalogue) if is_current(entry)}
