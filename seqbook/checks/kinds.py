"""The kinds of value that a check knows beyond Python's own. To add one, list it in `KINDS`."""

import base64
import datetime
import math
import sys
from typing import Any, Protocol

import numpy as np

from seqbook.checks.figures.kind import Figure
from seqbook.checks.rules import WIDTH, Difference, Opaque, Rules
from seqbook.checks.tables import Series, Table
from seqbook.messages import Message, message

_MOST_ELEMENTS = 4_000_000
_ELEMENTS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats"}


class Kind(Protocol):
    # The key that marks this kind's encoding.
    tag: str

    def holds(self, value: object) -> bool:
        """Whether the value is of this kind. It imports nothing."""

    def encode(self, value: Any) -> Any:
        """A dict with `tag` among its keys, or else a simpler value to stand for this one.

        The dict's values are encoded in their turn, so they may be of any kind.
        """

    def decode(self, parts: dict[str, Any]) -> Any:
        """The value again. A student's process may have made up the parts."""

    def describe(self, value: Any) -> Message:
        """Its form, under an id that starts with `checks.form_`."""

    def compare(
        self, name: str, expected: Any, got: Any, rules: Rules
    ) -> Difference | Message | None:
        """How two values of this kind differ. With a bare message, both are shown whole."""

    def show(self, value: Any) -> str:
        """As a learner might type it."""


class Array:
    tag = "array"

    def holds(self, value: object) -> bool:
        return isinstance(value, np.ndarray)

    def encode(self, value: Any) -> Any:
        if math.prod(value.shape) > _MOST_ELEMENTS:
            return Opaque(f"{type(value).__name__}{list(value.shape)}")
        array = self._as_array(value)
        if array.dtype.kind not in _ELEMENTS:
            return list(array) if array.dtype.kind in "Mm" and array.ndim else array.tolist()
        data, shape = base64.b64encode(array.tobytes()).decode(), " ".join(map(str, array.shape))
        return {self.tag: data, "dtype": array.dtype.str, "shape": shape}

    def decode(self, parts: dict[str, Any]) -> Any:
        if (dtype := np.dtype(parts["dtype"])).kind not in _ELEMENTS:
            raise ValueError(f"{dtype} is not a numeric type")
        flat = np.frombuffer(base64.b64decode(parts[self.tag]), dtype)
        return flat.reshape([int(size) for size in parts["shape"].split()]).copy()

    def describe(self, value: Any) -> Message:
        return message(f"checks.form_{self.tag}", shape=str(list(value.shape)))

    def compare(self, name: str, expected: Any, got: Any, rules: Rules) -> Message | None:
        expected, got = np.asarray(expected), np.asarray(got)
        rtol, atol = rules.rtol, rules.atol
        if _ELEMENTS[expected.dtype.kind] != _ELEMENTS[got.dtype.kind]:
            wanted, held = (message(f"checks.{_ELEMENTS[a.dtype.kind]}") for a in (expected, got))
            dtype = str(got.dtype)
            return message(
                "checks.wrong_elements", name=name, expected=wanted, got=held, dtype=dtype
            )
        if expected.shape != got.shape:
            ours, theirs = str(list(expected.shape)), str(list(got.shape))
            return message("checks.wrong_shape", name=name, expected=ours, got=theirs)
        if "order" in rules.ignore and expected.ndim == 1:
            expected, got = np.sort(expected), np.sort(got)
        inexact = expected.dtype.kind == "f"
        wrong = (
            ~np.isclose(got, expected, rtol, atol, equal_nan=True) if inexact else got != expected
        )
        if not wrong.any():
            return None
        if not np.isfinite(got[wrong]).all():
            return message("checks.not_finite", name=name)
        if wrong.size == 1:
            return message("checks.wrong_value", name=name)
        first, style = tuple(np.argwhere(wrong)[0].tolist()), ".6g" if inexact else ""
        return message(
            "checks.wrong_entries",
            name=name,
            wrong=int(wrong.sum()),
            size=wrong.size,
            index=str(list(first)),
            expected=f"{expected[first].item():{style}}",
            got=f"{got[first].item():{style}}",
        )

    def show(self, value: Any) -> str:
        opening = f"{self.tag}("
        numbers = np.array2string(
            np.asarray(value), WIDTH, 5, True, separator=", ", prefix=opening, threshold=150
        )
        return opening + numbers.replace("\n\n", "\n") + ")"

    def _as_array(self, value: Any) -> np.ndarray:
        return value


class Tensor(Array):
    tag = "tensor"

    def holds(self, value: object) -> bool:
        return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)

    def decode(self, parts: dict[str, Any]) -> Any:
        import torch  # only when it is needed, because it takes a second or two

        return torch.from_numpy(super().decode(parts))

    def _as_array(self, value: Any) -> np.ndarray:
        is_unknown_to_numpy = value.dtype is sys.modules["torch"].bfloat16
        return (value.float() if is_unknown_to_numpy else value).to_dense().numpy(force=True)


class KerasTensor(Array):
    """It crosses as a NumPy array, so that judging never imports TensorFlow."""

    def holds(self, value: object) -> bool:
        return "tensorflow" in sys.modules and isinstance(value, sys.modules["tensorflow"].Tensor)

    def encode(self, value: Any) -> Any:
        return value.numpy()


class Moment:
    """A date, with or without its time, whether Python's, NumPy's or pandas's."""

    tag = "moment"

    def holds(self, value: object) -> bool:
        return isinstance(value, datetime.date)

    def encode(self, value: Any) -> Any:
        return {self.tag: value.isoformat()}

    def decode(self, parts: dict[str, Any]) -> Any:
        form = datetime.datetime if "T" in parts[self.tag] else datetime.date
        return form.fromisoformat(parts[self.tag])

    def describe(self, value: Any) -> Message:
        return message(f"checks.form_{self.tag}")

    def compare(self, name: str, expected: Any, got: Any, rules: Rules) -> Message | None:
        is_same = expected == got or self.show(expected) == self.show(got)
        return None if is_same else message("checks.wrong_value", name=name)

    def show(self, value: Any) -> str:
        return str(value).removesuffix(" 00:00:00")


class Duration(Moment):
    tag = "duration"

    def holds(self, value: object) -> bool:
        return isinstance(value, datetime.timedelta)

    def encode(self, value: Any) -> Any:
        return {self.tag: value.total_seconds()}

    def decode(self, parts: dict[str, Any]) -> Any:
        return datetime.timedelta(seconds=min(max(parts[self.tag], -1e13), 1e13))

    def show(self, value: Any) -> str:
        return str(value)


KINDS: list[Kind] = [
    *(Array(), Tensor(), KerasTensor(), Table(), Series()),
    *(Moment(), Duration(), Figure()),
]
_PYTHONS_OWN = {type(None), bool, int, float, str, list, tuple, set, dict}


def kind_of(value: object) -> Kind | None:
    if type(value) in _PYTHONS_OWN:
        return None
    for kind in KINDS:
        if kind.holds(value):
            return kind
    return None
