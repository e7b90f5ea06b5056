"""The inputs on which the answers of assignment 1 are tried, smallest first."""

from functools import partial

import torch

from grader.authoring import Check, Inputs, Probe, Random, integers, normal

AUTOGRAD = ["torch.backward", "torch.grad", "torch.*jac*", "torch.vjp", "torch.jvp"]


def logits(random: Random, shape: tuple[int, ...] = (2, 3, 4)) -> Inputs:
    return {"logits": normal(random, *shape)}


def rows_of_large_logits(random: Random, offsets: list[float]) -> Inputs:
    return {"logits": normal(random, 1, len(offsets), 3) + torch.tensor(offsets)[:, None]}


def logits_far_apart(random: Random) -> Inputs:
    """So far that even in float64 only a shift by the maximum is safe, and not one by the mean."""
    peaks = torch.eye(6)[random.permutation(6)[:2].tolist()]
    return {"logits": normal(random, 1, 2, 6) + 950 * peaks}


def step(random: Random, shape: tuple[int, ...]) -> Inputs:
    tensors = {name: normal(random, *shape) for name in ("w", "velocity", "grad_w")}
    rate, momentum = random.integers(1, 5) / 10, random.integers(6, 10) / 10
    return tensors | {"learning_rate": rate, "momentum": momentum}


def gate(random: Random, shape: tuple[int, ...]) -> Inputs:
    return {name: normal(random, *shape) for name in ("a", "c", "grad_h")}


def classes(random: Random, batch: int, count: int, smoothed: bool = True) -> Inputs:
    return {
        "log_probs": normal(random, batch, count).log_softmax(dim=1),
        "targets": integers(random, count, batch),
        "smoothing": random.integers(1, 5) / 10 if smoothed else 0.0,
    }


def last_class_unused(random: Random) -> Inputs:
    return classes(random, 2, 4) | {"targets": torch.tensor(random.permutation(3)[:2])}


def distinct_ids(random: Random) -> Inputs:
    ids = torch.tensor(random.permutation(4)[:3]).reshape(1, 3)
    return {"ids": ids, "grad_rows": normal(random, 1, 3, 2), "vocabulary_size": 5}


def repeated_ids(random: Random, batch: int, steps: int, width: int) -> Inputs:
    """Each sentence is longer than the number of words in use, so it must repeat one."""
    ids, grad_rows = integers(random, steps - 1, batch, steps), normal(random, batch, steps, width)
    return {"ids": ids, "grad_rows": grad_rows, "vocabulary_size": steps + 1}


def chain(random: Random, steps: int, batch: int = 2, hidden: int = 3) -> Inputs:
    w, b = normal(random, hidden, hidden, scale=0.6), normal(random, hidden, scale=0.3)
    states = [normal(random, batch, hidden, scale=0.5)]
    for _ in range(steps):
        states.append(torch.tanh(states[-1] @ w + b))
    return {"states": states, "w": w, "grad_last": normal(random, batch, hidden)}


def slope(random: Random, shapes: list[tuple[int, ...]]) -> Inputs:
    """A large epsilon makes a one-sided difference visibly unlike a central one."""
    lists = {
        name: [normal(random, *shape).double().round(decimals=2) for shape in shapes]
        for name in ("params", "grads", "direction")
    }
    return lists | {"epsilon": random.integers(1, 4) / 10}


CHECKS = {
    "log_softmax": Check(
        [
            Probe("ordinary logits", logits),
            Probe("large logits", partial(rows_of_large_logits, offsets=[1000.0]), atol=1e-3),
            Probe(
                "one row of large logits and one of small",
                partial(rows_of_large_logits, offsets=[1000.0, -1000.0]),
                atol=1e-3,
            ),
            Probe("logits far apart in one row", logits_far_apart, atol=1e-3),
            Probe("one position", partial(logits, shape=(3, 1, 5))),
        ],
        forbids=["torch.*softmax", "torch.*logsumexp", "scipy.*softmax", "scipy.logsumexp"],
    ),
    "momentum_step": Check(
        [
            Probe("a vector", partial(step, shape=(3,))),
            Probe("a matrix", partial(step, shape=(2, 4))),
        ],
        returns=["new_w", "new_velocity"],
        forbids=["torch.sgd"],
    ),
    "gate_backward": Check(
        [
            Probe("one example", partial(gate, shape=(1, 3))),
            Probe("a batch", partial(gate, shape=(4, 5))),
        ],
        returns=["grad_a", "grad_c"],
        forbids=AUTOGRAD,
    ),
    "smoothed_cross_entropy": Check(
        [
            Probe("one example", partial(classes, batch=1, count=3)),
            Probe("a batch", last_class_unused),
            Probe("a batch with no smoothing", partial(classes, batch=6, count=4, smoothed=False)),
        ],
        returns=["loss", "grad_logits"],
        forbids=[*AUTOGRAD, "torch.cross_entropy*", "torch.nll_loss*", "torch.kl_div"],
    ),
    "lookup_backward": Check(
        [
            Probe("one sentence of different words", distinct_ids),
            Probe("a word that appears twice", partial(repeated_ids, batch=1, steps=3, width=2)),
            Probe("a batch of sentences", partial(repeated_ids, batch=2, steps=4, width=3)),
        ],
        returns=["grad_table"],
        forbids=[*AUTOGRAD, "torch.embedding*backward"],
    ),
    "repeated_backward": Check(
        [
            Probe("one step", partial(chain, steps=1)),
            Probe("two steps", partial(chain, steps=2)),
            Probe("five steps", partial(chain, steps=5, batch=3, hidden=4)),
        ],
        returns=["grad_first", "grad_w", "grad_b"],
        forbids=AUTOGRAD,
    ),
    "directional_check": Check(
        [
            Probe("one parameter", partial(slope, shapes=[(3,)]), "with_cubic_loss"),
            Probe("two parameters", partial(slope, shapes=[(2, 3), (4,)]), "with_cubic_loss"),
        ],
        forbids=AUTOGRAD,
    ),
}
