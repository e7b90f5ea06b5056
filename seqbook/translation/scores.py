"""The BLEU that the book reports: sacreBLEU's, with the signature that lets others repeat it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import regex
from sacrebleu.metrics import BLEU

from seqbook.translation.splits import Pair

# Japanese and Korean come before Chinese, whose characters they use too.
_SCRIPTS = {
    "ja-mecab": r"[\p{Hiragana}\p{Katakana}]",
    "ko-mecab": r"\p{Hangul}",
    "zh": r"\p{Han}",
    "char": r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]",
}
WITHOUT_MECAB = {"ja-mecab": "char", "ko-mecab": "13a"}


class Translates(Protocol):
    def translate(self, sentences: Sequence[str], width: int, alpha: float) -> list[str]: ...


class Score(NamedTuple):
    bleu: float  # from 0 to 100
    signature: str

    def __str__(self) -> str:
        return f"BLEU {self.bleu:.1f} ({self.signature})"


def score(translations: Sequence[str], references: Sequence[str], lowercase: bool = True) -> Score:
    """With one reference each, and the usual tokeniser for the references' language."""
    tokeniser = usual_tokeniser(references)
    try:
        metric = BLEU(lowercase=lowercase, tokenize=tokeniser, force=True)
    except RuntimeError:  # MeCab is an extra of sacreBLEU's
        metric = BLEU(lowercase=lowercase, tokenize=WITHOUT_MECAB[tokeniser], force=True)
    bleu = metric.corpus_score(translations, [references]).score
    return Score(bleu, str(metric.get_signature()))


def usual_tokeniser(references: Sequence[str]) -> str:
    for tokeniser, script in _SCRIPTS.items():
        if sum(bool(regex.search(script, text)) for text in references) > len(references) / 2:
            return tokeniser
    return "13a"


def evaluate(
    translator: Translates, pairs: Sequence[Pair], width: int = 1, alpha: float = 1.0
) -> Score:
    translations = translator.translate([source for source, _ in pairs], width, alpha)
    return score(translations, [target for _, target in pairs])
