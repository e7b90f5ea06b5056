"""Generates `exercises/` from `solutions/`: `python -m tools.exercises [NAME ...]`.

With `--try`, also judges each assignment's own answers, as `seqbook try` does.
"""

import argparse
import sys

import nbformat

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.data_files import hand_out_data
from grader.assignments.hints import hand_out_hints
from grader.assignments.recorder import record
from grader.assignments.trials import try_assignment
from seqbook.checks.recording import SUFFIX, read_recording
from seqbook.checks.secrecy import for_learners
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from tools import ROOT


def generate(assignment: Assignment, again: bool) -> None:
    folder = ROOT / "exercises" / assignment.name
    path = folder / f"{assignment.name}{SUFFIX}"
    # The last bits of a result depend on the processor, so an unchanged source is left alone.
    last = read_recording(path) if path.is_file() else None
    if again or not last or last.source_digest != assignment.digest:
        write_atomically(path, for_learners(record(assignment)).to_json())
    write_atomically(
        folder / f"{assignment.name}.ipynb", nbformat.writes(assignment.release) + "\n"
    )
    hand_out_hints(assignment, folder)
    hand_out_data(assignment.data_files(), folder, last.data_digests if last else ())


def main() -> None:
    assignments = assignments_in(ROOT / "solutions")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="record these afresh")
    parser.add_argument("--try", action="store_true", dest="try_answers")
    parser.add_argument("--only", metavar="EXERCISE", help="try this exercise alone")
    parser.add_argument("--seeds", type=int, default=0, help="try right answers on N secrets too")
    parser.add_argument("--verbose", action="store_true", help="print every message in full")
    options = parser.parse_args()
    if unknown := set(options.names) - set(assignments):
        parser.error(f"solutions/ has no {', '.join(sorted(unknown))}")
    failures = 0
    for assignment in [assignments[name] for name in options.names or assignments]:
        generate(assignment, again=bool(options.names))
        print(f"exercises/{assignment.name} is up to date")
        # Among several assignments, `--only` finds the one that has the exercise.
        wanted = len(options.names) == 1 or options.only in (None, *assignment.references)
        if options.try_answers and wanted:
            how = {"only": options.only, "seeds": options.seeds, "verbose": options.verbose}
            failures += try_assignment(assignment, print, **how)
    if failures:
        sys.exit(f"{failures} answers did not get the verdict that they should.")


if __name__ == "__main__":
    try:
        main()
    except SeqbookError as error:
        sys.exit(str(error))
