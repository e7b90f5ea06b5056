"""`install.py`, with stand-ins for Python and pip that note what they are asked."""

import site
import sys
import tomllib
from types import SimpleNamespace

import pytest
import yaml
from packaging.specifiers import SpecifierSet

import install
from tests.classroom import hand_in
from tools import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are shell scripts")
INDEX = "file:///a-mirror"


def stand_in(path, version, refusing="nothing"):
    """As Python, it makes an environment that holds itself. Its pip fails on a shell pattern."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'#!/bin/sh\necho "$*" >> {path.parents[1]}/log\ncase "$*" in\n'
        f"-c*) echo {version};;\n"
        f'"-m venv"*) /bin/mkdir -p "$3/bin"; /bin/cp "$0" "$3/bin/python";;\n'
        f"{refusing}) exit 1;;\nesac\n"
    )
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns the commands that made or changed the environment."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("SEQBOOK_TORCH_INDEX", INDEX)
    monkeypatch.setattr(sys, "argv", ["install.py", "--venv", str(tmp_path / "venv")])

    def run(version="3.12", refusing="nothing"):
        stand_in(tmp_path / "bin/python", version, refusing)
        own = {"version_info": version.split("."), "executable": str(tmp_path / "bin/python")}
        monkeypatch.setattr(install, "sys", SimpleNamespace(**vars(sys) | own))
        (tmp_path / "log").write_text("")
        install.main()
        asked = (tmp_path / "log").read_text().splitlines()
        return [line for line in asked if " install " in line or "-m venv" in line]

    return run


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_another_python_is_refused_at_once_unless_a_right_one_is_there(version, run, tmp_path):
    with pytest.raises(SystemExit, match=f"needs Python 3.11 to 3.13, and this is {version}"):
        run(version)
    assert not (tmp_path / "venv").exists()
    stand_in(tmp_path / "bin/python3.12", "3.12")
    run(version)
    assert install.version_of([str(tmp_path / "venv/bin/python")]) == "3.12"


def test_an_environment_is_kept_only_if_it_can_be_used(run, tmp_path):
    stand_in(tmp_path / "venv/bin/python", "3.14")
    (tmp_path / "venv/pyvenv.cfg").touch()
    assert run()[0].endswith(" --clear")
    assert not any("-m venv" in line for line in run("3.13"))


def test_without_a_gpu_the_cpu_build_comes_first_and_alone_from_its_index(run, capsys):
    _, local, from_index, rest = run(refusing="*+cpu")
    assert local.endswith("+cpu") and "--no-deps" in local
    assert from_index == f"{local} --index-url {INDEX}"
    assert rest.endswith("+cpu -c constraints.txt -e .")
    assert "CUDA" not in capsys.readouterr().out


def test_without_that_index_it_warns_and_goes_on(run, capsys):
    assert run(refusing="*+cpu*")[-1].endswith("-e .")
    assert "GB of CUDA" in capsys.readouterr().out


def test_with_a_gpu_it_takes_the_usual_build(run, tmp_path):
    stand_in(tmp_path / "bin/nvidia-smi", "")
    assert not any("torch" in line for line in run())


def test_windows_finds_a_checkout_whose_path_is_not_ascii(tmp_path, monkeypatch):
    checkout, packages = str(tmp_path / "陳 José's"), tmp_path / "Lib/site-packages"
    hand_in(packages, {"_seqbook.pth": checkout.encode()})
    install.spell_path_in_ascii(tmp_path)
    assert (packages / "_seqbook.pth").read_bytes().isascii()
    monkeypatch.setattr(sys, "path", [])
    site.addsitedir(str(packages))
    assert checkout in sys.path


def test_a_failure_is_not_reported_as_success(run):
    with pytest.raises(SystemExit, match="The installation failed"):
        run(refusing="*constraints.txt*")


def test_it_the_package_and_the_workflow_name_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = SpecifierSet(project["requires-python"]).filter(f"3.{n}" for n in range(30))
    workflow = yaml.safe_load((ROOT / ".github/workflows/test.yml").read_text("utf-8"))
    tested = workflow["jobs"]["systems"]["strategy"]["matrix"]["python"]
    assert set(allowed) == set(install.PYTHONS) == set(tested)
