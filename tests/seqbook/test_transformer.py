"""The Transformer: equal to PyTorch's layers, and the same with a cache as without."""

import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from seqbook.seq2seq.batches import pad, shift_right
from seqbook.seq2seq.search import beam_search, greedy, select_rows
from seqbook.seq2seq.training import Recipe, train
from seqbook.seq2seq.vocabulary import BOS, EOS, PAD, UNK
from seqbook.transformer.attention import MultiHeadAttention, attend, causal_mask
from seqbook.transformer.layers import DecoderLayer, EncoderLayer
from seqbook.transformer.model import Transformer, TransformerDesign, sinusoids
from seqbook.translation.scores import evaluate
from seqbook.translation.translator import new_translator

SOURCES = [[4, 5, 6, 7, 8, EOS], [9, EOS], [6, 4, 4, EOS]]
TARGETS = [[5, EOS], [6, 4, 5, 5, EOS], [4, 6, EOS]]
SOURCE, TARGET = pad(SOURCES), pad(TARGETS)
REAL = SOURCE != PAD
B, T, S, H, A, INNER = 3, 5, 6, 8, 2, 7
THEIR_LAYER = {"dropout": 0.0, "batch_first": True, "norm_first": True, "dtype": torch.double}

DESIGNS = st.builds(
    TransformerDesign,
    width=st.just(H),
    heads=st.sampled_from([1, 2, 8]),
    inner=st.just(INNER),
    encoder_layers=st.integers(1, 3),
    decoder_layers=st.integers(1, 3),
    dropout=st.just(0.5),
)
SMALL = TransformerDesign(H, A, INNER, encoder_layers=2, decoder_layers=3)


def scrambled(module, seed=0):
    """With large weights, so that every gain, bias and input matters."""
    torch.manual_seed(seed)
    for parameter in module.parameters():
        nn.init.normal_(parameter, std=0.7)
    return module.double().eval()


def model_of(design, seed=0):
    return scrambled(Transformer(design, 10, 7), seed)


def vectors(length):
    return torch.randn(B, length, H, dtype=torch.double)


def attention_weights(ours, prefix=""):
    weights = {}
    for kind in ("weight", "bias"):
        parts = [getattr(layer, kind) for layer in (ours.query, ours.key, ours.value)]
        weights[f"{prefix}in_proj_{kind}"] = torch.cat(parts)
        weights[f"{prefix}out_proj.{kind}"] = getattr(ours.mix, kind)
    return weights


def their_layer(ours):
    weights = {name: value for name, value in ours.state_dict().items() if "norm" in name}
    weights |= attention_weights(ours.attention, "self_attn.")
    weights |= ours.feed_forward[0].state_dict(prefix="linear1.")
    weights |= ours.feed_forward[2].state_dict(prefix="linear2.")
    kind = nn.TransformerEncoderLayer
    if isinstance(ours, DecoderLayer):
        kind = nn.TransformerDecoderLayer
        weights |= attention_weights(ours.cross, "multihead_attn.")
    theirs = kind(H, A, INNER, **THEIR_LAYER)
    theirs.load_state_dict(weights)
    return theirs


def test_attend_equals_pytorchs():
    torch.manual_seed(0)
    q, k, v, mask = vectors(T), vectors(S), vectors(S), REAL[:, None]
    assert_close(attend(q, k, v, mask)[0], F.scaled_dot_product_attention(q, k, v, mask))


def test_the_causal_mask_is_shifted_by_the_past():
    assert causal_mask(2, 0).tolist() == [[True, False], [True, True]]
    assert causal_mask(2, 1).tolist() == [[True, True, False], [True, True, True]]


def test_multi_head_attention_equals_pytorchs():
    ours = scrambled(MultiHeadAttention(H, A))
    theirs = nn.MultiheadAttention(H, A, batch_first=True, dtype=torch.double)
    theirs.load_state_dict(attention_weights(ours))
    x, memory = vectors(T), vectors(S)
    expected = theirs(x, memory, memory, key_padding_mask=~REAL, average_attn_weights=False)
    assert_close(ours(x, ours.offer(memory), REAL[:, None, None]), expected)


def test_the_encoder_layer_equals_pytorchs_with_the_norm_first():
    ours, x = scrambled(EncoderLayer(H, A, INNER, 0.5)), vectors(S).requires_grad_()
    found, expected = ours(x, REAL[:, None, None]), their_layer(ours)(x, src_key_padding_mask=~REAL)
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (found, expected)))


def test_the_whole_model_equals_one_made_of_pytorchs_layers():
    model = model_of(SMALL)
    memory = model.source_embedding(SOURCE) * math.sqrt(H) + sinusoids(torch.arange(S), H)
    for layer in model.encoder:
        memory = their_layer(layer)(memory, src_key_padding_mask=~REAL)
    memory = model.encoder_norm(memory)
    x = model.target_embedding(shift_right(TARGET)) * math.sqrt(H) + sinusoids(torch.arange(T), H)
    later = torch.ones(T, T, dtype=torch.bool).triu(1)
    for layer in model.decoder:
        x = their_layer(layer)(x, memory, tgt_mask=later, memory_key_padding_mask=~REAL)
    logits = model.decoder_norm(x) @ model.target_embedding.weight.T + model.output.bias
    assert_close(model(SOURCE, TARGET), logits)


