"""Finds answers that are more alike than chance explains. It never changes a grade.

Short exercises have few right answers, so only what is rare in the class counts as evidence.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, starmap
from typing import Any

import numpy as np
from pygments.token import Comment, Name, String, Text

from grader.reports.pages import tokens_of

_RUN = 20  # characters in a fingerprint, once each name is cut to one letter and spaces are gone
# For the names that a student chooses. Built-in ones, such as `range`, stay.
_LETTERS = {Name: "V", Name.Function: "F", Name.Function.Magic: "F", Name.Class: "O"}
_LEAST_SHARED = 60  # fingerprints, or about three lines of code
_LEAST_SHARE = 0.7
_NEARLY_ALL = 0.9
_RARE = 6  # a fingerprint in more versions than this is an idiom

Answers = dict[str, str]  # code, by exercise
_EXERCISE_BITS = 0xFFF  # the lowest of a fingerprint's, which say whose it is


@dataclass(frozen=True)
class Likeness:
    students: list[str]
    exercises: list[str]
    # Of the shorter one's unusual code.
    share: float


def skeletons(answers: Answers) -> Answers:
    """The code without names, comments and layout."""
    return {name: "".join(starmap(_bare, tokens_of(code))) for name, code in answers.items()}


def _bare(kind: Any, text: str) -> str:
    if kind in Text or kind in Comment:
        return ""
    if kind in String:
        return '"' if text in ("'", '"') else "S"
    return _LETTERS.get(kind, text)


class Comparison:
    """Takes skeletons. Fingerprints are kept in arrays, because a large class has millions."""

    def __init__(self, answers: dict[str, Answers], references: Answers, stubs: Answers) -> None:
        self._exercises = list(references)
        self._given = [_runs(stubs.get(name, "")) for name in references]
        public = self._own_runs(references)
        self._copies: dict[str, list[str]] = {}
        # Students, by the fingerprints of their code that are not the reference's.
        self._versions: dict[bytes, list[str]] = defaultdict(list)
        for student, written in answers.items():
            own = self._own_runs(written)
            if same := self._copied(own, public):
                self._copies[student] = same
            prints = [
                hash(run) & ~_EXERCISE_BITS | number
                for number, runs in enumerate(own)
                for run in runs - public[number]
            ]
            self._versions[np.sort(np.array(prints, np.int64)).tobytes()].append(student)

    def copies_of_solutions(self) -> dict[str, list[str]]:
        """Who has the reference's code, whatever the names, in half the exercises or more."""
        return self._copies

    def similar_answers(self) -> list[Likeness]:
        """Groups whose code is the same but for names and comments, then pairs that come close."""
        authors = list(self._versions.values())
        versions = [np.frombuffer(prints, np.int64) for prints in self._versions]
        everyone = np.concatenate([np.empty(0, np.int64), *versions])
        distinct, counts = np.unique(everyone, return_counts=True)
        holders = [counts[distinct.searchsorted(prints)] for prints in versions]
        rare = [prints[held <= _RARE] for prints, held in zip(versions, holders, strict=True)]
        found = [
            Likeness(students, self._names(prints), 1.0)
            for students, prints in zip(authors, rare, strict=True)
            if len(students) > 1 and len(prints) >= _LEAST_SHARED
        ]
        shared = [
            p[(held > 1) & (held <= _RARE)] for p, held in zip(versions, holders, strict=True)
        ]
        for (one, other), count in _overlaps(shared).items():
            share = count / min(len(rare[one]), len(rare[other]))
            if count >= _LEAST_SHARED and share >= _LEAST_SHARE:
                names = self._names(np.intersect1d(rare[one], rare[other]))
                found.append(Likeness(authors[one] + authors[other], names, share))
        return sorted(found, key=lambda likeness: (-likeness.share, likeness.students))

    def _own_runs(self, answers: Answers) -> list[set[str]]:
        pairs = zip(self._exercises, self._given, strict=True)
        return [_runs(answers.get(name, "")) - given for name, given in pairs]

    def _copied(self, own: list[set[str]], public: list[set[str]]) -> list[str]:
        same = {
            name: len(theirs)
            for name, mine, theirs in zip(self._exercises, own, public, strict=True)
            if theirs and len(mine & theirs) >= _NEARLY_ALL * len(mine | theirs)
        }
        is_copy = 2 * len(same) >= len(public) and sum(same.values()) >= _LEAST_SHARED
        return list(same) if is_copy else []

    def _names(self, prints: np.ndarray) -> list[str]:
        return sorted(self._exercises[number] for number in np.unique(prints & _EXERCISE_BITS))


def _runs(skeleton: str) -> set[str]:
    return {skeleton[start : start + _RUN] for start in range(len(skeleton) - _RUN + 1)}


def _overlaps(versions: list[np.ndarray]) -> Counter[tuple[int, int]]:
    holders: dict[int, list[int]] = defaultdict(list)
    for number, prints in enumerate(versions):
        for fingerprint in prints.tolist():
            holders[fingerprint].append(number)
    return Counter(pair for numbers in holders.values() for pair in combinations(numbers, 2))
