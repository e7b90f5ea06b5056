"""The translator of `seqbook translate`: it writes text exactly as its training pairs had it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from seqbook.seq2seq.batches import Example
from seqbook.seq2seq.model import Design
from seqbook.seq2seq.vocabulary import build_vocabulary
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
from seqbook.translation.subwords import WORD, SubwordModel, learn_subword_model
from seqbook.translation.translator import SPARE_TOKENS, Translator, new_model, search

_SENTENCE_BREAK = regex.compile(r"""(?<=\p{Sentence_Terminal}["'”’»)]?)\s+|(?<=[。！？])(?=\w)""")
_PART = regex.compile(rf"(?s)\S.{{0,{MOST_CHARACTERS - 1}}}(?!\S)|\S{{1,{MOST_CHARACTERS}}}")
_NEEDS_NO_SPACE = regex.compile(r"[\p{Han}。！？」]$")


@dataclass(frozen=True)
class SubwordTranslator(Translator):
    subwords: SubwordModel
    lexicon: Lexicon
    longest_source: int  # of those trained on, in characters
    stretch: int  # how many tokens may be written for each one read

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        tokens = [_tokens(self.subwords, pair) for pair in pairs]
        return [(self.source.encode(s), self.target.encode(t)) for s, t in tokens]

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
        return [part for sentence in sentences for part in _PART.findall(sentence)]

    def _write(self, readings: list[Reading], width: int, alpha: float) -> list[str]:
        learnt = [mark for mark in PLACEHOLDERS if mark in self.target.ids]
        ids = ([side.ids[mark] for mark in learnt] for side in (self.source, self.target))
        sources = [self.source.encode(_split_words(self.subwords, r.words)) for r in readings]
        written = search(Constrained(self.model, *ids), sources, width, alpha, self.stretch)
        texts = ("".join(self.target.decode(ids)) for ids in written)
        return [fill(text, reading.names) for text, reading in zip(texts, readings, strict=True)]


def new_subword_translator(
    pairs: Sequence[Pair], design: Design | TransformerDesign, merges: int, seed: int
) -> tuple[SubwordTranslator, list[Example]]:
    """Untrained, and what to train it on."""
    read = ((" ".join(WORD.findall(source)), target) for source, target in pairs)
    subwords = learn_subword_model((text for pair in read for text in pair), merges)
    tokens = [_tokens(subwords, pair) for pair in (*pairs, *pairs_with_placeholders(pairs))]
    source, target = (build_vocabulary(side) for side in zip(*tokens, strict=True))
    examples = [(source.encode(s), target.encode(t)) for s, t in tokens]
    translator = SubwordTranslator(
        new_model(design, source, target, examples, seed),
        source,
        target,
        subwords,
        learn_lexicon(pairs),
        longest_source=max(len(sentence) for sentence, _ in pairs),
        stretch=max(2, *(math.ceil((len(t) - SPARE_TOKENS) / len(s)) for s, t in examples)),
    )
    return translator, examples


def _tokens(subwords: SubwordModel, pair: Pair) -> tuple[list[str], list[str]]:
    """The source is read word by word, whatever its spaces. The target keeps them."""
    source, target = PLACEHOLDER.split(pair[0]), PLACEHOLDER.split(f" {pair[1]}")
    words = [w for part in source for w in ([part] if part in PLACEHOLDERS else WORD.findall(part))]
    return _split_words(subwords, words), _split(subwords, target)


def _split_words(subwords: SubwordModel, words: list[str]) -> list[str]:
    parts = PLACEHOLDER.split("".join(w if w in PLACEHOLDERS else f" {w}" for w in words))
    return _split(subwords, parts)


def _split(subwords: SubwordModel, parts: list[str]) -> list[str]:
    return [t for part in parts for t in ([part] if part in PLACEHOLDERS else subwords.split(part))]
