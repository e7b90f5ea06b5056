"""Finds answers that are more alike than chance explains. It never changes a grade.

Short exercises have few right answers, so only what is rare in the class counts as evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

_RUN = 20  # characters in a fingerprint, once each name is cut to one letter and spaces are gone
_LEAST_SHARED = 60  # fingerprints, or about three lines of code
_LEAST_SHARE = 0.7
_NEARLY_ALL = 0.9
_RARE = 6  # a fingerprint in more versions than this is an idiom

Answers = dict[str, str]  # code, by exercise
_EXERCISE_BITS = 0xFFF  # the lowest of a fingerprint's, which say whose it is
_WEIGHTS = np.random.default_rng(0).integers(2**63, size=_RUN)


@dataclass(frozen=True)
class Likeness:
    students: list[str]
    exercises: list[str]
    # Of the shorter one's unusual code.
    share: float


class Comparison:
    """Takes skeletons. Fingerprints are kept in arrays, because a large class has millions."""

    def __init__(
        self, answers: Iterable[tuple[str, Answers]], references: Answers, stubs: Answers
    ) -> None:
        self._exercises = list(references)
        self._given = self._fingerprints(stubs)
        self._public = self._own(references)
        self._copies: dict[str, list[str]] = {}
        # Students, by the fingerprints of their code that are not the reference's.
        self._versions: dict[bytes, list[str]] = defaultdict(list)
        for student, written in answers:
            own = self._own(written)
            is_public = _are_among(own, self._public)
            if same := self._copied(own, own[is_public]):
                self._copies[student] = same
            self._versions[own[~is_public].tobytes()].append(student)

    def copies_of_solutions(self) -> dict[str, list[str]]:
        """Who has the reference's code, whatever the names, in half the exercises or more."""
        return self._copies

    def similar_answers(self) -> list[Likeness]:
        """Groups whose code is the same but for names and comments, then pairs that come close."""
        authors = list(self._versions.values())
        versions = [np.frombuffer(prints, np.int64) for prints in self._versions]
        (everyone := np.concatenate([np.empty(0, np.int64), *versions])).sort()
        rare, shared = [], []
        for prints in versions:
            holders = everyone.searchsorted(prints, "right") - everyone.searchsorted(prints)
            rare.append(prints[holders <= _RARE])
            shared.append(prints[(holders > 1) & (holders <= _RARE)])
        found = [
            Likeness(students, self._names(prints), 1.0)
            for students, prints in zip(authors, rare, strict=True)
            if len(students) > 1 and len(prints) >= _LEAST_SHARED
        ]
        for (one, other), count in _overlaps(shared).items():
            share = count / min(len(rare[one]), len(rare[other]))
            if count >= _LEAST_SHARED and share >= _LEAST_SHARE:
                names = self._names(np.intersect1d(rare[one], rare[other]))
                found.append(Likeness(authors[one] + authors[other], names, share))
        return sorted(found, key=lambda likeness: (-likeness.share, likeness.students))

    def _fingerprints(self, answers: Answers) -> np.ndarray:
        """Sorted, and each once."""
        each = (_hashes(answers.get(name, "")) | n for n, name in enumerate(self._exercises))
        prints = np.sort(np.concatenate([np.empty(0, np.int64), *each]))
        return prints[np.diff(prints, prepend=prints[:1] - 1) != 0]

    def _own(self, answers: Answers) -> np.ndarray:
        prints = self._fingerprints(answers)
        return prints[~_are_among(prints, self._given)]

    def _copied(self, own: np.ndarray, common: np.ndarray) -> list[str]:
        mine, theirs, both = (
            np.bincount(prints & _EXERCISE_BITS, minlength=len(self._exercises))
            for prints in (own, self._public, common)
        )
        same = np.flatnonzero((theirs > 0) & (both >= _NEARLY_ALL * (mine + theirs - both)))
        is_copy = 2 * len(same) >= len(theirs) and theirs[same].sum() >= _LEAST_SHARED
        return [self._exercises[number] for number in same] if is_copy else []

    def _names(self, prints: np.ndarray) -> list[str]:
        return sorted(self._exercises[number] for number in np.unique(prints & _EXERCISE_BITS))


def _hashes(skeleton: str) -> np.ndarray:
    """One for each run of characters."""
    if len(skeleton) < _RUN:
        return np.empty(0, np.int64)
    codes = np.frombuffer(skeleton.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    return np.convolve(codes, _WEIGHTS, "valid") & ~_EXERCISE_BITS


def _are_among(prints: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.searchsorted(prints, "right") > ordered.searchsorted(prints)


def _overlaps(versions: list[np.ndarray]) -> Counter[tuple[int, int]]:
    holders: dict[int, list[int]] = defaultdict(list)
    for number, prints in enumerate(versions):
        for fingerprint in prints.tolist():
            holders[fingerprint].append(number)
    return Counter(pair for numbers in holders.values() for pair in combinations(numbers, 2))
