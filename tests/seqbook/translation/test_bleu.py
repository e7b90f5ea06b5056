"""Our BLEU and chrF against sacreBLEU's, the bootstrap, and the set-up of `languages`."""

from collections import Counter, defaultdict
from functools import cache

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from seqbook.data.parallel import chinese_pairs
from seqbook.experiments import languages
from seqbook.translation.bleu import bleu, bleu_counts, corpus_bleu, sentence_bleu
from seqbook.translation.bootstrap import bootstrap, interval
from seqbook.translation.chrf import chrf, chrf_counts

# Few words, so that long n-grams match, and some that the tokeniser has rules for.
PIECES = st.sampled_from(["a", "a", "b", "b", "A", "cat.", "3.5", "it's", "&amp;", "x-\n", "é,"])
SENTENCES = st.lists(PIECES, max_size=9).map(" ".join) | st.text(max_size=8)
CORPORA = st.lists(
    st.tuples(SENTENCES, st.lists(SENTENCES, min_size=1, max_size=3)), min_size=1, max_size=4
)
each_smoothing = pytest.mark.parametrize("smooth", [True, False])


def same(value):
    return pytest.approx(value, abs=1e-9)


def sacrebleu(smooth, **options):
    return BLEU(lowercase=True, force=True, smooth_method="exp" if smooth else "none", **options)


def assert_corpus_bleu_agrees(corpus, smooth):
    hypotheses, references = zip(*corpus, strict=True)
    most = max(map(len, references))
    streams = [[texts[k] if k < len(texts) else None for texts in references] for k in range(most)]
    theirs = sacrebleu(smooth).corpus_score(hypotheses, streams)
    lengths, *orders = sum(bleu_counts(*pair) for pair in corpus).tolist()
    assert lengths == [theirs.sys_len, theirs.ref_len]
    assert orders == [list(pair) for pair in zip(theirs.counts, theirs.totals, strict=True)]
    assert corpus_bleu(hypotheses, references, smooth) == same(theirs.score)


def assert_sentence_bleu_agrees(corpus, smooth):
    metric = sacrebleu(smooth, effective_order=True)
    for pair in corpus:
        assert sentence_bleu(*pair, smooth) == same(metric.sentence_score(*pair).score)


def assert_chrf_agrees(corpus):
    hypotheses, references = zip(*((ours, texts[0]) for ours, texts in corpus), strict=True)
    metric, counts = CHRF(lowercase=True), list(map(chrf_counts, hypotheses, references))
    assert chrf(sum(counts)) == same(metric.corpus_score(hypotheses, [references]).score)
    for row, ours, theirs in zip(counts, hypotheses, references, strict=True):
        assert chrf(row) == same(metric.sentence_score(ours, [theirs]).score)


@cache
def rival_translations():
    """Where Tatoeba translates a sentence in several ways, one is scored against the others."""
    english = defaultdict(list)
    for chinese, translation in chinese_pairs():
        english[chinese].append(translation)
    corpus = [(first, others) for first, *others in english.values() if others][:400]
    assert len(corpus) == 400
    assert len({len(others) for _, others in corpus}) > 2
    return corpus


@each_smoothing
def test_bleu_equals_sacrebleu_on_real_sentences(smooth):
    assert_corpus_bleu_agrees(rival_translations(), smooth)
    assert_sentence_bleu_agrees(rival_translations(), smooth)


def test_chrf_equals_sacrebleu_on_real_sentences():
    assert_chrf_agrees(rival_translations())


@each_smoothing
@given(corpus=CORPORA)
@example(corpus=[("", ["a b"])])
@example(corpus=[("a b", [""])])
@example(corpus=[("a b", ["a b"])])  # a corpus with no 3-grams
@example(corpus=[("a c b d", ["a b c d"])])  # three orders to smooth
@example(corpus=[("a b c d", ["a b c d e", "a b c"])])  # equally close references
@example(corpus=[("a a a a a", ["a a b", "a a a c"]), ("", ["b"])])
def test_bleu_equals_sacrebleu_on_generated_sentences(smooth, corpus):
    assert_corpus_bleu_agrees(corpus, smooth)
    assert_sentence_bleu_agrees(corpus, smooth)


@given(CORPORA)
@example([("", ["abc"]), ("abc", [""])])
@example([("abcdefgh", ["ab"]), ("abcdefgh", ["abcdefg"])])  # a reference with no 3-grams
def test_chrf_equals_sacrebleu_on_generated_sentences(corpus):
    assert_chrf_agrees(corpus)


def test_a_missing_reference_is_an_error():
    with pytest.raises(ValueError, match="shorter"):
        corpus_bleu(["a", "b"], [["a"]])


def test_the_interval_is_as_wide_as_sacrebleus():
    hypotheses, references = zip(*((h, texts[0]) for h, texts in rival_translations()), strict=True)
    counts = torch.stack([bleu_counts(h, [r]) for h, r in zip(hypotheses, references, strict=True)])
    low, high = interval(bootstrap(counts, bleu))
    theirs = sacrebleu(True).corpus_score(hypotheses, [references], n_bootstrap=1000)
    assert low < theirs.score < high
    assert (high - low) / 2 == pytest.approx(theirs._ci, rel=0.15)


def test_one_seed_draws_the_same_sentences_for_two_systems():
    counts = torch.arange(20)
    first, second = (bootstrap(rows, float, 50) for rows in (counts, counts + 1))
    assert first.std() > 10
    assert (second - first).tolist() == [20] * 50
    assert not torch.equal(first, bootstrap(counts, float, 50, seed=1))


@pytest.mark.parametrize(
    ("tanaka", "plain"),
    [
        ("i can 't go .", "I can't go."),
        ("it 's ten o 'clock , isn 't it ?", "It’s ten o'clock, isn't it?"),
        ("he said , '' no . ''", 'He said, "No."'),
    ],
)
def test_all_english_is_brought_to_one_form(tanaka, plain):
    assert languages.english_tokens(tanaka) == languages.english_tokens(plain)


def test_languages_get_equal_lengths_and_share_no_sentence_between_splits():
    pairs = chinese_pairs()[:3000]
    corpora = {"all": pairs, "longer": [pair for pair in pairs if len(pair[1]) > 28]}
    first, second = languages.equal_splits(corpora, 300, 50).values()
    for ours, theirs in zip(first, second, strict=True):
        lengths = [Counter(len(languages.english_tokens(e)) for _, e in s) for s in (ours, theirs)]
        assert lengths[0] == lengths[1]
    assert (len(first.training), len(first.test)) == (300, 50)
    for side in zip(*first.training, *first.test, strict=True):
        assert len(set(side)) == 350


def test_distance_from_the_diagonal():
    assert languages.distance_from_diagonal(torch.eye(4)) == 0
    assert languages.distance_from_diagonal(torch.eye(4).flip(0)) == 0.5
    assert languages.distance_from_diagonal(torch.eye(2).repeat_interleave(2, dim=0)) == 0.125


def test_a_string_is_not_taken_for_a_list_of_references():
    text = "the cat sat on the mat"
    with pytest.raises(TypeError, match="list of references"):
        sentence_bleu(text, text)
    with pytest.raises(TypeError, match="list of references"):
        corpus_bleu([text], [text])
