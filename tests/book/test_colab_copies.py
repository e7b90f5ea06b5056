"""The site's files for Colab. `tests/systems/test_colab.py` runs them."""

import base64
import io
import json
import re
import zipfile

import nbformat
import pytest
import yaml
from PIL import Image

from grader.assignments.assignment import Assignment
from grader.assignments.cells import graded_cells
from seqbook.checks.recording import read_recording
from seqbook.running.notebooks import read_notebook
from seqbook.running.work import find_work
from tests.classroom import grades, hand_in
from tools import ROOT
from tools.sample_class import solved
from tools.site import downloads

SITE = "https://example.org/course/"
NOTEBOOKS = [*ROOT.glob("book/*.ipynb"), *ROOT.glob("exercises/*/*.ipynb")]
PAGES = sorted(path.relative_to(ROOT).with_suffix("").as_posix() for path in NOTEBOOKS)


def prose(notebook):
    return "\n".join(
        "".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "markdown"
    )


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colab")
    downloads.write_copies(folder, PAGES, downloads.Publication(SITE, "owner/course"))
    return folder


@pytest.mark.parametrize("page", PAGES)
def test_a_copy_has_its_diagrams_inside_and_links_to_the_site(page, published):
    copy = nbformat.read(published / downloads.copy_name(page), as_version=4)
    original = nbformat.read(ROOT / f"{page}.ipynb", as_version=4)
    nbformat.validate(copy)
    first, *code = (cell for cell in copy.cells if cell.cell_type == "code")
    assert first.source.endswith(f" %pip install --quiet -r {SITE}colab/requirements.txt")
    assert code == [cell for cell in original.cells if cell.cell_type == "code"]
    pictures = re.findall(r"\]\(data:image/png;base64,([^)]+)\)", prose(copy))
    assert len(pictures) == prose(original).count(".svg)")
    for picture in pictures:
        darkest, lightest = (
            Image.open(io.BytesIO(base64.b64decode(picture))).convert("L").getextrema()
        )
        assert darkest < 80 and lightest > 240
    assert re.findall(r"\]\((?!https?:|data:)[^)]*\.\w+[#)]", prose(copy)) == []
    for target in re.findall(rf"\]\({SITE}([\w/]+)\.html", prose(copy)):
        assert list(ROOT.glob(f"{target}.*"))


def test_the_wheel_with_every_assignment_is_small(published):
    (wheel,) = published.glob("*.whl")
    assert (published / "requirements.txt").read_text() == f"{SITE}colab/{wheel.name}\n"
    with zipfile.ZipFile(wheel) as archive:
        chinese = sum(f.compress_size for f in archive.infolist() if f.filename.endswith(".po"))
    assert wheel.stat().st_size - chinese < 2 * 10**6
    assert 0 < chinese < 700_000


@pytest.mark.parametrize("site", [SITE, ""])
@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("exercises")])
def test_nothing_that_a_copy_adds_is_taken_for_work(page, site, tmp_path):
    hand_in(tmp_path, {"copy.ipynb": downloads.standing_alone(page, site)})
    recording = read_recording(ROOT / f"{page}.checks.json")
    work = find_work(read_notebook(tmp_path / "copy.ipynb"), recording)
    assert not work.attempted and set(work.written.values()) == {""}


@pytest.mark.parametrize(("language", "gate"), [("zh-TW", "遺忘閘"), ("zh-CN", "遗忘门")])
def test_a_chinese_copy_sets_its_language_and_shares_the_wheel(language, gate, tmp_path):
    page, publication = "exercises/05_lstm/05_lstm", downloads.Publication(SITE, "owner/course")
    downloads.write_copies(tmp_path, [page], publication, language)
    (path,) = tmp_path.rglob("*.*")
    copy = nbformat.read(path, as_version=4)
    nbformat.validate(copy)
    assert gate in prose(copy) and f"]({SITE}{language}/book/05_lstm.html" in prose(copy)
    assert f'\nos.environ["SEQBOOK_LANGUAGE"] = "{language}"\n' in copy.cells[0].source
    assert copy.cells[0].source.endswith(f" -r {SITE}colab/requirements.txt")
    on_branch = f"/{downloads.BRANCH}/{language}/exercises/05_lstm.ipynb"
    assert publication.link_to_colab(page, language).endswith(on_branch)
    workflow = (ROOT / ".github/workflows/pages.yml").read_text()
    assert f"mv {language}/colab colab/{language}\n" in workflow


def test_the_cell_that_sets_the_language_is_not_taken_for_work(tmp_path):
    page = "exercises/05_lstm/05_lstm"
    copy = downloads.standing_alone(page, SITE)
    copy["cells"][0] = downloads.standing_alone(page, SITE, "zh-TW")["cells"][0]
    hand_in(tmp_path, {"copy.ipynb": copy})
    recording = read_recording(ROOT / f"{page}.checks.json")
    work = find_work(read_notebook(tmp_path / "copy.ipynb"), recording)
    assert not work.attempted and set(work.written.values()) == {""}


def test_a_solved_copy_gets_full_marks(course, grade):
    blank = downloads.standing_alone("exercises/01_backprop/01_backprop", SITE)
    done = nbformat.reads(json.dumps(blank), as_version=4)
    answers = solved(Assignment(ROOT / "solutions/01_backprop"))
    for name, cell in graded_cells(done).items():
        cell.source = graded_cells(answers)[name].source
    grade({"a/work.ipynb": done})
    row = grades(course, "01_backprop")["a"]
    assert row["auto_score"] == row["auto_max"] != ""


def test_the_link_names_the_branch_that_the_workflow_fills(monkeypatch):
    monkeypatch.setenv("SEQBOOK_SITE_URL", SITE.rstrip("/"))
    monkeypatch.setenv("SEQBOOK_REPOSITORY", "owner/course")
    publication = downloads.Publication.from_environment()
    assert publication.site == SITE
    assert publication.link_to_colab("exercises/05_lstm/05_lstm") == (
        "https://colab.research.google.com/github/owner/course/blob/colab-notebooks/"
        "exercises/05_lstm.ipynb"
    )
    workflow = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())
    assert workflow["jobs"]["colab"]["env"]["BRANCH"] == downloads.BRANCH
