"""The zip file that Gradescope takes. It has the hidden probes as drawn, and not the secret."""

from pathlib import Path

from grader.running.remote.bundle import bundle, zipped
from seqbook.checks.recording import Recording

CHECKS, REFERENCE = "checks.json", "reference.ipynb"
_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(recording: Recording, reference: bytes, sources: list[str]) -> bytes:
    """`reference` is the solved notebook, and `sources` the assignment's code."""
    # Read as text, since a checkout on Windows may have given them its own line endings.
    scripts = {n: Path(__file__).with_name(n).read_text("utf-8").encode() for n in _SCRIPTS}
    private = {CHECKS: recording.model_dump_json().encode(), REFERENCE: reference}
    return zipped(scripts | private | bundle(sources))
