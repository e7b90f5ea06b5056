#!/bin/sh
# Grades three notebooks in the image "seqbook", as docs/server.md does. One reads the course's secret.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

container() {
    docker run --rm --interactive --user "$(id -u):$(id -g)" --volume "$work:/work" \
        --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
        --security-opt systempaths=unconfined "$@"
}

container seqbook init course --assignment 01_backprop
container --entrypoint python seqbook - <<'PYTHON'
import json
from pathlib import Path

from grader.assignments.assignment import Assignment

assignment = Assignment(Path("course/solutions/01_backprop"))
right = json.dumps(assignment.source)
prying = {"cell_type": "code", "source": "open('/work/course/secret.txt')"}
prying = json.dumps({"cells": [*assignment.source.cells, prying]})
Path("class").mkdir()
for name, text in {"blank": json.dumps(assignment.release), "prying": prying, "right": right}.items():
    Path("class", f"{name}.ipynb").write_text(text)
PYTHON
container seqbook grade class --course course

cat "$work/course/grades.csv"
grep -q '^blank,01_backprop,graded,0,17,' "$work/course/grades.csv"
grep -q '^right,01_backprop,needs-marking,17,17,' "$work/course/grades.csv"
grep -q 'raised FileNotFoundError' "$work/course/feedback/prying/01_backprop/01_backprop.html"
echo "The container grades, and students' code cannot see the course."
