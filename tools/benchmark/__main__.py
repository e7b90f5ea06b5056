"""Prints each part's figures, and exits with 1 if a target is missed or scores disagree."""

import argparse
import sys
import tempfile
from pathlib import Path

import cpuinfo

from seqbook.cores import usable_cores
from tools.benchmark import (
    against_nbgrader,
    large_classes,
    learner,
    marking,
    plain_course,
    term,
    training,
    translator,
)
from tools.benchmark.timing import Report

PARTS = {
    "nbgrader": against_nbgrader.compare,
    "plain": plain_course.compare,
    "scale": large_classes.scale,
    "cluster": large_classes.cluster,
    "term": term.measure,
    "training": training.compare,
    "marking": marking.measure,
    "learner": learner.measure,
    "translator": translator.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--size", type=int, default=100, help="most parts take 3 times this")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"There is no part {min(unknown)}.")
    print(f"{cpuinfo.get_cpu_info().get('brand_raw')}, {usable_cores()} cores")
    report = Report()
    for name in options.parts or PARTS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder), options.size, report)
    sys.exit(1 if report.missed else 0)


if __name__ == "__main__":
    main()
