"""The language in which a learner is spoken to. Everything is in English outside `speaking`.

Scores and stored results never depend on it: words are translated last, as they are shown.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Literal, NamedTuple, get_args

from seqbook.errors import SeqbookError
from seqbook.i18n.catalogues import MESSAGES, find

Language = Literal["en", "zh-TW", "zh-CN"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
_SPELLINGS: dict[str, Language] = {each.lower(): each for each in LANGUAGES}
_SPELLINGS |= {"zh-hant": "zh-TW", "zh-hant-tw": "zh-TW", "zh-hans": "zh-CN", "zh-hans-cn": "zh-CN"}


class _Speech(NamedTuple):
    language: Language = "en"
    catalogues: tuple[str, ...] = ()


_ENGLISH = _Speech()
_speech = ContextVar("speech", default=_ENGLISH)


def language_named(name: str) -> Language:
    if found := _SPELLINGS.get(name.strip().lower().replace("_", "-")):
        return found
    raise SeqbookError(
        f"There is no edition in {name!r}. Choose en, zh-TW (Traditional Chinese) or zh-CN "
        "(Simplified Chinese)."
    )


@contextlib.contextmanager
def speaking(language: Language, *catalogues: str) -> Iterator[None]:
    """With those catalogues, such as `book/05_lstm`, and that of the messages."""
    token = _speech.set(_Speech(language, (*catalogues, MESSAGES)))
    try:
        yield
    finally:
        _speech.reset(token)


def current_language() -> Language:
    return _speech.get().language


def translation_of(english: str) -> str | None:
    """None if there is none for exactly this English, as after an edit to it."""
    language, catalogues = _speech.get()
    return english if language == "en" else find(english, catalogues, language == "zh-CN")


def translated(english: str) -> str:
    return translation_of(english) or english
