"""Runs autograders as Gradescope does, and measures them: `python -m tools.gradescope [NAME...]`.

It needs root. The container is a chroot, in which the kernel allows no user namespace, with
Docker's capabilities and no network. It borrows this machine's programs, Python and data.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from grader import Course
from grader.assignments.assignment import Assignment
from seqbook.checks.recording import read_recording
from seqbook.data.fetch import cache_folder
from seqbook.running.child import family
from seqbook.running.session import fetch_data
from tools.sample_class import solved

_CAPABILITIES = "chown dac_override fowner fsetid kill setgid setuid setpcap sys_chroot mknod"
_BUILD = """
rm -rf /autograder
mkdir -p /autograder/source /autograder/results /autograder/submission
python3 -m zipfile -e /tmp/autograder.zip /autograder/source
install /autograder/source/run_autograder /autograder/
bash /autograder/source/setup.sh
"""


class Container:
    def __init__(self, root: Path, autograder: Path) -> None:
        self.root, self.submission = root, root / "autograder/submission"
        (root / "tmp").mkdir(parents=True, exist_ok=True)
        (root / "tmp").chmod(0o1777)
        shutil.copyfile(autograder, root / "tmp/autograder.zip")

    def build(self) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.command(_BUILD), capture_output=True, text=True)

    def results(self) -> dict[str, Any]:
        return json.loads((self.root / "autograder/results/results.json").read_bytes())

    def command(self, script: str = "cd /autograder; ./run_autograder") -> list[str]:
        system = filter(os.path.exists, ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"))
        borrowed = {place: place for place in (*system, sys.base_prefix)}
        borrowed["/opt/seqbook/environment"] = sys.prefix
        mounts = {place: ["--bind", "-o", "ro", source] for place, source in borrowed.items()}
        mounts |= {"/dev": ["--rbind", "/dev"], "/proc": ["-t", "proc", "proc"]}
        mounts |= {"/dev/shm": ["-t", "tmpfs", "shm"]}
        steps = [["mount", "--mkdir", *how, f"{self.root}{place}"] for place, how in mounts.items()]
        variables = [f"PATH={sys.base_prefix}/bin:{os.defpath}", "HOME=/root", "PIP_NO_INDEX=1"]
        allowed = "--bounding-set=-all,+" + ",+".join(_CAPABILITIES.split())
        inside = ["env", "-i", *variables, "setpriv", allowed]
        steps.append(["exec", "chroot", str(self.root), *inside, "bash", "-ec", script])
        own = ["--mount", "--net", "--pid", "--kill-child"]
        return ["unshare", *own, "bash", "-ec", "\n".join(map(shlex.join, steps))]


def _megabytes(process: psutil.Process) -> tuple[float, float]:
    """What cannot be given back, and the mapped files, which the processes mostly share."""
    own, files = 0, 0
    for member in family(process):
        with contextlib.suppress(OSError):
            text = Path(f"/proc/{member.pid}/smaps_rollup").read_text("ascii")
            size = {name: int(value) for name, value in re.findall(r"(\w+): +(\d+) kB", text)}
            own += size.get("Pss_Anon", 0) + size.get("Pss_Shmem", 0)
            files = max(files, size.get("Rss", 0) - size.get("Anonymous", 0))
    return own / 1024, (own + files) / 1024


def _measure(course: Course, name: str, root: Path) -> str:
    container = Container(root, course.export("gradescope-autograder", assignment=name).files[0])
    fetch_data(read_recording(course.path / "source" / name / f"{name}.checks.json"))
    if cache_folder().exists():
        shutil.copytree(cache_folder(), root / "opt/seqbook/data", dirs_exist_ok=True)
    if (built := container.build()).returncode:
        sys.exit(built.stderr)
    notebook = solved(Assignment(course.path / "solutions" / name), {})
    (container.submission / f"{name}.ipynb").write_text(json.dumps(notebook), "utf-8")
    process, samples = psutil.Popen(container.command()), []
    while process.poll() is None:
        samples.append(_megabytes(process))
        time.sleep(0.02)
    tests, (own, whole) = container.results()["tests"], map(max, zip(*samples, strict=True))
    score, most = (sum(test[key] for test in tests) for key in ("score", "max_score"))
    return f"| `{name}` | {score:g} / {most:g} | {own:.0f} | {whole:.0f} |"


def main(names: list[str]) -> None:
    print("| Assignment | Score | Peak MB | With mapped files |")
    with tempfile.TemporaryDirectory() as folder:
        course = Course.create(Path(folder, "course"), names or None)
        for solutions in sorted((course.path / "solutions").iterdir()):
            print(_measure(course, solutions.name, Path(folder, "root")), flush=True)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # two are no faster on probes, and far slower if busy
    main(sys.argv[1:])