def test_sinusoids_follow_the_papers_formula():
    expected = [
        [wave(t / 10_000 ** (i / 6)) for i in (0, 2, 4) for wave in (math.sin, math.cos)]
        for t in (0, 1, 37)
    ]
    assert_close(sinusoids(torch.tensor([0, 1, 37]), 6), torch.tensor(expected))


@given(DESIGNS)
def test_padding_changes_nothing(design):
    model = model_of(design)
    together = model(F.pad(SOURCE, (0, 2)), F.pad(TARGET, (0, 1)))
    for row, (source, target) in enumerate(zip(SOURCES, TARGETS, strict=True)):
        assert_close(model(pad([source]), pad([target]))[0], together[row, : len(target)])


@given(DESIGNS, st.integers(0, T - 2))
def test_a_target_token_changes_only_the_later_logits(design, t):
    model = model_of(design)
    before, after = model(SOURCE, TARGET), model(SOURCE, TARGET.index_fill(1, torch.tensor(t), UNK))
    assert_close(after[:, : t + 1], before[:, : t + 1])
    assert not torch.allclose(after[:, t + 1], before[:, t + 1])


@given(DESIGNS, st.sampled_from([[1, 1, 1, 1, 1], [2, 3], [3, 1, 1], [1, 4]]))
def test_decoding_with_the_cache_equals_the_whole_pass(design, sizes):
    model = model_of(design)
    cache, parts = model.encode(SOURCE), []
    for tokens in shift_right(TARGET).split(sizes, dim=1):
        features, cache = model.decode(tokens, cache)
        parts.append(model.output(features))
    assert_close(torch.cat(parts, dim=1), model(SOURCE, TARGET))
    assert cache.length == T


def test_the_positions_matter_on_both_sides():
    model, tokens = model_of(SMALL), shift_right(TARGET)
    assert not torch.allclose(model(SOURCE[:1], TARGET[:1]), model(SOURCE[:1].flip(1), TARGET[:1]))
    _, cache = model.decode(tokens[:, :2], model.encode(SOURCE))
    carried_on, _ = model.decode(tokens[:, 2:], cache)
    restarted, _ = model.decode(tokens[:, 2:], cache._replace(length=0))
    assert not torch.allclose(carried_on, restarted)


def test_a_cache_can_be_used_twice_and_its_rows_moved():
    model, tokens, rows = model_of(SMALL), shift_right(TARGET), torch.tensor([2, 0, 0, 1])
    _, cache = model.decode(tokens[:, :2], model.encode(SOURCE))
    in_place, _ = model.decode(tokens[:, 2:], cache)
    moved, _ = model.decode(tokens[rows, 2:], select_rows(cache, rows))
    assert_close(moved, in_place[rows])


def test_the_alignment_is_a_distribution_over_the_real_source():
    model = model_of(SMALL)
    weights = model.decode(shift_right(TARGET), model.encode(SOURCE))[1].weights
    assert weights.shape == (B, T, S)
    assert_close((weights * REAL[:, None]).sum(dim=2), torch.ones(B, T, dtype=torch.double))


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_finds_what_scoring_every_sentence_finds(seed):
    model, words = model_of(SMALL, seed), [4, 5, 6]
    tails = [[EOS], *([a, EOS] for a in words)]
    tails += [[a, b, c] for a in words for b in words for c in [EOS, *words]]
    for source, found in zip(SOURCES, beam_search(model, SOURCE, 3, width=40), strict=True):
        logits = model(pad([source] * len(tails)), pad(tails))
        log_probs = logits.index_fill(2, torch.tensor([PAD, BOS, UNK]), -math.inf).log_softmax(2)
        best = max(
            zip(log_probs, tails, strict=True),
            key=lambda pair: pair[0][range(len(pair[1])), pair[1]].mean(),
        )[1]
        assert found == [token for token in best if token != EOS]
    assert beam_search(model, SOURCE, 6, width=1) == greedy(model, SOURCE, 6)


@pytest.mark.parametrize(("width", "heads"), [(10, 4), (9, 3)])
def test_a_width_that_cannot_be_shared_out_is_refused(width, heads):
    with pytest.raises(ValueError, match="multiple of the heads"):
        TransformerDesign(width, heads)


def test_it_learns_word_order_with_the_translation_chapters_code():
    names = {"hund": "dog", "katze": "cat", "maus": "mouse", "vogel": "bird"}
    pairs = [
        (f"{a} sieht {b}", f"the {names[a]} sees the {names[b]}") for a in names for b in names
    ]
    translator = new_translator(pairs, TransformerDesign(32, 2, 32, 1, 1, 0.0), merges=40)
    recipe = Recipe(epochs=150, batch_size=16, muon=True)
    train(translator.model, translator.examples(pairs), recipe)
    assert translator.model.output.weight is translator.model.target_embedding.weight
    assert evaluate(translator, pairs, width=3).bleu == pytest.approx(100)
