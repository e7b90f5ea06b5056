"""With `by_probes`, a failed answer earns a share for each probe that it passes in every form."""

import json
from dataclasses import replace

import pytest

from grader.assignments.assignment import Assignment
from grader.running.runner import LocalRunner
from seqbook.running.notebooks import read_notebook
from tests.classroom import code, hand_in, with_cells
from tests.seqbook.running.graders import saved, with_hidden
from tools.sample_class import solved

pytestmark = pytest.mark.kernel

SOURCE = b"""\
# %% [markdown]
# # Sizes

# %% tags=["setup"]
import math
import os

from seqbook.checks import check


# %% exercise="size" points=4
def size(x):
    ### BEGIN SOLUTION
    return abs(x)
    ### END SOLUTION
"""
CHECKS = b"""\
from grader.authoring import Check, Probe

def near(middle):
    return Probe(str(middle), lambda random: {"x": middle + random.uniform(0.1, 0.9)})

CHECKS = {"size": Check([*map(near, (-100, -1, 1, 100))], forbids=["math.fabs"], seconds=0.2)}
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shares")
    sizes = Assignment(hand_in(folder / "sizes", {"assignment.py": SOURCE, "checks.py": CHECKS}))
    plain = with_hidden(sizes)
    flagged = plain.model_copy(deep=True)
    flagged.exercises[0].by_probes = True
    visible = [c.inputs["x"] for p in plain.exercises[0].probes if not p.hidden for c in p.cases]

    def answer(*versions, recording=flagged):
        first, *later = (f"VISIBLE = {visible}\ndef size(x):\n    {each}" for each in versions)
        notebook = json.loads(json.dumps(solved(sizes, {"size": first})))
        path = saved(folder, with_cells(notebook, last=map(code, later)))
        [(_, judged)] = run(recording, iter([(0, read_notebook(path))]))
        return judged.result.answers["size"]

    answer.plain = plain
    with LocalRunner(1, True, []).started_for(plain) as run:
        yield answer


@pytest.mark.parametrize(
    ("versions", "share"),
    [
        (["return x"], 0.5),
        (["return abs(x) if x < 50 else 0"], 0.75),
        (["return abs(x) if x in VISIBLE else 0"], 0),
        (["return abs(x) if x not in VISIBLE else 0"], 0),
        (["return abs(x) if x != VISIBLE[1] else 0"], 0.75),
        (["return math.fabs(x) if x < 50 else x"], 0.25),
        (["raise NotImplementedError()"], 0),
        (["while -2 < x < 0: pass\n    return abs(x)"], 0.75),
        (["return os._exit(1) if x < 0 else x"], 0.5),
        (["return abs(x) if x > -50 else 0", "return x", "return 0"], 0.75),
        (["if x in VISIBLE and x < -50: return 0\n    raise ValueError(x)"], 0),
    ],
)
def test_the_share_is_the_probes_passed_and_changes_nothing_else(graded, versions, share):
    answer = graded(*versions)
    assert answer.share == share
    assert graded(*versions, recording=graded.plain) == replace(answer, share=0)


def test_a_right_answer_needs_no_share(graded):
    answer = graded("return max(x, -x)")
    assert (answer.verdict.status, answer.share) == ("passed", 0)
