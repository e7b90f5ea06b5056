"""Chapter 12's BLEU, from counts that add up over sentences. It equals sacreBLEU's, lower-cased."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from torch import Tensor

TOKENISER = Tokenizer13a()


def words(sentence: str) -> list[str]:
    return TOKENISER(sentence.lower().rstrip()).split()


def ngrams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))


def clipped_matches(
    hypothesis: list[str],
    references: list[list[str]],
    n: int,
) -> tuple[int, int]:
    """How many of the hypothesis's n-grams match, and how many it has."""
    found = ngrams(hypothesis, n)
    allowed: Counter[tuple[str, ...]] = Counter()
    for reference in references:
        allowed |= ngrams(reference, n)  # | keeps the larger of two counts
    return (found & allowed).total(), found.total()  # & keeps the smaller


def brevity_penalty(c: int, r: int) -> float:
    return min(1.0, math.exp(1 - r / c)) if c else 0.0


def bleu_counts(hypothesis: str, references: Sequence[str]) -> Tensor:
    """[5, 2]: the lengths (c, r), then (matches, n-grams) for n = 1 to 4."""
    if isinstance(references, str):  # each of its characters would count as a reference
        raise TypeError("Give a list of references, even if there is only one.")
    ours, theirs = words(hypothesis), [words(text) for text in references]
    c = len(ours)
    r = min(sorted(map(len, theirs)), key=lambda length: abs(length - c))
    orders = [clipped_matches(ours, theirs, n) for n in (1, 2, 3, 4)]
    return torch.tensor([(c, r), *orders])


def bleu(counts: Tensor, smooth: bool = True, effective: bool = False) -> float:
    """From 0 to 100. `effective` leaves out the orders that have no n-grams."""
    (c, r), *orders = counts.tolist()
    if not any(matches for matches, _ in orders):
        return 0.0
    precisions, credit = [], 1.0
    for matches, total in orders:
        if smooth and not matches:
            credit /= 2
            matches = credit
        if total or not effective:
            precisions.append(matches / total if total else 0.0)
    mean = math.prod(precisions) ** (1 / len(precisions))
    return 100 * brevity_penalty(c, r) * mean


def sentence_bleu(text: str, references: Sequence[str], smooth: bool = True) -> float:
    return bleu(bleu_counts(text, references), smooth, effective=True)


def corpus_bleu(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],  # for each hypothesis, its references
    smooth: bool = True,
) -> float:
    pairs = zip(hypotheses, references, strict=True)
    counts = torch.stack([bleu_counts(*pair) for pair in pairs])  # [N, 5, 2]
    return bleu(counts.sum(dim=0), smooth)
