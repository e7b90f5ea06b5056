"""`seqbook grade`: takes in a download, grades it with a progress bar, and sums up."""

import contextlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from grader.cache import Cache, open_cache
from grader.collecting import collect, require_whole_batch
from grader.course import Course
from grader.grading import Grader
from grader.intake.batch import Batch, take_in
from grader.intake.reading import Reader
from grader.intake.senders import all_from, sort_by_student, usable_id
from grader.intake.uploads import list_uploads
from grader.outcome import Outcome, Outcomes
from grader.release import release_changed
from grader.reports import write_reports_from
from grader.roster import Roster
from grader.running.runner import LocalRunner, Runner
from grader.standings import Standing, Standings
from grader.times import apply_times
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook_cli.summary import count_statuses, describe, moved_scores, say_list, say_where
from seqbook_cli.terminal import say

_OUR_OWN_FOLDERS = [
    "autograded",
    "exports",
    "feedback",
    "history",
    "outcomes",
    "release",
    "solutions",
    "source",
]
_MOST_LINES = 15


@dataclass(frozen=True)
class Options:
    assignment: str | None
    student: str | None
    roster: Path | None
    times: Path | None
    jobs: int
    isolate: bool
    again: bool
    scheduler: str | None


def grade(submissions: Path | None, root: Path, options: Options) -> int:
    course, batch, handed_in = Course(root), Batch(), set()
    if not submissions and (options.student or options.times):
        raise SeqbookError("--student and --times describe submissions. Name those too.")
    private = [path.resolve() for path in (root, submissions) if path]
    with course.locked(), _machines(options, private) as machines, open_cache(course) as cache:
        if submissions:
            machines.require_ready()
        if options.roster:
            _keep_roster(course, options.roster)
        outcomes = Outcomes(course)
        before = Standings(course, outcomes).rows  # a release applies new points at once
        release_changed(course, say)
        if submissions:
            with _scratch_folder(course) as scratch:
                batch = _take_in(course, submissions, scratch, options, cache)
                if options.student:
                    _find_student(batch, before)
                handed_in = collect(course, outcomes, batch, submissions)
        require_whole_batch(course)
        again = options.again and bool(handed_in or not submissions)
        grader = Grader(course, outcomes, cache, machines, again)
        due = grader.outstanding(handed_in)
        if due and not submissions:
            machines.require_ready()
        if unchanged := len(handed_in - {(o.student, o.assignment) for o in due}):
            say(f"Not run, because unchanged or unreadable: {unchanged}")
        finished = _with_progress(grader.grade(due), len(due))
        standings = write_reports_from(course, outcomes, cache)
    if not finished:
        say_list("Changed:", moved_scores(before, standings.rows))
        say("Interrupted. What was graded is kept; run the command again for the rest.")
        sys.stdout.flush()
        os._exit(130)  # without waiting for the running notebooks, which stop when we do
    _sum_up(before, standings, batch)
    say_where(course)
    return 1 if batch.unplaced or any(row.status == "error" for row in standings.rows) else 0


def _machines(options: Options, private: list[Path]) -> contextlib.AbstractContextManager[Runner]:
    if not options.scheduler:
        return contextlib.nullcontext(LocalRunner(options.jobs, options.isolate, private))
    if not options.isolate:
        raise SeqbookError(
            "--scheduler needs isolation: code that can reach a scheduler commands its workers."
        )
    if not importlib.util.find_spec("distributed"):
        raise SeqbookError("--scheduler needs Dask. Install seqbook with its extra, [cluster].")
    from grader.running.cluster.dispatch import Cluster

    return contextlib.closing(Cluster(options.scheduler, private, say))


def _keep_roster(course: Course, path: Path) -> None:
    roster, content, kept = Roster(path), path.read_bytes(), course.roster_file
    if kept.is_file() and kept.read_bytes() != content:
        course.keep_in_history(kept, kept.read_bytes())
    write_atomically(kept, content)
    say(f"The roster has {len(roster.members)} students.")


@contextlib.contextmanager
def _scratch_folder(course: Course) -> Iterator[Path]:
    """In the course, where the next run clears away what a killed one leaves."""
    folder = course.root / ".unpacked"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _take_in(
    course: Course, submissions: Path, scratch: Path, options: Options, cache: Cache
) -> Batch:
    recordings = {name: course.recording(name) for name in course.assignments()}
    if options.assignment and options.assignment not in recordings:
        known = ", ".join(recordings)
        raise SeqbookError(f"The course has no assignment {options.assignment}: {known}.")
    place, root = submissions.resolve(), course.root.resolve()
    if root.is_relative_to(place) or place in [root / name for name in _OUR_OWN_FOLDERS]:
        raise SeqbookError(f"{submissions} holds the course itself. Name the students' folder.")
    uploads = list_uploads(submissions, scratch)
    if options.student:
        files = all_from(options.student, uploads)
    else:
        files = sort_by_student(uploads, in_archive=submissions.is_file())
    batch = take_in(files, Reader(recordings, cache), options.assignment)
    if options.times:
        say_list(f"No time in {options.times.name}:", apply_times(batch, options.times))
    return batch


def _find_student(batch: Batch, rows: list[Standing]) -> None:
    """Lets `--student` be any id, address or name by which the course knows them."""
    for place, new in enumerate(batch.submissions):
        same = [r for r in rows if r.assignment == new.assignment and r.is_called(new.student)]
        if any(row.student == new.student for row in same):
            continue
        if len(same) > 1:
            raise SeqbookError(f"{new.student} could be {' or '.join(r.student for r in same)}.")
        if same:
            batch.submissions[place] = replace(new, student=usable_id(same[0].student))
        say(f"This is graded as {describe(same[0])}." if same else f"{new.student} is new.")


def _with_progress(graded: Generator[Outcome, None, None], total: int) -> bool:
    """Returns False after Ctrl-C."""
    try:
        for _ in tqdm(graded, "Grading", total, unit=" notebooks", disable=not total):
            pass
    except KeyboardInterrupt:
        graded.close()
        return False
    return True


def _sum_up(before: list[Standing], standings: Standings, batch: Batch) -> None:
    rows = standings.rows
    count_statuses(rows)
    say_list("Changed:", moved_scores(before, rows))
    say_list("Passed over:", batch.passed_over, _MOST_LINES)
    problems = [f"{describe(row)}, {row.status}: {row.problem}" for row in rows if row.problem]
    say_list("No score:", problems, _MOST_LINES)
    doubts = [
        f"{describe(r)}: {doubt}" for r in rows if r.status != "missing" for doubt in r.doubts
    ]
    say_list("Check:", [*standings.warnings, *doubts], _MOST_LINES)
    if untimed := sum(bool(row.lateness.doubt) for row in rows):
        say(f"\nFor {untimed}, the time of handing in is not known. Give it with --times.")
    say_list("Could not be placed:", batch.unplaced)
    if batch.unused:
        say(f"\n{len(batch.unused)} other files were not used. The report lists them.")
