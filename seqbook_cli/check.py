"""`seqbook check`: a learner's progress, by the grader's own steps without the hidden probes."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from seqbook.checks.data_files import altered_files, with_data_from
from seqbook.checks.hints import self_check_points
from seqbook.checks.project import check_form
from seqbook.checks.recording import Recording, read_recording, recordings_near
from seqbook.errors import SeqbookError
from seqbook.i18n import current_language, reworded, speaking, speaking_of, translated
from seqbook.i18n.choosing import language_in_terminal
from seqbook.messages import listed, message, words
from seqbook.running.files import files_beside
from seqbook.running.notebooks import Notebook, notebooks_under, read_notebook
from seqbook.running.result import Answer, Result
from seqbook.running.run import run_notebook
from seqbook.running.session import fetch_data
from seqbook.running.work import assignment_of, find_work
from seqbook_cli.progress import (
    Progress,
    best_of_each,
    show_course,
    show_next_step,
    show_readiness,
)
from seqbook_cli.terminal import console, say

_CONVENTION = re.compile(r'^check\("[^"]*", "([^"]*)", convention="(\w+)"\)', re.MULTILINE)
_STYLES = {"passed": "green", "failed": "red", "not-started": "dim"}


def check(path: Path) -> int:
    with speaking(language_in_terminal(path)):
        return _check(path)


def _check(path: Path) -> int:
    if not path.exists():
        raise SeqbookError(words("progress.no_path", path=str(path)))
    read = cache(read_recording)
    notebooks, unchecked = [], []
    for file in notebooks_under(path) if path.is_dir() else [path]:
        try:
            if progress := _check_notebook(file, read):
                notebooks.append(progress)
        except SeqbookError as error:  # such as missing data, which the others may not need
            say(f"{file}: {reworded(str(error))}\n", "red")
            unchecked.append(str(file))
    if not (notebooks or unchecked):
        raise SeqbookError(words("progress.no_assignment", path=str(path)))
    assignments = best_of_each(notebooks)
    if len(assignments) > 1:
        show_course(assignments)
        if unchecked:
            say(words("progress.unchecked", files=listed(unchecked)) + "\n", "red")
    elif assignments and not assignments[0].started:
        _show_title(assignments[0].recording, assignments[0].file)
        say(words("progress.not_started") + "\n", "dim")
    show_next_step(assignments)
    return 2 if unchecked else int(any(progress.exercises_left for progress in assignments))


def _check_notebook(file: Path, read: Callable[[Path], Recording]) -> Progress | None:
    """Returns None for a notebook that is not an assignment."""
    notebook = read_notebook(file)
    if notebook.is_chapter:
        return None
    recordings = {name: read(found) for name, found in recordings_near(file.parent).items()}
    recording = recordings.get(assignment_of(notebook, recordings.values()) or file.stem)
    if not recording:
        return None
    for named in _CONVENTION.findall("\n".join(cell.source for cell in notebook.cells)):
        recording.require_convention(*named)
    work = find_work(notebook, recording)
    answered = {name for name, text in work.written.items() if text}
    if not (work.attempted or answered):
        return Progress(file, recording)
    _show_title(recording, file)
    for note in altered_files(file.parent, recording.data_digests):
        say(f"! {note.render()}", "yellow")
    recording = with_data_from(file.parent, recording)
    notebook = replace(notebook, files=files_beside(notebook, file))
    with speaking_of(recording.edition, current_language()):
        passed = _run_and_show(notebook, recording, file)
    show_readiness(progress := Progress(file, recording, True, passed, answered))
    return progress


def _show_title(recording: Recording, file: Path) -> None:
    with speaking_of(recording.edition, current_language()):
        say(f"{translated(recording.title)} ({file})", "bold")


def _result(notebook: Notebook, recording: Recording, file: Path) -> Result:
    if files := [each.name for each in recording.exercises if each.form == "file"]:
        answers = {files[0]: Answer(verdict=check_form(file.parent))}  # it is not trained again
        return Result(answers=answers, written=find_work(notebook, recording).written)
    with console.status(words("progress.running")) as status:

        def show(exercise: str) -> None:
            status.update(words("progress.checking", exercise=exercise))

        fetch_data(recording)
        return run_notebook(notebook, recording, judging=show)


def _run_and_show(notebook: Notebook, recording: Recording, file: Path) -> set[str]:
    """Returns the exercises that pass."""
    result = _result(notebook, recording, file)
    for exercise in recording.exercises:
        answer = result.answers[exercise.name]
        headline, _, evidence = answer.verdict.report(exercise).partition("\n\n")
        say(headline, _STYLES[answer.verdict.status])
        if evidence:
            say(f"\n{evidence}\n")
    for name, text in result.written.items():
        state = words("progress.answered" if text else "progress.not_answered")
        say(f"{'✎' if text else '○'} {name}: {state}", "" if text else "dim")
        if text and (points := self_check_points(file.parent, recording.assignment, name)):
            say(f"\n{points}\n")
    lost = [message("running.unrepeated", name=n, why=why) for n, why in result.unrepeated.items()]
    for note in [*result.notes, *lost]:
        say(f"! {note.render()}", "yellow")
    return {name for name, answer in result.answers.items() if answer.verdict.status == "passed"}
