"""Lists the passages whose Chinese is missing, stale or at fault: `python -m tools.translations`.

With `--update`, also puts the present English into the catalogues, for a translator to work on.
"""

import argparse
import sys
import textwrap
from collections.abc import Iterator

import polib

from seqbook.files import write_atomically
from seqbook.i18n.catalogues import path_of
from tools import ROOT
from tools.translations.faults import faults_in
from tools.translations.merging import merged, write_catalogue
from tools.translations.readme import translated_readmes
from tools.translations.sources import catalogue_names


def problems_in(catalogue: polib.POFile) -> Iterator[str]:
    for entry in catalogue:
        start = textwrap.shorten(entry.msgid, 70, placeholder="…")
        if not entry.translated():
            yield f"{'stale' if entry.fuzzy else 'missing'}: {start}"
        else:
            yield from (f"{fault}, in: {start}" for fault in faults_in(entry.msgid, entry.msgstr))


def main() -> None:
    known = catalogue_names()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CATALOGUE", help="such as book/05_lstm")
    parser.add_argument("--update", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no catalogue {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    passages = problems = 0
    for name in options.names or known:
        catalogue = merged(name)
        if options.update:
            write_catalogue(name, catalogue)
        for problem in problems_in(catalogue):
            print(f"{path_of(name).relative_to(ROOT).as_posix()}: {problem}")
            problems += 1
        passages += len(catalogue)
    for path, text in translated_readmes().items() if options.update else ():
        write_atomically(path, text)
    print(f"{passages:,} passages, with {problems:,} to mend.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
