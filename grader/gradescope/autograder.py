"""What `run_autograder` does. We are root, and judge; the notebook runs as another user."""

import json
import shutil
import sys
from pathlib import Path

from grader.gradescope import results
from grader.gradescope.package import CHECKS, LANGUAGE, LIBRARIES, SOLUTIONS
from grader.gradescope.submission import handed_in
from grader.running.isolation.other_user import OtherUser
from grader.running.isolation.view import training_data
from grader.running.jobs import Failure, Judged, judge_job
from grader.running.remote.reference import require_passes
from seqbook.checks.recording import Recording, read_recording
from seqbook.data.fetch import cache_folder
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.i18n import language_named
from seqbook.running.notebooks import Notebook, Unreadable
from seqbook.running.session import fetch_data

_HOME = Path("/autograder")
_SOURCE, _RESULTS = _HOME / "source", _HOME / "results/results.json"


def main() -> None:
    """After a fault of ours there are no results, which Gradescope shows as a failure."""
    _RESULTS.unlink(missing_ok=True)
    try:
        student = OtherUser((_SOURCE / LIBRARIES).read_text("utf-8").split())
        step = _prepare if "--prepare" in sys.argv else _grade
        step(student, read_recording(_SOURCE / CHECKS))
    except SeqbookError as error:
        sys.exit(f"seqbook: {error}")


def download_data() -> None:
    fetch_data(read_recording(_SOURCE / CHECKS))


def _prepare(student: OtherUser, recording: Recording) -> None:
    """While the image is built: tries the solutions, and then deletes them."""
    _, solved = handed_in(_SOURCE / SOLUTIONS, recording)
    require_passes(_run(student, solved, recording), recording)
    shutil.rmtree(_SOURCE / SOLUTIONS)
    print(f"The solutions of {recording.assignment} pass here, and have now been deleted.")


def _grade(student: OtherUser, recording: Recording) -> None:
    of_course = language_named((_SOURCE / LANGUAGE).read_text("utf-8"))
    try:
        names, notebook = handed_in(_HOME / "submission", recording)
    except Unreadable as error:
        content = results.unreadable(str(error), of_course)
    else:
        if isinstance(reply := _run(student, notebook, recording), Failure):
            raise SeqbookError(reply.problem)
        content = results.results(
            reply.result, recording, ", ".join(names), notebook.language or of_course
        )
    write_atomically(_RESULTS, json.dumps(content, indent=1))


def _run(student: OtherUser, notebook: Notebook, recording: Recording) -> Judged | Failure:
    fetch_data(recording)  # it takes much memory for a moment, which a worker will need later
    # The other data are test labels, and the downloads that hold them.
    held_out = {path for path in cache_folder().rglob("*") if path.is_file()} - {*training_data()}
    student.keep_out([_HOME, *held_out])
    return judge_job(recording, student.start, notebook)
