"""The file that a student hands in: on each line a test sentence's id, a tab and its translation.

The learner's check and the grader read it in the same way, as editors and spreadsheets save it.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from seqbook.files import write_atomically
from seqbook.messages import Message, message
from seqbook.project.data import TestSet
from seqbook.project.wording import ProjectError

FILE = "translations.tsv"
MOST_MEGABYTES = 20
MOST_CHARACTERS = 5000  # in one translation
# It may follow the number of its row, as pandas writes it.
_ID = re.compile(
    r'\s*(?:"?\d+"?[\t,;|])?"?(?P<id>(?P<set>[a-z]{5})-\d{4})"?(?:(?P<mark> *[\t,;|]| +)|$)',
    re.IGNORECASE,
)
_MOST_HEADERS = 2  # a spreadsheet may add a title or "sep=;" above the names of the columns


class WrongFile(ProjectError):
    """It cannot be scored."""

    def __init__(self, problem: str, **values: str | int) -> None:
        super().__init__(message(f"project.{problem}", **values))


def write_translations(translations: Iterable[str], test: TestSet, path: str | Path = FILE) -> None:
    """`translations` has one for each of `test.sentences`, in their order."""
    translations = list(translations)
    if wrong := [each for each in translations if not isinstance(each, str)]:
        raise WrongFile("not_strings", kind=type(wrong[0]).__name__)
    if len(translations) != len(test.ids):
        raise WrongFile("wrong_count", found=len(translations), wanted=len(test.ids))
    write_atomically(Path(path), as_table(zip(test.ids, translations, strict=True)))


def as_table(rows: Iterable[Sequence[str]]) -> bytes:
    """With the byte order mark and the quotation marks that a spreadsheet needs."""
    text = io.StringIO()
    lines = ([" ".join(cell.split()) for cell in row] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(lines)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def note_on_blanks(translations: list[str]) -> list[Message]:
    blanks = translations.count("")
    return [message("project.blanks", count=blanks)] if blanks else []


def read_translations(content: bytes, name: str, test: TestSet) -> list[str]:
    """In the order of the test set. A file without ids must have just one line for each."""
    lines = lines_in(content, name)
    found = _by_id(lines, name, test) if has_ids(lines) else _by_place(lines, name, test)
    found = [" ".join(each.split()) for each in found]
    if 2 * found.count("") > len(found):
        raise WrongFile("mostly_blank", file=name, count=found.count(""))
    if sum(map(str.__eq__, found, test.sentences)) > 0.9 * len(found):
        raise WrongFile("untranslated", file=name)
    for id_, translation in zip(test.ids, found, strict=True):
        if len(translation) > MOST_CHARACTERS:
            raise WrongFile("too_long", file=name, id=id_, most=MOST_CHARACTERS)
    return found


def lines_in(content: bytes, name: str) -> list[str]:
    """Without the blank ones at the end."""
    if len(content) > MOST_MEGABYTES * 10**6:
        raise WrongFile("too_large", file=name, most=MOST_MEGABYTES)
    encoding = "utf-8-sig"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif 0 in content[:2]:
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise WrongFile("not_text", file=name) from None
    if "\0" in text or text.startswith("{\\rtf"):
        raise WrongFile("not_text", file=name)
    if not text.strip():
        raise WrongFile("empty", file=name)
    # Not `splitlines`, which also cuts at separators that may stand inside a sentence.
    return re.split(r"\r*\n|\r", text.rstrip())


def has_ids(lines: list[str]) -> bool:
    first = [line for line in lines[:50] if line.strip()]
    return 2 * sum(bool(_ID.match(line)) for line in first) >= len(first) > 0


def _by_place(lines: list[str], name: str, test: TestSet) -> list[str]:
    if len(lines) != len(test.ids):
        raise WrongFile("wrong_lines", file=name, found=len(lines), wanted=len(test.ids))
    return _translations(lines, "\t", test.sentences, name)


def _by_id(lines: list[str], name: str, test: TestSet) -> list[str]:
    matches = {n: _ID.match(line) for n, line in enumerate(lines, 1) if line.strip(' \t,;|"')}
    rows = {number: match for number, match in matches.items() if match}
    ours = test.ids[0].partition("-")[0]
    if ours not in (sets := {match["set"].lower() for match in rows.values()}):
        raise WrongFile("other_test_set", file=name, found=min(sets), wanted=ours)
    headers = [number for number in matches if number < min(rows)][:_MOST_HEADERS]
    if strays := matches.keys() - rows.keys() - {*headers}:
        raise WrongFile("no_id", file=name, line=min(strays))
    rests, known = {}, set(test.ids)
    for number, match in rows.items():
        if (id_ := match["id"].lower()) in rests or id_ not in known:
            problem = "repeated_id" if id_ in known else "unknown_id"
            raise WrongFile(problem, file=name, line=number, id=id_)
        rests[id_] = match.string[match.end() :]
    if missing := [id_ for id_ in test.ids if id_ not in rests]:
        raise WrongFile(
            "missing_ids", file=name, found=len(rests), wanted=len(known), id=missing[0]
        )
    [(mark, _)] = Counter((m["mark"] or "").strip(" ") for m in rows.values()).most_common(1)
    return _translations([rests[id_] for id_ in test.ids], mark or "\t", test.sentences, name)


def _translations(texts: list[str], mark: str, sentences: list[str], name: str) -> list[str]:
    """Quotation marks are a table's only if all of them are as a table would have them."""
    cell = rf'"(?:[^"]|"")*+"|[^"{mark}]*+'
    row = re.compile(rf"(?:{cell})(?:[{mark}](?:{cell}))*+")
    is_quoted = all(len(text) < 10 * MOST_CHARACTERS and row.fullmatch(text) for text in texts)
    rows = csv.reader(texts, delimiter=mark) if is_quoted else (t.split(mark) for t in texts)
    kept = [_own_cells(cells, sentence) for cells, sentence in zip(rows, sentences, strict=True)]
    if sum(len(cells) > 1 for cells in kept) > 0.9 * len(kept):
        raise WrongFile("several_columns", file=name)
    return [mark.join(cells) for cells in kept]


def _own_cells(cells: list[str], sentence: str) -> list[str]:
    """Without empty columns, nor one that repeats the sentence."""
    filled = [cell for cell in cells if cell.strip()]
    if len(cells) > 1 and sentence in filled:
        filled.remove(sentence)
    return filled
