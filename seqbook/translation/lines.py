"""Reads the text of a user's file or of standard input. It must be UTF-8."""

import re
from collections.abc import Iterator
from io import BufferedIOBase

from seqbook.errors import SeqbookError

_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")  # .xlsx and .zip, .xls, .gz
_LONE_RETURN = re.compile(r"\r(?![\r\n\t])")  # `paste` leaves one before each tab
_SAVE_AS_UTF8 = 'Save it as UTF-8 text; a spreadsheet calls that "CSV UTF-8".'


def decode(content: bytes, name: str, first_line: int = 1) -> str:
    if content.startswith(_PACKED):
        raise SeqbookError(
            f'{name} is not text. If it is a spreadsheet, save it as "CSV UTF-8"; '
            "if it is an archive, unpack it."
        )
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise SeqbookError(f"{name}, line {line}: this is not UTF-8. {_SAVE_AS_UTF8}") from None
    if "\0" in text:  # UTF-16 of plain letters happens to be valid UTF-8
        line = first_line + text.count("\n", 0, text.index("\0"))
        raise SeqbookError(f"{name}, line {line}: a zero byte is not UTF-8 text. {_SAVE_AS_UTF8}")
    return text


def with_newlines(text: str) -> str:
    """A carriage return ends a line only in a file whose lines end so. A stray one is a space."""
    ends_lines = len(_LONE_RETURN.findall(text)) > 2 * text.count("\n")
    return text.replace("\r\n", "\n").replace("\r", "\n" if ends_lines else " ")


def arriving_lines(stream: BufferedIOBase, name: str) -> Iterator[list[str]]:
    """The whole lines that have come so far: many from a file, and one from someone typing."""
    waiting, number = bytearray(), 1
    while chunk := stream.read1(2**16):
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            text = decode(bytes(waiting) + whole, name, number)
            lines = [line.removesuffix("\r") for line in text.split("\n")]
            waiting, number = bytearray(), number + len(lines)
            yield lines
        waiting += rest
    if last := decode(bytes(waiting), name, number):
        yield last.removesuffix("\r").split("\r") if number == 1 else [last]
