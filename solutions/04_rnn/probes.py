"""How the checks of assignment 4 call an answer, where a plain call is not enough."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook.data import ptb
from seqbook.lm.batches import windows
from seqbook.lm.recurrent import RecurrentLM


def own_part(observed: dict[str, Any], truth: Tensor) -> dict[str, Any]:
    """Row 1 without its multiple of q, `truth`, which may be the formula's or all that is left."""
    row = observed["table"][1]
    return {"row 1 of the table, less its share of q": row - row[0] / truth[0] * truth}


class Watched(nn.Module):
    """A tiny language model that notes how it is called."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: w.clone() for name, w in weights.items()})
        self.dropout = nn.Dropout(0)
        self.modes: list[bool] = []
        self.states: list[Tensor | None] = []

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        self.modes.append(self.dropout.training)
        self.states.append(state)
        w, logits = self.weights, []
        # An uncut graph is reported, which says more than the error that it would cause.
        h = torch.zeros(len(tokens), len(w["w_h"])) if state is None else state.detach()
        for column in tokens.T:
            h = torch.tanh(w["table"][column] + h @ w["w_h"])
            logits.append(h @ w["output"])
        return torch.stack(logits, dim=1), h


def with_tiny_model(
    answer: Callable[..., Any],
    weights: dict[str, Tensor],
    batches: list[tuple[Tensor, Tensor]],
    group: int,
    used_before: bool,
) -> dict[str, Any]:
    """A tiny RNN and plain SGD. `used_before` means evaluation mode and old gradients."""
    model, updates = Watched(weights), []
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    optimiser.register_step_post_hook(lambda *_: updates.append(len(model.states)))
    if used_before:
        model.eval()
        for parameter in model.parameters():
            parameter.grad = torch.ones_like(parameter)
    answer(model, batches, optimiser, group)
    handed_on = [state for state in model.states if state is not None]
    return {
        "windows read before each update": updates,
        "windows that started without a state": len(model.states) - len(handed_on),
        "states handed on with their graph": sum(state.requires_grad for state in handed_on),
        "in training mode": all(model.modes),
        "w_h afterwards": model.weights["w_h"].detach(),
    }


@cache
def _texts() -> tuple[Tensor, Tensor]:
    corpus = ptb.load()
    texts = corpus.training[:64_001], corpus.validation
    training, validation = (text.where(text < 200, corpus.ids[ptb.UNKNOWN]) for text in texts)
    return training, validation


def training_text() -> Tensor:
    return _texts()[0].clone()


def validation_passages(part: str) -> Tensor:
    passages = _texts()[1].unfold(0, 7, 18)
    return (passages[:, :-1] if part == "openings" else passages[:, -1]).clone()


def train_and_predict(answer: Callable[..., Any], text: Tensor, openings: Tensor) -> dict[str, Any]:
    """An RNN of 48 units, trained with Adam on windows of 32 by 10 tokens, two to a group."""
    model = RecurrentLM(nn.RNN(48, 48, batch_first=True), 48, text.bincount(minlength=200))
    answer(model, windows(text, 32, 10), torch.optim.Adam(model.parameters(), 0.01), 2)
    with torch.no_grad():
        return {"logits": model.eval()(openings)[0][:, -1]}


def next_word_perplexity(observed: dict[str, Any], truth: Tensor) -> dict[str, float]:
    return {"perplexity": F.cross_entropy(observed["logits"], truth).exp().item()}
