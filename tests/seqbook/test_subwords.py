"""Subwords: the same pieces as SentencePiece's, and no word lost on the way there and back."""

import random

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

from seqbook.seq2seq.subwords import START, Subwords, learn_subwords, split_word
from seqbook.seq2seq.vocabulary import EOS, SPECIAL, UNK

LETTERS = "aenstäß1-"
WORDS = st.text(LETTERS, min_size=1, max_size=12)


def corpus():
    rng = random.Random(0)
    words = ["".join(rng.choices(LETTERS, k=rng.randint(1, 7))) for _ in range(80)]
    return [rng.choices(words, k=6) for _ in range(100)]


@pytest.fixture(scope="module")
def learnt():
    """Our subwords, and the SentencePiece model that they were read from."""
    make, made = sentencepiece.SentencePieceProcessor, []

    def keep(**options):
        made.append(make(**options))
        return made[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentencepiece, "SentencePieceProcessor", keep)
        return learn_subwords(corpus(), 60), made[0]


@pytest.mark.parametrize(
    ("word", "merges", "pieces"),
    [
        ("abc", [], [START, "a", "b", "c"]),
        ("abc", ["ab", "bc"], [START, "ab", "c"]),
        ("abc", ["bc", "ab"], [START, "a", "bc"]),
        ("abc", ["abc"], [START, "a", "b", "c"]),
        ("aaa", ["aa"], [START, "aa", "a"]),
        ("abab", ["ab", f"{START}ab"], [f"{START}ab", "ab"]),
    ],
)
def test_the_earliest_merge_goes_first_and_from_the_left(word, merges, pieces):
    assert split_word(word, {piece: rank for rank, piece in enumerate(merges)}) == pieces


@given(words=st.lists(WORDS, max_size=5))
def test_any_words_are_split_as_sentencepiece_splits_them(learnt, words):
    ours, theirs = learnt
    assert ours.split(words) == theirs.encode(" ".join(words), out_type=str)


@given(words=st.lists(WORDS, max_size=5))
def test_words_of_known_letters_come_back_whole(learnt, words):
    *ids, last = learnt[0].encode(words)
    assert last == EOS
    assert UNK not in ids
    assert learnt[0].decode(ids) == words


def test_an_unknown_character_costs_only_itself(learnt):
    ours, _ = learnt
    assert ours.decode(ours.encode(["an€st", "es"])[:-1]) == ["an<unk>st", "es"]


def test_the_vocabulary_is_every_character_and_the_merges(learnt):
    pieces = learnt[0].tokens[len(SPECIAL) :]
    assert {piece for piece in pieces if len(piece) == 1} == {START, *LETTERS}
    assert len({piece for piece in pieces if len(piece) > 1}) == 60
    assert not any(START in piece[1:] for piece in pieces), "a piece spans two words"


def test_the_list_of_pieces_is_all_that_needs_storing(learnt):
    ours, _ = learnt
    restored = Subwords(ours.tokens[len(SPECIAL) :])
    assert [restored.encode(s) for s in corpus()] == [ours.encode(s) for s in corpus()]
    assert learn_subwords(corpus(), 60).tokens == ours.tokens


def test_a_small_corpus_gives_fewer_merges_than_were_asked_for():
    subwords = learn_subwords([["ab", "ab", "ba"]], 1000)
    assert len(subwords) < 20
    assert subwords.split(["ab", "ba"]) == [f"{START}ab", f"{START}ba"]
