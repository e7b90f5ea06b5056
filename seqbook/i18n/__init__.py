"""The language in which a learner is spoken to. Everything is in English outside `speaking`.

Scores and stored results never depend on it: words are translated last, as they are shown.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from typing import Literal, NamedTuple, get_args

from seqbook.errors import SeqbookError
from seqbook.i18n.catalogues import MESSAGES, RUBRICS_OF, find, find_worded, path_of
from seqbook.i18n.layout import spaced

Language = Literal["en", "zh-TW", "zh-CN"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
CHINESE = LANGUAGES[1:]
# For `lang`, by which a browser picks the shapes of Chinese characters, and a voice.
TAGS: dict[Language, str] = {"en": "en", "zh-TW": "zh-Hant-TW", "zh-CN": "zh-Hans-CN"}
_SPELLINGS: dict[str, Language] = {each.lower(): each for each in LANGUAGES}
_SPELLINGS |= {"zh-hant": "zh-TW", "zh-hant-tw": "zh-TW", "zh-hans": "zh-CN", "zh-hans-cn": "zh-CN"}
_SPELLINGS |= {"tw": "zh-TW", "zhtw": "zh-TW", "繁體中文": "zh-TW", "traditional": "zh-TW"}
_SPELLINGS |= {"cn": "zh-CN", "zhcn": "zh-CN", "简体中文": "zh-CN", "simplified": "zh-CN"}
_SPELLINGS |= {"english": "en", "en-us": "en", "en-gb": "en"}


class _Speech(NamedTuple):
    language: Language = "en"
    catalogues: tuple[str, ...] = ()
    # An instructor's own assignment has no translation, and so lacks none.
    is_as_written: bool = False


_ENGLISH = _Speech()
_speech = ContextVar("speech", default=_ENGLISH)


def language_named(name: str) -> Language:
    if found := _SPELLINGS.get(name.strip().lower().replace("_", "-").removesuffix(".utf-8")):
        return found
    raise SeqbookError(
        f"There is no edition in {name!r}. Choose en, zh-TW (Traditional Chinese) or zh-CN "
        "(Simplified Chinese)."
    )


def speaking(language: Language, *catalogues: str) -> contextlib.AbstractContextManager[None]:
    """With those catalogues, such as `book/05_lstm`, and that of the messages."""
    return _using(_Speech(language, (*catalogues, MESSAGES)))


def speaking_of(edition: str, language: Language) -> contextlib.AbstractContextManager[None]:
    """Of one assignment. `edition` is what `edition_of` gives."""
    if not edition:
        return _using(_Speech(language, (MESSAGES,), is_as_written=True))
    return speaking(language, edition, MESSAGES, *RUBRICS_OF)


@cache
def edition_of(assignment: str, is_project: bool = False) -> str:
    """Its catalogue, if it has one. An instructor's own assignment may be called `project` too."""
    name = f"exercises/{assignment}"
    return name if is_project == (assignment == "project") and path_of(name).is_file() else ""


@contextlib.contextmanager
def _using(speech: _Speech) -> Iterator[None]:
    token = _speech.set(speech)
    try:
        yield
    finally:
        _speech.reset(token)


def current_language() -> Language:
    return _speech.get().language


def is_shown_as_written() -> bool:
    """Whether an author's text needs neither a translation nor a note that it lacks one."""
    return current_language() == "en" or _speech.get().is_as_written


def translation_of(english: str) -> str | None:
    """None if there is none for exactly this English, as after an edit to it."""
    language, catalogues, _ = _speech.get()
    return english if language == "en" else find(english, catalogues, language == "zh-CN")


def translated(english: str) -> str:
    return translation_of(english) or english


def reworded(english: str) -> str:
    """For what was put into English before a language was known, as a probe's complaint is."""
    language = current_language()
    return english if language == "en" else find_worded(english, language == "zh-CN") or english


def joined(*parts: str) -> str:
    """With the spaces between them that the language wants."""
    return "".join(parts) if current_language() == "en" else spaced(*parts)
