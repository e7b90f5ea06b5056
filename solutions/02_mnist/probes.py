"""How the checks of assignment 2 call an answer, where a plain call is not enough."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from seqbook.checks import WrongForm, describe, unpack
from seqbook.data.mnist import load_mnist

Answer = Callable[..., Any]
Pairs = list[tuple[Tensor, Tensor]]
HELD_OUT = 2000


def rate_at_each_step(
    answer: Answer, warmup: int, total: int, peak: float, floor: float
) -> dict[str, Any]:
    """Your function is called for each step from 0 to `total + 2`. The falling rates are those of
    steps `warmup` to `total`."""

    def rates(start: int, stop: int) -> list[Any]:
        found = [answer(step, warmup, total, peak, floor) for step in range(start, stop)]
        return [round(rate, 6) if isinstance(rate, float) else rate for rate in found]

    return {
        "warm-up rates": rates(0, warmup),
        "falling rates": rates(warmup, total + 1),
        "final rates": rates(total + 1, total + 3),
    }


def _load(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.load_state_dict({"weight": weight, "bias": bias})


def _built(
    answer: Answer, sizes: list[int], dropout: float, weights: Pairs
) -> tuple[nn.Module, list[nn.Linear]]:
    """The learner's network with our weights in it. Its layers are told apart by their shapes."""
    model = answer(sizes, dropout)
    if not isinstance(model, nn.Module):
        raise WrongForm(f"It should return an nn.Module, but it returned {describe(model)}.")
    found = [module for module in model.modules() if isinstance(module, nn.Linear)]
    shapes = [(layer.in_features, layer.out_features) for layer in found]
    wanted = [(weight.shape[1], weight.shape[0]) for weight, _ in weights]
    if sorted(shapes) != sorted(wanted):
        raise WrongForm(
            f"The network should own linear layers with the sizes (inputs, outputs) {wanted}, "
            f"but it owns {shapes or 'none'}."
        )
    if any(layer.bias is None for layer in found):
        raise WrongForm("Every linear layer should have a bias.")
    layers = [found[shapes.index(shape)] for shape in wanted]
    for layer, (weight, bias) in zip(layers, weights, strict=True):
        _load(layer, weight, bias)
    return model, layers


def network_in_evaluation(
    answer: Answer, sizes: list[int], weights: Pairs, x: Tensor
) -> dict[str, Any]:
    """The network has dropout 0.5 and these (weight, bias) pairs, and is in evaluation mode."""
    model, _ = _built(answer, sizes, 0.5, weights)
    model.eval()
    many = x.repeat(50, 1)
    return {
        "same output when called twice": torch.equal(model(many), model(many)),
        "logits": model(x),
    }


def network_dropping_everything(
    answer: Answer, sizes: list[int], weights: Pairs, x: Tensor
) -> dict[str, Any]:
    """The network has dropout 1.0, which drops every unit, and is in training mode."""
    model, layers = _built(answer, sizes, 1.0, weights)
    model.train()
    many = x.repeat(50, 1)
    repeatable = torch.equal(model(many), model(many))
    silent: list[bool] = []
    for layer in layers:
        layer.register_forward_pre_hook(lambda _, inputs: silent.append(not inputs[0].any()))
    logits = model(x)
    return {
        "same output when called twice": repeatable,
        "whether each linear layer got only zeros": silent,
        "logits": logits,
    }


def _in_one_mode(model: nn.Module) -> bool:
    return all(module.training == model.training for module in model.modules())


