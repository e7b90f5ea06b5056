"""The Sphinx extension that makes the book's site, in any of its languages.

It needs only the packages that `.github/workflows/pages.yml` installs, which leave out PyTorch.
"""

import shutil
from pathlib import Path

from sphinx.application import Sphinx

from seqbook.i18n import language_named
from tools.contents import pages
from tools.site import downloads, editions, equations, links, scripts, search


def add_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html":
        return
    folder = Path(app.outdir, downloads.FOLDER)
    shutil.rmtree(folder, ignore_errors=True)
    notebooks = [page.name for page in pages() if page.notebook]
    publication = downloads.Publication.from_environment()
    downloads.write_copies(folder, notebooks, publication, language_named(app.config.language))
    # The copies link to these, and Sphinx puts its own at addresses that change.
    figures = "book/interactive"
    shutil.copytree(Path(app.srcdir, figures), Path(app.outdir, figures), dirs_exist_ok=True)
    search.write_sections(app)


def start_edition(app: Sphinx) -> None:
    editions.sources_digest()  # now, or an edit during the build would count as rendered
    Path(app.outdir, editions.STAMP).unlink(missing_ok=True)


def finish_edition(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html":
        return
    site = Path(app.outdir)
    if not (app.statuscode or app._warncount):
        (site / editions.STAMP).write_text(editions.sources_digest(), "utf-8")
    editions.link_editions(site)
    # Not a warning, which would fail the build.
    if outdated := editions.outdated_translations(site):
        print(f"Older than the English: {', '.join(outdated)}. Run `make translations`.")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", start_edition)
    app.connect("builder-inited", scripts.write_words)
    app.connect("doctree-resolved", links.add_links)
    app.connect("doctree-resolved", equations.let_equations_wrap)
    app.connect("html-page-context", search.add_scripts)
    app.connect("build-finished", add_files)
    app.connect("build-finished", finish_edition, priority=900)
    return {"parallel_read_safe": True}
