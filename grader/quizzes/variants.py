"""Draws the variants of a question: one for the book, and several others for a course."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from random import Random

from grader.quizzes.formulas import Values
from grader.quizzes.questions import Question, read_quiz
from seqbook.i18n import joined
from seqbook.i18n.passages import has_words, one_line
from seqbook.messages import listed, message, translated_passage

VARIANTS = 5
CODE_OR_MATHEMATICS = re.compile(r"(`[^`]+`|\$[^$]+\$)")
_MOST_DRAWS = 2000
# In tolerances. Two values' ranges touch at 2, and the rest is room for a student's rounding.
_LEAST_GAP = 3


@dataclass(frozen=True)
class Option:
    """Its words are Markdown. A numeric question's options are not shown, and have a value."""

    text: str
    why: str
    is_right: bool
    value: float = 0


@dataclass(frozen=True)
class Variant:
    text: str
    options: tuple[Option, ...]
    # How far from a value a typed number may be. None for a multiple-choice question.
    tolerance: float | None
    values: Values

    @property
    def right(self) -> Option:
        return next(option for option in self.options if option.is_right)

    @property
    def wrong(self) -> list[Option]:
        return [option for option in self.options if not option.is_right]


# By quiz, and then by each question's title.
Bank = dict[str, dict[str, list[Variant]]]


def course_bank(quizzes: list[str], secret: str) -> Bank:
    return {
        quiz: {
            f"{number:02} {question.name.replace('_', ' ')}": course_variants(question, secret)
            for number, question in enumerate(read_quiz(quiz), start=1)
        }
        for quiz in quizzes
    }


def book_variant(question: Question) -> Variant:
    return next(draws(question, "book"))


def course_variants(question: Question, secret: str) -> list[Variant]:
    """No two are alike, and none is like the book's."""
    taken = [book_variant(question)]
    more = draws(question, f"course {secret}")
    while len(taken) <= VARIANTS:
        variant = next(more)
        if not any(_are_alike(variant, other) for other in taken):
            taken.append(variant)
    return taken[1:]


def draws(question: Question, seed: str) -> Iterator[Variant]:
    """Only those in which every mistake can be told from the answer, and from each other."""
    random = Random(f"{seed} {question.quiz} {question.name}")
    for _ in range(_MOST_DRAWS):
        values = question.compute(random) if question.compute else {}
        if question.decimals is None:
            variant = _choice(question, values, random)
        else:
            variant = _numeric(question, values, question.decimals)
        if _is_clear(variant):
            yield variant
    raise ValueError(f"{question.quiz}.py: {question.name} has too few usable draws")


def plain_number(value: float) -> str:
    """As a program reads it: with no exponent, and without the noise of binary fractions."""
    return f"{round(value, 6) + 0:f}".rstrip("0").rstrip(".")


def _choice(question: Question, values: Values, random: Random) -> Variant:
    pairs = [(question.right, question.why), *((each.text, each.why) for each in question.wrong)]
    options = [
        Option(_filled(text, values), _filled(why, values), is_right=place == 0)
        for place, (text, why) in enumerate(pairs)
    ]
    random.shuffle(options)
    return Variant(_filled(question.text, values), tuple(options), None, values)


def _numeric(question: Question, values: Values, decimals: int) -> Variant:
    def option(name: str, why: str) -> Option:
        text = f"{round(values[name], decimals) + 0:.{decimals}f}".replace("-", "−")
        return Option(text, _filled(why, values), name == "answer", values[name])

    options = option("answer", question.why), *(option(w.value, w.why) for w in question.wrong)
    form = message(f"quiz.{['whole', 'decimal', 'decimals'][min(decimals, 2)]}", count=decimals)
    text = joined(_filled(question.text, values), " ", form.render())
    return Variant(text, options, 10.0**-decimals if decimals else 0, values)


def _is_clear(variant: Variant) -> bool:
    if variant.tolerance is None:
        return len({option.text for option in variant.options}) == len(variant.options)
    pairs = [(a.value, b.value) for a, b in combinations(variant.options, 2)]
    pairs.append((variant.right.value, 0))  # or a guess of 0 would pass
    return all(abs(a - b) > _LEAST_GAP * variant.tolerance for a, b in pairs)


def _are_alike(one: Variant, other: Variant) -> bool:
    """Whether the answer to one would do for the other."""
    if one.tolerance is not None:
        return abs(one.right.value - other.right.value) <= 2 * one.tolerance
    # Where nothing is computed, only the order of the options can differ.
    return one.text == other.text and (bool(one.values) or one.options == other.options)


def _filled(text: str, values: Values) -> str:
    """One paragraph, with a value in place of each `<<name>>`."""

    def fill(part: str, is_prose: bool) -> str:
        return re.sub(r"<<(\w+)>>", lambda name: _shown(values[name[1]], is_prose), part)

    text = one_line(text)
    parts = CODE_OR_MATHEMATICS.split(translated_passage(text) if has_words(text) else text)
    return "".join(fill(part, place % 2 == 0) for place, part in enumerate(parts))


def _shown(value: object, is_prose: bool) -> str:
    if isinstance(value, list):
        *first, last = (_shown(each, is_prose) for each in value)
        if is_prose:
            return message("quiz.list", first=listed(first), last=last).render()
        return ", ".join([*first, last])
    text = plain_number(float(f"{value:.4g}")) if isinstance(value, float) else str(value)
    return text.replace("-", "−") if is_prose else text
