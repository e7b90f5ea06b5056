import pytest
from tensorboardX import SummaryWriter

from seqbook.events import read_scalars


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
