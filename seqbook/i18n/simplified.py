"""Derives the mainland's text from Taiwan's: its own terms first, and then OpenCC's characters."""

import re
import tomllib
from functools import cache

from opencc import OpenCC

from seqbook.content import CONTENT

GLOSSARY, TERMS = CONTENT / "book" / "glossary.md", CONTENT / "translations" / "terms.toml"
_GLOSSARY_ROW = re.compile(r"(?m)^\| \*\*.*\| ([^|]+) \| ([^|]+) \|$")
_CHINESE = re.compile("[\u4e00-\u9fff]+")


def simplify(traditional: str, english: str = "") -> str:
    """Chinese that stands in the English too is an example, and stays as it is."""
    table = terms()
    if examples := _CHINESE.findall(english):
        table = table | {example: example for example in examples}
    parts = (_any_of(table) if examples else _any_term()).split(traditional)
    return "".join(table[p] if i % 2 else _converter().convert(p) for i, p in enumerate(parts))


@cache
def terms() -> dict[str, str]:
    """The glossary's first name in each region, and the everyday words of `terms.toml`."""
    rows = _GLOSSARY_ROW.findall(GLOSSARY.read_text("utf-8"))
    first = {taiwan.split("、")[0]: mainland.split("、")[0] for taiwan, mainland in rows}
    groups = tomllib.loads(TERMS.read_text("utf-8")).values()
    return first | {taiwan: mainland for group in groups for taiwan, mainland in group.items()}


@cache
def _any_term() -> re.Pattern[str]:
    return _any_of(terms())


def _any_of(table: dict[str, str]) -> re.Pattern[str]:
    longest_first = sorted(table, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first))})")


@cache
def _converter() -> OpenCC:
    # Not `tw2sp`, whose terms are those of other fields: it would make 向量 into 矢量.
    return OpenCC("tw2s")
