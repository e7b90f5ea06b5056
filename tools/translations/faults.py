"""What a translation must have exactly as its English has it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal

from markdown_it import MarkdownIt

from seqbook.i18n.passages import CODE_OR_MATHEMATICS

_LINK = re.compile(r"\]\(([^()\s]*(?:\([^()\s]*\))?[^()\s]*)\)|(https?://[!-~]*[\w/])", re.ASCII)
_PLACEHOLDER = re.compile(r"<<\w+>>|\{\w*(?::[^{}]*)?\}")
_POWERS = {"": 0, "million": 6, "billion": 9, "trillion": 12, "萬": 4, "億": 8, "兆": 12}
_POWERS |= {"万亿": 12, "万": 4, "亿": 8}
# Digits in a name, as in word2vec, are no number. 4.5 million is 450 萬.
_DIGITS = r"(?<![A-Za-z\d_])−?\d+(?:,\d{3})*(?:\.\d+)?"
_NUMBER = re.compile(rf"({_DIGITS})(?:[ -]?({'|'.join(filter(None, _POWERS))}))?")
_MARKDOWN = MarkdownIt("commonmark")


def faults_in(english: str, chinese: str) -> Iterator[str]:
    for kind, parts_of in _KINDS.items():
        wanted, found = Counter(parts_of(english)), Counter(parts_of(chinese))
        for label, parts in ("lacks", wanted - found), ("adds", found - wanted):
            if parts:
                yield f"{label} {kind}: {'  '.join(parts.elements())}"


def _prose(text: str) -> str:
    return _PLACEHOLDER.sub(" ", _LINK.sub("] ", CODE_OR_MATHEMATICS.sub(" ", text)))


def _numbers(text: str) -> list[str]:
    return [
        f"{Decimal(digits.replace(',', '').replace('−', '-')).scaleb(_POWERS[power]):f}"
        for digits, power in _NUMBER.findall(_prose(text))
    ]


def _markup(text: str) -> list[str]:
    """As it renders: before a character, CommonMark does not close `**bold。**`."""
    html = _MARKDOWN.renderInline(CODE_OR_MATHEMATICS.sub("$x$", text))
    return re.findall(r"<(?:strong|em|a|img|br|sub|sup|kbd)\b|\*|\|", html)


_KINDS: dict[str, Callable[[str], list[str]]] = {
    "code or mathematics": CODE_OR_MATHEMATICS.findall,
    "links": lambda text: ["".join(link) for link in _LINK.findall(text)],
    "placeholders": lambda text: _PLACEHOLDER.findall(CODE_OR_MATHEMATICS.sub(" ", text)),
    "numbers": _numbers,
    "markup": _markup,
}
