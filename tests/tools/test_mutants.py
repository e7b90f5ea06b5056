import ast
import shutil
import sys

import pytest

from grader.assignments.assignment import Assignment, assignments_in
from seqbook.errors import SeqbookError
from tools import ROOT
from tools.mutants import judging
from tools.mutants.__main__ import main
from tools.mutants.harmless import FILE, read_harmless
from tools.mutants.judging import Bench, Fate, graded_exercises
from tools.mutants.mutation import mutants_of
from tools.mutants.tally import Tally

ASSIGNMENTS = assignments_in(ROOT / "solutions")
# The toy's numbers are all positive, so none of its probes notices this.
UNNOTICED = "{abs(slope) => slope}"


def cell(*lines, given="y = 1"):
    body = [given, "### BEGIN SOLUTION", *lines, "### END SOLUTION"]
    return "\n    ".join(["def f(x: tuple[int, 2], n=3):", *body])


@pytest.mark.parametrize(
    ("line", "name", "kind"),
    [
        ("return x + y", "return x {+ => -} y", "operator"),
        ("return x < y", "return x {< => <=} y", "operator"),
        ("return x.sum()", "return x.{sum => mean}()", "operator"),
        ("return x.sum(dim=-1)", "return x.sum(dim={-1 => 0})", "axis"),
        ("return x[:, None]", "return x[{:, None => None, :}]", "axis"),
        ("return x + 0.5", "return x + {0.5 => 0.25}", "constant"),
        ("return x + y", "return x{ + y => }", "dropped"),
        ("return x.exp()", "return x{.exp() => }", "dropped"),
        ("return torch.tanh(x)", "return {torch.tanh(x) => x}", "dropped"),
        ("return x.T", "return x{.T => }", "dropped"),
        ("x.step()", "{x.step() => pass}", "dropped"),
        ("x += y", "x {+ => }= y", "dropped"),
        ("with no_grad(): x()", "{with no_grad() => if True}:", "dropped"),
    ],
)
def test_each_kind_of_change_is_made_and_named(line, name, kind):
    assert {mutant.name: mutant.kind for mutant in mutants_of(cell(line))}[name] == kind


def test_only_the_answer_is_mutated():
    assert mutants_of(cell("return zip(*x, strict=True)", given="y = x + 1")) == []


def test_a_line_that_stands_twice_gives_two_names():
    names = {mutant.name for mutant in mutants_of(cell("x += 1", "x += 1"))}
    assert {"x += {1 => 2}", "x += {1 => 2} #2"} <= names


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_mutants_are_distinct_and_the_harmless_ones_exist(name):
    assignment = ASSIGNMENTS[name]
    for exercise, excuses in read_harmless(assignment).items():
        reference = assignment.references[exercise]
        mutants = mutants_of(reference)
        sources = {mutant.source for mutant in mutants} - {ast.unparse(ast.parse(reference))}
        names = {mutant.name for mutant in mutants}
        assert len(names) == len(sources) == len(mutants) > 0
        assert excuses.keys() <= names


@pytest.fixture
def toy(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "toy", tmp_path / "solutions" / "toy")
    edit(folder / "assignment.py", "lambda x: slope", "lambda x: abs(slope)")
    return Assignment(folder)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def bench(toy, name, secret="secret"):
    exercise = next(each for each in graded_exercises(toy, secret) if each.name == name)
    return Bench(Assignment(toy.folder), exercise, toy.folder / "results.json")


@pytest.mark.parametrize(
    ("body", "fate"),
    [
        ("return [sum(x[: n + 1]) for n in range(3)]", Fate.SURVIVED),
        ("return x", Fate.WRONG),
        ("return x + 1", Fate.RAISED),
        ("while True: pass", Fate.RAISED),
        pytest.param(
            "return bytes(2**33) and [sum(x[: n + 1]) for n in range(3)]",
            Fate.RAISED,
            marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux limits memory"),
        ),
    ],
)
def test_a_mutant_survives_is_wrong_or_is_stopped(toy, body, fate):
    assert bench(toy, "totals").fate(f"def totals(x):\n    {body}") == fate


def test_hidden_probes_count(toy):
    visible = next(graded_exercises(toy, "secret")).probes[0]
    known = [case.inputs["numbers"] for case in visible.cases]
    source = f"def totals(x): return [sum(x[: n + 1]) for n in range(3)] if x in {known} else x"
    assert bench(toy, "totals").fate(source) == Fate.WRONG


def test_a_quick_run_trains_nothing_and_stores_no_pass(toy):
    fit, source = bench(toy, "fit"), "def fit(xs, ys): return abs"
    assert fit.fate(source, train=False) == Fate.SURVIVED
    assert fit.fate(source) == Fate.WRONG


def test_a_rerun_costs_only_what_changed(toy, monkeypatch):
    source = "def fit(xs, ys): return abs"
    first = bench(toy, "fit")
    assert first.fate(source) == Fate.WRONG
    first.save()
    edit(toy.folder / "probes.py", "def predict", "def unused(): pass\ndef predict")
    with monkeypatch.context() as patch:
        patch.setattr(judging, "observe", None)
        assert bench(toy, "fit").fate(source) == Fate.WRONG
    edit(toy.folder / "probes.py", '"error": max', '"error": 0 * max')
    assert bench(toy, "fit").fate(source) == Fate.SURVIVED


def test_a_reference_that_fails_is_an_error_and_not_a_perfect_score(toy):
    edit(toy.folder / "checks.py", '"error": 0.01', '"error": -1')
    with pytest.raises(SeqbookError, match="toy/fit: the reference solution fails"):
        bench(toy, "fit").fate("def fit(xs, ys): return abs")


def list_harmless(toy, *names, exercise="fit", reason="Slopes are positive."):
    entry = f'[[{exercise}]]\nground = "allowed"\nreason = "{reason}"\nmutants = {list(names)}'
    (toy.folder / FILE).write_text(entry)


def test_a_survivor_is_missed_until_it_is_listed(toy, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tools.mutants.__main__.TARGET", 1.0)
    name, digest = f"return lambda x: {UNNOTICED} * x", toy.digest
    with pytest.raises(SeqbookError, match="under 100% are caught"):
        main([], tmp_path)
    assert f"Missed toy/fit: {name}" in capsys.readouterr().out
    list_harmless(toy, name)
    main(["toy"], tmp_path)
    *_, changing, strict, raw = capsys.readouterr().out.splitlines()
    assert "100.0%" in changing and "100.0%" in strict and "100.0%" not in raw
    assert toy.digest == digest


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("no {such => mutant}", {}, "there is no such mutant"),
        ("slope = sum(ys) {/ => *} sum(xs)", {}, "the checks reject it"),
        ("any", {"exercise": "fat"}, "fat, which is not an exercise"),
        ("any", {"reason": " "}, "cannot be read"),
    ],
)
def test_a_stale_or_unexplained_entry_fails(toy, tmp_path, name, options, message):
    list_harmless(toy, name, **options)
    with pytest.raises(SeqbookError, match=message):
        main([], tmp_path)


def test_the_rates_differ_in_what_they_leave_out():
    tally = Tally({Fate.RAISED: 10, Fate.WRONG: 6, "equivalent": 3, "allowed": 2, "missed": 4})
    counts = [line.partition("(")[2].partition(")")[0] for line in tally.rates().splitlines()]
    assert counts == ["16 of 20", "6 of 10", "16 of 25"]
    assert tally.strict_rate == 0.6
