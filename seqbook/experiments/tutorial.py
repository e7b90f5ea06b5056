"""Chapter 11's French translator beside the recipe of PyTorch's tutorial (about 30 minutes).

Both train on the same pairs. Each one's time is processor time on one thread, from the raw pairs
to its test translations. The baseline decodes greedily, so `greedy_bleu` is the score to set beside
it. `speedup` counts all of its 80 epochs, although the last 60 add little validation BLEU.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from tqdm import tqdm

from seqbook.experiments import Outcome
from seqbook.seq2seq.vocabulary import build_vocabulary
from seqbook.translation import tutorial_model
from seqbook.translation.corpora import tutorial_splits
from seqbook.translation.recipes import FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.scores import evaluate, score
from seqbook.translation.search_limits import BEAM_WIDTH
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.translator import train_translator


def run(seed: int) -> Outcome:
    torch.set_num_threads(1)
    splits = tutorial_splits()
    ours, baseline = _ours(splits, seed), _baseline(splits, seed)
    shown = ("bleu", "training_bleu", "seconds")
    metrics = {key: ours[key] for key in (*shown, "greedy_bleu")}
    metrics |= {f"baseline_{key}": baseline[key] for key in shown}
    metrics["speedup"] = baseline["seconds"] / ours["seconds"]
    return Outcome(
        {key: round(value, 2) for key, value in metrics.items()},
        settings={
            "pairs": {name: len(pairs) for name, pairs in splits._asdict().items()},
            "design": asdict(FRENCH_DESIGN),
            "recipe": asdict(FRENCH_RECIPE),
            "beam_width": BEAM_WIDTH,
            "baseline": "GRU 128, additive attention, Adam 0.001, batches of 32, 80 epochs, greedy",
            "signature": ours.pop("signature"),
        },
        targets={
            "with a beam, bleu is 10 above the baseline's greedy one": ours["bleu"]
            >= baseline["bleu"] + 10,
            "the run is 10 times shorter than the baseline's 80 epochs": metrics["speedup"] >= 10,
        },
        details={"ours": ours, "baseline": baseline},
    )


def _ours(splits: Splits, seed: int) -> dict[str, Any]:
    started = time.process_time()
    translator, history = train_translator(splits, FRENCH_DESIGN, FRENCH_RECIPE, seed=seed)
    test = evaluate(translator, splits.test, BEAM_WIDTH)
    seconds = time.process_time() - started
    return {
        "bleu": test.bleu,
        "signature": test.signature,
        "seconds": seconds,
        "greedy_bleu": evaluate(translator, splits.test).bleu,
        "training_bleu": evaluate(translator, _seen(splits), BEAM_WIDTH).bleu,
        "training_loss": [round(loss, 4) for loss in history.training],
        "validation_loss": [round(loss, 4) for loss in history.validation],
    }


def _baseline(splits: Splits, seed: int) -> dict[str, Any]:
    started = time.process_time()
    sentences = [(french.split(), english.split()) for french, english in splits.training]
    source, target = (build_vocabulary(side) for side in zip(*sentences, strict=True))
    examples = [(source.encode(french), target.encode(english)) for french, english in sentences]
    torch.manual_seed(seed)
    model = tutorial_model.TutorialModel(len(source), len(target))

    def bleu(pairs: Sequence[Pair]) -> float:
        found = tutorial_model.translate_ids(model, [source.encode(f.split()) for f, _ in pairs])
        return score([" ".join(target.decode(ids)) for ids in found], [e for _, e in pairs]).bleu

    curve = []
    epochs = tutorial_model.train_tutorial(model, examples)
    for loss in tqdm(epochs, "The tutorial's recipe", tutorial_model.EPOCHS, leave=False):
        paused = time.process_time()
        point = {"seconds": paused - started, "loss": loss, "bleu": bleu(splits.validation)}
        curve.append({name: round(value, 3) for name, value in point.items()})
        started += time.process_time() - paused  # the curve is ours, so it costs them no time
    test = bleu(splits.test)
    seconds = time.process_time() - started
    return {
        "bleu": test,
        "seconds": seconds,
        "training_bleu": bleu(_seen(splits)),
        "validation_by_epoch": curve,
    }


def _seen(splits: Splits) -> list[Pair]:
    return splits.training[: len(splits.test)]
