"""How the checks of assignment 12 call an answer, where a plain call is not enough."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch
from sacrebleu.metrics import BLEU
from torch import Tensor

from seqbook.checks import WrongForm, describe
from seqbook.data.parallel import chinese_pairs, simplified
from seqbook.seq2seq.search import before_eos, greedy, next_log_probs
from seqbook.seq2seq.training import train
from seqbook.seq2seq.vocabulary import BOS, EOS, PAD, UNK
from seqbook.translation.recipes import FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.splits import Pair, split_by_group
from seqbook.translation.text import tokenise
from seqbook.translation.translator import Translator, new_translator

Answer = Callable[..., Any]
Script = dict[str, dict[str, float]]
SYMBOLS = "_^.?abcd"  # one for each id: PAD, BOS, EOS, UNK and four words
WIDTH, LIMIT, ALPHA = 4, 10, 0.6  # of the search with a real model


def with_shared_words(
    answer: Answer, candidates: list[str], log_probs: list[float]
) -> dict[str, Any]:
    """The similarity is the share of the hypothesis's words that are in the reference."""

    def similarity(hypothesis: str, reference: str) -> float:
        if not isinstance(hypothesis, str) or not isinstance(reference, str):
            raise WrongForm("`similarity` takes two strings: a hypothesis and one reference.")
        ours = hypothesis.split()
        return sum(word in reference.split() for word in ours) / len(ours)

    return {"expected agreement": answer(candidates, log_probs, similarity)}


def with_a_word_count(
    answer: Answer, candidates: list[str], log_probs: list[float]
) -> dict[str, Any]:
    """The similarity is the number of words that the two sentences share."""

    def similarity(hypothesis: str, reference: str) -> float:
        return float(len(set(hypothesis.split()) & set(reference.split())))

    return {"expected agreement": answer(candidates, log_probs, similarity)}


def with_a_percentage(answer: Answer, a: Tensor, b: Tensor, swaps: Tensor) -> dict[str, Any]:
    """The metric is the first count as a percentage of the second, rounded to a whole number."""

    def metric(counts: Tensor) -> float:
        if not isinstance(counts, Tensor) or counts.shape != a.shape[1:]:
            raise WrongForm(
                f"`metric` takes counts of shape {list(a.shape[1:])}, added up over the "
                f"sentences, but it got {describe(counts)}."
            )
        if (counts % 1).any():
            raise WrongForm("`metric` takes sums of counts, and yours are not whole numbers.")
        matches, total = counts.flatten().tolist()
        return float(round(100 * matches / total))

    return {"p-value": answer(a, b, swaps, metric)}


def with_a_share(answer: Answer, a: Tensor, b: Tensor, swaps: Tensor) -> dict[str, Any]:
    """The metric is the first count divided by the second, as a Python float."""
    return {"p-value": answer(a, b, swaps, lambda counts: float(counts[0]) / float(counts[1]))}


def batch_by_batch(answer: Answer, orders: int, batches: list[Any]) -> dict[str, Any]:
    """Each batch is (hypotheses, references), and EOS is 2. We ask for the score after each."""
    running, scores = answer(orders), []
    for hypotheses, references in batches:
        running.add(hypotheses, references)
        scores.append(running.score())
    return {
        "score after each batch": scores,
        "score when asked again": running.score(),
        "score of a new RunningBleu": answer(orders).score(),
    }


def beside_sacrebleu(answer: Answer, seed: int) -> dict[str, Any]:
    """Ten batches of 20 references, and hypotheses that differ from them in a fifth of the ids."""
    draw = partial(torch.randint, generator=torch.Generator().manual_seed(seed))
    references = draw(4, 20, (200, 12)).scatter(1, draw(12, (200, 1)), EOS)
    hypotheses = references.where(draw(5, (200, 12)) > 0, draw(EOS, 8, (200, 12)))
    ours, theirs = (
        [" ".join(map(str, before_eos(row))) for row in ids.tolist()]
        for ids in (hypotheses, references)
    )
    running = answer(4)
    for batch in zip(hypotheses.split(20), references.split(20), strict=True):
        running.add(*batch)
    true = BLEU(tokenize="none", smooth_method="none").corpus_score(ours, [theirs]).score
    return {"reported": running.score(), "true": true}


def distance(observed: dict[str, Any], truth: None = None) -> dict[str, float]:
    return {
        "distance from sacreBLEU": round(abs(float(observed["reported"]) - observed["true"]), 6)
    }


def _candidates(result: Any) -> list[tuple[list[int], float]]:
    if not isinstance(result, list | tuple):
        raise WrongForm(f"The result should be a list of pairs, but it is {describe(result)}.")
    for pair in result:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise WrongForm(f"Each candidate should be a pair (ids, score), not {describe(pair)}.")
        if not isinstance(pair[0], list | tuple) or any(type(i) is not int for i in pair[0]):
            raise WrongForm("Each candidate should start with its ids, a list of Python integers.")
    return [(list(ids), float(score)) for ids, score in result]


