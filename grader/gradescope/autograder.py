"""What `run_autograder` does. We are root, and judge; the notebook runs as another user."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from grader.gradescope import results
from grader.gradescope.package import CHECKS, REFERENCE
from grader.running.isolation.other_user import keep_out, start_as_other_user
from grader.running.isolation.view import training_data
from grader.running.remote.reference import require_passes
from grader.running.runner import Failure, run_job
from seqbook.checks.recording import Recording, read_recording
from seqbook.data.fetch import cache_folder
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.messages import message
from seqbook.running.files import files_for
from seqbook.running.notebooks import Notebook, Unreadable, files_under, read_notebook
from seqbook.running.result import Result
from seqbook.running.session import fetch_data
from seqbook.running.work import find_work

_HOME = Path("/autograder")


def prepare(recording: Recording) -> None:
    """While the image is built: gets the data, tries the solutions, and then deletes them."""
    fetch_data(recording)
    reference = _HOME / "source" / REFERENCE
    require_passes(_run(read_notebook(reference), recording), recording)
    reference.unlink()
    print(f"The solutions of {recording.assignment} pass here, and have now been deleted.")


def grade(recording: Recording) -> None:
    """After a fault of ours there are no results, which Gradescope shows as a failure."""
    output = _HOME / "results" / "results.json"
    output.unlink(missing_ok=True)
    try:
        file, notebook = _handed_in(_HOME / "submission", recording)
    except Unreadable as error:
        content = results.unreadable(str(error))
    else:
        if isinstance(result := _run(notebook, recording), Failure):
            raise SeqbookError(result.problem)
        content = results.results(result, recording, file)
    write_atomically(output, json.dumps(content, indent=1))


def _run(notebook: Notebook, recording: Recording) -> Result | Failure:
    # The other data are test labels, and the downloads that hold them.
    held_out = {path for path in cache_folder().rglob("*") if path.is_file()} - {*training_data()}
    # An image may keep the zip file where it was put to be unpacked.
    keep_out([_HOME, *held_out, *Path("/tmp").glob("*"), *Path("/var/tmp").glob("*")])
    return run_job(recording, start_as_other_user, notebook)


def _handed_in(folder: Path, recording: Recording) -> tuple[str, Notebook]:
    """The notebook that answers most, with its files. A second one could read what it left."""
    # We may read anything, so a link must not lead us out.
    inside = [
        path for path in files_under(folder) if path.resolve().is_relative_to(folder.resolve())
    ]
    paths = {path.relative_to(folder).as_posix(): path for path in inside}
    notebooks, problem = {}, message("gradescope.no_notebook", name=recording.assignment).render()
    for name in (name for name in paths if name.lower().endswith(".ipynb")):
        try:
            notebooks[name] = read_notebook(paths[name])
        except Unreadable as error:
            problem = str(error)

    def rank(name: str) -> tuple[int, bool]:
        attempted = len(find_work(notebooks[name], recording).attempted)
        return attempted, paths[name].stem == recording.assignment

    best = max((n for n in notebooks if not notebooks[n].is_chapter), key=rank, default=None)
    if best is None:
        raise Unreadable(problem)
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    files = {n: paths[p].read_bytes() for n, p in files_for(notebooks[best], best, sizes).items()}
    return best, replace(notebooks[best], files=files)


if __name__ == "__main__":
    try:
        step = prepare if "--prepare" in sys.argv else grade
        step(read_recording(_HOME / "source" / CHECKS))
    except SeqbookError as error:
        sys.exit(f"seqbook: {error}")
