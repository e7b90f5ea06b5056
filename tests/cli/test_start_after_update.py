"""`seqbook start` on a folder that an earlier release filled."""

import json

import pytest

from seqbook_cli import copying, start
from tests.classroom import hand_in, seqbook

CHAPTER, PAGE = "book/01_a.ipynb", "book/interactive/map.html"
RUN = "book/results/read.json"
NOTEBOOK, CHECKS, HINTS = (
    f"exercises/01_a/01_a.{ending}" for ending in ("ipynb", "checks.json", "hints.toml")
)
FILES = [CHAPTER, PAGE, NOTEBOOK, CHECKS, HINTS]
# As that release wrote it, for the "old" version of these files.
RECORD_OF_0_3_0 = """{
 "book/01_a.ipynb": "ffcb41d75021d595",
 "book/interactive/map.html": "fcb69e7fdb7e55c4",
 "exercises/01_a/01_a.checks.json": "fcb69e7fdb7e55c4",
 "exercises/01_a/01_a.hints.toml": "fcb69e7fdb7e55c4",
 "exercises/01_a/01_a.ipynb": "ffcb41d75021d595"
}
"""


def version(text):
    return {"cells": [{"cell_type": "code", "source": [f"{text}\n", "pass"], "outputs": []}]}


class Folder:
    """A learner's folder, and the course that is installed."""

    def __init__(self, root):
        self.path, self.course = root / "mine", root / "course"

    def install(self, text, names=FILES):
        hand_in(self.course, {name: version(text) for name in names})

    def start(self):
        result = seqbook("start", self.path, "--no-lab")
        assert result.exit_code == 0, result.output
        return result.output

    def write(self, name, text):
        hand_in(self.path, {name: version(text)})

    def holds(self, *names):
        notebooks = [json.loads((self.path / name).read_bytes()) for name in names]
        return [notebook["cells"][0]["source"][0].strip() for notebook in notebooks]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = Folder(tmp_path)
    monkeypatch.setattr(start, "CONTENT", folder.course)
    folder.install("old")
    folder.start()
    return folder


def test_what_the_learner_never_changed_is_updated(folder):
    for text in ("new", "newest"):
        folder.install(text, [*FILES, f"book/{text}.ipynb"])
        said = folder.start()
        assert folder.holds(*FILES) == [text] * len(FILES)
        assert f"New:\n  book/{text}.ipynb\nUpdated:\n  {CHAPTER}\n  {NOTEBOOK}\n" in said
        assert "newer" not in said


def test_work_is_kept_with_its_checks_and_the_learner_is_told(folder):
    folder.write(NOTEBOOK, "my answer")
    folder.write(CHAPTER, "my notes")
    assert "newer" not in folder.start()
    folder.install("new")
    for _ in range(2):
        assert f"worked:\n  {CHAPTER}\n  exercises/01_a\n" in folder.start()
        assert folder.holds(*FILES) == ["my notes", "new", "my answer", "old", "new"]


def install_with_run(folder, text, metrics):
    folder.install(f'{text} = load_result("read")', [CHAPTER])
    hand_in(folder.course, {RUN: {"metrics": metrics}})


def metrics_in(folder):
    return json.loads((folder.path / RUN).read_bytes())["metrics"]


@pytest.mark.parametrize("theirs", [CHAPTER, "book/my copy.ipynb", RUN])
def test_a_chapter_and_its_recorded_run_stay_together_when_the_keys_change(folder, theirs):
    install_with_run(folder, "old", {"bleu": 1})
    folder.start()
    mine = {"metrics": {"bleu": 2}} if theirs == RUN else version('mine = load_result("read")')
    hand_in(folder.path, {theirs: mine})
    before = folder.holds(CHAPTER), metrics_in(folder)
    install_with_run(folder, "new", {"ensemble_bleu": 3})
    assert "rename the folder `book`" in folder.start()
    assert (folder.holds(CHAPTER), metrics_in(folder)) == before
    (folder.path / "book").rename(folder.path / "old book")
    assert "newer" not in folder.start()
    assert folder.holds(CHAPTER)[0].startswith("new") and metrics_in(folder) == {"ensemble_bleu": 3}


