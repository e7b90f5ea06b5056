import pytest

from tools.staleness import fingerprint

CHAPTER = ["from seqbook.models import rnn", "result = load_result('long')"]
FILES = {
    "seqbook/__init__.py": "",
    "seqbook/models/__init__.py": "",
    "seqbook/models/rnn.py": "def step():\n    from seqbook.cells import tanh\n    return 1\n",
    "seqbook/cells.py": "def tanh():\n    return 1\n",
    "seqbook/unused.py": "X = 1\n",
    "book/results/long.json": "{}",
}


def fingerprint_with(root, changes, cells=CHAPTER):
    for name, content in (FILES | changes).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return fingerprint(cells, root)


@pytest.mark.parametrize(
    ("changes", "stale"),
    [
        ({"seqbook/models/rnn.py": "from seqbook.cells import tanh\n"}, True),
        ({"seqbook/cells.py": "def tanh():\n    return 2\n"}, True),
        ({"seqbook/cells.py": "def tanh():\n    return 1.0\n"}, True),
        ({"seqbook/models/__init__.py": "X = 1\n"}, True),
        ({"book/results/long.json": '{"seed": 1}'}, True),
        ({"seqbook/cells.py": 'def tanh():\n    """Why."""\n    return (1)  # one\n'}, False),
        ({"seqbook/unused.py": "X = 2\n"}, False),
    ],
)
def test_only_what_a_chapter_uses_makes_it_stale(tmp_path, changes, stale):
    assert (fingerprint_with(tmp_path, {}) != fingerprint_with(tmp_path, changes)) == stale


def test_a_chapters_code_makes_it_stale_and_its_comments_do_not(tmp_path):
    before = fingerprint_with(tmp_path, {})
    assert fingerprint_with(tmp_path, {}, [*CHAPTER, "x = 1"]) != before
    assert fingerprint_with(tmp_path, {}, [f"{cell}  # why" for cell in CHAPTER]) == before
