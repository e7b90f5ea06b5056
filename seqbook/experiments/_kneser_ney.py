"""Counts of n-grams, with interpolated Kneser-Ney smoothing (Chen and Goodman, 1998)."""

from collections import Counter

import torch
from torch import Tensor

Gram = tuple[int, ...]


class KneserNey:
    def __init__(self, text: Tensor, size: int, order: int = 5, discount: float = 0.9) -> None:
        """`text` `[N]` has `size` different words at most."""
        self._size, self._order, self._discount = size, order, discount
        self._counts: Counter[Gram] = Counter()
        # By context: the sum of its counts, and how many different words have followed it.
        self._totals: Counter[Gram] = Counter()
        self._followers: Counter[Gram] = Counter()
        for gram in self._grams(text):
            self._count(gram)

    def read(self, text: Tensor) -> Tensor:
        """The probability `[N]` of each word of `text` `[N + 1]` after the first."""
        return torch.tensor([self.probability(gram) for gram in self._grams(text)])

    def probability(self, gram: Gram) -> float:
        """Of its last word, after the others."""
        p = 1 / self._size
        for start in reversed(range(len(gram))):
            if total := self._totals[context := gram[start:-1]]:
                kept = max(self._counts[gram[start:]] - self._discount, 0)
                p = (kept + self._discount * self._followers[context] * p) / total
        return p

    def _grams(self, text: Tensor) -> list[Gram]:
        words = text.tolist()
        return [tuple(words[max(end - self._order, 0) : end]) for end in range(2, len(words) + 1)]

    def _count(self, gram: Gram) -> None:
        """A shorter n-gram counts the different words before it, and not how often it stands."""
        for start in range(len(gram)):
            self._counts[gram[start:]] += 1
            self._totals[gram[start:-1]] += 1
            if self._counts[gram[start:]] > 1:
                return
            self._followers[gram[start:-1]] += 1