def test_a_recorded_run_with_the_same_keys_holds_nothing_back(folder):
    install_with_run(folder, "old", {"bleu": 1})
    folder.start()
    folder.write("book/my copy.ipynb", 'mine = load_result("read")')
    install_with_run(folder, "new", {"bleu": 3})
    assert "newer" not in folder.start()
    assert folder.holds(CHAPTER)[0].startswith("new") and metrics_in(folder) == {"bleu": 3}


def test_renaming_an_assignments_folder_gives_the_newer_one_beside_it(folder):
    folder.write(NOTEBOOK, "my answer")
    folder.install("new", [CHECKS])
    assert "exercises/01_a\n" in folder.start()
    (folder.path / "exercises/01_a").rename(folder.path / "exercises/first try")
    assert "newer" not in folder.start()
    kept = [name.replace("01_a/", "first try/") for name in (NOTEBOOK, CHECKS)]
    assert folder.holds(*kept, CHECKS) == ["my answer", "old", "new"]


def test_work_in_a_copy_keeps_its_checks_too(folder):
    folder.write("exercises/01_a/Ann.ipynb", "my answer")
    folder.install("new")
    assert "exercises/01_a\n" in folder.start()
    assert folder.holds(NOTEBOOK, CHECKS) == ["old", "old"]


@pytest.mark.parametrize("has_record", [True, False])
def test_a_missing_notebook_is_put_only_beside_its_own_checks(folder, has_record):
    folder.write("exercises/01_a/Ann.ipynb", "my answer")

    def lose_files():
        (folder.path / NOTEBOOK).unlink()
        if not has_record:
            (folder.path / copying.RECORD).unlink()

    lose_files()
    folder.start()
    assert folder.holds(NOTEBOOK) == ["old"]
    lose_files()
    folder.install("new")
    assert "exercises/01_a\n" in folder.start()
    assert not (folder.path / NOTEBOOK).exists()


def test_saving_is_no_change_but_an_output_is(folder):
    saved = version("old") | {"metadata": {"language_info": {"version": "3.13"}}}
    (folder.path / NOTEBOOK).write_text(json.dumps(saved, indent=1), newline="\r\n")
    saved["cells"][0]["outputs"] = [{"text": "an hour's training"}]
    hand_in(folder.path, {CHAPTER: saved})
    folder.install("new")
    folder.start()
    assert folder.holds(NOTEBOOK, CHECKS, CHAPTER) == ["new", "new", "old"]


def test_a_damaged_notebook_or_a_folder_in_a_files_place_is_left_alone(folder):
    (folder.path / NOTEBOOK).write_bytes(b'{"cells": [{"sou\xff')
    (folder.path / PAGE).unlink()
    (folder.path / PAGE).mkdir()
    folder.install("new")
    folder.start()
    assert (folder.path / NOTEBOOK).read_bytes() == b'{"cells": [{"sou\xff'
    assert (folder.path / PAGE).is_dir()


@pytest.mark.parametrize("record", [None, "[1", "[1]", "null"])
def test_without_a_usable_record_files_are_added_and_none_is_replaced(folder, record):
    (folder.path / copying.RECORD).unlink()
    if record:
        (folder.path / copying.RECORD).write_text(record)
    folder.write(NOTEBOOK, "my answer")
    folder.install("new", [*FILES, "book/02_b.ipynb"])
    for _ in range(2):  # the second time with the record that the first has written
        assert f"  {CHAPTER}\n  {PAGE}\n  exercises/01_a\n" in folder.start()
        assert folder.holds(*FILES) == ["old", "old", "my answer", "old", "old"]
        assert folder.holds("book/02_b.ipynb") == ["new"]


def test_a_folder_that_release_0_3_0_filled_is_updated_with_the_work_kept(folder):
    (folder.path / copying.RECORD).write_text(RECORD_OF_0_3_0)
    folder.write(NOTEBOOK, "my answer")
    folder.install("new")
    folder.start()
    assert folder.holds(*FILES) == ["new", "new", "my answer", "old", "new"]
