"""Splits a user's pairs into training, validation and test pairs, or says why it cannot."""

from collections import Counter, defaultdict

import regex

from seqbook.errors import SeqbookError
from seqbook.translation.pairs_file import PairsFile
from seqbook.translation.splits import Pair, Splits, sentence_groups, split_by_group
from seqbook.translation.text import normalise

FEWEST_PAIRS = 20
MOST_CHARACTERS = 500  # unlike words or tokens, they are much the same measure in every script


def without_long_pairs(file: PairsFile) -> PairsFile:
    """They go before the split, so that every count is of pairs that are really used."""
    kept = {p: line for p, line in file.pairs.items() if max(map(len, p)) <= MOST_CHARACTERS}
    lines = [line for pair, line in file.pairs.items() if pair not in kept]
    long = {f"with over {MOST_CHARACTERS} characters on one side": lines} if lines else {}
    return file._replace(pairs=kept, left_out=file.left_out | long)


def hold_out(file: PairsFile) -> Splits:
    """The same for every training seed, so that runs on one file can be compared."""
    pairs = list(file.pairs)
    if len(pairs) < FEWEST_PAIRS:
        raise SeqbookError(
            f"{file.name} is too small to split into training, validation and test pairs: it has "
            f"{len(pairs)} that can be used, and needs at least {FEWEST_PAIRS}. "
            "A useful translator takes thousands."
        )
    originals: defaultdict[Pair, list[Pair]] = defaultdict(list)
    keys = [(_spelt_out(source), _spelt_out(target)) for source, target in pairs]
    for key, pair in zip(keys[::-1], pairs[::-1], strict=True):
        originals[key].append(pair)
    splits = split_by_group(keys, *split_sizes(len(keys)))
    if not all(splits):
        group = [originals[key].pop() for key in max(sentence_groups(keys), key=len)]
        raise SeqbookError(f"{file.name} cannot be split: {_describe_group(group, pairs)}")
    return Splits(*([originals[key].pop() for key in split] for split in splits))


def split_sizes(pairs: int) -> tuple[int, int]:
    """Of the validation and test splits."""
    return min(max(pairs // 20, 4), 1000), min(max(pairs // 10, 4), 2000)


def _spelt_out(sentence: str) -> str:
    """Groups go by letters and digits, but a vowel sign or an emoji also makes another sentence."""
    return regex.sub(r"[\p{M}\p{S}]", lambda mark: str(ord(mark[0])), normalise(sentence))


def _describe_group(group: list[Pair], pairs: list[Pair]) -> str:
    [(sentence, count)] = Counter(side for pair in group for side in set(pair)).most_common(1)
    example = f", such as {sentence[:60]!r} in {count:,} pairs" if count > 1 else ""
    return (
        f"{len(group):,} of its {len(pairs):,} pairs form one group, linked by sentences that "
        f"they share{example}. A group stays together, or the test would hold sentences that "
        "were trained on, and that leaves too few pairs to hold out. Remove placeholders and "
        "repeated sentences, or add more varied pairs."
    )
