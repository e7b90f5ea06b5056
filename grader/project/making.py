"""Draws a course's test set, trains the baselines on what is left, and writes the project."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from itertools import compress, pairwise
from pathlib import Path

from grader.assignments.data_files import HIDDEN, MOST_MEGABYTES
from grader.project.assignment import KEY, TIERS, AnswerKey, Tier
from grader.project.starter import OWN_CREDIT, TATOEBA_CREDIT, starter_with
from seqbook.data.fetch import DataUnavailable
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.project.baselines import BASELINES, train_baselines
from seqbook.project.budget import MINUTES, Budget
from seqbook.project.data import FOLDER, ProjectData, TestSet, as_lines, files_of
from seqbook.project.drawing import Draw, default_pairs, draw
from seqbook.project.scoring import SHARES, bleu, exact_share, margin, resampled
from seqbook.translation.holding_out import without_long_pairs
from seqbook.translation.pairs_file import describe_left_out, read_aligned, read_pairs
from seqbook.translation.splits import Pair

Say = Callable[[str], None]

MOST_MINUTES = 600
_FEW_TEST_PAIRS, _LOW_BLEU = 1000, 5
_TIERS = """\
# The percent of the translations' points for matching each baseline, the weakest first. A score
# between two gets a share between theirs. Change the table in assignment.py too.
percent = {percents}
"""


def make_project(
    place: Path, secret: str, files: Sequence[Path], reverse: bool, minutes: float | None, say: Say
) -> None:
    """`files` are none for Tatoeba, one of pairs, or two that are aligned."""
    if place.exists():
        raise SeqbookError(
            f"{place} exists already. If nobody has it yet and you want another, remove that "
            "folder first."
        )
    if not 0 < (minutes := MINUTES if minutes is None else minutes) <= MOST_MINUTES:
        raise SeqbookError(f"--minutes must be above 0, and at most {MOST_MINUTES}.")
    pairs = _own_pairs(files, reverse, say) if files else _tatoeba(reverse)
    drawn = draw(pairs, secret)
    say(f"The first pair, which --reverse turns round: {pairs[0][0][:80]} → {pairs[0][1][:80]}")
    sizes = len(drawn.training), len(drawn.validation), len(drawn.test)
    say("Split: {:,} for training, {:,} for validation, {:,} to test.".format(*sizes))
    test, credit = (
        TestSet(drawn.ids, [s for s, _ in drawn.test]),
        OWN_CREDIT if files else TATOEBA_CREDIT,
    )
    data = files_of(ProjectData(drawn.training, drawn.validation, test, minutes), credit)
    if sum(len(text.encode()) for text in data.values()) > MOST_MEGABYTES * 10**6:
        raise SeqbookError(f"The pairs are over {MOST_MEGABYTES} MB. Use a part of them.")
    key, written = _train_baselines(drawn, minutes, say)
    for warning in _warnings(key):
        say(f"Warning: {warning}")
    rows = zip(drawn.ids, key.references, *written.values(), strict=True)
    _write(
        place,
        {f"{FOLDER}/{name}": text for name, text in data.items()}
        | {
            KEY: key.model_dump_json(indent=1),
            TIERS: _TIERS.format(percents=[round(100 * share) for share in SHARES]),
            f"{HIDDEN}/baselines.tsv": as_lines([("id", "reference", *written), *rows]),
            "assignment.py": _starter(key, minutes, credit),
        },
    )


def _tatoeba(reverse: bool) -> list[Pair]:
    try:
        return [(en, zh) if reverse else (zh, en) for zh, en in default_pairs()]
    except DataUnavailable as error:
        raise SeqbookError(f"{error}\nOr name a file of your own pairs.") from None


def _own_pairs(files: Sequence[Path], reverse: bool, say: Say) -> list[Pair]:
    if len(files) > 2:
        raise SeqbookError("Name one file of pairs, or two files that are aligned line by line.")
    if len(files) == 2:
        file = without_long_pairs(read_aligned(*(reversed(files) if reverse else files)))
    else:
        file = without_long_pairs(read_pairs(files[0], reverse))
    say(f"Pairs in {file.name}: {len(file.pairs):,} ({file.layout}).")
    for line in describe_left_out(file.left_out):
        say(line)
    return list(file.pairs)


def _train_baselines(
    drawn: Draw, minutes: float, say: Say
) -> tuple[AnswerKey, dict[str, list[str]]]:
    """With each one's translations of the test set."""
    speed, tiers, written = Budget(minutes).speed, {}, {}
    total = sum(baseline.share for baseline in BASELINES.values()) * minutes / speed
    say(f"Training three baselines, which takes up to {total + 1:.0f} minutes on this machine.")
    sources, references = zip(*drawn.test, strict=True)
    known_sources, known = zip(*drawn.validation, strict=True)
    is_public = [not each for each in drawn.is_private]

    def half(translations: list[str], chosen: list[bool]) -> tuple[list[str], list[str]]:
        return [*compress(translations, chosen)], [*compress(references, chosen)]

    for name, translator, _ in train_baselines(drawn.training, lambda: Budget(minutes)):
        baseline = BASELINES[name]
        written[name] = found = translator.translate(sources, baseline.width)
        tiers[name] = tier = Tier(
            validation=bleu(translator.translate(known_sources, baseline.width), known).bleu,
            public=(public := bleu(*half(found, is_public))).bleu,
            private=bleu(*half(found, drawn.is_private)).bleu,
            exact=exact_share(found, references),
        )
        say(f"{name}: BLEU {tier.validation:.1f} (validation), {tier.public:.1f} (public half)")
    second, best = (resampled(*half(each, is_public)) for each in [*written.values()][-2:])
    key = AnswerKey(
        references=list(references),
        is_private=drawn.is_private,
        tiers=tiers,
        signature=public.signature,
        margin=margin(best - second),
    )
    return key, written


def _warnings(key: AnswerKey) -> list[str]:
    warnings, scores = [], [tier.public for tier in key.tiers.values()]
    if len(key.references) < _FEW_TEST_PAIRS:
        warnings.append(
            f"each half has only {len(key.references) // 2} sentences, so chance moves a "
            f"difference in BLEU by about {key.margin:.1f}. Use more pairs."
        )
    if max(scores) < _LOW_BLEU:
        warnings.append(
            "no baseline has learnt to translate, so the points would say little. Use more pairs, "
            "shorter sentences or more --minutes."
        )
    elif min(scores) < _LOW_BLEU / 2:
        warnings.append(
            "the weakest baseline has hardly learnt anything, so almost any file earns its share. "
            f"Use more --minutes, or lower the first number in {TIERS}."
        )
    elif any(better - worse <= key.margin for worse, better in pairwise(scores)):
        warnings.append(
            "the baselines are not clearly in order, so small differences in BLEU will move many "
            f"points. Use more pairs, or bring the numbers in {TIERS} closer together."
        )
    return warnings


def _starter(key: AnswerKey, minutes: float, credit: str) -> str:
    values = {"minutes": f"{minutes:g}", "credit": credit, "half": f"{len(key.references) // 2:,}"}
    ranked = sorted(key.tiers, key=lambda name: key.tiers[name].public)
    for name, share in zip(ranked, SHARES, strict=True):
        values[name] = f"{key.tiers[name].validation:.1f} | {share:.0%}"
    return starter_with(values)


def _write(place: Path, files: dict[str, str]) -> None:
    """All or nothing, so that an interrupted command leaves no half of a project."""
    place.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".project", dir=place.parents[1]) as scratch:
        for name, text in files.items():
            write_atomically(Path(scratch, place.name, name), text)
        shutil.move(Path(scratch, place.name), place)
