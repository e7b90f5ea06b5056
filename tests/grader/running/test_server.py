"""`seqbook grade --server`. The server borrows this environment, so pip finds nothing to do."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from grader.running.remote.bundle import INSTALLER, bundle
from tests.classroom import TOY, after_stored, edit, feedback, grades, hand_in, rows, seqbook, toy

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("server")]

ANSWERS = [toy(), toy(totals=TOY.mistaken("totals", "one_short")), toy(fit="def fit(): pass")]
CLASS = {f"s{n}/toy.ipynb": ANSWERS[n % 3] for n in range(9)}
SERVER = ["--server", "server", "--jobs", "1"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The server's variables."""
    cache = tmp_path_factory.mktemp("server")
    (cache / "seqbook/server").mkdir(parents=True)
    (cache / "seqbook/server/environment").symlink_to(sys.prefix)
    return {
        "XDG_CACHE_HOME": cache,
        "PIP_NO_INDEX": 1,
        "PIP_DRY_RUN": 1,
        "PATH": os.environ["PATH"],
    }


@pytest.fixture
def ssh_is(tmp_path_factory, monkeypatch):
    def replace(script):
        (ssh := tmp_path_factory.mktemp("bin") / "ssh").write_text(f"#!/bin/bash\n{script}\n")
        ssh.chmod(0o755)
        monkeypatch.setenv("PATH", f"{ssh.parent}:{os.environ['PATH']}")

    return replace


def here(home, prefix=""):
    """An `ssh` that runs its command on this machine, after a talkative login script."""
    variables = shlex.join(f"{name}={value}" for name, value in home.items())
    return f'printf "Welcome"; exec {prefix} env -i {variables} sh -c "${{@: -1}}"'


@pytest.fixture
def network(request):
    """Two hosts with a cable between them, at 198.51.100.1 and 198.51.100.2."""
    if os.geteuid() or not (shutil.which("ip") and Path("/usr/sbin/sshd").exists()):
        pytest.skip("it needs root, iproute2 and OpenSSH's server")
    hosts = [f"seqbook-{role}-{os.getpid()}" for role in ("laptop", "server")]

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True)

    for host in hosts:
        ip(f"netns add {host}")
        request.addfinalizer(lambda host=host: ip(f"netns delete {host}"))
    ip(f"-n {hosts[0]} link add cable type veth peer cable netns {hosts[1]}")
    for number, host in enumerate(hosts, start=1):
        ip(f"-n {host} address add 198.51.100.{number}/24 dev cable")
        ip(f"-n {host} link set cable up")
    return hosts


