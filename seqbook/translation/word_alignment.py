"""Finds where a source word stands in its translation, from the pairs in which both occur."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import regex

from seqbook.translation.splits import Pair
from seqbook.translation.subwords import WORD
from seqbook.translation.text import UNSPACED

_LEAST_DICE = 0.5
_NEARLY_ALL = 0.9
_UNSPACED_LETTER = regex.compile(rf"(?!\p{{P}}){UNSPACED}")
_PUNCTUATION = regex.compile(r"\p{P}")


class WordAligner:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = len(pairs)
        # The numbers of the pairs that have each word, or each two neighbours in a target.
        self._sources: defaultdict[str, set[int]] = defaultdict(set)
        self._targets: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, (source, target) in enumerate(pairs):
            for word in WORD.findall(source):
                self._sources[word].add(number)
            words = ["", *WORD.findall(target), ""]
            for gram in (*zip(words), *pairwise(words)):
                self._targets[gram].add(number)

    def count(self, word: str) -> int:
        return len(self._sources[word])

    def find(self, word: str, target: list[str]) -> range | None:
        """The positions of the translation of `word` among the words of `target`."""
        ours = self._sources[word]
        if _PUNCTUATION.fullmatch(word) or not 1 < len(ours) < _NEARLY_ALL * self._pairs:
            return None
        spans = [(i, i + 1) for i, found in enumerate(target) if not _PUNCTUATION.fullmatch(found)]
        spans += [(i, i + 2) for i in range(len(target) - 1) if _unspaced(*target[i : i + 2])]

        def dice(span: tuple[int, int]) -> float:
            theirs = self._targets[tuple(target[slice(*span)])]
            return 2 * len(ours & theirs) / (len(ours) + len(theirs))

        if not spans or dice(best := max(spans, key=dice)) < _LEAST_DICE:
            return None
        (start, end), padded = best, [*target, ""]  # index -1 finds the boundary too
        while self._goes_on(ours, padded, start, -1):
            start -= 1
        while self._goes_on(ours, padded, end - 1, 1):
            end += 1
        return range(start, end)

    def _goes_on(self, ours: set[int], words: list[str], edge: int, step: int) -> bool:
        """Without spaces, a word takes in a neighbour that comes with it, but not with all."""
        neighbour = words[edge + step]
        if not _unspaced(words[edge], neighbour):
            return False
        linked = self._targets[(words[edge], neighbour)[::step]]
        # A character that stands here twice may be part of the word once, and of a fixed phrase.
        twice = words.count(neighbour) > 1
        fixed = self._targets[
            (neighbour, words[edge + 2 * step])[::step] if twice else (neighbour,)
        ]
        together = len(ours & linked) >= _NEARLY_ALL * len(ours)
        return together and len(fixed) < _NEARLY_ALL * self._pairs


def _unspaced(*words: str) -> bool:
    return all(map(_UNSPACED_LETTER.match, words))
