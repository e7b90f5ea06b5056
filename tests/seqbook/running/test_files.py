"""Which of a student's files go with a notebook."""

import pytest

from seqbook.running.files import MOST_BYTES, MOST_FILES, files_beside, files_for
from seqbook.running.notebooks import Cell, Notebook


def chosen(code, paths, place="hw/work.ipynb", text=""):
    notebook = Notebook([Cell(1, True, code, ""), Cell(2, False, text, "")], is_chapter=False)
    sizes = paths if isinstance(paths, dict) else dict.fromkeys(paths, 1)
    return files_for(notebook, place, sizes | {place: 1})


def test_the_notebooks_folder_goes_with_it():
    own = ["hw/helpers.py", "hw/data/a.txt"]
    others = ["hw/old.ipynb", "hw/toy.checks.json", "hw/toy.hints.toml", "hw/.git/x", "hw/._a.py"]
    assert chosen("", own + others) == {"helpers.py": own[0], "data/a.txt": own[1]}
    assert chosen("", ["a.txt"], place="work.ipynb") == {"a.txt": "a.txt"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from seqbook.data import ptb\ndata = 1", []),
        ("open('../words.txt')", ["../words.txt"]),
        ("open('../more_words.txt')", []),
        ("glob('../data/*')", ["../data/a.csv"]),
        ("Path('..') / 'data'", ["../data/a.csv"]),
        ("%run old.ipynb", ["old.ipynb"]),
    ],
)
def test_from_outside_it_come_python_files_and_what_the_code_names(code, expected):
    paths = ["src/a.py", "words.txt", "data/a.csv", "data/b.ipynb", "hw/old.ipynb"]
    assert set(chosen(code, paths)) == {"../src/a.py", *expected}


def test_a_text_cell_may_name_a_picture_but_not_a_notebook():
    text = "![](../my%20plot.png), as in old.ipynb"
    assert list(chosen("", ["my plot.png", "hw/old.ipynb"], text=text)) == ["../my plot.png"]


def test_a_file_is_found_as_the_students_own_system_found_it():
    assert chosen("open('words.txt')", ["hw/Words.TXT"]) == {"words.txt": "hw/Words.TXT"}
    assert list(chosen("open('caf\u00e9.txt')", ["hw/cafe\u0301.txt"])) == ["caf\u00e9.txt"]
    assert set(chosen("open('../hw/a.txt')", ["hw/a.txt"])) == {"a.txt", "../hw/a.txt"}


def test_python_files_and_named_files_come_first_within_the_limits():
    many = {f"hw/runs/{n}.log": 0 for n in range(MOST_FILES)}
    found = chosen("load('z.pt')", many | {"z.py": 9, "hw/z.pt": 9})
    assert (len(found), {"../z.py", "z.pt"} <= found.keys()) == (MOST_FILES, True)
    large = {"hw/a.pt": MOST_BYTES - 9, "hw/z.pt": MOST_BYTES - 5, "hw/b.txt": 5}
    assert set(chosen("load('z.pt')", large)) == {"z.pt", "b.txt"}


def test_a_path_that_leaves_what_was_handed_in_is_dropped():
    assert chosen("", ["../a.py", "/etc/a.py", "hw/../../a.py"]) == {}


@pytest.mark.parametrize(
    ("code", "expected"),
    [("x[..., 0]", []), ("sys.path.append('../lib')", ["../a.py", "../lib/b.py"])],
)
def test_a_learners_check_looks_above_only_where_the_code_does(tmp_path, code, expected):
    for name in ("a.py", "lib/b.py", "private/c.py", "hw/d.txt", "hw/env/pyvenv.cfg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("")
    (tmp_path / "hw/link.py").symlink_to(tmp_path / "private/c.py")
    notebook = Notebook([Cell(1, True, code, "")], is_chapter=False)
    assert set(files_beside(notebook, tmp_path / "hw/work.ipynb")) == {"d.txt", *expected}
