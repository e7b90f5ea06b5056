"""The inputs on which the answers of assignment 10 are tried, smallest first."""

from functools import partial

import torch

from grader.authoring import Check, Inputs, Loaded, Probe, Random, integers, normal
from seqbook import dates

# Gradients are sums of many float32 terms, which right answers add in different orders.
ROUNDING = 1e-4


def mask_of(lengths: list[int], size: int) -> torch.Tensor:
    return torch.arange(size) < torch.tensor(lengths)[:, None]


def from_lengths(label: str, lengths: list[int], T: int, S: int, offset: float = 0) -> Probe:
    def inputs(random: Random) -> Inputs:
        scores = normal(random, len(lengths), T, S) + offset
        return {"scores": scores, "lengths": torch.tensor(lengths)}

    return Probe(label, inputs, "from_lengths", atol=ROUNDING)


def high_padding(random: Random) -> Inputs:
    scores = normal(random, 1, 1, 3) + torch.tensor([0, 0, 900])
    return {"scores": scores, "lengths": torch.tensor([2])}


def narrow(label: str, lengths: list[int], T: int, S: int, H: int, D: int, A: int) -> Probe:
    def inputs(random: Random) -> Inputs:
        return {
            "h": normal(random, len(lengths), T, H),
            "memory": normal(random, len(lengths), S, D),
            "mask": mask_of(lengths, S),
            "w_query": normal(random, H, A, scale=0.7),
            "w_key": normal(random, D, A, scale=0.7),
        }

    return Probe(label, inputs, "narrow", atol=ROUNDING)


def local(label: str, centres: list[list[int]], lengths: list[int], S: int, radius: int) -> Probe:
    """A centre lies between the whole number given and the next."""

    def inputs(random: Random) -> Inputs:
        below = torch.tensor(centres)
        return {
            "scores": normal(random, *below.shape, S),
            "centres": below + (1 + integers(random, 9, *below.shape)) / 10,
            "mask": mask_of(lengths, S),
            "radius": radius,
        }

    return Probe(label, inputs, "local", atol=ROUNDING)


def whole_centres(random: Random) -> Inputs:
    scores, centres = normal(random, 1, 2, 5), torch.tensor([[2.0, 0.0]])
    return {"scores": scores, "centres": centres, "mask": mask_of([5], 5), "radius": 1}


def two_layers(label: str, lengths: list[int], S: int, D: int, H: int) -> Probe:
    def inputs(random: Random) -> Inputs:
        shapes = {"w_x": (D, H), "w_h": (H, H), "b": (H,)}
        rightward, leftward = (
            {name: normal(random, *shape, scale=0.6) for name, shape in shapes.items()}
            for _ in range(2)
        )
        given = {"x": normal(random, len(lengths), S, D), "lengths": torch.tensor(lengths)}
        return given | {"rightward": rightward, "leftward": leftward}

    return Probe(label, inputs, "with_two_layers", atol=ROUNDING)


def coverage(label: str, sources: list[int], targets: list[int], S: int) -> Probe:
    def inputs(random: Random) -> Inputs:
        return {
            "scores": normal(random, len(sources), max(targets), S),
            "source_mask": mask_of(sources, S),
            "target_mask": mask_of(targets, max(targets)),
            "strength": int(random.integers(12, 25)) / 10,
        }

    return Probe(label, inputs, "coverage", atol=ROUNDING)


def small_parts(label: str, B: int, T: int, E: int, H: int, D: int, A: int) -> Probe:
    V, S = 9, 2
    shapes = {
        "embed.weight": (V, E),
        "cell.weight_ih": (3 * H, E + A),
        "cell.weight_hh": (3 * H, H),
        "cell.bias_ih": (3 * H,),
        "cell.bias_hh": (3 * H,),
        "mix.weight": (A, H + D),
        "mix.bias": (A,),
    }

    def inputs(random: Random) -> Inputs:
        return {
            "target": 4 + integers(random, V - 4, B, T),
            "h": normal(random, B, H),
            "memory": normal(random, B, S, D),
            "weights": {name: normal(random, *shape, scale=0.6) for name, shape in shapes.items()},
        }

    return Probe(label, inputs, "with_small_parts", atol=ROUNDING)


def unseen_dates(random: Random, split: str) -> Inputs:
    days = getattr(dates.split_days(), split)
    pairs = dates.draw_pairs(days, 300, seed=int(random.integers(2**31)))
    return {
        "training": Loaded("training_pairs"),
        "held_out": [text for text, _ in pairs],
        "truth": [answer for _, answer in pairs],
    }


CHECKS = {
    "weights_from_lengths": Check(
        [
            from_lengths("two steps and no padding", [3], T=2, S=3),
            from_lengths("one padded source", [2], T=1, S=4),
            from_lengths("sources of three lengths", [4, 1, 3], T=2, S=4),
            # Beyond `exp` even in float64.
            from_lengths("scores far above zero", [3], T=1, S=3, offset=900),
            Probe("a high score at padding", high_padding, "from_lengths", atol=ROUNDING),
            from_lengths("scores far below zero", [2], T=1, S=3, offset=-900),
            from_lengths("an empty source beside another", [0, 2], T=1, S=3),
        ],
    ),
    "narrow_attention": Check(
        [
            narrow("two steps and no padding", [3], T=2, S=3, H=2, D=3, A=4),
            narrow("one padded source", [2], T=1, S=3, H=3, D=2, A=2),
            narrow("a padded batch", [5, 2], T=3, S=5, H=6, D=4, A=7),
        ],
        forbids=["torch.scaled_dot_product_attention"],
    ),
    "local_weights": Check(
        [
            local("a window in the middle", [[2]], [6], S=6, radius=2),
            local("windows that reach past both ends", [[0, 4]], [6], S=6, radius=3),
            Probe("centres that are whole numbers", whole_centres, "local", atol=ROUNDING),
            local("windows that reach padding", [[0, 3, 5], [2, 0, 1]], [7, 4], S=7, radius=2),
        ],
    ),
    "both_directions": Check(
        [
            two_layers("one sequence and no padding", [3], S=3, D=1, H=2),
            two_layers("one padded sequence", [2], S=4, D=1, H=2),
            two_layers("sequences of three lengths", [3, 5, 1], S=5, D=4, H=2),
        ],
    ),
    "attend_with_coverage": Check(
        [
            coverage("two steps and no padding", [3], [2], S=3),
            coverage("four steps", [3], [4], S=3),
            coverage("one padded source", [3], [2], S=4),
            coverage("targets of three lengths", [5, 3, 4], [2, 4, 3], S=5),
            coverage("a single step", [2, 3], [1, 1], S=3),
        ],
    ),
    "decode_with_feeding": Check(
        [
            small_parts("one step", B=1, T=1, E=2, H=2, D=3, A=2),
            small_parts("three steps", B=1, T=3, E=2, H=2, D=3, A=2),
            small_parts("a batch", B=2, T=4, E=1, H=3, D=6, A=5),
            Probe(
                "dates that the model has not seen",
                partial(unseen_dates, split="validation"),
                hidden_inputs=partial(unseen_dates, split="test"),
                call="learn_dates",
                measure="right_dates",
                at_least={"share of right dates": 0.7},
            ),
        ],
        seconds=45,
    ),
}
