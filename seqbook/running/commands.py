"""Decides which of a notebook's shell commands are run.

Outside the sandbox they have the user's rights, and checking a notebook must not repeat its
`!rm -r ~/runs` or `!git push`. This guards against accidents: Python code can still do anything.
"""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

SHELLS = ("bash", "sh", "zsh")
_INSTALLS = re.compile(
    r"(?m)(^|[;&|(])[ \t]*(sudo +(-\S+ +)*)?(\S*python\S* +-m +)?(\S*/)?"
    r"(pip[\d.]*|pipx|uv|conda|(micro)?mamba|apt(-get)?|yum|dnf|brew|npm) [^;&|\n]*?"
    r"""\b(install|uninstall|remove|update|upgrade|add)\b("[^"]*"|'[^']*'|>&|\\\n|[^;&|)\n])*"""
)
_NOT_COMMANDS = re.compile(r"(?s:<<-? *['\"]?(\w+)['\"]?([^\n]*)\n.*?\n\s*\1\b)|(?<!\S)#.*")
# These touch nothing but the paths that they are given.
_PROGRAMS = {
    *("awk", "basename", "cat", "cd", "chmod", "cmp", "cp", "cut", "diff", "dirname", "du"),
    *("file", "find", "grep", "gunzip", "gzip", "head", "ln", "ls", "md5sum", "mkdir", "mv"),
    *("rm", "rmdir", "sed", "sha256sum", "sort", "stat", "tail", "tar", "tee", "touch", "tr"),
    *("tree", "uniq", "unzip", "wc", "zcat", "zip", "copy", "del", "dir", "move", "type"),
    *("[", "[[", "test", "for", "done", "fi", "exit", "export", "set", "true", "false", "sleep"),
}
# And these take no paths.
_REPORTS = {
    *("date", "df", "echo", "expr", "free", "hostname", "lscpu", "nproc", "nvcc", "printenv"),
    *("printf", "pwd", "seq", "uname", "where", "which", "whoami", "nvidia-smi-failed"),
}
_BEFORE_A_PROGRAM = re.compile(r"if|then|elif|else|do|while|time|env|!|\w+=.*", re.DOTALL)
_FACTS = ("/dev/null", "/proc/cpuinfo", "/proc/meminfo")
_PUNCTUATION = ";&|()<>\n"


def without_installs(command: str) -> str:
    """A notebook gets no GPU, so `nvidia-smi` fails too, with both words that people look for."""
    return _INSTALLS.sub(r"\1echo ", command).replace("nvidia-smi", "nvidia-smi-failed")


def is_harmless(command: str, scratch: Path) -> bool:
    """Whether it runs only known programs, on paths inside the scratch folder."""
    text = _NOT_COMMANDS.sub(r"\2", command).replace("\\\n", " ")
    text = re.sub(r"\$\(pwd\)|`pwd`|\$PWD\b", ".", text)
    text = re.sub(r"\$\{?(\w+)\}?", lambda found: os.environ.get(found[1], ""), text)
    lexer = shlex.shlex(text + "\n", posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters, lexer.escape = " \t\r", True, "", ""
    folder, words, paths, is_redirected = Path.cwd(), list[str](), list[str](), False
    try:
        for token in lexer:
            if is_redirected or (not words and _BEFORE_A_PROGRAM.fullmatch(token)):
                paths, is_redirected = [*paths, token], False
            elif token.strip(_PUNCTUATION) or not token:
                words.append(token)
            elif re.fullmatch(r"&?[<>]+&?", token):
                is_redirected = True
            elif not (_may_run(words, folder, scratch) and lie_inside(paths, folder, scratch)):
                return False
            else:
                folder = folder / words[-1] if words[:1] == ["cd"] else folder
                words, paths = [], []
    except (ValueError, OSError, RuntimeError):
        return False
    return not re.search(r"`|\$\(|[<>]\(", text)


def lie_inside(arguments: Iterable[str], folder: Path, scratch: Path) -> bool:
    """Whether each argument, taken as a path from `folder`, stays in the scratch folder."""
    paths = (part for each in arguments for part in re.split(r"^-\w|[={},]", each))
    return all(
        path in _FACTS or (folder / Path(path).expanduser()).resolve().is_relative_to(scratch)
        for path in paths
    )


def _may_run(words: list[str], folder: Path, scratch: Path) -> bool:
    if not words or words[0] in _REPORTS:
        return True
    program, *arguments = words
    if re.fullmatch(r"python[\d.]*(\.exe)?", Path(program).name):
        if arguments[:2] != ["-m", "pip"]:
            installs = {"pip", "ensurepip", "install", "uninstall", "develop"} & set(arguments)
            paths = arguments[2:] if arguments[:1] == ["-c"] else arguments
            return not installs and lie_inside(paths, folder, scratch)
        program, arguments = "pip", arguments[2:]
    if program in ("pip", "pip3"):
        return arguments[:1] in (["list"], ["show"], ["freeze"], ["--version"])
    if (
        not lie_inside(words, folder, scratch)
        or words == ["cd"]
        or {"-exec", "-execdir"} & {*words}
    ):
        return False
    if program in SHELLS or program.startswith("./"):
        script = arguments[0] if program in SHELLS and arguments else program
        return is_harmless((folder / script).read_text("utf-8"), scratch)
    return program in _PROGRAMS
