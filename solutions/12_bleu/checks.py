"""The inputs on which the answers of assignment 12 are tried, smallest first."""

import math
from functools import partial
from itertools import pairwise, product

import torch

from grader.authoring import Check, Inputs, Loaded, Probe, Random, integers
from seqbook.seq2seq.vocabulary import BOS, EOS, PAD, UNK

Script = dict[str, dict[str, float]]
WORDS = ["the", "cat", "sat", "on", "a", "mat", "dog", "ran"]
BLEU_FUNCTIONS = [
    "sacrebleu.*",
    *(f"seqbook.{name}" for name in ("*bleu*", "ngrams", "clipped_matches", "brevity_penalty")),
]


def renamed(random: Random, patterns: list[str]) -> list[list[str]]:
    """Each letter of the patterns becomes a word."""
    names = dict(zip("abcdefgh", random.permutation(WORDS).tolist(), strict=True))
    return [[names[letter] for letter in pattern] for pattern in patterns]


def credit(label: str, n: int, *patterns: str) -> Probe:
    def inputs(random: Random) -> Inputs:
        hypothesis, *references = renamed(random, list(patterns))
        return {"hypothesis": hypothesis, "references": references, "n": n}

    return Probe(label, inputs, draws=1)


def random_words(random: Random) -> Inputs:
    hypothesis, *references = (random.choice(WORDS[:3], size).tolist() for size in (12, 7, 9, 2))
    return {"hypothesis": hypothesis, "references": references, "n": int(random.integers(1, 4))}


def same_letters(random: Random) -> Inputs:
    noun = str(random.choice(["box", "house", "cake"]))
    return {"hypothesis": ["an", "ice", noun], "references": [["a", "nice", noun]], "n": 2}


def sentence_counts(label: str, orders: int, offsets: list[int], length: int = 0) -> Probe:
    """The references are longer than the hypothesis by `offsets`."""

    def inputs(random: Random) -> Inputs:
        c = length or int(random.integers(7, 15))
        matched = max(1, c - int(random.integers(1, 4)))
        return {
            "matches": [max(0, matched - 2 * n) for n in range(orders)],
            "totals": [max(0, c - n) for n in range(orders)],
            "reference_lengths": [c + offset for offset in offsets],
        }

    return Probe(label, inputs)


def no_match(random: Random, c: int) -> Inputs:
    lengths = [int(random.integers(2, 9))]
    return {"matches": [0, 0], "totals": [c, max(0, c - 1)], "reference_lengths": lengths}


def agreement(
    label: str, patterns: list[str], offset: float = 0, call: str = "with_shared_words"
) -> Probe:
    def inputs(random: Random) -> Inputs:
        tenths = random.choice(range(15, 35), len(patterns), replace=False)
        return {
            "candidates": [" ".join(words) for words in renamed(random, patterns)],
            "log_probs": [round(offset - value / 10, 1) for value in tenths.tolist()],
        }

    return Probe(label, inputs, call)


def far_apart(random: Random) -> Inputs:
    """Only the fourth candidate is likely, so only a shift by the largest value is safe."""
    inputs = agreement("", ["ab", "bcd", "d", "bd", "ae"], offset=-990).inputs(random)
    inputs["log_probs"][3] = -2.0
    return inputs


def two_systems(label: str, N: int, R: int, lead: int, matrix: bool = False) -> Probe:
    """The first system tends to have `lead` more matches in each sentence."""

    def inputs(random: Random) -> Inputs:
        totals = torch.tensor(random.choice([5, 8, 20], (2, N)))
        matches = integers(random, 100, 2, N) % (totals - abs(lead))
        matches[int(lead < 0)] += abs(lead)
        counts = torch.stack([matches, totals], dim=2)
        a, b = counts[:, :, None] if matrix else counts
        return {"a": a, "b": b, "swaps": integers(random, 2, R, N).bool()}

    return Probe(label, inputs, "with_a_percentage")


def every_swap(random: Random) -> Inputs:
    """The real gap, 3 or more matches in each sentence, comes back only if all or none swap."""
    b = torch.stack([integers(random, 4, 3), torch.full((3,), 10)], dim=1)
    a = b + torch.tensor([[3, 0], [4, 0], [5, 0]])
    return {"a": a, "b": b, "swaps": torch.tensor(list(product([False, True], repeat=3)))}


def inexact_gap(random: Random, side: int) -> Inputs:
    """Float32 rounds the real gap up (`side` 1) or down (-1), by more than float64 could."""
    while True:
        inputs = every_swap(random)
        inputs["a"][0, 1] = inputs["b"][0, 1] = int(random.integers(11, 90))
        (ours, total), (theirs, _) = (inputs[name].sum(dim=0).tolist() for name in "ab")
        gap = ours / total - theirs / total
        if side * (torch.tensor(gap, dtype=torch.float32).item() - gap) > 2e-9:
            return inputs


