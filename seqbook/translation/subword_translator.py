"""The translator of `seqbook translate`: it writes text exactly as its training pairs had it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from seqbook.seq2seq.batches import Example
from seqbook.seq2seq.model import Design
from seqbook.seq2seq.vocabulary import EOS, UNK, build_vocabulary
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.holding_out import MOST_CHARACTERS
from seqbook.translation.lexicon import Lexicon, Reading, learn_lexicon
from seqbook.translation.placeholders import (
    PLACEHOLDER,
    PLACEHOLDERS,
    Constrained,
    fill,
    pairs_with_placeholders,
)
from seqbook.translation.splits import Pair
from seqbook.translation.subwords import WORD, SubwordModel, learn_subword_model, words_with_spaces
from seqbook.translation.table import plain
from seqbook.translation.translator import SPARE_TOKENS, Translator, new_model, search

_SENTENCE_BREAK = regex.compile(r"""(?<=\p{Sentence_Terminal}["'”’»)]?)\s+|(?<=[。！？])(?=\w)""")
_PART = regex.compile(rf"(?s)\S.{{0,{MOST_CHARACTERS - 1}}}(?!\S)|\S{{1,{MOST_CHARACTERS}}}")
_FIRST_LETTER = regex.compile(r"^\W*\K\w")
_NEEDS_NO_SPACE = regex.compile(r"[\p{Han}。！？」]$")


@dataclass(frozen=True)
class SubwordTranslator(Translator):
    subwords: SubwordModel
    lexicon: Lexicon
    capitalised: bool  # whether most targets begin with a capital
    longest_source: int  # of those trained on, in characters
    stretch: int  # how many tokens may be written for each one read

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        sources = (self._encode(self.lexicon.spell(WORD.findall(source))) for source, _ in pairs)
        targets = (_split(self.subwords, _flip(f" {t}", self.capitalised)) for _, t in pairs)
        return list(zip(sources, map(self.target.encode, targets), strict=True))

    def translate(self, sentences: Sequence[str], width: int = 1, alpha: float = 1.0) -> list[str]:
        parts = [(n, part) for n, sentence in enumerate(sentences) for part in self._cut(sentence)]
        texts = [part for _, part in parts]
        found = self._write([self.lexicon.read(text) for text in texts], width, alpha)
        # A name that was seen too seldom to be learnt gets a second try, as a placeholder.
        again = {
            index: self.lexicon.read(text, also_hide=dropped)
            for index, text in enumerate(texts)
            if (dropped := self.lexicon.dropped(text, found[index]))
        }
        for index, text in zip(again, self._write([*again.values()], width, alpha), strict=True):
            found[index] = text
        lines = [""] * len(sentences)
        for (n, _), text in zip(parts, found, strict=True):
            lines[n] += f" {text}" if lines[n] and not _NEEDS_NO_SPACE.search(lines[n]) else text
        return lines

    def unknown(self, sentence: str) -> list[str]:
        return self.lexicon.read(sentence).unknown

    def _cut(self, line: str) -> list[str]:
        """A line far longer than those trained on goes a sentence at a time."""
        long = len(line) > min(max(2 * self.longest_source, 100), MOST_CHARACTERS)
        sentences = _SENTENCE_BREAK.split(line) if long else [line]
        return [part for sentence in sentences for part in _PART.findall(sentence) if plain(part)]

    def _encode(self, words: list[str]) -> list[int]:
        """A word that is partly unreadable is wholly so: its other pieces would only mislead."""
        spelt = (self.source.encode(_split_words(self.subwords, [word]))[:-1] for word in words)
        return [index for ids in spelt for index in ([UNK] if UNK in ids else ids)] + [EOS]

    def _write(self, readings: list[Reading], width: int, alpha: float) -> list[str]:
        learnt = [mark for mark in PLACEHOLDERS if mark in self.target.ids]
        ids = ([side.ids[mark] for mark in learnt] for side in (self.source, self.target))
        sources = [self._encode(r.words) for r in readings]
        written = search(Constrained(self.model, *ids), sources, width, alpha, self.stretch)
        texts = (_flip("".join(self.target.decode(ids)), self.capitalised) for ids in written)
        return [fill(text, reading.names) for text, reading in zip(texts, readings, strict=True)]


def new_subword_translator(
    pairs: Sequence[Pair], design: Design | TransformerDesign, merges: int, seed: int
) -> tuple[SubwordTranslator, list[Example]]:
    """Untrained, and what to train it on."""
    lexicon = learn_lexicon(pairs)
    firsts = [first[0] for _, target in pairs if (first := _FIRST_LETTER.search(target))]
    capitalised = sum(map(str.isupper, firsts)) > sum(map(str.islower, firsts))
    read = [
        (lexicon.spell(words), _flip(f" {target}", capitalised))
        for words, target in [(WORD.findall(s), t) for s, t in pairs]
        + pairs_with_placeholders(pairs)
    ]
    sides = (([f" {word}" for word in s], words_with_spaces(t)) for s, t in read[: len(pairs)])
    subwords = learn_subword_model((word for s, t in sides for word in s + t), merges)
    tokens = [(_split_words(subwords, s), _split(subwords, t)) for s, t in read]
    source, target = (build_vocabulary(side) for side in zip(*tokens, strict=True))
    examples = [(source.encode(s), target.encode(t)) for s, t in tokens]
    translator = SubwordTranslator(
        new_model(design, source, target, examples, seed),
        source,
        target,
        subwords,
        lexicon,
        capitalised,
        longest_source=max(len(sentence) for sentence, _ in pairs),
        stretch=max(2, *(math.ceil((len(t) - SPARE_TOKENS) / len(s)) for s, t in examples)),
    )
    return translator, examples


def _flip(text: str, capitalised: bool) -> str:
    """Swaps the first letter's case, so that "You" and "you" are one token. It undoes itself."""

    def swap(first: regex.Match[str]) -> str:
        other = first[0].swapcase()
        return other if len(other) == 1 and other.swapcase() == first[0] else first[0]  # not İ or ß

    return _FIRST_LETTER.sub(swap, text) if capitalised else text


def _split_words(subwords: SubwordModel, words: list[str]) -> list[str]:
    """A source is read word by word, whatever its spaces."""
    return _split(subwords, "".join(w if w in PLACEHOLDERS else f" {w}" for w in words))


def _split(subwords: SubwordModel, text: str) -> list[str]:
    parts = PLACEHOLDER.split(text)
    return [t for part in parts for t in ([part] if part in PLACEHOLDERS else subwords.split(part))]
