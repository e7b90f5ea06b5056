"""The folder `data` that is handed out with a project's notebook."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from seqbook.messages import message
from seqbook.project.wording import ProjectError

FOLDER = "data"


class TestSet(NamedTuple):
    ids: list[str]
    sentences: list[str]


class ProjectData(NamedTuple):
    training: list[tuple[str, str]]
    validation: list[tuple[str, str]]
    test: TestSet
    # The budget.
    minutes: float


def load_project(folder: str | Path = FOLDER) -> ProjectData:
    """Each pair is a sentence and its translation. The test set has no translations."""
    folder = Path(folder)
    try:
        minutes = float(json.loads(_text(folder / "project.json"))["minutes"])
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder / "project.json") from None
    pairs = (_rows(folder / f"{part}.tsv") for part in ("training", "validation"))
    return ProjectData(next(pairs), next(pairs), load_test_set(folder), minutes)


def load_test_set(folder: Path) -> TestSet:
    rows = _rows(folder / "test.tsv")
    return TestSet([id_ for id_, _ in rows], [sentence for _, sentence in rows])


def files_of(data: ProjectData, credit: str) -> dict[str, str]:
    """What `load_project` reads, by name."""
    return {
        "training.tsv": as_lines(data.training),
        "validation.tsv": as_lines(data.validation),
        "test.tsv": as_lines(zip(*data.test, strict=True)),
        "project.json": json.dumps({"minutes": data.minutes, "credit": credit}, indent=1) + "\n",
    }


def as_lines(rows: Iterable[Iterable[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in rows)


def _rows(path: Path) -> list[tuple[str, str]]:
    rows = [line.split("\t") for line in _text(path).split("\n") if line]
    if not rows or any(len(row) != 2 for row in rows):
        raise _damaged(path)
    return [(left, right) for left, right in rows]


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        raise ProjectError(message("project.no_data", file=str(path))) from None
    except UnicodeDecodeError:
        raise _damaged(path) from None


def _damaged(path: Path) -> ProjectError:
    return ProjectError(message("project.damaged_data", file=str(path)))
