"""The course while it is being marked, which other commands may change at any time.

It takes no lock on the course, and keeps the grades in memory so that a mark is saved quickly.
"""

import contextlib
import time
import uuid
from collections.abc import Callable, Collection, Iterator

from grader.cache import Cache, open_cache
from grader.pipeline.publishing import unmarked_grades, with_marks, write_grades, write_report
from grader.pipeline.workspace import Workspace
from grader.records import Grade, Key
from grader.store.folder import Folder
from grader.store.gradebook import open_gradebook
from seqbook.errors import SeqbookError

_SECONDS_BETWEEN_READINGS = 5  # while `seqbook grade` is storing one result after another


class LiveCourse:
    space: Workspace

    def __init__(self, folder: Folder, say: Callable[[str], None]) -> None:
        self.folder, self._say, self._connection = folder, say, contextlib.ExitStack()
        self.grades: list[Grade] = []
        self.warnings: list[str] = []
        # Changes whenever anything does.
        self.version = ""
        self._seen: object = None
        self._file, self._read_at = 0, 0.0
        # The grades whose files are behind the gradebook, by student and assignment.
        self._unwritten: dict[Key, Grade] = {}
        self._is_table_behind = self._is_report_behind = False

    def close(self) -> None:
        self._connection.close()

    def read(self) -> None:
        with self.reading():
            return

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with open_cache(self.folder.cache, patience=0) as cache:
            self._connect()
            if not self._seen or time.monotonic() > self._read_at + _SECONDS_BETWEEN_READINGS:
                self._refresh(cache)
            self.space.cache = cache
            yield

    @contextlib.contextmanager
    def changing(self) -> Iterator[set[Key]]:
        """Add to the set each submission whose marks have changed."""
        changed = set[Key]()
        with open_cache(self.folder.cache, patience=0) as cache:
            self._connect()
            with self._gradebook.transaction():
                self._refresh(cache)
                self.space.cache = cache
                yield changed
            self._score_again(changed)

    def write_files(self) -> str:
        """`grades.csv` and the feedback. Returns why not, and then the next call tries again."""
        if not self._is_table_behind:
            return ""
        try:
            with self.folder.publishing(), open_cache(self.folder.cache, patience=0) as cache:
                self._refresh(cache)
                self.space.cache = cache
                write_grades(self.space, self.grades, [*self._unwritten.values()])
        except OSError as error:
            return f"The marks are saved, but grades.csv and the feedback are behind: {error}"
        self._unwritten, self._is_table_behind, self._is_report_behind = {}, False, True
        return ""

    def write_report(self) -> None:
        if self._is_report_behind:
            with self.reading():
                write_report(self.space, self.grades, self.warnings)
            self._is_report_behind = False

    def _connect(self) -> None:
        """Again, if `seqbook restore` has put another file in the gradebook's place."""
        facts = self.folder.gradebook.stat()
        if not facts.st_size:
            raise SeqbookError(f"{self.folder.gradebook} is empty. Run seqbook restore.")
        if facts.st_ino != self._file:
            self._connection.close()
            self._gradebook = self._connection.enter_context(open_gradebook(self.folder))
            self._file, self._seen = facts.st_ino, None

    def _refresh(self, cache: Cache) -> None:
        folder = self.folder
        edited = [folder.deadlines, folder.policy, folder.roster, *folder.solutions.glob("*/*.py")]
        seen = self._gradebook.version(), [p.stat().st_mtime_ns for p in edited if p.exists()]
        if seen == self._seen:
            return
        space = Workspace(folder, self._gradebook, cache, self._say, [])
        space.follow_rubrics()
        self._rows, self.warnings = unmarked_grades(space)
        grades, before = with_marks(space, self._rows), {_key(g): g for g in self.grades}
        self._note([grade for grade in grades if grade != before.get(_key(grade), grade)])
        self._is_table_behind |= bool(before) and len(before) != len(grades)
        self.space, self.grades, self.marks = space, grades, self._gradebook.marks()
        self._seen, self._read_at = seen, time.monotonic()

    def _score_again(self, keys: Collection[Key]) -> None:
        places = [n for n, g in enumerate(self.grades) if g.submission and g.submission.key in keys]
        rescored = with_marks(self.space, [self._rows[place] for place in places])
        self._note([new for n, new in zip(places, rescored, strict=True) if new != self.grades[n]])
        for place, grade in zip(places, rescored, strict=True):
            self.grades[place] = grade
        marks = self._gradebook.marks(min(keys) if len(keys) == 1 else None)
        self.marks.update({key: marks[key] for key in keys})

    def _note(self, changed: list[Grade]) -> None:
        self._unwritten |= {_key(grade): grade for grade in changed}
        self._is_table_behind |= bool(changed)
        self.version = uuid.uuid4().hex


def _key(grade: Grade) -> Key:
    return grade.student, grade.assignment
