"""Lets a search in either Chinese script, and in either region's terms, find the same words."""

import re
from collections import defaultdict

from opencc import OpenCC

from seqbook.i18n.simplified import GLOSSARY, terms

_HAN = re.compile("[\u4e00-\u9fff]+")


def character_variants(text: str) -> list[str]:
    """Each group of characters that are simplified alike, such as 复復複, if the text has one."""
    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    simplified = OpenCC("tw2s").convert(" ".join(characters)).split(" ")
    groups: dict[str, set[str]] = defaultdict(set)
    for character, simple in zip(characters, simplified, strict=True):
        groups[simple] |= {character, simple}
    used = set(text)
    return ["".join(sorted(group)) for group in groups.values() if len(group) > 1 and group & used]


def names_of_terms() -> list[list[str]]:
    """All that Taiwan and the mainland call each term of the glossary, and each everyday word."""
    rows = re.findall(r"(?m)^\| \*\*.*\| ([^|]+ \| [^|]+) \|$", GLOSSARY.read_text("utf-8"))
    groups = [re.split(r"、| \| ", row) for row in rows]
    groups += [list(pair) for pair in terms().items() if not any(pair[0] in g for g in groups)]
    names = [sorted({name for name in group if _HAN.fullmatch(name)}) for group in groups]
    return [group for group in names if group]
