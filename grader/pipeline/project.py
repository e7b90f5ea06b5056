"""Joins the final project to the pipeline: its results, its leaderboard and its notes."""

from collections.abc import Iterator, Mapping

from grader.pipeline.workspace import Workspace
from grader.project.assignment import Project
from grader.project.standings import pseudonym_of
from grader.records import Grade, Submission
from grader.reports.leaderboard import leaderboard_page, standing_rows
from grader.running.jobs import Failure, failure
from grader.store import submitted
from grader.store.release import with_earlier_cells
from grader.students.tables import as_csv
from seqbook.i18n import LANGUAGES, speaking
from seqbook.running.result import Result


def project_results(
    space: Workspace, project: Project, works: Mapping[int, Submission]
) -> Iterator[tuple[int, Result | Failure]]:
    """In this process, since no code of the students' is run."""
    from grader.project.scoring import score_work  # it imports PyTorch

    folder, is_closed = space.folder, space.is_closed(project.name)
    recording = with_earlier_cells(space.gradebook, space.recording(project.name))
    for number, work in works.items():
        try:
            files = {name: folder.root / work.files[name] for name in work.translations}
            notebook, name = submitted.load(folder, work), pseudonym_of(work.student, folder.secret)
            yield number, score_work(project, recording, notebook, files, name, is_closed)
        except Exception as error:
            yield number, failure(error)


def write_leaderboards(space: Workspace, grades: list[Grade]) -> None:
    for name, project in space.projects.items():
        theirs = [grade for grade in grades if grade.assignment == name and grade.counts]
        in_use = {space.language, *(grade.language_or(space.language) for grade in theirs)}
        for language in LANGUAGES:
            path = space.folder.leaderboard(name, "" if language == space.language else language)
            if language in in_use:
                with speaking(language):
                    page = leaderboard_page(project.key, theirs, space.is_closed(name))
                space.folder.write_generated(path, page.encode())
            if language not in in_use - {space.language}:
                space.folder.leaderboard(name, language).unlink(missing_ok=True)
        table = "\ufeff" + as_csv(standing_rows(theirs))
        space.folder.write_generated(space.folder.pseudonyms(name), table.encode())


def notes_on_open_projects(space: Workspace, names: list[str]) -> list[str]:
    return [
        f"{name} is still open, so its scores are provisional, from the public half. For the final "
        f"ones: seqbook project close --course {space.folder.root}"
        for name in names
        if space.is_open_project(name)
    ]
