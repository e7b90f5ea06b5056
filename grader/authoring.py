"""What an assignment's `checks.py`, `mistakes.py` and `alternatives.py` are written with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from seqbook.checks.recording import Form
from seqbook.checks.values import Loaded

if TYPE_CHECKING:
    import torch

__all__ = [
    "Check",
    "Figure",
    "Inputs",
    "Loaded",
    "Mistake",
    "Probe",
    "Random",
    "Variable",
    "integers",
    "normal",
]

Inputs = dict[str, Any]
Random = np.random.Generator

_CHOICES = {
    "ignore": ["order", "index", "case", "wording", "title", "axis labels", "legend"],
    "require": ["column order", "index", "dtypes", "order", "limits", "legend"],
}


@dataclass(frozen=True)
class Probe:
    """One way of trying an answer. docs/checks.md explains each field."""

    label: str
    inputs: Callable[[Random], Inputs]
    call: str = ""
    measure: str = ""
    draws: int = 2
    hidden_inputs: Callable[[Random], Inputs] | None = None
    may_change: list[str] = field(default_factory=list)
    rtol: float = 1e-4
    atol: float = 1e-5
    at_least: dict[str, float] = field(default_factory=dict)
    at_most: dict[str, float] = field(default_factory=dict)
    # Seeds the inputs, and names the probe in stored verdicts. By default, its number in the list.
    id: str = ""
    ignore: list[str] = field(default_factory=list)
    require: list[str] = field(default_factory=list)
    sorted_by: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not callable(self.inputs):
            raise TypeError("inputs is a function, which takes `random` and returns a dict")
        if callable(self.call) or callable(self.measure):
            raise TypeError("call and measure name functions of probes.py, in quotes")
        _require_lists(may_change=self.may_change, sorted_by=self.sorted_by)
        for name, choices in _CHOICES.items():
            _require_lists(**{name: getattr(self, name)})
            if unknown := set(getattr(self, name)) - set(choices):
                raise ValueError(f"{name} takes {', '.join(choices)}, and not {min(unknown)}")


@dataclass(frozen=True)
class Check:
    probes: list[Probe]
    returns: list[str] = field(default_factory=lambda: ["result"])
    forbids: list[str] = field(default_factory=list)
    # Processor time that one run of one probe may take.
    seconds: float = 10
    secret: bool = False
    form: Form = "function"

    def __post_init__(self) -> None:
        if isinstance(self.probes, Probe):
            raise TypeError("Check takes a list of probes, as in Check([Probe(...)])")
        _require_lists(returns=self.returns, forbids=self.forbids)


def Variable(
    *, secret: bool = False, rtol: float = 1e-6, atol: float = 1e-9, **rules: list[str]
) -> Check:
    """The answer is the value that the exercise's cell gives its name.

    `rules` are a probe's `ignore`, `require` and `sorted_by`.
    """
    return Check([_as_it_is(rtol, atol, rules)], secret=secret, form="variable")


def Figure(
    probes: list[Probe] | None = None,
    *,
    secret: bool = False,
    rtol: float = 1e-4,
    **rules: list[str],
) -> Check:
    """The answer is the figure that the cell draws or, with `probes`, that its function does."""
    alone = _as_it_is(rtol, 1e-12, rules)
    if probes is None:
        return Check([alone], ["figure"], secret=secret, form="figure")
    check = Check(probes, ["figure"], secret=secret, form="plotter")
    changes: dict[str, Any] = {"rtol": rtol, **rules}
    return replace(check, probes=[replace(probe, **changes) for probe in probes])


def _as_it_is(rtol: float, atol: float, rules: dict[str, Any]) -> Probe:
    if unknown := rules.keys() - {*_CHOICES, "sorted_by"}:
        raise TypeError(f"there is no option {min(unknown)}")
    return Probe("", lambda random: {}, draws=1, rtol=rtol, atol=atol, **rules)


@dataclass(frozen=True)
class Mistake:
    """The reference solution with each key of `edits` replaced by its value."""

    name: str
    hint: str
    edits: dict[str, str]


def _require_lists(**fields: object) -> None:
    for name, value in fields.items():
        if isinstance(value, str):
            raise TypeError(f"{name} is a list, as in {name}=[{value!r}]")


def normal(random: Random, *shape: int, scale: float = 1.0) -> "torch.Tensor":
    """Float32 with two decimals, so that a failing input prints short and can be typed back in."""
    import torch  # an assignment without tensors is spared its seconds

    return torch.tensor(np.round(random.normal(0, scale, shape), 2), dtype=torch.float32)


def integers(random: Random, below: int, *shape: int) -> "torch.Tensor":
    import torch

    return torch.tensor(random.integers(0, below, shape), dtype=torch.int64)
