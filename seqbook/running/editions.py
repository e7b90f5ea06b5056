"""Tells the Chinese that came with a notebook from the Chinese that its student wrote.

The notebook may be older than a correction of the translation, and may have lost its cells' ids.
Where it is in doubt, a line is the student's: a marker can give 0, but nobody reads a blank.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from seqbook.checks.recording import Recording
from seqbook.i18n import CHINESE, speaking_of
from seqbook.i18n.catalogues import read_catalogue
from seqbook.i18n.layout import is_chinese
from seqbook.i18n.pages import translated_markdown
from seqbook.i18n.passages import CODE_OR_MATHEMATICS, with_passages
from seqbook.i18n.simplified import simplify
from seqbook.messages import with_stale_note

# Shares of the pairs of characters.
_RELATED, _MOSTLY, _NEARLY_THE_SAME = 0.3, 0.5, 0.7
_MOST_GROWTH, _SHORTEST_PASSAGE = 1.5, 12
_MARKS = re.compile(r"^ *(#+ |> |- |\d+\. )?")
_SENTENCE = re.compile(r"[^。？！：]*\w[^。？！：]*")


def chinese_versions(prose: Sequence[str], recording: Recording) -> dict[str, list[str]]:
    """By each given text: what an edition makes of it, and what stands for it among `prose`.

    Under "" are translations of English that has since been edited.
    """
    found, present = dict(translations_of(recording)), set(prose)
    if absent := [text for text, versions in found.items() if not present & {text, *versions}]:
        found |= {text: _with_its_own(found[text], prose) for text in absent}
        lines = (line for cell in prose for line in cell.splitlines())
        found[""] = [n for n in lines if _MARKS.sub("", n) in _ever_translated(recording.edition)]
    return found


def translations_of(recording: Recording) -> dict[str, list[str]]:
    earlier = (text for text in recording.earlier_text_cells if not is_chinese(text))
    return _versions(recording.edition, (*recording.text_cells, *earlier))


@cache
def _ever_translated(edition: str) -> set[str]:
    """Stale ones too. A table's cell or a probe's label is so short that it could be an answer."""
    entries = [e for e in read_catalogue(edition) if len(e.msgstr) >= _SHORTEST_PASSAGE]
    passages = [e for e in entries if any(place == "text" for place, _ in e.occurrences)]
    return {text for e in passages for text in (e.msgstr, simplify(e.msgstr, e.msgid))}


@lru_cache(maxsize=32)
def _versions(edition: str, texts: tuple[str, ...]) -> dict[str, list[str]]:
    """In each script, translated and stale. The versions of one text correspond line by line."""
    found: dict[str, list[str]] = {}
    for language in CHINESE if edition else ():
        with speaking_of(edition, language):
            for text in texts:
                both = translated_markdown(text), with_passages(text, with_stale_note)
                found.setdefault(text, []).extend(both)
    return found


def _with_its_own(versions: list[str], prose: Sequence[str]) -> list[str]:
    """Only the cell that is most like it, and in that only one line for each of its lines."""
    likeness, cell = max((_likeness(c, version), c) for c in prose for version in versions)
    if likeness < _RELATED:
        return versions
    own, lines = [], cell.splitlines()
    for given in zip(*(version.split("\n") for version in versions), strict=False):
        _, line, nearest = max((_likeness(n, each), n, each) for n in lines for each in given)
        if _is_reworded(line, nearest):
            own.append(line)
    return [*versions, "\n".join(own)]


def _is_reworded(line: str, given: str) -> bool:
    """Every translation of a passage has the same code and mathematics, and asks what it asks."""
    likeness = _likeness(line, given)
    is_label = line[:1] == given[:1] in ("#", "|")  # too short to keep many pairs
    return (
        (likeness >= _RELATED or is_label)
        and len(line) <= _MOST_GROWTH * len(given) + 10
        and {*CODE_OR_MATHEMATICS.findall(line)} <= {*CODE_OR_MATHEMATICS.findall(given)}
        and (likeness >= _NEARLY_THE_SAME or is_label or ("？" in line) == ("？" in given))
        and not _is_typed_into(line, given)
    )


def _is_typed_into(line: str, given: str) -> bool:
    """A translator who divides a sentence in two changes words too, and adds few new ones."""
    sentences = _SENTENCE.findall(line)
    if len(sentences) <= len(_SENTENCE.findall(given)) or len(line) <= len(given):
        return False
    rest = iter(line)
    return all(character in rest for character in given) or any(
        len(_pairs(each) & _pairs(given)) < _MOSTLY * len(_pairs(each)) for each in sentences
    )


def _likeness(one: str, other: str) -> float:
    ours, theirs = _pairs(one), _pairs(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


@lru_cache(maxsize=2048)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    """Without spaces, and without links' targets, which differ in the copy for Colab."""
    return frozenset(pairwise(re.sub(r"\s|\]\([^()\s]*\)", "", text)))
