"""Brings each `book/NAME.ipynb` up to date with `book/NAME.py`.

`python -m tools.chapters` executes the stale chapters; naming chapters executes those, stale or
not. Where only prose has changed, the new text is put around the stored outputs.
"""

import argparse
import base64
import os
import sys
import time
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from grader.quizzes.chapter import with_quiz
from seqbook.files import write_atomically
from tools import BOOK, ROOT
from tools.staleness import fingerprint

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def chapter_sources() -> list[Path]:
    return sorted(BOOK.glob("[0-9][0-9]_*.py"))


def page_sources() -> list[Path]:
    """The chapters, and the pages with code that have no number and no assignment."""
    return sorted(BOOK.glob("*.py"))


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def read_source(source: Path) -> NotebookNode:
    """The chapter without outputs, stamped with the fingerprint that its outputs must have."""
    notebook = jupytext.read(source, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": KERNEL,
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
            "seqbook": {"fingerprint": fingerprint([c.source for c in code_cells(notebook)])},
        }
    )
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.source = with_quiz(cell.source, source.stem)
        cell.metadata = nbformat.from_dict({k: v for k, v in cell.metadata.items() if k == "tags"})
    return notebook


def read_stored(source: Path) -> NotebookNode:
    return nbformat.read(source.with_suffix(".ipynb"), as_version=4)


def is_stale(source: Path) -> bool:
    if not source.with_suffix(".ipynb").is_file():
        return True
    return read_stored(source).metadata.get("seqbook") != read_source(source).metadata.seqbook


def execute(source: Path) -> None:
    notebook = read_source(source)
    client = NotebookClient(notebook, timeout=None, record_timing=False, coalesce_streams=True)
    client.execute(cwd=str(source.parent), env=os.environ | {"TQDM_DISABLE": "1"})
    _store(source, notebook)


def refresh_prose(source: Path) -> None:
    _store(source, read_stored(source))


def _store(source: Path, executed: NotebookNode) -> None:
    notebook = read_source(source)
    if notebook.metadata.seqbook != executed.metadata.seqbook:
        sys.exit(f"The code of {source.name} changed while it ran. Run it again.")
    previews = ROOT / "_build" / "plots"
    for outdated in previews.glob(f"{source.stem}_*.png"):
        outdated.unlink()
    pairs = zip(code_cells(notebook), code_cells(executed), strict=True)
    for count, (cell, ran) in enumerate(pairs, start=1):
        cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
        for output in cell.outputs:
            if picture := output.get("metadata", {}).get("image/png"):
                # The book takes a picture's description from its cell.
                cell.metadata["mystnb"] = {"image": {"alt": picture["alt"]}}
                png = base64.b64decode(output.data["image/png"])
                write_atomically(previews / f"{source.stem}_{count:02}.png", png)
    write_atomically(source.with_suffix(".ipynb"), nbformat.writes(notebook) + "\n")


def main() -> None:
    sources = {source.stem: source for source in page_sources()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CHAPTER")
    parser.add_argument("--if-stale", action="store_true", help="execute named ones only if stale")
    options = parser.parse_args()
    if unknown := set(options.names) - set(sources):
        parser.error(f"no chapter {', '.join(sorted(unknown))}; choose from {', '.join(sources)}")
    for name in options.names or sources:
        if not is_stale(sources[name]) and (options.if_stale or not options.names):
            refresh_prose(sources[name])
            print(f"{name}: outputs are current")
            continue
        print(f"{name}: executing", flush=True)
        started = time.perf_counter()
        try:
            execute(sources[name])
        except CellExecutionError as error:
            if error.ename != "DataUnavailable":
                sys.exit(f"{name} failed:\n{error}")
            print(f"{name}: SKIPPED for want of data. {error.evalue}")
        else:
            print(f"{name}: executed in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
