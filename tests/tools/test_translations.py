"""The catalogues say what the English says, and an edit to the English is noticed."""

import re
import shutil
from functools import cache

import pytest
from opencc import OpenCC

from seqbook.i18n import catalogues
from seqbook.i18n.catalogues import FOLDER, is_current, read_catalogue
from seqbook.i18n.passages import CODE_OR_MATHEMATICS
from seqbook.i18n.simplified import simplify
from tools import ROOT
from tools.translations import merging
from tools.translations.__main__ import problems_in
from tools.translations.faults import faults_in
from tools.translations.readme import translated_readmes
from tools.translations.sources import catalogue_names

pytestmark = pytest.mark.xdist_group("catalogues")


@cache
def translations():
    return [
        (name, entry.msgid, entry.msgstr)
        for name in catalogue_names()
        for entry in read_catalogue(name)
        if is_current(entry)
    ]


def test_no_catalogue_is_left_over():
    files = {path.relative_to(FOLDER).with_suffix("").as_posix() for path in FOLDER.rglob("*.po")}
    assert files <= set(catalogue_names())
    assert len(translations()) > 8000


def test_mathematics_code_links_and_numbers_are_those_of_the_english():
    assert [(n, en, f) for n, en, zh in translations() for f in faults_in(en, zh)] == []


def test_simplified_keeps_them_too_and_has_no_traditional_character_of_its_own():
    convert, faults = OpenCC("t2s").convert, []
    for name, english, chinese in translations():
        simplified = simplify(chinese, english)
        own = "".join(character for character in simplified if character not in english)
        if any(faults_in(english, simplified)) or convert(own) != own:
            faults.append((name, simplified))
    assert faults == []


def test_chinese_is_followed_by_its_own_punctuation():
    def is_wrong(chinese):
        return re.search(r"[一-鿿][,;?]|[一-鿿]\.( |$)", CODE_OR_MATHEMATICS.sub("x", chinese))

    assert [(name, zh) for name, en, zh in translations() if is_wrong(zh) and zh != en] == []


def test_a_heading_is_quoted_as_it_was_translated():
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("book/*.py"))
    headings = {title for title in re.findall(r"(?m)^# ##+ (.+)", source) if " " in title}
    names = {}
    for name, english, chinese in translations():
        if english in headings and name.startswith("book/"):
            names.setdefault(english, []).append(chinese)
    quoted = [
        (name, title, chinese)
        for name, english, chinese in translations()
        for title in re.findall(r'"([^"]+)"', english)
        if title in names
    ]
    assert len(quoted) > 50
    assert [(n, t) for n, t, chinese in quoted if not any(h in chinese for h in names[t])] == []


@pytest.mark.parametrize(
    ("chinese", "faults"),
    [
        ("**單元** $c$ 有 450 萬個 `w`（word2vec），見[第 5 章](a.md#b)的 {x}。", []),
        ("**單元** $h$ 有 450 萬個 `w`，見[第 5 章](a.md#b)的 {x}。", ["code or mathematics"] * 2),
        ("**單元** $c$ 有 45 萬個 `w`，見[第 5 章](a.md#b)的 {x}。", ["numbers"] * 2),
        ("**單元** $c$ 有 450 萬個 `w`，見[第 5 章](a.md)的 {x}。", ["links"] * 2),
        ("**單元** $c$ 有 450 萬個 `w`，見[第 5 章](a.md#b)。", ["placeholders"]),
        ("**單元。**其 $c$ 有 450 萬個 `w`，見[第 5 章](a.md#b)的 {x}。", ["markup"] * 2),
    ],
)
def test_each_kind_of_difference_is_found(chinese, faults):
    english = "The **unit** $c$ has 4.5 million `w`: see {x} in [chapter 5](a.md#b)."
    assert [re.match(r"\w+ (.+?):", fault)[1] for fault in faults_in(english, chinese)] == faults


def test_an_edit_is_listed_until_a_translator_has_accepted_it(tmp_path, monkeypatch):
    shutil.copytree(FOLDER / "book", tmp_path / "book")
    monkeypatch.setattr(catalogues, "FOLDER", tmp_path)
    name = "book/05_lstm"
    first, second = [e for e in read_catalogue(name) if is_current(e) and len(e.msgid) > 300][:2]
    passages = dict.fromkeys([f"{first.msgid} Or not.", second.msgid, "Something new."], "text")
    monkeypatch.setattr(merging, "passages_of", lambda _: passages)

    def listed():
        merging.write_catalogue(name, catalogue := merging.merged(name))
        return [problem.partition(":")[0] for problem in problems_in(catalogue)]

    assert listed() == listed() == ["stale", "missing"]
    edited = (catalogue := read_catalogue(name))[0]
    assert (edited.msgstr, edited.previous_msgid) == (first.msgstr, first.msgid)
    assert not is_current(edited)
    edited.flags.remove("fuzzy")
    merging.write_catalogue(name, catalogue)
    assert listed() == ["missing"]


def test_the_chinese_readmes_are_up_to_date():
    for path, text in translated_readmes().items():
        assert path.read_text("utf-8") == text, "run python -m tools.translations --update README"