def corpus(label: str, orders: int, *batches: list[str]) -> Probe:
    """A row is "hypothesis reference". A letter is a word, and "_^.?" are PAD, BOS, EOS and UNK."""

    def inputs(random: Random) -> Inputs:
        ids = dict(zip("abcdefgh", (4 + random.permutation(20)).tolist(), strict=False))
        ids |= {"_": PAD, "^": BOS, ".": EOS, "?": UNK}
        sides = [zip(*(row.split() for row in rows), strict=True) for rows in batches]
        return {
            "orders": orders,
            "batches": [
                tuple(torch.tensor([[ids[s] for s in row] for row in side]) for side in batch)
                for batch in sides
            ],
        }

    return Probe(label, inputs, "batch_by_batch", draws=1)


def scripted(label: str, script: Script, width: int, limit: int = 6, alpha: float = 0) -> Probe:
    def inputs(random: Random) -> Inputs:
        letters = str.maketrans("abcd", "".join(random.permutation(list("abcd"))))
        relettered = {
            start.translate(letters): {s.translate(letters): p for s, p in choices.items()}
            for start, choices in script.items()
        }
        return {"script": relettered, "width": width, "limit": limit, "alpha": alpha}

    return Probe(label, inputs, "with_a_script", draws=1)


def random_script(random: Random, alpha: float) -> Script:
    """Up to three of the words a and b, in which no two rivals come near a tie."""
    starts = ["".join(letters) for n in range(3) for letters in product("ab", repeat=n)]
    while True:
        script, totals = {}, {"": 0.0}
        for start in starts:
            a, b = random.integers(15, 46, 2).tolist()
            script[start] = {"a": a / 100, "b": b / 100, ".": (100 - a - b) / 100}
            totals |= {start + s: totals[start] + math.log(p) for s, p in script[start].items()}
        ended = [text for text in totals if text.endswith(".") or len(text) == 3]
        scores = [totals[t] / ((6 + len(t.rstrip("."))) / 6) ** alpha for t in ended]
        rivals = [sorted(scores), sorted(totals.values())]
        if all(high - low > 1e-3 for values in rivals for low, high in pairwise(values)):
            return script


def narrow_beam(random: Random) -> Inputs:
    width = int(random.integers(3, 6))
    return {"script": random_script(random, 1.5), "width": width, "limit": 6, "alpha": 1.5}


def wide_beam(random: Random) -> Inputs:
    return {"script": random_script(random, 0), "width": int(random.integers(15, 30))}


def held_out_sentences(random: Random) -> Inputs:
    return {
        "splits": Loaded("short_splits"),
        "held_out": random.choice(280, 20, replace=False).tolist(),
    }


ONE_PATH: Script = {"": {"a": 0.7, "b": 0.3}, "a": {"c": 0.6, "d": 0.4}, "ac": {".": 0.8, "d": 0.2}}
GREEDY_LOSES: Script = {
    "": {"a": 0.6, "b": 0.4},
    "a": {"c": 0.4, "d": 0.35, "b": 0.25},
    "b": {"d": 0.9, "c": 0.1},
    "ac": {".": 0.7, "a": 0.3},
    "bd": {".": 0.8, "a": 0.2},
    "ad": {".": 0.55, "b": 0.45},
    "bc": {".": 0.65, "b": 0.35},
}
ONE_PARENT: Script = {
    "": {"a": 0.8, "b": 0.2},
    "a": {"c": 0.55, "d": 0.45},
    "b": {"c": 0.9, "d": 0.1},
}
EARLY_END: Script = {
    "": {"a": 0.8, ".": 0.2},
    "a": {"b": 0.6, "c": 0.4},
    "ab": {".": 0.9, "d": 0.1},
}
LONG_WINS: Script = {
    "": {"a": 0.55, "b": 0.45},
    "b": {"c": 1.0},
    "bc": {"d": 1.0},
    "bcd": {"a": 1.0},
}

