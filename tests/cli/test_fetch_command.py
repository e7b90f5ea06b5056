"""`seqbook fetch`, from a server on this machine and a stand-in for the hub."""

import functools
import hashlib
import http.server
import threading

import pytest

from seqbook.data import models
from seqbook.data.fetch import DataFile, DataUnavailable, read_file
from seqbook.data.sources import Source
from seqbook_cli import fetch
from tests.classroom import seqbook

CONTENT = b"words " * 50_000


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two data sets of one file each, of which the server has only the second."""
    monkeypatch.setenv("SEQBOOK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "b.txt").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address, sha256 = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT)
        listed = {
            f"set-{name}": [
                DataFile(name, sha256.hexdigest(), (Source(name, url=f"{address}/{name}"),))
            ]
            for name in ("a.txt", "b.txt")
        }
        monkeypatch.setattr(fetch, "registry", lambda: listed)
        yield [file for (file,) in listed.values()]
        server.shutdown()


def test_it_goes_on_past_a_failure_and_then_needs_no_server(files, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "fetch_model", pytest.fail)
    result = seqbook("fetch", "--no-models")
    assert result.exit_code == 1
    assert "✓ set-b.txt 0.3 MB" in " ".join(result.output.split())
    assert "Still missing: a.txt\n" in result.output
    assert "save it here as" in result.output
    (tmp_path / "b.txt").rename(tmp_path / "a.txt")
    result = seqbook("fetch", "--no-models")
    assert (result.exit_code, "0.6 MB in all" in result.output) == (0, True)
    (tmp_path / "a.txt").unlink()
    assert [read_file(file) for file in files] == [CONTENT, CONTENT]


def test_the_models_are_fetched_by_default(files, tmp_path, monkeypatch):
    def only_bart(name):
        if name != models.BART:
            raise DataUnavailable("The hub is down.")
        for file in models.MODELS[name].files:
            (tmp_path / file).write_bytes(CONTENT)
        return tmp_path

    monkeypatch.setattr(models, "fetch_model", only_bart)
    said = " ".join(seqbook("fetch").output.split())
    assert f"✓ {models.BART} 1.5 MB" in said
    assert f"The hub is down. Still missing: a.txt, {models.GPT2}" in said


def test_a_chinese_folder_hears_it_in_chinese(files, tmp_path, monkeypatch):
    (tmp_path / ".seqbook-language").write_text("zh-TW")
    monkeypatch.chdir(tmp_path)
    said = seqbook("fetch", "--no-models").output
    assert "無法取得 a.txt" in said and "仍然缺少：a.txt\n" in said
