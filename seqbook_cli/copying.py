"""Brings a learner's folder up to date with the installed course, without touching their work."""

import contextlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from seqbook.checks.recording import SUFFIX
from seqbook.content import CONTENT
from seqbook.digests import short_digest
from seqbook.files import write_atomically
from seqbook.i18n import LANGUAGES, Language, speaking
from seqbook.running.notebooks import notebooks_under
from seqbook_cli.lab_links import with_links

# The digest of each file as we gave it, by which we know that the learner has not changed it.
RECORD = ".seqbook-copied.json"
_FOR_LEARNERS = [
    "book/*.md",
    "book/*.ipynb",
    "book/figures/*.svg",
    "book/interactive/*",
    "book/results/*.json",
    "exercises/*/*.json",
    "exercises/*/*.toml",
    "exercises/*/*.ipynb",
]


@dataclass
class Changes:
    """Names of files, relative to the learner's folder."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    # The course has a newer version, but the learner's work is in the file or depends on it.
    held_back: list[str] = field(default_factory=list)
    # The learner's work is in the file, which was the same but for its language.
    in_other_language: list[str] = field(default_factory=list)


def copy_course(course: Path, folder: Path, language: Language = "en") -> Changes:
    files = [path for pattern in _FOR_LEARNERS for path in sorted(course.glob(pattern))]
    for checks in sorted(course.glob(f"exercises/*/*{SUFFIX}")):
        files += _data_files(checks)
    names = [path.relative_to(course).as_posix() for path in files if path.is_file()]
    contents = {name: _to_hand_out(course, name, language) for name in names}
    newest = {name: _digest(content, name) for name, content in contents.items()}
    present = {name: digest(folder / name) for name in newest if (folder / name).exists()}
    record = _read_record(folder)
    untouched = {
        name for name, found in present.items() if found in (newest[name], record.get(name))
    }
    in_progress = _assignments_in_progress(folder, untouched)
    pinned = {n for n in present if present[n] != newest[n] and _is_pinned(n, in_progress)}
    kept_runs = _runs_that_stay(folder, contents, untouched)
    pinned |= kept_runs | {
        name
        for name in newest
        if record.get(name) != newest[name] and _runs_read_by(contents[name]) & kept_runs
    }
    changes = Changes()
    for name, wanted in newest.items():
        is_newer = record.get(name) != wanted
        # Even a missing notebook must wait, if it is newer than the checks that stay.
        must_wait = name in pinned or (
            is_newer and name.replace(".ipynb", ".checks.json") in pinned
        )
        stays = must_wait or (name in present and name not in untouched)
        is_translated = stays and is_newer and _is_an_edition(course, name, record.get(name))
        must_wait &= not is_translated
        if present.get(name) == wanted:
            record[name] = wanted
        elif (name not in present or name in untouched) and not must_wait:
            write_atomically(folder / name, contents[name])
            (changes.updated if name in present else changes.added).append(name)
            record[name] = wanted
        elif is_newer:
            (changes.in_other_language if is_translated else changes.held_back).append(name)
    if record != _read_record(folder):
        write_atomically(folder / RECORD, json.dumps(record, indent=1) + "\n")
    return changes


def _to_hand_out(course: Path, name: str, language: Language) -> bytes:
    path, is_chapter = course / name, name.startswith("book/")
    if path.suffix not in (".md", ".ipynb") or (language == "en" and not is_chapter):
        return path.read_bytes()
    if language == "en" or course != CONTENT:  # only the installed course has catalogues
        text = path.read_text("utf-8")
    else:
        from grader.editions import translated_page  # English is spared the quizzes' code

        text = translated_page(f"{name.partition('/')[0]}/{path.stem}", language)
    with speaking(language):
        return with_links(path, text) if is_chapter else text.encode()


def _is_an_edition(course: Path, name: str, given: str | None) -> bool:
    """Whether what the learner was given is the present page, in one language or another."""
    return (course / name).suffix in (".md", ".ipynb") and any(
        _digest(_to_hand_out(course, name, language), name) == given for language in LANGUAGES
    )


def _data_files(checks: Path) -> list[Path]:
    with contextlib.suppress(ValueError, AttributeError):  # `check` will say that it is damaged
        return [checks.parent / n for n in json.loads(checks.read_bytes()).get("data_digests", ())]
    return []


def digest(path: Path) -> str:
    return _digest(path.read_bytes() if path.is_file() else b"not a file", path.name)


def _digest(content: bytes, name: str) -> str:
    """The same after Jupyter has only opened and saved a notebook, and for either line ending."""
    content = content.replace(b"\r\n", b"\n")
    if name.endswith(".ipynb"):
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            cells = [
                cell | {"source": "".join(cell["source"])} for cell in json.loads(content)["cells"]
            ]
            content = json.dumps(cells, sort_keys=True).encode()
    return short_digest(content)


def _read_record(folder: Path) -> dict[str, str]:
    """Without one, every file that differs from the course's counts as the learner's work."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _assignments_in_progress(folder: Path, untouched: set[str]) -> set[str]:
    """Work may also be in a renamed notebook or a copy, which uses the same checks."""
    notebooks = [path.relative_to(folder) for path in notebooks_under(folder / "exercises")]
    return {path.parts[1] for path in notebooks if path.as_posix() not in untouched}


def _runs_that_stay(folder: Path, contents: dict[str, bytes], untouched: set[str]) -> set[str]:
    """Those that the learner made or reads, and whose keys the newer ones do not share."""
    chapters = [p for p in folder.glob("book/*.ipynb") if f"book/{p.name}" not in untouched]
    read = _runs_read_by(b"".join(path.read_bytes() for path in chapters if path.is_file()))
    runs = [n for n in contents if n.startswith("book/results/") and (folder / n).is_file()]
    theirs = [name for name in runs if name in read or name not in untouched]
    return {name for name in theirs if _keys((folder / name).read_bytes()) != _keys(contents[name])}


def _runs_read_by(notebook: bytes) -> set[str]:
    names = re.findall(rb'load_result\(\\"(\w+)', notebook)
    return {f"book/results/{name.decode()}.json" for name in names}


def _keys(run: bytes) -> list[set[str]]:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        return [set(json.loads(run).get(part, ())) for part in ("metrics", "settings", "details")]
    return []


def _is_pinned(name: str, in_progress: set[str]) -> bool:
    """Checks belong to the text that they came with, and newer ones could undo a pass."""
    top, assignment, *_ = name.split("/")
    return top == "exercises" and assignment in in_progress and not name.endswith(".toml")
