"""The inputs on which the answers of assignment 4 are tried, smallest first."""

import math
from functools import cache, partial

import torch
from torch import Tensor

from grader.authoring import Check, Inputs, Loaded, Probe, Random, integers, normal
from seqbook.data import ptb

AUTOGRAD = ["torch.backward", "torch.grad", "torch.*jac*", "torch.vjp", "torch.jvp"]


def sentences(random: Random, layout: list[tuple[int, list[int]]], words: int = 4) -> Inputs:
    """One batch for each (steps, lengths). Padding has the id 0, and later batches are harder."""
    batches = []
    for number, (steps, lengths) in enumerate(layout, start=1):
        real = torch.arange(steps) < torch.tensor(lengths)[:, None]
        targets = (1 + integers(random, words - 1, len(lengths), steps)) * real
        logits = normal(random, len(lengths), steps, words, scale=number**2)
        batches.append((logits, targets, torch.tensor(lengths)))
    return {"batches": batches}


def padded_with_last_id(random: Random) -> Inputs:
    targets = integers(random, 3, 2, 3)
    targets[0, 1], targets[1, 1:] = 0, 3
    return {"batches": [(normal(random, 2, 3, 4), targets, torch.tensor([3, 1]))]}


def text(random: Random, length: int, cut: tuple[int, int, int], counting: bool = True) -> Inputs:
    ids = torch.arange(length) + 10 * int(random.integers(9))
    settings = dict(zip(("batch_size", "steps", "offset"), cut, strict=True))
    return {"text": ids if counting else integers(random, 50, length), **settings}


def gradients(random: Random, scale: float, unused: bool = False, bad: float = 0.0) -> Inputs:
    """With `scale` 1 each tensor is longer than the threshold on its own."""
    first, second = normal(random, 2).abs() + 2, -normal(random, 2, 3).abs() - 3
    if bad:
        second[0, 1] = bad
    grads: list[Tensor | None] = [scale * first, scale * second]
    if unused:
        grads.insert(1, None)
    return {"grads": grads, "max_norm": random.integers(5, 9) * 0.25}


def pair_counts(random: Random, words: int, unseen_context: bool = False) -> Inputs:
    """A triangle of counts, so that rows and columns differ in how many words they have seen."""
    counts = (1 + integers(random, 6, words, words)).triu().float()
    counts[0, 0] += 7
    if unseen_context:
        counts[1], counts[-1, -1] = 0, 1  # and a word that was followed only once
    return {"counts": counts, "d": random.integers(6, 10) / 10}


def large_discount(random: Random) -> Inputs:
    counts = pair_counts(random, words=3)["counts"]
    counts[1, 1] = 1
    q = counts.count_nonzero(dim=0) / counts.count_nonzero()
    return {"counts": counts, "d": random.integers(12, 19) / 10, "truth": q}


def leaky_run(random: Random, batch: int, steps: int, inputs: int, hidden: int) -> Inputs:
    x, alpha = normal(random, batch, steps, inputs), random.integers(2, 5) / 10
    w_x, w_h = normal(random, inputs, hidden, scale=0.5), normal(random, hidden, hidden, scale=0.6)
    b, h, n = normal(random, hidden, scale=0.3), [normal(random, batch, hidden, scale=0.5)], []
    for t in range(steps):
        n.append(torch.tanh(x[:, t] @ w_x + h[-1] @ w_h + b))
        h.append((1 - alpha) * h[-1] + alpha * n[-1])
    run = {"x": x, "h": torch.stack(h, dim=1), "n": torch.stack(n, dim=1)}
    return run | {"w_h": w_h, "alpha": alpha, "g": normal(random, batch, steps, hidden)}


def tiny_epoch(random: Random, count: int, group: int, used_before: bool = False) -> Inputs:
    shapes = {"table": (5, 2), "w_h": (2, 2), "output": (2, 5)}
    streams = integers(random, 5, 4, 3 * count + 1)
    cut = (part.split(3, dim=1) for part in (streams[:, :-1], streams[:, 1:]))
    return {
        "weights": {name: normal(random, *shape, scale=0.7) for name, shape in shapes.items()},
        "batches": list(zip(*cut, strict=True)),
        "group": group,
        "used_before": used_before,
    }


def steep_epoch(random: Random) -> Inputs:
    inputs = tiny_epoch(random, count=2, group=2)
    inputs["weights"]["output"] *= 100
    return inputs


