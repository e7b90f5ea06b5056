"""Tokens, splits and the translator around the model."""

import itertools

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from seqbook.data.parallel import simplified
from seqbook.seq2seq.model import Design
from seqbook.translation.corpora import chinese_splits, plain_letters
from seqbook.translation.report import Report
from seqbook.translation.scores import score
from seqbook.translation.splits import sentence_groups, split_by_group
from seqbook.translation.text import detokenise, tokenise
from seqbook.translation.translator import MOST_TOKENS, cut_into_pieces, new_translator


@pytest.mark.parametrize(
    ("sentence", "tokens", "joined"),
    [
        ("Peux-tu boire l’eau ?", "peux -tu boire l' eau ?", "peux-tu boire l'eau?"),
        ('He said, "It\'s 3.5 (or 4)."', 'he said , " it\' s 3.5 ( or 4 ) . "', None),
        ("我爱Tom。真的？", "我 爱 tom 。 真 的 ?", "我爱tom。真的?"),
        ("मैं ठीक हूँ।", "मैं ठीक हूँ ।", None),
        (" \t", "", ""),
    ],
)
def test_tokens_and_back(sentence, tokens, joined):
    assert tokenise(sentence) == tokens.split()
    assert detokenise(tokens.split()) == (sentence.lower() if joined is None else joined)


def test_the_corporas_spellings():
    assert plain_letters("Ça va, l'ami ? Très bien.") == "ca va l ami ? tres bien"
    assert simplified("我們說著話") == "我们说着话"


def test_pairs_that_are_linked_through_others_are_one_group():
    chain = [("Va !", "Go."), ("Allez.", "go"), ("ALLEZ !", "Come on."), ("Viens", "Come on")]
    assert sentence_groups([chain[0], chain[3], ("go", "Va"), *chain[1:3]]) == [
        [chain[0], chain[3], *chain[1:3]],
        [("go", "Va")],
    ]


def assert_disjoint(splits):
    for one, other in itertools.combinations(splits, 2):
        for side in (0, 1):
            letters = [
                {"".join(filter(str.isalnum, p[side].lower())) for p in s} for s in (one, other)
            ]
            assert not letters[0] & letters[1]


SENTENCES = st.from_regex(r"[a-fA-F] ?[a-f]?[.!]?", fullmatch=True)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), max_size=30), st.integers(0, 9))
def test_splits_share_no_sentence_and_lose_no_pair(pairs, seed):
    splits = split_by_group(pairs, validation=4, test=6, seed=seed)
    assert_disjoint(splits)
    assert sorted(itertools.chain(*splits)) == sorted(pairs)
    assert len(splits.validation) <= 4
    assert len(splits.test) <= 6


def test_the_chinese_splits_are_disjoint():
    splits = chinese_splits()
    assert [len(pairs) for pairs in splits] == [53_889, 1000, 1500]
    assert_disjoint(splits)


@pytest.fixture(scope="module")
def untrained():
    pairs = [("un chat", "a cat"), ("un chien noir", "a black dog"), ("x " * 99, "too long")]
    return new_translator(pairs, Design(hidden_size=8, attention="dot"))


def test_the_vocabulary_comes_from_the_pairs_that_are_trained_on(untrained):
    assert set(untrained.target.tokens[4:]) == {"a", "cat", "black", "dog"}


@pytest.mark.parametrize("width", [1, 3])
def test_a_translation_does_not_depend_on_its_neighbours(untrained, width):
    sentences = ["un chat", "", "un zèbre inconnu", "chien " * 130, "noir noir"]
    together = untrained.translate(sentences, width)
    assert together == [untrained.translate([sentence], width)[0] for sentence in sentences]
    assert together[1] == ""


def test_a_long_text_is_cut_and_nothing_is_lost():
    tokens = ["a", ".", *["b"] * (MOST_TOKENS + 5), "?"]
    assert [len(piece) for piece in cut_into_pieces(tokens)] == [2, MOST_TOKENS, 6]


def test_the_score_is_sacrebleus_with_its_signature():
    ours, theirs = ["it's a black cat, i think.", "no"], ["It's a black cat, I say.", "No way."]
    found = score(ours, theirs)
    assert 0 < found.bleu == sacrebleu.corpus_bleu(ours, [theirs], lowercase=True).score < 100
    assert "case:lc|eff:no|tok:13a" in str(found)


@pytest.mark.parametrize(
    ("tokeniser", "ours", "theirs"),
    [
        ("zh", "我有2019个iphone手机。", "我有2018个iphone电话。"),
        ("zh", "你好,我要茶还是米饭?", "你好，我要茶还是米饭？"),
        ("char", "ฉันชอบดื่มน้ำ", "ฉันชอบดื่มชา"),
        ("13a", 'er sagte "ja" zu 103 von uns', "Er sagte „ja“ zu 10³ von uns"),
    ],
)
def test_references_are_scored_untouched_by_their_languages_tokeniser(tokeniser, ours, theirs):
    official = sacrebleu.corpus_bleu([ours], [[theirs]], tokenize=tokeniser).score
    assert 0 < score([ours], [theirs], lowercase=False).bleu == official < 100


@pytest.mark.parametrize(
    ("language", "text"), [("ja", "私は猫が好きです。"), ("ko", "나는 고양이를 정말 좋아한다.")]
)
def test_a_score_without_mecab_says_that_it_is_not_comparable(language, text):
    found = score([text], [text])
    summary = " ".join(Report(found, [("", text, text)]).summary())
    assert found.bleu == pytest.approx(100)
    assert (f"sacrebleu[{language}]" in summary) != (f"tok:{language}-mecab" in found.signature)
