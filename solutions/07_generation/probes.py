"""How the checks of assignment 7 call an answer, where a plain call is not enough."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from seqbook.checks import WrongForm, describe, unpack
from seqbook.data import ptb
from seqbook.lm.batches import windows
from seqbook.lm.evaluation import next_token_loss, perplexity
from seqbook.lm.stacked import Design, StackedLM

Answer = Callable[..., Any]
Weights = dict[str, Tensor]
DRAWS = 20_000


def _tensor(name: str, value: Any, *shape: int) -> Tensor:
    if not isinstance(value, Tensor) or value.shape != shape:
        raise WrongForm(
            f"`{name}` should be a tensor of shape {list(shape)}, but it is {describe(value)}."
        )
    return value


def _share(events: Tensor) -> float:
    return events.float().mean().item()


def _unchanged(name: str, given: Tensor, original: Tensor) -> None:
    if not torch.equal(given, original):
        raise WrongForm(f"Your code changed its argument `{name}`. Work on a copy.")


def frequencies(answer: Answer, logits: Tensor, temperatures: Tensor) -> dict[str, Any]:
    """Your function gets these rows, each repeated 20,000 times, and we count what it draws."""
    B, V = logits.shape
    z, tau = logits.repeat(DRAWS, 1), temperatures.repeat(DRAWS)
    drawn = _tensor("result", answer(z, tau), DRAWS * B)
    if drawn.is_floating_point() or drawn.min() < 0 or drawn.max() >= V:
        raise WrongForm(f"The result should hold token ids: integers from 0 to {V - 1}.")
    _unchanged("logits", z, logits.repeat(DRAWS, 1))
    _unchanged("temperatures", tau, temperatures.repeat(DRAWS))
    rows = drawn.reshape(DRAWS, B).T.long()
    shares = torch.stack([row.bincount(minlength=V) / DRAWS for row in rows])
    return {"share of each token, for each row": shares}


def dropped_words(answer: Answer, vector: Tensor, rate: float, training: bool) -> dict[str, Any]:
    """20,000 sequences hold the tokens 4, 1, 4, and every position of `x` holds `vector`."""
    tokens, original = torch.tensor([4, 1, 4]).repeat(DRAWS, 1), vector.repeat(DRAWS, 3, 1)
    source = original.clone().requires_grad_()
    x = source.clone()
    result = _tensor("result", answer(x, tokens, 6, rate, training), *x.shape)
    _unchanged("x", x, original)
    factor = result.detach() / vector
    zero = factor == 0
    first, other, again = zero.all(dim=2).T
    return {
        "vectors are dropped whole": bool((zero == zero[:, :, :1]).all()),
        "both occurrences of word 4 share their fate": torch.equal(first, again),
        "sequences differ in what they lose": bool((zero != zero[:1]).any()),
        "share of vectors dropped": _share(zero),
        "share of sequences that lose both words": _share(first & other),
        "factor on the surviving vectors": factor[~zero].mean().item(),
        "gradients flow back to x": result.requires_grad,
    }


def tied_output(
    answer: Answer, table: Tensor, down: Tensor, bias: Tensor, h: Tensor
) -> dict[str, Any]:
    """We put W = `table`, P = `down` and b = `bias` in your layer, and then train it for a step."""
    embedding = nn.Embedding.from_pretrained(table.clone(), freeze=False)
    layer = answer(embedding, len(down))
    own = [p for p in layer.parameters() if p.shape != table.shape]
    fitting = {tuple(value.shape): value for value in (down, down.T, bias)}
    shapes = sorted((tuple(p.shape) for p in own), key=len)
    if [len(shape) for shape in shapes] != [1, 2] or not set(shapes) <= set(fitting):
        raise WrongForm(
            f"Beside the table, the layer should own b {list(bias.shape)} and P {list(down.shape)} "
            f"or its transpose. Its other parameters have the shapes {[list(s) for s in shapes]}."
        )
    seen: dict[str, Any] = {
        "the embedding keeps its values": torch.equal(embedding.weight, table),
        "b at the start": min(own, key=Tensor.dim).detach().clone(),
    }
    with torch.no_grad():
        for parameter in own:
            parameter.copy_(fitting[tuple(parameter.shape)])
    logits = _tensor("logits", layer(h), *h.shape[:2], len(table))
    logits.square().mean().backward()
    gradient = embedding.weight.grad
    both = nn.ModuleList([embedding, layer])
    torch.optim.SGD(both.parameters(), lr=0.1).step()
    return seen | {
        "logits": logits.detach(),
        "tables in a model with both layers": len(list(both.parameters())) - len(own),
        "the loss reaches the embedding": gradient is not None,
        "logits after the step": layer(h).detach(),
    }


class _WatchedCell(nn.LSTMCell):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, size)
        self.steps: list[tuple[Tensor, ...]] = []

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Tensor]:
        if hx is None:
            raise WrongForm("The cell should be given a state: call it as `cell(x_t, (h, c))`.")
        h, c = super().forward(input, hx)
        self.steps.append(tuple(part.clone() for part in (input, *hx, h, c)))
        return h, c


def watched_cell(answer: Answer, steps: int, rate: float, training: bool) -> dict[str, Any]:
    """We run 2,000 random sequences, with E = 2 and H = 5, and watch what the cell receives."""
    cell = _WatchedCell(2, 5).train(training)
    x, h, c = torch.randn(2000, steps, 2), 1 + torch.rand(2000, 5), torch.randn(2000, 5)
    result = unpack(answer(cell, x.clone(), h.clone(), c.clone(), rate), "outputs", "h", "c")
    if len(cell.steps) != steps:
        raise WrongForm(f"The cell should be called {steps} times, not {len(cell.steps)}.")
    x_in, h_in, c_in, h_out, c_out = (torch.stack(p, 1) for p in zip(*cell.steps, strict=True))
    h_before = torch.cat([h[:, None], h_out[:, :-1]], dim=1)
    mask = (h_in[:, :1] / h[:, None]).detach()
    outputs = _tensor("outputs", result["outputs"], *h_out.shape)
    last = torch.stack([_tensor(name, result[name], *h.shape) for name in "hc"])
    gradient = None
    if outputs.requires_grad:
        (gradient,) = torch.autograd.grad(outputs[:, -1].sum(), cell.weight_hh, retain_graph=True)
    (whole,) = torch.autograd.grad(h_out[:, -1].sum(), cell.weight_hh)

    def same(a: Tensor, b: Tensor) -> bool:
        return a.shape == b.shape and torch.allclose(a, b, atol=1e-5)

    return {
        "x arrives as it is": same(x_in, x),
        "c arrives as it is": same(c_in, torch.cat([c[:, None], c_out[:, :-1]], dim=1)),
        "sequences have different masks": not same(mask, mask[:1].expand_as(mask)),
        "features have different fates": not same(mask, mask[:, :, :1].expand_as(mask)),
        "share of h dropped at the first step": _share(mask == 0),
        "factor on the rest of h": mask[mask != 0].mean().item(),
        "every step uses the mask of the first": same(h_in, mask * h_before),
        "outputs are the states that the cell returned": same(outputs, h_out),
        "h and c are the last that it returned": same(
            last, torch.stack([h_out[:, -1], c_out[:, -1]])
        ),
        "gradients flow back from the outputs": gradient is not None and same(gradient, whole),
        "gradients flow from step to step": all(
            part.requires_grad for step in cell.steps[1:] for part in step[1:3]
        ),
    }


class _Adder(nn.Module):
    """Its likeliest next token is the sum of all the tokens so far, modulo 10."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout, self.output = nn.Dropout(0), nn.Linear(10, 10, bias=False)
        nn.init.eye_(self.output.weight)
        self.modes: list[bool] = []
        self.tokens_read = 0

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if not isinstance(tokens, Tensor) or tokens.dim() != 2:
            raise WrongForm(f"The model takes tokens [B, T], but it got {describe(tokens)}.")
        self.modes.append(self.dropout.training)
        self.tokens_read += tokens.shape[1]
        sums = tokens.cumsum(dim=1) + (0 if state is None else state)
        return self.output(torch.eye(10)[sums % 10]), sums[:, -1:]