@pytest.fixture
def keys(network, home, ssh_is, tmp_path, tmp_path_factory):
    """Starts a real sshd that cannot see the course, and returns the folder of its keys."""
    keys = tmp_path_factory.mktemp("keys")
    for name in ("host", "user", "stranger"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", keys / name], check=True)
    shutil.copy(keys / "user.pub", keys / "allowed")
    (keys / "known").write_text(f"198.51.100.2 {(keys / 'host.pub').read_text()}")
    variables = " ".join(f'"{name}={value}"' for name, value in home.items())
    (keys / "sshd").write_text(
        f"HostKey {keys}/host\nAuthorizedKeysFile {keys}/allowed\nStrictModes no\nPidFile none\n"
        f"PasswordAuthentication no\nSetEnv {variables}\n"
    )
    (keys / "ssh").write_text(
        f"HostName 198.51.100.2\nIdentityFile {keys}/user\nIdentitiesOnly yes\nBatchMode yes\n"
        f"UserKnownHostsFile {keys}/known\n"
    )
    ssh_is(f'exec ip netns exec {network[0]} {shutil.which("ssh")} -F {keys}/ssh "$@"')
    serve = f"mount -t tmpfs none {tmp_path}; mount -t tmpfs none /run; mkdir /run/sshd; "
    serve += f"exec /usr/sbin/sshd -D -f {keys}/sshd -E {keys}/log"
    (keys / "log").touch()
    with subprocess.Popen(["ip", "netns", "exec", network[1], "sh", "-ec", serve]) as sshd:
        while "listening" not in (keys / "log").read_text():
            assert sshd.poll() is None
            time.sleep(0.1)
        yield keys
        sshd.kill()


def test_over_ssh_the_grades_equal_a_local_runs_and_strangers_are_refused(
    course, grade, keys, home, tmp_path, capfd
):
    local = shutil.copytree(course, tmp_path / "local")
    assert seqbook("grade", hand_in(tmp_path / "class", CLASS), "--course", local).exit_code == 0
    assert subprocess.run(["ssh", "server", f"test -e {course}"]).returncode == 1
    grade(CLASS, *SERVER)
    assert [row["auto_score"] for row in grades(course).values()] == ["7", "6", "3"] * 3
    assert grades(course) == grades(local)
    assert all(feedback(course, student) == feedback(local, student) for student in grades(local))
    kept = [
        Path(folder, name).read_bytes()
        for folder, _, names in os.walk(home["XDG_CACHE_HOME"])
        for name in names
    ]
    for private in ((course / "secret.txt").read_bytes().strip(), b"numbers[: end"):
        assert kept and not any(private in content for content in kept)

    stranger = (keys / "stranger.pub").read_text()
    for file, text, complaint in [
        ("allowed", stranger, "Permission denied"),
        ("known", f"198.51.100.2 {stranger}", "Host key verification failed"),
    ]:
        (keys / file).write_text(text)
        assert "could not be set up" in grade(CLASS, *SERVER, exit_code=2)
        assert complaint in capfd.readouterr().err


def test_a_lost_connection_scores_nobody_zero(course, grade, home, ssh_is, monkeypatch):
    def cut():
        (server,) = [p for p in psutil.Process().children() if "remote.server" in p.cmdline()[-1]]
        server.kill()

    ssh_is(here(home).replace('sh -c "', 'sh -c "exec '))
    after_stored(monkeypatch, 2, cut)
    assert "was lost" in grade(CLASS, *SERVER, exit_code=1)
    lost = [row for row in grades(course).values() if row["status"] == "error"]
    assert len(lost) > 4
    assert {row["auto_score"] for row in lost} == {""}
    grade(CLASS, *SERVER)
    assert {row["status"] for row in grades(course).values()} == {"needs-marking"}


def test_a_server_that_computes_other_values_grades_nobody(course, grade, home, ssh_is):
    differs = "(1 + ('SEQBOOK_ISOLATED' in __import__('os').environ)) * math.sqrt("
    edit(course / "solutions/toy/assignment.py", "math.sqrt(", differs)
    ssh_is(here(home))
    output = grade({"a/toy.ipynb": toy()}, *SERVER, exit_code=1)
    assert "The solutions of toy do not pass" in output
    assert "✗ length" in output
    assert rows(course, "status", "auto_score") == [("error", "")]


def test_a_server_that_cannot_isolate_is_refused(course, grade, home, ssh_is):
    without = "unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"' -"
    ssh_is(here(home, without))
    output = grade(CLASS, *SERVER, exit_code=2)
    assert "On server: Students' code cannot be isolated here" in output
    assert "--no-isolation" not in output
    assert "neither" in grade(CLASS, *SERVER, "--no-isolation", exit_code=2)
    assert not (course / "submitted").exists()


def test_the_bundle_has_our_versions_and_an_assignments_own_libraries():
    files = bundle(["import pytest\nfrom numpy import zeros\nimport seqbook, math, nowhere"])
    wanted, pinned = (
        files[n].decode().splitlines() for n in ("requirements.txt", "constraints.txt")
    )
    assert [line for line in wanted if line.isalpha()][-1] == "pytest"
    assert not {"seqbook", "math", "nowhere", "numpy"} & set(wanted)
    assert f"pytest=={pytest.__version__}" in pinned
    assert not [line for line in pinned if "+" in line or line.startswith("seqbook")]
    assert not [name for name in files if "solutions/" in name or name.endswith(".pyc")]


def test_a_version_that_cannot_be_had_gives_way_to_another(tmp_path):
    texts = {
        "python.txt": "{}.{}".format(*sys.version_info),
        "requirements.txt": "cycler",
        "constraints.txt": "cycler==0.0.0.1",
    }
    hand_in(tmp_path, {name: text.encode() for name, text in texts.items()})
    command = [sys.executable, shutil.copy(INSTALLER, tmp_path), tmp_path / "home"]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    first, second = (subprocess.run(command, env=environment, capture_output=True) for _ in "12")
    assert (first.returncode, b"Trying others" in first.stderr) == (0, True)
    assert (second.returncode, second.stderr) == (0, b"")
    subprocess.run([tmp_path / "home/environment/bin/python", "-c", "import cycler"], check=True)
