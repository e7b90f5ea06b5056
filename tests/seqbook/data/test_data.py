import functools
import gzip
import hashlib
import http.server
import pickle
import threading

import pytest
import torch

from seqbook.data.fetch import DataFile, DataUnavailable, read_file
from seqbook.data.mnist import load_mnist
from seqbook.data.sources import FORMATS, Source

CONTENT = b"to be or not to be"
PACKED = gzip.compress(CONTENT)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Makes a data file whose sources are the named files of a server on this machine."""
    monkeypatch.setenv("SEQBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SEQBOOK_DATA", str(tmp_path / "own"))
    (tmp_path / "own" / "play").mkdir(parents=True)
    (tmp_path / "good.gz").write_bytes(PACKED)
    (tmp_path / "tampered.gz").write_bytes(gzip.compress(b"something else"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield lambda *names: DataFile(
            "play/text.txt",
            sha256(CONTENT),
            tuple(Source(n, sha256(PACKED), f"{address}/{n}", format="gzip") for n in names),
        )
        server.shutdown()


def test_sources_are_tried_in_order_and_the_result_is_cached(served, capsys):
    assert read_file(served("absent.gz", "tampered.gz", "good.gz")) == CONTENT
    shown = capsys.readouterr()
    assert "Downloading good.gz" in shown.out
    assert "Downloading" not in shown.err
    assert read_file(served("absent.gz")) == CONTENT


def test_with_no_source_the_message_says_what_to_put_where_and_that_works(served, tmp_path):
    with pytest.raises(DataUnavailable, match="SHA-256 is not the expected") as error:
        read_file(served("tampered.gz", "absent.gz"))
    assert not list(tmp_path.glob("cache/**/*.*"))
    place = tmp_path / "cache/play/absent.gz"
    assert str(error.value).endswith(f"save it here as {place}")
    place.parent.mkdir(parents=True)
    place.write_bytes(PACKED)
    assert read_file(served("tampered.gz", "absent.gz")) == CONTENT


def test_a_damaged_cache_is_replaced(served, tmp_path):
    read_file(served("good.gz"))
    (tmp_path / "cache/play/text.txt").write_bytes(b"to b")
    assert read_file(served("good.gz")) == CONTENT


def test_the_users_own_file_comes_first_and_is_verified(served, tmp_path):
    own = tmp_path / "own/play/text.txt"
    own.write_bytes(CONTENT)
    assert read_file(served("absent.gz")) == CONTENT
    own.write_bytes(b"another edition")
    with pytest.raises(DataUnavailable, match="is not the file that the course uses"):
        read_file(served("good.gz"))


def test_the_mnist_pickle_cannot_run_code():
    with pytest.raises(pickle.UnpicklingError, match="print is not allowed"):
        FORMATS["mnist-pickle"](gzip.compress(pickle.dumps(print)), "train-images")


def test_mnist_is_the_real_one():
    (train, labels), (validation, _), (test, test_labels) = map(
        load_mnist, ("train", "validation", "test")
    )
    assert (len(train), len(validation), test.shape) == (50_000, 10_000, (10_000, 28, 28))
    assert (labels[:5].tolist(), test_labels[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
    assert torch.cat([train, validation]).mean().item() == pytest.approx(0.1307, abs=1e-4)
