import subprocess
import sys

import pytest
from tensorboardX import SummaryWriter

from seqbook.events import read_scalars
from tools import ROOT


@pytest.fixture
def run(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_text("note", "not a scalar")
        writer.add_scalar("accuracy", 0.75, 3)
        for step, loss in [(0, 2.5), (10, 0.0), (20, -1.25)]:
            writer.add_scalar("loss/training", loss, step)
    return tmp_path


def test_scalars_come_back_by_tag_and_other_summaries_are_left_out(run):
    assert read_scalars(run) == {
        "accuracy": ([3], [0.75]),
        "loss/training": ([0, 10, 20], [2.5, 0.0, -1.25]),
    }


def test_a_half_written_last_record_is_left_out(run):
    (file,) = run.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert read_scalars(run)["loss/training"] == ([0, 10], [2.5, 0.0])


def test_a_folder_without_event_files_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="holds no event files"):
        read_scalars(tmp_path)


def test_a_damaged_number_is_not_read_as_another(run):
    (file,) = run.iterdir()
    content = bytearray(file.read_bytes())
    content[-5] ^= 1  # the last value ends just before its record's checksum
    file.write_bytes(content)
    assert read_scalars(run)["loss/training"] == ([0, 10], [2.5, 0.0])


def test_reading_is_silent_and_leaves_tensorflow_for_keras_to_import(run):
    program = """
import sys
from seqbook.events import read_scalars
assert read_scalars(sys.argv[1])
assert "tensorflow" not in sys.modules
from seqbook.quiet_keras import keras
import tensorflow as tf
with tf.summary.create_file_writer(sys.argv[1] + "/later").as_default():
    assert tf.summary.scalar("sum", keras.ops.sum([1.0, 2.0]), step=1)
"""
    done = subprocess.run([sys.executable, "-c", program, run], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
