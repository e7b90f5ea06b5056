"""Gets a result for one student's notebooks."""

from dataclasses import dataclass

from seqbook.checks.recording import GivenNotebook, Recording
from seqbook.checks.verdict import Verdict
from seqbook.messages import Message, message
from seqbook.running.child import Start, start_plain
from seqbook.running.notebooks import Notebook, Unreadable, parse_notebook
from seqbook.running.plain.execution import Execution, Outcome, Place
from seqbook.running.plain.matching import Matching, Step, likeness, solutions_above
from seqbook.running.plain.questions import answers_in
from seqbook.running.plain.verdicts import Credit, credit, lack_behind, note_on, traceback_of
from seqbook.running.result import Answer, Result

# Work that takes longer than this is not run a second time for the sake of its messages.
_SECOND_RUN_SECONDS = 20
_MOST_NOTES = 10
# With so much of a missing notebook in it, another has been joined with it.
_MERGED = 0.8
_BLANK = ("NotImplementedError", "NameError")


def run_plain(notebook: Notebook, recording: Recording, start: Start = start_plain) -> Result:
    """The assignment's other notebooks are among this one's files, under their own names."""
    result, matchings = Result(), {}
    for given in recording.notebooks:
        try:
            found = _notebook_for(given, notebook, recording)
        except Unreadable as error:
            _without(given, result, message("plain.unreadable", problem=str(error)), is_open=True)
            continue
        if not found:
            _without(given, result, message("plain.not_handed_in", notebook=given.name))
            continue
        matchings[given.name] = matching = Matching(found, given)
        written, pictures = answers_in(matching, notebook.files)
        result.written.update(written)
        result.pictures.update(pictures)
    _Run(recording, matchings, notebook.files, start).add_to(result)
    return result


def _notebook_for(given: GivenNotebook, main: Notebook, recording: Recording) -> Notebook | None:
    if (name := f"{given.name}.ipynb") in main.files:
        return parse_notebook(main.files[name], name)
    is_unnamed = not any(f"{each.name}.ipynb" in main.files for each in recording.notebooks)
    nearest = max(recording.notebooks, key=lambda each: likeness(main, each))
    is_merged_in = likeness(main, given) >= _MERGED
    return main if (is_unnamed and nearest is given) or is_merged_in else None


def _without(given: GivenNotebook, result: Result, why: Message, is_open: bool = False) -> None:
    """A notebook that is missing earns nothing. One that is damaged has no score yet."""
    result.notes.append(why)
    result.doubts.extend([] if is_open else [why])
    for cell in (cell for cell in given.cells if cell.answer):
        if cell.role == "test":
            result.answers[cell.answer] = Answer(verdict=Verdict(status="not-started", summary=why))
        else:
            result.written[cell.answer] = ""
        if is_open:
            result.unjudged[cell.answer] = why


@dataclass
class _Run:
    """Scores come from a run with the hidden tests, and words from a process that never saw one."""

    recording: Recording
    matchings: dict[str, Matching]
    files: dict[str, bytes]
    start: Start

    def add_to(self, result: Result) -> None:
        every = {
            (name, n): s for name, m in self.matchings.items() for n, s in enumerate(m.steps())
        }
        steps = _through_last(every, [place for place, step in every.items() if step.test])
        if not any("ipynb" in step.full for step in steps.values()):
            self.files = {n: content for n, content in self.files.items() if n[-6:] != ".ipynb"}
        graded = Execution(self.recording, self.files, self.start, with_hidden=True).through(steps)
        points = {exercise.name: exercise.points for exercise in self.recording.exercises}
        shown = graded | self._without_hidden(steps, graded)
        notes = {at: note_on(at[0], s, shown[at]) for at, s in steps.items() if not s.test}
        for place, step in ((place, step) for place, step in steps.items() if step.test):
            earned = credit(graded[place], most := points[step.test])
            numbers, code = self._solution_to(place[0], step)
            causes = [
                note
                for at, note in notes.items()
                if note and at[0] == place[0] and steps[at].number in numbers
            ]
            verdict = _verdict(step, earned, graded[place], shown[place], causes, code == "")
            share = earned.points / most if most and verdict.status != "passed" else 0.0
            result.answers[step.test] = Answer(verdict=verdict, code=code or "", share=share)
            if earned.doubt:
                doubt = message("plain.about", name=step.test, what=earned.doubt)
                if earned.is_open:
                    result.unjudged[step.test] = doubt
                else:
                    result.doubts.append(doubt)
        result.notes.extend([*filter(None, notes.values())][:_MOST_NOTES])
        if any(graded[place].reply.raised for place, step in steps.items() if step.test):
            errors = filter(None, (outcome.reply.raised for outcome in graded.values()))
            lacks = {m.render(): m for e in errors if (m := lack_behind(e, self.recording))}
            doubts = [message("plain.lacked", missing=lack) for lack in lacks.values()]
            result.doubts.extend(doubts[:_MOST_NOTES])

    def _without_hidden(
        self, steps: dict[Place, Step], graded: dict[Place, Outcome]
    ) -> dict[Place, Outcome]:
        """As far as the last test that raised an error which cannot be shown."""
        unexplained = [
            place
            for place, step in steps.items()
            if step.test and graded[place].has_seen_hidden and graded[place].reply.raised
            if not _is_blank(graded[place], self._solution_to(place[0], step)[1] == "")
        ]
        again = _through_last(steps, unexplained)
        again = {at: step for at, step in again.items() if not (step.test and graded[at].stopped)}
        if sum(graded[place].seconds for place in again) > _SECOND_RUN_SECONDS:
            return {}
        shown = Execution(self.recording, self.files, self.start, with_hidden=False).through(again)
        # Another error comes of leaving out hidden code, and would mislead.
        return {at: each for at, each in shown.items() if each.kind in ("", graded[at].kind)}

    def _solution_to(self, notebook: str, test: Step) -> tuple[set[int], str | None]:
        """The student's cells for the nearest solutions above a test. None if it has none."""
        matching = self.matchings[notebook]
        indices = solutions_above(matching.given, test.test)
        cells = {cell: None for index in indices for cell in matching.written_for(index)}
        own = {cell for index in indices for cell in matching.copies[index]}
        code = "\n\n".join(cell.source for cell in cells if cell.is_code or cell in own)
        return {cell.number for cell in cells}, code if indices else None


def _through_last(steps: dict[Place, Step], wanted: list[Place]) -> dict[Place, Step]:
    return dict([*steps.items()][: [*steps].index(wanted[-1]) + 1]) if wanted else {}


def _is_blank(graded: Outcome, is_untouched: bool) -> bool:
    return is_untouched and graded.kind in _BLANK


def _verdict(
    step: Step,
    earned: Credit,
    graded: Outcome,
    shown: Outcome,
    causes: list[Message],
    is_untouched: bool,
) -> Verdict:
    if not (graded.stopped or graded.reply.raised or earned.why):
        return Verdict(status="passed", summary=message("checks.passed"))
    if _is_blank(graded, is_untouched):
        return Verdict(status="not-started", summary=message("plain.not_started"))
    evidence = []
    if graded.stopped:
        summary = message("running.answer_stopped", why=graded.stopped)
    elif earned.why:
        summary = earned.why
    elif shown.reply.raised:
        summary, evidence = message("plain.failed"), [traceback_of(shown)]
    else:
        is_hidden = step.full != step.source
        summary = message("plain.failed_hidden" if is_hidden else "plain.failed")
        evidence = [traceback_of(graded)]
    return Verdict(status="failed", summary=summary, evidence=[*causes, *evidence])
