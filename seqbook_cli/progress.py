"""Where a learner stands: whether a notebook is ready to hand in, and what to do next."""

from dataclasses import dataclass, field
from pathlib import Path

from seqbook.checks.hints import hint_offer
from seqbook.checks.recording import Recording
from seqbook.i18n import joined
from seqbook.i18n.layout import padded, width_of
from seqbook.messages import listed, words
from seqbook_cli.terminal import say


@dataclass(frozen=True)
class Progress:
    file: Path
    recording: Recording
    started: bool = False
    passed: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)

    @property
    def exercises_left(self) -> list[str]:
        return [e.name for e in self.recording.exercises if e.name not in self.passed]

    @property
    def questions_left(self) -> list[str]:
        return [q.name for q in self.recording.questions if q.name not in self.answered]

    @property
    def ready(self) -> bool:
        return not (self.exercises_left or self.questions_left)


def show_readiness(progress: Progress) -> None:
    exercises = progress.recording.exercises
    passed = [e for e in exercises if e.name in progress.passed and not e.secret]
    secret = listed(e.name for e in exercises if e.secret)
    if not any(e.form == "file" for e in exercises):  # a project's points are not known here
        passing = words(
            "progress.passing",
            passed=len(passed),
            exercises=len(exercises),
            earned=sum(e.points for e in passed),
            points=sum(e.points for e in exercises),
        )
        say(joined(passing, " ", words("progress.secret", exercises=secret)) if secret else passing)
    if progress.ready:
        say(words("progress.ready_file", file=str(progress.file)) + "\n", "bold green")
    else:
        questions = [words("progress.question", question=q) for q in progress.questions_left]
        left = listed([*progress.exercises_left, *questions])
        say(words("progress.not_ready", left=left) + "\n", "yellow")


def best_of_each(notebooks: list[Progress]) -> list[Progress]:
    """One notebook for each assignment, in the course's order, since a learner may keep copies."""
    ranked = sorted(notebooks, key=lambda p: (len(p.passed), len(p.answered), p.started))
    best = {progress.recording.assignment: progress for progress in ranked}
    return [best[name] for name in sorted(best)]


def show_course(assignments: list[Progress]) -> None:
    say(words("progress.heading"), "bold")
    width = max(width_of(progress.recording.assignment) for progress in assignments)
    longest = max(len(progress.recording.exercises) for progress in assignments)
    for progress in assignments:
        done, left = len(progress.passed), len(progress.exercises_left)
        name, bar = padded(progress.recording.assignment, width), "#" * done + "." * left
        count = words("progress.count", done=done, exercises=done + left)
        state, style = _state(progress)
        say(f"  {name}  {bar:{longest}}  {count}  {words(state)}", style)
    passed = sum(len(progress.passed) for progress in assignments)
    exercises = sum(len(progress.recording.exercises) for progress in assignments)
    ready = sum(progress.ready for progress in assignments)
    counts = {"passed": passed, "exercises": exercises, "assignments": len(assignments)}
    say(words("progress.in_all", ready=ready, **counts) + "\n")


def _state(progress: Progress) -> tuple[str, str]:
    if progress.ready:
        return "progress.ready", "green"
    if not progress.started:
        return "progress.not_started", "dim"
    return "progress.in_progress" if progress.exercises_left else "progress.needs_answer", "yellow"


def show_next_step(assignments: list[Progress]) -> None:
    """Finishing what is begun comes before beginning the next."""
    unfinished = [progress for progress in assignments if not progress.ready]
    if not unfinished:
        return
    progress = min(unfinished, key=lambda each: not each.started)
    file, name = progress.file, progress.recording.assignment
    if not progress.started:
        chapter = file.parent.parent.parent / "book" / f"{name}.ipynb"
        step = "progress.next_chapter" if chapter.is_file() else "progress.next_assignment"
        say(words(step, chapter=str(chapter), file=str(file)), "bold")
    elif progress.exercises_left:
        exercise = progress.exercises_left[0]
        say(words("progress.next_exercise", exercise=exercise, file=str(file)), "bold")
        if offer := hint_offer(file.parent, name, exercise):
            say(offer)
    else:
        question = progress.questions_left[0]
        say(words("progress.next_question", question=question, file=str(file)), "bold")
