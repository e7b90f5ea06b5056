"""Finds a learner's language. Code cells are the same in every edition, so no argument says it."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from seqbook.content import CONTENT
from seqbook.errors import SeqbookError
from seqbook.i18n import Language, language_named
from seqbook.learner_wheel import LANGUAGE_FILE

VARIABLE = "SEQBOOK_LANGUAGE"
# How the title of each of our assignments begins. A stale one is English, with a note in Chinese.
_TITLES: dict[Language, re.Pattern[str]] = {
    "zh-TW": re.compile(r"(?m)^# (作業 \d+\. |期末專題)"),
    "zh-CN": re.compile(r"(?m)^# (作业 \d+\. |期末专题|期末项目)"),
    "en": re.compile(r"(?m)^# (Assignment \d+\. |Final project\. )(?!.*。）)"),
}
_CHECKED = re.compile(r"""\bcheck\(["']([^"']+)""")
_MOST_CELLS_ABOVE_TITLE, _MOST_NOTEBOOKS = 5, 20


def language_of_notebook(stated: object, texts: Iterable[str]) -> Language | None:
    """By its `metadata.seqbook.language` or, since editors drop that, by its Markdown's title."""
    if language := _understood(stated):
        return language
    top = "\n".join(islice(texts, _MOST_CELLS_ABOVE_TITLE))
    return next((language for language, title in _TITLES.items() if title.search(top)), None)


def language_in_notebook(assignment: str = "") -> Language:
    """For code that runs in that assignment's notebook. It never raises, or a check would fail."""
    found = language_asked_for() or next(filter(None, _of_own_notebook(assignment)), None)
    return found or language_around(Path.cwd()) or installed_language()


def language_in_terminal(path: Path) -> Language:
    """For a command that is given this notebook or folder."""
    folder = path if path.is_dir() else path.parent
    notebooks = chain(folder.glob("*.ipynb"), folder.glob("*/*.ipynb"))
    return printable(
        language_asked_for()
        or _read(path)[0]
        or language_around(folder)
        or next(filter(None, (_read(p)[0] for p in islice(notebooks, _MOST_NOTEBOOKS))), None)
        or installed_language()
    )


def printable(language: Language) -> Language:
    """English is of more use than a question mark for each character."""
    try:
        {"en": "", "zh-TW": "習題", "zh-CN": "习题"}[language].encode(
            sys.stdout.encoding or "utf-8"
        )
    except UnicodeEncodeError:
        return "en"
    except (AttributeError, LookupError):  # whatever stands in for the terminal
        pass
    return language


def language_asked_for() -> Language | None:
    return _understood(os.environ.get(VARIABLE))


def language_kept_in(folder: Path) -> Language | None:
    with contextlib.suppress(OSError, ValueError):
        return _understood((folder / LANGUAGE_FILE).read_text("utf-8-sig"))
    return None


def language_around(folder: Path) -> Language | None:
    folder = folder.resolve()
    return next(filter(None, map(language_kept_in, [folder, *folder.parents])), None)


def installed_language() -> Language:
    """A course's wheel has that of the course."""
    return language_kept_in(CONTENT) or "en"


def _understood(name: object) -> Language | None:
    with contextlib.suppress(SeqbookError):
        return language_named(name) if isinstance(name, str) else None
    return None


def _of_own_notebook(assignment: str) -> Iterator[Language | None]:
    """The session's name may be relative to Jupyter's root, or from before a renaming."""
    if session := os.environ.get("JPY_SESSION_NAME"):
        yield from (_read(path)[0] for path in (Path(session), Path(Path(session).name)))
    yield _read(Path(f"{assignment}.ipynb"))[0]
    for path in sorted(Path.cwd().glob("*.ipynb"))[:_MOST_NOTEBOOKS]:
        language, checked = _read(path)
        yield language if assignment in checked else None


def _read(path: Path) -> tuple[Language | None, set[str]]:
    """With the assignments that it checks."""
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            return _parsed(path.absolute(), path.stat().st_mtime_ns)
    return None, set()


@lru_cache(maxsize=2 * _MOST_NOTEBOOKS)
def _parsed(path: Path, saved: int) -> tuple[Language | None, set[str]]:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        notebook = json.loads(path.read_bytes())
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
        stated = notebook.get("metadata", {}).get("seqbook", {}).get("language")
        language = language_of_notebook(stated, (text for kind, text in cells if kind != "code"))
        return language, {name for _, text in cells for name in _CHECKED.findall(text)}
    return None, set()
