"""Brings a catalogue up to date with the English, as gettext's `msgmerge` does."""

from difflib import get_close_matches

import polib

from seqbook.files import write_atomically
from seqbook.i18n.catalogues import digest_comment, is_current, path_of, read_catalogue
from tools.translations.sources import passages_of

_HEADER = "Traditional Chinese, as used in Taiwan. Model-written: see docs/languages.md."
_METADATA = {
    "Project-Id-Version": "seqbook",
    "Language": "zh_TW",
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
}


def merged(name: str) -> polib.POFile:
    """An edited passage keeps its old Chinese, marked fuzzy, so that no reader is shown it."""
    old, passages = {entry.msgid: entry for entry in read_catalogue(name)}, passages_of(name)
    unused = [english for english, entry in old.items() if english not in passages and entry.msgstr]
    catalogue = polib.POFile()
    catalogue.header, catalogue.metadata = _HEADER, _METADATA
    for english, place in passages.items():
        entry = polib.POEntry(
            msgid=english, comment=digest_comment(english), occurrences=[(place, "")]
        )
        for nearest in [english] if english in old else get_close_matches(english, unused, 1):
            before = old[nearest]
            entry.msgstr, entry.tcomment = before.msgstr, before.tcomment
            if before.msgstr and not (nearest == english and is_current(before)):
                entry.flags = ["fuzzy"]
                entry.previous_msgid = before.previous_msgid if before.fuzzy else before.msgid
        catalogue.append(entry)
    return catalogue


def write_catalogue(name: str, catalogue: polib.POFile) -> None:
    write_atomically(path_of(name), str(catalogue))
