"""Smoothing under the sampled softmax, against the full softmax. Every draw is enumerated."""

import itertools
from functools import partial
from unittest.mock import patch

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from seqbook.lm.sampled_softmax import sampled_cross_entropy
from seqbook.seq2seq.losses import smoothed_sampled_loss
from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.training import Recipe, Trainer
from seqbook.translation.settings import choose_settings

Q = torch.tensor([1.0, 0.6, 0.3, 0.05, 0.01], dtype=torch.double)
V, smoothed = len(Q), partial(smoothed_sampled_loss, smoothing=0.1)


def draws(q):
    """Each possible draw's probability, while `rand_like` gives that draw."""
    for drawn in map(torch.tensor, itertools.product([True, False], repeat=len(q))):
        with patch("torch.rand_like", return_value=(~drawn).double()):
            if chance := torch.where(drawn, q, 1 - q).prod():
                yield chance


def batch():
    torch.manual_seed(0)
    h = torch.randn(6, 3, dtype=torch.double, requires_grad=True)
    return h, torch.tensor([4, 0, 3, 3, 1, 2]), torch.nn.Linear(3, V).double()


def with_gradients(loss, h, output):
    return loss, torch.autograd.grad(loss, [h, *output.parameters()])


def test_with_every_token_drawn_it_is_pytorchs_loss_and_gradient():
    h, y, output = batch()
    ours = smoothed(h, y, output, torch.ones_like(Q))
    theirs = F.cross_entropy(output(h), y, label_smoothing=0.1)
    assert_close(with_gradients(ours, h, output), with_gradients(theirs, h, output))


@pytest.mark.parametrize("q", [Q, Q / 2], ids=["one is always drawn", "none may be"])
def test_on_average_it_is_the_sampled_loss_of_smoothed_targets(q):
    h, y, output = batch()
    ours = theirs = 0
    for chance in draws(q):
        ours += chance * smoothed(h, y, output, q)
        random = sum(sampled_cross_entropy(h, y * 0 + w, output, q) for w in range(V)) / V
        theirs += chance * (0.9 * sampled_cross_entropy(h, y, output, q) + 0.1 * random)
    assert_close(with_gradients(ours, h, output), with_gradients(theirs, h, output))


def gradient_at_the_full_softmaxs_optimum(loss, true):
    """The mean gradient of the logits, where the next token has the distribution `true`."""
    output, h = torch.nn.Linear(1, V).double(), torch.zeros(1, 1, dtype=torch.double)
    output.bias.data = (0.9 * true + 0.1 / V).log()
    for chance, y in ((chance, y) for chance in draws(Q) for y in range(V)):
        (chance * true[y] * loss(h, torch.tensor([y]), output, Q)).backward()
    return output.bias.grad


@pytest.mark.parametrize("true", [[0, 0, 0, 0, 1], [1, 0, 0, 0, 0], [0.1, 0.2, 0, 0.3, 0.4]])
def test_it_is_lowest_where_the_full_softmaxs_loss_is(true):
    gradient = gradient_at_the_full_softmaxs_optimum(smoothed, torch.tensor(true, dtype=Q.dtype))
    assert_close(gradient, torch.zeros_like(Q))


def test_a_token_that_is_not_drawn_is_left_alone():
    """AdamW would turn a steady push, however small, into full steps."""
    h, _, output = batch()
    with patch("torch.rand_like", return_value=torch.full_like(Q, 0.2)):
        smoothed(h, torch.zeros(6, dtype=torch.long), output, Q).backward()
    assert (output.bias.grad != 0).tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("rivals", [0, 100, 5])
def test_the_trainer_smooths_however_seldom_a_token_is_drawn(rivals):
    examples = [([4, 2], [4 + n % 3, 2]) for n in range(600)]

    def loss(smoothing):
        torch.manual_seed(0)
        model = EncoderDecoder(Design(embedding_size=4, hidden_size=4), 5, 1000)
        return next(Trainer(model, examples, Recipe(rivals=rivals, smoothing=smoothing)).epoch())

    assert loss(0.1) != loss(0.0)


@pytest.mark.parametrize("kind", ["recurrent", "transformer"])
def test_the_command_smooths_both_kinds(kind):
    assert choose_settings(50_000, kind=kind).recipe.smoothing == 0.1
