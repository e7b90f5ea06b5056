"""The inputs on which the answers of assignment 8 are tried, smallest first."""

from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from grader.authoring import Check, Inputs, Probe, Random

CHARACTERS = " -0123456789"


def decimals(random: Random, *shape: int, scale: float = 1.0) -> np.ndarray:
    return random.normal(0, scale, shape).round(2).astype(np.float32)


def number(random: Random, digits: int) -> int:
    return int(random.integers(10 ** (digits - 1), 10**digits))


def example(random: Random, lengths: tuple[int, int], digits: int) -> Inputs:
    return {"a": number(random, lengths[0]), "b": number(random, lengths[1]), "digits": digits}


def equal_numbers(random: Random) -> Inputs:
    a = number(random, 1) - 1
    return {"a": a, "b": a, "digits": 2}


def columns(random: Random, pattern: str, swap: bool = False) -> Inputs:
    """Two numbers whose digits compare as `pattern` says, such as "><" for 52 and 17.

    A "0" stands for a zero above a larger digit.
    """
    a = b = 0
    for relation in pattern:
        low, high = sorted(random.choice(np.arange(1, 10), 2, replace=False).tolist())
        digits = {">": (high, low), "<": (low, high), "=": (low, low), "0": (0, low)}
        top, bottom = digits[relation]
        a, b = 10 * a + top, 10 * b + bottom
    return {"a": b, "b": a} if swap else {"a": a, "b": b}


def across_zeros(random: Random) -> Inputs:
    return {"a": number(random, 1) * 10 ** int(random.integers(2, 6)), "b": number(random, 1)}


