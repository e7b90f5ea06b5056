"""The site's own words, from `book/words.toml`, in each language."""

import tomllib
from functools import cache

from seqbook.i18n import Language, speaking, translated
from tools import BOOK

CATALOGUE = "site"


@cache
def words_in(language: Language) -> dict[str, dict[str, str]]:
    """By group and name. One with no current translation stays in English."""
    groups = tomllib.loads((BOOK / "words.toml").read_text("utf-8"))
    with speaking(language, CATALOGUE):
        return {
            group: {name: translated(text) for name, text in texts.items()}
            for group, texts in groups.items()
        }
