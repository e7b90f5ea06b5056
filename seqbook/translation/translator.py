"""A model with its two vocabularies: sentences in, sentences out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from seqbook.seq2seq.batches import Example, pad, shift_right
from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.search import beam_search, greedy
from seqbook.seq2seq.subwords import Subwords, learn_subwords
from seqbook.seq2seq.training import History, Recipe, count_targets, train
from seqbook.seq2seq.vocabulary import EOS, Vocabulary, build_vocabulary
from seqbook.transformer.model import Transformer, TransformerDesign
from seqbook.translation.search_limits import SPARE_TOKENS
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.text import detokenise, tokenise

MOST_TOKENS = 60  # longer pairs are not trained on, and longer input is cut into pieces
MOST_WORDS = 30_000  # in each vocabulary
_MOST_IDS = 200
_SENTENCE_ENDS = set(".!?;。।؟")
_BATCH_SIZE = 64


@dataclass(frozen=True)
class Translator:
    model: Any  # an `EncoderDecoder`, a `Transformer`, or another model with their methods
    source: Vocabulary
    target: Vocabulary

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        ids = [(self.source.encode(s), self.target.encode(t)) for s, t in short_pairs(pairs)]
        # One pair that falls into very many subwords would set the memory for its whole batch.
        return [(source[:_MOST_IDS], target[:_MOST_IDS]) for source, target in ids]

    def translate(self, sentences: Sequence[str], width: int = 1, alpha: float = 1.0) -> list[str]:
        """Lower-case translations: greedy, or by a beam search of that `width`."""
        pieces = [
            (number, self.source.encode(piece))
            for number, sentence in enumerate(sentences)
            for piece in cut_into_pieces(tokenise(sentence))
        ]
        found = search(self.model, [ids for _, ids in pieces], width, alpha)
        tokens: list[list[str]] = [[] for _ in sentences]
        for (number, _), ids in zip(pieces, found, strict=True):
            tokens[number] += self.target.decode(ids)
        return [detokenise(sentence) for sentence in tokens]

    @torch.no_grad()
    def align(self, sentence: str) -> tuple[list[str], list[str], Tensor]:
        """The source tokens, their greedy translation, and the attention weights [T, S]."""
        tokens = tokenise(sentence)
        source = self.source.encode(tokens)
        target = [*search(self.model, [source], 1, 1.0)[0], EOS]
        state = self.model.encode(pad([source]))
        weights = self.model.decode(shift_right(pad([target])), state)[1].weights
        if weights is None:
            raise ValueError("This model has no attention, so there is no alignment to show.")
        read = self.source.split(tokens) if isinstance(self.source, Subwords) else tokens
        written = [self.target.tokens[index] for index in target]
        return [*read, "<eos>"], written, weights[0]


def search(model: Any, sources: list[list[int]], width: int, alpha: float) -> list[list[int]]:
    """Batches hold one length, so a translation does not depend on its neighbours."""
    device = next(model.eval().parameters()).device
    found: dict[int, list[int]] = {}
    for length in {len(ids) for ids in sources}:
        alike = [index for index, ids in enumerate(sources) if len(ids) == length]
        limit = 2 * length + SPARE_TOKENS
        for start in range(0, len(alike), _BATCH_SIZE):
            rows = alike[start : start + _BATCH_SIZE]
            source = pad([sources[row] for row in rows]).to(device)
            if width == 1:
                written = greedy(model, source, limit)
            else:
                written = beam_search(model, source, limit, width, alpha)
            found.update(zip(rows, written, strict=True))
    return [found[index] for index in range(len(sources))]


def short_pairs(pairs: Sequence[Pair]) -> list[tuple[list[str], list[str]]]:
    """The tokens of the pairs that are short enough to train on."""
    cut = [(tokenise(source), tokenise(target)) for source, target in pairs]
    return [pair for pair in cut if max(map(len, pair)) <= MOST_TOKENS]


def cut_into_pieces(tokens: list[str]) -> list[list[str]]:
    """Leaves a sentence whole, and cuts a longer text at its full stops if it has any."""
    if len(tokens) <= MOST_TOKENS:
        return [tokens] if tokens else []
    pieces: list[list[str]] = [[]]
    for token in tokens:
        pieces[-1].append(token)
        if token in _SENTENCE_ENDS or len(pieces[-1]) == MOST_TOKENS:
            pieces.append([])
    return [piece for piece in pieces if piece]


def build_model(
    design: Design | TransformerDesign, source: Vocabulary, target: Vocabulary
) -> EncoderDecoder | Transformer:
    if isinstance(design, TransformerDesign):
        return Transformer(design, len(source), len(target))
    return EncoderDecoder(design, len(source), len(target))


def new_model(
    design: Design | TransformerDesign,
    source: Vocabulary,
    target: Vocabulary,
    examples: Sequence[Example],
    seed: int,
) -> EncoderDecoder | Transformer:
    torch.manual_seed(seed)
    model = build_model(design, source, target)
    counts = 1 + count_targets(examples, len(target))
    with torch.no_grad():  # as in chapter 5, start from how common each word is
        model.output.bias.copy_((counts / counts.sum()).log())
    return model


def new_translator(
    pairs: Sequence[Pair],
    design: Design | TransformerDesign,
    min_count: int = 1,
    seed: int = 0,
    merges: int = 0,
) -> Translator:
    """Untrained, with the vocabularies of `pairs`, which must be the training pairs.

    They hold whole words, or with `merges` that many subwords and every character.
    """
    sources, targets = zip(*short_pairs(pairs), strict=True)
    source, target = (
        learn_subwords(side, merges) if merges else build_vocabulary(side, min_count, MOST_WORDS)
        for side in (sources, targets)
    )
    model = new_model(design, source, target, [([], target.encode(t)) for t in targets], seed)
    return Translator(model, source, target)


def train_translator(
    splits: Splits, design: Design, recipe: Recipe, min_count: int = 1, seed: int = 0
) -> tuple[Translator, History]:
    translator = new_translator(splits.training, design, min_count, seed)
    training, validation = map(translator.examples, (splits.training, splits.validation))
    return translator, train(translator.model, training, recipe, validation, seed)
