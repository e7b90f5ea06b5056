"""Judges an assignment's own answers: the reference, the blank, mistakes and alternatives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grader.assignments.assignment import Assignment
from grader.assignments.lint import lint
from grader.assignments.probing import with_hidden_probes
from seqbook.checks.notebook import judge_here
from seqbook.checks.observe import load_probes
from seqbook.checks.recording import Exercise, Recording
from seqbook.checks.verdict import Verdict
from seqbook.errors import SeqbookError


@dataclass(frozen=True)
class Trial:
    """An answer, and the verdict that it should get."""

    label: str
    source: str
    status: str
    mistake: str = ""

    def judge(self, assignment: Assignment, exercise: Exercise) -> Verdict:
        part = f"the {self.label} of {exercise.name}"
        with assignment.among_its_data(), assignment.locating_errors(part):
            probes = load_probes(assignment.text("probes.py"))
            return judge_here(exercise, assignment.namespace_with(self.source), probes)

    def problem(self, verdict: Verdict) -> str:
        """What is wrong with the verdict, if anything."""
        if (verdict.status, verdict.mistake) == (self.status, self.mistake):
            return ""
        if self.status == "passed":
            return "A right answer should pass."
        if not self.mistake:
            return "The notebook as it is handed out should count as not started."
        if verdict.status == "passed":
            return "It would get full marks. Add a probe that shows the mistake."
        return "It does not get its own hint. Add an unscored probe that tells it from the others."


def trials(assignment: Assignment, exercise: Exercise) -> Iterator[Trial]:
    yield Trial("reference", assignment.references[exercise.name], "passed")
    for name, source in assignment.alternatives[exercise.name].items():
        yield Trial(f"alternative {name}", source, "passed")
    yield Trial("blank", exercise.stub, "not-started")
    for name in exercise.hints:
        yield Trial(f"mistake {name}", assignment.mistaken(exercise.name, name), "failed", name)


def try_assignment(
    assignment: Assignment,
    recording: Recording,
    say: Callable[[str], None],
    *,
    only: str | None,
    seeds: int,
    verbose: bool,
) -> int:
    """Judges as the notebook does, then as `seeds` courses would. Returns how many went wrong."""
    exercises = [exercise for exercise in recording.exercises if only in (None, exercise.name)]
    if only is not None and not exercises:
        names = ", ".join(assignment.references)
        raise SeqbookError(f"{assignment.name} has no exercise {only}: {names}.")
    with assignment.among_its_data(), assignment.locating_errors():
        failures = sum(_try_exercise(assignment, e, say, seeds, verbose) for e in exercises)
    if recording.data_digests:
        say(f"Students also get: {', '.join(recording.data_digests)}")
    for warning in lint(assignment, recording):
        say(warning)
    return failures


def _try_exercise(
    assignment: Assignment, visible: Exercise, say: Callable[[str], None], seeds: int, verbose: bool
) -> int:
    rounds = {"visible": visible}
    rounds |= {f"seed {n}": with_hidden_probes(assignment, visible, str(n)) for n in range(seeds)}
    failures = 0
    for label, exercise in rounds.items():
        for trial in trials(assignment, exercise):
            if label != "visible" and trial.status != "passed":
                continue
            verdict = trial.judge(assignment, exercise)
            heading = f"{exercise.name}, {trial.label}, {label}"
            if problem := trial.problem(verdict):
                failures += 1
                say(f"WRONG {heading}: {problem}\n{verdict.report(exercise)}\n")
            elif verbose and label == "visible":
                say(f"ok    {heading}\n{verdict.report(exercise)}\n")
            elif verdict.summary.id == "checks.passed_with_scores":
                say(f"ok    {heading} {verdict.summary_text(exercise)}")
            elif label == "visible":
                say(f"ok    {heading}")
    if seeds:
        secrets = "1 secret" if seeds == 1 else f"{seeds} secrets"
        say(f"      {visible.name}: tried the right answers under {secrets}")
    return failures
