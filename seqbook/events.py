"""Reads curves back from the event files that a `SummaryWriter` leaves for TensorBoard."""

import contextlib
from pathlib import Path
from typing import NamedTuple

# The reader that TensorBoard uses without TensorFlow. `EventAccumulator` would import TensorFlow,
# which is slow and noisy, and the switch against that changes TensorBoard for the whole process.
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.tensorflow_stub.errors import DataLossError, OutOfRangeError
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import PyRecordReader_New


class Curve(NamedTuple):
    steps: list[int]
    values: list[float]


def read_scalars(folder: str | Path) -> dict[str, Curve]:
    """What `add_scalar` wrote to one run's folder, by tag, in the order of writing."""
    files = sorted(Path(folder).glob("events.out.tfevents.*"))
    if not files:
        raise FileNotFoundError(f"{folder} holds no event files. Name the folder of one run.")
    curves: dict[str, Curve] = {}
    for file in files:
        reader = PyRecordReader_New(str(file))
        # The file's end, or a last record that a run which is still going has half written.
        with contextlib.suppress(OutOfRangeError, DataLossError):
            while True:
                reader.GetNext()
                event = Event.FromString(reader.record())
                for entry in event.summary.value:
                    if entry.HasField("simple_value"):
                        curve = curves.setdefault(entry.tag, Curve([], []))
                        curve.steps.append(event.step)
                        curve.values.append(entry.simple_value)
    return curves