def _holds_tensors(rows: Any) -> bool:
    if isinstance(rows, list | tuple):
        return any(map(_holds_tensors, rows))
    return isinstance(rows, Tensor)


def with_an_adder(
    answer: Answer, prompt: Tensor, eos: int, limit: int, needed: int
) -> dict[str, Any]:
    """The model arrives in training mode and favours the sum of the tokens so far, modulo 10.

    `choose` takes the token after that one, so the prompt 1 2 goes on with 4, 8, 6, 2.
    Every row has ended after `needed` choices.
    """
    model, choices = _Adder(), []

    def choose(logits: Tensor) -> Tensor:
        choices.append(logits[..., 0].numel())
        return (logits.argmax(dim=-1) + 1) % 10

    sentences = answer(model, prompt, choose, eos, limit)
    return {
        "sentences": sentences,
        "the tokens are Python integers": not _holds_tensors(sentences),
        "dropout was off": not any(model.modes),
        "no token was read twice": model.tokens_read <= prompt.shape[1] + limit,
        "it stopped when every row had ended": model.tokens_read <= prompt.shape[1] + needed,
        "each token was chosen once": sum(choices) <= len(prompt) * (needed + 1),
    }


class _SmallLM(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        V, E = weights["embedding.weight"].shape
        H = weights["output.weight"].shape[1]
        self.embedding, self.output = nn.Embedding(V, E), nn.Linear(H, V)
        self.lstm, self.dropout = nn.LSTM(E, H, batch_first=True), nn.Dropout(0)
        self.load_state_dict(weights)
        self.modes: list[bool] = []

    def forward(self, tokens: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        self.modes.append(self.dropout.training)
        h, state = self.lstm(self.embedding(tokens), state)
        return self.output(h), state


def with_an_lstm(
    answer: Answer, batches: list[Any], temperatures: list[float], weights: Weights
) -> dict[str, Any]:
    """The model is an LSTM language model with these `weights`, and arrives in training mode."""
    model = _SmallLM(weights)
    return {
        "perplexities": answer(model, batches, temperatures),
        "dropout was off": not any(model.modes),
        "calls of the model": len(model.modes),
    }


@cache
def _texts() -> tuple[Tensor, Tensor]:
    corpus = ptb.load()
    texts = corpus.training[:32_001], corpus.validation[:3000]
    training, validation = (text.where(text < 200, corpus.ids[ptb.UNKNOWN]) for text in texts)
    return training, validation


def training_text() -> Tensor:
    return _texts()[0].clone()


def validation_text() -> Tensor:
    return _texts()[1].clone()


def with_a_trained_model(answer: Answer, training: Tensor, held_out: Tensor) -> dict[str, Any]:
    """A tied LSTM of 32 units with dropout, fresh from training, on windows of 16 by 5 tokens."""
    model = StackedLM(Design(size=32, dropout=0.2, tied=True), training.bincount(minlength=200))
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for tokens, targets in windows(training, 16, 20):
        optimiser.zero_grad()
        next_token_loss(model, tokens, targets, None)[0].backward()
        optimiser.step()
    temperatures = [0.5, 0.8, 1.0, 2.0]
    reported = answer(model, windows(held_out, 16, 5), temperatures.copy())
    true = []
    for tau in temperatures:
        with model.output.register_forward_hook(lambda _, __, z, tau=tau: z / tau):
            true.append(perplexity(model, windows(held_out, 16, 5)))
    return {"reported": reported, "true": true}


def largest_error(observed: dict[str, Any], truth: None = None) -> dict[str, float]:
    reported, true = observed["reported"], observed["true"]
    if not isinstance(reported, list | tuple) or len(reported) != len(true):
        raise WrongForm(f"The result should list {len(true)} floats, not {describe(reported)}.")
    errors = (torch.tensor(reported) / torch.tensor(true) - 1).abs()
    return {"largest error in per cent": 100 * errors.max().item()}