def validation_text(random: Random) -> Inputs:
    return {
        "text": Loaded("training_text"),
        "openings": Loaded("validation_passages", {"part": "openings"}),
        "truth": Loaded("validation_passages", {"part": "next words"}),
    }


@cache
def _test_passages() -> Tensor:
    corpus = ptb.load()
    return corpus.test.where(corpus.test < 200, corpus.ids[ptb.UNKNOWN]).unfold(0, 7, 7)


def secret_test_text(random: Random) -> Inputs:
    chosen = _test_passages()[random.permutation(len(_test_passages()))[:4000]]
    return {"text": Loaded("training_text"), "openings": chosen[:, :-1], "truth": chosen[:, -1]}


CHECKS = {
    "padded_perplexity": Check(
        [
            Probe("one sentence, no padding", partial(sentences, layout=[(2, [2])])),
            Probe("a long and a short sentence", partial(sentences, layout=[(3, [3, 1])])),
            Probe(
                "a short last batch",
                partial(sentences, layout=[(4, [4, 2, 3]), (2, [1])], words=5),
            ),
            Probe("0 is a real word, and the padding has another id", padded_with_last_id),
            Probe(
                "400 tokens, whose probabilities are too small to multiply together",
                partial(sentences, layout=[(100, [100]), (300, [300])]),
                draws=1,
            ),
        ],
        returns=["perplexity"],
    ),
    "offset_windows": Check(
        [
            Probe("a counting text", partial(text, length=15, cut=(2, 3, 0))),
            Probe("an offset", partial(text, length=17, cut=(2, 3, 2))),
            Probe(
                "a text that is not a count",
                partial(text, length=30, cut=(3, 4, 1), counting=False),
            ),
            Probe("one token short of another batch", partial(text, length=19, cut=(3, 2, 1))),
            Probe("no token to spare", partial(text, length=20, cut=(3, 2, 1))),
        ],
        returns=["batches"],
    ),
    "clip_gradients": Check(
        [
            Probe("two large gradients", partial(gradients, scale=1)),
            Probe("small gradients", partial(gradients, scale=0.03)),
            Probe("an unused parameter", partial(gradients, scale=1, unused=True)),
            Probe("gradients that are all zero", partial(gradients, scale=0), draws=1),
            Probe("an infinite entry", partial(gradients, scale=1, unused=True, bad=math.inf)),
            Probe("minus infinity", partial(gradients, scale=1, bad=-math.inf), draws=1),
            Probe("a NaN", partial(gradients, scale=0.03, bad=math.nan)),
        ],
        returns=["clipped"],
        forbids=["torch.*clip_grad*", "torch.*get_total_norm"],
    ),
    "kneser_ney": Check(
        [
            Probe("three words", partial(pair_counts, words=3)),
            Probe(
                "a word that nothing followed", partial(pair_counts, words=4, unseen_context=True)
            ),
            Probe("a discount that is larger than a count", large_discount, measure="own_part"),
        ],
        returns=["table"],
    ),
    "leaky_backward": Check(
        [
            Probe("one step", partial(leaky_run, batch=1, steps=1, inputs=3, hidden=2)),
            Probe("two steps", partial(leaky_run, batch=1, steps=2, inputs=4, hidden=3)),
            Probe("a batch", partial(leaky_run, batch=2, steps=5, inputs=3, hidden=4)),
        ],
        returns=["grad_first", "grad_w_x", "grad_w_h"],
        forbids=AUTOGRAD,
    ),
    "train_in_groups": Check(
        [
            Probe("one group of two", partial(tiny_epoch, count=2, group=2), "with_tiny_model"),
            Probe("two groups of two", partial(tiny_epoch, count=4, group=2), "with_tiny_model"),
            Probe("a smaller last group", partial(tiny_epoch, count=5, group=3), "with_tiny_model"),
            Probe(
                "a model that has been used before",
                partial(tiny_epoch, count=2, group=1, used_before=True),
                "with_tiny_model",
            ),
            Probe(
                "large gradients, which must not be clipped",
                steep_epoch,
                "with_tiny_model",
                atol=1e-3,
            ),
            Probe(
                "the Penn Treebank",
                validation_text,
                hidden_inputs=secret_test_text,
                call="train_and_predict",
                measure="next_word_perplexity",
                at_most={"perplexity": 19},
            ),
        ],
        seconds=30,
    ),
}
