"""A Transformer and an RNN train for the same time, each on a core, and then translate together.

Models of two kinds make different errors, so their ensemble gains more than one of a single kind.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import torch

from seqbook.cores import usable_cores
from seqbook.seq2seq.bigrams import BigramEmbedding
from seqbook.seq2seq.ensemble import Ensemble
from seqbook.seq2seq.losses import mean_loss
from seqbook.seq2seq.model import Design
from seqbook.seq2seq.timed import train_for
from seqbook.seq2seq.training import Recipe, Trainer, has_fast_bfloat16
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.scores import evaluate, score
from seqbook.translation.search_limits import BEAM_WIDTH
from seqbook.translation.splits import Splits
from seqbook.translation.translator import Translator, new_translator

STOPS = 8  # the points of each learning curve
ALPHAS = (0.6, 1.0, 1.5)  # the ensemble's length normalisation is chosen from these


@dataclass(frozen=True)
class Plan:
    transformer: TransformerDesign
    recurrent: Design
    recipe: Recipe  # the clock overrules its epochs
    seconds: float  # of processor time, for each model
    merges: int = 0  # 0 for whole words
    min_count: int = 1
    bigrams: tuple[int, float] | None = None  # the source pairs' least count, and their dropout


class Member(NamedTuple):
    translator: Translator
    metrics: dict[str, float]
    curve: list[dict[str, float]]
    translations: list[str]  # of the test sentences
    seconds: float  # with its scoring


class Both(NamedTuple):
    members: dict[str, Member]
    translations: list[str]  # the ensemble's, of the test sentences
    metrics: dict[str, float]  # the ensemble's, and each member's under its name
    settings: dict[str, Any]
    details: dict[str, Any]


def train_both(splits: Splits, plan: Plan, seed: int) -> Both:
    torch.set_num_threads(1)
    started = time.process_time()
    designs: dict[str, Design | TransformerDesign]
    designs = {"transformer": plan.transformer, "recurrent": plan.recurrent}
    with ProcessPoolExecutor(min(usable_cores(), 2), multiprocessing.get_context("spawn")) as pool:
        jobs = {name: pool.submit(_train, splits, designs[name], plan, seed) for name in designs}
        members = {name: job.result() for name, job in jobs.items()}
    models = Ensemble(member.translator.model for member in members.values())
    ensemble = replace(members["transformer"].translator, model=models)
    by_alpha = {a: evaluate(ensemble, splits.validation, BEAM_WIDTH, a).bleu for a in ALPHAS}
    alpha = max(by_alpha, key=by_alpha.__getitem__)
    sources, references = zip(*splits.test, strict=True)
    translations = ensemble.translate(sources, BEAM_WIDTH, alpha)
    test = score(translations, references)
    metrics = {"bleu": test.bleu, "validation_bleu": by_alpha[alpha]}
    metrics["greedy_bleu"] = evaluate(ensemble, splits.test).bleu
    for name, member in members.items():
        metrics |= {f"{name}_{key}": value for key, value in member.metrics.items()}
    # What two free cores take: the slower member's processor time, and this process's.
    slower = max(member.seconds for member in members.values())
    metrics["minutes"] = (slower + time.process_time() - started) / 60
    sizes = {name: len(pairs) for name, pairs in splits._asdict().items()}
    settings: dict[str, Any] = {"pairs": sizes, **asdict(plan), "bfloat16": has_fast_bfloat16()}
    del settings["recipe"]["epochs"]
    return Both(
        members,
        translations,
        {key: round(value, 2) for key, value in metrics.items()},
        settings | {"beam_width": BEAM_WIDTH, "alpha": alpha, "signature": test.signature},
        details={
            "curves": {name: member.curve for name, member in members.items()},
            "validation_bleu_by_alpha": {a: round(bleu, 2) for a, bleu in by_alpha.items()},
        },
    )


def _train(splits: Splits, design: Design | TransformerDesign, plan: Plan, seed: int) -> Member:
    torch.set_num_threads(1)  # a second thread does little for matrices this small
    started = time.process_time()
    translator = new_translator(splits.training, design, plan.min_count, seed, plan.merges)
    model, examples = translator.model, translator.examples(splits.training)
    if plan.bigrams:
        read = [source for source, _ in examples]
        model.source_embedding = BigramEmbedding(model.source_embedding, read, *plan.bigrams)
    trainer = Trainer(model, examples, plan.recipe, seed, bfloat16=has_fast_bfloat16())
    validation = translator.examples(splits.validation)
    curve = [
        {
            "minutes": round(used / 60, 2),
            "epochs": round(trainer.step / trainer.steps_per_epoch, 2),
            "validation_loss": round(mean_loss(model, validation), 4),
            "validation_bleu": round(evaluate(translator, splits.validation).bleu, 2),
        }
        for used in train_for(trainer, plan.seconds, STOPS)
    ]
    model.cpu().zero_grad()
    sources, references = zip(*splits.test, strict=True)
    translations = translator.translate(sources, BEAM_WIDTH)
    metrics = {
        "bleu": score(translations, references).bleu,
        "validation_bleu": evaluate(translator, splits.validation, BEAM_WIDTH).bleu,
        "greedy_bleu": evaluate(translator, splits.test).bleu,
        "epochs": curve[-1]["epochs"],
        "cpu_seconds": round(60 * curve[-1]["minutes"]),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }
    return Member(translator, metrics, curve, translations, time.process_time() - started)
