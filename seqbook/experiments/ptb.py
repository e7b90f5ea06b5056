"""An LSTM on Penn Treebank, static and adapting to the text (under an hour on one core).

Training uses a sampled softmax. Every perplexity uses the exact one, over all 10,000 words.
`test_perplexity` is static: the model learns nothing from the test text. `adapted_test_perplexity`
is with dynamic evaluation and a neural cache, and mixed with the training text's 5-gram counts.
It compares only with other adapted figures.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from statistics import fmean, median
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook.data import ptb
from seqbook.experiments import Outcome
from seqbook.experiments._kneser_ney import KneserNey
from seqbook.lm.adaptation import (
    Cache,
    Dynamic,
    Predictions,
    predict_dynamic,
    predict_static,
    with_cache,
)
from seqbook.lm.batches import Batch, windows
from seqbook.lm.evaluation import perplexity
from seqbook.lm.generation import generate
from seqbook.lm.optimisers import two_speed_adamw
from seqbook.lm.sampled_softmax import inclusion_probabilities, sampled_cross_entropy, sampled_loss
from seqbook.lm.samplers import greedy, sample
from seqbook.lm.stacked import Design, StackedLM
from seqbook.lm.training import History, train

DESIGN = Design(
    size=352, dropout=0.4, variational=True, weight_drop=0.25, embedding_dropout=0.05, tied=True
)
BATCH_SIZE, STEPS, CANDIDATES = 32, 32, 1000
TRAINING: dict[str, Any] = {"epochs": 19, "rate": 2e-2, "decay": 0.05, "clip": 0.25}
# The values to try, on the first words of the validation text.
TEMPERATURES = {"temperature": (1.0, 1.04, 1.08, 1.12, 1.16)}
DYNAMICS = {"rate": (0.12, 0.2, 0.3), "decay": (0.003,)}
CACHES = {"size": (500, 2000), "sharpness": (5, 9, 14), "share": (0.03, 0.06, 0.1, 0.15)}
MIXTURES = {"share": (0.05, 0.1, 0.15, 0.2)}
TRIAL_WORDS = 10_000
STATIC_TARGET, ADAPTED_TARGET, MINUTES = 76.5, 65, 60
PROMPT = "<eos> the company said"


def run(seed: int) -> Outcome:
    started = time.process_time()
    corpus = ptb.load()
    batches = windows(corpus.training, BATCH_SIZE, STEPS)
    q = inclusion_probabilities(corpus.counts, CANDIDATES)
    torch.manual_seed(seed)
    model = StackedLM(DESIGN, corpus.counts)
    optimiser = two_speed_adamw(model, TRAINING["rate"], TRAINING["decay"])
    history = train(
        model,
        batches,
        windows(corpus.validation, 10, 64),
        make_optimiser=lambda *_: optimiser,
        loss_of=partial(sampled_loss, q=q),
        **TRAINING,
    )
    details = _describe(model, corpus, history, batches, q)
    # AdamW has kept the mean square of each weight's gradient, which dynamic evaluation needs.
    sizes = [optimiser.state[p]["exp_avg_sq"].sqrt().cpu() for p in model.parameters()]
    ngrams = KneserNey(corpus.training, len(corpus.counts))
    chosen, details["trials"] = _choose(model, sizes, ngrams, corpus.validation)
    metrics = _score(model, sizes, ngrams, corpus, chosen)
    metrics["processor_minutes"] = round((time.process_time() - started) / 60, 1)
    settings = asdict(DESIGN) | TRAINING | chosen
    settings |= {"batch_size": BATCH_SIZE, "steps": STEPS, "candidates": CANDIDATES}
    return Outcome(metrics, settings, _targets(metrics), details)


def _choose(
    model: StackedLM, sizes: list[Tensor], ngrams: KneserNey, validation: Tensor
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings for scoring, and all the trials behind them. It never sees the test text."""
    text, chosen, trials = validation[: TRIAL_WORDS + 1], {}, {}

    def search(name: str, grid: dict[str, Any], predict: Callable[..., Predictions]) -> Predictions:
        options = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        tried = [(option, predict(**option)) for option in options]
        trials[name] = [{**o, "perplexity": round(seen.perplexity(), 2)} for o, seen in tried]
        chosen[name], best = min(tried, key=lambda trial: trial[1].perplexity())
        return best

    static = search("static", TEMPERATURES, partial(predict_static, model, text))
    learn = partial(predict_dynamic, model, text, sizes)
    dynamic = search("dynamic", DYNAMICS, lambda **option: learn(Dynamic(**option)))
    search("cache", CACHES, lambda **option: with_cache(static, Cache(**option)))
    both = search("dynamic_cache", CACHES, lambda **option: with_cache(dynamic, Cache(**option)))
    search("ngrams", MIXTURES, partial(_mixed, both, ngrams.read(text)))
    chosen["dynamic"] = asdict(Dynamic(**chosen["dynamic"]))
    return chosen | {"trial_words": TRIAL_WORDS}, trials


