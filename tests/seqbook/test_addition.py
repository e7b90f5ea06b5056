import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbook.addition.encoding import from_ids, one_hot, to_ids, write_answers, write_questions
from seqbook.addition.scores import answer_accuracy, char_accuracy, errors_by_carries
from seqbook.addition.sums import count_carries, draw_sums, load_splits


@pytest.fixture(scope="module")
def splits():
    return load_splits()


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_the_splits_share_no_sum_in_either_order(splits):
    assert [len(sums) for sums in splits] == [40_500, 4_500, 5_000]
    assert len({tuple(sorted(pair)) for sums in splits for pair in sums}) == 50_000


def test_every_split_has_the_same_mix_of_sums(splits):
    for sums in splits:
        pairs = np.array(sums)
        assert pairs.min() == 0 and pairs.max() == 999
        assert np.mean(pairs[:, 0] < pairs[:, 1]) == pytest.approx(0.5, abs=0.03)
    short = [np.mean(np.max(sums, axis=1) < 100) for sums in splits]
    assert min(short) > 0.07  # uniform numbers would give 0.01
    assert max(short) - min(short) < 0.02


def test_the_seed_decides_the_sums():
    assert draw_sums(100, seed=1) == draw_sums(100, seed=1) != draw_sums(100, seed=2)


def test_all_sums_can_be_drawn_but_no_more():
    assert len(draw_sums(55, seed=0, max_digits=1)) == 55
    with pytest.raises(ValueError, match="not 56 different sums"):
        draw_sums(56, seed=0, max_digits=1)


def test_questions_are_padded_and_then_reversed():
    sums = [(57, 486), (999, 999), (0, 0)]
    assert write_questions(sums) == ["57+486 ", "999+999", "0+0    "]
    assert write_questions(sums, reverse=True) == [" 684+75", "999+999", "    0+0"]
    assert write_answers(sums) == ["543 ", "1998", "0   "]


def test_encoding_loses_nothing():
    texts = ["01234+5", "6789+0 "]
    rows = one_hot(texts)
    assert rows.shape == (2, 7, 12)
    np.testing.assert_array_equal(rows.sum(axis=-1), 1)
    np.testing.assert_array_equal(rows.argmax(axis=-1), to_ids(texts))
    assert from_ids(to_ids(texts)) == texts


def test_one_wrong_digit_costs_the_whole_answer():
    answers, guesses = ["543 ", "1998"], ["553 ", "1997"]
    assert char_accuracy(guesses, answers) == 0.75
    assert answer_accuracy(guesses, answers) == 0
    assert answer_accuracy(["543 ", "1997"], answers) == 0.5


@pytest.mark.parametrize("score", [char_accuracy, answer_accuracy])
def test_a_missing_guess_is_an_error(score):
    with pytest.raises(ValueError, match="longer"):
        score(["543 "], ["543 ", "1998"])


@given(st.integers(0, 99_999), st.integers(0, 99_999))
def test_each_carry_takes_nine_from_the_sum_of_digits(a, b):
    lost = sum(map(int, f"{a}{b}")) - sum(map(int, str(a + b)))
    assert 9 * count_carries(a, b) == lost


def test_errors_are_grouped_by_carries():
    sums = [(999, 1), (12, 34), (1, 2), (57, 486)]
    assert errors_by_carries(sums, ["990 ", "46  ", " 3  ", "543 "]) == [
        {"carries": 0, "sums": 2, "wrong": 1},
        {"carries": 2, "sums": 1, "wrong": 0},
        {"carries": 3, "sums": 1, "wrong": 1},
    ]


def test_the_data_loads_without_keras():
    done = run_python(
        "import sys, seqbook.addition.encoding, seqbook.addition.scores\n"
        "print({'keras', 'tensorflow'} & set(sys.modules))"
    )
    assert done.stdout == "set()\n"


def test_keras_starts_quietly_on_tensorflow_and_gives_stderr_back(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    done = run_python(
        "import sys; from seqbook.quiet_keras import keras\n"
        "print(keras.backend.backend(), float(keras.ops.sum([1, 2])), file=sys.stderr)"
    )
    assert done.stderr == "tensorflow 3.0\n"
