"""The word2vec library, on generated text."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from torch.testing import assert_close

from seqbook.data.wikitext import parse_paragraphs
from seqbook.experiments import word2vec as experiment
from seqbook.word2vec import benchmarks
from seqbook.word2vec.blocks import cbow_gradients, make_band, make_blocks, skip_gram_gradients
from seqbook.word2vec.corpus import encode, noise_distribution, subsample
from seqbook.word2vec.pairs import OFFSETS, draw_batches
from seqbook.word2vec.training import Recipe, descend, train

SMALL = Recipe(size=16, window=2, threshold=0.5, epochs=3, batch=8)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def topical_text():
    """400 runs of 30 words. Each run keeps to one topic, and a word's topic is its id // 10."""
    return (10 * torch.randint(4, (400, 1)) + torch.randint(10, (400, 30))).flatten()


def neighbours_share_topic(vectors):
    unit = F.normalize(vectors, dim=1)
    nearest = (unit @ unit.T).fill_diagonal_(-2).argmax(dim=1)
    return bool((nearest // 10 == torch.arange(40) // 10).all())


def test_wikitext_loses_headings_punctuation_and_unknown_words():
    text = " \n = = Title = = \n The <unk> ship , a 3 @-@ master . \n . \n It 's old \n"
    assert parse_paragraphs(text) == [["the", "ship", "a", "3", "master"], ["it", "'s", "old"]]


def test_encode_numbers_by_frequency_and_drops_rare_words():
    words, ids = encode([["a", "b", "rare"], ["b", "a", "b"]], min_count=2)
    assert (words, ids.tolist()) == (["b", "a"], [1, 0, 0, 1, 0])


def test_noise_follows_the_power_of_the_counts():
    assert_close(noise_distribution(torch.tensor([81, 16, 1])), torch.tensor([27, 8, 1]) / 36)


def test_subsampling_thins_only_frequent_words_and_keeps_the_order():
    ids = torch.tensor([0] * 99_900 + [1] * 100)
    kept = subsample(ids, threshold=0.04)
    assert (kept == 0).sum() / 99_900 == pytest.approx(0.2 + 0.04, abs=0.01)
    assert kept[-100:].tolist() == [1] * 100


def test_blocks_make_each_inner_word_a_centre_once():
    only_word_2 = torch.tensor([0.0, 0.0, 1.0])
    blocks = make_blocks(torch.arange(16), make_band(3, 2), only_word_2, shared=4)
    assert sorted(blocks[:, 2:5].flatten().tolist()) == list(range(2, 14))
    assert (blocks[:, :7].diff() == 1).all()
    assert blocks[:, 7:].tolist() == [[2] * 4] * 4


def test_a_text_shorter_than_a_block_is_refused():
    with pytest.raises(ValueError, match="needs 20 words, but the text has 5"):
        train(torch.arange(5), SMALL)


def skip_gram_loss(w_in, w_out, centre, context, reach, noise, negatives):
    z = w_out @ w_in[centre]
    return (reach * (F.softplus(-z[context]) + negatives * F.softplus(z[noise]).mean())).sum()


def cbow_loss(w_in, w_out, centre, context, reach, noise, negatives):
    z = w_out @ (reach @ w_in[context] / reach.sum())
    return reach.sum() * (F.softplus(-z[centre]) + negatives * F.softplus(z[noise]).mean())


@pytest.mark.parametrize(
    ("gradients", "loss_of"), [(skip_gram_gradients, skip_gram_loss), (cbow_gradients, cbow_loss)]
)
def test_block_gradients_equal_autograd_on_one_centre_at_a_time(gradients, loss_of):
    tables = [torch.randn(9, 6, requires_grad=True) for _ in range(2)]
    blocks = torch.randint(9, (2, 4 + 2 * 3 + 7))
    offsets, reach = torch.tensor([-3, -2, -1, 1, 2, 3]), torch.tensor([1, 2, 3, 3, 2, 1]) / 3
    loss = sum(
        loss_of(*tables, block[i], block[i + offsets], reach, block[10:], 5)
        for block in blocks
        for i in range(3, 7)
    )
    ours = gradients(*(table.detach() for table in tables), blocks, make_band(4, 3), 5)
    for (rows, grad_rows), expected in zip(ours, torch.autograd.grad(loss, tables), strict=True):
        total = torch.zeros(9, 6).index_add_(0, rows.flatten(), grad_rows.flatten(0, 1))
        assert_close(total, expected, atol=1e-4, rtol=1e-4)


def test_descend_adds_repeated_rows_up_to_eight():
    table = torch.zeros(3, 2)
    descend(table, torch.tensor([[0] * 3 + [2] * 20]), torch.ones(1, 23, 2), rate=0.5)
    assert_close(table, torch.tensor([[-1.5, -1.5], [0.0, 0.0], [-4.0, -4.0]]))


@pytest.mark.parametrize("gradients", [skip_gram_gradients, cbow_gradients])
def test_training_finds_the_topics(gradients):
    assert neighbours_share_topic(train(topical_text(), SMALL, gradients)[0])


def test_large_steps_on_a_tiny_vocabulary_stay_bounded():
    w_in, w_out = train(topical_text(), replace(SMALL, batch=256, epochs=20))
    assert 0.1 < w_in.abs().max() < 10
    assert 0.1 < w_out.abs().max() < 10


def test_both_sides_of_the_experiment_return_vectors_in_vocabulary_order():
    paragraphs = [[str(word) for word in run] for run in topical_text().view(-1, 30).tolist()]
    words, _ = encode(paragraphs)
    by_number = torch.tensor([int(word) for word in words]).argsort()
    assert neighbours_share_topic(experiment.train_ours(paragraphs, 0, SMALL)[by_number])
    assert neighbours_share_topic(experiment.train_gensim(paragraphs, 0, words, SMALL)[by_number])


def test_drawn_pairs_stand_where_their_slots_say():
    batches = draw_batches(torch.arange(50), steps=3, batch=40, negatives=2)
    assert len(batches) == 3
    for centres, slots, contexts, negatives in batches:
        assert (contexts - centres).tolist() == [OFFSETS[slot] for slot in slots]
        assert negatives.shape == (40, 2)


def random_vectors(words):
    vectors = torch.randn(len(words), 3)
    keyed = KeyedVectors(3)
    keyed.add_vectors(words, vectors.numpy())
    return vectors, keyed, {word: i for i, word in enumerate(words)}


def test_similarity_score_equals_gensims():
    known = "tiger cat book paper computer keyboard internet plane car train money cash bank"
    vectors, keyed, index = random_vectors(known.split())
    _, expected, _ = keyed.evaluate_word_pairs(datapath("wordsim353.tsv"))
    score = benchmarks.similarity_score(vectors, *benchmarks.load_similarities("wordsim353", index))
    assert score == pytest.approx(expected.statistic)


def test_analogy_accuracy_equals_gensims():
    vectors, keyed, index = random_vectors(["boy", "girl", "he", "she", "king", "queen"])
    expected, _ = keyed.evaluate_word_analogies(datapath("questions-words.txt"))
    questions = benchmarks.load_analogies(index)
    assert list(questions) == ["family"]
    assert 0 < expected < 1
    assert benchmarks.analogy_accuracy(vectors, questions["family"]) == pytest.approx(expected)
