"""The properties that catch most faults in an encoder-decoder, over all its options."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from seqbook.seq2seq.batches import make_batches, pad, shift_right
from seqbook.seq2seq.bigrams import BigramEmbedding
from seqbook.seq2seq.ensemble import Ensemble
from seqbook.seq2seq.losses import hide_words, mean_loss, read_target
from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.muon import orthogonalise
from seqbook.seq2seq.search import beam_search, greedy
from seqbook.seq2seq.training import Recipe, Trainer, train
from seqbook.seq2seq.vocabulary import BOS, EOS, PAD, UNK, build_vocabulary

SOURCES = [[4, 5, 6, 7, 8, EOS], [9, EOS], [6, 4, 4, EOS]]
TARGETS = [[5, EOS], [6, 4, 5, 5, EOS], [4, 6, EOS]]
SOURCE, TARGET = pad(SOURCES), pad(TARGETS)

DESIGNS = st.tuples(st.integers(1, 3), st.integers(1, 3)).flatmap(
    lambda depths: st.builds(
        Design,
        cell=st.sampled_from(["lstm", "gru"]),
        embedding_size=st.sampled_from([5, 8]),
        hidden_size=st.just(8),
        encoder_layers=st.just(max(depths)),
        decoder_layers=st.just(min(depths)),
        bidirectional=st.booleans(),
        skip=st.booleans(),
        peeky=st.booleans(),
        attention=st.sampled_from(["none", "dot", "general", "additive"]),
        placement=st.sampled_from(["output", "input"]),
        dropout=st.just(0.5),
        tied=st.booleans(),
        layer_norm=st.booleans(),
    )
)
ATTENTIVE = Design(embedding_size=8, hidden_size=8, bidirectional=True, attention="general")


def model_of(design, seed=0):
    """With large weights, so that every input matters and the guesses vary."""
    torch.manual_seed(seed)
    model = EncoderDecoder(design, 10, 7).double().eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return model


@given(DESIGNS)
def test_padding_changes_nothing(design):
    model = model_of(design)
    together = model(F.pad(SOURCE, (0, 2)), F.pad(TARGET, (0, 1)))
    for row, (source, target) in enumerate(zip(SOURCES, TARGETS, strict=True)):
        assert_close(together[row, : len(target)], model(pad([source]), pad([target]))[0])


@given(DESIGNS)
def test_decoding_step_by_step_equals_the_whole_pass(design):
    model = model_of(design)
    state, steps = model.encode(SOURCE), []
    for token in shift_right(TARGET).split(1, dim=1):
        features, state = model.decode(token, state)
        steps.append(model.output(features))
    assert_close(torch.cat(steps, dim=1), model(SOURCE, TARGET))


@given(DESIGNS)
def test_logits_depend_on_the_source_and_on_earlier_targets_only(design):
    model, changed = model_of(design), TARGET.clone()
    changed[:, 1] = UNK
    before, after = model(SOURCE, TARGET), model(SOURCE, changed)
    assert_close(before[:, :2], after[:, :2])
    assert not torch.allclose(before[:, 2], after[:, 2])
    assert not torch.allclose(before, model(SOURCE.roll(1, dims=0), TARGET))


@given(DESIGNS, st.integers(0, 99), st.sampled_from([0.0, 1.0]))
def test_a_beam_of_width_one_is_greedy(design, seed, alpha):
    model = model_of(design, seed)
    assert beam_search(model, SOURCE, 6, width=1, alpha=alpha) == greedy(model, SOURCE, 6)


def log_probability(model, source, target):
    logits = model(pad([source]), pad([target]))[0]
    logits[:, [PAD, BOS, UNK]] = -math.inf
    return logits.log_softmax(dim=-1)[range(len(target)), target].sum().item()


@settings(max_examples=12)
@given(DESIGNS, st.integers(0, 99), st.sampled_from([0.0, 1.0]))
def test_a_wide_beam_finds_what_trying_every_sentence_finds(design, seed, alpha):
    model = model_of(design, seed)
    words = [list(w) for n in range(4) for w in itertools.product([4, 5, 6], repeat=n)]

    def worth(source, sentence):
        target = [*sentence, EOS][:3]
        return log_probability(model, source, target) / len(target) ** alpha

    best = [max(words, key=lambda sentence: worth(source, sentence)) for source in SOURCES]
    assert beam_search(model, SOURCE, 3, width=40, alpha=alpha) == best


def test_attention_gives_padding_no_weight():
    model = model_of(ATTENTIVE)
    weights = model.decode(shift_right(TARGET), model.encode(SOURCE))[1].weights
    assert torch.equal(weights > 0, (SOURCE != PAD)[:, None].expand_as(weights))
    assert_close(weights.sum(dim=-1), torch.ones(3, 5).double())


def test_without_teacher_forcing_the_decoder_reads_its_own_guesses():
    model = model_of(ATTENTIVE)
    free = model.output(read_target(model, SOURCE, TARGET, forcing=0))
    assert_close(free, model(SOURCE, free.argmax(dim=-1)))
    assert not torch.allclose(free, model(SOURCE, TARGET))
    nearly_forced = read_target(model, SOURCE, TARGET, forcing=1 - 1e-9)
    assert_close(model.output(nearly_forced), model(SOURCE, TARGET))


def test_the_loss_is_the_mean_over_real_tokens():
    model, examples = model_of(ATTENTIVE), list(zip(SOURCES, TARGETS, strict=True))
    expected = F.cross_entropy(model(SOURCE, TARGET).transpose(1, 2), TARGET, ignore_index=PAD)
    assert mean_loss(model, examples) == pytest.approx(expected.item())
    trainer = Trainer(model, examples, Recipe())
    assert_close(trainer.loss(SOURCE.to(trainer.device), TARGET.to(trainer.device)).cpu(), expected)


def test_only_words_are_hidden():
    assert hide_words(SOURCE, 1)[1].tolist() == [UNK, EOS, PAD, PAD, PAD, PAD]
    assert torch.equal(hide_words(SOURCE, 0), SOURCE)


@pytest.mark.parametrize("by_length", [False, True])
def test_an_epoch_holds_each_example_once(by_length):
    examples = [([n + 4] * (n % 5) + [EOS], [n + 4, EOS]) for n in range(23)]
    batches = make_batches(examples, 5, seed=1, by_length=by_length)
    rows = [row for source, target in batches for row in zip(source, target, strict=True)]
    assert sorted((s[s != PAD].tolist(), t.tolist()) for s, t in rows) == sorted(examples)


def test_rare_and_unseen_tokens_are_unknown():
    vocabulary = build_vocabulary([["b", "a", "b"], ["c", "a", "b"]], min_count=2)
    assert vocabulary.encode(["b", "a", "c", "d"]) == [4, 5, UNK, UNK, EOS]


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_evens_out_the_singular_values_and_keeps_their_vectors(shape):
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    evened = u.T @ orthogonalise(u @ torch.tensor([50, 20, 9, 4, 2, 1.0]).diag() @ v) @ v.T
    assert_close(evened, evened.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < evened.diag().min() < evened.diag().max() < 1.3


@pytest.mark.parametrize(
    "changes", [{}, {"muon": True, "smoothing": 0.1}, {"rivals": 7}, {"teacher_forcing": 0.5}]
)
def test_training_learns_to_reverse(changes):
    words = [list(w) for w in itertools.permutations(range(4, 9), 3)]
    examples = [([*w, EOS], [*w[::-1], EOS]) for w in words]
    torch.manual_seed(0)
    model = EncoderDecoder(Design(hidden_size=32, attention="dot", layer_norm=True), 9, 9)
    history = train(model, examples, Recipe(40, 20, rate=2e-2, **changes), validation=examples[:9])
    assert greedy(model, pad([s for s, _ in examples]), 5) == [w[::-1] for w in words]
    assert history.validation[-1] < history.validation[0] / 4


def test_an_ensemble_takes_the_mean_of_the_probabilities():
    members = [model_of(ATTENTIVE, seed) for seed in range(3)]
    ensemble = Ensemble(members)
    log_probs, _ = ensemble.decode(shift_right(TARGET), ensemble.encode(SOURCE))
    mean = torch.stack([member(SOURCE, TARGET).softmax(dim=-1) for member in members]).mean(dim=0)
    assert_close(log_probs.exp(), mean)
    twins = Ensemble([members[0], members[0]])
    assert beam_search(twins, SOURCE, 6, 3) == beam_search(members[0], SOURCE, 6, 3)


def test_only_common_bigrams_add_to_a_tokens_vector():
    tokens = torch.nn.Embedding(10, 3)
    embedding = BigramEmbedding(tokens, [[4, 5, 6], [4, 5, 7]], min_count=2, dropout=0.5).eval()
    torch.nn.init.ones_(embedding.pairs.weight)
    source = torch.tensor([[5, 4, 5, 6, 9, 9]])
    assert_close((embedding(source) - tokens(source))[0, :, 0], torch.tensor([0, 0, 1, 0, 0, 0.0]))