CHECKS = {
    "earns_credit": Check(
        [
            credit("single words", 1, "abc", "cda"),
            credit("a word three times, and twice in the reference", 1, "abaa", "aac"),
            credit("two references", 1, "abaac", "aad", "ba"),
            credit("bigrams", 2, "ababc", "cbab"),
            credit("two references that must not be joined", 2, "abcd", "ab", "cd"),
            Probe("the same letters in different words", same_letters, draws=1),
            credit("a hypothesis shorter than n", 3, "ab", "abc"),
            credit("runs of five words", 5, "abcdefg", "bcdefh"),
            credit("an empty hypothesis", 1, "", "ab"),
            Probe("longer sentences", random_words, draws=4),
            credit("a match at the end of a longer reference", 2, "ab", "cdeab"),
        ],
        forbids=BLEU_FUNCTIONS,
    ),
    "add_one_bleu": Check(
        [
            sentence_counts("four orders, and a reference of the same length", 4, [0]),
            sentence_counts("two orders", 2, [0]),
            sentence_counts("one order", 1, [0]),
            sentence_counts("six orders", 6, [0]),
            sentence_counts("a hypothesis that is too short", 4, [3]),
            sentence_counts("a hypothesis of under half the length", 4, [17]),
            sentence_counts("a hypothesis that is too long", 4, [-3]),
            sentence_counts("three references", 4, [6, -4, 2]),
            sentence_counts("two references that are equally close", 4, [2, -2]),
            sentence_counts("a hypothesis of two words", 4, [1], length=2),
            Probe("no word matches", partial(no_match, c=3), draws=1),
            Probe("an empty hypothesis", partial(no_match, c=0), draws=1),
        ],
        returns=["score"],
        forbids=BLEU_FUNCTIONS,
    ),
    "expected_agreement": Check(
        [
            agreement("two candidates of one length", ["ab", "ac"]),
            agreement("candidates of different lengths", ["ab", "cd", "cde", "acefg"]),
            agreement("one candidate", ["abc"]),
            agreement("very low log-probabilities", ["ab", "bcd", "d"], offset=-990),
            Probe("log-probabilities that are far apart", far_apart, "with_shared_words"),
            agreement("a candidate that stands twice", ["ab", "bcd", "ab"]),
            agreement("another similarity", ["ab", "bcd", "acd"], call="with_a_word_count"),
        ],
        forbids=["sacrebleu.*"],
    ),
    "swap_test": Check(
        [
            Probe("every way to swap three sentences", every_swap, "with_a_percentage"),
            two_systems("sentences of different lengths", N=5, R=12, lead=1),
            two_systems("a second system that tends to be better", N=6, R=20, lead=-2),
            two_systems("counts of shape [N, 1, 2]", N=7, R=30, lead=0, matrix=True),
            Probe(
                "a tie at a gap that float32 rounds down",
                partial(inexact_gap, side=-1),
                "with_a_share",
            ),
            Probe(
                "a tie at a gap that float32 rounds up",
                partial(inexact_gap, side=1),
                "with_a_share",
            ),
        ],
        forbids=["sacrebleu.*"],
    ),
    "RunningBleu": Check(
        [
            corpus("single words, with no EOS", 1, ["abc cad"]),
            corpus("a repeated word", 1, ["aaab aacb"]),
            corpus("a word that the reference has more often", 1, ["abcd aabe"]),
            corpus("a hypothesis that is too short", 1, ["abd abcef"]),
            corpus("a hypothesis that is too long", 1, ["abcde abf"]),
            corpus("bigrams too", 2, ["abcde abced"]),
            corpus("four orders", 4, ["abcdefg abcdegf"]),
            corpus("six orders", 6, ["abcdefgh abcdefhg"]),
            corpus("rows that end with EOS", 2, ["abcd. abdc."]),
            corpus("padding and other ids after EOS", 2, ["abcd.e.f abdc.___"]),
            corpus("two sentences, one short and one long", 2, ["ab.___ abcd.", "efghcd efhg."]),
            corpus("two hypotheses that are too short", 2, ["abc.__ abcde.", "efg.__ efgh._"]),
            corpus("batches of different sizes", 2, ["abc. abd.", "eff. ef._"], ["ghabc gha"]),
            corpus("an order with no match, at first", 3, ["abdc. abcd."], ["efgh efg."]),
            corpus(
                "an empty hypothesis, and one of one word",
                3,
                [".abc___ ab.____", "a._____ a._____", "efghabc efghabc"],
            ),
            corpus("too short for the highest order, at first", 3, ["ab. ab."], ["efgh efg."]),
            corpus("PAD (0) before EOS", 2, ["ab_cd. ab_dce."]),
            corpus("PAD (0) at the end of a row with no EOS", 2, ["abc__ abcde_"]),
            corpus("BOS (1) before EOS", 2, ["^abcd. ^abdce."]),
            corpus("UNK (3) before EOS", 2, ["ab?cd. ab?dce."]),
            Probe(
                "200 generated sentences",
                lambda random: {"seed": int(random.integers(10**6))},
                call="beside_sacrebleu",
                measure="distance",
                at_most={"distance from sacreBLEU": 0.001},
            ),
        ],
        forbids=BLEU_FUNCTIONS,
    ),
    "n_best": Check(
        [
            scripted("a width of 1, which is greedy decoding", ONE_PATH, 1),
            scripted("a width of 2, where greedy decoding loses", GREEDY_LOSES, 2),
            scripted("one prefix has both of the best extensions", ONE_PARENT, 2),
            scripted("a sentence that ends at once, and narrows the beam", EARLY_END, 2),
            scripted("a length penalty", ONE_PATH, 1, alpha=0.6),
            scripted("a length penalty that changes the order", LONG_WINS, 2, alpha=2),
            scripted("a sentence that reaches the limit", LONG_WINS, 2, limit=3, alpha=1),
            scripted("fewer possible sentences than the width", ONE_PATH, 6),
            Probe("a random script", narrow_beam, "with_a_script", draws=3),
            Probe("a beam that is wide enough for everything", wide_beam, "beside_every_sentence"),
            Probe(
                "a real translator",
                held_out_sentences,
                call="with_a_translator",
                measure="search_quality",
                at_least={"share as good as greedy decoding": 0.75},
                at_most={"largest error in a score": 0.01},
            ),
        ],
        forbids=["seqbook.beam_search"],
        seconds=40,
    ),
}