class _DropFirstFeature(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * (torch.arange(x.shape[-1]) > 0) if self.training else x


class _Watched(nn.Module):
    """A linear classifier that notes how it is used. Its dropout always drops feature 0."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.dropout = _DropFirstFeature()
        self.layer = nn.Linear(weight.shape[1], weight.shape[0])
        _load(self.layer, weight, bias)
        self.modes: list[bool] = []
        self.always_in_one_mode = True
        self.largest_batch = self.in_graphs = self.most_in_graphs = 0

    def forward(self, x: Tensor) -> Tensor:
        self.modes.append(self.dropout.training)
        self.always_in_one_mode &= _in_one_mode(self)
        self.largest_batch = max(self.largest_batch, len(x))
        z = self.layer(self.dropout(x))
        if z.requires_grad:
            self.in_graphs += len(x)
            self.most_in_graphs = max(self.most_in_graphs, self.in_graphs)
            z.register_hook(self._release)
        return z

    def _release(self, grad_z: Tensor) -> None:
        self.in_graphs -= len(grad_z)


def evaluating(
    answer: Answer, weight: Tensor, bias: Tensor, training: bool, batches: Pairs
) -> dict[str, Any]:
    """The model is dropout, then `x @ weight.T + bias`. `training` is the mode it arrives in."""
    model = _Watched(weight, bias).train(training)
    scores = unpack(answer(model, batches), "loss", "accuracy")
    return {
        "the layers ran in the model's mode": model.always_in_one_mode,
        "dropout was off": not any(model.modes),
        **scores,
        "model.training afterwards": model.training,
        "the layers are in the model's mode afterwards": _in_one_mode(model),
        "no graph was recorded": model.most_in_graphs == 0,
        "one batch at a time": model.largest_batch <= max(len(y) for _, y in batches),
    }


def two_steps(
    answer: Answer, weight: Tensor, bias: Tensor, training: bool, pieces: Pairs
) -> dict[str, Any]:
    """The model is `x @ weight.T + bias` after a dropout that always zeroes feature 0. It arrives
    in the mode `training`. Your function is called twice, with SGD at a learning rate of 0.5."""
    model = _Watched(weight, bias).train(training)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    steps: list[str] = []
    optimiser.register_step_post_hook(lambda *_: steps.append(call))
    seen = {}
    for call in ("first", "second"):
        loss = answer(model, optimiser, pieces)
        seen[f"weight after the {call} call"] = model.layer.weight.detach().clone()
        seen[f"loss from the {call} call"] = loss
    largest = max(len(y) for _, y in pieces)
    return {
        "the layers ran in the model's mode": model.always_in_one_mode,
        "dropout was on": all(model.modes),
        "no more than one step in a call": len(steps) == len(set(steps)),
        **seen,
        "the layers are in the model's mode afterwards": _in_one_mode(model),
        "one piece's graph at a time": model.most_in_graphs <= largest,
    }


class _DotReader(nn.Module):
    """Keeps the dots, mode and gradient of each forward pass that is followed by a backward."""

    def __init__(self) -> None:
        super().__init__()
        self.weight, self.dropout = nn.Parameter(torch.zeros(784, 10)), nn.Dropout(0)
        self.steps: list[tuple[Tensor, Tensor, bool, Tensor]] = []
        self.always_cleared = True

    def forward(self, images: Tensor) -> Tensor:
        z, mode = images.flatten(1) @ self.weight, self.dropout.training
        darkness, place = images.detach().flatten(1).max(dim=1)

        def note(grad_z: Tensor) -> None:
            self.steps.append((darkness, place, mode, grad_z.clone()))
            if self.weight.grad is not None and self.weight.grad.any():
                self.always_cleared = False

        if z.requires_grad:
            z.register_hook(note)
        return z


def training_on_dots(answer: Answer, per_class: int, epochs: int) -> dict[str, Any]:
    """Each image is one dot, in the middle, whose darkness gives its class. The model arrives in
    evaluation mode, and notes what it is shown and which gradients come back."""
    labels = torch.arange(10).repeat_interleave(per_class)
    images = torch.zeros(len(labels), 28, 28)
    images[:, 14, 14] = (labels + 1) / 10
    model, original = _DotReader().eval(), images.clone()
    answer(model, images, labels.clone(), epochs)
    if not model.steps:
        raise WrongForm("No backward pass reached the model that you were given.")
    shades, places, modes, grads = zip(*model.steps, strict=True)
    darkness, place = torch.cat(shades), torch.cat(places)
    classes = (darkness * 10).round().long() - 1
    down, across = place // 28 - 14, place % 28 - 14
    moves = {"up": down < 0, "down": down > 0, "left": across < 0, "right": across > 0}
    renewed = [bool((a[: len(b)] != b[: len(a)]).any()) for a, b in pairwise(places)]
    # Loose, since an epoch may drop its short batch, or show the centred images as well.
    right_length = 0.7 < len(place) / (epochs * len(labels)) < 2.5
    # From zero weights the true logit's gradient is -0.9 / B. A second softmax leaves a tenth.
    early = torch.cat([grad * len(grad) for grad in grads[:10]])
    # The gradient is lowest at the label that was used, unless that image is already learned.
    lowest, used = early.min(dim=1)
    mislabelled = (used != classes[: len(used)]) & (lowest < -0.05)
    return {
        "the weights changed": bool(model.weight.any()),
        "training mode at every step": all(modes),
        "gradients cleared for every step": model.always_cleared,
        "cross-entropy taken of the logits": bool(lowest[0] < -0.3),
        "classes come in a shuffled order": bool((classes.diff() != 0).float().mean() > 0.5),
        "each image has its own label": not mislabelled.any(),
        "trained for the given number of epochs": right_length,
        "some images were moved": bool(down.any() or across.any()),
        "no image was moved more than 3 pixels": bool(torch.cat([down, across]).abs().max() <= 3),
        "new shifts for each batch": sum(renewed) > len(renewed) / 2,
        "ways in which images were moved": [way for way, moved in moves.items() if moved.any()],
        "lowest and highest shift": {
            "down": [int(down.min()), int(down.max())],
            "across": [int(across.min()), int(across.max())],
        },
        "each axis has its own shift": bool((down.abs() != across.abs()).any()),
        "the given images are unchanged": torch.equal(images, original),
    }


def sorted_training_digits(count: int) -> tuple[Tensor, Tensor]:
    images, labels = load_mnist("train")
    order = labels[:count].argsort(stable=True)
    return images[order], labels[order]


def moved_validation_images() -> Tensor:
    images = load_mnist("validation")[0][:HELD_OUT]
    moves = torch.cartesian_prod(torch.arange(-3, 4), torch.arange(-3, 4)).tolist()
    return torch.stack([image.roll(moves[i % 49], (0, 1)) for i, image in enumerate(images)])


def validation_labels() -> Tensor:
    return load_mnist("validation")[1][:HELD_OUT]


def train_and_predict(
    answer: Answer, training: tuple[Tensor, Tensor], held_out: Tensor
) -> dict[str, Any]:
    """A network of the chapter's sizes is trained for 5 epochs, then reads moved digits."""
    hidden = [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Dropout(0.1)]
    model = nn.Sequential(nn.Flatten(), *hidden, nn.Linear(128, 10))
    answer(model, *training, 5)
    with torch.no_grad():
        return {"predicted": model.eval()(held_out).argmax(dim=1)}


def accuracy(observed: dict[str, Any], truth: Tensor) -> dict[str, float]:
    predicted = observed["predicted"]
    if predicted.shape != truth.shape:
        raise WrongForm(f"There should be one answer an image, but we got {describe(predicted)}.")
    return {"accuracy": (predicted == truth).float().mean().item()}
