"""The inputs on which the answers of assignment 3 are tried, smallest first."""

from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F

from grader.authoring import Check, Inputs, Loaded, Probe, Random, integers, normal
from seqbook.data import ptb

WORDS = ["new", "york", "stock", "exchange", "said", "hong", "kong", "bank"]


def text(random: Random, lengths: list[int], window: int, repeats: bool = False) -> Inputs:
    total = sum(lengths)
    ids = iter((random.integers(1, 4, total) if repeats else random.permutation(total)).tolist())
    return {"sentences": [[next(ids) for _ in range(n)] for n in lengths], "window": window}


def phrases(random: Random, margins: list[float | None], times: int = 1) -> Inputs:
    """Each adjacent pair scores its margin above the threshold; None leaves it unscored."""
    words = random.permutation(WORDS)[: len(margins) + 1].tolist()
    threshold = float(random.integers(10, 30))
    scored = zip(pairwise(words), margins, strict=True)
    scores = {pair: threshold + margin for pair, margin in scored if margin is not None}
    return {"words": words * times, "scores": scores, "threshold": threshold}


def reversed_phrase(random: Random) -> Inputs:
    inputs = phrases(random, [5])
    return inputs | {"words": inputs["words"][::-1]}


def nested_phrase(random: Random) -> Inputs:
    inputs = phrases(random, [5, None])
    a, b, c = inputs["words"]
    inputs["scores"][f"{a}_{b}", c] = inputs["threshold"] + 5
    return inputs


def negative_threshold(random: Random) -> Inputs:
    a, b, c, d = random.permutation(WORDS)[:4].tolist()
    threshold = -float(random.integers(1, 10))
    return {"words": [a, b, c, d], "scores": {(c, d): 0.0}, "threshold": threshold}


def skewed_counts(random: Random, words: int, batch: int, power: float) -> Inputs:
    counts = torch.tensor(random.permutation(words) + 1) ** 3 + integers(random, 5, words)
    return {"counts": counts, "targets": integers(random, words, batch), "power": power}


def equal_counts(random: Random) -> Inputs:
    counts = (1 + integers(random, 50, 2)).repeat(2)
    return {"counts": counts, "targets": integers(random, 4, 3), "power": 0.75}


def bags(random: Random, lengths: list[int], negatives: int) -> Inputs:
    words, size, batch = 7, 2, len(lengths)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return {
        "w_in": normal(random, words, size),
        "w_out": normal(random, words, size),
        "contexts": (1 + integers(random, words - 1, *mask.shape)) * mask,
        "mask": mask,
        "centres": 1 + integers(random, words - 1, batch),
        "negatives": 1 + integers(random, words - 1, batch, negatives),
    }


def large_scores(left: torch.Tensor, right: torch.Tensor) -> None:
    """Makes the rows' dot products about 870 and -870 in turn: beyond `exp` even in float64."""
    left[:, 0], right[::2, 0], right[1::2, 0] = 30, 29, -29


def large_bags(random: Random) -> Inputs:
    inputs = bags(random, lengths=[1, 3], negatives=2)
    large_scores(inputs["w_in"], inputs["w_out"])
    return inputs | {"centres": torch.tensor([1, 2]), "negatives": torch.tensor([[3, 4], [6, 5]])}


def large_tree(random: Random) -> Inputs:
    inputs = tree(random, words=6, batch=2)
    large_scores(inputs["h"], inputs["w_forks"])
    return inputs


def tree(random: Random, words: int, batch: int) -> Inputs:
    loose, children = list(range(words)), []
    for fork in range(words - 1):
        children.append(tuple(loose.pop(random.integers(len(loose))) for _ in range(2)))
        loose.append(words + fork)
    h, w_forks = normal(random, batch, 4), normal(random, words - 1, 4)
    return {"h": h, "w_forks": w_forks, "children": children}


def analogies(random: Random, words: int, batch: int, k: int) -> Inputs:
    """Drawn again until no two scores are so close that rounding could swap them."""
    while True:
        vectors = normal(random, words, 4) * 2 ** integers(random, 4, words, 1)
        questions = torch.stack([torch.tensor(random.permutation(words)[:3]) for _ in range(batch)])
        unit = F.normalize(vectors, dim=1)
        a, b, c = ((1 + unit[questions] @ unit.T) / 2).unbind(dim=1)
        if (b * c / (a + 0.001)).log().sort().values.diff().min() > 0.002:
            return {"vectors": vectors, "questions": questions, "k": k}


def opposite_words(random: Random) -> Inputs:
    """Drawn again until the ranking shows the size of the constant in the denominator."""
    while True:
        vectors = normal(random, 9, 4, scale=3)
        vectors[3:] = (normal(random, 6, 4, scale=0.25) - vectors[0]).round(decimals=2)
        unit = F.normalize(vectors, dim=1)
        a, b, c = (1 + unit[:3] @ unit[3:].T) / 2
        ranked = [(b * c / (a + constant)).log().sort() for constant in (0.0015, 0.001, 0.0005, 0)]
        clear = min(b.min(), c.min()) > 0.05 and all(r.values.diff().min() > 0.002 for r in ranked)
        if clear and len({tuple(r.indices.tolist()) for r in ranked}) == len(ranked):
            return {"vectors": vectors, "questions": torch.tensor([[0, 1, 2]]), "k": 6}


