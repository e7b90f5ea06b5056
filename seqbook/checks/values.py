"""Inputs and observations as JSON, so that they can be stored and cross between processes.

Nothing here is a pickle: decoding what a student's process sent cannot run code.
"""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from seqbook.checks.kinds import KINDS, kind_of
from seqbook.checks.rules import Opaque
from seqbook.checks.tables import as_pythons_own

_AS_THEY_ARE = {str, int, bool, type(None)}


@dataclass(frozen=True)
class Loaded:
    """An input too large to record: `function(**arguments)` of the probes file supplies it."""

    function: str
    arguments: dict[str, Any] = field(default_factory=dict)


def is_loaded(data: Any) -> bool:
    """Whether this is an encoded `Loaded`."""
    return isinstance(data, dict) and "loaded" in data


def encode(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):  # in nanoseconds, it would be an integer
        value = value.astype(f"{value.dtype.char}8[us]")
    value = value.item() if isinstance(value, np.generic) else as_pythons_own(value)
    if kind := kind_of(value):
        if isinstance(parts := kind.encode(value), dict):
            return {name: encode(part) for name, part in parts.items()}
        return encode(parts)
    match value:
        case float(number) if not math.isfinite(number):
            return {"float": str(number)}
        case None | int() | float() | str() as plain:
            return plain
        case Decimal():
            return encode(float(value))
        case list():
            return [encode(item) for item in value]
        case tuple():
            return {"tuple": [encode(item) for item in value]}
        case set() | frozenset():
            return {"set": sorted((encode(item) for item in value), key=repr)}
        case dict():
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
        case Loaded():
            return {"loaded": value.function, "arguments": value.arguments}
        case Opaque():
            return {"opaque": value.type_name}
    return encode(Opaque(type(value).__name__))


def decode(data: Any) -> Any:
    if type(data) in _AS_THEY_ARE or type(data) is float:
        return data
    for kind in KINDS if isinstance(data, dict) else ():
        if kind.tag in data:
            return kind.decode({name: decode(part) for name, part in data.items()})
    match data:
        case list():
            return [decode(item) for item in data]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decode(items))
        case {"set": items}:
            return set(decode(items))
        case {"dict": pairs}:
            return dict(decode(pairs))
        case {"loaded": function, "arguments": arguments}:
            return Loaded(function, arguments)
        case {"opaque": name}:
            return Opaque(str(name).removeprefix("an object of type "))  # as 0.3.0 recorded it
        case dict():
            raise ValueError("not an encoded value")
    return data
