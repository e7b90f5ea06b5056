"""The zip file that Gradescope takes. It has the hidden probes as drawn, and not the secret."""

from pathlib import Path

from grader.running.isolation.preloading import libraries_for
from grader.running.remote.bundle import bundle, zipped
from seqbook.checks.recording import Recording
from seqbook.i18n import Language

CHECKS, LIBRARIES, SOLUTIONS = "checks.json", "preload.txt", "solutions"
LANGUAGE = "language.txt"
_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(
    recording: Recording, solved: dict[str, bytes], sources: list[str], language: Language = "en"
) -> bytes:
    """`solved` are the files of a right submission, and `sources` the assignment's code."""
    # Read as text, since a checkout on Windows may have given them its own line endings.
    files = {n: Path(__file__).with_name(n).read_text("utf-8").encode() for n in _SCRIPTS}
    files[CHECKS] = recording.model_dump_json().encode()
    files[LANGUAGE] = language.encode()
    files[LIBRARIES] = "\n".join(libraries_for(recording)).encode()
    files |= {f"{SOLUTIONS}/{name}": content for name, content in solved.items()}
    return zipped(files | bundle(sources))
