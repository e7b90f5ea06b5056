"""Tries the checks on mutants of the reference solutions: `python -m tools.mutants [NAME ...]`."""

import argparse
import sys
from pathlib import Path

from grader.assignments.assignment import assignments_in
from seqbook.errors import SeqbookError
from tools import ROOT
from tools.mutants.survey import survey
from tools.mutants.tally import Tally, heading

TARGET = 0.95


def main(arguments: list[str], root: Path = ROOT) -> None:
    assignments = assignments_in(root / "solutions")
    parser = argparse.ArgumentParser(prog="python -m tools.mutants", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, every assignment")
    parser.add_argument("--secret", default="mutants", help="from which hidden probes are drawn")
    parser.add_argument("--quick", action="store_true", help="leave out the probes that train")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(assignments):
        parser.error(f"solutions/ has no {', '.join(sorted(unknown))}")
    if not options.secret:
        parser.error("the secret may not be empty")
    total, missed, problems = Tally(), [], []
    print(heading())
    for name in dict.fromkeys(options.names or assignments):
        store = root / "_build" / "mutants"
        found = survey(assignments[name], store, options.secret, train=not options.quick)
        print(found.tally.row(name), flush=True)
        total.update(found.tally)
        missed += found.missed
        problems += found.stale
    print(total.row("all"), "", *(f"Missed {line}" for line in missed), total.rates(), sep="\n")
    if total.strict_rate < TARGET:
        problems.append(f"Without the mutants that raise an error, under {TARGET:.0%} are caught.")
    if problems:
        raise SeqbookError("\n".join(problems))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except SeqbookError as error:
        sys.exit(str(error))
