"""The inputs on which the answers of assignment 5 are tried, smallest first."""

from functools import partial

import torch
from torch import Tensor

from grader.authoring import Check, Inputs, Probe, Random, integers, normal

AUTOGRAD = ["torch.backward", "torch.grad", "torch.*jac*", "torch.vjp", "torch.jvp"]


def gate(random: Random, *shape: int) -> Tensor:
    return (10 + integers(random, 81, *shape)) / 100


def gates(random: Random, shape: tuple[int, int, int], closed: bool = False) -> Inputs:
    i, f = gate(random, *shape), gate(random, *shape)
    if closed:
        f[:, 1] = 0
    return {"i": i, "f": f}


def clocks(random: Random, size: int) -> Inputs:
    half_lives = torch.tensor(random.permutation(40)[:size] + 2.0).float()
    return {"biases": normal(random, 2, 4 * size, scale=0.5), "half_lives": half_lives}


def extreme_clocks(random: Random) -> Inputs:
    half_lives = torch.tensor([random.integers(2, 6) / 10, random.integers(800, 1000)]).float()
    return clocks(random, 2) | {"half_lives": half_lives}


def peephole(random: Random, batch: int, inputs: int, hidden: int) -> Inputs:
    shapes = {
        "x": (batch, inputs),
        "h": (batch, hidden),
        "c": (batch, hidden),
        "w": (inputs + hidden, 4 * hidden),
        "b": (4 * hidden,),
        "peep": (3, hidden),
    }
    return {name: normal(random, *shape, scale=0.7) for name, shape in shapes.items()}


def padded(random: Random, lengths: list[int], steps: int, inputs: int, hidden: int) -> Inputs:
    batch = len(lengths)
    return {
        "x": normal(random, batch, steps, inputs),
        "lengths": torch.tensor(lengths),
        "h": normal(random, batch, hidden, scale=0.5),
        "c": normal(random, batch, hidden),
        "weights": {
            "weight_ih": normal(random, 4 * hidden, inputs, scale=0.7),
            "weight_hh": normal(random, 4 * hidden, hidden, scale=0.7),
        },
    }


def saved_step(random: Random, shape: tuple[int, int]) -> Inputs:
    values = {name: gate(random, *shape) for name in "ifgo"}
    values["g"] = 2 * values["g"] - 1
    return values | {name: normal(random, *shape) for name in ("old_c", "grad_h", "grad_c")}


def settings(random: Random) -> Inputs:
    return {"size": int(random.integers(2, 5)), "forget_bias": random.integers(2, 9) / 2}


def layer_run(random: Random, batch: int, steps: int, size: int, with_state: bool) -> Inputs:
    state = normal(random, batch, size, scale=0.5), normal(random, batch, size)
    return {
        "weight": normal(random, 3 * size, 2 * size, scale=0.7),
        "bias": normal(random, 3 * size, scale=0.7),
        "x": normal(random, batch, steps, size),
        "state": state if with_state else None,
    }


def recall(random: Random) -> Inputs:
    tokens = 8 + integers(random, 8, 100, 21)
    tokens[:, 0], tokens[:, -1] = integers(random, 8, 100), 16
    return {"held_out": tokens, "truth": tokens[:, 0]}


CHECKS = {
    "surviving_shares": Check(
        [
            Probe("one unit", partial(gates, shape=(1, 3, 1))),
            Probe("a batch", partial(gates, shape=(2, 4, 3))),
            Probe("a forget gate that closes", partial(gates, shape=(1, 4, 2), closed=True)),
            Probe("a single step", partial(gates, shape=(2, 1, 3))),
        ],
        returns=["shares"],
    ),
    "set_half_lives": Check(
        [
            Probe("two units", partial(clocks, size=2), "with_layer", atol=1e-3),
            Probe("five units", partial(clocks, size=5), "with_layer", atol=1e-3),
            Probe("a very fast unit and a very slow one", extreme_clocks, "with_layer", atol=1e-3),
        ]
    ),
    "peephole_step": Check(
        [
            Probe("one example", partial(peephole, batch=1, inputs=3, hidden=2), "one_step"),
            Probe("a batch", partial(peephole, batch=2, inputs=4, hidden=5), "one_step"),
        ]
    ),
    "run_padded": Check(
        [
            Probe(
                "no padding",
                partial(padded, lengths=[3], steps=3, inputs=1, hidden=2),
                "with_cell",
            ),
            Probe(
                "a long and a short row",
                partial(padded, lengths=[3, 1], steps=3, inputs=1, hidden=4),
                "with_cell",
            ),
            Probe(
                "rows in no order, all of them padded",
                partial(padded, lengths=[2, 4, 1], steps=5, inputs=2, hidden=4),
                "with_cell",
            ),
        ]
    ),
    "lstm_backward": Check(
        [
            Probe("one example", partial(saved_step, shape=(1, 2))),
            Probe("a batch", partial(saved_step, shape=(3, 5))),
        ],
        returns=["grad_a", "grad_old_c"],
        forbids=AUTOGRAD,
    ),
    "CoupledLSTM": Check(
        [
            Probe("a new layer", settings, "new_layer"),
            Probe(
                "three steps from zero",
                partial(layer_run, batch=1, steps=3, size=2, with_state=False),
                "run_layer",
            ),
            Probe(
                "a batch that continues from a state",
                partial(layer_run, batch=2, steps=4, size=3, with_state=True),
                "run_layer",
            ),
            Probe(
                "a single step of a wider layer",
                partial(layer_run, batch=3, steps=1, size=5, with_state=False),
                "run_layer",
            ),
            Probe(
                "the recall task",
                recall,
                call="learn_recall",
                measure="accuracy",
                at_least={"accuracy": 0.8},
            ),
        ],
        seconds=20,
    ),
}
