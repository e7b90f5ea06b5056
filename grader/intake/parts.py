"""A plain nbgrader assignment may have several notebooks, which together are one submission."""

from collections.abc import Iterable
from pathlib import Path

from grader.records import EXCHANGE_FILES, Submission
from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.running.notebooks import Notebook
from seqbook.running.plain.matching import likeness

# Shares of a given notebook's signs: one that leaves no doubt, and one that no header gives.
SURE, _LIKELY = 0.5, 0.3
# What a fitting name of the file, or of the assignment, counts for.
_NAMED = 0.15


def part_named(recording: Recording, label: str) -> str:
    """The notebook whose name is in the file's, or else the only one."""
    names, file = [given.name for given in recording.notebooks], label.rpartition("/")[2].lower()
    only = names[0] if len(names) == 1 else ""
    return max((name for name in names if name.lower() in file), key=len, default=only)


def has_its_name(work: Submission) -> bool:
    """Whether it is the file that nbgrader would grade."""
    return bool(work.part) and work.file.rpartition("/")[2] == f"{work.part}.ipynb"


def part_of(
    notebook: Notebook, label: str, recordings: Iterable[Recording], told: str
) -> tuple[str, str, float] | None:
    """The assignment and the notebook that it is, and how like that it is.

    `told` is the assignment that its folder, its name or the instructor suggests.
    """
    file, ranked = label.rpartition("/")[2], []
    for recording in recordings:
        for given in recording.notebooks:
            share, is_told = likeness(notebook, given), recording.assignment == told
            is_named = part_named(recording, label) == given.name
            is_exact = is_told and file == f"{given.name}.ipynb"
            if share >= _LIKELY or is_exact or (share and is_told and is_named):
                rank = is_exact and share >= SURE, share + _NAMED * (is_told + is_named)
                ranked.append((rank, recording.assignment, given.name, share))
    best = [each for each in ranked if each[0] == max(ranked)[0]]
    return best[0][1:] if len({assignment for _, assignment, _, _ in best}) == 1 else None


def joined(works: list[Submission]) -> Submission:
    """The first notebook stands for all, and has the others among its files.

    A damaged one goes along as it is, so that the rest is graded.
    """
    whole = sorted((work for work in works if not work.problem), key=_part)
    if len(works) == 1 or not whole:
        return works[0]
    first = whole[0]
    others = sorted((w for w in works if w.part and w.notebook and w is not first), key=_part)
    files = {name: file for work in works for name, file in work.files.items()}
    files |= {f"{work.part}.ipynb": work.notebook for work in others}
    files.pop(f"{first.part}.ipynb", None)
    digests = [
        (name, short_digest(Path(file).read_bytes()))
        for name, file in sorted(files.items())
        if name not in EXCHANGE_FILES
    ]
    last = max(
        whole, key=lambda w: (w.receipt.attempt, w.receipt.order, str(w.receipt.handed_in or ""))
    )
    return first.but(
        receipt=last.receipt,
        timing="undecided" if any(work.timing == "undecided" for work in whole) else last.timing,
        parts={work.part: work.notebook_digest for work in (first, *others)},
        files=files,
        files_digest=short_digest(repr(digests).encode()) if digests else "",
        documents={name: digest for work in whole for name, digest in work.documents.items()},
        attempted=sum(work.attempted for work in whole),
        wrote=any(work.wrote for work in whole),
        guessed=all(work.guessed for work in whole),
    )


def with_earlier_parts(new: Submission, old: Submission | None, root: Path) -> Submission:
    """Handing in one notebook again does not take back the others. `root` is the course's."""
    if not old or new.problem or old.problem or old.parts.keys() <= new.parts.keys():
        return new
    places = {name: str(root / place) for name, place in old.files.items()}
    places = {name: place for name, place in places.items() if name not in EXCHANGE_FILES}
    earlier = old.but(notebook=str(root / old.notebook), files=places, attempted=0)
    kept = [work for work in _apart(earlier) if work.part not in new.parts]
    if not all(Path(file).is_file() for work in kept for file in (work.notebook, *places.values())):
        return new
    together = joined([*kept, *_apart(new)])
    return together.but(receipt=new.receipt, timing=new.timing, attempted=new.attempted)


def _apart(work: Submission) -> list[Submission]:
    return [
        work.but(
            parts={part: digest},
            notebook=work.notebook if part == work.part else work.files[f"{part}.ipynb"],
            notebook_digest=digest,
        )
        for part, digest in work.parts.items()
    ]


def _part(work: Submission) -> str:
    return work.part
