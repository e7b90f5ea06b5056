"""Sets new work against what the course has: whose it is, which is later, and which time counts."""

from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

from grader.records import Entry, Leftovers, Submission, usable_id
from grader.students.times import in_utc

_CLOCKS_DIFFER = 60  # seconds, within which files' dates prove nothing


def with_lasting_ids(works: list[Submission], known: Iterable[Submission]) -> list[Submission]:
    """Under the id that the course has for each person, and never one that is another's."""
    accounts = {_account(old): old.student for old in known if old.receipt.account}
    in_use = {(*account[:2], student) for account, student in accounts.items()}

    def lasting(new: Submission) -> str:
        is_taken = new.receipt.account and (*_account(new)[:2], new.student) in in_use
        own = usable_id(new.receipt.account) if is_taken else new.student
        return accounts.get(_account(new), own)

    return [new.but(student=lasting(new)) for new in works]


def same_uploads(
    works: list[Submission], known: Iterable[Submission]
) -> dict[tuple[str, str], Submission]:
    """For work that has come both with and without its student's name: by key, the other form."""
    numbered = {(*_account(old)[:2], old.receipt.order, old.receipt.one_off): old for old in known}
    return {
        new.key: old
        for new in works
        if new.receipt.order
        and (old := numbered.get((*_account(new)[:2], new.receipt.order, not new.receipt.one_off)))
    }


def _account(work: Submission) -> tuple[str, str, str]:
    return work.assignment, work.receipt.lms, work.receipt.account


def is_same(new: Submission, old: Submission) -> bool:
    is_same_notebook = new.notebook_digest == old.notebook_digest
    return is_same_notebook and old.files_digest in (None, new.files_digest)


class Precedence:
    """Decides whether new work replaces the old. What it cannot tell, it asks."""

    def __init__(self, zone: tzinfo, leftovers: Leftovers, is_vouched_for: bool) -> None:
        """`is_vouched_for`: the instructor says that this is the later work."""
        self._zone, self._leftovers, self._is_vouched_for = zone, leftovers, is_vouched_for

    def needs_score(self, new: Submission, old: Submission) -> bool:
        """An LMS that numbers nothing gives no order, and its files' dates may be anything."""
        is_unordered = new.receipt.lms and not new.receipt.order and not self._order(new, old)
        is_open = not (self._is_vouched_for or is_same(new, old) or _was_replaced(new, old))
        return bool(is_unordered and is_open and new.attempted and not old.problem)

    def allows(self, new: Submission, earlier: Entry, scores_lower: bool = False) -> bool:
        old, order = earlier.submission, self._order(new, earlier.submission)
        if is_same(new, old):
            return True
        if _would_wipe_out(new, earlier):
            why = "is no attempt at the exercises"
        elif self._is_vouched_for or order > 0:
            return True
        elif order < 0 or (_was_replaced(new, old) and not old.problem) or _was_mended(new, old):
            why = "has been replaced by a later file (if this is the later, add --replace)"
        elif sign := _sign_of_age(new, old, scores_lower):
            self._leftovers.undecided.append(
                f"{new.title}: {sign} the work on {new.assignment} that the course has, and "
                "nothing says which came later. If this did, add --replace, or give both "
                "downloads' times with --times."
            )
            return False
        else:
            return True
        stands = f"so the earlier work on {new.assignment} stands"
        self._leftovers.passed_over.append(f"{new.title}: {why}, {stands}")
        return False

    def _order(self, new: Submission, old: Submission) -> float:
        """Above 0 if the new is known to be the later, and 0 if nothing is known."""
        ours, theirs = new.receipt, old.receipt
        if ours.lms == theirs.lms and ours.order and theirs.order:
            return ours.order - theirs.order
        if ours.handed_in and (earlier := old.confirmed or theirs.handed_in):
            return (
                in_utc(ours.handed_in, self._zone) - in_utc(earlier, self._zone)
            ).total_seconds()
        return 0


def _sign_of_age(new: Submission, old: Submission, scores_lower: bool) -> str:
    is_older = new.receipt.saved + _CLOCKS_DIFFER < old.receipt.saved and not old.problem
    return "scores lower than" if scores_lower else "has an earlier date than" if is_older else ""


def _was_replaced(new: Submission, old: Submission) -> bool:
    # Versions that were stored without their other files are known by the notebook alone.
    alone = "" if new.notebook_digest == old.notebook_digest else new.notebook_digest
    is_fresh_file = not (new.receipt.lms or old.by_hand) and new.receipt.saved >= old.receipt.saved
    return not is_fresh_file and not {new.version, alone}.isdisjoint(old.superseded)


def _was_mended(new: Submission, old: Submission) -> bool:
    """A damaged upload has no digest to know it by."""
    return old.by_hand and bool(new.problem or new.receipt.order)


def _would_wipe_out(new: Submission, earlier: Entry) -> bool:
    """A blank or a stray file never takes the place of answers."""
    old = earlier.submission
    if not new.guessed and (new.attempted or new.problem):
        return False
    if old.problem:
        return earlier.run is not None
    if new.attempted and new.file == old.file:
        return False
    return bool(old.attempted or (old.wrote and not new.wrote))


def succeeding(new: Submission, old: Submission | None, by_hand: bool) -> Submission:
    """What the course stores. `by_hand` is work that the instructor has put in another's place."""
    new = new.but(collected=datetime.now(UTC))
    if not old:
        return new
    is_same_group = not new.receipt.lms or new.receipt.name == old.receipt.name
    new = new.but(members=old.members if is_same_group else [])
    ours, theirs, given = new.receipt, old.receipt, new.timing == "given"
    if is_same(new, old):
        # Handing in the same file again makes nobody later.
        keeps_receipt = theirs.lms and (not ours.lms or ours.order > theirs.order)
        return new.but(
            receipt=theirs if keeps_receipt else ours,
            handed_in=ours.handed_in if given else _earlier_time(new, old),
            timing=new.timing if given else old.timing,
            file=new.file if ours.lms or not (theirs.lms or by_hand) else old.file,
            collected=old.collected or new.collected,
            confirmed=new.confirmed or old.confirmed,
            after=old.after,
            by_hand=old.by_hand,
            superseded=old.superseded,
        )
    replaced = dict.fromkeys([*old.superseded, old.version])
    new = new.but(superseded=[each for each in replaced if each not in ("", new.version)])
    if ours.lms or not (theirs.lms or by_hand):
        return new.but(after=old.confirmed or theirs.handed_in or old.after)
    if ours.handed_in:
        new = new.but(timing="given")
    elif new.timing == "download":
        new = new.but(timing="undecided")
    time, new = ours.handed_in or theirs.handed_in, new.but(by_hand=True)
    return new.but(receipt=theirs, handed_in=time, saved=ours.saved, confirmed=old.confirmed)


def _earlier_time(new: Submission, old: Submission) -> datetime | None:
    is_earlier = 0 < new.receipt.order < old.receipt.order and old.timing == "download"
    return new.receipt.handed_in if is_earlier else old.receipt.handed_in or new.receipt.handed_in
