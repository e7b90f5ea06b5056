"""Spaces, widths and line breaks in text that may be Chinese, whose characters take two columns."""

import re
import textwrap

_HAN = "\u3400-\u9fff"
_OPENING, _CLOSING = "（「『《“‘", "，。、；：？！）」』》”’"
_CHINESE = re.compile(f"[{_HAN}]")
_NEEDLESS_SPACE = re.compile(f"[{_HAN}] [{_HAN}]|[{_CLOSING}] \\S|[{_HAN}] [{_OPENING}]")
_LACKS_SPACE = re.compile(f"[{_HAN}][A-Za-z0-9`]|[A-Za-z0-9`][{_HAN}]")
# What stays on one line: a short code span, a word or a character, with the marks around it.
_UNBROKEN = re.compile(
    f" +|[{_OPENING}]*(?:`[^`]{{1,40}}`|[^ {_HAN}{_OPENING}{_CLOSING}]+|.)[{_CLOSING}]*"
)


def has_chinese(text: str) -> bool:
    return not text.isascii() and bool(_CHINESE.search(text))


def is_chinese(text: str) -> bool:
    """Unlike English that quotes some."""
    return len(_CHINESE.findall(text)) > 2 * len(re.findall("[A-Za-z]+", text))


def spaced(*parts: str) -> str:
    """Joins Chinese. At a seam, a space stands only between a character and a letter or digit."""
    text = ""
    for part in filter(None, parts):
        if text.endswith(" ") and _NEEDLESS_SPACE.fullmatch(text[-2:] + part[0]):
            text = text[:-1]
        elif part[0] == " " and _NEEDLESS_SPACE.fullmatch(text[-1:] + part[:2]):
            part = part[1:]
        elif _LACKS_SPACE.fullmatch(text[-1:] + part[0]) and text.count("`") % 2 == 0:
            text += " "  # but not within a code span
        text += part
    return text


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # an English check is spared the import

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def wrapped(text: str, width: int, indent: str = "") -> str:
    """One paragraph. `indent` stands before each line but the first."""
    if not has_chinese(text):
        return textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=False)
    lines = [""]
    for part in _UNBROKEN.findall(text.replace("\n", " ")):
        if part.strip() and lines[-1].strip() and width_of(lines[-1] + part) > width:
            lines.append(indent)
        lines[-1] += part
    return "\n".join(line.rstrip() for line in lines)