def _scripted_step(script: Script, tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """The state is the tokens that a row has read."""
    if not isinstance(tokens, Tensor) or tokens.dim() != 1 or tokens.is_floating_point():
        raise WrongForm(f"`step` takes an integer tensor [k], but it got {describe(tokens)}.")
    if not isinstance(state, Tensor) or state.dim() != 2 or len(state) != len(tokens):
        raise WrongForm(
            f"`step` got {len(tokens)} tokens, and needs a state with one row for each. Give "
            "`select_rows` an integer tensor that says which row each prefix grew from."
        )
    state = torch.cat([state, tokens[:, None]], dim=1)
    choices = [script.get(_spelt(row[1:]), {".": 1.0}) for row in state.tolist()]
    rows = [[p.get(s, 0.0) for s in SYMBOLS] for p in choices]
    # In float32, a logarithm's last bit depends on the processor, and would decide some ties.
    return torch.tensor(rows, dtype=torch.float64).log().float(), state


def _spelt(ids: list[int]) -> str:
    return "".join(SYMBOLS[i] if 0 <= i < len(SYMBOLS) else f"<{i}>" for i in ids)


def with_a_script(
    answer: Answer, script: Script, width: int, limit: int, alpha: float
) -> dict[str, Any]:
    """`script` gives what may follow each prefix. One that it doesn't list must end.

    We write ids as symbols: ^ is BOS, the full stop is EOS, _ is PAD, and a to d are 4 to 7.
    """
    start = torch.zeros(1, 0, dtype=torch.long)
    found = _candidates(answer(partial(_scripted_step, script), start, width, limit, alpha))
    texts, scores = [_spelt(ids) for ids, _ in found], [score for _, score in found]
    return {
        "BOS is left out": not any("^" in text for text in texts),
        "nothing follows EOS": not any("." in text[:-1] for text in texts),
        "EOS is left out": not any("." in text for text in texts),
        "every sentence is possible": all(map(math.isfinite, scores)),
        "no sentence is there twice": len(set(texts)) == len(texts),
        "the best comes first": scores == sorted(scores, reverse=True),
        "sentences": texts,
        "scores": scores,
    }


def beside_every_sentence(answer: Answer, script: Script, width: int) -> dict[str, Any]:
    """The beam is wide enough for every sentence that `script` allows, and alpha is 0."""
    every = {
        text: math.prod(script[text[:i]][s] for i, s in enumerate(text))
        * script.get(text, {".": 1.0})["."]
        for text in {"", *(start + s for start in script for s in script[start] if s != ".")}
    }
    seen = with_a_script(answer, script, width, 6, 0.0)
    agrees = seen["sentences"] == sorted(every, key=every.__getitem__, reverse=True)
    return seen | {"it agrees with exhaustive search": agrees}


def short_splits() -> list[list[Pair]]:
    short = [(zh, en) for zh, en in chinese_pairs() if len(en) <= 20 and len(zh) <= 8][:2500]
    return list(split_by_group([(simplified(zh), en) for zh, en in short], validation=0, test=300))


@cache
def _translator(training: tuple[Pair, ...]) -> Translator:
    design = replace(FRENCH_DESIGN, embedding_size=48, hidden_size=48, dropout=0.0)
    recipe = replace(FRENCH_RECIPE, epochs=4, rate=0.03)
    translator = new_translator(list(training), design)
    train(translator.model, translator.examples(list(training)), recipe, device="cpu")
    return translator


@torch.no_grad()
def _whole_pass(model: Any, source: Tensor, ids: list[int]) -> float:
    target = torch.tensor([[*ids, EOS][:LIMIT]])
    logits = model(source, target).index_fill(2, torch.tensor([PAD, BOS, UNK]), -math.inf)
    total = logits.log_softmax(dim=2).gather(2, target[:, :, None]).sum().item()
    return total * (6 / (5 + target.numel())) ** ALPHA


def with_a_translator(
    answer: Answer, splits: list[list[Pair]], held_out: list[int]
) -> dict[str, Any]:
    """An LSTM with attention translates held-out Chinese: width 4, limit 10 and alpha 0.6."""
    training, _, test = splits
    translator, reported, true, greedy_scores = _translator(tuple(training)), [], [], []
    model = translator.model
    for index in held_out:
        source = torch.tensor([translator.source.encode(tokenise(test[index][0]))])
        with torch.no_grad():
            step, state = partial(next_log_probs, model), model.encode(source)
            found = _candidates(answer(step, state, WIDTH, LIMIT, ALPHA))
        if len(found) != WIDTH:
            raise WrongForm(f"A beam of {WIDTH} should give {WIDTH} candidates, not {len(found)}.")
        reported.append([score for _, score in found])
        true.append([_whole_pass(model, source, ids) for ids, _ in found])
        greedy_scores.append(_whole_pass(model, source, greedy(model, source, LIMIT)[0]))
    return {"reported": reported, "true": true, "greedy": greedy_scores}


def search_quality(observed: dict[str, Any], truth: None = None) -> dict[str, float]:
    reported, true, bar = (torch.tensor(observed[key]) for key in ("reported", "true", "greedy"))
    return {
        "largest error in a score": round((reported - true).abs().max().item(), 4),
        "share as good as greedy decoding": (true[:, 0] >= bar - 1e-4).float().mean().item(),
    }
