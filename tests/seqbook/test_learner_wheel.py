"""The wheel that `seqbook init` puts in `release/`."""

import re
import shutil
import zipfile
from email import message_from_bytes

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from seqbook.learner_wheel import wheel_name
from tests.classroom import edit, seqbook
from tools import ROOT


def contents(course):
    (wheel,) = course.glob("release/seqbook-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_it_has_our_checks_and_nothing_that_the_class_must_not_see(course):
    files = contents(course)
    assert {name.split("/")[0].split("-")[0] for name in files} == {
        "seqbook",
        "seqbook_cli",
        "seqbook_content",
    }
    assert {name.split("/", 1)[1] for name in files if "01_backprop" in name or "toy" in name} == {
        "exercises/01_backprop/01_backprop.checks.json",
        "exercises/01_backprop/01_backprop.hints.toml",
        "translations/zh-TW/exercises/01_backprop.po",
    }
    assert {
        name.rpartition("/")[2] for name in files if re.search("/translations/|book/g", name)
    } == {
        *("01_backprop.po", "project.po", "messages.po", "probes.po", "terms.toml", "glossary.md")
    }
    secret = (course / "secret.txt").read_bytes().strip()
    assert [name for name, content in files.items() if secret in content] == []
    assert [name for name in files if "solutions" in name] == []


def test_colabs_packages_satisfy_every_range(course):
    pins = re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "tests/systems/colab.txt").read_text())
    colab = {canonicalize_name(name): version for name, version in pins}
    (metadata,) = (text for name, text in contents(course).items() if name.endswith("/METADATA"))
    needed = map(Requirement, message_from_bytes(metadata).get_all("Requires-Dist"))
    ranges = {canonicalize_name(each.name): each.specifier for each in needed}
    lacking = {"ctranslate2", "gensim", "opencc", "polib", "sacrebleu", "tensorboardx"}
    assert ranges.keys() - colab.keys() == lacking
    assert [name for name in ranges.keys() & colab.keys() if colab[name] not in ranges[name]] == []


def test_it_follows_the_course_and_is_otherwise_left_alone(course):
    wheel = course / "release" / wheel_name()
    before = wheel.stat().st_ino
    seqbook("grade", "--course", course)
    assert wheel.stat().st_ino == before
    edit(course / "solutions/01_backprop/hints.toml", "log_softmax = [", 'log_softmax = ["Mine.",')
    seqbook("grade", "--course", course)
    hints = contents(course)["seqbook_content/exercises/01_backprop/01_backprop.hints.toml"]
    assert b'"Mine."' in hints
    wheel.write_bytes(wheel.read_bytes()[:1000])
    seqbook("grade", "--course", course)
    assert "seqbook/__init__.py" in contents(course)


def test_an_older_wheel_goes_only_if_we_wrote_it(course):
    (written,) = (text for name, text in contents(course).items() if name.endswith("/WHEEL"))
    older, theirs = (course / f"release/seqbook-0.{n}-py3-none-any.whl" for n in (1, 2))
    with zipfile.ZipFile(older, "w") as archive:
        archive.writestr("seqbook-0.1.dist-info/WHEEL", written)
    shutil.copy(ROOT / "LICENSE", theirs)
    seqbook("grade", "--course", course)
    assert (older.exists(), theirs.exists()) == (False, True)
