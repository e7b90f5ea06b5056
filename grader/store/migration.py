"""Brings a course folder of format 1, which kept its results in `outcomes/`, to format 2."""

import contextlib
import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from grader.cache import Cache
from grader.records import TIMESTAMP, Leftovers, Receipt, Run, Submission
from grader.store import state
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook
from grader.store.submitted import digest_of, load
from seqbook.checks.verdict import Verdict
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.messages import verbatim
from seqbook.running.result import Answer, Result
from seqbook.running.work import find_work

_DAMAGE = (OSError, ValueError, LookupError, TypeError)
_OLD = ("outcomes", "leftovers.json")


def migrate(folder: Folder, gradebook: Gradebook, cache: Cache, say: Callable[[str], None]) -> None:
    """One transaction. Until it is committed the folder is of format 1, and whole."""
    for path in filter(Path.is_file, (folder.gradebook, folder.manifest, folder.grades)):
        write_atomically(folder.root / "history/format-1" / path.name, path.read_bytes())
    digests = {n: (each.digest, each.checks_digest) for n, each in folder.assignments().items()}
    with gradebook.transaction():
        gradebook.add_our_tables()
        for path in sorted(folder.root.glob("outcomes/*/*/*.json")):
            try:
                outcome = json.loads(path.read_bytes())
                work = _submission(folder, outcome, cache)
                run = _run(folder, outcome, work, *digests.get(work.assignment, ("", "")))
            except _DAMAGE:
                say(f"{path} is damaged. Its marks are kept: grade its download again.")
                continue
            gradebook.put_submission(work)
            gradebook.put_run(work.key, run)
        with contextlib.suppress(*_DAMAGE):  # each is made again if it is lost
            released = json.loads(folder.manifest.read_bytes())["released"]
            for name, facts in released.items():
                gradebook.set_state(state.released(name), state.Released(**facts))
        with contextlib.suppress(*_DAMAGE):
            leftovers = Leftovers.model_validate_json((folder.root / _OLD[1]).read_bytes())
            gradebook.set_state(state.LEFTOVERS, leftovers)
        with contextlib.suppress(*_DAMAGE, csv.Error):
            gradebook.set_state(state.SCORES, list(_scores(folder)))
    say(f"{folder.root} is now of format 2. Its earlier records are in history/format-1.")


def put_away_format_1(folder: Folder) -> None:
    for name in _OLD:
        if (path := folder.root / name).exists():
            (folder.root / "history/format-1").mkdir(parents=True, exist_ok=True)
            path.replace(folder.root / "history/format-1" / name)


def _submission(folder: Folder, outcome: dict[str, Any], cache: Cache) -> Submission:
    sender, key = outcome.get("sender", {}), (outcome["student"], outcome["assignment"])
    lms, is_unreadable = sender.get("lms", ""), outcome["status"] == "unreadable"
    added = {
        "private_key": lms in ("canvas", "moodle"),
        "account": sender.get({"moodle": "key", "gradescope": "email"}.get(lms, ""), ""),
        "attempt": 0 if lms == "canvas" else sender.get("order", 0),
        "late": sender.get("late") if lms == "canvas" else None,
    }
    usual = folder.student_file("submitted", *key, ".ipynb")
    kept = folder.root / (outcome.get("kept") or usual.relative_to(folder.root))
    present = short_digest(kept.read_bytes()) if kept.is_file() else ""
    digest = outcome.get("file_digest") or present
    # A folder that has changed since, or whose time was never read, is taken in again.
    is_whole = is_unreadable or (digest == present and not usual.with_name(TIMESTAMP).exists())
    return Submission(
        student=key[0],
        assignment=key[1],
        receipt=Receipt(**sender | added),
        file=outcome.get("file", ""),
        problem=outcome["problem"] if is_unreadable else "",
        notebook="" if is_unreadable else kept.relative_to(folder.root).as_posix(),
        notebook_digest=digest,
        files_digest=None,
        attempted=sum(bool(answer["code"]) for answer in outcome.get("answers", {}).values())
        or int(outcome["status"] == "error"),
        wrote=any(outcome.get("written", {}).values()),
        by_hand=short_digest(b"") in outcome.get("superseded", []),
        superseded=outcome.get("superseded", []),
        folder_digest=digest_of(usual.parent, cache) if is_whole else "",
    )


def _run(
    folder: Folder, outcome: dict[str, Any], work: Submission, digest: str, checks_digest: str
) -> Run | None:
    """Also for work that has no score now, since it says what the marks were given for."""
    is_scored = outcome["status"] == "examined"
    if not (is_scored or outcome.get("marked_file")):
        return None
    written, pictures = outcome.get("written", {}), {}
    marked = work.notebook_digest if is_scored else outcome["marked_file"]
    # Format 1 kept no pictures, and a damaged resubmission wiped the text.
    if work.problem or any("![" in text or "<img" in text for text in written.values()):
        place = (
            work.notebook or f"submitted/{work.student}/{work.assignment}/{work.assignment}.ipynb"
        )
        with contextlib.suppress(SeqbookError, OSError):
            notebook = load(folder, work.but(notebook=place, notebook_digest=marked))
            found = find_work(notebook, folder.recording(work.assignment))
            written, pictures = written or found.written, found.pictures
    answers = {name: _answer(**answer) for name, answer in outcome.get("answers", {}).items()}
    notes = [verbatim(note) for note in outcome.get("notes", [])]
    is_current = is_scored and outcome.get("assignment_digest", "") in ("", digest)
    return Run(
        result=Result(answers=answers, written=written, pictures=pictures, notes=notes),
        version=work.version,
        notebook_digest=marked,
        documents=None,
        checks_digest=checks_digest if is_current else "",
        grader_digest="",
    )


def _answer(verdict: dict[str, Any], code: str) -> Answer:
    texts = {"summary": verbatim(verdict["summary"]), "evidence": []}
    if verdict["evidence"]:
        texts["evidence"] = [verbatim(verdict["evidence"])]
    return Answer(verdict=Verdict.model_validate(verdict | texts), code=code)


def _scores(folder: Folder) -> Iterator[tuple[str, str, str]]:
    """So that the first run lists any that the upgrade has moved."""
    for row in csv.DictReader(folder.grades.read_text("utf-8-sig").splitlines(keepends=True)):
        if score := row["score"] or (row["auto_score"] and f"{row['auto_score']} before marking"):
            yield row["student"], row["assignment"], score
