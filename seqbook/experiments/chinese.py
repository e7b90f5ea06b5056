"""Chapter 11's Chinese to English translator, on all of Tatoeba's pairs (about 20 minutes).

Six small models are trained from different seeds, one on each core at a time, and translate
together. Each also has vectors for common pairs of characters.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace

import torch

from seqbook.cores import usable_cores
from seqbook.experiments import Outcome
from seqbook.seq2seq.bigrams import BigramEmbedding
from seqbook.seq2seq.ensemble import Ensemble
from seqbook.seq2seq.training import History, train
from seqbook.translation.corpora import chinese_splits
from seqbook.translation.recipes import BEAM_WIDTH, FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.scores import evaluate, score
from seqbook.translation.splits import Splits
from seqbook.translation.text import normalise
from seqbook.translation.translator import Translator, new_translator

MEMBERS = 6
DESIGN = replace(FRENCH_DESIGN, encoder_layers=2, dropout=0.15)
RECIPE = replace(FRENCH_RECIPE, epochs=7, batch_size=256, decay=0.1, rivals=600)
MIN_COUNT, BIGRAM_MIN_COUNT, BIGRAM_DROPOUT = 2, 3, 0.5
SAMPLES = 16


def run(seed: int) -> Outcome:
    started, splits = time.perf_counter(), chinese_splits()
    # The models write only straight apostrophes, and five held-out references have a curly one.
    splits = Splits(splits.training, *([(zh, normalise(en)) for zh, en in s] for s in splits[1:]))
    processes = min(usable_cores(), MEMBERS)
    seeds = range(MEMBERS * seed, MEMBERS * (seed + 1))
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        members, histories = zip(*pool.map(_member, [splits] * MEMBERS, seeds), strict=True)

    def first(count: int) -> Translator:
        return replace(members[0], model=Ensemble(member.model for member in members[:count]))

    sources, references = zip(*splits.test, strict=True)
    translations = first(MEMBERS).translate(sources, BEAM_WIDTH)
    test, minutes = score(translations, references), (time.perf_counter() - started) / 60
    by_members = {
        n: evaluate(first(n), splits.validation, BEAM_WIDTH).bleu for n in (1, 2, MEMBERS)
    }
    metrics = {"bleu": test.bleu, "validation_bleu": by_members[MEMBERS], "minutes": minutes}
    metrics["greedy_bleu"] = evaluate(first(MEMBERS), splits.test).bleu
    metrics["one_member_bleu"] = evaluate(members[0], splits.test, BEAM_WIDTH).bleu
    return Outcome(
        {key: round(value, 2) for key, value in metrics.items()},
        settings={
            "pairs": {name: len(pairs) for name, pairs in splits._asdict().items()},
            "members": MEMBERS,
            "processes": processes,
            "design": asdict(DESIGN),
            "recipe": asdict(RECIPE),
            "min_count": MIN_COUNT,
            "bigrams": {"min_count": BIGRAM_MIN_COUNT, "dropout": BIGRAM_DROPOUT},
            "parameters": sum(p.numel() for p in members[0].model.parameters()),  # of one member
            "beam_width": BEAM_WIDTH,
            "alpha": 1.0,
            "signature": test.signature,
        },
        targets={"bleu is 30 or more": test.bleu >= 30, "in 30 minutes": minutes <= 30},
        details={
            # The curves and alignments are the first member's.
            "training_loss": [round(loss, 4) for loss in histories[0].training],
            "validation_loss": [round(loss, 4) for loss in histories[0].validation],
            "validation_bleu_by_members": {n: round(bleu, 2) for n, bleu in by_members.items()},
            # The start of the test split, whose order is random. Sentences: tatoeba.org, CC BY.
            "samples": [
                {"source": source, "reference": reference, "translation": translation}
                | _alignment(members[0], source)
                for source, reference, translation in zip(
                    sources[:SAMPLES], references, translations, strict=False
                )
            ],
        },
    )


def _member(splits: Splits, seed: int) -> tuple[Translator, History]:
    torch.set_num_threads(1)  # a second thread does little for a model this small
    translator = new_translator(splits.training, DESIGN, MIN_COUNT, seed)
    model, examples = translator.model, translator.examples(splits.training)
    model.source_embedding = BigramEmbedding(
        model.source_embedding, [source for source, _ in examples], BIGRAM_MIN_COUNT, BIGRAM_DROPOUT
    )
    history = train(model, examples, RECIPE, translator.examples(splits.validation), seed)
    model.zero_grad()
    return translator, history


def _alignment(translator: Translator, sentence: str) -> dict[str, str | list[str]]:
    """Each row of weights is one line of text, to keep the record short."""
    source, greedy, weights = translator.align(sentence)
    rows = [" ".join(f"{weight:.2f}" for weight in row) for row in weights.tolist()]
    return {"source_tokens": " ".join(source), "greedy_tokens": " ".join(greedy), "weights": rows}
