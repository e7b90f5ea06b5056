import math
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from seqbook.data import ptb
from seqbook.experiments import ptb as experiment
from seqbook.experiments._kneser_ney import KneserNey
from seqbook.lm.adaptation import (
    Cache,
    Dynamic,
    Predictions,
    predict_dynamic,
    predict_static,
    with_cache,
)
from seqbook.lm.batches import windows
from seqbook.lm.evaluation import perplexity
from seqbook.lm.stacked import Design, StackedLM

V = 7
DESIGN = Design(6, 2, 0.3, True, weight_drop=0.3, embedding_dropout=0.3, tied=True)
DYNAMIC, CACHE = Dynamic(rate=0.5, decay=0.1, floor=1, steps=4), Cache(5, sharpness=3, share=0.3)
METHODS = {
    "static": lambda model, text: predict_static(model, text, 1.3),
    "cache": lambda model, text: with_cache(predict_static(model, text), CACHE),
    "dynamic": lambda model, text: predict_dynamic(model, text, sizes_of(model), DYNAMIC),
    "both": lambda model, text: with_cache(METHODS["dynamic"](model, text), CACHE),
}


def sizes_of(model):
    return [torch.linspace(0, 2, p.numel()).view_as(p) for p in model.parameters()]


@pytest.fixture
def model():
    torch.manual_seed(0)
    model = StackedLM(DESIGN, torch.ones(V))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


@pytest.fixture
def text(model):
    return torch.randint(V, (12,))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("place", [1, 2, 4, 5, 10])  # first, middle and last words of segments
def test_each_word_is_scored_by_one_distribution_that_only_earlier_words_shape(
    model, text, method, place
):
    """A method that had seen the word would favour whichever stood there, and sum to over 1."""
    before, total = METHODS[method](model, text).p[: place - 1], 0.0
    for word in range(V):
        changed = torch.cat([text[:place], torch.tensor([word]), torch.randint(V, (3,))])
        p = METHODS[method](model, changed).p
        assert_close(p[: place - 1], before)
        assert p[place - 1] > 0
        total += p[place - 1].item()
    assert total == pytest.approx(1, abs=1e-5)


def test_static_predictions_give_the_ordinary_perplexity(model):
    text = torch.randint(V, (1100,))
    expected = perplexity(model, windows(text, 1, 64))
    assert predict_static(model.train(), text).perplexity() == pytest.approx(expected, rel=1e-5)
    assert predict_static(model, text, temperature=1e6).perplexity() == pytest.approx(V, rel=1e-4)


def test_dynamic_evaluation_at_a_rate_of_zero_is_static(model, text):
    seen = predict_dynamic(model, text, sizes_of(model), replace(DYNAMIC, rate=0))
    static = predict_static(model, text)
    assert_close((seen.p, seen.h), (static.p, static.h))


def test_dynamic_evaluation_steps_down_the_gradient_and_back_to_the_trained_weights(model):
    text, sizes = torch.randint(V, (13,)), sizes_of(model)  # their mean is 1
    seen = predict_dynamic(model, text, sizes, DYNAMIC)
    originals, state, expected = [p.detach().clone() for p in model.eval().parameters()], None, []
    for start in (0, 4, 8):
        logits, state = model(text[None, start : start + 4], state)
        state = [(h.detach(), c.detach()) for h, c in state]
        p = logits[0].softmax(dim=1)[range(4), text[start + 1 : start + 5]]
        expected += p.tolist()
        model.zero_grad()
        (-p.log().sum()).backward()
        for (name, w), original, size in zip(
            model.named_parameters(), originals, sizes, strict=True
        ):
            rate = 0.5 * (DYNAMIC.lstm_share if "lstm" in name else 1)
            w.data += 0.1 * size * (original - w.data) - rate * w.grad / (size + DYNAMIC.floor)
    assert_close(seen.p, torch.tensor(expected))


def test_dynamic_evaluation_leaves_the_trained_model_as_it_was(model, text):
    before = {name: value.clone() for name, value in model.state_dict().items()}
    METHODS["dynamic"](model, text)
    assert_close(model.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("size", [1, 40, 300, 1000])
def test_the_cache_equals_a_vote_taken_one_position_at_a_time(size):
    torch.manual_seed(0)
    seen = Predictions(torch.randn(600, 5), torch.randint(V, (600,)), torch.rand(600))
    mixed = with_cache(seen, Cache(size, sharpness=4, share=0.2)).p
    assert_close(mixed[0], seen.p[0])
    for t in (1, 2, 41, 256, 257, 258, 513, 599):
        past = range(max(t - size, 0), t)
        votes = {i: math.exp(4 * F.cosine_similarity(seen.h[t], seen.h[i], dim=0)) for i in past}
        right = sum(vote for i, vote in votes.items() if seen.targets[i] == seen.targets[t])
        assert_close(mixed[t], 0.8 * seen.p[t] + 0.2 * right / sum(votes.values()))


@pytest.mark.parametrize("method", ["cache", "dynamic", "both"])
def test_adapting_helps_on_a_text_that_repeats_itself(model, method):
    text = torch.tensor([1, 5, 2]).repeat(30)
    static = predict_static(model, text).perplexity()
    assert METHODS[method](model, text).perplexity() < 0.9 * static


def test_the_experiment_chooses_its_settings_without_the_test_text(monkeypatch):
    words = [*experiment.PROMPT.split(), ptb.UNKNOWN, "a", "b"]
    ids = {word: index for index, word in enumerate(words)}
    torch.manual_seed(0)
    training, validation, unrelated = torch.randint(V, (1025,)), *torch.randint(V, (2, 50))
    monkeypatch.setattr(experiment, "DESIGN", replace(DESIGN, layers=1))
    monkeypatch.setitem(experiment.TRAINING, "epochs", 2)
    outcomes = []
    for test in (unrelated, torch.tensor([1, 5]).repeat(25)):
        corpus = ptb.Corpus(words, ids, training.bincount(), training, validation, test)
        monkeypatch.setattr(ptb, "load", lambda corpus=corpus: corpus)
        outcomes.append(experiment.run(seed=0))
    first, second = outcomes
    assert (first.settings, first.details["trials"]) == (second.settings, second.details["trials"])
    assert second.metrics["adapted_test_perplexity"] < second.metrics["test_perplexity"]
    for name, trials in first.details["trials"].items():
        chosen = first.settings[name].items()
        best = [t for t in trials if t["perplexity"] == min(t["perplexity"] for t in trials)]
        assert any(t.items() - {("perplexity", t["perplexity"])} <= chosen for t in best)


def test_kneser_ney_is_a_distribution_that_backs_off_to_words_with_many_predecessors():
    # 1 is the commonest word but follows only 0, and 2 follows three different words.
    ngrams = KneserNey(torch.tensor([0, 1] * 9 + [2, 3, 2, 4, 2]), size=6, order=3)
    for context in (0, 1), (3, 2), (5, 5), (4,):
        assert sum(ngrams.probability((*context, w)) for w in range(6)) == pytest.approx(1)
    assert ngrams.probability((5, 5, 2)) > ngrams.probability((5, 5, 1))
    assert ngrams.read(torch.tensor([1, 0, 1]))[1] > 0.8