def questions(random: Random, groups: int, test_groups: int) -> Inputs:
    """Most groups have both mirror images, some questions are repeated, and one is a - a."""
    numbers = random.permutation(100)[: 2 * groups].reshape(groups, 2).tolist()
    pairs = [(min(pair), max(pair)) for pair in numbers[1:]]
    pairs += [(b, a) for a, b in pairs[1:]]
    pairs += [*pairs[: groups // 2], (numbers[0][0], numbers[0][0])]
    return to_split(random, pairs, test_groups)


def crowded_questions(random: Random) -> Inputs:
    """So few numbers that many groups share a number, a sum or a difference."""
    pairs = [(a, b) for a, b in random.integers(0, 7, (50, 2)).tolist()]
    return to_split(random, pairs, 5)


def to_split(random: Random, pairs: list[tuple[int, int]], test_groups: int) -> Inputs:
    task = {"pairs": [pairs[i] for i in random.permutation(len(pairs))], "test_groups": test_groups}
    return task | {"seed": int(random.integers(1000)), "truth": task}


def guessed(random: Random, rows: list[str]) -> Inputs:
    """One letter a position: a symbol guessed (r)ight, (w)rong or as a (b)lank, or a space
    guessed right (.) or wrong (x)."""
    kinds, size = np.array([list(row) for row in random.permutation(rows)]), 5
    symbols = random.integers(1, size, kinds.shape)
    targets = np.where(np.isin(kinds, [".", "x"]), 0, symbols)
    guesses = np.select(
        [kinds == "w", kinds == "x", kinds == "b"], [symbols % (size - 1) + 1, symbols, 0], targets
    )
    logits = random.uniform(-2, 1, (*kinds.shape, size)) + 3.1 * np.eye(size)[guesses]
    return {"logits": logits.round(1), "targets": targets}


def many_guesses(random: Random) -> Inputs:
    faults = ["..rw", ".brr", "xrrr", "..xw", "wwrr", "...b"]
    return guessed(random, ["...r", "rrrr", *faults, *random.choice([".rrr", *faults], 5)])


def model(random: Random, batch: int, **sizes: int) -> Inputs:
    V, E, H = sizes["V"], sizes["E"], sizes["H"]
    encoder, decoder = ([(inputs, 3 * H), (H, 3 * H), (2, 3 * H)] for inputs in (E, H))
    shapes = [(V, E), *encoder, *decoder, (H, V), (V,)]
    ids = random.integers(1, V, (batch, sizes["S"])).astype(np.int32)
    ids[0, -2] = 0
    weights = [decimals(random, *shape, scale=0.6) for shape in shapes]
    return {"sizes": sizes, "ids": ids, "weights": weights}


def one_example_repeated(random: Random, count: int, epochs: int, batch_size: int) -> Inputs:
    rate = int(random.integers(2, 5)) / 10
    return {
        "table": decimals(random, 2, 3),
        "x": np.tile(random.permutation(2), (count, 1)).astype(np.int32),
        "y": np.tile(random.permutation(3)[:2], (count, 1)).astype(np.int32),
        "settings": {"epochs": epochs, "batch_size": batch_size, "learning_rate": rate},
    }


def subtractions(random: Random) -> Inputs:
    def ids(texts: list[str]) -> np.ndarray:
        return np.array([[CHARACTERS.index(c) for c in text] for text in texts], np.int8)

    groups = random.permutation(list(combinations_with_replacement(range(100), 2))).tolist()
    held_out, training = (
        [pair for a, b in part for pair in sorted({(a, b), (b, a)})]
        for part in (groups[:500], groups[500:])
    )
    return {
        "x": ids([f"{a:2}-{b:2}" for a, b in training[:8000]]),
        "y": ids([f"{a - b:3}" for a, b in training[:8000]]),
        "held_out": ids([f"{a:2}-{b:2}" for a, b in held_out]),
        "truth": ids([f"{a - b:3}" for a, b in held_out]),
    }


SPLIT: dict[str, Any] = {"call": "split_several_times", "measure": "split_properties"}

CHECKS = {
    "write_example": Check(
        [
            Probe("two short numbers", partial(example, lengths=(2, 1), digits=3)),
            Probe("a negative answer", partial(example, lengths=(1, 2), digits=4)),
            Probe("a number that fills its columns", partial(example, lengths=(1, 5), digits=5)),
            Probe("equal numbers", equal_numbers),
        ],
        returns=["question", "answer"],
    ),
    "count_borrows": Check(
        [
            Probe("one borrow", partial(columns, pattern="><")),
            Probe("a column of equal digits", partial(columns, pattern=">=")),
            Probe("the second number is the larger", partial(columns, pattern=">>>", swap=True)),
            Probe("a borrow that causes another", partial(columns, pattern=">=<")),
            Probe("a borrow that is settled", partial(columns, pattern=">=><")),
            Probe("a borrow from a zero", partial(columns, pattern=">0<")),
            Probe("a short number from a round one", across_zeros),
            Probe("long numbers", partial(columns, pattern="><=><<", swap=True)),
            Probe("equal numbers", partial(columns, pattern="==")),
            Probe("numbers of 30 digits", partial(columns, pattern="><=<=<" * 5)),
            Probe("numbers of 330 digits", partial(columns, pattern="><=<=<" * 55), draws=1),
        ]
    ),
    "split_by_group": Check(
        [
            Probe("eight groups", partial(questions, groups=8, test_groups=4), **SPLIT),
            Probe("many questions about a few numbers", crowded_questions, **SPLIT),
            Probe("no test groups", partial(questions, groups=3, test_groups=0), **SPLIT),
        ]
    ),
    "score": Check(
        [
            Probe("one wrong symbol in each answer", partial(guessed, rows=["rwr", "rrw"])),
            Probe("answers with spaces", partial(guessed, rows=["..r", "rww"])),
            Probe("spaces in the wrong places", partial(guessed, rows=["xrr", "bbr"])),
            Probe("a larger batch", many_guesses),
        ],
        returns=["symbol_accuracy", "answer_accuracy"],
    ),
    "build_subtractor": Check(
        [
            Probe(
                "a tiny model",
                partial(model, batch=1, S=4, T=3, V=6, E=5, H=2),
                "with_given_weights",
                draws=1,
                atol=1e-4,
            ),
            Probe(
                "other sizes",
                partial(model, batch=2, S=3, T=5, V=7, E=6, H=4),
                "with_given_weights",
                draws=1,
                atol=1e-4,
            ),
        ]
    ),
    "train": Check(
        [
            # The tolerance admits PolynomialDecay's default final rate of 0.0001.
            Probe(
                "five examples in batches of two",
                partial(one_example_repeated, count=5, epochs=2, batch_size=2),
                "train_a_table",
                draws=1,
                atol=2e-3,
            ),
            Probe(
                "batches that come out even",
                partial(one_example_repeated, count=6, epochs=4, batch_size=3),
                "train_a_table",
                draws=1,
                atol=2e-3,
            ),
            Probe(
                "8,000 subtractions, scored on held-out ones",
                subtractions,
                "train_and_answer",
                "whole_answers",
                at_least={"share of whole answers": 0.9},
            ),
        ],
        seconds=40,
    ),
}