def _score(
    model: StackedLM,
    sizes: list[Tensor],
    ngrams: KneserNey,
    corpus: ptb.Corpus,
    chosen: dict[str, Any],
) -> dict[str, float]:
    """Each method reads the test text once, as one stream, starting from the trained weights."""
    temperature = chosen["static"]["temperature"]
    static = predict_static(model, corpus.test, temperature)
    dynamic = predict_dynamic(model, corpus.test, sizes, Dynamic(**chosen["dynamic"]))
    both = with_cache(dynamic, Cache(**chosen["dynamic_cache"]))
    predictions = {
        "test_perplexity": static,
        "adapted_test_perplexity": _mixed(both, ngrams.read(corpus.test), **chosen["ngrams"]),
        "dynamic_cache_test_perplexity": both,
        "cache_test_perplexity": with_cache(static, Cache(**chosen["cache"])),
        "dynamic_test_perplexity": dynamic,
        "untempered_test_perplexity": predict_static(model, corpus.test),
        "validation_perplexity": predict_static(model, corpus.validation, temperature),
    }
    metrics = {name: seen.perplexity() for name, seen in predictions.items()}
    return metrics | {"parameters": sum(p.numel() for p in model.parameters())}


def _mixed(seen: Predictions, p: Tensor, share: float) -> Predictions:
    return replace(seen, p=(1 - share) * seen.p + share * p)


def _targets(metrics: dict[str, float]) -> dict[str, bool]:
    static, adapted = metrics["test_perplexity"], metrics["adapted_test_perplexity"]
    return {
        f"static test perplexity of {STATIC_TARGET} or less": static <= STATIC_TARGET,
        f"{ADAPTED_TARGET} or less, adapted and with n-grams": adapted <= ADAPTED_TARGET,
        # Per thread, so that it means the same on a busy machine and on one with more cores.
        f"in {MINUTES} minutes of processor time a thread": (
            metrics["processor_minutes"] <= MINUTES * torch.get_num_threads()
        ),
    }


def _describe(
    model: StackedLM, corpus: ptb.Corpus, history: History, batches: list[Batch], q: Tensor
) -> dict[str, Any]:
    return {
        "validation": [round(value, 2) for value in history.validation],
        "training_perplexity": round(perplexity(model, batches[:80]), 2),
        "sampled_loss": [
            round(fmean(history.losses[start : start + len(batches)]), 4)
            for start in range(0, len(history.losses), len(batches))
        ],
        "samples": _samples(model, corpus),
        "milliseconds": _profile(StackedLM(DESIGN, corpus.counts), batches[0], q),
    }


def _samples(model: StackedLM, corpus: ptb.Corpus) -> dict[str, list[str]]:
    prompt = corpus.encode(PROMPT)[None]
    written = {
        "greedy": generate(model, prompt, 40, greedy),
        "nucleus 0.9": generate(model, prompt.repeat(3, 1), 40, partial(sample, mass=0.9)),
    }
    return {
        name: [f"{PROMPT} {corpus.decode(row)}" for row in rows] for name, rows in written.items()
    }


def _profile(model: StackedLM, batch: Batch, q: Tensor) -> dict[str, float]:
    """The median processor time of each part of a training step, forward and backward."""
    tokens, targets = batch[0], batch[1].flatten()
    h = model.features(tokens)[0].flatten(0, 1).detach().requires_grad_()
    optimiser = two_speed_adamw(model, TRAINING["rate"], TRAINING["decay"])

    def update() -> None:
        nn.utils.clip_grad_norm_(model.parameters(), TRAINING["clip"])
        optimiser.step()

    parts = {
        "embedding and LSTM": lambda: model.features(tokens)[0].sum().backward(),
        "full softmax": lambda: F.cross_entropy(model.output(h), targets).backward(),
        "sampled softmax": lambda: sampled_cross_entropy(h, targets, model.output, q).backward(),
        "clipping and AdamW": update,
    }
    seconds: dict[str, list[float]] = {name: [] for name in parts}
    for _ in range(15):
        optimiser.zero_grad()
        for name, part in parts.items():
            started = time.process_time()
            part()
            seconds[name].append(time.process_time() - started)
    return {name: round(1000 * median(times), 1) for name, times in seconds.items()}
