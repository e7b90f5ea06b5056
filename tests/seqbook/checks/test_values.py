import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from seqbook.checks.compare import Comparison
from seqbook.checks.evidence import show
from seqbook.checks.forms import describe
from seqbook.checks.kinds import KINDS
from seqbook.checks.rules import Opaque
from seqbook.checks.values import decode, encode
from seqbook.messages import verbatim

array = arrays.arrays(
    st.sampled_from([np.float32, np.float64, np.int64, np.uint8, np.bool_]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
)
value = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | array
    | array.map(torch.tensor)
    | st.sets(st.integers()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


def difference(expected, got):
    found = Comparison(rtol=1e-4, atol=1e-5).difference("x", expected, decode(encode(got)))
    return found and found.summary.render()


@given(value)
def test_plain_data_survives_strict_json(original):
    back = decode(json.loads(json.dumps(encode(original), allow_nan=False)))
    assert type(back) is type(original)
    assert Comparison(0, 0).difference("x", original, back) is None


def test_objects_cross_only_as_a_description():
    assert decode(encode(iter([]))) == Opaque("list_iterator")
    with pytest.raises(ValueError, match="numeric"):
        decode({"array": "AAAAAAAAAAA=", "dtype": "O", "shape": "1"})


@pytest.mark.parametrize(
    ("expected", "got", "words"),
    [
        (torch.ones(2, 3), torch.ones(1, 3), "shape [2, 3], but it has shape [1, 3]"),
        (torch.ones(2), np.ones(2), "but it is a NumPy array"),
        (torch.ones(()), 1.0, "should be a tensor of shape [], but it is a number"),
        (torch.ones(2, dtype=torch.long), torch.ones(2), "should hold integers"),
        (torch.ones(2), torch.tensor([1, torch.nan]), "NaN"),
        (torch.ones(3), torch.tensor([1, 1.001, 1]), "The first is [1]: expected 1, got 1.001"),
        (1.0, float("nan"), "not what it should be"),
        (1.0, 10**400, "not what it should be"),
        (1, True, "True or False"),
        (1000000, 1000001, "not what it should be"),
        ([1, 2], [1], "length 2"),
        ({"a": 1}, {"b": 1}, "keys"),
        ([[1, 2]], [[1, 3]], "`x[0][1]`"),
    ],
)
def test_differences_are_found_by_type_then_shape_then_value(expected, got, words):
    assert words in difference(expected, got)


@pytest.mark.parametrize(
    ("expected", "got"),
    [
        ((1, 2), [1, 2]),
        (0.5, torch.tensor(0.5)),
        (0.5, np.float32(0.5)),
        (1.0, 1),
        (torch.ones(2), torch.ones(2, dtype=torch.float64, requires_grad=True) + 1e-6),
        (["a", "b"], np.array(["a", "b"])),
    ],
)
def test_harmless_differences_pass(expected, got):
    assert difference(expected, got) is None


class Fractions:
    tag = "fraction"

    def holds(self, value):
        return isinstance(value, Fraction)

    def encode(self, value):
        return {"fraction": (value.numerator, value.denominator)}

    def decode(self, parts):
        return Fraction(*parts["fraction"])

    def describe(self, value):
        return verbatim("a fraction")

    def compare(self, name, expected, got, rules):
        return None if expected == got else verbatim(f"{name} is off by {got - expected}")

    show = staticmethod(str)


def test_a_kind_of_value_needs_only_its_entry_in_the_list():
    third = Fraction(1, 3)
    KINDS.append(Fractions())
    try:
        assert decode(json.loads(json.dumps(encode({"a": [third]})))) == {"a": [third]}
        assert (describe(third), show([third])) == ("a fraction", "[1/3]")
        assert difference([third], [Fraction(1, 2)]) == "x[0] is off by 1/6"
        assert "should be a fraction, but it is a number" in difference(third, 1 / 3)
    finally:
        KINDS.pop()


def test_an_exact_number_is_a_number():
    assert encode([Decimal("2.5")]) == [2.5]