def few_steps(random: Random, steps: int, batch: int) -> Inputs:
    """With more examples than words, a batch must use some row twice."""
    words, size, negatives = 5, 2, 3
    batches = [
        (
            integers(random, words, batch),
            integers(random, 4, batch),
            integers(random, words, batch),
            integers(random, words, batch, negatives),
        )
        for _ in range(steps)
    ]
    return {
        "w_in": normal(random, words, size),
        "w_out": normal(random, 4, words, size),
        "batches": batches,
        "learning_rate": random.integers(1, 4) / 10,
    }


def one_example(random: Random) -> Inputs:
    """No row is used twice, and the slot is not the first."""
    ids = torch.tensor(random.permutation(5))
    batch = ids[:1], 1 + integers(random, 3, 1), ids[1:2], ids[None, 2:]
    return few_steps(random, steps=0, batch=0) | {"batches": [batch]}


def common_word(random: Random) -> Inputs:
    """One centre and one slot, so that both tables have a row used more than eight times."""
    inputs = few_steps(random, steps=1, batch=12)
    for ids in inputs["batches"][0][:2]:
        ids.fill_(int(ids[0]))
    return inputs


def treebank(random: Random) -> Inputs:
    return {"text": Loaded("treebank_text"), "truth": Loaded("treebank_kinds")}


def renumbered_treebank(random: Random) -> Inputs:
    """The words get secret ids, so an answer can't know which of them belong together."""
    training = ptb.load().training
    renumber = torch.tensor(random.permutation(2000), dtype=torch.int32)
    return {
        "text": renumber[training[training < len(renumber)]],
        "truth": Loaded("treebank_kinds", {"renumber": renumber.tolist()}),
    }


TABLES = ["w_in", "w_out"]
CHECKS = {
    "sentence_pairs": Check(
        [
            Probe("one sentence", partial(text, lengths=[4], window=2), "with_sorted_pairs"),
            Probe("two sentences", partial(text, lengths=[2, 3], window=1), "with_sorted_pairs"),
            Probe(
                "repeated words",
                partial(text, lengths=[5], window=3, repeats=True),
                "with_sorted_pairs",
            ),
            Probe(
                "sentences shorter than the window",
                partial(text, lengths=[1, 0, 3, 7], window=4),
                "with_sorted_pairs",
            ),
        ]
    ),
    "join_phrases": Check(
        [
            Probe("one phrase", partial(phrases, margins=[None, 5, -5, None])),
            Probe("a phrase at each end", partial(phrases, margins=[5, -5, 5])),
            Probe("phrases that overlap", partial(phrases, margins=[2, 9, None])),
            Probe("a score equal to the threshold", partial(phrases, margins=[-5, 0, None])),
            Probe("a text that repeats", partial(phrases, margins=[3, 4, 5, 6], times=2)),
            Probe("one word", partial(phrases, margins=[])),
            Probe("a phrase's words in the other order", reversed_phrase),
            Probe("a score for a phrase and the word after it", nested_phrase),
            Probe("a negative threshold", negative_threshold),
        ],
        returns=["words"],
    ),
    "noise_without_target": Check(
        [
            Probe("one example", partial(skewed_counts, words=3, batch=1, power=0.75)),
            Probe("a batch", partial(skewed_counts, words=4, batch=5, power=0.75)),
            Probe("another power", partial(skewed_counts, words=5, batch=2, power=0.5)),
            Probe("a power of 0", partial(skewed_counts, words=4, batch=3, power=0.0)),
            Probe("words with the same count", equal_counts),
        ],
        returns=["probabilities"],
    ),
    "cbow_loss": Check(
        [
            Probe("one example", partial(bags, lengths=[3], negatives=4), "with_gradients"),
            Probe("a batch", partial(bags, lengths=[4, 4, 4], negatives=5), "with_gradients"),
            Probe("padding", partial(bags, lengths=[1, 4, 2], negatives=5), "with_gradients"),
            Probe("large scores", large_bags, "with_gradients", atol=1e-3),
        ]
    ),
    "tree_log_probs": Check(
        [
            Probe("three words", partial(tree, words=3, batch=1)),
            Probe("seven words and a batch", partial(tree, words=7, batch=3)),
            Probe("large scores", large_tree, atol=1e-3),
        ],
        returns=["log-probabilities"],
    ),
    "solve_analogies": Check(
        [
            Probe("one question", partial(analogies, words=8, batch=1, k=5)),
            Probe("several questions", partial(analogies, words=12, batch=5, k=6)),
            Probe("words almost opposite to a", opposite_words),
        ],
        returns=["ids"],
    ),
    "train_with_slots": Check(
        [
            Probe("one example", one_example, may_change=TABLES),
            Probe("one batch", partial(few_steps, steps=1, batch=6), may_change=TABLES),
            Probe("three batches", partial(few_steps, steps=3, batch=6), may_change=TABLES),
            Probe("a very common word", common_word, may_change=TABLES),
            Probe(
                "the Penn Treebank",
                treebank,
                hidden_inputs=renumbered_treebank,
                call="train_on_text",
                measure="neighbours_of_a_kind",
                at_least={"share of neighbours of the same kind": 0.5},
            ),
        ],
        returns=TABLES,
        seconds=45,
    ),
}
