"""Gathers the answers that are marked as one: the same text, or the same mistake."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from grader.records import Grade, Key, ManualMark, Submission
from seqbook.digests import short_digest
from seqbook.running.result import Result


@dataclass(frozen=True)
class Member:
    work: Submission
    result: Result
    # Several for a team's work.
    grades: list[Grade]
    mark: ManualMark


@dataclass(frozen=True)
class Group:
    # It comes from the answers, so a mark cannot land on one that was handed in meanwhile.
    id: str
    # The same for answers that are alike, though they are marked one by one.
    family: str
    question: str
    members: list[Member]
    is_alone: bool

    @property
    def mark(self) -> ManualMark:
        """That of those who have one. An answer that came later has none yet."""
        return next((m.mark for m in self.members if _given(m.mark)), ManualMark())

    @property
    def revision(self) -> str:
        """Of the score alone, so that one marker may comment while another scores."""
        return short_digest(repr(_given(self.mark._replace(comment=""))).encode())

    @property
    def is_done(self) -> bool:
        """A blank has its 0 without a marker."""
        points = [(m.grades[0].points[self.question], m.mark) for m in self.members]
        return all(
            each.score is not None and (mark.score is not None or not each.is_exercise)
            for each, mark in points
        )


def groups_of(
    grades: list[Grade], marks: Mapping[Key, Mapping[str, ManualMark]], question: str, apart: bool
) -> list[Group]:
    """Mistakes come by how many made them, and written answers in an order that hides whose."""
    rows: dict[Key, list[Grade]] = defaultdict(list)
    for grade in grades:
        if grade.submission and grade.counts:
            rows[grade.submission.key].append(grade)
    gathered: dict[tuple[str, str, bool], list[Member]] = defaultdict(list)
    shared: dict[str, object] = {}
    for key, theirs in rows.items():
        work, result = theirs[0].submission, theirs[0].result
        mark = marks.get(key, {}).get(question, ManualMark())
        if not (work and result) or not (_is_for_a_marker(result, question) or _given(mark)):
            continue
        alike, own = _likeness(work, result, question)
        given = _given(mark)
        is_alone = apart or bool(given and (mark.alone or shared.setdefault(alike, given) != given))
        name = short_digest(ascii((own, key) if is_alone else alike).encode())
        gathered[name, short_digest(alike.encode()), is_alone].append(
            Member(work, result, theirs, mark)
        )
    sizes = Counter(family for (_, family, _), members in gathered.items() for _ in members)
    groups = [
        Group(n, family, question, found, alone) for (n, family, alone), found in gathered.items()
    ]
    return sorted(groups, key=lambda group: (-sizes[group.family], group.family, group.id))


def _is_for_a_marker(result: Result, question: str) -> bool:
    answer = result.answers.get(question)
    return not answer or answer.verdict.status == "failed" or question in result.unjudged


def _likeness(work: Submission, result: Result, question: str) -> tuple[str, str]:
    """What it shares with others of its group, and all that it says."""
    if question in result.unjudged:  # nothing says that it is like any other
        return ascii([work.key, work.version]), work.version
    if answer := result.answers.get(question):
        code = [line.rstrip() for line in answer.code.splitlines() if line.strip()]
        own = code or work.notebook_digest, answer.verdict.status, answer.verdict.summary.id
        return answer.verdict.mistake or ascii(own), ascii(own)
    text = result.written.get(question, "")
    words = text if "```" in text else text.split()  # in code, spaces mean something
    said = ascii([words, result.pictures.get(question), sorted(work.documents.values())])
    return said, said


def _given(mark: ManualMark) -> object:
    """What a marker chose, which a change of an item's points leaves as it is. False if nothing."""
    score = None if mark.items else mark.score
    chosen = score, mark.items, mark.adjustment, mark.extra_credit, mark.comment
    return chosen != (None, (), 0.0, None, "") and chosen
