"""Opens a course's gradebook, and refuses one that has lost what it held."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator

from grader.cache import Cache
from grader.store.adoption import adopt
from grader.store.backups import back_up, backups_of
from grader.store.database import create_gradebook
from grader.store.folder import FORMAT, NBGRADERS, Folder
from grader.store.gradebook import Gradebook, open_gradebook
from grader.store.migration import migrate, put_away_format_1
from grader.store.state import released
from seqbook.errors import SeqbookError
from seqbook.i18n import Language, language_named


@contextlib.contextmanager
def opened(
    folder: Folder, cache: Cache, say: Callable[[str], None], anew: bool
) -> Iterator[Gradebook]:
    """In the present format. Whatever happens meanwhile, it is backed up afterwards.

    `anew` accepts that the marks are gone.
    """
    if folder.read_format() == NBGRADERS:
        adopt(folder, say)
    version, is_old = folder.read_format(), (folder.root / "outcomes").is_dir()
    is_empty = not (folder.gradebook.is_file() and folder.gradebook.stat().st_size)
    has_graded = not anew and (is_old or folder.grades.exists() or bool(backups_of(folder)))
    if is_empty and has_graded:
        raise _lost(folder)
    if is_empty:
        create_gradebook(folder)
    with open_gradebook(folder) as gradebook:
        if not gradebook.has_table("seqbook_submission"):
            # nbgrader's commands make a blank gradebook wherever they find none.
            if has_graded and (version == FORMAT or (is_old and not gradebook.students())):
                raise _lost(folder)
            if version == FORMAT:
                with gradebook.transaction():
                    gradebook.add_our_tables()
            else:
                migrate(folder, gradebook, cache, say)
        if version != FORMAT:
            put_away_format_1(folder)
            folder.write_format(language=_released_language(gradebook))
        try:
            yield gradebook
        finally:
            # A full disk has been reported already, or soon is.
            with contextlib.suppress(OSError, sqlite3.OperationalError):
                back_up(folder)


def _released_language(gradebook: Gradebook) -> Language | None:
    """For a course whose own note of it is damaged."""
    wordings = (gradebook.state(released(name)).wording for name in sorted(gradebook.assignments()))
    return next((language_named(wording.split()[0]) for wording in wordings if wording), None)


def _lost(folder: Folder) -> SeqbookError:
    backups = backups_of(folder)
    way = f"goes back to {backups[0]}" if backups else "begins a new one, without the marks"
    return SeqbookError(
        f"{folder.gradebook} is missing or has been emptied, and it held the marks. Nothing has "
        f"been changed. Put back a copy of your own, or run seqbook restore --course "
        f"{folder.root}, which {way}."
    )
