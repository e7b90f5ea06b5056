"""A real shell installs nothing, and keeps to the notebook's own files, also with no sandbox."""

import os
from dataclasses import replace

import pytest

from seqbook.running.commands import is_harmless, without_installs
from seqbook.running.files import without_strays
from tests.classroom import TOY, code, toy, with_cells
from tests.seqbook.running.graders import checked, grading, loaded, passes, saved

ALL = TOY.references.keys()


@pytest.mark.parametrize(
    "command",
    [
        "pip install -q 'torch>=2' numpy 2>&1",
        "pip3 -q uninstall -y numpy",
        "/opt/bin/python3.11 -m pip install x",
        "sudo -H apt-get -y install x",
        "conda install x \\\n y",
        "uv pip install x",
    ],
)
def test_an_installer_is_taken_out_of_its_line(command):
    assert without_installs(f"mkdir a && {command}; ls").split() == [
        *("mkdir", "a", "&&echo", ";", "ls")
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("mkdir -p a/b && cp *.py a/b | tee log 2>&1 >/dev/null", True),
        ("cd ..; ls $(pwd)  # it's fine", True),
        ("for f in a b; do\n  rm -f $f\ndone", True),
        ("A=1 python train.py --out=runs", True),
        ("echo /etc > a", True),
        ("python -m pip list", True),
        ("rm -rf ~/runs", False),
        ("rm -rf $HOME/runs", False),
        ("rm -rf $NOT_SET/runs", False),
        ("rm -rf ../../runs", False),
        ("cd .. && cd .. && rm runs", False),
        ("cd; rm runs", False),
        ("ls # fine\nrm /runs", False),
        ("echo a >> ~/.bashrc", False),
        ('echo "$(rm /runs)"', False),
        ("echo `rm /runs`", False),
        ("D=/runs; rm -r $D", False),
        ("tar -xf a.tar -C/runs", False),
        ("cp a --target-directory=/runs", False),
        ("cat /etc/passwd", False),
        ("ls | xargs rm", False),
        ("git push", False),
        ("curl -O example.org/a", False),
        ("python setup.py install", False),
        ("env pip install x", False),
        ("bash -c 'rm /runs'", False),
        ("echo 'unclosed", False),
    ],
)
def test_only_known_programs_on_the_notebooks_files_are_harmless(
    tmp_path, monkeypatch, command, expected
):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    assert is_harmless(command, tmp_path) == expected


def test_without_a_sandbox_no_magic_or_command_reaches_the_users_files(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (kept := home / "kept.txt").write_text("mine")
    monkeypatch.setenv("HOME", str(home))
    cells = [
        *(f"!rm {kept}", "%rm ~/kept.txt", f"p = '{kept}'\nx = !rm $p", f"%%bash\nrm {kept}"),
        *(f"%%script sh\nrm {kept}", f"%%writefile {kept}\nlost", "%cd ~\n%cd\n!rm -f kept.txt"),
        *(f"%%writefile a.sh\nrm {kept}", "!sh a.sh", "x = 1\n%store x", f"%store x > {kept}"),
    ]
    result = checked(loaded(saved(tmp_path, with_cells(toy(), map(code, cells)))))
    assert ([*home.iterdir()], kept.read_text(), passes(result)) == ([kept], "mine", ALL)
    assert [note.values["what"].id for note in result.notes] == ["running.refused"] * 9


def test_no_installer_is_started(tmp_path, monkeypatch):
    """They are stand-ins that leave a mark, and the last cell shows that they could."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("conda", "mamba", "uv", "apt-get", "pipx"):
        (programs / name).write_text(f"#!/bin/sh\necho {name} >> {tmp_path}/started\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    cells = [
        *("!conda install x", "%conda install x", "%mamba install x", "conda install x"),
        *("%%bash\napt-get install x", "said = !mamba install x", "%uv pip install x"),
        "import os\nos.system('pipx --version')",
    ]
    result = checked(loaded(saved(tmp_path, with_cells(toy(), map(code, cells)))))
    assert ((tmp_path / "started").read_text(), result.notes) == ("pipx\n", [])


@pytest.mark.parametrize("isolate", [True, False])
def test_a_files_name_cannot_lead_out_of_the_scratch_folder(tmp_path, isolate):
    names = [f"{tmp_path}/a", "../" * 40 + f"{tmp_path}/b"[1:], "a\0", "x", "x/y", "", "z" * 999]
    notebook = replace(loaded(saved(tmp_path, toy())), files=dict.fromkeys(names, b"x"))
    with grading(isolate=isolate) as grade:
        assert passes(grade(notebook)) == ALL
    assert [path.name for path in tmp_path.iterdir()] == ["student"]


def test_a_stray_file_hides_no_library(tmp_path):
    names = ["torch.py", "math.py", "scipy.py", "psutil/__init__.py", "fractions.py", "seqbook.py"]
    files = dict.fromkeys(names, b"x = 1\nraise SystemExit")
    first = code("import sys\nsys.path.insert(0, '.')\nimport fractions, psutil, scipy")
    notebook = loaded(saved(tmp_path, with_cells(toy(), [first]), files))
    assert not {"torch.py", "scipy.py"} & without_strays(notebook).keys()
    result = checked(notebook)
    assert (passes(result), result.notes) == (ALL, [])
